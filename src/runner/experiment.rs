//! What the runner asks of a job. Tasks are bytes to it, and results and decisions are lines of JSON.

use std::collections::{BTreeMap, HashSet};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::common::config::Reader;
use crate::common::{Checkpoint, Estimate, Halt, Parcel, Result, Unit, WorkerContext};
use crate::runner::store::Line;

/// A kind of job, as the runner finds it by a job file's `kind`. A reader that asks more of a job than
/// the runner does has its own `E`.
pub struct KindEntry<E: ?Sized = dyn Experiment> {
    pub name: &'static str,
    /// If it shares its name with a later entry: the keys of which any one chooses it.
    pub chosen_by: &'static [&'static str],
    /// The tables of its job file. The last is its own.
    pub tables: &'static [&'static str],
    /// The keys of that table that may change when a run resumes.
    pub budgets: &'static [&'static str],
    /// Takes the job and its seed.
    pub read: fn(&mut Reader, u64) -> Result<Box<E>>,
    pub perform: Perform,
    /// Only for a kind whose tasks can be given results at random. Such a kind takes a `width`.
    pub simulate: Option<Simulate>,
    /// What the other ranks of a worker do while its first rank performs tasks.
    pub follow: fn(&WorkerContext) -> Result<()>,
    /// This rank's answer to a probe's question, or `None` if it lacks what is asked about.
    pub answer: fn(&[u8]) -> Option<String>,
}

impl<E: ?Sized> KindEntry<E> {
    /// What tells it from all others, for a worker.
    pub fn id(&self) -> String {
        self.chosen_by.first().map_or(self.name.into(), |key| format!("{} of a {key}", self.name))
    }
}

// A derived copy would need one of `E`.
impl<E: ?Sized> Copy for KindEntry<E> {}

impl<E: ?Sized> Clone for KindEntry<E> {
    fn clone(&self) -> Self {
        *self
    }
}

/// A question that every rank of a job that joins must answer as the coordinator does.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Probe {
    /// What it is about, as in "the program of gnugo".
    pub subject: String,
    pub question: Vec<u8>,
}

/// Does a task, and returns its result as a JSON object; or `None` if it was halted or cancelled first.
pub type Perform = fn(&Parcel, &WorkerContext, &mut Checkpoint) -> Result<Option<String>>;

pub type Simulate = fn(&Parcel) -> Result<Simulated>;

/// A task that was not really done.
#[derive(Default)]
pub struct Simulated {
    pub games: u64,
    /// Its cost in typical games, where to time it would mislead.
    pub cost: Option<f64>,
    /// The place of the [typical task](Experiment::typical_tasks) that it is like, and how many times as long it is.
    pub like: Option<(usize, f64)>,
    /// What it takes besides, whatever a game does.
    pub seconds: f64,
    /// Drawn at random.
    pub output: String,
}

/// A state machine with no clock, file or network.
///
/// Results may be recorded in any order, but a decision waits for exactly those that come next in
/// the experiment's own order. Looking further ahead for more workers only fetches results early.
/// So the decisions do not depend on the workers, or on which of them was quick.
///
/// Only [`apply`](Self::apply) acts on a decision. A resumed run applies the logged ones, and so
/// keeps them even if a later release would have decided otherwise.
pub trait Experiment {
    fn kind(&self) -> &'static str;
    /// What it counts. The runner's own names for it are all `games`.
    fn unit(&self) -> Unit {
        Unit::GAME
    }
    fn needs(&self) -> Needs;
    /// Hashes that two builds share if they give the same results for `job`, joined by `-`. Some may be empty.
    fn signature(&self, job: &toml::Value) -> Result<String>;
    /// The name of the vector instructions that this rank uses, for the log.
    fn kernels(&self) -> &'static str;
    /// By name, a hash of each outside program that it runs.
    fn programs(&self) -> BTreeMap<String, String>;
    /// Fails if this machine has another version of one of those programs, or of their files.
    fn check_programs(&self, _halt: &Halt) -> Result<()> {
        Ok(())
    }

    /// Those of its `players` that have no result yet, with their places. They may still be mended.
    fn untried_players(&self) -> Vec<(usize, String)> {
        Vec::new()
    }
    /// Fails if the player of this name is an outside engine that does not start on this machine.
    fn try_player(&self, _name: &str) -> Result<()> {
        Ok(())
    }

    /// Questions whose answers show whether another machine plays as this one does.
    fn probes(&self) -> Result<Vec<Probe>>;

    /// Up to `count` tasks that are neither done nor `busy`, the most useful first.
    fn wanted(&mut self, count: usize, busy: &HashSet<TaskId>) -> Result<Vec<EncodedTask>>;
    /// If its first tasks are unlike the later ones: tasks to time in their place, each with the share of it that one game costs.
    fn typical_tasks(&self) -> Result<Vec<(f64, Parcel)>> {
        Ok(Vec::new())
    }
    /// Whether a task that it wanted earlier may still be of use.
    fn still_wants(&self, task: &TaskId) -> bool;
    /// What a task's output holds, without taking it.
    fn count(&self, output: &str) -> Result<Counted, String>;
    /// Takes a result. One that it already has, or no longer needs, changes nothing.
    fn record(&mut self, result: &Line) -> Result<Counted, String>;
    /// Drops the results that no decision rests on yet, so that two players are never pooled.
    fn forget_games(&mut self) {}

    /// The next decision, if the results at hand allow one. It is an object with an `event` field.
    /// `elapsed` spans every start of the run. There is none once `halt` is raised.
    fn decide(&self, elapsed: Duration, halt: &Halt) -> Result<Option<Value>>;
    /// Acts on a decision, and returns any news of it for the user.
    fn apply(&mut self, decision: &Line) -> Result<Option<String>, String>;
    /// Why the experiment is over, if it is. Asked only when there is nothing to decide.
    fn stop_reason(&self) -> Option<String>;

    /// All that results and decisions have changed, for a long run's cache.
    fn state(&mut self) -> Box<RawValue>;
    /// Says whether the state was readable. If not, nothing has changed.
    fn restore(&mut self, state: &RawValue) -> bool;

    fn progress(&self) -> Progress;
    /// Its own fields of summary.json.
    fn results(&self) -> Value;
    /// The results in words.
    fn conclusion(&self) -> String;
    /// The scores that are being measured now.
    fn bounds(&self) -> Vec<Bounds>;
    /// Other files for the run directory, by name.
    fn files(&self) -> Vec<(String, String)>;
    /// The same for files that never change, and so are given only once.
    fn new_files(&mut self) -> Vec<(String, String)> {
        Vec::new()
    }
    /// What the user should know before trusting the results.
    fn warnings(&self) -> Vec<String>;
}

/// Whether two signatures agree in the parts that both have.
pub fn plays_alike(one: &str, other: &str) -> bool {
    one.split('-')
        .zip(other.split('-'))
        .all(|(one, other)| one == other || one.is_empty() || other.is_empty())
}

pub struct EncodedTask {
    pub id: TaskId,
    pub games: u64,
    /// The slots of one rank that it can keep busy.
    pub slots: usize,
    pub parcel: Parcel,
}

/// A series of tasks, and a number in it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct TaskId(pub String, pub u64);

/// What the runner keeps of any task's output.
#[derive(Default)]
pub struct Counted {
    pub games: u64,
    pub forfeits: u64,
    /// Whether a forfeit is as unlikely in any series.
    pub are_alike: bool,
    /// Why a run cannot go on with this result, if so. It is then not logged.
    pub objection: Option<String>,
}

impl Counted {
    pub fn games(games: u64) -> Self {
        Self { games, ..Self::default() }
    }
}

/// What one task takes.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Needs {
    pub ranks: usize,
    /// The most threads a rank that any player names.
    pub threads: usize,
    /// Whether some player takes every thread of its ranks.
    pub all_threads: bool,
    /// Whether results depend on speed, so that one process cannot stand in for several ranks.
    pub timed: bool,
    /// Whether it measures speed, so that no other run of a sweep may have a task beside it.
    pub quiet: bool,
    /// Whether a task ends itself when it takes too long, and so is never moved for that.
    pub has_timeout: bool,
}

impl Needs {
    pub const ONE_THREAD: Self = Self {
        ranks: 1,
        threads: 1,
        all_threads: false,
        timed: false,
        quiet: false,
        has_timeout: false,
    };

    /// Enough for either.
    pub fn and(self, other: Self) -> Self {
        Self {
            ranks: self.ranks.max(other.ranks),
            threads: self.threads.max(other.threads),
            all_threads: self.all_threads || other.all_threads,
            timed: self.timed || other.timed,
            quiet: self.quiet || other.quiet,
            has_timeout: self.has_timeout || other.has_timeout,
        }
    }
}

#[derive(Default)]
pub struct Progress {
    /// The games that count so far.
    pub games: u64,
    /// The most that will, if the budget says.
    pub most_games: Option<u64>,
    /// The longest that it may run, over all its starts, if the budget says.
    pub most_time: Option<Duration>,
    pub state: String,
}

#[derive(Serialize)]
pub struct Bounds {
    pub name: String,
    pub games: u64,
    #[serde(flatten)]
    pub estimate: Estimate,
}
