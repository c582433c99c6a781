//! A model as PyTorch saves it. docs/networks.md lists the tensors, and examples/pytorch has their module.

use std::collections::HashMap;

use safetensors::tensor::{Metadata, TensorView};
use safetensors::{Dtype, SafeTensorError, SafeTensors, serialize};

use super::chunk::{CHUNK, Chunks};
use super::features::feature_counts;
use super::own::{Home, Model};
use super::shape::{Part, Role, Shape, WINDOW};
use super::weights::Weights;
use crate::engine::games::{GameName, Rules, Size};

const FORMAT: f32 = 1.0;
/// The tensor with the format, the rows, the columns, the komi, and 1 if the board is hollow. PyTorch would drop
/// the file's metadata.
const ABOUT: &str = "about";

impl Part {
    fn dimensions(&self, Shape { features, channels, .. }: Shape) -> Vec<usize> {
        match self.role {
            Role::FirstLayer => vec![channels, features, WINDOW, WINDOW],
            Role::Kernel => vec![channels, channels, 3, 3],
            Role::Hidden => vec![channels, 2 * channels],
            Role::Bias => vec![channels],
            Role::OfAPoint => vec![1, channels, 1, 1],
            Role::OfTheBoard => vec![1, channels],
        }
    }

    /// The place among all weights of each of its tensor's, which go by output and then by input.
    fn places(&self, channels: usize) -> impl Iterator<Item = usize> {
        const AREA: usize = WINDOW * WINDOW;
        let rows = CHUNK * self.place.len() / channels;
        (0..rows * channels).map(move |index| {
            let row = match (self.role, index % rows) {
                // A feature adds to the points around it, where a convolution gathers from them.
                (Role::FirstLayer, input) => input / AREA * AREA + (AREA - 1 - input % AREA),
                (Role::Kernel, input) => input % 9 * channels + input / 9,
                (_, input) => input,
            };
            CHUNK * self.place.start + row * channels + index / rows
        })
    }
}

impl Model {
    pub fn safetensors(&self) -> Vec<u8> {
        let weights = self.as_run().weights.as_floats();
        let Home { size, komi, hollow, .. } = self.home;
        let about = [FORMAT, size.rows().into(), size.columns().into(), komi as f32, hollow.into()];
        let mut tensors = vec![(ABOUT.to_owned(), vec![about.len()], about.to_vec())];
        for part in self.shape.parts() {
            let values =
                part.places(self.shape.channels).map(|place| weights.as_flattened()[place]);
            tensors.push((part.name.clone(), part.dimensions(self.shape), values.collect()));
        }
        let views = tensors.iter().map(|(name, dimensions, values)| {
            let view =
                TensorView::new(Dtype::F32, dimensions.clone(), bytemuck::cast_slice(values));
            (name, view.expect("the values fill their dimensions"))
        });
        serialize(views, Some(HashMap::from([("format".into(), "pt".into())])))
            .expect("the header is small")
    }

    pub(super) fn of_safetensors(bytes: &[u8], game: GameName) -> Result<Self, String> {
        let file = SafeTensors::deserialize(bytes).map_err(|cause| damage(bytes, cause))?;
        let home = home_of(&values(&file, ABOUT, &[5])?, game)?;
        let first = tensor(&file, "first.weight")?;
        let [channels, features] = [0, 1].map(|axis| first.shape().get(axis).copied().unwrap_or(0));
        let has = |layer: &usize| file.tensor(&format!("layers.{layer}.weight")).is_ok();
        let (layers, counts) = ((0..).take_while(has).count(), feature_counts(game));
        let shape = Shape {
            features: if counts.contains(&features) { features } else { counts[0] },
            layers,
            channels,
        };
        shape.check().map_err(|(key, cause)| {
            format!("tensor `first.weight` has the shape {:?} and {layers} layers follow it; `{key}` {cause}", first.shape())
        })?;

        let (mut weights, parts) = (Chunks::zeroed(shape.chunks()), shape.parts());
        for part in &parts {
            let (name, largest) = (&part.name, part.role.largest());
            let values = values(&file, name, &part.dimensions(shape))?;
            // What is clamped to the nearest round number is near enough.
            if let Some(value) = values.iter().find(|value| value.abs() > largest.ceil()) {
                return Err(format!(
                    "tensor `{name}` holds {value}, and gridrace's network runs only weights within ±{}; clamp them as you train",
                    largest.ceil()
                ));
            }
            for (place, value) in part.places(channels).zip(values) {
                weights.as_flattened_mut()[place] = value;
            }
        }
        let is_known = |name: &&str| *name == ABOUT || parts.iter().any(|part| part.name == *name);
        match file.names().into_iter().filter(|name| !is_known(name)).min() {
            Some(name) => Err(format!(
                "tensor `{name:.80}` is no part of gridrace's network; export another architecture as ONNX"
            )),
            None => Ok(Self { home, shape, weights: Weights::of_floats(&weights) }),
        }
    }
}

fn tensor<'a>(file: &SafeTensors<'a>, name: &str) -> Result<TensorView<'a>, String> {
    file.tensor(name).map_err(|_| {
        format!(
            "tensor `{name}` is missing; `gridrace export` writes a model that has all the tensors"
        )
    })
}

fn values(file: &SafeTensors, name: &str, dimensions: &[usize]) -> Result<Vec<f32>, String> {
    let tensor = tensor(file, name)?;
    if tensor.shape() != dimensions {
        return Err(format!(
            "tensor `{name}` has the shape {:?}, and must have {dimensions:?}",
            tensor.shape()
        ));
    } else if tensor.dtype() != Dtype::F32 {
        return Err(format!("tensor `{name}` is of type {}; save it as float32", tensor.dtype()));
    }
    let values =
        Vec::from_iter(tensor.data().as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)));
    match values.iter().find(|value| !value.is_finite()) {
        Some(value) => Err(format!("tensor `{name}` holds {value}")),
        None => Ok(values),
    }
}

fn home_of(about: &[f32], game: GameName) -> Result<Home, String> {
    if about[0] != FORMAT {
        return Err(format!(
            "tensor `{ABOUT}` gives format {}, and this gridrace reads {FORMAT}",
            about[0]
        ));
    }
    let size: Option<Size> = format!("{}x{}", about[1], about[2]).parse().ok();
    let size = size.filter(|&size| Rules::new(game, size).check_size().is_ok());
    let size = size.ok_or(format!(
        "tensor `{ABOUT}` gives {} rows and {} columns, which is no board of {game}",
        about[1], about[2]
    ))?;
    Ok(Home {
        game,
        size,
        komi: (100.0 * f64::from(about[3])).round() / 100.0,
        hollow: about[4] != 0.0,
    })
}

/// The library does not say in which tensor a file ends.
fn damage(bytes: &[u8], cause: SafeTensorError) -> String {
    let cut = || {
        let (length, rest) = bytes.split_first_chunk()?;
        let (header, data) = rest.split_at_checked(u64::from_le_bytes(*length).try_into().ok()?)?;
        let header: Metadata = serde_json::from_slice(header).ok()?;
        let is_cut =
            |name: &String| header.info(name).is_some_and(|own| own.data_offsets.1 > data.len());
        header.offset_keys().into_iter().find(is_cut)
    };
    match cut() {
        Some(name) => format!("this file is cut short, in tensor `{name:.80}`"),
        None => format!("this is cut short or damaged, or is not a safetensors file: {cause}"),
    }
}
