//! A job kind under its [`Lifecycle`], as the runner and the reports see it.

use std::collections::{BTreeMap, HashSet};
use std::time::Duration;

use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value, json};

use super::GameRange;
use super::evidence::Evidence;
use super::kind::{Report, Summarize};
use super::lifecycle::{Lifecycle, Optimizer, Phase, Validation};
use super::probes::{answer, probes};
use super::signature::signature_of;
use super::task::Task;
use crate::common::config::Reader;
use crate::common::{Checkpoint, Halt, Parcel, Result, Shared, Unit, WorkerContext};
use crate::engine::lanes::Simd;
use crate::engine::model::Model;
use crate::engine::play::Games;
use crate::engine::play::outside::Program;
use crate::reports::pages::{Ratings, Section};
use crate::reports::{Analysable, Timeline};
use crate::runner::store::Line;
use crate::runner::{
    Bounds, Counted, EncodedTask, Experiment, KindEntry, Needs, Probe, Progress, TaskId,
};

pub struct Managed<K> {
    pub kind: K,
    pub lifecycle: Lifecycle,
    evidence: Evidence,
}

impl<K: Summarize> Managed<K> {
    pub fn new(kind: K) -> Self {
        Self { kind, lifecycle: Lifecycle::default(), evidence: Evidence::default() }
    }

    pub const ENTRY: KindEntry =
        Self::entry::<dyn Experiment>(|job, seed| Ok(Box::new(Self::new(K::read(job, seed)?))));

    const fn entry<E: ?Sized>(read: fn(&mut Reader, u64) -> Result<Box<E>>) -> KindEntry<E> {
        KindEntry {
            name: K::NAME,
            chosen_by: K::CHOSEN_BY,
            tables: K::TABLES,
            budgets: K::BUDGETS,
            read,
            perform: perform::<K::Task>,
            simulate: K::Task::SIMULATE,
            follow: K::Task::follow,
            answer,
        }
    }

    /// The games that are yet to be validated, while the search is stopped.
    fn validating(&self) -> Option<(&dyn Optimizer, &[GameRange])> {
        let optimizer = self
            .kind
            .optimizer()
            .filter(|own| self.lifecycle.is_stopped() && !own.is_assessing())?;
        Some((optimizer, self.lifecycle.pending(optimizer)))
    }

    fn is_a_phase(&self, line: &Line) -> bool {
        self.kind.optimizer().is_some() && Phase::EVENTS.contains(&line.event)
    }
}

fn perform<T: Task>(
    task: &Parcel,
    context: &WorkerContext,
    checkpoint: &mut Checkpoint,
) -> Result<Option<String>> {
    Ok(task.unpack::<T>()?.perform(context, checkpoint)?.map(|output| json!(output).to_string()))
}

fn encode_task(task: &impl Task) -> Result<EncodedTask> {
    Ok(EncodedTask {
        id: task.id(),
        games: task.games(),
        slots: task.slots(),
        parcel: Parcel::pack(task)?,
    })
}

fn validation_tasks<T: Task>(
    optimizer: &dyn Optimizer,
    pending: &[GameRange],
    count: usize,
    busy: &HashSet<TaskId>,
) -> Result<Vec<EncodedTask>> {
    let tasks = pending
        .iter()
        .flat_map(|range| optimizer.series(&range.games.series).tasks(&range.games, busy));
    let encode = |games: Games| {
        Ok(EncodedTask {
            id: games.id(),
            games: games.games(),
            slots: 1,
            parcel: T::pack_games(&games)?,
        })
    };
    tasks.take(count).map(encode).collect()
}

fn hashes(programs: Vec<Program>) -> BTreeMap<String, String> {
    programs
        .iter()
        .filter_map(|program| Some((program.name.clone(), program.hash()?.clone())))
        .collect()
}

impl<K: Summarize> Experiment for Managed<K> {
    fn kind(&self) -> &'static str {
        K::NAME
    }

    fn unit(&self) -> Unit {
        K::UNIT
    }

    fn needs(&self) -> Needs {
        self.kind.needs()
    }

    fn signature(&self, job: &toml::Value) -> Result<String> {
        self.kind.game().map_or(Ok("none".into()), |game| signature_of(game, job))
    }

    fn kernels(&self) -> &'static str {
        Simd::chosen().name()
    }

    fn programs(&self) -> BTreeMap<String, String> {
        hashes(self.kind.programs())
    }

    fn check_programs(&self, halt: &Halt) -> Result<()> {
        self.kind.programs().iter().try_for_each(|program| program.check_files_at_hand(halt))
    }

    fn untried_players(&self) -> Vec<(usize, String)> {
        self.kind.untried_players()
    }

    fn try_player(&self, name: &str) -> Result<()> {
        self.kind
            .programs()
            .iter()
            .filter(|program| program.name == name)
            .try_for_each(Program::try_out)
    }

    fn probes(&self) -> Result<Vec<Probe>> {
        probes(self.kind.game(), self.kind.programs())
    }

    fn wanted(&mut self, count: usize, busy: &HashSet<TaskId>) -> Result<Vec<EncodedTask>> {
        match self.validating() {
            Some((optimizer, pending)) => {
                validation_tasks::<K::Task>(optimizer, pending, count, busy)
            }
            None => self.kind.wanted(count, busy).iter().map(encode_task).collect(),
        }
    }

    fn typical_tasks(&self) -> Result<Vec<(f64, Parcel)>> {
        self.kind
            .typical_tasks()?
            .iter()
            .map(|(share, task)| Ok((*share, Parcel::pack(task)?)))
            .collect()
    }

    fn still_wants(&self, task: &TaskId) -> bool {
        match self.validating() {
            Some((_, pending)) => pending.iter().any(|range| range.games.series == task.0),
            None => self.kind.still_wants(task),
        }
    }

    fn count(&self, output: &str) -> Result<Counted, String> {
        Ok(K::Task::count(
            &serde_json::from_slice(output.as_bytes()).map_err(|cause| cause.to_string())?,
        ))
    }

    fn forget_games(&mut self) {
        self.evidence = Evidence::default();
        self.kind.forget_games();
    }

    fn record(&mut self, result: &Line) -> Result<Counted, String> {
        let output = result.parse()?;
        let objection = K::Task::played(&output).and_then(|played| self.evidence.weigh(played));
        let objection = objection.or_else(|| self.kind.objection(&output));
        let counted = Counted { objection, ..K::Task::count(&output) };
        self.kind.record(output).map(|()| counted)
    }

    fn decide(&self, elapsed: Duration, halt: &Halt) -> Result<Option<Value>> {
        let stop = self.kind.optimizer().and_then(|optimizer| {
            let reason = self.kind.stop_reason().map(String::from);
            Some((optimizer, reason.or_else(|| Lifecycle::spent_budget(optimizer, elapsed))?))
        });
        let own = || self.kind.decide(halt).map(|event| event.map(|event| json!(event)));
        let decision = match stop {
            Some((optimizer, reason)) => match self.lifecycle.decide(optimizer, reason) {
                None if optimizer.is_assessing() => own(),
                phase => Ok(phase.map(|phase| json!(phase))),
            },
            None if self.lifecycle.is_stopped() => Ok(Some(json!(Phase::SearchResumed))),
            None => own(),
        };
        if halt.is_raised() { Ok(None) } else { decision }
    }

    fn apply(&mut self, decision: &Line) -> Result<Option<String>, String> {
        if let Some(optimizer) = self.kind.optimizer().filter(|_| self.is_a_phase(decision)) {
            self.lifecycle.apply(optimizer, decision.parse()?)?;
            self.kind.assess(self.lifecycle.validated_round(optimizer));
            Ok(None)
        } else {
            self.kind.apply(decision.parse()?)
        }
    }

    fn stop_reason(&self) -> Option<String> {
        match self.kind.optimizer() {
            Some(optimizer) => self.lifecycle.stop_reason(optimizer),
            None => self.kind.stop_reason().map(String::from),
        }
    }

    fn state(&mut self) -> Box<RawValue> {
        to_raw_value(&(&self.lifecycle, &self.evidence, self.kind.state()))
            .expect("a state is plain data")
    }

    fn restore(&mut self, state: &RawValue) -> bool {
        let Ok((lifecycle, evidence, state)) = serde_json::from_slice(state.get().as_bytes())
        else {
            return false;
        };
        (self.lifecycle, self.evidence, *self.kind.state()) = (lifecycle, evidence, state);
        true
    }

    fn progress(&self) -> Progress {
        let own = self.kind.progress();
        let Some(optimizer) = self.kind.optimizer() else { return own };
        self.lifecycle.progress(
            optimizer,
            own,
            K::UNIT != Unit::GAME || self.kind.game().is_some() || !self.kind.programs().is_empty(),
        )
    }

    fn results(&self) -> Value {
        json!(self.kind.summary(&self.lifecycle))
    }

    fn conclusion(&self) -> String {
        self.kind.conclusion(&self.lifecycle)
    }

    fn bounds(&self) -> Vec<Bounds> {
        let validations =
            self.lifecycle.validations.iter().map(|Validation { games, estimate, .. }| Bounds {
                name: "validation".into(),
                games: *games,
                estimate: estimate.clone(),
            });
        validations.chain(self.kind.bounds(&self.lifecycle)).collect()
    }

    fn files(&self) -> Vec<(String, String)> {
        self.kind.files()
    }

    fn new_files(&mut self) -> Vec<(String, String)> {
        self.kind.new_files()
    }

    fn warnings(&self) -> Vec<String> {
        self.kind.warnings().into_iter().chain(self.evidence.warning()).collect()
    }
}

impl<K: Report> Managed<K> {
    pub const ANALYSABLE: KindEntry<dyn Analysable> =
        Self::entry::<dyn Analysable>(|job, seed| Ok(Box::new(Self::new(K::read(job, seed)?))));
}

impl<K: Report> Analysable for Managed<K> {
    fn logs_measurements(&self) -> bool {
        K::LOGS_MEASUREMENTS
    }

    fn games_counted(&self, decision: Option<&Line>) -> Result<Vec<GameRange>, String> {
        let Some(line) = decision.filter(|line| self.is_a_phase(line)) else {
            return Ok(self.kind.games_counted(decision.map(Line::parse).transpose()?.as_ref()));
        };
        let next = self.validating().and_then(|(_, pending)| pending.first());
        Ok(match line.parse()? {
            Phase::Validation(_) => Vec::from_iter(next.cloned()),
            _ => Vec::new(),
        })
    }

    fn section(&self, timeline: &Timeline) -> Section {
        self.kind.report(&self.kind.summary(&self.lifecycle), timeline)
    }

    fn method(&self) -> String {
        self.kind.method() + &self.lifecycle.method()
    }

    fn ratings(&self) -> Option<Ratings> {
        self.kind.ratings()
    }

    fn model(&self) -> Option<Shared<Model>> {
        self.kind.model()
    }
}
