//! Kills, stops and second starts.

use std::path::Path;

use rustix::process::Signal;

use crate::support::*;

#[test]
fn repeated_kills_change_nothing() {
    let desk = Desk::new(SMALL_RACE);
    desk.succeed("gridrace run job.toml --out runs/straight");
    for kill in 0..12 {
        let before = desk.events("job", "result").len();
        let mut child = desk.spawn(&format!("gridrace run job.toml --threads {}", 1 + kill % 3));
        wait_until(|| {
            kill % 4 == 0
                || desk.events("job", "result").len() > before + kill
                || child.try_wait().unwrap().is_some()
        });
        child.kill().unwrap();
        child.wait().unwrap();
    }
    desk.succeed("gridrace run job.toml");
    assert!(desk.events("job", "start").len() > 5);
    for file in ["agent.toml", "summary.json"] {
        assert_eq!(
            desk.read(&format!("runs/job/{file}")),
            desk.read(&format!("runs/straight/{file}"))
        );
    }
}

#[test]
fn a_second_writer_is_refused_and_a_signal_stops_the_first_cleanly() {
    let desk = Desk::new(SMALL_MATCH.replace("games = 64", "games = 100_000_000"));
    let first = desk.spawn("gridrace run job.toml --threads 1");
    desk.await_results("job", 0);
    let second = desk.feed("gridrace run job.toml", "");
    signal(first.id(), Signal::TERM);
    assert_eq!((second.code, finish(first).code), (Some(1), Some(99)));
    assert_has(&second.stderr, "runs/job is in use by another run (process ");
    assert_eq!(
        (&desk.summary("job")["finished"], &desk.summary("job")["stop_reason"]),
        (&false.into(), &"signal".into())
    );
}

#[test]
fn a_finished_run_is_left_alone_or_extended_but_never_turned_into_another() {
    let desk = Desk::new(SMALL_MATCH);
    desk.succeed("gridrace run job.toml --set match.games=10");
    desk.succeed("gridrace run job.toml --set match.games=10");
    assert_eq!(desk.events("job", "start").len(), 1);
    let refusal = desk.expect(2, "gridrace run job.toml --set players.1.playouts=6").stderr;
    assert_has(&refusal, "players.1.playouts: was 5, is now 6");
    assert_has(
        &desk.expect(2, "gridrace run job.toml --set game.name=go").stderr,
        "game.name: was \"nogo\", is now \"go\"",
    );

    desk.succeed("gridrace run job.toml");
    desk.succeed("gridrace run job.toml --out runs/straight");
    assert_eq!(
        desk.summary("job")["players"][0]["low"],
        desk.summary("straight")["players"][0]["low"]
    );
    assert_eq!(desk.summary("job")["games"], 64);
}

#[test]
fn a_resume_keeps_the_runs_own_defaults_and_inputs() {
    let desk = Desk::new(SMALL_MATCH.replace("playouts = 200", "agent = 'a.toml'"));
    desk.write("a.toml", "playouts = 30");
    desk.succeed("gridrace run job.toml --set match.games=2 --set players.1.rave=77");
    std::fs::remove_file(desk.path("a.toml")).unwrap();
    std::fs::rename(desk.path("runs/job"), desk.path("runs/moved")).unwrap();
    desk.succeed("gridrace run job.toml --out runs/moved --set players.1.rave=77");
    assert_has(&desk.read("runs/moved/job.toml"), "rave = 77.0");
    assert_eq!(desk.summary("moved")["players"][0]["playouts_per_move"], 30.0);
}

#[test]
fn a_resume_under_a_build_that_plays_differently_is_flagged_for_good() {
    let desk = Desk::new(SMALL_MATCH);
    desk.succeed("gridrace run job.toml --set match.games=2");
    assert_eq!(desk.summary("job")["mixed_builds"], false);
    let log = desk.read("runs/job/events/0001.jsonl");
    desk.write("runs/job/events/0001.jsonl", log.replace("\"signature\":\"", "\"signature\":\"0"));
    assert_has(&desk.succeed("gridrace run job.toml").stderr, "this build plays differently");
    assert_has(&desk.succeed("gridrace status runs/job").stderr, "builds that play differently");
    assert_eq!(desk.summary("job")["mixed_builds"], true);
}

#[test]
fn a_torn_last_line_is_dropped_and_other_damage_is_reported() {
    let desk = Desk::new(SMALL_MATCH);
    desk.succeed("gridrace run job.toml");
    let (log, score) = (
        desk.read("runs/job/events/0001.jsonl"),
        desk.summary("job")["players"][0]["score"].clone(),
    );

    let damaged = log.replacen("\"results\":\"", "\"results\":\"?", 1);
    desk.write("runs/job/events/0001.jsonl", &damaged);
    assert_has(
        &desk.expect(2, "gridrace run job.toml").stderr,
        "0001.jsonl:2: this line is damaged",
    );
    assert_eq!(desk.read("runs/job/events/0001.jsonl"), damaged);

    desk.write("runs/job/events/0001.jsonl", &log[..log.rfind("\"results\"").unwrap()]);
    desk.succeed("gridrace run job.toml");
    assert_eq!(
        (desk.events("job", "start").len(), &desk.summary("job")["players"][0]["score"]),
        (2, &score)
    );
}

/// The fixtures were written by the first release of each format, and must never be regenerated.
#[test]
fn stored_runs_and_agents_of_every_format_open_whole() {
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/format-1");
    for (run, budget) in [
        ("rbgp", "rbgp.max_games=4000"),
        ("match", "match.games=8"),
        ("coevolve", "coevolve.max_rounds=3"),
        ("book", "book.max_generations=3"),
        ("tune", "tune.max_generations=2"),
        ("fictitious-play", "fictitious_play.lambda=[1,2]"),
        ("scaling", "scaling.games=4"),
        ("screen", "rbgp.max_games=1500"),
        ("ablation", "ablation.games=8"),
        ("train", "train.max_generations=7"),
        ("minimax", "minimax.runs=2"),
        ("astar", "astar.instances=3"),
    ] {
        let desk = Desk::new("");
        desk.copy_in(&fixtures.join(run), "runs/old");
        let stored = desk.summary("old");
        std::fs::remove_file(desk.path("runs/old/summary.json")).unwrap();
        desk.succeed("gridrace run runs/old/job.toml --out runs/old");
        assert_contains(&desk.summary("old"), &stored);
        desk.succeed(&format!("gridrace run runs/old/job.toml --out runs/old --set {budget}"));
        assert!(number(&desk.summary("old")["games"]) > number(&stored["games"]));
    }
    let agent =
        gridrace::Agent::load(fixtures.join("rbgp/agent.toml"), gridrace::GameName::NoGo).unwrap();
    assert_eq!(
        serde_json::to_value(agent).unwrap()["patterns"][0]["diagram"],
        "X . ?\n. * ?\n? ? ?\n"
    );
}

#[test]
fn stored_books_sweeps_and_unfinished_games_of_every_format_open_whole() {
    let (desk, fixtures) =
        (Desk::new(""), Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/format-1"));
    desk.copy_in(&fixtures.join("book"), "runs/book");
    let main_line = desk.summary("book")["main_line"].as_str().unwrap().to_owned();
    let answers = responses(
        &desk,
        "gridrace gtp --game nogo --size 3 --agent runs/book/agent.toml",
        "genmove b\n",
    );
    assert_eq!(answers[0][2..], main_line[..2]);

    desk.copy_in(&fixtures.join("sweep"), "runs/sweep");
    assert_eq!(desk.status("sweep")["runs"][0]["state"], "stopped");
    desk.succeed("gridrace run runs/sweep/sweep.toml");
    assert_has(
        desk.events("sweep/seed=1", "result")[0]["moves"][0].as_str().unwrap(),
        "A5 E1 B4 A4 C5 C4 E5 B3 C3 E3",
    );
}

/// Later releases may add fields, but every stored one keeps its value.
fn assert_contains(new: &serde_json::Value, stored: &serde_json::Value) {
    match stored {
        serde_json::Value::Object(fields) => {
            // Intervals and ratings are worked out anew, by today's methods.
            let is_anew = |key: &str| {
                ["low", "high", "method", "ratings"].iter().any(|end| key.ends_with(end))
            };
            let kept = fields.iter().filter(|(key, _)| !is_anew(key));
            kept.for_each(|(key, value)| assert_contains(&new[key], value))
        }
        serde_json::Value::Array(items) => {
            items.iter().enumerate().for_each(|(i, value)| assert_contains(&new[i], value))
        }
        value => assert_eq!(new, value),
    }
}
