//! `gridrace work`: a job that only works for a run, and needs nothing of it but the access file.

use std::path::PathBuf;
use std::time::Duration;

use super::standby::{Address, job_name};
use super::{ACCESS_FILE, Contact, Relay};
use crate::common::{Halt, Result};
use crate::runner::cluster::Transport;
use crate::runner::coordinator::progress::Display;
use crate::runner::ending::Ending;
use crate::runner::experiment::KindEntry;
use crate::runner::stopper::Stopper;
use crate::runner::worker::layout::gather_hosts;
use crate::runner::worker::roles::work_and_lead;

pub struct WorkerJob {
    /// The access file, or the directory that has it.
    pub access: PathBuf,
    /// In place of the file's addresses.
    pub connect: Option<Address>,
    pub threads: Option<usize>,
    pub walltime: Option<Duration>,
}

impl WorkerJob {
    /// Every rank calls this. Rank 0 gets the ending.
    pub fn start_on(
        self,
        transport: &dyn Transport,
        kinds: &[KindEntry],
        signal: &Halt,
    ) -> Result<Option<Ending>> {
        let (stopper, hosts) =
            (Stopper::new(self.walltime), gather_hosts(transport, self.threads)?);
        let access_file =
            if self.access.is_dir() { self.access.join(ACCESS_FILE) } else { self.access };
        let contact = Contact {
            access_file,
            address: self.connect.map(|address| address.0),
            may_coordinate: false,
        };
        let lead = || {
            let relay = Relay::new(transport, contact, job_name(), &stopper, Display::new(true));
            Ok(Ending::elsewhere(relay.run(hosts)?, &stopper))
        };
        work_and_lead(transport, kinds, &stopper, signal, lead)
    }
}
