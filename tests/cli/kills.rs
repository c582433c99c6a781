//! Jobs under mpirun that lose some of their ranks, or all.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rustix::process::{Pid, Signal, kill_process};

use crate::support::*;

/// The job's processes that are gridrace, by rank.
fn ranks_of(mpirun: &Child) -> Vec<u32> {
    let with_its_rank = |pid: u32| {
        let read = |file: &str| std::fs::read_to_string(format!("/proc/{pid}/{file}")).ok();
        // A program that is starting has its name a moment before it has its variables.
        let variables = read("comm").filter(|name| name == "gridrace\n").and(read("environ"))?;
        let rank = variables.split('\0').find_map(|variable| {
            variable.strip_prefix("PMIX_RANK=").or(variable.strip_prefix("PMI_RANK="))
        })?;
        Some((rank.parse::<u32>().ok()?, pid))
    };
    let mut ranks = Vec::from_iter(mpirun.descendants().into_iter().filter_map(with_its_rank));
    ranks.sort_unstable();
    ranks.into_iter().map(|(_, pid)| pid).collect()
}

/// The job's ranks, once at least `count` have started.
fn await_ranks(mpirun: &Child, count: usize) -> Vec<u32> {
    let mut ranks = Vec::new();
    wait_until(|| {
        ranks = ranks_of(mpirun);
        ranks.len() >= count
    });
    ranks
}

/// Kills every rank at once, as a besteffort queue does, or else only one.
fn kill(mut mpirun: Child, only: Option<usize>) {
    let ranks = await_ranks(&mpirun, 1);
    for pid in only.map_or(&ranks[..], |rank| &ranks[rank % ranks.len()..][..1]) {
        // It may have followed another rank already.
        let _ = kill_process(Pid::from_raw(*pid as i32).unwrap(), Signal::KILL);
    }
    // mpirun may hang if it loses a rank while it starts up. Dropping it ends what is left.
    let killed = Instant::now();
    wait_until(|| mpirun.try_wait().unwrap().is_some() || killed.elapsed().as_secs() >= 10);
}

fn assert_kills_change_nothing(kills: usize) {
    let (desk, mut rng) = (
        Desk::new(SMALL_RACE.replace("6000", "600_000_000")),
        Xoshiro256PlusPlus::seed_from_u64(1),
    );
    for _ in 0..kills {
        let (ranks, before) = (rng.random_range(1..=4), desk.events("job", "start").len());
        let mpirun = desk.spawn(&format!("mpirun -n {ranks} gridrace run job.toml"));
        // A quarter of the kills fall while the job starts up.
        if rng.random_bool(0.75) {
            wait_until(|| desk.events("job", "start").len() > before);
        }
        std::thread::sleep(Duration::from_millis(rng.random_range(0..300)));
        kill(mpirun, rng.random_bool(0.25).then(|| rng.random_range(0..4)));
    }
    let finish = format!(
        "gridrace run job.toml --set rbgp.max_games={}",
        number(&desk.status("job")["games"]) + 500.0
    );
    for run in ["job", "straight"] {
        desk.succeed(&format!("{finish} --out runs/{run}"));
        desk.succeed(&format!("gridrace export runs/{run} --out runs/{run}/games"));
    }
    for file in ["agent.toml", "summary.json", "games/games.csv"] {
        assert!(
            desk.read(&format!("runs/job/{file}")) == desk.read(&format!("runs/straight/{file}")),
            "{file}"
        );
    }
    let results = desk.events("job", "result");
    let tasks: HashSet<_> =
        results.iter().map(|result| (&result["series"], &result["first"])).collect();
    assert_eq!(tasks.len(), results.len(), "a logged result was played again");
    println!("{}", desk.succeed("gridrace status runs/job").stdout);
}

#[test]
fn kills_at_random_instants_on_changing_ranks_change_nothing() {
    assert_kills_change_nothing(8);
}

#[test]
#[ignore = "takes minutes; `make test-long` runs it"]
fn two_hundred_kills_change_nothing() {
    assert_kills_change_nothing(200);
}

#[test]
#[ignore = "takes minutes; `make test-long` runs it"]
fn games_of_minutes_advance_under_a_kill_every_30_seconds_and_come_out_the_same() {
    let players = "[[players]]\nplayouts = 900_000\n".repeat(2);
    let desk = Desk::new(format!("kind = 'match'\nmatch.games = 2\n{players}"));
    let straight =
        desk.spawn_within(Duration::from_secs(1800), "gridrace run job.toml --out runs/straight");
    let mut kills = 0;
    while desk.feed("timeout --signal KILL 30 gridrace run job.toml", "").code != Some(0) {
        kills += 1;
        assert!(kills < 40);
    }
    finish(straight);
    let (killed, straight) =
        (desk.events("job", "result").remove(0), desk.events("straight", "result").remove(0));
    println!("{kills} kills; {} core-seconds undisturbed", straight["core_seconds"]);
    assert!(kills > 0);
    assert_eq!(killed["moves"], straight["moves"]);
}

#[test]
fn a_slow_game_goes_on_from_its_saved_moves() {
    let players = "[[players]]\ntime = '70ms'\n".repeat(2);
    let desk = Desk::new(format!("kind = 'match'\ngame.size = 7\nmatch.games = 2\n{players}"));
    let mpirun = desk.spawn("mpirun -n 2 gridrace run job.toml");
    wait_until(|| desk.path("runs/job/unfinished.json").exists());
    kill(mpirun, None);
    let saved: serde_json::Value = desk.read("runs/job/unfinished.json").parse().unwrap();
    let moves = saved["tasks"][0][1]["state"]["games"][0]["moves"].as_str().unwrap();
    desk.succeed("gridrace run job.toml");
    assert!(
        moves.len() > 2
            && desk.events("job", "result")[0]["moves"][0].as_str().unwrap().starts_with(moves)
    );
    assert!(!desk.path("runs/job/unfinished.json").exists());
}

/// The job on three ranks that outlive each other, once it is under way.
fn start_forgiving_job(desk: &Desk) -> (Child, Vec<u32>) {
    let forgiving = if is_mpich() { "-disable-auto-cleanup" } else { "--enable-recovery" };
    let run = "gridrace run job.toml --threads 1 --worker-timeout 2s";
    let mpirun = desk.spawn(&format!("mpirun {forgiving} -n 3 {run}"));
    // Finding the ranks is slow on a busy machine, so it comes first: a short job could end meanwhile.
    let ranks = await_ranks(&mpirun, 3);
    desk.await_results("job", 10);
    (mpirun, ranks)
}

#[test]
fn the_tasks_of_a_rank_that_stalls_or_dies_go_to_the_others() {
    let desk = Desk::new(SMALL_MATCH.replace("games = 64", "games = 4096"));
    desk.succeed("gridrace run job.toml --out runs/straight");
    for trouble in [Signal::STOP, Signal::KILL] {
        let _ = std::fs::remove_dir_all(desk.path("runs/job"));
        let (mpirun, ranks) = start_forgiving_job(&desk);
        signal(ranks[2], trouble);
        if trouble == Signal::KILL && is_mpich() {
            // Its launcher ends the job whatever it is told, so the run resumes instead.
            assert_ne!(finish(mpirun).code, Some(0));
            desk.succeed("gridrace run job.toml");
            assert_eq!(desk.summary("job")["pairings"], desk.summary("straight")["pairings"]);
            continue;
        }
        wait_until(|| desk.events("job", "stop").len() == 1);
        if trouble == Signal::STOP {
            signal(ranks[2], Signal::CONT);
        }
        let output = finish(mpirun);
        assert_has(&output.stderr, "the worker at rank 2 is silent");
        assert!(trouble == Signal::KILL || output.code == Some(0), "{}", output.stderr);
        assert_eq!(desk.events("job", "lost")[0]["rank"], 2);
        assert_eq!(desk.summary("job")["pairings"], desk.summary("straight")["pairings"]);
    }
}

#[test]
fn workers_end_by_themselves_when_rank_0_dies() {
    let desk = Desk::new(SMALL_MATCH.replace("games = 64", "games = 100_000_000"));
    let (_mpirun, ranks) = start_forgiving_job(&desk);
    signal(ranks[0], Signal::KILL);
    // Open MPI's launcher may itself hang after a kill, so this looks at the ranks.
    let has_ended = |rank: &u32| {
        let status = std::fs::read_to_string(format!("/proc/{rank}/status"));
        status.ok().is_none_or(|status| status.contains("State:\tZ"))
    };
    wait_until(|| ranks.iter().all(has_ended));
    assert_eq!(desk.status("job")["state"], "killed");
}

#[test]
fn a_signal_on_any_one_rank_stops_the_job_with_code_99() {
    let desk = Desk::new(SMALL_MATCH.replace("games = 64", "games = 100_000_000"));
    for (rank, stop) in [(0, Signal::INT), (1, Signal::TERM), (2, Signal::USR1), (1, Signal::USR2)]
    {
        let before = desk.events("job", "result").len();
        let mpirun = desk.spawn("mpirun -n 3 gridrace run job.toml");
        desk.await_results("job", before);
        signal(ranks_of(&mpirun)[rank], stop);
        assert_eq!(
            (finish(mpirun).code, &desk.summary("job")["stop_reason"]),
            (Some(99), &"signal".into())
        );
    }
}
