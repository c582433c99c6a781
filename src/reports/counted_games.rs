//! The games that count in a run: who played each, how it ended, and where the log has it.
//!
//! A game has its number in the run only once a decision rests on it, or the log has ended. Until then its
//! result waits, as a byte.
//!
//! A start with new players begins an *era*. The experiment then forgets its results, and plays the same
//! series and numbers again. So a decision rests on the first result of each game in its own era.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::ops::Range;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::common::{Error, Result};
use crate::engine::games::Color;
use crate::engine::play::{Agent, Contestant, GameRange, Games, Played, Ruleset};
use crate::runner::store::{LogOffset, read_log};

/// Results are kept in blocks, so that a damaged number of a game cannot take all memory.
const BLOCK: u64 = 64;
/// As many as a match may have.
const MOST_AGENTS: usize = 64;

#[derive(Default)]
pub struct CountedGames {
    /// In the order in which they came to count.
    pub ranges: Vec<CountedRange>,
    /// By era and name.
    series: HashMap<(u64, String), Series>,
    /// By the `id` of their series, and their place in it.
    blocks: BTreeMap<(usize, u64), Block>,
    pub count: u64,
    /// There are none until a game counts.
    pub rules: Option<Ruleset>,
    /// The built-in players that have played last, by name. The latest comes first.
    pub agents: VecDeque<(String, Agent)>,
}

pub struct CountedRange {
    pub era: u64,
    pub series: String,
    pub numbers: Range<u64>,
    pub names: [String; 2],
    /// All that it takes to play them again. That is large, so it is kept only on request.
    pub games: Option<Box<Games>>,
    /// The run's number for its first game.
    first: u64,
    series_id: usize,
}

struct Series {
    id: usize,
    /// Places among the ranges of the run.
    ranges: Vec<usize>,
}

struct Block {
    /// For each game: W, D or L with its flags, or 0 until its line is read.
    marks: [u8; BLOCK as usize],
    /// Where the log first has one of them, and the start that logged it.
    after: (LogOffset, u64),
}

/// The bits of a mark that none of its letters uses.
const IS_FORFEIT: u8 = 0x20;
const IS_STORED: u8 = 0x80;

#[derive(Clone, Copy)]
pub struct CountedGame<'a> {
    pub range: &'a CountedRange,
    pub in_series: u64,
    mark: u8,
}

/// A result of games, as the log has it.
#[derive(Serialize, Deserialize)]
pub struct LoggedTask {
    pub played: Played,
    /// The start that logged it, from 1.
    pub start: u64,
}

impl CountedGames {
    /// Takes the line that comes `after` that place. Returns those of its games that have a result already, which stands.
    pub(super) fn record(&mut self, era: u64, task: &LoggedTask, after: LogOffset) -> Vec<u64> {
        let (LoggedTask { played, start }, mut repeated) = (task, Vec::new());
        let id = self.series_of(era, &played.series).id;
        for (index, (game, result)) in
            (played.first..u64::MAX).zip(played.results.bytes()).enumerate()
        {
            let empty = || Block { marks: [0; BLOCK as usize], after: (after, *start) };
            let flag = |flag: u8, is_set: bool| if is_set { flag } else { 0 };
            let forfeit =
                flag(IS_FORFEIT, played.forfeits.iter().any(|forfeit| forfeit.game == game));
            match &mut self.blocks.entry((id, game / BLOCK)).or_insert_with(empty).marks
                [(game % BLOCK) as usize]
            {
                mark @ 0 => *mark = result | forfeit | flag(IS_STORED, index < played.moves.len()),
                _ => repeated.push(game),
            }
        }
        repeated
    }

    pub(super) fn add(
        &mut self,
        era: u64,
        GameRange { games, names }: GameRange,
        keeps_games: bool,
    ) {
        self.rules.get_or_insert_with(|| games.rules.clone());
        for (name, player) in names.iter().zip(&games.players).rev() {
            // A screen's players have other weights in each game.
            let Contestant::BuiltIn(agent @ Agent { perturbation: None, .. }) = player else {
                continue;
            };
            self.agents.retain(|(other, _)| other != name);
            self.agents.push_front((name.clone(), agent.clone()));
            self.agents.truncate(MOST_AGENTS);
        }
        let (place, first) = (self.ranges.len(), self.count);
        let own = self.series_of(era, &games.series);
        own.ranges.push(place);
        let (series_id, series, numbers) = (own.id, games.series.clone(), games.numbers.clone());
        self.count += numbers.clone().count() as u64;
        let games = keeps_games.then(|| games.into());
        self.ranges.push(CountedRange { era, series, numbers, names, games, first, series_id });
    }

    fn series_of(&mut self, era: u64, name: &str) -> &mut Series {
        let id = self.series.len();
        self.series.entry((era, name.into())).or_insert(Series { id, ranges: Vec::new() })
    }

    /// Those of a range, from the run's game `from` on.
    pub fn games_of<'a>(
        &'a self,
        range: &'a CountedRange,
        from: u64,
    ) -> impl Iterator<Item = CountedGame<'a>> {
        let first = range.numbers.start.saturating_add(from.saturating_sub(range.first));
        let mut block = None;
        (first..range.numbers.end).map(move |in_series| {
            if in_series == first || in_series % BLOCK == 0 {
                block = self.blocks.get(&(range.series_id, in_series / BLOCK));
            }
            let mark = block.map_or(0, |block| block.marks[(in_series % BLOCK) as usize]);
            CountedGame { range, in_series, mark }
        })
    }

    pub fn find(&self, era: u64, series: &str, in_series: u64) -> Option<CountedGame<'_>> {
        let mut ranges =
            self.series.get(&(era, series.into()))?.ranges.iter().map(|&place| &self.ranges[place]);
        let range = ranges.find(|range| range.numbers.contains(&in_series))?;
        self.games_of(range, range.first + in_series - range.numbers.start).next()
    }

    /// Reads the line of one of its games again, from the log of the run in `directory`.
    pub fn task_of(&self, game: CountedGame, directory: &Path) -> Result<LoggedTask> {
        let absent = || {
            Error::Input(format!(
                "the log of {} does not have game {}",
                directory.display(),
                game.number()
            ))
        };
        let block = self.blocks.get(&(game.range.series_id, game.in_series / BLOCK));
        let ((after, mut start), mut found) =
            (block.filter(|_| game.mark != 0).ok_or_else(absent)?.after, None);
        let ended = read_log(directory)?.replay(after, |line| {
            start += u64::from(line.event == "start");
            let has_it = |played: &Played| {
                played.series == game.range.series && game.index_in(played).is_some()
            };
            found = (line.event == "result").then(|| line.parse().ok()).flatten().filter(has_it);
            if found.is_some() { Err(String::new()) } else { Ok(()) }
        });
        found
            .map(|played| LoggedTask { played, start })
            .ok_or_else(|| ended.err().unwrap_or_else(absent))
    }
}

impl<'a> CountedGame<'a> {
    /// In the run.
    pub fn number(self) -> u64 {
        self.range.first + self.in_series - self.range.numbers.start
    }

    /// Its place among the games of a task of its series.
    pub fn index_in(self, played: &Played) -> Option<usize> {
        let index = usize::try_from(self.in_series.checked_sub(played.first)?).ok();
        index.filter(|&index| index < played.results.len())
    }

    /// Black's and White's.
    pub fn names(self) -> [&'a str; 2] {
        [Color::Black, Color::White]
            .map(|color| self.range.names[(self.in_series as usize + color as usize) % 2].as_str())
    }

    /// `black`, `white` or `draw`; or nothing, if the log lacks it.
    pub fn winner(self) -> &'static str {
        match (self.mark & !(IS_FORFEIT | IS_STORED), self.in_series % 2) {
            (b'W', 0) | (b'L', 1) => "black",
            (b'W' | b'L', _) => "white",
            (b'D', _) => "draw",
            _ => "",
        }
    }

    pub fn is_forfeit(self) -> bool {
        self.mark & IS_FORFEIT != 0
    }

    pub fn is_stored(self) -> bool {
        self.mark & IS_STORED != 0
    }
}
