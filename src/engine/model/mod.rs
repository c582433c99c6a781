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
//! - `file` is a model as it is stored, and `shape` says where each of its `weights` is.
//! - `features` is what it sees of a position, and `layout` where each point is in its arrays.
//! - `network` runs it in bytes, for a search, a `layer` at a time. `inference` keeps its first layer up to date from
//!   one position to the next, as an NNUE does (Nasu, 2018). It turns each position to a standard `orientation`,
//!   so that its `cache` knows the position's images too.
//! - `learning` runs it in floats, and changes its weights to fit some games.

#![expect(
    clippy::needless_range_loop,
    reason = "an iterator may stay a call, which a kernel cannot afford"
)]

mod cache;
mod features;
mod file;
mod inference;
mod layer;
mod layout;
mod learning;
mod network;
mod orientation;
mod shape;
#[cfg(test)]
mod tests;
mod weights;

pub use file::{MAX_MODEL_BYTES, Model};
pub use inference::Inference;
pub use learning::{Learned, Lesson, StudiedGame};
pub use network::Network;
pub use shape::MAX_LAYERS;
