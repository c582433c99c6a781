//! Hex and Connect Four, the parallel schemes, and the job kind `scaling`.

use serde_json::json;

use crate::support::*;

#[test]
fn hex_is_played_over_gtp_in_its_own_notation_with_the_swap() {
    let commands = "play b i1\nplay w swap-pieces\nlist_stones w\nboardsize 2\nplay b b1\nplay w b2\nplay w swap\ngenmove b\nfinal_score\nshowboard\ngenmove w\n";
    let answers =
        responses(&Desk::new(""), "gridrace gtp --game hex --swap --playouts 500", commands);
    assert_eq!(
        [&answers[2], &answers[6], &answers[7], &answers[8], &answers[10]],
        ["= a9", "? illegal move", "= a2", "= B+", "= resign"]
    );
    assert_has(&answers[9], "\n   a b\n 1 . X\n  2 X O");
}

#[test]
fn connect_four_takes_columns_or_points_and_completes_a_line() {
    let commands = "play b 4\nplay w a\nplay b D2\nplay w D7\nplay w B2\nplay w A\nplay b d\nplay w 7\nall_legal b\ngenmove b\nfinal_score\n";
    let answers =
        responses(&Desk::new(""), "gridrace gtp --game connect4 --playouts 2000", commands);
    assert_eq!(answers[3..5], ["? illegal move"; 2]);
    assert_eq!(answers[8..], ["= B1 C1 E1 F1 G2 A3 D4", "= D4", "= B+"]);
}

#[test]
fn both_games_are_played_against_an_engine_exported_and_read_back() {
    for (game, keys, flag) in
        [("hex", "size = 9\nswap = true", "--swap"), ("connect4", "", "--threads=1")]
    {
        let command = json!([GRIDRACE, "gtp", "--game", game, flag, "--playouts", "3"]);
        let players = format!("[[players]]\nplayouts = 500\n[[players]]\ncommand = {command}");
        let desk = Desk::new(format!(
            "kind = 'match'\nmatch.games = 12\n[game]\nname = '{game}'\n{keys}\n{players}"
        ));
        desk.succeed("gridrace run job.toml");
        let summary = desk.summary("job");
        assert!(
            summary["forfeits"] == 0 && number(&summary["players"][0]["score"]) > 0.8,
            "{summary:#}"
        );
        desk.succeed("gridrace export runs/job --out games");
        for number in 0..12 {
            let file = format!("games/game-{number:06}.sgf");
            let answers = responses(
                &desk,
                &format!("gridrace gtp --game {game} {flag}"),
                &format!("loadsgf {file}\nfinal_score\n"),
            );
            assert_has(&desk.read(&file), &format!("RE[{}]", &answers[1][2..]));
            assert_eq!(desk.read(&file).contains("GM[11]"), game == "hex");
        }
    }
}

#[test]
fn a_race_on_hex_accepts_a_pattern_that_holds_up() {
    let desk = Desk::new(include_str!("../../jobs/hex-rbgp.toml"));
    desk.succeed("gridrace run job.toml --set agent.playouts=20 --set rbgp.max_games=8000 --set rbgp.validation_games=600");
    assert!(number(&desk.summary("job")["validation"]["low"]) > 0.5, "{:#}", desk.summary("job"));
}

#[test]
fn emulated_workers_are_labelled_count_playouts_and_give_one_answer() {
    let desk = Desk::new(include_str!("../../jobs/scaling-emulated.toml"));
    let run = "gridrace run job.toml --set game.size=5 --set agent.playouts=10 --set scaling.workers=[1,8] --set scaling.games=64";
    assert_has(&desk.succeed(&format!("{run} --threads 3")).stdout, "these workers are emulated");
    desk.succeed(&format!("{run} --threads 1 --out runs/alone"));
    let summary = desk.summary("job");
    assert_eq!((&summary, &summary["emulated"]), (&desk.summary("alone"), &json!(true)));
    let rows: Vec<_> =
        summary["rows"].as_array().unwrap().iter().filter(|row| row["workers"] == 8).collect();
    assert_eq!((rows.len(), &rows[2]["setup"]), (6, &json!("root/10/depth3")));
    for row in rows {
        assert_eq!(
            [
                &row["against_fewer"]["playouts_per_move"],
                &row["against_sequential"]["playouts_per_move"]
            ],
            [&json!([80.0, 10.0]), &json!([80.0, 80.0])]
        );
        assert!(number(&row["against_fewer"]["score"]) > 0.5, "{row:#}");
    }
    assert_has(
        &desk.succeed("gridrace export runs/job --out games --games 5").stdout,
        "(1 replayed)",
    );
}

#[test]
fn real_threads_are_timed_by_phase_and_too_many_are_pointed_out() {
    let desk = Desk::new(include_str!("../../jobs/scaling.toml"));
    let too_many = std::thread::available_parallelism().unwrap().get() + 1;
    let output = desk.succeed(&format!("gridrace run job.toml --set scaling.workers=[1,{too_many}] --set scaling.games=2 --set scaling.speed_runs=1 --set scaling.speed_time=100ms"));
    assert_has(
        &output.stderr,
        &format!("from {too_many} workers up there were more threads than cores"),
    );
    for row in desk.summary("job")["rows"].as_array().unwrap() {
        let shares: Vec<_> = row["phases"].as_object().unwrap().values().map(number).collect();
        assert!(
            (shares.iter().sum::<f64>() - 1.0).abs() < 1e-9
                && shares[2] > 0.0
                && number(&row["playouts_per_second"]) > 0.0,
            "{row:#}"
        );
        assert_eq!(row["oversubscribed"], row["workers"] != 1);
    }
    assert_has(&desk.succeed("gridrace export runs/job --out games").stdout, "a table of 6 games");
}

#[test]
fn a_speed_up_gets_an_interval_once_there_are_runs_enough() {
    let desk = Desk::new(include_str!("../../jobs/scaling.toml"));
    let run = |runs: u32| {
        let output = desk.succeed(&format!("gridrace run job.toml --set scaling.scheme=tree --set scaling.games=0 --set scaling.speed_runs={runs} --set scaling.speed_time=5ms"));
        (output.stdout, desk.summary("job")["rows"][1].clone())
    };
    let (_, row) = run(5);
    assert!(row["playout_speed_up"].is_number() && row["playout_speed_up_low"].is_null(), "{row}");
    let (table, row) = run(9);
    let [low, median, high] =
        ["_low", "", "_high"].map(|end| number(&row[format!("playout_speed_up{end}")]));
    assert!(low < median && median < high, "{row}");
    assert_has(&table, &format!("{median:.2} ({low:.2} to {high:.2})"));
    desk.succeed("gridrace report runs/job --out report");
    let page = desk.read("report/index.html");
    let (_, after) = page.split_once("the highest playout speed-up, ").unwrap();
    assert_eq!(after.split(' ').nth(2), Some("to"), "{after:.40}");
}

#[cfg(feature = "mpi")]
#[test]
fn ranks_share_nodes_below_the_root_and_count_each_playout_once() {
    let job = "kind = 'scaling'\ngame.name = 'connect4'\nagent = { playouts = 600, scheme = 'root', threads = 2 }\n\
               scaling = { workers_are = 'ranks', workers = [1, 3], merge_period = 50, share_depth = 3, games = 2, speed_runs = 1, speed_time = '50ms' }";
    let desk = Desk::new(job);
    assert_has(&desk.expect(2, "gridrace run job.toml").stderr, "use `mpirun -n 3`");
    desk.succeed("mpirun -n 3 gridrace run job.toml");
    assert_eq!(
        desk.summary("job")["rows"][1]["against_fewer"]["playouts_per_move"],
        json!([1800.0, 600.0])
    );
}
