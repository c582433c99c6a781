//! `method = "screen"`: one candidate a race, a bundle that replaces all the baseline's patterns.
//!
//! ```text
//! fill a pool from the survivors, their mutants and new patterns     turnover.rs
//! play its rounds, which weigh all its patterns at once              rounds.rs, methods/screening.rs
//! race the survivors as one bundle
//! ```
//!
//! pace.rs says how these steps overlap.

mod pace;
mod pipeline;
mod pool;
mod rounds;
mod survivors;
mod turnover;

use std::collections::HashSet;

use pace::{Pace, Turn};
pub use pipeline::Pipeline;
pub use pool::Pool;

use super::campaign::Campaign;
use super::events::Event;
use super::search::Search;
use super::series::SeriesId;
use crate::common::{Halt, Result};
use crate::engine::play::{Contestant, Games};
use crate::kinds::shared::GameRange;
use crate::methods::Screening;
use crate::methods::racing::LookAhead;
use crate::runner::TaskId;

pub struct Screener<'a> {
    campaign: &'a Campaign,
    pipeline: &'a Pipeline,
    settings: &'a Screening,
    pace: Pace,
}

impl<'a> Screener<'a> {
    pub fn new(campaign: &'a Campaign, pipeline: &'a Pipeline) -> Self {
        let settings = campaign.settings.screen.as_ref().expect("a screen is read with its table");
        Self { campaign, pipeline, settings, pace: Pace::of(settings, campaign.settings.width) }
    }

    fn turn(&self) -> Turn {
        let Pipeline { under_way, ended, .. } = self.pipeline;
        self.pace.turn(under_way.len(), *ended, &self.campaign.state.race)
    }
}

impl Search for Screener<'_> {
    fn generations(&self) -> u64 {
        self.pace.generations(self.pipeline.started(), self.pipeline.ended)
    }

    fn may_stop(&self) -> bool {
        self.pace.is_wide() || self.turn() == Turn::Pool
    }

    fn has_no_candidates(&self) -> bool {
        let all = &self.pipeline.under_way;
        all.len() >= self.pace.empty_pools() && all.iter().all(|one| one.screen.pool.is_empty())
    }

    fn next_games(&self) -> u64 {
        let (look, milestone) = (self.campaign.look_size(), self.campaign.milestone_due());
        self.pace.games(self.turn(), [self.settings.round_games, look, milestone])
    }

    fn decide(&self, halt: &Halt) -> Result<Option<Event>> {
        let Self { campaign, pipeline, pace, .. } = self;
        Ok(match self.turn() {
            turn if turn == pace.after_a_milestone() && campaign.milestone_due() > 0 => {
                campaign.milestone()
            }
            Turn::Pool => Some(Event::Pool(self.next_pool(halt))),
            Turn::Round => self.next_round().map(Event::Screen),
            Turn::Bundle => {
                let survivors = pipeline.survivors.members().into_iter().flatten();
                let patterns = survivors.map(|member| member.pattern).collect();
                Some(Event::Bundle { generation: pipeline.started(), patterns })
            }
            Turn::Race => campaign.next_look().map(Event::Look),
        })
    }

    fn challenger(&self, _: u64, _: usize) -> Contestant {
        Contestant::BuiltIn(self.campaign.contender(self.pipeline.bundle.clone()))
    }

    fn candidate_name(&self, _: usize) -> String {
        "the bundle".into()
    }

    fn tasks(&self, count: usize, busy: &HashSet<TaskId>, ahead: &mut LookAhead) -> Vec<Games> {
        if self.pace.is_wide() {
            return self.overlapping_tasks(count, busy, ahead);
        }
        self.campaign.race_tasks(self.next_blocks(), count, busy, ahead)
    }

    fn still_wants(&self, series: SeriesId) -> bool {
        let SeriesId::Round { generation, round } = series else { return false };
        let done = self.pipeline.under_way.front().map_or(0, |oldest| oldest.screen.latest.round);
        (generation, round) > (self.pipeline.ended + 1, done)
    }

    fn games_counted(&self, decision: &Event) -> Vec<GameRange> {
        let oldest =
            self.pipeline.under_way.front().filter(|_| matches!(decision, Event::Screen(_)));
        oldest.map_or(Vec::new(), |oldest| self.named_round(oldest))
    }
}
