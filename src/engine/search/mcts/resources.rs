//! The threads and ranks that make a search, and the time that they spend.

use std::sync::{Mutex, MutexGuard};
use std::time::Duration;

use rayon::ThreadPool;

use super::parallel::parallelism::Parallelism;
use super::parallel::spread::Spread;
use crate::common::{Group, Halt, thread_cpu_time};
use crate::engine::gpu::Gpu;
use crate::engine::lanes::Simd;

pub struct Resources<'a> {
    pub simd: Simd,
    pub gpu: Option<&'a Gpu>,
    pub halt: &'a Halt,
    pub parallelism: Parallelism,
    /// A pool, and how many of its threads join the calling one.
    pub helpers: Option<(&'a ThreadPool, usize)>,
    /// The ranks that search the same position. Only for a search of one game.
    pub group: Option<Group<'a>>,
    pub spread: Spread,
    pub times_phases: bool,
    pub meter: Meter,
}

impl Resources<'_> {
    pub(super) fn ranks(&self) -> usize {
        self.group.map_or(1, |group| group.size)
    }

    pub(super) fn merges(&self) -> bool {
        self.parallelism.trees > 1 || self.group.is_some()
    }
}

/// What a search spent.
#[derive(Clone, Copy, Debug, Default)]
pub struct Spent {
    pub merges: u32,
    /// On all threads and ranks, for all games together.
    pub cpu: Duration,
    /// This rank's time in selection, expansion, evaluation and backup, if they are timed.
    pub phases: [Duration; 4],
}

/// Adds up what the helpers of a search spend, and the phases of all its threads.
#[derive(Default)]
pub struct Meter(Mutex<Spent>);

impl Meter {
    pub fn total(&self) -> MutexGuard<'_, Spent> {
        self.0.lock().expect("no panic under this lock")
    }

    pub fn as_helper<T>(&self, work: impl FnOnce() -> T) -> T {
        let started = thread_cpu_time();
        let result = work();
        self.total().cpu += thread_cpu_time() - started;
        result
    }
}
