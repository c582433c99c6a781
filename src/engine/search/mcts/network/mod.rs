//! Scores a leaf with a model, whose priors also guide the descents.
//!
//! ```text
//! collect:   go down by PUCT, until a move has no node
//! evaluate:  make its node, with the model's priors
//! back up:   the model's value, alone or mixed with playouts as in AlphaGo (Silver and others, 2016)
//! ```
//!
//! `puct` makes the descents and backs them up. In self-play, `gumbel` chooses at the root, and the model learns the
//! `improved_policy`. In other play, a search learns the model's `value_bias`.

mod gumbel;
mod improved_policy;
mod puct;
mod value_bias;

pub use improved_policy::improved_policy;

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, PoisonError};

use super::evaluator::{Batch, Evaluator};
use super::resources::Resources;
use super::tree::edges::{Column, Edges, Formula, PRIOR_UNIT, VALUE_UNIT};
use super::tree::{Edge, NodeId};
use super::walker::{Matches, Root, Walker};
use crate::common::{Error, Result, Seed};
use crate::engine::games::{Playout, PointSet, Position, Rules, Start};
use crate::engine::lanes::{Isa, Kernel, entry_points};
use crate::engine::model::{AnyModel, Predictor, softmax};
use crate::engine::patterns::LOGIT_OF_A_WEIGHT;
use puct::{Descents, settled_score};

/// About the most by which chance moves the logit of a leaf's value. With none, an agent would play the same game
/// from every seed, and a race would reward whatever wins that one game.
const VALUE_NOISE: f32 = 0.1;
/// See [`Evaluator::caution`]. It is one or two standard deviations of the values below a move.
const CAUTION: f64 = 0.35;
/// What divides the model's logits, except in self-play. They are learned from searches of a few visits,
/// and are so sharp that a long search would never try a move that the model overlooks.
pub const POLICY_TEMPERATURE: f32 = 2.0;

pub struct NetworkEvaluator<G: Position> {
    model: AnyModel,
    rules: Rules,
    /// Whether the move is drawn at random from a policy that the search has improved, as in self-play.
    explores: bool,
    /// Those that no thread is using.
    idle: Mutex<Vec<Box<dyn Predictor<G>>>>,
    /// Why the network gave no answer, if that has happened in this search.
    fault: Mutex<Option<String>>,
}

impl<G: Position> NetworkEvaluator<G> {
    /// The model must fit the rules.
    pub fn new(model: &AnyModel, explores: bool, rules: &Rules) -> Self {
        let (idle, fault) = Default::default();
        Self { model: model.clone(), rules: *rules, explores, idle, fault }
    }

    fn start(&self, descents: Descents) -> Box<NetworkBatch<'_, G>> {
        let idle = self.idle.lock().unwrap_or_else(PoisonError::into_inner).pop();
        let predictor = idle.unwrap_or_else(|| self.model.predictor(&self.rules));
        let (questions, leaves, starts, playouts) = Default::default();
        Box::new(NetworkBatch {
            evaluator: self,
            predictor,
            descents,
            questions,
            leaves,
            starts,
            playouts,
        })
    }

    /// Gives the `moves` of a new node their priors.
    fn give_hints(
        &self,
        walker: &Walker<G>,
        node: NodeId,
        moves: G::Points,
        score: f32,
        logits: &mut [f32],
    ) {
        if !self.explores {
            logits.iter_mut().for_each(|logit| *logit /= POLICY_TEMPERATURE);
        }
        add_patterns(logits, walker, walker.view.tree.position(node), moves);
        softmax(logits);
        let (edges, value) = (walker.view.tree.edges(node), (score * VALUE_UNIT as f32) as u32);
        for (slot, prior) in moves.slots().zip(logits) {
            let weight = 1 + (*prior * PRIOR_UNIT as f32) as u32;
            edges.cell(Column::HintWeight, slot).store(weight, Relaxed);
            edges.cell(Column::HintValue, slot).store(value, Relaxed);
        }
    }
}

impl<G: Position> Evaluator<G> for NetworkEvaluator<G> {
    fn formula(&self) -> Formula {
        Formula::Puct
    }

    /// In self-play, the move that is drawn has the most visits.
    fn caution(&self) -> Option<f64> {
        (!self.explores).then_some(CAUTION)
    }

    fn new_node(&self, walker: &Walker<G>, position: G, parent: Edge) -> Option<NodeId> {
        let mut batch = self.start(Descents::default());
        let node = batch.open(walker, position, parent).node;
        batch.predict(|_| walker);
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
        self.start(explorers.unwrap_or_else(|| Descents::playing(roots.len())))
    }

    fn check(&self) -> Result<()> {
        let fault = self.fault.lock().unwrap_or_else(PoisonError::into_inner).take();
        fault.map_or(Ok(()), |cause| Err(Error::Input(cause)))
    }
}

struct NetworkBatch<'a, G: Position> {
    evaluator: &'a NetworkEvaluator<G>,
    predictor: Box<dyn Predictor<G>>,
    descents: Descents,
    /// The positions that wait for the network, each with the moves that a descent may take.
    questions: Vec<(G, G::Points)>,
    /// One for each leaf of the descents.
    leaves: Vec<Leaf>,
    starts: Vec<Start<G>>,
    playouts: Vec<Playout<G::Points>>,
}

#[derive(Clone, Copy)]
struct Leaf {
    /// The place of its root in the batch.
    root: usize,
    /// Its new node, which is not linked yet, unless the tree is full.
    node: Option<NodeId>,
    /// Its place among the questions, unless its score is settled.
    question: Option<usize>,
    /// That of its side to move.
    score: f32,
}

impl<G: Position> Batch<G> for NetworkBatch<'_, G> {
    /// Unless the network likes batches, a tree's next descent is held back until the last has its node, and may then
    /// go below it.
    fn collect(&mut self, roots: &mut [Root<G>]) -> bool {
        let most = if self.evaluator.model.likes_batches() { usize::MAX } else { 1 };
        for (place, root) in roots.iter_mut().enumerate() {
            for _ in 0..root.numbers.len().min(most) {
                let number = root.numbers.next().expect("there are that many");
                self.descents.descend(place, root, number);
            }
            if !root.numbers.is_empty() {
                return true;
            }
        }
        false
    }

    fn evaluate(&mut self, roots: &[Root<G>], resources: &Resources) {
        let mut steps = std::mem::take(&mut self.descents.leaves);
        for (index, &(place, step)) in steps.iter().enumerate() {
            let root = self.descents.made[place].root;
            let is_a_twin =
                |&other: &usize| self.leaves[other].root == root && steps[other].1 == step;
            match (0..index).find(is_a_twin) {
                Some(twin) => self.leaves.push(self.leaves[twin]),
                None => {
                    let walker = &roots[root].walker;
                    let position = walker.view.tree.position(step.node).after(step.slot);
                    self.open(walker, position, step).root = root;
                }
            }
        }
        self.predict(|root| &roots[root].walker);
        for (index, (place, step)) in steps.drain(..).enumerate() {
            let Leaf { root, node, question, mut score } = self.leaves[index];
            let walker @ Walker { view, .. } = &roots[root].walker;
            let position = match (question, node) {
                (Some(question), _) => self.questions[question].0.clone(),
                (_, Some(node)) => view.tree.position(node).clone(),
                _ => view.tree.position(step.node).after(step.slot),
            };
            let proof = node.and_then(|node| view.tree.proof(view.link(step, node)));
            if proof.is_none() && position.outcome().is_none() {
                if let Some(bias) = self.descents.biases.get(root) {
                    score = bias.corrected(view.tree.position(step.node), step.slot, score);
                }
                score = self.leaf_score(walker, &position, score, self.descents.made[place].seed);
            }
            self.descents.made[place].set_score(position.to_move(), score);
        }
        self.descents.leaves = steps;
        self.leaves.clear();
        self.questions.clear();
        if self.evaluator.model.likes_batches() {
            resources.meter.total().cpu += self.predictor.cpu_elsewhere();
        }
    }

    fn back_up(&mut self, roots: &mut [Root<G>]) {
        self.descents.back_up(roots);
    }

    fn end(self: Box<Self>) {
        self.evaluator.idle.lock().unwrap_or_else(PoisonError::into_inner).push(self.predictor);
    }
}

impl<G: Position> NetworkBatch<'_, G> {
    /// Adds a leaf below a step, and a question unless its score is settled.
    fn open(&mut self, walker: &Walker<G>, position: G, parent: Edge) -> &mut Leaf {
        let (tree, legal) = (walker.view.tree, position.legal(position.to_move()));
        let (node, mut moves) = (walker.view.allocate(position.clone(), parent), legal);
        if let Some(node) = node {
            walker.simd.run(Reset(tree.edges(node), legal));
            moves = legal - walker.bar_moves(node, legal);
        }
        let (proof, mut leaf) = (
            node.and_then(|node| tree.proof(node)),
            Leaf { root: 0, node, question: None, score: 0.5 },
        );
        if proof.is_some() || legal.is_empty() {
            leaf.score = settled_score(&position, proof);
        } else {
            leaf.question = Some(self.questions.len());
            self.questions.push((position, moves));
        }
        self.leaves.push(leaf);
        self.leaves.last_mut().expect("it was just added")
    }

    /// Gives the leaves their scores, and their nodes their hints. `walker` gives that of a root.
    fn predict<'w>(&mut self, walker: impl Fn(usize) -> &'w Walker<'w, G>) {
        let Self { evaluator, predictor, questions, leaves, .. } = self;
        let Some(simd) = leaves.first().map(|leaf| walker(leaf.root).simd) else { return };
        let mut answer = |question: usize, score: f32, logits: &mut [f32]| {
            let mut logits = Some(logits);
            for leaf in leaves.iter_mut().filter(|leaf| leaf.question == Some(question)) {
                leaf.score = score;
                if let Some((node, logits)) = leaf.node.zip(logits.take()) {
                    evaluator.give_hints(
                        walker(leaf.root),
                        node,
                        questions[question].1,
                        score,
                        logits,
                    );
                }
            }
        };
        if let Err(cause) = predictor.predict(simd, questions, &mut answer) {
            *evaluator.fault.lock().unwrap_or_else(PoisonError::into_inner) = Some(cause);
        }
    }

    /// What is backed up from a position that the model gives `score`. Self-play has noise of its own.
    fn leaf_score(&mut self, walker: &Walker<G>, position: &G, score: f32, seed: Seed) -> f32 {
        let noise = f32::from(seed.named("noise").bits() as i16) / f32::from(i16::MAX);
        let noise = if self.evaluator.explores { 0.0 } else { noise };
        let score = score + VALUE_NOISE * noise * score * (1.0 - score);
        let mixing = walker.policy.settings.mixing as f32;
        if mixing == 0.0 {
            return score;
        }
        let start =
            |number| Start { position: position.clone(), first: None, seed: seed.child(number) };
        self.starts.clear();
        self.starts.extend((0..self.evaluator.rules.game.about().mixed_playouts.into()).map(start));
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
