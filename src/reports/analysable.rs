//! What `report` and `export` ask of a job, beyond what the runner does.

use super::pages::{Ratings, Section};
use super::timeline::Timeline;
use crate::common::Shared;
use crate::engine::model::Model;
use crate::engine::play::GameRange;
use crate::runner::store::Line;
use crate::runner::{Experiment, KindEntry};

pub trait Analysable: Experiment {
    fn logs_measurements(&self) -> bool;
    /// The games that a decision rests on, before it is applied; or with none, the rest that count.
    fn games_counted(&self, decision: Option<&Line>) -> Result<Vec<GameRange>, String>;
    fn section(&self, timeline: &Timeline) -> Section;
    fn method(&self) -> String;
    fn ratings(&self) -> Option<Ratings>;
    fn model(&self) -> Option<Shared<Model>>;
}

/// A list of job kinds, as the runner reads their jobs and as reports do.
#[derive(Clone, Default)]
pub struct Kinds {
    pub entries: Vec<KindEntry>,
    pub analysable: Vec<KindEntry<dyn Analysable>>,
}
