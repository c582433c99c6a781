//! Locks, full disks and long logs.

use std::time::{Duration, SystemTime};

use rustix::process::Signal;

use crate::support::*;

fn age(desk: &Desk, file: &str, seconds: u64) {
    let file = std::fs::File::options().write(true).open(desk.path(file)).unwrap();
    file.set_modified(SystemTime::now() - Duration::from_secs(seconds)).unwrap();
}

#[test]
fn the_lock_of_a_job_killed_on_another_node_is_waited_out() {
    let desk = Desk::new(SMALL_MATCH);
    desk.succeed("gridrace run job.toml --set match.games=2");
    desk.write(
        "runs/job/locks/7",
        r#"{"host":"far","pid":1,"system":"x","beats":5,"released":false}"#,
    );
    age(&desk, "runs/job/locks/7", 5);
    assert_has(
        &desk.succeed("gridrace run job.toml").stderr,
        "waiting for the lock of runs/job, held by process 1 on far",
    );
    assert_eq!(desk.summary("job")["games"], 64);
    assert!(!desk.path("runs/job/locks/7").exists());
}

#[test]
fn a_run_that_wakes_to_find_its_lock_taken_stops_and_spoils_nothing() {
    let desk = Desk::new(SMALL_RACE);
    let sleeper =
        desk.spawn("gridrace run job.toml --threads 1 --set rbgp.validation_games=4000000");
    desk.await_results("job", 5);
    signal(sleeper.id(), Signal::STOP);
    age(&desk, "runs/job/locks/1", 60);
    let successor = desk.spawn("gridrace run job.toml --threads 1 --set rbgp.validation_games=400");
    wait_until(|| desk.events("job", "start").len() == 2);
    signal(sleeper.id(), Signal::CONT);
    let sleeper = finish(sleeper);
    assert_has(&sleeper.stderr, "another run took it over");
    assert_eq!((sleeper.code, finish(successor).code), (Some(1), Some(0)));

    let summary = desk.summary("job");
    desk.succeed("gridrace run job.toml");
    desk.succeed("gridrace run job.toml --out runs/straight");
    assert_eq!([desk.summary("job"), summary], [(); 2].map(|()| desk.summary("straight")));
}

#[test]
fn of_many_runs_that_start_together_one_at_a_time_writes() {
    let desk = Desk::new(SMALL_MATCH);
    let children = [(); 8].map(|()| desk.spawn("gridrace run job.toml --threads 1"));
    for output in children.map(finish) {
        assert!(output.code == Some(0) || output.stderr.contains("in use"), "{}", output.stderr);
    }
    assert_eq!((desk.events("job", "start").len(), desk.events("job", "result").len()), (1, 2));
}

#[test]
fn a_full_disk_stops_the_run_with_code_1_and_it_resumes_later() {
    let desk = Desk::new(SMALL_RACE.replace("6000", "3000"));
    if desk.feed("unshare --map-root-user --mount mount -t tmpfs tmpfs .", "").code != Some(0) {
        return skip("this user cannot mount a small disk");
    }
    let script = format!(
        "mkdir disk && mount -t tmpfs -o size=4k tmpfs disk
         for size in 8k 20k 32k 44k 10m; do
             mount -o remount,size=$size disk
             {GRIDRACE} run job.toml --out disk/run >/dev/null
             echo $?
         done
         mkdir runs && cp -r disk/run runs/job"
    );
    let output = desk.feed("unshare --map-root-user --mount sh", &script);
    assert_eq!(output.stdout, "1\n1\n1\n1\n0\n", "{}", output.stderr);
    assert_eq!(output.stderr.matches("No space left on device").count(), 4, "{}", output.stderr);
    desk.succeed("gridrace run job.toml --out runs/straight");
    assert_eq!(desk.summary("job"), desk.summary("straight"));
}

#[test]
fn a_long_run_resumes_from_its_cache_as_from_its_whole_log() {
    let desk = Desk::new(SMALL_MATCH);
    desk.succeed("gridrace run job.toml");
    // Spaces make a long log of a short one.
    let log = desk
        .read("runs/job/events/0001.jsonl")
        .replace("\n", &format!("{}\n", " ".repeat(9 << 20)));
    desk.write("runs/job/events/0001.jsonl", &log);
    desk.succeed("gridrace run job.toml");
    desk.succeed("gridrace run job.toml --set match.games=128");
    let (summary, status) = (desk.summary("job"), desk.status("job"));
    assert_eq!(status["games_played"], 128);

    desk.write("runs/job/events/0001.jsonl", log.replacen("result", "rezult", 1));
    assert_eq!(desk.status("job"), status, "the cached lines are not read");
    desk.write("runs/job/events/0001.jsonl", &log);
    desk.write("runs/job/cache.json", "{");
    desk.succeed("gridrace run job.toml --set match.games=128");
    assert_eq!((desk.summary("job"), desk.status("job")), (summary, status));
}
