//! Rank 0 of a job that works for a coordinator over the link.
//!
//! To the job's ranks it stands in for the coordinator, so they play on while there is none. One thread
//! finds a coordinator and passes its orders down. Another passes the ranks' reports up.

use std::io::ErrorKind;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::access::Access;
use super::connection::{Connection, Reader, Writer};
use super::in_hand::InHand;
use super::local_ranks::LocalRanks;
use super::protocol::{
    Downlink, HEARTBEAT, Hello, Terms, Uplink, introduction, other_build, own_build,
    read_introduction,
};
use crate::common::{AttachmentCache, Error, Halt, Result, decode, encode};
use crate::runner::cluster::{Channel, Host, Rank, Transport};
use crate::runner::coordinator::progress::Display;
use crate::runner::stopper::Stopper;
use crate::runner::store::steering::is_stopped;
use crate::runner::worker::messages::{Order, WorkerReport};

const CURE: &str = "use the access.toml that `gridrace run --elastic` keeps in the run directory";
const REDIAL: Duration = Duration::from_millis(100);
/// Longer than it takes to replace a coordinator.
const FIRST_WAIT: Duration = Duration::from_secs(60);
/// For a job that has worked, or may coordinate. Its cores are idle all this time.
const LONGEST_WAIT: Duration = Duration::from_secs(600);

/// How a job finds its coordinator.
pub struct Contact {
    pub access_file: PathBuf,
    /// In place of the file's addresses.
    pub address: Option<String>,
    pub may_coordinate: bool,
}

pub struct Relay<'a> {
    transport: &'a dyn Transport,
    contact: Contact,
    name: String,
    stopper: &'a Stopper,
    display: Display,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    writer: Option<Writer>,
    /// Whether the hello has been sent on it.
    has_joined: bool,
    in_hand: InHand,
    failure: Option<Error>,
}

/// Why a connection is over.
enum End {
    Finished,
    Stopped,
    /// With the cause.
    Lost(String),
}

impl<'a> Relay<'a> {
    pub fn new(
        transport: &'a dyn Transport,
        contact: Contact,
        name: String,
        stopper: &'a Stopper,
        display: Display,
    ) -> Self {
        Self { transport, contact, name, stopper, display, state: Mutex::default() }
    }

    pub fn has_a_coordinator(&self) -> bool {
        self.state().writer.is_some()
    }

    /// Works until the run is finished or this job is stopped, and says whether it was the first.
    pub fn run(&self, hosts: Vec<(Host, usize)>) -> Result<bool> {
        let done = Halt::default();
        std::thread::scope(|scope| {
            scope.spawn(|| {
                let failure = self.pass_reports_up(&done).err();
                self.state().failure = failure;
            });
            let _done = done.on_drop();
            self.follow_coordinators(&mut LocalRanks::new(self.transport, hosts))
        })
    }

    fn follow_coordinators(&self, ranks: &mut LocalRanks) -> Result<bool> {
        let (mut standbys, mut has_worked) = (Vec::new(), false);
        while let Some(connection) = self.find_coordinator(&standbys, has_worked)? {
            let Connection { address, mut reader, mut writer } = connection;
            writer.send([introduction(&self.name)]);
            self.state().writer = Some(writer);
            let end = self.pass_orders_down(&mut reader, &address, ranks, &mut standbys);
            match &end {
                Ok(End::Finished) => return Ok(true),
                Ok(End::Lost(cause)) => {
                    self.display.say(&format!("lost the coordinator at {address}: {cause}"))
                }
                Ok(End::Stopped) => self.state().send(Uplink::Leaving(self.stop_cause().into())),
                Err(error) => self.state().send(Uplink::Leaving(format!("it failed: {error}"))),
            }
            drop(reader);
            let mut state = self.state();
            (state.writer, state.has_joined, has_worked) = (None, false, true);
            drop(state);
            end?;
            std::thread::sleep(REDIAL);
        }
        Ok(!self.stopper.halt.is_raised())
    }

    fn stop_cause(&self) -> &'static str {
        if self.stopper.reason() == Some("walltime") {
            "it reached its walltime"
        } else {
            "it was told to stop"
        }
    }

    /// There is none once this job is stopped, or the access file says that the run is finished.
    fn find_coordinator(
        &self,
        standbys: &[String],
        has_worked: bool,
    ) -> Result<Option<Connection>> {
        let Contact { access_file, address, may_coordinate } = &self.contact;
        let (is_new, mut waited, mut has_said) =
            (!has_worked && !may_coordinate, Duration::ZERO, false);
        while self.is_working()? {
            if access_file.parent().is_some_and(is_stopped) {
                self.stopper.stop();
                break;
            }
            let started = Instant::now();
            let cause = match Access::read(access_file, CURE) {
                Err(error) if is_new => return Err(error),
                Err(error) => error.to_string(),
                // This job's own budget may be larger, so it looks at the run itself.
                Ok(None) if *may_coordinate => "the last one finished the run".into(),
                Ok(None) => return Ok(None),
                Ok(Some(Access { mut addresses, key })) => {
                    addresses.extend(
                        standbys
                            .iter()
                            .filter(|other| !addresses.contains(other))
                            .cloned()
                            .collect::<Vec<_>>(),
                    );
                    match Connection::dial(
                        &address.clone().map_or(addresses, |one| vec![one]),
                        key,
                        &self.stopper.halt,
                    ) {
                        Ok(connection) => return Ok(Some(connection)),
                        Err(cause) if is_new && cause.kind() == ErrorKind::PermissionDenied => {
                            return Err(Error::Input(format!(
                                "cannot join at {cause}; is {} this run's?",
                                access_file.display()
                            )));
                        }
                        Err(cause) => cause.to_string(),
                    }
                }
            };
            std::thread::sleep(REDIAL.max(waited / 20).min(HEARTBEAT));
            // Time in which this job was suspended does not count.
            waited += started.elapsed().min(10 * HEARTBEAT);
            if waited > if is_new { FIRST_WAIT } else { LONGEST_WAIT } {
                return Err(Error::Failed(format!(
                    "no coordinator has answered for {} seconds ({cause})",
                    waited.as_secs()
                )));
            } else if waited > 3 * HEARTBEAT && !std::mem::replace(&mut has_said, true) {
                self.display.say(&format!("waiting for a coordinator ({cause})"));
            }
        }
        Ok(None)
    }

    /// Fails if one of this job's ranks has.
    fn is_working(&self) -> Result<bool> {
        self.state().failure.take().map_or(Ok(!self.stopper.halt.is_raised()), Err)
    }

    fn pass_orders_down(
        &self,
        reader: &mut Reader,
        address: &str,
        ranks: &mut LocalRanks,
        standbys: &mut Vec<String>,
    ) -> Result<End> {
        let sent_away = |reason| {
            Error::Input(format!(
                "the coordinator at {address} sent this job away, because {reason}"
            ))
        };
        let (mut attachments, mut is_introduced) = (AttachmentCache::default(), false);
        while self.is_working()? {
            let bytes = match reader.receive() {
                Ok(Some(bytes)) => bytes,
                Ok(None) => continue,
                Err(cause) => return Ok(End::Lost(cause.to_string())),
            };
            if !std::mem::replace(&mut is_introduced, true) {
                let [build, _] = read_introduction(&bytes);
                if build != own_build() {
                    return Err(sent_away(other_build(&own_build(), &build)));
                }
                continue;
            }
            let (taken, message) = decode(&bytes)?;
            self.state().in_hand.forget_taken(taken);
            match message {
                Downlink::Terms(terms) => self.join(terms, address, ranks)?,
                Downlink::Order(rank, mut order) => {
                    let cores = ranks.cores_of_a_task(rank)?;
                    if let Order::Perform(work) = &mut order {
                        attachments.after_receiving(&mut work.task)?;
                        self.state().in_hand.begin(work.label.clone(), cores);
                    }
                    ranks.send(rank, order)?;
                }
                Downlink::Alive => {}
                Downlink::Standbys(addresses) => *standbys = addresses,
                Downlink::SentAway(reason) => return Err(sent_away(reason)),
                Downlink::Finished => return Ok(End::Finished),
                Downlink::Stopped => self.stopper.stop(),
            }
        }
        Ok(End::Stopped)
    }

    fn join(&self, terms: Terms, address: &str, ranks: &mut LocalRanks) -> Result<()> {
        let is_working = || self.is_working();
        let Some(answers) = ranks.prepare(terms, &self.display, &is_working)? else {
            return Ok(());
        };
        let state = &mut *self.state();
        let (running, finished) = state.in_hand.declare();
        let hello = Hello {
            hosts: ranks.hosts.clone(),
            answers,
            may_coordinate: self.contact.may_coordinate,
            running,
        };
        let handed_in = finished.into_iter().map(|(label, output)| Uplink::HandIn(label, output));
        let messages =
            [Uplink::Hello(hello)].into_iter().chain(handed_in).map(|message| encode(&message));
        if let Some(writer) = &mut state.writer {
            writer.send(messages.collect::<Result<Vec<_>>>()?);
        }
        state.has_joined = true;
        self.display.say(&format!("job {} works for the coordinator at {address}", self.name));
        Ok(())
    }

    fn pass_reports_up(&self, done: &Halt) -> Result<()> {
        let mut next_heartbeat = Instant::now();
        while !done.is_raised() {
            match self.transport.receive(Channel::Reports, Halt::PATIENCE)? {
                Some((Rank(rank), WorkerReport::Failed(cause))) => {
                    return Err(Error::Failed(format!("rank {rank}: {cause}")));
                }
                Some((rank, report)) => {
                    let state = &mut *self.state();
                    if state.in_hand.note(&report) && state.has_joined {
                        state.send(Uplink::Report(rank, report));
                    }
                }
                None => {}
            }
            if Instant::now() >= next_heartbeat {
                next_heartbeat = Instant::now() + HEARTBEAT;
                self.state().send(Uplink::Alive);
            }
        }
        Ok(())
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl State {
    fn send(&mut self, message: Uplink) {
        if let Some(writer) = &mut self.writer {
            writer.send(encode(&message));
        }
    }
}
