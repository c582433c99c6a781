//! `rbgp.method = "mine"`.

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::{Desk, assert_has, finish, number, rows, signal};

const MINE: &str = r#"kind = "rbgp"
game.size = 5
agent.playouts = 20
[rbgp]
method = "mine"
max_generations = 2
milestone_games = 64
validation_games = 200
mine = { teacher_games = 96, teacher_playouts = 200, sift_games = 32 }
"#;

fn assert_gains(summary: &Value) {
    assert!(number(&summary["validation"]["low"]) > 0.5, "{summary:#}");
}

#[test]
fn mining_makes_a_stronger_agent_the_same_on_any_threads_and_when_extended() {
    let desk = Desk::new(MINE);
    desk.succeed("gridrace run job.toml --threads 1 --set rbgp.max_generations=1");
    desk.succeed("gridrace run job.toml --threads 1");
    desk.assert_as_if_alone("gridrace run job.toml --threads 3", &["agent.toml"]);
    let summary = desk.summary("straight");
    assert_gains(&summary);
    assert_eq!(summary["teacher_games"], 96 + 192);
    let column = |key| {
        Vec::from_iter(
            summary["validations"].as_array().unwrap().iter().map(|own| own[key].clone()),
        )
    };
    assert_eq!(
        json!([column("playouts"), column("games")]),
        json!([[20, 2, 6, 100], [200, 200, 200, 40]])
    );
    assert_eq!(number(&summary["games"]), number(&summary["search_games"]) + 640.0 + 200.0);
    assert!(
        summary["equal_time"]["cpu_seconds"]
            .as_array()
            .unwrap()
            .iter()
            .all(|time| number(time) > 0.0)
    );

    desk.succeed("gridrace report runs/straight");
    let drawn =
        ["", "-2"].map(|end| rows(&desk, &format!("report/figures/patterns{end}.csv"))).concat();
    assert_eq!(drawn.len(), summary["patterns"].as_array().unwrap().len());
    assert!(
        drawn
            .iter()
            .all(|row| row["share"].parse::<f64>().unwrap() > 0.0 && !row["moves"].is_empty())
    );
    assert_eq!(rows(&desk, "report/figures/strength-by-budget.csv").len(), 5);
    let exported =
        desk.succeed("gridrace export runs/straight --out games --games 50,130,620").stdout;
    assert_has(&exported, &format!("a table of {} games and 3 SGF files", summary["games"]));
}

#[test]
fn a_wide_run_that_is_killed_again_and_again_gives_the_same_agent() {
    let desk = Desk::new(format!("width = 2\n{MINE}"));
    // In the teacher's games, around the fit, in the sift and in the next generation.
    for results in [1, 3, 4, 9, 20] {
        let child = desk.spawn("gridrace run job.toml --threads 2");
        desk.await_results("job", results);
        signal(child.id(), Signal::KILL);
        finish(child);
    }
    desk.succeed("gridrace run job.toml --threads 2");
    desk.assert_as_if_alone("gridrace run job.toml --threads 1", &["agent.toml"]);
    assert_gains(&desk.summary("job"));
}

#[cfg(feature = "mpi")]
#[test]
fn ranks_share_the_teachers_games_and_the_fit() {
    let desk = Desk::new(MINE.replace("max_generations = 2", "max_generations = 1"));
    desk.succeed("mpirun -np 3 gridrace run job.toml --threads 1");
    desk.assert_as_if_alone("gridrace run job.toml", &["agent.toml"]);
}

#[test]
fn the_budget_of_games_covers_the_teacher_and_one_too_small_says_so() {
    let desk = Desk::new(MINE.replace("max_generations = 2", "max_games = 900"));
    desk.succeed("gridrace run job.toml --threads 1");
    let is_of_the_search =
        |result: &&Value| !result["series"].as_str().unwrap().starts_with(['v', 'e', 'f']);
    let results = desk.events("job", "result");
    let played: usize = results
        .iter()
        .filter(is_of_the_search)
        .map(|own| own["results"].as_str().unwrap().len())
        .sum();
    assert!((640..=900).contains(&played), "{played}");
    let output = desk.succeed("gridrace run job.toml --out runs/small --set rbgp.max_games=600");
    assert_has(&(output.stdout + &output.stderr), "the first generation needs a max_games of 640");
}

#[test]
fn a_teacher_may_be_an_agent_or_records() {
    let desk = Desk::new(
        MINE.replace("max_generations = 2", "max_generations = 1")
            .replace("teacher_playouts = 200, ", ""),
    );
    desk.write("strong.toml", "playouts = 150\n[[patterns]]\nweight = 12\ndiagram = '@'");
    desk.succeed("gridrace run job.toml --set rbgp.teacher=strong.toml");
    assert_gains(&desk.summary("job"));
    let effort = &desk.events("job", "result")[0]["effort"][0];
    assert_eq!(number(&effort["playouts"]) / number(&effort["searches"]), 150.0);
    std::fs::remove_file(desk.path("strong.toml")).unwrap();
    desk.succeed("gridrace run runs/job/job.toml --set rbgp.max_generations=2");

    desk.succeed("gridrace export runs/job --out games --games 0-95");
    let files = (0..96).map(|game| desk.read(&format!("games/game-{game:06}.sgf")));
    desk.write("games.SGF", files.collect::<String>() + "(;SZ[9];B[aa])");
    let output =
        desk.succeed("gridrace run job.toml --out runs/records --set rbgp.teacher=games.SGF");
    assert_has(&(output.stdout + &output.stderr), "1 of the teacher's records were skipped");
    let summary = desk.summary("records");
    assert_gains(&summary);
    assert_eq!((&summary["teacher_games"], &summary["records"]["games"]), (&json!(0), &json!(96)));
}

#[test]
fn a_champion_teaches_with_few_descents_unless_it_is_given_more() {
    let job = "kind = 'rbgp'\nrbgp = { method = 'mine', teacher = 'nogo9-champion', max_games = 0, validation_games = 2 }";
    for (keys, playouts) in [("", 32), ("--set rbgp.teacher_agent.playouts=400", 400)] {
        let desk = Desk::new(job);
        desk.succeed(&format!("gridrace run job.toml {keys}"));
        assert_has(&desk.read("runs/job/job.toml"), &format!("teacher_playouts = {playouts}\n"));
    }
}

#[test]
fn go_hex_and_a_model_are_mined_too() {
    let desk = Desk::new(
        MINE.replace("= 2\n", "= 1\n")
            .replace("96", "16")
            .replace("= 32", "= 2")
            .replace("200", "4"),
    );
    for (run, keys) in [
        ("go", "game.name=go --set game.handicap=0"),
        ("hex", "game.name=hex --set game.swap=true"),
        ("model", "game.size=9 --set agent.file=nogo9-champion --set agent.playouts=2"),
    ] {
        desk.succeed(&format!(
            "gridrace run job.toml --out runs/{run} --set rbgp.candidate_cap=32 --set {keys}"
        ));
        let sets = &desk.events(run, "sets")[0];
        assert!(
            number(&sets["positions"]) > 100.0
                && number(&sets["loss"][1]) <= number(&sets["loss"][0]),
            "{sets}"
        );
    }
}

#[test]
fn the_mined_go_agent_beats_the_baseline_with_fewer_playouts() {
    let desk = Desk::new(
        "kind = 'match'\ngame.name = 'go'\nmatch = { games = 128, random_moves = 2 }\n\
         players = [{ agent = 'go9-patterns', playouts = 85 }, { playouts = 100 }]",
    );
    desk.succeed("gridrace run job.toml");
    assert!(number(&desk.summary("job")["pairings"][0]["low"]) > 0.5, "{:#}", desk.summary("job"));
}

#[test]
fn a_sweep_that_began_with_the_earlier_go_agent_keeps_it_in_its_old_runs_and_its_new_ones() {
    let (desk, run) = (Desk::new(""), "players.0.agent=go9-patterns");
    let kept = |run: String| desk.read(&format!("{run}/inputs/players.0.agent.toml"));
    let fixture = std::path::Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/fixtures/sweep-of-agents-78efe61");
    desk.copy_in(&fixture.join("."), ".");
    let earlier = kept(format!("stored/{run},seed=1"));
    desk.succeed("gridrace run job.toml --out stored --set match.games=4");
    assert_eq!([1, 2].map(|seed| kept(format!("stored/{run},seed={seed}"))), [&*earlier; 2]);

    // A sweep of today may compare a copy of that agent with today's.
    desk.write("nothing.toml", earlier);
    desk.succeed("gridrace run job.toml --element 0");
    desk.succeed("gridrace run job.toml");
    assert_has(&kept(format!("runs/job/{run},seed=1")), "bias = 0.25");
}

#[test]
fn a_number_of_generations_bounds_the_games() {
    let said = Desk::new(MINE).succeed("gridrace check job.toml").stdout;
    assert_has(&said, "core-hours if the whole budget is used");
}

#[test]
fn keys_that_do_not_go_with_mining_are_refused() {
    for (setting, cause) in [
        ("rbgp.method=race", "rbgp.mine"),
        ("agent.time=1s", "mining needs a budget of playouts"),
        ("rbgp.mutation.weights=[3]", "fits its own patterns"),
        ("rbgp.mine.sift_games=3", "rbgp.mine.sift_games"),
        ("rbgp.teacher=go9-champion", "this agent plays go, not nogo"),
        ("rbgp.teacher=nobody.sgf", "nobody.sgf"),
        ("rbgp.teacher_agent.rave=0", "is for a `teacher` that names an agent"),
    ] {
        let output = Desk::new(MINE).expect(2, &format!("gridrace check job.toml --set {setting}"));
        assert_has(&output.stderr, cause);
    }
    let racing = Desk::new("kind = 'rbgp'\nrbgp.teacher = 'baseline'");
    assert_has(&racing.expect(2, "gridrace check job.toml").stderr, "needs `method = \"mine\"`");
}
