//! Successive halving (Karnin, Koren and Somekh, 2013): each stage drops the worse half of the
//! candidates, and doubles the games of the rest.

use crate::methods::stats::Tally;

#[derive(Clone, Copy)]
pub struct Halving {
    /// Each candidate's games in the first stage.
    pub first_games: u64,
}

impl Halving {
    /// A candidate's new games in a stage, counting from 0.
    pub fn games_of_stage(self, stage: u32) -> u64 {
        self.first_games << stage.saturating_sub(1)
    }

    /// The games that it takes to leave one of the candidates that are left at this stage.
    pub fn games_from(self, candidates: u64, stage: u32) -> u64 {
        let racing = std::iter::successors(Some(candidates), |racing| Some(racing.div_ceil(2)));
        let stages = racing.take_while(|&racing| racing > 1).zip(stage..);
        stages.map(|(racing, stage)| racing * self.games_of_stage(stage)).sum()
    }

    /// The places in `scores` of the better half, best first.
    pub fn survivors(scores: &[Tally]) -> Vec<usize> {
        let mut order: Vec<_> = (0..scores.len()).collect();
        order.sort_by(|&a, &b| scores[b].mean().total_cmp(&scores[a].mean()));
        order.truncate(scores.len().div_ceil(2));
        order
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn five_candidates_become_three_then_two_then_one() {
        let scores = [3, 9, 1, 9, 5].map(|wins| Tally([10 - wins, 0, 0, 0, wins]));
        assert_eq!(Halving::survivors(&scores), [1, 3, 4]);
        assert_eq!(Halving { first_games: 10 }.games_from(5, 0), 5 * 10 + 3 * 10 + 2 * 20);
    }
}
