//! Jobs that join and leave one run.

use std::os::unix::fs::PermissionsExt;
use std::time::{Duration, Instant};

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rustix::process::Signal;
use serde_json::Value;

use crate::support::*;

const WORK: &str = "gridrace work runs/job/access.toml --threads 1";
const NO_KEY: &str = "format = 1\nfinished = true\n";

fn endless_match() -> Desk {
    Desk::new(SMALL_MATCH.replace("games = 64", "games = 100_000_000"))
}

fn stop_all(jobs: impl IntoIterator<Item = Child>) -> Vec<Output> {
    let jobs: Vec<_> = jobs.into_iter().inspect(|job| signal(job.id(), Signal::TERM)).collect();
    finish_all(99, jobs)
}

fn key(desk: &Desk) -> String {
    let access: toml::Table = desk.read("runs/job/access.toml").parse().unwrap();
    access["key"].as_str().unwrap().into()
}

fn has_results(desk: &Desk, start: usize) -> bool {
    let log = std::fs::read_to_string(desk.path(&format!("runs/job/events/{start:04}.jsonl")));
    log.is_ok_and(|log| log.contains(r#""event":"result""#))
}

#[test]
fn jobs_of_any_size_that_start_together_give_the_answer_of_a_lone_run() {
    let desk = Desk::new(SMALL_RACE);
    let launcher = if cfg!(feature = "mpi") { "mpirun -n 2" } else { "" };
    let mut jobs = vec![
        desk.spawn(ELASTIC),
        desk.spawn(ELASTIC),
        desk.spawn(&format!("{launcher} {ELASTIC}")),
    ];
    wait_until(|| desk.path("runs/job/access.toml").exists());
    let (key, mode) =
        (key(&desk), desk.path("runs/job/access.toml").metadata().unwrap().permissions().mode());
    jobs.push(desk.spawn(&format!("env GRIDRACE_SIMD=portable {launcher} {WORK}")));
    let outputs = finish_all(0, jobs);
    desk.assert_as_if_alone("gridrace run job.toml", &["agent.toml", "summary.json"]);
    assert!(!desk.path("runs/straight/access.toml").exists());
    // Latecomers have nothing to do.
    desk.succeed(ELASTIC);
    assert_has(&desk.succeed(WORK).stdout, "the run is finished");

    let status = desk.status("job");
    let past = status["past_jobs"].as_array().unwrap();
    assert!(
        past.len() > 1 && past.iter().all(|job| job["cause"] == "the run finished"),
        "{status:#}"
    );
    assert_eq!(
        past.iter().map(|job| number(&job["games"])).sum::<f64>(),
        number(&status["games_played"])
    );
    desk.succeed("gridrace report runs/job");
    assert_has(&desk.read("report/figures/jobs.csv"), past[0]["name"].as_str().unwrap());
    assert_has(&desk.read("report/figures/cores.svg"), "Cores");

    assert_eq!(mode & 0o777, 0o600);
    desk.expect(1, &format!("grep -r {key} ."));
    assert!(
        outputs
            .iter()
            .all(|output| !(output.stdout.contains(&key) || output.stderr.contains(&key)))
    );
}

#[test]
fn a_key_lasts_until_the_run_is_finished_by_whatever_job_and_is_never_used_again() {
    let slow = "[[players]]\ntime = '200ms'\n".repeat(2);
    let desk = Desk::new(format!("kind = 'match'\ngame.size = 3\nmatch.games = 4\n{slow}"));
    let key_of_a_start = |flags: &str| {
        stop_all([desk.join("job", &format!("{ELASTIC} {flags}"))]);
        key(&desk)
    };
    let (first, file) = (key_of_a_start(""), desk.read("runs/job/access.toml"));
    assert_eq!(key_of_a_start(""), first);
    for line in ["gridrace run job.toml", WORK, ELASTIC] {
        desk.succeed(line);
        assert_eq!(desk.read("runs/job/access.toml"), NO_KEY);
    }
    // As if the last coordinator had been killed just before it took the key out.
    desk.write("runs/job/access.toml", file);
    assert_ne!(key_of_a_start("--set match.games=1000"), first);
}

#[test]
fn the_last_element_to_finish_a_sweep_takes_out_its_key() {
    let desk = Desk::new(format!("{SMALL_MATCH}[sweep]\nseed = [1, 2]"));
    desk.succeed("gridrace run job.toml --element 0");
    let file = format!("addresses = ['127.0.0.1:0']\nkey = '{}'", "7".repeat(64));
    desk.write("runs/job/access.toml", &file);
    for (element, left) in [(0, &*file), (1, NO_KEY)] {
        desk.succeed(&format!("gridrace run job.toml --element {element}"));
        assert_eq!(desk.read("runs/job/access.toml"), left);
    }
}

#[test]
fn status_lists_who_works_and_who_left() {
    let desk = endless_match();
    let [first, mut killed] = [ELASTIC, WORK].map(|line| desk.join("job", line));
    desk.expect(99, &format!("{WORK} --walltime 2s"));
    killed.kill().unwrap();
    finish(killed);
    wait_until(|| desk.events("job", "leave").len() == 2);

    let status = desk.status("job");
    let [job] = &status["jobs"].as_array().unwrap()[..] else { panic!("{status:#}") };
    assert!(
        job["host"].is_string()
            && job["cores"] == 1
            && number(&job["games"]) > 0.0
            && number(&job["games_per_second"]) > 0.0
    );
    let causes = [0, 1].map(|place| &status["past_jobs"][place]["cause"]);
    assert_eq!(causes, ["its connection ended", "it reached its walltime"]);
    assert_has(
        &desk.succeed("gridrace status runs/job").stdout,
        "1 connected, with 1 cores; 2 have left",
    );
    stop_all([first]);
    assert_eq!(desk.status("job")["jobs"], Value::Array(Vec::new()));
}

fn assert_kills_change_nothing(kills: usize) {
    let (desk, mut rng) = (
        Desk::new(SMALL_RACE.replace("6000", "600_000_000")),
        Xoshiro256PlusPlus::seed_from_u64(1),
    );
    let (mut jobs, mut coordinators_killed) = ([(); 4].map(|()| desk.spawn(ELASTIC)), 0);
    desk.await_results("job", 0);
    for _ in 0..kills {
        std::thread::sleep(Duration::from_millis(rng.random_range(0..500)));
        let leader = jobs.iter().position(|job| Some(job.id()) == coordinator(&desk, "job"));
        let victim =
            leader.filter(|_| rng.random_bool(0.3)).unwrap_or_else(|| rng.random_range(0..4));
        coordinators_killed += usize::from(leader == Some(victim));
        jobs[victim].kill().unwrap();
        let output = finish(std::mem::replace(&mut jobs[victim], desk.spawn(ELASTIC)));
        assert_eq!(output.code, None, "it ended before it was killed: {}", output.stderr);
    }
    for mut job in jobs {
        job.kill().unwrap();
        assert_eq!(finish(job).code, None);
    }
    let budget = format!("--set rbgp.max_games={}", number(&desk.status("job")["games"]) + 500.0);
    // Only a lone job can lower the budget.
    desk.succeed(&format!("gridrace run job.toml {budget}"));
    desk.assert_as_if_alone(
        &format!("gridrace run job.toml {budget}"),
        &["agent.toml", "summary.json"],
    );
    let games = ["job", "straight"].map(|run| {
        desk.succeed(&format!("gridrace export runs/{run} --out {run}"));
        desk.read(&format!("{run}/games.csv"))
    });
    assert!(games[0] == games[1] && coordinators_killed > 0);
    println!(
        "{coordinators_killed} kills hit the coordinator\n{}",
        desk.succeed("gridrace status runs/job").stdout
    );
}

#[test]
fn kills_among_four_jobs_change_nothing() {
    assert_kills_change_nothing(16);
}

#[test]
#[ignore = "takes minutes; `make test-long` runs it"]
fn two_hundred_kills_among_four_jobs_change_nothing() {
    assert_kills_change_nothing(200);
}

#[test]
fn a_frozen_coordinator_is_replaced_and_wakes_as_a_worker_that_writes_nothing() {
    let desk = endless_match();
    let jobs = [ELASTIC, ELASTIC, WORK].map(|line| desk.join("job", line));
    signal(jobs[0].id(), Signal::STOP);
    wait_until(|| has_results(&desk, 2));
    let log = desk.read("runs/job/events/0001.jsonl");
    signal(jobs[0].id(), Signal::CONT);
    wait_until(|| desk.events("job", "join").len() >= 6);
    assert_eq!(
        (desk.status("job")["jobs"].as_array().unwrap().len(), coordinator(&desk, "job")),
        (3, Some(jobs[1].id()))
    );
    assert_has(&stop_all(jobs)[0].stderr, "another job took over while this one was suspended");
    // The signal may have fallen between a look at the lock and a write, and that one line never counts.
    assert!(
        desk.read("runs/job/events/0001.jsonl").strip_prefix(&log).unwrap().lines().count() <= 1
    );
}

#[test]
fn a_frozen_worker_holds_up_nothing_and_then_finds_the_run_finished() {
    let desk = Desk::new(SMALL_RACE);
    let [first, frozen] = [ELASTIC, WORK].map(|line| desk.join("job", line));
    signal(frozen.id(), Signal::STOP);
    finish_all(0, [first]);
    signal(frozen.id(), Signal::CONT);
    finish_all(0, [frozen]);
    desk.assert_as_if_alone("gridrace run job.toml", &["agent.toml", "summary.json"]);
}

#[test]
fn a_long_game_plays_on_through_a_change_of_coordinator() {
    let players = "[[players]]\ntime = '150ms'\n".repeat(2);
    let desk = Desk::new(format!("kind = 'match'\ngame.size = 7\nmatch.games = 4\n{players}"));
    let [mut first, second] = [ELASTIC; 2].map(|line| desk.join("job", line));
    let saved = || {
        std::fs::read_to_string(desk.path("runs/job/unfinished.json")).ok()?.parse::<Value>().ok()
    };
    wait_until(|| saved().is_some_and(|saved| saved["tasks"].as_array().unwrap().len() == 2));
    let saved = saved().unwrap();
    first.kill().unwrap();
    finish(first);
    finish_all(0, [second]);

    // The survivor's own games end first, and the dead job's go on from where they were saved.
    let results = desk.events("job", "result");
    assert_eq!(Vec::from_iter(results.iter().map(|result| number(&result["first"]))), [2.0, 0.0]);
    for (task, result) in results.iter().rev().enumerate() {
        let moves = saved["tasks"][task][1]["state"]["games"][0]["moves"].as_str().unwrap();
        assert!(moves.len() > 2 && result["moves"][0].as_str().unwrap().starts_with(moves));
    }
}

#[test]
fn a_sweep_outlives_its_coordinator() {
    let desk = Desk::new(format!(
        "{}\n[sweep]\nseed = [1, 2, 3, 4]",
        SMALL_RACE.replace("seed = 3", "").replace("6000", "3000")
    ));
    let mut first = desk.join("job/seed=1", ELASTIC);
    let others = [ELASTIC, WORK].map(|line| desk.spawn(line));
    desk.await_results("job/seed=3", 0);
    first.kill().unwrap();
    finish(first);
    finish_all(0, others);
    desk.assert_as_if_alone(
        "gridrace run job.toml",
        &["seed=1/agent.toml", "seed=3/summary.json", "seed=4/summary.json"],
    );
    assert_eq!(desk.status("job")["past_jobs"].as_array().unwrap().len(), 3);
}

#[test]
fn every_kind_runs_over_the_link() {
    let small = "--set game.size=4 --set agent.playouts=8";
    for (example, keys) in [
        ("book", format!("{small} --set book.max_generations=2 --set book.validation_games=8")),
        (
            "coevolve",
            format!(
                "{small} --set coevolve.max_rounds=1 --set coevolve.lambda=2 --set coevolve.validation_games=8"
            ),
        ),
        ("tune", format!("{small} --set tune.max_generations=1 --set tune.validation_games=8")),
        ("fictitious-play", "--set matrix.rows=20 --set matrix.columns=20".into()),
        ("minimax", "--set minimax.depth=3 --set minimax.runs=2".into()),
        ("merged-match", "--set game.size=4 --set match.games=2".into()),
    ] {
        let desk = Desk::new(Desk::new("").succeed(&format!("gridrace example {example}")).stdout);
        let launcher = match example {
            "merged-match" if cfg!(feature = "mpi") => "mpirun -n 2",
            "merged-match" => continue,
            _ => "",
        };
        desk.succeed(&format!("{launcher} {ELASTIC} {keys}"));
        assert_eq!(
            (&desk.summary("job")["finished"], desk.events("job", "join").len()),
            (&true.into(), 1)
        );
    }
}

#[test]
fn a_run_that_jobs_joined_in_log_format_2_opens_whole_and_is_extended() {
    let desk = Desk::new("");
    desk.copy_in(
        concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/format-2/grid").as_ref(),
        "runs/job",
    );
    let status = desk.status("job");
    assert_eq!(
        (&status["state"], &status["games"], &status["restarts"]),
        (&"finished".into(), &8.into(), &1.into())
    );
    assert_eq!(status["past_jobs"].as_array().unwrap().len(), 3);
    desk.succeed("gridrace report runs/job");
    desk.write("job.toml", desk.read("runs/job/job.toml"));
    assert_has(&desk.read("runs/job/access.toml"), r#"addresses = ["127.0.0.1:0"]"#);
    assert_has(&desk.succeed(WORK).stdout, "the run is finished");
    desk.succeed(&format!("{ELASTIC} --set match.games=10"));
    assert_eq!(desk.read("runs/job/access.toml"), NO_KEY);
    assert_eq!(desk.summary("job")["games"], 10);
}

/// A measurement, which prints its figures.
#[test]
#[ignore = "a benchmark; `make test-long` runs it"]
fn seconds_to_join_and_to_replace_a_coordinator() {
    let seconds_until = |condition: &dyn Fn() -> bool| {
        let started = Instant::now();
        wait_until(condition);
        started.elapsed().as_secs_f64()
    };
    for _ in 0..5 {
        let desk = Desk::new("kind = 'rbgp'\nrbgp.max_games = 100_000_000");
        let mut jobs = vec![desk.join("job", ELASTIC), desk.spawn(ELASTIC)];
        let joined = seconds_until(&|| {
            desk.events("job", "result").iter().any(|result| result["rank"] == 1)
        });
        jobs.push(desk.join("job", ELASTIC));
        let replaced = [(Signal::KILL, 2), (Signal::STOP, 3)].map(|(trouble, start)| {
            signal(coordinator(&desk, "job").unwrap(), trouble);
            seconds_until(&|| has_results(&desk, start))
        });
        println!(
            "first result of a new job: {joined:.1} s; after a kill and a freeze: {replaced:.1?} s"
        );
        for mut job in jobs {
            job.kill().unwrap();
            finish(job);
        }
    }
}
