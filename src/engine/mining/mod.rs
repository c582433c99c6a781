//! Mining: fits patterns to the moves that a teacher chose, where a race would have to find them by chance.
//!
//! ```text
//! lay the teacher's positions end to end                           examples.rs
//! until no pattern adds enough:                                    fit.rs
//!     grow the patterns that the model lacks most                  growth.rs
//!     add the best of those that overlap little, and refit all     logit.rs
//! say how often each applies, and where it matters                 notes.rs
//! ```
//!
//! The model starts from the agent's own priors, so the patterns learn only what those get wrong.

mod examples;
mod fit;
mod growth;
mod logit;
mod notes;
mod task;
#[cfg(test)]
mod tests;

pub use fit::Mined;
pub use notes::{Illustration, MinedPattern};
pub use task::Mining;
