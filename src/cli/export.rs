//! `gridrace export`.

use std::path::PathBuf;

use super::print;
use crate::error::{Error, Result};
use crate::report::{Selection, export};

#[derive(clap::Args)]
pub struct Arguments {
    /// The run directory
    #[arg(value_name = "DIR")]
    run: PathBuf,
    /// Where to write games.csv and the SGF files
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// The games to write as SGF, from 0, as in 0-9,25 or all [default: those whose moves are stored]
    #[arg(long, value_name = "RANGE")]
    games: Option<Selection>,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let exported = export(&arguments.run, &arguments.out, arguments.games.as_ref())?;
    let (out, files) = (arguments.out.display(), exported.stored + exported.replayed);
    print(&format!(
        "wrote a table of {} games and {files} SGF files ({} replayed) to {out}",
        exported.games, exported.replayed
    ))?;
    let missing: Vec<_> = exported
        .missing
        .iter()
        .map(|(count, reason)| format!("{count} games are left out: {reason}"))
        .collect();
    if missing.is_empty() { Ok(()) } else { Err(Error::Failed(missing.join("\n"))) }
}
