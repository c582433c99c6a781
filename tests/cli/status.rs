//! `status`, `check` and `script`.

use rustix::process::Signal;
use serde_json::json;

use crate::support::*;

#[test]
fn status_tells_a_live_run_from_a_killed_a_stopped_and_a_finished_one() {
    let desk = Desk::new(SMALL_RACE.replace("6000", "600_000_000"));
    let mut child = desk.spawn("gridrace run job.toml --threads 1");
    desk.await_results("job", 20);
    let live = desk.status("job");
    assert_eq!(
        (&live["state"], &live["alive"], &live["kills"]),
        (&json!("running"), &json!(true), &json!(0))
    );
    assert!(
        number(&live["ranks"][0]["games_per_second"]) > 0.0
            && number(&live["seconds_left"]) > 3600.0
    );
    child.kill().unwrap();
    child.wait().unwrap();
    let killed = desk.status("job");
    assert_eq!(
        (&killed["state"], &killed["alive"], &killed["kills"]),
        (&json!("killed"), &json!(false), &json!(1))
    );

    let child = desk.spawn("gridrace run job.toml --threads 4");
    desk.await_results("job", desk.events("job", "result").len() + 20);
    signal(child.id(), Signal::USR2);
    assert_eq!(finish(child).code, Some(99));
    let stopped = desk.status("job");
    assert_eq!(
        (&stopped["state"], &stopped["restarts"], &stopped["kills"]),
        (&json!("stopped"), &json!(1), &json!(1))
    );
    let played: usize = desk
        .events("job", "result")
        .iter()
        .map(|result| result["results"].as_str().unwrap().len())
        .sum();
    assert_eq!(
        number(&stopped["games_unused"]),
        played as f64 - number(&desk.summary("job")["games"])
    );
    for bounds in stopped["bounds"].as_array().unwrap() {
        let mut looks = desk.events("job", "look").into_iter();
        assert!(
            looks.any(|look| ["games", "low", "high"].iter().all(|key| look[key] == bounds[key]))
        );
    }

    desk.succeed("gridrace run job.toml --set rbgp.max_games=0");
    let text = desk.succeed("gridrace status runs/job").stdout;
    assert_has(&text, "rbgp run, finished (max_games)");
    assert_has(&text, "validation  400");
    assert_has(
        &desk.expect(2, "gridrace status runs/job/events").stderr,
        "events is not a run directory",
    );
}

#[test]
fn check_estimates_what_is_left_and_writes_nothing() {
    let desk = Desk::new(SMALL_MATCH);
    let text = desk.succeed("gridrace check job.toml --threads 3").stdout;
    assert_has(&text, "ranks: 1, threads in all: 3");
    assert_has(&text, "runs/job  0           64 ");
    assert_has(&text, "core-hours if the whole budget is used");
    assert!(!desk.path("runs").exists());
    assert_has(
        &desk.expect(2, "gridrace check job.toml --set match.games=3").stderr,
        "must be even",
    );

    desk.succeed("gridrace run job.toml --set match.games=10");
    assert_has(&desk.succeed("gridrace check job.toml").stdout, "runs/job  10          54 ");
    assert_has(
        &desk.expect(2, "gridrace check job.toml --set seed=5").stderr,
        "seed: was 1, is now 5",
    );
}

#[test]
fn every_submission_script_is_built_in() {
    let (desk, root) = (Desk::new(""), std::path::Path::new(env!("CARGO_MANIFEST_DIR")));
    let list = desk.succeed("gridrace script").stdout;
    for file in ["oar", "slurm"].iter().flat_map(|folder| root.join(folder).read_dir().unwrap()) {
        let (path, name) =
            file.map(|file| (file.path(), file.file_name().into_string().unwrap())).unwrap();
        if name != "README.md" {
            assert_has(&list, &name);
            let script = desk.succeed(&format!("gridrace script {name}")).stdout;
            assert_eq!(script, std::fs::read_to_string(path).unwrap());
            assert_eq!(name.ends_with(".oar"), script.contains("\n#OAR --checkpoint "), "{name}");
        }
    }
    assert_has(&desk.expect(2, "gridrace script pbs").stderr, "slurm/requeue.sbatch");
}

#[test]
fn a_schedulers_walltime_stops_the_run_with_no_warning() {
    let desk = Desk::new(SMALL_MATCH.replace("games = 64", "games = 100_000_000"));
    let soon = std::time::UNIX_EPOCH.elapsed().unwrap().as_secs() + 5;
    desk.expect(99, &format!("env SLURM_JOB_END_TIME={soon} gridrace run job.toml --threads 1"));
    desk.write("nodes", "node1\n");
    desk.expect(99, "env OAR_JOB_WALLTIME_SECONDS=3 OAR_NODEFILE=nodes gridrace run job.toml --threads 1 --walltime 1h");
    let reasons: Vec<_> =
        desk.events("job", "stop").iter().map(|stop| stop["reason"].clone()).collect();
    assert_eq!(reasons, ["walltime", "walltime"]);
}

#[test]
fn a_holder_whose_clock_is_an_hour_slow_is_seen_to_live_and_keeps_its_lock() {
    let desk = Desk::new(SMALL_MATCH);
    desk.succeed("gridrace run job.toml --set match.games=2");
    desk.write(
        "holder",
        r#"for beat in $(seq 600); do
            echo '{"host":"far","pid":1,"system":"x","beats":'$beat',"released":false}' >next
            touch -d '1 hour ago' next && mv next runs/job/locks/7 && sleep 0.5
        done"#,
    );
    let _holder = desk.spawn("sh holder");
    wait_until(|| desk.path("runs/job/locks/7").exists());
    assert_eq!(desk.status("job")["holder"], "process 1 on far");
    assert_has(&desk.expect(1, "gridrace run job.toml").stderr, "is in use by another run");
}

#[test]
fn a_dead_holder_of_many_runs_of_a_sweep_is_waited_out_once() {
    let desk = Desk::new(format!("{SMALL_MATCH}[sweep]\nseed = [1, 2, 3]"));
    for lock in [1, 2, 3].map(|seed| format!("runs/job/seed={seed}/locks/1")) {
        desk.write(&lock, r#"{"host":"far","pid":1,"system":"x","beats":5,"released":false}"#);
        desk.succeed(&format!("touch -d yesterday {lock}"));
    }
    let said = desk.succeed("gridrace run job.toml").stderr;
    assert_eq!(said.matches("waiting for the lock").count(), 1, "{said}");
}

#[test]
fn a_low_soft_limit_on_open_files_is_raised_and_a_low_hard_one_is_named() {
    let engine = format!("[[players]]\ncommand = ['{SCRIPTED}']\nenv.THINK = '0.1'\n").repeat(2);
    let desk = Desk::new(format!(
        "kind = 'match'\ngame = {{ name = 'go', size = 3 }}\nmatch.games = 32\n{engine}"
    ));
    let run = "gridrace run job.toml --threads 16";
    assert_has(
        &desk.expect(1, &format!("prlimit --nofile=48 {run}")).stderr,
        "Too many open files",
    );
    desk.succeed(&format!("prlimit --nofile=48: {run}"));
    assert_eq!([&desk.summary("job")["games"], &desk.summary("job")["forfeits"]], [32, 0]);
}
