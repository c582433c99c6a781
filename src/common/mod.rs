//! What all the parts share: errors, seeds, the reading of users' files, and what a worker gives to a task.

mod build;
mod checkpoint;
pub mod config;
mod confinement;
mod context;
mod error;
mod estimate;
mod group;
mod halt;
mod idle_threads;
mod parcel;
mod process;
mod seed;
mod text;
mod unit;
mod wire;
mod word_hasher;

pub use checkpoint::Checkpoint;
pub use confinement::Confinement;
pub use context::{WorkerContext, thread_pool};
pub use error::{Error, Result};
pub use estimate::Estimate;
pub use group::{Communicator, Group, Tag};
pub use halt::Halt;
pub use idle_threads::IdleThreads;
pub use parcel::{AttachmentCache, Parcel, Shared};
pub use process::{Process, host_name, thread_cpu_time};
pub use seed::Seed;
pub use text::{as_text, brief, cut, is_a_name, printable, printable_line};
pub use unit::Unit;
pub use wire::{MAX_MESSAGE_BYTES, decode, encode};
pub use word_hasher::WordHashing;
