//! The list of job kinds: those that are built in, and those that a program has added.

use std::any::TypeId;
use std::sync::{LazyLock, PoisonError, RwLock};

use super::{
    ablation, astar, book, coevolve, fictitious_play, matches, minimax, rbgp, scaling, train, tune,
};
use crate::common::{Error, Halt, Process, is_a_name};
use crate::kinds::added::{AddedKind, JobKind};
use crate::kinds::shared::program::Scored;
use crate::kinds::shared::{Batched, Managed, Report};
use crate::reports::Kinds;
use crate::runner::cluster::Local;
use crate::runner::{COMMON_KEYS, Ending, Run};

static KINDS: LazyLock<RwLock<Registry>> = LazyLock::new(|| {
    let mut kinds = Registry::default();
    kinds.add::<Scored<rbgp::ProgramRace>>();
    kinds.add::<Scored<tune::ProgramTuning>>();
    kinds.add::<rbgp::Campaign>();
    kinds.add::<matches::Match>();
    kinds.add::<fictitious_play::Solvers>();
    kinds.add::<Batched<coevolve::Coevolution>>();
    kinds.add::<Batched<book::Growth>>();
    kinds.add::<Batched<tune::Tuning>>();
    kinds.add::<scaling::Scaling>();
    kinds.add::<minimax::Timings>();
    kinds.add::<astar::Comparison>();
    kinds.add::<ablation::Ablation>();
    kinds.add::<train::Training>();
    RwLock::new(kinds)
});

#[derive(Default)]
struct Registry {
    kinds: Kinds,
    /// That of each kind.
    types: Vec<TypeId>,
}

impl Registry {
    /// Returns false if another kind has its name.
    fn add<K: Report>(&mut self) -> bool {
        let id = Managed::<K>::ENTRY.id();
        if let Some(index) = self.kinds.entries.iter().position(|entry| entry.id() == id) {
            return self.types[index] == TypeId::of::<K>();
        }
        self.kinds.entries.push(Managed::<K>::ENTRY);
        self.kinds.analysable.push(Managed::<K>::ANALYSABLE);
        self.types.push(TypeId::of::<K>());
        true
    }
}

pub fn all_kinds() -> Kinds {
    KINDS.read().unwrap_or_else(PoisonError::into_inner).kinds.clone()
}

/// Adds a kind of job to this program.
///
/// Call it before [`main`](crate::main), or before starting a [`Run`] of that kind. Adding the same
/// kind again changes nothing.
///
/// # Panics
///
/// If the name is malformed, or is taken by another kind or by a key of every job file.
pub fn add_job_kind<J: JobKind>() {
    assert!(
        is_a_name(J::NAME) && !J::NAME.contains('-'),
        "a job kind's name is a small letter and then small letters and digits, and `{}` is not",
        J::NAME
    );
    let is_a_key = COMMON_KEYS.iter().chain(&["game", "agent"]).any(|&key| key == J::NAME);
    let is_added = !is_a_key
        && KINDS.write().unwrap_or_else(PoisonError::into_inner).add::<Batched<AddedKind<J>>>();
    assert!(is_added, "the name `{}` is taken", J::NAME);
    Process::note_added_code();
}

impl Run {
    /// Runs or resumes the job in this process, to its end or its walltime.
    ///
    /// It raises the process's soft limit on open files, which outside engines need.
    pub fn start(&self) -> Result<Ending, Error> {
        Process::allow_open_files();
        Ok(self
            .start_on(&Local::alone(), &all_kinds().entries, &Halt::default())?
            .expect("a process alone is rank 0"))
    }
}
