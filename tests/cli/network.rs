//! Ranks on two sites, which are network namespaces with a delay between them.

use std::collections::HashSet;

use serde_json::Value;

use crate::split::games;
use crate::support::*;

/// In milliseconds, each way: within a cluster, and between two sites.
const DELAYS: [&str; 2] = ["0.1", "10"];

/// A desk with the script `two-sites`, unless that cannot work here.
fn two_sites(job: &str) -> Option<Desk> {
    let desk = Desk::new(job);
    desk.copy_in(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/clusters").as_ref(), "clusters");
    if !desk.succeed("gridrace --version").stdout.contains("Open MPI v4") {
        skip("two-sites starts ranks only with Open MPI 4");
        return None;
    }
    let output = desk.feed("clusters/two-sites 0 mpirun -n 2 hostname", "");
    if output.code == Some(77) {
        skip(output.stderr.trim());
        return None;
    }
    let hosts = HashSet::from_iter(output.stdout.lines());
    assert_eq!(hosts, HashSet::from(["near", "far"]), "{}", output.stderr);
    Some(desk)
}

fn run_apart(desk: &Desk, delay: &str, ranks: usize, flags: &str) {
    let run = format!("gridrace run job.toml --threads 1 {flags}");
    desk.succeed(&format!("clusters/two-sites {delay} mpirun -n {ranks} {run}"));
}

#[test]
fn merged_searches_across_a_slow_link_play_the_games_of_one_process() {
    for (scheme, period) in [("split", "50"), ("root", "'none'"), ("root", "150")] {
        let keys = format!("scheme = '{scheme}', merge_period = {period}");
        let Some(desk) = two_sites(&format!(
            "kind = 'match'\ngame.size = 5\nmatch.games = 4\n\
             players = [{{ ranks = 2, threads = 2, playouts = 600, {keys} }}, {{ playouts = 100 }}]"
        )) else {
            return;
        };
        desk.succeed("gridrace run job.toml --out runs/alone");
        assert_eq!(games(&desk, "alone").len(), 4);
        for delay in DELAYS {
            run_apart(&desk, delay, 2, &format!("--out runs/{delay}"));
            assert_eq!(games(&desk, delay), games(&desk, "alone"), "{keys}, {delay} ms");
        }
    }
}

#[test]
fn timed_merges_across_a_slow_link_count_each_playout_once() {
    let Some(desk) = two_sites(
        "kind = 'match'\ngame.size = 5\nmatch.games = 2\nplayers = [\n\
         { scheme = 'split', ranks = 2, playouts = 20_000, merge_period = '2ms', prove = false },\n\
         { scheme = 'root', ranks = 2, playouts = 20_000, merge_period = '2ms', prove = false }]",
    ) else {
        return;
    };
    for delay in DELAYS {
        run_apart(&desk, delay, 2, &format!("--out runs/{delay}"));
        for player in desk.summary(delay)["players"].as_array().unwrap() {
            assert_eq!(player["playouts_per_move"], 40_000.0, "{player:#}");
            assert!(number(&player["merges_per_move"]) > 1.0, "{player:#}");
        }
    }
}

#[test]
fn a_race_across_a_slow_link_gives_the_answer_of_one_process() {
    let Some(desk) = two_sites(SMALL_RACE) else { return };
    desk.succeed("gridrace run job.toml --out runs/alone");
    for delay in DELAYS {
        run_apart(&desk, delay, 2, &format!("--out runs/{delay}"));
        let results = desk.events(delay, "result");
        let working: HashSet<_> = results.iter().map(|result| result["rank"].as_u64()).collect();
        assert_eq!(working.len(), 2);
        assert_eq!(desk.summary(delay), desk.summary("alone"));
        assert_eq!(
            desk.read(&format!("runs/{delay}/agent.toml")),
            desk.read("runs/alone/agent.toml")
        );
    }
}

/// The time includes the first message and the last merge of a move. The delays take turns, so that a change in
/// the machine's speed falls on all of them.
#[test]
#[ignore = "a benchmark, which wants two idle cores: make bench-network"]
fn the_playouts_that_two_ranks_keep_across_a_slow_link() {
    const ROUNDS: usize = 7;
    let Some(desk) = two_sites(
        "kind = 'scaling'\ngame = { name = 'nogo', size = 9 }\n[scaling]\nworkers_are = 'ranks'\nworkers = [2]\n\
         scheme = ['split', 'root']\nmerge_period = '40ms'\ngames = 0\nspeed_runs = 1\nspeed_time = '1s'",
    ) else {
        return;
    };
    let delays = ["0", DELAYS[0], DELAYS[1]];
    let rounds: [[Value; 3]; ROUNDS] = std::array::from_fn(|round| {
        delays.map(|delay| {
            let run = format!("{round}-{delay}");
            run_apart(&desk, delay, 2, &format!("--set seed={round} --out runs/{run}"));
            desk.summary(&run)["rows"].clone()
        })
    });
    println!("\nscheme  delay    playouts a second  share kept (least to most of {ROUNDS} rounds)");
    for (row, scheme) in ["split", "root"].into_iter().enumerate() {
        for (place, delay) in delays.into_iter().enumerate() {
            let speed = |rows: &Value| number(&rows[row]["playouts_per_second"]);
            let mut speeds = rounds.each_ref().map(|round| speed(&round[place]));
            let mut kept =
                rounds.each_ref().map(|round| 100.0 * speed(&round[place]) / speed(&round[0]));
            speeds.sort_by(f64::total_cmp);
            kept.sort_by(f64::total_cmp);
            assert!(speeds[0] > 0.0, "{scheme} made no playouts at {delay} ms");
            let (speed, [least, .., most]) = (speeds[ROUNDS / 2], kept);
            let median = kept[ROUNDS / 2];
            println!(
                "{scheme:6} {delay:>3} ms {speed:20.0}  {median:.1}% ({least:.1} to {most:.1})"
            );
        }
    }
}
