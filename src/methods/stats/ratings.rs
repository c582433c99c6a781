//! Elo ratings that best explain the results among several players (Bradley and Terry, 1952).

use std::f64::consts::LN_10;

use nalgebra::{DMatrix, DVector};

use super::estimate::{elo, normal_quantile};
use super::tally::Tally;
use crate::common::Estimate;

/// The pairs of games between two players, as the first scored them.
pub struct Encounter {
    pub players: [usize; 2],
    pub pairs: Tally,
}

/// The fit, in Elo.
///
/// Two players have a finite difference only if each took points from the other, directly or through others
/// (Ford, 1957). Such players make a *league*, and each league is fitted alone. Between two leagues there are
/// only shut-outs, so there is at most a bound: the least sum of bounds along a chain of players.
pub struct BradleyTerry {
    /// By player, the first of its league.
    leagues: Vec<usize>,
    /// They average zero in each league.
    strengths: DVector<f64>,
    covariance: DMatrix<f64>,
    quantile: f64,
    /// The most by which a row's player leads a column's.
    most: DMatrix<f64>,
}

impl BradleyTerry {
    pub fn fit(players: usize, pairings: &[Encounter], confidence: f64) -> Self {
        let sides = pairings.iter().flat_map(|&Encounter { players: [first, second], pairs }| {
            [((first, second), pairs), ((second, first), pairs.reversed())]
        });
        let mut most = DMatrix::from_element(players, players, f64::INFINITY);
        most.fill_diagonal(0.0);
        let mut reach = most.clone();
        for (sides, pairs) in sides.filter(|(_, pairs)| pairs.samples() > 0 && pairs.mean() < 1.0) {
            (reach[sides], most[sides]) = (0.0, elo(Estimate::of_pairs(pairs, confidence).high));
        }
        let reach = least_sums(reach);
        let league = |one| (0..one).find(|&other| reach[(one, other)] + reach[(other, one)] == 0.0);
        let leagues = Vec::from_iter((0..players).map(|player| league(player).unwrap_or(player)));
        let (strengths, covariance) = Self::fit_leagues(&leagues, pairings);
        let quantile = normal_quantile(confidence);
        let mut fit = Self { leagues, strengths, covariance, quantile, most };
        fit.most = least_sums(DMatrix::from_fn(players, players, |one, other| {
            let is_fitted = fit.leagues[one] == fit.leagues[other];
            if is_fitted { fit.in_league(one, Some(other))[2] } else { fit.most[(one, other)] }
        }));
        fit
    }

    /// A player's Elo and the ends of its interval: over the player `anchor`, or else over the mean of the
    /// largest league. From another league the Elo and one end are infinite, and with no bound the Elo is NaN.
    pub fn rating(&self, player: usize, anchor: Option<usize>) -> [f64; 3] {
        let all = 0..self.leagues.len();
        let members =
            |of: usize| all.clone().filter(move |&one| self.leagues[one] == self.leagues[of]);
        let largest = || all.clone().rev().max_by_key(|&one| members(one).count());
        let base = anchor.or_else(largest).unwrap_or(player);
        if self.leagues[base] == self.leagues[player] {
            return self.in_league(player, anchor);
        }
        let (mut low, mut high) = (f64::NEG_INFINITY, f64::INFINITY);
        for member in members(base) {
            let [_, least, most] = self.in_league(member, anchor);
            low = low.max(least - self.most[(member, player)]);
            high = high.min(most + self.most[(player, member)]);
        }
        [low + high, low, high]
    }

    fn in_league(&self, player: usize, anchor: Option<usize>) -> [f64; 3] {
        let Self { strengths, covariance, .. } = self;
        let lead = strengths[player] - anchor.map_or(0.0, |anchor| strengths[anchor]);
        let more = anchor.map_or(0.0, |anchor| {
            covariance[(anchor, anchor)] - 2.0 * covariance[(player, anchor)]
        });
        let radius = self.quantile * (covariance[(player, player)] + more).max(0.0).sqrt();
        [lead, lead - radius, lead + radius].map(|log_odds| log_odds * 400.0 / LN_10)
    }

    /// In log-odds. Each player gets at most one lost and one won pair, spread over its pairings.
    /// The covariance is the sandwich estimate, from the pairs' own variance.
    fn fit_leagues(leagues: &[usize], pairings: &[Encounter]) -> (DVector<f64>, DMatrix<f64>) {
        const MOST_NEWTON_STEPS: usize = 200;
        let (players, is_league) = (leagues.len(), |a: usize, b: usize| leagues[a] == leagues[b]);
        let pairings = pairings.iter().filter(|one| is_league(one.players[0], one.players[1]));
        let mut opponents = vec![0.0_f64; players];
        pairings
            .clone()
            .flat_map(|pairing| pairing.players)
            .for_each(|player| opponents[player] += 1.0);
        let mut strengths = DVector::<f64>::zeros(players);
        let mut covariance = DMatrix::<f64>::zeros(players, players);
        for _ in 0..MOST_NEWTON_STEPS {
            // Only differences matter. The constant term holds each mean at zero, and changes nothing else.
            let mut curvature =
                DMatrix::from_fn(players, players, |a, b| f64::from(is_league(a, b)));
            let (mut slope, mut noise) =
                (DVector::zeros(players), DMatrix::<f64>::zeros(players, players));
            for &Encounter { players: [first, second], pairs } in pairings.clone() {
                let padding = 1.0 / opponents[first].max(opponents[second]);
                let count = pairs.samples() as f64 + 2.0 * padding;
                let points = pairs.samples() as f64 * pairs.mean() + padding;
                let expected = 1.0 / (1.0 + libm::exp(strengths[second] - strengths[first]));
                for (player, sign) in [(first, 1.0), (second, -1.0)] {
                    slope[player] += sign * (points - count * expected);
                    for (other, other_sign) in [(first, 1.0), (second, -1.0)] {
                        curvature[(player, other)] +=
                            sign * other_sign * count * expected * (1.0 - expected);
                        noise[(player, other)] +=
                            sign * other_sign * count * pairs.padded().variance();
                    }
                }
            }
            let Some(inverse) = curvature.try_inverse() else { break };
            let step: DVector<f64> = &inverse * slope;
            covariance = &inverse * noise * &inverse;
            strengths += &step / step.amax().max(1.0);
            if step.amax() < 1e-10 {
                break;
            }
        }
        (strengths, covariance)
    }
}

/// From each row to each column, along any chain of steps (Floyd, 1962).
fn least_sums(mut steps: DMatrix<f64>) -> DMatrix<f64> {
    let all = 0..steps.nrows();
    for via in all.clone() {
        for (from, to) in all.clone().flat_map(|to| all.clone().map(move |from| (from, to))) {
            steps[(from, to)] = steps[(from, to)].min(steps[(from, via)] + steps[(via, to)]);
        }
    }
    steps
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::common::Seed;
    use crate::methods::stats::mean;

    /// How often each player's 95% interval covers its true rating, in 400 events. With no anchor,
    /// that is over the mean of the players whose ratings are finite.
    fn coverage(
        truth: &[f64],
        firsts: usize,
        pairs_each: usize,
        anchor: Option<usize>,
    ) -> Vec<f64> {
        let (mut rng, mut covered) = (Seed::new(1).rng(), vec![0.0; truth.len()]);
        for _ in 0..400 {
            let schedule = (0..firsts)
                .flat_map(|first| (first + 1..truth.len()).map(move |second| [first, second]));
            let play = |players: [usize; 2]| {
                let (mut pairs, lead) = (Tally::default(), truth[players[0]] - truth[players[1]]);
                let mut game =
                    || 2 * u8::from(rng.random_bool(1.0 / (1.0 + 10_f64.powf(-lead / 400.0))));
                (0..pairs_each).for_each(|_| pairs.count(game() + game()));
                Encounter { players, pairs }
            };
            let fit = BradleyTerry::fit(truth.len(), &schedule.map(play).collect::<Vec<_>>(), 0.95);
            let rated = (0..truth.len()).filter(|&i| fit.rating(i, None)[0].is_finite());
            let zero = anchor.map_or(mean(&Vec::from_iter(rated.map(|i| truth[i]))), |i| truth[i]);
            for i in 0..truth.len() {
                let [_, low, high] = fit.rating(i, anchor);
                covered[i] += f64::from((low..=high).contains(&(truth[i] - zero))) / 400.0;
            }
        }
        covered
    }

    #[test]
    fn intervals_cover_the_true_ratings_in_round_robins_and_gauntlets() {
        for firsts in [4, 1] {
            let covered = coverage(&[150.0, 20.0, -60.0, -110.0], firsts, 100, None);
            assert!(covered.iter().all(|share| (0.92..0.985).contains(share)), "{covered:?}");
        }
    }

    #[test]
    fn so_do_those_over_an_anchor() {
        for (firsts, anchor) in [(4, 3), (1, 0), (1, 2)] {
            let mut covered = coverage(&[150.0, 20.0, -60.0, -110.0], firsts, 100, Some(anchor));
            assert!(covered.remove(anchor) > 0.999);
            assert!(covered.iter().all(|share| (0.92..0.985).contains(share)), "{covered:?}");
        }
    }

    #[test]
    fn so_do_the_bounds_of_players_that_are_often_shut_out() {
        for (gap, pairs) in [(300.0, 3), (450.0, 10), (600.0, 10), (750.0, 50)] {
            for (firsts, anchor) in [(5, None), (5, Some(1)), (1, None), (1, Some(0)), (1, Some(3))]
            {
                let covered = coverage(&[0.0, 50.0, -50.0, gap, -gap], firsts, pairs, anchor);
                assert!(
                    covered.iter().all(|&share| share > 0.92),
                    "{gap}, {anchor:?}: {covered:?}"
                );
            }
        }
    }

    #[test]
    fn a_shut_out_has_the_bound_of_its_pairing_and_moves_no_other_rating() {
        let (won, mixed) = (Tally([0, 0, 0, 0, 50]), Tally([10, 0, 20, 0, 20]));
        let gauntlet = |results: &[Tally]| {
            let pairings =
                (1..).zip(results).map(|(other, &pairs)| Encounter { players: [0, other], pairs });
            BradleyTerry::fit(results.len() + 1, &Vec::from_iter(pairings), 0.95)
        };
        let (fit, bound) = (gauntlet(&[mixed, won, won]), elo(1.0 - 0.05_f64.powf(1.0 / 50.0)));
        let [value, low, high] = fit.rating(2, Some(0));
        assert!([value, low] == [f64::NEG_INFINITY; 2] && (high - bound).abs() < 1e-6);
        assert_eq!(fit.rating(0, Some(2)), [f64::INFINITY, -high, f64::INFINITY]);
        assert!(fit.rating(2, Some(3))[0].is_nan());
        assert!((fit.rating(1, None)[2] - gauntlet(&[mixed]).rating(1, None)[2]).abs() < 1e-6);
    }

    #[test]
    fn a_strong_player_among_many_is_not_pulled_to_the_mean_by_short_pairings() {
        let mut truth = [-20.0; 16];
        truth[0] = 300.0;
        for firsts in [16, 1] {
            let covered = coverage(&truth, firsts, 5, None);
            assert!(covered[0] > 0.92, "{covered:?}");
        }
    }
}
