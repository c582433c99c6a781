//! The run directory. docs/reference.md describes its files.

mod files;
mod lease;
mod log;
mod results;
mod search;
pub mod steering;
mod sweep;

pub use files::{ELASTIC_FORMAT, FORMAT, JOB, numbered_files, read_json};
pub use lease::{holder, holders};
pub use log::{Line, Log, LogOffset, Reader};
pub use search::{is_a_run, is_a_sweep, runs_in};
pub use sweep::SweepIndex;

use std::collections::BTreeSet;
use std::fs;
use std::io::{self};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use files::{replace, replace_with_mode};
use lease::{Lease, Rival};

use crate::common::config::{Document, Filled};
use crate::common::{Error, Halt, Process, Result};
use crate::migration::migrated;

const GIVEN: &str = "given.json";

/// The keys that a run's first job gave, as opposed to the defaults that were filled in.
#[derive(Serialize, Deserialize)]
struct Given {
    format: u32,
    keys: BTreeSet<String>,
}

/// A run directory, held against other writers.
#[derive(Clone)]
pub struct RunDirectory {
    path: PathBuf,
    lease: Arc<Lease>,
}

impl RunDirectory {
    /// Makes the directory if need be, and takes its lock. `say` is told of a wait, and `halt` ends it.
    pub fn open(path: &Path, say: &dyn Fn(&str), halt: &Halt) -> Result<Self> {
        refuse_foreign(path)?;
        fs::create_dir_all(path).map_err(|cause| Error::file("make", path, cause))?;
        Ok(Self {
            path: path.to_owned(),
            lease: Lease::take(path, Rival::Refuses(say), halt)?.into(),
        })
    }

    /// Takes the lock of a run or a sweep for an elastic job, however long another such job holds it.
    /// It leaves the disk alone while the holder `is_heard` from.
    pub fn take_over(path: &Path, is_heard: &dyn Fn() -> bool, halt: &Halt) -> Result<Self> {
        Ok(Self {
            path: path.to_owned(),
            lease: Lease::take(path, Rival::StandsBy(is_heard), halt)?.into(),
        })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Stores a job that has been read, and copies of its inputs. Returns any warnings.
    pub fn save_job(&self, job: &Filled) -> Result<Vec<String>> {
        if !self.path.join(JOB).exists() {
            let given = serde_json::json!(Given { format: FORMAT, keys: job.given.clone() });
            self.write(GIVEN, format!("{given:#}\n").as_bytes())?;
        }

        let text = toml::to_string(&job.root)
            .map_err(|cause| Error::file("write", &self.path.join(JOB), cause))?;
        let text = format!("{}{text}", Document::STORED_HEADER);
        let inputs = job.inputs.iter().map(|(name, input)| (name.as_str(), &input.bytes[..]));
        self.write_keeping_edits(&Vec::from_iter(inputs.chain([(JOB, text.as_bytes())])))
    }

    /// Replaces a file whole, so that a reader or a kill finds the old one or the new.
    pub fn write(&self, name: &str, bytes: &[u8]) -> Result<()> {
        self.lease.check()?;
        replace(&self.path.join(name), &self.lease.draft(), bytes)
    }

    /// The same, for a file that only its owner may read.
    pub fn write_private(&self, name: &str, bytes: &[u8]) -> Result<()> {
        self.lease.check()?;
        replace_with_mode(&self.path.join(name), &self.lease.draft(), bytes, 0o600)
    }

    pub fn remove(&self, name: &str) -> Result<()> {
        self.lease.check()?;
        let path = self.path.join(name);
        match fs::remove_file(&path) {
            Err(cause) if cause.kind() != io::ErrorKind::NotFound => {
                Err(Error::file("remove", &path, cause))
            }
            _ => Ok(()),
        }
    }

    /// Fails if another run has taken the directory over.
    pub fn check_lock(&self) -> Result<()> {
        self.lease.check()
    }

    /// Looks at the lock itself, however lately it was renewed.
    pub fn is_still_held(&self) -> bool {
        self.lease.renew().is_ok()
    }

    /// Starts the next log file, which follows the line that ends at `after`.
    pub fn new_log(&self, after: LogOffset) -> Result<Log> {
        let log = Log::create(&self.path.join("events"), after)?;
        // The lock was still ours once the file was made, so a successor's file comes after it.
        self.lease.renew().map(|()| log)
    }
}

/// Fails if a run at `path` would overwrite files that are not a run's.
pub fn refuse_foreign(path: &Path) -> Result<()> {
    let names = [
        JOB,
        "events",
        "summary.json",
        "agent.toml",
        "variant.txt",
        "book.json",
        "book.sgf",
        "curves.csv",
        "strategies.csv",
        "member-0.toml",
        sweep::INDEX,
    ];
    // A run writes job.toml before these others. It may be doing so just now, so that is looked at last.
    match names.into_iter().find(|name| path.join(name).exists()).filter(|_| !is_a_run(path)) {
        None => Ok(()),
        Some(sweep::INDEX) => Err(Error::Input(format!(
            "{} holds a sweep, and this job has no [sweep]; choose another --out",
            path.display()
        ))),
        Some(name) => Err(Error::Input(format!(
            "{} is not a run directory, and a run would overwrite its {name}; choose another --out",
            path.display()
        ))),
    }
}

/// The job that was started in `directory`, if one was, in today's format and with the keys that have been set.
/// Reading needs no lock.
pub fn stored_job(directory: &Path) -> Result<Option<Document>> {
    let path = directory.join(JOB);
    let Some(job) = path.exists().then(|| Document::open(&path)).transpose()? else {
        return Ok(None);
    };
    job.with_root(migrated(job.root())).with_keys(steering::set_keys(directory)?).map(Some)
}

/// Keeps a file that a job names, for a run that another process may hold. No job of the run names it yet.
pub fn add_input(directory: &Path, name: &str, bytes: &[u8]) -> Result<()> {
    let Process { host, pid, .. } = Process::this();
    replace(&directory.join(name), &directory.join(format!(".{host}-{pid}")), bytes)
}

/// There are none for a run that did not record them.
pub fn given_keys(directory: &Path) -> Result<BTreeSet<String>> {
    let given = read_json::<Given>(&directory.join(GIVEN), "Remove it to resume the run")?;
    Ok(given.map(|given| given.keys).unwrap_or_default())
}

/// Whether a run has a result, or a part of one. Until then, its engines may be mended.
pub fn has_played(directory: &Path) -> Result<bool> {
    let mut has_played = directory.join("unfinished.json").exists();
    let _ends_at_the_first_result = read_log(directory)?.replay(LogOffset::default(), |line| {
        has_played |= line.event == "result";
        if has_played { Err(String::new()) } else { Ok(()) }
    });
    Ok(has_played)
}

/// That of each start, as it was logged by whichever release made it. The oldest comes first.
pub fn logged_jobs(directory: &Path) -> impl Iterator<Item = toml::Value> + use<> {
    let starts = read_log(directory).into_iter().flat_map(Reader::first_lines);
    starts
        .filter_map(|start| serde_json::from_slice::<toml::Value>(&start).ok()?.get("job").cloned())
}

pub fn read_log(directory: &Path) -> Result<Reader> {
    Reader::open(&directory.join("events"))
}
