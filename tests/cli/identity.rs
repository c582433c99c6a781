//! A result belongs to what played it: the engine's files, the job's keys, and the run's budget.

use crate::evidence::{hex, match_of};
use crate::support::*;

const RUN: &str = "gridrace run job.toml --threads 1";

#[test]
fn a_changed_program_or_file_is_refused_whether_or_not_the_run_is_finished() {
    for (file, named) in [
        ("engine", "the program of player `theirs`"),
        ("resigns", "the file `resigns` of player `mine`"),
    ] {
        let desk = match_of(["resigns", "random"], "games = 4");
        desk.succeed(RUN);
        let (before, summary) = (desk.read(file), desk.read("runs/job/summary.json"));
        desk.write(file, format!("{before}\n# rebuilt\n"));
        for flags in ["", "--set match.games=8"] {
            assert_has(&desk.expect(2, &format!("{RUN} {flags}")).stderr, named);
        }
        assert_eq!(desk.read("runs/job/summary.json"), summary);
        desk.write(file, before);
        desk.succeed(&format!("{RUN} --set match.games=8"));
        std::fs::remove_file(desk.path("resigns")).unwrap();
        desk.succeed(RUN);
        assert_has(&desk.expect(1, &format!("{RUN} --set match.games=12")).stderr, "is missing");
    }
}

#[test]
fn a_file_that_the_engine_writes_stops_no_resume() {
    let desk = match_of(["random', 'heard.txt", "random"], "games = 4");
    desk.write("heard.txt", "from an earlier experiment\n");
    desk.succeed("gridrace run job.toml --threads 2");
    desk.succeed(&format!("{RUN} --set match.games=8"));
    std::fs::remove_file(desk.path("heard.txt")).unwrap();
    desk.succeed(&format!("{RUN} --set match.games=12"));
    assert_eq!(desk.summary("job")["games"], 12);
}

#[cfg(feature = "mpi")]
#[test]
fn ranks_with_different_networks_do_not_pool_their_games() {
    let (desk, other) = (match_of(["resigns", "random"], "games = 400"), hex(""));
    other.write("resigns", "random");
    let line = format!("mpirun -n 1 {RUN} : -n 1 -wdir {} {RUN}", other.path("").display());
    assert_has(&desk.expect(1, &line).stderr, "the file `resigns` of player `mine`");
    assert!(desk.events("job", "result").iter().all(|result| result["rank"] == 0));
}

#[test]
fn deleting_a_key_is_a_change_unless_it_is_a_budget_or_had_its_default() {
    let desk = Desk::new(format!("{SMALL_MATCH}exploration = 9.0\nvirtual_loss = 1\n"));
    desk.succeed(&format!("{RUN} --set match.confidence=0.9"));
    desk.succeed("gridrace run runs/job/job.toml --out runs/job");
    assert_has(&desk.expect(2, RUN).stderr, "match.confidence: was 0.9, is now 0.95");
    let line = format!("{RUN} --set match.confidence=0.9");
    desk.write("job.toml", SMALL_MATCH.replace("games = 64", "") + "exploration = 9.0");
    assert_has(&desk.succeed(&line).stdout, "in 64 games");
    desk.write("job.toml", SMALL_MATCH);
    assert_has(&desk.expect(2, &line).stderr, "players.1.exploration: was 9.0");
    // As in a run that recorded no keys.
    std::fs::remove_file(desk.path("runs/job/given.json")).unwrap();
    desk.succeed(RUN);
}

#[test]
fn a_player_cannot_be_changed_in_the_runs_own_job() {
    let desk = Desk::new(SMALL_MATCH);
    desk.succeed(RUN);
    desk.write(
        "runs/job/job.toml",
        desk.read("runs/job/job.toml").replace("playouts = 5", "playouts = 6"),
    );
    let error = desk
        .expect(2, "gridrace run runs/job/job.toml --out runs/job --set match.games=128")
        .stderr;
    assert_has(&error, "players.1.playouts: was 5, is now 6");
    let job = desk.read("runs/job/job.toml").replace("playouts = 6", "playouts = 5");
    desk.write(
        "runs/job/job.toml",
        job.replacen("patterns = []", "patterns = [{ weight = 5, diagram = 'X*' }]", 1),
    );
    assert_has(
        &desk.expect(2, "gridrace run runs/job/job.toml --out runs/job").stderr,
        "players.0.patterns.0",
    );
}

#[test]
fn an_elastic_job_raises_a_budget_and_never_lowers_one() {
    let desk = Desk::new(SMALL_RACE.replace("6000", "500").replace("400", "20"));
    let budgets = |flags: &str| {
        desk.succeed(&format!("{ELASTIC} {flags}"));
        let job: toml::Table = desk.read("runs/job/job.toml").parse().unwrap();
        ["max_games", "max_time", "validation_games"]
            .map(|key| job["rbgp"][key].to_string())
            .join(" ")
    };
    assert_eq!(budgets("--set rbgp.max_time=2h"), "500 \"2h\" 20");
    assert_eq!(
        budgets("--set rbgp.max_games=900 --set rbgp.max_time=30m --set rbgp.validation_games=10"),
        "900 \"2h\" 20"
    );
    assert_eq!(budgets("--set rbgp.max_time=none"), "900 \"none\" 20");
}

#[test]
fn the_values_of_env_are_in_the_runs_job_and_nowhere_else() {
    const SECRET: &str = "made-up-token-5f1c";
    let desk = match_of(["random"; 2], "games = 8");
    desk.write("talks.sh", "echo the token is $TOKEN >&2\n[ -e tried ] && exec ./engine random\ntouch tried\nexec ./engine crashes");
    let flags = "--set players.1.command=['sh','talks.sh'] --set players.1.env.TOKEN=";
    desk.succeed(&format!("{RUN} {flags}{SECRET}"));
    assert_has(&desk.read("runs/job/forfeits/p0p1-0.txt"), "the token is $TOKEN");
    desk.succeed("gridrace report runs/job");
    desk.succeed("gridrace export runs/job --out tables");
    assert_eq!(desk.succeed(&format!("grep -rl {SECRET} .")).stdout, "./runs/job/job.toml\n");
    let error = desk.expect(2, &format!("{RUN} {flags}other")).stderr;
    assert!(
        error.contains("players.1.env.TOKEN has changed") && !error.contains(SECRET),
        "{error}"
    );
    desk.write(
        "bad.toml",
        desk.read("job.toml") + &format!("env = {{ TOKEN = '{SECRET}', X = [1] }}"),
    );
    for job in
        ["bad.toml".into(), format!("job.toml --set players.0.env={{TOKEN='{SECRET}',X=[1]}}")]
    {
        let error = desk.expect(2, &format!("gridrace check {job}")).stderr;
        assert!(error.contains("must be a table") && !error.contains(SECRET), "{error}");
    }
}

#[test]
fn a_run_keeps_the_files_that_the_user_has_edited() {
    let desk = Desk::new(SMALL_RACE.replace("6000", "500").replace("400", "20"));
    desk.succeed(RUN);
    desk.succeed(&format!("{RUN} --set rbgp.max_games=2000"));
    assert_eq!(desk.succeed("find runs -name *~").stdout, "");
    let edited = desk.read("runs/job/agent.toml") + "# my notes\n";
    desk.write("runs/job/agent.toml", &edited);
    desk.succeed(&format!("{RUN} --set rbgp.max_games=4000"));
    assert_eq!(desk.succeed("grep -rl notes runs").stdout.lines().count(), 1);
}
