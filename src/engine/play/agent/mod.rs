//! An agent: everything that decides how a built-in player plays.
//!
//! Its keys are declared where they are used, in [`Settings`] and [`Spread`]. keys.rs turns an agent into keys and back.

mod cost;
mod fit;
mod keys;
mod limits;
mod read;

use std::time::Duration;

use serde::{Deserialize, Serialize};

pub use limits::check_patterns;

use super::book::Book;
use super::mixture::Member;
use crate::common::Shared;
use crate::engine::games::{Board, GameName, Move, PlayoutPolicy, Size};
use crate::engine::model::{AnyModel, Model};
use crate::engine::patterns::{Pattern, Perturbation};
use crate::engine::search::mcts::{Avoid, Budget, Scheme, Settings, Spread};

/// The playouts that are made together by default. That decides moves, so it does not follow the CPU.
const BATCH: usize = 16;

/// Search settings and patterns, as an agent file holds them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Agent {
    pub(crate) budget: Budget,
    pub(crate) settings: Settings,
    pub(crate) spread: Spread,
    pub(crate) patterns: Vec<Pattern>,
    pub(crate) mixture: Vec<Member>,
    pub(crate) book: Option<Shared<Book>>,
    pub(crate) model: Option<AnyModel>,
    /// The names of those two, in a run's directory.
    pub(crate) files: [String; 2],

    // The rest has no key. It is set for one game or one search.
    /// Set by a clock, and ends a search whatever its budget.
    pub(crate) time_limit: Option<Duration>,
    /// Whether a model's move is drawn at random from a policy that the search has improved, as in self-play.
    pub(crate) explores: bool,
    pub(crate) times_phases: bool,
    /// In place of the [stride](Self::stride) that its cost gives.
    pub(crate) fixed_stride: Option<usize>,
    pub(crate) perturbation: Option<Perturbation>,
    pub(crate) avoid: Vec<Avoid>,
}

impl Agent {
    /// The game's tuned agent with no patterns.
    pub fn baseline(game: GameName) -> Self {
        let (patterns, mixture, book, model, files) = Default::default();
        let (time_limit, explores, times_phases, fixed_stride, perturbation, avoid) =
            Default::default();
        Self {
            budget: Budget::Playouts(10_000),
            settings: Settings::usual(&game.about().baseline),
            spread: Spread::usual(),
            patterns,
            mixture,
            book,
            model,
            files,
            time_limit,
            explores,
            times_phases,
            fixed_stride,
            perturbation,
            avoid,
        }
    }

    /// The same agent with another budget for each move.
    #[must_use]
    pub fn with_budget(self, budget: Budget) -> Self {
        Self { budget, ..self }
    }

    /// `file` is the name of the model's file, beside the agent's.
    pub(crate) fn with_model(mut self, file: &str, model: Shared<Model>) -> Self {
        (self.files[1], self.model) = (file.into(), Some(AnyModel::Own(model)));
        self
    }

    pub(crate) fn with_book(mut self, file: &str, book: Shared<Book>) -> Self {
        (self.files[0], self.book) = (file.into(), Some(book));
        self
    }

    /// Its model, unless that is an ONNX network.
    pub(crate) fn own_model(&self) -> Option<&Shared<Model>> {
        self.model.as_ref()?.own()
    }

    /// Those of a move, unless it goes by time.
    pub(crate) fn playouts(&self) -> Option<u32> {
        if let Budget::Playouts(playouts) = self.budget { Some(playouts) } else { None }
    }

    /// The leaves that one tree gives to a batch.
    pub(crate) fn leaves(&self) -> u32 {
        // A leaf in flight is a result that the next choice lacks, which a short search feels.
        const PLAYOUTS_FOR_A_LEAF: u32 = 250;
        let shares_a_tree = self.spread.scheme == Scheme::Tree && !self.spread.emulate;
        let workers = if shares_a_tree { 1 } else { self.spread.parallelism(1).width() as u32 };
        self.settings.leaves.unwrap_or(match self.budget {
            _ if self.own_model().is_some() => 1,
            Budget::Playouts(playouts) => {
                (playouts / workers / PLAYOUTS_FOR_A_LEAF).clamp(1, BATCH as u32)
            }
            Budget::Time(_) => BATCH as u32,
        })
    }

    /// The same agent, whose leaves and threads no longer follow its budget and its ranks.
    pub(crate) fn pinned(mut self) -> Self {
        (self.settings.leaves, self.spread.threads) = (Some(self.leaves()), self.spread.workers());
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
        !self.is_timed() && self.spread.real_threads() == Some(1) && self.spread.ranks == 1
    }

    /// The moves of a game for which it keeps its tree, unless it keeps none or goes by time.
    ///
    /// A tree is too large to save, so a game that resumes after a kill grows it again. This bounds that work
    /// to a few seconds, by a fixed model of the cost and never by the clock. The model decides moves.
    pub(crate) fn stride(&self, size: Size) -> Option<usize> {
        const MOST_COST: u64 = 10_000_000_000;
        // Real threads make it quicker, and not another agent.
        let workers = if self.spread.emulate { self.spread.parallelism(1).width() } else { 1 };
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
        self.games_for_lanes(self.spread.parallelism(1).width())
    }

    fn games_for_lanes(&self, workers: usize) -> usize {
        if let (Some(_), Budget::Playouts(playouts)) = (self.own_model(), self.budget) {
            // It has no lanes to fill, but a task should be worth its message.
            return (128 / playouts as usize).clamp(1, 8).next_power_of_two();
        }
        BATCH.div_ceil(self.leaves() as usize * workers).next_power_of_two()
    }
}
