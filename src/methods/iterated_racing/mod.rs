//! Iterated racing with elites, after irace (López-Ibáñez and others, 2016).
//!
//! ```text
//! for each iteration:
//!     draw λ configurations from the model
//!     while more than the finalists are racing:
//!         let all play the same games, as many as they have had so far
//!         discard those whose upper bound is below another's lower bound
//!         give up the worst, until at most half are left
//!     race those that are left against the elites and the model's centre; the best are the new elites
//!     move the model towards the new configurations that lasted longest
//! ```
//!
//! A game tells far less than a run of an optimiser does, so two things differ from irace. Bounds alone would
//! keep nearly all in the race, so it halves them too (Karnin, Koren and Somekh, 2013). And the model learns from
//! the best quarter, as in the cross-entropy method (Rubinstein, 1999), which averages out their luck. So the
//! result is the model's centre, unless an elite has just clearly beaten the centre.
//!
//! Where there are few values, draws fall on the same configuration again. It races once, and keeps its games from
//! one iteration to the next. A domain of fewer than λ configurations races whole, so it has no luck to average
//! out, and the result is the one with the best record.
//!
//! Where results are games, the bounds are confidence sequences, and the n-th configuration gets a share 6/(π²n²) of δ. So with
//! probability 1 - δ, every configuration that is discarded by its bounds is truly worse than another.

mod draw;
mod marginal;
#[cfg(test)]
mod tests;

pub use marginal::{Rates, choice_at, coordinate_of};

use std::collections::{BTreeMap, HashSet};
use std::iter::repeat_n;

use marginal::Marginal;
use serde::{Deserialize, Serialize};

use super::halving::Halving;
use crate::methods::stats::{Record, Tally, spend};

const ELITES: usize = 2;
/// The configurations whose games are kept, in units of λ.
const REMEMBERED: usize = 4;
/// The standard errors by which an elite must beat the centre, to be the result.
const CLEAR_LEAD: f64 = 2.5;

/// The configurations. Each is a point, with a coordinate on each axis.
pub trait Domain {
    /// For each axis, its two ends. They are about 0 and 1, and a point past one plays as that end.
    fn ends(&self) -> Vec<(f64, f64)>;
    /// For each axis, the number of its values if they have no order.
    fn choices(&self) -> Vec<Option<usize>>;
    /// For each axis, whether it has any effect at this point.
    fn active(&self, point: &[f64]) -> Vec<bool>;
    /// A text that two points share only if they play alike, or `None` if the point is forbidden.
    fn identity(&self, point: &[f64]) -> Option<String>;
}

#[derive(Clone, Copy)]
pub struct IteratedRacing {
    pub lambda: usize,
    /// When no more than this many are left, the elites join them for the last stage.
    pub finalists: usize,
    pub halving: Halving,
    pub rates: Rates,
    pub delta: f64,
    /// Whether a result has no noise, so that the best is simply the best.
    pub is_exact: bool,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(bound = "R: Record")]
pub struct Configuration<R = Tally> {
    /// From 0, which is the starting point.
    pub number: u64,
    pub point: Vec<f64>,
    /// Of all its games, in any iteration.
    #[serde(default, skip_serializing_if = "is_unplayed")]
    pub counts: R,
}

fn is_unplayed(counts: &impl Record) -> bool {
    counts.samples() == 0
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(bound = "R: Record")]
pub struct RaceState<R = Tally> {
    model: Vec<Marginal>,
    /// The best is first.
    pub elites: Vec<Configuration<R>>,
    /// Empty between iterations.
    pub racing: Vec<Configuration<R>>,
    /// The elites and the centre, until they join the last stage.
    waiting: Vec<Configuration<R>>,
    /// The number of the configuration that is the model's centre, unless that is forbidden.
    centre: Option<u64>,
    /// Those that have left this iteration's race, worst first.
    fallen: Vec<Configuration<R>>,
    /// Those of this iteration that have ended.
    pub stages: u32,
    iterations: u32,
    drawn: u64,
    /// By number, how many times each configuration of this iteration counts when the model learns.
    weights: BTreeMap<u64, usize>,
    /// Those of the first stage, if this iteration has the whole domain.
    games_of_few: Option<u64>,
    /// Those that have raced lately, the latest first.
    remembered: Vec<Configuration<R>>,
    /// The best point, as far as the iterations that have ended show.
    pub result: Vec<f64>,
    /// The points that the first iteration takes before it draws any.
    suggested: Vec<Vec<f64>>,
}

/// The start of an iteration.
#[derive(Serialize, Deserialize)]
#[serde(bound = "R: Record")]
pub struct Draw<R = Tally> {
    pub configurations: Vec<Configuration<R>>,
    /// It may be an elite.
    pub centre: Option<Configuration<R>>,
    /// A number, and how many times it counts when the model learns. Otherwise each of `configurations` counts
    /// once, and the others not at all.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    weights: Vec<(u64, usize)>,
    /// If there are fewer than λ configurations, they share the games of λ. Each has these in the first stage.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    games: Option<u64>,
}

/// The end of a stage.
#[derive(Serialize, Deserialize)]
#[serde(bound = "R: Record")]
pub struct Stage<R = Tally> {
    /// Of its own games, for each that was racing.
    pub counts: Vec<R>,
    /// The numbers of those that go on, best first.
    pub survivors: Vec<u64>,
    /// The numbers of those that their bounds rule out.
    pub discarded: Vec<u64>,
}

impl<R: Record> RaceState<R> {
    pub fn new(domain: &dyn Domain, start: Vec<f64>, suggested: Vec<Vec<f64>>) -> Self {
        let elites = vec![Configuration { number: 0, point: start.clone(), counts: R::default() }];
        let model = domain.choices().into_iter().map(Marginal::new).collect();
        Self { model, elites, drawn: 1, result: start, suggested, ..Self::default() }
    }

    /// Those of the configurations that may race again.
    pub fn numbers(&self) -> impl Iterator<Item = u64> {
        let lists = [&self.elites, &self.racing, &self.waiting, &self.fallen, &self.remembered];
        lists.into_iter().flatten().map(|one| one.number)
    }

    /// The mean spread of the model's numbers, as a share of their ranges.
    pub fn spread(&self) -> f64 {
        let spreads = self.model.iter().filter_map(Marginal::spread);
        spreads.clone().sum::<f64>() / spreads.count().max(1) as f64
    }

    pub fn is_last_stage(&self) -> bool {
        self.waiting.is_empty()
    }

    fn centre_of_model(&self) -> Vec<f64> {
        self.model.iter().map(Marginal::centre).collect()
    }

    /// From the iteration's configurations, best first. Only those that were drawn teach the model: the others would
    /// tell it again what it has learned, luck and all.
    fn learn(&mut self, ranking: &[Configuration<R>], domain: &dyn Domain, rates: Rates) {
        let times = |one: &Configuration<R>| self.weights.get(&one.number).copied().unwrap_or(0);
        let mut best: Vec<_> = ranking.iter().flat_map(|one| repeat_n(one, times(one))).collect();
        best.truncate((best.len() / 4).max(4));
        let weight = |rank: usize| libm::log((best.len() as f64 + 0.5) / (rank + 1) as f64);
        let total: f64 = (0..best.len()).map(weight).sum();
        let active: Vec<_> = best.iter().map(|one| domain.active(&one.point)).collect();
        for (axis, (marginal, ends)) in self.model.iter_mut().zip(domain.ends()).enumerate() {
            let ranks = (0..best.len()).filter(|&rank| active[rank][axis]);
            let weighted = ranks.map(|rank| (best[rank].point[axis], weight(rank) / total));
            marginal.learn(&Vec::from_iter(weighted), ends, self.iterations, rates);
        }
        self.iterations += 1;
    }

    /// `ranking` is as for `learn`.
    fn best_point(&self, ranking: &[Configuration<R>], domain: &dyn Domain) -> Vec<f64> {
        if self.games_of_few.is_some() {
            let record = |one: &Configuration<R>| {
                let (mean, error) = one.counts.cautious();
                mean - error
            };
            let best = ranking.iter().min_by(|a, b| record(b).total_cmp(&record(a)));
            return best.unwrap_or(&ranking[0]).point.clone();
        }
        let is_beaten = |centre: &Configuration<R>| {
            let [own, other] = [centre, &ranking[0]].map(|one| one.counts.cautious());
            other.0 - own.0 > CLEAR_LEAD * libm::hypot(own.1, other.1)
        };
        let (raced, centre) =
            (ranking.iter().find(|one| Some(one.number) == self.centre), self.centre_of_model());
        // Where some have failed, a centre that has not raced may lie among them.
        let may_fail = ranking.iter().any(|one| one.counts.has_failed());
        match raced {
            Some(raced) if is_beaten(raced) || raced.counts.has_failed() => {
                ranking[0].point.clone()
            }
            _ if may_fail => raced.unwrap_or(&ranking[0]).point.clone(),
            _ if domain.identity(&centre).is_some() => centre,
            _ => ranking[0].point.clone(),
        }
    }
}

impl IteratedRacing {
    /// The most that join the finalists: the elites and the centre.
    pub const JOINING: usize = ELITES + 1;

    /// Those that each configuration plays in the next stage.
    pub fn games_of_stage<R>(self, state: &RaceState<R>) -> u64 {
        let halving =
            state.games_of_few.map_or(self.halving, |first_games| Halving { first_games });
        halving.games_of_stage(state.stages)
    }

    /// About.
    pub fn games_of_iteration(self) -> u64 {
        let shares = if self.finalists < self.lambda {
            3 * self.lambda
        } else {
            self.lambda + Self::JOINING
        };
        shares as u64 * self.halving.first_games
    }

    pub fn start<R: Record>(self, state: &mut RaceState<R>, draw: Draw<R>) {
        let Draw { configurations, centre, weights, games } = draw;
        let all = configurations.iter().chain(&centre).map(|one| one.number + 1);
        state.drawn = all.fold(state.drawn, u64::max);
        state.weights = configurations.iter().map(|one| (one.number, 1)).chain(weights).collect();
        state.games_of_few = games;
        state.centre = centre.as_ref().map(|centre| centre.number);
        let is_new = |centre: &Configuration<R>| {
            state.elites.iter().all(|elite| elite.number != centre.number)
        };
        state.waiting = state.elites.iter().cloned().chain(centre.filter(is_new)).collect();
        (state.racing, state.stages) = (configurations, 0);
        self.call_the_elites(state);
    }

    fn call_the_elites<R>(self, state: &mut RaceState<R>) {
        if state.racing.len() <= self.finalists {
            state.racing.append(&mut state.waiting);
        }
    }

    /// `counts` are the stage's results for each that is racing.
    pub fn judge<R: Record>(self, state: &RaceState<R>, counts: Vec<R>) -> Stage<R> {
        let total = |(one, &new): (&Configuration<R>, &R)| (one.number, one.counts.after(new));
        let mut totals: Vec<_> = state.racing.iter().zip(&counts).map(total).collect();
        let lead = lead_over(&counts);
        totals.sort_by(|&(_, a), &(_, b)| lead(b).total_cmp(&lead(a)));
        let bounds =
            |&(number, counts): &(u64, R)| (number, counts.bounds(spend(self.delta, number + 1)));
        let bounds: Vec<_> = totals.iter().map(bounds).collect();
        let highest_low = bounds.iter().map(|(_, (low, _))| *low).fold(0.0, f64::max);
        let (kept, discarded): (Vec<_>, Vec<_>) =
            bounds.iter().partition(|(_, (_, high))| *high >= highest_low);
        let most = if state.is_last_stage() { ELITES } else { totals.len().div_ceil(2) };
        let [mut survivors, discarded] =
            [kept, discarded].map(|all| Vec::from_iter(all.iter().map(|&&(number, _)| number)));
        survivors.truncate(most);
        Stage { counts, survivors, discarded }
    }

    /// Says whether the iteration has ended.
    pub fn apply<R: Record>(
        self,
        state: &mut RaceState<R>,
        stage: &Stage<R>,
        domain: &dyn Domain,
    ) -> bool {
        let mut racing = std::mem::take(&mut state.racing);
        racing
            .iter_mut()
            .zip(&stage.counts)
            .for_each(|(one, &new)| one.counts = one.counts.after(new));
        let lead = lead_over(&stage.counts);
        racing.sort_by(|a, b| lead(b.counts).total_cmp(&lead(a.counts)));
        let places: BTreeMap<_, _> = stage.survivors.iter().zip(0..).collect();
        let (mut left, fallen): (Vec<_>, Vec<_>) =
            racing.into_iter().partition(|one| places.contains_key(&one.number));
        left.sort_by_key(|one| places[&one.number]);
        state.fallen.extend(fallen.into_iter().rev());
        state.stages += 1;
        if !state.is_last_stage() {
            state.racing = left;
            self.call_the_elites(state);
            return false;
        }
        let mut ranking: Vec<_> =
            left.iter().cloned().chain(state.fallen.drain(..).rev()).collect();
        state.learn(&ranking, domain, self.rates);
        state.result = if self.is_exact {
            ranking[0].point.clone()
        } else {
            state.best_point(&ranking, domain)
        };
        state.elites = left;
        let raced: HashSet<_> = ranking.iter().map(|one| one.number).collect();
        ranking.extend(state.remembered.drain(..).filter(|one| !raced.contains(&one.number)));
        ranking.truncate(REMEMBERED * self.lambda);
        state.remembered = ranking;
        true
    }
}

/// A configuration's likely lead over the mean of a stage. Few games count for less, or a lucky newcomer would
/// outrank a long record.
fn lead_over<R: Record>(stage: &[R]) -> impl Fn(R) -> f64 + use<R> {
    let sum: f64 = stage.iter().map(|own| own.samples() as f64 * own.mean()).sum();
    let mean = sum / stage.iter().map(R::samples).sum::<u64>().max(1) as f64;
    move |counts| {
        let samples = counts.samples() as f64;
        (counts.mean() - mean) * samples / (samples + R::PRIOR_SAMPLES)
    }
}
