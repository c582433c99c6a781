//! How long a run's tasks take, and so when one of them should go to another worker.
//!
//! A task is moved with its checkpoint. It is not raced against a copy, as MapReduce does (Dean and
//! Ghemawat, 2004): where games are not reproducible, the copy that finished first would favour short games.
//!
//! The tasks of one run may differ a thousandfold, so each is judged by the finished tasks of its own series.
//! Until there are some, it is left alone, unless its job is known to lag or it seems to hang. Then it is judged
//! by its family: the series whose names begin with the same letters, such as all the lessons.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use crate::runner::cluster::Rank;
use crate::runner::experiment::TaskId;

/// A task has stalled once it has shown no progress for this many times the longest of its like.
const STALL_FACTOR: u32 = 8;
/// The timeouts for which a task may be still, if nothing of its series has finished.
const BLIND_TIMEOUTS: u32 = 20;
/// A job lags once this many of its tasks in a row have been late.
const LAGGING: u32 = 2;
/// A task that saves is moved only this soon after it has.
const FRESH: Duration = Duration::from_secs(1);
/// The mean follows about this many of the latest tasks.
const MEMORY: u32 = 32;
/// A campaign has no end of series, so their times are forgotten now and then.
const MOST_SERIES: usize = 1 << 16;

/// What the other jobs are doing while they wait for a task.
#[derive(Clone, Copy)]
pub enum Waiting {
    /// Some have nothing to do.
    Idle,
    /// They all have tasks, though these may only be guesses at what the run will need.
    Busy,
}

/// One attempt at a task, by the roster's clock.
#[derive(Clone, Copy)]
pub struct Course {
    pub began: Duration,
    /// When it last sent a checkpoint.
    pub saved: Option<Duration>,
}

#[derive(Clone, Copy, Default)]
struct Times {
    finished: u32,
    mean: Duration,
    longest: Duration,
}

impl Times {
    fn note(&mut self, time: Duration) {
        self.finished = MEMORY.min(self.finished + 1);
        self.mean = (self.mean * (self.finished - 1) + time) / self.finished;
        self.longest = self.longest.max(time);
    }

    fn patience(&self, others: Waiting) -> Duration {
        match others {
            Waiting::Idle => Duration::from_secs(2).max(3 * self.mean),
            Waiting::Busy => Duration::from_secs(10).max(10 * self.mean),
        }
    }
}

#[derive(Default)]
pub struct Pace {
    series: HashMap<String, Times>,
    families: HashMap<String, Times>,
    /// For each job, how many of its latest tasks were late.
    late: HashMap<Rank, u32>,
    /// When the youngest of the finished tasks began.
    latest_start: Duration,
    /// A task that stalls twice is just slow, and is left alone.
    stalled: HashSet<TaskId>,
    /// The times that each was moved for being slow.
    moves: HashMap<TaskId, u32>,
}

fn family(TaskId(series, _): &TaskId) -> &str {
    series.split(|character: char| character.is_ascii_digit()).next().unwrap_or_default()
}

impl Pace {
    /// Notes a task that `job` has just finished, and that took `time` over all its attempts.
    pub fn note(
        &mut self,
        task: &TaskId,
        job: Rank,
        began: Duration,
        now: Duration,
        time: Duration,
    ) {
        let like = self.series.get(&task.0).or_else(|| self.families.get(family(task)));
        let is_late = like.is_some_and(|like| now - began > like.patience(Waiting::Idle));
        let late = self.late.entry(job).or_default();
        *late = if is_late { *late + 1 } else { 0 };
        if self.series.len() >= MOST_SERIES {
            self.series.clear();
        }
        self.series.entry(task.0.clone()).or_default().note(time);
        self.families.entry(family(task).into()).or_default().note(time);
        self.latest_start = self.latest_start.max(began);
    }

    /// It says so only once of a task.
    pub fn has_stalled(
        &mut self,
        task: &TaskId,
        course: Course,
        now: Duration,
        timeout: Duration,
    ) -> bool {
        let still = now - course.saved.unwrap_or(course.began);
        if still <= timeout {
            return false;
        }
        let kin = || self.families.get(family(task)).filter(|_| still > BLIND_TIMEOUTS * timeout);
        self.series
            .get(&task.0)
            .or_else(kin)
            .is_some_and(|like| still > STALL_FACTOR * like.longest)
            && self.stalled.insert(task.clone())
    }

    /// Each time that it says so of a task, that task gets twice as long. So one that is just long still ends.
    pub fn is_slow(
        &mut self,
        task: &TaskId,
        job: Rank,
        Course { began, saved }: Course,
        now: Duration,
        others: Waiting,
    ) -> bool {
        let (age, is_overtaken) = (now - began, self.latest_start > began + (now - began) / 2);
        if matches!(others, Waiting::Busy) && !is_overtaken {
            return false;
        }
        // One that advances on a job that keeps up is only long, and would be no quicker elsewhere.
        let late = self.late.get(&job).copied();
        if saved.is_some_and(|saved| late == Some(0) || now - saved > FRESH) {
            return false;
        }
        let kin = || self.families.get(family(task)).filter(|_| late >= Some(LAGGING));
        let is_slow = self.series.get(&task.0).or_else(kin).is_some_and(|like| {
            let moves = self.moves.get(task).map_or(0, |&moves| moves.min(20));
            age > like.patience(others) * (1 << moves)
        });
        if is_slow {
            *self.moves.entry(task.clone()).or_default() += 1;
            *self.late.entry(job).or_default() += 1;
        }
        is_slow
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const QUICK: Rank = Rank(0);
    const OTHER: Rank = Rank(1);

    fn seconds(count: u64) -> Duration {
        Duration::from_secs(count)
    }

    fn finish(pace: &mut Pace, series: &str, job: Rank, time: u64) {
        pace.note(&TaskId(series.into(), 0), job, Duration::ZERO, seconds(time), seconds(time));
    }

    /// Whether a task that began at 0 is slow, and whether it has stalled.
    fn judge(pace: &mut Pace, series: &str, job: Rank, saved: Option<u64>, now: u64) -> [bool; 2] {
        let task = TaskId(series.into(), now);
        let course = Course { began: Duration::ZERO, saved: saved.map(seconds) };
        [
            pace.is_slow(&task, job, course, seconds(now), Waiting::Idle),
            pace.has_stalled(&task, course, seconds(now), seconds(30)),
        ]
    }

    #[test]
    fn a_task_is_judged_only_by_tasks_like_it() {
        let pace = &mut Pace::default();
        finish(pace, "g1", QUICK, 1);
        assert_eq!(judge(pace, "l1", QUICK, None, 9999), [false; 2]);
        assert_eq!(judge(pace, "g2", QUICK, None, 500), [false; 2]);
        assert_eq!(judge(pace, "g2", QUICK, None, 700), [false, true]);
        assert_eq!(judge(pace, "g1", QUICK, None, 40), [true; 2]);
    }

    #[test]
    fn a_task_that_advances_leaves_only_a_job_that_lags_and_only_once_it_has_saved() {
        let pace = &mut Pace::default();
        (0..32).for_each(|_| finish(pace, "g1", QUICK, 1));
        assert_eq!(judge(pace, "g1", QUICK, Some(100), 100), [false; 2]);
        finish(pace, "g2", OTHER, 12);
        assert_eq!(judge(pace, "g9", OTHER, Some(10), 10), [false; 2]);
        finish(pace, "g3", OTHER, 12);
        assert_eq!(judge(pace, "g9", OTHER, Some(6), 10), [false; 2]);
        assert_eq!(judge(pace, "g9", OTHER, Some(10), 10), [true, false]);
        assert_eq!(judge(pace, "l1", OTHER, Some(99), 99), [false; 2]);
    }
}
