//! The device of a build without the feature `gpu`. There is none.

use super::shader::Shader;

pub enum Device {}

impl Device {
    pub fn open() -> Result<Self, String> {
        Err("this gridrace was built without one; build it with `--features gpu`".into())
    }

    pub fn run(&mut self, _: Shader, _: usize, _: &[u32], _: usize) -> Result<Vec<u32>, String> {
        match *self {}
    }
}
