//! A rank's share of the work.
//!
//! One thread listens for orders, so that a stop is heard in the middle of a long task. The others
//! each take a task at a time, or search for their group's leader.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;
use std::sync::mpsc::{Receiver, Sender, channel};

use serde::{Deserialize, Serialize};

use super::layout::Role;
use super::{Needs, Task, TaskId};
use crate::cluster::{Channel, Group, Halt, Rank, Transport};
use crate::error::{Error, Result};
use crate::play::{Station, thread_pool};

/// What the coordinator tells a rank before the work starts.
#[derive(Serialize, Deserialize)]
pub struct Assignment {
    /// An index in the registry.
    pub kind: usize,
    pub needs: Needs,
    pub role: Role,
    pub threads: usize,
}

#[derive(Serialize, Deserialize)]
pub enum Order<T> {
    /// First, so that it reads the same whatever `T` is.
    Stop,
    Perform(T),
}

#[derive(Serialize, Deserialize)]
pub enum Report<O> {
    Done(TaskId, O),
    Failed(String),
    /// The rank was asked to stop.
    Signalled,
}

pub struct Worker<'a> {
    pub transport: &'a dyn Transport,
    pub assignment: Assignment,
    /// Raised by a signal.
    pub signal: &'a Halt,
}

/// Works until told to stop. An error or a panic in a task goes to the coordinator, which ends the job.
pub fn work<T: Task>(worker: &Worker) -> Result<()> {
    let (halt, (queue, tasks)) = (Halt::default(), channel::<T>());
    let tasks = Mutex::new(tasks);
    let threads = worker.assignment.role.slots(worker.transport.rank()).max(1);
    let pool = thread_pool(threads).inspect_err(|error| worker.report_failure::<T>(error))?;
    pool.in_place_scope(|scope| {
        scope.spawn_broadcast(|_, _| {
            let served = catch_unwind(AssertUnwindSafe(|| worker.serve(&tasks, halt.clone())));
            if let Err(error) =
                served.unwrap_or_else(|_| Err(Error::Failed("a thread panicked".into())))
            {
                worker.report_failure::<T>(&error);
            }
        });
        let _halt = halt.on_drop();
        worker.listen(queue).inspect_err(|error| worker.report_failure::<T>(error))
    })
}

impl Worker<'_> {
    fn listen<T: Task>(&self, queue: Sender<T>) -> Result<()> {
        let mut has_told = false;
        loop {
            match self.transport.receive(Channel::Orders, Halt::PATIENCE)? {
                Some((_, Order::Perform(task))) => drop(queue.send(task)),
                Some((_, Order::Stop)) => return Ok(()),
                None => {}
            }
            if self.signal.is_raised() && !std::mem::replace(&mut has_told, true) {
                self.report::<T>(&Report::Signalled)?;
            }
        }
    }

    fn serve<T: Task>(&self, tasks: &Mutex<Receiver<T>>, halt: Halt) -> Result<()> {
        let Assignment { needs, role, threads, .. } = self.assignment;
        let station = |group, threads| Station::new(group, threads, needs.threads, halt);
        let perform_all = |station: &Station| {
            let next = || tasks.lock().ok()?.recv().ok();
            while let Some(task) = next() {
                let output = task.perform(station);
                // A scheduler's signal also hits outside engines, and that is not their failure.
                if self.signal.is_raised() {
                    break;
                }
                let Some(output) = output? else { break };
                self.report::<T>(&Report::Done(task.id(), output))?;
            }
            Ok(())
        };
        match role {
            Role::Alone(_) => perform_all(&station(None, needs.threads)),
            Role::InGroup(leader) => {
                let station = station(
                    Some(Group { transport: self.transport, leader, size: needs.ranks }),
                    threads,
                );
                if leader == self.transport.rank() {
                    perform_all(&station)
                } else {
                    station.follow()
                }
            }
            Role::Hosting => station(None, threads).hosting(needs.ranks, perform_all),
            Role::Idle => Ok(()),
        }
    }

    fn report<T: Task>(&self, report: &Report<T::Output>) -> Result<()> {
        self.transport.send(Rank::FIRST, Channel::Reports, report)
    }

    fn report_failure<T: Task>(&self, error: &Error) {
        self.report::<T>(&Report::Failed(error.to_string())).expect("text can be encoded");
    }
}
