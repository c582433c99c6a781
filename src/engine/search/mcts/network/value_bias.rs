//! Subtree value bias correction, from KataGo's KataGoMethods.md (Wu, 2020).
//!
//! A network that misjudges a local fight does so in every branch in which that fight comes up. So a search keeps the
//! network's mean error after each move in each surrounding, and takes it out of the values of later leaves.

use std::collections::HashMap;

use crate::engine::games::{Color, PointSet, Position, Slot};

/// The share of an error that is taken out.
const LAMBDA: f32 = 0.6;
/// Every mean begins as this many errors of 0.
const PRIOR_WEIGHT: f32 = 2.0;

/// What one thread has learned in one tree, since the search began or the trees last merged.
#[derive(Default)]
pub struct ValueBias(HashMap<Surrounding, Errors>);

/// A move's slot; and its colour and the stones within two steps of it, as digits in base 3.
type Surrounding = (u16, u64);

#[derive(Default)]
struct Errors {
    sum: f32,
    weight: f32,
}

impl ValueBias {
    /// A descent through a move has scored `error` more than the network foresaw after it, for the side then to move.
    /// A move's weight grows more slowly than its `visits`, so that one large subtree does not speak for all.
    pub fn learn<G: Position>(&mut self, position: &G, slot: Slot, visits: u32, error: f32) {
        let Errors { sum, weight } = self.0.entry(surrounding(position, slot)).or_default();
        let own = 1.0 / (visits.max(1) as f32).sqrt().sqrt();
        (*sum, *weight) = (*sum + own * error, *weight + own);
    }

    /// `score` is that of the side to move after the move.
    pub fn corrected<G: Position>(&self, position: &G, slot: Slot, score: f32) -> f32 {
        let errors = self.0.get(&surrounding(position, slot));
        let bias = errors.map_or(0.0, |Errors { sum, weight }| sum / (weight + PRIOR_WEIGHT));
        (score + LAMBDA * bias).clamp(0.0, 1.0)
    }
}

fn surrounding<G: Position>(position: &G, slot: Slot) -> Surrounding {
    let beside = G::Points::single(slot).neighbours();
    let [black, white] = [Color::Black, Color::White].map(|color| position.stones(color));
    let mut stones = position.to_move() as u64;
    (beside | beside.neighbours()).each(|point| {
        stones =
            3 * stones + u64::from(black.contains(point)) + 2 * u64::from(white.contains(point));
    });
    (slot.0, stones)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::games::GameName;
    use crate::engine::games::nogo::NoGo;
    use crate::engine::search::mcts::tests::rules;

    #[test]
    fn an_error_carries_over_to_the_same_move_in_the_same_surrounding_and_to_no_other() {
        let after = |slots: &[u16]| {
            let empty = NoGo::<7, 1>::new(&rules(GameName::NoGo, "7"));
            slots.iter().fold(empty, |position, &slot| position.after(Slot(slot)))
        };
        let mut bias = ValueBias::default();
        (0..2).for_each(|_| bias.learn(&after(&[1, 54]), Slot(0), 1, 0.2));
        let gain = |slots: &[u16], slot| bias.corrected(&after(slots), Slot(slot), 0.5) - 0.5;
        assert!((gain(&[1, 30], 0) - LAMBDA * 0.1).abs() < 1e-6);
        for (slots, slot) in [(&[1, 9][..], 0), (&[54, 1], 0), (&[1, 54, 30], 0), (&[1, 54], 2)] {
            assert_eq!(gain(slots, slot), 0.0, "{slots:?}");
        }
        assert_eq!(bias.corrected(&after(&[1, 54]), Slot(0), 0.99), 1.0);
    }
}
