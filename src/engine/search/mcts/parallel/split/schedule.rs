//! When a rank reports, and when it takes the sum in.
//!
//! With a period in playouts, both come at fixed counts, so the answer is the same anywhere. The sum has the last
//! eighth of the period in which to come, and only a rank that has not got it by then waits.
//! With a period in time, a rank takes the sum in when it comes, and never waits.

use std::time::{Duration, Instant};

use crate::engine::search::mcts::parallel::spread::Period;

/// A look at the network takes system calls, which cost as much as a batch of light playouts.
const POLL_PERIOD: Duration = Duration::from_micros(400);

pub struct Schedule {
    period: Option<Period>,
    rounds: u32,
    last_report: Instant,
    last_poll: Instant,
}

/// One period. Its counts are of each worker's playouts since the search began.
pub struct Round {
    pub report_at: u32,
    pub take_in_at: u32,
    pub report_time: Option<Instant>,
}

impl Schedule {
    pub fn new(period: Option<Period>) -> Self {
        let now = Instant::now();
        Self { period, rounds: 0, last_report: now, last_poll: now }
    }

    /// In a search that gives a worker at most `most_playouts`.
    pub fn next_round(&mut self, most_playouts: u32) -> Round {
        let to_the_end = Round { report_at: u32::MAX, take_in_at: u32::MAX, report_time: None };
        self.rounds += 1;
        match self.period {
            Some(Period::Playouts(period)) => match period.saturating_mul(self.rounds) {
                end if end >= most_playouts => to_the_end,
                end => Round { report_at: end - period / 8, take_in_at: end, report_time: None },
            },
            Some(Period::Time(period)) => {
                // However late the last sum was, the new plan gets some work before it is reported on.
                self.last_report = (self.last_report + period).max(Instant::now() + period / 4);
                Round { report_time: Some(self.last_report), ..to_the_end }
            }
            None => to_the_end,
        }
    }

    pub fn is_time_to_poll(&mut self) -> bool {
        let now = Instant::now();
        let is_time = now - self.last_poll >= POLL_PERIOD;
        if is_time {
            self.last_poll = now;
        }
        is_time
    }
}
