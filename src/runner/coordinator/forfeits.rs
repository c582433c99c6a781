//! Finds a job whose engines forfeit far more than the others', and keeps its forfeits out of the results.
//!
//! A broken engine forfeits at once, and could lose a whole match before a sound one has ended a game. So a
//! result with forfeits is held back while its job looks worse than the rest. It counts as soon as that job
//! plays a task cleanly, or every job forfeits, or nothing else is being played.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::{Add, Sub};

use super::outcome::Outcome;
use crate::common::Unit;
use crate::runner::cluster::Rank;
use crate::runner::experiment::Counted;

/// The log-likelihood ratio at which a job is sent away: odds of about 500 million to one.
pub const CLEAR_EVIDENCE: f64 = 20.0;
/// Where no more can come, and its forfeits would otherwise count: about 50 to one.
pub const LAST_EVIDENCE: f64 = 4.0;

/// A run's place in the plan, and the name of a series.
type Series = (usize, String);

#[derive(Clone, Copy, Default)]
struct Count {
    games: f64,
    forfeits: f64,
}

#[derive(Default)]
struct Record {
    released: Count,
    held: Count,
    held_outcomes: Vec<Outcome>,
    forfeits_in: HashMap<Series, f64>,
}

#[derive(Default)]
pub struct Forfeits {
    /// Of all jobs. What is held back is left out, so that two broken jobs do not excuse each other.
    released: Count,
    jobs: BTreeMap<Rank, Record>,
    suspects: BTreeSet<Rank>,
    /// The first two jobs that played a task of each series with no forfeit.
    clean: HashMap<Series, [Rank; 2]>,
}

impl Forfeits {
    /// Takes a job's result, and returns the results that may count now.
    pub fn take(&mut self, job: Rank, outcome: Outcome, counted: &Counted) -> Vec<Outcome> {
        let (record, series) = (
            self.jobs.entry(job).or_default(),
            (outcome.run, if counted.are_alike { String::new() } else { outcome.task.0.clone() }),
        );
        record.held =
            record.held + Count { games: counted.games as f64, forfeits: counted.forfeits as f64 };
        record.held_outcomes.push(outcome);
        if counted.forfeits == 0 {
            let [first, second] = self.clean.entry(series).or_insert([job; 2]);
            *second = if first == second { job } else { *second };
        } else {
            *record.forfeits_in.entry(series).or_default() += counted.forfeits as f64;
            if (record.released + record.held).rate()
                > 2.0 * (self.released - record.released).rate()
            {
                self.suspects.insert(job);
                return Vec::new();
            }
        }
        self.suspects.remove(&job);
        record.release(&mut self.released)
    }

    /// Whether the job has results held back.
    pub fn is_a_suspect(&self, job: Rank) -> bool {
        self.suspects.contains(&job)
    }

    pub fn suspects(&self) -> usize {
        self.suspects.len()
    }

    /// Every result that is held back.
    pub fn release(&mut self) -> Vec<Outcome> {
        self.suspects.clear();
        self.jobs.values_mut().flat_map(|record| record.release(&mut self.released)).collect()
    }

    /// Forgets a job, and returns the results of it that were held back.
    pub fn forget(&mut self, job: Rank) -> Vec<Outcome> {
        self.suspects.remove(&job);
        self.jobs.remove(&job).map_or(Vec::new(), |record| record.held_outcomes)
    }

    /// A job that should be sent away, with the reason. One whose forfeits have all counted needs clear evidence.
    pub fn culprit(
        &mut self,
        enough: f64,
        Unit { many, failed, .. }: Unit,
    ) -> Option<(Rank, String)> {
        let is_guilty = |(job, record): &(&Rank, &Record)| {
            self.evidence(**job, record)
                > if record.held_outcomes.is_empty() { CLEAR_EVIDENCE } else { enough }
        };
        let (&job, record) = self.jobs.iter().find(is_guilty)?;
        let (own, others) = (record.released + record.held, self.released - record.released);
        self.released = others;
        let reason = format!(
            "it {failed} {} of {} {many}, and the other jobs {} of {}; is a program broken there?",
            own.forfeits, own.games, others.forfeits, others.games
        );
        Some((job, reason))
    }

    /// The log-likelihood ratio of the job's own rate of forfeits against twice that of the others. Only series that
    /// another job played cleanly tell against it: in tuning, a bad setting may break an engine everywhere.
    fn evidence(&self, job: Rank, record: &Record) -> f64 {
        let is_clean_elsewhere =
            |series| self.clean.get(series).is_some_and(|jobs| *jobs != [job; 2]);
        let forfeits = record.forfeits_in.iter().filter(|(series, _)| is_clean_elsewhere(*series));
        let own = Count {
            forfeits: forfeits.map(|(_, count)| count).sum(),
            ..record.released + record.held
        };
        // Laplace's rule of succession, so that a few clean games do not make any forfeit look impossible.
        let others = self.released - record.released + Count { games: 2.0, forfeits: 1.0 };
        let (rate, usual) = (own.rate(), 2.0 * others.rate());
        if rate <= usual {
            return 0.0;
        }
        let term =
            |own: f64, usual: f64| if own > 0.0 { own * libm::log(own / usual) } else { 0.0 };
        own.games * (term(rate, usual) + term(1.0 - rate, 1.0 - usual))
    }
}

impl Record {
    fn release(&mut self, all: &mut Count) -> Vec<Outcome> {
        let held = std::mem::take(&mut self.held);
        (*all, self.released) = (*all + held, self.released + held);
        std::mem::take(&mut self.held_outcomes)
    }
}

impl Count {
    fn rate(self) -> f64 {
        self.forfeits / self.games.max(1.0)
    }
}

impl Add for Count {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { games: self.games + other.games, forfeits: self.forfeits + other.forfeits }
    }
}

impl Sub for Count {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self { games: self.games - other.games, forfeits: self.forfeits - other.forfeits }
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::common::Seed;
    use crate::runner::experiment::TaskId;

    /// Returns how many results count now.
    fn play(all: &mut Forfeits, job: usize, series: &str, forfeits: u64) -> usize {
        let (task, output) = (TaskId(series.into(), 0), String::new());
        let outcome = Outcome { run: 0, task, output, rank: Rank(job), core_seconds: 0.0 };
        all.take(Rank(job), outcome, &Counted { forfeits, ..Counted::games(2) }).len()
    }

    #[test]
    fn broken_jobs_are_found_before_any_of_their_forfeits_counts() {
        let mut all = Forfeits::default();
        assert!((0..40).all(|task| play(&mut all, 1 + task % 2, "match", 2) == 0));
        assert!(all.culprit(CLEAR_EVIDENCE, Unit::GAME).is_none());
        assert_eq!(play(&mut all, 0, "match", 0), 1);
        for job in [1, 2].map(Rank) {
            assert_eq!(all.culprit(CLEAR_EVIDENCE, Unit::GAME).unwrap().0, job);
            assert_eq!(all.forget(job).len(), 20);
        }
    }

    #[test]
    fn a_setting_that_breaks_the_engine_is_not_blamed_on_the_job_that_played_it() {
        let mut all = Forfeits::default();
        assert!((0..500).all(|_| play(&mut all, 0, "good", 0) == 1));
        assert!((0..50).all(|_| play(&mut all, 1, "bad", 2) == 0));
        assert!(all.culprit(LAST_EVIDENCE, Unit::GAME).is_none());
        assert_eq!(play(&mut all, 1, "good", 0), 51);
    }

    #[test]
    fn an_engine_that_fails_everywhere_alike_costs_no_job_and_no_result() {
        for chance in [0.01, 0.1, 0.5, 0.9, 1.0] {
            let (mut all, mut rng, mut counted) = (Forfeits::default(), Seed::new(1).rng(), 0);
            for _ in 0..5000 {
                let forfeits = (0..2).filter(|_| rng.random_bool(chance)).count() as u64;
                counted += play(&mut all, rng.random_range(0..50), "match", forfeits);
                assert!(all.culprit(CLEAR_EVIDENCE, Unit::GAME).is_none(), "{chance}");
                counted += if all.suspects() == 50 { all.release().len() } else { 0 };
            }
            assert!(counted > 4900 && counted + all.release().len() == 5000);
        }
    }
}
