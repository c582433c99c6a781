//! `gridrace stop`, `set`, and `status` of many runs.

use serde_json::{Value, json};

use crate::support::*;

const RUN: &str = "gridrace run job.toml --threads 1";
const ENDLESS: &str = "--set match.games=100000000";
const THIRD: &str = "[[players]]\nname = 'new'\nplayouts = 20\n";

fn endless_match() -> Desk {
    Desk::new(SMALL_MATCH.replace("games = 64", "games = 100_000_000"))
}

/// Of a run, and of the same job with the flags that it came to have.
fn assert_as_if_straight(desk: &Desk, flags: &str) {
    desk.succeed(&format!("{RUN} --out runs/straight {flags}"));
    assert_eq!(desk.summary("job")["pairings"], desk.summary("straight")["pairings"]);
}

#[test]
fn stop_ends_every_kind_of_job_and_none_starts_until_it_is_undone() {
    let desk = endless_match();
    let jobs = [desk.join("job", ELASTIC), desk.join("job", ELASTIC)];
    // It sees only a copy of the key, as at another site.
    desk.write("far/access.toml", desk.read("runs/job/access.toml"));
    let far = desk.join("job", "gridrace work far/access.toml --threads 1");
    desk.await_results("job", 3);
    desk.succeed("gridrace stop runs/job");
    assert_eq!(desk.status("job")["alive"], false);
    finish_all(98, jobs.into_iter().chain([far]));

    let starts = desk.events("job", "start").len();
    for late in [ELASTIC, RUN, "gridrace work runs/job/access.toml", "gridrace status --wait runs"]
    {
        desk.expect(98, late);
    }
    let status = desk.status("job");
    assert_eq!(
        json!([status["state"], status["stop_requested"], status["kills"]]),
        json!(["stopped", true, 0])
    );
    assert_eq!(desk.events("job", "start").len(), starts);

    desk.succeed("gridrace stop --undo runs/job");
    let games = status["games"].as_u64().unwrap() / 2 * 2 + 64;
    desk.succeed(&format!("gridrace set runs/job match.games={games}"));
    desk.succeed(ELASTIC);
    assert_as_if_straight(&desk, &format!("--set match.games={games}"));
    assert_has(&desk.expect(2, "gridrace stop far").stderr, "not the directory of a run");
}

#[cfg(feature = "mpi")]
#[test]
fn an_mpi_job_takes_a_set_and_a_stop() {
    let desk = endless_match();
    let job = desk.spawn(&format!("mpirun -n 3 {RUN}"));
    desk.await_results("job", 3);
    desk.succeed("gridrace set runs/job match.games=200000000");
    wait_until(|| desk.events("job", "start").len() == 2);
    desk.succeed("gridrace stop runs/job");
    finish_all(98, [job]);
}

#[test]
fn a_sweep_is_stopped_and_set_whole_or_a_run_at_a_time() {
    let desk = Desk::new(format!("{SMALL_MATCH}[sweep]\nseed = [1, 2, 3]"));
    let job = desk.spawn(&format!("{RUN} {ENDLESS}"));
    desk.await_results("job/seed=1", 0);
    desk.succeed("gridrace stop runs/job/seed=1");
    desk.await_results("job/seed=2", 0);
    desk.succeed("gridrace stop runs/job");
    finish_all(98, [job]);
    desk.expect(98, &format!("{RUN} --element 2"));
    assert_has(&desk.expect(2, "gridrace stop --undo runs/job/seed=2").stderr, "whole sweep");

    desk.succeed("gridrace stop --undo runs/job");
    desk.succeed("gridrace set runs/job match.games=8");
    desk.succeed(&format!("{RUN} {ENDLESS}"));
    assert_eq!(
        [1, 2, 3].map(|seed| desk.summary(&format!("job/seed={seed}"))["games"].clone()),
        [8; 3]
    );

    // The runs that had ended are opened again.
    desk.succeed("gridrace set runs/job/seed=3 match.games=100000000");
    let job = desk.spawn(RUN);
    wait_until(|| desk.events("job/seed=3", "start").len() == 2);
    desk.succeed("gridrace set runs/job match.games=16");
    finish_all(0, [job]);
    assert_eq!(desk.status("job")["games"], 48);
}

#[test]
fn a_live_race_goes_on_to_the_budget_that_was_set_and_no_job_undoes_that() {
    let desk = Desk::new(SMALL_RACE.replace("max_games = 6000", "max_games = 100_000_000"));
    let jobs = [desk.join("job", ELASTIC), desk.join("job", ELASTIC)];
    let waiting = desk.spawn("gridrace status --wait --json runs/job");
    let said = desk
        .succeed("gridrace set runs/job rbgp.max_games=200000000 rbgp.validation_games=40")
        .stdout;
    assert_has(&said, "rbgp.validation_games: was 400, is now 40");
    wait_until(|| desk.events("job", "start").len() == 2);
    desk.succeed("gridrace set runs/job rbgp.max_games=100");
    finish_all(0, jobs);
    assert_eq!(finish_all(0, [waiting])[0].stdout.parse::<Value>().unwrap()["finished"], true);

    // Wherever the race has stopped, that has room for its next look.
    let games = 2 * desk.summary("job")["search_games"].as_u64().unwrap() + 1000;
    assert_has(
        &desk.succeed(&format!("gridrace set runs/job rbgp.max_games={games}")).stdout,
        "submit one",
    );
    assert_eq!([&desk.status("job")["finished"], &desk.summary("job")["finished"]], [false; 2]);
    assert_has(&desk.succeed(RUN).stderr, &format!("keeps its rbgp.max_games of {games}"));
    desk.assert_as_if_alone(
        &format!("{RUN} --set rbgp.max_games={games} --set rbgp.validation_games=2"),
        &["agent.toml"],
    );
    assert_eq!(desk.summary("job")["validation"]["games"], 40);
}

#[test]
fn a_resubmitted_job_does_not_lower_a_budget_that_another_has_raised() {
    let desk = Desk::new(SMALL_MATCH);
    for flags in ["", "--set match.games=128", ""] {
        desk.succeed(&format!("{RUN} {flags}"));
    }
    assert_eq!(desk.summary("job")["games"], 128);

    let desk = Desk::new(
        "kind = 'fictitious-play'\nmatrix = { generator = 'random', rows = 6 }\nfictitious_play.gap = 0.1",
    );
    for line in [RUN, &format!("{RUN} --set fictitious_play.gap=0.05"), RUN, ELASTIC] {
        desk.succeed(line);
    }
    assert_has(&desk.read("runs/job/job.toml"), "gap = 0.05");
}

#[test]
fn an_added_player_can_be_mended_until_it_has_played() {
    for mend in [
        "gridrace set runs/job players.2={name='new',command=['sh','good'],env.MOVE='resign'}",
        "gridrace run good.toml --out runs/job",
    ] {
        let desk = Desk::new(SMALL_MATCH.replace("games = 64", "games = 4"));
        desk.succeed(RUN);
        desk.copy_in(SCRIPTED.as_ref(), "good");
        for (name, command) in
            [("bad", "['false']"), ("good", "['sh', 'good']\nenv.MOVE = 'resign'")]
        {
            desk.write(
                &format!("{name}.toml"),
                format!("{}[[players]]\nname = 'new'\ncommand = {command}", desk.read("job.toml")),
            );
        }
        desk.expect(1, "gridrace run bad.toml --out runs/job");
        desk.succeed(mend);
        desk.succeed(RUN);
        assert_eq!(
            json!([desk.summary("job")["games"], desk.summary("job")["mixed_builds"]]),
            json!([12, false])
        );
        desk.expect(2, "gridrace run bad.toml --out runs/job");
        desk.expect(2, "gridrace set runs/job players.2={name='new',playouts=3}");
    }
}

#[test]
fn set_refuses_what_would_spoil_the_results_and_changes_nothing() {
    let desk = Desk::new(SMALL_MATCH);
    desk.succeed(RUN);
    desk.succeed(&format!("{RUN} --out runs/swept --set sweep.match.games=[2,4]"));
    for (arguments, cause) in [
        ("job match.games=128 players.0.playouts=9", "players.0.playouts is not a budget"),
        ("job seed=2", "budgets of this one are match.games, match.anchor"),
        ("job players.1={playouts=9}", "players.1.playouts: was 5, is now 9"),
        ("job players.2={command=['false']}", "does not work here"),
        ("job players.2={name='weak'}", "two players have this name"),
        ("job match.games=7", "error: match.games=7: match.games"),
        ("job match.games", "write KEY=VALUE"),
        ("swept match.games=8", "is swept"),
        ("absent match.games=8", "not a run directory"),
    ] {
        assert_has(&desk.expect(2, &format!("gridrace set runs/{arguments}")).stderr, cause);
    }
    assert!(!desk.path("runs/job/set").exists() && desk.status("")["finished"] == true);
}

#[test]
fn a_player_joins_a_finished_tournament_and_only_its_games_are_played() {
    for is_set in [false, true] {
        let desk = Desk::new(SMALL_MATCH);
        desk.succeed(RUN);
        if is_set {
            desk.write("new.toml", "playouts = 20");
            desk.succeed("gridrace set runs/job players.2={name='new',agent='new.toml'}");
            std::fs::remove_file(desk.path("new.toml")).unwrap();
        } else {
            desk.write("more.toml", format!("{SMALL_MATCH}{THIRD}"));
            desk.succeed("gridrace run more.toml --out runs/job");
        }
        // The first job file lacks the player, and must not take it away.
        for _ in 0..2 {
            desk.succeed(RUN);
        }
        let status = desk.status("job");
        assert_eq!(
            json!([status["games"], status["games_played"], status["restarts"]]),
            json!([192, 192, 1])
        );
        desk.write("job.toml", format!("{SMALL_MATCH}{THIRD}"));
        assert_as_if_straight(&desk, "");
        desk.write("job.toml", SMALL_MATCH);
        assert_has(&desk.expect(2, &format!("{RUN} --out runs/straight")).stderr, "players.2");
    }
}

#[test]
fn status_lists_a_folder_and_names_a_damaged_run_beside_the_others() {
    let desk = stored_runs();
    let all = desk.status("");
    assert_eq!(
        (all["runs"].as_array().unwrap().len(), &all["finished"]),
        (KINDS.len() + 1, &json!(false))
    );
    assert_has(
        &desk.succeed("gridrace status --wait runs/match runs/book").stdout,
        "2 runs: 2 finished",
    );

    desk.write("runs/tune/events/0001.jsonl", "nonsense\n");
    let output = desk.expect(2, "gridrace status runs");
    assert_has(&output.stderr, "runs/tune/events/0001.jsonl:1");
    ["runs/rbgp ", "runs/sweep/seed=1 "].iter().for_each(|name| assert_has(&output.stdout, name));
}

#[test]
fn a_stored_run_keeps_what_was_set() {
    let desk = Desk::new("");
    desk.copy_in(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/set-1").as_ref(), "runs/job");
    desk.succeed("gridrace run runs/job/job.toml --out runs/job");
    let summary = desk.summary("job");
    assert_eq!(json!([summary["games"], summary["players"][2]["name"]]), json!([12, "new"]));
}
