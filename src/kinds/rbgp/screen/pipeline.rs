//! The state of the method: the generations that are under way, and what those before them have left.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::pace::Pace;
use super::pool::{Pool, Screen, by_use};
use super::survivors::Survivors;
use crate::engine::patterns::Pattern;
use crate::kinds::rbgp::events::Event;
use crate::kinds::rbgp::settings::Settings;
use crate::kinds::rbgp::totals::Totals;
use crate::methods::racing::{Look, Race};
use crate::methods::{Opponent, Screened};

#[derive(Default, Serialize, Deserialize)]
pub struct Pipeline {
    /// The oldest is first.
    pub under_way: VecDeque<Generation>,
    /// The generations whose rounds have ended.
    pub ended: u64,
    pub survivors: Survivors,
    /// For the next pool; see [`doublings_after`].
    pub doublings: u32,
    /// The candidate of the latest race.
    pub bundle: Vec<Pattern>,
    /// Those of the latest baseline.
    patterns: Vec<Pattern>,
}

#[derive(Serialize, Deserialize)]
pub struct Generation {
    /// What the rounds show adds up here.
    pub screen: Screen,
    /// The latest baseline when it started: the acceptances that made it, and its patterns.
    pub latest: (usize, Vec<Pattern>),
}

impl Pipeline {
    pub fn new(first_patterns: &[Pattern]) -> Self {
        let survivors = Survivors::new(by_use(first_patterns, 1));
        Self { survivors, patterns: first_patterns.to_vec(), ..Self::default() }
    }

    pub fn started(&self) -> u64 {
        self.ended + self.under_way.len() as u64
    }

    /// Takes one of the method's own decisions, and returns the race that it begins.
    pub fn apply(
        &mut self,
        event: Event,
        race: &Race,
        totals: &mut Totals,
        settings: &Settings,
    ) -> Result<Option<Race>, String> {
        match event {
            Event::Pool(pool) => self.start(pool, totals.steps())?,
            Event::Screen(round) => {
                totals.search_games += round.games;
                totals.screen_games += round.games;
                self.take_round(round, settings)?;
            }
            // A race has the number of the youngest generation, and so its own share of δ.
            Event::Bundle { generation, patterns }
                if generation == self.started() && generation > race.generation =>
            {
                self.bundle = patterns;
                return Ok(Some(Race::new(generation, 1)));
            }
            _ => return Err("this bundle does not follow from the lines before it".into()),
        }
        Ok(None)
    }

    /// Takes note of a look, and names the bundle if it is accepted.
    pub fn settle(&mut self, look: &Look, totals: &mut Totals) -> Option<String> {
        let (acceptance, patterns) = (totals.acceptance(look)?, self.bundle.len());
        totals.bundles.push((patterns, acceptance));
        (totals.bundle, self.patterns) = (self.bundle.clone(), self.bundle.clone());
        Some(format!("a bundle of {patterns} patterns"))
    }

    fn start(&mut self, pool: Pool, steps: usize) -> Result<(), &'static str> {
        if pool.trials.iter().any(|&trial| trial >= pool.playouts.len()) {
            return Err("a trial of this pool is not among its patterns");
        } else if pool.doublings > Some(8) {
            return Err("this pool doubles the first baseline's budget too often");
        } else if pool.generation != self.started() + 1 {
            return Err("this generation does not follow the last");
        }
        let latest = (steps, self.patterns.clone());
        self.under_way.push_back(Generation { screen: Screen::new(pool), latest });
        Ok(())
    }

    /// A round is the oldest generation's, and the last ends it.
    fn take_round(&mut self, round: Screened, all: &Settings) -> Result<(), &'static str> {
        let settings = all.screen.as_ref().ok_or("this job has no screen")?;
        let oldest = self.under_way.front_mut().filter(|oldest| oldest.screen.is_next(&round));
        let screen =
            &mut oldest.ok_or("this round does not follow from the lines before it")?.screen;
        if screen.latest.opponent(settings) == Some(Opponent::First) {
            self.doublings = doublings_after(screen.pool.doublings.unwrap_or(0), round.score);
        }
        screen.latest = round;
        if screen.latest.opponent(settings).is_none() {
            Pace::of(settings, all.width).learn(&mut self.survivors, screen, settings);
            self.under_way.pop_front();
            self.ended += 1;
        }
        Ok(())
    }
}

/// Given the score of a round against the first baseline. Games that are nearly all won say little of any
/// weight, and the pool then drifts after the latest baseline. So the first gets more playouts.
fn doublings_after(played: u32, score: f64) -> u32 {
    const MOST_DOUBLINGS: u32 = 3;
    match score {
        0.65.. => (played + 1 + u32::from(score > 0.85)).min(MOST_DOUBLINGS),
        ..0.35 => played.saturating_sub(1),
        _ => played,
    }
}
