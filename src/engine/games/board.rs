//! A game in progress, with every move checked.

use std::fmt::{self, Display};

use super::grid::Grid;
use super::notation::{COLUMNS, Color, Ko, Move, Outcome};
use super::points::{PointSet, Points};
use super::position::{Position, Status, WithGame};
use super::rules::Rules;
use crate::common::Error;

/// The positions of a game so far.
pub struct History<G> {
    moves: Vec<(Color, Move)>,
    /// One more than the moves.
    positions: Vec<G>,
    pub(super) ko: Ko,
}

impl<G: Position> History<G> {
    pub fn new(rules: &Rules) -> Self {
        Self { moves: Vec::new(), positions: vec![G::new(rules)], ko: rules.ko }
    }

    /// The position that `color` faces, with the moves barred that would repeat an earlier one.
    pub fn position_for(&self, color: Color) -> G {
        self.position().with_turn(color).without_repeats(&self.positions, self.ko)
    }

    fn position(&self) -> G {
        self.positions[self.moves.len()].clone()
    }

    /// Becomes the game of `moves`, which are legal, replaying only those that it lacks.
    pub fn follow(&mut self, moves: &[(Color, Move)]) {
        let common =
            self.moves.iter().zip(moves).take_while(|(ours, theirs)| ours == theirs).count();
        self.truncate(common);
        for &(color, mv) in &moves[common..] {
            assert!(self.play(color, mv), "{mv} passed the referee but is illegal");
        }
    }
}

/// A [`History`] of any game.
trait Referee: Send + Sync {
    fn moves(&self) -> &[(Color, Move)];
    fn moves_are_drops(&self) -> bool;
    fn to_move(&self) -> Color;
    fn stones(&self, color: Color) -> Vec<Move>;
    fn legal_moves(&self, color: Color) -> Vec<Move>;
    fn outcome(&self) -> Option<Outcome>;
    fn margin_without(&self, dead: &[Move]) -> Option<f64>;
    fn give_turn(&mut self, color: Color);
    fn stones_with_status(&self, status: Status) -> Vec<Move>;
    /// Plays the move if it is legal.
    fn play(&mut self, color: Color, mv: Move) -> bool;
    fn truncate(&mut self, moves: usize);
}

impl<G: Position> Referee for History<G> {
    fn moves(&self) -> &[(Color, Move)] {
        &self.moves
    }

    fn moves_are_drops(&self) -> bool {
        G::MOVES_ARE_DROPS
    }

    fn to_move(&self) -> Color {
        self.position().to_move()
    }

    fn stones(&self, color: Color) -> Vec<Move> {
        self.position().stones(color).moves()
    }

    fn legal_moves(&self, color: Color) -> Vec<Move> {
        self.position_for(color).legal(color).moves()
    }

    fn outcome(&self) -> Option<Outcome> {
        self.position().outcome()
    }

    fn margin_without(&self, dead: &[Move]) -> Option<f64> {
        self.position().without_stones(G::Points::of_moves(dead)).margin()
    }

    fn give_turn(&mut self, color: Color) {
        if color != self.to_move() {
            self.positions[self.moves.len()] = self.position().with_turn(color);
        }
    }

    fn stones_with_status(&self, status: Status) -> Vec<Move> {
        self.position().stones_with_status(status).moves()
    }

    fn play(&mut self, color: Color, mv: Move) -> bool {
        let position = self.position_for(color);
        let slot = G::Points::slot_of(mv).filter(|&slot| position.legal(color).contains(slot));
        if let Some(slot) = slot {
            self.positions.push(position.after(slot));
            self.moves.push((color, mv));
        }
        slot.is_some()
    }

    fn truncate(&mut self, moves: usize) {
        self.moves.truncate(moves);
        self.positions.truncate(moves + 1);
    }
}

/// A game in progress. It prints as a diagram, with Black as `X` and White as `O`.
///
/// ```
/// use gridrace::{Board, Color, GameName, Outcome, Rules};
///
/// let mut board = Board::new(Rules::new(GameName::NoGo, "1x2".parse()?));
/// board.play(Color::Black, "A1".parse()?)?;
/// assert!(board.play(Color::White, "B1".parse()?).is_err(), "it would capture");
/// assert_eq!(board.outcome(), Some(Outcome::Win(Color::Black)));
/// # Ok::<(), gridrace::Error>(())
/// ```
pub struct Board {
    rules: Rules,
    referee: Box<dyn Referee>,
}

impl Board {
    /// The position before any move.
    pub fn new(rules: Rules) -> Self {
        struct New(Rules);
        impl WithGame for New {
            type Output = Box<dyn Referee>;

            fn call<G: Position>(self) -> Self::Output {
                Box::new(History::<G>::new(&self.0))
            }
        }
        Self { rules, referee: rules.with_game(New(rules)) }
    }

    /// What is being played.
    pub fn rules(&self) -> Rules {
        self.rules
    }

    /// The moves so far.
    pub fn moves(&self) -> &[(Color, Move)] {
        self.referee.moves()
    }

    /// The side that did not move last.
    pub fn to_move(&self) -> Color {
        self.referee.to_move()
    }

    /// Lets `color` move next, as a position that is set up may need.
    pub(crate) fn give_turn(&mut self, color: Color) {
        self.referee.give_turn(color);
    }

    /// The points that hold a stone of `color`.
    pub fn stones(&self, color: Color) -> Vec<Move> {
        self.referee.stones(color)
    }

    /// The moves that `color` would have on its turn. In Go a pass is among them.
    pub fn legal_moves(&self, color: Color) -> Vec<Move> {
        self.referee.legal_moves(color)
    }

    /// Those of the side to move, until the game is over.
    pub(crate) fn next_moves(&self) -> Vec<Move> {
        if self.outcome().is_some() { Vec::new() } else { self.legal_moves(self.to_move()) }
    }

    /// The result, once the game is over.
    pub fn outcome(&self) -> Option<Outcome> {
        self.referee.outcome()
    }

    /// In Go, Black's area less White's and the komi, with every stone counted as alive.
    pub fn margin(&self) -> Option<f64> {
        self.referee.margin_without(&[])
    }

    /// The result as GTP and SGF write it: the score as it stands in Go, and otherwise the winner.
    pub(crate) fn result_text(&self) -> Option<String> {
        self.result_without(&[])
    }

    /// The same, without the stones that playouts find dead.
    pub(crate) fn final_score(&self) -> Option<String> {
        self.result_without(&self.stones_with_status(Status::Dead))
    }

    /// That, once the game is over.
    pub(crate) fn final_result(&self) -> Option<String> {
        self.outcome().and_then(|_| self.final_score())
    }

    /// The result once the `dead` stones are taken off.
    pub(crate) fn result_without(&self, dead: &[Move]) -> Option<String> {
        let margin = self.referee.margin_without(dead);
        let by = margin.map(|margin| margin.abs().to_string()).unwrap_or_default();
        Some(match margin.map(Outcome::of_margin).or(self.outcome())? {
            Outcome::Win(winner) => format!("{}+{by}", winner.letter()),
            Outcome::Draw => "0".into(),
        })
    }

    pub(crate) fn captured_by(&self, color: Color) -> usize {
        let placed = self.moves().iter().filter(|&&(mover, mv)| mover != color && mv != Move::Pass);
        // A swap gives White a stone that it never placed.
        if self.rules.game.about().is_counted {
            placed.count() - self.stones(!color).len()
        } else {
            0
        }
    }

    /// Whether a stone falls to the lowest empty point of its column.
    pub(crate) fn moves_are_drops(&self) -> bool {
        self.referee.moves_are_drops()
    }

    pub(crate) fn empty_points(&self) -> usize {
        let size = self.rules.size;
        size.points() - self.stones(Color::Black).len() - self.stones(Color::White).len()
    }

    /// A row of the diagram, from the left.
    pub(crate) fn row_text(&self, row: u8) -> String {
        let (black, white) = (self.stones(Color::Black), self.stones(Color::White));
        let points = self.rules.points::<Points<19, 6>>().moves();
        let symbol = |column| match (Move::Place { row, column }) {
            point if black.contains(&point) => "X",
            point if white.contains(&point) => "O",
            point if points.contains(&point) => ".",
            _ => "?",
        };
        (0..self.rules.size.columns()).map(symbol).collect::<Vec<_>>().join(" ")
    }

    pub(crate) fn stones_with_status(&self, status: Status) -> Vec<Move> {
        self.referee.stones_with_status(status)
    }

    /// A board with `moves` played, or the first of them that is illegal.
    pub(crate) fn replay(rules: Rules, moves: &[(Color, Move)]) -> Result<Self, Error> {
        let mut board = Self::new(rules);
        for (number, &(color, mv)) in (1..).zip(moves) {
            board
                .play(color, mv)
                .map_err(|cause| Error::Input(format!("move {number}: {cause}")))?;
        }
        Ok(board)
    }

    /// Plays a move, or fails and changes nothing. As in GTP, a side may move out of turn.
    pub fn play(&mut self, color: Color, mv: Move) -> Result<(), Error> {
        if self.referee.play(color, mv) {
            Ok(())
        } else {
            Err(Error::Input(format!("{} is illegal for {color:?}", self.rules.move_text(mv))))
        }
    }

    /// Reads a move as the game writes it. In Connect Four a column will do, as `4` or `D`.
    pub fn parse_move(&self, text: &str) -> Result<Move, Error> {
        let by_letter = || {
            format!("{text}1").parse().ok().and_then(|mv| {
                if let Move::Place { column, row: 0 } = mv { Some(column) } else { None }
            })
        };
        let column =
            text.parse::<u8>().ok().and_then(|number| number.checked_sub(1)).or_else(by_letter);
        let Some(column) = column.filter(|_| self.referee.moves_are_drops()) else {
            return self.rules.parse_move(text);
        };
        let discs = [Color::Black, Color::White].into_iter().flat_map(|color| self.stones(color));
        let height = discs
            .filter(|disc| matches!(disc, Move::Place { column: own, .. } if *own == column))
            .count();
        Ok(Move::Place { row: height as u8, column })
    }

    /// Takes back the last move, if there is one.
    pub fn undo(&mut self) -> Option<(Color, Move)> {
        let last = *self.moves().last()?;
        self.referee.truncate(self.moves().len() - 1);
        Some(last)
    }
}

impl Display for Board {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let size = self.rules.size;
        if self.rules.grid() == Grid::Hexagonal {
            f.write_str("  ")?;
            (0..size.columns())
                .try_for_each(|column| write!(f, " {}", char::from(b'a' + column)))?;
            let mut rows = (0..size.rows()).rev().enumerate();
            return rows.try_for_each(|(indent, row)| {
                write!(f, "\n{:indent$}{:2} {}", "", indent + 1, self.row_text(row))
            });
        }
        for row in (0..size.rows()).rev() {
            writeln!(f, "{:2} {}", row + 1, self.row_text(row))?;
        }
        f.write_str("  ")?;
        COLUMNS[..size.columns().into()]
            .iter()
            .try_for_each(|&letter| write!(f, " {}", letter as char))
    }
}
