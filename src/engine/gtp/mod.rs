//! The Go Text Protocol, version 2.

mod analysis;
mod analysis_request;
mod arguments;
mod commands;
mod engine;
mod extensions;
mod gogui;
mod protocol;

pub use engine::Engine;
pub use protocol::serve;
