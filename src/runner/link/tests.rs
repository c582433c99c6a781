//! The real coordinator on loopback, against jobs that are played by hand.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::time::{Duration, Instant};

use rand::RngExt;
use serde_json::{Value, json};

use super::access::Access;
use super::connection::Connection;
use super::hub::Hub;
use super::noise::{Initiator, Key, Opener, Sealer, respond};
use super::offer::Offer;
use super::protocol::{Downlink, Hello, Uplink, introduction, read_introduction};
use crate::common::config::{Document, Input};
use crate::common::{Halt, MAX_MESSAGE_BYTES, Seed, decode, encode, thread_cpu_time};
use crate::runner::cluster::{Host, Rank};
use crate::runner::coordinator::progress::Display;
use crate::runner::coordinator::{Coordinator, Membership};
use crate::runner::count_tests::COUNT;
use crate::runner::job::plan::Plan;
use crate::runner::stopper::Stopper;
use crate::runner::store::RunDirectory;
use crate::runner::worker::WORKER_TIMEOUT;
use crate::runner::worker::messages::{Label, Order, WorkerReport};

struct Door {
    address: String,
    key: Key,
}

/// Counts to `limit` until that is done, or `jobs` returns. Returns the sum if it is done, and the coordinator's CPU time.
fn coordinate(
    out: &Path,
    limit: u64,
    jobs: impl FnOnce(&Door) + Send,
) -> (Option<String>, Duration) {
    let bytes = format!("kind = 'count'\nlimit = {limit}").into();
    let (document, stopper) =
        (Document::parse(Input { path: "job.toml".into(), bytes }).unwrap(), Stopper::default());
    let plan = Plan::new(document, out, None, &[COUNT], &stopper.halt).unwrap();
    let (socket, key) = (TcpListener::bind("127.0.0.1:0").unwrap(), Key::random().unwrap());
    let door = Door { address: socket.local_addr().unwrap().to_string(), key };

    let home = RunDirectory::open(out, &|_| (), &stopper.halt).unwrap();
    let mut hub =
        Hub::new(socket, key, Offer::new(&plan, &COUNT, WORKER_TIMEOUT).unwrap(), home.clone())
            .unwrap();
    let home = Membership::Elastic(home);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            let _stop = stopper.halt.on_drop();
            jobs(&door);
        });
        let started = thread_cpu_time();
        let ending =
            Coordinator::new(&mut hub, &plan, home, &stopper, Display::new(false), WORKER_TIMEOUT)
                .run()
                .unwrap();
        let cpu = thread_cpu_time() - started;
        if ending.finished {
            hub.end(true).unwrap();
        }
        (ending.finished.then_some(ending.conclusion), cpu)
    })
}

struct Job(Connection);

impl Door {
    fn enter(&self, introduction: Vec<u8>) -> Job {
        let mut job =
            Job(Connection::dial(std::slice::from_ref(&self.address), self.key, &Halt::default())
                .unwrap());
        job.0.writer.send([introduction]);
        job.bytes().unwrap();
        job
    }

    fn join(&self, name: &str, running: Vec<Label>) -> Job {
        let mut job = self.enter(introduction(name));
        job.send(&hello("alike", running));
        job
    }
}

fn hello(answer: &str, running: Vec<Label>) -> Uplink {
    let (hosts, answers) = (vec![(Host::claim(), 1)], vec![vec![Some(answer.into())]]);
    Uplink::Hello(Hello { hosts, answers, may_coordinate: false, running })
}

fn output(label: &Label) -> String {
    json!({ "number": label.task.1 }).to_string()
}

fn done(label: &Label) -> Uplink {
    Uplink::Report(Rank::FIRST, WorkerReport::Done(label.ticket, output(label)))
}

impl Job {
    fn send(&mut self, message: &Uplink) {
        self.0.writer.send(encode(message));
    }

    /// `None` once the connection has ended.
    fn bytes(&mut self) -> Option<Vec<u8>> {
        std::iter::repeat_with(|| self.0.reader.receive()).find_map(Result::transpose)?.ok()
    }

    /// The next task, or why there is none.
    fn task(&mut self) -> Result<Label, String> {
        loop {
            match decode::<(u64, Downlink)>(&self.bytes().ok_or("closed")?).unwrap().1 {
                Downlink::Order(_, Order::Perform(work)) => return Ok(work.label),
                Downlink::SentAway(reason) => return Err(reason),
                Downlink::Finished => return Err("finished".into()),
                Downlink::Alive => self.send(&Uplink::Report(Rank::FIRST, WorkerReport::Alive)),
                _ => {}
            }
        }
    }

    /// Returns the numbers that it was given.
    fn work(mut self) -> Vec<u64> {
        std::iter::from_fn(|| self.task().ok().inspect(|label| self.send(&done(label))))
            .map(|label| label.task.1)
            .collect()
    }
}

fn events(out: &Path, file: u32, event: &str) -> Vec<Value> {
    let log =
        BufReader::new(std::fs::File::open(out.join(format!("events/{file:04}.jsonl"))).unwrap());
    let lines = log
        .lines()
        .map(Result::unwrap)
        .filter(|line| line.starts_with(&format!("{{\"event\":\"{event}\"")));
    lines.map(|line| line.parse().unwrap()).collect()
}

fn session(key: &Key) -> (Sealer, Opener) {
    let (initiator, greeting) = Initiator::greet(key).unwrap();
    let (answer, _, opener) = respond(key, &greeting).unwrap();
    (initiator.finish(&answer).unwrap().0, opener)
}

/// Sends bytes, and returns all that comes back before the connection ends.
fn knock(address: &str, bytes: &[u8]) -> Vec<u8> {
    let (mut stream, mut answer) = (TcpStream::connect(address).unwrap(), Vec::new());
    let _ = stream.write_all(bytes).and_then(|()| stream.shutdown(std::net::Shutdown::Write));
    let _ = stream.read_to_end(&mut answer);
    answer
}

#[test]
fn strangers_learn_nothing_and_leave_no_trace() {
    let out = tempfile::tempdir().unwrap();
    let (sum, _) = coordinate(out.path(), 40, |door| {
        let wrong = Connection::dial(
            std::slice::from_ref(&door.address),
            Key::random().unwrap(),
            &Halt::default(),
        );
        assert_eq!(wrong.err().unwrap().kind(), std::io::ErrorKind::PermissionDenied);
        for garbage in [&b"GET / HTTP/1.1\r\n\r\n"[..], &[7; 47], &[7; 48], &vec![0xff; 1 << 20]] {
            assert!(knock(&door.address, garbage).iter().all(|&byte| byte == 0));
        }
        // A greeting that was overheard is answered, but with nothing after it.
        assert_eq!(knock(&door.address, &Initiator::greet(&door.key).unwrap().1).len(), 48);

        let idle: Vec<_> = (0..300).map(|_| TcpStream::connect(&door.address).unwrap()).collect();
        let job = door.join("sound", Vec::new());
        assert_eq!((&idle[0]).read(&mut [0]).unwrap(), 0, "the oldest stranger makes room");
        assert_eq!(job.work().len(), 40);
    });
    assert_eq!(sum.unwrap(), "780");
    assert_eq!(
        ["join", "leave", "refused"].map(|event| events(out.path(), 1, event).len()),
        [1, 0, 0]
    );
}

#[test]
fn a_job_does_not_follow_a_coordinator_that_lacks_the_key() {
    let impostor = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = impostor.local_addr().unwrap().to_string();
    let heard = std::thread::spawn(move || {
        let (mut stream, mut heard) = (impostor.accept().unwrap().0, vec![0; 48]);
        stream.read_exact(&mut heard).unwrap();
        stream.write_all(&heard).unwrap();
        stream.read_to_end(&mut heard).unwrap();
        heard.len()
    });
    let refusal =
        Connection::dial(&[address], Key::random().unwrap(), &Halt::default()).err().unwrap();
    assert!(refusal.to_string().contains("another key"));
    assert_eq!(heard.join().unwrap(), 48);
}

#[test]
fn another_build_or_another_answer_is_sent_away_with_the_reason() {
    let out = tempfile::tempdir().unwrap();
    coordinate(out.path(), 40, |door| {
        let _old = door.enter(b"0.0.1 (old)\nveteran".into());
        let mut odd = door.enter(introduction("odd"));
        odd.send(&hello("unlike", Vec::new()));
        assert!(
            odd.task()
                .err()
                .unwrap()
                .starts_with("the way of counting differs from the coordinator's on")
        );
        door.join("sound", Vec::new()).work();
    });
    let refused = events(out.path(), 1, "refused");
    assert_eq!([&refused[0]["job"], &refused[1]["job"]], ["veteran", "odd"]);
    assert!(refused[0]["cause"].as_str().unwrap().starts_with("it runs gridrace 0.0.1 (old)"));
}

#[test]
fn a_message_that_is_cut_short_oversized_or_unreadable_costs_only_its_job() {
    let out = tempfile::tempdir().unwrap();
    let (sum, _) = coordinate(out.path(), 40, |door| {
        for length in [100, MAX_MESSAGE_BYTES as u32 + 1] {
            let mut stream = TcpStream::connect(&door.address).unwrap();
            let (initiator, mut greeting) = Initiator::greet(&door.key).unwrap();
            stream.write_all(&greeting).and_then(|()| stream.read_exact(&mut greeting)).unwrap();
            let (mut sealer, mut bytes) = (initiator.finish(&greeting).unwrap().0, Vec::new());
            sealer.seal(&introduction(&length.to_string()), &mut bytes);
            sealer.seal(&encode(&hello("alike", Vec::new())).unwrap(), &mut bytes);
            sealer.seal_bytes(&length.to_be_bytes(), &mut bytes);
            stream
                .write_all(&bytes)
                .and_then(|()| stream.shutdown(std::net::Shutdown::Write))
                .unwrap();
            let _ = stream.read_to_end(&mut bytes);
        }
        let mut job = door.join("unreadable", Vec::new());
        let ticket = job.task().unwrap().ticket;
        job.send(&Uplink::Report(Rank::FIRST, WorkerReport::Done(ticket, "{".into())));
        assert!(job.task().err().unwrap().contains("cannot be read"));
        door.join("sound", Vec::new()).work();
    });
    let causes =
        Vec::from_iter(events(out.path(), 1, "leave").iter().map(|line| line["cause"].clone()));
    assert_eq!(causes[..2], ["its connection ended", "a message is too large"]);
    assert_eq!((sum.unwrap().as_str(), events(out.path(), 1, "result").len()), ("780", 40));
}

#[test]
fn the_next_coordinator_takes_over_running_and_finished_tasks_unless_the_log_has_lost_their_line() {
    for loses_lines in [false, true] {
        let (out, mut labels) = (tempfile::tempdir().unwrap(), Vec::new());
        coordinate(out.path(), 40, |door| {
            let mut jobs = ["running", "finished"].map(|name| door.join(name, Vec::new()));
            labels.extend(jobs.iter_mut().map(|job| job.task().unwrap()));
        });
        if loses_lines {
            let path = out.path().join("events/0001.jsonl");
            let log = std::fs::read_to_string(&path).unwrap();
            std::fs::write(path, log.split_inclusive('\n').next().unwrap()).unwrap();
        }
        let (sum, _) = coordinate(out.path(), 40, |door| {
            let mut job = door.join("both", vec![labels[0].clone()]);
            job.send(&Uplink::HandIn(labels[1].clone(), output(&labels[1])));
            job.send(&done(&labels[0]));
            assert_eq!(job.work().len(), if loses_lines { 40 } else { 38 });
        });
        assert_eq!((sum.unwrap().as_str(), events(out.path(), 2, "result").len()), ("780", 40));
    }
}

#[test]
fn the_saved_part_of_a_task_moves_with_it() {
    coordinate(tempfile::tempdir().unwrap().path(), 1, |door| {
        let mut first = door.join("first", Vec::new());
        let ticket = first.task().unwrap().ticket;
        first.send(&Uplink::Report(Rank::FIRST, WorkerReport::Saved(ticket, "[1]".into())));
        first.send(&Uplink::Leaving("it was told to stop".into()));
        let mut second = door.join("second", Vec::new());
        let earlier = std::iter::from_fn(|| second.bytes()).find_map(|bytes| {
            match decode::<(u64, _)>(&bytes).unwrap().1 {
                Downlink::Order(_, Order::Perform(work)) => Some(work.earlier),
                _ => None,
            }
        });
        assert_eq!(earlier.flatten().unwrap(), "[1]");
    });
}

/// The bytes with a few random changes, insertions and cuts.
fn mutated(bytes: &[u8], rng: &mut impl RngExt) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    for _ in 0..rng.random_range(1..4) {
        let place = rng.random_range(0..=bytes.len());
        match rng.random_range(0..5) {
            0 => bytes.truncate(place),
            // These bytes announce a long number.
            1 => bytes.insert(place, rng.random_range(251..=255)),
            2 => drop(bytes.splice(place..place, [253, 255, 255, 255, 255, 255, 255, 255, 255])),
            _ => bytes.iter_mut().skip(place).take(1).for_each(|byte| *byte = rng.random()),
        }
    }
    bytes
}

#[test]
fn fuzzed_frames_give_only_the_messages_that_were_sent() {
    let (mut rng, key) = (Seed::new(1).rng(), Key::random().unwrap());
    for round in 0..300 {
        let ((mut sealer, mut opener), mut stream) = (session(&key), Vec::new());
        let sent = [0, 10, 300, 65_515, 65_516]
            .map(|most| vec![7; if round < 10 { most } else { most % 999 }]);
        sent.iter().for_each(|message| sealer.seal(message, &mut stream));
        let (bytes, mut received) =
            (if round % 5 == 0 { stream.clone() } else { mutated(&stream, &mut rng) }, Vec::new());
        let _ = bytes
            .chunks(rng.random_range(1..3000))
            .try_for_each(|part| opener.open(part, |message| received.push(message)));
        assert!(
            sent.starts_with(&received)
                && (received.len() == sent.len()) == bytes.starts_with(&stream)
        );

        let greeting = Initiator::greet(&key).unwrap().1;
        if let Ok(other) = mutated(&greeting, &mut rng).try_into() {
            assert_eq!(respond(&key, &other).is_ok(), other == greeting);
        }
        let (mut sealer, mut opener) = session(&key);
        stream.clear();
        sealer.seal_bytes(&mutated(&[0, 0, 0, 3, 1, 2, 3], &mut rng), &mut stream);
        let _ = opener.open(&stream, |message| assert!(message.len() < 40));
    }
}

#[test]
fn fuzzed_messages_from_jobs_that_have_the_key_leave_a_run_that_finishes_and_resumes() {
    let (out, mut rng, limit) = (tempfile::tempdir().unwrap(), Seed::new(2).rng(), 10_000);
    coordinate(out.path(), limit, |door| {
        for round in 0..400 {
            let mut job = door.join(&round.to_string(), Vec::new());
            let order = std::iter::from_fn(|| job.bytes())
                .find(|bytes| matches!(decode(bytes), Ok((0_u64, Downlink::Order(..)))));
            let order = order.unwrap();
            let Ok((0_u64, Downlink::Order(_, Order::Perform(work)))) = decode(&order) else {
                panic!("a task comes first")
            };
            for bytes in (0..50).map(|_| mutated(&order, &mut rng)) {
                assert!(read_introduction(&bytes).iter().all(|line| !line.contains('\n')));
                if let Ok((0_u64, Downlink::Order(_, Order::Perform(work)))) = decode(&bytes) {
                    let _ = work.task.unpack::<(u64, String)>();
                }
            }
            let label = work.label;
            let message = match round % 4 {
                0 => done(&label),
                1 => Uplink::HandIn(label.clone(), output(&label)),
                2 => Uplink::Report(Rank::FIRST, WorkerReport::Saved(label.ticket, "[1]".into())),
                _ => {
                    job = door.enter(introduction("again"));
                    hello("alike", vec![label])
                }
            };
            job.0.writer.send([mutated(&encode(&message).unwrap(), &mut rng)]);
        }
    });
    let (sum, _) =
        coordinate(out.path(), limit, |door| drop(door.join("sound", Vec::new()).work()));
    assert!(sum.is_some());
}

#[test]
fn an_access_file_is_read_as_people_save_it_and_no_error_quotes_it() {
    let key = Key::random().unwrap().to_hex();
    let parse = |text: &[u8]| {
        Access::parse(&Input { path: "access.toml".into(), bytes: text.into() }, "copy it again")
    };
    let clean = format!("format = 1\naddresses = [\"a:1\", \"[::1]:2\"]\nkey = \"{key}\"\n");
    for text in [
        clean.clone(),
        format!("\u{feff}\n{}", clean.replace('\n', "\r\n")),
        clean.replace(&key, &key.to_uppercase()),
    ] {
        let access = parse(text.as_bytes()).unwrap().unwrap();
        assert_eq!((access.port(), access.key.to_hex()), (Some(1), key.clone()));
    }
    assert!(parse(format!("{clean}finished = true").as_bytes()).unwrap().is_none());
    let mut rng = Seed::new(3).rng();
    let damaged = (0..2000).filter_map(|_| parse(&mutated(clean.as_bytes(), &mut rng)).err());
    for error in damaged.chain(parse(key.as_bytes()).err()).map(|error| error.to_string()) {
        assert!(error.starts_with("access.toml") && !error.contains(&key[20..30]), "{error}");
    }
}

/// A measurement, which prints its figures.
#[test]
#[ignore = "a benchmark; `make scaling` runs it"]
fn efficiency_of_the_coordinator_with_500_connections() {
    const TASKS: u64 = 500_000;
    for _ in 0..5 {
        let (out, started) = (tempfile::tempdir().unwrap(), Instant::now());
        let (sum, cpu) = coordinate(out.path(), TASKS, |door| {
            let jobs: Vec<_> =
                (0..500).map(|number| door.join(&number.to_string(), Vec::new())).collect();
            std::thread::scope(|scope| {
                jobs.into_iter().for_each(|job| drop(scope.spawn(|| job.work())))
            });
        });
        assert_eq!(sum.unwrap(), (TASKS * (TASKS - 1) / 2).to_string());
        assert!(events(out.path(), 1, "leave").is_empty());
        let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
        let memory =
            status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap_or("unknown").trim();
        let (each, rate) = (cpu / TASKS as u32, TASKS as f64 / started.elapsed().as_secs_f64());
        println!(
            "{each:.1?} of CPU a task, {rate:.0} tasks a second; {memory} at most, with the jobs"
        );
    }
}
