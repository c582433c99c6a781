//! A model as JSON. docs/reference.md describes each field.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::chunk::CHUNK;
use super::features::feature_counts;
use super::own::{Home, Model};
use super::shape::Shape;
use super::weights::Weights;
use crate::common::config::{Document, Input};
use crate::common::{Error, Result};
use crate::engine::games::{GameName, Rules};

const FORMAT: u32 = 1;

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
    pub fn text(&self) -> String {
        let Home { game, size, komi, hollow } = self.home;
        let usual = Rules::new(game, size);
        let file = ModelFile {
            format: FORMAT,
            game: game.to_string(),
            size: size.to_string(),
            komi: Some(komi).filter(|&komi| komi != usual.komi),
            hollow: Some(hollow).filter(|&hollow| hollow != usual.hollow),
            features: self.shape.features,
            layers: self.shape.layers,
            channels: self.shape.channels,
            sha256: self.sha256(),
            weights: self.weights.base64(),
        };
        format!("{:#}\n", serde_json::json!(file))
    }

    /// The game that a model's file names, if it can be read so far.
    pub fn game_in(file: &Input) -> Option<GameName> {
        serde_json::from_str::<ModelFile>(file.text().ok()?).ok()?.game.parse().ok()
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
        let (game, ModelFile { features, layers, channels, .. }) = (presumed.game, &file);
        let shape = Shape { features: *features, layers: *layers, channels: *channels };
        if file.game != game.to_string() {
            return Err(format!("this model plays {:.40}, not {game}", file.game));
        }
        let rules = Rules::new(game, file.size.parse().map_err(|cause: Error| cause.to_string())?);
        rules.check_size().map_err(|cause| cause.to_string())?;
        let damaged = "this model is damaged: its checksum does not match";
        let (komi, hollow) =
            (file.komi.unwrap_or(presumed.komi), file.hollow.unwrap_or(presumed.hollow));
        let (home, weights) =
            (Home { game, size: rules.size, komi, hollow }, Weights::of_base64(&file.weights));
        let model = Self { home, shape, weights: weights.ok_or(damaged)? };
        if model.sha256() != file.sha256 {
            return Err(damaged.into());
        }
        let fits = feature_counts(game).contains(&shape.features)
            && shape.check().is_ok()
            && model.weights.0.len() == CHUNK * shape.chunks();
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
