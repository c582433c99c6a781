//! Tuning by iterated racing and by SPSA, with choices, conditions and irace's parameter files.

use std::collections::{BTreeSet, HashMap};

use serde_json::json;

use crate::support::*;

const AGENT: &str =
    "kind = 'tune'\ngame.size = 5\nagent = { playouts = 20, exploration = 2.0, rave = 2 }\n";
const NUMBERS: &str = "{ key = 'exploration', min = 0, max = 2 }, { key = 'rave', min = 1, max = 1000, log = true }, { key = 'resign_below', min = 0, max = 1e-9 }";

const IRACE: &str = r#"# name  switch  type  domain  condition
mode     "--"          c     (as, "a,b", acs)
level    "--level "    o     (0, 1, 2)
rate     "--rate="     r,log (0.01, 10)    | mode == "acs" & level %in% c(1, 2)
ants     "-n "         i     (5, 100)   # a remark

[forbidden]
mode == "as" & ants > 60
[global]
digits = 2
"#;

/// An engine that notes its arguments, and resigns.
fn engine_with(file: &str) -> Desk {
    let desk = Desk::new(
        "kind = 'tune'\ngame.size = 3\nagent.command = ['sh', 'engine.sh', '{switches}', 'last']\nopponent.playouts = 1\n\
         tune = { parameters_file = 'parameters.txt', start = { mode = 'acs' }, lambda = 24, games = 2, max_generations = 1, validation_games = 2 }",
    );
    desk.write(
        "engine.sh",
        "echo \"$*\" >> calls\nwhile read -r _; do printf '= resign\\n\\n'; done",
    );
    desk.write("parameters.txt", file);
    desk
}

#[test]
fn racing_and_spsa_gain_from_poor_settings_the_same_on_any_threads_and_say_what_mattered() {
    // SPSA follows the slope where it stands, and the poorest settings are on a plain.
    let choice = ", { key = 'prove', values = [false, true] }";
    for (method, more, start) in [("race", choice, ""), ("spsa", "", "exploration = 1, rave = 30")]
    {
        let desk = Desk::new(format!(
            "{AGENT}tune = {{ start = {{ {start} }}, method = '{method}', max_games = 2400, validation_games = 400, parameters = [{NUMBERS}{more}] }}"
        ));
        desk.succeed("gridrace run job.toml --threads 3");
        desk.assert_as_if_alone(
            "gridrace run job.toml --threads 1",
            &["summary.json", "agent.toml"],
        );
        let summary = desk.summary("job");
        assert!(number(&summary["validation"]["low"]) > 0.55, "{summary:#}");
        assert_ne!(
            summary["importance"].as_object().unwrap().keys().next().unwrap(),
            "resign_below"
        );
        desk.succeed("gridrace report runs/job");
        assert_has(&desk.read("report/index.html"), "Which parameters mattered");
        assert_has(&desk.succeed("gridrace export runs/job --out games --games 700").stdout, "SGF");
        desk.succeed("gridrace run job.toml --set tune.max_games=2600");
        assert_eq!(desk.summary("job")["validation"]["round"], 2);
    }
}

#[test]
fn an_irace_file_gives_its_switches_conditions_and_forbidden_values_however_it_is_saved() {
    let calls = |file: &str| {
        let desk = engine_with(file);
        desk.succeed("gridrace run job.toml --threads 1");
        desk.read("calls")
    };
    let plain = calls(IRACE);
    for words in plain.lines().map(|call| Vec::from_iter(call.split(' '))) {
        let [mode, "--level", level, rate @ .., "-n", ants, "last"] = &words[..] else {
            panic!("{words:?}")
        };
        assert_eq!(rate.len(), usize::from(*mode == "--acs" && *level != "0"), "{words:?}");
        assert!(rate.iter().all(|rate| rate.split_once('.').unwrap().1.len() <= 2), "{words:?}");
        assert!(*mode != "--as" || ants.parse::<u32>().unwrap() <= 60, "{words:?}");
    }
    assert_eq!(calls(&IRACE.replace('\n', "\r")), plain);
    ["--as ", "--a,b ", "--rate="].iter().for_each(|part| assert_has(&plain, part));
    assert_eq!(
        calls(&format!("\u{feff}{}", IRACE.replace('\n', "\r\n").replace("  ", "\t"))),
        plain
    );
}

#[test]
fn a_fault_in_an_irace_file_is_named_with_its_line() {
    for (old, new, cause) in [
        ("\"-n \"", "-n", "parameters.txt:5: the name `ants` must be followed by its switch"),
        (
            "(5, 100)",
            "(5, \"level\")",
            "parameters.txt:5: range: its ends must be numbers, or depend",
        ),
        ("(5, 100)", "(5, 9, 100)", "parameters.txt:5: range: a range has two ends"),
        ("(5, 100)", "(5, nats)", "parameters.txt:5: range: `nats` is not a parameter"),
        (
            "(5, 100)",
            "(5, ants + 1)",
            "parameters.txt:5: its condition or its range is part of a cycle",
        ),
        ("(0.01, 10)", "(0.01, ants)", "parameters.txt:4: a range on a log scale is two numbers"),
        ("(as, ", "(it's, ", "parameters.txt:2: a quote in its switch or in a value is not closed"),
        ("(5, 100)", "(5, 1)", "parameters.txt:5: max: must be above min"),
        ("r,log", "x", "parameters.txt:4: the type is `x`"),
        ("mode == \"acs\"", "moed == \"acs\"", "parameters.txt:4: `moed` is not a parameter"),
        (
            "(0, 1, 2)",
            "(0, 1, 2) | rate > 1",
            "parameters.txt:3: its condition or its range is part of a cycle",
        ),
        ("\"as\" & ants > 60", "\"acs\"", "parameters.txt:8: this forbids the starting settings"),
        ("digits = 2", "seed = 2", "parameters.txt:10: [global] can only set `digits`"),
    ] {
        assert_has(
            &engine_with(&IRACE.replace(old, new))
                .expect(2, "gridrace check job.toml --list")
                .stderr,
            cause,
        );
    }
    assert_has(
        &engine_with(IRACE).expect(2, "gridrace check job.toml --set tune.method=spsa").stderr,
        "need `method = \"race\"`",
    );
}

#[test]
fn values_reach_an_engine_as_text_by_its_arguments_environment_and_setup() {
    let desk = Desk::new(
        r#"kind = 'tune'
        game.size = 3
        opponent.playouts = 1
        agent = { command = ['sh', 'engine.sh', '{a}', '--off', '{off}'], env = { B = '{b}', OFF = '{off}' }, setup = ['set {b}', 'set {off}'] }
        [tune]
        max_generations = 0
        validation_games = 2
        parameters = [{ key = 'a', values = ['{b} $(x)'] }, { key = 'b', values = [7, 8] }, { key = 'off', min = 0, max = 1, when = 'b > 7' }]"#,
    );
    desk.write("engine.sh", "echo \"$#:$1:$B:${OFF-unset}\" > seen\nwhile read -r line; do echo \"$line\" >> seen; printf '= resign\\n\\n'; done");
    desk.succeed("gridrace run job.toml --threads 1");
    assert!(
        desk.read("seen").starts_with("1:{b} $(x):7:unset\nlist_commands\nset 7\nboardsize"),
        "{}",
        desk.read("seen")
    );
    assert_eq!(desk.summary("job")["parameters"], json!({ "a": "{b} $(x)", "b": 7 }));
}

/// The arguments of each start of an engine, in a generation with these keys and this irace file.
fn starts(keys: &str, file: &str) -> (Desk, Vec<Vec<String>>) {
    let named = if file.is_empty() { "" } else { "parameters_file = 'parameters.txt'" };
    let desk = Desk::new(format!(
        "kind = 'tune'\ngame.size = 3\nagent.command = ['sh', 'engine.sh']\nopponent.playouts = 1\n\
         [tune]\ngames = 2\nmax_generations = 1\nvalidation_games = 2\n{named}\n{keys}"
    ));
    desk.write("parameters.txt", file);
    desk.write(
        "engine.sh",
        "IFS='|'; echo \"$*\" >> calls\nwhile read -r _; do printf '= resign\\n\\n'; done",
    );
    desk.succeed("gridrace run job.toml --threads 1");
    let calls = desk.read("calls");
    let calls = BTreeSet::from_iter(calls.lines());
    (desk, calls.iter().map(|call| call.split('|').map(String::from).collect()).collect())
}

/// Of arguments such as `beam=4`.
fn numbers(arguments: &[String]) -> HashMap<&str, f64> {
    let pairs = arguments.iter().map(|argument| argument.split_once('=').unwrap());
    pairs.map(|(name, value)| (name, value.parse().unwrap())).collect()
}

#[test]
fn a_range_follows_the_parameters_that_it_names_and_a_condition_compares_as_r_does() {
    let file = r#"keep "keep=" i (3, "min(beam, 9) / 2 + 1")
        beam  "beam="  i (1, 12)
        tol   "tol="   c (1e-04, 0.5)
        steps "steps=" r (0, 2^1) | tol == 1e-04
        rate  "rate="  r ("steps / 3", steps + 1)"#;
    let (desk, calls) = starts("lambda = 64\nstart = { keep = 5 }", file);
    for one in calls.iter().map(|call| numbers(call)) {
        assert!((3.0..=one["beam"].min(9.0) / 2.0 + 1.0).contains(&one["keep"]), "{one:?}");
        assert_eq!(one.len(), if one["tol"] == 1e-4 { 5 } else { 3 }, "{one:?}");
        if let Some((steps, rate)) = one.get("steps").zip(one.get("rate")) {
            assert!((steps / 3.0 - 1e-9..=steps + 1.0 + 1e-9).contains(rate), "{one:?}");
            assert_eq!((rate * 1e4).round() / 1e4, *rate);
        }
    }
    assert_eq!(BTreeSet::from_iter(calls.iter().map(|call| &call[0])).len(), 3);
    // The middle of `beam` leaves no room for that start.
    let start = &desk.summary("job")["start"];
    assert_eq!((&start["keep"], &start["beam"]), (&json!(5), &json!(8)));
    assert_has(
        &desk.expect(2, "gridrace check job.toml --set tune.start.keep=6").stderr,
        "parameters.txt:1: this range has no room for the starting settings",
    );
}

#[test]
fn a_forbidden_middle_gives_way_to_a_start_nearby_that_a_resume_keeps() {
    let keys = "lambda = 8\nparameters = [{ key = 'low', switch = 'low=', min = 1, max = 21, integer = true }]";
    let (desk, calls) = starts(keys, "high \"high=\" i (1, 21)\n[forbidden]\nlow >= high");
    assert!(calls.iter().map(|call| numbers(call)).all(|one| one["low"] < one["high"]));
    let start = desk.summary("job")["start"].clone();
    assert_eq!(number(&start["high"]) - number(&start["low"]), 1.0);
    desk.succeed("gridrace run job.toml --set tune.max_generations=2");
    assert_eq!(desk.summary("job")["start"], start);
}

#[test]
fn a_start_goes_to_the_parameter_of_that_very_name() {
    let file = "K \"K=\" i (0, 100)\nk \"k=\" i (0, 100)\nAnts \"Ants=\" i (0, 100)";
    let (desk, _) = starts("lambda = 2\nstart = { K = 3, k = 7, ants = 9 }", file);
    assert_eq!(desk.summary("job")["start"], json!({ "K": 3, "k": 7, "Ants": 9 }));
}

#[test]
fn an_irace_file_is_split_into_words_and_a_value_of_the_job_file_is_not() {
    let keys = "parameters = [{ key = 'net', switch = '--net=', values = ['my nets/a'] }, \
        { key = 'book', switch = '-v --book ', values = [\"it's here\"] }, { key = 'flag', switch = '', values = [''] }]";
    let (_, calls) = starts(keys, "mode \"--mode \" c (\"a --b 'c d'\")\nflag2 \"\" c (\"\")");
    assert_eq!(
        calls,
        [["--net=my nets/a", "-v", "--book", "it's here", "--mode", "a", "--b", "c d"]]
    );
}

#[test]
fn the_first_draws_of_an_integer_fall_evenly_on_its_values() {
    let (_, calls) = starts("lambda = 180", "n \"n=\" i (1, 3)\nx \"x=\" r (0, 1)");
    for value in ["n=1", "n=2", "n=3"] {
        let count = calls.iter().filter(|call| call[0] == value).count();
        assert!((48..=74).contains(&count), "{value}: {count}");
    }
}

#[test]
fn the_default_method_returns_the_best_of_a_few_values() {
    for domain in ["values = [5, 2, 60]", "values = [2, 5, 60], ordered = true"] {
        let desk = Desk::new(format!(
            "kind = 'tune'\ngame.size = 5\nagent.playouts = 5\n\
             tune = {{ max_games = 400, validation_games = 2, parameters = [{{ key = 'playouts', {domain} }}] }}"
        ));
        for seed in 1..=3 {
            desk.succeed(&format!("gridrace run job.toml --set seed={seed} --out runs/{seed}"));
            assert_eq!(desk.summary(&seed.to_string())["parameters"]["playouts"], 60);
        }
    }
}

#[test]
fn a_tuned_variable_is_reported_and_the_rest_of_the_environment_is_not() {
    let desk = Desk::new(format!(
        "kind = 'tune'\ngame.size = 3\nopponent.playouts = 1\n\
         agent = {{ command = ['{SCRIPTED}'], env = {{ MOVE = 'resign', OPTIONS = 'secret,n={{n}}' }} }}\n\
         tune = {{ max_generations = 1, validation_games = 2, parameters = [{{ key = 'n', values = [7] }}] }}"
    ));
    let output = desk.succeed("gridrace run job.toml");
    assert_eq!(desk.summary("job")["parameters"], json!({ "n": 7 }));
    let steps = json!([desk.events("job", "tune_draw"), desk.events("job", "tune_stage")]);
    for text in [output.stdout, output.stderr, desk.summary("job").to_string(), steps.to_string()] {
        assert!(!text.contains("secret"), "{text}");
    }
}
