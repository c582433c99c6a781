//! Scores a leaf with a model, whose priors also guide the descents.
//!
//! ```text
//! collect:   go down by PUCT, until a move has no node
//! evaluate:  make its node, with the model's priors
//! back up:   the model's value, alone or mixed with playouts as in AlphaGo (Silver and others, 2016)
//! ```
//!
//! `puct` makes the descents and backs them up, for any network. In self-play, `gumbel` chooses at the root.

mod gumbel;
mod puct;

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, PoisonError};

use super::evaluator::{Batch, Evaluator};
use super::resources::Resources;
use super::tree::edges::{Column, Edges, Formula, PRIOR_UNIT, VALUE_UNIT};
use super::tree::{Edge, NodeId};
use super::walker::{Matches, Root, Walker};
use crate::common::{Seed, Shared};
use crate::engine::games::{Playout, PointSet, Position, Rules, Start};
use crate::engine::lanes::{Isa, Kernel, entry_points};
use crate::engine::model::{Inference, Model, Network};
use crate::engine::patterns::LOGIT_OF_A_WEIGHT;
use puct::{Descents, settled_score};

/// About the most by which chance moves the logit of a leaf's value. With none, an agent would play the same game
/// from every seed, and a race would reward whatever wins that one game.
const VALUE_NOISE: f32 = 0.5;
/// What divides the model's logits, except in self-play. They are learned from searches of a few visits,
/// and are so sharp that a long search would never try a move that the model overlooks.
pub const POLICY_TEMPERATURE: f32 = 2.0;

pub struct NetworkEvaluator<G: Position> {
    network: Arc<Network>,
    /// Whether the move is drawn at random from a policy that the search has improved, as in self-play.
    explores: bool,
    mixed_playouts: u32,
    /// Those that no thread is using.
    idle: Mutex<Vec<Inference<G>>>,
}

impl<G: Position> NetworkEvaluator<G> {
    /// The model must fit the rules.
    pub fn new(model: &Shared<Model>, explores: bool, rules: &Rules) -> Self {
        let (network, idle) = (model.derived(Network::new), Mutex::default());
        Self { network, explores, mixed_playouts: rules.game.about().mixed_playouts, idle }
    }

    fn start(&self, descents: Descents) -> Box<NetworkBatch<'_, G>> {
        let idle = self.idle.lock().unwrap_or_else(PoisonError::into_inner).pop();
        let inference = idle.unwrap_or_else(|| Inference::new(&self.network));
        let (starts, playouts) = Default::default();
        Box::new(NetworkBatch { evaluator: self, inference, descents, starts, playouts })
    }
}

impl<G: Position> Evaluator<G> for NetworkEvaluator<G> {
    fn formula(&self) -> Formula {
        Formula::Puct
    }

    fn new_node(&self, walker: &Walker<G>, position: G, parent: Edge) -> Option<NodeId> {
        let mut batch = self.start(Descents::default());
        let (node, _) = batch.new_node(walker, &position, parent);
        batch.end();
        node
    }

    fn batch<'a>(
        &'a self,
        roots: &[Root<G>],
        _: &Resources,
        budget: u32,
    ) -> Box<dyn Batch<G> + 'a> {
        let explorers = self.explores.then(|| Descents::exploring(roots, budget));
        self.start(explorers.unwrap_or_default())
    }
}

struct NetworkBatch<'a, G: Position> {
    evaluator: &'a NetworkEvaluator<G>,
    inference: Inference<G>,
    descents: Descents,
    starts: Vec<Start<G>>,
    playouts: Vec<Playout<G::Points>>,
}

impl<G: Position> Batch<G> for NetworkBatch<'_, G> {
    /// A tree's next descent is held back until the last has its node, and may then go below it. This network
    /// gains nothing from more leaves at once. One that does would make all the descents here.
    fn collect(&mut self, roots: &mut [Root<G>]) -> bool {
        for (place, root) in roots.iter_mut().enumerate() {
            if let Some(number) = root.numbers.next() {
                self.descents.descend(place, root, number);
            }
            if !root.numbers.is_empty() {
                return true;
            }
        }
        false
    }

    fn evaluate(&mut self, roots: &[Root<G>], _: &Resources) {
        for leaf in 0..self.descents.leaves.len() {
            let (place, step) = self.descents.leaves[leaf];
            let (root, seed) = (self.descents.made[place].root, self.descents.made[place].seed);
            let walker @ Walker { view, .. } = &roots[root].walker;
            let position = view.tree.position(step.node).after(step.slot);
            let (child, mut score) = self.new_node(walker, &position, step);
            if child.and_then(|child| view.tree.proof(view.link(step, child))).is_none() {
                score = self.leaf_score(walker, &position, score, seed);
            }
            self.descents.made[place].set_score(position.to_move(), score);
        }
        self.descents.leaves.clear();
    }

    fn back_up(&mut self, roots: &mut [Root<G>]) {
        self.descents.back_up(roots);
    }

    fn end(self: Box<Self>) {
        self.evaluator.idle.lock().unwrap_or_else(PoisonError::into_inner).push(self.inference);
    }
}

impl<G: Position> NetworkBatch<'_, G> {
    /// A new node below a step that it does not link, unless the tree is full; and the score of its side to move.
    fn new_node(
        &mut self,
        walker: &Walker<G>,
        position: &G,
        parent: Edge,
    ) -> (Option<NodeId>, f32) {
        let (tree, legal) = (walker.view.tree, position.legal(position.to_move()));
        let (node, mut moves) = (walker.view.allocate(position.clone(), parent), legal);
        if let Some(node) = node {
            walker.simd.run(Reset(tree.edges(node), legal));
            moves = legal - walker.bar_moves(node, legal);
        }
        let proof = node.and_then(|node| tree.proof(node));
        if proof.is_some() || legal.is_empty() {
            return (node, settled_score(position, proof));
        }
        let score = self.inference.evaluate(&self.evaluator.network, walker.simd, position, moves);
        if let Some(node) = node {
            if !self.evaluator.explores {
                self.inference.logits().iter_mut().for_each(|logit| *logit /= POLICY_TEMPERATURE);
            }
            add_patterns(self.inference.logits(), walker, position, moves);
            let (edges, value) = (tree.edges(node), (score * VALUE_UNIT as f32) as u32);
            for (slot, prior) in moves.slots().zip(self.inference.priors()) {
                let weight = 1 + (prior * PRIOR_UNIT as f32) as u32;
                edges.cell(Column::HintWeight, slot).store(weight, Relaxed);
                edges.cell(Column::HintValue, slot).store(value, Relaxed);
            }
        }
        (node, score)
    }

    /// What is backed up from a position that the model gives `score`. Self-play has noise of its own.
    fn leaf_score(&mut self, walker: &Walker<G>, position: &G, score: f32, seed: Seed) -> f32 {
        if self.evaluator.explores || position.outcome().is_some() {
            return score;
        }
        let noise = f32::from(seed.named("noise").bits() as i16) / f32::from(i16::MAX);
        let score = score + VALUE_NOISE * noise * score * (1.0 - score);
        let mixing = walker.policy.settings.mixing as f32;
        if mixing == 0.0 {
            return score;
        }
        let start =
            |number| Start { position: position.clone(), first: None, seed: seed.child(number) };
        self.starts.clear();
        self.starts.extend((0..self.evaluator.mixed_playouts.into()).map(start));
        walker.policy.play_out(walker.simd, &self.starts, &mut self.playouts);
        let half_points =
            self.playouts.drain(..).map(|end| end.outcome.half_points(position.to_move()));
        let mean = half_points.sum::<u32>() as f32 / (2 * self.starts.len()) as f32;
        (1.0 - mixing) * score + mixing * mean
    }
}

/// Adds the weights of the patterns to the `logits` of `moves`.
fn add_patterns<G: Position>(
    logits: &mut [f32],
    walker: &Walker<G>,
    position: &G,
    moves: G::Points,
) {
    let patterns = &walker.policy.patterns;
    if patterns.is_empty() {
        return;
    }
    let Matches { passed, found } = &mut *walker.matches.borrow_mut();
    found.clear();
    patterns.add_matches(position, &walker.view.tree.weight_changes, passed, found);
    // More than any board has slots.
    let mut weights = [0; 512];
    for &(weight, matched) in &*found {
        matched.each(|slot| weights[slot.index()] += weight);
    }
    for (slot, logit) in moves.slots().zip(logits) {
        *logit += LOGIT_OF_A_WEIGHT * weights[slot.index()] as f32;
    }
}

struct Reset<'a, G: Position>(Edges<'a, G>, G::Points);

impl<G: Position> Kernel for Reset<'_, G> {
    type Output = ();
    entry_points!();

    #[inline(always)]
    fn run<I: Isa>(self) {
        self.0.reset::<I::Counts>(self.1, 0);
    }
}
