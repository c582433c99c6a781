//! `gridrace solve`, and the job kinds and the player that rest on the same searches.

use crate::support::{Desk, assert_has, number};

const PUZZLE: &str = "1 5 2 3 4 6 0 7 8 9 10 11 12 13 14 15";
/// Its shortest solution takes a search of many thousand nodes.
const HARDER: &str = "15 14 0 4 11 1 6 13 7 5 8 9 3 2 10 12";

fn answers(line: &str, input: &str) -> String {
    let output = Desk::new("").feed(&format!("gridrace solve {line}"), input);
    assert_eq!(output.code, Some(0), "{}", output.stderr);
    output.stdout
}

#[test]
fn each_case_gets_a_line_that_ends_with_its_answer() {
    assert_eq!(answers("connect4", "4455\n\n1212121\n"), "4455 18\n1212121 -18\n");
    assert_eq!(answers("nogo --all-moves", "1x3\n1x4\n"), "1x3 wins:B1 first\n1x4 wins: second\n");
    assert_eq!(answers("hex --threads 3", "3x3\n3x3 a1\n"), "3x3 first\n3x3 a1 second\n");
    assert_eq!(answers("puzzle --moves", PUZZLE), format!("{PUZZLE} LUL 3\n"));
    let late = "2252576253462244111563365343671351441";
    assert_eq!(answers("connect4 --all-moves", late), format!("{late} - - - - - -1 -2 -1\n"));
}

#[test]
fn files_as_people_save_them_and_earlier_output_read_the_same() {
    let saved = format!("\u{feff}# puzzles\r\n\r\n{},3\r\n", PUZZLE.replace(' ', ", "));
    assert_eq!(answers("puzzle", &saved), answers("puzzle", PUZZLE));
    assert_eq!(answers("NoGo", "2X3\tb1 First\r\n"), answers("nogo", "2x3 B1"));
}

#[test]
fn a_bad_line_is_refused_by_its_number_before_any_is_solved() {
    for (subject, input, cause) in [
        (
            "puzzle",
            format!("{PUZZLE}\n0 2 1 3 4 5 6 7 8 9 10 11 12 13 14 15"),
            "stdin:2: this puzzle is unsolvable",
        ),
        ("connect4", "44 53".into(), "stdin:1: write the columns with nothing between them"),
        ("puzzle", "1 2 3".into(), "stdin:1: a puzzle has 16 tiles"),
        ("puzzle", PUZZLE.replace("15", "14"), "tile 15 is missing"),
        ("connect4", "-\n\n448".into(), "stdin:3: move 3 is `8`"),
        ("connect4", "1111111".into(), "move 7 is in a full column"),
        ("connect4", "12121212".into(), "move 8 comes after the game is won"),
        ("nogo", "1x2 A1 B1".into(), "stdin:1: move 2: B1 is illegal"),
        ("hex", "7x7".into(), "the limit is 40"),
    ] {
        let output = Desk::new("").feed(&format!("gridrace solve {subject}"), &input);
        assert_eq!((output.code, output.stdout.as_str()), (Some(2), ""), "{input}");
        assert_has(&output.stderr, cause);
    }
}

#[test]
fn past_the_memory_cap_the_length_is_the_same_and_it_says_so() {
    let output = Desk::new("").feed("gridrace solve puzzle --memory-mb 1 --agents 8", HARDER);
    assert_has(&output.stderr, "IDA* went on");
    assert_eq!(output.stdout, answers("puzzle --method plain", HARDER));
}

#[cfg(feature = "mpi")]
#[test]
fn agents_on_several_ranks_give_the_same_lengths_and_a_bad_line_ends_them_all() {
    let (desk, cases) = (Desk::new(""), format!("{HARDER}\n{PUZZLE}\n{HARDER}\n"));
    desk.write("cases.txt", &cases);
    assert_eq!(
        desk.succeed("mpirun -n 3 gridrace solve puzzle cases.txt").stdout,
        answers("puzzle", &cases)
    );
    desk.write("bad.txt", "1 2 3");
    assert_has(&desk.expect(2, "mpirun -n 2 gridrace solve puzzle bad.txt").stderr, "bad.txt:1:");
}

#[test]
fn the_database_is_built_once_and_again_if_its_file_is_damaged() {
    let desk = Desk::new("");
    desk.write("cases.txt", PUZZLE);
    let builds = || {
        desk.succeed("env GRIDRACE_CACHE=cache gridrace solve puzzle cases.txt")
            .stderr
            .contains("building")
    };
    assert!(builds() && !builds());
    let whole = std::fs::read(desk.path("cache/puzzle-6-6-3.v1")).unwrap();
    desk.write("cache/puzzle-6-6-3.v1", [&[9], &whole[1..]].concat());
    assert!(builds());
    assert!(std::fs::read(desk.path("cache/puzzle-6-6-3.v1")).unwrap() == whole);
}

#[test]
fn a_minimax_job_gives_states_and_times_by_order_depth_and_threads() {
    let desk = Desk::new(
        "kind = 'minimax'\n[minimax]\ndepth = [3, 5]\nthreads = [1, 3]\nkeys = 1000\nruns = 1",
    );
    desk.succeed("gridrace run job.toml");
    let summary = desk.summary("job");
    let states: Vec<_> =
        summary["searches"].as_array().unwrap().iter().map(|row| number(&row["states"])).collect();
    assert_eq!(states, [294.0, 294.0, 5677.0, 5677.0].repeat(2));
    assert!(number(&summary["tables"][1]["ratio"]) > 0.0);
}

#[test]
fn deeper_minimax_wins_a_match_and_plays_only_connect_four() {
    let desk = Desk::new(
        "kind = 'match'\ngame.name = 'connect4'\nmatch.games = 40\nmatch.random_moves = 2\nplayers = [{ minimax = 5 }, { minimax = 1 }]",
    );
    desk.succeed("gridrace run job.toml");
    assert!(number(&desk.summary("job")["players"][0]["low"]) > 0.6);
    assert_has(
        &desk.expect(2, "gridrace run job.toml --out other --set game.name=hex").stderr,
        "plays only connect4",
    );
}

#[test]
fn an_astar_job_counts_the_same_on_any_threads_and_when_extended() {
    let desk = Desk::new(
        "kind = 'astar'\n[astar]\nlengths = [36, 39]\ninstances = 3\nagents = [1, 4]\nrepeats = 3",
    );
    desk.succeed("gridrace run job.toml --threads 3");
    desk.succeed("gridrace run job.toml --threads 1 --out runs/other --set astar.instances=1");
    desk.succeed("gridrace run job.toml --threads 1 --out runs/other");
    let summary = desk.summary("job");
    assert_eq!(summary, desk.summary("other"));
    assert_eq!((number(&summary["games"]), number(&summary["ratios"][3]["instances"])), (6.0, 6.0));
}
