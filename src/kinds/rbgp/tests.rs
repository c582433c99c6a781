//! Campaigns on simulated games, in which each pattern has a true score.

use std::collections::HashSet;
use std::time::Duration;

use rand::RngExt;
use rand::seq::SliceRandom;

use super::*;
use crate::common::{Parcel, Seed};
use crate::engine::games::Rules;
use crate::engine::patterns::Pattern;
use crate::engine::play::{Agent, Games, Played};
use crate::kinds::shared::{Lifecycle, Managed, Width};
use crate::methods::racing::Racing;
use crate::methods::{Opponent, Screening};
use crate::runner::store::Line;
use crate::runner::{EncodedTask, Experiment};

pub fn campaign(settings: Settings, seed: u64) -> Managed<Campaign> {
    let baseline = Agent::baseline(GameName::NoGo).with_budget(Budget::Playouts(100));
    let rules = Rules::new(GameName::NoGo, "5".parse().unwrap());
    Managed::new(Campaign::new(settings, seed, Subject::Agent(baseline, rules)))
}

pub fn games_of(task: &Parcel) -> Games {
    let GamesOr::<Fit>::Games(games) = task.unpack().unwrap() else { panic!("it is a fit") };
    *games
}

pub fn played(games: &Games, wins: impl Fn(u64) -> bool) -> Played {
    let results = games.numbers.clone().map(|number| if wins(number) { 'W' } else { 'L' });
    let (series, first) = (games.series.clone(), games.numbers.start);
    Played { series, first, results: results.collect(), ..Played::default() }
}

/// The first player wins each game with this chance.
pub fn play_at(games: &Games, chance: f64) -> Played {
    let seed = Seed::new(games.job_seed).named(&games.series);
    played(games, |number| seed.child(number).rng().random_bool(chance))
}

fn of_the_search(mut log: Vec<String>) -> Vec<String> {
    log.retain(|line| line.contains("\"generation\""));
    log
}

/// A pattern of positive weight wins 62% of its games, and any other 50%.
fn pretend_to_play(games: &Games) -> Played {
    let Contestant::BuiltIn(challenger) = &games.players[0] else { unreachable!() };
    let is_good = challenger.patterns.last().is_some_and(|pattern| pattern.weight > 0);
    play_at(games, if is_good { 0.62 } else { 0.5 })
}

/// Runs to the end with `workers` tasks under way, which finish in a random order.
fn decisions(campaign: &mut Managed<Campaign>, workers: usize) -> Vec<String> {
    decisions_with(campaign, workers, pretend_to_play)
}

pub fn decisions_with(
    campaign: &mut Managed<Campaign>,
    workers: usize,
    play: fn(&Games) -> Played,
) -> Vec<String> {
    decisions_by(campaign, workers, &|task| PlayedOr::Played(play(&games_of(task))))
}

pub fn decisions_by(
    campaign: &mut Managed<Campaign>,
    workers: usize,
    perform: &dyn Fn(&Parcel) -> PlayedOr<Fitted>,
) -> Vec<String> {
    let (mut log, mut under_way, mut rng) =
        (Vec::new(), Vec::<EncodedTask>::new(), Seed::new(workers as u64).rng());
    loop {
        while let Some(decision) = campaign.decide(Duration::ZERO, &Halt::default()).unwrap() {
            campaign.apply(&Line::of(decision.to_string().as_bytes())).unwrap();
            log.extend((decision["event"] != "reserve").then(|| decision.to_string()));
        }
        if campaign.stop_reason().is_some() {
            return log;
        }
        let busy: HashSet<_> = under_way.iter().map(|task| task.id.clone()).collect();
        under_way.extend(campaign.wanted(workers - under_way.len(), &busy).unwrap());
        under_way.shuffle(&mut rng);
        campaign.kind.record(perform(&under_way.pop().unwrap().parcel)).unwrap();
    }
}

pub fn with_budget(max_games: u64) -> Settings {
    let budgets = Budgets {
        iterations: "generations",
        max_games: Some(max_games),
        validation_games: 100,
        validation_playouts: vec![Some(100)],
        confidence: 0.95,
        ..Budgets::default()
    };
    Settings { budgets, ..Settings::usual(GameName::NoGo) }
}

#[test]
fn decisions_do_not_depend_on_the_workers_or_the_order_of_results() {
    let mut alone = campaign(with_budget(20_000), 1);
    let expected = decisions(&mut alone, 1);
    assert!(
        alone.kind.state.totals.accepted.len() >= 3
            && alone.kind.state.totals.search_games <= 20_000
    );
    for workers in [3, 200] {
        assert_eq!(decisions(&mut campaign(with_budget(20_000), 1), workers), expected);
    }
}

#[test]
fn generations_that_are_bred_ahead_for_spare_workers_are_those_bred_in_turn() {
    let settings = || {
        let mut settings = Settings {
            racing: Racing { lambda: 3, candidate_cap: Some(256), ..Racing::default() },
            ..with_budget(12_000)
        };
        settings.mutation.weights = vec![-1, -2, -3, -4, -5, 1];
        settings
    };
    let mut crowded = campaign(settings(), 1);
    assert_eq!(decisions(&mut crowded, 100), decisions(&mut campaign(settings(), 1), 1));
    let MethodState::Race(population) = &crowded.kind.state.method else { unreachable!() };
    assert!(crowded.kind.state.race.generation > 10 && !population.reserve.is_empty());
}

#[test]
fn an_extended_run_decides_as_a_straight_one_and_validates_afresh() {
    let mut extended = campaign(with_budget(5000), 1);
    let mut log = decisions(&mut extended, 4);
    extended.kind.settings = with_budget(12_000);
    log.extend(decisions(&mut extended, 4));
    assert_eq!(
        of_the_search(log),
        of_the_search(decisions(&mut campaign(with_budget(12_000), 1), 4))
    );
    assert_eq!(extended.results()["validation"]["round"], 2);
}

#[test]
fn a_state_that_is_cached_and_read_back_goes_on_the_same() {
    let (mut first, mut second) =
        (campaign(with_budget(5000), 1), campaign(with_budget(12_000), 1));
    decisions(&mut first, 4);
    assert!(second.restore(&first.state()));
    first.kind.settings = with_budget(12_000);
    assert_eq!(decisions(&mut second, 4), decisions(&mut first, 4));
    assert_eq!(second.results(), first.results());
}

#[test]
fn each_budget_ends_the_search_with_its_name() {
    let mut by_generations = campaign(with_budget(1 << 40), 1);
    by_generations.kind.settings.budgets.max_iterations = Some(2);
    decisions(&mut by_generations, 2);
    assert_eq!(
        (by_generations.stop_reason().unwrap().as_str(), by_generations.kind.state.race.generation),
        ("max_generations", 2)
    );

    let mut by_time = campaign(with_budget(1 << 40), 1);
    by_time.kind.settings.budgets.max_time = Some(Duration::from_secs(60));
    let spent = |seconds| Lifecycle::spent_budget(&by_time.kind, Duration::from_secs(seconds));
    assert_eq!([59, 60].map(spent), [None, Some("max_time".into())]);
}

#[test]
fn every_pattern_that_the_user_wrote_gets_a_verdict() {
    let pattern = |weight| Pattern::new("X*".parse().unwrap(), weight);
    let candidates = [1, -1, 2, 3, -2, 3].map(pattern).into();
    let mut settings = Settings { candidates, random_candidates: false, ..with_budget(1 << 40) };
    settings.racing.lambda = 3;
    let mut campaign = campaign(settings, 1);
    decisions(&mut campaign, 2);
    let results = campaign.results();
    assert_eq!(campaign.stop_reason().unwrap(), "no_candidates");
    assert_eq!(results["accepted"], 3);
    assert_eq!(results["discarded"].as_u64().unwrap() + results["undecided"].as_u64().unwrap(), 2);
}

fn screening(max_games: u64, seed: u64) -> Managed<Campaign> {
    let mut settings = with_budget(max_games).screening(GameName::NoGo);
    settings.screen = Some(Screening {
        pool: 12,
        share: 0.25,
        rounds: vec![Opponent::Opposite, Opponent::Latest],
        perturbation: 12,
        ..Default::default()
    });
    settings.mutation.playouts.clear();
    let pattern = |(diagram, playout): (&str, i32)| Pattern {
        playout,
        ..Pattern::new(diagram.parse().unwrap(), 0)
    };
    settings.candidates = [("X*O", 0), ("O*O", 0), ("!", -90), ("*X", 90)].map(pattern).into();
    campaign(settings, seed)
}

/// Two generations are under way at once.
fn wide_screening(max_games: u64, seed: u64) -> Managed<Campaign> {
    let mut campaign = screening(max_games, seed);
    campaign.kind.settings = campaign.kind.settings.widened(Width { games: 1024, tasks: 32 });
    campaign
}

/// Each game's winner is drawn with the chance that `lead` gives from the sides' strengths.
fn play_by_strength(games: &Games, lead: f64) -> Played {
    let strength = |side: usize, number| {
        let Contestant::BuiltIn(agent) = &games.players[side] else { unreachable!() };
        let weight_changes = agent
            .perturbation
            .iter()
            .flat_map(|perturbation| perturbation.weight_changes(games.seed_of(number)))
            .chain(std::iter::repeat(0));
        let worth = |(pattern, change): (&Pattern, i32)| match pattern.to_string().as_str() {
            text if text.starts_with("???/X*O/???") => {
                -f64::from((pattern.weight + change - 24).abs()) / 24.0
            }
            text if text.starts_with("???/O*O/???") => {
                -f64::from((pattern.weight + change + 24).abs()) / 24.0
            }
            text if text.contains('!') && pattern.playout < 0 => 1.0,
            _ => 0.0,
        };
        let has = |cells: &str| {
            agent.patterns.iter().any(|pattern| pattern.to_string().starts_with(cells))
        };
        agent.patterns.iter().zip(weight_changes).map(worth).sum::<f64>()
            - f64::from(!has("???/X*O"))
            - f64::from(!has("???/O*O"))
    };
    let luck = Seed::new(games.job_seed).named(&games.series).named("luck");
    played(games, |number| {
        let chance = 0.5 + lead * (strength(0, number) - strength(1, number));
        luck.child(number).rng().random_bool(chance.clamp(0.0, 1.0))
    })
}

#[test]
fn a_screen_finds_planted_weights_and_decides_the_same_however_it_is_run() {
    finds_planted_weights(screening, 9000);
    finds_planted_weights(wide_screening, 20_000);
}

fn finds_planted_weights(screening: fn(u64, u64) -> Managed<Campaign>, games: u64) {
    let play = |games: &Games| play_by_strength(games, 0.12);
    let mut alone = screening(games, 1);
    let expected = decisions_with(&mut alone, 1, play);
    let found = alone.kind.baseline().patterns;
    let weight = |diagram: &str| {
        found
            .iter()
            .find(|pattern| pattern.diagram == diagram.parse().unwrap())
            .map(|pattern| pattern.weight + pattern.playout)
    };
    assert!(
        weight("X*O") > Some(12) && weight("O*O").is_some_and(|weight| weight < -12),
        "{found:?}"
    );
    assert_eq!((weight("!"), weight("*X")), (Some(-90), None));

    let mut extended = screening(games / 3, 1);
    let mut log = decisions_with(&mut extended, 40, play);
    let mut cached = screening(games, 1);
    assert!(cached.restore(&extended.state()));
    log.extend(decisions_with(&mut cached, 7, play));
    assert_eq!(of_the_search(log), of_the_search(expected));
}

#[test]
fn screens_of_neutral_patterns_pick_winners_that_their_races_refuse() {
    let outcome = |seed: u64| {
        let mut campaign =
            if seed < 40 { screening(4000, seed) } else { wide_screening(9000, seed) };
        campaign.kind.settings.random_candidates = false;
        decisions_with(&mut campaign, 1, |games| play_by_strength(games, 0.0));
        let totals = &campaign.kind.state.totals;
        (totals.discarded + totals.undecided > 0, totals.steps() > 0)
    };
    let (refused, accepted): (Vec<_>, Vec<_>) = (0..60).map(outcome).unzip();
    let count = |flags: &[bool]| flags.iter().filter(|&&flag| flag).count();
    assert!(refused[..40].contains(&true) && refused[40..].contains(&true), "{refused:?}");
    assert!(count(&accepted) <= 3);
}

#[test]
fn a_series_is_read_back_from_its_name() {
    for name in ["b2g13c0", "h0g13c4", "m2", "s13r1"] {
        assert_eq!(name.parse::<SeriesId>().unwrap().to_string(), name);
    }
    assert!(["v1n0", "b2g13", "m", ""].iter().all(|name| name.parse::<SeriesId>().is_err()));
}
