//! `gridrace set`.

use std::path::PathBuf;

use super::terminal::print;
use crate::common::Result;
use crate::kinds::all_kinds;
use crate::runner::{Status, set_budgets};

#[derive(clap::Args)]
pub struct Arguments {
    /// The directory of a run or a sweep
    #[arg(value_name = "DIR")]
    directory: PathBuf,
    /// A budget, as in match.games=4000; or a match's next player, as in 'players.2={name="new", playouts=800}'
    #[arg(value_name = "KEY=VALUE", required = true)]
    assignments: Vec<String>,
}

pub fn run(Arguments { directory, assignments }: &Arguments) -> Result<()> {
    let kinds = all_kinds().entries;
    let mut lines = set_budgets(directory, assignments, &kinds)?;
    let status = Status::of(directory, &kinds)?;
    let next = match (status.is_alive(), status.is_finished()) {
        (true, _) => "its jobs take that within seconds",
        (_, true) => "it is finished; its budgets have no room for another step",
        _ => "no job is working on it; start or submit one as before",
    };
    lines.push(next.into());
    print(&lines.join("\n"))
}
