//! No score without the games to support it: repeated games, forfeits, and a pause.

use rustix::process::Signal;

use crate::support::*;

const ENGINE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/hex-engine");

/// 5x5 Hex, with ./engine, and a file for each of its styles.
pub fn hex(job: &str) -> Desk {
    let desk = Desk::new(format!("game = {{ name = 'hex', size = 5 }}\n{job}"));
    desk.copy_in(ENGINE.as_ref(), "engine");
    for style in ["scans", "random", "resigns", "crashes", "flaky"] {
        desk.write(style, style);
    }
    desk
}

pub fn match_of([first, second]: [&str; 2], keys: &str) -> Desk {
    hex(&format!(
        "kind = 'match'\nmatch = {{ {keys} }}\n[[players]]\nname = 'theirs'\ncommand = ['./engine', '{second}']\n\
         [[players]]\nname = 'mine'\ncommand = ['./engine', '{first}']\n"
    ))
}

const RUN: &str = "gridrace run job.toml --threads 1";

#[test]
fn engines_that_cannot_vary_get_openings_that_do() {
    let desk = match_of(["scans"; 2], "games = 100");
    assert_has(&desk.succeed(RUN).stderr, "0 of 100 games, 0.0/min; no score yet");
    assert_eq!(desk.summary("job")["repeated_games"], 0);
    assert_has(&desk.read("runs/job/job.toml"), "random_moves = 4");
}

#[test]
fn engines_that_repeat_their_games_stop_the_run_and_those_that_vary_do_not() {
    for keys in ["random_moves = 0", "openings = 'three.sgf'"] {
        let desk = match_of(["scans"; 2], &format!("games = 40, {keys}"));
        desk.write("three.sgf", "(;GM[11]SZ[5];B[a1])(;GM[11]SZ[5];B[b2])(;GM[11]SZ[5];B[c3])");
        for _ in 0..2 {
            assert_has(&desk.expect(1, RUN).stderr, "do not vary");
        }
        let games = desk.events("job", "result").len() * 2;
        assert_eq!(games, if keys.contains("openings") { 6 } else { 2 });
        desk.succeed(&format!("{RUN} --out runs/varied --set players.0.command.1=random"));
    }
}

#[test]
fn every_kind_varies_the_openings_of_a_model_and_not_those_of_playouts() {
    let pattern = "patterns = [{ weight = 5, diagram = 'X*' }]";
    for (kind, keys) in [
        ("rbgp", "max_games = 64"),
        ("rbgp", "max_games = 2, method = 'screen'"),
        ("ablation", "games = 32"),
        ("coevolve", "max_games = 2"),
        ("tune", "max_games = 2, parameters = [{ key = 'exploration', min = 0, max = 1 }]"),
        ("scaling", "games = 32, workers = [1, 2], workers_are = 'emulated', scheme = 'root'"),
    ] {
        for (model, moves) in [("nogo9-champion", 4), ("none", 0)] {
            let validation =
                if keys.contains("max_games") { ", validation_games = 32" } else { "" };
            let desk = Desk::new(format!(
                "kind = '{kind}'\nagent = {{ model = '{model}', playouts = 1, {pattern} }}\n{kind} = {{ {keys}{validation} }}"
            ));
            desk.succeed(RUN);
            assert_has(&desk.read("runs/job/job.toml"), &format!("random_moves = {moves}"));
            if moves > 0 && kind != "scaling" {
                let line = format!("{RUN} --out runs/plain --set {kind}.random_moves=0");
                assert_has(&desk.expect(1, &line).stderr, "do not vary");
            }
        }
    }
}

/// Of `count` campaigns each, on a model with one playout and on a deterministic engine.
fn campaigns_that_accept_a_worthless_candidate(count: u64) -> [usize; 2] {
    let seeds = format!("sweep.seed = {:?}", Vec::from_iter(7001..7001 + count));
    let keys = "lambda = 4, max_games = 1000, validation_games = 2";
    // So slight a weight only changes a close choice.
    let model = Desk::new(format!(
        "kind = 'rbgp'\n{seeds}\nagent = {{ model = 'nogo9-champion', playouts = 1 }}\nrbgp = {{ {keys}, mutation.weights = [-1, 1] }}"
    ));
    // Each variant plays at random, but always the same move in a position.
    let engine = hex(&format!(
        "kind = 'rbgp'\n{seeds}\nagent.command = ['./engine', '{{variant}}']\nrbgp = {{ {keys}, start = 'first.txt', mutator = ['echo', 'hashes'] }}"
    ));
    engine.write("first.txt", "hashes");
    [model, engine].map(|desk| {
        let accepts = |element: &u64| {
            desk.succeed(&format!("{RUN} --element {element}"));
            let summary = desk.summary(&format!("job/seed={}", 7001 + element));
            assert!(number(&summary["search_games"]) > 500.0, "{summary:#}");
            summary["accepted"] != 0
        };
        (0..count).filter(accepts).count()
    })
}

#[test]
fn players_that_cannot_vary_get_no_worthless_candidate_accepted() {
    assert_eq!(campaigns_that_accept_a_worthless_candidate(2), [0, 0]);
}

#[test]
#[ignore = "takes minutes; `make test-long` runs it"]
fn of_a_hundred_campaigns_of_worthless_candidates_at_most_ten_accept() {
    let accepting = campaigns_that_accept_a_worthless_candidate(100);
    println!("on a model and on an engine: {accepting:?}");
    assert!(accepting.iter().all(|&count| count <= 10));
}

#[test]
fn a_book_is_not_grown_from_one_game() {
    let desk = Desk::new("kind = 'book'\nagent = { model = 'nogo9-champion', playouts = 1 }");
    assert_has(&desk.expect(1, RUN).stderr, "do not vary");
}

#[test]
fn an_engine_that_crashes_gets_its_opponent_no_verdict_and_can_be_mended() {
    // The slow one's first forfeit is saved in a checkpoint.
    for style in ["crashes", "crashes slowly"] {
        let desk = match_of(["random", "crashes"], "games = 20, sprt = { elo1 = 50 }");
        desk.write("crashes", style);
        let error = desk.expect(1, RUN).stderr;
        ["`theirs` forfeited 2 of 2 games", "no licence is free"]
            .iter()
            .for_each(|part| assert_has(&error, part));
        assert_eq!(desk.status("job")["games"], 0);
        desk.write("crashes", "random");
        desk.succeed(RUN);
        assert_eq!(desk.summary("job")["mixed_builds"], false);
    }
}

#[test]
fn a_baseline_that_crashes_gives_a_variant_no_win() {
    let desk = hex(
        "kind = 'rbgp'\nagent.command = ['./engine', '{variant}']\nrbgp = { start = 'start.txt', variants = ['worse.txt'] }",
    );
    desk.write("start.txt", "flaky");
    desk.write("worse.txt", "resigns");
    // The first pair may pass, with one forfeit.
    let mut forfeits = Vec::new();
    for _ in 0..30 {
        assert_has(&desk.expect(1, RUN).stderr, "`agent` forfeited");
        let results = desk.events("job", "result");
        assert!(results.iter().all(|result| !result["results"].as_str().unwrap().contains('W')));
        forfeits =
            Vec::from_iter(results.into_iter().filter(|result| result["forfeits"][0].is_object()));
        if !forfeits.is_empty() {
            break;
        }
    }
    assert!(forfeits[0]["results"].as_str().unwrap().contains('D'));
    assert_has(&forfeits[0]["endings"].to_string(), "Void");
}

#[test]
fn a_pause_of_the_whole_job_is_charged_to_no_player() {
    let engine = format!("command = ['{SCRIPTED}'], env = {{ THINK = 0.3 }}");
    let desks = [(format!("{engine}, timeout = '2s'"), ""), (engine, ", main_time = '2s'")].map(|(player, clock)| {
        Desk::new(format!(
            "kind = 'match'\ngame = {{ name = 'go', size = 5 }}\nmatch = {{ games = 2{clock} }}\nplayers = [{{ {player} }}, {{ {player} }}]"
        ))
    });
    let jobs = desks.each_ref().map(|desk| {
        let job = desk.spawn(RUN);
        let moves = || {
            std::fs::read_to_string(desk.path("heard"))
                .unwrap_or_default()
                .matches("genmove")
                .count()
        };
        // A first move may be slow in any case.
        wait_until(|| moves() >= 3);
        signal(job.id(), Signal::STOP);
        job
    });
    std::thread::sleep(std::time::Duration::from_secs(3));
    jobs.iter().for_each(|job| signal(job.id(), Signal::CONT));
    finish_all(0, jobs);
    assert!(desks.iter().all(|desk| desk.summary("job")["forfeits"] == 0));
}
