mod child;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

pub use child::Child;
use child::Family;
use serde_json::Value;

pub const GRIDRACE: &str = env!("CARGO_BIN_EXE_gridrace");

/// An engine that its `env` steers.
pub const SCRIPTED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/scripted-engine");

/// Set with `MPICC`, for a build on another MPI.
const MPIRUN: &str = match option_env!("MPIRUN") {
    Some(launcher) => launcher,
    None => "mpirun",
};

/// For any process that a test starts.
const TIME_LIMIT: Duration = Duration::from_secs(300);

/// A few seconds of racing that accept some patterns.
pub const SMALL_RACE: &str = r#"kind = "rbgp"
seed = 3

[game]
name = "nogo"
size = 6

[agent]
playouts = 20

[rbgp]
lambda = 8
max_games = 6000
validation_games = 400
"#;

pub const SMALL_MATCH: &str = r#"kind = "match"

[game]
size = 5

[match]
games = 64

[[players]]
name = "strong"
playouts = 200

[[players]]
name = "weak"
playouts = 5
"#;

pub const ELASTIC: &str = "gridrace run job.toml --threads 1 --elastic --listen 127.0.0.1:0";

/// A directory to work in, with a job.toml whose run goes to runs/job.
pub struct Desk {
    /// First, so that its processes end before the directory goes.
    family: Family,
    directory: tempfile::TempDir,
}

pub struct Output {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Desk {
    pub fn new(job: impl AsRef<[u8]>) -> Self {
        let directory = tempfile::tempdir().unwrap();
        let desk = Self { family: Family::new(directory.path().display()), directory };
        desk.write("job.toml", job);
        desk
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.directory.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// Starts a command line, split at spaces, in which `gridrace` is the program under test and
    /// `mpirun` is its MPI's launcher.
    pub fn spawn(&self, line: &str) -> Child {
        self.spawn_within(TIME_LIMIT, line)
    }

    pub fn spawn_within(&self, limit: Duration, line: &str) -> Child {
        let mut words = line.split_whitespace().map(|word| match word {
            "gridrace" => GRIDRACE,
            "mpirun" => MPIRUN,
            word => word,
        });
        let mut command = Command::new(words.next().unwrap());
        self.family
            .start(command.args(words).current_dir(self.directory.path()), limit)
            .unwrap_or_else(|cause| {
                panic!("cannot start `{line}` ({cause}); `make test` installs what is missing")
            })
    }

    /// A program that is missing exits with 127.
    pub fn feed(&self, line: &str, input: &str) -> Output {
        let mut child = self.spawn(&format!("env {line}"));
        child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        finish(child)
    }

    pub fn succeed(&self, line: &str) -> Output {
        self.expect(0, line)
    }

    pub fn expect(&self, code: i32, line: &str) -> Output {
        let output = self.feed(line, "");
        assert_eq!(output.code, Some(code), "{line}\n{}{}", output.stdout, output.stderr);
        output
    }

    pub fn summary(&self, run: &str) -> Value {
        serde_json::from_str(&self.read(&format!("runs/{run}/summary.json"))).unwrap()
    }

    pub fn status(&self, run: &str) -> Value {
        self.succeed(&format!("gridrace status --json runs/{run}")).stdout.parse().unwrap()
    }

    /// The whole lines of a run's log that are of the given event.
    pub fn events(&self, run: &str, event: &str) -> Vec<Value> {
        let files = (1..).map_while(|number| {
            std::fs::read_to_string(self.path(&format!("runs/{run}/events/{number:04}.jsonl"))).ok()
        });
        let lines = |text: String| {
            text.split_inclusive('\n')
                .filter(|line| line.ends_with('\n'))
                .map(|line| serde_json::from_str(line).unwrap())
                .collect::<Vec<Value>>()
        };
        files.flat_map(lines).filter(|line| line["event"] == event).collect()
    }

    /// Waits until the run has logged more than `count` results.
    pub fn await_results(&self, run: &str, count: usize) {
        wait_until(|| self.events(run, "result").len() > count);
    }

    /// Starts a job, and waits until it has joined the run.
    pub fn join(&self, run: &str, line: &str) -> Child {
        let before = self.events(run, "join").len();
        let job = self.spawn(line);
        wait_until(|| self.events(run, "join").len() > before);
        job
    }

    /// The files are those of the run `straight`, which this makes with `line`.
    pub fn assert_as_if_alone(&self, line: &str, files: &[&str]) {
        self.succeed(&format!("{line} --out runs/straight"));
        for file in files {
            let [own, straight] =
                ["job", "straight"].map(|run| self.read(&format!("runs/{run}/{file}")));
            assert!(own == straight, "{file}:\n{own}\n{straight}");
        }
    }

    /// The copy of a fixture has no address that could be dialled.
    pub fn copy_in(&self, from: &Path, to: &str) {
        std::fs::create_dir_all(self.path(to).parent().unwrap()).unwrap();
        let mut copy = Command::new("cp");
        finish_all(
            0,
            [self.family.start(copy.arg("-r").arg(from).arg(self.path(to)), TIME_LIMIT).unwrap()],
        );
        if from.starts_with(env!("CARGO_MANIFEST_DIR")) {
            replace_addresses(&self.path(to));
        }
    }
}

/// Nothing can listen on port 0.
fn replace_addresses(path: &Path) {
    if path.is_dir() {
        path.read_dir().unwrap().for_each(|entry| replace_addresses(&entry.unwrap().path()));
    } else if path.ends_with("access.toml") {
        let mut access: toml::Table = std::fs::read_to_string(path).unwrap().parse().unwrap();
        access.insert("addresses".into(), vec!["127.0.0.1:0"].into());
        std::fs::write(path, access.to_string()).unwrap();
    }
}

/// The process that has a run's lock, or had it last.
pub fn coordinator(desk: &Desk, run: &str) -> Option<u32> {
    let locks = std::fs::read_dir(desk.path(&format!("runs/{run}/locks"))).ok()?.flatten();
    let records =
        locks.filter_map(|lock| std::fs::read_to_string(lock.path()).ok()?.parse::<Value>().ok());
    records.filter_map(|record| record["pid"].as_u64()).last().map(|pid| pid as u32)
}

#[cfg(feature = "mpi")]
pub fn is_mpich() -> bool {
    Desk::new("").succeed("gridrace --version").stdout.contains("MPICH")
}

/// Written past the test harness, which would swallow `eprintln!`.
pub fn skip(why: &str) {
    let _ = writeln!(std::io::stderr(), "skipped: {why}");
}

pub fn finish(child: Child) -> Output {
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    Output {
        code: output.status.code(),
        stdout: text(&output.stdout),
        stderr: text(&output.stderr),
    }
}

/// Each must exit with `code`.
pub fn finish_all(code: i32, jobs: impl IntoIterator<Item = Child>) -> Vec<Output> {
    let checked = |output: &Output| assert_eq!(output.code, Some(code), "{}", output.stderr);
    jobs.into_iter().map(finish).inspect(checked).collect()
}

pub fn wait_until(mut condition: impl FnMut() -> bool) {
    let started = Instant::now();
    while !condition() {
        assert!(started.elapsed() < Duration::from_secs(120), "waited too long");
        std::thread::sleep(Duration::from_millis(10));
    }
}

pub fn signal(pid: u32, signal: rustix::process::Signal) {
    rustix::process::kill_process(rustix::process::Pid::from_raw(pid as i32).unwrap(), signal)
        .unwrap();
}

pub fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is not a number"))
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "`{part}` is not in:\n{text}");
}

/// The responses of a GTP session.
pub fn responses(desk: &Desk, line: &str, commands: &str) -> Vec<String> {
    let output = desk.feed(line, commands);
    assert_eq!(output.code, Some(0), "{}", output.stderr);
    output
        .stdout
        .replace('\r', "")
        .split_terminator("\n\n")
        .map(|response| response.trim_end().to_owned())
        .collect()
}

/// A stored run of each kind, a figure that it must have, and a table.
pub const KINDS: [(&str, &str, &str); 12] = [
    ("train", "policy-loss", "models"),
    ("rbgp", "strength-by-core-hours", "log_look"),
    ("screen", "races", "log_pool_tree"),
    ("ablation", "worth", "patterns"),
    ("match", "cross-table", "pairings"),
    ("coevolve", "payoffs", "matrix"),
    ("book", "main-lines", "log_book_generation_lines"),
    ("tune", "step-size", "log_tune_generation"),
    ("fictitious-play", "gap-by-rounds-1", "solvers"),
    ("scaling", "against-fewer", "rows"),
    ("minimax", "time", "searches"),
    ("astar", "puzzles", "log_result_searches_opened"),
];

pub fn stored_runs() -> Desk {
    let desk = Desk::new("");
    desk.copy_in(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/format-1"), "runs");
    desk
}

pub fn rows(desk: &Desk, file: &str) -> Vec<std::collections::HashMap<String, String>> {
    csv::Reader::from_path(desk.path(file)).unwrap().deserialize().map(Result::unwrap).collect()
}
