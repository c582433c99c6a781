//! A model with gridrace's own network.

use rand::RngExt;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::chunk::{CHUNK, Chunks};
use super::features::{count_features, feature_counts};
use super::layer::ByteKernel;
use super::shape::{Head, Role, Shape};
use super::weights::Weights;
use crate::common::Seed;
use crate::engine::games::{GameName, Rules, Size, Symmetry};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Model {
    pub(super) home: Home,
    pub(super) shape: Shape,
    pub(super) weights: Weights,
}

/// The rules that a model learned under.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Home {
    pub game: GameName,
    pub size: Size,
    pub komi: f64,
    pub hollow: bool,
}

impl Home {
    pub fn of(&Rules { game, size, komi, hollow, .. }: &Rules) -> Self {
        Self { game, size, komi, hollow }
    }
}

impl Model {
    /// One that rates all moves alike, and every position as even.
    pub fn untrained(rules: &Rules, layers: usize, channels: usize, seed: Seed) -> Self {
        let shape = Shape { features: count_features(rules.game), layers, channels };
        let (mut chunks, mut rng) = (Chunks::zeroed(shape.chunks()), seed.rng());
        for part in shape.parts() {
            let most = match part.role {
                Role::FirstLayer => 0.08,
                Role::Kernel => 0.05,
                Role::Hidden => 0.15,
                _ => continue,
            };
            let weights = chunks[part.place].as_flattened_mut().iter_mut();
            weights.for_each(|weight| *weight = most * (2.0 * rng.random::<f32>() - 1.0));
        }
        chunks[shape.head(Head::HiddenBias)].fill([0.5; CHUNK]);
        Self { home: Home::of(rules), shape, weights: Weights::of_floats(&chunks) }
    }

    /// The same weights, under other rules of its game. Its network fits any board.
    pub fn moved_to(&self, rules: &Rules) -> Self {
        Self { home: Home::of(rules), ..self.clone() }
    }

    /// A larger model that says what this one does, as in Net2Net (Chen and others, 2016). Its new channels begin
    /// as those of `untrained`, and nothing that is old reads them yet.
    pub fn grown_into(&self, untrained: Self) -> Self {
        let (Self { shape, mut weights, .. }, old) = (untrained, self.shape);
        let (wide, narrow, old_parts) = (shape.channels, old.channels, old.parts());
        for part in shape.parts() {
            let own = old_parts.iter().find(|own| own.name == part.name);
            let own =
                own.map_or(&[][..], |own| self.weights.chunks()[own.place.clone()].as_flattened());
            let rows = weights.0[CHUNK * part.place.start..CHUNK * part.place.end].chunks_mut(wide);
            for (row, new) in rows.enumerate() {
                let old_row = match part.role {
                    Role::Kernel | Role::Hidden => {
                        (row % wide < narrow).then_some(row / wide * narrow + row % wide)
                    }
                    _ => Some(row),
                };
                match old_row.and_then(|row| own.get(row * narrow..(row + 1) * narrow)) {
                    Some(own) => new[..narrow].copy_from_slice(own),
                    None => new[..narrow].fill(0),
                }
            }
        }
        Self { home: self.home, shape, weights }
    }

    /// The same player, with its kernels rounded as they are run. It has learned to rely on that rounding, so
    /// a program that computes in floats needs these weights.
    pub(super) fn as_run(&self) -> Self {
        let mut model = self.clone();
        let chunks = model.weights.0.as_chunks_mut().0;
        (0..self.shape.layers)
            .for_each(|layer| ByteKernel::round(&mut chunks[self.shape.kernel(layer)]));
        model
    }

    pub fn points(&self) -> usize {
        self.home.size.points()
    }

    pub fn shape(&self) -> Shape {
        self.shape
    }

    /// Those that it learns under. Features know no colour, so they include the maps of Hex that exchange the
    /// sides' goals.
    pub(super) fn symmetries(&self) -> Vec<Symmetry> {
        let Home { game, size, .. } = self.home;
        let maps = game.about().symmetries.iter();
        maps.filter(|&&map| map < 4 || size.rows() == size.columns())
            .map(|&map| Symmetry(map))
            .collect()
    }

    pub fn weights(&self) -> &Weights {
        &self.weights
    }

    /// This model with other weights, if they fit its layers and channels.
    pub fn with_weights(&self, weights: Weights) -> Option<Self> {
        let mut shapes = feature_counts(self.home.game)
            .map(|features| Shape { features, ..self.shape })
            .into_iter();
        let shape = shapes.find(|shape| CHUNK * shape.chunks() == weights.0.len())?;
        Some(Self { home: self.home, shape, weights })
    }

    /// This model, moved a `share` of the way to another. If their shapes differ, it goes all the way.
    pub fn toward(&self, other: &Self, share: f64) -> Self {
        if self.shape != other.shape {
            return other.clone();
        }
        Self { weights: self.weights.toward(&other.weights, share), ..*self }
    }

    /// Why it cannot play under these rules, if so. It can under any rule of ko, handicap or swap, since those
    /// change which positions arise and which moves are legal, and it sees both.
    pub fn misfit(&self, rules: &Rules) -> Option<String> {
        let Home { size, komi, hollow, .. } = self.home;
        let board = |is_hollow| if is_hollow { "the hollow board" } else { "the full board" };
        let (own, other) = if size != rules.size {
            (format!("a board of size {size}"), rules.size.to_string())
        } else if hollow != rules.hollow {
            (board(hollow).into(), board(rules.hollow).into())
        } else {
            let other = rules.komi_if_counted().filter(|&other| other != komi)?;
            (format!("komi {komi}"), other.to_string())
        };
        Some(format!("this model is for {own}, not {other}"))
    }

    /// Of its game, size, shape and weights.
    pub fn sha256(&self) -> String {
        let (Home { game, size, .. }, Shape { features, layers, channels }) =
            (self.home, self.shape);
        let head = format!("{game} {size} {features} {layers} {channels}\n");
        hex::encode(Sha256::new().chain_update(head).chain_update(self.weights.bytes()).finalize())
    }
}
