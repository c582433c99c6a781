//! The descents of a search with a model, as AlphaZero makes them (Silver and others, 2018).
//!
//! ```text
//! go down by PUCT, until a move has no node
//! make its node, with the model's priors
//! back the model's value up, in place of a playout's result, or mixed with it as in AlphaGo (Silver and others, 2016)
//! ```
//!
//! The model takes ten times as long as the rest, so descents go one at a time, in plain code.

use std::sync::atomic::Ordering::Relaxed;

use super::edges::{Column, Edges, PRIOR_UNIT, VALUE_UNIT};
use super::gumbel::GumbelRoot;
use super::model_policy::ModelPolicy;
use super::proof_cell::Proof;
use super::selection::Choose;
use super::settings::Policy;
use super::steps::Walker;
use super::tree::{Edge, NodeId};
use super::view::PathNode;
use crate::common::Seed;
use crate::engine::games::{Color, Playout, PointSet, Position, Slot, Start};
use crate::engine::lanes::{Isa, Kernel, Simd};
use crate::engine::model::Evaluator;

/// What one unit of a pattern's weight adds to a move's logit.
const LOGIT_OF_A_WEIGHT: f32 = 0.1;
/// About the most by which chance moves the logit of a leaf's value. With none, an agent would play the same game
/// from every seed, and a race would reward whatever wins that one game.
const VALUE_NOISE: f32 = 0.5;
/// What divides the model's logits, except in self-play. They are learned from searches of a few visits,
/// and are so sharp that a long search would never try a move that the model overlooks.
const POLICY_TEMPERATURE: f32 = 2.0;

/// One thread's descents in flight.
pub struct Descents<'a, G: Position> {
    policy: &'a Policy<G>,
    model: &'a ModelPolicy<G>,
    simd: Simd,
    evaluator: Evaluator<G>,
    /// Each with the place of its root in the batch, and Black's score in parts of [`VALUE_UNIT`].
    steps: Vec<(usize, Edge, u32)>,
    starts: Vec<Start<G>>,
    playouts: Vec<Playout<G::Points>>,
}

impl<'a, G: Position> Descents<'a, G> {
    pub fn new(policy: &'a Policy<G>, model: &'a ModelPolicy<G>, simd: Simd) -> Self {
        let (steps, starts, playouts) = Default::default();
        Self { policy, model, simd, evaluator: model.take_evaluator(), steps, starts, playouts }
    }

    pub fn end(self) {
        self.model.keep(self.evaluator);
    }

    /// What chooses at the root of a tree that is about to be searched, in self-play.
    pub fn explorer(&self, walker: &Walker<G>, budget: u32, seed: Seed) -> Option<GumbelRoot> {
        let (tree, edges) = (walker.view.tree, walker.view.tree.edges(NodeId::ROOT));
        self.model.explores.then(|| {
            let moves = tree.allowed(NodeId::ROOT).slots().filter(|&slot| !edges.is_barred(slot));
            GumbelRoot::new(
                &Vec::from_iter(moves.map(|slot| (slot, edges.prior(slot)))),
                budget,
                seed,
            )
        })
    }

    /// Goes down to a leaf and evaluates it, leaving a virtual loss on each move.
    pub fn descend(
        &mut self,
        root: usize,
        walker: &Walker<G>,
        explorer: Option<&mut GumbelRoot>,
        seed: Seed,
    ) {
        let (view, first) = (&walker.view, self.steps.len());
        let (mut node, mut visits) = (NodeId::ROOT, view.count_visits(1));
        let mut forced = explorer
            .and_then(|explorer| explorer.next(&|slot| standing(view.tree.edges(node), slot)));
        let (mover, score) = loop {
            let (position, counts) =
                (view.tree.position(node), view.counts(PathNode::in_tree(node)));
            let (cpuct, salt) = (Some(self.policy.settings.cpuct as f32), seed.bits() as u32);
            let choose =
                Choose { selector: &walker.selector, cpuct, edges: counts.edges, visits, salt };
            let proof = view.tree.proof(node).filter(|_| node != NodeId::ROOT);
            let slot = if proof.is_some() {
                None
            } else {
                forced.take().or_else(|| self.simd.run(choose))
            };
            let Some(slot) = slot else {
                break (position.to_move(), settled_score(position, proof));
            };
            let step = Edge { node, slot };
            visits = counts.add_virtual_losses(slot, walker.virtual_loss());
            self.steps.push((root, step, 0));
            match view.tree.child(step) {
                Some(child) => node = child,
                None => break self.expand(walker, step, seed),
            }
        };
        // Rounded at random, so that the mean is right.
        let chance = (seed.bits() >> 40) as f32 / (1 << 24) as f32;
        let parts = ((score * VALUE_UNIT as f32 + chance) as u32).min(VALUE_UNIT);
        self.steps[first..]
            .iter_mut()
            .for_each(|(.., for_black)| *for_black = seen_by(mover, parts));
    }

    /// Gives each move of the descents its score, in place of its virtual losses.
    pub fn back_up<'b>(&mut self, walker_of: &dyn Fn(usize) -> &'b Walker<'a, G>)
    where
        'a: 'b,
    {
        for (root, Edge { node, slot }, for_black) in self.steps.drain(..) {
            let (walker, counts) =
                (walker_of(root), walker_of(root).view.counts(PathNode::in_tree(node)));
            counts.add_results(
                slot,
                (1, seen_by(counts.mover(), for_black)),
                walker.virtual_loss(),
            );
        }
    }

    /// Returns the side to move after the step, and its score.
    fn expand(&mut self, walker: &Walker<G>, step: Edge, seed: Seed) -> (Color, f32) {
        let (view, position) =
            (&walker.view, walker.view.tree.position(step.node).after(step.slot));
        let (child, score) = self.new_node(walker, position.clone(), step);
        if let Some(child) = child.map(|child| view.tree.link(step, child))
            && view.tree.proof(child).is_some()
        {
            view.note_proof(child);
            return (position.to_move(), score);
        }
        (position.to_move(), self.leaf_score(&position, score, seed))
    }

    /// What is backed up from a position that the model gives `score`. Self-play has noise of its own.
    fn leaf_score(&mut self, position: &G, score: f32, seed: Seed) -> f32 {
        let (mixing, explores) = (self.policy.settings.mixing as f32, self.model.explores);
        if explores || position.outcome().is_some() {
            return score;
        }
        let noise = f32::from(seed.named("noise").bits() as i16) / f32::from(i16::MAX);
        let score = score + VALUE_NOISE * noise * score * (1.0 - score);
        if mixing == 0.0 {
            return score;
        }
        let start =
            |number| Start { position: position.clone(), first: None, seed: seed.child(number) };
        self.starts.clear();
        self.starts.extend((0..self.model.mixed_playouts.into()).map(start));
        self.policy.play_out(self.simd, &self.starts, &mut self.playouts);
        let half_points =
            self.playouts.drain(..).map(|end| end.outcome.half_points(position.to_move()));
        let mean = half_points.sum::<u32>() as f32 / (2 * self.starts.len()) as f32;
        (1.0 - mixing) * score + mixing * mean
    }

    /// A new node below a step that it does not link, unless the tree is full; and the score of its side to move.
    pub fn new_node(
        &mut self,
        walker: &Walker<G>,
        position: G,
        parent: Edge,
    ) -> (Option<NodeId>, f32) {
        let (tree, legal) = (walker.view.tree, position.legal(position.to_move()));
        let node = walker.view.allocate(position.clone(), parent);
        let mut barred = G::Points::EMPTY;
        if let Some(node) = node {
            self.simd.run(Reset(tree.edges(node), legal));
            let proves = self.policy.settings.prove && tree.avoid.is_empty();
            barred = if proves { tree.prove_new(node) } else { legal - tree.allowed(node) };
            barred.slots().for_each(|slot| tree.edges(node).bar(slot));
        }
        let proof = node.and_then(|node| tree.proof(node));
        if proof.is_some() || legal.is_empty() {
            return (node, settled_score(&position, proof));
        }
        let moves = legal - barred;
        let score = self.evaluator.evaluate(&self.model.network, self.simd, &position, moves);
        if let Some(node) = node {
            if !self.model.explores {
                self.evaluator.logits().iter_mut().for_each(|logit| *logit /= POLICY_TEMPERATURE);
            }
            self.add_patterns(&position, moves, &tree.weight_changes);
            let (edges, priors) = (tree.edges(node), self.evaluator.priors());
            for (place, slot) in moves.slots().enumerate() {
                edges
                    .cell(Column::RaveVisits, slot)
                    .store(1 + (priors[place] * PRIOR_UNIT as f32) as u32, Relaxed);
                edges
                    .cell(Column::RaveWins, slot)
                    .store((score * VALUE_UNIT as f32) as u32, Relaxed);
            }
        }
        (node, score)
    }

    fn add_patterns(&mut self, position: &G, moves: G::Points, weight_changes: &[i32]) {
        if self.policy.patterns.is_empty() {
            return;
        }
        let (logits, mut weights) = (self.evaluator.logits(), vec![0; 8 * G::Points::BYTES]);
        for (weight, matched) in self.policy.patterns.matches(position, weight_changes) {
            matched.slots().for_each(|slot| weights[slot.index()] += weight);
        }
        for (place, slot) in moves.slots().enumerate() {
            logits[place] += LOGIT_OF_A_WEIGHT * weights[slot.index()] as f32;
        }
    }
}

/// Turns Black's score into that of `color`, and back.
fn seen_by(color: Color, parts: u32) -> u32 {
    if color == Color::Black { parts } else { VALUE_UNIT - parts }
}

/// That of the side to move, at a node that is proven or has no move to take.
fn settled_score<G: Position>(position: &G, proof: Option<Proof>) -> f32 {
    match position.outcome() {
        Some(outcome) => outcome.half_points(position.to_move()) as f32 / 2.0,
        None => f32::from(matches!(proof, Some(Proof::Won { .. }))),
    }
}

fn standing<G: Position>(edges: Edges<G>, slot: Slot) -> Option<(u32, f32)> {
    let (visits, wins) = (edges.get(Column::Visits, slot), edges.get(Column::Wins, slot));
    (!edges.is_barred(slot)).then(|| (visits, wins as f32 / (VALUE_UNIT * visits.max(1)) as f32))
}

struct Reset<'a, G: Position>(Edges<'a, G>, G::Points);

impl<G: Position> Kernel for Reset<'_, G> {
    type Output = ();

    #[inline(always)]
    fn run<I: Isa>(self) {
        self.0.reset::<I::Counts>(self.1, 0);
    }
}
