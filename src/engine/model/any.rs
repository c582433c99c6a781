//! The model of an agent, from any of the files that it may name.

use serde::{Deserialize, Serialize};

use super::inference::Inference;
use super::network::Network;
use super::onnx::{Onnx, OnnxInference};
use super::own::Model;
use super::predictor::Predictor;
use crate::common::config::Input;
use crate::common::{Error, Result, Shared};
use crate::engine::games::{GameName, Position, Rules, WithGame};
use crate::engine::lanes::Simd;

/// A task that has two such models still fits a message.
pub const MAX_MODEL_BYTES: u64 = 30 << 20;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum AnyModel {
    Own(Shared<Model>),
    Onnx(Shared<Onnx>),
}

impl AnyModel {
    /// The ending of the file's name says what it is.
    pub fn read(file: &Input, game: GameName) -> Result<Self> {
        let (name, ending) = (file.path.display(), file.path.extension().unwrap_or_default());
        let model = match ending.to_ascii_lowercase().to_str() {
            Some("onnx") => {
                Onnx::read(&file.bytes, name.to_string(), game).map(|own| Self::Onnx(own.into()))
            }
            Some("safetensors") => {
                Model::of_safetensors(&file.bytes, game).map(|own| Self::Own(own.into()))
            }
            Some("pt" | "pth") => {
                Err("save the network as safetensors, or export it as ONNX".into())
            }
            _ => return Ok(Self::Own(Model::read(file, game)?.into())),
        };
        model.map_err(|cause| Error::Input(format!("{name}: {cause}")))
    }

    pub fn own(&self) -> Option<&Shared<Model>> {
        if let Self::Own(model) = self { Some(model) } else { None }
    }

    /// Whether it is quicker with several positions at once. Our own fills the vector lanes with one.
    pub fn likes_batches(&self) -> bool {
        self.own().is_none()
    }

    /// Why it cannot play under these rules, if so.
    pub fn misfit(&self, rules: &Rules) -> Option<String> {
        match self {
            Self::Own(model) => model.misfit(rules),
            Self::Onnx(model) => model.misfit(rules),
        }
    }

    /// The rules must fit it.
    pub fn predictor<G: Position>(&self, rules: &Rules) -> Box<dyn Predictor<G>> {
        match self {
            Self::Own(model) => {
                let network = model.derived(Network::new);
                Box::new((Inference::new(&network), network))
            }
            Self::Onnx(model) => Box::new(OnnxInference::new(model, rules.size)),
        }
    }

    /// Tries an ONNX network on a small batch, so that its faults show before any game.
    pub fn try_out(&self, rules: &Rules) -> Result<()> {
        struct Try<'a>(&'a AnyModel, &'a Rules);
        impl WithGame for Try<'_> {
            type Output = Result<(), String>;

            fn call<G: Position>(self) -> Self::Output {
                let start = G::new(self.1);
                let batch = vec![(start.clone(), start.legal(start.to_move())); 2];
                self.0.predictor(self.1).predict(Simd::chosen(), &batch, &mut |_, _, _| ())
            }
        }
        if self.own().is_some() {
            Ok(())
        } else {
            rules.with_game(Try(self, rules)).map_err(Error::Input)
        }
    }
}
