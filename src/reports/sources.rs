//! The runs that a directory holds: its own, or those of its sweep.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::json;

use super::pages::{name_of, plain};
use crate::common::{Error, Result};
use crate::runner::store::{SweepIndex, stored_job};

/// Where a run is, and what sets it apart in its sweep.
pub struct Source {
    pub name: String,
    pub directory: PathBuf,
    pub values: BTreeMap<String, toml::Value>,
}

impl Source {
    /// Its sweep's keys but the seed, with its values for them.
    pub fn settings(&self) -> Vec<(String, String)> {
        let settings = self.values.iter().filter(|(key, _)| *key != "seed");
        settings.map(|(key, value)| (key.clone(), plain(&json!(value)))).collect()
    }

    /// The run in `directory`; or the runs of its sweep that have begun, and how many have not.
    pub fn all_in(directory: &Path) -> Result<(Vec<Self>, usize)> {
        let name = name_of(directory);
        let Some(index) = SweepIndex::read(directory)? else {
            return Ok((
                vec![Self { name, directory: directory.into(), values: BTreeMap::new() }],
                0,
            ));
        };
        let (planned, mut sources) = (index.runs.len(), Vec::new());
        for point in index.runs {
            let directory = directory.join(&point.name);
            if stored_job(&directory)?.is_some() {
                sources.push(Self {
                    name: format!("{name}/{}", point.name),
                    directory,
                    values: point.values,
                });
            }
        }
        if sources.is_empty() {
            return Err(Error::Input(format!(
                "no run of the sweep in {} has begun",
                directory.display()
            )));
        }
        let waiting = planned - sources.len();
        Ok((sources, waiting))
    }
}
