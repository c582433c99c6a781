//! Elo ratings that best explain the results among several players.

use std::f64::consts::LN_10;

use nalgebra::{DMatrix, DVector};

use super::Tally;

/// The pairs of games between two players, as the first scored them.
pub struct Pairing {
    pub players: [usize; 2],
    pub pairs: Tally,
}

/// Each player's rating and its standard error. The ratings average zero.
///
/// This is the Bradley-Terry fit, with one lost and one won pair added to each pairing so that it is
/// always finite. The errors are the sandwich estimate, from the variance that the pairs really have.
pub fn ratings(players: usize, pairings: &[Pairing]) -> Vec<(f64, f64)> {
    const MOST_NEWTON_STEPS: usize = 200;
    let mut strengths = DVector::<f64>::zeros(players);
    let mut covariance = DMatrix::<f64>::zeros(players, players);
    for _ in 0..MOST_NEWTON_STEPS {
        // Only differences matter. The constant term holds the mean at zero, and changes nothing else.
        let mut curvature = DMatrix::from_element(players, players, 1.0);
        let (mut slope, mut noise) =
            (DVector::zeros(players), DMatrix::<f64>::zeros(players, players));
        for &Pairing { players: [first, second], pairs } in pairings {
            let (pairs, lead) = (pairs.padded(), strengths[first] - strengths[second]);
            let (count, expected) = (pairs.samples() as f64, 1.0 / (1.0 + libm::exp(-lead)));
            for (player, sign) in [(first, 1.0), (second, -1.0)] {
                slope[player] += sign * count * (pairs.mean() - expected);
                for (other, other_sign) in [(first, 1.0), (second, -1.0)] {
                    curvature[(player, other)] +=
                        sign * other_sign * count * expected * (1.0 - expected);
                    noise[(player, other)] += sign * other_sign * count * pairs.variance();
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
    (0..players)
        .map(|i| (strengths[i] * 400.0 / LN_10, covariance[(i, i)].sqrt() * 400.0 / LN_10))
        .collect()
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::seed::Seed;

    #[test]
    fn intervals_cover_the_true_ratings_in_round_robins_and_gauntlets() {
        let truth = [150.0, 20.0, -60.0, -110.0];
        let round_robin = [[0, 1], [0, 2], [0, 3], [1, 2], [1, 3], [2, 3]];
        let mut rng = Seed::new(1).rng();
        for schedule in [&round_robin[..], &round_robin[..3]] {
            let mut covered = 0;
            for _ in 0..500 {
                let play = |&players: &[usize; 2]| {
                    let (mut pairs, lead): (_, f64) =
                        (Tally::default(), truth[players[0]] - truth[players[1]]);
                    let mut game =
                        || 2 * u8::from(rng.random_bool(1.0 / (1.0 + 10_f64.powf(-lead / 400.0))));
                    (0..100).for_each(|_| pairs.count(game() + game()));
                    Pairing { players, pairs }
                };
                let fitted = ratings(4, &schedule.iter().map(play).collect::<Vec<_>>());
                covered += fitted
                    .iter()
                    .zip(truth)
                    .filter(|((elo, error), truth)| (elo - truth).abs() < 1.96 * error)
                    .count();
            }
            assert!((1860..=1950).contains(&covered), "{covered} of 2000");
        }
    }
}
