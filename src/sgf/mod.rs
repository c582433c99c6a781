//! Game records in the Smart Game Format.

mod read;
mod syntax;
#[cfg(test)]
mod tests;
mod write;

pub use read::{read, read_variations};

use crate::games::{Color, GameName, Move, Rules, Size};

#[derive(Clone, Debug, PartialEq)]
pub struct Record {
    /// Hex has its own way to write a move. The other games are all written as Go is.
    pub is_hex: bool,
    pub size: Size,
    pub komi: Option<f64>,
    /// Black's and White's.
    pub names: [Option<String>; 2],
    pub rules: Option<String>,
    pub result: Option<String>,
    pub comment: Option<String>,
    /// Who begins, if no move says.
    pub first_to_move: Option<Color>,
    pub steps: Vec<Step>,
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
pub struct Step {
    pub color: Color,
    pub mv: Move,
    pub is_setup: bool,
}

impl Record {
    pub fn new(size: Size) -> Self {
        Self {
            is_hex: false,
            size,
            komi: None,
            names: [None, None],
            rules: None,
            result: None,
            comment: None,
            first_to_move: None,
            steps: Vec::new(),
            variations: Vec::new(),
        }
    }

    /// An empty record of a game under `rules`.
    pub fn under(rules: Rules) -> Self {
        let komi = (rules.game == GameName::Go).then_some(rules.komi);
        Self {
            is_hex: rules.game == GameName::Hex,
            komi,
            rules: Some(rules.sgf_name().into()),
            ..Self::new(rules.size)
        }
    }

    pub fn moves(&self) -> impl Iterator<Item = &Step> {
        self.steps.iter().filter(|step| !step.is_setup)
    }

    /// The game up to and with its first `moves` moves, with setup stones as moves out of turn.
    pub fn plays(&self, moves: usize) -> Vec<(Color, Move)> {
        let mut ends = self.steps.iter().enumerate().filter(|(_, step)| !step.is_setup);
        let steps = &self.steps[..ends.nth(moves).map_or(self.steps.len(), |(end, _)| end)];
        let mut plays: Vec<_> = steps.iter().map(|step| (step.color, step.mv)).collect();
        if steps.iter().all(|step| step.is_setup) {
            // A board gives the turn to the side that did not place the last stone.
            let next = self
                .moves()
                .next()
                .map(|step| step.color)
                .or(self.first_to_move)
                .unwrap_or(Color::Black);
            plays.sort_by_key(|&(color, _)| color != next);
        }
        plays
    }
}
