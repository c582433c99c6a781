//! `scheme = "split"`, and what a scaling job finds that workers are worth.

use crate::support::*;

fn job(game: &str, player: &str) -> String {
    format!(
        "kind = 'match'\ngame = {game}\nmatch.games = 4\nplayers = [{{ scheme = 'split', {player} }}, {{ playouts = 100 }}]"
    )
}

/// In the order of their numbers.
pub fn games(desk: &Desk, run: &str) -> Vec<String> {
    let mut results = desk.events(run, "result");
    results.sort_by_key(|result| result["first"].as_u64());
    results
        .iter()
        .flat_map(|result| result["moves"].as_array().unwrap().iter().map(ToString::to_string))
        .collect()
}

#[test]
fn real_ranks_and_threads_play_the_games_of_their_emulation() {
    for game in ["{ size = 6 }", "{ name = 'go', size = 5 }", "{ name = 'connect4' }"] {
        let play = |player: &str, launcher: &str| {
            let desk = Desk::new(job(game, &format!("merge_period = 16, {player}")));
            desk.succeed(&format!("{launcher} gridrace run job.toml"));
            games(&desk, "job")
        };
        let emulated = play("emulate = true, threads = 6, playouts = 960", "");
        assert_eq!(emulated.len(), 4);
        assert_eq!(play("threads = 6, playouts = 960", ""), emulated);
        if cfg!(feature = "mpi") {
            assert_eq!(play("ranks = 3, threads = 2, playouts = 320", "mpirun -n 3"), emulated);
        }
        assert_ne!(play("emulate = true, threads = 5, playouts = 960", ""), emulated);
    }
}

#[cfg(feature = "mpi")]
#[test]
fn a_split_tree_finds_a_win_over_gtp_under_mpirun() {
    let desk = Desk::new("");
    desk.write("split.toml", "scheme = 'split'\nmerge_period = '2ms'");
    let line =
        "mpirun -n 3 gridrace gtp --game connect4 --agent split.toml --threads 1 --playouts 20000";
    // An open three wins, and it takes a search of three moves to see that.
    let answers =
        responses(&desk, line, "play b c\nplay w c\nplay b d\nplay w d\ngenmove b\nquit\n");
    assert!(["= B1", "= E1"].contains(&answers[4].as_str()), "{answers:?}");
}

/// The leader has one tree for both sides, and the other ranks one for each.
#[cfg(feature = "mpi")]
#[test]
fn one_engine_of_three_ranks_plays_both_sides_of_two_games_and_the_seed_fixes_them() {
    let desk = Desk::new("");
    desk.write("split.toml", "scheme = 'split'\nmerge_period = 20");
    let line = "mpirun -n 3 gridrace gtp --game nogo --size 5 --agent split.toml --threads 1 --playouts 500 --seed 1";
    let game = "clear_board\nplay b c3\nplay w a1\ngenmove b\ngenmove w\ngenmove b\ngenmove w\n";
    let answers = responses(&desk, line, &game.repeat(2));
    assert!(answers.iter().all(|answer| answer.starts_with('=')), "{answers:?}");
    assert_eq!(answers, responses(&desk, line, &game.repeat(2)));
}

#[test]
fn a_scaling_job_says_what_workers_are_worth_and_draws_it() {
    let desk = Desk::new(
        "kind = 'scaling'\ngame.size = 5\nagent.playouts = 25\n\
         scaling = { workers_are = 'emulated', workers = [1, 16], scheme = ['split'], against = 'worth', games = 200 }",
    );
    assert_has(&desk.succeed("gridrace run job.toml").stdout, "worth");
    let rows = &desk.summary("job")["rows"];
    let [low, value] = ["low", "value"].map(|key| number(&rows[1]["worth"][key]));
    assert!(rows[0]["worth"].is_null() && 2.0 < low && low <= value && value <= 16.0, "{rows:#}");
    assert_eq!(
        (&rows[1]["setup"], &rows[1]["against_sequential"]["games"]),
        (&"split/1".into(), &200.into())
    );
    desk.succeed("gridrace report runs/job --out report");
    assert_has(&desk.read("report/index.html"), "split/1 is worth most");
}
