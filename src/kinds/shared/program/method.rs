//! What a method must give, to improve a program.

use std::collections::HashMap;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::batch::Batch;
use super::call::{Call, CallResult};
use super::ledger::Ledger;
use super::scorer::{Entrant, Scorer};
use crate::common::Result;
use crate::common::config::Reader;
use crate::kinds::shared::budgets::Budgets;
use crate::runner::TaskId;

/// A method that holds the job, and is given the state.
pub trait ProgramMethod: Sized + 'static {
    /// A step. It serialises as an object with an `event` field.
    type Event: Serialize + DeserializeOwned;
    type State: Serialize + DeserializeOwned;

    /// As for [`Kind`](crate::kinds::shared::Kind).
    const NAME: &str;
    const TABLES: &[&str];
    const CHOSEN_BY: &[&str];
    /// What it makes, as in "the tuned settings".
    const RESULT: &str;

    /// Fills in the keys that others stand for, before any is read.
    fn prepare(_job: &mut Reader) -> Result<()> {
        Ok(())
    }

    /// It leaves alone the [`KEYS`](super::Scored::KEYS) of its table.
    fn read(
        job: &mut Reader,
        seed: u64,
        scorer: &Scorer,
        budgets: &Budgets,
    ) -> Result<(Self, Self::State)>;
    fn start(&self) -> Entrant;
    /// `None` if it is the start.
    fn result(&self, state: &Self::State) -> Option<Entrant>;
    /// As for [`Optimizer`](crate::kinds::shared::Optimizer).
    fn iterations(&self, state: &Self::State) -> Option<u64>;

    /// The evaluations that the next step rests on.
    fn batch(&self, state: &Self::State, scorer: &Scorer) -> Batch;
    /// Those that the budget must have room for, if that is more than the batch has.
    fn least_room(&self, state: &Self::State) -> u64;
    /// Once the batch is complete. `None` if it still waits for a mutator.
    fn step(&self, state: &Self::State, scores: Scores) -> Option<Self::Event>;
    /// Returns any news for the user.
    fn apply(&self, state: &mut Self::State, step: Self::Event) -> Result<Option<String>, String>;
    /// The series that later steps may read, each with its first trial that they may.
    fn kept(&self, state: &Self::State, scorer: &Scorer) -> HashMap<String, u64>;

    /// Batches that later steps are likely to need, for workers that would be idle. `room` is the budget that is left.
    fn later(&self, _state: &Self::State, _scores: Scores, _room: u64) -> Vec<Batch> {
        Vec::new()
    }

    /// The calls of a mutator that have no result yet.
    fn mutations(&self, _state: &Self::State, _room: u64) -> Vec<TaskId> {
        Vec::new()
    }

    fn mutation(&self, _state: &Self::State, _task: TaskId) -> Option<Call> {
        None
    }

    /// As for [`Kind`](crate::kinds::shared::Kind), of a mutator's result.
    fn objection(&self, _state: &Self::State, _result: &CallResult) -> Option<String> {
        None
    }

    fn record_variant(&self, _state: &mut Self::State, _result: CallResult) {}
}

/// What a method sees of the evaluations.
#[derive(Clone, Copy)]
pub struct Scores<'a> {
    pub scorer: &'a Scorer,
    pub ledger: &'a Ledger,
}
