//! What a job's `width` asks of its batches. It sets defaults, so a key that the job gives is left alone.

use super::task::needs_of;
use crate::common::Result;
use crate::common::config::Reader;
use crate::engine::play::{Contestant, Games};

/// Cores wait for the last task of a batch. With this many tasks each, that wait is a small share.
const TASKS_A_CORE: u64 = 4;
/// A search has this many tasks a core, unless the job gives a budget.
const TASKS_A_CORE_IN_ALL: u64 = 32;

/// Its numbers are all 0 in a job that has no `width`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Width {
    /// The games that the cores play at once.
    pub games: u64,
    /// The tasks that they work on at once.
    pub tasks: u64,
}

impl Width {
    /// For games between these players.
    pub fn read(job: &mut Reader, players: [&Contestant; 2]) -> Result<Self> {
        let (cores, needs) = (job.width()?.unwrap_or(0), needs_of(players));
        let tasks = cores.div_ceil((needs.ranks * needs.threads) as u64);
        Ok(Self { games: tasks * Games::natural_count_for(players), tasks })
    }

    /// The games of a batch that must end before the next begins.
    pub fn batch_games(self) -> u64 {
        TASKS_A_CORE * self.games
    }

    pub fn budget(self) -> u64 {
        TASKS_A_CORE_IN_ALL * self.games
    }

    /// The factors, both powers of two, by which a batch of `games` grows: in its candidates, and in the games of each.
    pub fn factors(self, games: u64) -> (usize, u64) {
        let doublings = self.batch_games().div_ceil(games).next_power_of_two().ilog2();
        (1 << doublings.div_ceil(2), 1 << (doublings / 2))
    }
}
