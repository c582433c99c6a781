//! A run's games, as a CSV table, and as SGF files or as samples.
//!
//! Games are numbered from 0, in the order in which they came to count.

use std::ops::Range;
use std::path::Path;

use serde_json::Map;

use super::analysable::Kinds;
use super::counted_games::{CountedGames, Gathering};
use super::game_numbers::GameNumbers;
use super::pages::{Output, csv_file};
use super::parsed_log::ParsedLog;
use super::samples::SampleFiles;
use super::tidy::Tables;
use crate::common::{Checkpoint, Error, Result, Unit, WorkerContext, as_text, printable_line};
use crate::engine::games::Color;
use crate::engine::model::Model;
use crate::engine::play::{Effort, GameRange, Games, Played};
use crate::engine::sgf::{Action, Record};
use crate::runner::plays_alike;

const MODEL_FILE: &str = "model.safetensors";

/// What an export wrote, and what it could not.
#[derive(Default)]
pub struct Exported {
    pub tables: usize,
    /// `None` for a run that counts something else.
    pub games: Option<u64>,
    pub stored: u64,
    pub replayed: u64,
    pub samples: usize,
    pub has_a_model: bool,
    /// The number of games left out for each reason.
    pub missing: Vec<(u64, &'static str)>,
}

impl Exported {
    fn leave_out(&mut self, reason: &'static str) {
        match self.missing.iter_mut().find(|(_, known)| *known == reason) {
            Some((count, _)) => *count += 1,
            None => self.missing.push((1, reason)),
        }
    }
}

/// Writes games.csv, and an SGF file for each game selected, or with no selection each one stored.
/// With `as_samples`, their positions take the place of those files.
/// It also writes the tables of results and any trained model, and copies the run's own SGF and CSV files.
pub fn export(
    run: &Path,
    out: &Path,
    selection: Option<&GameNumbers>,
    as_samples: bool,
    kinds: &Kinds,
) -> Result<Exported> {
    let mut gathering = Gathering::new(out, selection.is_some());
    let log = ParsedLog::read(run, kinds, |line, state| gathering.take(Some(line), state))?;
    gathering.take(None, &log.state).map_err(Error::Failed)?;
    let (counted, tasks) = gathering.finish()?;
    let games = counted.count;
    if let Some(highest) = selection.map(GameNumbers::highest).filter(|&highest| highest >= games) {
        return Err(Error::Input(format!(
            "there is no game {highest}: {} has {games}, numbered from 0",
            run.display()
        )));
    }
    let mut tables = Tables::default();
    tables.add_run(&log, &Map::new());
    let output = Output::open(out, "export", &[])?;
    let games = (log.state.experiment.unit() == Unit::GAME).then_some(games);
    let mut exported = Exported { tables: tables.write(&output)?, games, ..Exported::default() };
    if games.is_none() {
        return output.finish().map(|()| exported);
    }

    if let Some(model) = log.state.experiment.model() {
        output.write(MODEL_FILE, model.safetensors())?;
        exported.has_a_model = true;
    }
    let mut samples = SampleFiles::new(&output);
    let mut write_game =
        |number, range: &GameRange, played: &Played, index| match range.games.rules.board() {
            _ if !as_samples => write_game(&output, number, range, played, index),
            Some(rules) => samples.add(range.games.studied(played, index), rules),
            None => Err(Error::Input("an external game has no features, and so no samples".into())),
        };

    let own_signature = log.state.experiment.signature(&log.state.job.public_root())?;
    for task in tasks {
        let (task, mut replayed) = (task?, None);
        let start = task.start.checked_sub(1).and_then(|place| log.starts.get(place as usize));
        let is_alike =
            start.is_some_and(|(start, _)| plays_alike(&own_signature, &start.signature));
        for (index, number, range) in counted.of(&task) {
            let is_stored = index < task.played.moves.len();
            if !selection.map_or(is_stored, |selection| selection.contains(number)) {
                continue;
            } else if is_stored {
                write_game(number, range, &task.played, index)?;
                exported.stored += 1;
                continue;
            }
            let again = match &replayed {
                Some(again) => again,
                None => replayed.insert(play_again(&range.games, &task.played, is_alike)?),
            };
            match again {
                Ok(again) => {
                    write_game(number, range, again, index)?;
                    exported.replayed += 1;
                }
                Err(reason) => exported.leave_out(reason),
            }
        }
    }
    exported.samples = samples.finish()?;
    // A run's own files must not be listed as the export's, which the next one would remove.
    if run.canonicalize().ok() != out.canonicalize().ok() {
        for (name, text) in log.state.experiment.files() {
            if name.ends_with(".sgf") || name.ends_with(".csv") {
                output.write(&name, text)?;
            }
        }
    }
    output.write("games.csv", csv_file(|table| write_table(table, &counted)))?;
    output.finish().map(|()| exported)
}

/// Writes a model that no run is named for.
pub fn export_model(model: &Model, out: &Path) -> Result<()> {
    let output = Output::open(out, "export", &[])?;
    output.write(MODEL_FILE, model.safetensors())?;
    output.finish()
}

fn write_game(
    output: &Output,
    number: u64,
    range: &GameRange,
    played: &Played,
    index: usize,
) -> Result<()> {
    let in_series = played.first + index as u64;
    let Some(rules) = range.games.rules.board() else {
        return output.write(&format!("game-{number:06}.gtp"), gtp_record(range, played, index));
    };
    let moves = rules.parse_game(&played.moves[index])?.into_iter().enumerate();
    let forfeit = played.forfeits.iter().find(|forfeit| forfeit.game == in_series);
    let forfeit =
        forfeit.map(|forfeit| format!("; {} {}", range.names[forfeit.player % 2], forfeit.cause));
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
    output.write(&format!("game-{number:06}.sgf"), record.to_string())
}

fn write_table(table: &mut csv::Writer<Vec<u8>>, counted: &CountedGames) -> csv::Result<()> {
    table.write_record(["game", "series", "game_in_series", "black", "white", "winner"])?;
    for (number, (range, in_series, result)) in counted.all().enumerate() {
        let winner = match (result, in_series % 2) {
            (Some(b'W'), 0) | (Some(b'L'), 1) => "black",
            (Some(b'W' | b'L'), _) => "white",
            (Some(b'D'), _) => "draw",
            _ => "",
        };
        let [black, white] = by_color(range, in_series).map(as_text);
        table.serialize((number, as_text(&range.games.series), in_series, black, white, winner))?;
    }
    Ok(())
}

/// A task's games played again with their moves kept, or why they cannot be.
fn play_again(
    like: &Games,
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
    let numbers = logged.first..logged.first.saturating_add(logged.results.len() as u64);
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
