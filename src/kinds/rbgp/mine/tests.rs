//! Mining on simulated games and fits.

use std::collections::HashSet;
use std::time::Duration;

use serde_json::json;

use super::*;
use crate::common::config::{Document, Input, Reader};
use crate::engine::mining::{Mined, MinedPattern};
use crate::engine::patterns::Pattern;
use crate::engine::play::Agent;
use crate::kinds::rbgp::tests::{decisions_by, play_at};
use crate::kinds::shared::{GamesOr, Kind, Managed, OtherTask, PlayedOr};
use crate::runner::Experiment;
use crate::runner::store::Line;

fn campaign(keys: &str, seed: u64) -> Managed<Campaign> {
    let job = format!(
        "kind = 'rbgp'\ngame.size = 5\nrbgp.method = 'mine'\nrbgp.validation_games = 2\n{keys}"
    );
    let document = Document::parse(Input { path: "job.toml".into(), bytes: job.into() }).unwrap();
    Managed::new(Campaign::read(&mut Reader::new(document), seed).unwrap())
}

/// Every fit promises much.
fn pretend_to_fit(fit: &Fit) -> String {
    let mined = |text: &str| MinedPattern::from(Pattern::new(text.parse().unwrap(), 8));
    let sets = [3, 2, 1]
        .map(|size| Vec::from_iter(["X*", "O*", "#*"][..size].iter().map(|text| mined(text))));
    let mined = Mined {
        positions: 9000,
        loss: [3.0, 1.0],
        sets: sets.into(),
        guides: vec![mined("@"), mined("E*")],
    };
    json!({ "series": fit.id().0, "first": 0, "mined": mined, "cpu_microseconds": 0 }).to_string()
}

/// An agent's chance against another is a half, plus the difference of their `strength`.
fn decisions(
    campaign: &mut Managed<Campaign>,
    workers: usize,
    strength: fn(&Agent) -> f64,
) -> Vec<String> {
    decisions_by(campaign, workers, &|task| match task.unpack().unwrap() {
        GamesOr::<Fit>::Other(fit) => serde_json::from_str(&pretend_to_fit(&fit)).unwrap(),
        GamesOr::Games(games) => {
            let [Contestant::BuiltIn(own), Contestant::BuiltIn(other)] = &games.players else {
                unreachable!()
            };
            PlayedOr::Played(play_at(&games, 0.5 + strength(own) - strength(other)))
        }
    })
}

/// A bias of 4 is the best, where NoGo's sift starts from 1, and a guide is worth much.
fn by_bias_and_guides(agent: &Agent) -> f64 {
    let is_guided = agent.patterns.iter().any(|pattern| pattern.playout != 0);
    let of_bias = if agent.settings.bias > 0.0 {
        0.3 - 0.1 * (agent.settings.bias / 4.0).log2().abs()
    } else {
        0.0
    };
    of_bias.max(0.0) + 0.12 * f64::from(is_guided)
}

#[test]
fn games_tune_the_scale_and_choose_guides_whatever_the_workers_and_the_order_of_results() {
    for keys in [
        "rbgp.max_games = 25000",
        "width = 16\nrbgp.max_games = 25000",
        "rbgp.lambda = 3\nrbgp.max_games = 25000",
    ] {
        let mut alone = campaign(keys, 1);
        let expected = decisions(&mut alone, 1, by_bias_and_guides);
        assert!(by_bias_and_guides(&alone.kind.baseline()) > 0.3, "{keys}");
        assert!(alone.kind.state.totals.search_games <= 25_000);
        for workers in [3, 200] {
            assert!(
                decisions(&mut campaign(keys, 1), workers, by_bias_and_guides) == expected,
                "{keys}"
            );
        }
    }
}

#[test]
fn sets_that_are_worth_nothing_are_accepted_within_delta_however_well_they_fit_and_sift() {
    let accepts = |&seed: &u64| {
        let mut campaign = campaign(
            "rbgp.max_generations = 2\nrbgp.delta = 0.1\nrbgp.mine.teacher_games = 2",
            seed,
        );
        decisions(&mut campaign, 1, |_| 0.0);
        campaign.kind.steps() > 0
    };
    assert!((0..100).filter(accepts).count() <= 10);
}

#[test]
fn a_width_has_the_teacher_play_while_the_fit_is_made() {
    let mut campaign = campaign("width = 64", 1);
    let teacher = campaign.kind.miner().unwrap().teaching().games;
    campaign.record(&Line::of(json!(play_at(&teacher, 0.5)).to_string().as_bytes())).unwrap();
    let lesson = campaign.decide(Duration::ZERO, &Halt::default()).unwrap().unwrap();
    campaign.apply(&Line::of(lesson.to_string().as_bytes())).unwrap();
    let tasks = campaign.wanted(64, &HashSet::new()).unwrap();
    let series = Vec::from_iter(tasks.iter().map(|task| &*task.id.0));
    assert_eq!(series, [&["f1"][..], &["t2"; 63]].concat());
}
