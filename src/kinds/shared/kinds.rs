//! A list of job kinds, for the runner and for reports.

use std::any::{Any, TypeId};

use super::GameRange;
use super::kind::Report;
use super::lifecycle::Phase;
use super::managed::Managed;
use crate::reports::Timeline;
use crate::reports::pages::{Ratings, Section};
use crate::runner::store::Line;
use crate::runner::{Experiment, KindEntry};

#[derive(Clone, Default)]
pub struct Kinds {
    pub entries: Vec<KindEntry>,
    /// For each entry, its type, and the way back from one of its experiments to that.
    types: Vec<(TypeId, Downcast)>,
}

type Downcast = fn(&dyn Any) -> Option<&dyn Analysable>;

/// What `report` and `export` ask of a job, beyond what the runner does.
pub trait Analysable {
    fn logs_measurements(&self) -> bool;
    /// The games that a decision rests on, before it is applied; or with none, the rest that count.
    fn games_counted(&self, decision: Option<&Line>) -> Result<Vec<GameRange>, String>;
    fn section(&self, timeline: &Timeline) -> Section;
    fn method(&self) -> String;
    fn ratings(&self) -> Option<Ratings>;
}

impl Kinds {
    /// Returns false if another kind has its name.
    pub fn add<K: Report>(&mut self) -> bool {
        if let Some(index) = self.entries.iter().position(|entry| entry.name == K::NAME) {
            return self.types[index].0 == TypeId::of::<K>();
        }
        self.entries.push(Managed::<K>::ENTRY);
        self.types.push((TypeId::of::<K>(), |any| Some(any.downcast_ref::<Managed<K>>()?)));
        true
    }

    pub fn analyse<'a>(&self, experiment: &'a dyn Experiment) -> &'a dyn Analysable {
        let found = self.types.iter().find_map(|(_, downcast)| downcast(experiment));
        found.expect("the experiment was made from this list")
    }
}

impl<K: Report> Analysable for Managed<K> {
    fn logs_measurements(&self) -> bool {
        K::LOGS_MEASUREMENTS
    }

    fn games_counted(&self, decision: Option<&Line>) -> Result<Vec<GameRange>, String> {
        let Some(line) = decision.filter(|line| self.is_a_phase(line)) else {
            return Ok(self.kind.games_counted(decision.map(Line::parse).transpose()?.as_ref()));
        };
        let next = self.validating().and_then(|(_, pending)| pending.first());
        Ok(match line.parse()? {
            Phase::Validation(_) => Vec::from_iter(next.cloned()),
            _ => Vec::new(),
        })
    }

    fn section(&self, timeline: &Timeline) -> Section {
        self.kind.report(&self.kind.summary(&self.lifecycle), timeline)
    }

    fn method(&self) -> String {
        self.kind.method() + &self.lifecycle.method()
    }

    fn ratings(&self) -> Option<Ratings> {
        self.kind.ratings()
    }
}
