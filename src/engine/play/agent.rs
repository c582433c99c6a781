//! An agent: everything that decides how a built-in player plays.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::book::Book;
use super::mixture::Member;
use crate::common::Shared;
use crate::engine::games::{Board, Move, PlayoutPolicy, Size};
use crate::engine::patterns::{Pattern, Perturbation};
use crate::engine::search::mcts::{
    Avoid, Budget, ModelSettings, Parallelism, Scheme, Settings, Sharing,
};

/// The playouts that are made together by default. That decides moves, so it does not follow the CPU.
const BATCH: usize = 16;

/// Search settings and patterns, as an agent file holds them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Agent {
    pub(crate) budget: Budget,
    /// Set by a clock, and ends a search whatever its budget.
    pub(crate) time_limit: Option<Duration>,
    pub(crate) settings: Settings,
    /// It resigns when its best move scores less.
    pub(crate) resign_below: f64,
    /// Whether `settings.leaves` follows the budget.
    pub(crate) auto_leaves: bool,
    pub(crate) patterns: Vec<Pattern>,
    #[serde(default)]
    pub(crate) mixture: Vec<Member>,
    #[serde(default)]
    pub(crate) book: Option<Shared<Book>>,
    #[serde(default)]
    pub(crate) model: Option<ModelSettings>,
    /// The workers of a rank. `None` is all the threads that it has.
    pub(crate) threads: Option<usize>,
    pub(crate) ranks: usize,
    pub(crate) scheme: Scheme,
    pub(crate) leaf_playouts: Option<usize>,
    /// Whether one thread stands in for all the workers.
    pub(crate) emulate: bool,
    pub(crate) sharing: Sharing,
    pub(crate) times_phases: bool,
    /// In place of the [stride](Self::stride) that its cost gives.
    #[serde(default)]
    pub(crate) fixed_stride: Option<usize>,
    #[serde(default, rename = "toss")]
    pub(crate) perturbation: Option<Perturbation>,
    #[serde(default)]
    pub(crate) avoid: Vec<Avoid>,
}

impl Agent {
    /// The same agent with another budget for each move.
    #[must_use]
    pub fn with_budget(mut self, budget: Budget) -> Self {
        self.budget = budget;
        if self.auto_leaves {
            // A leaf in flight is a result that the next choice lacks, which a short search feels.
            const PLAYOUTS_FOR_A_LEAF: u32 = 250;
            let shares_a_tree = self.scheme == Scheme::Tree && !self.emulate;
            let workers = if shares_a_tree { 1 } else { self.parallelism(1).width() as u32 };
            self.settings.leaves = match budget {
                // A model fills the vector lanes with one position.
                _ if self.model.is_some() => 1,
                Budget::Playouts(playouts) => {
                    (playouts / workers / PLAYOUTS_FOR_A_LEAF).clamp(1, BATCH as u32)
                }
                Budget::Time(_) => BATCH as u32,
            };
        }
        self
    }

    /// The member of its mixture at this place, as an agent of its own.
    pub(crate) fn member(&self, place: usize) -> Self {
        let mut agent = self.clone();
        agent.patterns.extend(std::mem::take(&mut agent.mixture).swap_remove(place).patterns);
        agent
    }

    pub(crate) fn book_move(&self, board: &Board) -> Option<Move> {
        self.book.as_ref()?.choose(board)
    }

    pub(crate) fn is_timed(&self) -> bool {
        matches!(self.budget, Budget::Time(_))
    }

    /// Whether its moves depend on the seed alone.
    pub(crate) fn is_reproducible(&self) -> bool {
        !self.is_timed() && self.real_threads() == Some(1) && self.ranks == 1
    }

    pub(crate) fn real_threads(&self) -> Option<usize> {
        if self.emulate { Some(1) } else { self.threads }
    }

    /// On a rank that has `threads` to give.
    pub(crate) fn parallelism(&self, threads: usize) -> Parallelism {
        Parallelism::new(self.scheme, self.threads.unwrap_or(threads).max(1), self.leaf_playouts)
    }

    /// The moves of a game for which it keeps its tree, unless it keeps none or goes by time.
    ///
    /// A tree is too large to save, so a game that resumes after a kill grows it again. This bounds that work
    /// to a few seconds, by a fixed model of the cost and never by the clock. The model decides moves.
    pub(crate) fn stride(&self, size: Size) -> Option<usize> {
        const MOST_COST: u64 = 10_000_000_000;
        // Real threads make it quicker, and not another agent.
        let workers = if self.emulate { self.parallelism(1).width() } else { 1 };
        let cost = self.cost_of_a_move(size)? * self.games_for_lanes(workers) as u64;
        let stride = self.fixed_stride.unwrap_or((MOST_COST / cost.max(1)).max(1) as usize);
        self.settings.reuse_tree.then_some(stride)
    }

    pub(crate) fn cost_of_a_move(&self, size: Size) -> Option<u64> {
        let Budget::Playouts(playouts) = self.budget else { return None };
        let is_heavy = self.settings.policy == PlayoutPolicy::Heavy || self.model.is_some();
        Some(
            u64::from(playouts)
                * if is_heavy { 12 } else { 1 }
                * (size.points().max(49) as u64).pow(2),
        )
    }

    /// How many games it should play side by side to fill the lanes.
    pub(crate) fn games_at_once(&self) -> usize {
        self.games_for_lanes(self.parallelism(1).width())
    }

    fn games_for_lanes(&self, workers: usize) -> usize {
        if let (Some(_), Budget::Playouts(playouts)) = (&self.model, self.budget) {
            // It has no lanes to fill, but a task should be worth its message.
            return (128 / playouts as usize).clamp(1, 8).next_power_of_two();
        }
        BATCH.div_ceil(self.settings.leaves as usize * workers).next_power_of_two()
    }
}
