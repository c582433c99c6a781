//! A rank's share of the work.
//!
//! One thread listens for orders and sends heartbeats, even in the middle of a long task.
//! The others each take a task at a time, or search for their group's leader.

pub mod layout;
pub mod messages;
pub mod roles;

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use std::time::Instant;

use super::experiment::KindEntry;
use crate::common::{
    AttachmentCache, Checkpoint, Error, Halt, IdleThreads, Result, WorkerContext, thread_pool,
};
use crate::runner::cluster::{Channel, Local, Rank, Subgroup, Transport};
use layout::Role;
use messages::{Assignment, Order, Ticket, Work, WorkerReport};

/// How long a rank may be silent, unless the user says otherwise.
pub const WORKER_TIMEOUT: Duration = Duration::from_secs(30);
/// A rank sends this many heartbeats in a timeout.
pub const HEARTBEATS_IN_A_TIMEOUT: u32 = 10;
/// A rank gives rank 0 up after this many timeouts of silence.
const TIMEOUTS_OF_RANK_0: u32 = 4;

pub struct Worker<'a> {
    transport: &'a dyn Transport,
    assignment: Assignment,
    kind: KindEntry,
    /// Raised by a signal.
    signal: &'a Halt,
    cancellations: Mutex<HashMap<Ticket, Halt>>,
    idle: Arc<IdleThreads>,
}

impl<'a> Worker<'a> {
    pub fn new(
        transport: &'a dyn Transport,
        assignment: Assignment,
        kind: KindEntry,
        signal: &'a Halt,
    ) -> Self {
        let idle = IdleThreads::new(assignment.role.slots(transport.rank()), 0).into();
        Self { transport, assignment, kind, signal, cancellations: Mutex::default(), idle }
    }

    /// Works until told to stop. An error or a panic in a task goes to the coordinator, which ends the job.
    pub fn work(&self) -> Result<()> {
        let (halt, (queue, tasks)) = (Halt::default(), channel());
        let tasks = Mutex::new(tasks);
        let threads = self.assignment.role.slots(self.transport.rank()).max(1);
        let report_failure = |error: &Error| self.report(&WorkerReport::Failed(error.to_string()));
        thread_pool(threads).inspect_err(report_failure)?.in_place_scope(|scope| {
            scope.spawn_broadcast(|_, _| {
                let served = catch_unwind(AssertUnwindSafe(|| self.serve(&tasks, halt.clone())));
                if let Err(error) =
                    served.unwrap_or_else(|_| Err(Error::Failed("a thread panicked".into())))
                {
                    report_failure(&error);
                }
            });
            let _halt = halt.on_drop();
            self.listen(queue).inspect_err(report_failure)
        })
    }

    /// Silence is counted in this thread's own heartbeats, so a job that is suspended whole loses nobody.
    fn listen(&self, queue: Sender<Work>) -> Result<()> {
        let (mut next_heartbeat, mut heartbeats, mut silent_heartbeats) =
            (Instant::now(), 0_u32, 0);
        let mut attachments = AttachmentCache::default();
        loop {
            if let Some((_, order)) = self.transport.receive(Channel::Orders, Halt::PATIENCE)? {
                silent_heartbeats = 0;
                match order {
                    Order::Perform(mut work) => {
                        attachments.after_receiving(&mut work.task)?;
                        self.cancellations().insert(work.label.ticket, Halt::default());
                        let _ = queue.send(*work);
                    }
                    Order::Answer(questions) => {
                        let answers = questions.iter().map(|question| (self.kind.answer)(question));
                        self.transport.send(
                            Rank::FIRST,
                            Channel::Builds,
                            &Vec::from_iter(answers),
                        )?;
                    }
                    Order::Cancel(ticket) => {
                        self.cancellations().get(&ticket).into_iter().for_each(Halt::raise)
                    }
                    Order::Alive => {}
                    Order::Stop => return Ok(()),
                }
            }
            if Instant::now() >= next_heartbeat {
                next_heartbeat = Instant::now() + self.assignment.timeout / HEARTBEATS_IN_A_TIMEOUT;
                (heartbeats, silent_heartbeats) =
                    (heartbeats.wrapping_add(1), silent_heartbeats + 1);
                self.send_heartbeat(heartbeats)?;
            }
            if silent_heartbeats > TIMEOUTS_OF_RANK_0 * HEARTBEATS_IN_A_TIMEOUT {
                return Err(Error::Failed(
                    "rank 0 has gone silent; the same command resumes the run".into(),
                ));
            }
        }
    }

    /// This thread speaks for rank 0 too, whose coordinator may be deep in a long log.
    fn send_heartbeat(&self, heartbeats: u32) -> Result<()> {
        self.report(&WorkerReport::Alive);
        let is_due = self.transport.rank() == Rank::FIRST
            && heartbeats.is_multiple_of(HEARTBEATS_IN_A_TIMEOUT);
        let mut ranks = self.transport.ranks().filter(|_| is_due);
        ranks.try_for_each(|rank| self.transport.send(rank, Channel::Orders, &Order::Alive))
    }

    fn serve(&self, tasks: &Mutex<Receiver<Work>>, halt: Halt) -> Result<()> {
        let Assignment { needs, role, threads, .. } = self.assignment;
        let perform_all = |context: &WorkerContext| {
            let next = || self.idle.wait(|| tasks.lock().ok()?.recv().ok());
            std::iter::from_fn(next).try_for_each(|work| self.attempt(work, context))
        };
        match role {
            Role::Alone(_) => {
                let mut context = WorkerContext::new(None, needs.threads, needs.threads, halt);
                context.idle = self.idle.clone();
                perform_all(&context)
            }
            Role::InGroup(leader) => {
                let ranks = Subgroup { transport: self.transport, leader };
                let context = WorkerContext::new(
                    Some(ranks.first(needs.ranks)),
                    threads,
                    needs.threads,
                    halt,
                );
                if leader == self.transport.rank() {
                    perform_all(&context)
                } else {
                    (self.kind.follow)(&context)
                }
            }
            Role::Hosting => self.host(&halt, &perform_all),
            Role::Idle => Ok(()),
        }
    }

    /// Runs `lead` as the leader of a whole group, whose other ranks are threads of this one.
    fn host(&self, halt: &Halt, lead: &dyn Fn(&WorkerContext) -> Result<()>) -> Result<()> {
        let Assignment { needs, threads, .. } = self.assignment;
        let network = Local::network(needs.ranks);
        let work = |transport: &Local, role: &dyn Fn(&WorkerContext) -> Result<()>| {
            let (ranks, _halt) = (Subgroup::whole(transport), halt.on_drop());
            let (own, most) = ((threads / needs.ranks).max(1), threads.max(needs.threads));
            role(&WorkerContext::new(Some(ranks.all()), own, most, halt.clone()))
        };
        std::thread::scope(|scope| {
            for transport in &network[1..] {
                scope.spawn(move || {
                    work(transport, &self.kind.follow)
                        .expect("messages within a process are readable")
                });
            }
            work(&network[0], lead)
        })
    }

    fn attempt(&self, work: Work, context: &WorkerContext) -> Result<()> {
        let (ticket, Work { task, earlier, .. }) = (work.label.ticket, work);
        // A scheduler's signal also hits outside engines, and that is not their failure.
        let is_stopping = || self.signal.is_raised() || context.halt.is_raised();
        let save = |state| {
            if !is_stopping() {
                self.report(&WorkerReport::Saved(ticket, state));
            }
        };
        if is_stopping() {
            return Ok(());
        }
        let cancellation = self.cancellations().get(&ticket).cloned().unwrap_or_default();
        let output =
            (self.kind.perform)(&task, context, &mut Checkpoint::new(earlier, &save, cancellation));
        self.cancellations().remove(&ticket);
        if !is_stopping() {
            self.report(&output?.map_or(WorkerReport::Dropped(ticket), |output| {
                WorkerReport::Done(ticket, output)
            }));
        }
        Ok(())
    }

    fn cancellations(&self) -> MutexGuard<'_, HashMap<Ticket, Halt>> {
        self.cancellations.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn report(&self, report: &WorkerReport) {
        self.transport.send(Rank::FIRST, Channel::Reports, report).expect("a report is plain data");
    }
}
