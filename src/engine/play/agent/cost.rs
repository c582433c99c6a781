//! A fixed model of the time that an agent's patterns and its model cost.
//!
//! It decides how many playouts a charged agent gets, so it never reads a clock, and a change to it
//! changes how such runs play.

use super::Agent;
use crate::engine::games::{Costs, GameName, Grid, Rules};
use crate::engine::patterns::Pattern;
use crate::engine::search::mcts::Budget;

/// What a model takes for each point of the board: in all, and more for each layer.
const MODEL: [f64; 2] = [30.0, 22.0];
/// What a new node takes more for each pattern, and for each cell of each of its images.
const PRIOR: [f64; 2] = [10.0, 1.0];
/// The points of the board for which [`Costs`] holds. A playout's time grows with the points, as a model's does.
const FITTED_POINTS: f64 = 81.0;
/// A hexagonal board is filled with no look at what is legal, and so this many times as fast.
const FILLING_SPEED: f64 = 3.0;

impl Agent {
    fn cost(&self, game: GameName) -> f64 {
        let Costs { playout, guide } = (game.about().costs)(self.settings.policy);
        let cells = |pattern: &Pattern| {
            (pattern.images(game).len() * pattern.diagram.cells().count()) as f64
        };
        let in_tree = |pattern: &Pattern| {
            f64::from(pattern.weight != 0) * (PRIOR[0] + PRIOR[1] * cells(pattern))
        };
        let in_playouts = |pattern: &Pattern| {
            f64::from(pattern.playout != 0) * (guide[1] + guide[2] * cells(pattern))
        };
        let sum = |cost: &dyn Fn(&Pattern) -> f64| self.patterns.iter().map(cost).sum::<f64>();
        let is_guided = self.patterns.iter().any(|pattern| pattern.playout != 0);
        let playout = playout + f64::from(is_guided) * guide[0];
        let Some(model) = &self.model else {
            let visits = f64::from(self.settings.expand_after + 1);
            return playout + sum(&|pattern| in_tree(pattern) / visits + in_playouts(pattern));
        };
        let playouts =
            f64::from(self.settings.mixing > 0.0) * f64::from(game.about().mixed_playouts);
        model.points() as f64 * (MODEL[0] + MODEL[1] * model.layers() as f64)
            + sum(&in_tree)
            + playouts * (playout + sum(&in_playouts))
    }

    /// This agent with as many playouts as it can make in the time that `reference` takes for its own.
    pub(crate) fn charged(self, reference: &Self, game: GameName) -> Self {
        let Budget::Playouts(playouts) = reference.budget else { return self };
        let playouts = f64::from(playouts) * reference.cost(game) / self.cost(game);
        self.with_budget(Budget::Playouts(playouts.round().max(1.0) as u32))
    }

    /// Those playouts for an agent with no model, where `reference` has one, and so the board does not cancel out.
    pub(crate) fn playouts_against_a_model(&self, reference: &Self, rules: Rules) -> Option<u32> {
        let Budget::Playouts(visits) = reference.budget else { return None };
        let speed = if rules.grid() == Grid::Hexagonal { FILLING_SPEED } else { 1.0 };
        let cost = self.cost(rules.game) * rules.size.points() as f64 / FITTED_POINTS / speed;
        Some((f64::from(visits) * reference.cost(rules.game) / cost).round().max(1.0) as u32)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_cost_playouts_and_those_in_playouts_cost_most() {
        let plain = Agent::baseline(GameName::NoGo);
        let playouts = |weight, playout| {
            let pattern = Pattern { playout, ..Pattern::new("X*O".parse().unwrap(), weight) };
            let agent = Agent { patterns: vec![pattern], ..plain.clone() };
            let Budget::Playouts(playouts) = agent.charged(&plain, GameName::NoGo).budget else {
                unreachable!()
            };
            playouts
        };
        assert_eq!(playouts(0, 0), 10_000);
        assert!(playouts(0, 90) < playouts(5, 0) && playouts(5, 0) < 10_000);
    }
}
