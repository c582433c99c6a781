//! Job and agent files as people write them.

use crate::support::*;

#[test]
fn a_fault_is_named_with_its_line_and_nothing_is_written() {
    for (good, bad, message) in [
        (
            "lambda",
            "lamda",
            "job.toml:12:1: rbgp.lamda: unknown key `lamda`; did you mean `lambda`?\n   12 | lamda = 8",
        ),
        ("[rbgp]", "[rgbp]", "job.toml:11:2: rgbp: unknown key `rgbp`; did you mean `rbgp`?"),
        (
            "kind = \"rbgp\"",
            "kind = \"macth\"",
            "job.toml:1:1: kind: unknown value `macth`; did you mean `match`?",
        ),
        ("kind = \"rbgp\"", "", "job.toml: missing key `kind`; the choices are rbgp, match"),
        ("lambda = 8", "lambda = 0", "job.toml:12:1: rbgp.lambda: must be from 1 to 10000, not 0"),
        ("lambda = 8", "delta = nan", "job.toml:12:1: rbgp.delta: must be from"),
        ("lambda = 8", "lambda = ", "job.toml:12:10: "),
        ("lambda = 8", "bound = 'hoefding'", "did you mean `hoeffding`?"),
        (
            "lambda = 8",
            "max_time = 60",
            "job.toml:12:1: rbgp.max_time: `60` is not a time with a unit",
        ),
        ("lambda = 8", "lambda = 8\nLambda = 9", "rbgp.lambda: is given twice"),
        (
            "lambda = 8",
            "candidates = [{weight = 1, diagram = 'X.'}]",
            "job.toml:12:28: rbgp.candidates.0.diagram: a diagram marks one move",
        ),
        ("games = 400", "games = 401", "job.toml:14:1: rbgp.validation_games: must be even"),
        ("playouts = 20", "playouts = -5", "job.toml:9:1: agent.playouts: expected a whole number"),
        (
            "playouts = 20",
            "playouts = 20\ntime = '1s'",
            "job.toml:10:1: agent.time: give `playouts` or `time`, not both",
        ),
        ("playouts = 20", "file = 'gone.toml'", "job.toml:9:1: agent.file: cannot read gone.toml"),
        ("playouts = 20", "time = '1s'\nranks = 2", "use `mpirun -n 2`"),
        ("size = 6", "size = 20", "job.toml:6:1: game.size: a board has 1 to 19 rows and columns"),
        ("seed = 3", "format = 3", "job.toml:2:1: format: this gridrace reads formats up to 2"),
    ] {
        let desk = Desk::new(SMALL_RACE.replace(good, bad));
        assert_has(&desk.expect(2, "gridrace run job.toml").stderr, message);
        assert!(!desk.path("runs").exists());
    }
}

#[test]
fn a_fault_in_a_flag_or_an_agent_file_is_blamed_there() {
    let desk = Desk::new(SMALL_MATCH);
    desk.write("agent.toml", "playouts = 5\nexploraton = 1\n");
    desk.write("empty.toml", "");
    for (flag, message) in [
        ("players.0.agent=empty.toml", "empty.toml: this agent file is empty"),
        (
            "match.game=2",
            "--set match.game=2: match.game: unknown key `game`; did you mean `games`?",
        ),
        ("players.2.playouts=1", "`2` is not an index in a list of 2"),
        ("players.1.name=strong", "two players have this name"),
        ("seed=[[[[[[[[[[[1]]]]]]]]]]]", "the limit is 10 levels of brackets"),
        ("seed", "--set seed: write KEY=VALUE"),
        (
            "players.0.agent=agent.toml",
            "agent.toml:2:1: exploraton: unknown key `exploraton`; did you mean `exploration`?",
        ),
    ] {
        assert_has(&desk.expect(2, &format!("gridrace run job.toml --set {flag}")).stderr, message);
    }
}

#[test]
fn files_that_are_too_large_too_deep_or_not_text_are_refused() {
    for (job, message) in [
        (vec![b' '; 9 << 20], "larger than the limit of 8 MB"),
        (
            format!("kind = {}", "[".repeat(100_000)).into_bytes(),
            "job.toml:1:18: the limit is 10 levels",
        ),
        (
            format!("seed = [{}]", "{a.b=1},".repeat(250_000)).into_bytes(),
            "600000 keys and list items",
        ),
        (b"kind = 'match'\n# caf\xe9".to_vec(), "job.toml:2: this is not UTF-8"),
    ] {
        assert_has(&Desk::new(job).expect(2, "gridrace run job.toml").stderr, message);
    }
}

/// Under a cap of 2 GB.
#[track_caller]
fn assert_refused_briefly(desk: &Desk, arguments: &str, message: &str) {
    desk.write("capped", "ulimit -v 2000000 && exec \"$@\"");
    let error = desk.expect(2, &format!("sh capped gridrace {arguments}")).stderr;
    assert!(error.len() < 5000, "{} bytes: {error:.200}", error.len());
    assert_has(&error, message);
}

#[test]
fn a_long_word_or_list_is_not_echoed_whole() {
    let (word, desk) = ("x".repeat(50_000), Desk::new(SMALL_MATCH));
    desk.write("key.toml", format!("{word} = 1\n{SMALL_MATCH}"));
    desk.write("list.toml", SMALL_MATCH.replace("size = 5", &format!("size = {:?}", [1; 20_000])));
    desk.write("cases", &word);
    for (arguments, message) in [
        ("run key.toml", "x: unknown key `x"),
        ("run list.toml", "is not a size"),
        (&format!("run job.toml --set seed={word}"), "seed: expected a whole number"),
        (&format!("run job.toml --walltime {word}"), "is not a time with a unit"),
        ("solve nogo cases", "cases:1: `x"),
    ] {
        assert_refused_briefly(&desk, arguments, message);
    }
}

#[test]
fn a_sweep_that_would_fill_the_memory_is_refused() {
    let seeds = format!("seed = {:?}", Vec::from_iter(0..10_000));
    for (sweep, message) in [
        (format!("{seeds}\ngame.name = ['{}']", "x".repeat(300_000)), "limit of 128 MB"),
        (format!("'{}' = [1]", "a.".repeat(100_000)), "no key is this long"),
        ((0..200).map(|key| format!("k{key} = [1]\n")).collect(), "the limit is 100 keys"),
    ] {
        let desk = Desk::new(format!("{SMALL_MATCH}[sweep]\n{sweep}"));
        assert_refused_briefly(&desk, "run job.toml", message);
    }
}

#[test]
fn a_book_or_a_matrix_that_would_fill_the_memory_is_refused() {
    let desk = Desk::new(format!("{SMALL_MATCH}book = 'b.json'"));
    desk.write("b.json", format!("{{\"format\": 1, \"size\": [{}1]}}", "1,".repeat(1000)));
    assert_refused_briefly(&desk, "run job.toml", "b.json: `[1,1,1,1,1,1,1,1,1,1…` is not a size");
    desk.write("job.toml", "kind = 'fictitious-play'\nmatrix.file = 'm.csv'");
    for (text, message) in [
        (",".repeat(120 << 20), "m.csv:1: the limit is 32 MB a row"),
        ("1,".repeat(4_200_001), "m.csv:1: the limits are 4200000 cells"),
        ("1\n".repeat(600_000), "m.csv:500001: the limits are"),
    ] {
        desk.write("m.csv", text);
        assert_refused_briefly(&desk, "run job.toml", message);
    }
}

#[test]
fn a_file_saved_or_typed_another_way_is_the_same_job() {
    let desk = Desk::new(SMALL_MATCH);
    let retyped = SMALL_MATCH
        .replace("\"match\"", "'Match'")
        .replace("[game]", "[GAME]\nName = 'NoGo'")
        .replace("size = 5", "size = '5 x 5'");
    desk.write("retyped.toml", format!("\u{feff}\n\n{retyped}").replace('\n', "\r\n"));
    desk.succeed("gridrace run job.toml");
    desk.succeed("gridrace run retyped.toml");
    assert_eq!(desk.read("runs/job/job.toml"), desk.read("runs/retyped/job.toml"));
}

#[test]
fn a_directory_of_other_files_is_not_overwritten() {
    let job = format!("format = 1\n{SMALL_MATCH}");
    let desk = Desk::new(&job);
    assert_has(
        &desk.expect(2, "gridrace run job.toml --out .").stderr,
        "would overwrite its job.toml",
    );
    assert_eq!(desk.read("job.toml"), job);
}
