//! A model as a search runs it: activations and the weights of convolutions are bytes.
//!
//! Every sum over the board is of whole numbers, so its order does not matter. They are in parts of these sizes:
//!
//! ```text
//! the first layer's sums 1/512    the other layers' 1/4096    activations 1/32    kernels 1/128
//! ```

use super::file::Model;
use super::layer::{Layer, WORDS};
use super::layout::{Layout, PASS};
use super::shape::{CHANNELS, Head, MEAN_FACTOR, Row, Shape, UNIT, WINDOW, sigmoid, weighted_sum};
use crate::engine::games::Symmetry;
use crate::engine::lanes::{Isa, Kernel, Simd, entry_points};

const ACTIVATION_UNIT: f32 = 32.0;

pub struct Network {
    pub(super) layout: Layout,
    pub(super) symmetries: Vec<Symmetry>,
    pub(super) shape: Shape,
    first_layer: Vec<Row<i16>>,
    layers: Vec<Layer>,
    policy: Row<i16>,
    /// From the hidden layer on.
    heads: Vec<Row<f32>>,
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
    sums: Vec<Row<i32>>,
    /// Zero in the margin.
    activations: Vec<[i32; WORDS]>,
    /// The changes to make to the first layer's sums before the next run.
    pub changes: Vec<Change>,
    /// The cells of the moves that the next run rates.
    pub moves: Vec<usize>,
    /// What the last run gave them.
    pub logits: Vec<f32>,
}

impl Network {
    pub fn new(model: &Model) -> Self {
        let (shape, rows) = (model.shape, model.weights.rows(i32::from));
        let rounded = |weight: i32, shift: u32| (weight + (1 << (shift - 1))) >> shift;
        let layer = |layer| {
            let (kernel, bias) = (&rows[shape.kernel(layer)], rows[shape.kernel(layer).end]);
            let weight = |input: usize, output: usize| {
                rounded(kernel[input].0[output], 5).clamp(-127, 127) as i8
            };
            Layer::new(weight, bias)
        };
        let first_layer = rows[shape.first_layer()].iter();
        Self {
            layout: Layout::new(model.size),
            symmetries: model.symmetries(),
            shape,
            first_layer: first_layer
                .map(|row| Row(row.0.map(|weight| rounded(weight, 3) as i16)))
                .collect(),
            layers: (0..shape.layers).map(layer).collect(),
            policy: Row(rows[shape.head(Head::Policy)].0.map(|weight| weight as i16)),
            heads: model.weights.as_floats().split_off(shape.hidden().start),
        }
    }

    pub(super) fn workspace(&self) -> Workspace {
        let (cells, (changes, moves, logits)) = (self.layout.cells, Default::default());
        let (sums, activations) = (vec![Row::default(); cells], vec![[0; WORDS]; cells]);
        Workspace { sums, activations, changes, moves, logits }
    }

    /// Makes the workspace's changes to `first_sums`, rates its moves, and returns the mover's expected score.
    pub(super) fn run(&self, simd: Simd, first_sums: &mut [Row<i16>], room: &mut Workspace) -> f32 {
        sigmoid(simd.run(Run(self, first_sums, room)))
    }

    /// The sums wrap, so they depend only on the features, and not on the changes that led to them.
    #[inline(always)]
    fn update(&self, sums: &mut [Row<i16>], Change { feature, cell, is_added }: Change) {
        let sign = if is_added { 1 } else { -1 };
        for row in 0..WINDOW {
            let weights = &self.first_layer[(feature * WINDOW + row) * WINDOW..][..WINDOW];
            let sums = &mut sums[self.layout.window_row(cell, row)..][..WINDOW];
            for column in 0..WINDOW {
                let (mut sum, weights) = (sums[column], weights[column]);
                for channel in 0..CHANNELS {
                    sum.0[channel] =
                        sum.0[channel].wrapping_add(weights.0[channel].wrapping_mul(sign));
                }
                sums[column] = sum;
            }
        }
    }

    /// Fills in the logits, and returns that of the value.
    #[inline(always)]
    fn read_out(&self, Workspace { activations, moves, logits, .. }: &mut Workspace) -> f32 {
        let bytes: &[[u8; CHANNELS]] = bytemuck::cast_slice(activations);
        let (mut sums, mut maxima) = ([0_u16; CHANNELS], [0_u8; CHANNELS]);
        for &cell in &self.layout.points {
            for channel in 0..CHANNELS {
                sums[channel] = sums[channel].wrapping_add(bytes[cell][channel].into());
                maxima[channel] = maxima[channel].max(bytes[cell][channel]);
            }
        }
        let (mut pooled, share) =
            ([0.0; 2 * CHANNELS], MEAN_FACTOR / self.layout.points.len() as f32);
        for channel in 0..CHANNELS {
            pooled[channel] = f32::from(sums[channel]) * share / ACTIVATION_UNIT;
            pooled[CHANNELS + channel] = f32::from(maxima[channel]) / ACTIVATION_UNIT;
        }
        let head = |head| &self.heads[pooled.len() + head as usize];
        let hidden = weighted_sum(*head(Head::HiddenBias), &pooled, &self.heads).clipped(f32::MAX);
        logits.clear();
        for &cell in &*moves {
            let mut sum = 0_i32;
            for channel in 0..CHANNELS {
                sum = sum.wrapping_add(
                    i32::from(bytes[cell][channel]) * i32::from(self.policy.0[channel]),
                );
            }
            let of_point = sum as f32 / (ACTIVATION_UNIT * UNIT as f32);
            logits.push(if cell == PASS { hidden.dot(head(Head::Pass)) } else { of_point });
        }
        hidden.dot(head(Head::Value))
    }
}

#[inline(always)]
fn activate(sums: &Row<i32>) -> [i32; WORDS] {
    let mut bytes = [0_u8; CHANNELS];
    for channel in 0..CHANNELS {
        bytes[channel] = (sums.0[channel].wrapping_add(64) >> 7).clamp(0, 127) as u8;
    }
    bytemuck::cast(bytes)
}

struct Run<'a>(&'a Network, &'a mut [Row<i16>], &'a mut Workspace);

impl Kernel for Run<'_> {
    type Output = f32;
    const WANTS_VNNI: bool = true;
    entry_points!();

    #[inline(always)]
    fn run<I: Isa>(self) -> f32 {
        let Self(network, first_sums, room) = self;
        for &change in &room.changes {
            network.update(first_sums, change);
        }
        room.changes.clear();
        for &cell in &network.layout.points {
            let (first, mut sums) = (first_sums[cell], Row([0; CHANNELS]));
            for channel in 0..CHANNELS {
                sums.0[channel] = i32::from(first.0[channel]) << 3;
            }
            room.sums[cell] = sums;
        }
        for layer in network.layers.iter().map(Some).chain([None]) {
            let bias = layer.map_or(Row([0; CHANNELS]), |layer| layer.bias);
            for &cell in &network.layout.points {
                let mut sums = room.sums[cell];
                room.activations[cell] = activate(&sums);
                for channel in 0..CHANNELS {
                    sums.0[channel] = sums.0[channel].wrapping_add(bias.0[channel]);
                }
                room.sums[cell] = sums;
            }
            if let Some(layer) = layer {
                layer.convolve::<I::Products>(&network.layout, &room.activations, &mut room.sums);
            }
        }
        network.read_out(room)
    }
}
