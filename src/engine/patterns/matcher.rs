//! Finds every move that a pattern matches at once, by shifts and ANDs on bitboards.

use super::diagram::Diagram;
use super::pattern::Pattern;
use crate::engine::games::{Cell, GameName, Move, Offset, PointSet, Position, Rules, two_of};

/// Patterns, compiled for one board.
pub struct Matcher<G: Position> {
    patterns: Vec<Compiled<G::Points>>,
    /// Each cell that some image asks for, with its distance in bits. Patterns share most of these.
    tests: Vec<(Cell, i8)>,
    counts_liberties: bool,
}

struct Compiled<P> {
    weight: i32,
    /// For each image, the points where its cells are on and off the board as they must be.
    anchors: Vec<P>,
    /// For each image in turn, its cells that are on the board, as places among the matcher's tests.
    tests: Vec<u16>,
    tests_per_image: usize,
}

impl<G: Position> Matcher<G> {
    pub fn new(patterns: &[Pattern], rules: &Rules) -> Self {
        let (board, mut tests) = (rules.points(), Vec::new());
        let patterns = patterns
            .iter()
            .map(|pattern| Compiled::new(pattern, board, rules.game, &mut tests))
            .collect();
        Self {
            patterns,
            counts_liberties: tests.iter().any(|(cell, _)| cell.counts_liberties()),
            tests,
        }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.patterns.is_empty()
    }

    /// Each pattern's weight plus its change, if it has one, and the legal moves that it matches in any
    /// of its images. A pattern that comes to no weight is left out.
    pub fn matches(&self, position: &G, weight_changes: &[i32]) -> Vec<(i32, G::Points)> {
        let mut matches = Vec::new();
        self.add_matches(position, weight_changes, &mut Vec::new(), &mut matches);
        matches
    }

    /// The same with no allocation, once `passed` has grown.
    #[inline(always)]
    pub fn add_matches(
        &self,
        position: &G,
        weight_changes: &[i32],
        passed: &mut Vec<G::Points>,
        matches: &mut Vec<(i32, G::Points)>,
    ) {
        let planes = planes(position, self.counts_liberties);
        let mine = planes[Cell::Both as usize] | planes[Cell::Mine as usize];
        passed.clear();
        passed.reserve(self.tests.len());
        for &(cell, bits) in &self.tests {
            passed.push(planes[cell as usize].seen_at(bits.into()));
        }
        matches.reserve(self.patterns.len());
        for (place, pattern) in self.patterns.iter().enumerate() {
            let weight = pattern.weight + weight_changes.get(place).unwrap_or(&0);
            if weight != 0 {
                matches.push((weight, pattern.matches(passed) & mine));
            }
        }
    }
}

/// The points where each [`Cell`] of the board holds, in their order.
#[inline(always)]
pub fn planes<G: Position>(position: &G, counts_liberties: bool) -> [G::Points; Cell::COUNT - 1] {
    let (mover, empty) = (position.to_move(), position.empty());
    let (mine, theirs) = (position.legal(mover) & empty, position.legal(!mover) & empty);
    let short_of_liberties = |color| {
        if counts_liberties {
            position.stones(color).by_liberties(empty)
        } else {
            [G::Points::EMPTY; 2]
        }
    };
    let ([own_one, own_two], [their_one, their_two]) =
        (short_of_liberties(mover), short_of_liberties(!mover));
    let stride = G::Points::STRIDE as i32;
    let (a, b, c, d) =
        (empty.seen_at(1), empty.seen_at(-1), empty.seen_at(stride), empty.seen_at(-stride));
    let nearly_closed = (empty & (a | b | c | d)) - two_of(a, b, c, d);
    [
        position.stones(mover),
        position.stones(!mover),
        empty,
        mine & theirs,
        mine - theirs,
        theirs - mine,
        empty - mine - theirs,
        own_one,
        own_two,
        their_one,
        their_two,
        position.last_move(),
        nearly_closed - position.stones(!mover).neighbours(),
        nearly_closed - position.stones(mover).neighbours(),
    ]
}

impl<P: PointSet> Compiled<P> {
    fn new(pattern: &Pattern, board: P, game: GameName, known: &mut Vec<(Cell, i8)>) -> Self {
        let images = pattern.images(game);
        let cells =
            images.iter().flat_map(Diagram::cells).filter(|&(_, cell)| cell != Cell::OffBoard);
        let place = |((row, column), cell): (Offset, Cell)| {
            let test = (cell, row * P::STRIDE as i8 + column);
            known.iter().position(|&other| other == test).unwrap_or_else(|| {
                known.push(test);
                known.len() - 1
            }) as u16
        };
        let tests: Vec<_> = cells.map(place).collect();
        Self {
            weight: pattern.weight,
            anchors: images.iter().map(|image| anchor(image, board)).collect(),
            tests_per_image: tests.len() / images.len(),
            tests,
        }
    }

    #[inline(always)]
    fn matches(&self, passed: &[P]) -> P {
        let (mut matched, mut tests) = (P::EMPTY, &self.tests[..]);
        for &anchor in &self.anchors {
            let (image, rest) = tests.split_at(self.tests_per_image);
            let mut left = anchor;
            for &test in image {
                left = left & passed[usize::from(test)];
            }
            (matched, tests) = (matched | left, rest);
        }
        matched
    }
}

/// Settling the edges here also keeps a shift from wrapping into another row.
fn anchor<P: PointSet>(image: &Diagram, board: P) -> P {
    let fits = |&slot: &_| {
        let Move::Place { row, column } = P::move_at(slot) else { return false };
        let on_board = |(up, right): Offset| {
            let (row, column) = (row.wrapping_add_signed(up), column.wrapping_add_signed(right));
            P::slot_of(Move::Place { row, column }).is_some_and(|slot| board.contains(slot))
        };
        image.0.iter().all(|(&offset, &cell)| on_board(offset) == (cell != Cell::OffBoard))
    };
    board.slots().filter(fits).fold(P::EMPTY, |set, slot| set | P::single(slot))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::common::Seed;
    use crate::engine::games::{Size, WithGame, random_game};
    use crate::engine::patterns::Mutation;
    use crate::testing::seeded;

    /// Looks at one cell of one move at a time.
    fn naive_matches<G: Position>(pattern: &Pattern, position: &G, size: Size) -> Vec<Move> {
        let mover = position.to_move();
        let holds = |cell, row: i8, column: i8| {
            if !(0..size.rows() as i8).contains(&row)
                || !(0..size.columns() as i8).contains(&column)
            {
                return cell == Cell::OffBoard;
            }
            let slot =
                G::Points::slot_of(Move::Place { row: row as u8, column: column as u8 }).unwrap();
            let empty = position.empty().contains(slot);
            let legal =
                (position.legal(mover).contains(slot), position.legal(!mover).contains(slot));
            let liberties = |color| {
                let group = (G::Points::single(slot) & position.stones(color))
                    .flood(position.stones(color));
                (group.neighbours() & position.empty()).len()
            };
            let is_eye = |enemy| {
                let beside = G::Points::single(slot).neighbours();
                empty
                    && (beside & position.empty()).len() == 1
                    && (beside & position.stones(enemy)).is_empty()
            };
            match cell {
                Cell::OwnEye => is_eye(!mover),
                Cell::OpponentEye => is_eye(mover),
                Cell::OwnInAtari => liberties(mover) == 1,
                Cell::OwnWithTwoLiberties => liberties(mover) == 2,
                Cell::OpponentInAtari => liberties(!mover) == 1,
                Cell::OpponentWithTwoLiberties => liberties(!mover) == 2,
                Cell::LastMove => position.last_move().contains(slot),
                Cell::Own => position.stones(mover).contains(slot),
                Cell::Opponent => position.stones(!mover).contains(slot),
                Cell::Empty => empty,
                Cell::Both => legal == (true, true),
                Cell::Mine => legal == (true, false),
                Cell::Theirs => legal == (false, true),
                Cell::Neither => empty && legal == (false, false),
                Cell::OffBoard => false,
            }
        };
        let mut moves = position.legal(mover).moves();
        moves.retain(|&mv| {
            let Move::Place { row, column } = mv else { return false };
            let mut images = pattern.diagram.symmetries(GameName::Go);
            images.retain(|image| pattern.symmetric || *image == pattern.diagram);
            images.iter().any(|image| {
                image
                    .0
                    .iter()
                    .all(|(&(up, right), &cell)| holds(cell, row as i8 + up, column as i8 + right))
            })
        });
        moves
    }

    struct AgreesWithNaiveTwin(Rules, Seed);

    impl WithGame for AgreesWithNaiveTwin {
        type Output = ();

        fn call<G: Position>(self) {
            let mut rng = self.1.rng();
            let draw =
                |i| Mutation { symmetric: i % 4 > 0, ..Mutation::of_any_cell() }.draw(&mut rng);
            let patterns: Vec<_> = (0..12).map(draw).collect();
            let matcher = Matcher::<G>::new(&patterns, &self.0);
            let game = random_game::<G>(&self.0, self.1);
            for position in game.iter().step_by(1 + game.len() / 6) {
                for (pattern, (weight, matched)) in
                    patterns.iter().zip(matcher.matches(position, &[]))
                {
                    assert_eq!(weight, pattern.weight);
                    assert_eq!(
                        matched.moves(),
                        naive_matches(pattern, position, self.0.size),
                        "{pattern}"
                    );
                }
            }
        }
    }

    proptest! {
        #![proptest_config(seeded(60))]

        #[test]
        fn matches_agree_with_the_naive_twin(rows in 1..=19u8, columns in 1..=19u8, seed: u64) {
            for size in [Size::new(rows, columns), Size::new(rows.div_ceil(2), columns.div_ceil(3))] {
                let rules = Rules::new([GameName::NoGo, GameName::Go][seed as usize % 2], size.unwrap());
                rules.with_game(AgreesWithNaiveTwin(rules, Seed::new(seed)));
            }
        }
    }
}
