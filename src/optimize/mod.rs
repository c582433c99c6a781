//! Solvers for zero-sum matrix games, and evolution strategies. No board game appears here.

mod blotto;
mod exp3;
mod fictitious;
mod functions;
mod matrix;
mod programme;
mod solver;
mod strategy;
#[cfg(test)]
mod tests;

pub use blotto::Blotto;
pub use functions::Function;
pub use matrix::{Dense, Lines, Matrix, Payoffs};
pub use programme::Problem;
pub use solver::{Goal, Method, Recipe, Solution, Solver};
pub use strategy::{Gaussian, Rule, Strategy};
