//! `gridrace run`, for the command line and for programs.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::Duration;

use super::check::Check;
use super::coordinator::progress::Display;
use super::coordinator::workers::{Member, OwnRanks};
use super::ending::Ending;
use super::experiment::KindEntry;
use super::job::plan::Plan;
use super::link::standby::{Address, Standby, revoke_keys};
use super::stopper::Stopper;
use super::worker::WORKER_TIMEOUT;
use super::worker::layout::{Layout, gather_hosts};
use super::worker::messages::Assignment;
use super::worker::roles::{Dismissal, work_and_lead};
use crate::common::config::{Document, Input};
use crate::common::{Error, Halt, Result};
use crate::runner::cluster::{Channel, Host, Rank, Transport};
use crate::runner::coordinator::{Coordinator, Membership};
use crate::runner::store::steering::is_stopped;

const STDIN: &str = "-";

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
    /// The job, if it came on stdin, which can be read only once.
    piped: OnceLock<Input>,
    out: PathBuf,
    sets: Vec<String>,
    threads: Option<usize>,
    walltime: Option<Duration>,
    element: Option<usize>,
    worker_timeout: Duration,
    shows_progress: bool,
    /// Only if other jobs may join.
    listen: Option<Address>,
}

impl Run {
    /// A run of the job file at `job`, into `runs/` plus the file's stem. `-` stands for stdin.
    pub fn new(job: impl Into<PathBuf>) -> Self {
        let job = job.into();
        let out = Path::new("runs").join(if job == Path::new(STDIN) {
            "job".as_ref()
        } else {
            job.file_stem().unwrap_or_default()
        });
        Self {
            job,
            piped: OnceLock::new(),
            out,
            sets: Vec::new(),
            threads: None,
            walltime: None,
            element: None,
            worker_timeout: WORKER_TIMEOUT,
            shows_progress: false,
            listen: None,
        }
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

    /// Stops cleanly after this long. Of two limits, the shorter holds.
    #[must_use]
    pub fn walltime(self, time: Duration) -> Self {
        Self { walltime: Some(self.walltime.map_or(time, |other| other.min(time))), ..self }
    }

    /// Makes only this run of a sweep, counting from 0.
    #[must_use]
    pub fn element(self, index: usize) -> Self {
        Self { element: Some(index), ..self }
    }

    /// Sets how long a rank may be silent before its tasks go to others.
    #[must_use]
    pub(crate) fn worker_timeout(self, time: Duration) -> Self {
        Self { worker_timeout: time.max(Duration::from_secs(1)), ..self }
    }

    /// Lets other jobs join. This one listens at `address` while it coordinates them.
    #[must_use]
    pub(crate) fn elastic(self, address: Address) -> Self {
        Self { listen: Some(address), ..self }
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
        kinds: &[KindEntry],
        signal: &Halt,
    ) -> Result<Option<Ending>> {
        let (stopper, hosts) =
            (Stopper::new(self.walltime), gather_hosts(transport, self.threads)?);
        work_and_lead(transport, kinds, &stopper, signal, || {
            self.lead(transport, kinds, hosts, &stopper)
        })
    }

    /// Every rank calls this, and rank 0 gets the answer.
    pub(crate) fn check_on(
        &self,
        transport: &dyn Transport,
        cores: Option<usize>,
        kinds: &[KindEntry],
    ) -> Result<Option<Check>> {
        let hosts = gather_hosts(transport, self.threads)?;
        if transport.rank() != Rank::FIRST {
            // The others sleep through the trial, and not in `close`, whose patience is short.
            return transport
                .wait_for::<Option<Assignment>>(Channel::Setup, &Halt::default())
                .map(|_| None);
        }
        let _dismissal = Dismissal(transport);
        let plan = self.plan(kinds, &Halt::default())?;
        Check::new(&plan, Layout::new(&plan.needs, hosts)?, cores, kinds).map(Some)
    }

    /// The directory of each run that it makes.
    pub(crate) fn directories(&self, kinds: &[KindEntry]) -> Result<Vec<PathBuf>> {
        let plan = self.plan(kinds, &Halt::default())?;
        Ok((0..plan.len()).map(|index| plan.directory(index)).collect())
    }

    fn job_file(&self) -> Result<Input> {
        if self.job != Path::new(STDIN) {
            return Input::read(&self.job);
        }
        let read = || Input::read_from("<stdin>".as_ref(), Ok(std::io::stdin()), Input::MAX_BYTES);
        let job = self.piped.get().cloned().map_or_else(read, Ok)?;
        Ok(self.piped.get_or_init(|| job).clone())
    }

    fn plan<'a>(&'a self, kinds: &'a [KindEntry], halt: &Halt) -> Result<Plan<'a>> {
        let mut document = Document::parse(self.job_file()?)?;
        self.sets.iter().try_for_each(|assignment| document.set(assignment))?;
        let plan = Plan::new(document, &self.out, self.element, kinds, halt)?;
        Ok(if self.listen.is_some() { plan.of_an_elastic_job() } else { plan })
    }

    fn lead(
        &self,
        transport: &dyn Transport,
        kinds: &[KindEntry],
        hosts: Vec<(Host, usize)>,
        stopper: &Stopper,
    ) -> Result<Ending> {
        if is_stopped(&self.out) {
            return Ok(Ending::stopped());
        }
        // A job that cannot start leaves nothing behind.
        let plan = match self.plan(kinds, &stopper.halt) {
            Err(Error::Failed(_)) if stopper.halt.is_raised() => {
                return Ok(Ending::before_any_run());
            }
            plan => plan?,
        };
        let Self { worker_timeout, shows_progress, .. } = *self;
        if let Some(listen) = &self.listen {
            let replan = &|| self.plan(kinds, &stopper.halt);
            let standby =
                Standby { plan: replan, kinds, listen, stopper, worker_timeout, shows_progress };
            return standby.take_part(transport, &plan, hosts);
        }
        let (layout, display) = (Layout::new(&plan.needs, hosts)?, Display::new(shows_progress));
        plan.write_index()?;
        layout.misfits().iter().for_each(|warning| display.say(&format!("warning: {warning}")));
        Assignment::send_all(transport, &kinds[plan.kind].id(), &layout, worker_timeout)?;
        let own = Membership::Fixed(Member { name: String::new(), first: Rank::FIRST, layout });
        Coordinator::new(
            &mut OwnRanks::new(transport),
            &plan,
            own,
            stopper,
            display,
            worker_timeout,
        )
        .run()
        .and_then(|ending| revoke_keys(&plan).map(|()| ending))
    }
}
