//! Tables and records from run directories. Nothing here writes to one, or needs its lock.

mod export;
mod selection;

pub use export::export;
pub use selection::Selection;
