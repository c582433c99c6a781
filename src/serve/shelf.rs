//! The runs that are served, and what has been read of each.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant, SystemTime};

use serde_json::Value;

use super::memos::Memos;
use crate::common::{Confinement, Error, Result};
use crate::reports::pages::{Printed, name_of};
use crate::reports::{CountedGames, Kinds, Reporting};
use crate::runner::RunStatus;
use crate::runner::store::{SweepIndex, holder, is_a_run, is_a_sweep, runs_in};

/// The longest that a request waits for an answer that is being worked out.
const PATIENCE: Duration = Duration::from_millis(400);
const MOST_RUNS: usize = 20_000;
const MOST_LOADED: usize = 3;

pub struct Shelf {
    pub folders: Vec<PathBuf>,
    pub kinds: Arc<Kinds>,
    /// By name, as they were last listed.
    runs: Mutex<BTreeMap<String, Shelved>>,
    statuses: Memos<RunStatus>,
    loaded: Memos<Loaded>,
    /// Games that have been played again.
    pub replays: Memos<Value>,
}

#[derive(Clone)]
pub struct Shelved {
    pub name: String,
    pub directory: PathBuf,
    /// If it is a sweep: its runs that have begun, and how many it has in all.
    pub sweep: Option<(Vec<Shelved>, usize)>,
}

/// What one reading of a log gives.
pub struct Loaded {
    pub report: Printed,
    pub games: CountedGames,
    pub made: Instant,
    /// It differs for each reading.
    pub version: String,
}

pub fn deadline() -> Instant {
    Instant::now() + PATIENCE
}

impl Shelf {
    pub fn new(folders: &[PathBuf], kinds: Kinds) -> Result<Self> {
        let whole = |folder: &PathBuf| {
            let whole = folder.read_dir().and_then(|_| folder.canonicalize());
            whole
                .map_err(|cause| Error::Input(format!("cannot read {}: {cause}", folder.display())))
        };
        Confinement::begin(folders.iter().map(whole).collect::<Result<_>>()?);
        Ok(Self {
            folders: folders.into(),
            kinds: kinds.into(),
            runs: Mutex::default(),
            statuses: Memos::new(4, MOST_RUNS)?,
            loaded: Memos::new(2, MOST_LOADED)?,
            replays: Memos::new(1, 16)?,
        })
    }

    /// Looks through the folders anew.
    pub fn list(&self) -> Result<Vec<Shelved>> {
        let found =
            self.folders.iter().map(|folder| runs_in(folder)).collect::<Result<Vec<_>>>()?;
        let found = Vec::from_iter(found.concat().into_iter().filter_map(Shelved::at));
        let all = found.iter().flat_map(|one| one.runs().iter().chain([one]));
        let all = BTreeMap::from_iter(all.map(|one| (one.name.clone(), one.clone())));
        if all.len() > MOST_RUNS {
            return Err(Error::Input(format!(
                "there are more than {MOST_RUNS} runs here; serve a smaller folder"
            )));
        }
        *self.runs.lock().unwrap_or_else(PoisonError::into_inner) = all;
        Ok(found)
    }

    pub fn find(&self, name: &str) -> Result<Shelved> {
        let listed = || {
            let directory = self
                .runs
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .get(name)?
                .directory
                .clone();
            Shelved::at(directory)
        };
        let found = listed().or_else(|| self.list().ok().and_then(|_| listed()));
        found.ok_or_else(|| {
            Error::Input("there is no run of this name in the folders that are served".into())
        })
    }

    /// Has its status read again, if that is due.
    pub fn refresh_status(&self, run: &Shelved) {
        let (directory, kinds, is_alive) =
            (run.directory.clone(), self.kinds.clone(), self.is_alive(run));
        // A kill changes no file.
        let stamp = hash_of((run.stamp(), is_alive.then(Instant::now)));
        self.statuses.refresh(&run.name, stamp, is_alive, move || {
            RunStatus::held_by(holder(&directory), &directory, &kinds.entries)
        });
    }

    pub fn status(&self, run: &Shelved, deadline: Instant) -> Result<Option<Arc<RunStatus>>> {
        self.statuses.get(&run.name, deadline)
    }

    /// By its latest status.
    fn is_alive(&self, run: &Shelved) -> bool {
        run.runs().iter().any(|run| {
            self.status(run, Instant::now()).is_ok_and(|own| own.is_some_and(|own| own.alive))
        })
    }

    /// There is none while its log is read for the first time.
    pub fn load(&self, run: &Shelved) -> Result<Option<Arc<Loaded>>> {
        run.runs().iter().for_each(|run| self.refresh_status(run));
        let (directories, kinds, stamp) =
            ([run.directory.clone()], self.kinds.clone(), run.stamp());
        // Without this wait, a live run's first readings would each be dropped for the next.
        let patience = deadline();
        if run.runs().iter().any(|run| matches!(self.status(run, patience), Ok(None))) {
            return Ok(None);
        }
        self.loaded.refresh(&run.name, stamp, self.is_alive(run), move || {
            let made = Instant::now();
            let (report, games) =
                Reporting { directories: &directories, anchor: None, kinds: &kinds }.print()?;
            Ok(Loaded { report, games, made, version: format!("{stamp:x}") })
        });
        self.loaded.get(&run.name, deadline())
    }
}

impl Shelved {
    /// There is none if a link leads out of the folders.
    fn at(directory: PathBuf) -> Option<Self> {
        let name = directory.strip_prefix(".").unwrap_or(&directory).display().to_string();
        let name = if name.is_empty() { name_of(&directory) } else { name };
        let runs = |index: SweepIndex| {
            let runs = index
                .runs
                .iter()
                .map(|run| directory.join(&run.name))
                .filter(|run| !is_a_sweep(run));
            (runs.filter_map(Self::at).collect(), index.runs.len())
        };
        let is_served =
            Confinement::allows(&directory) && (is_a_run(&directory) || is_a_sweep(&directory));
        // A damaged sweep is listed as a run, whose status then says what is wrong.
        is_served.then(|| SweepIndex::read(&directory).ok().flatten().map(runs)).map(|sweep| Self {
            name,
            directory: directory.clone(),
            sweep,
        })
    }

    /// Itself, unless it is a sweep.
    pub fn runs(&self) -> &[Self] {
        self.sweep.as_ref().map_or(std::slice::from_ref(self), |(runs, _)| runs)
    }

    /// It changes with any file that a status or a report rests on.
    fn stamp(&self) -> u64 {
        let stamp = |path: &Path| {
            path.metadata().map_or((0, SystemTime::UNIX_EPOCH), |file| {
                (file.len(), file.modified().unwrap_or(SystemTime::UNIX_EPOCH))
            })
        };
        let own = |Self { directory, .. }: &Self| {
            let logs = directory
                .join("events")
                .read_dir()
                .into_iter()
                .flatten()
                .flatten()
                .map(|log| log.path());
            let others =
                ["", "../STOPPED", "job.toml", "set", "locks"].map(|name| directory.join(name));
            logs.chain(others).map(|path| hash_of(stamp(&path))).fold(0, u64::wrapping_add)
        };
        hash_of(Vec::from_iter(self.runs().iter().map(own)))
    }
}

fn hash_of(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
