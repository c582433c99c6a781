//! `gridrace report`.

use std::path::PathBuf;

use super::terminal::print;
use crate::common::Result;
use crate::kinds::all_kinds;
use crate::reports::Reporting;

#[derive(clap::Args)]
pub struct Arguments {
    /// Directories of runs or sweeps
    #[arg(value_name = "DIR", required = true)]
    runs: Vec<PathBuf>,
    /// Where to write index.html and the figures
    #[arg(long, value_name = "DIR", default_value = "report")]
    out: PathBuf,
    /// The player whose Elo is 0, in every match [default: each job's match.anchor]
    #[arg(long, value_name = "NAME")]
    anchor: Option<String>,
    /// Keep the page fresh until every run is finished
    #[arg(long)]
    watch: bool,
    /// Print the data of each run's figures as JSON, and write no file
    #[arg(long, conflicts_with_all = ["out", "watch"])]
    json: bool,
}

pub fn run(Arguments { runs, out, anchor, watch, json }: &Arguments) -> Result<()> {
    let reporting = Reporting { directories: runs, anchor: anchor.as_deref(), kinds: &all_kinds() };
    if *json {
        return print(&reporting.data()?.to_string());
    }
    reporting.write(out, *watch, &|page| print(&format!("wrote {}", page.display())))
}
