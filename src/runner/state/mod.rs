//! An experiment and its history, as the log makes them.
//!
//! A line has the same effect whether it was written a moment ago or is read years later, since both
//! go through [`RunState::take`]. A long log also has a cache of the state at one of its lines.

pub mod checkpoints;
pub mod events;
pub mod history;
pub mod members;
pub mod open_run;
pub mod status;

use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::experiment::{Experiment, KindEntry};
use super::job::{Job, adds_a_player};
use crate::common::config::{Filled, differences};
use crate::common::{Halt, Process, Result};
use crate::runner::store::{FORMAT, Line, LogOffset, Reader, RunDirectory, read_log};
use events::Start;
use history::History;

const CACHE: &str = "cache.json";
/// This much of a log is read in a fraction of a second.
const MOST_UNCACHED_BYTES: usize = 32 << 20;

pub struct RunState<E: ?Sized = dyn Experiment> {
    pub experiment: Box<E>,
    pub job: Filled,
    /// The keys of that job that may change between starts.
    pub budgets: Vec<String>,
    pub history: History,
    /// The last line taken.
    pub end: LogOffset,
    /// Warnings of this start, which the log does not have.
    pub notes: Vec<String>,
    uncached_bytes: usize,
    cache_bytes: usize,
}

pub struct Taken {
    /// For the user.
    pub news: Option<String>,
    /// Why a run must not log this line. One that is in a log already stands.
    pub objection: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct Cache<'a, H> {
    build: &'a str,
    end: LogOffset,
    history: H,
    #[serde(borrow)]
    state: &'a RawValue,
}

impl<E: Experiment + ?Sized> RunState<E> {
    fn new(Job { experiment, filled: job, budgets, .. }: Job<E>) -> Self {
        let (history, end) = Default::default();
        Self {
            experiment,
            job,
            budgets,
            history,
            end,
            notes: Vec::new(),
            uncached_bytes: 0,
            cache_bytes: 0,
        }
    }

    /// Brings a job up to the end of the log in `directory`. It only reads,
    /// and fails once `halt` is raised.
    pub fn load(directory: &Path, job: Job<E>, halt: &Halt) -> Result<Self> {
        let (mut state, log) = (Self::new(job), read_log(directory)?);
        state.restore(&std::fs::read(directory.join(CACHE)).unwrap_or_default(), &log);
        let end = log.replay(state.end, |line| {
            if halt.is_raised() { Err(String::new()) } else { state.take(line).map(drop) }
        });
        state.end = halt.check().and(end)?;
        Ok(state)
    }

    /// Reads the whole log of the run in `directory`, showing `before` each line before it is taken.
    pub fn replay(
        directory: &Path,
        kinds: &[KindEntry<E>],
        before: &mut dyn FnMut(&Line, &Self) -> Result<(), String>,
    ) -> Result<Self> {
        let mut state = Self::new(Job::stored(directory, kinds)?);
        read_log(directory)?.replay(LogOffset::default(), |line| {
            before(line, &state)?;
            state.take(line).map(drop)
        })?;
        Ok(state)
    }

    /// A cache that is damaged, or is another build's, is passed over: the log has it all.
    fn restore(&mut self, bytes: &[u8], log: &Reader) {
        if let Ok(cache) = serde_json::from_slice::<Cache<History>>(bytes)
            && cache.build == Process::build()
            && log.contains(cache.end)
            && !differences("", cache.history.job.as_ref(), Some(&self.job.public_root()))
                .iter()
                .any(|change| change.path.starts_with("players."))
            && self.experiment.restore(cache.state)
        {
            (self.history, self.end, self.cache_bytes) = (cache.history, cache.end, bytes.len());
        }
    }

    /// Acts on a line.
    pub fn take(&mut self, line: &Line) -> Result<Taken, String> {
        let (mut news, mut objection) = (None, None);
        match line.event {
            "start" => {
                let start: Start = line.parse()?;
                if start.has_new_players {
                    self.experiment.forget_games();
                }
                for (_, name) in self.experiment.untried_players() {
                    self.history.programs.remove(&name);
                }
                self.history.start(start, self.experiment.progress().games)
            }
            "result" => {
                let counted = self.experiment.record(line)?;
                news =
                    self.history.result(line.rank, &counted, line.core_seconds.unwrap_or_default());
                objection = counted.objection;
            }
            "lost" => self.history.lost_tasks += 1,
            "alive" => {}
            "join" => self.history.join(line.parse()?, line.t),
            "leave" => self.history.leave(line.parse()?, line.t),
            "refused" => self.history.refuse(line.parse()?),
            "stop" => self.history.stop(line.parse()?, line.t),
            _ => news = self.experiment.apply(line)?,
        }
        (self.history.latest.seconds, self.history.jobs.t) = (line.t, line.t);
        self.uncached_bytes += line.text.len();
        Ok(Taken { news, objection })
    }

    /// Writes the cache if enough has been logged since the last. Call it with the log synced.
    pub fn cache(&mut self, directory: &RunDirectory) -> Result<()> {
        if self.uncached_bytes < MOST_UNCACHED_BYTES.max(2 * self.cache_bytes) {
            return Ok(());
        }
        let state = self.experiment.state();
        let cache =
            Cache { build: Process::build(), end: self.end, history: &self.history, state: &state };
        let bytes = serde_json::to_vec(&cache).expect("a cache is plain data");
        (self.uncached_bytes, self.cache_bytes) = (0, bytes.len());
        directory.write(CACHE, &bytes)
    }

    /// Why the run is over, if it is. One that finished stays so until a budget changes, whatever a later release would add to it.
    pub fn finish_reason(&self) -> Option<String> {
        let mut changes =
            differences("", self.history.job.as_ref(), Some(&self.job.root)).into_iter();
        if self.history.latest.has_finished
            && !changes.any(|change| {
                adds_a_player(&change)
                    || (change.old.is_some() && self.budgets.contains(&change.path))
            })
        {
            return self.history.latest.stop_reason.clone();
        }
        let has_decided =
            || matches!(self.experiment.decide(self.history.elapsed(), &Halt::default()), Ok(None));
        self.experiment.stop_reason().filter(|_| has_decided())
    }

    pub fn summary(&self, stop_reason: Option<&str>, finished: bool) -> Value {
        let mut summary = json!({
            "format": FORMAT,
            "kind": self.experiment.kind(),
            "finished": finished,
            "stop_reason": stop_reason,
            self.experiment.unit().many: self.experiment.progress().games,
            "mixed_builds": self.history.has_mixed_builds(),
        });
        if let (Some(summary), Value::Object(results)) =
            (summary.as_object_mut(), self.experiment.results())
        {
            summary.extend(results);
        }
        summary
    }

    pub fn warnings(&self) -> Vec<String> {
        self.experiment
            .warnings()
            .into_iter()
            .chain(self.history.warnings())
            .chain(self.notes.clone())
            .collect()
    }
}
