//! The two things that a scaling study asks of a worker.

use serde::{Deserialize, Serialize};

use crate::common::{Checkpoint, Result, Seed, WorkerContext};
use crate::engine::games::Rules;
use crate::engine::play::{Agent, Games, Played, Speed, serve_searches};
use crate::kinds::shared::Task;
use crate::runner::TaskId;

#[derive(Serialize, Deserialize)]
pub enum Trial {
    Games(Box<Games>),
    Timing(Box<Timing>),
}

#[derive(Serialize, Deserialize)]
pub struct Timing {
    pub series: String,
    pub run: u64,
    pub rules: Rules,
    pub seed: Seed,
    pub agent: Agent,
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
pub enum Outcome {
    Played(Played),
    Timed { series: String, run: u64, speed: Speed },
}

impl Task for Trial {
    type Output = Outcome;

    fn id(&self) -> TaskId {
        match self {
            Self::Games(games) => games.id(),
            Self::Timing(timing) => TaskId(timing.series.clone(), timing.run),
        }
    }

    fn perform(
        &self,
        context: &WorkerContext,
        checkpoint: &mut Checkpoint,
    ) -> Result<Option<Outcome>> {
        Ok(match self {
            Self::Games(games) => games.play(context, checkpoint)?.map(Outcome::Played),
            Self::Timing(timing) => {
                Speed::measure(&timing.agent, timing.rules, timing.seed, context)?.map(|speed| {
                    Outcome::Timed { series: timing.series.clone(), run: timing.run, speed }
                })
            }
        })
    }

    fn follow(context: &WorkerContext) -> Result<()> {
        serve_searches(context)
    }

    fn games(&self) -> u64 {
        if let Self::Games(games) = self { games.games() } else { 0 }
    }

    fn played(outcome: &Outcome) -> Option<&Played> {
        if let Outcome::Played(played) = outcome { Some(played) } else { None }
    }
}
