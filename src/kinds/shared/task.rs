//! The work that a job kind gives to workers.

use rand::RngExt;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use crate::common::{Checkpoint, Parcel, Result, Seed, WorkerContext};
use crate::engine::play::{Contestant, Games, Played, serve_searches};
use crate::methods::stats::standard_normal;
use crate::runner::{Counted, Needs, Simulate, Simulated, TaskId};

/// Work that any worker can do with no other knowledge of the job.
pub trait Task: Serialize + DeserializeOwned {
    /// Serialises as a JSON object.
    type Output: Serialize + DeserializeOwned;

    /// As for [`KindEntry`](crate::runner::KindEntry).
    const SIMULATE: Option<Simulate> = None;

    fn id(&self) -> TaskId;
    /// Returns `None` if the worker is halted first, or the task is cancelled.
    fn perform(
        &self,
        context: &WorkerContext,
        checkpoint: &mut Checkpoint,
    ) -> Result<Option<Self::Output>>;

    /// The games of a validation, as one of these tasks.
    fn pack_games(games: &Games) -> Result<Parcel> {
        Parcel::pack(games)
    }

    /// What the other ranks of a worker do meanwhile, if a task may span ranks.
    fn follow(_context: &WorkerContext) -> Result<()> {
        Ok(())
    }

    /// The games that it plays.
    fn games(&self) -> u64;
    /// The threads of a rank that can share it, if they are idle.
    fn slots(&self) -> usize {
        1
    }
    /// The results of games, if that is what an output is.
    fn played(_output: &Self::Output) -> Option<&Played> {
        None
    }

    fn count(output: &Self::Output) -> Counted {
        Self::played(output).map_or(Counted::default(), |played| Counted {
            games: played.results.len() as u64,
            forfeits: played.forfeits.len() as u64,
            ..Counted::default()
        })
    }
}

impl Task for Games {
    type Output = Played;

    const SIMULATE: Option<Simulate> = Some(|task| Ok(simulate_games(&task.unpack()?)));

    fn id(&self) -> TaskId {
        TaskId(self.series.clone(), self.numbers.start)
    }

    fn perform(
        &self,
        context: &WorkerContext,
        checkpoint: &mut Checkpoint,
    ) -> Result<Option<Played>> {
        self.play(context, checkpoint)
    }

    fn follow(context: &WorkerContext) -> Result<()> {
        serve_searches(context)
    }

    fn games(&self) -> u64 {
        self.numbers.end - self.numbers.start
    }

    fn played(played: &Played) -> Option<&Played> {
        Some(played)
    }
}

pub fn simulate_games(games: &Games) -> Simulated {
    let output = json!(draw_results(games)).to_string();
    Simulated { games: games.games(), output, ..Simulated::default() }
}

/// Results at random. Each series has a true score near one half.
pub fn draw_results(Games { series, numbers, job_seed, .. }: &Games) -> Played {
    const SPREAD: f64 = 0.04;
    let seed = Seed::new(*job_seed).named(series);
    let truth = (0.5 + SPREAD * standard_normal(&mut seed.rng())).clamp(0.0, 1.0);
    let result = |number| if seed.child(number).rng().random_bool(truth) { 'W' } else { 'L' };
    let results = numbers.clone().map(result).collect();
    Played { series: series.clone(), first: numbers.start, results, ..Played::default() }
}

/// What a task takes in which any of `players` may play.
pub fn needs_of<'a>(players: impl IntoIterator<Item = &'a Contestant>) -> Needs {
    let needs = players.into_iter().map(|player| match player {
        Contestant::Outside(program) => Needs { threads: program.threads, ..Needs::ONE_THREAD },
        Contestant::Minimax(minimax) => Needs { threads: minimax.threads, ..Needs::ONE_THREAD },
        Contestant::BuiltIn(agent) => Needs {
            ranks: agent.spread.ranks,
            threads: agent.spread.real_threads().unwrap_or(1),
            all_threads: agent.spread.real_threads().is_none(),
            timed: agent.is_timed(),
            ..Needs::ONE_THREAD
        },
    });
    needs.fold(Needs::ONE_THREAD, Needs::and)
}
