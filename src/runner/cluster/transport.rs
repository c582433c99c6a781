//! One rank's end of the network.

use std::time::{Duration, Instant};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::common::{Halt, Result, decode, encode};

/// A process of the job, from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Rank(pub usize);

impl Rank {
    /// The rank that coordinates a job, and talks to the user.
    pub const FIRST: Self = Self(0);
}

/// Each channel is a queue of its own. Messages from one sender on one channel stay in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Channel {
    /// The name of a rank's build, and later its answers to probes. It is first, so that every build can read it.
    Builds,
    /// Before the work starts.
    Setup,
    /// From the coordinator to a worker.
    Orders,
    /// From a worker to the coordinator.
    Reports,
    /// These three are for the ranks that share a task, and carry its [`Tag`](crate::common::Tag)s.
    Requests,
    Replies,
    Totals,
    /// From a rank that was told to stop, to rank 0.
    Signals,
}

impl Channel {
    pub(super) const ALL: [Self; 8] = [
        Self::Builds,
        Self::Setup,
        Self::Orders,
        Self::Reports,
        Self::Requests,
        Self::Replies,
        Self::Totals,
        Self::Signals,
    ];
}

/// One rank's end of the network. Any thread may use it.
pub trait Transport: Send + Sync {
    fn rank(&self) -> Rank;
    fn size(&self) -> usize;
    /// Returns at once.
    fn send_bytes(&self, to: Rank, channel: Channel, bytes: Vec<u8>);
    /// Sleeps until a message comes or the deadline passes.
    fn receive_bytes(&self, channel: Channel, deadline: Instant) -> Option<(Rank, Vec<u8>)>;
    /// Leaves the network in step with the other ranks, or aborts if some never come.
    fn close(&self, _exit_code: u8) {}
    /// Ends every other process of the job, and this one too if there are any.
    fn abort(&self, _exit_code: u8) {}
}

impl dyn Transport + '_ {
    pub fn ranks(&self) -> impl Iterator<Item = Rank> + use<> {
        (0..self.size()).map(Rank)
    }

    pub fn send(&self, to: Rank, channel: Channel, message: &impl Serialize) -> Result<()> {
        self.send_bytes(to, channel, encode(message)?);
        Ok(())
    }

    /// The next message, if one comes within `patience`.
    pub fn receive<T: DeserializeOwned>(
        &self,
        channel: Channel,
        patience: Duration,
    ) -> Result<Option<(Rank, T)>> {
        let received = self.receive_bytes(channel, Instant::now() + patience);
        received.map(|(from, bytes)| Ok((from, decode(&bytes)?))).transpose()
    }

    /// The next message, or `None` once `halt` is raised.
    pub fn wait_for<T: DeserializeOwned>(
        &self,
        channel: Channel,
        halt: &Halt,
    ) -> Result<Option<(Rank, T)>> {
        while !halt.is_raised() {
            if let Some(message) = self.receive(channel, Halt::PATIENCE)? {
                return Ok(Some(message));
            }
        }
        Ok(None)
    }
}
