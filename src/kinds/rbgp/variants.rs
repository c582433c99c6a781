//! An outside engine whose variants race. A variant is a text, and the user's mutator makes new ones.

use std::path::Path;
use std::time::Duration;

use rayon::prelude::*;

use super::candidate::Candidate;
use crate::common::config::values::{Time, Written};
use crate::common::config::{Input, Reader, in_range, require};
use crate::common::{Error, Halt, Result, Seed, Shared, cut, thread_pool};
use crate::engine::play::Ruleset;
use crate::engine::play::outside::{Program, Variant, run_filter};
use crate::kinds::shared::{read_program, read_ruleset};

/// A generation's variants are one line of the log, so their size and their number are limited together.
const MOST_BYTES: usize = 256 << 10;
const MOST_BYTES_A_GENERATION: usize = 8 << 20;
const MOST_LISTED: usize = 10_000;
/// The mutator is given up when this many calls in a row bring nothing new.
const PATIENCE: u64 = 16;

pub struct Variants {
    /// With the first variant.
    pub engine: Program,
    pub rules: Ruleset,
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

    pub fn read(job: &mut Reader) -> Result<Self> {
        let rules = read_ruleset(job)?;
        let mut engine = read_program(job, "agent", "agent")?;
        let cause = format!(
            "has no `{}`, nor has its setup or env, so every variant would play alike",
            Variant::MARK
        );
        job.check("agent", require("command", engine.mentions(Variant::MARK), cause))?;
        let start = read_text(job, "rbgp.start")?;
        let text = start.ok_or_else(|| {
            job.error("rbgp", "missing key `start`: the file of the engine's first variant")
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
        let Written(Time(timeout)) =
            job.value("rbgp.mutator_timeout", Written(Time(Duration::from_secs(20))))?;
        let has_candidates = !command.is_empty() || !listed.is_empty();
        let cause = "name a program that makes variants, or list some files as rbgp.variants";
        job.check("rbgp", require("mutator", has_candidates, cause))?;
        let (env, cwd) = (engine.env.clone(), engine.cwd.clone());
        let mutator = (!command.is_empty()).then(|| Program {
            env,
            cwd,
            ..Program::serving_as("mutator", command, timeout)
        });
        Ok(Self { engine, rules, mutator, listed })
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

    /// Calls the mutator `wanted` times, and then more until one call has given a variant that is not `known`.
    pub fn mutate(
        &self,
        baseline: &str,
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
            let mut mutator = mutator.clone();
            // Every language's generator takes 31 bits.
            mutator.command.push((seed.child(number).bits() >> 33).to_string());
            halt.check().map_err(|cause| cause.to_string())?;
            run_filter(&mutator, baseline, MOST_BYTES, halt)
        };
        let pool =
            thread_pool(std::thread::available_parallelism().map_or(1, usize::from).clamp(4, 16))?;
        let (mut bytes, mut last_failure) = (0, String::new());
        while calls == 0 || (mutants.candidates.is_empty() && calls < PATIENCE) {
            let numbers = Vec::from_iter(calls..calls + wanted as u64);
            for output in pool.install(|| numbers.into_par_iter().map(call).collect::<Vec<_>>()) {
                has_printed |= output.is_ok();
                let size = output.as_ref().map_or(0, String::len);
                let is_the_baseline = output.as_deref() == Ok(baseline);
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
    if file.bytes.len() > MOST_BYTES {
        let (path, limit) = (file.path.display(), MOST_BYTES >> 10);
        return Err(job.error(key, format!("{path} is larger than the limit of {limit} kB")));
    }
    Ok(Some(file.text()?.to_owned()))
}
