//! The games that count in a run, gathered in one reading of its log.
//!
//! A game has its number in the run only once a decision rests on it, or the log has ended. Until then its
//! result waits in memory, as a byte, and its task waits in a temporary file.
//!
//! A start with new players begins an *era*. The experiment then forgets its results, and plays the same
//! series and numbers again. So a decision rests on the first result of each game in its own era.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Seek, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::analysable::Analysable;
use crate::common::{Error, Result};
use crate::engine::play::{GameRange, Played};
use crate::runner::store::Line;
use crate::runner::{RUNNER_EVENTS, RunState};

/// Results are kept in blocks, so that a damaged number of a game cannot take all memory.
const BLOCK: u64 = 64;

#[derive(Default)]
pub struct CountedGames {
    /// In the order in which they came to count.
    ranges: Vec<CountedRange>,
    /// By era and name.
    series: HashMap<(u64, String), SeriesOfEra>,
    pub count: u64,
}

struct CountedRange {
    range: GameRange,
    era: u64,
    /// The run's number for its first game.
    first: u64,
}

#[derive(Default)]
struct SeriesOfEra {
    /// Places among the ranges of the run.
    ranges: Vec<usize>,
    /// W, D or L for each game, or 0 until its line is read.
    results: HashMap<u64, [u8; BLOCK as usize]>,
}

/// A result of games, as it waits.
#[derive(Serialize, Deserialize)]
pub struct LoggedTask {
    pub played: Played,
    /// The start that logged it, from 1.
    pub start: u64,
    era: u64,
    /// Those of its games that had a result already.
    repeated: Vec<u64>,
}

/// Follows a log line by line.
pub struct Gathering {
    games: CountedGames,
    /// The latest start that had new players, or 0.
    era: u64,
    /// Whether the tasks without stored moves are wanted too.
    keeps_all: bool,
    /// A failure is kept for the end, since it is no fault of the line at hand.
    spool: io::Result<BufWriter<File>>,
}

impl Gathering {
    /// The temporary file goes where the games will if it can, since /tmp may be small or in memory.
    pub fn new(out: &Path, keeps_all: bool) -> Self {
        let folder = out.ancestors().find(|folder| folder.is_dir()).unwrap_or(Path::new("."));
        let spool = tempfile::tempfile_in(folder).or_else(|_| tempfile::tempfile());
        Self { games: CountedGames::default(), era: 0, keeps_all, spool: spool.map(BufWriter::new) }
    }

    /// Takes a line, or the end of the log, with the state before it.
    pub fn take(
        &mut self,
        line: Option<&Line>,
        state: &RunState<dyn Analysable>,
    ) -> Result<(), String> {
        let start = state.history.starts;
        if state.history.latest.has_new_players {
            self.era = start;
        }
        match line {
            // Other results are not games. The experiment finds any damage.
            Some(line) if line.event == "result" => {
                if let Ok(played) = line.parse() {
                    let repeated = self.games.record(self.era, &played);
                    self.keep(&LoggedTask { played, start, era: self.era, repeated });
                }
            }
            Some(line) if RUNNER_EVENTS.contains(&line.event) => {}
            decision => {
                for range in state.experiment.games_counted(decision)? {
                    self.games.add(self.era, range);
                }
            }
        }
        Ok(())
    }

    fn keep(&mut self, task: &LoggedTask) {
        if (self.keeps_all || !task.played.moves.is_empty())
            && let Ok(spool) = &mut self.spool
            && let Err(cause) = serde_json::to_writer(&mut *spool, task)
                .map_err(io::Error::from)
                .and_then(|()| writeln!(spool))
        {
            self.spool = Err(cause);
        }
    }

    /// The games, and the tasks that were kept, in the order of the log.
    pub fn finish(self) -> Result<(CountedGames, impl Iterator<Item = Result<LoggedTask>>)> {
        let failed = |cause: io::Error| {
            Error::Failed(format!("cannot keep the games in a temporary file: {cause}"))
        };
        let mut file = self.spool.and_then(|spool| Ok(spool.into_inner()?)).map_err(failed)?;
        file.rewind().map_err(failed)?;
        let task = move |line: io::Result<String>| {
            line.and_then(|line| Ok(serde_json::from_str(&line)?)).map_err(failed)
        };
        Ok((self.games, BufReader::new(file).lines().map(task)))
    }
}

impl CountedGames {
    /// Returns those of the games that have a result already, which stands.
    fn record(&mut self, era: u64, played: &Played) -> Vec<u64> {
        let series = self.series.entry((era, played.series.clone())).or_default();
        let mut repeated = Vec::new();
        for (game, result) in (played.first..u64::MAX).zip(played.results.bytes()) {
            let block = series.results.entry(game / BLOCK).or_insert([0; BLOCK as usize]);
            match &mut block[(game % BLOCK) as usize] {
                kept @ 0 => *kept = result,
                _ => repeated.push(game),
            }
        }
        repeated
    }

    fn add(&mut self, era: u64, range: GameRange) {
        let (series, first) = (range.games.series.clone(), self.count);
        self.series.entry((era, series)).or_default().ranges.push(self.ranges.len());
        self.count += range.games.numbers.clone().count() as u64;
        self.ranges.push(CountedRange { range, era, first });
    }

    /// In the order of their numbers: each game's range, its number in the series, and its result.
    pub fn all(&self) -> impl Iterator<Item = (&GameRange, u64, Option<u8>)> {
        self.ranges.iter().flat_map(|CountedRange { range, era, .. }| {
            let results = &self.series[&(*era, range.games.series.clone())].results;
            range.games.numbers.clone().map(move |game| {
                let block = results.get(&(game / BLOCK));
                (range, game, block.map(|block| block[(game % BLOCK) as usize]))
            })
        })
    }

    /// Those of a task that count: each game's place in the task, its number in the run, and its range.
    pub fn of(&self, task: &LoggedTask) -> Vec<(usize, u64, &GameRange)> {
        let LoggedTask { played, era, repeated, .. } = task;
        let series = &self.series[&(*era, played.series.clone())];
        let games = (0..played.results.len()).zip(played.first..u64::MAX);
        let counted =
            games.filter(|(_, game)| !repeated.contains(game)).filter_map(|(index, game)| {
                let mut ranges = series.ranges.iter().map(|&place| &self.ranges[place]);
                let CountedRange { range, first, .. } =
                    ranges.find(|counted| counted.range.games.numbers.contains(&game))?;
                Some((index, first + game - range.games.numbers.start, range))
            });
        counted.collect()
    }
}
