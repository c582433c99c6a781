//! What the coordinator and the workers say to each other.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::layout::{Layout, Role};
use crate::common::{Parcel, Result};
use crate::runner::cluster::{Channel, Rank, Transport};
use crate::runner::experiment::{Needs, TaskId};
use crate::runner::store::LogOffset;

/// What rank 0 tells a rank before the work starts.
#[derive(Serialize, Deserialize)]
pub struct Assignment {
    pub kind: String,
    pub needs: Needs,
    pub role: Role,
    pub threads: usize,
    pub timeout: Duration,
}

impl Assignment {
    /// Gives each rank of this job its own.
    pub fn send_all(
        transport: &dyn Transport,
        kind: &str,
        layout: &Layout,
        timeout: Duration,
    ) -> Result<()> {
        transport.ranks().try_for_each(|rank| {
            let (role, threads) = (layout.roles[rank.0], layout.threads[rank.0]);
            let assignment =
                Self { kind: kind.into(), needs: layout.needs, role, threads, timeout };
            transport.send(rank, Channel::Setup, &Some(assignment))
        })
    }
}

/// One attempt at a task. No two coordinators of a run give out the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Ticket(pub u64);

#[derive(Serialize, Deserialize)]
pub enum Order {
    Perform(Box<Work>),
    Cancel(Ticket),
    /// The questions of some probes. The answers go to rank 0.
    Answer(Vec<Vec<u8>>),
    Alive,
    Stop,
}

#[derive(Serialize, Deserialize)]
pub struct Work {
    pub label: Label,
    pub task: Parcel,
    /// Those of its rank that are kept for it, as they come free.
    pub slots: usize,
    /// What an earlier attempt saved.
    pub earlier: Option<String>,
}

/// All that a coordinator needs in order to take over an attempt that another began.
#[derive(Clone, Serialize, Deserialize)]
pub struct Label {
    pub ticket: Ticket,
    /// In the numbering of whoever holds the label: a job counts its ranks from 0.
    pub rank: Rank,
    /// The run's name in its sweep, or nothing.
    pub run: String,
    pub task: TaskId,
    /// The end of the run's log when the task was given out. If that line is lost, so is the task's meaning.
    pub after: LogOffset,
    /// What the task has cost so far.
    pub core_seconds: f64,
}

#[derive(Serialize, Deserialize)]
pub enum WorkerReport {
    /// With the output, as JSON.
    Done(Ticket, String),
    Saved(Ticket, String),
    /// The answer to a cancellation that came in time.
    Dropped(Ticket),
    Alive,
    Failed(String),
}
