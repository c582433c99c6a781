//! One game, as a file records it.

use std::collections::HashSet;

use crate::common::{Error, Result};
use crate::engine::games::{Board, Color, Grid, Move, Rules, Size};

#[derive(Clone, Debug, PartialEq)]
pub struct Record {
    /// A hexagonal one is SGF's game 11, Hex. The other games' points are written as Go's are.
    pub grid: Grid,
    pub size: Size,
    /// Black's and White's stones before any move, in a game that another program has added. SGF has no
    /// number for such a game, so it is written as game 0, and its rules name it.
    pub start: Option<[Vec<Move>; 2]>,
    /// As it is written; see [`Self::komi_in_points`].
    pub komi: Option<f64>,
    pub is_from_fox: bool,
    /// Black's and White's.
    pub names: [Option<String>; 2],
    pub rules: Option<String>,
    pub result: Option<String>,
    pub comment: Option<String>,
    /// Who moves after the last step, if the record says.
    pub to_move: Option<Color>,
    pub steps: Vec<Action>,
    /// What follows the steps. They are written, and never read.
    pub variations: Vec<Variation>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Variation {
    pub color: Color,
    pub mv: Move,
    pub comment: String,
    pub next: Vec<Variation>,
}

/// A move, or a stone that is set up.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Action {
    pub color: Color,
    pub mv: Move,
    pub is_setup: bool,
}

impl Record {
    pub fn new(size: Size) -> Self {
        Self {
            grid: Grid::Square,
            size,
            start: None,
            komi: None,
            is_from_fox: false,
            names: [None, None],
            rules: None,
            result: None,
            comment: None,
            to_move: None,
            steps: Vec::new(),
            variations: Vec::new(),
        }
    }

    /// An empty record of a game under `rules`.
    pub fn under(rules: Rules) -> Self {
        let stones = |color| Board::new(rules).stones(color);
        Self {
            grid: rules.grid(),
            start: rules.game.about().start.map(|_| [Color::Black, Color::White].map(stones)),
            komi: rules.komi_if_counted(),
            rules: Some(rules.sgf_name().into()),
            ..Self::new(rules.size)
        }
    }

    /// `whose` is what has a board of this `size`: a job, a match or a book.
    pub fn check_size(&self, size: Size, whose: &str) -> Result<(), String> {
        let fault =
            || format!("its board has size {}, and the {whose}'s has size {size}", self.size);
        if self.size == size { Ok(()) } else { Err(fault()) }
    }

    pub fn moves(&self) -> impl Iterator<Item = &Action> {
        self.steps.iter().filter(|step| !step.is_setup)
    }

    /// Fox writes hundredths: of a point, or under Chinese rules of a stone, which is two points.
    pub fn komi_in_points(&self) -> Option<f64> {
        let komi = self.komi?;
        let is_in_hundredths = (250.0..=750.0).contains(&komi)
            && komi % 25.0 == 0.0
            && (self.is_from_fox || komi > self.size.points() as f64);
        Some(match komi {
            _ if !is_in_hundredths => komi,
            ..400.0 => komi / 50.0,
            _ => komi / 100.0,
        })
    }

    /// The position after its first `moves` moves.
    pub fn board(&self, rules: Rules, moves: usize) -> Result<Board> {
        let is_same = |[own, usual]: [&Vec<Move>; 2]| {
            HashSet::<_>::from_iter(own) == HashSet::from_iter(usual)
        };
        if let Some((own, usual)) = self.start.as_ref().zip(Self::under(rules).start)
            && !(0..2).all(|side| is_same([&own[side], &usual[side]]))
        {
            return Err(Error::Input(format!(
                "its AB and AW are not the stones that {} starts with; write the others as moves",
                rules.game
            )));
        }
        let mut board = Board::replay(rules, &self.plays(moves))?;
        self.turn_after(moves).into_iter().for_each(|color| board.give_turn(color));
        Ok(board)
    }

    fn turn_after(&self, moves: usize) -> Option<Color> {
        self.moves().nth(moves).map(|step| step.color).or(self.to_move)
    }

    /// The game up to and with its first `moves` moves, with setup stones as moves out of turn.
    pub fn plays(&self, moves: usize) -> Vec<(Color, Move)> {
        let mut ends = self.steps.iter().enumerate().filter(|(_, step)| !step.is_setup);
        let steps = &self.steps[..ends.nth(moves).map_or(self.steps.len(), |(end, _)| end)];
        let mut plays: Vec<_> = steps.iter().map(|step| (step.color, step.mv)).collect();
        if steps.iter().all(|step| step.is_setup) {
            // A board gives the turn to the side that did not place the last stone.
            let next = self.turn_after(0).unwrap_or(Color::Black);
            plays.sort_by_key(|&(color, _)| color != next);
        }
        plays
    }
}
