//! Ways to choose a move.

pub mod mcts;
