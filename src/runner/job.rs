//! Starts a job on every rank: reads it, opens its directory, and gives each rank its role.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use super::coordinator::{Coordinate, Session};
use super::events::{RankInfo, Start};
use super::layout::{assign_roles, gather_hosts, misfits};
use super::progress::Display;
use super::worker::{Assignment, Order, Worker};
use super::{Kind, Stretch};
use crate::cluster::{Channel, Halt, Host, Rank, Transport};
use crate::config::{Document, Input, differences};
use crate::error::{Error, Result};
use crate::lanes::Simd;
use crate::play::signature;
use crate::store::{FORMAT, RunDirectory, replay, stored_job};

/// A job file and where to run it: `gridrace run` for programs.
///
/// ```no_run
/// let ending = gridrace::Run::new("jobs/quickstart.toml").out("runs/first").set("seed=2").start()?;
/// println!("{}", ending.summary);
/// # Ok::<(), gridrace::Error>(())
/// ```
#[derive(Clone)]
pub struct Run {
    job: PathBuf,
    out: PathBuf,
    sets: Vec<String>,
    threads: Option<usize>,
    deadline: Option<Duration>,
    shows_progress: bool,
}

/// How a start of a run ended.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Ending {
    /// If false, it was stopped early, and starting it again resumes it.
    pub finished: bool,
    /// The text of summary.json.
    pub summary: String,
    /// The results in words.
    pub conclusion: String,
    /// What to know before trusting them.
    pub warnings: Vec<String>,
}

/// A job that has been read.
struct Job {
    document: Document,
    kind: usize,
    seed: u64,
    experiment: Box<dyn Coordinate>,
}

impl Run {
    /// A run of the job file at `job`, into `runs/` plus the file's stem.
    pub fn new(job: impl Into<PathBuf>) -> Self {
        let job = job.into();
        let out = Path::new("runs").join(job.file_stem().unwrap_or_default());
        Self { job, out, sets: Vec::new(), threads: None, deadline: None, shows_progress: false }
    }

    /// Sets the run directory.
    #[must_use]
    pub fn out(self, directory: impl Into<PathBuf>) -> Self {
        Self { out: directory.into(), ..self }
    }

    /// Changes a key of the job, given as `KEY=VALUE`.
    #[must_use]
    pub fn set(mut self, assignment: impl Into<String>) -> Self {
        self.sets.push(assignment.into());
        self
    }

    /// Sets the threads of each rank. By default the ranks of a node share its cores.
    #[must_use]
    pub fn threads(self, threads: usize) -> Self {
        Self { threads: Some(threads.max(1)), ..self }
    }

    /// Stops cleanly after this long.
    #[must_use]
    pub fn walltime(self, time: Duration) -> Self {
        Self { deadline: Some(time), ..self }
    }

    /// Shows progress on stderr.
    #[must_use]
    pub fn show_progress(self) -> Self {
        Self { shows_progress: true, ..self }
    }

    pub(crate) fn directory(&self) -> &Path {
        &self.out
    }

    /// Every rank calls this. Rank 0 gets the ending, or the error of any rank.
    pub(crate) fn start_on(
        &self,
        transport: &dyn Transport,
        kinds: &[Kind],
        signal: &Halt,
    ) -> Result<Option<Ending>> {
        let deadline = self.deadline.and_then(|time| Instant::now().checked_add(time));
        let hosts = gather_hosts(transport, self.threads)?;
        let work =
            || match transport.wait_for::<Option<Assignment>>(Channel::Setup, &Halt::default())? {
                Some((_, Some(assignment))) => {
                    (kinds[assignment.kind].work)(&Worker { transport, assignment, signal })
                }
                _ => Ok(()),
            };
        if transport.rank() != Rank::FIRST {
            return work().map(|()| None);
        }
        std::thread::scope(|scope| {
            scope.spawn(work);
            let _dismissal = Dismissal(transport);
            self.coordinate(transport, kinds, &hosts, deadline).map(Some)
        })
    }

    fn coordinate(
        &self,
        transport: &dyn Transport,
        kinds: &[Kind],
        hosts: &[(Host, usize)],
        deadline: Option<Instant>,
    ) -> Result<Ending> {
        let threads: Vec<_> = hosts.iter().map(|&(_, threads)| threads).collect();
        let mut document = Document::open(&self.job)?;
        self.sets.iter().try_for_each(|assignment| document.set(assignment))?;
        if !self.out.exists() {
            // A job that cannot start leaves nothing behind.
            assign_roles(&Job::read(document.clone(), kinds)?.experiment.needs(), &threads)?;
        }
        let directory = RunDirectory::open(&self.out)?;
        let mut job = match stored_job(&self.out)? {
            Some(earlier) => Job::resume(document, earlier, kinds, &directory)?,
            None => Job::read(document, kinds)?,
        };
        let needs = job.experiment.needs();
        let roles = assign_roles(&needs, &threads)?;

        let (display, signature) = (Display::new(self.shows_progress), signature(needs.game)?);
        let mut played_differently = false;
        let elapsed_before = replay(&self.out, |line| {
            played_differently |=
                line.event == "start" && line.parse::<Start>()?.signature != signature;
            job.experiment.replay(line)
        })?;
        directory.save_job(&job.document)?;

        let verb = if elapsed_before.is_zero() { "starting" } else { "resuming" };
        let (all_threads, simd) = (threads.iter().sum::<usize>(), Simd::chosen().name());
        display.say(&format!(
            "{verb} {}; ranks: {}, threads in all: {all_threads}, kernels: {simd}",
            self.out.display(),
            hosts.len()
        ));
        let changed = played_differently
            .then(|| "an earlier start of this run used a build that plays differently".to_owned());
        for warning in misfits(&needs, &roles, &threads).into_iter().chain(changed) {
            display.say(&format!("warning: {warning}"));
        }

        let mut slots = Vec::new();
        for (rank, (&role, &threads)) in transport.ranks().zip(roles.iter().zip(&threads)) {
            transport.send(
                rank,
                Channel::Setup,
                &Some(Assignment { kind: job.kind, needs, role, threads }),
            )?;
            slots.extend(std::iter::repeat_n(rank, role.slots(rank)));
        }
        let start = Start {
            format: FORMAT,
            time: humantime::format_rfc3339_seconds(SystemTime::now()).to_string(),
            version: env!("CARGO_PKG_VERSION").into(),
            signature,
            simd: simd.into(),
            seed: job.seed.to_string(),
            ranks: hosts
                .iter()
                .map(|(host, threads)| RankInfo { host: host.name.clone(), threads: *threads })
                .collect(),
            job: job.document.root().clone(),
        };
        job.experiment.coordinate(Session {
            transport,
            directory: &directory,
            slots,
            start,
            elapsed_before,
            deadline,
            display,
        })
    }
}

/// The games that count in the run at `directory`, in the order in which they came to. It only reads.
pub fn games_counted(directory: &Path, kinds: &[Kind]) -> Result<Vec<Stretch>> {
    let not_a_run = || {
        Error::Input(format!("{} is not a run directory: it has no job.toml", directory.display()))
    };
    let mut experiment =
        Job::read(stored_job(directory)?.ok_or_else(not_a_run)?, kinds)?.experiment;
    let mut stretches = Vec::new();
    replay(directory, |line| {
        stretches.extend(experiment.games_counted(Some(line))?);
        experiment.replay(line)
    })?;
    stretches.extend(experiment.games_counted(None).map_err(Error::Failed)?);
    Ok(stretches)
}

/// Releases every rank however the coordinator ends, whether or not the rank has its assignment yet.
struct Dismissal<'a>(&'a dyn Transport);

impl Drop for Dismissal<'_> {
    fn drop(&mut self) {
        for rank in self.0.ranks() {
            let _ = self.0.send(rank, Channel::Setup, &None::<Assignment>);
            let _ = self.0.send(rank, Channel::Orders, &Order::<()>::Stop);
        }
    }
}

impl Job {
    fn read(mut document: Document, kinds: &[Kind]) -> Result<Self> {
        let names: Vec<_> = kinds.iter().map(|kind| kind.name).collect();
        let kind = document.choice("kind", &names)?;
        let tables = kinds
            .iter()
            .enumerate()
            .filter(|&(i, _)| kind.is_none_or(|kind| kind == i))
            .flat_map(|(_, kind)| kind.tables);
        document.allow_only(
            &["format", "kind", "seed"].iter().chain(tables).copied().collect::<Vec<_>>(),
        )?;
        let missing = || {
            document.error("", format!("missing key `kind`; the choices are {}", names.join(", ")))
        };
        let kind = kind.ok_or_else(missing)?;
        document.format(FORMAT)?;
        let seed = document.value("seed", 1)?;
        let experiment = (kinds[kind].read)(&mut document, seed)?;
        Ok(Self { document, kind, seed, experiment })
    }

    /// Reads a job with its defaults from `earlier`, and refuses it if it is another experiment.
    fn resume(
        mut document: Document,
        earlier: Document,
        kinds: &[Kind],
        directory: &RunDirectory,
    ) -> Result<Self> {
        let earlier = Self::read(earlier, kinds)?;
        let alone = document.clone();
        document.resume(earlier.document.clone());
        // The earlier keys may not fit at all, as those of another game do not.
        let job =
            Self::read(document, kinds).or_else(|fault| Self::read(alone, kinds).or(Err(fault)))?;
        let may_change = |path: &str| {
            if job.kind == earlier.kind {
                kinds[job.kind].budgets.contains(&path)
            } else {
                path != "kind"
            }
        };
        let keys = differences("", Some(earlier.document.root()), Some(job.document.root()));
        let keys = keys.into_iter().filter(|(path, ..)| !may_change(path));
        // An agent file's content is among the keys, so only its comments may differ unseen.
        let files = job.document.inputs().iter().filter(|(name, new)| {
            let differs =
                |(old_name, old): &(String, Input)| old_name == name && old.bytes != new.bytes;
            !name.ends_with(".toml") && earlier.document.inputs().iter().any(differs)
        });
        let changes: String = keys
            .map(|(path, old, new)| format!("\n  {path}: was {old}, is now {new}"))
            .chain(files.map(|(name, new)| {
                format!("\n  {} has changed; the run's copy is {name}", new.path.display())
            }))
            .collect();
        if changes.is_empty() {
            return Ok(job);
        }
        Err(Error::Input(format!(
            "{} holds another experiment:{changes}\nUndo the change to resume it, or choose another --out",
            directory.path().display()
        )))
    }
}
