//! The `[program]` table, which says how a candidate is evaluated on a trial. docs/reference.md describes each key.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::call::{Call, Cap, Evaluation, Purpose, Start};
use super::instances::{Instance, Instances, Order};
use super::ledger::Entry;
use crate::common::config::values::{Time, Written, none, word};
use crate::common::config::{Fault, Reader, in_range, require, to_table};
use crate::common::{Result, Seed};
use crate::engine::play::outside::{Mark, Program};
use crate::kinds::shared::players::checked_program;

/// A candidate is cut short at this many times the score of the best so far, and then scores as many times its bound.
const CAP_FACTOR: f64 = 2.0;
/// What a program that is not told its bound may take besides.
const GRACE: Duration = Duration::from_millis(200);
const START_TRIES: u64 = 8;

pub struct Scorer {
    pub program: Program,
    pub goal: Goal,
    pub is_deterministic: bool,
    pub parallel: Option<usize>,
    pub is_capping: bool,
    /// Whether the program must print its time after its score.
    pub reads_time: bool,
    max_bound: Option<f64>,
    bound_digits: u32,
    timeout_penalty: f64,
    instances: Instances,
    held_out: Instances,
    seed: Seed,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Goal {
    #[serde(alias = "minimise")]
    Minimize,
    #[serde(alias = "maximise")]
    Maximize,
}

/// A candidate, as it is evaluated.
#[derive(Clone)]
pub struct Entrant {
    pub series: String,
    /// What `{configuration}` stands for. No two that share a trial have the same.
    pub number: u64,
    /// With its variant, if it has one.
    pub program: Program,
    pub marks: Vec<Mark>,
    /// As JSON, for the log.
    pub parameters: Option<String>,
}

/// An instance and a seed.
#[derive(Clone, Copy)]
pub struct Trial {
    /// In its candidate's series. The trials of a deterministic program are its instances.
    pub number: u64,
    instance: usize,
    is_held_out: bool,
    seed: Seed,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Table {
    command: Vec<String>,
    #[serde(deserialize_with = "word")]
    goal: Goal,
    env: BTreeMap<String, toml::Value>,
    cwd: Option<PathBuf>,
    #[serde(with = "none")]
    timeout: Option<Written<Time>>,
    threads: usize,
    #[serde(with = "none")]
    parallel: Option<usize>,
    deterministic: bool,
    capping: bool,
    #[serde(with = "none")]
    max_bound: Option<f64>,
    bound_digits: u32,
    timeout_penalty: f64,
}

impl Goal {
    /// Lower is better.
    pub fn cost(self, score: f64) -> f64 {
        if self == Self::Minimize { score } else { -score }
    }

    /// The scores that are better.
    pub fn word(self) -> &'static str {
        if self == Self::Minimize { "lower" } else { "higher" }
    }
}

impl Scorer {
    /// The names of the marks that each trial fills in.
    pub const MARKS: [&str; 5] = ["seed", "instance", "instance_number", "configuration", "bound"];

    pub fn read(job: &mut Reader, seed: u64) -> Result<Self> {
        let defaults = Table {
            command: Vec::new(),
            goal: Goal::Minimize,
            env: BTreeMap::new(),
            cwd: None,
            timeout: Some(Written(Time(Duration::from_secs(3600)))),
            threads: 1,
            parallel: None,
            deterministic: false,
            capping: false,
            max_bound: None,
            bound_digits: 3,
            timeout_penalty: 10.0,
        };
        let table: Table =
            job.section("program", to_table(&defaults), &["instances", "validation_instances"])?;
        let (seed, timeout) =
            (Seed::new(seed).named("program"), table.timeout.map(|time| time.0.0));
        let usual = Program::serving_as("job", table.command, timeout.unwrap_or(Duration::MAX));
        let program = Program { runs_once: true, cwd: table.cwd, threads: table.threads, ..usual };
        let scorer = Self {
            program: checked_program(job, "program", program, table.env)?,
            goal: table.goal,
            is_deterministic: table.deterministic,
            parallel: table.parallel,
            is_capping: table.capping,
            reads_time: false,
            max_bound: table.max_bound.or(timeout.map(|time| time.as_secs_f64())),
            bound_digits: table.bound_digits,
            timeout_penalty: table.timeout_penalty,
            instances: Instances::read(job, "program.instances", seed)?,
            held_out: Instances::read(job, "program.validation_instances", seed)?,
            seed,
        };
        job.check("program", scorer.check()).map(|()| scorer)
    }

    fn check(&self) -> Result<(), Fault> {
        let names_one =
            ["{instance}", "{instance_number}"].iter().any(|mark| self.program.mentions(mark));
        let has_some = !self.instances.all.is_empty();
        require(
            "command",
            names_one || !has_some,
            "has no `{instance}`, nor has its env, so every instance would be alike",
        )?;
        require(
            "command",
            has_some || !names_one,
            "has an `{instance}`, and there are no `instances`",
        )?;
        require(
            "validation_instances",
            has_some || self.held_out.all.is_empty(),
            "needs `instances` too",
        )?;
        require(
            "capping",
            !self.is_capping || self.goal == Goal::Minimize,
            "is for a running time, whose `goal` is \"minimize\"",
        )?;
        let needs_a_bound = self.is_capping || self.program.mentions("{bound}");
        require(
            "timeout",
            !needs_a_bound || self.max_bound.is_some(),
            "`capping` and `{bound}` need a `timeout` or a `max_bound`",
        )?;
        in_range("max_bound", self.max_bound.unwrap_or(1.0), 1e-9..=1e15)?;
        in_range("bound_digits", self.bound_digits, 0..=9)?;
        in_range("timeout_penalty", self.timeout_penalty, 1.0..=1e6)?;
        in_range("parallel", self.parallel.unwrap_or(1), 1..=1 << 20)
    }

    /// The trials of the search, from 0.
    pub fn trial(&self, index: u64, order: Order) -> Trial {
        self.trial_in(self.seed.named("search"), index, order, false)
    }

    /// Those of a round of validation.
    pub fn fresh_trial(&self, round: u64, index: u64) -> Trial {
        self.trial_in(
            self.seed.named("validation").child(round),
            index,
            Order::Rounds,
            !self.held_out.all.is_empty(),
        )
    }

    fn trial_in(&self, stream: Seed, index: u64, order: Order, is_held_out: bool) -> Trial {
        let instance = self.instances_of(is_held_out).place_of(index, order, stream);
        let number = if self.is_deterministic { instance as u64 } else { index };
        Trial { number, instance, is_held_out, seed: stream.child(number) }
    }

    fn instances_of(&self, is_held_out: bool) -> &Instances {
        if is_held_out { &self.held_out } else { &self.instances }
    }

    /// Those of a validation, counting none as one.
    pub fn count_fresh_instances(&self) -> u64 {
        self.instances_of(!self.held_out.all.is_empty()).all.len().max(1) as u64
    }

    /// Whether its score depends on nothing but the candidate.
    pub fn is_exact(&self) -> bool {
        self.is_deterministic && self.instances.all.len() <= 1
    }

    /// Whether the validation has instances, of which the search sees none.
    pub fn holds_out(&self) -> bool {
        let seen: HashSet<_> = self.instances.all.iter().map(Instance::words).collect();
        !self.held_out.all.is_empty()
            && self.held_out.all.iter().all(|own| !seen.contains(&own.words()))
    }

    /// `best` is the evaluation of the best so far on that trial, where that caps it.
    pub fn call(&self, entrant: &Entrant, trial: Trial, best: Option<Entry>) -> Call {
        let (most, unit) =
            (self.max_bound.unwrap_or(f64::INFINITY), 10_u64.pow(self.bound_digits) as f64);
        let best = best.and_then(|best| Some((best.score?, best.seconds)));
        let bound = best.map_or(most, |(best, _)| {
            ((CAP_FACTOR * best * unit).ceil().max(1.0) / unit).min(most)
        });
        let score =
            if bound < most { (CAP_FACTOR * bound).min(most) } else { self.timeout_penalty * most };
        let mut program = entrant
            .program
            .with_marks(self.marks(entrant, trial, bound).iter().chain(&entrant.marks));
        if let Some((best, seconds)) = best.filter(|_| !self.program.mentions("{bound}")) {
            // A program may leave the time that it takes to load out of its score.
            let allowed =
                Duration::try_from_secs_f64(bound + CAP_FACTOR * (seconds - best).max(0.0));
            program.timeout =
                program.timeout.min(allowed.unwrap_or(Duration::MAX).saturating_add(GRACE));
        }
        let evaluation = Evaluation {
            instance: self.words_of(trial).map(|words| words.join(" ")),
            parameters: entrant.parameters.clone(),
            cap: self.is_capping.then_some(Cap { bound, score }),
            reads_time: self.reads_time,
            start: None,
            is_in_doubt: false,
        };
        let (series, seed) = (entrant.series.clone(), Call::seed_for_a_program(trial.seed));
        Call { series, number: trial.number, program, seed, purpose: Purpose::Score(evaluation) }
    }

    /// Its tries are on the instances of the first trials.
    pub fn start_of(&self, start: &Entrant) -> Start {
        let trial = |index| self.trial(index, Order::Rounds);
        let marks = |index| {
            [
                self.marks(start, trial(index), self.max_bound.unwrap_or(f64::INFINITY)),
                start.marks.clone(),
            ]
            .concat()
        };
        let starting = Some(self.call(start, trial(0), None).program.into());
        Start {
            program: Program { starting, ..start.program.clone() },
            tries: (0..START_TRIES).map(marks).collect(),
        }
    }

    fn words_of(&self, trial: Trial) -> Option<Vec<String>> {
        self.instances_of(trial.is_held_out).all.get(trial.instance).map(Instance::words)
    }

    fn marks(&self, entrant: &Entrant, trial: Trial, bound: f64) -> Vec<Mark> {
        let values = [
            vec![Call::seed_for_a_program(trial.seed).to_string()],
            self.words_of(trial).unwrap_or_default(),
            // As in irace.
            vec![format!("{}{}", trial.instance + 1, if trial.is_held_out { "t" } else { "" })],
            vec![entrant.number.to_string()],
            vec![bound.to_string()],
        ];
        Self::MARKS.map(String::from).into_iter().zip(values.map(Some)).collect()
    }
}
