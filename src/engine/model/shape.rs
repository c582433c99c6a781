//! Where each of a model's weights is. They come in rows, with a weight for each channel. Places are in chunks.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::chunk::CHUNK;
use crate::common::config::{Fault, in_range, require};

const MAX_LAYERS: usize = 24;
const MAX_CHANNELS: usize = 128;
/// The side of the square in which the first layer sees features.
pub const WINDOW: usize = 5;
/// A stored weight is a whole number of these parts of one.
pub const UNIT: i32 = 4096;
/// The same for an activation, which is at most 127 of them.
pub const ACTIVATION_UNIT: f32 = 32.0;
/// The same for the weight of a convolution, as a network runs it.
pub const KERNEL_UNIT: f32 = 128.0;
/// The mean activation counts this many times, to be as large as the maximum.
pub const MEAN_FACTOR: f32 = 4.0;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Shape {
    /// The sets of points that it sees.
    pub features: usize,
    pub layers: usize,
    pub channels: usize,
}

/// The rows that follow the hidden layer's.
#[derive(Clone, Copy)]
pub enum Head {
    HiddenBias,
    Policy,
    /// Only learning uses it.
    Ownership,
    Value,
    Pass,
}

impl Shape {
    /// The chunks of a row.
    #[inline(always)]
    pub fn width(self) -> usize {
        self.channels / CHUNK
    }

    #[inline(always)]
    fn rows_from(self, start: usize, rows: usize) -> Range<usize> {
        start..start + rows * self.width()
    }

    /// By feature, and then by row and column of the window around it.
    #[inline(always)]
    pub fn first_layer(self) -> Range<usize> {
        self.rows_from(0, self.features * WINDOW * WINDOW)
    }

    /// By row and column of the kernel, and then by input channel.
    #[inline(always)]
    pub fn kernel(self, layer: usize) -> Range<usize> {
        let before = self.rows_from(self.first_layer().end, layer * (9 * self.channels + 1));
        self.rows_from(before.end, 9 * self.channels)
    }

    #[inline(always)]
    pub fn bias(self, layer: usize) -> Range<usize> {
        self.rows_from(self.kernel(layer).end, 1)
    }

    /// For the mean of each channel, and then for the maximum of each.
    #[inline(always)]
    pub fn hidden(self) -> Range<usize> {
        self.rows_from(self.kernel(self.layers).start, 2 * self.channels)
    }

    #[inline(always)]
    pub fn head(self, head: Head) -> Range<usize> {
        self.rows_from(self.hidden().end + head as usize * self.width(), 1)
    }

    pub fn chunks(self) -> usize {
        self.head(Head::Pass).end
    }

    /// Every part, in order.
    pub fn parts(self) -> Vec<Part> {
        let part = |name: &str, role, place: Range<usize>| Part { name: name.into(), role, place };
        let mut parts = vec![part("first.weight", Role::FirstLayer, self.first_layer())];
        for layer in 0..self.layers {
            parts.push(part(&format!("layers.{layer}.weight"), Role::Kernel, self.kernel(layer)));
            parts.push(part(&format!("layers.{layer}.bias"), Role::Bias, self.bias(layer)));
        }
        parts.extend([
            part("hidden.weight", Role::Hidden, self.hidden()),
            part("hidden.bias", Role::Bias, self.head(Head::HiddenBias)),
            part("policy.weight", Role::OfAPoint, self.head(Head::Policy)),
            part("ownership.weight", Role::OfAPoint, self.head(Head::Ownership)),
            part("value.weight", Role::OfTheBoard, self.head(Head::Value)),
            part("passing.weight", Role::OfTheBoard, self.head(Head::Pass)),
        ]);
        parts
    }

    pub fn check(self) -> Result<(), Fault> {
        in_range("layers", self.layers, 0..=MAX_LAYERS)?;
        in_range("channels", self.channels, CHUNK..=MAX_CHANNELS)?;
        require("channels", self.channels.is_multiple_of(CHUNK), "must be a multiple of 16")
    }
}

/// What PyTorch has as one tensor.
pub struct Part {
    pub name: String,
    pub role: Role,
    pub place: Range<usize>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Role {
    FirstLayer,
    Kernel,
    Hidden,
    Bias,
    /// A head that reads the last activations at one point.
    OfAPoint,
    /// One that reads the hidden layer.
    OfTheBoard,
}

impl Role {
    /// The most that a weight can be, for a network to run it as it is.
    pub fn largest(self) -> f32 {
        if self == Self::Kernel { 127.0 / KERNEL_UNIT } else { 7.99 }
    }
}
