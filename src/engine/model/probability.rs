//! From logits to probabilities.

use std::f32::consts::{LN_2, LOG2_E};

/// Adding this rounds a small number to a whole one, which is then in the low bits.
pub const ROUNDER: f32 = (3 << 22) as f32;

pub fn sigmoid(logit: f32) -> f32 {
    1.0 / (1.0 + libm::expf(-logit))
}

/// e to a power of at most 0, within a part in 100,000. Unlike `libm`'s, it has no branch, so a loop of them
/// is vectorised. It is 2^k times a Taylor polynomial of the rest.
#[inline(always)]
fn exp(power: f32) -> f32 {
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
