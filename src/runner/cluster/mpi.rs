//! Ranks as MPI processes.
//!
//! A blocking MPI receive spins, so none is used. Whichever thread waits for a message moves all
//! that have arrived into the mailbox, and naps in between: briefly just after traffic, when an
//! answer is likely, and longer as the quiet goes on. One thread at a time calls MPI.
//!
//! MPI is finalised only by [`Transport::close`]. Finalising on the way out of an error would wait
//! for the other ranks, and hang the job.

#![allow(unsafe_code)]

use std::io::Write;
use std::mem::ManuallyDrop;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use mpi::Threading;
use mpi::environment::Universe;
use mpi::request::{Request, StaticScope};
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, CommunicatorCollectives, Destination, Equivalence, Source};

use super::mailbox::Mailbox;
use super::transport::{Channel, Rank, Transport};
use crate::common::{Error, Result};

pub struct Mpi {
    rank: Rank,
    size: usize,
    library: Mutex<Library>,
    mailbox: Mailbox,
}

/// A send under way, with the bytes that it reads.
type Sending = (Request<'static, [u8]>, Vec<u8>);

/// A receive under way. A long message is sent only once it is asked for, so its bytes come a round trip later.
struct Receiving {
    from: Rank,
    channel: Channel,
    /// `None` once the bytes have come.
    request: Option<Request<'static, [u8]>>,
    bytes: Vec<u8>,
}

struct Library {
    universe: ManuallyDrop<Option<Universe>>,
    sending: ManuallyDrop<Vec<Sending>>,
    /// In the order in which they were matched.
    receiving: ManuallyDrop<Vec<Receiving>>,
    last_traffic: Instant,
}

// SAFETY: MPI is initialised as `Serialized`, so any thread may use its handles under the mutex.
unsafe impl Send for Library {}

impl Library {
    fn is_busy(&self) -> bool {
        !self.sending.is_empty() || !self.receiving.is_empty()
    }
}

impl Mpi {
    pub fn start() -> Result<Self> {
        let started = mpi::initialize_with_threading(Threading::Serialized);
        let (universe, threading) =
            started.ok_or_else(|| Error::Failed("MPI is already started".into()))?;
        let world = universe.world();
        let transport = Self {
            rank: Rank(world.rank() as usize),
            size: world.size() as usize,
            library: Mutex::new(Library {
                universe: ManuallyDrop::new(Some(universe)),
                sending: ManuallyDrop::default(),
                receiving: ManuallyDrop::default(),
                last_traffic: Instant::now(),
            }),
            mailbox: Mailbox::default(),
        };
        if threading < Threading::Serialized {
            return Err(Error::Failed(
                "this MPI lacks MPI_THREAD_SERIALIZED; build against another".into(),
            ));
        }
        Ok(transport)
    }

    fn library(&self) -> MutexGuard<'_, Library> {
        self.library.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Completes sends, takes in messages, and returns how long to nap before the next time.
    fn pump(&self) -> Duration {
        let mut library = self.library();
        let sending = std::mem::take(&mut *library.sending).into_iter();
        library
            .sending
            .extend(sending.filter_map(|(request, bytes)| Some((request.test().err()?, bytes))));
        // Open MPI's probe looks first and makes progress after, so one miss proves nothing.
        let world = SimpleCommunicator::world();
        let probe = || world.any_process().immediate_matched_probe();
        while let Some((message, status)) = probe().or_else(probe) {
            let mut bytes = vec![0; status.count(u8::equivalent_datatype()) as usize];
            // SAFETY: the bytes are on the heap, and are kept untouched beside the request until it ends.
            let buffer: &'static mut [u8] =
                unsafe { std::slice::from_raw_parts_mut(bytes.as_mut_ptr(), bytes.len()) };
            library.receiving.push(Receiving {
                from: Rank(status.source_rank() as usize),
                channel: Channel::ALL[status.tag() as usize],
                request: Some(message.immediate_matched_receive_into(StaticScope, buffer)),
                bytes,
            });
        }
        for mut message in std::mem::take(&mut *library.receiving) {
            message.request = message.request.and_then(|request| request.test().err());
            // Messages from one sender stay in order.
            let is_behind = library.receiving.iter().any(|earlier| earlier.from == message.from);
            if message.request.is_some() || is_behind {
                library.receiving.push(message);
            } else {
                self.mailbox.put(message.from, message.channel, message.bytes);
                library.last_traffic = Instant::now();
            }
        }
        match library.last_traffic.elapsed() {
            quiet if quiet > Duration::from_secs(1) => Duration::from_millis(10),
            quiet => (quiet / 4).clamp(Duration::from_micros(50), Duration::from_millis(2)),
        }
    }
}

impl Transport for Mpi {
    fn rank(&self) -> Rank {
        self.rank
    }

    fn size(&self) -> usize {
        self.size
    }

    fn send_bytes(&self, to: Rank, channel: Channel, bytes: Vec<u8>) {
        if to == self.rank {
            return self.mailbox.put(to, channel, bytes);
        }
        // SAFETY: the bytes are on the heap, and are kept unchanged beside the request until it ends.
        let buffer: &'static [u8] =
            unsafe { std::slice::from_raw_parts(bytes.as_ptr(), bytes.len()) };
        let mut library = self.library();
        let world = SimpleCommunicator::world();
        let request = world.process_at_rank(to.0 as i32).immediate_send_with_tag(
            StaticScope,
            buffer,
            channel as i32,
        );
        library.sending.push((request, bytes));
        library.last_traffic = Instant::now();
    }

    fn receive_bytes(&self, channel: Channel, deadline: Instant) -> Option<(Rank, Vec<u8>)> {
        if self.size == 1 {
            return self.mailbox.take(channel, deadline);
        }
        loop {
            let nap = self.pump();
            let message = self.mailbox.take(channel, deadline.min(Instant::now() + nap));
            if message.is_some() || Instant::now() >= deadline {
                return message;
            }
        }
    }

    /// Keeps receiving until every rank's sends are complete, since one left unmatched can hang.
    fn close(&self, exit_code: u8) {
        // Rank 0 gives up on a dead rank first, since it alone knows how the job ended.
        let (patience, exit_code) =
            if self.rank == Rank::FIRST { (10, exit_code) } else { (60, 1) };
        let deadline = Instant::now() + Duration::from_secs(patience);
        let wait = || {
            if Instant::now() > deadline {
                self.abort(exit_code);
            }
            std::thread::sleep(self.pump());
        };
        while self.library().is_busy() {
            wait();
        }
        let mut barrier = SimpleCommunicator::world().immediate_barrier();
        while let Err(pending) = barrier.test() {
            barrier = pending;
            wait();
        }
        while self.library().is_busy() {
            wait();
        }
        drop(self.library().universe.take());
    }

    fn abort(&self, exit_code: u8) {
        note_exit(exit_code);
        // Without the lock, which a panicking thread may hold: the process ends either way.
        SimpleCommunicator::world().abort(exit_code.into());
    }
}

/// Adds the code to the file in which the submission scripts collect those of the ranks. Their shell
/// cannot do it after an abort, which kills it along with every rank, just as a preemption does.
fn note_exit(exit_code: u8) {
    if let Some(path) = std::env::var_os("GRIDRACE_EXITS") {
        let file = std::fs::File::options().append(true).open(path);
        let _ = file.and_then(|mut file| file.write_all(format!("{exit_code}\n").as_bytes()));
    }
}
