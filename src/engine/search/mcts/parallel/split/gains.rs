//! What workers have learned since the last merge, as it goes from rank to rank.

use serde::{Deserialize, Serialize};

use crate::engine::games::Slot;
use crate::engine::search::mcts::parallel::allreduce::Summand;

/// Those of a node, and of the nodes below it. A node is known by its path, so a worker may name one that
/// the other ranks lack.
#[derive(Default, Serialize, Deserialize)]
pub struct Gains {
    /// What its four arrays of counts have gained.
    #[serde(with = "packed")]
    pub counts: Vec<u32>,
    /// The marks of its proven moves, or nothing if it has none.
    pub proofs: Vec<u32>,
    /// Its priors if it is new to the top, or else nothing.
    #[serde(with = "packed")]
    pub priors: Vec<u32>,
    /// The most visits that one worker gave it, and that worker.
    pub busiest: (u32, u32),
    /// In the order of their slots.
    below: Vec<(u16, Gains)>,
}

impl Gains {
    /// Those of a child, which begin as none.
    pub fn after(&mut self, Slot(slot): Slot) -> &mut Self {
        let found = self.below.binary_search_by_key(&slot, |&(slot, _)| slot);
        let place = found.unwrap_or_else(|place| {
            self.below.insert(place, (slot, Self::default()));
            place
        });
        &mut self.below[place].1
    }

    pub fn below(&self) -> impl Iterator<Item = (Slot, &Self)> {
        self.below.iter().map(|(slot, gains)| (Slot(*slot), gains))
    }

    pub fn add_proofs(&mut self, proofs: &[u32]) {
        self.proofs.resize(self.proofs.len().max(proofs.len()), 0);
        self.proofs.iter_mut().zip(proofs).for_each(|(own, other)| *own |= other);
    }

    pub fn add_priors(&mut self, priors: Vec<u32>) {
        self.priors = priors.max(std::mem::take(&mut self.priors));
    }
}

impl Summand for Gains {
    fn add(&mut self, other: Self) {
        self.counts.add(other.counts);
        self.add_proofs(&other.proofs);
        self.add_priors(other.priors);
        self.busiest = self.busiest.max(other.busiest);
        for (slot, gains) in other.below {
            self.after(Slot(slot)).add(gains);
        }
    }
}

/// Most counts take a byte, but the limit on a message would charge four for each.
mod packed {
    use serde::{Deserialize, Deserializer, Serializer, de, ser};

    use crate::common::{decode, encode};

    pub fn serialize<S: Serializer>(counts: &[u32], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(&encode(&counts).map_err(ser::Error::custom)?)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<u32>, D::Error> {
        decode(&Vec::deserialize(deserializer)?).map_err(de::Error::custom)
    }
}
