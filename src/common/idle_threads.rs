//! The threads of a rank that have no task, and so can help one that has work to share.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, OnceLock, PoisonError};

use rayon::{ThreadPool, ThreadPoolBuilder};

#[derive(Default)]
pub struct IdleThreads {
    /// Those that can be idle while one has a task.
    most: usize,
    count: AtomicUsize,
    /// They are asleep in other calls, so these work in their place.
    pool: OnceLock<Option<ThreadPool>>,
}

impl IdleThreads {
    /// For a rank with this many `threads`, of which `idle` never get a task.
    pub fn new(threads: usize, idle: usize) -> Self {
        Self { most: threads.saturating_sub(1), count: idle.into(), pool: OnceLock::new() }
    }

    /// Counts this thread among them while it waits.
    pub fn wait<T>(&self, wait: impl FnOnce() -> T) -> T {
        self.count.fetch_add(1, Relaxed);
        let result = wait();
        self.count.fetch_sub(1, Relaxed);
        result
    }

    /// Works on each item once, on this thread and on those that are idle now.
    pub fn for_each<T: Send>(
        &self,
        items: impl ExactSizeIterator<Item = T> + Send,
        work: impl Fn(T) + Sync,
    ) {
        let helpers = self.count.load(Relaxed).min(self.most).min(items.len().saturating_sub(1));
        let items = Mutex::new(items);
        let next = || items.lock().unwrap_or_else(PoisonError::into_inner).next();
        self.on_several(helpers, &|| std::iter::from_fn(next).for_each(&work));
    }

    fn on_several(&self, helpers: usize, work: &(dyn Fn() + Sync)) {
        let start = || ThreadPoolBuilder::new().num_threads(self.most).build().ok();
        match (helpers > 0).then(|| self.pool.get_or_init(start).as_ref()).flatten() {
            None => work(),
            Some(pool) => pool.in_place_scope(|scope| {
                (0..helpers).for_each(|_| scope.spawn(|_| work()));
                work();
            }),
        }
    }
}
