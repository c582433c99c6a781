//! The games of a generation, and their players.

use super::Training;
use super::events::Terms;
use super::settings::Settings;
use super::state::Candidate;
use crate::common::Shared;
use crate::engine::model::{Model, StudiedGame};
use crate::engine::play::{Agent, Contestant};
use crate::engine::search::mcts::Budget;
use crate::kinds::shared::{GameRange, Optimizer};

impl Training {
    /// The starting agent, with a model or as it is.
    pub(super) fn agent(&self, model: Option<&Shared<Model>>) -> Agent {
        match model.or(self.first.model()) {
            Some(model) => self.first.clone().with_model("", model.clone()).agent(),
            None => self.first.agent().with_budget(Budget::Playouts(self.terms().playouts)),
        }
    }

    /// Those that the games so far were played on, also if they began before any were logged.
    pub(super) fn terms(&self) -> Terms {
        self.state.terms.unwrap_or_else(|| {
            let with_model = self.agent(Some(&self.state.latest));
            let start = self.first.agent().charged(&with_model, self.arena.rules.game);
            Terms { playouts: playouts_of(&start), random_moves: self.settings.random_moves }
        })
    }

    /// A model's games hardly vary outside self-play, so a validation has random moves even if self-play has none.
    pub(super) fn choose_terms(&self) -> Terms {
        let (rules, mut terms) = (self.arena.rules, self.terms());
        terms.random_moves = terms.random_moves.max(Settings::usual_random_moves(rules));
        if self.state.search_games == 0 && self.state.series.is_empty() {
            let with_model = self.agent(Some(&self.state.latest));
            terms.playouts = playouts_of(&match self.first.model() {
                Some(_) => with_model,
                None => self.first.agent().charged_for_a_model(&with_model, rules),
            });
        }
        terms
    }

    pub(super) fn explorer(&self, model: Option<&Shared<Model>>) -> Contestant {
        let mut agent = self.agent(model);
        if let Some(settings) = &mut agent.model {
            (settings.explores, agent.settings.reuse_tree) = (true, false);
        }
        // The end of a game shows who owns each point.
        Contestant::BuiltIn(Agent { resign_below: 0.0, ..agent })
    }

    /// This generation's: those of the race, and those of the milestone.
    pub(super) fn self_play(&self) -> Vec<GameRange> {
        let (Self { state, settings, .. }, generation) = (self, self.generation());
        let (best, candidate) = (state.best.as_ref(), state.candidate.as_ref());
        let baseline = (format!("baseline {}", state.accepted.len()), self.explorer(best));
        let contender =
            candidate.map_or(baseline.clone(), |Candidate { model, made_in, .. }| {
                (format!("model {made_in}"), self.explorer(Some(model)))
            });
        let range = |(letter, count): (char, u64)| {
            let mut range = self.arena.games(
                format!("{letter}{generation}"),
                count,
                [contender.clone(), baseline.clone()],
            );
            let games = &mut range.games;
            (games.store_below, games.random_moves, games.paired) =
                (u64::MAX, settings.random_moves, candidate.is_some());
            range
        };
        let counts = [('g', settings.race_games()), ('m', settings.games - settings.race_games())];
        counts.into_iter().map(range).collect()
    }

    /// This generation's games, once they are all in.
    pub(super) fn studied_games(&self) -> Vec<StudiedGame> {
        let opening = self.arena.rules.handicap + self.settings.random_moves;
        let mut studied = Vec::new();
        for (series, games) in &self.state.moves {
            for (&number, moves) in games {
                let for_black =
                    |first: u8| if number.is_multiple_of(2) { first } else { 2 - first };
                let half_points =
                    self.series(series).half_points(number).map(for_black).map(u32::from);
                studied.push(StudiedGame { moves: moves.clone(), opening, half_points });
            }
        }
        studied
    }
}

fn playouts_of(agent: &Agent) -> u32 {
    let Budget::Playouts(playouts) = agent.budget else { unreachable!("self-play has no clock") };
    playouts
}
