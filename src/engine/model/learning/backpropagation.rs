//! The gradient of the loss with respect to every weight, by backpropagation.
//!
//! ```text
//! loss = cross-entropy(priors, their target) + cross-entropy(value, its target) + c mean((ownership - its target)²)
//! ```
//!
//! The way forward is the search's own, in bytes, and the way back ignores its rounding (Bengio and others, 2013).

use std::ops::Range;

use super::bytes::{Rounded, Transposed};
use crate::common::Seed;
use crate::engine::lanes::{Isa, Kernel, Simd, entry_points};
use crate::engine::model::chunk::{CHUNK, Chunk, Chunks, add_times, dot};
use crate::engine::model::examples::Example;
use crate::engine::model::layout::PASS;
use crate::engine::model::network::{Change, Network, Stage, Workspace};
use crate::engine::model::own::Model;
use crate::engine::model::probability::{sigmoid, softmax};
use crate::engine::model::shape::{ACTIVATION_UNIT, Head, KERNEL_UNIT, MEAN_FACTOR, WINDOW};

/// c.
const OWNERSHIP_WEIGHT: f32 = 2.5;
/// The gradient that pulls an activation down from its ceiling, times the number of activations. Without it, the sums
/// grow until most activations are clipped.
const PULL: f32 = 0.3;
/// The share of its gradient that the bias of a hidden unit at 0 gets, if that would raise it. Without it, the unit
/// may stay there for good.
const LEAK: f32 = 0.02;

/// A model, ready to be run both ways.
pub struct Reversible {
    pub network: Network,
    transposed: Vec<Transposed>,
}

impl Reversible {
    pub fn new(simd: Simd, model: &Model) -> Self {
        let network = Network::new(model);
        let transposed = |layer| Transposed::new(simd, model, layer, &network.layout);
        Self { transposed: (0..model.shape.layers).map(transposed).collect(), network }
    }
}

pub struct Backpropagation {
    /// The gradients so far, laid out as the weights are.
    pub sums: Chunks<f32>,
    first_sums: Chunks<i16>,
    room: Workspace,
    /// By cell: the gradient with respect to the running sums, and to a layer's activations. Zero in the margin.
    to_sums: Chunks<f32>,
    to_activations: Chunks<f32>,
    rounded: Rounded,
    /// One row each.
    to_hidden: Chunks<f32>,
    at_a_point: Chunks<f32>,
}

impl Backpropagation {
    pub fn new(network: &Network) -> Self {
        let (shape, chunks) = (network.shape, network.chunks());
        Self {
            sums: Chunks::zeroed(shape.chunks()),
            first_sums: Chunks::zeroed(chunks),
            room: network.workspace(shape.layers + 1),
            to_sums: Chunks::zeroed(chunks),
            to_activations: Chunks::zeroed(chunks),
            rounded: Rounded::new(network),
            to_hidden: Chunks::zeroed(shape.width()),
            at_a_point: Chunks::zeroed(shape.width()),
        }
    }

    /// Adds an example's gradient, and returns the three parts of its loss.
    pub fn add(
        &mut self,
        simd: Simd,
        model: &Reversible,
        example: &Example,
        seed: Seed,
    ) -> [f32; 3] {
        let Workspace { changes, moves, .. } = &mut self.room;
        for (feature, cells) in example.features.iter().enumerate() {
            changes.extend(cells.iter().map(|&cell| Change { feature, cell, is_added: true }));
        }
        moves.clone_from(&example.moves);
        self.first_sums.clear();
        let logit = model.network.run(simd, &mut self.first_sums, &mut self.room);
        simd.run(Backward { state: self, simd, model, example, score: sigmoid(logit), seed })
    }

    /// Finds the losses, and their gradient with respect to the last activations.
    #[inline(always)]
    fn heads(&mut self, network: &Network, example: &Example, score: f32) -> [f32; 3] {
        let Self { sums, room, to_activations, to_hidden, at_a_point, .. } = self;
        let (Workspace { stages, pooled, hidden, logits: priors, .. }, mut losses) =
            (room, [0.0; 3]);
        let (shape, width, last) =
            (network.shape, network.shape.width(), &stages[stages.len() - 1]);
        let (sums, to_activations) = (&mut **sums, &mut **to_activations);
        let [policy, ownership, value, pass] = [
            shape.head(Head::Policy),
            shape.head(Head::Ownership),
            shape.head(Head::Value),
            shape.head(Head::Pass),
        ];
        to_hidden.clear();
        to_activations.fill([0.0; CHUNK]);
        softmax(priors);
        for place in 0..example.policy.len() {
            let (cell, target) = (example.moves[place], example.policy[place]);
            let slope = priors[place] - target;
            if target > 0.0 {
                losses[0] += target * surprise(priors[place]);
            }
            if cell == PASS {
                through(network, sums, &pass, slope, hidden, to_hidden);
            } else {
                read_point(last, cell, at_a_point);
                through(
                    network,
                    sums,
                    &policy,
                    slope,
                    at_a_point,
                    &mut to_activations[cell * width..],
                );
            }
        }
        if let Some(target) = example.value {
            losses[1] = target * surprise(score) + (1.0 - target) * surprise(1.0 - score);
            through(network, sums, &value, score - target, hidden, to_hidden);
        }
        let weight = OWNERSHIP_WEIGHT / network.layout.points.len() as f32;
        for &cell in &network.layout.points {
            let Some(target) = example.owners.get(cell) else { break };
            read_point(last, cell, at_a_point);
            let error = dot(at_a_point, network.weights(ownership.clone())) - target;
            losses[2] += weight * error * error;
            let to_point = &mut to_activations[cell * width..];
            through(network, sums, &ownership, 2.0 * weight * error, at_a_point, to_point);
        }
        let (slopes, hidden) = (to_hidden.as_flattened_mut(), hidden.as_flattened());
        let to_biases = sums[shape.head(Head::HiddenBias)].as_flattened_mut();
        for unit in 0..slopes.len() {
            let (slope, is_open) = (slopes[unit], hidden[unit] > 0.0);
            to_biases[unit] += if is_open { slope } else { LEAK * slope.min(0.0) };
            slopes[unit] = if is_open { slope } else { 0.0 };
        }
        unpool(network, sums, last, pooled, to_hidden, to_activations);
        losses
    }

    #[inline(always)]
    fn layers(&mut self, simd: Simd, Reversible { network, transposed }: &Reversible, seed: Seed) {
        let Self { sums, room, to_sums, to_activations, rounded, to_hidden: to_bias, .. } = self;
        let (shape, width) = (network.shape, network.shape.width());
        to_sums.clear();
        add_where_open(network, to_sums, to_activations, &room.stages[shape.layers]);
        for layer in (0..shape.layers).rev() {
            let (stage, all) = (&room.stages[layer], &**to_sums);
            for chunk in 0..width {
                let mut total = [[0.0; CHUNK]];
                for &cell in &network.layout.points {
                    add_times(&mut total, 1.0, &[all[cell * width + chunk]]);
                }
                to_bias[chunk] = total[0];
            }
            add_times(&mut sums[shape.bias(layer)], 1.0, to_bias);
            rounded.round(network, to_sums, seed.child(layer as u64));
            let kernel = &mut sums[shape.kernel(layer)];
            rounded.propagate(simd, network, &transposed[layer], stage.bytes(), kernel);
            let unit = rounded.unit / KERNEL_UNIT;
            for row in 0..network.layout.rows() {
                let (wholes, floats) =
                    (&rounded.to_inputs[network.row(row)], &mut to_activations[network.row(row)]);
                for chunk in 0..wholes.len() {
                    let (whole, mut own) = (wholes[chunk], [0.0; CHUNK]);
                    for channel in 0..CHUNK {
                        own[channel] = unit * whole[channel] as f32;
                    }
                    floats[chunk] = own;
                }
            }
            add_where_open(network, to_sums, to_activations, stage);
        }
    }

    #[inline(always)]
    fn first_layer(&mut self, network: &Network, example: &Example) {
        let (width, to_sums) = (network.shape.width(), &*self.to_sums);
        let fifths = self.sums.as_chunks_mut::<WINDOW>().0;
        for (feature, cells) in example.features.iter().enumerate() {
            for row in 0..if cells.is_empty() { 0 } else { WINDOW } {
                for fifth in 0..width {
                    let place = (feature * WINDOW + row) * width + fifth;
                    let mut totals = fifths[place];
                    for &cell in cells {
                        let first = network.layout.window_row(cell, row) * width + WINDOW * fifth;
                        let own = &to_sums[first..][..WINDOW];
                        for chunk in 0..WINDOW {
                            for channel in 0..CHUNK {
                                totals[chunk][channel] += own[chunk][channel];
                            }
                        }
                    }
                    fifths[place] = totals;
                }
            }
        }
    }
}

#[inline(always)]
fn read_point(stage: &Stage, cell: usize, row: &mut [Chunk<f32>]) {
    let bytes = &stage.bytes()[cell * row.len()..][..row.len()];
    for chunk in 0..row.len() {
        let (bytes, mut own) = (bytes[chunk], [0.0; CHUNK]);
        for channel in 0..CHUNK {
            own[channel] = f32::from(bytes[channel]) / ACTIVATION_UNIT;
        }
        row[chunk] = own;
    }
}

/// Takes the `slope` of a head's output back to its weights and to its `inputs`.
#[inline(always)]
fn through(
    network: &Network,
    sums: &mut [Chunk<f32>],
    head: &Range<usize>,
    slope: f32,
    inputs: &[Chunk<f32>],
    to_inputs: &mut [Chunk<f32>],
) {
    add_times(to_inputs, slope, network.weights(head.clone()));
    add_times(&mut sums[head.start..], slope, inputs);
}

/// Takes the gradient of the hidden layer back to its weights, and through the means and maxima to the activations.
/// Points that tie for a maximum share its gradient.
#[inline(always)]
fn unpool(
    network: &Network,
    sums: &mut [Chunk<f32>],
    stage: &Stage,
    pooled: &[Chunk<f32>],
    to_outputs: &[Chunk<f32>],
    to_activations: &mut [Chunk<f32>],
) {
    let (width, points, bytes) = (to_outputs.len(), &network.layout.points, stage.bytes());
    let (weights, sums) =
        (network.weights(network.shape.hidden()), &mut sums[network.shape.hidden()]);
    for chunk in 0..width {
        let mut slopes = [[0.0; CHUNK]; 2];
        for half in 0..2 {
            for channel in 0..CHUNK {
                let row = ((half * width + chunk) * CHUNK + channel) * width;
                add_times(&mut sums[row..], pooled[half * width + chunk][channel], to_outputs);
                slopes[half][channel] = dot(to_outputs, &weights[row..]);
            }
        }
        let (mut maxima, mut ties) = ([0_i32; CHUNK], [0_i32; CHUNK]);
        for channel in 0..CHUNK {
            maxima[channel] = (pooled[width + chunk][channel] * ACTIVATION_UNIT) as i32;
        }
        for &cell in points {
            let bytes = bytes[cell * width + chunk];
            for channel in 0..CHUNK {
                ties[channel] += i32::from(i32::from(bytes[channel]) == maxima[channel]);
            }
        }
        for channel in 0..CHUNK {
            slopes[0][channel] *= MEAN_FACTOR / points.len() as f32;
            slopes[1][channel] = slopes[0][channel] + slopes[1][channel] / ties[channel] as f32;
        }
        for &cell in points {
            let (bytes, mut own) =
                (bytes[cell * width + chunk], to_activations[cell * width + chunk]);
            for channel in 0..CHUNK {
                let is_highest = i32::from(bytes[channel]) == maxima[channel];
                own[channel] += if is_highest { slopes[1][channel] } else { slopes[0][channel] };
            }
            to_activations[cell * width + chunk] = own;
        }
    }
}

/// No gradient of the loss passes an activation that is clipped.
#[inline(always)]
fn add_where_open(
    network: &Network,
    sums: &mut [Chunk<f32>],
    gradient: &[Chunk<f32>],
    stage: &Stage,
) {
    let pull = PULL / (network.layout.points.len() * network.shape.channels) as f32;
    for row in 0..network.layout.rows() {
        let (sums, gradient) = (&mut sums[network.row(row)], &gradient[network.row(row)]);
        let bytes = &stage.bytes()[network.row(row)];
        for chunk in 0..sums.len() {
            let (mut sum, gradient, bytes) = (sums[chunk], gradient[chunk], bytes[chunk]);
            for channel in 0..CHUNK {
                let unless_zero = if bytes[channel] == 127 { pull } else { gradient[channel] };
                sum[channel] += if bytes[channel] == 0 { 0.0 } else { unless_zero };
            }
            sums[chunk] = sum;
        }
    }
}

fn surprise(probability: f32) -> f32 {
    -libm::logf(probability.max(1e-12))
}

struct Backward<'a> {
    state: &'a mut Backpropagation,
    simd: Simd,
    model: &'a Reversible,
    example: &'a Example,
    /// The mover's, as the network has it.
    score: f32,
    seed: Seed,
}

impl Kernel for Backward<'_> {
    type Output = [f32; 3];
    entry_points!();

    #[inline(always)]
    fn run<I: Isa>(self) -> [f32; 3] {
        let Self { state, simd, model, example, score, seed } = self;
        let losses = state.heads(&model.network, example, score);
        state.layers(simd, model, seed);
        state.first_layer(&model.network, example);
        losses
    }
}
