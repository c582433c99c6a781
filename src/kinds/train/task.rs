//! The two sorts of work in training: games, and lessons.

use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::common::{Checkpoint, Parcel, Result, Seed, WorkerContext};
use crate::engine::games::Rules;
use crate::engine::lanes::Simd;
use crate::engine::model::{Learned, Lesson};
use crate::engine::play::{Games, Opening, Played};
use crate::kinds::shared::{Task, draw_results};
use crate::runner::{Simulate, Simulated, TaskId};

#[derive(Serialize, Deserialize)]
pub enum Work {
    Play(Box<Games>),
    Learn(TaskId, Lesson),
}

#[derive(Serialize, Deserialize)]
#[serde(untagged, expecting = "expected the results of games, or a lesson with undamaged weights")]
pub enum Output {
    Played(Played),
    Learned {
        series: String,
        /// The number of the learner.
        first: u64,
        #[serde(flatten)]
        learned: Learned,
    },
}

impl Task for Work {
    type Output = Output;

    const SIMULATE: Option<Simulate> = Some(simulate);

    fn id(&self) -> TaskId {
        match self {
            Self::Play(games) => games.id(),
            Self::Learn(id, _) => id.clone(),
        }
    }

    fn perform(
        &self,
        context: &WorkerContext,
        checkpoint: &mut Checkpoint,
    ) -> Result<Option<Output>> {
        Ok(match self {
            Self::Play(games) => games.play(context, checkpoint)?.map(Output::Played),
            Self::Learn(TaskId(series, first), lesson) => lesson
                .learn(Simd::chosen(), &context.halt, checkpoint)?
                .map(|learned| Output::Learned { series: series.clone(), first: *first, learned }),
        })
    }

    fn played(output: &Output) -> Option<&Played> {
        if let Output::Played(played) = output { Some(played) } else { None }
    }

    fn pack_games(games: &Games) -> Result<Parcel> {
        Parcel::pack(&Self::Play(games.clone().into()))
    }

    fn games(&self) -> u64 {
        if let Self::Play(games) = self { games.games() } else { 0 }
    }
}

/// The moves of a game that is played at random to its end.
pub fn random_game(rules: Rules, seed: Seed) -> Result<String> {
    Ok(rules.game_text(
        &Opening::usual(rules).with_random_moves(rules, rules.size.points(), seed)?.moves,
    ))
}

/// The first generations have no model, and are far quicker than the rest. So no task is timed.
fn simulate(task: &Parcel) -> Result<Simulated> {
    /// The shares of a game's whole cost that go to playing it, and to learning from it once.
    const PLAYING: f64 = 0.55;
    const LEARNING: f64 = 0.3;
    let (games, cost, output) = match task.unpack()? {
        Work::Play(games) => {
            let (mut played, rules) =
                (draw_results(&games), games.rules.board().expect("a model has a board"));
            played.moves =
                vec![random_game(rules, games.seed_of(played.first))?; played.results.len()];
            (games.games(), PLAYING * games.games() as f64, Output::Played(played))
        }
        Work::Learn(TaskId(series, first), Lesson { model, games, .. }) => {
            let weights = model.weights().clone();
            let learned = Learned { positions: 0, policy_loss: 0.0, value_loss: 0.0, weights };
            (0, LEARNING * games.len() as f64, Output::Learned { series, first, learned })
        }
    };
    Ok(Simulated { games, cost: Some(cost), seconds: 0.0, output: json!(output).to_string() })
}
