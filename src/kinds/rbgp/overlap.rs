//! Screening with a `width`: several generations are under way at once, so no core waits for a step.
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

use std::collections::HashSet;

use super::Campaign;
use super::events::Event;
use super::pipeline::Generation;
use super::pool::{Member, Pool, Screen};
use crate::common::Halt;
use crate::engine::patterns::Pattern;
use crate::engine::play::{Contestant, Games};
use crate::kinds::shared::{GameRange, Optimizer};
use crate::methods::Screening;
use crate::methods::racing::Race;
use crate::runner::TaskId;

/// What the next decision of a pipeline is about.
#[derive(PartialEq)]
pub enum Turn {
    Pool,
    Bundle,
    /// Or the milestone that comes before it.
    Race,
    Round,
}

impl Campaign {
    pub(super) fn is_pipelined(&self) -> bool {
        self.pipelined().is_some()
    }

    pub(super) fn pipelined(&self) -> Option<&Screening> {
        self.settings.screen.as_ref().filter(|_| self.settings.width.games > 0)
    }

    pub(super) fn turn(&self, settings: &Screening) -> Turn {
        let (pipeline, race) = (&self.state.pipeline, &self.state.race);
        if pipeline.under_way.len() < settings.generations_at_once(self.settings.width.games) {
            Turn::Pool
        } else if pipeline.ended < race.generation.max(1) {
            Turn::Round
        } else if race.select().is_some() {
            Turn::Race
        } else {
            Turn::Bundle
        }
    }

    pub(super) fn decide_in_pipeline(&self, settings: &Screening, halt: &Halt) -> Option<Event> {
        let pipeline = &self.state.pipeline;
        let (generation, survivors) = (pipeline.started(), pipeline.survivors.members());
        match self.turn(settings) {
            Turn::Pool => {
                let pool = self.refill(generation + 1, survivors, settings, halt);
                Some(Event::Pool(Pool { doublings: Some(pipeline.doublings), ..pool }))
            }
            Turn::Bundle => {
                let patterns =
                    survivors.into_iter().flatten().map(|Member { pattern, .. }| pattern);
                Some(Event::Bundle { generation, patterns: patterns.collect() })
            }
            Turn::Race if self.milestone_due() > 0 => self.milestone(),
            Turn::Race => self.next_look().map(Event::Look),
            Turn::Round => {
                let screen = &pipeline.under_way.front()?.screen;
                let results = self.complete(&screen.series(), settings.round_games)?;
                let games = self.round_games(screen, 0..0, &[], settings);
                Some(Event::Screen(screen.learn(&games, results, settings)))
            }
        }
    }

    /// Those that the next decision rests on.
    pub(super) fn games_of_turn(&self, settings: &Screening) -> u64 {
        match self.turn(settings) {
            Turn::Pool | Turn::Bundle => 0,
            Turn::Race => self.games_of_race_turn(),
            Turn::Round => settings.round_games,
        }
    }

    fn games_of_race_turn(&self) -> u64 {
        let look = self.state.race.games_of_next_look(0, &self.settings.racing);
        self.milestone_due() + look.end - look.start
    }

    /// In the order in which they will be needed, as far as the budgets reach.
    pub(super) fn pipeline_tasks(&mut self, count: usize, busy: &HashSet<TaskId>) -> Vec<Games> {
        let Some(settings) = self.pipelined().cloned() else { return Vec::new() };
        let (mut tasks, mut left) = (Vec::new(), self.games_left());
        let mut fits = |games| {
            let fits = games <= left;
            left = left.saturating_sub(games);
            fits
        };
        let last = self.settings.budgets.max_iterations.unwrap_or(u64::MAX);
        for place in 0..self.state.pipeline.under_way.len() {
            let (ended, race) = (self.state.pipeline.ended + place as u64, &self.state.race);
            if ended >= last || tasks.len() == count {
                break;
            }
            if ended == race.generation && race.select().is_some() {
                if !fits(self.games_of_race_turn()) {
                    break;
                }
                let milestone = self.milestone_games(self.milestone_due());
                tasks.extend(self.tasks(milestone, busy).take(count - tasks.len()));
                tasks.extend(self.race_tasks(count - tasks.len(), busy));
            }
            let generation = &self.state.pipeline.under_way[place];
            let rounds = generation.screen.latest.round..settings.rounds.len() as u64;
            for round in rounds.take_while(|_| fits(settings.round_games)) {
                tasks.extend(self.round_tasks(
                    generation,
                    round,
                    count - tasks.len(),
                    busy,
                    &settings,
                ));
            }
        }
        tasks
    }

    fn round_tasks(
        &self,
        generation: &Generation,
        round: u64,
        count: usize,
        busy: &HashSet<TaskId>,
        settings: &Screening,
    ) -> Vec<Games> {
        let size =
            Games::natural_count_for([&Contestant::BuiltIn(self.first_agent().0.clone()); 2]);
        let (name, mut screen) = (generation.screen.pool.series(round), None);
        let games = |numbers| {
            let screen = screen.get_or_insert_with(|| generation.round(round));
            self.round_games(screen, numbers, &generation.latest.1, settings)
        };
        self.series(&name)
            .gaps(&name, 0..settings.round_games, size, busy)
            .take(count)
            .map(games)
            .collect()
    }

    /// The games of the oldest generation's next round.
    pub(super) fn oldest_round(&self, settings: &Screening) -> Option<Vec<GameRange>> {
        let oldest @ Generation { screen, latest: (steps, latest) } =
            self.state.pipeline.under_way.front()?;
        Some(self.named_round(&oldest.round(screen.latest.round), (*steps, latest), settings))
    }

    pub(super) fn start_generation(&mut self, pool: Pool) -> Result<(), String> {
        if pool.generation != self.state.pipeline.started() + 1 {
            return Err("this generation does not follow the last".into());
        }
        let latest = (self.state.totals.steps(), self.baseline().patterns);
        self.state.pipeline.under_way.push_back(Generation { screen: Screen::new(pool), latest });
        Ok(())
    }

    /// A race has the number of the youngest generation, and so its own share of δ.
    pub(super) fn start_race(
        &mut self,
        generation: u64,
        patterns: Vec<Pattern>,
    ) -> Result<(), String> {
        if generation != self.state.pipeline.started() || generation <= self.state.race.generation {
            return Err("this bundle does not follow from the lines before it".into());
        }
        self.state.series.retain(|name, _| self.state.pipeline.has_series(name));
        (self.state.race, self.state.pipeline.bundle) = (Race::new(generation, 1), Some(patterns));
        self.look_ahead = Default::default();
        Ok(())
    }
}
