//! `gridrace example`.

use super::terminal::print;
use crate::common::{Error, Result};

macro_rules! jobs {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("../../jobs/", $name, ".toml")))),*] };
}

/// Each file's first line says what it is.
const EXAMPLES: &[(&str, &str)] = &jobs![
    "quickstart",
    "mine",
    "screen",
    "ablation",
    "report",
    "candidates",
    "merged-race",
    "match",
    "merged-match",
    "go-rbgp",
    "gnugo",
    "katago",
    "pachi",
    "mohex",
    "round-robin",
    "sprt",
    "fictitious-play",
    "huge-matrix",
    "packing",
    "train",
    "train-nogo9",
    "train-go9",
    "train-hex11",
    "coevolve",
    "book",
    "go-book",
    "tune",
    "tune-pachi",
    "tune-sphere",
    "hex-rbgp",
    "scaling",
    "scaling-emulated",
    "scaling-split",
    "scaling-connect4",
    "scaling-hex-paper",
    "scaling-connect4-paper",
    "scaling-ranks",
    "minimax",
    "minimax-match",
    "astar",
    "astar-differences",
    "astar-paper",
    "sweep",
    "lambda-study"
];

#[derive(clap::Args)]
pub struct Arguments {
    /// The job file to print
    name: Option<String>,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let Some(name) = &arguments.name else {
        let title =
            |text: &'static str| text.lines().next().unwrap_or_default().trim_start_matches("# ");
        return EXAMPLES
            .iter()
            .try_for_each(|(name, text)| print(&format!("{name:24}{}", title(text))));
    };
    let stem = name.trim_start_matches("jobs/").trim_end_matches(".toml");
    let (_, text) =
        EXAMPLES.iter().find(|(known, _)| known.eq_ignore_ascii_case(stem)).ok_or_else(|| {
            let names: Vec<_> = EXAMPLES.iter().map(|(name, _)| *name).collect();
            Error::Input(format!(
                "there is no example `{name}`; the choices are {}",
                names.join(", ")
            ))
        })?;
    print(text)
}
