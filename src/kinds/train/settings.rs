//! The `[train]` table. docs/reference.md describes each key.

use serde::{Deserialize, Serialize};

use crate::common::Result;
use crate::common::config::{Fault, Reader, in_range, require, to_table};
use crate::engine::games::Rules;
use crate::engine::model::Shape;
use crate::engine::play::{Agent, Opening};
use crate::engine::search::mcts::Budget;
use crate::kinds::shared::{Budgets, Records, UsualLimit};

const PLAYOUTS: u64 = 32;
const MOST_GAMES: u64 = 1 << 20;
/// The cores of a job that names no width.
const USUAL_WIDTH: u64 = 8;
/// More would need a larger batch.
const MOST_USUAL_LEARNERS: u64 = 16;
/// The longest game of a generation takes about twice as long as most, and no core should wait for it.
const GAMES_AHEAD_A_CORE: u64 = 2;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    pub layers: usize,
    pub channels: usize,
    pub games: u64,
    pub delay: u64,
    pub learners: u64,
    pub learning_rate: f64,
    pub reuse: f64,
    pub random_moves: usize,
    pub delta: f64,
    /// The most games of one task. It changes no game.
    #[serde(skip)]
    pub task_games: u64,
    #[serde(skip)]
    pub budgets: Budgets,
    #[serde(skip)]
    pub records: Option<Records>,
}

impl Settings {
    /// With the agent to start from.
    pub fn read(job: &mut Reader, rules: Rules) -> Result<(Self, Agent)> {
        let width = job.width()?.unwrap_or(USUAL_WIDTH);
        let learners = (width / 2).clamp(4, MOST_USUAL_LEARNERS);
        // The learners can take only so many games, so more cores buy deeper searches.
        let agent = Self::read_agent(job, width.max(PLAYOUTS), rules)?;
        let games: u64 =
            job.get("train.games")?.unwrap_or((width / 4).next_multiple_of(64).max(256));
        let usual =
            UsualLimit::Games((64 * games.min(MOST_GAMES)).max(128 * job.width()?.unwrap_or(0)));
        let budgets = Budgets::read(job, "train", "generations", usual)?;
        let records = Records::open(job, "train.records", rules)?;
        let (start, side) = (
            agent.own_model().map(|model| model.shape()),
            rules.size.rows().max(rules.size.columns()),
        );
        let defaults = Self {
            layers: start.map_or(usize::from(side.clamp(7, 9)) - 5, |shape| shape.layers),
            channels: start.map_or(32, |shape| shape.channels),
            games,
            delay: if width > USUAL_WIDTH {
                (GAMES_AHEAD_A_CORE * width).div_ceil(games.max(1))
            } else {
                0
            },
            learners,
            learning_rate: 0.006,
            reuse: 4.0,
            random_moves: Self::usual_random_moves(rules),
            delta: 0.05,
            task_games: 0,
            budgets: Budgets::default(),
            records: None,
        };
        let other_keys = [&Budgets::keys("max_generations")[..], &["records"]].concat();
        let settings: Self = job.section("train", to_table(&defaults), &other_keys)?;
        job.check("train", settings.check(rules, start))?;
        let task_games = (settings.games * (settings.delay + 1) / (4 * width)).clamp(1, 8);
        Ok((Self { task_games, budgets, records, ..settings }, agent))
    }

    fn read_agent(job: &mut Reader, playouts: u64, rules: Rules) -> Result<Agent> {
        let defaults = Agent::baseline(rules.game).with_budget(Budget::Playouts(playouts as u32));
        let agent = defaults.read_to_train(job, "agent", rules)?;
        let is_plain = agent.is_reproducible()
            && agent.spread.parallelism(1).width() == 1
            && agent.book.is_none();
        job.require(
            "agent",
            is_plain,
            "self-play needs a budget of playouts, one thread, and no book",
        )?;
        let cause = "gridrace trains only its own network; train an ONNX one on the samples of `gridrace export`";
        job.require("agent.model", agent.model.is_some() == agent.own_model().is_some(), cause)?;
        Ok(agent)
    }

    pub fn usual_random_moves(rules: Rules) -> usize {
        2.min(rules.size.points() / 2)
    }

    /// `start` is the shape of the agent's model.
    fn check(&self, rules: Rules, start: Option<Shape>) -> Result<(), Fault> {
        Shape { features: 0, layers: self.layers, channels: self.channels }.check()?;
        if let Some(Shape { layers, channels, .. }) = start {
            for (key, own, least) in
                [("layers", self.layers, layers), ("channels", self.channels, channels)]
            {
                require(
                    key,
                    own >= least,
                    format!("must be at least the {least} of the agent's model"),
                )?;
            }
        }
        in_range("games", self.games, 8..=MOST_GAMES)?;
        require("games", self.games.is_multiple_of(8), "must be a multiple of 8")?;
        in_range("delay", self.delay, 0..=10_000)?;
        in_range("learners", self.learners, 1..=256)?;
        in_range("learning_rate", self.learning_rate, 1e-6..=0.1)?;
        in_range("reuse", self.reuse, 0.01..=8.0)?;
        in_range("delta", self.delta, 1e-12..=0.999)?;
        Opening::check_random_moves(self.random_moves, rules)
    }

    /// Those of a generation between a candidate and the best model.
    pub fn contest_games(&self) -> u64 {
        (self.games / 4).next_multiple_of(8)
    }

    /// Those of such games that decide the race. The rest are a milestone's.
    pub fn race_games(contest_games: u64) -> u64 {
        contest_games / 4 * 3
    }
}
