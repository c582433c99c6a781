//! The task that learns, and what `gridrace check` takes the tasks of training to cost.

use rand::RngExt;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::common::{Checkpoint, Result, Seed, WorkerContext};
use crate::engine::games::Rules;
use crate::engine::lanes::Simd;
use crate::engine::model::{Learned, Lesson, StudiedGame, Target, Targets};
use crate::engine::play::{Games, Opening};
use crate::kinds::shared::{OtherTask, draw_results};
use crate::runner::{Simulated, TaskId};

/// Those of the two typical tasks: the first plays them, and the second learns from as many.
pub const TYPICAL_GAMES: u64 = 8;
/// The share of each that a game of the run costs. A trained model sees sooner that a game is decided.
pub const SHARE_OF_A_GAME: f64 = 0.9 / TYPICAL_GAMES as f64;

#[derive(Serialize, Deserialize)]
pub struct LessonTask {
    pub generation: u64,
    pub threads: usize,
    pub lesson: Lesson,
}

/// The result of a [`LessonTask`], as the log holds it.
#[derive(Serialize, Deserialize)]
pub struct LessonResult {
    pub series: String,
    pub first: u64,
    #[serde(flatten)]
    pub learned: Learned,
}

impl LessonTask {
    pub fn id_in(generation: u64) -> TaskId {
        TaskId(format!("l{generation}"), 0)
    }

    fn result(&self, learned: Learned) -> LessonResult {
        let TaskId(series, first) = self.id();
        LessonResult { series, first, learned }
    }
}

impl OtherTask for LessonTask {
    type Output = LessonResult;

    fn id(&self) -> TaskId {
        Self::id_in(self.generation)
    }

    fn perform(
        &self,
        context: &WorkerContext,
        checkpoint: &mut Checkpoint,
    ) -> Result<Option<LessonResult>> {
        Ok(self
            .lesson
            .learn(Simd::chosen(), context, checkpoint)?
            .map(|learned| self.result(learned)))
    }

    fn slots(&self) -> usize {
        self.threads
    }

    fn simulate(&self) -> Result<Simulated> {
        let weights = self.lesson.model.weights().clone();
        let learned = Learned { positions: 0, policy_loss: 0.0, value_loss: 0.0, weights };
        let like = Some((1, self.lesson.games.len() as f64 * SHARE_OF_A_GAME));
        Ok(Simulated {
            cost: Some(0.0),
            like,
            output: json!(self.result(learned)).to_string(),
            ..Simulated::default()
        })
    }

    /// The times of real games are spread a little less than the sum of two dice is.
    fn simulate_games(games: &Games) -> Result<Simulated> {
        let (mut played, rules) =
            (draw_results(games), games.rules.board().expect("a model has a board"));
        let (count, points) = (played.results.len(), rules.size.points());
        played.moves = vec!["A1 ".repeat(points); count];
        played.targets = vec![usual_targets(points / 2); count];
        let mut rng = games.seed_of(played.first).named(&games.series).rng();
        let length: f64 = (0..2 * count).map(|_| rng.random::<f64>()).sum();
        let (like, output) = (Some((0, length * SHARE_OF_A_GAME)), json!(played).to_string());
        Ok(Simulated { games: count as u64, cost: Some(0.0), like, seconds: 0.0, output })
    }
}

/// One that is played at random, for about as many moves as a real game has that are learned from.
pub fn random_game(rules: Rules, seed: Seed) -> Result<StudiedGame> {
    let moves = Opening::usual(rules)
        .with_random_moves(rules, rules.size.points().div_ceil(3), seed)?
        .moves;
    let (opening, targets) = (rules.handicap, usual_targets(moves.len() - rules.handicap));
    Ok(StudiedGame { moves: rules.game_text(&moves), opening, half_points: Some(1), targets })
}

/// As large as real ones.
fn usual_targets(moves: usize) -> Targets {
    let target = Target { score: Some(0.5), policy: (0..5).map(|point| (point, 0.2)).collect() };
    let mut targets = Targets::default();
    (0..moves).for_each(|_| targets.push(&target, Seed::new(0)));
    targets
}
