//! Fits a model to some games, by stochastic gradient descent.
//!
//! ```text
//! for each batch of positions, each turned or mirrored at random:     examples.rs
//!     find the gradient of the loss                                   backpropagation.rs
//!     take a step against it                                          optimizer.rs
//! ```
//!
//! All its arithmetic is IEEE, in a fixed order. So the same lesson gives the same weights on any CPU.

mod backpropagation;
mod convolution;
mod examples;
mod optimizer;
mod orthogonalize;
#[cfg(test)]
mod tests;
mod tile;

pub use examples::StudiedGame;

use backpropagation::Backpropagation;
use examples::{Example, examples};
use optimizer::Optimizer;
use rand::seq::SliceRandom;
use serde::{Deserialize, Serialize};

use super::file::Model;
use super::layout::Layout;
use super::weights::{Weights, checksum};
use crate::common::{Checkpoint, Halt, Result, Seed, Shared, encode};
use crate::engine::games::Rules;
use crate::engine::lanes::Simd;

const BATCH: usize = 128;
/// The steps over which the learning rate rises, while the optimizer's averages fill.
const WARM_UP: usize = 8;

/// One pass over the positions of some games.
#[derive(Clone, Serialize, Deserialize)]
pub struct Lesson {
    pub rules: Rules,
    pub model: Shared<Model>,
    pub games: Vec<StudiedGame>,
    /// At its height. It falls to 0 by the end.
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

impl Lesson {
    /// Returns `None` if the worker is halted first, or the task is cancelled.
    pub fn learn(
        &self,
        simd: Simd,
        halt: &Halt,
        checkpoint: &mut Checkpoint,
    ) -> Result<Option<Learned>> {
        let layout = Layout::new(self.rules.size);
        let Some(examples) = examples(&self.games, &self.rules, &self.model, simd, halt)? else {
            return Ok(None);
        };
        let (mut order, mut example) = (Vec::from_iter(0..examples.len()), Example::default());
        order.shuffle(&mut self.seed.named("order").rng());
        let fresh = || Saved { steps: 0, losses: [0.0; 2], optimizer: Optimizer::new(&self.model) };
        let earlier = checkpoint.earlier::<(Saved, Option<String>)>();
        let sound = earlier.filter(|(saved, checksum)| saved.checksum() == *checksum);
        let mut saved = sound.map_or_else(fresh, |(saved, _)| saved);
        let (mut gradients, steps) =
            (Backpropagation::new(self.model.shape, layout), order.len().div_ceil(BATCH));
        for batch in order.chunks(BATCH).skip(saved.steps) {
            gradients.begin(&saved.optimizer.weights);
            for &index in batch {
                examples.fill_in(index, self.seed.child(index as u64), &mut example);
                let losses = gradients.add(simd, &saved.optimizer.weights, &example);
                (0..2).for_each(|head| saved.losses[head] += f64::from(losses[head]));
                if halt.is_raised() || checkpoint.is_cancelled() {
                    return Ok(None);
                }
            }
            let (rising, falling) = (saved.steps + 1, steps - saved.steps);
            let share = (rising as f32 / WARM_UP as f32).min(falling as f32 / steps as f32);
            saved.optimizer.step(
                simd,
                self.model.shape,
                &gradients.sums,
                share * self.learning_rate,
            );
            saved.steps += 1;
            checkpoint.share_done = saved.steps as f64 / steps as f64;
            checkpoint.offer_large(|| (&saved, saved.checksum()));
        }
        let [policy_loss, value_loss] = saved.losses.map(|sum| sum / order.len().max(1) as f64);
        let weights = Weights::of_rows(&saved.optimizer.weights);
        Ok(Some(Learned { positions: order.len() as u64, policy_loss, value_loss, weights }))
    }
}
