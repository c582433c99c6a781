//! Measures time, less that in which this process was suspended, as a scheduler may suspend a job.

use std::ops::Range;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// A thread wakes this often. If it misses its turns for as long as [`SHORTEST_PAUSE`], so did all the others.
const TICK: Duration = Duration::from_millis(50);
const SHORTEST_PAUSE: Duration = Duration::from_millis(250);

struct Pauses {
    last_seen_awake: Instant,
    all: Vec<Range<Instant>>,
}

static PAUSES: LazyLock<Mutex<Pauses>> = LazyLock::new(|| {
    std::thread::spawn(|| {
        loop {
            std::thread::sleep(TICK);
            drop(pauses_so_far());
        }
    });
    Mutex::new(Pauses { last_seen_awake: Instant::now(), all: Vec::new() })
});

/// Whichever thread runs first after a pause notes it.
fn pauses_so_far() -> MutexGuard<'static, Pauses> {
    let mut pauses = PAUSES.lock().unwrap_or_else(PoisonError::into_inner);
    let now = Instant::now();
    let before = std::mem::replace(&mut pauses.last_seen_awake, now);
    if now - before >= SHORTEST_PAUSE {
        pauses.all.push(before..now);
    }
    pauses
}

#[derive(Clone, Copy)]
pub struct Stopwatch(Instant);

impl Stopwatch {
    pub fn start() -> Self {
        LazyLock::force(&PAUSES);
        Self(Instant::now())
    }

    pub fn elapsed(self) -> Duration {
        let (started, now) = (self.0, Instant::now());
        if now - started < SHORTEST_PAUSE - TICK {
            return now - started;
        }
        let pauses = pauses_so_far();
        let within = pauses.all.iter().rev().take_while(|pause| pause.end > started);
        let paused = within.map(|pause| pause.end.min(now) - pause.start.max(started)).sum();
        (now - started).saturating_sub(paused)
    }

    /// Takes no lock before the time has passed on the wall, so a search may ask often.
    pub fn has_reached(self, time: Duration) -> bool {
        self.0.elapsed() >= time && self.elapsed() >= time
    }
}
