//! What the coordinator does about `gridrace stop` and `gridrace set`.

use std::time::{Duration, Instant};

use super::Coordinator;
use crate::common::{Error, Result};
use crate::runner::stopper::STOP;
use crate::runner::store::steering::{count_sets, is_stopped};

/// Between two looks at the directories of the open runs.
const PERIOD: Duration = Duration::from_secs(1);

impl Coordinator<'_> {
    pub(super) fn steer(&mut self) -> Result<()> {
        if Instant::now() < self.next_steering {
            return Ok(());
        }
        self.next_steering = Instant::now() + PERIOD;
        for index in Vec::from_iter(self.open.keys().copied()) {
            if !is_stopped(&self.plan.directory(index)) {
                self.take_sets(index)?;
            } else if let Some(run) = self.open.remove(&index) {
                self.endings.insert(index, run.close(STOP, false)?);
            }
        }
        let sets = self.plan.sets_of_the_sweep();
        if std::mem::replace(&mut self.sets_taken.1, sets) != sets {
            self.waiting.extend(std::mem::take(&mut self.endings).into_keys());
        }
        Ok(())
    }

    /// If an open run's keys have been set, this logs a new start with them, and says so. Its tasks go on meanwhile.
    pub(super) fn take_sets(&mut self, index: usize) -> Result<bool> {
        let sets = count_sets(&self.plan.directory(index));
        if self.sets_taken.0.insert(index, sets) == Some(sets) {
            return Ok(false);
        }
        let Some(run) = self.open.remove(&index) else { return Ok(false) };
        self.display.say(&self.plan.about(index, "taking the keys of `gridrace set`"));
        let (directory, busy) = (run.directory.clone(), run.busy.clone());
        run.close("set", false)?;
        match self.begin(index, directory, self.plan.stored_job(index)?) {
            Err(Error::Failed(_)) if self.stopper.halt.is_raised() => {}
            begun => begun?,
        }
        self.open.entry(index).and_modify(|run| run.busy = busy);
        Ok(true)
    }
}
