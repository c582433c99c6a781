//! Tuning an outside engine that is not well behaved.

use std::collections::BTreeSet;
use std::path::Path;

use crate::support::*;

fn tuning(parameter: &str) -> Desk {
    Desk::new(format!(
        "kind = 'tune'\ngame = {{ name = 'go', size = 5 }}\nagent.command = ['{SCRIPTED}', '{{n}}']\n\
         [tune]\nmethod = 'emna'\nlambda = 12\ngames = 2\nsigma = 0.6\nmax_generations = 1\nvalidation_games = 2\n\
         parameters = [{{ key = 'n', integer = true, {parameter} }}]"
    ))
}

#[test]
fn a_value_at_which_the_engine_cannot_start_costs_that_candidate_its_games() {
    let desk = tuning("min = 1, max = 8, start = 2");
    assert_has(&desk.succeed("gridrace run job.toml").stderr, "games were forfeited");
    let results = desk.events("job", "result");
    let failed = results.iter().find(|result| result["forfeits"][0].is_object()).unwrap();
    assert_eq!(failed["results"], "LL");
    assert_has(failed["forfeits"][0]["cause"].as_str().unwrap(), "could not start");

    let stderr = desk
        .expect(1, "gridrace run job.toml --out runs/bad --set tune.parameters.0.start=5")
        .stderr;
    assert_has(&stderr, "cannot start");

    let never = tuning("min = 5, max = 8");
    never.expect(1, "gridrace run job.toml --set opponent.playouts=5");
    assert!(never.events("job", "result").is_empty());
}

#[test]
fn an_integer_takes_the_whole_numbers_within_its_bounds() {
    let desk = tuning("min = 0.5, max = 3.5");
    desk.succeed("gridrace run job.toml");
    let heard = desk.read("heard");
    let values: BTreeSet<_> =
        heard.lines().filter_map(|line| line.strip_prefix("start ")).collect();
    assert_eq!(Vec::from_iter(values), ["1", "2", "3"]);
    assert_has(
        &tuning("min = 0.2, max = 0.8").expect(2, "gridrace run job.toml").stderr,
        "no whole number",
    );
}

#[test]
fn repeated_games_stop_the_run_and_random_moves_vary_them() {
    let desk = tuning("min = 1, max = 2");
    let run = "gridrace run job.toml --set tune.lambda=4 --set tune.validation_games=8";
    desk.succeed(run);
    let plain = desk.expect(1, &format!("{run} --out runs/plain --set tune.random_moves=0"));
    assert_has(&plain.stderr, "do not vary");
}

#[test]
fn a_run_says_when_sigma_has_collapsed_and_not_when_it_has_converged() {
    let desk = Desk::new(
        "kind = 'tune'\ntune = { objective = 'sphere', dimension = 3, lambda = 200, reweighting = false, max_generations = 60 }",
    );
    assert!(!desk.succeed("gridrace run job.toml").stderr.contains("collapsed"));
    let stuck = desk.succeed("gridrace run job.toml --out runs/stuck --set tune.sigma=0.01");
    assert_has(&stuck.stderr, "warning: σ collapsed in generation");

    let stderr = tuning("min = 1, max = 4")
        .succeed("gridrace run job.toml --set tune.sigma=0.001 --set tune.lambda=4")
        .stderr;
    assert_has(&stderr, "warning: σ collapsed in generation 1");
}

#[test]
fn a_run_keeps_its_method_and_the_result_that_it_logged() {
    let job = "kind = 'tune'\ngame.size = 4\nagent.playouts = 4\n[tune]\nlambda = 4\ngames = 2\n\
        max_generations = 1\nvalidation_games = 2\nparameters = [{ key = 'rave_prior', min = 0, max = 20 }]";
    let desk = Desk::new(job);
    desk.succeed("gridrace run job.toml");
    assert_has(&desk.read("runs/job/job.toml"), "method = \"race\"");
    let logged = format!("\"parameters\":{}", desk.summary("job")["parameters"]);
    let log = desk.read("runs/job/events/0001.jsonl");
    let other = Desk::new(job);
    other.write("runs/job/job.toml", desk.read("runs/job/job.toml"));
    other.write(
        "runs/job/events/0001.jsonl",
        log.replace(&logged, "\"parameters\":{\"rave_prior\":99}"),
    );
    other.succeed("gridrace run job.toml");
    assert_eq!(other.summary("job")["parameters"]["rave_prior"], 99);
    assert_has(&other.read("runs/job/agent.toml"), "rave_prior = 99");

    // It was begun with no `method`, when EMNA was the default.
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/format-1");
    desk.copy_in(&fixtures.join("tune"), "runs/old");
    desk.write("old.toml", desk.read("runs/old/job.toml").replace("method = \"emna\"\n", ""));
    desk.succeed("gridrace run old.toml --set tune.max_generations=2");
    assert_eq!(desk.events("old", "tune_generation").len(), 2);
}
