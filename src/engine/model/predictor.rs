//! What a search asks of a network, whichever it is.

use std::sync::Arc;
use std::time::Duration;

use super::inference::Inference;
use super::network::Network;
use crate::engine::games::Position;
use crate::engine::lanes::Simd;

/// Takes a position's place in the batch, the score that its side to move can expect, and the logits of its moves
/// in the order of their slots.
pub type Answer<'a> = &'a mut dyn FnMut(usize, f32, &mut [f32]);

/// One thread's use of a network.
pub trait Predictor<G: Position>: Send {
    /// Answers for each position, which comes with the moves to rate. Fails if the network gives no sound answer.
    fn predict(
        &mut self,
        simd: Simd,
        positions: &[(G, G::Points)],
        answer: Answer,
    ) -> Result<(), String>;

    /// The CPU time that other threads have spent for it, since this was last asked.
    fn cpu_elsewhere(&mut self) -> Duration {
        Duration::ZERO
    }
}

impl<G: Position> Predictor<G> for (Inference<G>, Arc<Network>) {
    fn predict(
        &mut self,
        simd: Simd,
        positions: &[(G, G::Points)],
        answer: Answer,
    ) -> Result<(), String> {
        let (inference, network) = self;
        for (place, (position, moves)) in positions.iter().enumerate() {
            let score = inference.evaluate(network, simd, position, *moves);
            answer(place, score, inference.logits());
        }
        Ok(())
    }
}
