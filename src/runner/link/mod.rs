//! The link between jobs: TCP from each job's rank 0 to the coordinator, under the run's key.
//!
//! | File | Its part |
//! |---|---|
//! | `access` | access.toml, with the addresses and the key |
//! | `noise` | The handshake, and messages as encrypted bytes |
//! | `protocol` | What the two ends say |
//! | `listener`, `hub`, `offer` | The coordinator's sockets, the jobs behind them, and who may join |
//! | `connection`, `relay`, `local_ranks`, `in_hand` | A job's socket, the passing of messages, its ranks, and their tasks |

mod access;
mod connection;
mod hub;
mod in_hand;
mod listener;
mod local_ranks;
mod noise;
mod offer;
mod protocol;
mod relay;
pub mod standby;
#[cfg(test)]
mod tests;
pub mod worker_job;

pub use access::{ACCESS_FILE, Access, port_of};
pub use hub::Hub;
pub use offer::Offer;
pub use relay::{Contact, Relay};
