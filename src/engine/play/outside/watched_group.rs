//! A process group that one program after another runs in, and that nothing outlives.
//!
//! Its leader has ended, and is not waited for. So the group keeps its number however often it is killed, and one
//! watchdog serves all its programs. That is a shell outside the group, which waits for its input to close. The
//! system closes that pipe however gridrace ends.
//!
//! A process can leave a group, as `timeout` and `setsid` do. Such a stray is known by a variable that it inherits.

use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;
use std::{fs, io};

use rustix::process::{Pid, Signal, getpgid, kill_process, kill_process_group};
use tempfile::TempDir;

use crate::common::Confinement;

/// Its arguments are the group, the folder and the variable.
const WATCHDOG: &str = r#"trap '' HUP INT TERM USR1 USR2; read _; kill -s KILL -- "-$1"; rm -rf -- "$2"
for file in $(grep -lsxzF "$3=1" /proc/[0-9]*/environ); do file=${file#/proc/}; kill -s KILL "${file%/*}"; done"#;

/// With more new processes than this, it is quicker to list those that are alive.
const MOST_TRIED: i32 = 1000;
/// After this long, the numbers of processes may have gone all the way round.
const SHORTEST_WRAP: Duration = Duration::from_secs(30);

pub struct WatchedGroup {
    leader: Child,
    watchdog: Child,
    folder: TempDir,
    variable: String,
}

impl WatchedGroup {
    pub fn new() -> io::Result<Self> {
        Confinement::check_start()?;
        let folder = tempfile::Builder::new().prefix("gridrace-").tempdir()?;
        let variable = format!("GRIDRACE_{:X}", getrandom::u64().map_err(io::Error::other)?);
        let shell = |script: &str| {
            let mut shell = Command::new("/bin/sh");
            shell.args(["-c", script, "sh"]).process_group(0);
            shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
            shell
        };
        let mut leader = shell("").stdin(Stdio::null()).spawn()?;
        let watchdog =
            shell(WATCHDOG).arg(leader.id().to_string()).arg(folder.path()).arg(&variable).spawn();
        Ok(Self {
            watchdog: watchdog.inspect_err(|_| drop(leader.wait()))?,
            leader,
            folder,
            variable,
        })
    }

    /// For files that must not outlive it either.
    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub fn spawn(&self, command: &mut Command) -> io::Result<Child> {
        command.process_group(self.leader.id() as i32).env(&self.variable, "1").spawn()
    }

    /// Ends a child, and all that it has started.
    pub fn kill(&self, child: &mut Child, age: Duration) {
        let _ = kill_process_group(Pid::from_child(&self.leader), Signal::KILL);
        let _ = (child.kill(), child.wait());
        // A stray may start another before it is killed.
        for _ in 0..100 {
            let strays = self.strays(child.id() as i32, age);
            if strays.into_iter().filter(|&stray| kill_process(stray, Signal::KILL).is_ok()).count()
                == 0
            {
                break;
            }
        }
    }

    /// Those of a child. The number of a stray's group was given out since the child's, which rules out nearly all.
    fn strays(&self, child: i32, age: Duration) -> Vec<Pid> {
        let load = fs::read_to_string("/proc/loadavg").unwrap_or_default();
        let latest = load.split_whitespace().last().and_then(|pid| pid.parse().ok()).unwrap_or(0);
        let latest = if age > SHORTEST_WRAP { child - 1 } else { latest };
        let is_new = |pid: Pid| match pid.as_raw_pid() {
            pid if child <= latest => (child..=latest).contains(&pid),
            pid => pid >= child || pid <= latest,
        };
        let numbers: Vec<i32> = if (child..child + MOST_TRIED).contains(&latest) {
            (child + 1..=latest).collect()
        } else {
            let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
            entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect()
        };
        let inherits = |pid: &Pid| {
            let variables = fs::read(format!("/proc/{pid}/environ")).unwrap_or_default();
            variables.split(|&byte| byte == 0).any(|own| own.starts_with(self.variable.as_bytes()))
        };
        let pids = numbers.into_iter().filter_map(Pid::from_raw).filter(|&pid| is_new(pid));
        pids.filter(|&pid| getpgid(Some(pid)).is_ok_and(is_new)).filter(inherits).collect()
    }
}

impl Drop for WatchedGroup {
    fn drop(&mut self) {
        let _ = (self.watchdog.kill(), self.watchdog.wait(), self.leader.wait());
    }
}
