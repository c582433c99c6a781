//! A model, and its file. docs/reference.md describes each field.

use std::path::Path;

use rand::RngExt;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::features::count_features;
use super::shape::{CHANNELS, Head, MAX_LAYERS, Row, Shape};
use super::weights::Weights;
use crate::common::config::{Document, Input};
use crate::common::{Error, Result, Seed};
use crate::engine::games::{GameName, Rules, Size, Symmetry};

const FORMAT: u32 = 1;
pub const MAX_MODEL_BYTES: u64 = 8 << 20;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Model {
    game: GameName,
    pub(super) size: Size,
    /// With `hollow`, as in the rules that it learned under.
    komi: f64,
    hollow: bool,
    pub(super) shape: Shape,
    pub(super) weights: Weights,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct ModelFile {
    format: u32,
    game: String,
    size: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    komi: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    hollow: Option<bool>,
    features: usize,
    layers: usize,
    channels: usize,
    sha256: String,
    weights: String,
}

impl Model {
    /// One that rates all moves alike, and every position as even.
    pub fn untrained(rules: &Rules, layers: usize, seed: Seed) -> Self {
        let (shape, mut rng) = (Shape { features: count_features(rules), layers }, seed.rng());
        let mut rows = vec![Row::default(); shape.rows()];
        let kernels = (0..layers).map(|layer| (shape.kernel(layer), 0.05));
        for (part, most) in kernels.chain([(shape.first_layer(), 0.15), (shape.hidden(), 0.15)]) {
            let weights = rows[part].iter_mut().flat_map(|row| &mut row.0);
            weights.for_each(|weight| *weight = most * (2.0 * rng.random::<f32>() - 1.0));
        }
        rows[shape.head(Head::HiddenBias)] = Row([0.5; CHANNELS]);
        let Rules { game, size, komi, hollow, .. } = *rules;
        Self { game, size, komi, hollow, shape, weights: Weights::of_rows(&rows) }
    }

    pub fn layers(&self) -> usize {
        self.shape.layers
    }

    pub fn points(&self) -> usize {
        self.size.points()
    }

    /// Those that it learns under. Features know no colour, so they include the maps of Hex that exchange the
    /// sides' goals.
    pub(super) fn symmetries(&self) -> Vec<Symmetry> {
        let is_square = self.size.rows() == self.size.columns();
        let maps = self.game.about().symmetries.iter().filter(|&&map| map < 4 || is_square);
        maps.map(|&map| Symmetry(map)).collect()
    }

    pub fn weights(&self) -> &Weights {
        &self.weights
    }

    pub fn has_the_shape_of(&self, weights: &Weights) -> bool {
        weights.0.len() == self.shape.rows() * CHANNELS
    }

    /// This model with the mean of some other weights of its shape, unless there are none.
    pub fn with_mean_of(&self, all: &[&Weights]) -> Option<Self> {
        let count = self.weights.0.len();
        let mean = |index: usize| {
            let sum: i32 = all.iter().map(|weights| i32::from(weights.0[index])).sum();
            (f64::from(sum) / all.len() as f64).round_ties_even() as i16
        };
        (!all.is_empty())
            .then(|| Self { weights: Weights((0..count).map(mean).collect()), ..*self })
    }

    /// Why it cannot play under these rules, if so. It can under any rule of ko, handicap or swap, since those
    /// change which positions arise and which moves are legal, and it sees both.
    pub fn misfit(&self, rules: &Rules) -> Option<String> {
        let board = |is_hollow| if is_hollow { "the hollow board" } else { "the full board" };
        let (own, other) = if self.size != rules.size {
            (format!("a board of size {}", self.size), rules.size.to_string())
        } else if self.hollow != rules.hollow {
            (board(self.hollow).into(), board(rules.hollow).into())
        } else {
            let komi = rules.komi_if_counted().filter(|&komi| komi != self.komi)?;
            (format!("komi {}", self.komi), komi.to_string())
        };
        Some(format!("this model is for {own}, not {other}"))
    }

    /// Of its game, size, shape and weights.
    pub fn sha256(&self) -> String {
        let Self { game, size, shape: Shape { features, layers }, weights, .. } = self;
        let head = format!("{game} {size} {features} {layers} {CHANNELS}\n");
        hex::encode(Sha256::new().chain_update(head).chain_update(weights.bytes()).finalize())
    }

    pub fn text(&self) -> String {
        let usual = Rules::new(self.game, self.size);
        let file = ModelFile {
            format: FORMAT,
            game: self.game.to_string(),
            size: self.size.to_string(),
            komi: Some(self.komi).filter(|&komi| komi != usual.komi),
            hollow: Some(self.hollow).filter(|&hollow| hollow != usual.hollow),
            features: self.shape.features,
            layers: self.shape.layers,
            channels: CHANNELS,
            sha256: self.sha256(),
            weights: self.weights.base64(),
        };
        format!("{:#}\n", serde_json::json!(file))
    }

    pub fn read(file: &Input, game: GameName) -> Result<Self> {
        let text = file.text()?;
        Self::parse(text, presumed_rules(&file.path, game))
            .map_err(|cause| Error::Input(format!("{}: {cause}", file.path.display())))
    }

    fn parse(text: &str, presumed: Rules) -> Result<Self, String> {
        #[derive(Deserialize)]
        struct Version {
            format: u32,
        }
        let unreadable = |cause| {
            format!("this is damaged, or is not a model such as a run's model.json: {cause}")
        };
        let Version { format } = serde_json::from_str(text).map_err(unreadable)?;
        if format != FORMAT {
            return Err(format!(
                "this model has format {format}; install a newer gridrace to read it"
            ));
        }
        let file: ModelFile = serde_json::from_str(text).map_err(unreadable)?;
        let (game, features, layers) = (presumed.game, file.features, file.layers);
        if file.game != game.to_string() {
            return Err(format!("this model plays {:.40}, not {game}", file.game));
        }
        let rules = Rules::new(game, file.size.parse().map_err(|cause: Error| cause.to_string())?);
        rules.check_size().map_err(|cause| cause.to_string())?;
        let damaged = "this model is damaged: its checksum does not match";
        let model = Self {
            game,
            size: rules.size,
            komi: file.komi.unwrap_or(presumed.komi),
            hollow: file.hollow.unwrap_or(presumed.hollow),
            shape: Shape { features, layers },
            weights: Weights::of_base64(&file.weights).ok_or(damaged)?,
        };
        if model.sha256() != file.sha256 || file.channels != CHANNELS {
            return Err(damaged.into());
        }
        let fits = features == count_features(&rules)
            && layers <= MAX_LAYERS
            && model.has_the_shape_of(&model.weights);
        fits.then_some(model)
            .ok_or_else(|| format!("this model does not have the shape of one for {game}"))
    }
}

/// The rules that a model's file leaves out are those of the run whose folder holds it, or else the usual ones.
fn presumed_rules(model: &Path, game: GameName) -> Rules {
    let usual = Rules::new(game, game.usual_size());
    let Some(run) = model.ancestors().skip(1).find(|folder| !folder.ends_with("inputs")) else {
        return usual;
    };
    // A champion's name is no path, though it looks like one in the current folder.
    let job = Input::read(&run.join("job.toml")).ok().filter(|job| {
        let is_stored = job.bytes.starts_with(Document::STORED_HEADER.trim_end().as_bytes());
        model.is_file() && (is_stored || run.join("events").is_dir())
    });
    let Some(job) = job.and_then(|job| Document::parse(job).ok()) else { return usual };
    Rules {
        komi: job.get("game.komi").ok().flatten().unwrap_or(usual.komi),
        hollow: job.get("game.hollow").ok().flatten().unwrap_or(usual.hollow),
        ..usual
    }
}
