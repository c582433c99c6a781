//! Turns the walltime, and a signal to any rank, into one flag at rank 0.
//!
//! The coordinator may be far from its loop: checking a sweep, waiting for a lock, reading a log or
//! breeding. Each of those looks at the flag.

use std::thread::Scope;
use std::time::{Duration, Instant};

use crate::common::Halt;
use crate::runner::cluster::{Channel, Rank, Transport};

/// The log's word for an end by `gridrace stop`.
pub const STOP: &str = "stop";

#[derive(Default)]
pub struct Stopper {
    pub halt: Halt,
    deadline: Option<Instant>,
    has_no_workers: Halt,
    /// By `gridrace stop`.
    is_stopped: Halt,
}

impl Stopper {
    pub fn new(walltime: Option<Duration>) -> Self {
        let deadline = walltime.and_then(|time| Instant::now().checked_add(time));
        Self { deadline, ..Self::default() }
    }

    /// Once the flag is raised, the log's word for why.
    pub fn reason(&self) -> Option<&'static str> {
        self.halt.is_raised().then(|| match (self.has_no_workers.is_raised(), self.is_late()) {
            _ if self.is_stopped.is_raised() => STOP,
            (true, _) => "workers_lost",
            (_, true) => "walltime",
            _ => "signal",
        })
    }

    /// Stops this job for good, because its run has been stopped.
    pub fn stop(&self) {
        self.is_stopped.raise();
        self.halt.raise();
    }

    /// Stops this job, if nothing has yet, because its own ranks can work no longer.
    pub fn lose_workers(&self) {
        if !self.halt.is_raised() {
            self.has_no_workers.raise();
            self.halt.raise();
        }
    }

    /// Every rank calls this, and keeps the guard for as long as it should watch.
    pub fn watch<'scope, 'env>(
        &'env self,
        scope: &'scope Scope<'scope, 'env>,
        transport: &'env dyn Transport,
        signal: &'env Halt,
    ) -> impl Drop + use<> {
        let done = Halt::default();
        let (guard, is_first) = (done.on_drop(), transport.rank() == Rank::FIRST);
        scope.spawn(move || {
            let is_told = || transport.receive_bytes(Channel::Signals, Instant::now()).is_some();
            while !(signal.is_raised() || (is_first && (self.is_late() || is_told()))) {
                if done.is_raised() {
                    return;
                }
                std::thread::sleep(Halt::PATIENCE / 2);
            }
            if is_first {
                self.halt.raise();
            } else {
                transport.send_bytes(Rank::FIRST, Channel::Signals, vec![0]);
            }
        });
        guard
    }

    fn is_late(&self) -> bool {
        self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }
}
