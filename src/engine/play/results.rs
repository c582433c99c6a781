//! The results of games, as the log holds them.

use std::ops::AddAssign;

use serde::{Deserialize, Serialize};

use super::contestant::Contestant;
use super::dead_stones::Dispute;
use crate::engine::model::Targets;

/// The results of [`Games`], as the log holds them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Played {
    pub series: String,
    pub first: u64,
    /// W, D or L for each game, as the first player saw it.
    pub results: String,
    /// The moves of the leading games that are stored.
    pub moves: Vec<String>,
    /// How those games ended, as SGF writes it: `B+3.5`, `W+R`.
    pub endings: Vec<String>,
    /// For each game of self-play.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub targets: Vec<Targets>,
    pub forfeits: Vec<Forfeit>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub disputes: Vec<Dispute>,

    pub effort: [Effort; 2],
    /// A hash of the moves of all the games, if the seed fixes them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub digest: Option<u32>,
    /// Only where nothing is known to make games vary: for each game, hashes of its opening and of all its moves.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub fingerprints: Vec<[u32; 2]>,
}

impl Played {
    /// Adds the next game, from its ending as SGF writes it. `moves` are given if they are stored.
    pub(super) fn push(&mut self, ending: String, moves: Option<String>) {
        let first_had_black = (self.first + self.results.len() as u64).is_multiple_of(2);
        self.results.push(match (ending.chars().next(), first_had_black) {
            (Some('B'), true) | (Some('W'), false) => 'W',
            (Some('B' | 'W'), _) => 'L',
            _ => 'D',
        });
        self.endings.extend(moves.is_some().then_some(ending));
        self.moves.extend(moves);
    }

    /// Names the players that forfeited. What is on trial gains nothing by its opponent's forfeit: that game is void, and is scored as a draw.
    pub(super) fn settle_forfeits(&mut self, players: &[Contestant; 2]) {
        for forfeit in &mut self.forfeits {
            let (own, other) = (&players[forfeit.player], &players[1 - forfeit.player]);
            forfeit.name = own.program().map(|program| program.name).unwrap_or_default();
            forfeit.on_trial = own.is_on_trial();
            if other.is_on_trial() && !own.is_on_trial() {
                let index = (forfeit.game - self.first) as usize;
                self.results.replace_range(index..=index, "D");
                self.endings.get_mut(index).into_iter().for_each(|ending| *ending = "Void".into());
            }
        }
    }
}

/// A game that a player lost by breaking down, breaking the rules, or running out of time.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Forfeit {
    pub game: u64,
    /// 0 or 1.
    pub player: usize,
    /// That of an outside engine.
    #[serde(default)]
    pub name: String,
    /// Whether it was a variant or a setting that was being tried.
    #[serde(default)]
    pub on_trial: bool,
    pub cause: String,
    #[serde(default)]
    pub host: String,
    pub transcript: String,
    pub stderr: String,
}

/// What a player spent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Effort {
    /// The moves that it searched. Forced ones, and those whose search a proof cut short, are left out
    /// of all but the CPU time, so that the rest show what its budget bought.
    pub searches: u64,
    pub playouts: u64,
    pub merges: u64,
    pub microseconds: u64,
    pub cpu_microseconds: u64,
}

impl AddAssign for Effort {
    fn add_assign(&mut self, other: Self) {
        self.searches += other.searches;
        self.playouts += other.playouts;
        self.merges += other.merges;
        self.microseconds += other.microseconds;
        self.cpu_microseconds += other.cpu_microseconds;
    }
}
