//! The state machine around a method that improves a program: its budgets, its evaluations and its validation.

mod summary;

use std::cell::OnceCell;
use std::collections::HashSet;

use serde::{Deserialize, Serialize};
pub use summary::ProgramSummary;

use super::batch::Batch;
use super::call::{Call, CallResult, Purpose, Start};
use super::instances::Order;
use super::ledger::Ledger;
use super::method::{ProgramMethod, Scores};
use super::scorer::{Entrant, Scorer};
use super::validation::{Logged, Validation, Verdict};
use crate::common::config::values::none;
use crate::common::config::{Reader, in_range};
use crate::common::{Halt, Result, Shared, Unit};
use crate::engine::play::GameRange;
use crate::engine::play::outside::Program;
use crate::kinds::shared::budgets::{Budgets, UsualLimit};
use crate::kinds::shared::kind::Kind;
use crate::kinds::shared::lifecycle::Optimizer;
use crate::kinds::shared::series::Series;
use crate::runner::{Needs, TaskId};

const MOST_FREE_STEPS: u64 = 100;
const USUAL_EVALUATIONS: u64 = 1000;
const EVALUATIONS_A_CORE: u64 = 256;
/// A loss that comes once in twenty trials is then nearly sure to be seen.
const USUAL_FRESH_TRIALS: u64 = 200;
/// Up to this many, each instance gets the same number of those.
const MOST_USUAL_FRESH_TRIALS: u64 = 1000;

pub struct Scored<M: ProgramMethod> {
    pub method: M,
    pub scorer: Scorer,
    budgets: Budgets,
    max_reported_time: Option<f64>,
    start: Entrant,
    tries_of_the_start: Shared<Start>,
    state: State<M::State>,
    /// Worked out once for each step: its batch, with how many of its evaluations are new.
    batch: OnceCell<(Batch, u64)>,
    later: OnceCell<Vec<Batch>>,
    fresh: OnceCell<Batch>,
}

#[derive(Serialize, Deserialize)]
pub struct State<S> {
    own: S,
    ledger: Ledger,
    search_evaluations: u64,
    /// The latest steps in a row that needed no new evaluation.
    free_steps: u64,
    /// In all rounds.
    validation_evaluations: u64,
    /// While the search is stopped: the round of validation, and its result.
    round: Option<u64>,
    validation: Option<Validation>,
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
pub enum Decision<E> {
    Step {
        #[serde(flatten)]
        step: E,
        /// Those that it is the first to use.
        batch_evaluations: u64,
    },
    Validation(Logged),
}

impl<M: ProgramMethod> Scored<M> {
    /// Those of the method's table that are read here.
    pub const KEYS: [&str; 6] = [
        "max_generations",
        "max_evaluations",
        "max_time",
        "max_reported_time",
        "validation_evaluations",
        "confidence",
    ];

    /// The method's own.
    pub fn own_state(&self) -> &M::State {
        &self.state.own
    }

    fn scores(&self) -> Scores<'_> {
        Scores { scorer: &self.scorer, ledger: &self.state.ledger }
    }

    fn batch(&self) -> &(Batch, u64) {
        self.batch.get_or_init(|| {
            let batch = self.method.batch(&self.state.own, &self.scorer);
            let new = batch.count_new(&self.state.ledger);
            (batch, new)
        })
    }

    fn room(&self) -> u64 {
        self.budgets
            .max_games
            .map_or(u64::MAX, |most| most.saturating_sub(self.state.search_evaluations))
    }

    fn later(&self) -> &[Batch] {
        self.later.get_or_init(|| self.method.later(&self.state.own, self.scores(), self.room()))
    }

    /// That of the validation, while one is due. A result that is the start is evaluated once.
    fn fresh(&self) -> Option<&Batch> {
        let round = self.state.round.filter(|_| self.state.validation.is_none())?;
        Some(self.fresh.get_or_init(|| {
            let most = if self.scorer.is_deterministic {
                self.scorer.count_fresh_instances()
            } else {
                u64::MAX
            };
            let trials = (0..most.min(self.budgets.validation_games / 2))
                .map(|index| self.scorer.fresh_trial(round, index));
            let start =
                Entrant { series: format!("v{round}start"), number: 1, ..self.start.clone() };
            let result = self.method.result(&self.state.own).map(|own| Entrant {
                series: format!("v{round}"),
                number: 2,
                ..own
            });
            Batch::new(
                result
                    .into_iter()
                    .chain([start])
                    .map(|own| (own, trials.clone().collect()))
                    .collect(),
                false,
            )
        }))
    }

    fn validate(&self, Batch { entrants, .. }: &Batch) -> Validation {
        let [own, start] =
            [0, entrants.len() - 1].map(|place| self.state.ledger.scores(&entrants[place].series));
        let pairs = Vec::from_iter(own.zip(start).map(|((_, own), (_, start))| [own, start]));
        let validation = Validation::of(&pairs, self.scorer.goal, self.budgets.confidence);
        let validation = Validation {
            held_out: self.scorer.holds_out(),
            deterministic: self.scorer.is_deterministic,
            ..validation
        };
        match entrants.len() {
            1 => Validation { verdict: Verdict::Unchanged, ..validation.exact() },
            _ if self.scorer.is_deterministic && self.scorer.count_fresh_instances() == 1 => {
                validation.exact()
            }
            _ => validation,
        }
    }

    /// The budget of reported time, if the next step would pass it at the pace so far.
    pub fn spent_time(&self) -> Option<&'static str> {
        let ((used, next), time) = (self.games(), self.state.ledger.reported_time);
        let expected = time * (1.0 + next as f64 / used.max(1) as f64);
        self.max_reported_time.filter(|&most| expected > most).map(|_| "max_reported_time")
    }

    /// Whether the search only repeats evaluations that it has, as it may with a deterministic program.
    pub fn is_exhausted(&self) -> bool {
        self.state.free_steps >= MOST_FREE_STEPS
    }
}

impl<M: ProgramMethod> Optimizer for Scored<M> {
    fn budgets(&self) -> &Budgets {
        &self.budgets
    }

    fn iterations(&self) -> Option<u64> {
        self.method.iterations(&self.state.own)
    }

    fn games(&self) -> (u64, u64) {
        (self.state.search_evaluations, self.batch().1.max(self.method.least_room(&self.state.own)))
    }

    fn validation(&self, _: Option<u32>) -> Option<GameRange> {
        None
    }

    fn series(&self, _: &str) -> &Series {
        Series::none()
    }

    fn is_assessing(&self) -> bool {
        self.fresh().is_some()
    }

    fn assessment_games(&self) -> (u64, u64) {
        let Some(fresh) = self.fresh() else { return (self.state.validation_evaluations, 0) };
        let done = fresh
            .keys()
            .filter(|&(series, trial)| self.state.ledger.get(series, trial).is_some())
            .count();
        (self.state.validation_evaluations + done as u64, (fresh.keys().count() - done) as u64)
    }
}

impl<M: ProgramMethod> Kind for Scored<M> {
    type Task = Call;
    type Event = Decision<M::Event>;
    type State = State<M::State>;

    const NAME: &str = M::NAME;
    const TABLES: &[&str] = M::TABLES;
    const BUDGETS: &[&str] = Self::KEYS.split_at(5).0;
    const CHOSEN_BY: &[&str] = M::CHOSEN_BY;
    const UNIT: Unit = Unit::EVALUATION;

    fn read(job: &mut Reader, seed: u64) -> Result<Self> {
        #[derive(Serialize, Deserialize)]
        #[serde(transparent)]
        struct Limit(#[serde(with = "none")] Option<f64>);
        M::prepare(job)?;
        let (seed, key) = (job.value("seed", seed)?, |name: &str| format!("{}.{name}", M::NAME));
        let Limit(max_reported_time) = job.value(&key("max_reported_time"), Limit(None))?;
        job.check(
            M::NAME,
            in_range("max_reported_time", max_reported_time.unwrap_or(0.0), 0.0..=1e18),
        )?;
        if max_reported_time.is_some() {
            job.value(&key("max_evaluations"), toml::Value::from("none"))?;
        }
        let mut scorer = Scorer::read(job, seed)?;
        scorer.reads_time = max_reported_time.is_some();
        let tasks = job.width()?.unwrap_or(0).div_ceil(scorer.program.threads as u64);
        let trials = USUAL_FRESH_TRIALS
            .next_multiple_of(scorer.count_fresh_instances())
            .min(MOST_USUAL_FRESH_TRIALS);
        let usual = (
            UsualLimit::Games(USUAL_EVALUATIONS.max(EVALUATIONS_A_CORE * tasks)),
            2 * trials.max(tasks),
        );
        let budgets = Budgets::read_in(Self::UNIT, job, M::NAME, "generations", usual)?;
        let (method, own) = M::read(job, seed, &scorer, &budgets)?;
        let (ledger, search_evaluations, free_steps, validation_evaluations, round, validation) =
            Default::default();
        let state = State {
            own,
            ledger,
            search_evaluations,
            free_steps,
            validation_evaluations,
            round,
            validation,
        };
        let (start, (batch, later, fresh)) = (method.start(), Default::default());
        let tries_of_the_start = scorer.start_of(&start).into();
        Ok(Self {
            tries_of_the_start,
            method,
            scorer,
            budgets,
            max_reported_time,
            start,
            state,
            batch,
            later,
            fresh,
        })
    }

    fn needs(&self) -> Needs {
        let Scorer { program, is_capping, .. } = &self.scorer;
        Needs {
            threads: program.threads,
            timed: *is_capping,
            has_timeout: true,
            ..Needs::ONE_THREAD
        }
    }

    fn state(&mut self) -> &mut Self::State {
        &mut self.state
    }

    /// A command whose first word has a mark names no one program.
    fn programs(&self) -> Vec<Program> {
        let program = self.tries_of_the_start.program.clone();
        Vec::from_iter(Some(program).filter(|own| !own.command[0].contains('{')))
    }

    fn optimizer(&self) -> Option<&dyn Optimizer> {
        Some(self)
    }

    /// A mutator may be slow, so its calls go first.
    fn wanted(&mut self, count: usize, busy: &HashSet<TaskId>) -> Vec<Call> {
        if self
            .later
            .get()
            .is_some_and(|all| all.iter().any(|own| own.is_complete(&self.state.ledger)))
        {
            self.later.take();
        }
        let (Self { method, scorer, state: State { own, ledger, .. }, .. }, mut calls) =
            (&*self, Vec::new());
        let count =
            scorer.parallel.map_or(count, |most| count.min(most.saturating_sub(busy.len())));
        if let Some(fresh) = self.fresh() {
            fresh.add_calls(&mut calls, count, scorer, ledger, busy);
        } else {
            let mutations =
                method.mutations(own, self.room()).into_iter().filter(|task| !busy.contains(task));
            calls.extend(mutations.take(count).filter_map(|task| method.mutation(own, task)));
            self.batch().0.add_calls(&mut calls, count, scorer, ledger, busy);
            for batch in if calls.len() < count { self.later() } else { &[] } {
                batch.add_calls(&mut calls, count, scorer, ledger, busy);
            }
        }
        for Call { series, purpose, .. } in &mut calls {
            if let Purpose::Score(evaluation) = purpose {
                evaluation.start = Some(self.tries_of_the_start.clone());
                evaluation.is_in_doubt = *series == self.start.series && !ledger.start_has_scored;
            }
        }
        calls
    }

    fn typical_tasks(&self) -> Result<Vec<(f64, Call)>> {
        let call = |index| {
            (0.5, self.scorer.call(&self.start, self.scorer.trial(index, Order::Rounds), None))
        };
        Ok((0..2).map(call).collect())
    }

    fn still_wants(&self, task: &TaskId) -> bool {
        let has_it = |batch: &Batch| batch.entrants.iter().any(|own| own.series == task.0);
        self.fresh().map(has_it).unwrap_or_else(|| {
            has_it(&self.batch().0)
                || self.later().iter().any(has_it)
                || self.method.mutations(&self.state.own, u64::MAX).contains(task)
        })
    }

    fn objection(&self, result: &CallResult) -> Option<String> {
        result.start_failure.clone().or_else(|| self.method.objection(&self.state.own, result))
    }

    fn record(&mut self, result: CallResult) -> Result<(), String> {
        if result.mutator {
            (self.batch, self.later) = Default::default();
            self.method.record_variant(&mut self.state.own, result);
        } else {
            self.state.ledger.record(result, &self.start.series);
        }
        Ok(())
    }

    fn decide(&self, _: &Halt) -> Result<Option<Self::Event>> {
        let ledger = &self.state.ledger;
        if let Some((round, fresh)) = self.state.round.zip(self.fresh()) {
            let logged = || Logged {
                round,
                evaluations: fresh.keys().count() as u64,
                validation: self.validate(fresh),
            };
            return Ok(fresh.is_complete(ledger).then(logged).map(Decision::Validation));
        }
        let (batch, batch_evaluations) = self.batch();
        let step =
            batch.is_complete(ledger).then(|| self.method.step(&self.state.own, self.scores()));
        Ok(step
            .flatten()
            .map(|step| Decision::Step { step, batch_evaluations: *batch_evaluations }))
    }

    fn apply(&mut self, decision: Self::Event) -> Result<Option<String>, String> {
        let (step, evaluations) = match decision {
            Decision::Step { step, batch_evaluations } => (step, batch_evaluations),
            Decision::Validation(Logged { evaluations, validation, .. }) => {
                self.state.validation_evaluations += evaluations;
                self.state.validation = Some(validation);
                return Ok(None);
            }
        };
        let Self {
            method,
            scorer,
            state: State { own, ledger, search_evaluations, free_steps, .. },
            ..
        } = self;
        let batch = self.batch.take().map_or_else(|| method.batch(own, scorer), |(batch, _)| batch);
        batch.keys().for_each(|(series, trial)| ledger.mark_as_used(series, trial));
        *search_evaluations += evaluations;
        *free_steps = if evaluations == 0 { *free_steps + 1 } else { 0 };
        self.later.take();
        let news = method.apply(own, step)?;
        ledger.keep(&method.kept(own, scorer));
        Ok(news)
    }

    fn assess(&mut self, round: Option<u64>) {
        (self.state.round, self.state.validation) = (round, None);
        self.fresh.take();
    }
}
