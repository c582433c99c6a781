//! unfinished.json: the latest checkpoint of each slow task. It is apart from the log, which would grow by
//! every save.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::common::Result;
use crate::runner::experiment::{TaskId, plays_alike};
use crate::runner::store::{FORMAT, RunDirectory, read_json};

const FILE: &str = "unfinished.json";

#[derive(Serialize, Deserialize)]
pub struct Partial {
    /// The core-seconds that it has taken so far.
    pub core_seconds: f64,
    pub state: Box<RawValue>,
}

#[derive(Serialize, Deserialize)]
struct File<T> {
    format: u32,
    signature: String,
    tasks: Vec<T>,
}

pub struct Checkpoints {
    signature: String,
    pub tasks: BTreeMap<TaskId, Partial>,
}

impl Checkpoints {
    /// Games that a build of another signature began are played again, so that none is half of each.
    pub fn read(directory: &RunDirectory, signature: &str) -> Result<Self> {
        let cure = "Remove it to play the unfinished games again";
        let file = read_json::<File<(TaskId, Partial)>>(&directory.path().join(FILE), cure)?;
        let file =
            file.filter(|file| file.format <= FORMAT && plays_alike(&file.signature, signature));
        let tasks = file.into_iter().flat_map(|file| file.tasks).collect();
        Ok(Self { signature: signature.to_owned(), tasks })
    }

    pub fn write(&self, directory: &RunDirectory) -> Result<()> {
        if self.tasks.is_empty() {
            return directory.remove(FILE);
        }
        let tasks = self.tasks.iter().collect();
        let file = File { format: FORMAT, signature: self.signature.clone(), tasks };
        directory.write(FILE, &serde_json::to_vec(&file).expect("it is plain data"))
    }
}
