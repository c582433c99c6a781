//! Real MPI jobs.

use std::collections::HashSet;

use crate::gtp::assert_plays_a_whole_game;
use crate::support::*;

fn threads(desk: &Desk, run: &str) -> Vec<u64> {
    desk.events(run, "start")[0]["ranks"]
        .as_array()
        .unwrap()
        .iter()
        .map(|rank| rank["threads"].as_u64().unwrap())
        .collect()
}

#[test]
fn three_ranks_all_work_and_give_the_answer_of_one_process() {
    let desk = Desk::new(SMALL_RACE);
    desk.succeed("gridrace run job.toml --out runs/alone");
    desk.succeed("mpirun -n 3 gridrace run job.toml --out runs/three");
    let working: HashSet<_> =
        desk.events("three", "result").iter().map(|result| result["rank"].as_u64()).collect();
    assert_eq!(working.len(), 3);
    assert_eq!(desk.read("runs/three/agent.toml"), desk.read("runs/alone/agent.toml"));
    assert_eq!(desk.summary("three"), desk.summary("alone"));
}

#[test]
fn ranks_of_two_builds_are_refused() {
    let desk = Desk::new(SMALL_MATCH);
    let version = desk.succeed("gridrace --version").stdout;
    let build = &version.split_once("build ").unwrap().1.as_bytes()[..16];
    let mut program = std::fs::read(GRIDRACE).unwrap();
    while let Some(place) = program.windows(16).position(|bytes| bytes == build) {
        program[place..place + 16].fill(b'7');
    }
    // Written by a child, since a file that this process has open may be busy when another test forks.
    desk.write("bytes", program);
    desk.succeed("install bytes other");
    let stderr =
        desk.expect(2, "mpirun -n 2 gridrace run job.toml : -n 1 ./other run job.toml").stderr;
    assert_eq!(stderr.matches("install one build on every node").count(), 1, "{stderr}");
    assert_has(&stderr, "rank 2 on ");
    assert!(!desk.path("runs").exists());
}

#[test]
fn the_launcher_of_another_mpi_is_refused_with_the_cure() {
    let (desk, other) =
        (Desk::new(SMALL_MATCH), if is_mpich() { "mpirun.openmpi" } else { "mpirun.mpich" });
    let output = desk.feed(&format!("{other} -n 2 gridrace run job.toml"), "");
    if output.code == Some(127) {
        return skip(&format!("{other} is not installed"));
    }
    assert_has(&output.stderr, "each is rank 0 of 1: the launcher does not match");
    assert_eq!((output.code, desk.path("runs").exists()), (Some(2), false));
}

#[test]
fn check_shows_each_ranks_threads_and_binding() {
    let text =
        Desk::new(SMALL_MATCH).succeed("mpirun -n 3 gridrace check job.toml --threads 5").stdout;
    assert_has(&text, "ranks: 3, threads in all: 15");
    assert_eq!(text.matches("  5        5              ").count(), 3, "{text}");
}

#[test]
fn ranks_use_the_whole_node_unless_the_user_binds_them() {
    let (desk, cores) =
        (Desk::new(SMALL_MATCH), std::thread::available_parallelism().unwrap().get() as u64);
    desk.succeed("mpirun -n 1 gridrace run job.toml --out runs/one");
    assert_eq!(threads(&desk, "one"), [cores]);
    desk.succeed("mpirun -n 2 gridrace run job.toml --out runs/two");
    assert_eq!(threads(&desk, "two").iter().sum::<u64>(), cores.max(2));
    desk.succeed("mpirun -n 1 --bind-to hwthread gridrace run job.toml --out runs/bound");
    assert_eq!(threads(&desk, "bound"), [1]);
    desk.succeed("env SLURM_CPUS_ON_NODE=1 mpirun -n 1 gridrace run job.toml --out runs/allocated");
    assert_eq!(threads(&desk, "allocated"), [1]);
}

#[test]
fn bad_input_is_reported_once_and_ends_every_rank() {
    let desk = Desk::new(SMALL_RACE.replace("lambda", "lamda"));
    assert_eq!(
        desk.expect(2, "mpirun -n 3 gridrace run job.toml").stderr.matches("did you mean").count(),
        1
    );
    assert_has(
        &desk.expect(2, "mpirun -n 3 gridrace gtp --game nogo --agent gone.toml").stderr,
        "cannot read gone.toml",
    );
}

#[test]
fn the_shipped_race_of_merged_searches_runs_on_four_ranks() {
    let desk = Desk::new(include_str!("../../jobs/merged-race.toml"));
    desk.succeed(
        "mpirun -n 4 gridrace run job.toml --set rbgp.max_games=200 --set rbgp.validation_games=20",
    );
    assert_eq!(desk.summary("job")["validation"]["games"], 20);
    let results = desk.events("job", "result");
    assert_eq!(
        results.iter().map(|result| result["rank"].as_u64().unwrap()).collect::<HashSet<_>>(),
        [0, 2].into()
    );
    for effort in results.iter().flat_map(|result| result["effort"].as_array().unwrap()) {
        assert_eq!(number(&effort["playouts"]), 400.0 * number(&effort["searches"]));
    }
}

#[test]
fn a_search_merged_over_four_ranks_counts_each_playout_once_and_beats_one_rank() {
    let desk = Desk::new(include_str!("../../jobs/merged-match.toml"));
    desk.succeed("mpirun -n 4 gridrace run job.toml --set game.size=6 --set match.games=160 --set players.0.playouts=320 --set players.1.playouts=320 --set players.0.merge_period=50us");
    let merged = &desk.summary("job")["players"][0];
    assert_eq!(merged["playouts_per_move"], 1280.0);
    assert!(
        number(&merged["merges_per_move"]) > 1.5 && number(&merged["score"]) > 0.55,
        "{merged:#}"
    );
}

#[test]
fn all_ranks_search_for_gtp() {
    assert_plays_a_whole_game("mpirun -n 3 gridrace gtp --game nogo --size 5 --time 20ms");
}
