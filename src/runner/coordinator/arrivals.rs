//! What the coordinator does with its workers' reports.

use std::time::Duration;

use super::forfeits::{CLEAR_EVIDENCE, LAST_EVIDENCE};
use super::outcome::Outcome;
use super::workers::Arrival;
use super::{Coordinator, TICK};
use crate::common::{Error, Result};
use crate::runner::cluster::Rank;
use crate::runner::worker::messages::WorkerReport;

impl Coordinator<'_> {
    /// Waits a moment for arrivals, and takes all that have come.
    pub(super) fn take_arrivals(&mut self) -> Result<()> {
        let has_released = self.release_forfeits()?;
        let has_work = has_released
            || self.has_room_for_a_run()
            || self.open.values().any(|run| run.is_deciding);
        let mut patience = if has_work { Duration::ZERO } else { TICK };
        loop {
            let arrival = self.workers.receive(std::mem::take(&mut patience))?;
            let now = self.workers.now();
            let time = now - std::mem::replace(&mut self.last_look_at_clock, now);
            self.roster.pass_time(time);
            if self.roster.is_busy() {
                self.idleness.pass_time(time, self.roster.free_slots(), self.roster.slots());
            }
            match arrival {
                None => return Ok(()),
                Some(Arrival::Report(rank, report)) => self.take_report(rank, report)?,
                Some(Arrival::Joined(member, running)) => self.join(member, &running)?,
                Some(Arrival::HandedIn(label, output)) => {
                    if let Some(run) = self.run_of(&label)? {
                        let (task, rank, core_seconds) =
                            (label.task, label.rank, label.core_seconds);
                        self.take_result(Outcome { run, task, output, rank, core_seconds }, false)?;
                    }
                }
                Some(Arrival::Left { job, cause }) => self.leave(job, &cause)?,
                Some(Arrival::Refused { name, cause }) => self.refuse(&name, &cause)?,
            }
        }
    }

    /// Lets the results that are held back count, once waiting can show nothing more. Says whether there were any.
    fn release_forfeits(&mut self) -> Result<bool> {
        let suspects = self.forfeits.suspects();
        if suspects == 0 || (suspects < self.members.len() && self.roster.is_busy()) {
            return Ok(false);
        }
        self.send_culprits_away(if suspects < self.members.len() {
            LAST_EVIDENCE
        } else {
            CLEAR_EVIDENCE
        })?;
        self.forfeits
            .release()
            .into_iter()
            .try_for_each(|outcome| self.record(outcome))
            .map(|()| true)
    }

    fn take_report(&mut self, rank: Rank, report: WorkerReport) -> Result<()> {
        self.roster.hear(rank);
        match report {
            WorkerReport::Alive => {}
            WorkerReport::Saved(ticket, state) => {
                if let Some(attempt) =
                    self.roster.advance(ticket).filter(|attempt| !attempt.is_cancelled)
                    && let Some(run) = attempt.run.and_then(|run| self.open.get_mut(&run))
                {
                    run.keep_partial(
                        attempt.task.clone(),
                        state,
                        self.roster.core_seconds(&attempt),
                    );
                }
            }
            WorkerReport::Dropped(ticket) => {
                // The cancellation may have been an earlier coordinator's.
                if let Some(attempt) =
                    self.roster.end(ticket).filter(|attempt| !attempt.is_cancelled)
                {
                    self.take_back(&attempt, None)?;
                }
            }
            WorkerReport::Done(ticket, output) => {
                if let Some(attempt) = self.roster.end(ticket)
                    && let Some(run) = attempt.run
                {
                    let core_seconds = self.roster.core_seconds(&attempt);
                    let outcome =
                        Outcome { run, task: attempt.task.clone(), output, rank, core_seconds };
                    self.take_result(outcome, !attempt.is_cancelled)?;
                    // How soon a broken engine forfeits says nothing of how long a task takes.
                    if !attempt.is_cancelled
                        && !self.forfeits.is_a_suspect(attempt.job)
                        && !self.plan.needs.has_timeout
                    {
                        self.roster.note_pace(run, &attempt);
                    }
                }
            }
            WorkerReport::Failed(cause) => {
                let own = self.members.values().next().and_then(|own| own.layout.hosts.get(rank.0));
                let host = own.map_or("", |host| &host.name);
                return Err(Error::Failed(format!("rank {} on {host}: {cause}", rank.0)));
            }
        }
        Ok(())
    }

    /// If its worker was not `counted_on` for the task, another may be playing it now.
    fn take_result(&mut self, outcome: Outcome, counted_on: bool) -> Result<()> {
        if !counted_on {
            let rivals = self
                .roster
                .cancel(|other| other.run == Some(outcome.run) && other.task == outcome.task);
            rivals.iter().try_for_each(|rival| self.take_back(rival, None))?;
        }
        let (Some(run), Some(job)) =
            (self.open.get_mut(&outcome.run), self.roster.job_of(outcome.rank))
        else {
            return Ok(());
        };
        if self.home.is_none() {
            return self.record(outcome);
        }
        // It stays busy while it is held back.
        run.busy.insert(outcome.task.clone());
        match run.state.experiment.count(&outcome.output) {
            Ok(counted) => self
                .forfeits
                .take(job, outcome, &counted)
                .into_iter()
                .try_for_each(|outcome| self.record(outcome)),
            Err(cause) => {
                run.busy.remove(&outcome.task);
                self.send_away(job, &format!("it sent a result that cannot be read ({cause})"))
            }
        }
    }

    fn record(
        &mut self,
        Outcome { run: index, task, output, rank, core_seconds }: Outcome,
    ) -> Result<()> {
        let Some(run) = self.open.get_mut(&index) else { return Ok(()) };
        if let Some(news) = run.record(&task, &output, rank, core_seconds)? {
            self.display.say(&self.plan.about(index, &news));
        }
        Ok(())
    }
}
