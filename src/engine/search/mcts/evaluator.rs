//! What scores the leaves of a search.
//!
//! An evaluator also says what a new node knows of its moves. So it comes with the formula that reads those
//! hints on the way down.

use super::resources::Resources;
use super::tree::edges::Formula;
use super::tree::{Edge, NodeId};
use super::walker::{Root, Walker};
use crate::common::Result;
use crate::engine::games::Position;

pub trait Evaluator<G: Position>: Send + Sync {
    fn formula(&self) -> Formula;
    /// The z with which a search [plays its surest move](super::tree::ranking), if not its most visited one.
    fn caution(&self) -> Option<f64> {
        None
    }
    /// A new node with its hints, below a step that it does not link, unless the tree is full.
    fn new_node(&self, walker: &Walker<G>, position: G, parent: Edge) -> Option<NodeId>;
    /// For the thread that descends `roots`, each at most `budget` times.
    fn batch<'a>(
        &'a self,
        roots: &[Root<G>],
        resources: &Resources,
        budget: u32,
    ) -> Box<dyn Batch<G> + 'a>;
    /// Fails if it could not score some leaf, so that the search means nothing.
    fn check(&self) -> Result<()> {
        Ok(())
    }
}

/// One thread's descents in flight.
pub trait Batch<G: Position> {
    /// Makes the roots' descents as far as their leaves, with a virtual loss on each move.
    /// Returns whether some are held back until those leaves are scored.
    fn collect(&mut self, roots: &mut [Root<G>]) -> bool;
    /// Scores the leaves that were last collected.
    fn evaluate(&mut self, roots: &[Root<G>], resources: &Resources);
    /// Gives each move of the descents its score, in place of its virtual losses.
    fn back_up(&mut self, roots: &mut [Root<G>]);
    /// After the last batch.
    fn end(self: Box<Self>) {}
}
