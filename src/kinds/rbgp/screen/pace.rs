//! All that a narrow screen and a wide one decide differently.
//!
//! A narrow screen is a pipeline of depth one: a pool, its rounds, its race, and only then the next pool.
//! With a `width`, d generations are under way at once, so that no core waits for a step:
//!
//! ```text
//! start d generations
//! repeat:
//!     when the oldest has all its games, add what they show to the survivors' weights
//!     start a generation from the survivors, with all its rounds at once
//!     if no race is under way, start one for the survivors
//! ```
//!
//! So generation n + d starts from the state after generation n, as in SPSA with late gradients. A race takes
//! its turn among the generations, in the order in which they were started. The delay d is fixed by the job, so
//! no decision depends on which games arrive first.

use super::pool::{Member, Screen};
use super::survivors::Survivors;
use crate::kinds::shared::Width;
use crate::methods::Screening;
use crate::methods::racing::Race;

#[derive(Clone, Copy, PartialEq)]
pub enum Pace {
    Narrow,
    /// With this many generations under way, at least two.
    Wide(usize),
}

/// What the next decision is about.
#[derive(Clone, Copy, PartialEq)]
pub enum Turn {
    Pool,
    Round,
    Bundle,
    Race,
}

impl Pace {
    pub fn of(settings: &Screening, Width { games, .. }: Width) -> Self {
        if games == 0 { Self::Narrow } else { Self::Wide(settings.generations_at_once(games)) }
    }

    pub fn is_wide(self) -> bool {
        self != Self::Narrow
    }

    /// Given the generations whose rounds are under way, and those whose rounds have ended.
    pub fn turn(self, under_way: usize, ended: u64, race: &Race) -> Turn {
        match self {
            Self::Wide(depth) if under_way < depth => Turn::Pool,
            Self::Wide(_) if ended < race.generation.max(1) => Turn::Round,
            Self::Narrow if under_way > 0 => Turn::Round,
            _ if race.select().is_some() => Turn::Race,
            Self::Narrow if race.generation == ended => Turn::Pool,
            _ => Turn::Bundle,
        }
    }

    /// The turn that waits for a new baseline's milestone.
    pub fn after_a_milestone(self) -> Turn {
        if self.is_wide() { Turn::Race } else { Turn::Round }
    }

    /// The games that a turn must have room for. A narrow screen makes no pool or bundle that it cannot play.
    pub fn games(self, turn: Turn, [round, look, milestone]: [u64; 3]) -> u64 {
        match (self, turn) {
            (Self::Narrow, Turn::Pool | Turn::Round) => milestone + round,
            (Self::Narrow, Turn::Bundle) | (_, Turn::Race) => milestone + look,
            (_, Turn::Round) => round,
            _ => 0,
        }
    }

    /// Of the generations that have started and those that have ended, the ones that count.
    pub fn generations(self, started: u64, ended: u64) -> u64 {
        if self.is_wide() { ended } else { started }
    }

    /// The empty pools under way that end the search.
    pub fn empty_pools(self) -> usize {
        if self.is_wide() { 2 } else { 1 }
    }

    /// Only a wide screen gives the first baseline more playouts.
    pub fn doublings(self, wanted: u32) -> Option<u32> {
        self.is_wide().then_some(wanted)
    }

    /// A screen as this round, from 0, plays it. Rounds that are played at once cannot learn from each other.
    pub fn as_played(self, screen: &Screen, round: u64) -> Screen {
        if self.is_wide() { Screen::at_round(screen.pool.clone(), round) } else { screen.clone() }
    }

    /// Takes in a screen whose rounds are over. With no other under way, its own survivors are all that there are.
    pub fn learn(self, survivors: &mut Survivors, screen: &Screen, settings: &Screening) {
        if self.is_wide() {
            return survivors.learn(screen, settings);
        }
        let mut own = screen.survivors(settings);
        own.iter_mut().flatten().for_each(|Member { age, .. }| *age += 1);
        *survivors = Survivors::new(own);
    }
}
