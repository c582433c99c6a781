//! What each kind of job, and each small command, gives.

use gridrace::{Board, GameName, Outcome, Rules};
use serde_json::Value;

use crate::support::*;

#[test]
fn a_race_accepts_patterns_that_hold_up_and_leaves_a_playable_agent() {
    let desk = Desk::new(SMALL_RACE);
    let output = desk.succeed("gridrace run job.toml --set rbgp.validation_playouts=[40]");
    assert_has(&output.stdout, "against the first baseline in 400 fresh games at 40 playouts");
    assert_has(&output.stderr, "[00:00:00] 0 of 6,800 games");

    let summary = desk.summary("job");
    assert_eq!(
        (&summary["kind"], &summary["finished"], &summary["stop_reason"]),
        (&"rbgp".into(), &true.into(), &"max_games".into())
    );
    assert!(
        number(&summary["accepted"]) >= 1.0 && number(&summary["validation"]["low"]) > 0.5,
        "{summary:#}"
    );
    assert_eq!(number(&summary["games"]), number(&summary["search_games"]) + 800.0);
    assert_eq!(summary["validation"]["confidence"], 0.95);

    desk.write(
        "match.toml",
        SMALL_MATCH
            .replace("playouts = 200", "agent = 'runs/job/agent.toml'")
            .replace("playouts = 5", "playouts = 20"),
    );
    desk.succeed("gridrace run match.toml --set game.size=6 --set match.games=600");
    assert!(number(&desk.summary("match")["players"][0]["low"]) > 0.5);
    assert_eq!(
        desk.read("runs/match/inputs/players.0.agent.toml"),
        desk.read("runs/job/agent.toml")
    );

    desk.succeed("gridrace run job.toml --out runs/next --set agent.file=runs/job/agent.toml --set rbgp.max_games=0");
    assert_eq!(desk.read("runs/next/agent.toml"), desk.read("runs/job/agent.toml"));
    assert_eq!(desk.summary("next")["validation"]["score"], 0.5);
}

#[test]
fn threads_and_kernels_do_not_change_the_answer() {
    let desk = Desk::new(SMALL_RACE.replace("6000", "2000").replace("400", "100"));
    desk.succeed("gridrace run job.toml --threads 3");
    desk.succeed(
        "env GRIDRACE_SIMD=portable gridrace run job.toml --threads 1 --out runs/portable",
    );
    assert_eq!(desk.events("portable", "start")[0]["simd"], "portable");
    for file in ["agent.toml", "summary.json", "job.toml"] {
        assert_eq!(
            desk.read(&format!("runs/job/{file}")),
            desk.read(&format!("runs/portable/{file}"))
        );
    }
}

#[test]
fn a_match_reports_what_its_stored_games_show() {
    let desk = Desk::new(SMALL_MATCH);
    assert_has(&desk.succeed("gridrace run job.toml").stdout, "against weak in 64 games: Elo +");
    let mut wins = 0.0;
    for result in desk.events("job", "result") {
        for (game, moves) in result["moves"].as_array().unwrap().iter().enumerate() {
            let mut board = Board::new(Rules::new(GameName::NoGo, "5".parse().unwrap()));
            let first_to_move = board.to_move();
            moves
                .as_str()
                .unwrap()
                .split(' ')
                .for_each(|mv| board.play(board.to_move(), mv.parse().unwrap()).unwrap());
            wins += f64::from(u8::from(
                (board.outcome().unwrap() == Outcome::Win(first_to_move)) == (game % 2 == 0),
            ));
        }
    }
    let players = &desk.summary("job")["players"];
    assert_eq!(
        (&players[0]["name"], number(&players[0]["score"])),
        (&"strong".into(), wins / 64.0)
    );
    assert!((number(&players[0]["low"]) + number(&players[1]["high"]) - 1.0).abs() < 1e-12);
    assert!(number(&players[0]["elo_low"]) > 0.0);
}

#[test]
fn the_baseline_beats_plain_uct_at_equal_playouts() {
    let desk = Desk::new(include_str!("../../jobs/match.toml"));
    desk.succeed("gridrace run job.toml --set match.games=200");
    assert!(number(&desk.summary("job")["players"][0]["low"]) > 0.6);
}

#[test]
fn players_may_share_a_tree_be_on_a_clock_or_span_ranks_in_one_process() {
    let desk = Desk::new(SMALL_MATCH.replace("games = 64", "games = 4"));
    desk.succeed("gridrace run job.toml --set players.0.time=2ms --set players.0.threads=2");
    assert!(number(&desk.summary("job")["players"][0]["seconds_per_move"]) >= 0.002);
    let output = desk.succeed("gridrace run job.toml --set players.0.ranks=3 --out runs/hosted");
    assert_has(&output.stderr, "as threads");
    assert_eq!(desk.summary("hosted")["players"][0]["playouts_per_move"], 600.0);
}

#[test]
fn every_job_file_is_built_in_and_starts() {
    let desk = Desk::new("");
    let listing = desk.succeed("gridrace example").stdout;
    for file in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/jobs")).unwrap() {
        let path = file.unwrap().path();
        let name = path.file_stem().unwrap().to_str().unwrap();
        assert_has(&listing, &format!("{name} "));
        let text = desk.succeed(&format!("gridrace example {name}")).stdout;
        assert_eq!(text, std::fs::read_to_string(&path).unwrap());
        desk.write("job.toml", text);
        let output =
            desk.feed(&format!("gridrace run job.toml --out runs/{name} --walltime 100ms"), "");
        let needs_a_cluster = output.stderr.contains("use `mpirun -n 32`");
        let needs_an_engine = ["katago", "pachi", "tune-pachi", "mohex"].contains(&name)
            && output.stderr.contains("No such file");
        assert!(
            matches!(output.code, Some(0 | 99)) || needs_a_cluster || needs_an_engine,
            "{name}: {}",
            output.stderr
        );
    }
    assert_has(&desk.expect(2, "gridrace example quick").stderr, "the choices are quickstart");
}

/// A change here means that games differ from those of earlier builds. Say so in the commit.
#[test]
fn the_search_signature_is_pinned_on_every_instruction_set() {
    for simd in ["best", "avx2", "portable"] {
        let output = Desk::new("").succeed(&format!(
            "env GRIDRACE_SIMD={simd} gridrace bench nogo5.playouts go5.playouts hex5.playouts connect4.playouts"
        ));
        assert_has(
            &output.stdout,
            "go signature      505fe229e3d3e235-4a92a9a5b043f06a-a472e064ccb9a3a5-60249e4a675c71d5-04133604dbc87bcc",
        );
        assert_has(
            &output.stdout,
            "hex signature     654756e22a757cdf-9cd241263c08eb3f-9be35fa359da013f-cee612e2d97458f5-24abf45b26c614c7",
        );
        assert_has(
            &output.stdout,
            "connect4 signature d38616b514ea947f-b4a18e364acb5c1c-b92c5d1670de3279-9fa2b848a1d7e4c7-f39bfb8b00e61f65",
        );
        assert_has(
            &output.stdout,
            "nogo signature    3491df29ded9aa59-2e7c334b816a9d0c-03410ecd814ca001-b02901902149478c-3d0c1e6d68a94d58",
        );
    }
}

#[test]
fn bench_prints_one_json_object_of_rates() {
    let desk = Desk::new("");
    let rates: Value = serde_json::from_str(
        &desk.succeed("gridrace bench nogo9.search nogo9.model --json").stdout,
    )
    .unwrap();
    assert_eq!(
        rates.as_object().unwrap().keys().collect::<Vec<_>>(),
        ["nogo9.search", "nogo9.model"]
    );
    assert!(number(&rates["nogo9.search"]) > 0.0);
    assert!(number(&rates["nogo9.model"]) > 0.0);
    assert_has(&desk.expect(2, "gridrace bench nogo7.model").stderr, "nogo9.model");
    assert_has(&desk.expect(2, "gridrace bench nogo9").stderr, "try nogo9.playouts");
}

#[test]
fn the_library_runs_a_job() {
    let desk = Desk::new(SMALL_MATCH);
    let ending = gridrace::Run::new(desk.path("job.toml"))
        .out(desk.path("runs/job"))
        .set("match.games=2")
        .start()
        .unwrap();
    assert!(ending.finished);
    assert_eq!(ending.summary, desk.read("runs/job/summary.json"));
}
