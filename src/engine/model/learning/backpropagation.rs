//! The gradient of the loss with respect to every weight, by backpropagation.
//!
//! ```text
//! loss = -ln prior(the move played) + cross-entropy(value, its target) + c mean((ownership - its target)²)
//! ```

use super::convolution::{Convolve, KernelGradient, transposed};
use super::examples::Example;
use crate::engine::lanes::{Isa, Kernel, Simd, entry_points};
use crate::engine::model::layout::{Layout, PASS};
use crate::engine::model::shape::{
    CEILING, CHANNELS, Head, MEAN_FACTOR, Row, Shape, WINDOW, sigmoid, softmax, weighted_sum,
};

/// c.
pub const OWNERSHIP_WEIGHT: f32 = 1.5;

type Rows = Vec<Row<f32>>;

pub struct Backpropagation {
    shape: Shape,
    layout: Layout,
    /// The gradients of a batch so far, laid out as the weights are.
    pub sums: Rows,
    /// For each layer.
    transposed: Vec<Rows>,
    /// By cell: what enters each layer, and what leaves the last. These and the next two are zero in the margin.
    activations: Vec<Rows>,
    /// By cell: the gradient with respect to the running sums, and to a layer's activations.
    to_sums: Rows,
    to_activations: Rows,
    running_sums: Rows,
    priors: Vec<f32>,
}

impl Backpropagation {
    pub fn new(shape: Shape, layout: Layout) -> Self {
        let blank = vec![Row::default(); layout.cells];
        Self {
            shape,
            layout,
            sums: Vec::new(),
            transposed: Vec::new(),
            activations: vec![blank.clone(); shape.layers + 1],
            to_sums: blank.clone(),
            to_activations: blank.clone(),
            running_sums: blank,
            priors: Vec::new(),
        }
    }

    /// Starts a batch.
    pub fn begin(&mut self, weights: &[Row<f32>]) {
        self.sums = vec![Row::default(); weights.len()];
        let layers = 0..self.shape.layers;
        self.transposed =
            layers.map(|layer| transposed(&weights[self.shape.kernel(layer)])).collect();
    }

    /// Adds an example's gradient, and returns the three parts of its loss.
    pub fn add(&mut self, simd: Simd, weights: &[Row<f32>], example: &Example) -> [f32; 3] {
        simd.run(Add(self, simd, weights, example))
    }

    #[inline(always)]
    fn forward(&mut self, simd: Simd, weights: &[Row<f32>], example: &Example) {
        let Self { shape, layout, activations, running_sums: sums, .. } = self;
        sums.fill(Row::default());
        for &(feature, cell) in &example.features {
            for row in 0..WINDOW {
                add_window_row(
                    &mut sums[layout.window_row(cell, row)..],
                    &weights[(feature * WINDOW + row) * WINDOW..],
                );
            }
        }
        for (layer, inputs) in activations.iter_mut().enumerate() {
            for &cell in &layout.points {
                inputs[cell] = sums[cell].clipped(CEILING);
            }
            if layer < shape.layers {
                let (kernel, bias) =
                    (&weights[shape.kernel(layer)], weights[shape.kernel(layer).end]);
                for &cell in &layout.points {
                    sums[cell].add_times(1.0, &bias);
                }
                simd.run(Convolve { layout, kernel, inputs, sums });
            }
        }
    }

    /// Finds the losses, and their gradient with respect to the last activations.
    #[inline(always)]
    fn heads(&mut self, weights: &[Row<f32>], example: &Example) -> [f32; 3] {
        let Self { shape, layout, sums, activations, to_activations, priors, .. } = self;
        let (last, count) = (&activations[shape.layers], layout.points.len() as f32);
        let [bias, policy, ownership, value, pass] = [
            shape.head(Head::HiddenBias),
            shape.head(Head::Policy),
            shape.head(Head::Ownership),
            shape.head(Head::Value),
            shape.head(Head::Pass),
        ];
        let (mut means, mut maxima, mut highest) =
            (Row::default(), [0.0; CHANNELS], [PASS as u32; CHANNELS]);
        for &cell in &layout.points {
            let row = last[cell];
            means.add_times(MEAN_FACTOR / count, &row);
            for channel in 0..CHANNELS {
                let is_higher = row.0[channel] > maxima[channel];
                maxima[channel] = if is_higher { row.0[channel] } else { maxima[channel] };
                highest[channel] = if is_higher { cell as u32 } else { highest[channel] };
            }
        }
        let pooled = [means.0, maxima];
        let hidden = weighted_sum(weights[bias], pooled.as_flattened(), &weights[shape.hidden()])
            .clipped(f32::MAX);

        priors.clear();
        for &cell in &example.moves {
            priors.push(if cell == PASS {
                hidden.dot(&weights[pass])
            } else {
                last[cell].dot(&weights[policy])
            });
        }
        softmax(priors);
        let mut losses = [surprise(priors[example.played]), 0.0, 0.0];
        priors[example.played] -= 1.0;

        let mut to_hidden = Row::default();
        to_activations.fill(Row::default());
        for (place, &cell) in example.moves.iter().enumerate() {
            if cell == PASS {
                to_hidden.add_times(priors[place], &weights[pass]);
                sums[pass].add_times(priors[place], &hidden);
            } else {
                to_activations[cell].add_times(priors[place], &weights[policy]);
                sums[policy].add_times(priors[place], &last[cell]);
            }
        }
        if let Some(target) = example.value {
            let score = sigmoid(hidden.dot(&weights[value]));
            losses[1] = target * surprise(score) + (1.0 - target) * surprise(1.0 - score);
            to_hidden.add_times(score - target, &weights[value]);
            sums[value].add_times(score - target, &hidden);
        }
        let to_hidden = where_open(to_hidden, &hidden, f32::MAX);
        sums[bias].add_times(1.0, &to_hidden);
        let mut to_means = Row::default();
        for channel in 0..CHANNELS {
            let rows = [shape.hidden().start + channel, shape.hidden().start + CHANNELS + channel];
            sums[rows[0]].add_times(means.0[channel], &to_hidden);
            sums[rows[1]].add_times(maxima[channel], &to_hidden);
            to_means.0[channel] = weights[rows[0]].dot(&to_hidden);
            to_activations[highest[channel] as usize].0[channel] +=
                weights[rows[1]].dot(&to_hidden);
        }
        for &cell in &layout.points {
            to_activations[cell].add_times(MEAN_FACTOR / count, &to_means);
            if let Some(target) = example.owners.get(cell) {
                let error = last[cell].dot(&weights[ownership]) - target;
                let slope = 2.0 * OWNERSHIP_WEIGHT * error / count;
                losses[2] += OWNERSHIP_WEIGHT * error * error / count;
                to_activations[cell].add_times(slope, &weights[ownership]);
                sums[ownership].add_times(slope, &last[cell]);
            }
        }
        losses
    }

    #[inline(always)]
    fn backward(&mut self, simd: Simd, example: &Example) {
        let Self { shape, layout, sums, transposed, activations, to_sums, to_activations, .. } =
            self;
        to_sums.fill(Row::default());
        for (layer, inputs) in activations.iter().enumerate().rev() {
            if layer < shape.layers {
                let (kernel, bias) =
                    sums[shape.kernel(layer).start..].split_at_mut(shape.kernel(layer).len());
                for &cell in &layout.points {
                    bias[0].add_times(1.0, &to_sums[cell]);
                    to_activations[cell] = Row::default();
                }
                simd.run(KernelGradient { layout, kernel, inputs, sums: to_sums });
                simd.run(Convolve {
                    layout,
                    kernel: &transposed[layer],
                    inputs: to_sums,
                    sums: to_activations,
                });
            }
            for &cell in &layout.points {
                to_sums[cell]
                    .add_times(1.0, &where_open(to_activations[cell], &inputs[cell], CEILING));
            }
        }
        for &(feature, cell) in &example.features {
            for row in 0..WINDOW {
                add_window_row(
                    &mut sums[(feature * WINDOW + row) * WINDOW..],
                    &to_sums[layout.window_row(cell, row)..],
                );
            }
        }
    }
}

#[inline(always)]
fn add_window_row(sums: &mut [Row<f32>], rows: &[Row<f32>]) {
    let (sums, rows) = (&mut sums[..WINDOW], &rows[..WINDOW]);
    for column in 0..WINDOW {
        sums[column].add_times(1.0, &{ rows[column] });
    }
}

/// No gradient passes an activation that is clipped.
#[inline(always)]
fn where_open(mut gradient: Row<f32>, activations: &Row<f32>, ceiling: f32) -> Row<f32> {
    for channel in 0..CHANNELS {
        let is_open = (activations.0[channel] > 0.0) & (activations.0[channel] < ceiling);
        gradient.0[channel] = if is_open { gradient.0[channel] } else { 0.0 };
    }
    gradient
}

fn surprise(probability: f32) -> f32 {
    -libm::logf(probability.max(1e-12))
}

struct Add<'a>(&'a mut Backpropagation, Simd, &'a [Row<f32>], &'a Example);

impl Kernel for Add<'_> {
    type Output = [f32; 3];
    const WANTS_512_BITS: bool = true;
    entry_points!();

    #[inline(always)]
    fn run<I: Isa>(self) -> [f32; 3] {
        let Self(state, simd, weights, example) = self;
        state.forward(simd, weights, example);
        let losses = state.heads(weights, example);
        state.backward(simd, example);
        losses
    }
}
