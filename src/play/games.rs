//! Numbered games between two players, and their results.

use std::ops::{AddAssign, Range};

use serde::{Deserialize, Serialize};

use super::referee::{Side, Table, play_in_step};
use super::{Agent, Program, Station, TimeControl};
use crate::error::Result;
use crate::games::{Board, Color, Move, Rules, game_text};
use crate::seed::Seed;

/// A player of either kind.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Contestant {
    BuiltIn(Agent),
    Outside(Program),
}

/// The moves that a game starts with.
pub type Opening = Vec<(Color, Move)>;

/// Some games of a series between two players. The first has Black in the even games.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Games {
    /// With the job's seed and a game's number, its name fixes the game.
    pub series: String,
    pub numbers: Range<u64>,
    pub job_seed: u64,
    /// Whether games 2n and 2n + 1 have the same seed, so that much of their luck cancels.
    pub paired: bool,
    pub rules: Rules,
    pub players: [Contestant; 2],
    /// One for each pair of these games, or none.
    pub openings: Vec<Opening>,
    pub time_control: Option<TimeControl>,
    /// Games with a lower number have their moves stored.
    pub store_below: u64,
}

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
    pub forfeits: Vec<Forfeit>,
    pub effort: [Effort; 2],
}

/// A game that a player lost by breaking down, breaking the rules, or running out of time.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Forfeit {
    pub game: u64,
    /// 0 or 1.
    pub player: usize,
    pub cause: String,
    pub transcript: String,
    pub stderr: String,
}

/// What a player spent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Effort {
    /// The moves that it searched, which leaves out forced ones.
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

impl Games {
    /// Pairs of games from the empty board, with no clock, all stored.
    pub fn new(
        series: String,
        numbers: Range<u64>,
        job_seed: u64,
        rules: Rules,
        players: [Contestant; 2],
    ) -> Self {
        Self {
            series,
            numbers,
            job_seed,
            paired: true,
            rules,
            players,
            openings: Vec::new(),
            time_control: None,
            store_below: u64::MAX,
        }
    }

    /// Whether a game's number fixes its moves.
    pub fn is_reproducible(&self) -> bool {
        self.time_control.is_none()
            && self.players.iter().all(
                |player| matches!(player, Contestant::BuiltIn(agent) if agent.is_reproducible()),
            )
    }

    /// The number of games that keeps the lanes full for both players and both colours.
    pub fn natural_count(&self) -> u64 {
        match &self.players {
            [Contestant::BuiltIn(first), Contestant::BuiltIn(second)] if self.is_reproducible() => {
                2 * first.games_at_once().min(second.games_at_once()) as u64
            }
            _ => 2,
        }
    }

    /// Returns `None` if the station is halted first.
    pub fn play(&self, station: &Station) -> Result<Option<Played>> {
        let [mut first, mut second] =
            self.players.each_ref().map(|player| Side::new(player, self.rules));
        let mut tables = Vec::new();
        for parity in [0, 1] {
            let numbers: Vec<_> =
                self.numbers.clone().filter(|number| number % 2 == parity).collect();
            for wave in numbers.chunks(self.natural_count() as usize / 2) {
                let mut wave =
                    wave.iter().map(|&number| self.table(number)).collect::<Result<Vec<_>>>()?;
                let sides =
                    if parity == 0 { [&mut first, &mut second] } else { [&mut second, &mut first] };
                play_in_step(&mut wave, sides, station)?;
                if station.halt.is_raised() {
                    return Ok(None);
                }
                tables.extend(wave);
            }
        }
        tables.sort_by_key(|table| table.number);

        let mut played = Played {
            series: self.series.clone(),
            first: self.numbers.start,
            effort: [first.effort, second.effort],
            ..Played::default()
        };
        for table in tables {
            let (outcome, text) = table.ending.expect("the game is over");
            played.results.push(
                ['L', 'D', 'W'][outcome
                    .half_points([Color::Black, Color::White][table.number as usize % 2])
                    as usize],
            );
            played.forfeits.extend(table.forfeit);
            if table.number < self.store_below {
                played.moves.push(game_text(table.board.moves()));
                played.endings.push(text);
            }
        }
        Ok(Some(played))
    }

    fn table(&self, number: u64) -> Result<Table> {
        let seed = Seed::new(self.job_seed).named(&self.series).child(if self.paired {
            number / 2
        } else {
            number
        });
        let opening = self.openings.get((number / 2 - self.numbers.start / 2) as usize);
        let board = Board::replay(self.rules, opening.unwrap_or(&self.rules.handicap_opening()))?;
        Ok(Table::new(number, seed, board, self.time_control))
    }
}
