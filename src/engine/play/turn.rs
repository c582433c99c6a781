//! What becomes of a player's answer, in any game.

use std::time::Duration;

use super::clock::Clock;
use super::results::{Effort, Forfeit};
use crate::common::host_name;
use crate::engine::games::Color;
use crate::engine::play::outside::{Engine, EngineFault};
use crate::engine::stopwatch::Stopwatch;

/// After a quicker move, an engine's CPU time is left to be found at a later one, or at the end of the game.
const WORTH_ACCOUNTING: Duration = Duration::from_millis(10);

/// A move, `None` to resign, or a fault.
pub type Answer<M> = Result<Option<M>, EngineFault>;

/// How the side to move loses by its answer.
pub struct Loss {
    /// As SGF writes it, after the winner.
    how: char,
    /// Only of a forfeit.
    cause: Option<String>,
}

impl Loss {
    /// Charges the clock for an answer that took `time`, and returns its move if the game may go on.
    pub fn unless_moved<M>(
        answer: Answer<M>,
        clock: Option<&mut Clock>,
        time: Duration,
    ) -> Result<M, Self> {
        let is_in_time = clock.is_none_or(|clock| clock.spend(time));
        let (how, cause) = match answer {
            Err(EngineFault::Other(cause)) => ('F', Some(cause)),
            _ if !is_in_time => ('T', Some("ran out of time".to_owned())),
            Err(EngineFault::Timeout(cause)) => ('F', Some(cause)),
            Ok(None) => ('R', None),
            Ok(Some(mv)) => return Ok(mv),
        };
        Err(Self { how, cause })
    }

    pub fn illegal(mv: &str) -> Self {
        Self { how: 'F', cause: Some(format!("played {mv:.40}, which is illegal")) }
    }

    /// The ending of the game with this number, and any forfeit.
    pub fn of(self, loser: Color, game: u64) -> (String, Option<Forfeit>) {
        let player = (game as usize + loser as usize) % 2;
        let forfeit = self.cause.map(|cause| Forfeit {
            game,
            player,
            cause,
            host: host_name(),
            ..Forfeit::default()
        });
        (format!("{}+{}", (!loser).letter(), self.how), forfeit)
    }
}

/// Asks an engine that knows the position. Returns its answer, and the time to charge its clock.
/// Loading a network is not thinking, so a first move costs no more than its `share` of the clock.
pub fn ask_for_move<M>(
    engine: &mut Engine,
    (color, clock): (Color, Option<&Clock>),
    share: Option<Duration>,
    parse: &dyn Fn(&str) -> Option<M>,
    effort: &mut Effort,
) -> (Answer<M>, Duration) {
    let (started, may_be_loading) = (Stopwatch::start(), engine.may_be_loading());
    let answer = engine.genmove(color, clock, parse);
    let time = started.elapsed();
    *effort += Effort { searches: 1, microseconds: time.as_micros() as u64, ..Effort::default() };
    if time > WORTH_ACCOUNTING {
        account_for(engine, effort);
    }
    let share = share.filter(|_| may_be_loading && answer.is_ok());
    (answer, share.map_or(time, |share| share.min(time)))
}

/// Adds the CPU time that is not in `effort` yet.
pub fn account_for(engine: &mut Engine, effort: &mut Effort) {
    effort.cpu_microseconds += engine.new_cpu_time().as_micros() as u64;
}
