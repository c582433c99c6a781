//! A program that prints a score: tuned, and evolved.

use std::collections::HashSet;
use std::path::Path;

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::*;

/// Takes x, a seed and an instance. The best x is 7, and the instance scales the score.
const BOWL: &str =
    r#"echo working; echo "score: $(( $3 * (($1 - 7) * ($1 - 7) * 10 + ($2 + $1) % 13) ))""#;
const X: &str = "parameters = [{ key = 'x', min = 0, max = 40, integer = true }]";

fn tuning(script: &str, program: &str, tune: &str) -> Desk {
    let command = "command = ['sh', 'score.sh', '{x}', '{seed}', '{instance}']";
    let desk = Desk::new(format!(
        "kind = 'tune'\n[program]\n{command}\ninstances = [1, 10, 100]\n{program}\n[tune]\nmax_evaluations = 240\nvalidation_evaluations = 60\n{X}\n{tune}"
    ));
    desk.write("score.sh", script);
    desk
}

/// A variant sets `x`, and the mutator changes that by up to 3.
fn race(script: &str, keys: &str) -> Desk {
    let desk = Desk::new(format!(
        "kind = 'rbgp'\nprogram.command = ['sh', 'score.sh', '{{variant}}', '{{seed}}']\n[rbgp]\nstart = 'x.sh'\nmax_evaluations = 400\nvalidation_evaluations = 60\n{keys}"
    ));
    desk.write("score.sh", format!(". \"$1\"\n{script}"));
    desk.write("x.sh", "x=20\n");
    desk.write("mutate.sh", "eval \"$(cat)\"; echo \"x=$((x + $1 % 7 - 3))\"");
    desk
}

const MUTATOR: &str = "mutator = ['sh', 'mutate.sh']";
const X_WITH_NOISE: &str = "echo $((10 * x + ($2 + x) % 13))";

fn assert_none_was_logged_twice(desk: &Desk) {
    let results = desk.events("job", "result");
    let distinct: HashSet<_> =
        results.iter().map(|own| (own["series"].to_string(), own["first"].as_u64())).collect();
    assert_eq!(distinct.len(), results.len());
}

#[test]
fn the_examples_are_tuned_evolved_and_reported_in_their_own_words() {
    let desk = Desk::new("");
    desk.copy_in(&Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/program/."), ".");
    for (job, kind, budget) in [("tune", "tune", 60), ("race", "rbgp", 130)] {
        let budgets =
            format!("--set {kind}.max_evaluations={budget} --set {kind}.validation_evaluations=24");
        let output = desk.succeed(&format!("gridrace run {job}.toml {budgets}"));
        assert_has(&output.stdout, "so it is better on average");
        let shown = ["status", "status --json", "check"].map(|verb| match verb {
            "check" => desk.succeed(&format!("gridrace check {job}.toml {budgets}")).stdout,
            _ => desk.succeed(&format!("gridrace {verb} runs/{job}")).stdout,
        });
        for text in shown.iter().chain([&desk.read(&format!("runs/{job}/summary.json"))]) {
            assert!(text.contains("evaluations") && !text.contains("game"), "{text}");
        }
    }
    desk.succeed("gridrace report runs/tune runs/race");
    let page = desk.read("report/index.html");
    assert!(
        page.contains("better more often than not")
            && page.contains("held-out")
            && !page.contains("Games")
    );
    desk.succeed("gridrace export runs/tune --out tables");
    assert!(
        rows(&desk, "tables/log_result.csv").iter().all(|row| !row["parameters_heat"].is_empty())
    );
}

#[test]
fn every_method_finds_a_better_value_and_the_gain_is_in_the_programs_units() {
    for method in ["race", "spsa", "emna", "self-adaptive"] {
        let desk = tuning(BOWL, "validation_instances = [2]", &format!("method = '{method}'"));
        desk.succeed("gridrace run job.toml");
        let summary = desk.summary("job");
        let (x, validation) = (number(&summary["parameters"]["x"]), &summary["validation"]);
        assert!((x - 7.0).abs() <= if method == "race" { 1.0 } else { 4.0 }, "{method}: {x}");
        let [mean, start, low, high] =
            ["mean", "start_mean", "low", "high"].map(|key| number(&validation[key]));
        assert!(
            (start - 2.0 * (1690.0 + 6.0)).abs() < 8.0
                && low <= start - mean
                && start - mean <= high,
            "{validation}"
        );
        assert_eq!(
            (&validation["verdict"], &validation["held_out"]),
            (&json!("better"), &json!(true))
        );
        assert_eq!(number(&summary["evaluations"]) as usize, desk.events("job", "result").len());
        assert!(number(&summary["search_evaluations"]) <= 240.0);
    }
}

#[test]
fn a_value_and_an_instance_each_stay_one_argument_and_candidates_share_their_trials() {
    let desk = Desk::new(
        r#"kind = 'tune'
program = { command = ['sh', 'score.sh', '{text}', '{instance}', '--n', '{n}'], instances = 'list.txt', goal = 'Maximize' }
[tune]
max_generations = 1
validation_evaluations = 4
parameters = [{ key = 'text', values = ['a b; {seed}', '$(c)'] }, { key = 'n', min = 0, max = 1, when = 'text == "$(c)"' }]"#,
    );
    desk.write("list.txt", "\u{feff}# instances\r\n\r\nx {text} *\r\n");
    desk.write("score.sh", r#"echo "$# $1|$2" >> calls; echo $#"#);
    desk.succeed("gridrace run job.toml");
    let calls = desk.read("calls");
    assert_eq!(
        HashSet::from_iter(calls.lines()),
        HashSet::from(["2 a b; {seed}|x {text} *", "4 $(c)|x {text} *"])
    );
    let results = desk.events("job", "result");
    let searched = results.iter().filter(|own| own["series"].as_str().unwrap().starts_with('c'));
    assert_eq!(searched.map(|own| own["seed"].as_u64()).collect::<HashSet<_>>().len(), 1);
}

#[test]
fn each_failure_costs_its_candidate_and_an_instance_that_always_fails_is_named() {
    let faults = "[ $3 != 100 ] || exit 1
case $1 in 0|1) echo 0; exit 3 ;; 2) exec sleep 60 ;; 3|4) echo none ;; 5|6) echo NaN ;; 7) exec yes 0 ;; *) echo $(($1 * $3)) ;; esac";
    let desk = tuning(faults, "timeout = '2s'", "");
    let output = desk.succeed(
        "gridrace run job.toml --set tune.max_evaluations=150 --set tune.evaluations=2 --threads 8",
    );
    assert_has(&output.stderr, "every candidate failed on `100`");
    let summary = desk.summary("job");
    assert!((8.0..20.0).contains(&number(&summary["parameters"]["x"])), "{summary}");
    assert_eq!(
        (&summary["failed_instances"], &summary["validation"]["trials"]),
        (&json!(["100"]), &json!(20))
    );
    let is_sound = |own: &Value| {
        own["score"].is_number()
            == (number(&own["parameters"]["x"]) > 7.0 && own["instance"] != "100")
    };
    assert!(desk.events("job", "result").iter().all(is_sound));
}

#[test]
fn the_result_is_never_an_untried_point_between_good_ones() {
    for seed in 1..=3 {
        let desk = tuning(
            "[ $1 -lt 14 ] || [ $1 -gt 26 ] && echo $((($1 - 20) * ($1 - 20)))",
            "",
            "start.x = 0",
        );
        desk.succeed(&format!(
            "gridrace run job.toml --set seed={seed} --set tune.max_evaluations=44 --threads 8"
        ));
        assert_eq!(desk.summary("job")["validation"]["failures"], 0);
    }
}

#[test]
fn a_job_on_which_the_program_is_broken_is_sent_away_and_costs_no_candidate() {
    let desk = tuning(
        &format!("[ -z \"$BROKEN\" ] || exit 1\n[ ! -e slow ] || sleep 0.1\n{BOWL}"),
        "",
        "",
    );
    desk.write("slow", "");
    let sound = desk.join("job", ELASTIC);
    desk.await_results("job", 20);
    let broken = finish(desk.spawn("env BROKEN=1 gridrace work runs/job/access.toml --threads 4"));
    assert_has(&broken.stderr, "is a program broken there?");
    std::fs::remove_file(desk.path("slow")).unwrap();
    finish_all(0, [sound]);
    assert_eq!(desk.summary("job")["failures"], 0);
}

#[test]
fn a_start_that_always_fails_stops_the_run_with_its_stderr_and_can_be_mended() {
    let desk = tuning(
        &format!("[ -e licence ] || {{ echo no licence for $KEY >&2; exit 4; }}\n{BOWL}"),
        "env.KEY = 'a secret'",
        "",
    );
    let stderr = desk.expect(1, "gridrace run job.toml").stderr;
    assert!(
        stderr.contains("exit status: 4") && stderr.contains("no licence for $KEY"),
        "{stderr}"
    );
    assert!(desk.events("job", "result").is_empty());
    desk.write("licence", "");
    desk.succeed("gridrace run job.toml");
    assert_eq!(desk.summary("job")["failures"], 0);
    desk.write("score.sh", "echo 1");
    assert_has(
        &desk.expect(2, "gridrace run job.toml").stderr,
        "is not the one that the run began with",
    );
}

#[test]
fn an_instance_that_is_a_file_is_not_taken_for_the_program() {
    let desk = race("", MUTATOR);
    desk.write("x.sh", "cat $1");
    desk.write("one", "1");
    let keys = "--set program.command=['sh','{variant}','{instance}','score.sh'] --set program.instances=['one']";
    desk.succeed(&format!("gridrace run job.toml {keys} --set rbgp.max_evaluations=0"));
    assert_eq!(desk.summary("job")["validation"]["mean"], 1.0);
}

#[test]
fn no_child_outlives_a_kill() {
    let desk = tuning("setsid sleep 600 & echo $! $$ >> pids; wait", "", "");
    let job = desk.spawn("gridrace run job.toml --threads 2");
    wait_until(|| desk.path("pids").exists() && desk.read("pids").lines().count() == 2);
    signal(job.id(), Signal::KILL);
    let is_alive = |pid: &str| {
        std::fs::read_to_string(format!("/proc/{pid}/status"))
            .is_ok_and(|status| !status.contains("State:\tZ"))
    };
    wait_until(|| !desk.read("pids").split_whitespace().any(is_alive));
}

#[test]
fn kills_ranks_and_elastic_jobs_give_the_answer_of_a_lone_run_and_repeat_no_logged_evaluation() {
    let launcher = if cfg!(feature = "mpi") { "mpirun -n 3" } else { "" };
    let hold = "[ ! -e slow ] || sleep 0.05";
    for desk in [
        tuning(&format!("{hold}\n{BOWL}"), "", ""),
        race(&format!("{hold}\n{X_WITH_NOISE}"), MUTATOR),
    ] {
        desk.write("slow", "");
        let first = desk.spawn("gridrace run job.toml --threads 3");
        desk.await_results("job", 30);
        signal(first.id(), Signal::KILL);
        finish(first);
        let jobs = [desk.join("job", ELASTIC), desk.join("job", &format!("{launcher} {ELASTIC}"))];
        std::fs::remove_file(desk.path("slow")).unwrap();
        finish_all(0, jobs);
        assert_none_was_logged_twice(&desk);
        desk.assert_as_if_alone("gridrace run job.toml --threads 1", &["summary.json"]);
        desk.succeed(&format!("{launcher} gridrace run job.toml --threads 1 --out runs/ranks"));
        assert_eq!(desk.summary("ranks"), desk.summary("job"));
        assert_eq!(desk.summary("job")["validation"]["verdict"], "better");
    }
}

#[test]
fn a_raised_budget_goes_on_as_a_straight_run_would() {
    let desk = race(X_WITH_NOISE, MUTATOR);
    desk.succeed("gridrace run job.toml --set rbgp.max_evaluations=150");
    desk.succeed("gridrace run job.toml");
    assert_none_was_logged_twice(&desk);
    desk.assert_as_if_alone("gridrace run job.toml", &["variant.txt"]);
    assert_eq!(desk.summary("job")["variants"], desk.summary("straight")["variants"]);
}

#[test]
fn capping_cuts_short_a_candidate_that_is_far_slower_than_the_best_so_far() {
    let desk = tuning(
        "if [ $1 -le 20 ]; then sleep 0.3; echo 0.01; else sleep 600; echo 600; fi",
        "capping = true",
        "",
    );
    desk.succeed("gridrace run job.toml --set tune.max_generations=2 --threads 8");
    let results = desk.events("job", "result");
    let slow = Vec::from_iter(results.iter().filter(|own| number(&own["parameters"]["x"]) > 20.0));
    assert!(
        !slow.is_empty() && slow.iter().all(|own| own["capped_at"] == 0.02 && own["score"] == 0.04),
        "{slow:?}"
    );
    assert!(results.iter().filter(|own| own["score"] == 0.01 && own["series"] != "c0").count() > 5);
    assert!(
        desk.summary("job")["failures"] == 0
            && number(&desk.summary("job")["parameters"]["x"]) <= 20.0
    );
}

#[test]
fn a_deterministic_program_runs_once_for_a_candidate_and_an_instance() {
    let desk = tuning(
        "echo $1 $3 >> calls; echo $((($1 - 2) * ($1 - 2) * $3))",
        "deterministic = true",
        "",
    );
    desk.succeed("gridrace run job.toml --set tune.parameters.0.max=3 --set tune.start.x=0");
    let summary = desk.summary("job");
    assert_eq!(
        [&summary["parameters"]["x"], &summary["evaluations"], &summary["stop_reason"]],
        [&json!(2), &json!(4 * 3 + 2 * 3), &json!("no_candidates")]
    );
    assert_eq!(desk.read("calls").lines().count(), 18);
}

#[test]
fn a_slow_mutator_holds_up_no_evaluation_and_a_variant_that_crashes_is_discarded() {
    let desk = race(
        "[ $x != 0 ] || [ $(($2 % 3)) != 0 ] || exit 1\necho $x",
        &format!("{MUTATOR}\nvariants = ['0.sh']\nlambda = 4\nmax_generations = 1"),
    );
    desk.write("0.sh", "x=0\n");
    desk.write(
        "mutate.sh",
        "if mkdir first; then until [ -e go ]; do sleep 0.05; done; fi; echo x=$((21 + $1 % 1000))",
    );
    let job = desk.spawn("gridrace run job.toml --threads 2");
    let raced = || {
        HashSet::<String>::from_iter(
            desk.events("job", "result")
                .iter()
                .map(|own| own["series"].to_string())
                .filter(|name| name.contains('c')),
        )
    };
    wait_until(|| raced().len() == 3);
    desk.write("go", "");
    finish_all(0, [job]);
    let summary = desk.summary("job");
    assert_eq!(
        [&summary["accepted"], &summary["validation"]["verdict"]],
        [&json!(0), &json!("unchanged")]
    );
    assert_eq!(desk.events("job", "variant_look")[0]["verdict"], "discarded");
}

#[test]
fn a_mutator_that_always_fails_stops_the_run_and_a_variant_may_be_the_program_itself() {
    let desk = race("", MUTATOR);
    desk.write("x.sh", "#!/bin/sh\necho 2\n");
    desk.write("mutate.sh", "echo no key >&2; exit 7");
    let line = "gridrace run job.toml --set program.command=['{variant}'] --threads 4";
    assert_has(&desk.expect(1, line).stderr, "no key");
    desk.write("mutate.sh", "sed s/2/1/");
    desk.succeed(line);
    assert_eq!(desk.read("runs/job/variant.txt"), "#!/bin/sh\necho 1\n");
    assert_eq!(
        [&desk.summary("job")["stop_reason"], &desk.summary("job")["validation"]["gain"]],
        [&json!("no_candidates"), &json!(1.0)]
    );
}

#[test]
fn a_job_that_could_not_work_is_refused_with_its_cause() {
    let desk = tuning(BOWL, "", "");
    for (set, cause) in [
        ("program.instances=[]", "has no instance"),
        ("program.instances=nowhere", "write one instance as a list"),
        ("program.command=['score','{x}']", "has no `{instance}`"),
        ("tune.parameters.0.key=seed", "gridrace fills in `{seed}` itself"),
        ("program.goal=lowest", "program.goal"),
        ("tune.max_games=10", "unknown key"),
        ("game.size=5", "unknown key"),
    ] {
        assert_has(&desk.expect(2, &format!("gridrace check job.toml --set {set}")).stderr, cause);
    }
    let prediction: Value =
        desk.succeed("gridrace check job.toml --cores 4 --json").stdout.parse().unwrap();
    assert!(number(&prediction["efficiency"]) > 0.0);
}
