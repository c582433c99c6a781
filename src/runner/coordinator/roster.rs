//! Which worker has which task, and which workers are still there.

use std::cmp::Reverse;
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
    /// Those of one slot.
    cores: usize,
    /// The slots of its rank that it has.
    slots: usize,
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
    /// Those that can use more slots than they have, with how many they have a claim to, and how many they can use.
    wide: BTreeMap<Ticket, [usize; 2]>,
    /// The last that such an attempt was taken from.
    slow_job: Option<Rank>,
    last_ticket: u64,
    paces: HashMap<usize, Pace>,
}

impl Roster {
    pub fn new(timeout: Duration) -> Self {
        let (clock, ranks, slots, free, parked, attempts, wide, slow_job, paces) =
            Default::default();
        // Workers bring the tickets of earlier coordinators, so each starts somewhere else.
        let last_ticket = RandomState::new().hash_one(()) >> 1;
        Self {
            timeout,
            clock,
            ranks,
            slots,
            free,
            parked,
            attempts,
            wide,
            slow_job,
            last_ticket,
            paces,
        }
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

    /// The rank of a free slot, and a new ticket. [`begin`](Self::begin) takes the slot. A task that can use
    /// several `slots` goes where there is most room for it.
    pub fn next_slot(&mut self, slots: usize) -> Option<(Rank, Ticket)> {
        let mut free = HashMap::new();
        let candidates = self.free.iter().take(if slots > 1 { usize::MAX } else { 1 });
        candidates.clone().for_each(|rank| *free.entry(rank).or_insert(0) += 1);
        let room = |rank: &&Rank| {
            let Seat { job, slots: all, .. } = self.ranks[*rank];
            Reverse((Some(job) != self.slow_job, all.min(slots), free[*rank]))
        };
        let rank = *candidates.min_by_key(room)?;
        self.last_ticket += 1;
        Some((rank, Ticket(self.last_ticket)))
    }

    /// Gives an attempt that can use this many `slots` a claim to some, which it gets as they come free.
    /// Returns how many. They are at most half of all, since its rank's other threads help it when they are idle.
    pub fn widen(&mut self, ticket: Ticket, slots: usize) -> usize {
        let most = slots.min(self.ranks[&self.attempts[&ticket].rank].slots);
        let claimed = most.min(self.slots / 2).max(1);
        if most > 1 {
            self.wide.insert(ticket, [claimed, most]);
            self.give_free_slots(0);
        }
        claimed
    }

    /// Counts the slots that no task wants to the attempts that their threads help.
    pub fn lend_free_slots(&mut self) {
        self.give_free_slots(1);
    }

    /// Up to one of each wide attempt's two limits.
    fn give_free_slots(&mut self, limit: usize) {
        for (ticket, limits) in &self.wide {
            let attempt = self.attempts.get_mut(ticket).expect("it has not ended");
            while attempt.slots < limits[limit]
                && let Some(slot) = self.free.iter().rposition(|&rank| rank == attempt.rank)
            {
                self.free.remove(slot);
                attempt.slots += 1;
                attempt.core_seconds_before -= (self.clock - attempt.course.began).as_secs_f64();
            }
        }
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
            slots: 1,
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

    /// Frees an attempt's slots.
    pub fn end(&mut self, ticket: Ticket) -> Option<Attempt> {
        let attempt = self.attempts.remove(&ticket)?;
        self.wide.remove(&ticket);
        self.release(attempt.rank, attempt.slots);
        Some(attempt)
    }

    fn release(&mut self, rank: Rank, slots: usize) {
        let slots = std::iter::repeat_n(rank, slots);
        match self.ranks.get(&rank) {
            Some(Seat { is_lost: true, .. }) => self.parked.extend(slots),
            Some(_) => self.free.extend(slots),
            None => {}
        }
        self.give_free_slots(0);
    }

    /// A cancelled attempt keeps only the slot of its own thread, which may be stuck.
    fn narrow_the_cancelled(&mut self) {
        let cancelled = self.wide.keys().filter(|ticket| self.attempts[ticket].is_cancelled);
        for ticket in Vec::from_iter(cancelled.copied()) {
            self.wide.remove(&ticket);
            let attempt = self.attempts.get_mut(&ticket).expect("it has not ended");
            let (rank, others) = (attempt.rank, std::mem::replace(&mut attempt.slots, 1) - 1);
            attempt.core_seconds_before +=
                others as f64 * (self.clock - attempt.course.began).as_secs_f64();
            self.release(rank, others);
        }
    }

    /// Notes how long a task that has just ended took, with its earlier attempts.
    pub fn note_pace(&mut self, run: usize, attempt: &Attempt) {
        let seconds = self.core_seconds(attempt).max(0.0) / attempt.cores.max(1) as f64;
        let time = Duration::from_secs_f64(seconds);
        let Attempt { task, job, course, .. } = attempt;
        self.paces.entry(run).or_default().note(task, *job, course.began, self.clock, time);
    }

    pub fn core_seconds(&self, attempt: &Attempt) -> f64 {
        attempt.core_seconds_before
            + (attempt.cores * attempt.slots) as f64
                * (self.clock - attempt.course.began).as_secs_f64()
    }

    /// Marks the attempts that `is_useless` picks as cancelled, and returns them.
    pub fn cancel(&mut self, mut is_useless: impl FnMut(&Attempt) -> bool) -> Vec<Attempt> {
        let useless = self
            .attempts
            .values_mut()
            .filter(|attempt| !attempt.is_cancelled && is_useless(attempt));
        let cancelled = Vec::from_iter(useless.map(|attempt| {
            attempt.is_cancelled = true;
            attempt.clone()
        }));
        self.narrow_the_cancelled();
        cancelled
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
            if self.wide.contains_key(&attempt.ticket) {
                self.slow_job = Some(job);
            }
            given_up.push((attempt.clone(), cause));
        }
        self.narrow_the_cancelled();
        // The slots of the jobs that lost them come last, so that the tasks really move.
        let losers: BTreeSet<_> = given_up.iter().map(|(attempt, _)| attempt.job).collect();
        let (theirs, others): (VecDeque<_>, _) =
            self.free.drain(..).partition(|rank| losers.contains(&self.ranks[rank].job));
        self.free = others.into_iter().chain(theirs).collect();
        given_up
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runner::cluster::Host;
    use crate::runner::experiment::Needs;
    use crate::runner::worker::layout::Layout;

    fn begin(roster: &mut Roster, slots: usize) -> (Rank, Ticket) {
        let (rank, ticket) = roster.next_slot(slots).unwrap();
        let (run, task, after) = (String::new(), TaskId("t".into(), 0), Default::default());
        roster.begin(Some(0), &Label { ticket, rank, run, task, after, core_seconds: 0.0 });
        roster.widen(ticket, slots);
        (rank, ticket)
    }

    #[test]
    fn a_wide_task_gains_its_ranks_slots_as_they_come_free_and_gives_them_back_when_it_is_cancelled()
     {
        let mut roster = Roster::new(Duration::from_secs(40));
        let hosts = [2, 6].map(|threads| (Host::claim(), threads)).into();
        let layout = Layout::new(&Needs::ONE_THREAD, hosts).unwrap();
        roster.add(&Member { name: String::new(), first: Rank::FIRST, layout });
        let games = [(); 8].map(|()| begin(&mut roster, 1).1);
        [0, 1, 2].iter().for_each(|&game| drop(roster.end(games[game])));
        let (rank, lesson) = begin(&mut roster, 5);
        assert_eq!((rank, roster.free_slots()), (Rank(1), 2));

        // It has a claim to half of all the slots, and borrows a fifth.
        roster.pass_time(Duration::from_secs(1));
        games[3..].iter().for_each(|&game| drop(roster.end(game)));
        assert_eq!(roster.free_slots(), 4);
        roster.lend_free_slots();
        roster.pass_time(Duration::from_secs(2));
        assert_eq!(
            (roster.free_slots(), roster.core_seconds(&roster.attempts[&lesson])),
            (3, 11.0)
        );
        roster.cancel(|_| true);
        assert_eq!(roster.free_slots(), 7);
        roster.end(lesson);
        assert_eq!(roster.free_slots(), 8);
    }
}
