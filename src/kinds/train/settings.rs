//! The `[train]` table. docs/reference.md describes each key.

use serde::{Deserialize, Serialize};

use crate::common::Result;
use crate::common::config::{Fault, Reader, in_range, require, to_table};
use crate::engine::games::Rules;
use crate::engine::model::MAX_LAYERS;
use crate::engine::play::{Agent, Opening};
use crate::engine::search::mcts::Budget;
use crate::kinds::shared::{Budgets, Records, UsualLimit};

const PLAYOUTS: u32 = 16;
const MOST_GAMES: u64 = 1 << 20;
/// What one learner keeps up with in a generation, and the cores that it and those games keep busy.
const GAMES_A_LEARNER: u64 = 512;
const CORES_A_LEARNER: u64 = 3;
/// Each logs a whole model in each generation, and the mean of many more learns little more.
const MOST_USUAL_LEARNERS: u64 = 16;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    pub layers: usize,
    pub games: u64,
    pub learners: u64,
    pub learning_rate: f64,
    pub reuse: f64,
    pub random_moves: usize,
    pub delta: f64,
    #[serde(skip)]
    pub budgets: Budgets,
    #[serde(skip)]
    pub records: Option<Records>,
}

impl Settings {
    /// With the agent to start from.
    pub fn read(job: &mut Reader, rules: Rules) -> Result<(Self, Agent)> {
        let width = job.width()?.unwrap_or(1);
        let learners = (width / CORES_A_LEARNER).clamp(1, MOST_USUAL_LEARNERS);
        // Past that, cores buy more games, and deeper searches for each move.
        let factor = width.div_ceil(CORES_A_LEARNER * MOST_USUAL_LEARNERS);
        let games = (learners * GAMES_A_LEARNER).max((8 * width).next_multiple_of(64));
        let playouts = PLAYOUTS * (factor * learners * GAMES_A_LEARNER).div_ceil(games) as u32;
        let defaults = Agent::baseline(rules.game).with_budget(Budget::Playouts(playouts));
        let agent = defaults.read(job, "agent", &["file"], rules)?;
        let cause = "self-play needs a budget of playouts, one thread, and no book";

        let is_plain = agent.is_reproducible()
            && agent.spread.parallelism(1).width() == 1
            && agent.book.is_none();
        job.require("agent", is_plain, cause)?;

        let games = job.get("train.games")?.unwrap_or(games);
        let usual = UsualLimit::Games(32 * games.min(MOST_GAMES));
        let budgets = Budgets::read(job, "train", "generations", usual)?;
        let records = Records::open(job, "train.records", rules)?;
        let defaults = Self {
            layers: agent.model.as_ref().map_or(4, |model| model.layers()),
            games,
            learners,
            learning_rate: 0.006,
            reuse: 1.5,
            random_moves: Self::usual_random_moves(rules),
            delta: 0.05,
            budgets: Budgets::default(),
            records: None,
        };
        let other_keys = [&Budgets::keys("max_generations")[..], &["records"]].concat();
        let settings: Self = job.section("train", to_table(&defaults), &other_keys)?;
        let has_its_layers =
            agent.model.as_ref().is_none_or(|model| model.layers() == settings.layers);
        job.require("train.layers", has_its_layers, "must be those of the agent's model")?;
        job.check("train", settings.check(rules))?;
        Ok((Self { budgets, records, ..settings }, agent))
    }

    pub fn usual_random_moves(rules: Rules) -> usize {
        2.min(rules.size.points() / 2)
    }

    fn check(&self, rules: Rules) -> Result<(), Fault> {
        in_range("layers", self.layers, 0..=MAX_LAYERS)?;
        in_range("games", self.games, 8..=MOST_GAMES)?;
        require("games", self.games.is_multiple_of(8), "must be a multiple of 8")?;
        in_range("learners", self.learners, 1..=self.games.min(256))?;
        in_range("learning_rate", self.learning_rate, 1e-6..=0.1)?;
        in_range("reuse", self.reuse, 0.01..=8.0)?;
        in_range("delta", self.delta, 1e-12..=0.999)?;
        Opening::check_random_moves(self.random_moves, rules)
    }

    /// Those of a generation that decide its race. The rest are a milestone's.
    pub fn race_games(&self) -> u64 {
        self.games / 4 * 3
    }
}
