//! A run's games, as a CSV table, and as SGF files or as samples.
//!
//! Games are numbered from 0, in the order in which they came to count.

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Seek, Write};
use std::path::Path;

use serde_json::Map;

use super::analysable::Kinds;
use super::counted_games::{CountedGame, CountedGames, LoggedTask};
use super::game_numbers::GameNumbers;
use super::game_record::GameRecord;
use super::gathering::gather;
use super::pages::{Output, csv_file};
use super::replay::{play_again, starts_like_this_build};
use super::samples::SampleFiles;
use super::tidy::Tables;
use crate::common::{Error, Halt, Result, Unit, as_text};
use crate::engine::model::Model;
use crate::engine::play::{Games, Played};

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
    let mut spool = Spool::near(out);
    let (log, counted) = gather(run, kinds, &|_| true, &mut |task, era, repeated| {
        if selection.is_some() || !task.played.moves.is_empty() {
            spool.keep(&(task, era, repeated));
        }
    })?;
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
        |game: CountedGame, like: &Games, played: &Played, index| match like.rules.board() {
            _ if !as_samples => {
                let file =
                    GameRecord::of(game, Some(&like.rules), played).map(|record| record.file());
                file.transpose()?.map_or(Ok(()), |(name, text)| output.write(&name, text))
            }
            Some(rules) => samples.add(like.studied(played, index), rules),
            None => Err(Error::Input("an external game has no features, and so no samples".into())),
        };

    let starts_alike = starts_like_this_build(&log)?;
    for task in spool.tasks()? {
        let ((task, era, repeated), mut replayed) = (task?, None);
        for (index, in_series) in (0..task.played.results.len()).zip(task.played.first..u64::MAX) {
            let game = counted
                .find(era, &task.played.series, in_series)
                .filter(|_| !repeated.contains(&in_series));
            let Some((game, like)) = game.and_then(|game| Some((game, game.range.games.as_ref()?)))
            else {
                continue;
            };
            if !selection.map_or(game.is_stored(), |selection| selection.contains(game.number())) {
                continue;
            } else if game.is_stored() {
                write_game(game, like, &task.played, index)?;
                exported.stored += 1;
                continue;
            }
            let again = match &replayed {
                Some(again) => again,
                None => replayed.insert(play_again(like, &task, &starts_alike, &Halt::default())?),
            };
            match again {
                Ok(again) => {
                    write_game(game, like, again, index)?;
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

fn write_table(table: &mut csv::Writer<Vec<u8>>, counted: &CountedGames) -> csv::Result<()> {
    table.write_record(["game", "series", "game_in_series", "black", "white", "winner"])?;
    for game in counted.ranges.iter().flat_map(|range| counted.games_of(range, 0)) {
        let ([black, white], series) = (game.names().map(as_text), as_text(&game.range.series));
        table.serialize((game.number(), series, game.in_series, black, white, game.winner()))?;
    }
    Ok(())
}

/// A task with its era, and those of its games that had a result already.
type Spooled = (LoggedTask, u64, Vec<u64>);

/// A temporary file in which tasks wait until their games have numbers. A failure is kept for the end, since it is no
/// fault of the line at hand.
struct Spool(io::Result<BufWriter<File>>);

impl Spool {
    /// It goes where the games will if it can, since /tmp may be small or in memory.
    fn near(out: &Path) -> Self {
        let folder = out.ancestors().find(|folder| folder.is_dir()).unwrap_or(Path::new("."));
        Self(tempfile::tempfile_in(folder).or_else(|_| tempfile::tempfile()).map(BufWriter::new))
    }

    fn keep(&mut self, task: &Spooled) {
        if let Ok(file) = &mut self.0
            && let Err(cause) = serde_json::to_writer(&mut *file, task)
                .map_err(io::Error::from)
                .and_then(|()| writeln!(file))
        {
            self.0 = Err(cause);
        }
    }

    /// In the order of the log.
    fn tasks(self) -> Result<impl Iterator<Item = Result<Spooled>>> {
        let failed = |cause: io::Error| {
            Error::Failed(format!("cannot keep the games in a temporary file: {cause}"))
        };
        let mut file = self.0.and_then(|spool| Ok(spool.into_inner()?)).map_err(failed)?;
        file.rewind().map_err(failed)?;
        let task = move |line: io::Result<String>| {
            line.and_then(|line| Ok(serde_json::from_str(&line)?)).map_err(failed)
        };
        Ok(BufReader::new(file).lines().map(task))
    }
}
