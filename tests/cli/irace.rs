//! irace's scenarios, as its users have them.

use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::support::*;

/// It notes its arguments and its folder, and prints a cost and a time.
const RUNNER: &str = r#"#!/bin/sh
(IFS='|'; echo "$*") >> calls
for last; do :; done
echo "$last 1""#;

const PARAMETERS: &str = r#"mode "" c ("--a 1", --b)
deep "--deep=" i (1, 3) | mode == "--b"
cost "--cost " i (1, 50)
[forbidden]
cost == 13"#;

fn scenario(settings: &str, dress: fn(&str) -> String) -> Desk {
    let desk = Desk::new(
        "kind = 'tune'\ntune = { scenario = 'irace/scenario.txt', validation_evaluations = 4 }",
    );
    for folder in ["arena", "train", "test/more"] {
        std::fs::create_dir_all(desk.path(&format!("irace/{folder}"))).unwrap();
    }
    let usual = "execDir = './arena'\ntrainInstancesDir <- \"train\"\ntrainInstancesFile = 'list.txt'\ntestInstancesDir = 'test'\nseed = 42";
    for (name, text) in [
        ("scenario.txt", format!("{usual}\n{settings}")),
        ("parameters.txt", PARAMETERS.into()),
        ("list.txt", "one.cnf --cutoff '2 s'".into()),
        ("first.txt", "cost mode deep\n40 \"--a 1\" NA\n17 --b 2".into()),
    ] {
        desk.write(&format!("irace/{name}"), dress(&text));
    }
    desk.write("irace/test/more/two.cnf", "");
    desk.write("irace/test/.hidden", "");
    desk.write("irace/target-runner", RUNNER);
    std::fs::set_permissions(
        desk.path("irace/target-runner"),
        std::fs::Permissions::from_mode(0o755),
    )
    .unwrap();
    desk
}

/// The lines of the runner's calls, with the folder of the scenario left out.
fn calls(desk: &Desk) -> Vec<String> {
    let folders = [desk.path("irace").canonicalize().unwrap(), desk.path("irace")];
    let calls = folders.iter().fold(desk.read("irace/arena/calls"), |calls, own| {
        calls.replace(own.to_str().unwrap(), "")
    });
    calls.lines().map(String::from).collect()
}

#[test]
fn the_target_runner_is_called_as_irace_calls_it_however_the_files_were_saved() {
    let as_windows = |text: &str| {
        format!(
            "\u{feff}# A comment\r\n\r\n{} # another\r\n",
            text.replace('\n', "  # more\r\n\r\n")
        )
    };
    let desks = [str::to_owned, as_windows].map(|dress: fn(&str) -> String| {
        let desk = scenario(
            "maxExperiments = 10 * 10\nconfigurationsFile = 'first.txt'\ntestType = 't-test'",
            dress,
        );
        desk.succeed("gridrace run job.toml --threads 1");
        desk
    });
    let (calls, other) = (calls(&desks[0]), calls(&desks[1]));
    assert_eq!(calls, other);
    let seed = &desks[0].events("job", "result")[0]["seed"];
    assert_eq!(calls[0], format!("1|1|{seed}|/train/one.cnf|--cutoff|2 s|--a|1|--cost|40"));
    assert!(
        calls[1].ends_with("|--b|--deep=2|--cost|17")
            && calls.iter().all(|call| !call.ends_with("|13"))
    );
    assert!(calls.last().unwrap().starts_with("1|1t|"));
    assert_has(calls.last().unwrap(), "|/test/more/two.cnf|--a|1|--cost|40");
    let summary = desks[0].summary("job");
    assert!(
        number(&summary["parameters"]["cost"]) < 10.0
            && summary["validation"]["start_mean"] == 40.0,
        "{summary}"
    );
    assert_eq!(desks[0].events("job", "start")[0]["seed"], "42");
}

#[test]
fn a_run_keeps_what_its_scenario_said_and_a_larger_budget_there_extends_it() {
    let desk = scenario("maxExperiments = 30", str::to_owned);
    desk.succeed("gridrace run job.toml");
    let (text, before) =
        (desk.read("irace/scenario.txt"), number(&desk.summary("job")["search_evaluations"]));
    desk.write("irace/scenario.txt", text.replace("30", "60"));
    desk.succeed("gridrace run job.toml");
    assert!(number(&desk.summary("job")["search_evaluations"]) > before);
    desk.write("irace/scenario.txt", text.replace("30", "60\ndeterministic = 1"));
    assert_has(&desk.expect(2, "gridrace run job.toml").stderr, "program.deterministic");
    std::fs::remove_dir_all(desk.path("irace")).unwrap();
    assert_eq!(desk.status("job")["finished"], true);
}

#[test]
fn capping_passes_a_bound_and_a_budget_of_time_counts_what_the_runner_reports() {
    let settings = "maxTime = 50\nboundMax = 45\nboundPar = 10\ntargetRunnerLauncher = 'sh'\ntargetCmdline = '{seed} {instance} bound={bound} {targetRunnerArgs}'";
    let desk = scenario(settings, str::to_owned);
    desk.succeed("gridrace run job.toml --set tune.lambda=8 --set tune.start.cost=10");
    let summary = desk.summary("job");
    assert_eq!(summary["stop_reason"], "max_reported_time");
    assert!((30.0..=50.0).contains(&number(&summary["reported_time"])), "{summary}");
    assert!(
        calls(&desk)[0].contains("|bound=45|")
            && calls(&desk).iter().any(|call| call.contains("|bound=20|"))
    );
    assert!(desk.events("job", "result").iter().any(|own| own["capped_at"] == json!(20.0)));
}

#[test]
fn what_cannot_be_honoured_is_refused_with_its_file_its_line_and_its_cause() {
    for (line, cause) in [
        (
            "targetEvaluator = './evaluator'",
            "scenario.txt:7: targetEvaluator: gridrace does not honour",
        ),
        (
            "repairConfiguration <- function(configuration) {",
            "scenario.txt:7: repairConfiguration: `repair",
        ),
        ("testType = 't-test-holm'", "scenario.txt:7: testType"),
        ("parameterFile = 'none.txt'", "scenario.txt:7: parameterFile: cannot find"),
        ("targetCmdline = '{seed} > out'", "scenario.txt:7: targetCmdline: this needs a shell"),
        ("configurationsFile = 'bad.txt'", "bad.txt:3: `cost` is active here, and 99"),
    ] {
        let desk = scenario(&format!("maxExperiments = 30\n{line}"), str::to_owned);
        desk.write("irace/bad.txt", "mode cost deep\n--b 9 1\n--b 99 1");
        assert_has(&desk.expect(2, "gridrace check job.toml").stderr, cause);
    }
}
