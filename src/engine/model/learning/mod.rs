//! Fits a model to some games, by stochastic gradient descent.
//!
//! ```text
//! for each batch of positions, each turned or mirrored at random:
//!     for each share of the batch, on any thread:
//!         find the gradient of the loss               backpropagation.rs, bytes.rs
//!     take a step against the sum of those            optimizer.rs, orthogonalize.rs
//! ```
//!
//! All its arithmetic is in whole numbers, or IEEE in a fixed order. So the same lesson gives the same weights on any
//! CPU, with any number of threads.

mod backpropagation;
mod bytes;
mod optimizer;
mod orthogonalize;
#[cfg(test)]
mod tests;

use backpropagation::{Backpropagation, Reversible};
use optimizer::Optimizer;
use rand::seq::SliceRandom;
use serde::{Deserialize, Serialize};

use super::examples::{Example, Examples, StudiedGame, examples};
use super::own::Model;
use super::weights::{Weights, checksum};
use crate::common::{Checkpoint, Result, Seed, Shared, WorkerContext, encode};
use crate::engine::games::Rules;
use crate::engine::lanes::Simd;

/// The positions of a batch. A model learns much less from a game in batches of 1,024.
const BATCH: usize = 128;
/// Adding up smaller shares would take longer than finding them, so with too many of those a batch is larger.
const LEAST_SHARE: usize = 8;

/// One pass over the positions of some games.
#[derive(Clone, Serialize, Deserialize)]
pub struct Lesson {
    pub rules: Rules,
    pub model: Shared<Model>,
    pub games: Vec<StudiedGame>,
    /// The shares of a batch. Each may have a thread.
    pub shares: usize,
    pub learning_rate: f32,
    pub seed: Seed,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Learned {
    pub positions: u64,
    /// The mean cross-entropies, in nats, each taken just before the position was learned from.
    pub policy_loss: f64,
    pub value_loss: f64,
    pub weights: Weights,
}

/// How far a lesson has come.
#[derive(Serialize, Deserialize)]
struct Saved {
    steps: usize,
    losses: [f64; 2],
    optimizer: Optimizer,
}

impl Saved {
    fn checksum(&self) -> Option<String> {
        encode(self).ok().map(checksum)
    }
}

/// What one share of each batch works with.
struct Learner {
    gradients: Backpropagation,
    example: Example,
    losses: [f64; 2],
}

impl Lesson {
    /// Returns `None` if the worker is halted first, or the task is cancelled. Its model must see all the features.
    pub fn learn(
        &self,
        simd: Simd,
        context: &WorkerContext,
        checkpoint: &mut Checkpoint,
    ) -> Result<Option<Learned>> {
        let examples = examples(&self.games, &self.rules, &self.model.symmetries())?;
        let mut order = Vec::from_iter(0..examples.len());
        order.shuffle(&mut self.seed.named("order").rng());
        let fresh = || Saved { steps: 0, losses: [0.0; 2], optimizer: Optimizer::new(&self.model) };
        let earlier = checkpoint.earlier::<(Saved, Option<String>)>();
        let sound = earlier.filter(|(saved, checksum)| saved.checksum() == *checksum);
        let (mut saved, mut learners) = (sound.map_or_else(fresh, |(saved, _)| saved), Vec::new());
        // The batches are of one size, since a step is as long for a small one.
        let share = BATCH.div_ceil(self.shares).max(LEAST_SHARE);
        let steps = order.len().div_ceil(share * self.shares);
        for step in saved.steps..steps {
            let batch = &order[step * order.len() / steps..(step + 1) * order.len() / steps];
            let model =
                Reversible::new(simd, &Model { weights: saved.optimizer.weights(), ..*self.model });
            learners.resize_with(batch.len().div_ceil(share), || Learner::new(&model));
            context
                .idle
                .for_each(learners.iter_mut().zip(batch.chunks(share)), |(learner, share)| {
                    learner.study(simd, &model, &*examples, share, self.seed)
                });
            if context.halt.is_raised() || checkpoint.is_cancelled() {
                return Ok(None);
            }
            for learner in &learners {
                (0..2).for_each(|head| saved.losses[head] += learner.losses[head]);
            }
            let shares = Vec::from_iter(learners.iter().map(|own| &*own.gradients.sums));
            // The first step has no momentum to steady it.
            let rate = if step == 0 { self.learning_rate / 2.0 } else { self.learning_rate };
            saved.optimizer.step(simd, &context.idle, &shares, rate);
            saved.steps += 1;
            checkpoint.share_done = saved.steps as f64 / steps as f64;
            checkpoint.offer_large(|| (&saved, saved.checksum()));
        }
        let [policy_loss, value_loss] = saved.losses.map(|sum| sum / order.len().max(1) as f64);
        let weights = saved.optimizer.weights();
        Ok(Some(Learned { positions: order.len() as u64, policy_loss, value_loss, weights }))
    }
}

impl Learner {
    fn new(model: &Reversible) -> Self {
        Self {
            gradients: Backpropagation::new(&model.network),
            example: Example::default(),
            losses: [0.0; 2],
        }
    }

    /// Finds the gradient and the losses of the examples with these numbers.
    fn study(
        &mut self,
        simd: Simd,
        model: &Reversible,
        examples: &dyn Examples,
        share: &[usize],
        seed: Seed,
    ) {
        self.gradients.sums.clear();
        self.losses = [0.0; 2];
        for &index in share {
            let seed = seed.child(index as u64);
            examples.fill_in(index, seed, &mut self.example);
            let losses = self.gradients.add(simd, model, &self.example, seed);
            (0..2).for_each(|head| self.losses[head] += f64::from(losses[head]));
        }
    }
}
