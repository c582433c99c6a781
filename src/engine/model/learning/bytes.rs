//! The gradients of a convolution, in bytes. Nearly all the time of learning is spent here.
//!
//! The gradient of a layer's sums is scaled to seven bits, and rounded up or down at random so that its mean is
//! right (Gupta and others, 2015). That noise is small beside the difference between two examples. Both of the
//! products that follow then take the instructions that a search uses, and are exact on any CPU.

use std::sync::LazyLock;

use rand::seq::SliceRandom;

use crate::common::Seed;
use crate::engine::lanes::{Isa, Kernel, Products, Simd, entry_points};
use crate::engine::model::chunk::{CHUNK, Chunk, Chunks};
use crate::engine::model::layer::{ByteKernel, Layer, Load, Tiled, WORDS};
use crate::engine::model::layout::{Layout, TILE};
use crate::engine::model::network::Network;
use crate::engine::model::own::Model;
use crate::engine::model::probability::ROUNDER;
use crate::engine::model::shape::ACTIVATION_UNIT;

/// A rounded gradient is less than this from 0. A layer's inputs have no sign, so this is added to them.
const OFFSET: i32 = 64;
/// What a channel's rounded gradients should add up to, without their signs. They then nearly always fit one run.
const USUAL_SUM: f32 = 400.0;

/// Each lane has the same evenly spaced numbers from -1/2 to 1/2, in an order of its own. Random ones would not do.
/// Their mean is not quite 0, and that bias drives a third of the channels to a limit, where they say nothing.
static DITHER: LazyLock<Vec<Chunk<f32>>> = LazyLock::new(|| {
    let numbers = Vec::from_iter((-254..=254_i16).map(|step| f32::from(step) / 509.0));
    let mut lanes: Chunk<_> = std::array::from_fn(|_| numbers.clone());
    let mut rng = Seed::new(0).rng();
    lanes.iter_mut().for_each(|lane| lane.shuffle(&mut rng));
    (0..numbers.len()).map(|chunk| std::array::from_fn(|lane| lanes[lane][chunk])).collect()
});

/// What takes the gradient of a convolution's sums to that of its inputs.
pub struct Transposed {
    layer: Layer,
    /// Less what it makes of the offset.
    start: Chunks<i32>,
}

impl Transposed {
    pub fn new(simd: Simd, model: &Model, layer: usize, layout: &Layout) -> Self {
        let ByteKernel { steps: kernel, step } =
            ByteKernel::new(&model.weights.chunks()[model.shape.kernel(layer)]);
        let (channels, width) = (model.shape.channels, model.shape.width());
        let (kernel, mut turned) = (kernel.as_flattened(), Chunks::zeroed(kernel.len()));
        for (place, row) in turned.as_flattened_mut().chunks_mut(channels).enumerate() {
            let column = &kernel[(8 - place / channels) * channels * channels + place % channels..];
            (0..channels).for_each(|input| row[input] = column[input * channels]);
        }
        let mut offsets = vec![[0; WORDS]; layout.cells * width];
        for &cell in &layout.points {
            offsets[cell * width..][..width].fill([OFFSET * 0x0101_0101; WORDS]);
        }
        let (layer, mut sums) =
            (Layer::new(&ByteKernel { steps: turned, step }, width), Chunks::zeroed(offsets.len()));
        simd.run(Convolve { layer: &layer, layout, width, inputs: &offsets, sums: &mut sums });
        Self { layer, start: Chunks::converted(&sums, |sum: i32| -sum) }
    }
}

/// The gradient of a layer's sums, rounded.
pub struct Rounded {
    /// What one of its units stands for.
    pub unit: f32,
    /// With the offset at the points, and zero in the margin.
    bytes: Vec<[i32; WORDS]>,
    /// The first of each four cells in a line. Together they cover the points.
    quads: Vec<usize>,
    /// By chunk and then by quad, words with a signed byte for each of its cells.
    packed: Chunks<i32>,
    /// By cell, such words of the layer's inputs at the four cells that begin there.
    inputs: Chunks<i32>,
    /// The gradient of those inputs, in units that are also over the kernel's.
    pub to_inputs: Chunks<i32>,
}

impl Rounded {
    pub fn new(network: &Network) -> Self {
        let (mut quads, chunks, width) = (Vec::new(), network.chunks(), network.shape.width());
        for &cell in &network.layout.points {
            if quads.last().is_none_or(|&last: &usize| cell >= last + 4) {
                quads.push(cell);
            }
        }
        Self {
            unit: 0.0,
            bytes: vec![[0; WORDS]; chunks],
            packed: Chunks::zeroed(quads.len() * width),
            quads,
            inputs: Chunks::zeroed(chunks),
            to_inputs: Chunks::zeroed(chunks),
        }
    }

    /// Takes a gradient that is zero in the margin.
    #[inline(always)]
    pub fn round(&mut self, network: &Network, gradient: &[Chunk<f32>], seed: Seed) {
        let (width, mut largest, mut heaviest) = (network.shape.width(), 1e-20_f32, 1e-20_f32);
        for chunk in 0..width {
            let (mut most, mut sums) = ([0.0; CHUNK], [0.0; CHUNK]);
            for &cell in &network.layout.points {
                let own = gradient[cell * width + chunk];
                for channel in 0..CHUNK {
                    let size = own[channel].abs();
                    most[channel] = if size > most[channel] { size } else { most[channel] };
                    sums[channel] += size;
                }
            }
            for channel in 0..CHUNK {
                (largest, heaviest) = (largest.max(most[channel]), heaviest.max(sums[channel]));
            }
        }
        self.unit = (largest / (OFFSET - 2) as f32).max(heaviest / USUAL_SUM);
        while !self.round_to_unit(network, gradient, seed) {
            self.unit *= 1.5;
        }
    }

    /// Says whether the sums of each channel fit one run.
    #[inline(always)]
    fn round_to_unit(&mut self, network: &Network, gradient: &[Chunk<f32>], seed: Seed) -> bool {
        let (width, scale, mut fits) = (network.shape.width(), 1.0 / self.unit, true);
        let (dither, packed, count) = (&DITHER[..], &mut *self.packed, self.quads.len());
        let mut next = seed.bits() as usize % dither.len();
        for chunk in 0..width {
            let mut load = Load::default();
            for quad in 0..count {
                let mut words = [0; CHUNK];
                for place in 0..4 {
                    let cell = self.quads[quad] + place;
                    let (own, mut bytes) = (gradient[cell * width + chunk], [0_u8; CHUNK]);
                    next = if next == 0 { dither.len() - 1 } else { next - 1 };
                    let noise = dither[next];
                    for channel in 0..CHUNK {
                        let low_bits = (own[channel] * scale + noise[channel] + ROUNDER).to_bits();
                        words[channel] |= ((low_bits & 0xff) << (8 * place)).cast_signed();
                        bytes[channel] = (low_bits as u8).wrapping_add(OFFSET as u8);
                    }
                    if network.layout.is_a_point[cell] {
                        self.bytes[cell * width + chunk] = bytemuck::cast(bytes);
                    }
                }
                load.add(&words);
                packed[chunk * count + quad] = words;
            }
            fits &= !load.overflows();
        }
        fits
    }

    /// Fills in `to_inputs`, and adds to `kernel` its gradient for these `inputs`.
    #[inline(always)]
    pub fn propagate(
        &mut self,
        simd: Simd,
        network: &Network,
        Transposed { layer, start }: &Transposed,
        inputs: &[Chunk<u8>],
        kernel: &mut [Chunk<f32>],
    ) {
        let (layout, width, packed) = (&network.layout, network.shape.width(), &mut *self.inputs);
        let first = layout.kernel_row(self.quads[0], 0);
        for chunk in 0..width {
            let mut words = [0_i32; CHUNK];
            for cell in (first..layout.cells - layout.stride).rev() {
                let bytes = inputs[cell * width + chunk];
                for channel in 0..CHUNK {
                    words[channel] = words[channel] << 8 | i32::from(bytes[channel]);
                }
                packed[cell * width + chunk] = words;
            }
        }
        simd.run(KernelGradient { rounded: self, layout, width, kernel });
        self.to_inputs.copy_from_slice(start);
        simd.run(Convolve { layer, layout, width, inputs: &self.bytes, sums: &mut self.to_inputs });
    }
}

struct Convolve<'a> {
    layer: &'a Layer,
    layout: &'a Layout,
    width: usize,
    inputs: &'a [[i32; WORDS]],
    sums: &'a mut [Chunk<i32>],
}

impl Kernel for Convolve<'_> {
    type Output = ();
    const WANTS_VNNI: bool = true;
    entry_points!();

    fn fills_512_bits(&self) -> bool {
        self.width.is_multiple_of(2)
    }

    #[inline(always)]
    fn run<I: Isa>(self) {
        self.layer.convolve::<I::Products>(self.layout, self.inputs, self.sums);
    }
}

struct KernelGradient<'a> {
    rounded: &'a Rounded,
    layout: &'a Layout,
    width: usize,
    kernel: &'a mut [Chunk<f32>],
}

impl Kernel for KernelGradient<'_> {
    type Output = ();
    const WANTS_VNNI: bool = true;
    entry_points!();

    fn fills_512_bits(&self) -> bool {
        self.width.is_multiple_of(2)
    }

    #[inline(always)]
    fn run<I: Isa>(self) {
        self.add::<I::Products>();
    }
}

impl KernelGradient<'_> {
    #[inline(always)]
    fn add<P: Products>(self) {
        let Self { rounded: Rounded { unit, quads, packed, inputs, .. }, layout, width, kernel } =
            self;
        let (inputs, count) = (inputs.as_flattened().as_chunks::<TILE>().0, quads.len());
        let (unit, tiles) = (unit / ACTIVATION_UNIT, width * CHUNK / TILE);
        for pair in 0..width * CHUNK / (2 * P::COUNT) {
            let chunks = [Tiled::<P>::chunk(pair, 0), Tiled::<P>::chunk(pair, 1)];
            let sides =
                [&packed[chunks[0] * count..][..count], &packed[chunks[1] * count..][..count]];
            for tap in 0..9 {
                let shift = layout.kernel_row(quads[0], tap / 3) + tap % 3;
                for tile in 0..tiles {
                    let origin =
                        (shift.wrapping_sub(quads[0])).wrapping_mul(tiles).wrapping_add(tile);
                    let mut totals = Tiled::<P>::zero();
                    let mut run = totals.begin_run();
                    for quad in 0..count {
                        let words = inputs[origin.wrapping_add(quads[quad] * tiles)];
                        run.add(words, [&sides[0][quad], &sides[1][quad]]);
                    }
                    totals.end_run(run, 1);
                    let rows = &mut kernel[(tap * tiles + tile) * TILE * width..][..TILE * width];
                    for place in 0..TILE {
                        for side in 0..2 {
                            let words = totals.words(place, side);
                            let sums =
                                &mut rows[place * width + chunks[side]][Tiled::<P>::first(side)..];
                            for lane in 0..P::COUNT {
                                sums[lane] += unit * words[lane] as f32;
                            }
                        }
                    }
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Most gradients are far below one unit, and every step of training adds up their errors.
    #[test]
    fn in_every_lane_a_small_gradient_keeps_its_mean_and_its_opposite_cancels_it() {
        for (lane, size) in (0..CHUNK).flat_map(|lane| [0.01, 0.03, 0.3].map(|size| (lane, size))) {
            let [up, down] = [size, -size].map(|gradient: f32| {
                let rounded = DITHER.iter().map(|noise| gradient + noise[lane] + ROUNDER - ROUNDER);
                rounded.sum::<f32>() / DITHER.len() as f32
            });
            assert!((up - size).abs() < 0.001 && up == -down, "lane {lane}: {up} and {down}");
        }
    }
}
