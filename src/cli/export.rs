//! `gridrace export`.

use std::path::PathBuf;

use super::terminal::print;
use crate::common::{Error, Result};
use crate::kinds::all_kinds;
use crate::reports::{GameNumbers, export, export_tables};
use crate::runner::store::SweepIndex;

#[derive(clap::Args)]
pub struct Arguments {
    /// The directory of a run, or of a sweep for its tables alone
    #[arg(value_name = "DIR")]
    run: PathBuf,
    /// Where to write the tables and the SGF files
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// The games to write as SGF, from 0, as in 0-9,25 or all [default: those whose moves are stored]
    #[arg(long, value_name = "RANGE")]
    games: Option<GameNumbers>,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let Arguments { run, out, games } = arguments;
    let kinds = all_kinds();
    if games.is_none() && SweepIndex::read(run)?.is_some() {
        return print(&format!(
            "wrote {} tables to {}",
            export_tables(run, out, &kinds)?,
            out.display()
        ));
    }
    let exported = export(run, out, games.as_ref(), &kinds)?;
    let (tables, out, files) =
        (exported.tables, out.display(), exported.stored + exported.replayed);
    print(&format!(
        "wrote {tables} tables of results, a table of {} games and {files} SGF files ({} replayed) to {out}",
        exported.games, exported.replayed
    ))?;
    let missing: Vec<_> = exported
        .missing
        .iter()
        .map(|(count, reason)| format!("{count} games are left out: {reason}"))
        .collect();
    if missing.is_empty() { Ok(()) } else { Err(Error::Failed(missing.join("\n"))) }
}
