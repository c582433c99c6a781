//! A campaign's steps while it screens: a pool, its rounds, and the bundle that goes to the race.

use super::race::Race;
use super::screen::{Pool, Scale, Screen, Screened};
use super::{Campaign, Decision};
use crate::patterns::Pattern;
use crate::play::{Agent, Games};

impl Campaign {
    /// `None` for a campaign that only races. The perturbation is the largest of the mutation's weights.
    pub(super) fn scale(&self) -> Option<Scale<'_>> {
        let largest = self.settings.mutation.weights.iter().map(|weight| weight.abs()).max()?;
        Some(Scale(self.settings.screen.as_ref()?, largest))
    }

    /// The screen, until it has made its bundle.
    pub(super) fn open_screen(&self) -> Option<(&Screen, Scale<'_>)> {
        self.state.screen.as_ref().filter(|screen| screen.bundle.is_none()).zip(self.scale())
    }

    /// The next round's games, a block at a time.
    pub(super) fn screen_games(&self) -> impl Iterator<Item = Games> {
        let unfinished =
            self.open_screen().filter(|(screen, scale)| screen.latest.round < scale.0.rounds);
        unfinished.into_iter().flat_map(move |(screen, scale)| {
            Screen::blocks(scale.0).map(move |block| {
                let sides = screen.sides(block.start, scale);
                let agents = sides
                    .map(|(patterns, toss)| Agent { toss: Some(toss), ..self.contender(patterns) });
                self.games(screen.series(), block, agents)
            })
        })
    }

    pub(super) fn decide_in_screen(&self, screen: &Screen, scale: Scale) -> Option<Decision> {
        if screen.latest.round >= scale.0.rounds {
            let patterns = screen
                .survivors(scale)
                .into_iter()
                .flatten()
                .map(|member| member.pattern)
                .collect();
            return Some(Decision::Bundle { generation: screen.pool.generation, patterns });
        }
        let results = self.complete(&screen.series(), scale.0.round_games)?;
        Some(Decision::Screen(screen.learn(&self.screen_games().next()?, results, scale)))
    }

    pub(super) fn apply_pool(&mut self, pool: Pool) -> Result<(), String> {
        if pool.trials.iter().any(|&trial| trial >= pool.playouts.len()) {
            return Err("a trial of this pool is not among its patterns".into());
        }
        self.begin(Race::new(pool.generation, 0))?;
        self.state.screen = Some(Screen::new(pool));
        Ok(())
    }

    pub(super) fn apply_round(&mut self, round: Screened) -> Result<(), String> {
        let shape = |round: &Screened| (round.generation, round.weights.len(), round.counts.len());
        let follows = |screen: &&mut Screen| {
            shape(&round) == shape(&screen.latest) && round.round == screen.latest.round + 1
        };
        let screen = self
            .state
            .screen
            .as_mut()
            .filter(follows)
            .ok_or("this round does not follow from the lines before it")?;
        self.state.series.remove(&screen.series());
        self.state.ledger.count_screen(round.games);
        screen.latest = round;
        Ok(())
    }

    pub(super) fn apply_bundle(
        &mut self,
        generation: u64,
        patterns: Vec<Pattern>,
    ) -> Result<(), String> {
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
