//! What a worker gives to a task: a thread, its helpers, and the other ranks of its group.

use std::any::Any;
use std::cell::{OnceCell, RefCell, RefMut};
use std::sync::Arc;

use rayon::{ThreadPool, ThreadPoolBuilder};

use super::error::{Error, Result};

use super::group::Group;
use super::halt::Halt;
use super::idle_threads::IdleThreads;

pub struct WorkerContext<'a> {
    /// `None` for a worker of one rank.
    pub group: Option<Group<'a>>,
    /// What a task that asks for all threads gets.
    pub threads: usize,
    pub halt: Halt,
    /// Whether a task may use the GPU that this process has opened, if it has.
    pub may_use_gpu: bool,
    pub idle: Arc<IdleThreads>,
    /// Made on first use, so that only tasks with several threads pay for it.
    helpers: OnceCell<ThreadPool>,
    most_threads: usize,
    kept: RefCell<Vec<Box<dyn Any>>>,
}

impl<'a> WorkerContext<'a> {
    /// `most_threads` is the most that any task here names.
    pub fn new(group: Option<Group<'a>>, threads: usize, most_threads: usize, halt: Halt) -> Self {
        let (idle, helpers, kept) = Default::default();
        let most_threads = most_threads.max(threads);
        Self { group, threads, halt, may_use_gpu: true, idle, helpers, most_threads, kept }
    }

    /// On this process's CPUs alone.
    pub fn alone(threads: usize) -> Self {
        Self { may_use_gpu: false, ..Self::new(None, threads, threads, Halt::default()) }
    }

    /// The threads besides this one.
    pub fn helpers(&self) -> Result<&ThreadPool> {
        if let Some(pool) = self.helpers.get() {
            return Ok(pool);
        }
        let pool = thread_pool((self.most_threads - 1).max(1))?;
        Ok(self.helpers.get_or_init(|| pool))
    }

    /// This worker's one value of a type, which lasts from one task to the next.
    pub fn kept<T: Default + 'static>(&self) -> RefMut<'_, T> {
        RefMut::map(self.kept.borrow_mut(), |all| {
            if !all.iter().any(|value| value.is::<T>()) {
                all.push(Box::new(T::default()));
            }
            all.iter_mut().find_map(|value| value.downcast_mut()).expect("it was just made")
        })
    }
}

pub fn thread_pool(threads: usize) -> Result<ThreadPool> {
    let pool = ThreadPoolBuilder::new().num_threads(threads).build();
    pool.map_err(|cause| Error::Failed(format!("cannot start {threads} threads: {cause}")))
}
