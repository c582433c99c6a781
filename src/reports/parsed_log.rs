//! A run as its log tells it, whether it is finished, killed or still going.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::Deserialize;
use serde_json::Value;

use super::analysable::{Analysable, Kinds};
use super::job_figures::job_figures;
use super::pages::Section;
use super::timeline::{LoggedEvent, Moment, Timeline};
use crate::common::{Result, Seed};
use crate::engine::play::Effort;
use crate::runner::store::Line;
use crate::runner::{Join, RUNNER_EVENTS, RunState, Start, Stop};

pub struct ParsedLog {
    pub job: toml::Table,
    /// A hash of each file that the job names, by its name in the run, which says nothing of its content.
    pub inputs: BTreeMap<String, Seed>,
    /// As summary.json would have it now.
    pub summary: Value,
    /// Each with the reason of its clean stop, if it had one.
    pub starts: Vec<(Start, Option<String>)>,
    /// The cores of the jobs that joined it, from each second on.
    cores: Vec<(f64, usize)>,
    pub timeline: Timeline,
    pub end: Moment,
    pub state: RunState<dyn Analysable>,
}

/// The part of a result that says what it cost: the players of its games, or else its other work.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Cost {
    effort: [Effort; 2],
    cpu_microseconds: u64,
}

impl ParsedLog {
    /// Shows `before` each line, with the state before it.
    pub fn read(
        directory: &Path,
        kinds: &Kinds,
        mut before: impl FnMut(&Line, &RunState<dyn Analysable>) -> Result<(), String>,
    ) -> Result<Self> {
        let (mut starts, mut events) = (Vec::<(Start, _)>::new(), Vec::new());
        let (mut cores, mut cpu) = (vec![(0.0, 0)], 0_u64);
        let mut state = RunState::replay(directory, &kinds.analysable, &mut |line, state| {
            before(line, state)?;
            if cores.last().is_some_and(|&(_, last)| last != state.history.jobs.cores) {
                cores.push((state.history.elapsed().as_secs_f64(), state.history.jobs.cores));
            }
            if line.event == "result"
                && let Ok(Cost { effort, cpu_microseconds }) = line.parse()
            {
                let [first, second] = effort.map(|own| own.cpu_microseconds);
                cpu = [first, second, cpu_microseconds].into_iter().fold(cpu, u64::saturating_add);
            }
            let is_measurement = line.event == "result" && state.experiment.logs_measurements();
            if is_measurement || !RUNNER_EVENTS.contains(&line.event) {
                events.push(LoggedEvent {
                    name: line.event.into(),
                    at: Moment::of(state, line.t, cpu),
                    text: line.text.into(),
                });
            } else if line.event == "start" {
                starts.push((line.parse()?, None));
            } else if let ("join", Some((start, _))) = (line.event, starts.last_mut()) {
                start.ranks.extend(line.parse::<Join>()?.ranks);
            } else if let ("stop", Some((_, reason))) = (line.event, starts.last_mut()) {
                *reason = Some(line.parse::<Stop>()?.reason);
            }
            Ok(())
        })?;
        let latest = cores.last().map_or(0, |&(_, cores)| cores);
        cores.push((state.history.elapsed().as_secs_f64(), latest));
        state.history.jobs.end("", state.history.latest.seconds);
        let last_stop = starts.last().and_then(|(_, reason)| reason.clone());
        let finish_reason = state.finish_reason();
        let (games_played, is_finished) = (state.history.games_played, finish_reason.is_some());
        Ok(Self {
            job: state.job.root.as_table().cloned().unwrap_or_default(),
            inputs: BTreeMap::from_iter(state.job.inputs.iter().map(|(name, input)| {
                (name.clone(), Seed::new(0).named(&String::from_utf8_lossy(&input.bytes)))
            })),
            summary: state.summary(finish_reason.or(last_stop).as_deref(), is_finished),
            starts,
            cores,
            timeline: Timeline { events, games_played, is_finished },
            end: Moment::of(&state, state.history.latest.seconds, cpu),
            state,
        })
    }

    /// A hash of its inputs and its outside programs.
    pub fn contents(&self) -> Seed {
        let inputs =
            self.inputs.values().fold(Seed::new(0), |hash, input| hash.child(input.bits()));
        self.programs().into_iter().fold(inputs, |hash, (name, own)| hash.named(name).named(own))
    }

    /// Each outside program's name, with each hash that it has had.
    fn programs(&self) -> BTreeSet<(&String, &String)> {
        self.starts.iter().flat_map(|(start, _)| &start.programs).collect()
    }

    /// The settings, files and program of a match's player. Its place and its budget leave no trace in them.
    pub fn identity(&self, place: usize, name: &str) -> toml::Table {
        let own = self.job.get("players").and_then(|players| players.get(place)?.as_table());
        let (mut identity, prefix) =
            (own.cloned().unwrap_or_default(), format!("inputs/players.{place}."));
        identity.retain(|key, value| {
            let is_a_file = value.as_str().is_some_and(|file| file.starts_with(&prefix));
            !is_a_file && !["name", "group", "agent", "playouts", "time"].contains(&key)
        });
        identity.extend(self.inputs.iter().filter_map(|(file, hash)| {
            Some((format!("file {}", file.strip_prefix(&prefix)?), hash.bits().to_string().into()))
        }));
        let programs = self.programs().into_iter().filter(|(player, _)| *player == name);
        identity.insert("program".into(), Vec::from_iter(programs.map(|(_, hash)| &**hash)).into());
        identity
    }

    /// What its kind has to say of it.
    pub fn section(&self) -> Section {
        let mut section = self.state.experiment.section(&self.timeline);
        section.figures.extend(job_figures(
            &self.state.history.jobs.statuses(),
            &self.cores,
            self.state.experiment.unit(),
        ));
        section.figures.retain(|figure| !figure.plot.is_empty());
        section
    }
}
