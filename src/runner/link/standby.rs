//! Rank 0's part in a run that jobs join and leave.
//!
//! Every job works for the coordinator over the link, even the one in whose process that runs. A job of
//! `run --elastic` also stands by for the lock, and coordinates for as long as it holds that.

use std::hash::{BuildHasher, RandomState};
use std::io::ErrorKind;
use std::net::{SocketAddr, TcpListener, ToSocketAddrs};
use std::path::Path;
use std::str::FromStr;
use std::time::Duration;

use super::{ACCESS_FILE, Access, Contact, Hub, Offer, Relay, port_of};
use crate::common::{Error, Halt, Result, host_name};
use crate::runner::cluster::{Host, Transport, job_number};
use crate::runner::coordinator::progress::Display;
use crate::runner::coordinator::{Coordinator, Membership};
use crate::runner::ending::Ending;
use crate::runner::experiment::KindEntry;
use crate::runner::job::plan::Plan;
use crate::runner::stopper::Stopper;
use crate::runner::store::{RunDirectory, SweepIndex, holder, read_json};
use crate::runner::worker::layout::Layout;

/// `HOST:PORT`.
#[derive(Clone)]
pub struct Address(pub(in crate::runner) String);

impl Address {
    /// Every interface, on a free port.
    pub fn any() -> Self {
        Self("0.0.0.0:0".into())
    }
}

impl FromStr for Address {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        port_of(text)
            .map(|_| Self(text.into()))
            .ok_or("give a host and a port, as in localhost:7000")
    }
}

/// The host, the scheduler's number for the job or else the process's, and a part that tells a restart from the job before it.
pub fn job_name() -> String {
    let number = job_number().unwrap_or_else(|| std::process::id().to_string());
    format!("{}/{number}/{:06x}", host_name(), RandomState::new().hash_one(()) >> 40)
}

/// A job of `run --elastic`.
pub struct Standby<'a> {
    /// Reads the job anew, since the run may have begun in the meantime.
    pub plan: &'a dyn Fn() -> Result<Plan<'a>>,
    pub kinds: &'a [KindEntry],
    pub listen: &'a Address,
    pub stopper: &'a Stopper,
    pub worker_timeout: Duration,
    pub shows_progress: bool,
}

impl Standby<'_> {
    pub fn take_part(
        &self,
        transport: &dyn Transport,
        plan: &Plan,
        hosts: Vec<(Host, usize)>,
    ) -> Result<Ending> {
        // A job that could not coordinate is refused now, and not in the middle of the night.
        Layout::new(&plan.needs, hosts.clone())?;
        self.offer(plan)?;
        let (address, home, stopper) = (self.address()?, plan.home(), self.stopper);
        let contact =
            Contact { access_file: home.join(ACCESS_FILE), address: None, may_coordinate: true };
        read_access(&contact.access_file)?;
        let relay =
            Relay::new(transport, contact, job_name(), stopper, Display::new(self.shows_progress));
        let (coordinated, is_finished) = std::thread::scope(|scope| {
            let working = scope.spawn(|| {
                let is_finished = relay.run(hosts);
                stopper.lose_workers();
                is_finished
            });
            let coordinated = {
                let _stop = stopper.halt.on_drop();
                self.stand_by(&home, address, &relay)
            };
            (coordinated, working.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        });
        match coordinated? {
            Some(ending) if ending.finished => revoke_keys(plan).map(|()| ending),
            ending => {
                let own = Ending::elsewhere(is_finished?, stopper);
                Ok(ending.filter(|_| !own.finished && !own.stopped).unwrap_or(own))
            }
        }
    }

    /// Returns `None` if this job ends while another coordinates.
    fn stand_by(&self, home: &Path, address: SocketAddr, relay: &Relay) -> Result<Option<Ending>> {
        let halt = &self.stopper.halt;
        loop {
            let directory = match RunDirectory::take_over(home, &|| relay.has_a_coordinator(), halt)
            {
                Err(_) if halt.is_raised() => return Ok(None),
                taken => taken?,
            };
            match self.coordinate(&directory, address) {
                Err(Error::Failed(_)) if halt.is_raised() => return Ok(None),
                // Without the access file, the directory was moved, and must not be begun again.
                Err(_) if !directory.is_still_held() && home.join(ACCESS_FILE).exists() => {
                    Display::new(self.shows_progress)
                        .say("another job took over while this one was suspended");
                }
                ending => return ending.map(Some),
            }
        }
    }

    fn coordinate(&self, directory: &RunDirectory, address: SocketAddr) -> Result<Ending> {
        let (plan, display) = ((self.plan)()?, Display::new(self.shows_progress));
        // People share finished runs, so a key that a kill has left in one is never used again.
        let earlier = read_access(&directory.path().join(ACCESS_FILE))?;
        let mut access =
            earlier.filter(|_| !is_finished(directory.path())).map_or_else(Access::new, Ok)?;
        plan.write_index()?;
        let socket = listen(address, access.port(), &display)?;
        access.point_to(socket.local_addr().map_err(|cause| cannot_listen(address, cause))?);
        let mut hub = Hub::new(socket, access.key, self.offer(&plan)?, directory.clone())?;
        access.write(directory)?;
        display.say(&format!("this job coordinates, at {}", access.addresses[0]));
        let membership = Membership::Elastic(directory.clone());
        let ending = Coordinator::new(
            &mut hub,
            &plan,
            membership,
            self.stopper,
            display,
            self.worker_timeout,
        )
        .run()?;
        if ending.finished {
            Access::revoke(directory)?;
        }
        if ending.finished || ending.stopped {
            hub.end(ending.finished)?;
        }
        Ok(ending)
    }

    fn offer(&self, plan: &Plan) -> Result<Offer> {
        Offer::new(plan, &self.kinds[plan.kind], self.worker_timeout)
    }

    /// Fails if this machine does not have the address. It does not listen yet.
    fn address(&self) -> Result<SocketAddr> {
        let refusal =
            |cause: std::io::Error| Error::Input(format!("--listen {}: {cause}", self.listen.0));
        let address = self.listen.0.to_socket_addrs().map_err(refusal)?.min();
        let address = address.ok_or_else(|| refusal(ErrorKind::AddrNotAvailable.into()))?;
        std::net::UdpSocket::bind((address.ip(), 0)).map(|_| address).map_err(refusal)
    }
}

/// Takes the keys out of the plan's finished runs, and out of their sweep once that is finished. The job that
/// finishes them need not be elastic.
pub fn revoke_keys(plan: &Plan) -> Result<()> {
    let runs = (0..plan.len()).map(|index| plan.directory(index));
    let sweep = plan.point(0).and_then(|_| plan.directory(0).parent().map(Path::to_owned));
    for home in runs.chain(sweep) {
        let is_due = || Access::holds_a_key(&home.join(ACCESS_FILE)) && is_finished(&home);
        if is_due() && holder(&home).is_none() {
            let directory = RunDirectory::take_over(&home, &|| false, &Halt::default())?;
            if is_due() {
                Access::revoke(&directory)?;
            }
        }
    }
    Ok(())
}

/// By the summary of a run, or by those of all the runs of a sweep.
fn is_finished(home: &Path) -> bool {
    if let Ok(Some(sweep)) = SweepIndex::read(home) {
        return sweep.runs.iter().all(|run| is_finished(&home.join(&run.name)));
    }
    let summary = read_json::<serde_json::Value>(&home.join("summary.json"), "");
    summary.ok().flatten().is_some_and(|summary| summary["finished"] == true)
}

fn read_access(path: &Path) -> Result<Option<Access>> {
    let cure = "remove the file, and the run gets a new key";
    if path.exists() { Access::read(path, cure) } else { Ok(None) }
}

/// Keeps the `earlier` port where it can, so that copies of the access file stay good.
fn listen(address: SocketAddr, earlier: Option<u16>, display: &Display) -> Result<TcpListener> {
    let bind = |port| TcpListener::bind((address.ip(), port));
    let port = Some(address.port()).filter(|&port| port != 0).or(earlier).unwrap_or(0);
    // A coordinator that was killed on this machine may take a moment to let go of it.
    let tries = if earlier.is_some() { 10 } else { 0 };
    for _ in 0..tries {
        if let Ok(socket) = bind(port) {
            return Ok(socket);
        }
        std::thread::sleep(Duration::from_millis(100));
    }
    // One that is only suspended keeps it.
    if earlier.is_some() {
        display.say(&format!(
            "warning: port {port} is taken, so copies of {ACCESS_FILE} and tunnels are out of date"
        ));
    }
    bind(if earlier.is_some() { 0 } else { port }).map_err(|cause| cannot_listen(address, cause))
}

fn cannot_listen(address: SocketAddr, cause: std::io::Error) -> Error {
    Error::Failed(format!("cannot listen on {address}: {cause}"))
}
