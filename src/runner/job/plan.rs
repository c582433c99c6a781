//! The runs that one command makes: a job's own, or those of its sweep.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::Job;
use super::resuming::Sender;
use crate::common::config::{Document, Point, remove, sweep};
use crate::common::{Error, Halt, Result, Unit};
use crate::migration::{REVISION, like, revision_of};
use crate::runner::ending::Ending;
use crate::runner::experiment::{KindEntry, Needs, Probe};
use crate::runner::store::steering::count_sets;
use crate::runner::store::{FORMAT, JOB, SweepIndex, has_played, logged_jobs};

/// Its job.toml, whether it has played, and how often its keys have been set.
type RunStamp = (Option<Vec<u8>>, Option<bool>, usize);

pub struct Plan<'a> {
    kinds: &'a [KindEntry],
    document: Document,
    out: &'a Path,
    /// The points to run, and the index of the whole sweep.
    sweep: Option<(Vec<Point>, SweepIndex)>,
    is_an_element: bool,
    sender: Sender,
    halt: Halt,
    /// That of a run of its sweep that an earlier release began. The others must be like it.
    old_job: Option<toml::Value>,
    /// The directories of all such runs. A champion's name means to the others what it did to these.
    old_runs: Vec<PathBuf>,
    /// The job of its only run, as it was read; and what the run was like then.
    ready: Cell<Option<(Job, RunStamp)>>,
    /// An index in the registry.
    pub kind: usize,
    /// Enough for any of the runs.
    pub needs: Needs,
    pub unit: Unit,
    /// Those of all the runs.
    pub probes: BTreeSet<Probe>,
}

impl<'a> Plan<'a> {
    /// Reads every run's job, so that a fault in the last shows before the first begins. It only reads,
    /// and fails once `halt` is raised.
    pub fn new(
        document: Document,
        out: &'a Path,
        element: Option<usize>,
        kinds: &'a [KindEntry],
        halt: &Halt,
    ) -> Result<Self> {
        let sweep = match (sweep(&document)?, element) {
            (None, None) => None,
            (None, Some(_)) => {
                return Err(document.error("", "--element needs a job with a [sweep]"));
            }
            (Some(points), _) => {
                let index = SweepIndex::plan(out, &points)?;
                let wanted: HashSet<_> = points.iter().map(|point| &point.name).collect();
                let points: Vec<_> = index
                    .runs
                    .iter()
                    .filter(|point| wanted.contains(&point.name))
                    .cloned()
                    .collect();
                Some((
                    element.map_or(Ok(points.clone()), |element| choose(&points, element))?,
                    index,
                ))
            }
        };
        let runs = sweep.iter().flat_map(|(_, index)| &index.runs);
        let old_job =
            |run: &PathBuf| logged_jobs(run).next().filter(|job| revision_of(job).is_some());
        let old_runs: Vec<_> =
            runs.map(|run| out.join(&run.name)).filter(|run| old_job(run).is_some()).collect();
        let mut plan = Self {
            old_job: old_runs.first().and_then(old_job),
            old_runs,
            kinds,
            document,
            out,
            sweep,
            is_an_element: element.is_some(),
            sender: Sender::LoneJob,
            halt: halt.clone(),
            ready: Cell::default(),
            kind: 0,
            needs: Needs::ONE_THREAD,
            unit: Unit::default(),
            probes: BTreeSet::new(),
        };

        for index in 0..plan.len() {
            halt.check()?;
            let (stamp, job) = (plan.stamp(), plan.job(index)?);
            (plan.kind, plan.needs) = (job.kind, plan.needs.and(job.experiment.needs()));
            plan.unit = job.experiment.unit();
            plan.probes.extend(job.experiment.probes()?);
            plan.ready.set(plan.sweep.is_none().then_some((job, stamp)));
        }
        plan.refuse_mixing().map(|()| plan)
    }

    /// The same runs, in a directory that has none of them yet.
    pub fn afresh_in<'b>(&self, out: &'b Path) -> Plan<'b>
    where
        'a: 'b,
    {
        let (document, sweep, probes) =
            (self.document.clone(), self.sweep.clone(), self.probes.clone());
        let mut root = document.root().clone();
        remove(&mut root, REVISION);
        Plan {
            out,
            document: document.with_root(root),
            sweep,
            probes,
            halt: self.halt.clone(),
            ready: Cell::default(),
            old_job: self.old_job.clone(),
            old_runs: self.old_runs.clone(),
            ..*self
        }
    }

    /// For a job that is one of many. It never lowers a run's budget.
    pub fn of_an_elastic_job(self) -> Self {
        Self { sender: Sender::ElasticJob, ready: Cell::default(), ..self }
    }

    /// Whether a `width` can give it more tasks at once.
    pub fn takes_a_width(&self) -> bool {
        self.kinds[self.kind].simulate.is_some()
    }

    /// Fails if the job, or a file that it names, has changed since the sweep's first run began.
    pub fn refuse_mixing(&self) -> Result<()> {
        let mut runs = self.sweep.iter().flat_map(|(_, index)| &index.runs);
        let begun = runs.find(|point| self.out.join(&point.name).join(JOB).exists());
        begun.map_or(Ok(()), |point| self.job_at(point).map(drop))
    }

    fn stamp(&self) -> RunStamp {
        (std::fs::read(self.out.join(JOB)).ok(), has_played(self.out).ok(), count_sets(self.out))
    }

    pub fn len(&self) -> usize {
        self.sweep.as_ref().map_or(1, |(points, _)| points.len())
    }

    pub fn point(&self, index: usize) -> Option<&Point> {
        self.sweep.as_ref().map(|(points, _)| &points[index])
    }

    /// The directory whose lock makes a job the coordinator of others. Each element of a sweep has its own.
    pub fn home(&self) -> PathBuf {
        if self.is_an_element { self.directory(0) } else { self.out.to_owned() }
    }

    /// The run's name in its sweep, or nothing.
    pub fn name(&self, index: usize) -> &str {
        self.point(index).map_or("", |point| &point.name)
    }

    pub fn directory(&self, index: usize) -> PathBuf {
        self.point(index).map_or(self.out.to_owned(), |point| self.out.join(&point.name))
    }

    pub fn job(&self, index: usize) -> Result<Job> {
        let Some(point) = self.point(index) else {
            // Another job may have held the run meanwhile.
            let ready = self.ready.take().filter(|(_, stamp)| *stamp == self.stamp());
            return ready
                .map_or_else(|| self.open(self.document.clone(), self.out), |(job, _)| Ok(job));
        };
        self.job_at(point)
    }

    /// That of a run that has begun, by its own files. The user's may have changed since.
    pub fn stored_job(&self, index: usize) -> Result<Job> {
        Job::stored(&self.directory(index), self.kinds)
    }

    /// How often the keys of the whole sweep have been set.
    pub fn sets_of_the_sweep(&self) -> usize {
        self.sweep.as_ref().map_or(0, |_| count_sets(self.out))
    }

    fn job_at(&self, point: &Point) -> Result<Job> {
        let own = self.document.at(&point.values)?;
        let document =
            self.old_job.iter().fold(own, |own, old| own.with_root(like(old, own.root())));
        self.open(document, &self.out.join(&point.name))
    }

    fn open(&self, document: Document, directory: &Path) -> Result<Job> {
        Job::open(document, directory, &self.old_runs, self.kinds, self.sender, &self.halt)
    }

    pub fn write_index(&self) -> Result<()> {
        self.sweep.as_ref().map_or(Ok(()), |(_, index)| index.write(self.out))
    }

    /// `text`, with the run's name in front if there may be others.
    pub fn about(&self, index: usize, text: &str) -> String {
        self.point(index).map_or(text.to_owned(), |point| format!("{}: {text}", point.name))
    }

    /// One ending for the runs that were opened.
    pub fn ending(&self, mut endings: BTreeMap<usize, Ending>) -> Ending {
        let Some((points, _)) = &self.sweep else {
            return endings.remove(&0).unwrap_or_else(Ending::before_any_run);
        };
        let finished = endings.values().filter(|ending| ending.finished).count() == points.len();
        let runs = points.iter().enumerate().map(|(index, point)| {
            let summary =
                endings.get(&index).and_then(|ending| ending.summary.parse::<Value>().ok());
            json!({ "name": point.name, "values": point.values, "summary": summary })
        });
        let summary = json!({ "format": FORMAT, "kind": "sweep", "finished": finished, "runs": runs.collect::<Vec<_>>() });
        let conclusions = endings.iter().map(|(&index, ending)| {
            format!("{}\n{}", points[index].name, ending.conclusion).replace('\n', "\n  ")
        });
        let warnings = endings.iter().flat_map(|(&index, ending)| {
            ending.warnings.iter().map(move |warning| self.about(index, warning))
        });
        let at_rest = endings.values().filter(|ending| ending.finished || ending.stopped).count();
        Ending {
            finished,
            stopped: !finished && at_rest == points.len(),
            summary: format!("{summary:#}\n"),
            conclusion: conclusions.collect::<Vec<_>>().join("\n"),
            warnings: warnings.collect(),
        }
    }
}

fn choose(points: &[Point], element: usize) -> Result<Vec<Point>> {
    points.get(element).map(|point| vec![point.clone()]).ok_or_else(|| {
        Error::Input(format!(
            "--element {element}: the sweep has {} runs, numbered from 0",
            points.len()
        ))
    })
}
