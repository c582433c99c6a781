//! The coordinator's view of its workers, wherever they are.

use std::time::{Duration, Instant};

use crate::common::{AttachmentCache, Result};
use crate::runner::cluster::{Channel, Rank, Transport};
use crate::runner::worker::layout::Layout;
use crate::runner::worker::messages::{Label, Order, WorkerReport};

/// The ranks of all the jobs that work for a coordinator. Each job has a range of rank numbers, and is known
/// by its first. No number is used twice.
pub trait Workers {
    /// An order to a rank that has left is dropped.
    fn send(&mut self, to: Rank, order: Order) -> Result<()>;
    /// The next arrival, if one comes within `patience`.
    fn receive(&mut self, patience: Duration) -> Result<Option<Arrival>>;

    /// Orders may wait to be sent together, until this is called.
    fn flush(&mut self) {}

    /// Ends a job's part in the run, and tells it why. Nothing more arrives from it.
    fn send_away(&mut self, _job: Rank, _reason: &str) {}

    fn now(&self) -> Instant {
        Instant::now()
    }
}

pub enum Arrival {
    Report(Rank, WorkerReport),
    /// With the attempts that it is in the middle of.
    Joined(Member, Vec<Label>),
    /// A result that no coordinator had taken before its job joined.
    HandedIn(Label, String),
    Left {
        job: Rank,
        cause: String,
    },
    Refused {
        name: String,
        cause: String,
    },
}

/// A job that works for the coordinator.
pub struct Member {
    /// No other job has it, and a job keeps it from one coordinator to the next.
    pub name: String,
    pub first: Rank,
    pub layout: Layout,
}

/// The ranks of this job, as rank 0 reaches them.
pub struct OwnRanks<'a> {
    transport: &'a dyn Transport,
    attachments: Vec<AttachmentCache>,
}

impl<'a> OwnRanks<'a> {
    pub fn new(transport: &'a dyn Transport) -> Self {
        Self {
            transport,
            attachments: transport.ranks().map(|_| AttachmentCache::default()).collect(),
        }
    }
}

impl Workers for OwnRanks<'_> {
    fn send(&mut self, to: Rank, mut order: Order) -> Result<()> {
        if let Order::Perform(work) = &mut order {
            self.attachments[to.0].before_sending(&mut work.task);
        }
        self.transport.send(to, Channel::Orders, &order)
    }

    fn receive(&mut self, patience: Duration) -> Result<Option<Arrival>> {
        let received = self.transport.receive(Channel::Reports, patience)?;
        Ok(received.map(|(rank, report)| Arrival::Report(rank, report)))
    }
}
