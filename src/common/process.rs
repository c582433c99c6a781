//! Names a process, so that another can tell whether it has ended, and sets its limits.

use std::fs;

use rustix::io::Errno;
use rustix::process::{Pid, Resource, Rlimit, getrlimit, setrlimit, test_kill_process};
use serde::{Deserialize, Serialize};

#[derive(PartialEq, Serialize, Deserialize)]
pub struct Process {
    pub host: String,
    pub pid: u32,
    /// The boot and the namespace in which `pid` has its meaning. Host names repeat in containers.
    system: Option<String>,
}

impl Process {
    pub fn this() -> Self {
        Self::here(std::process::id())
    }

    /// One of this machine.
    pub fn here(pid: u32) -> Self {
        Self { host: host_name(), pid, system: system() }
    }

    /// Raises this process's limit on open files as far as the system allows, and returns it. The usual 1,024
    /// is too few for the engines of a large node, or for a coordinator's jobs.
    pub fn allow_open_files() -> u64 {
        /// Engines inherit the limit, and some programs close every file up to it.
        const ENOUGH: u64 = 65_536;
        let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
        let (limit, wanted) = (current.unwrap_or(u64::MAX), ENOUGH.min(maximum.unwrap_or(ENOUGH)));
        let raise = || setrlimit(Resource::Nofile, Rlimit { current: Some(wanted), maximum });
        if limit < wanted && raise().is_ok() { wanted } else { limit }
    }

    /// False where it cannot be known, as for a process on another machine.
    pub fn has_ended(&self) -> bool {
        let is_zombie = || {
            let status = fs::read_to_string(format!("/proc/{}/status", self.pid));
            status.is_ok_and(|status| status.contains("State:\tZ"))
        };
        let pid = i32::try_from(self.pid).ok().and_then(Pid::from_raw);
        self.system.is_some()
            && self.system == system()
            && pid.is_some_and(|pid| test_kill_process(pid) == Err(Errno::SRCH) || is_zombie())
    }
}

impl std::fmt::Display for Process {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "process {} on {}", self.pid, self.host)
    }
}

pub fn host_name() -> String {
    rustix::system::uname().nodename().to_string_lossy().into_owned()
}

fn system() -> Option<String> {
    let boot = fs::read_to_string("/proc/sys/kernel/random/boot_id").ok()?;
    Some(format!("{} {}", boot.trim(), fs::read_link("/proc/self/ns/pid").ok()?.display()))
}

/// The CPU time that the calling thread has had.
pub fn thread_cpu_time() -> std::time::Duration {
    rustix::time::clock_gettime(rustix::time::ClockId::ThreadCPUTime).try_into().unwrap_or_default()
}
