//! Training models by self-play, and agents that have one.

use std::path::Path;

use serde_json::json;

use crate::support::*;

const SMALL: &str = "kind = 'train'\ngame.size = 4\n[train]\nlayers = 1\ngames = 256\nmax_generations = 6\nvalidation_games = 200";

/// With a stored run on 4x4 NoGo as `trained`.
fn with_a_model(job: &str) -> Desk {
    let desk = Desk::new(job);
    desk.copy_in(
        &Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/format-1/train"),
        "trained",
    );
    desk
}

#[cfg(feature = "mpi")]
#[test]
fn training_gains_and_gives_the_same_model_alone_and_on_three_ranks_through_kills() {
    let job = SMALL.replace("generations = 6", "generations = 16").replace("size = 4", "size = 5");
    let desk = Desk::new(format!("width = 64\nagent.playouts = 8\n{job}\nlearners = 6"));
    for _ in 0..3 {
        let (before, job) = (
            desk.events("job", "result").len(),
            desk.spawn("mpirun -n 3 gridrace run job.toml --threads 3"),
        );
        desk.await_results("job", before + 150);
        signal(coordinator(&desk, "job").unwrap(), rustix::process::Signal::KILL);
        finish(job);
    }
    desk.succeed("mpirun -n 3 gridrace run job.toml");
    desk.assert_as_if_alone(
        "env GRIDRACE_SIMD=avx2 gridrace run job.toml --threads 1",
        &["model.json", "agent.toml", "models/0008.json"],
    );
    let [summary, straight] = ["job", "straight"].map(|run| desk.summary(run));
    assert!(number(&summary["models"][0]["elo_low"]) > 0.0 && summary == straight, "{summary:#}");
    assert!(
        summary["model_generation"] == 16
            && desk.read("runs/job/models/0016.json") == desk.read("runs/job/model.json")
    );
    let accepted = number(&summary["models"][0]["generation"]);
    assert!(desk.path(&format!("runs/job/models/{accepted:04}.json")).exists());
    desk.succeed("gridrace report runs/job");
    assert_has(&desk.read("report/index.html"), "figures/strength-by-core-hours.pdf");
    desk.succeed("gridrace export runs/job --out games --games 4000");
    assert_has(&desk.read("games/game-004000.sgf"), "[model ");
}

#[test]
fn every_game_trains_on_boards_of_any_shape() {
    for game in ["nogo", "go", "hex", "connect4"] {
        for size in ["1", "2x5"] {
            let desk = Desk::new(format!(
                "kind = 'train'\ngame = {{ name = '{game}', size = '{size}' }}\ntrain = {{ games = 8, max_generations = 3, validation_games = 2 }}"
            ));
            desk.succeed("gridrace run job.toml");
            assert_eq!(desk.events("job", "train_generation")[2]["look"]["games"], 6);
        }
    }
}

#[test]
fn a_model_that_learns_nothing_never_replaces_the_one_before() {
    let desk = with_a_model(SMALL);
    desk.succeed("gridrace run job.toml --set agent.file=trained/agent.toml --set train.learning_rate=1e-6 --set train.layers=0");
    assert_eq!(
        (&desk.summary("job")["accepted"], desk.path("runs/job/model.json").exists()),
        (&json!(0), false)
    );
    desk.succeed("gridrace gtp --game nogo --size 4 --agent runs/job/agent.toml");
}

#[test]
fn priors_are_learned_from_records_before_any_game_is_played() {
    let desk =
        Desk::new(SMALL.replace("max_generations = 6", "max_games = 0\nrecords = 'games.sgf'"));
    desk.write("games.sgf", "(;SZ[4]RE[B+R];B[aa];W[dd];B[bb];W[cc])".repeat(1000));
    desk.succeed("gridrace run job.toml");
    let summary = desk.summary("job");
    assert!(
        summary["search_games"] == 0 && number(&summary["last_lesson"]["policy_loss"]) < 1.5,
        "{summary:#}"
    );
    desk.write("games.sgf", "(;SZ[4];B[aa];W[aa])(;SZ[5];B[aa])");
    assert_has(
        &desk.expect(2, "gridrace check job.toml --list --out other").stderr,
        "games.sgf: game 1: move 2",
    );
}

const GO: &str = "kind = 'train'\ngame = { name = 'go', size = 3, komi = 0.5 }\n[train]\nlayers = 0\ngames = 8\nvalidation_games = 2\n";

#[test]
fn odd_records_are_counted_once_and_a_run_that_stops_among_its_records_goes_on_the_same() {
    let desk = Desk::new(format!("{GO}records = 'games.sgf'\nmax_generations = 6"));
    let games = [
        "(;SZ[3]KM[0.5]RE[B+R];B[bb];W[aa])",
        "(;SZ[3]KM[0.5]RE[B+R];B[bb];W[bb])",
        "(;SZ[3]KM[0.5];B[bb];W[",
        "(;SZ[3]KM[7.5]RE[W+R];B[bb])",
        "(;SZ[3]KM[0.5];B[bb];W[aa];B[];W[])",
    ];
    desk.write("games.sgf", games.concat());
    let said = desk.succeed("gridrace run job.toml --set train.max_generations=2").stderr;
    assert_has(&said, "2 of 5 records were skipped; the first was game 2: move 2");
    assert_has(&said, "1 of 3 records taught only the priors, since their RE");
    assert_has(&said, "1 of 3 records taught only the priors, since their KM");
    assert_eq!(desk.summary("job")["last_lesson"]["positions"], 5);
    desk.succeed("gridrace run job.toml");
    desk.succeed("gridrace run job.toml --out runs/straight");
    assert_eq!(desk.summary("job")["last_lesson"], desk.summary("straight")["last_lesson"]);
    assert_eq!(desk.events("job", "train_records").len(), 1);
    assert_eq!(desk.summary("job")["search_games"], 16);

    // The log alone says what the records did, with or without their count.
    let log = desk.read("runs/straight/events/0001.jsonl");
    let lines = log.split_inclusive('\n').filter(|line| !line.contains("train_records"));
    desk.write("runs/straight/events/0001.jsonl", lines.collect::<String>());
    assert_has(
        &desk.succeed("gridrace run job.toml --out runs/straight").stderr,
        "finished already",
    );
}

#[test]
fn the_usual_budget_is_of_the_jobs_own_generations() {
    let desk = Desk::new(GO);
    desk.succeed("gridrace run job.toml");
    assert_eq!(desk.summary("job")["generations"], 64);
}

#[test]
fn damaged_weights_in_the_last_line_of_a_log_are_reported() {
    let desk = Desk::new(format!("{GO}max_generations = 2"));
    desk.succeed("gridrace run job.toml");
    let log = desk.read("runs/job/events/0001.jsonl");
    let (before, rest) = log.rsplit_once("\"weights\":\"").unwrap();
    let (weights, after) = rest.split_inclusive('\n').next().unwrap().split_once('"').unwrap();
    let unchecked = weights.split(' ').next().unwrap();
    for damaged in [&weights[400..], &format!("AAAA{}", &weights[4..]), &unchecked[400..]] {
        let log = format!("{before}\"weights\":\"{damaged}\"{after}");
        desk.write("runs/job/events/0001.jsonl", log);
        assert_has(&desk.expect(2, "gridrace run job.toml").stderr, "damaged");
    }
}

#[test]
fn a_model_whose_file_names_no_komi_has_that_of_its_run_or_else_the_usual_one() {
    let desk = Desk::new(
        "kind = 'match'\ngame = { name = 'go', komi = 0.5 }\nplayers = [{ model = 'go9-champion' }, {}]",
    );
    let check = "gridrace check job.toml --list";
    assert_has(&desk.expect(2, check).stderr, "for komi 7.5, not 0.5");
    desk.write("go.toml", format!("{GO}max_generations = 0"));
    desk.succeed("gridrace run go.toml");
    let model = include_str!("../../agents/go9-champion.json");
    for file in ["model.json", "runs/go/model.json", "runs/go/inputs/agent.model.json"] {
        desk.write(file, model);
        let code = if file.starts_with("runs") { 0 } else { 2 };
        desk.expect(code, &format!("{check} --set players.0.model={file}"));
    }
}

#[test]
fn a_validation_has_varied_openings_and_a_starting_agent_whose_playouts_suit_the_board() {
    let desk = Desk::new(
        "kind = 'train'\ngame = { name = 'hex', size = 3 }\ntrain = { games = 8, random_moves = 0, max_generations = 1, validation_games = 2 }",
    );
    let said = desk.succeed("gridrace run job.toml").stdout;
    let terms = &desk.events("job", "train_terms")[0];
    assert_eq!((&terms["random_moves"], &terms["playouts"]), (&json!(2), &json!(2451)));
    assert!(!said.contains("equal"), "{said}");
}

#[test]
fn a_stored_training_run_goes_on_and_gtp_shows_its_models_priors() {
    let desk = with_a_model("");
    let first = desk.read("trained/model.json");
    desk.succeed("gridrace run trained/job.toml --out trained --set train.validation_games=20");
    assert_eq!(desk.read("trained/model.json"), first);
    let line =
        "gridrace gtp --game nogo --size 4 --agent trained/agent.toml --threads 1 --playouts";
    let priors = |playouts: u32| {
        let info =
            responses(&desk, &format!("{line} {playouts}"), "lz-genmove_analyze b 100\n").remove(0);
        let field =
            |info: &str, name: &str| Some(info.split_once(name)?.1.split(' ').next()?.to_owned());
        Vec::from_iter(
            info.split("info").filter_map(|info| field(info, "move ").zip(field(info, "prior "))),
        )
    };
    let (few, many) = (priors(5), priors(300));
    assert!(!few.is_empty() && few.iter().all(|prior| many.contains(prior)), "{few:?} {many:?}");
    assert!(responses(&desk, &format!("{line} 9"), "boardsize 6\n")[0].starts_with("? "));
}

#[test]
fn the_other_kinds_keep_an_agents_model_in_what_they_make() {
    for (kind, keys) in [
        ("rbgp", "max_games = 200"),
        ("rbgp", "max_games = 200, method = 'screen', screen.round_games = 32"),
        ("coevolve", "max_games = 400"),
        ("book", "max_games = 200"),
        (
            "tune",
            "max_generations = 1, lambda = 4, games = 8, parameters = [{ key = 'cpuct', min = 0.1, max = 2 }]",
        ),
    ] {
        let desk = with_a_model(&format!(
            "kind = '{kind}'\ngame.size = 4\nagent.file = 'trained/agent.toml'\n{kind} = {{ validation_games = 4, {keys} }}"
        ));
        desk.succeed("gridrace run job.toml");
        assert_has(&desk.read("runs/job/agent.toml"), "model = \"inputs/agent.model.json\"");
        assert_eq!(desk.read("runs/job/inputs/agent.model.json"), desk.read("trained/model.json"));
    }
}

#[test]
fn a_models_games_differ_from_seed_to_seed_with_no_random_opening() {
    let player = "{ agent = 'nogo9-champion', playouts = 16, mixing = 0.0 }";
    let desk =
        Desk::new(format!("kind = 'match'\nmatch.games = 100\nplayers = [{player}, {player}]"));
    desk.succeed("gridrace run job.toml");
    let results = desk.events("job", "result");
    let different_games = |moves: usize| {
        let games = results.iter().flat_map(|result| result["moves"].as_array().unwrap());
        let starts =
            games.map(|game| Vec::from_iter(game.as_str().unwrap().split(' ').take(moves)));
        std::collections::HashSet::<_>::from_iter(starts).len()
    };
    // The two games of a pair share a seed.
    assert_eq!(different_games(81), 50);
    assert!(different_games(20) >= 45, "{}", different_games(20));
}

#[test]
fn playouts_make_up_for_a_models_value_when_they_are_mixed_with_it() {
    let desk = with_a_model(
        "kind = 'match'\ngame.size = 4\nmatch = { games = 400, random_moves = 2 }\nplayers = [{ agent = 'trained/agent.toml', playouts = 20, mixing = 0.8 }, { agent = 'trained/agent.toml', playouts = 20 }]",
    );
    desk.succeed("gridrace run job.toml");
    assert!(
        number(&desk.summary("job")["players"][0]["score"]) > 0.55,
        "{:#}",
        desk.summary("job")
    );
    assert_has(
        &desk.expect(2, "gridrace check job.toml --set players.0.mixing=2 --out other").stderr,
        "mixing",
    );
}

#[test]
fn a_pattern_changes_a_models_priors_and_every_scheme_searches_with_them() {
    let edges = "patterns = [{ weight = -200, diagram = '#*' }]";
    let desk = with_a_model(&format!(
        "kind = 'match'\ngame.size = 4\nmatch.games = 40\nplayers = [{{ agent = 'trained/agent.toml', playouts = 1, {edges} }}, {{ playouts = 1 }}]"
    ));
    desk.succeed("gridrace run job.toml");
    let first_move =
        |result: serde_json::Value| result["moves"][0].as_str().unwrap()[..2].to_owned();
    assert!(
        desk.events("job", "result")
            .into_iter()
            .map(first_move)
            .all(|mv| "B2 B3 C2 C3".contains(&mv))
    );
    let set = "gridrace run job.toml --set players.0.patterns=[] --set players.0.playouts=200 --set players.0.threads=2";
    for scheme in ["tree", "root", "split", "leaf"] {
        desk.succeed(&format!("{set} --set players.0.scheme={scheme} --set players.0.merge_period=10 --out runs/{scheme}"));
        assert!(number(&desk.summary(scheme)["players"][0]["score"]) > 0.85, "{scheme}");
    }
    assert_has(
        &desk.expect(2, "gridrace run job.toml --set game.size=5 --out five").stderr,
        "for a board of size 4, not 5",
    );
}

#[test]
fn check_counts_a_models_games_and_lessons_though_a_new_run_begins_without_them() {
    let desk = Desk::new(
        "kind = 'train'\ngame.size = 5\ntrain = { max_generations = 12, games = 128, validation_games = 2 }",
    );
    let prediction: serde_json::Value =
        desk.succeed("gridrace check job.toml --cores 1 --json").stdout.parse().unwrap();
    assert!(
        number(&prediction["efficiency"]) > 0.5 && number(&prediction["hours"]) > 0.0,
        "{prediction}"
    );
}

#[test]
fn a_run_starts_from_a_smaller_model_of_a_smaller_board_and_a_match_rates_its_checkpoints() {
    let desk = with_a_model(
        "kind = 'train'\ngame.size = 5\nagent = { model = 'trained/model.json', playouts = 8 }\ntrain = { games = 16, layers = 1, channels = 48, max_generations = 0, validation_games = 2 }",
    );
    desk.succeed("gridrace run job.toml");
    desk.succeed("gridrace gtp --game nogo --size 5 --agent runs/job/agent.toml");
    desk.succeed("gridrace run job.toml --set train.max_generations=16");
    let model: serde_json::Value = desk.read("runs/job/models/0016.json").parse().unwrap();
    assert_eq!(
        [&model["size"], &model["layers"], &model["channels"]],
        [&json!("5"), &json!(1), &json!(48)]
    );
    for (change, cause) in [
        ("channels=16", "at least the 32 of the agent's model"),
        ("channels=40", "a multiple of 16"),
    ] {
        assert_has(
            &desk
                .expect(2, &format!("gridrace check job.toml --out other --set train.{change}"))
                .stderr,
            cause,
        );
    }

    desk.write("rate.toml", "kind = 'match'\ngame.size = 5\nmatch = { games = 4, random_moves = 2 }\nplayers = [{ model = 'runs/job/models', playouts = 4 }]");
    desk.succeed("gridrace run rate.toml");
    let players = desk.summary("rate")["players"].to_string();
    assert!(players.contains("generation 8") && players.contains("generation 16"), "{players}");
}
