//! The files that make an engine what it is: its program, and those that its command, `setup` and `env` name.
//!
//! A run records their hashes when it begins. Every start of the engine, on any machine, is held to them.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use sha2::{Digest, Sha256};

use super::Engine;
use super::launcher::Launcher;
use super::program::Program;
use crate::common::{Error, Halt, Result, host_name};

/// Interpreters and wrappers, which run a later word of the command. They may differ between machines.
const STARTERS: [&str; 19] = [
    "bash", "dash", "env", "java", "julia", "lua", "nice", "node", "nohup", "numactl", "perl",
    "pypy", "python", "ruby", "sh", "stdbuf", "taskset", "time", "timeout",
];

/// The program's name in a record. A file that `env` names is `$NAME` there, and any other is as it was written.
const PROGRAM: &str = "";

/// It changes whenever a file is written or replaced.
type Stamp = (u64, u64, [i64; 4]);

impl Program {
    /// The hashes of those that are on this machine. `values` are more texts that it may be given.
    pub fn hash_files(&self, values: &[String]) -> BTreeMap<String, String> {
        let texts = self.command[1..].iter().chain(&self.setup).chain(values);
        let words = texts.flat_map(|text| {
            let value = text.split_once('=').map(|(_, value)| value);
            text.split(['=', ',', ';', ' ']).chain(value).chain([text.as_str()])
        });
        let names = words.map(String::from).chain(self.env.keys().map(|name| format!("${name}")));
        let (names, program) = (BTreeSet::from_iter(names), self.path_of(PROGRAM));
        let others = names.into_iter().filter(|name| self.path_of(name) != program);
        let hashed = |name: String| Some((name.clone(), hash_of(&self.path_of(&name)?)?));
        others
            .filter(|name| !name.ends_with(".log"))
            .chain([PROGRAM.into()])
            .filter_map(hashed)
            .collect()
    }

    /// The recorded hash of its program.
    pub fn hash(&self) -> Option<&String> {
        self.files.get(PROGRAM)
    }

    /// Whether this machine has the first word of its command.
    pub fn is_installed(&self) -> bool {
        self.on_path(&self.command[0]).is_some()
    }

    /// Fails unless this machine has the files that were recorded.
    pub fn check_files(&self, halt: &Halt) -> Result<()> {
        self.refuse(self.files.keys().find(|name| self.has_changed(name, halt)))
    }

    /// The same for a machine that may lack some, and only reads the run.
    pub fn check_files_at_hand(&self, halt: &Halt) -> Result<()> {
        let mut at_hand = self.files.keys().filter(|name| self.path_of(name).is_some());
        self.refuse(at_hand.find(|name| self.has_changed(name, halt)))
    }

    /// Whether it would play here as it was recorded.
    pub fn has_its_files(&self) -> bool {
        self.check_files(&Halt::default()).is_ok()
    }

    fn refuse(&self, changed: Option<&String>) -> Result<()> {
        let Some(name) = changed else { return Ok(()) };
        let file = if name == PROGRAM { "program".into() } else { format!("file `{name}`") };
        let fault = if self.path_of(name).is_some() {
            "is not the one that the run began with"
        } else {
            "is missing"
        };
        Err(Error::Input(format!(
            "the {file} of {} (`{}`) {fault}, on {}. Put that one back on every machine, or choose another --out",
            self.title(),
            self.command.join(" "),
            host_name()
        )))
    }

    fn has_changed(&self, name: &str, halt: &Halt) -> bool {
        static OUTPUTS: Mutex<Vec<(String, String)>> = Mutex::new(Vec::new());
        let mut outputs = OUTPUTS.lock().unwrap_or_else(PoisonError::into_inner);
        let (output, hash) =
            ((self.name.clone(), name.to_owned()), || hash_of(&self.path_of(name)?));
        if outputs.contains(&output) || hash().as_ref() == self.files.get(name) {
            return false;
        }
        let is_an_output = name != PROGRAM && self.writes(name, halt);
        outputs.extend(is_an_output.then_some(output));
        !is_an_output
    }

    /// Whether a file is the engine's own output, such as a log: it changes when the engine starts, plays a game and quits,
    /// or when a program that runs once does so.
    fn writes(&self, name: &str, halt: &Halt) -> bool {
        const LONGEST_GAME: Duration = Duration::from_secs(15);
        let stamp = || stamp_of(&self.path_of(name)?);
        let before = stamp();
        if self.runs_once {
            let _any_fault_will_do = Launcher::default().run(
                self.starting.as_deref().unwrap_or(self),
                None,
                Launcher::MOST_BYTES,
                &|| halt.is_raised(),
            );
        } else if let Ok(mut engine) = Engine::start(self.starting.as_deref().unwrap_or(self), halt)
        {
            let (started, mut passes) = (Instant::now(), 0);
            let mut goes_on = engine.greet().and_then(|()| engine.order("clear_board")).is_ok();
            for color in ["B", "W"].iter().cycle().take(1000) {
                if !goes_on || passes == 2 || stamp() != before || started.elapsed() > LONGEST_GAME
                {
                    break;
                }
                let answer =
                    engine.question(&format!("genmove {color}")).map(|mv| mv.to_lowercase()).ok();
                passes = if answer.as_deref() == Some("pass") { passes + 1 } else { 0 };
                goes_on = answer.is_some_and(|mv| mv != "resign");
            }
            let _any_fault_will_do = engine.order("clear_board");
            engine.quit();
        }
        stamp() != before
    }

    fn path_of(&self, name: &str) -> Option<PathBuf> {
        match name.strip_prefix('$').and_then(|variable| self.env.get(variable)) {
            Some(value) => self.existing(value),
            None if name == PROGRAM => self.program(),
            None => self.existing(name),
        }
    }

    /// The first file that the command names, past any interpreter or wrapper.
    fn program(&self) -> Option<PathBuf> {
        let is_a_starter = |word: &String| {
            let name = word.rsplit('/').next().unwrap_or_default();
            STARTERS.contains(&name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.'))
        };
        if !is_a_starter(&self.command[0]) {
            return self.on_path(&self.command[0]);
        }
        let mut later = self.command.iter().filter(|word| !is_a_starter(word));
        later.find_map(|word| self.existing(word).or_else(|| self.on_path(word)))
    }

    /// As a program is looked for.
    fn on_path(&self, name: &str) -> Option<PathBuf> {
        if name.contains('/') {
            return self.existing(name);
        }
        let path = self.env.get("PATH").map(Into::into).or_else(|| std::env::var_os("PATH"))?;
        std::env::split_paths(&path).find_map(|directory| self.existing(directory.join(name)))
    }

    /// `/dev/stderr` and its like may lead to a plain file, but to another in each process.
    fn existing(&self, path: impl AsRef<Path>) -> Option<PathBuf> {
        let path = self.cwd.clone().unwrap_or_default().join(path);
        let is_a_stream = ["/dev/std", "/dev/fd/", "/proc/"]
            .iter()
            .any(|start| path.to_string_lossy().starts_with(start));
        (path.is_file() && !is_a_stream).then_some(path)
    }
}

fn stamp_of(path: &Path) -> Option<Stamp> {
    let file = path.metadata().ok()?;
    Some((
        file.ino(),
        file.len(),
        [file.mtime(), file.mtime_nsec(), file.ctime(), file.ctime_nsec()],
    ))
}

/// A network may have gigabytes, so a process reads each once.
fn hash_of(path: &Path) -> Option<String> {
    static KNOWN: Mutex<BTreeMap<PathBuf, (Stamp, String)>> = Mutex::new(BTreeMap::new());
    let (mut known, stamp) =
        (KNOWN.lock().unwrap_or_else(PoisonError::into_inner), stamp_of(path)?);
    if let Some((_, hash)) = known.get(path).filter(|(then, _)| *then == stamp) {
        return Some(hash.clone());
    }
    let (mut file, mut hasher) =
        (BufReader::with_capacity(1 << 20, File::open(path).ok()?), Sha256::new());
    while let bytes @ [_, ..] = file.fill_buf().ok()? {
        hasher.update(bytes);
        let count = bytes.len();
        file.consume(count);
    }
    let hash = hex::encode(hasher.finalize());
    known.insert(path.to_owned(), (stamp, hash.clone()));
    Some(hash)
}
