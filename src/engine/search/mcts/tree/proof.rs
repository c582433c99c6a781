//! Proven wins and losses: MCTS-Solver (Winands, Björnsson and Saito, 2008).
//!
//! ```text
//! a node is won  if some move wins at once, or leads to a lost node
//! a node is lost if every move loses at once, or leads to a won node
//! ```
//!
//! A move that is proven to lose is barred, so that no descent takes it again. That is all that
//! selection knows of proofs, and it costs no more than barring the illegal moves does. A search ends
//! when its root is proven. Draws are not proven.
//!
//! Proofs go up the tree between batches, so the descents of one batch all see the same moves barred.

use super::edges::Edges;
use super::proof_cell::Proof;
use super::{Edge, NodeId, Tree};
use crate::engine::games::{Outcome, PointSet, Position};

/// What a rank adds to the sum for a move that it has proven to lose, and for one that wins.
const LOSES: u32 = 1;
const WINS: u32 = 1 << 16;

impl<G: Position> Tree<G> {
    /// Looks one move ahead for each side from a node that no other thread can reach yet.
    /// Returns the moves to bar. Those of a won node are all but the winner, so that its playout wins.
    #[inline(always)]
    pub fn prove_new(&self, node: NodeId) -> G::Points {
        let position = self.position(node);
        let legal = position.legal(position.to_move());
        if legal.is_empty() {
            if position.outcome() == Some(Outcome::Win(!position.to_move())) {
                self.proof_cell(node).set(Proof::Lost);
            }
            return G::Points::EMPTY;
        }
        if let Some(by) = position.winning_moves().first() {
            self.proof_cell(node).set(Proof::Won { by });
            return legal - G::Points::single(by);
        }
        let losing = position.losing_moves();
        if losing == legal {
            self.proof_cell(node).set(Proof::Lost);
        }
        losing
    }

    /// Takes a node's proof as far towards the root as it goes. Nobody waits for a node that another
    /// thread is writing: the node whose proof must be tried again is returned.
    pub fn back_up_proof(&self, mut node: NodeId) -> Option<NodeId> {
        while let Some(proof) = self.proof(node).filter(|_| node != NodeId::ROOT) {
            let step = self.parent(node);
            if proof == Proof::Lost {
                self.prove_win(step);
            } else if self.writer(step.node).try_acquire() {
                self.prove_loss(step);
                self.writer(step.node).release();
            } else {
                return Some(node);
            }
            node = step.node;
        }
        None
    }

    /// Marks, by place, the moves of a node that are proven. The marks of several ranks can be summed.
    #[inline(never)]
    pub fn add_proofs(&self, node: NodeId, proofs: &mut [u32]) {
        if let Some(Proof::Won { by }) = self.proof(node) {
            proofs[Edges::<G>::place(by)] |= WINS;
            return;
        }
        let edges = self.edges(node);
        for slot in self.allowed(node).slots() {
            proofs[Edges::<G>::place(slot)] |= LOSES * u32::from(edges.is_barred(slot));
        }
    }

    /// Takes such marks from other trees, and backs up what they prove.
    #[inline(never)]
    pub fn take_proofs(&self, node: NodeId, proofs: &[u32]) {
        for slot in self.allowed(node).slots() {
            match proofs[Edges::<G>::place(slot)] {
                0 => {}
                WINS.. => self.prove_win(Edge { node, slot }),
                _ => self.prove_loss(Edge { node, slot }),
            }
        }
        self.back_up_proof(node);
    }

    /// Backs up a node's proof through a move that leads to it, which need not be its parent's.
    pub fn pass_proof(&self, node: NodeId, step: Edge) {
        match self.proof(node) {
            None => return,
            Some(Proof::Lost) => self.prove_win(step),
            Some(Proof::Won { .. }) => self.prove_loss(step),
        }
        self.back_up_proof(step.node);
    }

    fn prove_win(&self, Edge { node, slot }: Edge) {
        self.proof_cell(node).set(Proof::Won { by: slot });
    }

    /// The caller must be the node's one writer.
    fn prove_loss(&self, Edge { node, slot }: Edge) {
        let (position, edges) = (self.position(node), self.edges(node));
        edges.bar(slot);
        if position.legal(position.to_move()).slots().all(|slot| edges.is_barred(slot)) {
            self.proof_cell(node).set(Proof::Lost);
        }
    }
}

#[cfg(test)]
mod tests;
