//! Tuning by an evolution strategy.

use super::objective::Objective;
use super::{State, Tuning};
use crate::kinds::shared::GameRange;
use crate::methods::evolution::{EvolutionStrategy, Gaussian};
use crate::methods::stats::{Tally, standard_normal};

impl Tuning {
    pub(super) fn offspring(&self, strategy: &EvolutionStrategy, state: &State) -> Vec<Vec<f64>> {
        let seed = self.seed_of_next(state);
        (0..strategy.lambda as u64)
            .map(|i| strategy.offspring(&state.gaussian, seed.child(i)).point)
            .collect()
    }

    pub(super) fn offspring_games(
        &self,
        strategy: &EvolutionStrategy,
        state: &State,
    ) -> Vec<GameRange> {
        let Some(objective) = self.in_match() else { return Vec::new() };
        let generation = state.generations + 1;
        let range = |(number, point): (usize, &Vec<f64>)| {
            let name = format!("generation {generation} candidate {number}");
            objective.trial(format!("g{generation}c{number}"), objective.games, name, point)
        };
        self.offspring(strategy, state).iter().enumerate().map(range).collect()
    }

    pub(super) fn evolve(
        &self,
        strategy: &EvolutionStrategy,
        state: &State,
        counts: &[Tally],
    ) -> Gaussian {
        let seed = self.seed_of_next(state);
        let costs: Vec<_> = match self.objective {
            Objective::Match(_) => counts.iter().map(|counts| -counts.mean()).collect(),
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
        if let Some(objective) = self.in_match() {
            next.mean = objective.space.clamp(next.mean);
            next.sigma = next.sigma.min(1.0);
        }
        next
    }

    /// A test function's σ should shrink, but no faster than its distance from the optimum.
    pub(super) fn has_collapsed(&self, Gaussian { mean, sigma }: &Gaussian) -> bool {
        match self.in_match() {
            Some(objective) => objective.space.is_flat(mean, 2.0 * sigma),
            None => mean.iter().any(|coordinate| coordinate.abs() > 1e3 * sigma),
        }
    }
}
