//! The append-only log: a JSON object a line, and a file for each start.
//!
//! A line is written by one system call as soon as it is known, and counts once it has its line end.
//! So a kill can tear only the last line of a file, which is ignored. No file is written twice.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::FORMAT;
use crate::error::{Error, Result};

const MAX_LINE_BYTES: u64 = 64 << 20;

pub struct Log {
    path: PathBuf,
    file: File,
    started: Instant,
}

impl Log {
    pub(super) fn create(directory: &Path) -> Result<Self> {
        fs::create_dir_all(directory).map_err(|cause| Error::file("make", directory, cause))?;
        let number = files(directory)?.last().map_or(1, |(number, _)| number + 1);
        let path = directory.join(format!("{number:04}.jsonl"));
        let file = File::create_new(&path).map_err(|cause| Error::file("make", &path, cause))?;
        Ok(Self { path, file, started: Instant::now() })
    }

    /// Writes an object that has an `event` field, adding the seconds since this start as `t`.
    pub fn append(&mut self, event: &impl Serialize) -> Result<()> {
        #[derive(Serialize)]
        struct Stamped<E> {
            #[serde(flatten)]
            event: E,
            t: f64,
        }
        let stamped = Stamped { event, t: self.started.elapsed().as_millis() as f64 / 1000.0 };
        let mut line = serde_json::to_vec(&stamped)
            .map_err(|cause| Error::file("write", &self.path, cause))?;
        line.push(b'\n');
        self.file.write_all(&line).map_err(|cause| Error::file("write", &self.path, cause))
    }

    /// Makes what is written survive the loss of the machine too.
    pub fn sync(&self) -> Result<()> {
        self.file.sync_data().map_err(|cause| Error::file("write", &self.path, cause))
    }
}

/// A line of the log.
#[derive(Deserialize)]
pub struct Line<'a> {
    pub event: &'a str,
    t: f64,
    format: Option<u32>,
    #[serde(skip)]
    text: &'a [u8],
}

impl Line<'_> {
    pub fn parse<T: DeserializeOwned>(&self) -> Result<T, String> {
        serde_json::from_slice(self.text).map_err(|cause| cause.to_string())
    }
}

pub(super) fn replay(
    directory: &Path,
    mut each: impl FnMut(&Line) -> Result<(), String>,
) -> Result<Duration> {
    let mut total = Duration::ZERO;
    let mut text = Vec::new();
    for (_, path) in files(directory)? {
        let unreadable = |cause| Error::file("read", &path, cause);
        let mut reader = BufReader::with_capacity(1 << 16, File::open(&path).map_err(unreadable)?);
        let mut elapsed = Duration::ZERO;
        for number in 1.. {
            text.clear();
            let length = reader
                .by_ref()
                .take(MAX_LINE_BYTES)
                .read_until(b'\n', &mut text)
                .map_err(unreadable)?;
            if !text.ends_with(b"\n") && (length as u64) < MAX_LINE_BYTES {
                break;
            }
            let damaged = |cause: String| {
                Error::Input(format!(
                    "{}:{number}: this line is damaged ({cause}); nothing was changed. Restore the file, or start afresh with another --out",
                    path.display()
                ))
            };
            let line = Line {
                text: &text,
                ..serde_json::from_slice(&text).map_err(|cause| damaged(cause.to_string()))?
            };
            if let Some(format) = line.format.filter(|&format| format > FORMAT) {
                return Err(Error::Input(format!(
                    "{} has format {format}; install a newer gridrace to read it",
                    path.display()
                )));
            }
            elapsed =
                Duration::try_from_secs_f64(line.t).map_err(|cause| damaged(cause.to_string()))?;
            each(&line).map_err(damaged)?;
        }
        total = total.saturating_add(elapsed);
    }
    Ok(total)
}

/// The log's files, by number.
fn files(directory: &Path) -> Result<Vec<(u64, PathBuf)>> {
    if !directory.exists() {
        return Ok(Vec::new());
    }
    let mut files = Vec::new();
    for entry in fs::read_dir(directory).map_err(|cause| Error::file("read", directory, cause))? {
        let path = entry.map_err(|cause| Error::file("read", directory, cause))?.path();
        let number =
            path.file_name().and_then(|name| name.to_str()?.strip_suffix(".jsonl")?.parse().ok());
        files.extend(number.map(|number| (number, path)));
    }
    files.sort();
    Ok(files)
}
