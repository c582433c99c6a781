//! What stands in for the runtime, in a build without the feature `onnx`.

use std::time::Duration;

/// A shape, and the values that fill it.
type Tensor = (Vec<usize>, Vec<f32>);

pub enum Graph {}

pub struct Thread;

impl Thread {
    pub fn new() -> Self {
        Self
    }
}

impl Graph {
    pub fn load(_: &[u8]) -> Result<Self, String> {
        Err("this gridrace was built without ONNX; install it with `--features onnx`".into())
    }

    pub fn input_dimensions(&self) -> Vec<Option<usize>> {
        match *self {}
    }

    pub fn parameters(&self) -> usize {
        match *self {}
    }

    pub fn run(
        &self,
        _: &Thread,
        _: [usize; 4],
        _: Vec<f32>,
    ) -> Result<([Tensor; 2], Duration), String> {
        match *self {}
    }
}
