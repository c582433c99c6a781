//! Starts engines, and keeps them running between games.

use super::new_game::NewGame;

use super::program::Program;
use super::{Engine, EngineFault};
use crate::common::{Error, Halt, Result};

/// The engines that a worker keeps running between games, a referee among them.
const MOST_KEPT: usize = 5;

/// The engines that are not in a game.
#[derive(Default)]
pub struct Engines(Vec<Engine>);

impl Engines {
    /// An engine with an empty board. One that was kept and has failed since is started again.
    pub fn ready(&mut self, program: &Program, game: &NewGame, halt: &Halt) -> Result<Engine> {
        let kept = self
            .0
            .iter()
            .position(|engine| engine.program == *program)
            .map(|index| self.0.remove(index));
        if let Some(mut engine) = kept
            && engine.new_game(game).is_ok()
        {
            return Ok(engine);
        }
        let cannot_start = |cause| {
            Error::Failed(format!(
                "{} cannot start: {:?} {cause}",
                program.title(),
                program.command
            ))
        };
        program.check_files(halt)?;
        let mut engine = Engine::start(program, halt).map_err(|cause| {
            let place = program.cwd.as_ref().map(|cwd| format!(" in {}", cwd.display()));
            cannot_start(format!("failed{}: {cause}", place.unwrap_or_default()))
        })?;

        match engine.greet().and_then(|()| engine.new_game(game)) {
            Err(EngineFault::Timeout(cause) | EngineFault::Other(cause)) if !halt.is_raised() => {
                let Some(starting) = &program.starting else {
                    let (_, stderr) = engine.post_mortem();
                    return Err(cannot_start(format!("{cause}\n{stderr}").trim_end().to_owned()));
                };
                let started = self.ready(starting, game, halt)?;
                self.keep(started);
                engine.failure_to_start = Some(format!("could not start: it {cause}"));
                Ok(engine)
            }
            _ => Ok(engine),
        }
    }

    pub fn keep(&mut self, engine: Engine) {
        self.0.insert(0, engine);
        self.0.iter_mut().skip(MOST_KEPT).for_each(Engine::quit);
        self.0.truncate(MOST_KEPT);
    }
}

impl Program {
    /// Fails unless it starts here, and answers a command.
    pub fn try_out(&self) -> Result<()> {
        let fault = |cause: String| {
            Error::Input(format!("{} does not work here: {:?} {cause}", self.title(), self.command))
        };
        let mut engine = Engine::start(self, &Halt::default())
            .map_err(|cause| fault(format!("failed: {cause}")))?;
        match engine.greet() {
            Err(EngineFault::Timeout(cause) | EngineFault::Other(cause)) => {
                Err(fault(format!("{cause}\n{}", engine.post_mortem().1).trim_end().into()))
            }
            _ => Ok(()),
        }
    }
}

impl Drop for Engines {
    /// All are told before any is waited for.
    fn drop(&mut self) {
        self.0.iter_mut().for_each(Engine::quit);
    }
}
