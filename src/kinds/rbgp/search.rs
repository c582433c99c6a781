//! What a campaign asks of its method, which finds the candidates and says when they race.

use std::collections::HashSet;

use super::events::Event;
use super::mine::Fit;
use super::series::SeriesId;
use crate::common::{Halt, Result};
use crate::engine::play::{Contestant, Games};
use crate::kinds::shared::GameRange;
use crate::methods::racing::{LookAhead, Race};
use crate::runner::TaskId;

/// A view of a campaign and its method's own state. Only logged decisions change either.
pub trait Search {
    fn generations(&self) -> u64;
    /// Whether `max_generations` may end the search here.
    fn may_stop(&self) -> bool;
    fn has_no_candidates(&self) -> bool;
    /// Those that `max_games` must have room for, before the next decision.
    fn next_games(&self) -> u64;
    fn decide(&self, halt: &Halt) -> Result<Option<Event>>;

    fn challenger(&self, generation: u64, candidate: usize) -> Contestant;
    fn candidate_name(&self, candidate: usize) -> String;
    fn tasks(&self, count: usize, busy: &HashSet<TaskId>, ahead: &mut LookAhead) -> Vec<Games>;
    /// Of a series that is neither a race's nor a milestone's.
    fn still_wants(&self, series: SeriesId) -> bool;
    /// Of a decision that is neither a look nor a milestone.
    fn games_counted(&self, decision: &Event) -> Vec<GameRange>;

    /// Work that is no game, and comes before any.
    fn fit(&self, _busy: &HashSet<TaskId>) -> Option<Fit> {
        None
    }

    /// For the forecast: the races that follow if nothing is accepted, and the candidates that have failed.
    fn outlook(&self) -> (Vec<Race>, usize) {
        (Vec::new(), 0)
    }
}
