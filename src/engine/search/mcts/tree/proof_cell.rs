//! What a node keeps of a proof.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use crate::engine::games::Slot;

/// What is known of a node, for the side to move.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Proof {
    Won { by: Slot },
    Lost,
}

/// Holds the first proof that it is given.
#[derive(Default)]
pub struct ProofCell(AtomicU32);

impl ProofCell {
    #[inline(always)]
    pub fn get(&self) -> Option<Proof> {
        match self.0.load(Relaxed) {
            0 => None,
            1 => Some(Proof::Lost),
            code => Some(Proof::Won { by: Slot((code - 2) as u16) }),
        }
    }

    pub fn set(&self, proof: Proof) {
        let code = if let Proof::Won { by } = proof { 2 + u32::from(by.0) } else { 1 };
        let _already_proven = self.0.compare_exchange(0, code, Relaxed, Relaxed);
    }
}
