//! Models: small networks that give a position's value and its moves' priors, as AlphaZero's does (Silver and
//! others, 2018).
//!
//! ```text
//! x = for each point, the sum of a weight for each feature within 5x5 of it
//! for each layer:  x += a 3x3 convolution of clip(x)
//! a move's logit = a weighted sum of clip(x) at its point
//! the value, and the logit of a pass = one hidden layer over the mean and the maximum of clip(x)
//! ```
//!
//! - An agent has `any` model: gridrace's `own`, or an `onnx` network. A search sees either as a `predictor`.
//! - Our own is stored as a JSON `file` or as `safetensors`, and `shape` says where each of its `weights` is.
//! - `features` is what a model sees of a position, and `layout` where each point is in our own's arrays.
//! - `network` runs it in bytes, a `layer` at a time. `inference` keeps its first layer up to date from one position
//!   to the next, as an NNUE does (Nasu, 2018). It turns each position to a standard `orientation`, so that its
//!   `cache` knows the position's images too.
//! - The searches of self-play leave `targets`, which make `examples`. `learning` changes the weights to fit those.

#![expect(
    clippy::needless_range_loop,
    reason = "an iterator may stay a call, which a kernel cannot afford"
)]

mod any;
mod cache;
mod chunk;
mod examples;
mod features;
mod file;
mod inference;
mod layer;
mod layout;
mod learning;
mod network;
mod onnx;
mod orientation;
mod own;
mod predictor;
mod probability;
mod safetensors;
mod shape;
mod targets;
#[cfg(test)]
pub mod tests;
mod weights;

pub use any::{AnyModel, MAX_MODEL_BYTES};
pub use examples::{Samples, StudiedGame};
pub use features::point_of;
pub use learning::{Learned, Lesson};
pub use own::Model;
pub use predictor::Predictor;
pub use probability::softmax;
pub use shape::Shape;
pub use targets::{Target, Targets};
pub use weights::Weights;
