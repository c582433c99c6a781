//! A model as it is run: activations and the weights of convolutions are bytes.
//!
//! Every sum over the board is of whole numbers, so its order does not matter. They are in parts of these sizes:
//!
//! ```text
//! the first layer's sums 1/512    the other layers' 1/4096    activations 1/32    kernels 1/128
//! ```

use std::ops::Range;

use super::chunk::{CHUNK, Chunk, Chunks, add_rows, dot};
use super::layer::{ByteKernel, Layer, WORDS};
use super::layout::{Layout, PASS};
use super::own::Model;
use super::shape::{ACTIVATION_UNIT, Head, MEAN_FACTOR, Shape, UNIT, WINDOW};
use super::weights::Weights;
use crate::engine::games::Symmetry;
use crate::engine::lanes::{Isa, Kernel, Simd, entry_points};

pub struct Network {
    pub(super) layout: Layout,
    pub(super) symmetries: Vec<Symmetry>,
    pub(super) shape: Shape,
    first_layer: Chunks<i16>,
    /// Each with its bias.
    layers: Vec<(Layer, Chunks<i32>)>,
    policy: Chunks<i16>,
    /// The weights from the hidden layer on.
    rest: Chunks<f32>,
}

/// A feature that has appeared at a cell, or gone from it.
#[derive(Clone, Copy)]
pub struct Change {
    pub feature: usize,
    pub cell: usize,
    pub is_added: bool,
}

/// One thread's room to run a network.
pub struct Workspace {
    sums: Chunks<i32>,
    /// What enters each layer and leaves the last. With only one, each takes the place of the one before.
    pub stages: Vec<Stage>,
    pub pooled: Chunks<f32>,
    pub hidden: Chunks<f32>,
    /// The changes to make to the first layer's sums before the next run.
    pub changes: Vec<Change>,
    /// The cells of the moves that the next run rates.
    pub moves: Vec<usize>,
    /// What the last run gave them.
    pub logits: Vec<f32>,
}

/// The activations of all cells, which are zero in the margin.
pub struct Stage(Vec<[i32; WORDS]>);

impl Stage {
    #[inline(always)]
    pub fn bytes(&self) -> &[Chunk<u8>] {
        bytemuck::cast_slice(&self.0)
    }
}

impl Network {
    pub fn new(model: &Model) -> Self {
        let (shape, chunks) = (model.shape, model.weights.chunks());
        let layer = |layer| {
            let bias = Chunks::converted(&chunks[shape.bias(layer)], i32::from);
            (Layer::new(&ByteKernel::new(&chunks[shape.kernel(layer)]), shape.width()), bias)
        };
        Self {
            layout: Layout::new(model.home.size),
            symmetries: model.symmetries(),
            shape,
            first_layer: Chunks::converted(&chunks[shape.first_layer()], |own| {
                ((i32::from(own) + 4) >> 3) as i16
            }),
            layers: (0..shape.layers).map(layer).collect(),
            policy: Chunks::converted(&chunks[shape.head(Head::Policy)], |own| own),
            rest: Chunks::converted(&chunks[shape.hidden().start..], Weights::as_float),
        }
    }

    /// Learning needs `stages` for all the layers and the end, and a search only one.
    pub(super) fn workspace(&self, stages: usize) -> Workspace {
        let (width, (changes, moves, logits)) = (self.shape.width(), Default::default());
        let stages = (0..stages).map(|_| Stage(vec![[0; WORDS]; self.chunks()])).collect();
        let [pooled, hidden] = [2 * width, width].map(Chunks::zeroed);
        let sums = Chunks::zeroed(self.chunks());
        Workspace { sums, stages, pooled, hidden, changes, moves, logits }
    }

    /// Those of all cells.
    pub(super) fn chunks(&self) -> usize {
        self.layout.cells * self.shape.width()
    }

    /// Some of those that come after the convolutions.
    #[inline(always)]
    pub(super) fn weights(&self, part: Range<usize>) -> &[Chunk<f32>] {
        &self.rest[part.start - self.shape.hidden().start..][..part.len()]
    }

    /// Makes the workspace's changes to `first_sums`, rates its moves, and returns the logit of the mover's score.
    pub(super) fn run(
        &self,
        simd: Simd,
        first_sums: &mut [Chunk<i16>],
        room: &mut Workspace,
    ) -> f32 {
        simd.run(Run(self, first_sums, room))
    }

    /// The sums wrap, so they depend only on the features, and not on the changes that led to them.
    #[inline(always)]
    fn update(&self, sums: &mut [Chunk<i16>], Change { feature, cell, is_added }: Change) {
        let (sign, width) = (if is_added { 1 } else { -1 }, self.shape.width());
        let window = &self.first_layer.as_chunks::<WINDOW>().0[feature * WINDOW * width..];
        for row in 0..WINDOW {
            let sums =
                sums[self.layout.window_row(cell, row) * width..].as_chunks_mut::<WINDOW>().0;
            let (sums, weights) = (&mut sums[..width], &window[row * width..][..width]);
            for fifth in 0..width {
                for chunk in 0..WINDOW {
                    let (mut sum, weights) = (sums[fifth][chunk], weights[fifth][chunk]);
                    for channel in 0..CHUNK {
                        sum[channel] =
                            sum[channel].wrapping_add(weights[channel].wrapping_mul(sign));
                    }
                    sums[fifth][chunk] = sum;
                }
            }
        }
    }

    /// The chunks of one row of the board.
    #[inline(always)]
    pub(super) fn row(&self, row: usize) -> Range<usize> {
        let cells = self.layout.row(row);
        cells.start * self.shape.width()..cells.end * self.shape.width()
    }

    /// Turns `sums` into activations, and then adds to them the `bias` of the next layer. It goes by the list of points,
    /// since over a whole row the compiler makes vectors across the chunks, with AVX-512's slow gathers.
    #[inline(always)]
    fn activate(&self, sums: &mut [Chunk<i32>], stage: &mut Stage, bias: Option<&[Chunk<i32>]>) {
        let (width, bytes) = (self.shape.width(), &mut stage.0[..sums.len()]);
        for chunk in 0..width {
            let bias = bias.map_or([0; CHUNK], |bias| bias[chunk]);
            for &cell in &self.layout.points {
                let (mut sum, mut own) = (sums[cell * width + chunk], [0_u8; CHUNK]);
                for channel in 0..CHUNK {
                    own[channel] = (sum[channel].wrapping_add(64) >> 7).clamp(0, 127) as u8;
                    sum[channel] = sum[channel].wrapping_add(bias[channel]);
                }
                sums[cell * width + chunk] = sum;
                bytes[cell * width + chunk] = bytemuck::cast(own);
            }
        }
    }

    /// The mean of each channel, and then its maximum.
    #[inline(always)]
    fn pool(&self, bytes: &[Chunk<u8>], pooled: &mut [Chunk<f32>]) {
        let (width, share) = (self.shape.width(), MEAN_FACTOR / self.layout.points.len() as f32);
        for chunk in 0..width {
            let (mut sums, mut maxima) = ([0_u16; CHUNK], [0_u8; CHUNK]);
            for &cell in &self.layout.points {
                let bytes = bytes[cell * width + chunk];
                for channel in 0..CHUNK {
                    sums[channel] = sums[channel].wrapping_add(bytes[channel].into());
                    maxima[channel] = maxima[channel].max(bytes[channel]);
                }
            }
            let mut both = [[0.0; CHUNK]; 2];
            for channel in 0..CHUNK {
                both[0][channel] = f32::from(sums[channel]) * share / ACTIVATION_UNIT;
                both[1][channel] = f32::from(maxima[channel]) / ACTIVATION_UNIT;
            }
            (pooled[chunk], pooled[width + chunk]) = (both[0], both[1]);
        }
    }

    /// Fills in the logits, and returns that of the value.
    #[inline(always)]
    fn read_out(&self, room: &mut Workspace) -> f32 {
        let Workspace { stages, pooled, hidden, moves, logits, .. } = room;
        let (shape, width) = (self.shape, self.shape.width());
        let last = stages.last().expect("there is a stage");
        self.pool(last.bytes(), pooled);
        hidden.copy_from_slice(self.weights(shape.head(Head::HiddenBias)));
        add_rows(hidden, pooled, self.weights(shape.hidden()));
        for value in hidden.as_flattened_mut() {
            // Unlike `max`, this is one instruction.
            *value = if *value > 0.0 { *value } else { 0.0 };
        }
        let (bytes, policy) = (last.bytes(), &self.policy[..width]);
        logits.clear();
        for &cell in &*moves {
            let (bytes, mut sum) = (&bytes[cell * width..][..width], 0_i32);
            for chunk in 0..width {
                for channel in 0..CHUNK {
                    let product =
                        i32::from(bytes[chunk][channel]) * i32::from(policy[chunk][channel]);
                    sum = sum.wrapping_add(product);
                }
            }
            logits.push(if cell == PASS {
                dot(hidden, self.weights(shape.head(Head::Pass)))
            } else {
                sum as f32 / (ACTIVATION_UNIT * UNIT as f32)
            });
        }
        dot(hidden, self.weights(shape.head(Head::Value)))
    }
}

struct Run<'a>(&'a Network, &'a mut [Chunk<i16>], &'a mut Workspace);

impl Kernel for Run<'_> {
    type Output = f32;
    const WANTS_VNNI: bool = true;
    entry_points!();

    fn fills_512_bits(&self) -> bool {
        self.0.shape.width().is_multiple_of(2)
    }

    #[inline(always)]
    fn run<I: Isa>(self) -> f32 {
        let Self(network, first_sums, room) = self;
        for &change in &room.changes {
            network.update(first_sums, change);
        }
        room.changes.clear();
        let sums = &mut *room.sums;
        for row in 0..network.layout.rows() {
            let (firsts, sums) = (&first_sums[network.row(row)], &mut sums[network.row(row)]);
            for chunk in 0..firsts.len() {
                let (first, mut sum) = (firsts[chunk], [0; CHUNK]);
                for channel in 0..CHUNK {
                    sum[channel] = i32::from(first[channel]) << 3;
                }
                sums[chunk] = sum;
            }
        }
        let last = room.stages.len() - 1;
        for layer in 0..=network.layers.len() {
            let (stage, next) = (&mut room.stages[layer.min(last)], network.layers.get(layer));
            network.activate(sums, stage, next.map(|(_, bias)| &**bias));
            if let Some((own, _)) = next {
                own.convolve::<I::Products>(&network.layout, &stage.0, sums);
            }
        }
        network.read_out(room)
    }
}
