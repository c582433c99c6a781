//! What the coordinator does when a job joins or leaves.

use serde::Serialize;

use super::workers::Member;
use super::{Coordinator, join_event};
use crate::common::{Error, Result};
use crate::runner::cluster::Rank;
use crate::runner::state::events::{Leave, Refused};
use crate::runner::worker::messages::Label;

impl Coordinator<'_> {
    /// Takes over the attempts that the job is in the middle of, or cancels those that are of no use.
    pub(super) fn join(&mut self, member: Member, running: &[Label]) -> Result<()> {
        self.display.say(&format!("job {} joined; {}", member.name, member.layout));
        self.log_in_every_run(&join_event(&member))?;
        self.roster.add(&member);
        self.members.insert(member.first, member);
        for label in running {
            let run = self.run_of(label)?;
            let is_free = |index: &usize| !self.open[index].busy.contains(&label.task);
            let run = run.filter(is_free);
            if self.roster.begin(run, label)
                && let Some(run) = run.and_then(|run| self.open.get_mut(&run))
            {
                run.busy.insert(label.task.clone());
            }
        }
        Ok(())
    }

    /// The open run to which a task from an earlier coordinator belongs, if it still means what it meant then.
    pub(super) fn run_of(&mut self, label: &Label) -> Result<Option<usize>> {
        let Some(index) = (0..self.plan.len()).find(|&index| self.plan.name(index) == label.run)
        else {
            return Ok(None);
        };
        while let Some(&next) = self.waiting.first()
            && next <= index
            && self.open.len() < self.most_open_runs()
        {
            match self.open_run(next) {
                Err(Error::Failed(_)) if self.stopper.halt.is_raised() => return Ok(None),
                opened => opened?,
            }
        }
        let Some(run) = self.open.get_mut(&index) else { return Ok(None) };
        Ok(run.has_logged(label.after)?.then_some(index))
    }

    pub(super) fn leave(&mut self, job: Rank, cause: &str) -> Result<()> {
        let Some(member) = self.members.remove(&job) else { return Ok(()) };
        self.display.say(&format!("job {} left: {cause}", member.name));
        for attempt in self.roster.remove(job) {
            self.take_back(&attempt, Some("left"))?;
        }
        for held in self.forfeits.forget(job) {
            if let Some(run) = self.open.get_mut(&held.run) {
                run.lose(&held.task, held.rank, "forfeits")?;
            }
        }
        self.log_in_every_run(&Leave { job: member.name, cause: cause.into() })
    }

    pub(super) fn send_culprits_away(&mut self, enough_evidence: f64) -> Result<()> {
        while let Some((job, reason)) = self.forfeits.culprit(enough_evidence, self.plan.unit) {
            self.send_away(job, &reason)?;
        }
        Ok(())
    }

    pub(super) fn send_away(&mut self, job: Rank, reason: &str) -> Result<()> {
        self.workers.send_away(job, reason);
        self.leave(job, &format!("sent away because {reason}"))
    }

    pub(super) fn refuse(&mut self, name: &str, cause: &str) -> Result<()> {
        self.display.say(&format!("warning: job {name} was sent away because {cause}"));
        self.log_in_every_run(&Refused { job: name.into(), cause: cause.into() })
    }

    fn log_in_every_run(&mut self, event: &impl Serialize) -> Result<()> {
        self.open.values_mut().try_for_each(|run| run.append(event).map(drop))
    }
}
