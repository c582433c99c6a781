//! The root of a search in self-play: sequential halving with Gumbel noise (Danihelka and others, 2022).
//!
//! ```text
//! draw a few moves from the priors, as the top few by logit + Gumbel noise
//! until one is left:
//!     give each the same number of visits
//!     keep the better half, by logit + the same noise + σ(its mean score)
//! ```
//!
//! The move that is left is a draw from a policy that is better than the priors, even after a dozen visits.
//! It gets the last visit, and so has the most.

use rand::RngExt;

use crate::common::Seed;
use crate::engine::games::Slot;

const MOST_MOVES: u32 = 16;
const VISITS_FOR_A_MOVE: u32 = 2;
/// σ is the paper's, whose scores run from -1 to 1.
pub const VISIT_OFFSET: u32 = 50;
const SCALE: f32 = 2.0;

/// What divides the logits in a search of one visit, which only draws a move. That is how an opening is varied.
const DRAWING_TEMPERATURE: f32 = 6.0;

/// A move's visits and mean score, or `None` if it is proven to lose.
pub type Standing = Option<(u32, f32)>;

pub struct GumbelRoot {
    /// Each with its logit plus its noise.
    moves: Vec<(Slot, f32)>,
    /// What each should have by the end of this round.
    visits: u32,
    /// Those of the budget that no round has yet.
    left: u32,
}

impl GumbelRoot {
    pub fn new(priors: &[(Slot, f32)], budget: u32, seed: Seed) -> Self {
        let (mut rng, temperature) =
            (seed.rng(), if budget == 1 { DRAWING_TEMPERATURE } else { 1.0 });
        let noisy = |&(slot, prior): &(Slot, f32)| {
            let noise = -libm::logf(-libm::logf(rng.random::<f32>().max(f32::MIN_POSITIVE)));
            (slot, libm::logf(prior) / temperature + noise)
        };
        let mut moves: Vec<_> = priors.iter().map(noisy).collect();
        moves.sort_by(|(_, a), (_, b)| b.total_cmp(a));
        moves.truncate((budget / VISITS_FOR_A_MOVE).clamp(1, MOST_MOVES) as usize);
        let mut root = Self { moves, visits: 0, left: budget.saturating_sub(1) };
        root.begin_round();
        root
    }

    /// The move to visit, unless all that were drawn are proven to lose.
    pub fn next(&mut self, standing: &dyn Fn(Slot) -> Standing) -> Option<Slot> {
        self.moves.retain(|&(slot, _)| standing(slot).is_some());
        while self.moves.len() > 1 {
            let is_behind =
                |&slot: &Slot| standing(slot).is_some_and(|(visits, _)| visits < self.visits);
            if let Some(slot) = self.moves.iter().map(|&(slot, _)| slot).find(is_behind) {
                return Some(slot);
            }
            let sigma = (VISIT_OFFSET + self.visits) as f32 * SCALE;
            let merit = |&(slot, logit): &(Slot, f32)| {
                logit + sigma * standing(slot).map_or(0.0, |(_, mean)| mean)
            };
            self.moves.sort_by(|a, b| merit(b).total_cmp(&merit(a)));
            self.moves.truncate(self.moves.len().div_ceil(2));
            self.begin_round();
        }
        self.moves.first().map(|&(slot, _)| slot)
    }

    fn begin_round(&mut self) {
        let count = self.moves.len().max(2) as u32;
        let rounds = count.next_power_of_two().ilog2();
        // Rounded to the nearest, except in the last round.
        let spare = if rounds > 1 { rounds * count / 2 } else { 0 };
        let each = (self.left + spare) / (rounds * count);
        (self.visits, self.left) = (self.visits + each, self.left.saturating_sub(each * count));
    }
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;

    use super::*;

    /// The share of searches that end with the most visits on each move.
    fn shares(budget: u32, scores: [f32; 4]) -> [f32; 4] {
        let (priors, mut shares) = ([0.5, 0.3, 0.15, 0.05], [0.0; 4]);
        let priors = Vec::from_iter((0..).map(Slot).zip(priors));
        for seed in 0..4000 {
            let (mut root, visits) =
                (GumbelRoot::new(&priors, budget, Seed::new(seed)), RefCell::new([0; 4]));
            for _ in 0..budget {
                let slot =
                    root.next(&|slot| Some((visits.borrow()[slot.index()], scores[slot.index()])));
                visits.borrow_mut()[slot.unwrap().index()] += 1;
            }
            let (visits, winner) = (visits.take(), root.moves[0].0.index());
            assert!(
                (0..4).all(|other| other == winner || visits[other] < visits[winner]),
                "{visits:?}"
            );
            shares[winner] += 1.0 / 4000.0;
        }
        shares
    }

    #[test]
    fn it_draws_from_the_priors_where_scores_are_equal_and_otherwise_improves_on_them() {
        for budget in [2, 8, 13, 16, 50] {
            let [first, .., last] = shares(budget, [0.5; 4]);
            assert!((first - 0.5).abs() < 0.03 && (last - 0.05).abs() < 0.015, "{first} {last}");
        }
        assert!(shares(16, [0.3, 0.3, 0.3, 0.6])[3] > 0.95);
    }
}
