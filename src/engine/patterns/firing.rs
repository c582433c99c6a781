//! Which patterns apply in a position, for a person who studies it.

use super::matcher::Matcher;
use super::pattern::Pattern;
use crate::engine::games::{Board, History, Move, PointSet, Position, WithGame};

/// For each pattern, the moves of the side to move that it matches.
pub fn matched_moves(patterns: &[Pattern], board: &Board) -> Vec<Vec<Move>> {
    struct Matching<'a>(Vec<Pattern>, &'a Board);
    impl WithGame for Matching<'_> {
        type Output = Vec<Vec<Move>>;

        fn call<G: Position>(self) -> Self::Output {
            let (Self(patterns, board), rules) = (&self, self.1.rules());
            let mut history = History::<G>::new(&rules);
            history.follow(board.moves());
            let matches = Matcher::<G>::new(patterns, &rules)
                .matches(&history.position_for(board.to_move()), &[]);
            matches.into_iter().map(|(_, points)| points.moves()).collect()
        }
    }
    // The matcher leaves out a pattern that has no weight.
    let weighted = patterns.iter().map(|pattern| Pattern { weight: 1, ..pattern.clone() });
    board.rules().with_game(Matching(weighted.collect(), board))
}
