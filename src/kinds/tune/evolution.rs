//! Tuning by an evolution strategy.

use super::settings::Objective;
use super::tuner::{State, Tuner};
use crate::methods::evolution::{EvolutionStrategy, Gaussian};
use crate::methods::stats::{Record, standard_normal};

impl Tuner {
    pub(super) fn offspring<R>(
        &self,
        strategy: &EvolutionStrategy,
        state: &State<R>,
    ) -> Vec<Vec<f64>> {
        let seed = self.seed_of_next(state);
        (0..strategy.lambda as u64)
            .map(|i| strategy.offspring(&state.gaussian, seed.child(i)).point)
            .collect()
    }

    pub(super) fn evolve<R: Record>(
        &self,
        strategy: &EvolutionStrategy,
        state: &State<R>,
        counts: &[R],
    ) -> Gaussian {
        let seed = self.seed_of_next(state);
        let costs: Vec<_> = match self.objective {
            Objective::Settings(_) => counts.iter().map(|counts| -counts.mean()).collect(),
            Objective::Function(function, noise) => {
                let (mut rng, points) =
                    (seed.named("noise").rng(), self.offspring(strategy, state));
                points
                    .iter()
                    .map(|point| function.at(point) + noise * standard_normal(&mut rng))
                    .collect()
            }
        };
        let mut next = strategy.next(&state.gaussian, seed, &costs);
        if let Some(space) = self.any_space() {
            next.mean = space.clamp(next.mean);
            next.sigma = next.sigma.min(1.0);
        }
        next
    }

    /// A test function's σ should shrink, but no faster than its distance from the optimum.
    pub(super) fn has_collapsed(&self, Gaussian { mean, sigma }: &Gaussian) -> bool {
        match self.any_space() {
            Some(space) => space.is_flat(mean, 2.0 * sigma),
            None => mean.iter().any(|coordinate| coordinate.abs() > 1e3 * sigma),
        }
    }
}
