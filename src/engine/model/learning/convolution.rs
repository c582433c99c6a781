//! A 3x3 convolution in floats, and the gradient of its kernel. Nearly all the time of learning is spent here.

use super::tile::{Tile, four_from};
use crate::engine::lanes::{Isa, Kernel, entry_points};
use crate::engine::model::layout::{self, Layout, TILE};
use crate::engine::model::shape::{CHANNELS, Row};

/// Adds the convolution of `inputs`, which are zero in the margin, to `sums`.
pub struct Convolve<'a> {
    pub layout: &'a Layout,
    pub kernel: &'a [Row<f32>],
    pub inputs: &'a [Row<f32>],
    pub sums: &'a mut [Row<f32>],
}

/// Adds to `kernel` its gradient, given that of the convolution's sums.
pub struct KernelGradient<'a> {
    pub layout: &'a Layout,
    pub kernel: &'a mut [Row<f32>],
    pub inputs: &'a [Row<f32>],
    pub sums: &'a [Row<f32>],
}

/// The kernel that takes the gradient of a convolution's sums to that of its inputs.
pub fn transposed(kernel: &[Row<f32>]) -> Vec<Row<f32>> {
    let row = |row: usize| {
        let (mirrored, output) = (8 - row / CHANNELS, row % CHANNELS);
        Row(std::array::from_fn(|input| kernel[mirrored * CHANNELS + input].0[output]))
    };
    (0..kernel.len()).map(row).collect()
}

impl Kernel for Convolve<'_> {
    type Output = ();
    const WANTS_512_BITS: bool = true;
    entry_points!();

    #[inline(always)]
    fn run<I: Isa>(self) {
        let Self { layout, kernel, inputs, sums } = self;
        // A third of the kernel at a time stays in the nearest cache.
        for (row, kernel) in kernel.chunks(3 * CHANNELS).enumerate() {
            for &layout::Tile { cells, .. } in &layout.tiles {
                for part in 0..Tile::<I::Floats>::PARTS {
                    let mut tile = Tile::<I::Floats>::load(sums, cells, part);
                    for (column, kernel) in kernel.as_chunks::<CHANNELS>().0.iter().enumerate() {
                        let at =
                            |place: usize| &inputs[layout.kernel_row(cells[place], row) + column].0;
                        let [a, b, c, d] = [at(0), at(1), at(2), at(3)];
                        for input in 0..CHANNELS {
                            tile.add([a[input], b[input], c[input], d[input]], &kernel[input]);
                        }
                    }
                    tile.store(sums, cells);
                }
            }
        }
    }
}

impl Kernel for KernelGradient<'_> {
    type Output = ();
    const WANTS_512_BITS: bool = true;
    entry_points!();

    #[inline(always)]
    fn run<I: Isa>(self) {
        let Self { layout, kernel, inputs, sums } = self;
        let (first, last) = (layout.points[0], layout.points[layout.points.len() - 1]);
        let sums = &sums[first..=last];
        for (tap, kernel) in kernel.chunks_mut(CHANNELS).enumerate() {
            let inputs = &inputs[layout.kernel_row(first, tap / 3) + tap % 3..][..sums.len()];
            for quad in 0..CHANNELS / TILE {
                let places = four_from(TILE * quad);
                for part in 0..Tile::<I::Floats>::PARTS {
                    let mut tile = Tile::<I::Floats>::load(kernel, places, part);
                    for &cell in &layout.points {
                        let index = cell.wrapping_sub(first);
                        tile.add(inputs[index].0.as_chunks().0[quad], &sums[index]);
                    }
                    tile.store(kernel, places);
                }
            }
        }
    }
}
