//! A game in progress, with every move checked.

use std::fmt::{self, Display};

use super::notation::COLUMNS;
use super::{Color, Game, Move, Outcome, PointSet, Rules, WithGame};
use crate::error::Error;

/// The positions of a game so far.
pub struct History<G> {
    moves: Vec<(Color, Move)>,
    /// One more than the moves.
    positions: Vec<G>,
}

impl<G: Game> History<G> {
    pub fn new(rules: &Rules) -> Self {
        Self { moves: Vec::new(), positions: vec![G::new(rules)] }
    }

    pub fn position(&self) -> G {
        self.positions[self.moves.len()]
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
    fn to_move(&self) -> Color;
    fn stones(&self, color: Color) -> Vec<Move>;
    fn legal_moves(&self, color: Color) -> Vec<Move>;
    fn outcome(&self) -> Option<Outcome>;
    /// Plays the move if it is legal.
    fn play(&mut self, color: Color, mv: Move) -> bool;
    fn truncate(&mut self, moves: usize);
}

impl<G: Game> Referee for History<G> {
    fn moves(&self) -> &[(Color, Move)] {
        &self.moves
    }

    fn to_move(&self) -> Color {
        self.position().to_move()
    }

    fn stones(&self, color: Color) -> Vec<Move> {
        self.position().stones(color).moves()
    }

    fn legal_moves(&self, color: Color) -> Vec<Move> {
        self.position().legal(color).moves()
    }

    fn outcome(&self) -> Option<Outcome> {
        self.position().outcome()
    }

    fn play(&mut self, color: Color, mv: Move) -> bool {
        let position = self.position().with_turn(color);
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
    /// An empty board.
    pub fn new(rules: Rules) -> Self {
        struct New(Rules);
        impl WithGame for New {
            type Output = Box<dyn Referee>;

            fn call<G: Game>(self) -> Self::Output {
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

    /// The points that hold a stone of `color`.
    pub fn stones(&self, color: Color) -> Vec<Move> {
        self.referee.stones(color)
    }

    /// The moves that `color` would have on its turn.
    pub fn legal_moves(&self, color: Color) -> Vec<Move> {
        self.referee.legal_moves(color)
    }

    /// The result, once the game is over.
    pub fn outcome(&self) -> Option<Outcome> {
        self.referee.outcome()
    }

    /// Plays a move, or fails and changes nothing. As in GTP, a side may move out of turn.
    pub fn play(&mut self, color: Color, mv: Move) -> Result<(), Error> {
        if self.referee.play(color, mv) {
            Ok(())
        } else {
            Err(Error::Input(format!("{mv} is illegal for {color:?}")))
        }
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
        let (black, white) = (self.stones(Color::Black), self.stones(Color::White));
        for row in (0..size.rows()).rev() {
            write!(f, "{:2}", row + 1)?;
            for column in 0..size.columns() {
                f.write_str(match (Move::Place { row, column }) {
                    point if black.contains(&point) => " X",
                    point if white.contains(&point) => " O",
                    _ => " .",
                })?;
            }
            writeln!(f)?;
        }
        f.write_str("  ")?;
        COLUMNS[..size.columns().into()]
            .iter()
            .try_for_each(|&letter| write!(f, " {}", letter as char))
    }
}
