//! Times a job's tasks by playing a few of them here.

use std::collections::HashSet;
use std::sync::mpsc::channel;
use std::time::{Duration, Instant};

use crate::common::{Checkpoint, Error, Halt, Parcel, Result, WorkerContext};
use crate::runner::experiment::{Experiment, Needs, Perform};
use crate::runner::store::Line;

/// What is left of one run.
pub struct Cost {
    pub name: String,
    pub is_finished: bool,
    pub games_done: u64,
    /// The most that the budgets allow.
    pub games_left: Option<u64>,
    pub time_left: Option<Duration>,
    /// `None` if the trial ended before the first move did.
    pub core_seconds_a_game: Option<f64>,
    /// Those of each of its typical tasks.
    pub typical_seconds: Vec<f64>,
}

impl Cost {
    /// At most, on this many cores, if the budgets set a limit.
    pub fn core_hours(&self, cores: f64) -> Option<f64> {
        let by_games =
            self.games_left.zip(self.core_seconds_a_game).map(|(games, each)| games as f64 * each);
        let by_time = self.time_left.map(|time| time.as_secs_f64() * cores);
        let nothing = (self.is_finished || self.games_left == Some(0)).then_some(0.0);
        let limits = by_games.into_iter().chain(by_time).chain(nothing);
        limits.reduce(f64::min).map(|seconds| seconds / 3600.0)
    }
}

#[derive(Clone, Copy)]
pub struct Trial {
    pub perform: Perform,
    /// Those of this rank.
    pub threads: usize,
}

impl Trial {
    /// Of its typical tasks, or else of those that it wants first. `None` if `time` ends before the first move does.
    /// It comes with the seconds of each typical task.
    pub fn core_seconds_a_game(
        self,
        mut experiment: Box<dyn Experiment>,
        elapsed: Duration,
        time: Duration,
    ) -> Result<Option<(f64, Vec<f64>)>> {
        let started = Instant::now();
        while started.elapsed() < time
            && let Some(decision) = experiment.decide(elapsed, &Halt::default())?
        {
            experiment.apply(&Line::of(decision.to_string().as_bytes())).map_err(Error::Failed)?;
        }
        let (needs, started) = (experiment.needs(), Instant::now());
        let typical = experiment.typical_tasks()?;
        if !typical.is_empty() {
            let seconds = |(_, task): &(f64, Parcel)| {
                let (share_done, time) = self.time(task, needs, time)?;
                Ok((share_done > 0.0).then(|| time.as_secs_f64() / share_done))
            };
            let each: Option<Vec<_>> = typical.iter().map(seconds).collect::<Result<_>>()?;
            let a_game =
                |each: &[f64]| typical.iter().zip(each).map(|((share, _), own)| share * own).sum();
            return Ok(each.map(|each| (a_game(&each), each)));
        }
        let (mut busy, mut games, mut seconds) = (HashSet::new(), 0.0, 0.0);
        while let Some(left) = time.checked_sub(started.elapsed())
            && let Some(task) = experiment.wanted(1, &busy)?.pop().filter(|task| task.games > 0)
        {
            let (share_done, time) = self.time(&task.parcel, needs, left)?;
            (games, seconds) =
                (games + task.games as f64 * share_done, seconds + time.as_secs_f64());
            busy.insert(task.id);
        }
        Ok((games > 0.0)
            .then(|| (seconds * self.cores_of_a_task(needs) as f64 / games, Vec::new())))
    }

    pub fn cores_of_a_task(self, needs: Needs) -> usize {
        needs.ranks * self.threads_of_a_task(needs)
    }

    /// On each of its ranks.
    pub fn threads_of_a_task(self, needs: Needs) -> usize {
        if needs.all_threads && needs.ranks > 1 { self.threads } else { needs.threads }
    }

    /// Works on a task for at most `time`. Returns the share that was done, and how long that took.
    pub fn time(self, task: &Parcel, needs: Needs, time: Duration) -> Result<(f64, Duration)> {
        let (threads, halt, (ended, end)) =
            (self.threads_of_a_task(needs), Halt::default(), channel::<()>());
        let context = WorkerContext::new(None, threads, threads, halt.clone());
        std::thread::scope(|scope| {
            let (started, mut checkpoint, _ended) = (Instant::now(), Checkpoint::none(), ended);
            scope.spawn(move || end.recv_timeout(time).map_err(|_| halt.raise()));
            (self.perform)(task, &context, &mut checkpoint)?;
            Ok((checkpoint.share_done, started.elapsed()))
        })
    }
}
