//! A campaign's steps while it screens: a pool, its rounds, and the bundle that goes to the race.

use std::ops::Range;

use super::Campaign;
use super::events::Event;
use super::pool::{Pool, Screen};
use crate::engine::patterns::Pattern;
use crate::engine::play::{Agent, Contestant, Games};
use crate::kinds::shared::GameRange;
use crate::methods::racing::Race;
use crate::methods::{Opponent, Screened, Screening};

impl Campaign {
    /// The screen, until it has made its bundle.
    pub(super) fn open_screen(&self) -> Option<(&Screen, &Screening)> {
        self.state
            .screen
            .as_ref()
            .filter(|screen| screen.bundle.is_none())
            .zip(self.settings.screen.as_ref())
    }

    /// The next round's games, a block at a time.
    pub(super) fn screen_games(&self) -> impl Iterator<Item = Games> {
        let unfinished =
            self.open_screen().filter(|(screen, settings)| screen.opponent(settings).is_some());
        unfinished.into_iter().flat_map(move |(screen, settings)| {
            let latest = self.baseline().patterns;
            settings.blocks().map(move |block| self.round_games(screen, block, &latest, settings))
        })
    }

    /// Some games of one block of a screen's next round. `latest` are the patterns of the latest baseline.
    pub(super) fn round_games(
        &self,
        screen: &Screen,
        numbers: Range<u64>,
        latest: &[Pattern],
        settings: &Screening,
    ) -> Games {
        let side = |sign| {
            let (patterns, perturbation) = screen.side(sign, numbers.start, settings);
            Agent { perturbation: Some(perturbation), ..self.contender(patterns) }
        };
        let opponent = match screen.opponent(settings) {
            Some(Opponent::First) => {
                let (first, factor) =
                    (self.first_agent().0.clone(), 1 << screen.pool.doublings.unwrap_or(0));
                // Its leaves stay as they are, and so do the games of a task.
                Agent { budget: first.budget.times(factor), ..first.pinned() }
            }
            Some(Opponent::Latest) => self.contender(latest.to_vec()),
            _ => side(-1),
        };
        self.games_between(
            screen.series(),
            numbers.clone(),
            [side(1), opponent].map(Contestant::BuiltIn),
        )
    }

    /// The games of a screen's next round, with their players' names. `latest` is the baseline after `steps` acceptances.
    pub(super) fn named_round(
        &self,
        screen: &Screen,
        (steps, latest): (usize, &[Pattern]),
        settings: &Screening,
    ) -> Vec<GameRange> {
        let [plus, minus] =
            ["plus", "minus"].map(|side| format!("pool {} {side}", screen.pool.generation));
        let opponent = match screen.opponent(settings) {
            Some(Opponent::First) => "baseline 0".into(),
            Some(Opponent::Latest) => format!("baseline {steps}"),
            _ => minus,
        };
        let games =
            settings.blocks().map(|block| self.round_games(screen, block, latest, settings));
        games.map(|games| GameRange { games, names: [plus.clone(), opponent.clone()] }).collect()
    }

    /// The candidate of the latest race, in a screen.
    pub(super) fn bundle(&self) -> Option<&Vec<Pattern>> {
        self.state
            .screen
            .as_ref()
            .map_or(&self.state.pipeline.bundle, |screen| &screen.bundle)
            .as_ref()
    }

    pub(super) fn decide_in_screen(&self, screen: &Screen, settings: &Screening) -> Option<Event> {
        if screen.opponent(settings).is_none() {
            let patterns = screen
                .survivors(settings)
                .into_iter()
                .flatten()
                .map(|member| member.pattern)
                .collect();
            return Some(Event::Bundle { generation: screen.pool.generation, patterns });
        }
        let results = self.complete(&screen.series(), settings.round_games)?;
        Some(Event::Screen(screen.learn(&self.screen_games().next()?, results, settings)))
    }

    pub(super) fn apply_pool(&mut self, pool: Pool) -> Result<(), String> {
        if pool.trials.iter().any(|&trial| trial >= pool.playouts.len()) {
            return Err("a trial of this pool is not among its patterns".into());
        }
        if pool.doublings > Some(8) {
            return Err("this pool doubles the first baseline's budget too often".into());
        }
        if self.is_pipelined() {
            return self.start_generation(pool);
        }
        self.begin(Race::new(pool.generation, 0))?;
        self.state.screen = Some(Screen::new(pool));
        Ok(())
    }

    pub(super) fn apply_round(&mut self, round: Screened) -> Result<(), String> {
        let pipeline = &mut self.state.pipeline;
        let screen = (self.state.screen.as_mut().or(pipeline.oldest_mut()))
            .filter(|screen| screen.is_next(&round))
            .ok_or("this round does not follow from the lines before it")?;
        self.state.series.remove(&screen.series());
        self.state.totals.count_screen(round.games);
        let (score, settings) =
            (round.score, self.settings.screen.as_ref().ok_or("this job has no screen")?);
        let was_the_first = screen.opponent(settings) == Some(Opponent::First);
        screen.latest = round;
        if was_the_first {
            pipeline.match_the_first_baseline(score);
        }
        pipeline.end_generation(settings);
        Ok(())
    }

    pub(super) fn apply_bundle(
        &mut self,
        generation: u64,
        patterns: Vec<Pattern>,
    ) -> Result<(), String> {
        if self.is_pipelined() {
            return self.start_race(generation, patterns);
        }
        let is_due =
            |screen: &&mut Screen| screen.pool.generation == generation && screen.bundle.is_none();
        self.state
            .screen
            .as_mut()
            .filter(is_due)
            .ok_or("this bundle does not follow from the lines before it")?
            .bundle = Some(patterns);
        self.state.race = Race::new(generation, 1);
        Ok(())
    }
}
