//! Larger matches, and exports.

use std::collections::HashSet;

use crate::support::*;

const THIRD_PLAYER: &str = "[[players]]\nname = '=1+1]'\nplayouts = 30\n";

fn games(desk: &Desk) -> Vec<String> {
    let results = desk.events("job", "result");
    results
        .iter()
        .flat_map(|result| result["moves"].as_array().unwrap())
        .map(|moves| moves.as_str().unwrap().into())
        .collect()
}

#[test]
fn a_round_robin_and_a_gauntlet_rank_their_players() {
    let desk = Desk::new(format!("{SMALL_MATCH}{THIRD_PLAYER}"));
    assert_has(
        &desk.succeed("gridrace run job.toml --set match.games=200").stdout,
        "CPU seconds\nstrong ",
    );
    let summary = desk.summary("job");
    let ratings = &summary["ratings"];
    assert_eq!(summary["games"], 600);
    assert!(
        number(&ratings[0]["low"]) > number(&ratings[2]["high"])
            && number(&ratings[2]["low"]) > number(&ratings[1]["high"]),
        "{ratings:#}"
    );

    desk.succeed("gridrace run job.toml --set match.games=200 --set match.schedule=gauntlet --out runs/gauntlet");
    assert_eq!(
        desk.summary("gauntlet")["pairings"].as_array().unwrap()[..],
        summary["pairings"].as_array().unwrap()[..2]
    );

    desk.succeed("gridrace export runs/job --out out --games 201");
    assert_has(&desk.read("out/game-000201.sgf"), "PB[=1+1\\]]PW[strong]");
    assert_has(&desk.read("out/games.csv"), "\n201,p0p2,1,'=1+1],strong,");
    assert_has(
        &desk.expect(2, "gridrace export runs/job --out out --games 0-600").stderr,
        "there is no game 600",
    );
}

#[test]
fn an_sprt_stops_at_the_same_pair_however_many_threads_play() {
    let desk = Desk::new(SMALL_MATCH.replace("games = 64", "sprt = { elo0 = 0, elo1 = 30 }"));
    for (run, flags, accepted) in [
        ("one", "--threads 1", "H1"),
        ("five", "--threads 5", "H1"),
        ("weaker", "--set players.0.playouts=1", "H0"),
    ] {
        desk.succeed(&format!("gridrace run job.toml --out runs/{run} {flags}"));
        let summary = desk.summary(run);
        assert_eq!(
            (&summary["stop_reason"], &summary["sprt"]["accepted"]),
            (&"sprt".into(), &accepted.into())
        );
        assert_eq!(summary["players"][0]["method"], "betting-sequence");
    }
    assert_eq!(desk.summary("one")["sprt"], desk.summary("five")["sprt"]);
}

#[test]
fn both_games_of_a_pair_start_from_one_opening_of_the_book() {
    let desk = Desk::new(SMALL_MATCH.replace(
        "games = 64",
        "games = 4\nopenings = 'book.sgf'\nopening_moves = 2\nrandom_moves = 1",
    ));
    desk.write("book.sgf", "(;SZ[5];B[aa];W[cc];B[ee])\n(;SZ[5]AB[bb][dd];W[ce];B[ac])");
    desk.succeed("gridrace run job.toml");
    let starts: Vec<_> = games(&desk)
        .iter()
        .map(|moves| {
            moves
                .split(' ')
                .take(if moves.contains(':') { 5 } else { 3 })
                .collect::<Vec<_>>()
                .join(" ")
        })
        .collect();
    assert_eq!((&starts[0], &starts[2]), (&starts[1], &starts[3]));
    let written: HashSet<_> =
        starts.iter().map(|start| start.rsplit_once(' ').unwrap().0).collect();
    assert_eq!(written, ["A5 C3", "B4 B:D2 C1 A3"].into());

    desk.write("book.sgf", "(;SZ[5];B[aa];W[aa])");
    assert_has(
        &desk.expect(2, "gridrace run job.toml --out runs/bad").stderr,
        "book.sgf: game 1: move 2: A5 is illegal for White",
    );
    desk.write("plain.toml", SMALL_MATCH);
    assert_has(
        &desk.expect(2, "gridrace run plain.toml --out runs/job").stderr,
        "match.openings: was",
    );
    desk.write("book.sgf", "(;SZ[5];B[aa])");
    assert_has(&desk.expect(2, "gridrace run job.toml").stderr, "book.sgf has changed");
}

#[test]
fn games_that_repeat_by_chance_are_counted_and_stop_nothing() {
    let desk = Desk::new(SMALL_MATCH);
    desk.succeed("gridrace run job.toml --set game.size=1x2");
    assert_eq!([&desk.summary("job")["repeated_games"], &desk.summary("job")["games"]], [62, 64]);
}

#[test]
fn a_races_games_are_replayed_from_their_numbers_unless_the_build_differs() {
    let desk = Desk::new(
        SMALL_RACE
            .replace("nogo", "go")
            .replace("size = 6", "size = 5")
            .replace("playouts = 20", "playouts = 4"),
    );
    desk.succeed("gridrace run job.toml --set rbgp.max_games=64 --set rbgp.validation_games=2");
    assert_has(
        &desk.succeed("gridrace export runs/job --out out --games 30-33,65").stdout,
        "66 games and 5 SGF files (2 replayed)",
    );
    let (record, table) = (desk.read("out/game-000031.sgf"), desk.read("out/games.csv"));
    assert_has(&record, "PB[baseline 0]PW[generation 1 candidate 0]");
    let winner = if record.contains("RE[B+") { "black" } else { "white" };
    assert_has(&table, &format!("\n31,b0g1c0,31,baseline 0,generation 1 candidate 0,{winner}\n"));

    desk.write(
        "runs/job/events/0001.jsonl",
        desk.read("runs/job/events/0001.jsonl").replace("\"signature\":\"", "\"signature\":\"old"),
    );
    assert_has(
        &desk.expect(1, "gridrace export runs/job --out old --games 30-33").stderr,
        "2 games are left out: they were not stored",
    );
    assert_eq!(desk.read("old/game-000032.sgf"), desk.read("out/game-000032.sgf"));
}

#[test]
fn two_players_ratings_differ_by_the_elo_of_their_pairing() {
    let desk = Desk::new(SMALL_MATCH);
    desk.succeed("gridrace run job.toml --set players.1.playouts=50");
    let summary = desk.summary("job");
    let [first, second] = [0, 1].map(|player| number(&summary["ratings"][player]["elo"]));
    assert!(first > 20.0 && (first - second - number(&summary["pairings"][0]["elo"])).abs() < 1e-9);
}
