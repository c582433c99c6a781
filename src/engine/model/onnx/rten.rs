//! The runtime is RTen, which is all Rust and so needs no library on the nodes. docs/performance.md compares it
//! with tract and ONNX Runtime.

use std::sync::Arc;
use std::time::Duration;

use rten::{Dimension, ModelOptions, NodeId, RunOptions, ThreadPool, Value};
use rten_onnx::onnx::{DataType, ModelProto, TensorProto};
use rten_tensor::prelude::{AsView, Layout};

use crate::common::{printable_line, thread_cpu_time};

/// A shape, and the values that fill it.
type Tensor = (Vec<usize>, Vec<f32>);

pub struct Graph {
    model: rten::Model,
    input: NodeId,
    outputs: [NodeId; 2],
}

/// The one that does the work of one thread of a search. Left to itself, the runtime would take every core.
pub struct Thread(Arc<ThreadPool>);

impl Thread {
    pub fn new() -> Self {
        Self(ThreadPool::with_num_threads(1).into())
    }
}

impl Graph {
    pub fn load(bytes: &[u8]) -> Result<Self, String> {
        let file = ModelProto::parse_buf(bytes).map_err(|cause| match last_tensor(bytes) {
            Some(name) => {
                format!("this file is cut short, in tensor `{name:.80}` or just after it")
            }
            None => format!("this is cut short or damaged, or is not an ONNX file: {cause}"),
        })?;
        let graph =
            file.graph.ok_or("this is cut short, or is not an ONNX file: it has no graph")?;
        graph.initializer.iter().try_for_each(check_weights)?;
        let model = ModelOptions::with_all_ops().load(bytes.into());
        let model = model.map_err(|cause| printable_line(&cause.to_string()))?;
        let find = |name, role, among: &[NodeId]| {
            let node = model.find_node(name).filter(|node| among.contains(node));
            node.ok_or(format!("it has no {role} tensor `{name}`"))
        };
        let input = find("features", "input", model.input_ids())?;
        let outputs = [
            find("policy", "output", model.output_ids())?,
            find("value", "output", model.output_ids())?,
        ];
        Ok(Self { model, input, outputs })
    }

    /// Those that are free are `None`.
    pub fn input_dimensions(&self) -> Vec<Option<usize>> {
        let fixed =
            |dimension| if let Dimension::Fixed(size) = dimension { Some(size) } else { None };
        let shape = self.model.node_info(self.input).and_then(|node| node.shape());
        shape.map_or(vec![None; 4], |shape| shape.into_iter().map(fixed).collect())
    }

    pub fn parameters(&self) -> usize {
        self.model.total_params()
    }

    /// The policy and the value, and the CPU time that they took.
    pub fn run(
        &self,
        Thread(pool): &Thread,
        dimensions: [usize; 4],
        features: Vec<f32>,
    ) -> Result<([Tensor; 2], Duration), String> {
        let input = Value::from_shape(dimensions, features).expect("the planes fill their shape");
        let run = || {
            let (started, options) =
                (thread_cpu_time(), RunOptions::default().with_thread_pool(Some(pool.clone())));
            let outputs =
                self.model.run_n(vec![(self.input, input.into())], self.outputs, Some(options));
            (outputs, thread_cpu_time() - started)
        };
        // A thread of one pool that waits for another takes its own pool's jobs meanwhile, and those are whole searches.
        let ran = std::thread::scope(|scope| scope.spawn(|| pool.run(run)).join());
        let (outputs, cpu) = ran.map_err(|_| "the runtime failed on this network")?;
        let [policy, value] = outputs.map_err(|cause| printable_line(&cause.to_string()))?;
        Ok(([floats("policy", policy)?, floats("value", value)?], cpu))
    }
}

fn floats(name: &str, value: Value) -> Result<Tensor, String> {
    let tensor =
        value.into_tensor::<f32>().ok_or(format!("tensor `{name}` must be of type float32"))?;
    Ok((tensor.shape().to_vec(), tensor.to_vec()))
}

/// The runtime's ReLU turns a NaN into 0, so the outputs would not show one.
fn check_weights(tensor: &TensorProto) -> Result<(), String> {
    let name = printable_line(tensor.name.as_deref().unwrap_or_default());
    if !tensor.external_data.is_empty() {
        return Err(format!(
            "tensor `{name:.80}` is in another file; export with `external_data=False`"
        ));
    }
    let raw = tensor.raw_data.as_ref().filter(|_| tensor.data_type == Some(DataType::FLOAT));
    let is_nan = |bytes: &[u8; 4]| f32::from_le_bytes(*bytes).is_nan();
    if raw.is_some_and(|raw| raw.borrow().as_chunks().0.iter().any(is_nan))
        || tensor.float_data.iter().any(|value| value.is_nan())
    {
        return Err(format!("tensor `{name:.80}` holds NaN"));
    }
    Ok(())
}

/// The last of the weights that a file begins, if it is cut short. They are the fields 5 of the field 7, and have
/// their names in the field 8.
fn last_tensor(bytes: &[u8]) -> Option<String> {
    let graph = last_field(bytes, 7)?;
    let name = last_field(last_field(graph, 5)?, 8)?;
    Some(printable_line(std::str::from_utf8(name).ok()?))
}

/// What there is of the last field of a protobuf message that has this `number` and a length.
fn last_field(mut message: &[u8], number: u64) -> Option<&[u8]> {
    fn varint(bytes: &mut &[u8]) -> Option<u64> {
        let own = bytes.split_off(..=bytes.iter().take(9).position(|byte| *byte < 128)?)?;
        Some(own.iter().rev().fold(0, |all, byte| all << 7 | u64::from(byte & 127)))
    }
    let mut found = None;
    while let Some((key, value)) = varint(&mut message).zip(varint(&mut message)) {
        if key & 7 == 2 {
            let field = message.split_off(..message.len().min(value as usize));
            found = if key >> 3 == number { field } else { found };
        }
    }
    found
}
