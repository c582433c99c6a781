//! What scores the leaves of a search.
//!
//! An evaluator also says what a new node knows of its moves. So it comes with the formula that reads those
//! hints on the way down, and with the unit in which scores go back up.

use super::resources::{Meter, Resources};
use super::settings::Policy;
use super::tree::{Edge, NodeId, Tree};
use super::walker::{Root, Walker};
use crate::engine::games::{Position, Slot};

pub trait Evaluator<G: Position>: Send + Sync {
    /// What a win counts in a tree.
    fn win(&self) -> u32;
    /// The probability that it gave one of the root's moves, if it gives such.
    fn prior(&self, tree: &Tree<G>, slot: Slot) -> Option<f64>;
    /// A new node with its hints, below a step that it does not link, unless the tree is full.
    fn new_node(&self, walker: &Walker<G>, position: G, parent: Edge) -> Option<NodeId>;
    /// The move that a descent would take at a node with this many visits, unless all are barred.
    fn choose(&self, walker: &Walker<G>, node: NodeId, visits: u32, salt: u32) -> Option<Slot>;
    /// For the thread that descends `roots`.
    fn batch<'a>(&'a self, roots: &[Root<G>], context: Context<'a, G>) -> Box<dyn Batch<G> + 'a>;
}

/// One thread's descents in flight.
pub trait Batch<G: Position> {
    /// Makes the roots' descents as far as their leaves, with a virtual loss on each move.
    /// Returns whether some are held back until those leaves are scored.
    fn collect(&mut self, roots: &mut [Root<G>]) -> bool;
    /// Scores the leaves that were last collected.
    fn evaluate(&mut self, roots: &[Root<G>]);
    /// Gives each move of the descents its score, in place of its virtual losses.
    fn back_up(&mut self, roots: &mut [Root<G>]);
    /// After the last batch.
    fn end(self: Box<Self>) {}
}

/// What a batch may use of its search.
pub struct Context<'a, G: Position> {
    pub policy: &'a Policy<G>,
    pub resources: &'a Resources<'a>,
    pub meter: &'a Meter,
    /// The most descents that a tree gets.
    pub budget: u32,
}
