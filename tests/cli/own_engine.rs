//! A researcher's own engine, mutator and referee: those of examples/own-engine, and some that go wrong.

use std::path::Path;

use serde_json::{Value, json};

use crate::support::*;

fn example() -> Desk {
    let desk = Desk::new("");
    desk.copy_in(&Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/own-engine/."), ".");
    desk
}

/// After an opening that means nothing, Black names a number and then White, and the larger wins. `$1` may replace one of its cases.
const REFEREE: &str = r#"
while read -r command color move; do
    answer=
    eval "case \$command in $1 ;; *) false ;; esac" || case $command in
        clear_board) opening= B= W= ;;
        play) if [ -z "$opening" ]; then opening=$move; else eval "$color=$move"; fi ;;
        *legal_moves) [ -n "$W" ] || answer='0 1 2 3'; [ -n "$opening" ] || answer='a b' ;;
        *side_to_move) answer=black; [ -z "$B" ] || answer=white ;;
        *final_result) answer=draw; [ "$B" -le "$W" ] || answer=black; [ "$W" -le "$B" ] || answer=white ;;
    esac
    printf '= %s\n\n' "$answer"
done"#;

/// It names the first word of the file `$1`, and crashes if that is `crash`.
const ENGINE: &str = r#"
read -r move _ < "$1"
while read -r command _; do
    [ "$command$move" != genmovecrash ] || exit 3
    if [ "$command" = genmove ]; then printf '= %s\n\n' "$move"; else printf '=\n\n'; fi
done"#;

fn numbers(job: &str, fault: &str) -> Desk {
    let desk = Desk::new(format!(
        "game = {{ name = 'external', timeout = '2s', referee = {} }}\n{job}",
        json!(["sh", "referee.sh", fault])
    ));
    for (name, text) in [
        ("referee.sh", REFEREE),
        ("engine.sh", ENGINE),
        ("one.txt", "1\n"),
        ("two.txt", "2\n"),
        ("crash.txt", "crash\n"),
        ("nine.txt", "9\n"),
    ] {
        desk.write(name, text);
    }
    desk
}

fn match_of(file: &str) -> String {
    format!(
        "kind = 'match'\nmatch = {{ games = 4, random_moves = 1 }}\nplayers = [{{ command = ['sh', 'engine.sh', '{file}'] }}, {{ command = ['sh', 'engine.sh', 'one.txt'] }}]"
    )
}

fn race(keys: &str) -> Desk {
    let agent = "agent.command = ['sh', 'engine.sh', '{variant}']";
    let budgets = "random_moves = 1\nlambda = 4\nmax_games = 600\nvalidation_games = 20\nhall_of_fame_games = 8\nmilestone_games = 8";
    numbers(
        &format!("kind = 'rbgp'\n{agent}\n[rbgp]\nstart = 'one.txt'\n{budgets}\n{keys}"),
        "none)",
    )
}

#[test]
fn the_examples_match_is_refereed_and_exported_as_commands_that_its_referee_replays() {
    let desk = example();
    desk.succeed("gridrace run match.toml --set match.games=60 --set match.random_moves=2");
    let summary = desk.summary("match");
    assert!(
        summary["forfeits"] == 0 && number(&summary["players"][0]["score"]) > 0.55,
        "{summary:#}"
    );
    desk.succeed("gridrace export runs/match --out games");
    let [first, second] = [0, 1].map(|game| desk.read(&format!("games/game-00000{game}.gtp")));
    assert!(first.lines().skip(3).take(3).eq(second.lines().skip(3).take(3)), "{first}{second}");
    let answers =
        responses(&desk, "python3 referee.py", &format!("{first}gogui-rules_final_result\n"));
    assert_has(
        &first,
        if answers.last().unwrap() == "= black" { "Result: B+" } else { "Result: W+" },
    );
    desk.succeed("gridrace report runs/match");
}

#[cfg(feature = "mpi")]
#[test]
fn the_examples_race_gains_under_mpirun_through_a_kill_and_its_report_shows_diffs() {
    let desk = example();
    let line = "mpirun -n 3 gridrace run race.toml --set rbgp.max_games=2500 --set rbgp.validation_games=200";
    let job = desk.spawn(line);
    desk.await_results("race", 100);
    signal(coordinator(&desk, "race").unwrap(), rustix::process::Signal::KILL);
    finish(job);
    let before = desk.events("race", "generation");
    desk.succeed(line);
    let summary = desk.summary("race");
    assert!(number(&summary["validation"]["low"]) > 0.5, "{summary:#}");
    assert_eq!(desk.events("race", "generation")[..before.len()], before);
    assert_eq!(
        summary["variants"].as_array().unwrap().last().unwrap()["variant"],
        desk.read("runs/race/variant.txt")
    );
    desk.succeed("gridrace report runs/race");
    assert_has(&desk.read("report/index.html"), "<ins>+");
}

#[test]
fn a_mutator_that_changes_nothing_that_matters_gets_nothing_accepted() {
    let desk = example();
    desk.write("mutate.py", "import sys\nprint(sys.stdin.read().replace('win 0.00', f'win 0.00{0:012}{sys.argv[-1]}'), end='')");
    desk.succeed("gridrace run race.toml --set rbgp.max_games=800 --set rbgp.lambda=4 --set rbgp.validation_games=2");
    let summary = desk.summary("race");
    assert!(summary["accepted"] == 0 && number(&summary["search_games"]) > 500.0, "{summary:#}");
    assert_eq!(desk.read("runs/race/variant.txt"), desk.read("weights.txt"));
}

#[test]
fn the_examples_tuning_runs_and_leaves_out_a_setting_that_is_not_active() {
    let desk = example();
    desk.succeed("gridrace run tune.toml --set tune.max_games=200 --set tune.validation_games=20");
    let summary = desk.summary("tune");
    let is_cautious = summary["parameters"]["style"] == "cautious";
    assert_eq!(
        (summary["command"].to_string().contains("caution="), &summary["forfeits"]),
        (is_cautious, &json!(0))
    );
    assert!(number(&summary["generations"]) >= 1.0, "{summary:#}");
}

#[test]
fn listed_variants_race_with_no_mutator_and_those_that_crash_or_cheat_are_discarded() {
    let desk = race("variants = ['crash.txt', 'nine.txt', 'two.txt']");
    assert_has(&desk.succeed("gridrace run job.toml").stderr, "2 variants forfeited");
    let summary = desk.summary("job");
    let fields =
        ["accepted", "crashed", "discarded", "stop_reason"].map(|key| summary[key].clone());
    assert_eq!(Value::from(fields), json!([1, 2, 2, "no_candidates"]));
    assert_eq!(
        (desk.read("runs/job/variant.txt").as_str(), &summary["validation"]["score"]),
        ("2\n", &json!(1.0))
    );
    desk.write("two.txt", "3\n");
    assert_has(&desk.expect(2, "gridrace run job.toml").stderr, "two.txt has changed");
}

#[test]
fn each_fault_of_a_mutator_costs_one_candidate_and_a_resume_does_not_call_it_again() {
    let desk = race("mutator = ['sh', 'mutate.sh']\nmutator_timeout = '2s'");
    // Each call takes the first of these that no other has.
    let calls = ["exit 1", "sleep 60", "cat", "yes", "echo 2"].into_iter().enumerate();
    desk.write(
        "mutate.sh",
        calls
            .map(|(call, action)| format!("if mkdir call{call}; then {action}; exit; fi\n"))
            .collect::<String>()
            + "mkdir more",
    );
    let line = "gridrace run job.toml --set rbgp.lambda=5 --set rbgp.max_generations=1";
    desk.expect(0, &format!("{line} --set rbgp.max_games=40"));
    desk.succeed(line);
    let failures = desk.events("job", "generation")[0]["mutator_failures"].to_string();
    for cause in ["exit status: 1", "did not end within", "repeated", "limit of 256 kB"] {
        assert_has(&failures, cause);
    }
    assert_eq!((&desk.summary("job")["accepted"], desk.path("more").exists()), (&json!(1), false));
}

#[test]
fn a_mutator_that_always_fails_stops_the_run_with_its_stderr_and_can_be_mended() {
    let desk = race("mutator = ['sh', 'mutate.sh']");
    desk.write("mutate.sh", "echo no model file >&2; exit 7");
    assert_has(&desk.expect(1, "gridrace run job.toml").stderr, "no model file");
    desk.write("mutate.sh", "echo 3");
    desk.succeed("gridrace run job.toml");
    assert_eq!(
        [&desk.summary("job")["accepted"], &desk.summary("job")["stop_reason"]],
        [&json!(1), &json!("no_candidates")]
    );
}

#[test]
fn a_job_with_no_shared_disk_gets_its_variants_over_the_link() {
    let (desk, remote) = (race("variants = ['two.txt']"), numbers("", "none)"));
    desk.write("engine.sh", format!("while [ -e hold ]; do sleep 0.1; done\n{ENGINE}"));
    remote.write("engine.sh", desk.read("engine.sh"));
    ["one.txt", "two.txt"]
        .into_iter()
        .for_each(|name| std::fs::remove_file(remote.path(name)).unwrap());
    desk.write("hold", "");
    let coordinator = desk.join("job", ELASTIC);
    remote.write("access.toml", desk.read("runs/job/access.toml"));
    let worker = remote.spawn("gridrace work access.toml --threads 1");
    desk.await_results("job", 5);
    std::fs::remove_file(desk.path("hold")).unwrap();
    finish_all(0, [coordinator, worker]);
    assert_eq!([&desk.summary("job")["accepted"], &desk.summary("job")["crashed"]], [1, 0]);
}

#[test]
fn a_player_that_breaks_the_rules_forfeits_but_a_referee_that_fails_stops_the_run() {
    let desk = numbers(&match_of("nine.txt"), "none)");
    assert_has(&desk.expect(1, "gridrace run job.toml").stderr, "played 9, which is illegal");
    for (fault, cause) in [
        ("play) echo out of memory >&2; exit 5", "out of memory"),
        ("play) printf '? illegal\\n\\n'; continue", "as legal, and then refused"),
        ("*final_result) answer=unknown", "listed no legal move"),
        ("*side_to_move) answer=red", "side to move"),
        ("*legal_moves) sleep 60", "did not answer"),
    ] {
        let desk = numbers(&match_of("two.txt"), fault);
        let error = desk.expect(1, "gridrace run job.toml --threads 1").stderr;
        [cause, "No player is blamed"].iter().for_each(|part| assert_has(&error, part));
        assert!(desk.events("job", "result").is_empty());
    }
}

#[test]
fn keys_that_do_not_go_with_an_engine_or_an_external_game_are_refused() {
    for (desk, cause) in [
        (numbers("kind = 'match'\nplayers = [{}, {}]", ""), "needs a `command`"),
        (numbers("kind = 'coevolve'", ""), "a match, a race or a tuning job"),
        (numbers("kind = 'rbgp'\nagent.command = ['sh']", ""), "has no `{variant}`"),
        (race(""), "name a program that makes variants"),
        (race("variants = ['two.txt']\nmethod = 'screen'"), "unknown key `method`"),
        (Desk::new("kind = 'match'\ngame.name = 'External'"), "game.referee"),
    ] {
        assert_has(&desk.expect(2, "gridrace check job.toml --list").stderr, cause);
    }
}
