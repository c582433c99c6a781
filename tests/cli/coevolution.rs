//! The job kinds `coevolve`, `book` and `tune`.

use serde_json::{Value, json};

use crate::support::*;

const COEVOLVE: &str = include_str!("../../jobs/coevolve.toml");
const BOOK: &str = r#"kind = "book"
[game]
size = 4
[agent]
playouts = 50
[book]
depth = 12
max_generations = 300
validation_games = 4000
# lines = "expert.sgf"
"#;
const TUNE: &str = include_str!("../../jobs/tune.toml");

#[track_caller]
fn assert_beats_its_start(summary: &Value) {
    assert!(
        summary["finished"] == true && number(&summary["validation"]["low"]) > 0.5,
        "{:#}",
        summary["validation"]
    );
}

#[test]
fn the_coevolved_agent_beats_its_start_and_its_mixture_is_an_equilibrium() {
    let desk = Desk::new(COEVOLVE);
    desk.succeed("gridrace run job.toml --set coevolve.max_rounds=3 --set agent.playouts=20 --set coevolve.lambda=8 --set coevolve.validation_games=600");
    let summary = desk.summary("job");
    assert_beats_its_start(&summary);
    let (mixture, matrix) =
        (summary["mixture"].as_array().unwrap(), summary["matrix"].as_array().unwrap());
    for row in matrix {
        let scores =
            row.as_array().unwrap().iter().map(|entry| entry["score"].as_f64().unwrap_or(0.5));
        assert!(
            scores.zip(mixture).map(|(score, weight)| score * number(weight)).sum::<f64>() < 0.51
        );
    }
    assert_eq!((matrix.len(), summary["edges"].as_array().unwrap().len()), (4, 3));
    assert_eq!(matrix[1][0]["score"], summary["edges"][0]["score"]);
    assert_eq!(
        desk.read("runs/job/agent.toml"),
        desk.read(&format!("runs/job/member-{}.toml", summary["agent"]))
    );
    assert!(number(&summary["mixture_validation"]["low"]) > 0.5, "{summary:#}");
    let games = |series: &str| {
        let results = desk.events("job", "result");
        let own =
            results.iter().filter(|result| result["series"].as_str().unwrap().starts_with(series));
        own.map(|result| result["results"].as_str().unwrap().len() as f64).sum::<f64>()
    };
    assert_eq!(
        (games("x1m0"), &summary["exploitability"]["mixture"]["games"]),
        (600.0, &json!(600))
    );
    assert_eq!(number(&summary["games"]), number(&summary["search_games"]) + 600.0 + games("x"));
    let written: toml::Table = desk.read("runs/job/mixture.toml").parse().unwrap();
    let weights = written["mixture"]
        .as_array()
        .unwrap()
        .iter()
        .map(|member| member["weight"].as_float().unwrap());
    assert!(weights.eq(mixture.iter().map(number).filter(|&weight| weight > 0.0)));
}

#[test]
fn an_agent_with_its_book_beats_itself_and_plays_from_it_in_matches_and_over_gtp() {
    let desk = Desk::new(BOOK);
    desk.succeed("gridrace run job.toml --set book.max_generations=20 --set agent.playouts=10");
    let summary = desk.summary("job");
    assert_beats_its_start(&summary);
    let main_line: Vec<_> = summary["main_line"].as_str().unwrap().split(' ').collect();
    for flag in ["--agent runs/job/agent.toml", "--book runs/job/book.json"] {
        let moves = responses(
            &desk,
            &format!("gridrace gtp --game nogo --size 4 --playouts 1 {flag}"),
            "genmove b\ngenmove w\nboardsize 5\ngenmove b\n",
        );
        assert_eq!(moves[..2], [0, 1].map(|ply| format!("= {}", main_line[ply])));
        assert!(moves[3].starts_with("= "));
    }

    desk.write(
        "match.toml",
        SMALL_MATCH
            .replace("size = 5", "size = 4")
            .replace("playouts = 200", "agent = 'runs/job/agent.toml'"),
    );
    assert_has(
        &desk.expect(2, "gridrace run match.toml --set game.size=6").stderr,
        "this book is for size 4, not size 6",
    );
    desk.succeed("gridrace run match.toml --set match.games=2");
    assert_eq!(desk.read("runs/match/inputs/players.0.book.json"), desk.read("runs/job/book.json"));
    desk.write("runs/job/book.json", desk.read("runs/job/book.json") + " ");
    assert_has(&desk.expect(2, "gridrace run match.toml").stderr, "book.json has changed");
    std::fs::remove_dir_all(desk.path("runs/job")).unwrap();
    desk.succeed("gridrace run match.toml");
    for result in desk.events("match", "result") {
        assert!(result["moves"][0].as_str().unwrap().starts_with(main_line[0]));
    }
}

#[test]
fn long_searches_alone_make_a_book_that_gains_on_7x7_and_it_is_the_same_on_any_threads() {
    let desk = Desk::new(include_str!("../../jobs/book.toml"));
    let keys = "--set book.lambda=1 --set book.searches=48 --set book.validation_games=1000";
    desk.succeed(&format!("gridrace run job.toml --threads 3 {keys} --set book.max_generations=3"));
    let line = format!("gridrace run job.toml --threads 1 {keys} --set book.max_generations=10");
    desk.succeed(&line);
    desk.assert_as_if_alone(&line, &["book.json", "book.sgf"]);
    let summary = desk.summary("straight");
    assert!(
        summary["search_games"] == 20 && number(&summary["validation"]["low"]) > 0.55,
        "{summary:#}"
    );
    assert_has(&desk.read("runs/job/book.sgf"), "A long search chose it");
    // The start is the only position to search at first.
    assert_eq!(desk.events("job", "book_generation")[0]["searches"][0][0], "");
}

#[test]
fn a_book_begins_from_every_variation_of_an_experts_file_and_of_its_own_export() {
    let desk = Desk::new(
        BOOK.replace("size = 4", "size = 5")
            .replace("# lines", "lines")
            .replace("= 300", "= 0")
            .replace("= 4000", "= 2"),
    );
    desk.write(
        "expert.sgf",
        "(;SZ[5];B[bb](;W[dd];B[db])(;W[cc];B[aa]))\n(;SZ[5];B[dd];W[cc];B[ee];W[ed])",
    );
    desk.succeed("gridrace run job.toml");
    // The second game is a reflection of the first one's second variation, and one move longer.
    assert_eq!(
        (&desk.summary("job")["positions"], &desk.summary("job")["book_moves"]),
        (&json!(5), &json!(5))
    );
    let answers = responses(
        &desk,
        "gridrace gtp --game nogo --size 5 --agent runs/job/agent.toml",
        "play b B2\nplay w C3\ngenmove b\n",
    );
    assert_eq!(answers[2], "= A1");

    desk.succeed("gridrace export runs/job --out games");
    desk.succeed("gridrace run job.toml --out runs/again --set book.lines=games/book.sgf");
    assert_eq!(desk.summary("again")["positions"], 5);
    desk.write("expert.sgf", "(;SZ[5];B[bb](;W[dd])(;W[bb]))");
    assert_has(
        &desk.expect(2, "gridrace run job.toml --out runs/bad").stderr,
        "expert.sgf: variation 2: move 2: B4 is illegal",
    );
}

#[test]
fn tuning_recovers_from_bad_settings() {
    let desk = Desk::new(TUNE);
    for method in ["emna", "self-adaptive"] {
        desk.succeed(&format!("gridrace run job.toml --out runs/{method} --set tune.method={method} --set tune.max_generations=3 --set tune.lambda=12 --set agent.playouts=40 --set tune.validation_games=200"));
        let summary = desk.summary(method);
        assert_beats_its_start(&summary);
        assert_has(
            &desk.read(&format!("runs/{method}/agent.toml")),
            &format!("weight = {}", summary["parameters"]["patterns.0.weight"]),
        );
    }
    for (flag, message) in [
        (
            "tune.parameters.0.key=explore",
            "the agent has no number `explore`; the choices are playouts, exploration",
        ),
        ("tune.parameters.0.max=500", "exploration must be from 0 to 100"),
        ("tune.parameters.0.max=1", "start: must be from 0 to 1, not 2"),
        ("tune.parameters.0.log=true", "must be above 0 on a log scale"),
        ("tune.objective=sphere", "a test function plays no games"),
    ] {
        assert_has(&desk.expect(2, &format!("gridrace run job.toml --set {flag}")).stderr, message);
    }
}

#[test]
fn an_outside_engines_arguments_are_tuned() {
    let command = json!([GRIDRACE, "gtp", "--game", "nogo", "--threads", "1", "--playouts={n}"]);
    let desk = Desk::new(format!(
        "kind = 'tune'\ngame.size = 5\nagent.command = {command}\nopponent.playouts = 30\n[tune]\nlambda = 8\ngames = 8\nmax_generations = 3\n\
         validation_games = 60\nparameters = [{{ key = 'n', min = 1, max = 400, start = 1, integer = true }}]"
    ));
    desk.succeed("gridrace run job.toml");
    let summary = desk.summary("job");
    assert_beats_its_start(&summary);
    assert_eq!(summary["command"][6], format!("--playouts={}", summary["parameters"]["n"]));
}

#[test]
fn a_test_function_is_minimised_and_a_walltime_still_stops_it() {
    let desk = Desk::new(
        "kind = 'tune'\n[tune]\nobjective = 'Sphere'\ndimension = 3\nlambda = 200\nnoise = 1e-9",
    );
    desk.succeed("gridrace run job.toml");
    assert!(number(&desk.summary("job")["value"]) < 1e-6);
    desk.expect(99, "gridrace run job.toml --set tune.max_generations=none --walltime 1s");
}

/// Stopped early and extended on other ranks, each kind ends as it does in one go.
#[test]
fn each_kind_runs_on_go_and_gives_one_answer_however_it_is_run() {
    let launcher = if cfg!(feature = "mpi") { "mpirun -n 3" } else { "" };
    for (job, kind, budget, sizes) in [
        (COEVOLVE, "coevolve", "max_rounds", "lambda=3 first_look=4 matrix_games=4"),
        (BOOK, "book", "max_generations", "lambda=20 min_games=2"),
        (TUNE, "tune", "max_generations", "lambda=4 games=4"),
    ] {
        let desk = Desk::new(job);
        let sizes: String = sizes.split(' ').map(|size| format!(" --set {kind}.{size}")).collect();
        let run = format!(
            "gridrace run job.toml --set game.name=go --set game.size=4 --set agent.playouts=4 --set {kind}.validation_games=8 {sizes} --set {kind}.{budget}"
        );
        desk.succeed(&format!("{run}=3 --out runs/straight --threads 1"));
        desk.succeed(&format!("{run}=1"));
        desk.succeed(&format!("{launcher} {run}=3"));
        let [mut extended, straight] = ["job", "straight"].map(|run| desk.summary(run));
        let assessed = |run: &str| {
            let steps = ["response_stage", "assessment"]
                .into_iter()
                .flat_map(|event| desk.events(run, event));
            steps.map(|step| number(&step["batch_games"])).sum::<f64>()
        };
        assert_eq!(
            (&extended["validation"]["round"], number(&extended["games"]) - assessed("job")),
            (&json!(2), number(&straight["games"]) - assessed("straight") + 8.0)
        );
        for field in ["validation", "games", "mixture_validation", "exploitability"] {
            extended.get_mut(field).into_iter().for_each(|value| *value = straight[field].clone());
        }
        assert_eq!(extended, straight);
        assert_has(
            &desk.succeed("gridrace export runs/straight --out games --games all").stdout,
            &format!("{} SGF files", straight["games"]),
        );
    }
}
