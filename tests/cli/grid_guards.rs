//! Jobs that a run must not let in, and links that fail.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;

use rustix::process::Signal;

use crate::support::*;

/// A site with no shared disk: it has a copy of the access file, and nothing else.
fn far_from(home: &Desk) -> Desk {
    let far = Desk::new("");
    far.write("access.toml", home.read("runs/job/access.toml"));
    far
}

/// Forwards connections to the run's coordinator, and cuts each once it has passed `most` bytes one way.
/// Returns its own address, and the bytes that it has carried from the coordinator.
fn tunnel(home: &Desk, most: u64) -> (String, Arc<AtomicUsize>) {
    let access: toml::Table = home.read("runs/job/access.toml").parse().unwrap();
    let (listener, carried) =
        (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::<AtomicUsize>::default());
    let (address, counter) = (listener.local_addr().unwrap().to_string(), carried.clone());
    let copy = move |from: &TcpStream, to: &TcpStream, counter: Arc<AtomicUsize>| {
        let (mut from, mut to) = (from.try_clone().unwrap().take(most), to.try_clone().unwrap());
        std::thread::spawn(move || {
            let mut bytes = [0; 4096];
            while let Ok(count @ 1..) = from.read(&mut bytes)
                && to.write_all(&bytes[..count]).is_ok()
            {
                counter.fetch_add(count, SeqCst);
            }
            let _ = to.shutdown(Shutdown::Both);
        });
    };
    std::thread::spawn(move || {
        for job in listener.incoming().flatten() {
            let Ok(coordinator) = TcpStream::connect(access["addresses"][0].as_str().unwrap())
            else {
                return;
            };
            copy(&job, &coordinator, Arc::default());
            copy(&coordinator, &job, counter.clone());
        }
    });
    (address, carried)
}

fn results_of_other_jobs(home: &Desk) -> usize {
    home.events("job", "result").iter().filter(|result| result["rank"] != 0).count()
}

#[test]
fn a_link_that_drops_in_the_middle_of_messages_loses_nothing() {
    let home = Desk::new(SMALL_RACE.replace("6000", "600_000_000"));
    let first = home.join("job", ELASTIC);
    let (far, (address, _)) = (far_from(&home), tunnel(&home, 9001));
    let second = far.spawn(&format!("gridrace work access.toml --threads 1 --connect {address}"));
    wait_until(|| home.events("job", "join").len() > 8 && results_of_other_jobs(&home) > 8);
    for job in [second, first] {
        signal(job.id(), Signal::TERM);
        finish_all(99, [job]);
    }
    assert_eq!(home.status("job")["past_jobs"].as_array().unwrap().len(), 2);
    let line = format!(
        "gridrace run job.toml --set rbgp.max_games={}",
        number(&home.status("job")["games"]) + 500.0
    );
    home.succeed(&line);
    home.assert_as_if_alone(&line, &["agent.toml", "summary.json"]);
}

#[test]
fn a_far_job_gets_a_matrix_once_for_all_its_tasks() {
    let (lambdas, seeds) = (Vec::from_iter(1..=16), Vec::from_iter(1..=200));
    let home = Desk::new(format!(
        "kind = 'fictitious-play'\nmatrix.file = 'game.csv'\nsweep.seed = {seeds:?}\n\
         fictitious_play = {{ gap = 1e-9, max_evaluations = 2_000_000, lambda = {lambdas:?} }}"
    ));
    let row = |row: usize| {
        Vec::from_iter((0..100).map(|column| ((row * 37 + column * column) % 101).to_string()))
            .join(",")
    };
    home.write("game.csv", Vec::from_iter((0..100).map(row)).join("\n"));
    let first = home.join("job/seed=1", ELASTIC);
    let (far, (address, carried)) = (far_from(&home), tunnel(&home, u64::MAX));
    let second = far.spawn(&format!("gridrace work access.toml --threads 1 --connect {address}"));
    let tasks = || {
        let results = (1..=200).flat_map(|seed| home.events(&format!("job/seed={seed}"), "result"));
        results.filter(|result| result["rank"] == 1).count()
    };
    wait_until(|| tasks() >= 10);
    for job in [second, first] {
        signal(job.id(), Signal::TERM);
        finish(job);
    }
    let matrix = 100 * 100 * size_of::<f64>();
    assert!((matrix..matrix + 1000 * tasks()).contains(&carried.load(SeqCst)), "{carried:?}");
}

#[test]
fn a_wrong_key_a_bad_access_file_and_a_bad_address_are_each_named() {
    let (home, other) =
        (Desk::new(SMALL_MATCH.replace("64", "100_000_000")), Desk::new(SMALL_MATCH));
    let first = home.join("job", ELASTIC);
    let (address, _) = tunnel(&home, u64::MAX);
    other.write("access.toml", format!("addresses = ['127.0.0.1:0']\nkey = '{}'", "7".repeat(64)));
    assert_has(
        &other.expect(2, &format!("gridrace work access.toml --connect {address}")).stderr,
        "has another key",
    );
    assert_has(&other.expect(2, "gridrace work job.toml").stderr, "job.toml: `key` must be");
    assert_has(&other.expect(2, "gridrace work nowhere.toml").stderr, "cannot read nowhere.toml");
    assert_has(
        &other.expect(2, "gridrace work access.toml --connect 7000").stderr,
        "a host and a port",
    );
    assert_has(&other.expect(2, "gridrace run job.toml --listen 127.0.0.1:0").stderr, "--elastic");
    assert_has(
        &home.expect(2, &format!("{ELASTIC} --set seed=9")).stderr,
        "holds another experiment",
    );
    signal(first.id(), Signal::TERM);
    finish_all(99, [first]);
    assert_eq!(home.events("job", "join").len(), 1);
}

#[test]
fn a_run_without_the_flag_listens_nowhere_and_neither_joins_nor_is_joined() {
    let desks = [(); 2]
        .map(|()| Desk::new(SMALL_MATCH.replace("64", "100_000_000").replace("200", "20_000")));
    let lines = ["gridrace run job.toml --threads 1", ELASTIC];
    let firsts = [0, 1].map(|place| desks[place].spawn(lines[place]));
    wait_until(|| desks.iter().all(|desk| !desk.events("job", "start").is_empty()));
    let files = std::fs::read_dir(format!("/proc/{}/fd", firsts[0].id())).unwrap().flatten();
    assert!(
        files
            .filter_map(|file| file.path().read_link().ok())
            .all(|target| !target.to_string_lossy().starts_with("socket:"))
    );
    for second in finish_all(1, [0, 1].map(|place| desks[place].spawn(lines[1 - place]))) {
        assert_has(&second.stderr, "is in use by another run");
    }
    firsts.iter().for_each(|job| signal(job.id(), Signal::TERM));
    finish_all(99, firsts);
}

#[test]
fn a_missing_different_or_broken_engine_is_sent_away_and_spoils_nothing() {
    let engine = "[[players]]\ncommand = ['sh', 'engine']\nenv.THINK = '0.05'\n";
    let home = Desk::new(format!(
        "kind = 'match'\ngame = {{ name = 'go', size = 3 }}\nmatch.games = 100_000\n{}",
        engine.repeat(2)
    ));
    let script = std::fs::read_to_string(SCRIPTED).unwrap();
    home.write("engine", &script);
    let first = home.join("job", ELASTIC);
    let (far, work) = (far_from(&home), "gridrace work access.toml --threads 1");
    let refusal = |line: &str| far.expect(2, line).stderr;

    assert_has(&refusal(work), "sent this job away, because the program of");
    far.write("engine", format!("{script}# edited\n"));
    assert_has(&refusal(work), "differs from the coordinator's on");
    far.write("engine", &script);
    assert_has(&refusal(&format!("env CRASH=1 {work}")), "is a program broken there?");
    signal(first.id(), Signal::TERM);
    assert_has(&finish_all(99, [first])[0].stderr, "not let in, because the program of");
    assert_eq!((&home.summary("job")["forfeits"], results_of_other_jobs(&home)), (&0.into(), 0));
    assert_has(
        home.status("job")["past_jobs"][1]["cause"].as_str().unwrap(),
        "sent away because it forfeited",
    );
}

#[test]
fn a_broken_job_that_forfeits_the_rest_of_a_short_match_at_once_loses_none_of_it() {
    let engine = format!("[[players]]\ncommand = ['{SCRIPTED}']\nenv.LOAD = '3'\n");
    let home = Desk::new(format!(
        "kind = 'match'\ngame = {{ name = 'go', size = 3 }}\nmatch.games = 12\n{}",
        engine.repeat(2)
    ));
    let first = home.join("job", ELASTIC);
    assert_has(
        &home.expect(2, &format!("env CRASH=1 {ELASTIC}")).stderr,
        "is a program broken there?",
    );
    finish_all(0, [first]);
    assert_eq!([&home.summary("job")["games"], &home.summary("job")["forfeits"]], [12, 0]);
}

#[test]
fn a_job_for_which_the_coordinator_has_no_file_left_is_told_so() {
    let home = Desk::new(format!(
        "kind = 'match'\n{}",
        "[[players]]\ncommand = ['sleep', '99']\n".repeat(2)
    ));
    let _first = home.join("job", &format!("prlimit --nofile=40 {ELASTIC}"));
    let work = "gridrace work runs/job --threads 1";
    let _others = Vec::from_iter((1..20).map(|_| home.spawn(work)));
    wait_until(|| home.events("job", "join").len() == 20);
    assert_has(&home.expect(2, work).stderr, "the coordinator has room for 20 jobs");
}

#[test]
fn programs_that_add_different_code_share_no_run() {
    for (name, job, budget) in [
        ("othello", include_str!("../../examples/othello.toml"), "players.0"),
        ("hill_climb", include_str!("../../examples/hill_climb.toml"), "agent"),
    ] {
        let (desk, program) = (Desk::new(job), Path::new(GRIDRACE).with_file_name("examples"));
        desk.copy_in(&program.join(name), "own");
        desk.succeed("cp own other");
        let version = |program: &str| desk.succeed(&format!("{program} --version")).stdout;
        let build = |program| version(program).split_once("build ").unwrap().1[..16].to_owned();
        assert_eq!(build("./own"), build("./other"));
        desk.succeed("truncate --size=+1 other");
        if cfg!(feature = "mpi") {
            let ranks = "mpirun -n 1 ./own run job.toml : -n 1 ./other run job.toml";
            assert_has(&desk.expect(2, ranks).stderr, "install one build on every node");
        }
        let endless = format!("{ELASTIC} --set {budget}.playouts=1000000");
        let _first = desk.join("job", &endless.replace("gridrace", "./own"));
        assert_has(&desk.expect(2, "./other work runs/job").stderr, "install one build everywhere");
        assert_eq!(desk.events("job", "start")[0]["build"], build("./own"));
    }
}
