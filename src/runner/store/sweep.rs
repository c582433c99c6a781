//! sweep.json, which lists the run directories of a sweep.

use std::collections::HashSet;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::files::{FORMAT, JOB, read_json, replace};
use crate::common::config::Point;
use crate::common::{Error, Process, Result};

pub const INDEX: &str = "sweep.json";

#[derive(Clone, Serialize, Deserialize)]
pub struct SweepIndex {
    format: u32,
    pub runs: Vec<Point>,
}

impl SweepIndex {
    pub fn read(directory: &Path) -> Result<Option<Self>> {
        const CURE: &str = "Remove it, and the next run writes it again";
        let path = directory.join(INDEX);
        match read_json::<Self>(&path, CURE)? {
            Some(Self { format, .. }) if format > FORMAT => Err(Error::Input(format!(
                "{} has format {format}; install a newer gridrace to read it",
                path.display()
            ))),
            Some(index)
                if index
                    .runs
                    .iter()
                    .any(|run| Path::new(&run.name).file_name() != Some(run.name.as_ref())) =>
            {
                Err(Error::Input(format!(
                    "{} names a run outside its folder. {CURE}",
                    path.display()
                )))
            }
            index => Ok(index),
        }
    }

    /// The index that `directory` will have with `points`: the runs that it already holds, and then the
    /// new ones, so that the elements of a queued array keep their numbers.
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
        let names = |points: &[Point]| {
            HashSet::<_>::from_iter(points.iter().map(|point| point.name.clone()))
        };
        let (mut runs, wanted) =
            (Self::read(directory)?.map_or(Vec::new(), |index| index.runs), names(points));
        runs.retain(|old| wanted.contains(&old.name) || directory.join(&old.name).exists());
        let keys = |point: &Point| point.values.keys().cloned().collect::<Vec<_>>().join(", ");
        if let Some((old, new)) =
            runs.first().map(keys).zip(points.first().map(keys)).filter(|(old, new)| old != new)
        {
            return refusal(format!("a sweep over {old}, not {new}"));
        }
        let known = names(&runs);
        runs.extend(points.iter().filter(|point| !known.contains(&point.name)).cloned());
        Ok(Self { format: FORMAT, runs })
    }

    /// Takes no lock: the elements of an array all write the same.
    pub fn write(&self, directory: &Path) -> Result<()> {
        let Process { host, pid, .. } = Process::this();
        let text = format!("{:#}\n", serde_json::json!(self));
        replace(&directory.join(INDEX), &directory.join(format!(".{host}-{pid}")), text.as_bytes())
    }
}
