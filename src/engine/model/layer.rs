//! A 3x3 convolution in bytes.

use std::ops::Range;

use super::chunk::{CHUNK, Chunk, Chunks};
use super::layout::{Layout, TILE, Tile};
use super::probability::ROUNDER;
use super::shape::{KERNEL_UNIT, UNIT};
use crate::engine::lanes::Products;

/// The words that a chunk of bytes fills.
pub const WORDS: usize = CHUNK / 4;
/// The most that the positive weights of a short run may add up to, and the negative ones too.
const MOST_IN_A_RUN: i32 = i16::MAX as i32 / 127;
/// A kernel's weights are rounded to the largest step that leaves them this many steps from 0, as a root mean square.
/// Finer steps gain nothing, and make runs shorter.
const LEAST_STEPS: f32 = 9.5;

/// The weights of a convolution as it is run: by row and column, by input channel, and then by chunk of outputs.
pub struct ByteKernel {
    pub steps: Chunks<i8>,
    /// In parts of [`KERNEL_UNIT`].
    pub step: i8,
}

impl ByteKernel {
    pub fn new(weights: &[Chunk<i16>]) -> Self {
        const PART: f32 = UNIT as f32 / KERNEL_UNIT;
        let all = weights.as_flattened();
        let squares: u64 = all.iter().map(|&weight| i32::from(weight).pow(2) as u64).sum();
        let size = (squares as f32 / all.len() as f32).sqrt() / PART;
        let step = (size / LEAST_STEPS).clamp(1.0, 8.0) as i8;
        let (scale, most) = (1.0 / (PART * f32::from(step)), f32::from(127 / step));
        // A half rounds up.
        let steps = |weight| {
            (((f32::from(weight) + 0.25) * scale).clamp(-most, most) + ROUNDER).to_bits() as i8
        };
        Self { steps: Chunks::converted(weights, steps), step }
    }

    /// Moves `weights` to those that are run, unless they would then get another step.
    pub fn round(weights: &mut [Chunk<i16>]) {
        let Self { steps, step } = Self::new(weights);
        let part = i16::from(step) * (UNIT as f32 / KERNEL_UNIT) as i16;
        let rounded = Chunks::converted(&steps, |steps| i16::from(steps) * part);
        if Self::new(&rounded).step == step {
            weights.copy_from_slice(&rounded);
        }
    }
}

pub struct Layer {
    width: usize,
    /// By chunk of outputs, by row of the kernel, and then by word of the inputs in that row. A word has the
    /// weights of four inputs.
    kernel: Chunks<i32>,
    /// The same in steps, for [short runs](Products::HAS_SHORT_RUNS).
    steps: Chunks<i32>,
    step: i16,
    /// By chunk of outputs and row of the kernel, the words at which those runs end.
    run_ends: Vec<Vec<u8>>,
}

impl Layer {
    pub fn new(ByteKernel { steps: weights, step }: &ByteKernel, width: usize) -> Self {
        let (mut steps, words) = (Chunks::zeroed(weights.len() / 4), 9 * WORDS * width);
        for (place, packed) in steps.iter_mut().enumerate() {
            for input in 0..4 {
                let row = weights[(place % words * 4 + input) * width + place / words];
                for output in 0..CHUNK {
                    packed[output] |= i32::from(row[output].cast_unsigned()) << (8 * input);
                }
            }
        }
        let mut kernel = steps.clone();
        for weight in bytemuck::cast_slice_mut::<_, i8>(&mut kernel) {
            *weight = weight.wrapping_mul(*step);
        }
        let run_ends = steps.chunks(words / 3).map(run_ends).collect();
        Self { width, kernel, steps, step: (*step).into(), run_ends }
    }

    /// Adds the convolution of `inputs` to `sums`. They are from 0 to 127, and zero in the margin.
    #[inline(always)]
    pub fn convolve<P: Products>(
        &self,
        layout: &Layout,
        inputs: &[[i32; WORDS]],
        sums: &mut [Chunk<i32>],
    ) {
        let kernel = if P::HAS_SHORT_RUNS { &*self.steps } else { &*self.kernel };
        let (words, width) = (inputs.as_flattened(), self.width);
        // Those of a point, and of the three points under a row of the kernel.
        let (point, length) = (WORDS * width, 3 * WORDS * width);
        for pair in 0..width * CHUNK / (2 * P::COUNT) {
            let chunks = [Tiled::<P>::chunk(pair, 0), Tiled::<P>::chunk(pair, 1)];
            for Tile { cells, rows, columns } in &layout.tiles {
                let mut totals = Tiled::<P>::zero();
                for place in 0..TILE {
                    for side in 0..2 {
                        let sums = &sums[cells[place] * width + chunks[side]];
                        totals.0[place][side] = P::from_words(&sums[Tiled::<P>::first(side)..]);
                    }
                }
                for row in rows.start..rows.end.min(3) {
                    let mut inputs = [&words[..length]; TILE];
                    for place in 0..TILE {
                        inputs[place] =
                            &words[point * layout.kernel_row(cells[place], row)..][..length];
                    }
                    let weights = [
                        &kernel[(3 * chunks[0] + row) * length..][..length],
                        &kernel[(3 * chunks[1] + row) * length..][..length],
                    ];
                    let (mut first, last) =
                        (point * columns.start, length.min(point * columns.end));
                    if !P::HAS_SHORT_RUNS {
                        totals.add_a_run(inputs, weights, first..last, 1);
                        continue;
                    }
                    for &end in &self.run_ends[3 * chunks[0] + row] {
                        let end = last.min(end.into());
                        if first < end {
                            totals.add_a_run(inputs, weights, first..end, self.step);
                            first = end;
                        }
                    }
                }
                for place in 0..TILE {
                    for side in 0..2 {
                        let sums = &mut sums[cells[place] * width + chunks[side]];
                        totals.0[place][side].to_words(&mut sums[Tiled::<P>::first(side)..]);
                    }
                }
            }
        }
    }
}

/// Two vectors of sums for each place of a tile, in registers.
#[derive(Clone, Copy)]
pub struct Tiled<P>(pub [[P; 2]; TILE]);

impl<P: Products> Tiled<P> {
    #[inline(always)]
    pub fn zero() -> Self {
        Self([[P::repeat(0); 2]; TILE])
    }

    /// The chunk of a row that has one side of a pair of its vectors.
    #[inline(always)]
    pub fn chunk(pair: usize, side: usize) -> usize {
        if P::COUNT == CHUNK { 2 * pair + side } else { pair }
    }

    /// The first channel of that side, in its chunk.
    #[inline(always)]
    pub fn first(side: usize) -> usize {
        side * P::COUNT % CHUNK
    }

    /// Fills the first `P::COUNT` words.
    #[inline(always)]
    pub fn words(&self, place: usize, side: usize) -> Chunk<i32> {
        let mut words = [0; CHUNK];
        self.0[place][side].to_words(&mut words);
        words
    }

    /// Adds the products of each place's word of unsigned bytes with the two sides' words of signed ones.
    #[inline(always)]
    pub fn add(&mut self, inputs: [i32; TILE], weights: [&Chunk<i32>; 2]) {
        let weights = [P::from_words(weights[0]), P::from_words(&weights[1][Self::first(1)..])];
        for place in 0..TILE {
            let input = P::repeat(inputs[place]);
            for side in 0..2 {
                self.0[place][side] = self.0[place][side].add_products(input, weights[side]);
            }
        }
    }

    #[inline(always)]
    pub fn begin_run(mut self) -> Self {
        for place in 0..TILE {
            self.0[place] = [self.0[place][0].begin_run(), self.0[place][1].begin_run()];
        }
        self
    }

    #[inline(always)]
    pub fn end_run(&mut self, run: Self, factor: i16) {
        for place in 0..TILE {
            for side in 0..2 {
                self.0[place][side] = self.0[place][side].end_run(run.0[place][side], factor);
            }
        }
    }

    #[inline(always)]
    fn add_a_run(
        &mut self,
        [a, b, c, d]: [&[i32]; TILE],
        weights: [&[Chunk<i32>]; 2],
        words: Range<usize>,
        factor: i16,
    ) {
        let mut run = self.begin_run();
        for word in words {
            run.add([a[word], b[word], c[word], d[word]], [&weights[0][word], &weights[1][word]]);
        }
        self.end_run(run, factor);
    }
}

/// The longest runs whose sums fit 16 bits whatever the inputs. At worst, the inputs are 127 at the weights of one
/// sign and 0 at the others. Trained weights are small, and allow about eight words.
fn run_ends(kernel: &[Chunk<i32>]) -> Vec<u8> {
    let (mut ends, mut load) = (Vec::new(), Load::default());
    for (word, words) in (0..).zip(kernel) {
        load.add(words);
        if load.overflows() {
            ends.push(word);
            load = Load::default();
            load.add(words);
        }
    }
    ends.push(kernel.len() as u8);
    ends
}

/// What the signed bytes of a short run add up to: by sign, and then by pair of bytes in a chunk of words.
#[derive(Default)]
pub struct Load([[i16; 2 * CHUNK]; 2]);

impl Load {
    #[inline(always)]
    pub fn add(&mut self, words: &Chunk<i32>) {
        let pairs: [i16; 2 * CHUNK] = bytemuck::cast(*words);
        for pair in 0..2 * CHUNK {
            let (low, high) = (pairs[pair] << 8 >> 8, pairs[pair] >> 8);
            self.0[0][pair] = self.0[0][pair].saturating_add(low.max(0) + high.max(0));
            self.0[1][pair] = self.0[1][pair].saturating_sub(low.min(0) + high.min(0));
        }
    }

    #[inline(always)]
    pub fn overflows(&self) -> bool {
        let mut most = 0;
        for pair in 0..2 * CHUNK {
            most = most.max(self.0[0][pair].max(self.0[1][pair]));
        }
        i32::from(most) > MOST_IN_A_RUN
    }
}
