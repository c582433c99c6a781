//! The configurations that enter an iteration.

use std::collections::{BTreeMap, HashMap};

use rand::seq::IndexedRandom;
use rand::{Rng, RngExt};

use super::{Configuration, Domain, Draw, IteratedRacing, RaceState};
use crate::common::Seed;
use crate::methods::stats::Record;

/// One new configuration in this many is a neighbour of an elite. That keeps values that only work together.
const NEIGHBOURS_EVERY: usize = 8;
const DRAWS_FOR_EACH: usize = 100;

fn even_point(ends: &[(f64, f64)], rng: &mut impl Rng) -> Vec<f64> {
    ends.iter().map(|&(low, high)| low + (high - low) * rng.random::<f64>()).collect()
}

impl IteratedRacing {
    /// As in irace, the first iteration draws evenly. There are fewer than λ if the domain has no more.
    pub fn draw<R: Record>(self, state: &RaceState<R>, domain: &dyn Domain, seed: Seed) -> Draw<R> {
        let by_identity = |all: &[Configuration<R>]| -> HashMap<_, _> {
            let named = |one: &Configuration<R>| Some((domain.identity(&one.point)?, one.clone()));
            all.iter().filter_map(named).collect()
        };
        let (mut entered, mut remembered) =
            (by_identity(&state.elites), by_identity(&state.remembered));
        let mut numbers = state.drawn..;
        // With whether it is new to this iteration.
        let mut enter = |point: Vec<f64>| {
            let identity = domain.identity(&point)?;
            if let Some(one) = entered.get(&identity) {
                return Some((one.clone(), false));
            }
            let one = remembered.remove(&identity).or_else(|| {
                Some(Configuration { number: numbers.next()?, point, counts: R::default() })
            })?;
            entered.insert(identity, one.clone());
            Some((one, true))
        };
        let centre = enter(state.centre_of_model()).map(|(centre, _)| centre);
        let (mut rng, ends) = (seed.rng(), domain.ends());
        let points = (1..=DRAWS_FOR_EACH * self.lambda).map(|draw| {
            if state.iterations == 0 {
                return even_point(&ends, &mut rng);
            }
            let parent =
                state.elites.choose(&mut rng).filter(|_| draw.is_multiple_of(NEIGHBOURS_EVERY));
            let marginals = state.model.iter().enumerate();
            marginals
                .map(|(axis, marginal)| {
                    marginal.draw(parent.map(|parent| parent.point[axis]), ends[axis], &mut rng)
                })
                .collect()
        });
        let (mut configurations, mut weights) = (Vec::new(), BTreeMap::new());
        let suggested =
            &state.suggested[..if state.iterations == 0 { state.suggested.len() } else { 0 }];
        for (one, is_new) in suggested.iter().cloned().chain(points).filter_map(&mut enter) {
            if is_new {
                configurations.push(one);
            } else {
                // Were a draw of an elite to teach nothing, the model would learn only the worse values.
                weights.insert(one.number, 1);
            }
            if configurations.len() == self.lambda.max(suggested.len()) {
                break;
            }
        }
        // A choice that has no numbers under it races once, but stands for its whole share of the domain.
        let mut shares = BTreeMap::new();
        for point in (0..self.lambda).map(|_| even_point(&ends, &mut rng)) {
            if let Some(one) = domain.identity(&point).and_then(|identity| entered.get(&identity)) {
                *shares.entry(one.number).or_default() += 1;
            }
        }
        weights.extend(shares);
        let games = (configurations.len() < self.lambda)
            .then(|| self.halving.first_games * (self.lambda / entered.len().max(1)).max(1) as u64);
        Draw { configurations, centre, weights: weights.into_iter().collect(), games }
    }
}
