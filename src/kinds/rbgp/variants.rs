//! An outside program whose variants race. A variant is a text, and the user's mutator makes new ones.

use std::path::Path;
use std::time::Duration;

use rayon::prelude::*;
use similar::TextDiff;

use super::candidate::Candidate;
use crate::common::config::values::{Time, Written};
use crate::common::config::{Input, Reader, in_range, require};
use crate::common::{Error, Halt, Result, Seed, Shared, cut, thread_pool};
use crate::engine::play::outside::{Launcher, Program, Variant};
use crate::kinds::shared::program::Call;
use crate::reports::pages::{Figure, Plot};
use crate::runner::TaskId;

/// A generation's variants are one line of the log, so their size and their number are limited together.
const MOST_BYTES_A_GENERATION: usize = 8 << 20;
const MOST_LISTED: usize = 10_000;
/// The mutator is given up when this many calls in a row bring nothing new.
pub const PATIENCE: u64 = 16;

pub struct Variants {
    /// With the first variant.
    pub engine: Program,
    pub mutator: Option<Program>,
    /// Those that the job lists.
    pub listed: Vec<Candidate>,
}

/// What the calls of one generation gave.
#[derive(Default)]
pub struct Mutants {
    pub candidates: Vec<Candidate>,
    /// Why each of the other calls gave nothing.
    pub failures: Vec<String>,
}

impl Variants {
    /// Those of `[rbgp]` that are read here.
    pub const KEYS: [&str; 4] = ["start", "mutator", "mutator_timeout", "variants"];

    /// For the `engine` whose table is at `path`. The mutator's `timeout` is the default.
    pub fn read(
        job: &mut Reader,
        path: &str,
        mut engine: Program,
        timeout: Duration,
    ) -> Result<Self> {
        let cause = format!(
            "has no `{}`, nor has its setup or env, so every variant would be alike",
            Variant::MARK
        );
        job.check(path, require("command", engine.mentions(Variant::MARK), cause))?;
        let start = read_text(job, "rbgp.start")?;
        let text = start.ok_or_else(|| {
            job.error("rbgp", "missing key `start`: the file of the first variant")
        })?;
        let copy: String = job.value("rbgp.start", String::new())?;
        let suffix = format!(".{}", Path::new(&copy).extension().unwrap_or_default().display());
        engine.variant = Some(Variant { text: text.into(), suffix });

        let count = job.get::<Vec<String>>("rbgp.variants")?.map_or(0, |files| files.len());
        job.check("rbgp", in_range("variants", count, 0..=MOST_LISTED))?;
        let listed = (0..count)
            .filter_map(|index| read_text(job, &format!("rbgp.variants.{index}")).transpose());
        let listed: Vec<_> =
            listed.map(|text| text.map(Candidate::of_text)).collect::<Result<_>>()?;
        let command: Vec<String> = job.value("rbgp.mutator", Vec::new())?;
        let Written(Time(timeout)) = job.value("rbgp.mutator_timeout", Written(Time(timeout)))?;
        let has_candidates = !command.is_empty() || !listed.is_empty();
        let cause = "name a program that makes variants, or list some files as rbgp.variants";
        job.check("rbgp", require("mutator", has_candidates, cause))?;
        let (env, cwd) = (engine.env.clone(), engine.cwd.clone());
        let mutator = (!command.is_empty()).then(|| Program {
            env,
            cwd,
            ..Program::serving_as("mutator", command, timeout)
        });
        Ok(Self { engine, mutator, listed })
    }

    pub fn first_text(&self) -> &Shared<String> {
        &self.engine.variant.as_ref().expect("it was read with one").text
    }

    /// If it cannot start where the first variant can, that costs it only its games.
    pub fn with(&self, text: Option<&Shared<String>>) -> Program {
        let Some((text, first)) = text.zip(self.engine.variant.clone()) else {
            return self.engine.clone();
        };
        let (variant, starting) =
            (Some(Variant { text: text.clone(), ..first }), Some(self.engine.clone().into()));
        Program { variant, starting, ..self.engine.clone() }
    }

    /// A figure for each accepted variant, against the one before it.
    pub fn diffs<'a>(&'a self, accepted: impl Iterator<Item = &'a Shared<String>>) -> Vec<Figure> {
        let texts = Vec::from_iter(std::iter::once(self.first_text()).chain(accepted));
        let diff = |(pair, number): (&[&Shared<String>], u64)| {
            let second = Duration::from_secs(1);
            let diff = TextDiff::configure().timeout(second).diff_lines(&**pair[0], &**pair[1]);
            let caption = format!("What accepted variant {number} changed.");
            let plot = Plot::Diff(diff.unified_diff().to_string());
            Figure::new(format!("variant-{number}"), caption, plot).under("Variants")
        };
        texts.windows(2).zip(1..).map(diff).collect()
    }

    /// Calls the mutator `wanted` times, and then more until one call has given a variant that is not `known`.
    pub fn mutate(
        &self,
        baseline: &Shared<String>,
        known: &[&Candidate],
        wanted: usize,
        seed: Seed,
        halt: &Halt,
    ) -> Result<Mutants> {
        let (mut mutants, mut calls, mut has_printed) = (Mutants::default(), 0, false);
        let Some(mutator) = self.mutator.as_ref().filter(|_| wanted > 0) else {
            return Ok(mutants);
        };
        let call = |number: u64| {
            halt.check().map_err(|cause| cause.to_string())?;
            let call = Call::of_mutator(
                mutator,
                TaskId(String::new(), number),
                baseline,
                seed.child(number),
            );
            let result = call.run(&mut Launcher::default(), &|| halt.is_raised());
            let result = result.map_err(|cause| cause.to_string())?.unwrap_or_default();
            result.variant.ok_or(result.failure.unwrap_or_default())
        };
        let pool =
            thread_pool(std::thread::available_parallelism().map_or(1, usize::from).clamp(4, 16))?;
        let (mut bytes, mut last_failure) = (0, String::new());
        while calls == 0 || (mutants.candidates.is_empty() && calls < PATIENCE) {
            let numbers = Vec::from_iter(calls..calls + wanted as u64);
            for output in pool.install(|| numbers.into_par_iter().map(call).collect::<Vec<_>>()) {
                has_printed |= output.is_ok();
                let size = output.as_ref().map_or(0, String::len);
                let is_the_baseline = output.as_deref() == Ok(baseline.as_str());
                let failure = match output.map(Candidate::of_text) {
                    Err(cause) => {
                        last_failure.clone_from(&cause);
                        cause
                    }
                    Ok(same)
                        if is_the_baseline
                            || known.contains(&&same)
                            || mutants.candidates.contains(&same) =>
                    {
                        "repeated a variant".into()
                    }
                    Ok(_) if bytes + size > MOST_BYTES_A_GENERATION => {
                        "passed a generation's limit of 8 MB".into()
                    }
                    Ok(new) => {
                        bytes += size;
                        mutants.candidates.push(new);
                        continue;
                    }
                };
                mutants.failures.push(cut(&failure, 400));
            }
            calls += wanted as u64;
        }
        if !has_printed && calls >= PATIENCE {
            return Err(Error::Failed(format!(
                "the mutator {:?} gave no variant in {calls} calls. The last {last_failure}",
                mutator.command
            )));
        }
        Ok(mutants)
    }
}

fn read_text(job: &mut Reader, key: &str) -> Result<Option<String>> {
    let Some(file) = job.input(key, Input::MAX_BYTES)? else { return Ok(None) };
    if file.bytes.len() > Variant::MOST_BYTES {
        let (path, limit) = (file.path.display(), Variant::MOST_BYTES >> 10);
        return Err(job.error(key, format!("{path} is larger than the limit of {limit} kB")));
    }
    Ok(Some(file.text()?.to_owned()))
}
