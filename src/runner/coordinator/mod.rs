//! The coordinator's loop: decide, hand out tasks, log results.
//!
//! The runs of a sweep share the workers. Several are open at once, so that each needs to look less
//! far ahead to keep its share busy. Runs that measure speed have the machines one at a time.

mod arrivals;
mod forfeits;
mod idleness;
mod membership;
mod outcome;
mod pace;
pub mod progress;
mod roster;
mod steering;
pub mod workers;

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use forfeits::{CLEAR_EVIDENCE, Forfeits};
use idleness::Idleness;
use roster::{Attempt, Roster};

use super::ending::Ending;
use super::experiment::Progress;
use super::stopper::Stopper;
use crate::common::{Error, Result};
use crate::runner::cluster::Rank;
use crate::runner::job::Job;
use crate::runner::job::plan::Plan;
use crate::runner::state::events::Join;
use crate::runner::state::open_run::{OpenRun, Opened};
use crate::runner::store::RunDirectory;
use crate::runner::store::steering::{count_sets, is_stopped};
use crate::runner::worker::messages::{Label, Order, Work};
use progress::Display;
use workers::{Member, Workers};

pub const MOST_OPEN_RUNS: usize = 32;
/// The longest wait for a report, and the time between two looks for lost and useless tasks.
const TICK: Duration = Duration::from_millis(250);

/// Who works for a coordinator.
pub enum Membership {
    /// Its own job, and no other.
    Fixed(Member),
    /// Whichever jobs join. It has the lock of this directory, which makes it their coordinator.
    Elastic(RunDirectory),
}

pub struct Coordinator<'a> {
    workers: &'a mut dyn Workers,
    plan: &'a Plan<'a>,
    stopper: &'a Stopper,
    display: Display,
    /// Only where jobs may join.
    home: Option<RunDirectory>,
    /// By their first ranks.
    members: BTreeMap<Rank, Member>,
    roster: Roster,
    forfeits: Forfeits,
    idleness: Idleness,
    /// By their places in the plan.
    open: BTreeMap<usize, Box<OpenRun>>,
    endings: BTreeMap<usize, Ending>,
    /// Those that are yet to be opened.
    waiting: BTreeSet<usize>,
    /// For each run that has been opened, how often its keys had been set by then; and the same for the sweep.
    sets_taken: (BTreeMap<usize, usize>, usize),
    next_steering: Instant,
    /// The games that came to count since this start, in runs that have ended.
    games_of_ended_runs: u64,
    last_look_at_clock: Instant,
}

impl<'a> Coordinator<'a> {
    pub fn new(
        workers: &'a mut dyn Workers,
        plan: &'a Plan,
        membership: Membership,
        stopper: &'a Stopper,
        display: Display,
        worker_timeout: Duration,
    ) -> Self {
        let (mut roster, mut members, mut home) =
            (Roster::new(worker_timeout), BTreeMap::new(), None);
        match membership {
            Membership::Fixed(member) => {
                roster.add(&member);
                members.insert(member.first, member);
            }
            Membership::Elastic(directory) => home = Some(directory),
        }
        Self {
            last_look_at_clock: workers.now(),
            workers,
            plan,
            stopper,
            display,
            home,
            members,
            roster,
            forfeits: Forfeits::default(),
            idleness: Idleness::default(),
            open: BTreeMap::new(),
            endings: BTreeMap::new(),
            waiting: (0..plan.len()).collect(),
            sets_taken: (BTreeMap::new(), plan.sets_of_the_sweep()),
            next_steering: Instant::now(),
            games_of_ended_runs: 0,
        }
    }

    pub fn run(mut self) -> Result<Ending> {
        let mut next_tick = self.workers.now();
        let reason = loop {
            self.home.iter().try_for_each(RunDirectory::check_lock)?;
            self.steer()?;
            self.advance_runs()?;
            let now = self.workers.now();
            if self.endings.len() == self.plan.len() {
                self.warn_of_idleness(true);
                return Ok(self.plan.ending(self.endings));
            } else if let Some(reason) = self.stopper.reason() {
                break reason;
            } else if self.home.is_none() && !self.roster.has_workers() {
                break "workers_lost";
            }
            if now >= next_tick {
                self.take_back_tasks()?;
                self.warn_of_idleness(false);
                next_tick = now + TICK;
            }
            self.hand_out()?;
            self.workers.flush();
            self.open.values_mut().try_for_each(|run| run.save_if_due())?;
            self.show_progress();
            self.take_arrivals()?;
        };
        for (index, run) in self.open {
            self.endings.insert(index, run.close(reason, false)?);
        }
        Ok(self.plan.ending(self.endings))
    }

    /// Lets every open run decide, closes those that are over, and for a tick opens others in their place.
    fn advance_runs(&mut self) -> Result<()> {
        let (started, mut to_advance) = (Instant::now(), Vec::from_iter(self.open.keys().copied()));
        loop {
            let is_the_first = self.waiting.len() == self.plan.len();
            if let Some(index) = to_advance.pop() {
                self.advance(index)?;
            } else if let Some(&next) = self.waiting.first()
                && self.has_room_for_a_run()
                && (is_the_first || started.elapsed() < TICK)
            {
                match self.open_run(next) {
                    Err(Error::Failed(_)) if self.stopper.halt.is_raised() => return Ok(()),
                    opened => opened?,
                }
                to_advance.push(next);
            } else {
                return Ok(());
            }
        }
    }

    fn most_open_runs(&self) -> usize {
        if self.plan.needs.quiet { 1 } else { MOST_OPEN_RUNS }
    }

    fn has_room_for_a_run(&self) -> bool {
        !self.waiting.is_empty()
            && self.open.len() < self.roster.slots().clamp(1, self.most_open_runs())
    }

    fn advance(&mut self, index: usize) -> Result<()> {
        let Some(run) = self.open.get_mut(&index) else { return Ok(()) };
        for news in run.decide(&self.stopper.halt)? {
            self.display.say(&self.plan.about(index, &news));
        }
        if let Some(reason) = run.state.experiment.stop_reason().filter(|_| !run.is_deciding) {
            if self.take_sets(index)? {
                return self.advance(index);
            }
            let Some(run) = self.open.remove(&index) else { return Ok(()) };
            self.games_of_ended_runs += progress_of(&run).1;
            self.endings.insert(index, run.close(&reason, true)?);
        }
        Ok(())
    }

    fn open_run(&mut self, index: usize) -> Result<()> {
        let path = self.plan.directory(index);
        if is_stopped(&path) {
            self.endings.insert(index, Ending::stopped());
        } else {
            self.plan.refuse_mixing()?;
            let directory = match self.home.clone().filter(|home| home.path() == path) {
                Some(home) => home,
                None => {
                    RunDirectory::open(&path, &|line| self.display.say(line), &self.stopper.halt)?
                }
            };
            self.sets_taken.0.insert(index, count_sets(&path));
            self.begin(index, directory, self.plan.job(index)?)?;
        }
        self.waiting.remove(&index);
        Ok(())
    }

    /// Logs a start, unless the run is finished.
    fn begin(&mut self, index: usize, directory: RunDirectory, job: Job) -> Result<()> {
        let path = directory.path().to_owned();
        job.notes.iter().for_each(|note| self.display.say(&self.plan.about(index, note)));
        let fixed =
            self.members.values().next().filter(|_| self.home.is_none()).map(|own| &own.layout);
        match OpenRun::open(
            directory,
            job,
            fixed.map(|layout| layout.rank_infos()),
            &self.stopper.halt,
        )? {
            Opened::Finished(reason, ending) => {
                if self.plan.len() == 1 {
                    self.display.say(&format!(
                        "{} was finished already, by `{reason}`; raising a budget extends it",
                        path.display()
                    ));
                }
                self.endings.insert(index, ending);
            }
            Opened::Unfinished(mut run) => {
                let verb = if run.state.history.starts > 1 { "resuming" } else { "starting" };
                let (layout, kernels) = (
                    fixed.map_or("other jobs may join".into(), ToString::to_string),
                    run.state.experiment.kernels(),
                );
                self.display
                    .say(&format!("{verb} {}; {layout}, kernels: {kernels}", path.display()));
                if run.state.history.latest.has_new_players {
                    self.display.say("warning: this build plays differently from that of the last start, so the unfinished games start again");
                }

                for member in self.members.values().filter(|_| fixed.is_none()) {
                    run.append(&join_event(member))?;
                }
                self.open.insert(index, run);
            }
        }
        Ok(())
    }

    /// First each run gets up to its even share of the slots, and then whichever wants more.
    fn hand_out(&mut self) -> Result<()> {
        let share = self.roster.slots().div_ceil(self.open.len().max(1));
        for most in [share, usize::MAX].into_iter().skip(usize::from(self.open.len() == 1)) {
            for (&index, run) in &mut self.open {
                let count = self.roster.free_slots().min(most.saturating_sub(run.busy.len()));
                if count == 0 || run.is_deciding {
                    continue;
                }
                for task in run.state.experiment.wanted(count, &run.busy)? {
                    let Some((rank, ticket)) = self.roster.next_slot(task.slots) else { break };
                    let partial = run.partial(&task.id);
                    let earlier = partial.map(|partial| partial.state.get().to_owned());
                    let core_seconds = partial.map_or(0.0, |partial| partial.core_seconds);
                    let after = run.state.end;
                    run.busy.insert(task.id.clone());
                    let run = self.plan.name(index).to_owned();
                    let label = Label { ticket, rank, run, task: task.id, after, core_seconds };
                    self.roster.begin(Some(index), &label);
                    let slots = self.roster.widen(ticket, task.slots);
                    let work = Work { label, task: task.parcel, slots, earlier };
                    self.workers.send(rank, Order::Perform(work.into()))?;
                }
                assert!(!run.busy.is_empty(), "the experiment is not over, but wants nothing");
            }
        }
        self.roster.lend_free_slots();
        Ok(())
    }

    /// Takes tasks from workers that are lost, stalled or slow, and cancels those that nobody needs.
    fn take_back_tasks(&mut self) -> Result<()> {
        for (Rank(rank), is_lost) in self.roster.call_the_roll() {
            let news = if is_lost { "is silent, so its tasks go to others" } else { "is back" };
            self.display.say(&format!("warning: the worker at rank {rank} {news}"));
        }
        self.send_culprits_away(CLEAR_EVIDENCE)?;
        let is_wanted = |attempt: &Attempt| {
            let run = attempt.run.and_then(|run| self.open.get(&run));
            run.is_some_and(|run| run.state.experiment.still_wants(&attempt.task))
        };
        for attempt in self.roster.cancel(|attempt| !is_wanted(attempt)) {
            self.take_back(&attempt, None)?;
        }
        // A job that is idle because it forfeits everything must not be given the games of those that play.
        let may_move =
            self.members.len() > 1 && !self.plan.needs.quiet && self.forfeits.suspects() == 0;
        for (attempt, cause) in self.roster.give_up(may_move) {
            self.take_back(&attempt, Some(cause))?;
        }
        Ok(())
    }

    /// Frees a cancelled attempt's task, and tells its worker. With a cause, the task is logged as lost.
    fn take_back(&mut self, attempt: &Attempt, cause: Option<&str>) -> Result<()> {
        match (attempt.run.and_then(|run| self.open.get_mut(&run)), cause) {
            (Some(run), Some(cause)) => run.lose(&attempt.task, attempt.rank, cause)?,
            (Some(run), None) => drop(run.busy.remove(&attempt.task)),
            (None, _) => {}
        }
        self.workers.send(attempt.rank, Order::Cancel(attempt.ticket))
    }

    fn warn_of_idleness(&mut self, is_over: bool) {
        let cores = self.members.values().flat_map(|member| &member.layout.threads).sum();
        if let Some(warning) =
            self.idleness.warning(cores, is_over).filter(|_| self.plan.takes_a_width())
        {
            self.display.say(&warning);
        }
    }

    fn show_progress(&mut self) {
        self.display.update(self.plan.unit, || {
            let mut each = self.open.values().map(|run| progress_of(run));
            if self.plan.len() == 1 {
                return each.next().unwrap_or_default();
            }
            let games =
                self.games_of_ended_runs + each.map(|(_, new_games)| new_games).sum::<u64>();
            let state = format!("{} of {} runs finished", self.endings.len(), self.plan.len());
            (Progress { games, state, ..Progress::default() }, games)
        });
    }
}

/// With the games that have come to count since it was opened.
fn progress_of(run: &OpenRun) -> (Progress, u64) {
    let progress = run.state.experiment.progress();
    let new_games = progress.games.saturating_sub(run.state.history.latest.games_before);
    (progress, new_games)
}

fn join_event(Member { name, first, layout }: &Member) -> Join {
    Join::now(name, first.0, layout.rank_infos())
}
