//! Starts a job on every rank: all of them work, and rank 0 also leads.

use super::Worker;
use super::messages::{Assignment, Order, WorkerReport};
use crate::common::{Halt, Result};
use crate::runner::cluster::{Channel, Rank, Transport};
use crate::runner::experiment::KindEntry;
use crate::runner::stopper::Stopper;

/// Every rank calls this. Rank 0 gets what `lead` returns, and that must send the assignments.
pub fn work_and_lead<T>(
    transport: &dyn Transport,
    kinds: &[KindEntry],
    stopper: &Stopper,
    signal: &Halt,
    lead: impl FnOnce() -> Result<T>,
) -> Result<Option<T>> {
    let work = || {
        let Some((_, Some(assignment))) =
            transport.wait_for::<Option<Assignment>>(Channel::Setup, &Halt::default())?
        else {
            return Ok(());
        };
        let Some(kind) = kinds.iter().find(|kind| kind.id() == assignment.kind) else {
            let cause = format!(
                "its program has no job kind `{}`; start the same program on every node",
                assignment.kind
            );
            return transport.send(Rank::FIRST, Channel::Reports, &WorkerReport::Failed(cause));
        };
        Worker::new(transport, assignment, *kind, signal).work()
    };
    std::thread::scope(|scope| {
        let _watching = stopper.watch(scope, transport, signal);
        if transport.rank() != Rank::FIRST {
            return work().map(|()| None);
        }
        scope.spawn(work);
        let _dismissal = Dismissal(transport);
        lead().map(Some)
    })
}

/// Releases every rank however rank 0 ends, whether or not the rank has its assignment yet.
pub struct Dismissal<'a>(pub &'a dyn Transport);

impl Drop for Dismissal<'_> {
    fn drop(&mut self) {
        for rank in self.0.ranks() {
            let _ = self.0.send(rank, Channel::Setup, &None::<Assignment>);
            let _ = self.0.send(rank, Channel::Orders, &Order::Stop);
        }
    }
}
