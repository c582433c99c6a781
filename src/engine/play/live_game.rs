//! One game under the referee: its board, its clocks and how it ended.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::agent::Agent;
use super::clock::{Clock, TimeControl};
use super::dead_stones;
use super::dead_stones::Dispute;
use super::mixture::draw_member;
use super::request::Turn;
use super::results::Forfeit;
use super::self_play::Notes;
use super::turn::{Answer, Loss};
use crate::common::{Result, Seed};
use crate::engine::games::{Board, Color, MOVES_A_POINT, Move};

pub struct LiveGame {
    pub number: u64,
    seed: Seed,
    pub board: Board,
    /// The number of moves that it began with.
    opening: usize,
    clocks: Option<[Clock; 2]>,
    /// The moves that were saved, if it has resumed. Its board may go back some way, for the trees to grow again.
    saved: Vec<(Color, Move)>,
    /// Once it is over: the result as SGF writes it.
    pub ending: Option<String>,
    pub forfeit: Option<Forfeit>,
    pub dispute: Option<Dispute>,
    /// Only in self-play.
    pub notes: Option<Notes>,
}

/// What a game needs to go on elsewhere.
#[derive(Serialize, Deserialize)]
pub struct SavedGame {
    pub number: u64,
    moves: String,
    clocks: Option<[Clock; 2]>,
    ending: Option<String>,
    forfeit: Option<Forfeit>,
    dispute: Option<Dispute>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    notes: Option<Notes>,
}

impl LiveGame {
    pub fn new(number: u64, seed: Seed, board: Board, control: Option<TimeControl>) -> Self {
        let clocks = control.map(|control| [Clock::new(control); 2]);
        let mut game = Self {
            number,
            seed,
            opening: board.moves().len(),
            board,
            clocks,
            saved: Vec::new(),
            ending: None,
            forfeit: None,
            dispute: None,
            notes: None,
        };
        game.score_if_over();
        game
    }

    pub fn save(&self) -> SavedGame {
        let moves = if self.saved_move().is_some() { &self.saved } else { self.board.moves() };
        SavedGame {
            number: self.number,
            moves: self.board.rules().game_text(moves),
            clocks: self.clocks,
            ending: self.ending.clone(),
            forfeit: self.forfeit.clone(),
            dispute: self.dispute.clone(),
            notes: self.notes.clone(),
        }
    }

    /// It goes back to where the oldest tree began, of those with these `strides`.
    pub fn restore(&mut self, saved: SavedGame, strides: &[usize]) -> Result<()> {
        self.saved = self.board.rules().parse_game(&saved.moves)?;
        let starts = strides
            .iter()
            .filter(|_| saved.ending.is_none())
            .map(|&stride| self.start_of_tree(Some(stride)));
        let kept = self.saved.iter().take(starts.min().unwrap_or(usize::MAX)).skip(self.opening);
        kept.into_iter().try_for_each(|&(color, mv)| self.board.play(color, mv))?;
        (self.dispute, self.notes) = (saved.dispute, saved.notes.or(self.notes.take()));
        (self.clocks, self.ending, self.forfeit) = (saved.clocks, saved.ending, saved.forfeit);
        Ok(())
    }

    /// The number of moves after which a tree with this stride was last dropped, when the game was saved.
    fn start_of_tree(&self, stride: Option<usize>) -> usize {
        self.saved.len() - stride.map_or(0, |stride| self.saved.len() % stride)
    }

    /// The next move, if it was made before the game resumed.
    pub fn saved_move(&self) -> Option<Move> {
        self.saved.get(self.board.moves().len()).map(|&(_, mv)| mv)
    }

    /// Makes that move, unless a player with this stride must search it again. Says whether it did.
    pub fn skip_search(&mut self, stride: Option<usize>) -> bool {
        let is_skipped = self.board.moves().len() < self.start_of_tree(stride);
        if is_skipped {
            self.take(Ok(self.saved_move()), Duration::ZERO);
        }
        is_skipped
    }

    /// Roughly, taking a game to have a move for each point.
    pub fn share_done(&self) -> f64 {
        let share = self.board.moves().len() as f64 / self.board.rules().size.points() as f64;
        if self.ending.is_some() { 1.0 } else { share.min(1.0) }
    }

    /// Hashes of its opening, and of all its moves.
    pub fn fingerprint(&self) -> [u32; 2] {
        let add = |hash: Seed, &(color, mv): &(Color, Move)| match mv {
            Move::Place { row, column } => {
                hash.child(u64::from_le_bytes([color as u8, 1, row, column, 0, 0, 0, 0]))
            }
            _ => hash.child(color as u64),
        };
        let moves = self.board.moves();
        [&moves[..self.opening], moves]
            .map(|moves| moves.iter().fold(Seed::new(0), add).bits() as u32)
    }

    pub fn clock(&self) -> Option<&Clock> {
        Some(&self.clocks.as_ref()?[self.board.to_move()])
    }

    pub fn seed_of_move(&self) -> Seed {
        self.seed.child(self.board.moves().len() as u64)
    }

    /// The request for the next move, from the game that is at `place` among those of a searcher.
    pub fn turn(&self, place: usize, agent: &Agent) -> Turn<'_> {
        let moves = self.board.moves();
        Turn {
            place,
            moves,
            color: self.board.to_move(),
            seed: self.seed_of_move(),
            weight_changes: agent
                .perturbation
                .iter()
                .flat_map(|perturbation| perturbation.weight_changes(self.seed))
                .collect(),
            // Two mixtures draw apart from each other.
            member: draw_member(&agent.mixture, self.seed.child(self.board.to_move() as u64)),

            book_move: agent.book_move(&self.board),
        }
    }

    /// Acts on what the side to move answered after `time`.
    pub fn take(&mut self, answer: Answer<Move>, time: Duration) {
        let color = self.board.to_move();
        let mv =
            Loss::unless_moved(answer, self.clocks.as_mut().map(|clocks| &mut clocks[color]), time);
        let rules = self.board.rules();
        match mv.and_then(|mv| {
            self.board.play(color, mv).map_err(|_| Loss::illegal(&rules.move_text(mv)))
        }) {
            Ok(()) => self.score_if_over(),
            Err(loss) => {
                let (ending, forfeit) = loss.of(color, self.number);
                (self.ending, self.forfeit) = (Some(ending), forfeit);
            }
        }
    }

    /// Whether it is a game of Go that two passes have ended.
    pub fn is_to_be_counted(&self) -> bool {
        self.board.outcome().is_some() && self.board.margin().is_some()
    }

    /// Counts it again, with the dead stones that Black and White name.
    pub fn count(&mut self, lists: &[Option<Vec<Move>>; 2]) {
        (self.ending, self.dispute) = dead_stones::count(self.number, &self.board, lists);
    }

    fn score_if_over(&mut self) {
        let is_too_long =
            self.board.moves().len() >= MOVES_A_POINT * self.board.rules().size.points();
        if self.board.outcome().is_some() || is_too_long {
            self.ending = self.board.result_text().or(Some("0".into()));
        }
    }
}
