//! A run's decisions in order, each with what the run had spent by then.

use serde::de::DeserializeOwned;

use crate::runner::RunState;

#[derive(Default)]
pub struct Timeline {
    pub events: Vec<LoggedEvent>,
    /// In every result, whether or not it came to count.
    pub games_played: u64,
    pub is_finished: bool,
}

/// What a run had spent by some line, over all its starts.
#[derive(Clone, Copy, Default)]
pub struct Moment {
    pub seconds: f64,
    /// The time that its tasks took, times the threads that they held.
    pub core_hours: f64,
    /// The CPU time of the players in its games, as measured.
    pub cpu_hours: f64,
}

/// A decision, or a result that is a measurement and not games. It stays text until it is wanted,
/// which takes a tenth of the memory.
pub struct LoggedEvent {
    pub name: String,
    pub at: Moment,
    pub text: Box<[u8]>,
}

impl LoggedEvent {
    /// `None` if it is an event of another type.
    pub fn parse<T: DeserializeOwned>(&self) -> Option<T> {
        serde_json::from_slice(&self.text).ok()
    }
}

impl Moment {
    /// At `seconds` into the latest start.
    pub fn of<E: ?Sized>(state: &RunState<E>, seconds: f64, cpu_microseconds: u64) -> Self {
        let history = &state.history;
        Self {
            seconds: history.elapsed().as_secs_f64() - history.latest.seconds + seconds,
            core_hours: history.core_seconds / 3600.0,
            cpu_hours: cpu_microseconds as f64 / 3.6e9,
        }
    }
}
