//! A run that this process holds and writes to.

use std::collections::HashSet;
use std::path::Path;
use std::time::{Duration, Instant, SystemTime};

use serde::Serialize;
use serde_json::json;
use serde_json::value::RawValue;

use super::checkpoints::{Checkpoints, Partial};
use super::events::{Finished, Lost, RankInfo, Start, Stop};
use super::{RunState, Taken};
use crate::common::{Error, Halt, Process, Result};
use crate::runner::cluster::Rank;
use crate::runner::ending::Ending;
use crate::runner::experiment::TaskId;
use crate::runner::job::Job;
use crate::runner::job::resuming::{has_mended_a_player, refuse_other_players};
use crate::runner::stopper::STOP;
use crate::runner::store::{
    ELASTIC_FORMAT, FORMAT, Log, LogOffset, Reader, RunDirectory, holder, read_log,
};

/// How often the log is synced and the other files are rewritten.
const SAVE_PERIOD: Duration = Duration::from_secs(2);
const LONGEST_SILENCE: Duration = Duration::from_secs(5);
const LONGEST_DECIDING: Duration = Duration::from_millis(250);

pub struct OpenRun {
    pub directory: RunDirectory,
    pub state: RunState,
    log: Log,
    /// Opened when it is first needed.
    reader: Option<Reader>,
    checkpoints: Checkpoints,
    /// The tasks that a worker is counted on for.
    pub busy: HashSet<TaskId>,
    /// Whether it may have more to decide, and so must not be asked for tasks.
    pub is_deciding: bool,
    opened: Instant,
    last_line: Instant,
    elapsed_before: Duration,
    next_sync: Instant,
    next_findings: Instant,
    has_changed: bool,
}

pub enum Opened {
    Unfinished(Box<OpenRun>),
    /// With the reason.
    Finished(String, Ending),
}

impl OpenRun {
    /// Reads the log, and if there is more to do, logs a start. Fails if `halt` cuts the reading short.
    /// A start has no `ranks` of its own if jobs join it.
    pub fn open(
        directory: RunDirectory,
        job: Job,
        ranks: Option<Vec<RankInfo>>,
        halt: &Halt,
    ) -> Result<Opened> {
        let (seed, signature) = (job.seed, job.experiment.signature(&job.filled.public_root())?);
        let mut state = RunState::load(directory.path(), job, halt)?;
        refuse_other_players(&state, directory.path())?;
        let has_new_players = state.history.would_have_new_players(&signature);
        let mut checkpoints = Checkpoints::read(&directory, &signature)?;
        let is_mended = has_mended_a_player(&state, directory.path());
        checkpoints.tasks.retain(|_, _| !has_new_players && !is_mended);
        state.notes = directory.save_job(&state.job)?;
        if let Some(reason) = state.finish_reason() {
            return conclude(&mut state, &directory, &reason, true)
                .map(|ending| Opened::Finished(reason, ending));
        }
        let mut run = Box::new(Self {
            opened: Instant::now(),
            log: directory.new_log(state.end)?,
            elapsed_before: state.history.elapsed(),
            reader: None,
            directory,
            state,
            checkpoints,
            busy: HashSet::new(),
            is_deciding: false,
            last_line: Instant::now(),
            next_sync: Instant::now(),
            next_findings: Instant::now(),
            has_changed: true,
        });
        run.append(&Start {
            format: if ranks.is_some() { FORMAT } else { ELASTIC_FORMAT },
            time: humantime::format_rfc3339_seconds(SystemTime::now()).to_string(),
            version: env!("CARGO_PKG_VERSION").into(),
            build: Process::build().into(),
            signature,
            programs: run.state.experiment.programs(),
            has_new_players,
            simd: run.state.experiment.kernels().into(),
            seed: seed.to_string(),
            ranks: ranks.unwrap_or_default(),
            job: run.state.job.public_root(),
        })?;
        Ok(Opened::Unfinished(run))
    }

    /// Logs an event and acts on it. Returns any news of it for the user.
    pub fn append(&mut self, event: &impl Serialize) -> Result<Option<String>> {
        self.directory.check_lock()?;
        let news = self.log.append(event, |line| match self.state.take(line) {
            Ok(Taken { news, objection: None }) => Ok(news),
            Ok(Taken { objection: Some(cause), .. }) => {
                // The unfinished tasks share the fault, and would bring it back once it is mended.
                self.checkpoints.tasks.clear();
                self.checkpoints.write(&self.directory).and(Err(Error::Failed(cause)))
            }
            Err(cause) => Err(Error::Failed(cause)),
        })?;
        (self.state.end, self.last_line, self.has_changed) = (self.log.end(), Instant::now(), true);
        Ok(news)
    }

    /// Makes the decisions that the results allow, and returns the news. Some experiments can decide
    /// for long with no task, so it breaks off now and then to let a signal be heard.
    pub fn decide(&mut self, halt: &Halt) -> Result<Vec<String>> {
        let (started, mut news) = (Instant::now(), Vec::new());
        self.is_deciding = false;
        while let Some(decision) =
            self.state.experiment.decide(self.elapsed_before + self.opened.elapsed(), halt)?
        {
            news.extend(self.append(&decision)?);
            if started.elapsed() > LONGEST_DECIDING {
                self.is_deciding = true;
                break;
            }
        }
        self.is_deciding |= halt.is_raised();
        Ok(news)
    }

    /// Whether a line, which an earlier start may have written, is in the log that counts.
    pub fn has_logged(&mut self, line: LogOffset) -> Result<bool> {
        let reader = self.reader.take().map_or_else(|| read_log(self.directory.path()), Ok)?;
        Ok(self.reader.insert(reader).contains(line))
    }

    pub fn partial(&self, task: &TaskId) -> Option<&Partial> {
        self.checkpoints.tasks.get(task)
    }

    pub fn keep_partial(&mut self, task: TaskId, state: String, core_seconds: f64) {
        if let Ok(state) = RawValue::from_string(state) {
            self.checkpoints.tasks.insert(task, Partial { core_seconds, state });
            self.has_changed = true;
        }
    }

    /// Returns any news of it for the user.
    pub fn record(
        &mut self,
        task: &TaskId,
        output: &str,
        rank: Rank,
        core_seconds: f64,
    ) -> Result<Option<String>> {
        let output = output.parse().expect("a task's output is JSON");
        let core_seconds = (core_seconds * 1e3).round() / 1e3;
        self.checkpoints.tasks.remove(task);
        self.busy.remove(task);
        self.append(&Finished { output, rank: rank.0, core_seconds })
    }

    /// Frees a task to go to another worker.
    pub fn lose(&mut self, task: &TaskId, rank: Rank, cause: &str) -> Result<()> {
        self.busy.remove(task);
        self.append(&Lost { series: &task.0, first: task.1, rank: rank.0, cause }).map(drop)
    }

    pub fn save_if_due(&mut self) -> Result<()> {
        // A start that is killed is taken to have lasted until its last line.
        if self.last_line.elapsed() > LONGEST_SILENCE {
            self.append(&json!({ "event": "alive" }))?;
        }
        let now = Instant::now();
        if self.has_changed && now >= self.next_sync {
            self.sync()?;
            (self.next_sync, self.has_changed) = (now + SAVE_PERIOD, false);
            if now >= self.next_findings {
                write_findings(&mut self.state, &self.directory, None, false)?;
                // Large ones, such as a full book, must not keep the workers waiting for more than a twentieth of the time.
                self.next_findings = now + 20 * now.elapsed();
            }
        }
        Ok(())
    }

    fn sync(&mut self) -> Result<()> {
        self.log.sync()?;
        self.checkpoints.tasks.retain(|task, _| self.state.experiment.still_wants(task));
        self.checkpoints.write(&self.directory)
    }

    pub fn close(mut self, reason: &str, finished: bool) -> Result<Ending> {
        self.append(&Stop { reason: reason.into(), finished })?;
        if finished {
            self.checkpoints.tasks.clear();
        }
        self.sync()?;
        conclude(&mut self.state, &self.directory, reason, finished)
    }
}

/// Brings the job.toml and the summary of a run that stopped cleanly up to its `job`, unless it has been started since.
pub fn write_anew(path: &Path, job: Job) -> Result<()> {
    // The slow part comes before the lock, for which a job may be waiting.
    let (halt, mut state) = (Halt::default(), RunState::load(path, job, &Halt::default())?);
    let Some(last) = state.history.latest.stop_reason.clone().filter(|_| holder(path).is_none())
    else {
        return Ok(());
    };
    let directory = RunDirectory::open(path, &|_| {}, &halt)?;
    if read_log(path)?.replay(state.end, |_| Ok(()))? == state.end {
        directory.save_job(&state.job)?;
        let finish_reason = state.finish_reason();
        let unfinished = if state.history.latest.has_finished { "set" } else { &last };
        write_findings(
            &mut state,
            &directory,
            Some(finish_reason.as_deref().unwrap_or(unfinished)),
            finish_reason.is_some(),
        )?;
    }
    Ok(())
}

fn conclude(
    state: &mut RunState,
    directory: &RunDirectory,
    reason: &str,
    finished: bool,
) -> Result<Ending> {
    let summary = write_findings(state, directory, Some(reason), finished)?;
    Ok(Ending {
        finished,
        stopped: reason == STOP,
        summary,
        conclusion: state.experiment.conclusion(),
        warnings: state.warnings(),
    })
}

/// Writes the experiment's files, then the summary that speaks of them, and returns its text.
fn write_findings(
    state: &mut RunState,
    directory: &RunDirectory,
    stop_reason: Option<&str>,
    finished: bool,
) -> Result<String> {
    let files = [state.experiment.new_files(), state.experiment.files()].concat();
    let text = format!("{:#}\n", state.summary(stop_reason, finished));
    let files = files.iter().map(|(name, text)| (name.as_str(), text.as_bytes()));
    let files = Vec::from_iter(files.chain([("summary.json", text.as_bytes())]));
    state.notes.extend(directory.write_keeping_edits(&files)?);
    // A state from the cache has no new files.
    state.cache(directory).map(|()| text)
}
