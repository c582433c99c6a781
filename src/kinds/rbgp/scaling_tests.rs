//! Campaigns under the real coordinator, on a simulated network and clock.

use std::path::Path;
use std::time::Duration;

use rand::RngExt;
use serde_json::Value;

use super::Campaign;
use super::tests::{games_of, played};
use crate::common::config::{Document, Input};
use crate::common::{Halt, Seed};
use crate::engine::play::{Games, Played};
use crate::kinds::shared::Managed;
use crate::runner::{KindEntry, Losses, Plan, Simulation, Work};

const KINDS: &[KindEntry] = &[Managed::<Campaign>::ENTRY];
/// About a second a game, in tasks of one pair.
const SLOW: u32 = 16_000;
/// Tasks of 32 games.
const QUICK: u32 = 100;

/// Each candidate has a true score from 0.47 to 0.52, and a game takes from 0.5 to 1.5 seconds.
fn play(games: &Games, _: usize) -> (Played, Duration) {
    let seed = Seed::new(games.job_seed).named(&games.series);
    let truth = seed.rng().random_range(0.47..0.52);
    let game = |number| {
        let mut rng = seed.child(number).rng();
        (rng.random_bool(truth), rng.random_range(0.5..1.5_f64))
    };
    let seconds: f64 = games.numbers.clone().map(|number| game(number).1).sum();
    (played(games, |number| game(number).0), Duration::from_secs_f64(seconds))
}

const CLUSTER: Simulation =
    Simulation { nodes: 1, cores_a_node: 16, charges_cpu: false, losses: None, time_limit: None };

/// Returns the summary, and the core-seconds. `play` is told the node.
fn simulate(
    cluster: Simulation,
    job: &str,
    out: &Path,
    play: &dyn Fn(&Games, usize) -> (Played, Duration),
) -> (Value, f64) {
    let document = Document::parse(Input { path: "job.toml".into(), bytes: job.into() }).unwrap();
    let plan = Plan::new(document, out, None, KINDS, &Halt::default()).unwrap();
    let mut perform = |work: &Work, node| {
        let (played, time) = play(&games_of(&work.task), node);
        Ok((serde_json::to_string(&played).unwrap(), time))
    };
    let (ending, core_seconds) = cluster.run(&plan, &mut perform).unwrap();
    (ending.summary.parse().unwrap(), core_seconds)
}

fn job(lambda: usize, playouts: u32, games: u64) -> String {
    format!(
        "kind = 'rbgp'\ngame.size = 7\nagent.playouts = {playouts}\nrbgp = {{ lambda = {lambda}, max_games = {games} }}"
    )
}

/// The share of the cores' time, from the start to the end of validation, spent on games that count.
fn efficiency(job: &str, cores: usize, charges_cpu: bool) -> f64 {
    let out = tempfile::tempdir().unwrap();
    let (nodes, cores_a_node) = (cores.div_ceil(16), cores.min(16));
    let cluster = Simulation { nodes, cores_a_node, charges_cpu, ..CLUSTER };
    let (summary, core_seconds) = simulate(cluster, job, out.path(), &play);
    summary["games"].as_f64().unwrap() / core_seconds
}

/// The same share of the time that 50 nodes of 32 cores are up, where each lasts an hour on average and is
/// back two minutes later. Also returns the summary.
fn efficiency_on_a_grid(
    games: u64,
    seed: u64,
    is_elastic: bool,
    charges_cpu: bool,
) -> (f64, Value) {
    const SECONDS: u32 = 10;
    let (out, job) =
        (tempfile::tempdir().unwrap(), &format!("seed = {seed}\n{}", job(128, SLOW, games)));
    let slowly = |games: &Games, rank| {
        let (played, time) = play(games, rank);
        (played, SECONDS * time)
    };
    let (uptime, downtime) = (Duration::from_secs(3600), Duration::from_secs(120));
    let losses = Some(Losses { seed: Seed::new(seed), uptime, downtime, is_elastic });
    let grid = Simulation { nodes: 50, cores_a_node: 32, charges_cpu, losses, ..CLUSTER };
    let (summary, core_seconds) = simulate(grid, job, out.path(), &slowly);
    (summary["games"].as_f64().unwrap() * f64::from(SECONDS) / core_seconds, summary)
}

#[test]
fn nodes_that_come_and_go_give_the_same_answer_and_do_better_as_separate_jobs() {
    let [(elastic, summary), (one_job, same)] =
        [true, false].map(|is_elastic| efficiency_on_a_grid(100_000, 1, is_elastic, false));
    assert_eq!(summary, same);
    assert!(elastic > 0.6 && elastic > 2.0 * one_job, "{elastic} and {one_job}");
}

#[test]
fn a_slow_job_does_not_hold_up_the_others() {
    let time_with = |slowdown: u32| {
        let uneven = |games: &Games, node: usize| {
            let (played, time) = play(games, node);
            (played, time * if node == 1 { slowdown } else { 1 })
        };
        let (uptime, downtime) = (Duration::from_secs(1 << 40), Duration::ZERO);
        let losses = Some(Losses { seed: Seed::new(1), uptime, downtime, is_elastic: true });
        let grid = Simulation { nodes: 8, cores_a_node: 4, losses, ..CLUSTER };
        simulate(grid, &job(16, SLOW, 4000), tempfile::tempdir().unwrap().path(), &uneven)
    };
    // Its tasks take 24 seconds, which is too short for them to count as stalled.
    let [(summary, even), (same, uneven)] = [1, 12].map(time_with);
    assert_eq!(summary, same);
    assert!(uneven < 1.6 * even, "{uneven} and {even}");
}

#[test]
fn a_thousand_cores_spend_four_fifths_of_their_time_on_games_that_count() {
    let share = efficiency(&job(128, SLOW, 200_000), 1024, false);
    assert!((0.8..1.0).contains(&share), "{share}");
}

#[test]
fn a_screen_keeps_as_many_cores_busy_as_its_width() {
    let job = "kind = 'rbgp'\ngame.size = 5\nrbgp = { method = 'screen', max_games = 128_000 }";
    let [narrow, wide] =
        ["", "width = 64\n"].map(|width| efficiency(&format!("{width}{job}"), 64, false));
    assert!(narrow < 0.25 && wide > 0.9, "{narrow} and {wide}");
}

#[test]
fn the_tasks_of_a_stalled_worker_go_to_others_and_its_late_results_count_once() {
    let stalls = |games: &Games, rank: usize| {
        let (played, time) = play(games, rank);
        (played, time * if rank == 1 && games.series.ends_with("g1c4") { 40 } else { 1 })
    };
    let (job, out) = (job(16, SLOW, 10_000), tempfile::tempdir().unwrap());
    let run = |name, play| {
        simulate(Simulation { nodes: 4, ..CLUSTER }, &job, &out.path().join(name), play).0
    };
    assert_eq!(run("stalled", &stalls), run("smooth", &play));

    let log = std::fs::read_to_string(out.path().join("stalled/events/0001.jsonl")).unwrap();
    let lines: Vec<Value> = log.lines().map(|line| line.parse().unwrap()).collect();
    let lost = lines.iter().find(|line| line["event"] == "lost").unwrap();
    let is_its_result = |line: &&Value| {
        line["event"] == "result"
            && [&line["series"], &line["first"]] == [&lost["series"], &lost["first"]]
    };
    assert_eq!(
        (&lost["cause"], lines.iter().filter(is_its_result).count()),
        (&"stalled".into(), 2)
    );
}

/// Prints how well a race fills many cores.
#[test]
#[ignore = "takes minutes; `make scaling` runs it"]
fn efficiency_from_one_core_to_thousands() {
    for (lambda, playouts) in [(128, SLOW), (128, QUICK), (1, SLOW), (1, QUICK)] {
        // Over a hundred tasks a core, or as many as can be simulated in reasonable time.
        let most = if lambda == 1 { 200_000 } else { 4_000_000 };
        let games = |cores: usize| {
            (cores as u64 * if playouts == SLOW { 500 } else { 4000 }).clamp(50_000, most)
        };
        let shares = [1, 4, 16, 64, 256, 1024, 4096]
            .map(|cores| efficiency(&job(lambda, playouts, games(cores)), cores, true));
        println!("λ = {lambda}, {playouts} playouts: {:.1?}", shares.map(|share| 100.0 * share));
        assert!(shares[0] > 0.99 && (lambda == 1 || shares[5] > 0.8));
    }
}

/// A measurement, which prints its figures.
#[test]
#[ignore = "takes minutes; `make scaling` runs it"]
fn efficiency_of_a_wide_screen() {
    for (cores, least) in [(4096, 0.8), (1024, 0.85)] {
        let search = format!("{{ method = 'screen', max_games = {} }}", 4000 * cores);
        let job = format!(
            "kind = 'rbgp'\nseed = 101\nwidth = {cores}\nagent.playouts = 400\nrbgp = {search}"
        );
        let share = efficiency(&job, cores, true);
        println!("{cores} cores: {:.1}%", 100.0 * share);
        assert!(share >= least);
    }
}

/// A measurement, which prints its figures.
#[test]
#[ignore = "takes minutes; `make scaling` runs it"]
fn efficiency_on_nodes_that_come_and_go() {
    for seed in 101..=103 {
        let [elastic, one_job] = [true, false]
            .map(|is_elastic| efficiency_on_a_grid(1_000_000, seed, is_elastic, true).0);
        println!(
            "seed {seed}: {:.1}% as 50 jobs, and {:.1}% as one",
            100.0 * elastic,
            100.0 * one_job
        );
        assert!(elastic >= 0.9);
    }
}
