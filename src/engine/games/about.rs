//! What the rest of the program may ask of a game, so that no shared file need know its name.

use std::sync::Arc;

use super::cell::{Cell, PlayoutPolicy};
use super::grid::Grid;
use super::notation::{Move, Size};
use super::points::PointSet;
use crate::common::config::Fault;
use crate::engine::games::added::AnyGame;

/// Each game's folder has one as `ABOUT`, made from [`About::PLAIN`] and what sets the game apart.
#[derive(Clone, Copy)]
pub struct About {
    /// In job files and on the command line.
    pub name: &'static str,
    /// As GoGui shows it.
    pub title: &'static str,
    /// As SGF's `RU` has it, where that is not the title.
    pub sgf_name: fn(Variant) -> Option<&'static str>,
    pub grid: Grid,
    /// The rows and columns that a job has unless it says.
    pub usual_size: (u8, u8),
    /// Says why the game cannot be played on a board, if so.
    pub check_size: fn(Size) -> Result<(), String>,
    /// The keys of its `[game]` table, besides `name` and `size`.
    pub keys: &'static [Key],
    /// Checks the values of those keys.
    pub check: fn(Variant) -> Result<(), Fault>,
    /// The points that the board lacks, as rows and columns from 0.
    pub holes: fn(Variant) -> &'static [(u8, u8)],
    /// Where a fixed handicap of this many stones goes, if the board has room for it.
    pub handicap: fn(Size, usize) -> Option<Vec<Move>>,
    /// Whether a side may always pass, stones are captured, and the board is counted after two passes.
    pub is_counted: bool,
    /// The maps of the grid that keep its neighbours. In each, bit 0 flips the rows, bit 1 flips the
    /// columns, and bit 2 exchanges the two.
    pub symmetries: &'static [u8],
    /// Whether a pattern that guides playouts may ask for this cell.
    pub playouts_see: fn(Cell, PlayoutPolicy) -> bool,
    pub baseline: Baseline,
    /// Those of a leaf, in a search that mixes playouts with a model's value. They take less time than the model.
    pub mixed_playouts: u32,
    /// The last of its features, which some stored models do not see.
    pub later_features: usize,
    pub patterns: PatternScale,
    pub costs: fn(PlayoutPolicy) -> Costs,
    /// The starting position of a game that another program has added.
    pub start: Option<fn(Size) -> Arc<dyn AnyGame>>,
}

/// The largest komi of either sign.
pub const MAX_KOMI: f64 = 1000.0;

/// [`Rules`](crate::Rules) as a game sees them. They name no game, so a game need not know the registry.
#[derive(Clone, Copy)]
pub struct Variant {
    pub about: &'static About,
    pub size: Size,
    pub komi: f64,
    pub hollow: bool,
    pub swap: bool,
    pub handicap: usize,
}

impl Variant {
    /// The points of the board.
    pub fn points<P: PointSet>(self) -> P {
        let holes = (self.about.holes)(self).iter();
        let holes = holes.filter_map(|&(row, column)| P::slot_of(Move::Place { row, column }));
        holes.fold(P::rectangle(self.size), |points, hole| points - P::single(hole))
    }
}

/// A field of a [`Variant`] that only some games have.
#[derive(Clone, Copy, PartialEq)]
pub enum Key {
    Hollow,
    Swap,
    Komi,
    Ko,
    Handicap,
}

impl Key {
    /// In the `[game]` table.
    pub fn name(self) -> &'static str {
        match self {
            Self::Hollow => "hollow",
            Self::Swap => "swap",
            Self::Komi => "komi",
            Self::Ko => "ko",
            Self::Handicap => "handicap",
        }
    }
}

/// The search settings that suit a game. docs/reference.md describes each.
#[derive(Clone, Copy)]
pub struct Baseline {
    pub exploration: f64,
    pub rave: f64,
    pub rave_prior: u32,
    /// A game has heavy playouts only if its baseline uses them.
    pub policy: PlayoutPolicy,
    pub knowledge: f64,
    pub resign_below: f64,
    pub expand_after: u32,
    pub cpuct: f64,
}

/// The patterns that are worth trying in a game, and how much they do there.
#[derive(Clone, Copy)]
pub struct PatternScale {
    /// Whether it matters for whom a point is legal.
    pub legality: bool,
    /// Whether liberties and the last move matter.
    pub liberties: bool,
    /// The least share of the moves that a useful pattern matches.
    pub min_share: f64,
    /// The size of a useful weight.
    pub weight: i32,
    /// A change of weight that just shows in the results.
    pub perturbation: i32,
    /// The progressive bias that suits mined patterns.
    pub bias: f64,
    /// What one good pattern adds to an agent's score.
    pub gain: f64,
}

/// In nanoseconds, as measured over whole games on a Zen 3, for a board of 81 points. Only their ratios matter.
pub struct Costs {
    /// A playout with its descent and backup.
    pub playout: f64,
    /// What a new node takes more once patterns give it a bias, for each pattern, and for each cell of each of
    /// their images. The first is mostly for the deeper trees that a bias grows.
    pub prior: [f64; 3],
    /// The same for a playout, and patterns that guide it.
    pub guide: [f64; 3],
}

impl About {
    /// A game with no keys, knowledge or symmetry, whose baseline is plain UCT.
    pub const PLAIN: Self = Self {
        name: "",
        title: "",
        sgf_name: |_| None,
        grid: Grid::Square,
        usual_size: (9, 9),
        check_size: |_| Ok(()),
        keys: &[],
        check: |_| Ok(()),
        holes: |_| &[],
        handicap: |_, _| None,
        is_counted: false,
        symmetries: &[0],
        playouts_see: |_, _| false,
        baseline: Baseline {
            exploration: 0.6,
            rave: 0.0,
            rave_prior: 4,
            policy: PlayoutPolicy::Light,
            knowledge: 0.0,
            resign_below: 0.0,
            expand_after: 8,
            cpuct: 0.45,
        },
        mixed_playouts: 1,
        later_features: 0,
        patterns: PatternScale {
            legality: false,
            liberties: false,
            min_share: 0.02,
            weight: 12,
            perturbation: 5,
            bias: 0.25,
            gain: 0.05,
        },
        costs: |_| Costs {
            playout: 900.0,
            prior: [1350.0, 52.0, 0.8],
            guide: [540.0, 110.0, 14.0],
        },
        start: None,
    };

    /// All the rotations and reflections of a square.
    pub const EVERY_SYMMETRY: &[u8] = &[0, 1, 2, 3, 4, 5, 6, 7];
}
