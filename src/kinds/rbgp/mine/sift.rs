//! Chooses by games what a fit cannot: how many of its patterns are worth their time, how much they should count,
//! and which should guide playouts.
//!
//! A few sets each differ in one of those from the best so far. They play the latest baseline on the same seeds, by
//! successive halving. The games may be short, since they only choose who races.

use super::events::{Bundle, Recipe, Sets, Sifted};
use super::state::Sift;
use super::{MOST_SETS, Miner};
use crate::engine::mining::{Mined, MinedPattern};
use crate::engine::patterns::{LOGIT_OF_A_WEIGHT, MAX_WEIGHT, Pattern};
use crate::engine::play::{Agent, Contestant, Games};
use crate::kinds::rbgp::events::Event;
use crate::kinds::rbgp::series::SeriesId;
use crate::kinds::shared::GameRange;
use crate::methods::Halving;

/// A guide is tried at these multiples of its logit, since a playout may gain from more than the teacher's preference.
const STRENGTHS: [f64; 2] = [1.0, 4.0];

impl Miner<'_> {
    pub(super) fn agent(&self, bundle: &Bundle) -> Agent {
        self.campaign.with_patterns(bundle.plain_patterns(), Some(bundle.bias))
    }

    fn bundle(&self, recipe: &Recipe) -> Bundle {
        let mined = self.mine.mined.as_ref().expect("a sift has its fit");
        let (mut patterns, mut bias) = (mined.sets[recipe.halvings].clone(), recipe.scale);
        if self.campaign.first_agent().0.model.is_some() {
            for MinedPattern { pattern: Pattern { weight, .. }, .. } in &mut patterns {
                *weight = ((f64::from(*weight) * recipe.scale).round() as i32)
                    .clamp(-MAX_WEIGHT, MAX_WEIGHT);
            }
            patterns.retain(|own| own.pattern.weight != 0);
            bias = 0.0;
        }
        Bundle { bias, patterns: [&recipe.guides[..], &patterns].concat(), recipe: recipe.clone() }
    }

    /// It keeps the first agent's patterns for playouts.
    fn first_recipe(&self) -> Recipe {
        let (agent, rules) = self.campaign.first_agent();
        let scale = match agent.settings.bias {
            _ if agent.model.is_some() => 1.0,
            0.0 => rules.game.about().patterns.bias,
            own => own,
        };
        let guides = agent.patterns.iter().filter(|pattern| pattern.playout != 0);
        let guides =
            guides.map(|pattern| Pattern { weight: 0, ..pattern.clone() }.into()).collect();
        Recipe { halvings: 0, scale, guides }
    }

    /// Those of the latest fit, if it is in.
    pub(super) fn sets(&self) -> Option<Sets> {
        let (Mined { positions, loss, sets, guides }, generation) =
            (self.mine.mined.as_ref()?, self.mine.lessons);
        let mut centre = self.mine.centre.clone().unwrap_or_else(|| self.first_recipe());
        centre.halvings = centre.halvings.min(sets.len() - 1);
        let step = if generation == 1 { 2.0 } else { 1.5 };
        let scales = [step, 1.0 / step].map(|step| {
            let scale = (1e3 * centre.scale * step).round().clamp(1.0, 1e5) / 1e3;
            Recipe { scale, ..centre.clone() }
        });
        let sizes = (0..sets.len()).filter(|halvings| halvings.abs_diff(centre.halvings) == 1);
        let sizes = sizes.map(|halvings| Recipe { halvings, ..centre.clone() });
        let fewer = (generation as usize).checked_rem(centre.guides.len()).map(|dropped| {
            let mut recipe = centre.clone();
            recipe.guides.remove(dropped);
            recipe
        });
        // Each generation has room for only a few of the guides, so they take turns.
        let is_new = |new: &&MinedPattern| {
            centre.guides.iter().all(|own| own.pattern.diagram != new.pattern.diagram)
        };
        let mut new = Vec::from_iter(guides.iter().filter(is_new));
        let turn = (2 * (generation as usize - 1)).checked_rem(new.len());
        new.rotate_left(turn.unwrap_or(0));
        let more =
            new.into_iter().flat_map(|new| STRENGTHS.map(|strength| as_a_guide(new, strength)));
        let more = more
            .map(|new| Recipe { guides: [&centre.guides[..], &[new]].concat(), ..centre.clone() });
        let all = [centre.clone()].into_iter().chain(scales).chain(sizes).chain(fewer).chain(more);
        Some(Sets {
            generation,
            positions: *positions,
            loss: *loss,
            sets: all.take(MOST_SETS).collect(),
        })
    }

    fn halving(&self, generation: u64) -> Halving {
        Halving { first_games: self.settings.sift_games * self.growth(generation) }
    }

    /// The games that it takes to leave λ of the sets that are left after a stage.
    fn games_from(&self, generation: u64, sets: usize, stage: u32) -> u64 {
        let left = std::iter::successors(Some(sets), |sets| Some(sets.div_ceil(2)));
        let stages =
            left.take_while(|&sets| sets > self.campaign.settings.racing.lambda).zip(stage..);
        stages
            .map(|(sets, stage)| sets as u64 * self.halving(generation).games_of_stage(stage))
            .sum()
    }

    pub(super) fn most_sift_games(&self, generation: u64) -> u64 {
        self.games_from(generation, MOST_SETS, 0)
    }

    pub(super) fn sift_games_left(&self) -> u64 {
        let left = |sift: &Sift| self.games_from(self.mine.lessons, sift.left.len(), sift.stage);
        self.mine.sift.as_ref().map_or(0, left)
    }

    /// Those of the next stage, for each set that is left.
    pub(super) fn sift_games(&self) -> Vec<GameRange> {
        let Some(Sift { recipes, stage, left }) = &self.mine.sift else { return Vec::new() };
        let (campaign, generation) = (self.campaign, self.mine.lessons);
        let (halving, short) = (self.halving(generation), |agent| {
            Contestant::BuiltIn(campaign.charged_at(agent, self.settings.sift_playouts))
        });
        let end = halving.first_games << stage;
        let range = |&set: &usize| {
            let players = [self.agent(&self.bundle(&recipes[set])), campaign.baseline()].map(short);
            let numbers = end - halving.games_of_stage(*stage)..end;
            let games =
                campaign.games_between(SeriesId::Sift { generation, set }, numbers, players);
            GameRange {
                games: Games {
                    seeds_of: Some(SeriesId::Sift { generation, set: 0 }.to_string()),
                    ..games
                },
                names: [
                    format!("generation {generation} set {set}"),
                    format!("baseline {}", campaign.steps()),
                ],
            }
        };
        left.iter().map(range).collect()
    }

    /// The next stage if its games are in, or else the sets that race.
    pub(super) fn sift_step(&self) -> Option<Event> {
        let (Sift { recipes, stage, left }, generation) =
            (self.mine.sift.as_ref()?, self.mine.lessons);
        if left.len() <= self.campaign.settings.racing.lambda {
            let bundles = left.iter().map(|&set| self.bundle(&recipes[set])).collect();
            return Some(Event::Finalists { generation, bundles });
        }
        let halving = self.halving(generation);
        let games = halving.first_games << stage;
        let pairs = |&set: &usize| {
            Some(self.campaign.complete(SeriesId::Sift { generation, set }, games)?.pairs(games))
        };
        let counts: Vec<_> = left.iter().map(pairs).collect::<Option<_>>()?;
        Some(Event::Sift(Sifted {
            generation,
            stage: stage + 1,
            games: left.len() as u64 * halving.games_of_stage(*stage),
            left: Halving::survivors(&counts).into_iter().map(|place| left[place]).collect(),
            counts: left.iter().copied().zip(counts).collect(),
        }))
    }
}

/// A chance of 1 - e^-l divides by e^l the odds of the moves that a guide bars.
fn as_a_guide(mined: &MinedPattern, strength: f64) -> MinedPattern {
    let logit = strength * f64::from(LOGIT_OF_A_WEIGHT) * f64::from(mined.pattern.weight.abs());
    let chance = 5 * (20.0 * (1.0 - libm::exp(-logit))).round() as i32;
    let playout = chance.max(5) * mined.pattern.weight.signum();
    MinedPattern {
        pattern: Pattern { weight: 0, playout, ..mined.pattern.clone() },
        ..mined.clone()
    }
}
