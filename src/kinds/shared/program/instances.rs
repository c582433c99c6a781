//! The instances that a program is given, and the order in which its trials take them.

use std::io;
use std::path::Path;

use rand::seq::SliceRandom;
use serde::{Deserialize, Serialize};

use crate::common::config::{Input, Reader};
use crate::common::{Result, Seed};

/// A run's job.toml lists them all.
const MOST_INSTANCES: usize = 50_000;
const MOST_BYTES: usize = 3 << 20;
const MOST_DEPTH: usize = 16;

/// What `{instance}` stands for.
#[derive(Clone, Serialize, Deserialize)]
#[serde(
    untagged,
    expecting = "expected an instance: a text, a whole number, or a list of arguments"
)]
pub enum Instance {
    Text(String),
    Number(i64),
    Words(Vec<String>),
}

impl Instance {
    pub fn words(&self) -> Vec<String> {
        match self {
            Self::Text(text) => vec![text.clone()],
            Self::Number(number) => vec![number.to_string()],
            Self::Words(words) => words.clone(),
        }
    }
}

/// How trials take their instances.
#[derive(Clone, Copy)]
pub enum Order {
    /// Each once, before any comes again.
    Rounds,
    /// Each trial draws its own, so that a confidence sequence holds.
    Independent,
}

pub struct Instances {
    pub all: Vec<Instance>,
    /// Their places, in the order of a round.
    shuffled: Vec<usize>,
}

impl Instances {
    /// From a list, or from a folder or a file that the run's job then has as a list. There are none if the key is absent.
    pub fn read(job: &mut Reader, key: &str, seed: Seed) -> Result<Self> {
        let all = match job.get::<toml::Value>(key)?.filter(|_| job.has(key)) {
            None => return Ok(Self::new(Vec::new(), seed)),
            Some(toml::Value::String(name)) => {
                let names = listed_by(&job.beside(&name)).map_err(|cause| job.error(key, cause))?;
                names.into_iter().map(Instance::Text).collect()
            }
            Some(_) => job.get::<Vec<Instance>>(key)?.unwrap_or_default(),
        };
        job.require(key, !all.is_empty(), "has no instance")?;
        let bytes: usize = all.iter().flat_map(Instance::words).map(|word| word.len()).sum();
        let cause = format!(
            "the limit is {MOST_INSTANCES} instances, whose names have {} MB in all",
            MOST_BYTES >> 20
        );
        job.require(key, all.len() <= MOST_INSTANCES && bytes <= MOST_BYTES, cause)?;
        job.fill_in(key, &all).map(|()| Self::new(all, seed))
    }

    fn new(all: Vec<Instance>, seed: Seed) -> Self {
        let mut shuffled = Vec::from_iter(0..all.len());
        shuffled.shuffle(&mut seed.rng());
        Self { all, shuffled }
    }

    /// That of the instance of a trial of this stream. With no instances, it is 0.
    pub fn place_of(&self, trial: u64, order: Order, stream: Seed) -> usize {
        let count = self.all.len().max(1) as u64;
        let random = |number| stream.named("instance").child(number).bits() % count;
        let place = match order {
            // Each round starts elsewhere, or a stage of the same length would always get the same ones.
            Order::Rounds => (trial + random(trial / count)) % count,
            Order::Independent => random(trial),
        };
        self.shuffled.get(place as usize).copied().unwrap_or(0)
    }
}

/// The files of a folder, or the lines of a file that are neither blank nor comments.
fn listed_by(path: &Path) -> Result<Vec<String>, String> {
    if path.is_dir() {
        return files_in(path);
    }
    let file = Input::read(path).map_err(|cause| format!("{cause}. A text names a folder of instances or a file that lists them; write one instance as a list"))?;
    let lines = file.lines().map_err(|cause| cause.to_string())?.map(|(_, line)| line.trim());
    Ok(lines.filter(|line| !line.is_empty() && !line.starts_with('#')).map(String::from).collect())
}

/// The whole paths of those that are not hidden, at any depth, in order.
pub fn files_in(folder: &Path) -> Result<Vec<String>, String> {
    let unreadable =
        |path: &Path, cause: io::Error| format!("cannot read {}: {cause}", path.display());
    let root = folder.canonicalize().map_err(|cause| unreadable(folder, cause))?;
    let (mut files, mut open, mut seen) = (Vec::new(), vec![(root, 0)], 0);
    while let Some((own, depth)) = open.pop() {
        for entry in own.read_dir().map_err(|cause| unreadable(&own, cause))? {
            let path = entry.map_err(|cause| unreadable(&own, cause))?.path();
            seen += 1;
            if depth > MOST_DEPTH || seen > 2 * MOST_INSTANCES {
                return Err(format!(
                    "{} is past the limit of {MOST_INSTANCES} files or of {MOST_DEPTH} levels",
                    folder.display()
                ));
            } else if path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
            {
                continue;
            } else if path.is_dir() {
                open.push((path, depth + 1));
            } else {
                files.push(
                    path.to_str()
                        .ok_or(format!("the name of {} is not UTF-8", path.display()))?
                        .to_owned(),
                );
            }
        }
    }
    files.sort();
    Ok(files)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_round_has_each_instance_once_and_rounds_differ() {
        let instances = Instances::new((0..7).map(Instance::Number).collect(), Seed::new(1));
        let places = Vec::from_iter(
            (0..70).map(|trial| instances.place_of(trial, Order::Rounds, Seed::new(2))),
        );
        assert!(places.chunks(7).all(|round| (0..7).all(|place| round.contains(&place))));
        assert!(places.chunks(7).any(|round| round[0] != places[0]));
    }
}
