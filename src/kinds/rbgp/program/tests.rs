//! Whole campaigns, whose mutator and program are functions.

use std::collections::HashSet;

use rand::RngExt;
use serde_json::{Value, json};

use super::ProgramRace;
use crate::common::config::{Document, Reader};
use crate::common::{Halt, Seed};
use crate::kinds::shared::program::{Call, CallResult, Scored};
use crate::kinds::shared::{Kind, Lifecycle, Optimizer, Summarize, Task};

/// Returns its summary. Each variant is new, and `score` is given the stream of a variant and a trial, and whether that is the start.
fn campaign(seed: u64, budget: u64, score: impl Fn(Seed, bool) -> f64) -> Value {
    let folder = tempfile::tempdir().unwrap();
    let job = "program = { command = ['score', '{variant}'], goal = 'maximize' }\nrbgp = { start = 'start', mutator = ['mutate'] }";
    for (name, text) in [("job.toml", job), ("start", "start")] {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    let job = Document::open(&folder.path().join("job.toml")).unwrap();
    let mut race = Scored::<ProgramRace>::read(&mut Reader::new(job), seed).unwrap();
    let perform = |call: &Call| {
        let blank =
            CallResult { series: call.series.clone(), first: call.number, ..CallResult::default() };
        let Some(variant) = call.program.variant.as_ref().filter(|_| call.games() > 0) else {
            return CallResult { mutator: true, variant: Some(call.seed.to_string()), ..blank };
        };
        let stream = Seed::new(call.seed.into()).named(&variant.text);
        CallResult { score: Some(score(stream, **variant.text == *"start")), ..blank }
    };
    let step = |race: &mut Scored<ProgramRace>| match race.decide(&Halt::default()).unwrap() {
        Some(decision) => drop(race.apply(decision).unwrap()),
        None => race
            .wanted(16, &HashSet::new())
            .iter()
            .for_each(|call| race.record(perform(call)).unwrap()),
    };
    while race.games().0 + race.games().1 <= budget {
        step(&mut race);
    }
    race.assess(Some(1));
    while race.is_assessing() {
        step(&mut race);
    }
    json!(race.summary(&Lifecycle::default()))
}

#[test]
fn few_campaigns_claim_a_gain_from_variants_that_change_nothing_but_the_noise() {
    let cauchy = |stream: Seed, _| (std::f64::consts::PI * stream.rng().random::<f64>()).tan();
    let campaigns = Vec::from_iter((0..200).map(|seed| campaign(seed, 1000, cauchy)));
    assert!(campaigns.iter().all(|own| own["search_evaluations"].as_u64() > Some(900)));
    let claims = campaigns
        .iter()
        .filter(|own| own["accepted"] != 0 || own["validation"]["verdict"] == "better")
        .count();
    println!("{claims} of 200 claim a gain");
    assert!(claims <= 16, "{claims}");
}

#[test]
fn a_variant_that_often_gains_a_little_and_rarely_loses_a_lot_is_not_better_on_average() {
    let gamble = |stream: Seed, is_the_start| match is_the_start {
        true => 0.0,
        false if stream.rng().random_bool(0.05) => -40.0,
        false => 1.0,
    };
    let campaigns = Vec::from_iter((0..100).map(|seed| campaign(seed, 300, gamble)));
    assert!(campaigns.iter().filter(|own| own["accepted"] != 0).count() > 50);
    assert!(campaigns.iter().all(|own| own["validation"]["verdict"] != "better"));
    let steady = campaign(1, 300, |stream, is_the_start| {
        stream.rng().random::<f64>() - f64::from(is_the_start)
    });
    assert_eq!(steady["validation"]["verdict"], "better");
}
