//! A teacher's games, and what the fit is given of them.

use rand::seq::SliceRandom;

use super::Miner;
use super::events::Lesson;
use super::fit::Fit;
use super::settings::Teacher;
use crate::common::{Halt, Result, Seed};
use crate::engine::mining::Mining;
use crate::engine::model::StudiedGame;
use crate::engine::play::{Contestant, Games};
use crate::engine::search::mcts::Budget;
use crate::kinds::rbgp::series::SeriesId;
use crate::kinds::shared::{GameRange, RecordCounts};

impl Miner<'_> {
    pub(super) fn teacher_games(&self, generation: u64) -> u64 {
        let plays = !matches!(self.campaign.teacher, Teacher::Records(_));
        u64::from(plays) * self.settings.teacher_games * self.growth(generation)
    }

    /// Those that open each of the teacher's games, so that it meets many positions.
    fn random_moves(&self) -> usize {
        self.campaign.random_moves.max(self.campaign.ruleset().usual_random_moves().min(2))
    }

    /// The games for the next lesson. With a `width`, they begin before the latest race has ended.
    pub(super) fn teaching(&self) -> GameRange {
        let (campaign, generation) = (self.campaign, self.mine.lessons + 1);
        let (name, agent) = match (&campaign.teacher, &self.mine.at_the_lesson) {
            (Teacher::Agent(agent), _) => ("teacher".into(), (**agent).clone()),
            (_, (number, bundle)) if self.is_wide() => {
                let agent = bundle
                    .as_ref()
                    .map_or_else(|| campaign.first_agent().0.clone(), |own| self.agent(own));
                (format!("baseline {number} as teacher"), agent)
            }
            _ => (format!("baseline {} as teacher", campaign.steps()), campaign.baseline()),
        };
        let teacher = Contestant::BuiltIn(
            agent.with_budget(Budget::Playouts(self.settings.teacher_playouts)),
        );
        let series = SeriesId::Teacher { generation };
        let games = campaign.games_between(
            series,
            0..self.teacher_games(generation),
            [teacher.clone(), teacher],
        );
        // With one agent on both sides, a pair would be one game twice.
        let games = Games {
            paired: false,
            random_moves: self.random_moves(),
            store_below: u64::MAX,
            ..games
        };
        GameRange { games, names: [name.clone(), name] }
    }

    /// Has the teacher's records at hand, if it is a file.
    pub(super) fn records(&self, halt: &Halt) -> Result<Option<&RecordCounts>> {
        let Teacher::Records(records) = &self.campaign.teacher else { return Ok(None) };
        records.read(halt).map(Some)
    }

    /// The next, if its games are in.
    pub(super) fn lesson(&self, halt: &Halt) -> Result<Option<Lesson>> {
        let (generation, records) = (self.mine.lessons + 1, self.records(halt)?.cloned());
        let games = self.teacher_games(generation);
        let is_complete =
            games == 0 || self.campaign.complete(SeriesId::Teacher { generation }, games).is_some();
        Ok(is_complete.then_some(Lesson { generation, games, records }))
    }

    pub(super) fn next_fit(&self) -> Fit {
        let (campaign, generation) = (self.campaign, self.mine.lessons);
        let (agent, rules) = campaign.first_agent();
        let seed = Seed::new(campaign.seed).named("fit").child(generation);
        let (most, points) = (Mining::most_positions(&rules), rules.size.points());
        let games: Vec<_> = if let Teacher::Records(records) = &campaign.teacher {
            // More than can be learned from, since a few positions each of many games teach more.
            let mut all = Vec::from_iter(records.games());
            let (some, _) =
                all.partial_shuffle(&mut seed.named("records").rng(), 8 * most / points);
            some.iter().map(|&game| game.clone()).collect()
        } else {
            let opening = rules.handicap + self.random_moves();
            let studied = |moves: &String| StudiedGame {
                moves: moves.clone(),
                opening,
                ..StudiedGame::default()
            };
            self.mine.window.iter().map(studied).collect()
        };
        let positions =
            most.min(games.len().max(self.mine.teacher_games as usize) * points * 2 / 3);
        let makes_playouts = agent.model.is_none() || agent.settings.mixing > 0.0;
        let mining = Mining {
            rules,
            games,
            knowledge: agent.settings.knowledge,
            model: agent.model.clone(),
            policy: makes_playouts.then_some(agent.settings.policy),
            mutation: campaign.settings.mutation.clone(),
            max_patterns: self.settings.max_patterns,
            seed,
        };
        Fit { generation, positions, mining }
    }
}
