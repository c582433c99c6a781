//! A 3x3 convolution in bytes.

use std::array::from_fn;
use std::ops::Range;

use super::layout::{Layout, TILE, Tile};
use super::shape::{CHANNELS, Row};
use crate::engine::lanes::Products;

/// The words that the activations of a point fill.
pub const WORDS: usize = CHANNELS / 4;
/// Those of the three points under a row of the kernel.
const ROW: usize = 3 * WORDS;

pub struct Layer {
    /// By row of the kernel, and then by word of the inputs in that row. A word has the weights of four inputs.
    kernel: [[Row<i32>; ROW]; 3],
    /// By half of the channels and row of the kernel, the words at which [short runs](Products::HAS_SHORT_RUNS) end.
    run_ends: [[Vec<u8>; 3]; 2],
    pub bias: Row<i32>,
}

impl Layer {
    /// `weight` is that of an input under the kernel, for an output channel.
    pub fn new(weight: impl Fn(usize, usize) -> i8, bias: Row<i32>) -> Self {
        let word = |word: usize, output| from_fn(|input| weight(4 * word + input, output) as u8);
        let words = |place: usize| Row(from_fn(|output| i32::from_ne_bytes(word(place, output))));
        let kernel: [[_; ROW]; 3] = from_fn(|row| from_fn(|place| words(ROW * row + place)));
        let run_ends = from_fn(|half| from_fn(|row| run_ends(&kernel[row], half)));
        Self { kernel, run_ends, bias }
    }

    /// Adds the convolution of `activations`, which are zero in the margin, to `sums`.
    #[inline(always)]
    pub fn convolve<P: Products>(
        &self,
        layout: &Layout,
        activations: &[[i32; WORDS]],
        sums: &mut [Row<i32>],
    ) {
        let words: &[i32] = bytemuck::cast_slice(activations);
        for Tile { cells: tile, rows, columns } in &layout.tiles {
            for half in 0..CHANNELS / (2 * P::COUNT) {
                let firsts = [2 * half * P::COUNT, (2 * half + 1) * P::COUNT];
                let mut totals = [[P::repeat(0); 2]; TILE];
                for place in 0..TILE {
                    for side in 0..2 {
                        totals[place][side] = P::from_words(&sums[tile[place]].0[firsts[side]..]);
                    }
                }
                for row in rows.start..rows.end.min(3) {
                    let mut inputs = [&[0; ROW]; TILE];
                    for place in 0..TILE {
                        let start = WORDS * layout.kernel_row(tile[place], row);
                        inputs[place] = words[start..].first_chunk().expect("there is a margin");
                    }
                    if !P::HAS_SHORT_RUNS {
                        add_a_run(&mut totals, inputs, &self.kernel[row], firsts, 0..ROW);
                        continue;
                    }
                    let (mut first, last) = (WORDS * columns.start, ROW.min(WORDS * columns.end));
                    for &end in &self.run_ends[half][row] {
                        let end = last.min(end.into());
                        if first < end {
                            add_a_run(&mut totals, inputs, &self.kernel[row], firsts, first..end);
                            first = end;
                        }
                    }
                }
                for place in 0..TILE {
                    for side in 0..2 {
                        totals[place][side].to_words(&mut sums[tile[place]].0[firsts[side]..]);
                    }
                }
            }
        }
    }
}

/// Adds the products of some `words` to two vectors of channels, which begin at `firsts`, at each point of a tile.
#[inline(always)]
fn add_a_run<P: Products>(
    totals: &mut [[P; 2]; TILE],
    inputs: [&[i32; ROW]; TILE],
    kernel: &[Row<i32>; ROW],
    firsts: [usize; 2],
    words: Range<usize>,
) {
    let mut runs = *totals;
    for place in 0..TILE {
        runs[place] = [totals[place][0].begin_run(), totals[place][1].begin_run()];
    }
    for word in words {
        let weights = &kernel[word].0;
        let weights = [P::from_words(&weights[firsts[0]..]), P::from_words(&weights[firsts[1]..])];
        for place in 0..TILE {
            let input = P::repeat(inputs[place][word]);
            for side in 0..2 {
                runs[place][side] = runs[place][side].add_products(input, weights[side]);
            }
        }
    }
    for place in 0..TILE {
        for side in 0..2 {
            totals[place][side] = totals[place][side].end_run(runs[place][side]);
        }
    }
}

/// The longest runs whose sums fit 16 bits whatever the inputs. At worst, the inputs are 127 at the weights of one
/// sign and 0 at the others. Trained weights are small, and allow about eight words.
fn run_ends(kernel: &[Row<i32>; ROW], half: usize) -> Vec<u8> {
    const MOST: i32 = i16::MAX as i32 / 127;
    // By channel, pair of bytes and sign.
    let (mut ends, mut sums) = (Vec::new(), [[[0; 2]; 2]; CHANNELS / 2]);
    let add = |sums: &mut [[[i32; 2]; 2]], words: &Row<i32>| {
        for (sums, word) in sums.iter_mut().zip(&words.0[half * CHANNELS / 2..]) {
            for (place, weight) in word.to_le_bytes().map(u8::cast_signed).into_iter().enumerate() {
                sums[place / 2][usize::from(weight < 0)] += i32::from(weight).abs();
            }
        }
    };
    for (word, words) in (0..).zip(kernel) {
        add(&mut sums, words);
        if sums.as_flattened().as_flattened().iter().any(|&sum| sum > MOST) {
            ends.push(word);
            sums = Default::default();
            add(&mut sums, words);
        }
    }
    ends.push(ROW as u8);
    ends
}
