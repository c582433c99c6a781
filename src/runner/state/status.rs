//! Where a run or a sweep stands. It only reads, so it is safe while the job goes on.

use std::path::Path;

use serde::Serialize;

use super::RunState;
use super::history::History;
use super::members::{JobStatus, Jobs};
use crate::common::config::Point;
use crate::common::{Halt, Process, Result, Unit};
use crate::runner::experiment::{Bounds, KindEntry};
use crate::runner::job::Job;
use crate::runner::store::steering::is_stopped;
use crate::runner::store::{SweepIndex, holder, holders, stored_job};

pub enum Status {
    Run(Box<RunStatus>),
    Sweep(Vec<(Point, RunStatus)>, JobLists),
}

/// docs/reference.md describes each field.
#[derive(Default, Serialize)]
pub struct RunStatus {
    pub kind: Option<&'static str>,
    #[serde(skip)]
    pub unit: Unit,
    pub state: &'static str,
    pub alive: bool,
    pub holder: Option<String>,
    pub finished: bool,
    pub stop_reason: Option<String>,
    pub stop_requested: bool,
    pub games: u64,
    pub most_games: Option<u64>,
    pub progress: String,
    pub bounds: Vec<Bounds>,
    pub games_per_second: f64,
    pub ranks: Vec<RankStatus>,
    #[serde(flatten)]
    pub jobs: JobLists,
    pub seconds: f64,
    pub seconds_left: Option<f64>,
    pub core_hours: f64,
    pub restarts: u64,
    pub kills: u64,
    pub games_played: u64,
    pub games_unused: u64,
    pub lost_tasks: u64,
    pub mixed_builds: bool,
    pub warnings: Vec<String>,
}

/// The jobs of an elastic run.
#[derive(Default, Serialize)]
pub struct JobLists {
    #[serde(rename = "jobs")]
    pub connected: Vec<JobStatus>,
    #[serde(rename = "past_jobs")]
    pub past: Vec<JobStatus>,
}

impl JobLists {
    fn of(jobs: &Jobs) -> Self {
        let (connected, past) = jobs.statuses().into_iter().partition(|job| job.cause.is_none());
        Self { connected, past }
    }
}

#[derive(Serialize)]
pub struct RankStatus {
    pub rank: usize,
    pub host: String,
    pub threads: usize,
    pub games: u64,
    pub games_per_second: f64,
}

impl Status {
    pub fn of(directory: &Path, kinds: &[KindEntry]) -> Result<Self> {
        let (mut runs, mut jobs) = (Vec::new(), Jobs::default());
        let Some(index) = SweepIndex::read(directory)? else {
            let run = RunStatus::of(directory, holder(directory), kinds, &mut jobs)?;
            return Ok(Self::Run(Box::new(run)));
        };
        let directories =
            Vec::from_iter(index.runs.iter().map(|point| directory.join(&point.name)));
        for ((point, holder), run) in
            index.runs.into_iter().zip(holders(&directories)).zip(&directories)
        {
            let status = match stored_job(run)? {
                Some(_) => RunStatus::of(run, holder, kinds, &mut jobs)?,
                None => RunStatus {
                    state: "waiting",
                    stop_requested: is_stopped(run),
                    ..RunStatus::default()
                },
            };
            runs.push((point, status));
        }
        Ok(Self::Sweep(runs, JobLists::of(&jobs)))
    }

    pub fn runs(&self) -> Vec<&RunStatus> {
        match self {
            Self::Run(run) => vec![run],
            Self::Sweep(runs, _) => runs.iter().map(|(_, run)| run).collect(),
        }
    }

    pub fn is_alive(&self) -> bool {
        self.runs().iter().any(|run| run.alive)
    }

    pub fn is_finished(&self) -> bool {
        self.runs().iter().all(|run| run.finished)
    }
}

impl RunStatus {
    /// For one who has watched its lock.
    pub fn held_by(holder: Option<Process>, directory: &Path, kinds: &[KindEntry]) -> Result<Self> {
        Self::of(directory, holder, kinds, &mut Jobs::default())
    }

    /// Adds its jobs to `all_jobs`.
    fn of(
        directory: &Path,
        holder: Option<Process>,
        kinds: &[KindEntry],
        all_jobs: &mut Jobs,
    ) -> Result<Self> {
        let mut run = RunState::load(directory, Job::stored(directory, kinds)?, &Halt::default())?;
        if holder.is_none() {
            run.history.jobs.end(History::COORDINATOR_ENDED, run.history.latest.seconds);
        }
        all_jobs.merge(&run.history.jobs);
        let (history, progress, finish_reason) =
            (&run.history, run.experiment.progress(), run.finish_reason());
        let (latest, alive, finished) =
            (&history.latest, holder.is_some(), finish_reason.is_some());
        let is_logging = alive && latest.stop_reason.is_none();

        // By the log, which a live run writes every few seconds. This machine's clock may differ from the holder's.
        let seconds = latest.seconds;
        let per_second = |games: u64| if seconds > 0.0 { games as f64 / seconds } else { 0.0 };
        let games_per_second = per_second(progress.games.saturating_sub(latest.games_before));
        let all_seconds = history.elapsed().as_secs_f64();
        let by_games = progress.most_games.filter(|_| games_per_second > 0.0);
        let by_games =
            by_games.map(|most| most.saturating_sub(progress.games) as f64 / games_per_second);
        let by_time = progress.most_time.map(|most| (most.as_secs_f64() - all_seconds).max(0.0));
        let ranks = latest.ranks.iter().map(|(&rank, (info, games))| RankStatus {
            rank,
            host: info.host.clone(),
            threads: info.threads,
            games: *games,
            games_per_second: per_second(*games),
        });
        Ok(Self {
            kind: Some(run.experiment.kind()),
            unit: run.experiment.unit(),
            state: match (finished, alive, &latest.stop_reason) {
                (true, ..) => "finished",
                (_, true, _) => "running",
                (.., Some(_)) => "stopped",
                (.., None) => "killed",
            },
            alive,
            holder: holder.map(|holder| holder.to_string()),
            finished,
            stop_reason: finish_reason.or(latest.stop_reason.clone().filter(|_| !alive)),
            stop_requested: is_stopped(directory),
            games: progress.games,
            most_games: progress.most_games,
            progress: progress.state,
            bounds: run.experiment.bounds(),
            games_per_second,
            ranks: ranks.collect(),
            jobs: JobLists::of(&history.jobs),
            seconds: all_seconds,
            seconds_left: by_games
                .into_iter()
                .chain(by_time)
                .chain(finished.then_some(0.0))
                .reduce(f64::min),
            core_hours: history.core_seconds / 3600.0,
            restarts: history.starts.saturating_sub(1),
            kills: history.starts.saturating_sub(history.clean_stops + u64::from(is_logging)),
            games_played: history.games_played,
            games_unused: history.games_played.saturating_sub(progress.games),
            lost_tasks: history.lost_tasks,
            mixed_builds: history.has_mixed_builds(),
            warnings: run.warnings(),
        })
    }
}
