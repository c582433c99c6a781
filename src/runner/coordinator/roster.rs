//! Which worker has which task, and which workers are still there.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

use super::pace::{Course, Pace, Waiting};
use super::workers::Member;
use crate::runner::cluster::Rank;
use crate::runner::experiment::TaskId;
use crate::runner::worker::layout::Role;
use crate::runner::worker::messages::{Label, Ticket};

#[derive(Clone)]
pub struct Attempt {
    pub ticket: Ticket,
    /// Its place in the plan. An attempt that another coordinator began may be of no use to any run.
    pub run: Option<usize>,
    pub task: TaskId,
    pub rank: Rank,
    pub job: Rank,
    /// Its worker has been told to drop it. A result may come all the same.
    pub is_cancelled: bool,
    cores: usize,
    core_seconds_before: f64,
    course: Course,
}

struct Seat {
    job: Rank,
    /// The rank that takes its worker's tasks.
    leader: Rank,
    slots: usize,
    /// Of one task, if it leads.
    cores: usize,
    heard: Duration,
    is_lost: bool,
}

pub struct Roster {
    timeout: Duration,
    /// Stands still while the coordinator is not listening, so that its own pauses lose nobody.
    clock: Duration,
    ranks: BTreeMap<Rank, Seat>,
    slots: usize,
    /// A rank for each task that could start now.
    free: VecDeque<Rank>,
    /// The free slots of lost workers.
    parked: Vec<Rank>,
    attempts: BTreeMap<Ticket, Attempt>,
    last_ticket: u64,
    paces: HashMap<usize, Pace>,
}

impl Roster {
    pub fn new(timeout: Duration) -> Self {
        let (clock, ranks, slots, free, parked, attempts, paces) = Default::default();
        // Workers bring the tickets of earlier coordinators, so each starts somewhere else.
        let last_ticket = RandomState::new().hash_one(()) >> 1;
        Self { timeout, clock, ranks, slots, free, parked, attempts, last_ticket, paces }
    }

    pub fn add(&mut self, Member { first, layout, .. }: &Member) {
        for (own, &role) in layout.roles.iter().enumerate() {
            let (rank, slots) = (Rank(first.0 + own), role.slots(Rank(own)));
            let leader =
                if let Role::InGroup(leader) = role { Rank(first.0 + leader.0) } else { rank };
            let cores = layout.cores_of_a_task(Rank(own));
            self.ranks.insert(
                rank,
                Seat { job: *first, leader, slots, cores, heard: self.clock, is_lost: false },
            );
            self.free.extend(std::iter::repeat_n(rank, slots));
            self.slots += slots;
        }
    }

    /// Takes a job's ranks away, and returns the attempts that they were counted on for.
    pub fn remove(&mut self, job: Rank) -> Vec<Attempt> {
        self.ranks.retain(|_, seat| seat.job != job);
        self.slots = self.ranks.values().map(|seat| seat.slots).sum();
        self.free.retain(|rank| self.ranks.contains_key(rank));
        self.parked.retain(|rank| self.ranks.contains_key(rank));
        let lost = self.cancel(|attempt| attempt.job == job);
        self.attempts.retain(|_, attempt| attempt.job != job);
        lost
    }

    pub fn job_of(&self, rank: Rank) -> Option<Rank> {
        self.ranks.get(&rank).map(|seat| seat.job)
    }

    pub fn slots(&self) -> usize {
        self.slots
    }

    pub fn free_slots(&self) -> usize {
        self.free.len()
    }

    pub fn has_workers(&self) -> bool {
        !self.free.is_empty()
            || self.attempts.values().any(|attempt| !self.ranks[&attempt.rank].is_lost)
    }

    /// Whether any result is on its way.
    pub fn is_busy(&self) -> bool {
        self.attempts.values().any(|attempt| !attempt.is_cancelled)
    }

    pub fn pass_time(&mut self, time: Duration) {
        self.clock += time.min(self.timeout / 4);
    }

    /// The rank of a free slot, which there must be, and a new ticket. [`begin`](Self::begin) takes the slot.
    pub fn next_slot(&mut self) -> (Rank, Ticket) {
        self.last_ticket += 1;
        (self.free[0], Ticket(self.last_ticket))
    }

    /// Takes a free slot of the label's rank, and says whether there was one.
    pub fn begin(&mut self, run: Option<usize>, label: &Label) -> bool {
        let Label { ticket, rank, core_seconds, .. } = *label;
        let Some(slot) = self.free.iter().position(|&free| free == rank) else { return false };
        self.free.remove(slot);
        let Seat { job, cores, .. } = self.ranks[&rank];
        let attempt = Attempt {
            ticket,
            run,
            task: label.task.clone(),
            rank,
            job,
            is_cancelled: false,
            cores,
            core_seconds_before: core_seconds,
            course: Course { began: self.clock, saved: None },
        };
        self.attempts.insert(ticket, attempt);
        true
    }

    pub fn hear(&mut self, rank: Rank) {
        if let Some(seat) = self.ranks.get_mut(&rank) {
            seat.heard = self.clock;
        }
    }

    /// Notes that an attempt has made progress.
    pub fn advance(&mut self, ticket: Ticket) -> Option<Attempt> {
        let attempt = self.attempts.get_mut(&ticket)?;
        attempt.course.saved = Some(self.clock);
        Some(attempt.clone())
    }

    /// Frees an attempt's slot.
    pub fn end(&mut self, ticket: Ticket) -> Option<Attempt> {
        let attempt = self.attempts.remove(&ticket)?;
        if self.ranks[&attempt.rank].is_lost {
            self.parked.push(attempt.rank);
        } else {
            self.free.push_back(attempt.rank);
        }
        Some(attempt)
    }

    /// Notes how long a task that has just ended took, with its earlier attempts.
    pub fn note_pace(&mut self, run: usize, attempt: &Attempt) {
        let time =
            Duration::from_secs_f64(self.core_seconds(attempt) / attempt.cores.max(1) as f64);
        let Attempt { task, job, course, .. } = attempt;
        self.paces.entry(run).or_default().note(task, *job, course.began, self.clock, time);
    }

    pub fn core_seconds(&self, attempt: &Attempt) -> f64 {
        attempt.core_seconds_before
            + attempt.cores as f64 * (self.clock - attempt.course.began).as_secs_f64()
    }

    /// Marks the attempts that `is_useless` picks as cancelled, and returns them.
    pub fn cancel(&mut self, mut is_useless: impl FnMut(&Attempt) -> bool) -> Vec<Attempt> {
        let useless = self
            .attempts
            .values_mut()
            .filter(|attempt| !attempt.is_cancelled && is_useless(attempt));
        useless
            .map(|attempt| {
                attempt.is_cancelled = true;
                attempt.clone()
            })
            .collect()
    }

    /// Loses each worker that has a silent rank, and takes back any that speaks again.
    /// Returns the leaders of those that changed, and whether each is now lost.
    pub fn call_the_roll(&mut self) -> Vec<(Rank, bool)> {
        let silent = self.ranks.values().filter(|seat| self.clock - seat.heard > self.timeout);
        let lost: HashSet<_> = silent.map(|seat| seat.leader.0).collect();
        let mut changes = Vec::new();
        for (&rank, seat) in &mut self.ranks {
            if std::mem::replace(&mut seat.is_lost, lost.contains(&rank.0)) != seat.is_lost {
                changes.push((rank, seat.is_lost));
            }
        }
        if !changes.is_empty() {
            let slots = self.free.drain(..).chain(self.parked.drain(..));
            let (parked, free): (Vec<_>, Vec<_>) = slots.partition(|rank| lost.contains(&rank.0));
            (self.parked, self.free) = (parked, free.into());
        }
        changes
    }

    /// Cancels the attempts that another worker should take over, and returns each with the cause.
    /// One is `slow` only beside the work of other jobs, and only if tasks `may_move` for that.
    pub fn give_up(&mut self, may_move: bool) -> Vec<(Attempt, &'static str)> {
        let idle: BTreeSet<_> = self.free.iter().map(|rank| self.ranks[rank].job).collect();
        let mut given_up = Vec::new();
        for attempt in self.attempts.values_mut().filter(|attempt| !attempt.is_cancelled) {
            let Attempt { course, job, .. } = *attempt;
            let mut pace = attempt.run.and_then(|run| self.paces.get_mut(&run));
            let waiting =
                if idle.iter().any(|&other| other != job) { Waiting::Idle } else { Waiting::Busy };
            let cause = if self.ranks[&attempt.rank].is_lost {
                "silent"
            } else if pace.as_mut().is_some_and(|pace| {
                pace.has_stalled(&attempt.task, course, self.clock, self.timeout)
            }) {
                "stalled"
            } else if may_move
                && pace.is_some_and(|pace| {
                    pace.is_slow(&attempt.task, job, course, self.clock, waiting)
                })
            {
                "slow"
            } else {
                continue;
            };
            attempt.is_cancelled = true;
            given_up.push((attempt.clone(), cause));
        }
        // The slots of the jobs that lost them come last, so that the tasks really move.
        let losers: BTreeSet<_> = given_up.iter().map(|(attempt, _)| attempt.job).collect();
        let (theirs, others): (VecDeque<_>, _) =
            self.free.drain(..).partition(|rank| losers.contains(&self.ranks[rank].job));
        self.free = others.into_iter().chain(theirs).collect();
        given_up
    }
}
