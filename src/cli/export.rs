//! `gridrace export`.

use std::path::{Path, PathBuf};

use super::terminal::print;
use crate::common::config::Input;
use crate::common::{Error, Result};
use crate::engine::model::{MAX_MODEL_BYTES, Model};
use crate::engine::play::champions_model;
use crate::kinds::all_kinds;
use crate::reports::{GameNumbers, export, export_model, export_tables};
use crate::runner::store::SweepIndex;

#[derive(clap::Args)]
pub struct Arguments {
    /// The directory of a run, or of a sweep for its tables alone; or a model, as a file or a champion's name
    #[arg(value_name = "DIR")]
    run: PathBuf,
    /// Where to write the tables and the SGF files
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// The games to write as SGF, from 0, as in 0-9,25 or all [default: those whose moves are stored]
    #[arg(long, value_name = "RANGE")]
    games: Option<GameNumbers>,
    /// Write those games as positions and targets for NumPy, and not as SGF
    #[arg(long)]
    samples: bool,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let Arguments { run, out, games, samples } = arguments;
    let (kinds, wants_games) = (all_kinds(), games.is_some() || *samples);
    if let Some(model) = model_at(run)? {
        if wants_games {
            return Err(Error::Input(format!(
                "{} is a model, and has no games; --games and --samples need a run",
                run.display()
            )));
        }
        export_model(&model, out)?;
        return print(&format!("wrote model.safetensors to {}", out.display()));
    } else if !wants_games && SweepIndex::read(run)?.is_some() {
        return print(&format!(
            "wrote {} tables to {}",
            export_tables(run, out, &kinds)?,
            out.display()
        ));
    }
    let exported = export(run, out, games.as_ref(), *samples, &kinds)?;
    let (tables, out, files) =
        (exported.tables, out.display(), exported.stored + exported.replayed);
    let Some(games) = exported.games else {
        return print(&format!(
            "wrote {tables} tables to {out}; log_result.csv has the evaluations"
        ));
    };
    let files = if *samples {
        format!("{} samples from {files} games", exported.samples)
    } else {
        format!("{files} SGF files")
    };
    let model = if exported.has_a_model { "model.safetensors, " } else { "" };
    print(&format!(
        "wrote {model}{tables} tables of results, a table of {games} games and {files} ({} replayed) to {out}",
        exported.replayed
    ))?;
    let missing: Vec<_> = exported
        .missing
        .iter()
        .map(|(count, reason)| format!("{count} games are left out: {reason}"))
        .collect();
    if missing.is_empty() { Ok(()) } else { Err(Error::Failed(missing.join("\n"))) }
}

/// The model that `name` stands for, unless it is a directory or nothing.
fn model_at(name: &Path) -> Result<Option<Model>> {
    let file = match champions_model(name).filter(|_| !name.is_dir()) {
        Some(champion) => champion,
        None if name.is_file() => Input::read_up_to(name, MAX_MODEL_BYTES)?,
        None => return Ok(None),
    };
    let unknown = || {
        Error::Input(format!(
            "{}: this is neither a run's directory nor a model such as a run's model.json",
            name.display()
        ))
    };
    Model::read(&file, Model::game_in(&file).ok_or_else(unknown)?).map(Some)
}
