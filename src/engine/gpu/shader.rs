//! A compute shader.

/// WGSL that follows `main.wgsl`, and has the function that it calls for each item.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Shader {
    pub source: &'static str,
    /// The words of an item's result.
    pub outputs: usize,
}
