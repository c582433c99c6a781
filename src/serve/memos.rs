//! Answers that take long. They are worked out beside the requests, and kept until their runs change.

use std::collections::HashMap;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use rayon::ThreadPool;

use crate::common::{Error, Result, thread_cpu_time, thread_pool};

/// An answer about a live run is kept this many times as long as it took, so that watching costs the run nothing.
const REST_FACTOR: u32 = 40;
const LEAST_REST: Duration = Duration::from_secs(1);

pub struct Memos<T> {
    shared: Arc<(Mutex<Entries<T>>, Condvar)>,
    workers: ThreadPool,
    /// Past this, the one that was wanted longest ago is dropped.
    most: usize,
}

type Entries<T> = HashMap<String, Entry<T>>;

struct Entry<T> {
    /// That of the files from which `value` was made.
    stamp: u64,
    value: Option<Result<Arc<T>, String>>,
    is_working: bool,
    rests_until: Instant,
    last_wanted: Instant,
}

impl<T: Send + Sync + 'static> Memos<T> {
    pub fn new(threads: usize, most: usize) -> Result<Self> {
        Ok(Self { shared: Arc::default(), workers: thread_pool(threads)?, most })
    }

    /// Starts to `make` the answer, unless that is under way, or there is one with this stamp, or one that may rest.
    pub fn refresh(
        &self,
        key: &str,
        stamp: u64,
        may_rest: bool,
        make: impl FnOnce() -> Result<T> + Send + 'static,
    ) {
        let (mut entries, now) = (self.entries(), Instant::now());
        if entries.len() >= self.most && !entries.contains_key(key) {
            let done = entries.iter().filter(|(_, entry)| !entry.is_working);
            let Some(oldest) =
                done.min_by_key(|(_, entry)| entry.last_wanted).map(|(key, _)| key.clone())
            else {
                return;
            };
            entries.remove(&oldest);
        }
        let new =
            Entry { stamp, value: None, is_working: false, rests_until: now, last_wanted: now };
        let entry = entries.entry(key.into()).or_insert(new);
        entry.last_wanted = now;
        let will_do = entry.value.is_some()
            && (entry.stamp == stamp || (may_rest && now < entry.rests_until));
        // An old answer stands in only for a live run's next. Another run may have been replaced.
        entry.value.take_if(|_| !will_do && !may_rest);
        if will_do || std::mem::replace(&mut entry.is_working, true) {
            return;
        }
        let (shared, key) = (self.shared.clone(), key.to_owned());
        self.workers.spawn_fifo(move || {
            let before = thread_cpu_time();
            let value = Some(make().map(Arc::new).map_err(|error| error.to_string()));
            let rests_until =
                Instant::now() + LEAST_REST.max(REST_FACTOR * (thread_cpu_time() - before));
            let mut entries = shared.0.lock().unwrap_or_else(PoisonError::into_inner);
            entries.entry(key).and_modify(|entry| {
                *entry = Entry { stamp, value, is_working: false, rests_until, ..*entry }
            });
            shared.1.notify_all();
        });
    }

    /// The latest answer. If there is none yet, this waits for the first until `deadline`.
    pub fn get(&self, key: &str, deadline: Instant) -> Result<Option<Arc<T>>> {
        let patience = deadline.saturating_duration_since(Instant::now());
        let has_none =
            |entries: &mut Entries<T>| entries.get(key).is_some_and(|entry| entry.value.is_none());
        let waited = self.shared.1.wait_timeout_while(self.entries(), patience, has_none);
        let (entries, _) = waited.unwrap_or_else(PoisonError::into_inner);
        entries.get(key).and_then(|entry| entry.value.clone()).transpose().map_err(Error::Input)
    }

    fn entries(&self) -> MutexGuard<'_, Entries<T>> {
        self.shared.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
