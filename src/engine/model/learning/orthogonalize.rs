//! Muon's step: the nearest orthogonal matrix, roughly, by Newton-Schulz iterations (Jordan and others, 2024).
//!
//! ```text
//! five times:  A = XᵀX,  X = X (a + bA + cA²)
//! ```

use super::tile::{Tile, four_from};
use crate::engine::lanes::{Floats, Isa, Kernel, entry_points};
use crate::engine::model::layout::TILE;
use crate::engine::model::shape::{CHANNELS, Row};

const COEFFICIENTS: [f32; 3] = [3.4445, -4.775, 2.0315];
/// The root mean square of the result. It is about that of a step of Adam.
const SIZE: f32 = 0.2;

type Square = [Row<f32>; CHANNELS];

/// The matrix has at least as many rows as columns, and they fill their tiles.
pub struct Orthogonalize<'a>(pub &'a mut [Row<f32>]);

impl Kernel for Orthogonalize<'_> {
    type Output = ();
    const WANTS_512_BITS: bool = true;
    entry_points!();

    #[inline(always)]
    fn run<I: Isa>(self) {
        let (matrix, [a, b, c]) = (self.0, COEFFICIENTS);
        let squares: f32 = matrix.iter().map(|row| row.dot(row)).sum();
        scale(matrix, 1.0 / (squares.sqrt() + 1e-12));
        for _ in 0..5 {
            let first = gram::<I::Floats>(matrix);
            let mut factor = gram::<I::Floats>(&first);
            scale(&mut factor, c);
            add_terms(&mut factor, &first, [a, b]);
            multiply::<I::Floats>(matrix, &factor);
        }
        scale(matrix, SIZE * (matrix.len() as f32).sqrt());
    }
}

/// XᵀX.
#[inline(always)]
fn gram<F: Floats>(matrix: &[Row<f32>]) -> Square {
    let mut product = [Row::default(); CHANNELS];
    for quad in 0..CHANNELS / TILE {
        for part in 0..Tile::<F>::PARTS {
            let mut tile = Tile::<F>::load(&product, four_from(TILE * quad), part);
            for row in matrix {
                tile.add(row.0.as_chunks().0[quad], row);
            }
            tile.store(&mut product, four_from(TILE * quad));
        }
    }
    product
}

#[inline(always)]
fn multiply<F: Floats>(matrix: &mut [Row<f32>], factor: &Square) {
    for rows in matrix.as_chunks_mut::<TILE>().0 {
        let [a, b, c, d] = std::mem::take(rows);
        for part in 0..Tile::<F>::PARTS {
            let mut tile = Tile::<F>::load(rows, four_from(0), part);
            for (index, row) in factor.iter().enumerate() {
                tile.add([a.0[index], b.0[index], c.0[index], d.0[index]], row);
            }
            tile.store(rows, four_from(0));
        }
    }
}

/// Adds a + bA.
#[inline(never)]
fn add_terms(sum: &mut Square, matrix: &Square, [a, b]: [f32; 2]) {
    for index in 0..CHANNELS {
        sum[index].add_times(b, &matrix[index]);
        sum[index].0[index] += a;
    }
}

#[inline(never)]
fn scale(matrix: &mut [Row<f32>], factor: f32) {
    for row in matrix {
        for value in &mut row.0 {
            *value *= factor;
        }
    }
}
