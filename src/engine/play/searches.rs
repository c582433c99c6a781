//! Searches of single positions, outside any game.

use serde::{Deserialize, Serialize};

use super::agent::Agent;
use super::opening::Opening;
use super::player::Player;
use crate::common::{Checkpoint, Result, Seed, WorkerContext};
use crate::engine::games::Rules;

/// Some of a numbered series of searches. Each starts with no tree.
#[derive(Clone, Serialize, Deserialize)]
pub struct Searches {
    pub series: String,
    /// The number of the first.
    pub first: u64,
    pub job_seed: u64,
    pub rules: Rules,
    pub agent: Agent,
    pub questions: Vec<Question>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Question {
    /// The game is not over there.
    pub position: Opening,
    /// What the agent's budget is multiplied by.
    pub factor: u32,
}

/// The results of [`Searches`], as the log holds them.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Searched {
    pub series: String,
    pub first: u64,
    /// Each move, with the mover's score unless it was forced.
    pub chosen: Vec<(String, Option<f64>)>,
    pub cpu_microseconds: u64,
}

impl Searches {
    /// Returns `None` if the worker is halted first, or the task is cancelled.
    pub fn search(
        &self,
        context: &WorkerContext,
        checkpoint: &mut Checkpoint,
    ) -> Result<Option<Searched>> {
        let none =
            || Searched { series: self.series.clone(), first: self.first, ..Searched::default() };
        let mut searched = checkpoint.earlier().unwrap_or_else(none);
        let seeds = Seed::new(self.job_seed).named(&self.series);
        let mut player = Player::new(self.agent.clone(), 0);
        for (number, question) in (self.first..).zip(&self.questions).skip(searched.chosen.len()) {
            let board = question.position.board(self.rules)?;
            let agent = self.agent.clone().with_budget(self.agent.budget.times(question.factor));
            player.start_from(seeds.child(number));
            let choice = player.choose_as(&agent, context, &board, board.to_move())?;
            let Some(choice) =
                choice.filter(|_| !context.halt.is_raised() && !checkpoint.is_cancelled())
            else {
                return Ok(None);
            };
            let score = choice.score.map(|score| (1e4 * score).round() / 1e4);
            searched.chosen.push((self.rules.move_text(choice.chosen), score));
            searched.cpu_microseconds += choice.cpu.as_micros() as u64;
            checkpoint.share_done = searched.chosen.len() as f64 / self.questions.len() as f64;
            checkpoint.offer(|| searched.clone());
        }
        Ok(Some(searched))
    }
}
