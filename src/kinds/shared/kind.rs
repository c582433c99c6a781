//! What a job kind implements: a state machine, a summary and a report.

use std::collections::HashSet;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::GameRange;
use super::lifecycle::{Lifecycle, Optimizer};
use super::task::Task;
use crate::common::config::Reader;
use crate::common::{Halt, Result, Shared, Unit};
use crate::engine::games::GameName;
use crate::engine::model::Model;
use crate::engine::play::outside::Program;
use crate::reports::Timeline;
use crate::reports::pages::{Ratings, Section};
use crate::runner::{Bounds, Needs, Progress, TaskId};

/// The state machine of a job kind. [`Experiment`] says what keeps its decisions the same on any machines.
pub trait Kind: Sized + 'static {
    type Task: Task;
    /// A decision. It serialises as an object with an `event` field.
    type Event: Serialize + DeserializeOwned;
    /// All that results and decisions change. It must not depend on the budgets.
    type State: Serialize + DeserializeOwned;

    /// The job's `kind`.
    const NAME: &str;
    /// The tables of its job file. The last is its own.
    const TABLES: &[&str];
    /// The keys of that table that may change when a run resumes.
    const BUDGETS: &[&str];
    /// As for [`KindEntry`](crate::runner::KindEntry).
    const CHOSEN_BY: &[&str] = &[];
    const UNIT: Unit = Unit::GAME;

    fn read(job: &mut Reader, seed: u64) -> Result<Self>;
    fn needs(&self) -> Needs;
    fn state(&mut self) -> &mut Self::State;

    /// The board game that it plays.
    fn game(&self) -> Option<GameName> {
        None
    }

    /// The outside engines that it runs.
    fn programs(&self) -> Vec<Program> {
        Vec::new()
    }

    /// Itself, if it searches until a budget ends and is then validated. Its tasks then include [`Games`].
    fn optimizer(&self) -> Option<&dyn Optimizer> {
        None
    }

    /// Up to `count` tasks that are neither done nor `busy`, the most useful first.
    fn wanted(&mut self, count: usize, busy: &HashSet<TaskId>) -> Vec<Self::Task>;

    /// As for [`Experiment`].
    fn typical_tasks(&self) -> Result<Vec<(f64, Self::Task)>> {
        Ok(Vec::new())
    }

    /// Whether a task that it wanted earlier may still be of use.
    fn still_wants(&self, _task: &TaskId) -> bool {
        true
    }

    /// Why the run must stop, and not log this result.
    fn objection(&self, _output: &<Self::Task as Task>::Output) -> Option<String> {
        None
    }

    /// Takes a result. One that it already has, or no longer needs, changes nothing.
    fn record(&mut self, output: <Self::Task as Task>::Output) -> Result<(), String>;

    /// As for [`Experiment`].
    fn forget_games(&mut self) {}

    /// As for [`Experiment`].
    fn untried_players(&self) -> Vec<(usize, String)> {
        Vec::new()
    }

    /// The next decision, if the results at hand allow one. Slow work should end once `halt` is raised:
    /// whatever is returned then is thrown away.
    fn decide(&self, _halt: &Halt) -> Result<Option<Self::Event>> {
        Ok(None)
    }

    /// Acts on a decision, and returns any news of it for the user.
    fn apply(&mut self, _event: Self::Event) -> Result<Option<String>, String> {
        Ok(None)
    }

    /// Tells an optimizer that the result of its search has been validated, and in which round. It may then
    /// [assess](Optimizer::is_assessing) that result. `None` says that there is no such result now.
    fn assess(&mut self, _round: Option<u64>) {}

    /// The games that a decision rests on, before it is applied; or with none, the rest that count.
    fn games_counted(&self, _event: Option<&Self::Event>) -> Vec<GameRange> {
        Vec::new()
    }
}

/// The event of a kind that makes no decision: its results are all that there is.
#[derive(Serialize, Deserialize)]
pub enum Never {}

/// What a job kind tells the user.
pub trait Summarize: Kind {
    /// Its own fields of summary.json.
    type Summary: Serialize;

    /// Why it has nothing left to do, if so. An optimizer's budgets are not its concern.
    fn stop_reason(&self) -> Option<&'static str> {
        None
    }

    /// That of an optimizer leaves out its budgets of games and time, and its validation.
    fn progress(&self) -> Progress;
    fn summary(&self, lifecycle: &Lifecycle) -> Self::Summary;
    /// The results in words.
    fn conclusion(&self, lifecycle: &Lifecycle) -> String;

    /// The scores that are being measured now, besides those of a validation.
    fn bounds(&self, _lifecycle: &Lifecycle) -> Vec<Bounds> {
        Vec::new()
    }

    /// Other files for the run directory, by name.
    fn files(&self) -> Vec<(String, String)> {
        Vec::new()
    }

    /// As for [`Experiment`].
    fn new_files(&mut self) -> Vec<(String, String)> {
        Vec::new()
    }

    /// What the user should know before trusting the results.
    fn warnings(&self) -> Vec<String> {
        Vec::new()
    }
}

/// A job kind's part of `gridrace report` and `gridrace export`.
pub trait Report: Summarize {
    /// Whether its results are measurements, which an export puts in a table, and not games.
    const LOGS_MEASUREMENTS: bool = false;

    fn report(&self, summary: &Self::Summary, timeline: &Timeline) -> Section;

    /// How its results were made, in whole sentences that a paper can cite. They leave out its validation.
    fn method(&self) -> String;

    /// The one that it has trained.
    fn model(&self) -> Option<Shared<Model>> {
        None
    }

    /// Those of its players, if it rates them.
    fn ratings(&self) -> Option<Ratings> {
        None
    }
}
