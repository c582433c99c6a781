//! What the two ends of the link say, once both have proved the key.
//!
//! 1. Each sends its [introduction]. If the builds differ, that is all.
//! 2. The coordinator sends its [`Terms`], and the job a [`Hello`].
//! 3. The job passes on orders and reports, until either end closes.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::common::{Process, cut, printable_line};
use crate::runner::cluster::{Host, Rank};
use crate::runner::experiment::Needs;
use crate::runner::worker::messages::{Label, Order, WorkerReport};

/// Each end says something at least this often.
pub const HEARTBEAT: Duration = Duration::from_secs(1);

pub fn own_build() -> String {
    format!("{} ({})", env!("CARGO_PKG_VERSION"), Process::build())
}

/// The reason for sending a job away.
pub fn other_build(job: &str, coordinator: &str) -> String {
    format!(
        "it runs gridrace {job}, and the coordinator runs {coordinator}; install one build everywhere"
    )
}

/// The build and a name, a line each. Every release must keep it so.
pub fn introduction(name: &str) -> Vec<u8> {
    format!("{}\n{name}", own_build()).into_bytes()
}

pub fn read_introduction(bytes: &[u8]) -> [String; 2] {
    let text = String::from_utf8_lossy(bytes);
    let (build, name) = text.split_once('\n').unwrap_or((&text, ""));
    [build, name].map(|line| printable_line(&cut(line, 300)))
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Terms {
    pub kind: String,
    pub needs: Needs,
    /// For a silent rank.
    pub timeout: Duration,
    /// Those of the probes.
    pub questions: Vec<Vec<u8>>,
}

#[derive(Serialize, Deserialize)]
pub struct Hello {
    /// Each rank's host and threads.
    pub hosts: Vec<(Host, usize)>,
    /// Each rank's answers to the probes.
    pub answers: Vec<Vec<Option<String>>>,
    pub may_coordinate: bool,
    /// The attempts that it is in the middle of.
    pub running: Vec<Label>,
}

/// From a job. Its ranks count from 0.
#[derive(Serialize, Deserialize)]
pub enum Uplink {
    Hello(Hello),
    /// A result from before the hello.
    HandIn(Label, String),
    Report(Rank, WorkerReport),
    Alive,
    /// With the cause.
    Leaving(String),
}

/// To a job. It is sent with the number of results that the coordinator has taken from this connection.
#[derive(Serialize, Deserialize)]
pub enum Downlink {
    Terms(Terms),
    Order(Rank, Order),
    Alive,
    /// Where the next coordinator may listen, for a job that cannot read the run directory.
    Standbys(Vec<String>),
    /// With the reason.
    SentAway(String),
    Finished,
    /// By `gridrace stop`.
    Stopped,
}
