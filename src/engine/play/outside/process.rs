//! A child process that can neither block gridrace nor outlive it.
//!
//! The child shares a process group with a watchdog: a shell that waits for its input to close, and
//! then kills the group. The system closes that pipe however gridrace ends, SIGKILL included, so the
//! child and whatever it started go too.

use std::collections::VecDeque;
use std::fs::Permissions;
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Child, ChildStderr, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, poll};
use tempfile::TempPath;

use super::program::{Program, Variant};
use crate::common::Halt;

use crate::common::Confinement;

/// A launcher's variables would make a child that uses MPI take itself for this rank.
const LAUNCHER_VARIABLES: [&str; 6] =
    ["OMPI_", "PMI_", "PMIX_", "PRTE_", "SLURM_STEP_NUM_TASKS", "GRIDRACE_EXITS"];

/// Its argument is the file of the child's variant, if it has one.
const WATCHDOG: &str =
    r#"trap '' HUP INT TERM USR1 USR2; read _; [ -z "$1" ] || rm -f -- "$1"; kill -s KILL 0"#;

/// The latest bytes of a stream.
#[derive(Default)]
pub struct Tail {
    bytes: VecDeque<u8>,
    /// Whose `env` the stream may quote.
    writer: Option<Program>,
}

impl Tail {
    const BYTES: usize = 32 << 10;

    pub fn of(writer: &Program) -> Self {
        Self { writer: Some(writer.clone()), ..Self::default() }
    }

    pub fn push(&mut self, bytes: &[u8]) {
        self.bytes.extend(bytes);
        self.bytes.drain(..self.bytes.len().saturating_sub(Self::BYTES));
    }

    pub fn take(&mut self) -> String {
        let text =
            String::from_utf8_lossy(std::mem::take(&mut self.bytes).make_contiguous()).into_owned();
        self.writer.iter().fold(text, |text, writer| writer.hide_env(text))
    }
}

pub struct EngineProcess {
    child: Child,
    watchdog: Child,
    /// The program's, with the path of its variant filled in.
    pub setup: Vec<String>,
    _variant: Option<TempPath>,
    pub stderr: Tail,
    /// Once its input is closed: until when it may end by itself.
    deadline: Option<Instant>,
}

impl EngineProcess {
    pub fn start(program: &Program) -> io::Result<Self> {
        Confinement::check_start()?;
        let variant = program.variant.as_ref().map(|own| write_variant(own, &std::env::temp_dir()));
        let variant = variant.transpose()?;
        let (stderr, program) = (Tail::of(program), program.with_path_of(variant.as_deref()));
        // Schedulers signal whole groups, and the watchdog must stay for what ignores them.
        let mut watchdog = Command::new("/bin/sh")
            .args(["-c", WATCHDOG, "sh"])
            .args(&variant)
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()?;
        let child = command_of(&program)
            .process_group(watchdog.id() as i32)
            .stdin(Stdio::piped())
            .spawn()
            .inspect_err(|_| drop(watchdog.wait()))?;
        let process = Self {
            child,
            watchdog,
            setup: program.setup,
            _variant: variant,
            stderr,
            deadline: None,
        };
        let Child { stdin, stdout, stderr, .. } = &process.child;
        for pipe in [
            stdin.as_ref().map(AsFd::as_fd),
            stdout.as_ref().map(AsFd::as_fd),
            stderr.as_ref().map(AsFd::as_fd),
        ]
        .into_iter()
        .flatten()
        {
            rustix::io::ioctl_fionbio(pipe, true)?;
        }
        Ok(process)
    }

    /// Fails, and does not wait, if the child has stopped reading.
    pub fn write(&mut self, text: &str) -> io::Result<()> {
        self.child.stdin.as_mut().ok_or(ErrorKind::BrokenPipe)?.write_all(text.as_bytes())
    }

    /// Appends what the child writes within `patience`. Fails once it has closed its output.
    pub fn read(&mut self, output: &mut Vec<u8>, patience: Duration) -> io::Result<()> {
        let Child { stdout: Some(stdout), stderr, .. } = &mut self.child else {
            return Err(ErrorKind::UnexpectedEof.into());
        };
        let mut pipes: Vec<_> = [Some(stdout.as_fd()), stderr.as_ref().map(ChildStderr::as_fd)]
            .into_iter()
            .flatten()
            .map(|pipe| PollFd::from_borrowed_fd(pipe, PollFlags::IN))
            .collect();
        // An interrupted wait is only a short one.
        let _ = poll(&mut pipes, patience.try_into().ok().as_ref());

        let has_news = pipes.get(1).is_some_and(|pipe| !pipe.revents().is_empty());

        let mut buffer = [0; 1 << 16];
        match stderr.as_mut().filter(|_| has_news).map(|stderr| stderr.read(&mut buffer)) {
            Some(Ok(0)) => *stderr = None,
            Some(Ok(length)) => self.stderr.push(&buffer[..length]),
            _ => {}
        }
        match stdout.read(&mut buffer) {
            Ok(0) => return Err(ErrorKind::UnexpectedEof.into()),
            Ok(length) => output.extend(&buffer[..length]),
            Err(_) => {}
        }
        Ok(())
    }

    /// Closes the child's input, if that is open, and gives it `grace` to end.
    pub fn close(&mut self, grace: Duration) -> Instant {
        self.child.stdin = None;
        *self.deadline.get_or_insert_with(|| Instant::now() + grace)
    }

    /// Closes the child's input, and says how it ended if it soon does.
    pub fn end(&mut self) -> Option<ExitStatus> {
        let deadline = self.close(Duration::from_millis(200));
        loop {
            let status = self.child.try_wait().ok().flatten();
            let _ = self.read(&mut Vec::new(), Duration::ZERO);
            if status.is_some() || Instant::now() > deadline {
                return status;
            }
            std::thread::sleep(Duration::from_millis(2));
        }
    }

    /// The CPU time of the child and its descendants, or zero where there is no /proc.
    pub fn cpu_time(&self) -> Duration {
        Duration::from_secs_f64(
            clock_ticks(self.child.id()) as f64 / rustix::param::clock_ticks_per_second() as f64,
        )
    }
}

/// With pipes for its output, and no shell.
pub fn command_of(Program { command: words, env, cwd, .. }: &Program) -> Command {
    let mut command = Command::new(&words[0]);
    for (name, _) in std::env::vars_os() {
        if LAUNCHER_VARIABLES.iter().any(|own| name.as_encoded_bytes().starts_with(own.as_bytes()))
        {
            command.env_remove(name);
        }
    }
    if let Some(cwd) = cwd {
        command.current_dir(cwd);
    }
    command.args(&words[1..]).envs(env).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

/// The file may be run, since a variant may be a script.
pub fn write_variant(Variant { text, suffix }: &Variant, folder: &Path) -> io::Result<TempPath> {
    let mut builder = tempfile::Builder::new();
    builder.prefix("gridrace-variant-").suffix(suffix).permissions(Permissions::from_mode(0o700));
    let mut file = builder.tempfile_in(folder)?;
    file.write_all(text.as_bytes()).map(|()| file.into_temp_path())
}

/// A scheduler signals a job's processes one by one. If our turn comes, the work is dropped, and not logged as a failure.
pub fn wait_for_own_signal(has_heard: impl Fn() -> bool) {
    let started = Instant::now();
    while !has_heard() && started.elapsed() < Duration::from_secs(2) {
        std::thread::sleep(Halt::PATIENCE);
    }
}

/// Whether a process may have ended on a signal from outside, and not by a fault of its own.
/// One that catches the signal exits with 0, or with 128 and the signal's number.
pub fn was_told_to_stop(status: ExitStatus) -> bool {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGKILL, SIGTERM, SIGUSR1, SIGUSR2};
    status.success()
        || matches!(
            status.signal().or(status.code().map(|code| code - 128)),
            Some(SIGHUP | SIGINT | SIGKILL | SIGTERM | SIGUSR1 | SIGUSR2)
        )
}

fn clock_ticks(pid: u32) -> u64 {
    let read =
        |name: String| std::fs::read_to_string(format!("/proc/{pid}/{name}")).unwrap_or_default();
    let numbers = |text: &str| {
        text.split_whitespace().map(|word| word.parse().unwrap_or(0)).collect::<Vec<u64>>()
    };
    // After the name come eleven other fields, then the user and system time of itself and of its dead children.
    let own: u64 = numbers(read("stat".into()).rsplit(')').next().unwrap_or_default())
        .iter()
        .skip(11)
        .take(4)
        .sum();
    own + numbers(&read(format!("task/{pid}/children")))
        .iter()
        .map(|&child| clock_ticks(child as u32))
        .sum::<u64>()
}

impl Drop for EngineProcess {
    fn drop(&mut self) {
        self.end();
        // The child may have left the group, and the watchdog may have been killed.
        let _ = self.child.kill();
        let group = rustix::process::Pid::from_child(&self.watchdog);
        let _ = rustix::process::kill_process_group(group, rustix::process::Signal::KILL);
        let _ = (self.child.wait(), self.watchdog.wait());
    }
}
