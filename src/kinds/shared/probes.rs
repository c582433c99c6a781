//! What a job that joins a run must have in common with the coordinator: its search, and its engines.

use serde::{Deserialize, Serialize};

use crate::common::{Result, decode, encode};
use crate::engine::games::GameName;
use crate::engine::play::outside::Program;
use crate::engine::play::signature;
use crate::runner::Probe;

#[derive(Serialize, Deserialize)]
enum Question {
    Signature(GameName),
    Files(Box<Program>),
}

pub fn probes(game: Option<GameName>, programs: Vec<Program>) -> Result<Vec<Probe>> {
    let search =
        game.map(|game| (format!("the search signature of {game}"), Question::Signature(game)));
    let engines = programs.into_iter().map(|program| {
        (
            format!(
                "the program of {} (`{}`), or one of its files,",
                program.name, program.command[0]
            ),
            Question::Files(program.into()),
        )
    });
    let probe = |(subject, question)| Ok(Probe { subject, question: encode(&question)? });
    search.into_iter().chain(engines).map(probe).collect()
}

pub fn answer(question: &[u8]) -> Option<String> {
    match decode(question).ok()? {
        Question::Signature(game) => signature(game).ok(),
        Question::Files(program) => {
            program.is_installed().then(|| program.has_its_files().to_string())
        }
    }
}
