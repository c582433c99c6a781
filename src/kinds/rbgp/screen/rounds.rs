//! The games of the rounds, and the order in which workers get them.

use std::collections::HashSet;
use std::ops::Range;

use super::Screener;
use super::pipeline::Generation;
use super::pool::Screen;
use crate::engine::patterns::Pattern;
use crate::engine::play::{Agent, Contestant, Games};
use crate::kinds::shared::{GameRange, Optimizer};
use crate::methods::racing::LookAhead;
use crate::methods::{Opponent, Screened};
use crate::runner::TaskId;

impl Screener<'_> {
    /// Some games of one block of a screen's next round. `latest` are the patterns of the latest baseline.
    fn round_games(&self, screen: &Screen, numbers: Range<u64>, latest: &[Pattern]) -> Games {
        let Self { campaign, settings, .. } = self;
        let side = |sign| {
            let (patterns, perturbation) = screen.side(sign, numbers.start, settings);
            Agent { perturbation: Some(perturbation), ..campaign.contender(patterns) }
        };
        let opponent = match screen.latest.opponent(settings) {
            Some(Opponent::First) => {
                let first = campaign.first_agent().0.clone();
                let factor = 1 << screen.pool.doublings.unwrap_or(0);
                // Its leaves stay as they are, and so do the games of a task.
                Agent { budget: first.budget.times(factor), ..first.pinned() }
            }
            Some(Opponent::Latest) => campaign.contender(latest.to_vec()),
            _ => side(-1),
        };
        let players = [side(1), opponent].map(Contestant::BuiltIn);
        campaign.games_between(screen.series(), numbers, players)
    }

    /// The games of the oldest generation's next round, a block at a time.
    pub(super) fn next_blocks(&self) -> impl Iterator<Item = Games> {
        self.pipeline.under_way.front().into_iter().flat_map(
            move |Generation { screen, latest }| {
                let screen = self.pace.as_played(screen, screen.latest.round);
                self.settings.blocks().map(move |block| self.round_games(&screen, block, &latest.1))
            },
        )
    }

    /// The same, with their players' names.
    pub(super) fn named_round(&self, Generation { screen, latest }: &Generation) -> Vec<GameRange> {
        let side = |side| format!("pool {} {side}", screen.pool.generation);
        let opponent = match screen.latest.opponent(self.settings) {
            Some(Opponent::First) => "baseline 0".into(),
            Some(Opponent::Latest) => format!("baseline {}", latest.0),
            _ => side("minus"),
        };
        let named = |games| GameRange { games, names: [side("plus"), opponent.clone()] };
        self.next_blocks().map(named).collect()
    }

    /// What that round shows, if its games are in.
    pub(super) fn next_round(&self) -> Option<Screened> {
        let screen = &self.pipeline.under_way.front()?.screen;
        let results = self.campaign.complete(screen.series(), self.settings.round_games)?;
        Some(screen.learn(&self.round_games(screen, 0..0, &[]), results, self.settings))
    }

    /// Those of a wide screen, in the order in which they will be needed, as far as the budgets reach.
    pub(super) fn overlapping_tasks(
        &self,
        count: usize,
        busy: &HashSet<TaskId>,
        ahead: &mut LookAhead,
    ) -> Vec<Games> {
        let Self { campaign, pipeline, settings, .. } = self;
        let (mut tasks, mut left, race) = (Vec::new(), campaign.games_left(), &campaign.state.race);
        let mut fits = |games| {
            let fits = games <= left;
            left = left.saturating_sub(games);
            fits
        };
        let size =
            Games::natural_count_for([&Contestant::BuiltIn(campaign.first_agent().0.clone()); 2]);
        let last = campaign.settings.budgets.max_iterations.unwrap_or(u64::MAX);
        for (ended, Generation { screen, latest }) in
            (pipeline.ended..last).zip(&pipeline.under_way)
        {
            if tasks.len() == count {
                break;
            }
            if ended == race.generation && race.select().is_some() {
                if !fits(campaign.milestone_due() + campaign.look_size()) {
                    break;
                }
                tasks.extend(campaign.race_tasks([], count - tasks.len(), busy, ahead));
            }
            let rounds = screen.latest.round..settings.rounds.len() as u64;
            for round in rounds.take_while(|_| fits(settings.round_games)) {
                let (name, mut played) = (screen.pool.series(round).to_string(), None);
                let gaps = campaign.series(&name).gaps(&name, 0..settings.round_games, size, busy);
                tasks.extend(gaps.take(count - tasks.len()).map(|numbers| {
                    let played = played.get_or_insert_with(|| self.pace.as_played(screen, round));
                    self.round_games(played, numbers, &latest.1)
                }));
            }
        }
        tasks
    }
}
