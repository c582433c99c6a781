//! Matches against other programs: GNU Go, and engines that misbehave on purpose.

use rustix::process::Signal;

use crate::support::*;

pub const GNU_GO: &str = "/usr/games/gnugo";
const BROKEN: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/broken-engine");

/// Four games between a small agent and `command`.
fn against(game: &str, command: &[&str]) -> Desk {
    Desk::new(format!(
        "kind = 'match'\ngame = {{ {game} }}\nmatch.games = 4\n\
         [[players]]\nname = 'ours'\nplayouts = 50\nleaves = 8\n[[players]]\nname = 'theirs'\ncommand = {command:?}\n"
    ))
}

/// Whether any of the processes that the broken engine wrote down is still running.
fn engine_lives(desk: &Desk) -> bool {
    let is_running = |pid| {
        std::fs::read_to_string(format!("/proc/{pid}/stat"))
            .is_ok_and(|stat| !stat.contains(") Z "))
    };
    desk.read("pids").lines().any(is_running)
}

#[cfg(feature = "mpi")]
#[test]
fn gnu_go_plays_handicap_games_on_a_clock_under_mpirun_and_loads_the_records() {
    let desk = against(
        "name = 'go', size = 7, komi = 0.5, handicap = 2",
        &[
            GNU_GO,
            "--mode",
            "gtp",
            "--level",
            "1",
            "--max-level",
            "1",
            "--chinese-rules",
            "--capture-all-dead",
            "--never-resign",
        ],
    );
    desk.succeed(
        "mpirun -n 3 gridrace run job.toml --set match.main_time=5m --set players.0.resign_below=0",
    );
    let summary = desk.summary("job");
    assert_eq!((&summary["games"], &summary["forfeits"]), (&4.into(), &0.into()), "{summary:#}");
    assert!(
        summary["players"]
            .as_array()
            .unwrap()
            .iter()
            .all(|player| number(&player["cpu_seconds"]) > 0.0)
    );

    desk.succeed("gridrace export runs/job --out sgf");
    for game in 0..4 {
        let record = desk.read(&format!("sgf/game-{game:06}.sgf"));
        assert_has(&record, ["PB[ours]PW[theirs]", "PB[theirs]PW[ours]"][game % 2]);
        assert_has(&record, "HA[2]");
        let commands =
            format!("loadsgf sgf/game-{game:06}.sgf\nlist_stones black\nlist_stones white\n");
        let [theirs, ours] =
            [&format!("{GNU_GO} --mode gtp"), "gridrace gtp --game go"].map(|line| {
                let sorted = |answer: &String| {
                    answer.split(' ').map(String::from).collect::<std::collections::BTreeSet<_>>()
                };
                responses(&desk, line, &commands)[1..].iter().map(sorted).collect::<Vec<_>>()
            });
        assert_eq!(theirs, ours);
        let counted = responses(
            &desk,
            "gridrace gtp --game go",
            &format!("{commands}final_score\nfinal_status_list dead\n"),
        );
        // With no dead stone, the count leaves the referee no choice.
        let score =
            if counted[4] == "=" { format!("{}]", &counted[3][2..]) } else { String::new() };
        assert_has(&record, &format!("RE[{score}"));
    }
}

#[test]
fn an_engine_that_misbehaves_forfeits_and_is_started_again_until_that_stops_the_run() {
    for (habit, cause) in [
        ("crash", "ended during `genmove B` (exit status: 3)"),
        ("hang", "did not answer `genmove B` within 2.0s"),
        ("flood", "flooded its output after `genmove B`"),
        ("babble", "answered `genmove B` with \"banana\""),
        ("illegal", "played T19, which is illegal"),
        ("refuse", "refused `genmove B`: no"),
    ] {
        let desk = against("size = 5", &[BROKEN, habit]);
        let error = desk
            .expect(
                1,
                "gridrace run job.toml --threads 1 --set players.1.timeout=2s --set match.games=2",
            )
            .stderr;
        ["`theirs` forfeited 2 of 2 games", cause, "last words"]
            .iter()
            .for_each(|part| assert_has(&error, part));
        assert_eq!(desk.read("pids").lines().count(), 4);
        wait_until(|| !engine_lives(&desk));
    }
}

#[test]
fn an_engine_that_outlasts_its_clock_loses_on_time() {
    let desk = against("size = 5", &[BROKEN, "hang"]);
    let line = "gridrace run job.toml --set match.games=2 --set match.main_time=2s --set players.1.timeout=2s";
    assert_has(&desk.expect(1, line).stderr, "it ran out of time");
}

#[test]
fn an_engine_that_cannot_start_stops_the_job_with_the_reason() {
    for (command, reason) in
        [(&["no-such-engine"][..], "No such file"), (&[BROKEN, "stillborn"], "no weights file")]
    {
        let stderr = against("size = 5", command).expect(1, "gridrace run job.toml").stderr;
        assert_has(&stderr, "player `theirs` cannot start");
        assert_has(&stderr, reason);
    }
}

#[test]
fn no_engine_or_child_of_one_outlives_a_runner_that_is_killed() {
    for ending in [Signal::KILL, Signal::TERM] {
        let desk = against("size = 5", &[BROKEN, "hang"]);
        let runner = desk.spawn("gridrace run job.toml --threads 1");
        wait_until(|| desk.path("thinking").exists());
        assert!(engine_lives(&desk));
        signal(runner.id(), ending);
        finish(runner);
        wait_until(|| !engine_lives(&desk));
        assert_eq!(desk.events("job", "result").len(), 0);
    }
}

#[test]
fn an_engine_that_is_killed_just_before_the_runner_does_not_forfeit() {
    let desk = against("size = 5", &[BROKEN, "hang"]);
    let runner = desk.spawn("gridrace run job.toml --threads 1");
    wait_until(|| desk.path("thinking").exists());
    signal(desk.read("pids").lines().next().unwrap().parse().unwrap(), Signal::KILL);
    std::thread::sleep(std::time::Duration::from_millis(200));
    signal(runner.id(), Signal::TERM);
    assert_eq!((finish(runner).code, desk.events("job", "result").len()), (Some(99), 0));
}

#[test]
fn a_terse_dialect_is_understood_and_arguments_stay_text() {
    let desk = against("size = 5", &[BROKEN, "terse", "$(touch oops); touch oops"]);
    desk.succeed("gridrace run job.toml --set match.main_time=1m");
    assert_eq!(desk.summary("job")["forfeits"], 0);
    assert_eq!(desk.events("job", "result")[0]["endings"], serde_json::json!(["B+R", "W+R"]));
    assert!(!desk.path("oops").exists());
}

#[test]
fn gridrace_as_an_outside_engine_keeps_to_a_short_clock_on_the_hollow_board() {
    let desk = against(
        "size = 9, hollow = true",
        &[GRIDRACE, "gtp", "--game", "nogo", "--hollow", "--threads", "1"],
    );
    desk.succeed("gridrace run job.toml --set match.games=2 --set match.main_time=3s");
    assert_eq!(desk.summary("job")["forfeits"], 0);
    for moves in desk.events("job", "result")[0]["moves"].as_array().unwrap() {
        assert!(
            moves.as_str().unwrap().split(' ').all(|mv| !"B5 C5 G5 H5 E2 E3 E7 E8".contains(mv)),
            "{moves}"
        );
    }
}
