//! A network of any architecture, as an ONNX file. docs/networks.md gives its input and its outputs.

#[cfg_attr(feature = "onnx", path = "rten.rs")]
#[cfg_attr(not(feature = "onnx"), path = "absent.rs")]
mod runtime;

use std::sync::Arc;
use std::time::Duration;

use runtime::{Graph, Thread};
use serde::{Deserialize, Serialize};

use super::features::{count_features, point_of, push_planes};
use super::predictor::{Answer, Predictor};
use crate::common::Shared;
use crate::engine::games::{GameName, PointSet, Position, Rules, Size};
use crate::engine::lanes::Simd;

/// A value may pass ±1 by this much, as that of a linear head does.
const VALUE_SLACK: f32 = 1.0;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Onnx {
    bytes: Vec<u8>,
    /// As errors name it.
    name: String,
    game: GameName,
    /// Those of its input that are fixed.
    dimensions: [Option<usize>; 4],
    pub parameters: usize,
}

impl Onnx {
    pub(super) fn read(bytes: &[u8], name: String, game: GameName) -> Result<Self, String> {
        let (graph, planes) = (Graph::load(bytes)?, count_features(game));
        let dimensions = graph.input_dimensions().try_into().ok();
        let fits = |&[batch, own, ..]: &[Option<usize>; 4]| {
            batch.is_none_or(|batch| batch == 1) && own.is_none_or(|own| own == planes)
        };
        let dimensions = dimensions.filter(fits).ok_or_else(|| {
            let text = |size: &Option<usize>| size.map_or("N".into(), |size| size.to_string());
            format!(
                "tensor `features` has the shape [{}], and for {game} must have [N, {planes}, rows, columns], where N is free",
                Vec::from_iter(graph.input_dimensions().iter().map(text)).join(", ")
            )
        })?;
        Ok(Self { bytes: bytes.into(), name, game, dimensions, parameters: graph.parameters() })
    }

    /// Its file does not say under which rules it learned, so it is taken to fit any on its board.
    pub fn misfit(&self, rules: &Rules) -> Option<String> {
        let sides = [rules.size.rows(), rules.size.columns()].map(usize::from);
        let [rows, columns] = [0, 1].map(|axis| self.dimensions[2 + axis].unwrap_or(sides[axis]));
        ([rows, columns] != sides).then(|| {
            format!(
                "this model's tensor `features` is for a board of size {rows}x{columns}, not {}",
                rules.size
            )
        })
    }
}

/// One thread's use of such a network.
pub struct OnnxInference {
    model: Shared<Onnx>,
    graph: Arc<Result<Graph, String>>,
    thread: Thread,
    size: Size,
    planes: usize,
    cpu: Duration,
}

impl OnnxInference {
    pub fn new(model: &Shared<Onnx>, size: Size) -> Self {
        let (graph, planes) =
            (model.derived(|own| Graph::load(&own.bytes)), count_features(model.game));
        Self {
            model: model.clone(),
            graph,
            thread: Thread::new(),
            size,
            planes,
            cpu: Duration::ZERO,
        }
    }

    /// The policy and the value of each position.
    fn run(&mut self, features: Vec<f32>, count: usize) -> Result<[Vec<f32>; 2], String> {
        let (size, graph) = (self.size, self.graph.as_ref().as_ref()?);
        let dimensions = [count, self.planes, size.rows().into(), size.columns().into()];
        let ([policy, value], cpu) = graph.run(&self.thread, dimensions, features)?;
        self.cpu += cpu;
        let moves = size.points() + 1;
        for (name, (shape, values), each) in [("policy", &policy, moves), ("value", &value, 1)] {
            if values.len() != count * each || shape.first().is_some_and(|&first| first != count) {
                let wanted =
                    if each > 1 { format!("[{count}, {each}]") } else { format!("[{count}]") };
                return Err(format!(
                    "tensor `{name}` has the shape {shape:?}, and must have {wanted}"
                ));
            }
            // A network may bar a move with a logit of minus infinity.
            let most = if each > 1 { f32::MAX } else { 1.0 + VALUE_SLACK };
            let is_sound = |own: f32| own.abs() <= most || (each > 1 && own == f32::NEG_INFINITY);
            if let Some(own) = values.iter().find(|&&own| !is_sound(own)) {
                let range = if own.is_finite() { ", and must be from -1 to 1" } else { "" };
                return Err(format!("tensor `{name}` holds {own}{range}"));
            }
        }
        Ok([policy.1, value.1])
    }
}

impl<G: Position> Predictor<G> for OnnxInference {
    fn predict(
        &mut self,
        _: Simd,
        positions: &[(G, G::Points)],
        answer: Answer,
    ) -> Result<(), String> {
        let (size, most) = (self.size, self.model.dimensions[0].unwrap_or(positions.len().max(1)));
        for (number, batch) in positions.chunks(most).enumerate() {
            let (mut features, mut logits) = (Vec::new(), Vec::new());
            batch
                .iter()
                .for_each(|(position, _)| push_planes(position, self.planes, size, &mut features));
            let [policy, value] = self
                .run(features, batch.len())
                .map_err(|cause| format!("{}: {cause}", self.model.name))?;
            for (place, policy) in policy.chunks(size.points() + 1).enumerate() {
                let (sum, least) =
                    (policy.iter().sum::<f32>(), policy.iter().fold(0.0, |a, &b| b.min(a)));
                let are_probabilities = least >= 0.0 && (sum - 1.0).abs() < 1e-3;
                logits.clear();
                batch[place].1.each(|slot| {
                    let own = policy[point_of::<G::Points>(slot, size)];
                    logits.push(if are_probabilities { libm::logf(own) } else { own }.max(-1e9));
                });
                answer(
                    number * most + place,
                    (0.5 + value[place] / 2.0).clamp(0.0, 1.0),
                    &mut logits,
                );
            }
        }
        Ok(())
    }

    fn cpu_elsewhere(&mut self) -> Duration {
        std::mem::take(&mut self.cpu)
    }
}
