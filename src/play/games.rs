//! Plays numbered games between two agents.

use std::ops::{AddAssign, Range};
use std::time::Instant;

use serde::{Deserialize, Serialize};

use super::player::{Searcher, Turn, new_searcher};
use super::{Agent, Station};
use crate::error::Result;
use crate::games::{Board, Color, Rules, move_list};
use crate::seed::Seed;

/// Some games of a series between two agents. The first agent has Black in the even games.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Games {
    /// With the job's seed and a game's number, its name fixes the game.
    pub series: String,
    pub numbers: Range<u64>,
    pub job_seed: u64,
    /// Whether games 2n and 2n + 1 have the same seed, so that much of their luck cancels.
    pub paired: bool,
    pub rules: Rules,
    pub agents: [Agent; 2],
    /// Games with a lower number have their moves stored.
    pub store_below: u64,
}

/// The results of [`Games`], as the log holds them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Played {
    pub series: String,
    pub first: u64,
    /// W, D or L for each game, as the first agent saw it.
    pub results: String,
    /// The moves of the leading games that are stored.
    pub moves: Vec<String>,
    pub effort: [Effort; 2],
}

/// What an agent spent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Effort {
    /// The moves that it searched, which leaves out forced ones.
    pub searches: u64,
    pub playouts: u64,
    pub merges: u64,
    pub microseconds: u64,
}

impl AddAssign for Effort {
    fn add_assign(&mut self, other: Self) {
        self.searches += other.searches;
        self.playouts += other.playouts;
        self.merges += other.merges;
        self.microseconds += other.microseconds;
    }
}

struct Side<'a> {
    agent: &'a Agent,
    searcher: Box<dyn Searcher>,
    effort: Effort,
}

impl Games {
    /// The number of games that keeps the lanes full for both agents and both colours.
    pub fn natural_count(agents: &[Agent; 2]) -> u64 {
        2 * agents[0].games_at_once().min(agents[1].games_at_once()) as u64
    }

    /// Returns `None` if the station is halted first.
    pub fn play(&self, station: &Station) -> Result<Option<Played>> {
        let side = |agent| Side {
            agent,
            searcher: new_searcher(agent, self.rules),
            effort: Effort::default(),
        };
        let [mut first, mut second] = self.agents.each_ref().map(side);
        let mut games = Vec::new();
        for parity in [0, 1] {
            let numbers: Vec<_> =
                self.numbers.clone().filter(|number| number % 2 == parity).collect();
            for wave in numbers.chunks(Self::natural_count(&self.agents) as usize / 2) {
                let sides =
                    if parity == 0 { [&mut first, &mut second] } else { [&mut second, &mut first] };
                games.extend(wave.iter().copied().zip(self.play_in_step(wave, sides, station)?));
            }
        }
        games.sort_by_key(|(number, _)| *number);

        let result = |(number, board): &(u64, Board)| {
            let color = if number % 2 == 0 { Color::Black } else { Color::White };
            Some(['L', 'D', 'W'][board.outcome()?.half_points(color) as usize])
        };
        let stored = games.iter().take_while(|(number, _)| *number < self.store_below);
        let results =
            games.iter().map(result).collect::<Option<_>>().filter(|_| !station.halt.is_raised());
        Ok(results.map(|results| Played {
            series: self.series.clone(),
            first: self.numbers.start,
            results,
            moves: stored
                .map(|(_, board)| move_list(board.moves().iter().map(|&(_, mv)| mv)))
                .collect(),
            effort: [first.effort, second.effort],
        }))
    }

    /// Plays games a move at a time, so that one search serves them all.
    fn play_in_step(
        &self,
        numbers: &[u64],
        mut sides: [&mut Side; 2],
        station: &Station,
    ) -> Result<Vec<Board>> {
        let series = Seed::new(self.job_seed).named(&self.series);
        let seed = |number: u64| series.child(if self.paired { number / 2 } else { number });
        let mut boards: Vec<_> = numbers.iter().map(|_| Board::new(self.rules)).collect();
        sides.iter_mut().for_each(|side| side.searcher.forget());
        let mut color = Color::Black;
        while !station.halt.is_raised() && boards.iter().any(|board| board.outcome().is_none()) {
            let waiting = boards.iter().enumerate().filter(|(_, board)| board.outcome().is_none());
            let turns: Vec<_> = waiting
                .map(|(table, board)| {
                    let seed = seed(numbers[table]).child(board.moves().len() as u64);
                    Turn { table, moves: board.moves(), color, seed }
                })
                .collect();
            let (side, started) = (&mut sides[color], Instant::now());
            let choices = side.searcher.choose(side.agent, &turns, station)?;
            side.effort.microseconds += started.elapsed().as_micros() as u64;
            let tables: Vec<_> = turns.iter().map(|turn| turn.table).collect();
            for (table, choice) in tables.into_iter().zip(choices) {
                let choice = choice.expect("a game that is not over has a legal move");
                let (searches, merges) = (choice.score.is_some().into(), choice.merges.into());
                side.effort +=
                    Effort { searches, playouts: choice.playouts, merges, microseconds: 0 };
                boards[table].play(color, choice.chosen)?;
            }
            color = !color;
        }
        Ok(boards)
    }
}
