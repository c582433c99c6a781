//! A model's weights, and their text.

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use sha2::{Digest, Sha256};

use super::shape::{Row, UNIT};

/// In parts of [`UNIT`].
#[derive(Clone, Debug, PartialEq)]
pub struct Weights(pub(super) Vec<i16>);

impl Weights {
    /// Rounded, and held to what fits.
    pub(super) fn of_rows(rows: &[Row<f32>]) -> Self {
        let weights = rows.iter().flat_map(|row| row.0);
        Self(weights.map(|weight| (weight * UNIT as f32).round() as i16).collect())
    }

    pub(super) fn rows<T>(&self, convert: impl Fn(i16) -> T) -> Vec<Row<T>> {
        self.0.as_chunks().0.iter().map(|row| Row(row.map(&convert))).collect()
    }

    pub(super) fn as_floats(&self) -> Vec<Row<f32>> {
        self.rows(|weight| f32::from(weight) / UNIT as f32)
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
