//! An experiment with no game in it, for the runner's tests.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::time::Duration;

use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::experiment::{
    Bounds, Counted, EncodedTask, Experiment, KindEntry, Needs, Probe, Progress, TaskId,
};
use crate::common::{Checkpoint, Error, Halt, Parcel, Result, WorkerContext};
use crate::runner::store::Line;

/// Fetches the numbers below a limit.
struct Count {
    trouble: String,
    limit: u64,
    done: BTreeSet<u64>,
    sum: u64,
    /// Those below this are done.
    first_missing: u64,
    /// Those below this have been given out.
    first_new: u64,
}

#[derive(serde::Deserialize)]
struct Number {
    number: u64,
}

pub const COUNT: KindEntry = KindEntry {
    chosen_by: &[],
    name: "count",
    tables: &["trouble", "limit"],
    budgets: &[],
    read: |job, _| {
        let (trouble, limit) = (job.value("trouble", String::new())?, job.value("limit", 40)?);
        Ok(Box::new(Count {
            trouble,
            limit,
            done: BTreeSet::new(),
            sum: 0,
            first_missing: 0,
            first_new: 0,
        }))
    },
    perform,
    simulate: None,
    follow: |_| Ok(()),
    answer: |_| Some("alike".into()),
};

fn perform(task: &Parcel, context: &WorkerContext, _: &mut Checkpoint) -> Result<Option<String>> {
    let (number, trouble): (u64, String) = task.unpack()?;
    match (number, trouble.as_str()) {
        (2, "panic") => panic!("deliberate trouble"),
        (2, "error") => Err(Error::Failed("deliberate trouble".into())),
        (number, "none") => Ok(Some(json!({ "number": number }).to_string())),
        _ => {
            while !context.halt.is_raised() {
                std::thread::sleep(Duration::from_millis(5));
            }
            Ok(None)
        }
    }
}

impl Experiment for Count {
    fn kind(&self) -> &'static str {
        COUNT.name
    }

    fn needs(&self) -> Needs {
        Needs::ONE_THREAD
    }

    fn kernels(&self) -> &'static str {
        "none"
    }

    fn wanted(&mut self, count: usize, busy: &HashSet<TaskId>) -> Result<Vec<EncodedTask>> {
        // Earlier numbers are looked at only if one of them is neither done nor busy.
        let is_covered =
            self.first_new == self.first_missing + (self.done.len() + busy.len()) as u64;
        let first = if is_covered { self.first_new } else { self.first_missing };
        let ids = (first..self.limit).map(|number| TaskId(String::new(), number));
        let left = ids.filter(|id| !self.done.contains(&id.1) && !busy.contains(id));
        let left = left.inspect(|id| self.first_new = self.first_new.max(id.1 + 1));
        left.take(count)
            .map(|id| {
                Ok(EncodedTask {
                    parcel: Parcel::pack(&(id.1, &self.trouble))?,
                    id,
                    games: 1,
                    slots: 1,
                })
            })
            .collect()
    }

    fn probes(&self) -> Result<Vec<Probe>> {
        Ok(vec![Probe { subject: "the way of counting".into(), question: Vec::new() }])
    }

    fn count(&self, output: &str) -> Result<Counted, String> {
        serde_json::from_str(output)
            .map(|Number { .. }| Counted::games(1))
            .map_err(|cause| cause.to_string())
    }

    fn record(&mut self, result: &Line) -> Result<Counted, String> {
        let Number { number } = result.parse()?;
        if number >= self.first_missing && self.done.insert(number) {
            self.sum += number;
        }
        while self.done.remove(&self.first_missing) {
            self.first_missing += 1;
        }
        Ok(Counted::games(1))
    }

    fn stop_reason(&self) -> Option<String> {
        (self.first_missing == self.limit).then(|| "counted".into())
    }

    fn progress(&self) -> Progress {
        Progress { games: self.first_missing, ..Progress::default() }
    }

    fn conclusion(&self) -> String {
        self.sum.to_string()
    }

    fn signature(&self, _: &toml::Value) -> Result<String> {
        Ok("none".into())
    }

    fn programs(&self) -> BTreeMap<String, String> {
        BTreeMap::new()
    }

    fn still_wants(&self, _: &TaskId) -> bool {
        true
    }

    fn decide(&self, _: Duration, _: &Halt) -> Result<Option<Value>> {
        Ok(None)
    }

    fn apply(&mut self, _: &Line) -> Result<Option<String>, String> {
        Err("it makes no decision".into())
    }

    fn state(&mut self) -> Box<RawValue> {
        RawValue::NULL.to_owned()
    }

    fn restore(&mut self, _: &RawValue) -> bool {
        false
    }

    fn results(&self) -> Value {
        json!({})
    }

    fn bounds(&self) -> Vec<Bounds> {
        Vec::new()
    }

    fn files(&self) -> Vec<(String, String)> {
        Vec::new()
    }

    fn warnings(&self) -> Vec<String> {
        Vec::new()
    }
}
