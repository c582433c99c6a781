//! The jobs behind the coordinator's sockets: who may join, and which ranks each has.
//!
//! The coordinator's own thread serves the sockets whenever it waits for a report, so a task costs no switch
//! of threads. While it is busy, as with a long log, another thread lets jobs in and sends the heartbeats.

use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};
use std::net::{IpAddr, SocketAddr, TcpListener};
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use mio::Token;

use super::listener::{Heard, Listener};
use super::noise::Key;
use super::offer::Offer;
use super::protocol::{
    Downlink, HEARTBEAT, Hello, Uplink, introduction, other_build, own_build, read_introduction,
};
use crate::common::{
    AttachmentCache, Error, MAX_MESSAGE_BYTES, Result, brief, decode, encode, printable_line,
};
use crate::runner::cluster::Rank;
use crate::runner::coordinator::workers::{Arrival, Member, Workers};
use crate::runner::store::RunDirectory;
use crate::runner::worker::layout::Layout;
use crate::runner::worker::messages::{Label, Order, WorkerReport};

const MOST_STANDBYS: usize = 1024;
/// For the jobs to hear that the run is over.
const FAREWELL: Duration = Duration::from_secs(3);

pub struct Hub {
    jobs: Arc<Mutex<Jobs>>,
    /// Dropping the sender ends the thread.
    keeper: Option<(Sender<()>, JoinHandle<()>)>,
}

struct Jobs {
    listener: Listener,
    port: u16,
    offer: Offer,
    jobs: HashMap<Token, Job>,
    /// By first rank, those that have joined.
    joined: BTreeMap<Rank, Token>,
    next_rank: usize,
    arrivals: VecDeque<(Token, Arrival)>,
    next_heartbeat: Instant,
    /// The hosts that have had a job that may coordinate.
    standbys: BTreeSet<IpAddr>,
    has_new_standbys: bool,
    /// What every job is told once the run is over.
    farewell: Option<fn() -> Downlink>,
}

#[derive(Default)]
struct Job {
    name: String,
    stage: Stage,
    may_coordinate: bool,
    attachments: AttachmentCache,
    results_taken: u64,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Stage {
    #[default]
    Introduced,
    Joined {
        first: Rank,
        size: usize,
    },
    /// It is left to close the connection itself, so that it reads why.
    Dismissed,
}

impl Hub {
    pub fn new(socket: TcpListener, key: Key, offer: Offer, home: RunDirectory) -> Result<Self> {
        let port = socket.local_addr().map_err(failure)?.port();
        let (jobs, joined, next_rank, arrivals, standbys, has_new_standbys, farewell) =
            Default::default();
        let (listener, next_heartbeat) =
            (Listener::new(socket, key).map_err(failure)?, Instant::now());
        let jobs = Jobs {
            listener,
            port,
            offer,
            jobs,
            joined,
            next_rank,
            arrivals,
            next_heartbeat,
            standbys,
            has_new_standbys,
            farewell,
        };
        let (jobs, (stop, stopped)) = (Arc::new(Mutex::new(jobs)), channel());
        let shared = jobs.clone();
        let keep_alive = move || {
            // If the disk hangs, so does this, and the jobs look for another coordinator.
            while stopped.recv_timeout(HEARTBEAT / 10) == Err(RecvTimeoutError::Timeout) {
                // The coordinator meets any error itself.
                if home.check_lock().is_ok()
                    && let Ok(mut jobs) = shared.try_lock()
                {
                    let _ = jobs.pump(Duration::ZERO);
                }
            }
        };
        let keeper = std::thread::Builder::new().spawn(keep_alive).map_err(failure)?;
        Ok(Self { jobs, keeper: Some((stop, keeper)) })
    }

    /// Tells every job that the run is finished, or else that it has been stopped.
    pub fn end(self, is_finished: bool) -> Result<()> {
        let farewell: fn() -> Downlink =
            if is_finished { || Downlink::Finished } else { || Downlink::Stopped };
        let (mut jobs, deadline) = (self.jobs(), Instant::now() + FAREWELL);
        jobs.farewell = Some(farewell);
        for token in Vec::from_iter(jobs.jobs.keys().copied()) {
            jobs.tell(token, &farewell());
        }
        while !jobs.jobs.is_empty() && Instant::now() < deadline {
            jobs.pump(HEARTBEAT / 10)?;
        }
        Ok(())
    }

    fn jobs(&self) -> MutexGuard<'_, Jobs> {
        self.jobs.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Hub {
    /// The sockets are closed by the time that the lock is released.
    fn drop(&mut self) {
        if let Some((stop, keeper)) = self.keeper.take() {
            drop(stop);
            let _ = keeper.join();
        }
    }
}

impl Workers for Hub {
    fn send(&mut self, to: Rank, mut order: Order) -> Result<()> {
        let jobs = &mut *self.jobs();
        let Some((first, &token)) = jobs.joined.range(..=to).next_back() else { return Ok(()) };
        let rank = Rank(to.0 - first.0);
        let is_its_own =
            |job: &&mut Job| matches!(job.stage, Stage::Joined { size, .. } if rank.0 < size);
        let Some(job) = jobs.jobs.get_mut(&token).filter(is_its_own) else { return Ok(()) };
        if let Order::Perform(work) = &mut order {
            work.label.rank = rank;
            job.attachments.before_sending(&mut work.task);
        }
        let message = encode(&(job.results_taken, Downlink::Order(rank, order)))?;
        if message.len() > MAX_MESSAGE_BYTES {
            let sizes = [message.len(), MAX_MESSAGE_BYTES].map(|bytes| bytes >> 20);
            return Err(Error::Failed(format!(
                "a task takes {} MB with its inputs, and the limit is {} MB",
                sizes[0], sizes[1]
            )));
        }
        jobs.listener.send(token, &message);
        Ok(())
    }

    fn receive(&mut self, patience: Duration) -> Result<Option<Arrival>> {
        let jobs = &mut *self.jobs();
        if jobs.arrivals.is_empty() {
            let deadline = Instant::now() + patience;
            jobs.pump(patience)?;
            while let Some(left) =
                deadline.checked_duration_since(Instant::now()).filter(|_| jobs.arrivals.is_empty())
            {
                jobs.pump(left)?;
            }
        }
        let Some((token, arrival)) = jobs.arrivals.pop_front() else { return Ok(None) };
        if let Arrival::HandedIn(..) | Arrival::Report(_, WorkerReport::Done(..)) = arrival
            && let Some(job) = jobs.jobs.get_mut(&token)
        {
            job.results_taken += 1;
        }
        Ok(Some(arrival))
    }

    fn flush(&mut self) {
        self.jobs().listener.flush();
    }

    fn send_away(&mut self, job: Rank, reason: &str) {
        let jobs = &mut *self.jobs();
        if let Some(&token) = jobs.joined.get(&job) {
            jobs.tell(token, &Downlink::SentAway(reason.into()));
            jobs.dismiss(token, reason);
        }
    }
}

impl Jobs {
    fn pump(&mut self, patience: Duration) -> Result<()> {
        self.listener.poll(patience).map_err(failure)?;
        if Instant::now() >= self.next_heartbeat {
            self.next_heartbeat = Instant::now() + HEARTBEAT;
            self.listener.close_the_silent();
            self.send_heartbeats();
        }
        for (token, heard) in std::mem::take(&mut self.listener.heard) {
            match heard {
                Heard::Message(bytes) if !self.jobs.contains_key(&token) => {
                    self.meet(token, &bytes)
                }
                Heard::Message(bytes) => {
                    if let Err(cause) = decode(&bytes).and_then(|message| self.take(token, message))
                    {
                        self.dismiss(token, &cause.to_string());
                        self.listener.close(token, "");
                    }
                }
                Heard::Closed(cause) => {
                    self.dismiss(token, &cause);
                    self.jobs.remove(&token);
                }
            }
        }
        Ok(())
    }

    fn meet(&mut self, token: Token, bytes: &[u8]) {
        let [build, name] = read_introduction(bytes);
        // A job that has given up on its connection may be back before that is seen to end.
        if let Some((&earlier, _)) =
            self.jobs.iter().find(|(_, job)| job.name == name && job.stage != Stage::Dismissed)
        {
            self.dismiss(earlier, "it connected again");
            self.listener.close(earlier, "");
        }
        self.jobs.insert(token, Job { name, ..Job::default() });
        self.listener.send(token, &introduction(""));
        if build != own_build() {
            self.refuse(token, other_build(&build, &own_build()));
        } else if let Some(farewell) = self.farewell {
            self.tell(token, &farewell());
        } else if self.jobs.len() > self.listener.most_jobs {
            let reason = format!(
                "the coordinator has room for {} jobs; use fewer and larger jobs, or raise `ulimit -Hn` on its node",
                self.listener.most_jobs
            );
            self.tell(token, &Downlink::SentAway(reason.clone()));
            self.refuse(token, reason);
        } else {
            self.tell(token, &Downlink::Terms(self.offer.terms.clone()));
        }
    }

    fn take(&mut self, token: Token, message: Uplink) -> Result<()> {
        let out_of_turn = || Error::Failed("it sent a message out of turn".into());
        let stage = self.jobs[&token].stage;
        let own = |rank: Rank| match stage {
            Stage::Joined { first, size } if rank.0 < size => Ok(Rank(first.0 + rank.0)),
            _ => Err(out_of_turn()),
        };
        let relabel = |label: Label| Ok(Label { rank: own(label.rank)?, ..checked(label)? });
        match message {
            _ if stage == Stage::Dismissed => {}
            Uplink::Alive => {}
            Uplink::Leaving(cause) => self.dismiss(token, &cause),
            Uplink::Hello(hello) if stage == Stage::Introduced => match self.offer.judge(&hello) {
                Ok(layout) => self.admit(token, layout, hello)?,
                Err(reason) => {
                    self.tell(token, &Downlink::SentAway(reason.clone()));
                    self.refuse(token, reason);
                }
            },
            // A job ends itself when one of its ranks fails.
            Uplink::Hello(_) | Uplink::Report(_, WorkerReport::Failed(_)) => {
                return Err(out_of_turn());
            }
            Uplink::HandIn(label, output) => {
                self.arrivals.push_back((token, Arrival::HandedIn(relabel(label)?, output)))
            }
            Uplink::Report(rank, report) => {
                self.arrivals.push_back((token, Arrival::Report(own(rank)?, report)))
            }
        }
        Ok(())
    }

    fn admit(&mut self, token: Token, layout: Layout, hello: Hello) -> Result<()> {
        let (first, size) = (Rank(self.next_rank), layout.hosts.len());
        let running = hello.running.into_iter().filter(|label| label.rank.0 < size);
        let running =
            running.map(|label| checked(Label { rank: Rank(first.0 + label.rank.0), ..label }));
        let running = running.collect::<Result<_>>()?;
        let job = self.jobs.get_mut(&token).expect("it was introduced");
        (job.stage, job.may_coordinate) = (Stage::Joined { first, size }, hello.may_coordinate);
        self.arrivals.push_back((
            token,
            Arrival::Joined(Member { name: job.name.clone(), first, layout }, running),
        ));
        self.joined.insert(first, token);
        self.standbys.extend(self.listener.ip_of(token).filter(|_| hello.may_coordinate));
        (self.next_rank, self.has_new_standbys) = (first.0 + size, true);
        Ok(())
    }

    fn refuse(&mut self, token: Token, cause: String) {
        self.dismiss(token, "");
        self.arrivals
            .push_back((token, Arrival::Refused { name: self.jobs[&token].name.clone(), cause }));
    }

    fn dismiss(&mut self, token: Token, cause: &str) {
        let Some(job) = self.jobs.get_mut(&token) else { return };
        if let Stage::Joined { first, .. } = std::mem::replace(&mut job.stage, Stage::Dismissed) {
            self.joined.remove(&first);
            self.arrivals.push_back((
                token,
                Arrival::Left { job: first, cause: printable_line(&brief(cause)) },
            ));
        }
    }

    fn tell(&mut self, token: Token, message: &Downlink) {
        if let Some(job) = self.jobs.get(&token) {
            self.listener.send(
                token,
                &encode(&(job.results_taken, message)).expect("a message is plain data"),
            );
        }
    }

    fn send_heartbeats(&mut self) {
        let standbys = std::mem::take(&mut self.has_new_standbys).then(|| {
            let addresses =
                self.standbys.iter().map(|&ip| SocketAddr::new(ip, self.port).to_string());
            Downlink::Standbys(addresses.take(MOST_STANDBYS).collect())
        });
        let jobs = self.jobs.iter().filter(|(_, job)| job.stage != Stage::Dismissed);
        for (token, may_coordinate) in
            jobs.map(|(&token, job)| (token, job.may_coordinate)).collect::<Vec<_>>()
        {
            self.tell(
                token,
                standbys.as_ref().filter(|_| !may_coordinate).unwrap_or(&Downlink::Alive),
            );
        }
        self.listener.flush();
    }
}

/// Its cost goes into the log, where it must read back.
fn checked(label: Label) -> Result<Label> {
    let is_a_cost = (0.0..1e12).contains(&label.core_seconds);
    is_a_cost
        .then_some(label)
        .ok_or_else(|| Error::Failed("it gave a task an impossible cost".into()))
}

fn failure(cause: std::io::Error) -> Error {
    Error::Failed(format!("cannot serve other jobs: {cause}"))
}
