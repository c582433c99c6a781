//! A fixed model of the time that an agent's patterns and its model cost.
//!
//! It decides how many playouts a charged agent gets, so it never reads a clock, and a change to it
//! changes how such runs play.

use super::Agent;
use crate::engine::games::{Costs, GameName, Rules};
use crate::engine::model::AnyModel;
use crate::engine::patterns::Pattern;
use crate::engine::search::mcts::Budget;

/// What a model of 32 channels takes for each point of the board: in all, and more for each layer.
const MODEL: [f64; 2] = [60.0, 100.0];
/// What an ONNX network takes for each point and parameter.
const ONNX: f64 = 0.05;
/// The share of a bias's cost that patterns have without one.
const WITHOUT_A_BIAS: f64 = 0.25;
/// The points of the board for which [`Costs`] holds. A playout's time grows with the points, as a model's does.
const FITTED_POINTS: f64 = 81.0;

impl Agent {
    fn cost(&self, game: GameName) -> f64 {
        let Costs { playout, prior, guide } = (game.about().costs)(self.settings.policy);
        let cells = |pattern: &Pattern| {
            (pattern.images(game).len() * pattern.diagram.cells().count()) as f64
        };
        let in_tree = |pattern: &Pattern| {
            f64::from(pattern.weight != 0) * (prior[1] + prior[2] * cells(pattern))
        };
        let in_playouts = |pattern: &Pattern| {
            f64::from(pattern.playout != 0) * (guide[1] + guide[2] * cells(pattern))
        };
        let sum = |cost: &dyn Fn(&Pattern) -> f64| self.patterns.iter().map(cost).sum::<f64>();
        let is_guided = self.patterns.iter().any(|pattern| pattern.playout != 0);
        let playout = playout + f64::from(is_guided) * guide[0];
        let Some(model) = &self.model else {
            let visits = f64::from(self.settings.expand_after + 1);
            let has_weights = self.patterns.iter().any(|pattern| pattern.weight != 0);
            let share = match (has_weights, self.settings.bias > 0.0) {
                (true, true) => 1.0,
                (false, false) => 0.0,
                _ => WITHOUT_A_BIAS,
            };
            return playout + (share * prior[0] + sum(&in_tree)) / visits + sum(&in_playouts);
        };
        let playouts =
            f64::from(self.settings.mixing > 0.0) * f64::from(game.about().mixed_playouts);
        model_cost(model) + sum(&in_tree) + playouts * (playout + sum(&in_playouts))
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
        let playouts = f64::from(visits) * reference.cost(rules.game) / self.nanoseconds(rules);
        Some(playouts.round().max(1.0) as u32)
    }

    /// About, on this board.
    pub(crate) fn seconds_a_move(&self, rules: Rules) -> f64 {
        match self.budget {
            Budget::Playouts(playouts) => f64::from(playouts) * self.nanoseconds(rules) / 1e9,
            Budget::Time(time) => time.as_secs_f64(),
        }
    }

    /// About those of a playout on this board.
    fn nanoseconds(&self, rules: Rules) -> f64 {
        let points = if self.model.is_some() { FITTED_POINTS } else { rules.size.points() as f64 };
        self.cost(rules.game) * points / FITTED_POINTS
    }
}

fn model_cost(model: &AnyModel) -> f64 {
    match model {
        AnyModel::Own(model) => {
            let (layers, width) =
                (model.shape().layers as f64, model.shape().channels as f64 / 32.0);
            model.points() as f64 * width * (MODEL[0] + MODEL[1] * layers * width)
        }
        AnyModel::Onnx(model) => FITTED_POINTS * ONNX * model.parameters as f64,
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
