//! Where each of a model's weights is. They come in rows, with a weight for each channel.

use std::f32::consts::{LN_2, LOG2_E};
use std::ops::Range;

use serde::{Deserialize, Serialize};

pub const CHANNELS: usize = 32;
pub const MAX_LAYERS: usize = 24;
/// The side of the square in which the first layer sees features.
pub const WINDOW: usize = 5;
/// A stored weight is a whole number of these parts of one.
pub const UNIT: i32 = 4096;
/// An activation is at most this. It is 127 of a byte's parts.
pub const CEILING: f32 = 127.0 / 32.0;
/// The weight of a convolution is at most this. It is 127 of a byte's parts.
pub const LARGEST_KERNEL_WEIGHT: f32 = 127.0 / 128.0;
/// The mean activation counts this many times, to be as large as the maximum.
pub const MEAN_FACTOR: f32 = 4.0;

/// On cache lines of its own, since a vector that straddles two is slow to load.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub struct Row<T>(pub [T; CHANNELS]);

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Shape {
    /// The sets of points that it sees.
    pub features: usize,
    pub layers: usize,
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
    const KERNEL: usize = 9 * CHANNELS;

    /// By feature, and then by row and column of the window around it.
    pub fn first_layer(self) -> Range<usize> {
        0..self.features * WINDOW * WINDOW
    }

    /// By row and column of the kernel, and then by input channel. The row after them is the layer's bias.
    pub fn kernel(self, layer: usize) -> Range<usize> {
        let start = self.first_layer().end + layer * (Self::KERNEL + 1);
        start..start + Self::KERNEL
    }

    /// For the mean of each channel, and then for the maximum of each.
    pub fn hidden(self) -> Range<usize> {
        let start = self.kernel(self.layers).start;
        start..start + 2 * CHANNELS
    }

    pub fn head(self, head: Head) -> usize {
        self.hidden().end + head as usize
    }

    pub fn rows(self) -> usize {
        self.head(Head::Pass) + 1
    }
}

/// The sum of `rows`, each times its factor, added to `start`.
#[inline(always)]
pub fn weighted_sum(mut start: Row<f32>, factors: &[f32], rows: &[Row<f32>]) -> Row<f32> {
    for index in 0..factors.len() {
        start.add_times(factors[index], &rows[index]);
    }
    start
}

impl Row<f32> {
    #[inline(always)]
    pub fn add_times(&mut self, factor: f32, other: &Self) {
        for channel in 0..CHANNELS {
            self.0[channel] += factor * other.0[channel];
        }
    }

    /// In an order that suits vectors, and is the same for all.
    #[inline(always)]
    pub fn dot(&self, other: &Self) -> f32 {
        let mut sums = [0.0; 8];
        for channel in 0..CHANNELS {
            sums[channel % 8] += self.0[channel] * other.0[channel];
        }
        let [a, b, c, d, e, f, g, h] = sums;
        ((a + e) + (c + g)) + ((b + f) + (d + h))
    }

    #[inline(always)]
    pub fn clipped(mut self, ceiling: f32) -> Self {
        for value in &mut self.0 {
            // Unlike `clamp`, these are one instruction each.
            *value = if *value > 0.0 { *value } else { 0.0 };
            *value = if *value < ceiling { *value } else { ceiling };
        }
        self
    }
}

pub fn sigmoid(logit: f32) -> f32 {
    1.0 / (1.0 + libm::expf(-logit))
}

/// e to a power of at most 0, within a part in 100,000. Unlike `libm`'s, it has no branch, so a loop of them
/// is vectorised. It is 2^k times a Taylor polynomial of the rest.
#[inline(always)]
fn exp(power: f32) -> f32 {
    // Adding this rounds to a whole number, which is then in the low bits.
    const ROUNDER: f32 = (3 << 22) as f32;
    let power = if power > -80.0 { power } else { -80.0 };
    let k = power * LOG2_E + ROUNDER;
    let x = power - (k - ROUNDER) * LN_2;
    let rest = 1.0 + x * (1.0 + x * (0.5 + x * (1.0 / 6.0 + x * (1.0 / 24.0 + x * (1.0 / 120.0)))));
    f32::from_bits(rest.to_bits().wrapping_add(k.to_bits() << 23))
}

/// Turns logits into probabilities.
pub fn softmax(logits: &mut [f32]) {
    let (mut most, mut sum) = (f32::MIN, 0.0);
    for &logit in &*logits {
        most = if logit > most { logit } else { most };
    }
    for logit in &mut *logits {
        *logit = exp(*logit - most);
    }
    for &share in &*logits {
        sum += share;
    }
    for share in logits {
        *share /= sum;
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn exp_is_close_to_the_true_one() {
        for power in (0..80_000).map(|step| step as f32 / -1000.0) {
            assert!((super::exp(power) / power.exp() - 1.0).abs() < 1e-5, "{power}");
        }
        assert!(super::exp(f32::MIN) < 1e-30);
    }
}
