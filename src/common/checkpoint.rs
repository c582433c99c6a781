//! Checkpoints let a slow task save how far it has come, so that a kill does not send it back to the start.

use std::time::{Duration, Instant};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::halt::Halt;

const PERIOD: Duration = Duration::from_secs(1);
/// A large state is saved less often, so that saving takes a twentieth of the time at most.
const REST_FACTOR: u32 = 20;

pub struct Checkpoint<'a> {
    /// What an earlier attempt saved, as JSON.
    earlier: Option<String>,
    send: &'a dyn Fn(String),
    cancellation: Halt,
    period: Duration,
    rest_factor: u32,
    due: Instant,
    /// Roughly how much of the task is done, from 0 to 1.
    pub share_done: f64,
}

impl<'a> Checkpoint<'a> {
    pub fn new(earlier: Option<String>, send: &'a dyn Fn(String), cancellation: Halt) -> Self {
        Self {
            earlier,
            send,
            cancellation,
            period: PERIOD,
            rest_factor: REST_FACTOR,
            due: Instant::now() + PERIOD,
            share_done: 0.0,
        }
    }

    /// One that starts afresh and keeps nothing.
    pub fn none() -> Self {
        Self::new(None, &drop, Halt::default())
    }

    /// One that saves at every offer, however busy the machine is.
    #[cfg(test)]
    pub fn with_no_period(self) -> Self {
        Self { period: Duration::ZERO, rest_factor: 0, due: Instant::now(), ..self }
    }

    pub fn earlier<T: DeserializeOwned>(&self) -> Option<T> {
        serde_json::from_str(self.earlier.as_ref()?).ok()
    }

    /// Call this between steps. It asks for the state only when it is time to save.
    pub fn offer<T: Serialize>(&mut self, state: impl FnOnce() -> T) {
        let now = Instant::now();
        if now >= self.due {
            (self.send)(serde_json::to_string(&state()).expect("a state is plain data"));
            self.due = now + self.period.max(self.rest_factor * now.elapsed());
        }
    }

    /// The same for a state of megabytes, which is worth saving only a fifth as often.
    pub fn offer_large<T: Serialize>(&mut self, state: impl FnOnce() -> T) {
        if Instant::now() >= self.due + 4 * self.period {
            self.offer(state);
        }
    }

    /// Whether nobody wants the result any longer.
    pub fn is_cancelled(&self) -> bool {
        self.cancellation.is_raised()
    }
}
