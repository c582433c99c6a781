//! Where a campaign's games go, and what it keeps, on simulated games.

use super::tests::{campaign, decisions_with, play_at, with_budget};
use super::*;
use crate::common::Seed;
use crate::engine::patterns::Pattern;
use crate::engine::play::Games;
use crate::runner::Experiment;

fn patterns(games: &Games) -> [&[Pattern]; 2] {
    games.players.each_ref().map(|player| match player {
        Contestant::BuiltIn(agent) => &agent.patterns[..],
        _ => unreachable!(),
    })
}

#[test]
fn mediocre_candidates_make_way_for_the_few_that_gain_much() {
    /// One pattern in forty gains 20 points, and the others 4.
    fn worth(pattern: &Pattern) -> f64 {
        if Seed::new(0).named(&pattern.to_string()).bits().is_multiple_of(40) { 0.2 } else { 0.04 }
    }
    let play = |games: &Games| {
        let [own, other] = patterns(games).map(|patterns| patterns.iter().map(worth).sum::<f64>());
        play_at(games, (0.5 + own - other).clamp(0.02, 0.98))
    };
    let gain = |settings: &Settings| {
        let of_seed = |seed| {
            let mut campaign = campaign(settings.clone(), seed);
            decisions_with(&mut campaign, 1, play);
            campaign.kind.baseline().patterns.iter().map(worth).sum::<f64>()
        };
        (0..8).map(of_seed).sum::<f64>() / 8.0
    };
    let [with_a_bar, without] =
        [with_budget(15_000), with_budget(15_000).plain_race()].each_ref().map(gain);
    assert!(with_a_bar > 0.4 && with_a_bar > 2.0 * without, "{with_a_bar} and {without}");
}

#[test]
fn the_bar_falls_until_small_gains_are_accepted_where_there_are_no_large_ones() {
    let mut campaign = campaign(with_budget(20_000), 1);
    decisions_with(&mut campaign, 1, |games| play_at(games, 0.56));
    assert!(campaign.kind.state.totals.steps() > 0);
}

#[test]
fn a_candidate_that_beats_the_baseline_but_loses_ground_against_the_first_is_refused() {
    // Every candidate beats the baseline before it. Against the first, only a positive weight keeps the lead.
    let play = |games: &Games| match patterns(games) {
        [[_, later @ ..], []] if later.iter().any(|pattern| pattern.weight < 0) => {
            play_at(games, 0.58)
        }
        _ => play_at(games, 0.78),
    };
    let outcome = |settings, workers| {
        let mut campaign = campaign(settings, 1);
        campaign.kind.settings.budgets.validation_games = 2000;
        let log = decisions_with(&mut campaign, workers, play);
        assert!(
            campaign.kind.state.totals.steps() >= 3
                && campaign.kind.state.totals.search_games <= 15_000
        );
        (campaign.results()["validation"]["score"].as_f64().unwrap(), log)
    };
    let (score, log) = outcome(with_budget(15_000), 1);
    assert!(score > 0.74 && outcome(with_budget(15_000).plain_race(), 1).0 < 0.62);
    assert!(log.iter().any(|line| line.contains("\"passed\":false")));
    assert_eq!(outcome(with_budget(15_000), 50).1, log);
}
