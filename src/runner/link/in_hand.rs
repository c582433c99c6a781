//! The tasks that a job has been given, until a coordinator has taken their results.

use std::collections::{HashMap, VecDeque};
use std::time::Instant;

use crate::runner::worker::messages::{Label, Ticket, WorkerReport};

#[derive(Default)]
pub struct InHand {
    running: HashMap<Ticket, Running>,
    /// Each with its output, in the order in which they are sent.
    finished: VecDeque<(Label, String)>,
    /// The results that the coordinator has taken from this connection.
    taken: u64,
}

struct Running {
    label: Label,
    cores: usize,
    began: Instant,
}

impl InHand {
    pub fn begin(&mut self, label: Label, cores: usize) {
        self.running.insert(label.ticket, Running { label, cores, began: Instant::now() });
    }

    /// Returns whether to pass the report on.
    pub fn note(&mut self, report: &WorkerReport) -> bool {
        match report {
            WorkerReport::Done(ticket, output) => {
                let Some(running) = self.running.remove(ticket) else { return false };
                self.finished.push_back((running.label_now(), output.clone()));
            }
            WorkerReport::Dropped(ticket) => drop(self.running.remove(ticket)),
            _ => {}
        }
        true
    }

    pub fn forget_taken(&mut self, taken: u64) {
        while self.taken < taken && self.finished.pop_front().is_some() {
            self.taken += 1;
        }
    }

    /// For a new connection: what is running, and the results to hand in.
    pub fn declare(&mut self) -> (Vec<Label>, Vec<(Label, String)>) {
        self.taken = 0;
        (self.running.values().map(Running::label_now).collect(), self.finished.clone().into())
    }
}

impl Running {
    fn label_now(&self) -> Label {
        let core_seconds =
            self.label.core_seconds + self.cores as f64 * self.began.elapsed().as_secs_f64();
        Label { core_seconds, ..self.label.clone() }
    }
}
