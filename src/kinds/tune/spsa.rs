//! Tuning by SPSA (Spall, 1992), as fishtest does it.
//!
//! ```text
//! for each generation:
//!     draw λ vectors of signs s
//!     play θ + c s against θ - c s
//!     θ += R c s (wins - losses), for each of them
//! ```

use super::candidate::Candidate;
use super::space::Space;
use crate::common::Seed;
use crate::methods::Gains;
use crate::methods::evolution::Gaussian;
use crate::methods::stats::Record;

pub struct Spsa {
    pub lambda: usize,
    pub gains: Gains,
}

/// One generation, from θ.
pub struct SpsaStep<'a> {
    pub spsa: &'a Spsa,
    pub space: &'a Space,
    /// Those of a perturbation, for its two sides together.
    pub games: u64,
    pub theta: &'a [f64],
    /// From 1.
    pub generation: u64,
    pub seed: Seed,
}

impl SpsaStep<'_> {
    /// c and R of a generation.
    fn gains(&self, generation: u64) -> (f64, f64) {
        self.spsa.gains.after((generation - 1) * self.spsa.lambda as u64 * self.games / 2)
    }

    /// c for each parameter. It is at least enough for the two sides to differ.
    fn sizes(&self) -> Vec<f64> {
        let (c, _) = self.gains(self.generation);
        self.space.parameters.iter().map(|one| c.max(0.51 * one.grain())).collect()
    }

    fn perturbation(&self, number: usize) -> Vec<f64> {
        let signs = self.seed.child(number as u64).signs(1.0);
        self.sizes().into_iter().zip(signs).map(|(c, sign)| c * f64::from(sign)).collect()
    }

    /// θ + c s and θ - c s. They are taken from within the range, so that they differ even where θ is past it.
    pub fn sides(&self, number: usize) -> [Vec<f64>; 2] {
        let perturbation = self.perturbation(number);
        [1.0, -1.0].map(|side| {
            let moved =
                self.theta.iter().zip(&perturbation).map(|(at, by)| at.clamp(0.0, 1.0) + side * by);
            self.space.clamp(moved)
        })
    }

    pub fn candidates(&self) -> Vec<Candidate> {
        let candidate = |number| {
            let [point, minus] = self.sides(number);
            Candidate { number: number as u64, point, opposite: Some(minus), count: self.games }
        };
        (0..self.spsa.lambda).map(candidate).collect()
    }

    /// No parameter moves past what was played, however wide the generation.
    pub fn next(&self, counts: &[impl Record]) -> Gaussian {
        let (mut change, (_, r)) = (vec![0.0; self.theta.len()], self.gains(self.generation));
        for (number, counts) in counts.iter().enumerate() {
            let lead = (2.0 * counts.mean() - 1.0) * self.games as f64;
            change
                .iter_mut()
                .zip(self.perturbation(number))
                .for_each(|(change, by)| *change += r * by * lead);
        }
        let moved = |((at, change), c): ((&f64, f64), f64)| at + change.clamp(-c, c);
        let mean = self.space.clamp(self.theta.iter().zip(change).zip(self.sizes()).map(moved));
        Gaussian { mean, sigma: self.gains(self.generation + 1).0 }
    }
}
