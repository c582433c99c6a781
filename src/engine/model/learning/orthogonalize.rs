//! Muon's step: the nearest orthogonal matrix, roughly, by Newton-Schulz iterations (Jordan and others, 2024).
//!
//! ```text
//! four times:  A = XᵀX,  X = X (a + bA + cA²)
//! ```

use crate::engine::lanes::{Isa, Kernel, entry_points};
use crate::engine::model::chunk::{CHUNK, Chunk, Chunks, add_times, dot};
use crate::engine::model::layout::TILE;

const COEFFICIENTS: [f32; 3] = [3.4445, -4.775, 2.0315];
/// The root mean square of the result. It is about that of a step of Adam.
const SIZE: f32 = 0.2;

/// The matrix has rows of this many chunks, and at least as many rows as columns.
pub struct Orthogonalize<'a>(pub &'a mut [Chunk<f32>], pub usize);

impl Kernel for Orthogonalize<'_> {
    type Output = ();
    const WANTS_512_BITS: bool = true;
    entry_points!();

    #[inline(always)]
    fn run<I: Isa>(self) {
        let (Self(matrix, width), [a, b, c]) = (self, COEFFICIENTS);
        let (columns, mut product) = (CHUNK * width, Chunks::zeroed(matrix.len()));
        let [mut gram, mut factor] = [(); 2].map(|()| Chunks::zeroed(columns * width));
        scale(matrix, 1.0 / (dot(matrix, matrix).sqrt() + 1e-12));
        for _ in 0..4 {
            multiply(&mut gram, matrix, [1, columns], matrix, width);
            multiply(&mut factor, &gram, [columns, 1], &gram, width);
            scale(&mut factor, c);
            add_times(&mut factor, b, &gram);
            (0..columns).for_each(|index| factor.as_flattened_mut()[index * (columns + 1)] += a);
            multiply(&mut product, matrix, [columns, 1], &factor, width);
            matrix.copy_from_slice(&product);
        }
        scale(matrix, SIZE * ((matrix.len() / width) as f32).sqrt());
    }
}

/// `steps` lead from an entry of `left` to the one in the next row, and in the next column.
#[inline(always)]
fn multiply(
    product: &mut [Chunk<f32>],
    left: &[Chunk<f32>],
    steps: [usize; 2],
    right: &[Chunk<f32>],
    width: usize,
) {
    let left = left.as_flattened();
    for first in (0..product.len() / width).step_by(TILE) {
        for chunk in 0..width {
            let mut sums = [[0.0; CHUNK]; TILE];
            for inner in 0..right.len() / width {
                let row = right[inner * width + chunk];
                for place in 0..TILE {
                    let factor = left[(first + place) * steps[0] + inner * steps[1]];
                    for channel in 0..CHUNK {
                        sums[place][channel] += factor * row[channel];
                    }
                }
            }
            for place in 0..TILE {
                product[(first + place) * width + chunk] = sums[place];
            }
        }
    }
}

#[inline(always)]
fn scale(matrix: &mut [Chunk<f32>], factor: f32) {
    for value in matrix.as_flattened_mut() {
        *value *= factor;
    }
}
