//! A run's games, as a CSV table and as SGF files.
//!
//! Games are numbered from 0, in the order in which they came to count.

use std::collections::HashMap;
use std::ops::Range;
use std::path::Path;

use super::game_numbers::GameNumbers;
use super::pages::{Output, csv_file};
use super::tidy::tables;
use crate::common::{Checkpoint, Error, Result, WorkerContext, as_text, printable_line};
use crate::engine::games::Color;
use crate::engine::play::{Effort, Games, Played, signature};
use crate::engine::sgf::{Action, Record};
use crate::kinds::shared::GameRange;
use crate::kinds::shared::Kinds;
use crate::runner::store::{LogOffset, read_log};
use crate::runner::{RUNNER_EVENTS, RunState, Start, plays_alike};

/// What an export wrote, and what it could not.
#[derive(Default)]
pub struct Exported {
    pub tables: usize,
    pub games: u64,
    pub stored: u64,
    pub replayed: u64,
    /// The number of games left out for each reason.
    pub missing: Vec<(u64, &'static str)>,
}

/// Writes games.csv, and an SGF file for each game selected, or with no selection each one stored.
/// It also writes the tables of results, and copies the run's own SGF and CSV files.
pub fn export(
    run: &Path,
    out: &Path,
    selection: Option<&GameNumbers>,
    kinds: &Kinds,
) -> Result<Exported> {
    let (ranges, state) = games_counted(run, kinds)?;
    let games: u64 = ranges.iter().map(|range| range.games.numbers.clone().count() as u64).sum();
    if let Some(highest) = selection.map(GameNumbers::highest).filter(|&highest| highest >= games) {
        return Err(Error::Input(format!(
            "there is no game {highest}: {} has {games}, numbered from 0",
            run.display()
        )));
    }
    let tables = tables(run, kinds)?;
    let output = Output::open(out, "export", &[])?;
    let tables = tables.write(&output)?;
    let mut exporter = Exporter {
        output: &output,
        selection,
        series: HashMap::new(),
        exported: Exported { tables, games, ..Exported::default() },
    };
    let mut first_number = 0;
    for range in &ranges {
        exporter.series.entry(&range.games.series).or_default().ranges.push((first_number, range));
        first_number += range.games.numbers.clone().count() as u64;
    }

    let own_signature =
        ranges.first().and_then(|range| range.games.rules.game()).map(signature).transpose()?;
    let (mut is_alike, mut failure) = (false, None);
    let read = read_log(run)?.replay(LogOffset::default(), |line| {
        match line.event {
            "start" => {
                let start: Start = line.parse()?;
                is_alike =
                    own_signature.as_ref().is_some_and(|own| plays_alike(own, &start.signature));
            }
            // Other results are not games. Damage was found by the first reading.
            "result" => {
                failure =
                    line.parse().ok().and_then(|played| exporter.take(&played, is_alike).err())
            }
            _ => {}
        }
        if failure.is_some() { Err(String::new()) } else { Ok(()) }
    });
    failure.map_or(read, Err)?;
    // A run's own files must not be listed as the export's, which the next one would remove.
    if run.canonicalize().ok() != out.canonicalize().ok() {
        for (name, text) in state.experiment.files() {
            if name.ends_with(".sgf") || name.ends_with(".csv") {
                output.write(&name, text)?;
            }
        }
    }
    output.write("games.csv", csv_file(|table| exporter.write_table(table, &ranges)))?;
    output.finish().map(|()| exporter.exported)
}

/// The games that count in a run, in the order in which they came to, and the run's state. It only reads.
fn games_counted(directory: &Path, kinds: &Kinds) -> Result<(Vec<GameRange>, RunState)> {
    let mut ranges = Vec::new();
    let state = RunState::replay(directory, &kinds.entries, &mut |line, state| {
        if !RUNNER_EVENTS.contains(&line.event) {
            ranges.extend(kinds.analyse(&*state.experiment).games_counted(Some(line))?);
        }
        Ok(())
    })?;
    ranges.extend(kinds.analyse(&*state.experiment).games_counted(None).map_err(Error::Failed)?);
    Ok((ranges, state))
}

struct Exporter<'a> {
    output: &'a Output,
    selection: Option<&'a GameNumbers>,
    series: HashMap<&'a str, ExportedSeries<'a>>,
    exported: Exported,
}

#[derive(Default)]
struct ExportedSeries<'a> {
    /// Each with the run's number for its first game.
    ranges: Vec<(u64, &'a GameRange)>,
    /// W, D or L for each game, or 0 until its line is read.
    results: Vec<u8>,
}

impl<'a> Exporter<'a> {
    /// Notes a task's results, and writes those of its games that are wanted.
    fn take(&mut self, played: &Played, plays_alike: bool) -> Result<()> {
        let mut replayed = None;
        let numbers = played.first..played.first.saturating_add(played.results.len() as u64);
        for (index, in_series) in numbers.clone().enumerate() {
            let Some((number, range)) =
                self.note(played, in_series, played.results.as_bytes()[index])
            else {
                continue;
            };
            let is_stored = index < played.moves.len();
            if !self.selection.map_or(is_stored, |selection| selection.contains(number)) {
                continue;
            }
            if !is_stored && replayed.is_none() {
                replayed = Some(play_again(&range.games, numbers.clone(), played, plays_alike)?);
            }
            match if is_stored {
                Ok(played)
            } else {
                replayed.as_ref().map_or(Ok(played), Result::as_ref)
            } {
                Ok(source) => {
                    self.write_game(number, range, source, index)?;
                    *(if is_stored {
                        &mut self.exported.stored
                    } else {
                        &mut self.exported.replayed
                    }) += 1;
                }
                Err(&reason) => {
                    match self.exported.missing.iter_mut().find(|(_, known)| *known == reason) {
                        Some((count, _)) => *count += 1,
                        None => self.exported.missing.push((1, reason)),
                    }
                }
            }
        }
        Ok(())
    }

    /// Keeps a result if it counts and is new, and then returns the game's number in the run.
    fn note(
        &mut self,
        played: &Played,
        in_series: u64,
        result: u8,
    ) -> Option<(u64, &'a GameRange)> {
        let series = self.series.get_mut(played.series.as_str())?;
        let &(first, range) =
            series.ranges.iter().find(|(_, range)| range.games.numbers.contains(&in_series))?;
        series.results.resize(series.results.len().max(in_series as usize + 1), 0);
        let kept = Some(&mut series.results[in_series as usize]).filter(|kept| **kept == 0)?;
        *kept = result;
        Some((first + in_series - range.games.numbers.start, range))
    }

    fn write_game(
        &self,
        number: u64,
        range: &GameRange,
        played: &Played,
        index: usize,
    ) -> Result<()> {
        let in_series = played.first + index as u64;
        let Some(rules) = range.games.rules.board() else {
            return self
                .output
                .write(&format!("game-{number:06}.gtp"), gtp_record(range, played, index));
        };
        let moves = rules.parse_game(&played.moves[index])?.into_iter().enumerate();
        let forfeit = played.forfeits.iter().find(|forfeit| forfeit.game == in_series);
        let forfeit = forfeit
            .map(|forfeit| format!("; {} {}", range.names[forfeit.player % 2], forfeit.cause));
        let record = Record {
            names: by_color(range, in_series).map(|name| Some(name.to_owned())),

            result: played.endings.get(index).cloned(),
            comment: Some(format!(
                "Game {in_series} of series {}{}",
                played.series,
                forfeit.unwrap_or_default()
            )),
            steps: moves
                .map(|(ply, (color, mv))| Action { color, mv, is_setup: ply < rules.handicap })
                .collect(),
            ..Record::under(rules)
        };
        self.output.write(&format!("game-{number:06}.sgf"), record.to_string())
    }

    fn write_table(
        &self,
        table: &mut csv::Writer<Vec<u8>>,
        ranges: &[GameRange],
    ) -> csv::Result<()> {
        table.write_record(["game", "series", "game_in_series", "black", "white", "winner"])?;
        let games = ranges
            .iter()
            .flat_map(|range| range.games.numbers.clone().map(move |in_series| (range, in_series)));
        for (number, (range, in_series)) in games.enumerate() {
            let series = range.games.series.as_str();
            let winner = match (self.series[series].results.get(in_series as usize), in_series % 2)
            {
                (Some(b'W'), 0) | (Some(b'L'), 1) => "black",
                (Some(b'W' | b'L'), _) => "white",
                (Some(b'D'), _) => "draw",
                _ => "",
            };
            let [black, white] = by_color(range, in_series).map(as_text);
            table.serialize((number, as_text(series), in_series, black, white, winner))?;
        }
        Ok(())
    }
}

/// A task's games played again with their moves kept, or why they cannot be.
fn play_again(
    like: &Games,
    numbers: Range<u64>,
    logged: &Played,
    plays_alike: bool,
) -> Result<Result<Played, &'static str>> {
    const OTHER_BUILD: &str =
        "they were not stored, and were played by a build that plays differently from this one";
    if !like.is_reproducible() {
        return Ok(Err("they were not stored, and depended on timing, so they cannot be replayed"));
    }
    if !plays_alike {
        return Ok(Err(OTHER_BUILD));
    }
    let again = Games { store_below: u64::MAX, ..like.part(numbers.clone()) };
    // A range has only its own openings, and a task may reach past it.
    let pairs = |numbers: &Range<u64>| numbers.start / 2..numbers.end.div_ceil(2);
    let (known, wanted) = (pairs(&like.numbers), pairs(&numbers));
    if !like.openings.is_empty() && (wanted.start < known.start || wanted.end > known.end) {
        return Ok(Err("they were not stored, and the openings of their task are not all known"));
    }
    let again = again.play(&WorkerContext::alone(1), &mut Checkpoint::none())?;
    Ok(again
        .filter(|again| is_as_logged(again, logged))
        .ok_or("they were not stored, and when they are played again they differ from the log"))
}

/// Whether a task that was played again agrees with all that the seed fixes in its line of the log.
fn is_as_logged(again: &Played, logged: &Played) -> bool {
    let work = |played: &Played| {
        played.effort.map(|Effort { searches, playouts, .. }| (searches, playouts))
    };
    (&again.series, again.first, &again.results) == (&logged.series, logged.first, &logged.results)
        && again.moves.starts_with(&logged.moves)
        && again.endings.starts_with(&logged.endings)
        && logged.digest.map_or(work(again) == work(logged), |digest| again.digest == Some(digest))
}

/// SGF has no way to write the moves of an external game. These commands replay them on its referee.
fn gtp_record(range: &GameRange, played: &Played, index: usize) -> String {
    let [black, white] = by_color(range, played.first + index as u64).map(printable_line);
    let ending = played.endings.get(index).map_or("?", String::as_str);
    let words = Vec::from_iter(played.moves[index].split_whitespace());
    let plays: String = words.chunks(2).map(|mv| format!("play {}\n", mv.join(" "))).collect();
    format!("# Black: {black}\n# White: {white}\n# Result: {ending}\nclear_board\n{plays}")
}

fn by_color(range: &GameRange, in_series: u64) -> [&str; 2] {
    [Color::Black, Color::White]
        .map(|color| range.names[(in_series as usize + color as usize) % 2].as_str())
}
