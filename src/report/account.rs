//! A run as its log tells it, whether it is finished, killed or still going.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::json::plain;
use crate::error::{Error, Result};
use crate::experiments::KINDS;
use crate::games::Rules;
use crate::play::read_rules;
use crate::runner::{RUNNER_EVENTS, RunState, Start};
use crate::seed::Seed;
use crate::store::{SweepIndex, stored_job};

/// Where a run is, and what sets it apart in its sweep.
pub struct Source {
    pub name: String,
    pub directory: PathBuf,
    pub values: BTreeMap<String, toml::Value>,
}

pub struct Account {
    pub name: String,
    /// Its sweep's keys but the seed, with its values for them.
    pub settings: Vec<(String, String)>,
    pub job: toml::Table,
    /// A hash of the files that the job names. Their names in the run say nothing of them.
    pub inputs: Seed,
    pub rules: Option<Rules>,
    /// As summary.json would have it now.
    pub summary: Value,
    pub warnings: Vec<String>,
    /// The other files that it would write now.
    pub files: Vec<(String, String)>,
    /// Each with the reason of its clean stop, if it had one.
    pub starts: Vec<(Start, Option<String>)>,
    pub events: Vec<Event>,
    /// A sequential test's state, at ever longer steps.
    pub sprt_path: Vec<Value>,
    pub games_played: u64,
    pub end: Moment,
}

/// What a run had spent by some line, over all its starts.
#[derive(Clone, Copy, Default)]
pub struct Moment {
    pub seconds: f64,
    pub core_hours: f64,
}

/// A decision, or a result that is a measurement and not games. It stays text until it is wanted,
/// which takes a tenth of the memory.
pub struct Event {
    pub name: String,
    pub at: Moment,
    text: Box<[u8]>,
}

impl Event {
    pub fn fields(&self) -> Value {
        serde_json::from_slice(&self.text).unwrap_or_default()
    }
}

impl Source {
    /// The run in `directory`; or the runs of its sweep that have begun, and how many have not.
    pub fn all_in(directory: &Path) -> Result<(Vec<Self>, usize)> {
        let whole = std::path::absolute(directory).unwrap_or_default();
        let name = whole.file_name().unwrap_or_default().display().to_string();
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

impl Account {
    pub fn read(source: &Source) -> Result<Self> {
        let (mut starts, mut events, mut sprt_path) =
            (Vec::<(Start, _)>::new(), Vec::new(), Vec::new());
        let (mut results, mut next_sample) = (0_u64, 0);
        let (mut job, state) = RunState::replay(&source.directory, KINDS, |line, state| {
            let kind = state.experiment.kind();
            let is_measurement = line.event == "result" && matches!(kind, "minimax" | "astar");
            if is_measurement || !RUNNER_EVENTS.contains(&line.event) {
                events.push(Event {
                    name: line.event.into(),
                    at: Moment::of(state, line.t),
                    text: line.text.into(),
                });
            } else if line.event == "start" {
                starts.push((line.parse()?, None));
            } else if let ("stop", Some((_, reason))) = (line.event, starts.last_mut()) {
                *reason = Some(plain(&line.parse::<Value>()?["reason"]));
            } else if kind == "match" {
                results += 1;
                if results >= next_sample {
                    let status = state.experiment.results()["sprt"].take();
                    next_sample =
                        if status.is_null() { u64::MAX } else { results + 1 + results / 100 };
                    sprt_path.push(status);
                }
            }
            Ok(())
        })?;
        let last_stop = starts.last().and_then(|(_, reason)| reason.clone());
        let finish_reason = state.finish_reason();
        let summary = state
            .summary(finish_reason.as_deref().or(last_stop.as_deref()), finish_reason.is_some());
        sprt_path.push(summary["sprt"].clone());
        sprt_path.retain(|status| !status.is_null());
        let settings = source.values.iter().filter(|(key, _)| *key != "seed");
        Ok(Self {
            name: source.name.clone(),
            settings: settings.map(|(key, value)| (key.clone(), plain(&json!(value)))).collect(),
            job: job.root().as_table().cloned().unwrap_or_default(),
            inputs: job.inputs().iter().fold(Seed::new(0), |hash, (_, input)| {
                hash.named(&String::from_utf8_lossy(&input.bytes))
            }),
            rules: job.has("game").then(|| read_rules(&mut job)).transpose()?,
            summary,
            warnings: state.warnings(),
            files: state.experiment.files(),
            starts,
            events,
            sprt_path,
            games_played: state.history.games_played,
            end: Moment::of(&state, state.history.latest.seconds),
        })
    }

    pub fn kind(&self) -> &str {
        self.summary["kind"].as_str().unwrap_or_default()
    }

    pub fn is_finished(&self) -> bool {
        self.summary["finished"] == true
    }

    pub fn events(&self, name: &str) -> impl Iterator<Item = Value> {
        self.events.iter().filter(move |event| event.name == name).map(Event::fields)
    }

    pub fn file(&self, name: &str) -> &str {
        self.files.iter().find(|(known, _)| known == name).map_or("", |(_, text)| text)
    }
}

impl Moment {
    /// At `seconds` into the latest start.
    fn of(state: &RunState, seconds: f64) -> Self {
        let history = &state.history;
        Self {
            seconds: history.elapsed().as_secs_f64() - history.latest.seconds + seconds,
            core_hours: history.core_seconds / 3600.0,
        }
    }
}
