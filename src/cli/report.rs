//! `gridrace report`.

use std::path::PathBuf;

use super::print;
use crate::error::Result;
use crate::report::report;

#[derive(clap::Args)]
pub struct Arguments {
    /// Directories of runs or sweeps
    #[arg(value_name = "DIR", required = true)]
    runs: Vec<PathBuf>,
    /// Where to write index.html and the figures
    #[arg(long, value_name = "DIR", default_value = "report")]
    out: PathBuf,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    print(&format!("wrote {}", report(&arguments.runs, &arguments.out)?.display()))
}
