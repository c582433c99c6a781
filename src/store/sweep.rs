//! sweep.json, which lists the run directories of a sweep.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{FORMAT, JOB, read_json, replace};
use crate::cluster::Process;
use crate::config::Point;
use crate::error::{Error, Result};

pub const INDEX: &str = "sweep.json";

#[derive(Serialize, Deserialize)]
pub struct SweepIndex {
    format: u32,
    pub runs: Vec<Point>,
}

impl SweepIndex {
    pub fn read(directory: &Path) -> Result<Option<Self>> {
        let path = directory.join(INDEX);
        match read_json::<Self>(&path, "Remove it, and the next run writes it again")? {
            Some(Self { format, .. }) if format > FORMAT => Err(Error::Input(format!(
                "{} has format {format}; install a newer gridrace to read it",
                path.display()
            ))),
            index => Ok(index),
        }
    }

    /// The index that `directory` will have with `points`: they, and the runs that it already holds.
    pub fn plan(directory: &Path, points: &[Point]) -> Result<Self> {
        let refusal = |holds: String| {
            Err(Error::Input(format!(
                "{} holds {holds}; choose another --out",
                directory.display()
            )))
        };
        if directory.join(JOB).exists() && directory.join("events").exists() {
            return refusal("one run, and this job is a sweep".into());
        }
        let mut earlier = Self::read(directory)?.map_or(Vec::new(), |index| index.runs);
        earlier.retain(|old| {
            points.iter().all(|new| new.name != old.name) && directory.join(&old.name).exists()
        });
        let keys = |point: &Point| point.values.keys().cloned().collect::<Vec<_>>().join(", ");
        match earlier.first().map(keys).zip(points.first().map(keys)) {
            Some((old, new)) if old != new => refusal(format!("a sweep over {old}, not {new}")),
            _ => Ok(Self { format: FORMAT, runs: [points, &earlier].concat() }),
        }
    }

    /// Takes no lock: the elements of an array all write the same.
    pub fn write(&self, directory: &Path) -> Result<()> {
        let Process { host, pid, .. } = Process::this();
        let text = format!("{:#}\n", serde_json::json!(self));
        replace(&directory.join(INDEX), &directory.join(format!(".{host}-{pid}")), text.as_bytes())
    }
}
