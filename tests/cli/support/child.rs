//! The only place where a test starts a process. Each has a time limit, and ends with all that it started.

use std::ops::{Deref, DerefMut};
use std::process::{self, Command, Stdio};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::thread::JoinHandle;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};

/// Ranks and engines leave their parent's process group, and may outlive their parent. They keep this variable.
const MARK: &str = "STARTED_BY_TEST";

/// Is killed with its descendants when it is dropped. So it is at its time limit, and then the test fails.
pub struct Child {
    process: Option<process::Child>,
    mark: String,
    /// Dropping the sender ends the thread, which says whether the limit came first.
    watchdog: Option<(Sender<()>, JoinHandle<bool>)>,
    command: String,
}

/// The processes that one desk has started. Dropping it kills those that are left.
pub struct Family {
    mark: String,
    children: AtomicU64,
}

impl Family {
    /// No other family may have this `name`.
    pub fn new(name: impl std::fmt::Display) -> Self {
        Self { mark: format!("{name}/"), children: AtomicU64::new(0) }
    }

    pub fn start(&self, command: &mut Command, limit: Duration) -> std::io::Result<Child> {
        let mark = format!("{}{}/", self.mark, self.children.fetch_add(1, Relaxed));
        let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let process = piped.env(MARK, &mark).spawn()?;
        let ((alive, dropped), pid, own) = (channel(), process.id(), mark.clone());
        let watchdog = std::thread::spawn(move || {
            let is_late = dropped.recv_timeout(limit) == Err(RecvTimeoutError::Timeout);
            if is_late {
                kill_all(&own, Some(pid));
            }
            is_late
        });
        let command = format!("{command:?}");
        Ok(Child { process: Some(process), mark, watchdog: Some((alive, watchdog)), command })
    }
}

impl Drop for Family {
    fn drop(&mut self) {
        if *self.children.get_mut() > 0 {
            kill_all(&self.mark, None);
        }
    }
}

impl Child {
    pub fn wait_with_output(mut self) -> std::io::Result<process::Output> {
        self.process.take().unwrap().wait_with_output()
    }

    /// The live processes that it has started, however far down, and itself.
    pub fn descendants(&self) -> Vec<u32> {
        descendants(&self.mark, Some(self.id()))
    }
}

impl Deref for Child {
    type Target = process::Child;

    fn deref(&self) -> &process::Child {
        self.process.as_ref().unwrap()
    }
}

impl DerefMut for Child {
    fn deref_mut(&mut self) -> &mut process::Child {
        self.process.as_mut().unwrap()
    }
}

impl Drop for Child {
    /// What is left after `wait_with_output` lasts as long as the desk, so that a test can look for it.
    fn drop(&mut self) {
        if let Some(process) = &mut self.process {
            kill_all(&self.mark, Some(process.id()));
            let _ = (process.kill(), process.wait());
        }
        let (alive, watchdog) = self.watchdog.take().unwrap();
        drop(alive);
        let is_late = watchdog.join().unwrap();
        assert!(!is_late || std::thread::panicking(), "out of time: {}", self.command);
    }
}

/// Looks again after each round, since one may have forked meanwhile.
fn kill_all(mark: &str, child: Option<u32>) {
    for _ in 0..500 {
        let left = descendants(mark, child);
        if left.is_empty() {
            return;
        }
        for pid in left {
            let _ = kill_process(Pid::from_raw(pid as i32).unwrap(), Signal::KILL);
        }
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// The live processes that have the mark or are this process's `child`, and all that are below those.
fn descendants(mark: &str, child: Option<u32>) -> Vec<u32> {
    let with_parent = |entry: std::fs::DirEntry| {
        let pid: u32 = entry.file_name().to_str()?.parse().ok()?;
        let stat = std::fs::read_to_string(entry.path().join("stat")).ok()?;
        let mut fields = stat.rsplit_once(") ")?.1.split(' ');
        fields.next().filter(|&state| state != "Z")?;
        Some((pid, fields.next()?.parse::<u32>().ok()?))
    };
    let entries = std::fs::read_dir("/proc").into_iter().flatten().flatten();
    let variable = format!("{MARK}={mark}");
    let is_marked = |pid| {
        let variables = std::fs::read(format!("/proc/{pid}/environ")).unwrap_or_default();
        variables.split(|&byte| byte == 0).any(|own| own.starts_with(variable.as_bytes()))
    };
    let (mut found, mut others): (Vec<_>, Vec<_>) =
        entries.filter_map(with_parent).partition(|&(pid, parent)| {
            (Some(pid), parent) == (child, process::id()) || is_marked(pid)
        });
    while let Some(place) =
        others.iter().position(|(_, parent)| found.iter().any(|(pid, _)| pid == parent))
    {
        found.push(others.swap_remove(place));
    }
    found.into_iter().map(|(pid, _)| pid).collect()
}

#[test]
fn a_child_ends_with_all_that_it_started_when_it_is_dropped_or_out_of_time() {
    let script = "(setsid sleep 60 &); env -i sleep 60 & exec sleep 60";
    let family = Family::new(format!("guard-{}", process::id()));
    for limit in [60, 2].map(Duration::from_secs) {
        let child = family.start(Command::new("sh").args(["-c", script]), limit).unwrap();
        let is_asleep = |pid: &u32| {
            let stat = std::fs::read_to_string(format!("/proc/{pid}/stat")).unwrap_or_default();
            stat.contains("(sleep)") && !stat.contains(") Z")
        };
        super::wait_until(|| child.descendants().into_iter().filter(is_asleep).count() == 3);
        let sleepers = child.descendants();
        if limit.as_secs() == 60 {
            drop(child);
        } else {
            assert!(std::thread::spawn(|| child.wait_with_output()).join().is_err());
        }
        assert!(!sleepers.iter().any(is_asleep));
    }
}
