//! The task that runs a program once: for a score, or as a mutator for a variant.

use std::ops::Not;
use std::time::Instant;

use rand::RngExt;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::score::numbers;
use crate::common::{
    Checkpoint, Halt, Result, Seed, Shared, WorkerContext, cut, host_name, printable_line,
};
use crate::engine::play::outside::{Fault, Finished, Launcher, Mark, Program, Variant};
use crate::kinds::shared::task::Task;
use crate::runner::{Counted, Simulate, Simulated, TaskId};

/// Of the end of its stderr, in the log.
const MOST_STDERR: usize = 2000;
/// After this many failures in a row, a thread tries the start again.
const TRUSTED_FAILURES: u32 = 32;

#[derive(Serialize, Deserialize)]
pub struct Call {
    /// The candidate's, or that of a generation's mutator.
    pub series: String,
    pub number: u64,
    /// With its marks filled in.
    pub program: Program,
    pub seed: u32,
    pub purpose: Purpose,
}

#[derive(Serialize, Deserialize)]
pub enum Purpose {
    Score(Evaluation),
    /// From this one, which the mutator gets on its input.
    Variant(Shared<String>),
}

#[derive(Serialize, Deserialize)]
pub struct Evaluation {
    /// These two are for the log. The parameters are JSON.
    pub instance: Option<String>,
    pub parameters: Option<String>,
    pub cap: Option<Cap>,
    /// Whether the program must print its time after its score.
    pub reads_time: bool,
    pub start: Option<Shared<Start>>,
    /// Whether it is the start's own, and that has yet to give a score.
    pub is_in_doubt: bool,
}

/// What shows whether the program works at all on a worker, when a candidate has failed there.
#[derive(Serialize, Deserialize)]
pub struct Start {
    /// With its marks, as its files were recorded.
    pub program: Program,
    /// Those of each try, but for the seed.
    pub tries: Vec<Vec<Mark>>,
}

/// The failures for which a worker's thread still blames the candidates. There are none until it has seen a score.
#[derive(Default)]
struct Trust(u32);

/// The limit on a score that is a running time.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Cap {
    pub bound: f64,
    /// That of a run that reaches it.
    pub score: f64,
}

/// docs/reference.md describes each field.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct CallResult {
    pub series: String,
    pub first: u64,
    #[serde(skip_serializing_if = "Not::not")]
    pub mutator: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parameters: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub instance: Option<String>,
    pub seed: u32,
    pub seconds: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub score: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub capped_at: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub variant: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failure: Option<String>,
    /// Why the run cannot go on. Such a result is not logged.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub start_failure: Option<String>,
}

impl Call {
    /// The mutator gets the seed as its last argument.
    pub fn of_mutator(
        mutator: &Program,
        TaskId(series, number): TaskId,
        parent: &Shared<String>,
        seed: Seed,
    ) -> Self {
        let (mut program, seed) = (mutator.clone(), Self::seed_for_a_program(seed));
        program.command.push(seed.to_string());
        Self { series, number, program, seed, purpose: Purpose::Variant(parent.clone()) }
    }

    /// Every language's generator takes 31 bits.
    pub fn seed_for_a_program(seed: Seed) -> u32 {
        (seed.bits() >> 33) as u32
    }

    /// `None` if it must stop first.
    pub fn run(
        &self,
        launcher: &mut Launcher,
        must_stop: &dyn Fn() -> bool,
    ) -> Result<Option<CallResult>> {
        self.run_as(&self.program, launcher, must_stop)
    }

    fn run_as(
        &self,
        program: &Program,
        launcher: &mut Launcher,
        must_stop: &dyn Fn() -> bool,
    ) -> Result<Option<CallResult>> {
        let (input, most_bytes) = match &self.purpose {
            Purpose::Score(_) => (None, Launcher::MOST_BYTES),
            Purpose::Variant(parent) => (Some(parent.as_str()), Variant::MOST_BYTES),
        };
        let started = Instant::now();
        let Finished { output, stderr } = launcher.run(program, input, most_bytes, must_stop)?;
        let (seconds, is_late) =
            (started.elapsed().as_micros() as f64 / 1e6, output == Err(Fault::Timeout));
        let mut result = CallResult { seconds, ..self.blank_result() };
        let output = match output {
            Ok(output) => Ok(output),
            Err(Fault::Stopped) => return Ok(None),
            Err(Fault::Timeout) => {
                Err(format!("did not end within its timeout of {:.1?}", program.timeout))
            }
            Err(Fault::Other(cause)) => Err(cause),
        };
        let outcome = match &self.purpose {
            Purpose::Score(evaluation) => evaluation.read(program, output, is_late, &mut result),
            Purpose::Variant(_) => output.and_then(|bytes| {
                let text =
                    String::from_utf8(bytes).map_err(|_| "printed what is not UTF-8 text")?;
                result.variant = Some(text);
                Ok(())
            }),
        };
        let start = stderr.char_indices().nth_back(MOST_STDERR).map_or(0, |(place, _)| place);
        let told = |cause: String| format!("{}\n{}", cause, &stderr[start..]).trim_end().to_owned();
        result.failure = outcome.err().map(told);
        Ok(Some(result))
    }

    /// Why the start fails in all its tries, if it does. They have seeds of their own, so that no two calls are alike.
    fn try_the_start(
        &self,
        Start { program, tries }: &Start,
        launcher: &mut Launcher,
        must_stop: &dyn Fn() -> bool,
    ) -> Result<Option<String>> {
        let (stream, mut fault) = (Seed::new(self.seed.into()).named(&self.series), None);
        for (marks, number) in tries.iter().zip(0..) {
            let seed = (
                "seed".into(),
                Some(vec![Self::seed_for_a_program(stream.child(number)).to_string()]),
            );
            let program = program.with_marks(std::iter::once(&seed).chain(marks));
            let Some(failure) =
                self.run_as(&program, launcher, must_stop)?.and_then(|own| own.failure)
            else {
                return Ok(None);
            };
            fault =
                Some(format!("`{}` {failure}", cut(&shell_words::join(&program.command), 1000)));
        }
        let (count, host) = (tries.len(), host_name());
        Ok(fault.map(|fault| format!("the program failed in all {count} tries of its start, on {host}. Mend that, and run the job again. In the last, {fault}")))
    }

    fn blank_result(&self) -> CallResult {
        let (series, first, seed) = (self.series.clone(), self.number, self.seed);
        let blank = CallResult { series, first, seed, ..CallResult::default() };
        match &self.purpose {
            Purpose::Variant(_) => CallResult { mutator: true, ..blank },
            Purpose::Score(Evaluation { instance, parameters, .. }) => CallResult {
                instance: instance.clone(),
                parameters: parameters.as_ref().and_then(|text| text.parse().ok()),
                ..blank
            },
        }
    }

    /// A score or a variant at random.
    fn simulate(&self) -> Simulated {
        let (mut result, seed) = (self.blank_result(), Seed::new(self.number).named(&self.series));
        if result.mutator {
            result.variant = Some(seed.bits().to_string());
        } else {
            result.score = Some(seed.rng().random());
        }
        let (games, output) = (self.games(), json!(result).to_string());
        Simulated { games, cost: Some(1.0), output, ..Simulated::default() }
    }
}

impl Evaluation {
    /// Fills in the score. Where there is a cap, to be late is no failure.
    fn read(
        &self,
        program: &Program,
        output: Result<Vec<u8>, String>,
        is_late: bool,
        result: &mut CallResult,
    ) -> Result<(), String> {
        let told = |(line, cause): (String, &str)| match program.hide_env(line) {
            line if line.is_empty() => "printed nothing".into(),
            line => format!("printed `{}` last, {cause}", printable_line(&cut(&line, 200))),
        };
        let (score, time) = match self.cap.filter(|_| is_late) {
            Some(Cap { bound, .. }) => (bound, self.reads_time.then_some(bound)),
            None if self.reads_time => {
                numbers(&output?).map(|[score, time]| (score, Some(time))).map_err(told)?
            }
            None => numbers(&output?).map(|[score]| (score, None)).map_err(told)?,
        };
        let cap = self.cap.filter(|cap| score >= cap.bound);
        result.score = Some(cap.map_or(score, |cap| cap.score.max(score)));
        (result.time, result.capped_at) = (time, cap.map(|cap| cap.bound));
        Ok(())
    }
}

impl Task for Call {
    type Output = CallResult;

    const SIMULATE: Option<Simulate> = Some(|task| Ok(task.unpack::<Self>()?.simulate()));

    fn id(&self) -> TaskId {
        TaskId(self.series.clone(), self.number)
    }

    fn perform(
        &self,
        context: &WorkerContext,
        checkpoint: &mut Checkpoint,
    ) -> Result<Option<CallResult>> {
        let (start, is_in_doubt) = match &self.purpose {
            Purpose::Score(Evaluation { start, is_in_doubt, .. }) => (start.as_ref(), *is_in_doubt),
            Purpose::Variant(_) => (None, false),
        };
        start.iter().try_for_each(|start| start.program.check_files(&context.halt))?;
        let (mut kept, must_stop) = (context.kept::<(Launcher, Trust)>(), || {
            context.halt.is_raised() || checkpoint.is_cancelled()
        });
        let (launcher, Trust(trust)) = &mut *kept;
        let Some(mut result) = self.run(launcher, &must_stop)? else { return Ok(None) };
        match (start, &result.failure) {
            (None, _) => {}
            (Some(_), None) => *trust = TRUSTED_FAILURES,
            (Some(_), Some(_)) if *trust > 0 && !is_in_doubt => *trust -= 1,
            (Some(start), Some(_)) => {
                result.start_failure = self.try_the_start(start, launcher, &must_stop)?;
                *trust = if result.start_failure.is_none() { TRUSTED_FAILURES } else { 0 };
            }
        }
        if result.failure.is_some() {
            // It may have caught a scheduler's signal, which is then on its way to this process too.
            std::thread::sleep(Halt::PATIENCE);
        }
        let is_wanted = result.failure.is_none() || !must_stop();
        checkpoint.share_done = 1.0;
        Ok(is_wanted.then_some(result))
    }

    fn games(&self) -> u64 {
        matches!(self.purpose, Purpose::Score(_)).into()
    }

    /// A candidate's failure is ordinary, and says nothing of its worker.
    fn count(result: &CallResult) -> Counted {
        let (games, forfeits) =
            (u64::from(!result.mutator), u64::from(result.start_failure.is_some()));
        Counted { games, forfeits, are_alike: true, objection: None }
    }
}
