//! A model, ready for a search to use.

use std::sync::{Mutex, PoisonError};

use crate::common::Shared;
use crate::engine::games::{Position, Rules};
use crate::engine::model::{Evaluator, Model, Network};

pub struct ModelPolicy<G: Position> {
    pub model: Shared<Model>,
    /// Whether the move is drawn at random from a policy that the search has improved, as in self-play.
    pub explores: bool,
    pub(super) network: Network,
    pub(super) mixed_playouts: u32,
    /// Those that no thread is using.
    evaluators: Mutex<Vec<Evaluator<G>>>,
}

impl<G: Position> ModelPolicy<G> {
    /// `None` if the model is for another board.
    pub fn new(model: &Shared<Model>, explores: bool, rules: &Rules) -> Option<Self> {
        model.misfit(rules).is_none().then(|| Self {
            model: model.clone(),
            explores,
            network: Network::new(model, rules.size),
            mixed_playouts: rules.game.about().mixed_playouts,
            evaluators: Mutex::default(),
        })
    }

    pub(super) fn take_evaluator(&self) -> Evaluator<G> {
        let kept = self.evaluators.lock().unwrap_or_else(PoisonError::into_inner).pop();
        kept.unwrap_or_else(|| Evaluator::new(&self.network))
    }

    pub(super) fn keep(&self, evaluator: Evaluator<G>) {
        self.evaluators.lock().unwrap_or_else(PoisonError::into_inner).push(evaluator);
    }
}
