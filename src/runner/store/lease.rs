//! Keeps a second writer out of a run directory, with no help from file locks.
//!
//! The holder is whoever made the highest-numbered file in `locks/`. Making a file exclusively is
//! atomic on NFS too, so of two that want the next number only one gets it. The holder rewrites its
//! file every second, and a file that stays unchanged for a whole term is taken over and removed.
//! A file's stamp can shorten that watch but never replace it, since it may come from a slow clock.
//!
//! So a holder that was only suspended can be displaced. It finds its file gone when it next renews,
//! and stops. A line that it logs in between lies past what its successor read, and never counts.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant, SystemTime};

use serde::{Deserialize, Serialize};

use super::files::numbered_files;
use crate::common::{Error, Halt, Process, Result};

const HEARTBEAT: Duration = Duration::from_secs(1);
const TERM: Duration = Duration::from_secs(10);
/// Long enough to see a live holder renew.
const WATCH: Duration = Duration::from_secs(3);
const GLANCE: Duration = Duration::from_millis(100);
const CLOCK: &str = "clock";

/// The holders that this process has waited out. One of them may have had many runs of a sweep.
static OUTWAITED: Mutex<Vec<Process>> = Mutex::new(Vec::new());

/// The content of a lock file.
#[derive(Serialize, Deserialize)]
struct Record {
    #[serde(flatten)]
    holder: Process,
    beats: u64,
    released: bool,
    /// Whether other jobs may work for the holder.
    #[serde(default)]
    elastic: bool,
}

/// What a process does about a holder that is alive.
#[derive(Clone, Copy)]
pub enum Rival<'a> {
    /// It says that it waits, and fails after a term.
    Refuses(&'a dyn Fn(&str)),
    /// It waits for as long as the holder is elastic, and looks only while this says that the holder is not heard from.
    StandsBy(&'a dyn Fn() -> bool),
}

pub struct Lease {
    held: Arc<Mutex<Held>>,
    /// Dropping it ends the thread that renews.
    _renewer: Sender<()>,
}

struct Held {
    path: PathBuf,
    record: Record,
    renewed: Instant,
}

impl Lease {
    /// Waits out a holder that has died, and fails once `halt` is raised.
    pub fn take(run: &Path, rival: Rival, halt: &Halt) -> Result<Self> {
        let locks = run.join("locks");
        let failed = |cause| Error::file("lock", &locks, cause);
        fs::create_dir_all(&locks).map_err(failed)?;
        let (started, mut watched) = (Instant::now(), None::<(Sight, Instant)>);
        let elastic = matches!(rival, Rival::StandsBy(_));
        let (mut is_a_newcomer, mut deferred_for) = (elastic, 0);
        let mut trusts_stamps = true;
        loop {
            while matches!(rival, Rival::StandsBy(is_heard) if is_heard()) {
                is_a_newcomer = false;
                halt.check()?;
                std::thread::sleep(GLANCE);
            }
            halt.check()?;
            let sight = Sight::of(&locks).map_err(failed)?;
            let may_wait = elastic && sight.record().is_none_or(|record| record.elastic);
            let unchanged = watched.as_ref().filter(|(last, _)| *last == sight);
            let since = unchanged.map(|(_, since)| *since);
            let still = since.map_or(Duration::ZERO, |since| since.elapsed());
            let looks_old = sight.age(file_system_time(&locks).map_err(failed)?) > TERM;
            // It has just been renewed, so the clock that stamps it is slow.
            trusts_stamps &= !(looks_old && watched.is_some() && since.is_none());
            if sight.is_vacant()
                || still > TERM
                || (looks_old && trusts_stamps && (still > WATCH || sight.was_outwaited()))
            {
                // A newcomer may have another build or engine, and as coordinator it would send all the others away.
                if is_a_newcomer
                    && may_wait
                    && std::mem::replace(&mut deferred_for, sight.number) < sight.number
                {
                    std::thread::sleep(HEARTBEAT);
                } else if let Some(lease) =
                    Self::claim(&locks, sight.number + 1, elastic).map_err(failed)?
                {
                    let holder = sight.record().filter(|_| still > WATCH).map(|old| old.holder);
                    OUTWAITED.lock().unwrap_or_else(PoisonError::into_inner).extend(holder);
                    return Ok(lease);
                }
            } else if let (None, Rival::Refuses(say)) = (&watched, rival) {
                say(&format!("waiting for the lock of {}, held by {sight}", run.display()));
            } else if !may_wait && watched.is_some() && since.is_none() && started.elapsed() > TERM
            {
                return Err(Error::Failed(format!(
                    "{} is in use by another run ({sight}); wait for it to end, or choose another --out",
                    run.display()
                )));
            }
            watched = Some((sight, since.unwrap_or_else(Instant::now)));
            std::thread::sleep(GLANCE);
        }
    }

    /// Returns `None` if another process was quicker.
    fn claim(locks: &Path, number: u64, elastic: bool) -> io::Result<Option<Self>> {
        let path = locks.join(number.to_string());
        match File::create_new(&path) {
            Err(cause) if cause.kind() == ErrorKind::AlreadyExists => return Ok(None),
            made => made?,
        };
        let record = Record { holder: Process::this(), beats: 0, released: false, elastic };
        let mut held = Held { path, record, renewed: Instant::now() };
        match held.renew() {
            Err(cause) if is_gone(&cause) => return Ok(None),
            renewed => renewed.inspect_err(|_| drop(fs::remove_file(&held.path)))?,
        }
        // The number may have been free only because a later holder had cleared it away.
        if Sight::of(locks)?.number != number {
            return Ok(None);
        }
        let is_old = |entry: &fs::DirEntry| entry.path() != held.path && entry.file_name() != CLOCK;
        for entry in fs::read_dir(locks)?.flatten().filter(is_old) {
            let _ = fs::remove_file(entry.path());
        }
        let (held, (renewer, dropped)) = (Arc::new(Mutex::new(held)), channel());
        let shared = held.clone();
        std::thread::Builder::new().spawn(move || {
            while dropped.recv_timeout(HEARTBEAT) == Err(RecvTimeoutError::Timeout) {
                // The next write finds the renewal overdue, and reports the cause.
                let _ = shared.lock().unwrap_or_else(PoisonError::into_inner).renew();
            }
        })?;
        Ok(Some(Self { held, _renewer: renewer }))
    }

    /// Call this before each write. It costs nothing while renewals are on time.
    pub fn check(&self) -> Result<()> {
        self.renew_if_older_than(2 * HEARTBEAT)
    }

    pub fn renew(&self) -> Result<()> {
        self.renew_if_older_than(Duration::ZERO)
    }

    fn renew_if_older_than(&self, age: Duration) -> Result<()> {
        let mut held = self.held.lock().unwrap_or_else(PoisonError::into_inner);
        if held.renewed.elapsed() < age {
            return Ok(());
        }
        held.renew().map_err(|cause| match cause {
            _ if is_gone(&cause) => Error::Failed(format!(
                "the lock {} is gone: the directory was moved, or another run took it over while this one was suspended",
                held.path.display()
            )),
            _ => Error::file("renew", &held.path, cause),
        })
    }

    /// A name for a file being written, which the next holder clears away.
    pub fn draft(&self) -> PathBuf {
        self.held.lock().unwrap_or_else(PoisonError::into_inner).path.with_extension("draft")
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        let mut held = self.held.lock().unwrap_or_else(PoisonError::into_inner);
        held.record.released = true;
        let _ = held.renew();
    }
}

impl Held {
    /// Overwrites in place, which a full disk allows. Opening anew makes NFS ask the server.
    fn renew(&mut self) -> io::Result<()> {
        let now = Instant::now();
        self.record.beats += 1;
        let line = format!("{:255}\n", serde_json::to_string(&self.record)?);
        File::options().write(true).open(&self.path)?.write_all(line.as_bytes())?;
        self.renewed = now;
        Ok(())
    }
}

/// The latest lock file, at one moment. Number 0 is none.
#[derive(PartialEq)]
struct Sight {
    number: u64,
    bytes: Vec<u8>,
    modified: Option<SystemTime>,
}

impl Sight {
    fn of(locks: &Path) -> io::Result<Self> {
        let (number, path) = numbered_files(locks, "")?.pop().unwrap_or_default();
        // One that vanishes just now is held by nobody whom we know, until the next look.
        let bytes = fs::read(&path).unwrap_or_default();
        Ok(Self { number, bytes, modified: path.metadata().and_then(|file| file.modified()).ok() })
    }

    fn record(&self) -> Option<Record> {
        serde_json::from_slice(&self.bytes).ok()
    }

    fn is_vacant(&self) -> bool {
        self.number == 0
            || self.record().is_some_and(|record| record.released || record.holder.has_ended())
    }

    fn was_outwaited(&self) -> bool {
        let outwaited = OUTWAITED.lock().unwrap_or_else(PoisonError::into_inner);
        self.record().is_some_and(|record| outwaited.contains(&record.holder))
    }

    fn age(&self, now: SystemTime) -> Duration {
        self.modified.and_then(|modified| now.duration_since(modified).ok()).unwrap_or_default()
    }
}

impl std::fmt::Display for Sight {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self.record() {
            Some(record) => record.holder.fmt(f),
            None => f.write_str("an unknown process"),
        }
    }
}

fn is_gone(cause: &io::Error) -> bool {
    matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::StaleNetworkFileHandle)
}

/// The time by the clock that stamps files, which on NFS is the server's.
fn file_system_time(locks: &Path) -> io::Result<SystemTime> {
    File::create(locks.join(CLOCK))?.metadata()?.modified()
}

/// The process that is writing to `run`, if one is. It only reads, and may watch for a few seconds.
pub fn holder(run: &Path) -> Option<Process> {
    let look = || Sight::of(&run.join("locks")).ok().filter(|sight| !sight.is_vacant());
    let (first, started) = (look()?, Instant::now());
    while started.elapsed() < WATCH {
        let sight = look()?;
        if sight != first {
            return sight.record().map(|record| record.holder);
        }
        std::thread::sleep(GLANCE);
    }
    None
}

/// The same for each. Watching takes seconds, so many are watched at once.
pub fn holders(runs: &[PathBuf]) -> Vec<Option<Process>> {
    let watch_all = |runs: &[PathBuf]| {
        std::thread::scope(|scope| {
            let watchers = Vec::from_iter(runs.iter().map(|run| scope.spawn(|| holder(run))));
            Vec::from_iter(watchers.into_iter().map(|watcher| watcher.join().ok().flatten()))
        })
    };
    runs.chunks(256).flat_map(watch_all).collect()
}
