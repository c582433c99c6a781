//! The run directory. docs/runs.md describes its files.

mod lock;
mod log;

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use lock::Lock;
pub use log::{Line, Log};

use crate::config::Document;
use crate::error::{Error, Result};

/// The version of job.toml, the log and summary.json.
pub const FORMAT: u32 = 1;

const JOB: &str = "job.toml";
const JOB_HEADER: &str = "# The job of this run, with every default filled in.\n";

/// A run directory, held against other writers.
pub struct RunDirectory {
    path: PathBuf,
    _lock: Lock,
}

impl RunDirectory {
    /// Makes the directory if need be, and takes its lock.
    pub fn open(path: &Path) -> Result<Self> {
        // A run writes job.toml before these others, and always with its header.
        let is_a_run = path.join("events/0001.jsonl").exists()
            || fs::read(path.join(JOB)).is_ok_and(|job| job.starts_with(JOB_HEADER.as_bytes()));
        let mut names = [JOB, "events", "summary.json", "agent.toml"].into_iter();
        let foreign =
            names.find(|name| !(is_a_run && path.join(JOB).exists()) && path.join(name).exists());
        if let Some(name) = foreign {
            return Err(Error::Input(format!(
                "{} is not a run directory, and a run would overwrite its {name}; choose another --out",
                path.display()
            )));
        }
        fs::create_dir_all(path).map_err(|cause| Error::file("make", path, cause))?;
        Ok(Self { path: path.to_owned(), _lock: Lock::take(path)? })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Stores a job that has been read, and copies of its inputs.
    pub fn save_job(&self, job: &Document) -> Result<()> {
        job.inputs().iter().try_for_each(|(name, input)| self.write(name, &input.bytes))?;
        let text = toml::to_string(job.root())
            .map_err(|cause| Error::file("write", &self.path.join(JOB), cause))?;
        self.write(JOB, format!("{JOB_HEADER}{text}").as_bytes())
    }

    /// Replaces a file whole, so that a reader or a kill finds the old one or the new.
    pub fn write(&self, name: &str, bytes: &[u8]) -> Result<()> {
        let (path, draft) = (self.path.join(name), self.path.join(".draft"));
        if fs::read(&path).is_ok_and(|old| old == bytes) {
            return Ok(());
        }
        let replace = || {
            fs::create_dir_all(path.parent().unwrap_or(&self.path))?;
            let mut file = fs::File::create(&draft)?;
            file.write_all(bytes)?;
            file.sync_data()?;
            fs::rename(&draft, &path)
        };
        replace().map_err(|cause| Error::file("write", &path, cause))
    }

    /// Starts the next log file.
    pub fn new_log(&self) -> Result<Log> {
        Log::create(&self.path.join("events"))
    }
}

/// The job that was started in `directory`, if one was. Reading needs no lock.
pub fn stored_job(directory: &Path) -> Result<Option<Document>> {
    let path = directory.join(JOB);
    path.exists().then(|| Document::open(&path)).transpose()
}

/// Calls `each` on every whole line of a run's log, oldest first. Returns the time that it has had.
pub fn replay(
    directory: &Path,
    each: impl FnMut(&Line) -> Result<(), String>,
) -> Result<std::time::Duration> {
    log::replay(&directory.join("events"), each)
}
