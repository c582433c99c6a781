//! A model's weights, and their text.

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use sha2::{Digest, Sha256};

use super::chunk::{Chunk, Chunks};
use super::probability::ROUNDER;
use super::shape::UNIT;

/// In parts of [`UNIT`].
#[derive(Clone, Debug, PartialEq)]
pub struct Weights(pub(super) Vec<i16>);

impl Weights {
    /// Rounded, and held to what fits.
    pub(super) fn of_floats(chunks: &[Chunk<f32>]) -> Self {
        const MOST: f32 = i16::MAX as f32;
        let whole = |weight: &f32| (weight * UNIT as f32).clamp(-MOST, MOST) + ROUNDER;
        Self(chunks.as_flattened().iter().map(|weight| whole(weight).to_bits() as i16).collect())
    }

    pub(super) fn chunks(&self) -> &[Chunk<i16>] {
        self.0.as_chunks().0
    }

    pub(super) fn as_floats(&self) -> Chunks<f32> {
        Chunks::converted(self.chunks(), Self::as_float)
    }

    #[inline]
    pub(super) fn as_float(weight: i16) -> f32 {
        f32::from(weight) / UNIT as f32
    }

    /// The mean of some that are as many, unless there are none.
    pub fn mean(all: &[&Self]) -> Option<Self> {
        let mean = |index: usize| {
            let sum: i32 = all.iter().map(|weights| i32::from(weights.0[index])).sum();
            (f64::from(sum) / all.len() as f64).round_ties_even() as i16
        };
        let count = all.first()?.0.len();
        all.iter().all(|own| own.0.len() == count).then(|| Self((0..count).map(mean).collect()))
    }

    pub(super) fn toward(&self, other: &Self, share: f64) -> Self {
        let mix = |(&own, &other): (&i16, &i16)| {
            let (own, other) = (f32::from(own), f32::from(other));
            (own + share as f32 * (other - own) + ROUNDER).to_bits() as i16
        };
        Self(self.0.iter().zip(&other.0).map(mix).collect())
    }

    pub(super) fn bytes(&self) -> Vec<u8> {
        self.0.iter().flat_map(|weight| weight.to_le_bytes()).collect()
    }

    pub(super) fn base64(&self) -> String {
        BASE64_STANDARD.encode(self.bytes())
    }

    pub(super) fn of_base64(text: &str) -> Option<Self> {
        let bytes = BASE64_STANDARD.decode(text).ok()?;
        Some(Self(bytes.as_chunks().0.iter().map(|&pair| i16::from_le_bytes(pair)).collect()))
    }
}

/// Damaged weights are still weights, so only this can tell.
pub(super) fn checksum(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(&Sha256::digest(bytes)[..8])
}

/// As a log or a cache has them: Base64, a space and a checksum. A stored log may lack the last two.
impl Serialize for Weights {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let text = self.base64();
        serializer.serialize_str(&format!("{text} {}", checksum(&text)))
    }
}

impl<'de> Deserialize<'de> for Weights {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        let weights = match text.split_once(' ') {
            Some((text, sum)) => Self::of_base64(text).filter(|_| checksum(text) == sum),
            None => Self::of_base64(&text),
        };
        weights.ok_or_else(|| D::Error::custom("these weights are damaged"))
    }
}

/// As bits, so that a lesson resumes exactly.
pub(super) mod floats_as_base64 {
    use super::*;

    pub fn serialize<S: Serializer>(floats: &[f32], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&BASE64_STANDARD.encode(bytemuck::cast_slice(floats)))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<f32>, D::Error> {
        let bytes =
            BASE64_STANDARD.decode(String::deserialize(deserializer)?).map_err(D::Error::custom)?;
        Ok(bytes.as_chunks().0.iter().map(|&bytes| f32::from_ne_bytes(bytes)).collect())
    }
}
