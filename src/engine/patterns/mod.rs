//! Patterns: local shapes that make a search favour or avoid a move.

mod diagram;
mod firing;
#[cfg(test)]
mod guide_tests;
mod matcher;
mod mutation;
mod pattern;
mod perturbation;

pub use diagram::{Diagram, turned};
pub use firing::matched_moves;
pub use matcher::{Matcher, planes};
pub use mutation::{Breeder, Mutation};
pub use pattern::{LOGIT_OF_A_WEIGHT, MAX_WEIGHT, Pattern};
pub use perturbation::Perturbation;
