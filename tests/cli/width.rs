//! `width`, `check --cores`, and the warning about idle cores.

use serde_json::Value;

use crate::support::*;

const GAME: &str = "game.size = 4\nagent.playouts = 5\n";
const SCREEN: &str = "kind = 'rbgp'\nwidth = 24\ngame.size = 5\nagent.playouts = 10\n\
    rbgp = { method = 'screen', max_games = 5000, validation_games = 400, screen = { pool = 24, round_games = 96 } }";

fn stored(desk: &Desk, key: &str) -> Option<i64> {
    let job: toml::Value = desk.read("runs/job/job.toml").parse::<toml::Table>().unwrap().into();
    key.split('.').try_fold(&job, |table, key| table.get(key))?.as_integer()
}

#[test]
fn width_sizes_the_batches_of_every_kind_but_a_key_that_is_given_stays() {
    let players = "game.size = 4\nplayers = [{ playouts = 5 }, { playouts = 5 }]";
    let parameter =
        "tune.method = 'emna'\ntune.parameters = [{ key = 'rave_prior', min = 0, max = 20 }]";
    for (kind, keys, expected) in [
        ("rbgp", GAME.into(), &[("rbgp.lambda", 128), ("rbgp.max_games", 262_144)][..]),
        ("rbgp", format!("{GAME}rbgp.lambda = 5"), &[("rbgp.lambda", 5)]),
        (
            "rbgp",
            format!("{GAME}rbgp.method = 'screen'"),
            &[("rbgp.screen.round_games", 2048), ("rbgp.screen.pool", 160)],
        ),
        (
            "rbgp",
            format!("{GAME}rbgp.method = 'mine'"),
            &[
                ("rbgp.mine.teacher_games", 8192),
                ("rbgp.mine.sift_games", 2048),
                ("rbgp.first_look", 8192),
            ],
        ),
        ("coevolve", GAME.into(), &[("coevolve.lambda", 128), ("coevolve.first_look", 512)]),
        ("book", GAME.into(), &[("book.lambda", 16_384), ("book.searches", 32_768)]),
        ("tune", format!("{GAME}{parameter}"), &[("tune.lambda", 256), ("tune.games", 128)]),
        ("match", players.into(), &[("match.games", 32_768)]),
    ] {
        let desk = Desk::new(format!("kind = '{kind}'\nwidth = 256\n{keys}"));
        while !desk.path("runs/job/job.toml").exists() {
            let output = desk.feed("gridrace run job.toml --threads 1 --walltime 300ms", "");
            assert!(matches!(output.code, Some(0 | 99)), "{}", output.stderr);
        }
        for &(key, value) in expected {
            assert_eq!(stored(&desk, key), Some(value), "{key}");
        }
        assert_has(
            &desk.expect(2, "gridrace run job.toml --set width=8").stderr,
            "width: was 256, is now 8",
        );
    }
}

#[test]
fn a_width_that_can_mean_nothing_is_refused() {
    for (job, cause) in [
        ("kind = 'rbgp'\nwidth = 0", "job.toml:2:"),
        ("kind = 'rbgp'\nwidth = 1_000_000", "65536"),
        ("kind = 'astar'\nwidth = 4", "no batches of games"),
        ("kind = 'tune'\nwidth = 4\ntune.objective = 'sphere'", "plays no games"),
    ] {
        assert_has(&Desk::new(job).expect(2, "gridrace check job.toml").stderr, cause);
    }
}

#[test]
fn a_wide_screen_gains_the_same_on_any_threads_and_when_extended_and_its_games_replay() {
    let desk = Desk::new(SCREEN);
    desk.succeed("gridrace run job.toml --threads 7 --set rbgp.max_games=2000");
    desk.succeed("gridrace run job.toml --threads 3");
    desk.assert_as_if_alone("gridrace run job.toml --threads 1", &["agent.toml"]);
    let summary = desk.summary("job");
    assert!(number(&summary["validation"]["low"]) > 0.5, "{summary:#}");
    let played = |result: &Value| result["results"].as_str().unwrap().len() as f64;
    let played: f64 = desk.events("straight", "result").iter().map(played).sum();
    assert_eq!(played, number(&desk.summary("straight")["games"]));
    assert_has(
        &desk.succeed("gridrace export runs/job --out games --games 1900").stdout,
        "replayed",
    );
    desk.succeed("gridrace report runs/job --out report");
}

#[test]
fn a_batch_of_pairs_ends_with_single_games_that_change_nothing() {
    let desk = Desk::new(format!(
        "kind = 'book'\n{GAME}agent.leaves = 16\nbook = {{ lambda = 8, searches = 0, max_generations = 3, validation_games = 8 }}"
    ));
    desk.succeed("gridrace run job.toml --set width=4 --threads 1");
    desk.assert_as_if_alone("gridrace run job.toml", &["book.json", "summary.json"]);
    let sizes = desk
        .events("job", "result")
        .into_iter()
        .map(|result| result["results"].as_str().unwrap().len());
    assert_eq!(Vec::from_iter(sizes.take(10)), [2, 2, 2, 2, 2, 2, 1, 1, 1, 1]);
}

#[test]
fn check_predicts_that_a_narrow_job_wastes_many_cores_and_a_wide_one_does_not() {
    let desk = Desk::new(
        "kind = 'book'\ngame.size = 5\nagent.playouts = 50\nbook = { searches = 0, max_games = 4096, validation_games = 64 }",
    );
    let predict = |flags: &str| -> Value {
        desk.succeed(&format!("gridrace check job.toml --json {flags}")).stdout.parse().unwrap()
    };
    // A narrow generation is 8 tasks.
    let narrow = predict("--cores 64");
    assert!(number(&narrow["efficiency"]) <= 0.125 && number(&narrow["hours"]) > 0.0, "{narrow}");
    assert_eq!(narrow["width"], 64);
    let wide = predict("--cores 32 --set width=32");
    assert!(number(&wide["efficiency"]) > 0.25, "{wide}");
    assert!(!desk.path("runs").exists());

    let desk = Desk::new("kind = 'minimax'");
    assert_has(
        &desk.succeed("gridrace check job.toml --cores 8").stdout,
        "no prediction for 8 cores",
    );
}

#[test]
fn a_run_that_leaves_most_cores_idle_says_what_to_set() {
    let desk = Desk::new(
        "kind = 'book'\ngame.size = 6\nbook = { lambda = 16, searches = 0, max_time = '3s', validation_games = 2 }",
    );
    assert_has(&desk.succeed("gridrace run job.toml --threads 8").stderr, "set `width = 8`");
    let busy = desk.succeed("gridrace run job.toml --threads 1 --out runs/busy").stderr;
    assert!(!busy.contains("idle"), "{busy}");
}
