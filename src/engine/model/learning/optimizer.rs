//! A step against a gradient: by Muon (Jordan and others, 2024) for the matrices, and by Adam (Kingma and Ba, 2015)
//! for the rest.
//!
//! Muon makes a matrix's momentum orthogonal, so that rare directions learn as fast as common ones. Each lesson has
//! a new optimizer. One that lasts learns no faster, and would make the log three times as long.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::orthogonalize::Orthogonalize;
use crate::common::IdleThreads;
use crate::engine::lanes::Simd;
use crate::engine::model::chunk::{Chunk, Chunks, add_times};
use crate::engine::model::own::Model;
use crate::engine::model::shape::{Part, Role};
use crate::engine::model::weights::{Weights, floats_as_base64};

const MOMENTUM: f32 = 0.9;
/// Adam's, for the squares.
const MEMORY: f32 = 0.99;
const WEIGHT_DECAY: f32 = 0.02;
/// The first layer's share of the rate. Each of its sums has far more terms that move together.
const FIRST_LAYER_RATE: f32 = 0.8;

#[derive(Serialize, Deserialize)]
pub struct Optimizer {
    /// In the order of the weights.
    tensors: Vec<Tensor>,
    width: usize,
    /// The share of each running mean that is still its start of zero.
    unfilled: [f32; 2],
}

#[derive(Serialize, Deserialize)]
struct Tensor {
    role: Role,
    place: Range<usize>,
    #[serde(with = "floats_as_base64")]
    weights: Vec<f32>,
    /// Running means of the gradients and of their squares. A matrix has none of the second.
    #[serde(with = "floats_as_base64")]
    momenta: Vec<f32>,
    #[serde(with = "floats_as_base64")]
    squares: Vec<f32>,
}

impl Optimizer {
    pub fn new(Model { shape, weights, .. }: &Model) -> Self {
        let all = weights.as_floats();
        let tensor = |Part { role, place, .. }| {
            let weights = all[place.clone()].as_flattened().to_vec();
            let momenta = vec![0.0; weights.len()];
            let is_a_matrix = matches!(role, Role::Kernel | Role::Hidden);
            let squares = if is_a_matrix { Vec::new() } else { momenta.clone() };
            Tensor { role, place, weights, momenta, squares }
        };
        let tensors = shape.parts().into_iter().map(tensor).collect();
        Self { tensors, width: shape.width(), unfilled: [1.0; 2] }
    }

    pub fn weights(&self) -> Weights {
        let all = Vec::from_iter(self.tensors.iter().map(|own| &own.weights[..])).concat();
        Weights::of_floats(all.as_chunks().0)
    }

    /// The gradient is the sum of `shares`, in their order. Its size does not matter.
    pub fn step(&mut self, simd: Simd, threads: &IdleThreads, shares: &[&[Chunk<f32>]], rate: f32) {
        self.unfilled = [self.unfilled[0] * MOMENTUM, self.unfilled[1] * MEMORY];
        let (width, filled) = (self.width, self.unfilled.map(|unfilled| 1.0 - unfilled));
        threads.for_each(self.tensors.iter_mut(), |tensor| {
            let mut gradient = Chunks::zeroed(tensor.place.len());
            shares
                .iter()
                .for_each(|share| add_times(&mut gradient, 1.0, &share[tensor.place.clone()]));
            tensor.turn_into_a_step(gradient.as_flattened_mut(), filled);
            if tensor.squares.is_empty() {
                simd.run(Orthogonalize(&mut gradient, width));
            }
            tensor.take(gradient.as_flattened(), rate);
        });
    }
}

impl Tensor {
    /// Adam's step, or for a matrix Nesterov's momentum.
    fn turn_into_a_step(&mut self, gradient: &mut [f32], filled: [f32; 2]) {
        let momenta = &mut self.momenta[..gradient.len()];
        for index in 0..gradient.len() {
            momenta[index] = MOMENTUM * momenta[index] + (1.0 - MOMENTUM) * gradient[index];
        }
        let Some(squares) = self.squares.get_mut(..gradient.len()) else {
            for index in 0..gradient.len() {
                gradient[index] = momenta[index] + (1.0 - MOMENTUM) / MOMENTUM * gradient[index];
            }
            return;
        };
        for index in 0..gradient.len() {
            squares[index] =
                MEMORY * squares[index] + (1.0 - MEMORY) * gradient[index] * gradient[index];
            gradient[index] =
                momenta[index] / filled[0] / ((squares[index] / filled[1]).sqrt() + 1e-6);
        }
    }

    fn take(&mut self, step: &[f32], rate: f32) {
        let rate = if self.role == Role::FirstLayer { FIRST_LAYER_RATE * rate } else { rate };
        let (weights, largest) = (&mut self.weights[..step.len()], self.role.largest());
        for index in 0..step.len() {
            let moved = weights[index] - rate * (step[index] + WEIGHT_DECAY * weights[index]);
            weights[index] = moved.clamp(-largest, largest);
        }
    }
}
