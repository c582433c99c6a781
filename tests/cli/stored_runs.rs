//! Runs of earlier releases open whole. Each release made its own fixtures, which must never be regenerated:
//! e853fd5 those in revision-1, and 78efe61 those in revision-2. Those in job-format-2 came after.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::support::*;

const RESUME: &str = "gridrace run runs/old/job.toml --out runs/old --threads 1";
const LOG: &str = "runs/old/events/0001.jsonl";

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name)
}

fn stored(name: &str) -> Desk {
    let desk = Desk::new("");
    desk.copy_in(&fixture(name), "runs/old");
    desk
}

/// As a kill would have left it, just after half of its results.
fn cut_short(desk: &Desk) -> String {
    let (log, results) = (desk.read(LOG), desk.events("old", "result").len());
    let mut seen = 0;
    let is_kept = |line: &&str| {
        seen += usize::from(line.contains(r#""event":"result""#));
        seen <= results / 2
    };
    desk.write(LOG, String::from_iter(log.split_inclusive('\n').take_while(is_kept)));
    desk.read(LOG)
}

/// What the games and the decisions fix, at any depth. Intervals are worked out anew.
fn outcome(summary: &Value) -> Vec<Value> {
    const FIXED: [&str; 11] = [
        "games",
        "evaluations",
        "start_mean",
        "counts",
        "accepted",
        "diagram",
        "mixture",
        "main_line",
        "parameters",
        "value",
        "stop_reason",
    ];
    match summary {
        Value::Array(items) => items.iter().flat_map(outcome).collect(),
        Value::Object(fields) => {
            let own = |(key, value): (&String, &Value)| {
                if FIXED.contains(&key.as_str()) { vec![value.clone()] } else { outcome(value) }
            };
            fields.iter().filter(|(key, _)| *key != "start").flat_map(own).collect()
        }
        _ => Vec::new(),
    }
}

fn assert_all_open_whole(release: &str, with_new_methods: &[&str]) {
    let mut runs = Vec::from_iter(
        fixture(release)
            .read_dir()
            .unwrap()
            .map(|run| run.unwrap().file_name().into_string().unwrap()),
    );
    runs.retain(|run| run != "sweep");
    assert!(runs.len() >= if release.starts_with("revision") { 11 } else { 2 });
    for run in runs {
        let desk = stored(&format!("{release}/{run}"));
        let (summary, log) = (desk.summary("old"), desk.read(LOG));
        let open = |state: &str| {
            assert_eq!(desk.status("old")["state"], state, "{run}");
            desk.succeed("gridrace report runs/old");
            desk.succeed("gridrace export runs/old --out tables");
        };
        open("finished");
        desk.succeed(RESUME);
        open("finished");
        assert_eq!((desk.read(LOG), desk.events("old", "start").len()), (log, 1), "{run}");
        let (now, then) = (outcome(&desk.summary("old")), outcome(&summary));
        let mut kept = now.iter();
        assert!(then.iter().all(|old| kept.any(|new| new == old)), "{run}: {now:?}\n{then:?}");

        let desk = stored(&format!("{release}/{run}"));
        let log = cut_short(&desk);
        assert_eq!(desk.status("old")["state"], "killed", "{run}");
        desk.succeed("gridrace report runs/old");
        desk.succeed("gridrace export runs/old --out tables");
        desk.succeed(RESUME);
        assert_eq!(
            (desk.read(LOG), &desk.summary("old")["finished"]),
            (log, &json!(true)),
            "{run}"
        );
        if !with_new_methods.contains(&run.as_str()) {
            assert_eq!(outcome(&desk.summary("old")), now, "{run}");
        }
    }
}

#[test]
fn runs_of_job_format_2_open_whole_finished_or_not() {
    // The games at equal CPU time depend on the machine.
    assert_all_open_whole("job-format-2", &["mine", "train"]);
    let desk = stored("job-format-2/mine");
    let agent = desk.read("runs/old/agent.toml");
    cut_short(&desk);
    std::fs::remove_file(desk.path("runs/old/agent.toml")).unwrap();
    desk.succeed(RESUME);
    assert_eq!(desk.read("runs/old/agent.toml"), agent);
}

#[test]
fn runs_of_revision_1_open_whole_finished_or_not() {
    assert_all_open_whole("revision-1", &["match", "coevolve", "tune"]);
}

#[test]
fn runs_of_revision_2_open_whole_finished_or_not() {
    assert_all_open_whole("revision-2", &["asked-for-1", "tune", "tune-race", "train"]);
}

#[test]
fn a_match_whose_player_has_changed_starts_its_games_again() {
    let desk = stored("revision-1/match");
    cut_short(&desk);
    let before = desk.events("old", "result").len();
    assert_has(&desk.succeed(RESUME).stderr, "start again");
    assert_eq!(
        (&desk.events("old", "result")[before]["first"], &desk.summary("old")["games"]),
        (&json!(0), &json!(128))
    );
    desk.succeed("gridrace run runs/old/job.toml --out runs/new");
    assert_eq!(outcome(&desk.summary("old")), outcome(&desk.summary("new")));
}

#[test]
fn a_stored_race_goes_on_as_its_own_release_would_have_even_from_a_job_with_no_defaults() {
    let desk = Desk::new("");
    desk.copy_in(&fixture("format-1/rbgp"), "runs/old");
    desk.copy_in(&fixture("format-1/rbgp/inputs"), "inputs");
    desk.write("job.toml", desk.read("runs/old/job.toml").split_once('\n').unwrap().1);
    let run = "gridrace run job.toml --out runs/old --set rbgp.max_games=4000 --set rbgp.validation_games=200";
    assert!(!desk.succeed(run).stderr.contains("warning"));
    let summary = desk.summary("old");
    assert_eq!(
        json!([
            summary["search_games"],
            summary["accepted"],
            summary["undecided"],
            summary["validation"]["counts"]
        ]),
        json!([3752, 1, 13, [1, 0, 23, 0, 76]])
    );
    desk.succeed("gridrace export runs/old --out games --games 100-101");
    assert_has(&desk.read("games/game-000100.sgf"), ";B[");
}

#[test]
fn a_job_that_names_a_revision_resumes_its_run_and_starts_no_other() {
    let desk = stored("revision-2/ablation");
    desk.write("job.toml", desk.read("runs/old/job.toml"));
    let error = desk.expect(2, "gridrace run job.toml").stderr;
    ["job.toml:", "revision", "delete the key"].iter().for_each(|part| assert_has(&error, part));
    for games in [66, 68] {
        desk.succeed(&format!("gridrace run job.toml --out runs/old --set ablation.games={games}"));
    }
    assert!(!desk.read("runs/old/job.toml").contains("revision"));
}

#[test]
fn an_agent_file_that_lacks_a_newer_key_resumes_with_the_runs_value() {
    let desk = stored("revision-1/rbgp");
    desk.write("first.toml", desk.read("runs/old/inputs/agent.file.toml"));
    desk.write("job.toml", "kind = 'rbgp'\nagent.file = 'first.toml'\nrbgp.max_games = 500");
    desk.succeed("gridrace run job.toml --out runs/old");
    assert_has(&desk.read("runs/old/agent.toml"), "prove = false");
}

#[test]
fn the_runs_that_an_old_sweep_has_yet_to_begin_are_like_its_others() {
    for (release, prove) in [("revision-1", false), ("revision-2", true)] {
        let desk = stored(&format!("{release}/sweep"));
        for seeds in ["[1,2,3]", "[1,2,3,4]"] {
            desk.succeed(&format!(
                "gridrace run runs/old/sweep.toml --out runs/old --set sweep.seed={seeds}"
            ));
        }
        assert_has(&desk.read("runs/old/seed=4/job.toml"), &format!("prove = {prove}"));
        desk.succeed("gridrace report runs/old");
    }
}

#[test]
fn a_matrix_file_that_is_now_refused_still_opens_in_its_run() {
    let (desk, matrix) =
        (stored("revision-1/fictitious-play"), "name,(1),(2),(3)\nx,0,-1,2\ny,1,0,-2\nz,-1,3,0\n");
    desk.write("runs/old/inputs/matrix.file.csv", matrix);
    desk.succeed(RESUME);
    assert_has(&desk.expect(2, "gridrace run runs/old/job.toml --out runs/new").stderr, "`(1)`");
}

#[test]
fn unequal_players_start_again_only_if_they_now_drop_their_trees_elsewhere() {
    for (playouts, starts_again) in [(20, false), (200_000, true)] {
        let desk = stored("revision-2/match");
        cut_short(&desk);
        for (file, key) in [(LOG, "\"playouts\":"), ("runs/old/job.toml", "playouts = ")] {
            desk.write(
                file,
                desk.read(file).replacen(&format!("{key}20"), &format!("{key}{playouts}"), 1),
            );
        }
        desk.succeed(&format!("{RESUME} --set match.games=66"));
        assert_eq!(desk.events("old", "start")[1]["has_new_players"] == true, starts_again);
    }
}
