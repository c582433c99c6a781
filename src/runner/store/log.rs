//! The append-only log: a JSON object a line, and a file for each start.
//!
//! A line is written by one system call as soon as it is known, and counts once it has its line end.
//! So a kill can tear only the last line of a file, which is ignored. No file is written twice.
//!
//! A machine that is lost can also leave NUL bytes where its last seconds had not reached the disk.
//! The file then ends at the first of them.
//!
//! A file's first line says which line it `follows`. Anything logged between the two came from a
//! writer that had lost the lock, and is skipped.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::time::Instant;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::files::{ELASTIC_FORMAT, numbered_files};
use crate::common::{Confinement, Error, Result};

const MAX_LINE_BYTES: u64 = 64 << 20;
/// Far more than the time between two syncs. A hole that lies further from the end is damage.
const MOST_UNSYNCED_SECONDS: f64 = 60.0;

/// The end of a line of the log. The default is the log's beginning.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct LogOffset {
    file: u64,
    line: u64,
    offset: u64,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Follows {
    file: u64,
    line: u64,
}

pub struct Log {
    path: PathBuf,
    file: File,
    started: Instant,
    follows: Option<Follows>,
    end: LogOffset,
    text: Vec<u8>,
}

impl Log {
    pub(super) fn create(directory: &Path, after: LogOffset) -> Result<Self> {
        fs::create_dir_all(directory).map_err(|cause| Error::file("make", directory, cause))?;
        // The lines that this file follows must outlast the machine as long as it does.
        let _ = File::open(directory.join(file_name(after.file))).and_then(|file| file.sync_data());
        let number = files(directory)?.last().map_or(1, |(number, _)| number + 1);
        let path = directory.join(file_name(number));
        Ok(Self {
            file: File::create_new(&path).map_err(|cause| Error::file("make", &path, cause))?,
            path,
            started: Instant::now(),
            follows: Some(Follows { file: after.file, line: after.line }),
            end: LogOffset { file: number, ..LogOffset::default() },
            text: Vec::new(),
        })
    }

    /// Writes an object that has an `event` field, adding the seconds since this start as `t`.
    /// First `take` gets the line as a later reader will find it. If that fails, nothing is written.
    pub fn append<T>(
        &mut self,
        event: &impl Serialize,
        take: impl FnOnce(&Line) -> Result<T>,
    ) -> Result<T> {
        #[derive(Serialize)]
        struct Stamped<E> {
            #[serde(flatten)]
            event: E,
            #[serde(skip_serializing_if = "Option::is_none")]
            follows: Option<Follows>,
            t: f64,
        }
        let t = self.started.elapsed().as_millis() as f64 / 1000.0;
        let failed = |cause: &dyn std::fmt::Display| Error::file("write", &self.path, cause);
        self.text.clear();
        serde_json::to_writer(&mut self.text, &Stamped { event, follows: self.follows.take(), t })
            .map_err(|cause| failed(&cause))?;
        self.text.push(b'\n');
        let taken = take(&Line::read(&self.text).map_err(|cause| failed(&cause))?)?;
        self.file.write_all(&self.text).map_err(|cause| failed(&cause))?;
        self.end.line += 1;
        self.end.offset += self.text.len() as u64;
        Ok(taken)
    }

    pub fn end(&self) -> LogOffset {
        self.end
    }

    /// Makes what is written survive the loss of the machine too.
    pub fn sync(&self) -> Result<()> {
        self.file.sync_data().map_err(|cause| Error::file("write", &self.path, cause))
    }
}

/// A line of the log.
#[derive(Default, Deserialize)]
pub struct Line<'a> {
    pub event: &'a str,
    /// The seconds since its file began.
    pub t: f64,
    /// The rank that it is about.
    pub rank: Option<usize>,
    pub core_seconds: Option<f64>,
    format: Option<u32>,
    follows: Option<Follows>,
    /// Where a replay would have to begin to give this line first, if one gave it.
    #[serde(skip)]
    pub after: LogOffset,
    #[serde(skip)]
    pub text: &'a [u8],
}

impl<'a> Line<'a> {
    /// An event that is in no log, and so has no time.
    pub fn of(text: &'a [u8]) -> Self {
        #[derive(Default, Deserialize)]
        struct Named<'a> {
            event: &'a str,
        }
        let Named { event } = serde_json::from_slice(text).unwrap_or_default();
        Self { event, text, ..Self::default() }
    }

    fn read(text: &'a [u8]) -> Result<Self, String> {
        let line: Self = serde_json::from_slice(text).map_err(|cause| cause.to_string())?;
        if !(0.0..1e12).contains(&line.t) {
            return Err(format!("{} is not a time", line.t));
        }
        Ok(Self { text, ..line })
    }

    pub fn parse<T: DeserializeOwned>(&self) -> Result<T, String> {
        serde_json::from_slice(self.text).map_err(|cause| cause.to_string())
    }
}

/// The part of a log that counts. It only reads.
pub struct Reader {
    /// Each file, and the last of its lines that counts.
    files: Vec<(u64, PathBuf, u64)>,
}

impl Reader {
    pub(super) fn open(directory: &Path) -> Result<Self> {
        let (mut counted, mut wanted, mut text) = (Vec::new(), None::<Follows>, Vec::new());
        for (number, path) in files(directory)?.into_iter().rev() {
            let last_line = match wanted {
                Some(follows) if follows.file < number => continue,
                Some(follows) if follows.file > number => break,
                _ => wanted.map_or(u64::MAX, |follows| follows.line),
            };
            let mut reader = BufReader::new(open(&path)?);
            let is_whole = read_line(&mut reader, &mut text, &path)?;
            wanted = Line::read(&text).ok().filter(|_| is_whole).and_then(|line| line.follows);
            counted.push((number, path, last_line));
        }
        if let Some(follows) = wanted.filter(|follows| follows.file > 0) {
            return Err(Error::Input(format!(
                "{} is missing; nothing was changed. Restore it, or start afresh with another --out",
                directory.join(file_name(follows.file)).display()
            )));
        }
        counted.reverse();
        Ok(Self { files: counted })
    }

    /// That of each file.
    pub fn first_lines(self) -> impl Iterator<Item = Vec<u8>> {
        self.files.into_iter().filter_map(|(_, path, _)| {
            let mut text = Vec::new();
            read_line(&mut BufReader::new(open(&path).ok()?), &mut text, &path)
                .ok()?
                .then_some(text)
        })
    }

    pub fn contains(&self, position: LogOffset) -> bool {
        self.files.iter().any(|(number, path, last_line)| {
            *number == position.file
                && position.line <= *last_line
                && path.metadata().is_ok_and(|file| file.len() >= position.offset)
        })
    }

    /// Calls `each` on every whole line after `end`, oldest first. Returns where the last one ends.
    pub fn replay(
        &self,
        mut end: LogOffset,
        mut each: impl FnMut(&Line) -> Result<(), String>,
    ) -> Result<LogOffset> {
        let (first, mut text) = (end.file, Vec::new());
        for (file, path, last_line) in self.files.iter().filter(|(file, ..)| *file >= first) {
            let mut at =
                if *file == first { end } else { LogOffset { file: *file, line: 0, offset: 0 } };
            let mut reader = BufReader::with_capacity(1 << 16, open(path)?);
            reader
                .seek(SeekFrom::Start(at.offset))
                .map_err(|cause| Error::file("read", path, cause))?;
            while at.line < *last_line && read_line(&mut reader, &mut text, path)? {
                (at.line, at.offset) = (at.line + 1, at.offset + text.len() as u64);
                if text.trim_ascii().is_empty() {
                    continue;
                } else if *last_line == u64::MAX
                    && text.contains(&0)
                    && is_unsynced(&mut reader, path)?
                {
                    break;
                }
                let damaged = |cause: String| {
                    Error::Input(format!(
                        "{}:{}: this line is damaged ({cause}); nothing was changed. Restore the file, or start afresh with another --out",
                        path.display(),
                        at.line
                    ))
                };
                let line = Line { after: end, ..Line::read(&text).map_err(damaged)? };
                if let Some(format) = line.format.filter(|&format| format > ELASTIC_FORMAT) {
                    return Err(Error::Input(format!(
                        "{} has format {format}; install a newer gridrace to read it",
                        path.display()
                    )));
                }
                each(&line).map_err(damaged)?;
                end = at;
            }
            if at.line < *last_line && *last_line != u64::MAX {
                return Err(Error::Input(format!(
                    "{}:{}: the file is cut short here, and had {last_line} lines; nothing was changed. Restore it, or start afresh with another --out",
                    path.display(),
                    at.line + 1
                )));
            }
        }
        Ok(end)
    }
}

/// Whether the rest of a file was written so close to its end that it may never have been synced.
fn is_unsynced(reader: &mut impl BufRead, path: &Path) -> Result<bool> {
    let (mut text, mut first) = (Vec::new(), None);
    while read_line(reader, &mut text, path)? {
        if Line::read(&text)
            .is_ok_and(|line| line.t - *first.get_or_insert(line.t) > MOST_UNSYNCED_SECONDS)
        {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Says whether there was a line, as opposed to a torn one or none.
fn read_line(reader: &mut impl BufRead, text: &mut Vec<u8>, path: &Path) -> Result<bool> {
    text.clear();
    let length = reader
        .take(MAX_LINE_BYTES)
        .read_until(b'\n', text)
        .map_err(|cause| Error::file("read", path, cause))?;
    Ok(text.ends_with(b"\n") || length as u64 == MAX_LINE_BYTES)
}

fn open(path: &Path) -> Result<File> {
    Confinement::open(path).map_err(|cause| Error::file("read", path, cause))
}

fn file_name(number: u64) -> String {
    format!("{number:04}.jsonl")
}

fn files(directory: &Path) -> Result<Vec<(u64, PathBuf)>> {
    numbered_files(directory, ".jsonl").map_err(|cause| Error::file("read", directory, cause))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn events(directory: &Path) -> Result<String> {
        let mut events = String::new();
        Reader::open(directory)?.replay(LogOffset::default(), |line| {
            events += line.event;
            Ok(())
        })?;
        Ok(events)
    }

    #[test]
    fn a_file_ends_at_a_hole_in_its_last_seconds_and_blank_lines_are_skipped() {
        let directory = tempfile::tempdir().unwrap();
        let read = |rest: &str| {
            let text = format!("{{\"event\":\"a\",\"t\":1}}\n{rest}").replace('\'', "\"");
            fs::write(directory.path().join("0001.jsonl"), text).unwrap();
            events(directory.path()).map_err(|error| error.to_string())
        };
        let (b, late) = ("{'event':'b','t':2}\n", "{'event':'c','t':99}\n");
        for rest in ["\0\0\0", "\0\0\n", "\n", " \r\n\n", &format!("{{'eve\0\0\0:2}}\n{b}{b}")] {
            assert_eq!(read(rest).unwrap(), "a");
        }
        assert_eq!(read(&format!("\n{b}\n")).unwrap(), "ab");
        assert!(
            read(&format!("\0\n{b}{late}")).unwrap_err().contains("jsonl:2: this line is damaged")
        );
    }

    #[test]
    fn what_a_displaced_writer_logs_never_counts_and_a_short_or_missing_file_is_reported() {
        let directory = tempfile::tempdir().unwrap();
        let (directory, event) = (directory.path(), |name| json!({ "event": name }));
        let mut first = Log::create(directory, LogOffset::default()).unwrap();
        first.append(&event("a"), |_| Ok(())).unwrap();
        let mut too_slow = Log::create(directory, first.end()).unwrap();
        let mut successor = Log::create(directory, first.end()).unwrap();
        successor.append(&event("b"), |_| Ok(())).unwrap();
        first.append(&event("late"), |_| Ok(())).unwrap();
        too_slow.append(&event("late"), |_| Ok(())).unwrap();
        Log::create(directory, successor.end()).unwrap();

        assert_eq!(events(directory).unwrap(), "ab");
        let reader = Reader::open(directory).unwrap();
        assert_eq!([first, successor].map(|log| reader.contains(log.end())), [false, true]);
        fs::write(directory.join("0001.jsonl"), "{").unwrap();
        assert!(
            events(directory)
                .unwrap_err()
                .to_string()
                .contains("0001.jsonl:1: the file is cut short")
        );
        fs::remove_file(directory.join("0001.jsonl")).unwrap();
        assert!(events(directory).unwrap_err().to_string().contains("0001.jsonl is missing"));
    }
}
