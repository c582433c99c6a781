//! What the runner asks of a kind of job.

use std::collections::HashSet;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::coordinator::Coordinate;
use super::worker::{self, Worker};
use crate::config::Document;
use crate::error::Result;
use crate::games::GameName;
use crate::play::{Contestant, Games, Played, Station};

/// A pure state machine, with no clock, file or network.
///
/// Results may be recorded in any order, but a decision waits for exactly those that come next in
/// the experiment's own order. Looking further ahead for more workers only fetches results early.
/// So the decisions do not depend on the workers, or on which of them was quick.
///
/// Only [`apply`](Self::apply) acts on a decision. A resumed run applies the logged ones, and so
/// keeps them even if a later release would have decided otherwise.
pub trait Experiment: Sized + 'static {
    type Task: Task;
    /// Serialises as an object with an `event` field.
    type Decision: Serialize + DeserializeOwned;

    /// The job's `kind`.
    const KIND: &str;
    /// The tables of its job file.
    const TABLES: &[&str];
    /// The keys that may change when a run resumes.
    const BUDGETS: &[&str];

    fn read(job: &mut Document, seed: u64) -> Result<Self>;
    fn needs(&self) -> Needs;

    /// Up to `count` tasks that are neither done nor `busy`, those needed soonest first.
    fn wanted(&self, count: usize, busy: &HashSet<TaskId>) -> Vec<Self::Task>;
    /// Takes a result. One that it already has, or no longer needs, changes nothing.
    fn record(&mut self, output: <Self::Task as Task>::Output) -> Result<(), String>;
    /// The next decision, if the results at hand allow one. `elapsed` spans every start of the run.
    fn decide(&self, elapsed: Duration) -> Option<Self::Decision>;
    /// Acts on a decision, and returns any news of it for the user.
    fn apply(&mut self, decision: Self::Decision) -> Result<Option<String>, String>;

    /// Why the experiment is over, if it is. Asked only when there is nothing to decide.
    fn stop_reason(&self) -> Option<String>;
    fn progress(&self) -> Progress;
    /// The kind's own fields of summary.json.
    fn results(&self) -> serde_json::Value;
    /// The results in words.
    fn conclusion(&self) -> String;
    /// Other files for the run directory, by name.
    fn files(&self) -> Vec<(String, String)> {
        Vec::new()
    }
    /// What the user should know before trusting the results.
    fn warnings(&self) -> Vec<String> {
        Vec::new()
    }
    /// The games that a decision rests on, before it is applied; or with none, the rest that count.
    fn games_counted(&self, _decision: Option<&Self::Decision>) -> Vec<Stretch> {
        Vec::new()
    }
}

/// Work that any worker can do with no other knowledge of the job.
pub trait Task: Serialize + DeserializeOwned + Send + 'static {
    /// Serialises as an object.
    type Output: Serialize + DeserializeOwned;

    fn id(&self) -> TaskId;
    /// Returns `None` if the station is halted first.
    fn perform(&self, station: &Station) -> Result<Option<Self::Output>>;
}

/// A series of tasks, and a number in it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct TaskId(pub String, pub u64);

impl Task for Games {
    type Output = Played;

    fn id(&self) -> TaskId {
        TaskId(self.series.clone(), self.numbers.start)
    }

    fn perform(&self, station: &Station) -> Result<Option<Played>> {
        self.play(station)
    }
}

/// What one task takes.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Needs {
    pub game: GameName,
    pub ranks: usize,
    /// The most threads a rank that any player names.
    pub threads: usize,
    /// Whether some player takes every thread of its ranks.
    pub all_threads: bool,
    /// Whether results depend on speed, so that one process cannot stand in for several ranks.
    pub timed: bool,
}

impl Needs {
    pub fn of<'a>(game: GameName, players: impl IntoIterator<Item = &'a Contestant>) -> Self {
        let least = Self { game, ranks: 1, threads: 1, all_threads: false, timed: false };
        players.into_iter().fold(least, |needs, player| match player {
            Contestant::Outside(program) => {
                Self { threads: needs.threads.max(program.threads), ..needs }
            }
            Contestant::BuiltIn(agent) => Self {
                game,
                ranks: needs.ranks.max(agent.ranks),
                threads: needs.threads.max(agent.threads.unwrap_or(1)),
                all_threads: needs.all_threads || agent.threads.is_none(),
                timed: needs.timed || agent.is_timed(),
            },
        })
    }
}

/// Consecutive games of a series that count towards a run's results.
pub struct Stretch {
    pub games: Games,
    pub names: [String; 2],
}

pub struct Progress {
    /// The games that count so far.
    pub games: u64,
    /// The most that will, if the budget says.
    pub most_games: Option<u64>,
    pub state: String,
}

/// An [`Experiment`] type, as an entry of a registry.
pub struct Kind {
    pub(super) name: &'static str,
    pub(super) tables: &'static [&'static str],
    pub(super) budgets: &'static [&'static str],
    pub(super) read: fn(&mut Document, u64) -> Result<Box<dyn Coordinate>>,
    pub(super) work: fn(&Worker) -> Result<()>,
}

impl Kind {
    pub const fn of<E: Experiment>() -> Self {
        Self {
            name: E::KIND,
            tables: E::TABLES,
            budgets: E::BUDGETS,
            read: |job, seed| Ok(Box::new(E::read(job, seed)?)),
            work: worker::work::<E::Task>,
        }
    }
}
