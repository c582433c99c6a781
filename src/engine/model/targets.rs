//! What the searches of a game found, for a model to learn.
//!
//! They are 16-bit words. Each move has one word with its search's score in the low nine bits, and above them
//! the number of words that follow. Each of those has a point in the low nine bits, and above them its share of
//! the policy, in 64ths. Points are as in a [plane](super::features::point_of).

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::common::Seed;

const LOW_BITS: u32 = 9;
const LOW: u16 = (1 << LOW_BITS) - 1;
/// The score of a proven win. The one above it stands for none.
const WON: u16 = LOW - 1;
const PARTS: f32 = 64.0;

/// What one search found.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Target {
    /// The mover's. It is 0 or 1 only if it is proven.
    pub score: Option<f32>,
    /// Points with their probabilities. Empty if it says nothing of the moves.
    pub policy: Vec<(usize, f32)>,
}

/// For each move after a game's opening.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Targets(Vec<u16>);

impl Targets {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The seed rounds the policy up or down, so that the mean is right.
    pub fn push(&mut self, Target { score, policy }: &Target, seed: Seed) {
        let score = score.map_or(LOW, |score| match (score * f32::from(WON) + 0.5) as u16 {
            whole if score == 0.0 || score == 1.0 => whole,
            whole => whole.clamp(1, WON - 1),
        });
        let (head, mut sum) = (self.0.len(), f32::from(seed.bits() as u8) / 256.0);
        self.0.push(score);
        for &(point, share) in policy {
            let before = sum as u16;
            sum += PARTS * share;
            if sum as u16 > before {
                self.0.push((sum as u16 - before) << LOW_BITS | point as u16);
                self.0[head] += 1 << LOW_BITS;
            }
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = Target> {
        let mut left = &self.0[..];
        std::iter::from_fn(move || {
            let (&head, rest) = left.split_first()?;
            let (moves, rest) = rest.split_at_checked((head >> LOW_BITS).into())?;
            left = rest;
            let all: f32 = moves.iter().map(|word| f32::from(word >> LOW_BITS)).sum();
            let share =
                |word: &u16| ((word & LOW).into(), f32::from(word >> LOW_BITS) / all.max(1.0));
            Some(Target {
                score: (head & LOW != LOW).then(|| f32::from(head & LOW) / f32::from(WON)),
                policy: moves.iter().map(share).collect(),
            })
        })
    }
}

/// The words are little-endian, in Base64.
impl Serialize for Targets {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let bytes = Vec::from_iter(self.0.iter().flat_map(|word| word.to_le_bytes()));
        serializer.serialize_str(&BASE64_STANDARD.encode(bytes))
    }
}

impl<'de> Deserialize<'de> for Targets {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let bytes = BASE64_STANDARD.decode(String::deserialize(deserializer)?);
        let bytes = bytes.map_err(|_| D::Error::custom("these targets are damaged"))?;
        Ok(Self(bytes.as_chunks().0.iter().map(|&pair| u16::from_le_bytes(pair)).collect()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_policy_is_right_on_average_and_only_a_proof_scores_0_or_1() {
        let (mut targets, policy) = (Targets::default(), vec![(0, 0.004), (361, 0.696), (7, 0.3)]);
        for seed in 0..2000 {
            let score = [None, Some(0.0), Some(0.0001), Some(0.9999), Some(1.0)][seed % 5];
            targets.push(&Target { score, policy: policy.clone() }, Seed::new(seed as u64));
        }
        let targets: Targets = serde_json::from_value(serde_json::json!(targets)).unwrap();
        let scores = Vec::from_iter(targets.iter().take(5).map(|own| own.score));
        assert_eq!(scores, [None, Some(0.0), Some(1.0 / 510.0), Some(509.0 / 510.0), Some(1.0)]);
        for (point, share) in policy {
            let shares = targets.iter().flat_map(|own| own.policy).filter(|own| own.0 == point);
            assert!((shares.map(|own| own.1).sum::<f32>() / 2000.0 - share).abs() < 0.0006);
        }
    }
}
