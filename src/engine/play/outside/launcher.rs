//! Runs a program once, for what it prints.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek, Write};
use std::os::fd::OwnedFd;
use std::process::{Child, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, poll};
use tempfile::TempPath;

use super::process::{Tail, command_of, wait_for_own_signal, was_told_to_stop, write_variant};
use super::program::Program;
use super::watched_group::WatchedGroup;
use crate::common::{Error, Halt, Result};

/// Why a program gave no output.
#[derive(Debug, PartialEq)]
pub enum Fault {
    /// Nobody wants it any longer.
    Stopped,
    Timeout,
    /// As in "failed (exit status: 1)".
    Other(String),
}

pub struct Finished {
    pub output: Result<Vec<u8>, Fault>,
    /// Its end, with the values of the program's `env` hidden.
    pub stderr: String,
}

/// One thread's means of running programs.
#[derive(Default)]
pub struct Launcher(Option<WatchedGroup>);

impl Launcher {
    /// The limit on each of a program's two streams.
    pub const MOST_BYTES: usize = 64 << 20;

    /// Waits until it exits, whatever children it leaves, and then ends those. Fails only for a fault of this machine.
    pub fn run(
        &mut self,
        program: &Program,
        input: Option<&str>,
        most_bytes: usize,
        must_stop: &dyn Fn() -> bool,
    ) -> Result<Finished> {
        let unprepared = |cause| Error::Failed(format!("cannot prepare to run a program: {cause}"));
        let group = self.0.take().map_or_else(WatchedGroup::new, Ok).map_err(unprepared)?;
        let group = &*self.0.insert(group);
        let variant = program.variant.as_ref().map(|own| write_variant(own, group.folder()));
        let variant = variant.transpose().map_err(unprepared)?;
        let input = input.map(|text| as_a_file(text, group)).transpose().map_err(unprepared)?;
        let mut child = match start(program, variant.as_ref(), input, group) {
            Ok(child) => child,
            Err(cause) => {
                let fault = Fault::Other(format!("could not start ({cause})"));
                return Ok(Finished { output: Err(fault), stderr: String::new() });
            }
        };
        let (mut streams, started) = (Streams::of(&mut child, program, most_bytes), Instant::now());
        let ending = streams.read_until_exit(&mut child, program.timeout, must_stop);
        group.kill(&mut child, started.elapsed());
        while streams.flood().is_none() && streams.read(Duration::ZERO) {}
        let output = match streams.flood().map_or(ending, Err) {
            Ok(status) if status.success() => Ok(streams.stdout),
            Ok(status) => {
                if was_told_to_stop(status) {
                    wait_for_own_signal(must_stop);
                }
                Err(if must_stop() {
                    Fault::Stopped
                } else {
                    Fault::Other(format!("failed ({status})"))
                })
            }
            Err(fault) => Err(fault),
        };
        Ok(Finished { output, stderr: streams.stderr.take() })
    }
}

fn as_a_file(text: &str, group: &WatchedGroup) -> io::Result<File> {
    let mut file = tempfile::tempfile_in(group.folder())?;
    file.write_all(text.as_bytes())?;
    file.rewind().map(|()| file)
}

fn start(
    program: &Program,
    variant: Option<&TempPath>,
    input: Option<File>,
    group: &WatchedGroup,
) -> io::Result<Child> {
    let mut command = command_of(&program.with_path_of(variant.map(|path| &**path)));
    command.stdin(input.map_or(Stdio::null(), Stdio::from));
    let mut child = group.spawn(&mut command);
    // Until another thread's new child has begun its own program, it holds open a variant that was being written.
    for _ in 0..100 {
        if !child.as_ref().is_err_and(|cause| cause.kind() == ErrorKind::ExecutableFileBusy) {
            break;
        }
        std::thread::sleep(Duration::from_millis(10));
        child = group.spawn(&mut command);
    }
    child
}

/// A child's stdout and stderr.
struct Streams {
    /// `None` once it is closed.
    pipes: [Option<File>; 2],
    /// The bytes that each may still give.
    room: [Option<usize>; 2],
    most_bytes: [usize; 2],
    stdout: Vec<u8>,
    stderr: Tail,
}

impl Streams {
    fn of(child: &mut Child, program: &Program, most_bytes: usize) -> Self {
        let pipes =
            [child.stdout.take().map(OwnedFd::from), child.stderr.take().map(OwnedFd::from)];
        let most_bytes = [most_bytes, Launcher::MOST_BYTES];
        Self {
            pipes: pipes.map(|pipe| pipe.map(File::from)),
            room: most_bytes.map(Some),
            most_bytes,
            stdout: Vec::new(),
            stderr: Tail::of(program),
        }
    }

    fn read_until_exit(
        &mut self,
        child: &mut Child,
        timeout: Duration,
        must_stop: &dyn Fn() -> bool,
    ) -> Result<ExitStatus, Fault> {
        let (started, mut pause) = (Instant::now(), Duration::from_micros(100));
        loop {
            if self.pipes.iter().any(Option::is_some) {
                // A node may wait for hundreds of slow programs.
                let patience = (started.elapsed() / 4).clamp(Halt::PATIENCE, 8 * Halt::PATIENCE);
                self.read(timeout.saturating_sub(started.elapsed()).min(patience));
            } else {
                // The pipes close just before it has exited, unless it closed them itself.
                std::thread::sleep(pause);
                pause = Halt::PATIENCE.min(2 * pause);
            }
            if let Ok(Some(status)) = child.try_wait() {
                return Ok(status);
            } else if must_stop() {
                return Err(Fault::Stopped);
            } else if let Some(fault) =
                self.flood().or((started.elapsed() >= timeout).then_some(Fault::Timeout))
            {
                return Err(fault);
            }
        }
    }

    /// Takes what comes within `patience`, and says whether anything did.
    fn read(&mut self, patience: Duration) -> bool {
        let open = self.pipes.iter().flatten().map(|pipe| PollFd::new(pipe, PollFlags::IN));
        let mut open = Vec::from_iter(open);
        // An interrupted wait is only a short one.
        let _ = poll(&mut open, patience.try_into().ok().as_ref());
        let mut news =
            Vec::from_iter(open.iter().map(|pipe| !pipe.revents().is_empty())).into_iter();
        let (mut buffer, mut has_read) = ([0; 1 << 14], false);
        for (stream, pipe) in self.pipes.iter_mut().enumerate() {
            let Some(file) = pipe.as_mut().filter(|_| news.next() == Some(true)) else { continue };
            match file.read(&mut buffer) {
                Ok(length @ 1..) => {
                    self.room[stream] = self.room[stream].and_then(|room| room.checked_sub(length));
                    if stream == 0 {
                        self.stdout.extend(&buffer[..length]);
                    } else {
                        self.stderr.push(&buffer[..length]);
                    }
                    has_read = true;
                }
                _ => *pipe = None,
            }
        }
        has_read
    }

    fn flood(&self) -> Option<Fault> {
        let limit = match self.most_bytes[self.room.iter().position(Option::is_none)?] >> 10 {
            kilobytes @ ..1024 => format!("{kilobytes} kB"),
            kilobytes => format!("{} MB", kilobytes >> 10),
        };
        Some(Fault::Other(format!("printed more than the limit of {limit}")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn run(script: &str, input: &str, seconds: f64) -> Finished {
        let command = ["sh", "-c", script].map(String::from).into();
        let program = Program::serving_as("filter", command, Duration::from_secs_f64(seconds));
        Launcher::default().run(&program, Some(input), 1 << 20, &|| false).unwrap()
    }

    #[test]
    fn a_program_is_done_when_it_exits_though_a_child_holds_its_output() {
        let long = "a line\n".repeat(30_000);
        assert!(run("sleep 60 & cat", &long, 20.0).output == Ok(long.into()));
        let Finished { output, stderr } = run("sleep 60 & echo why >&2; exit 3", "", 20.0);
        assert_eq!(
            (output, &*stderr),
            (Err(Fault::Other("failed (exit status: 3)".into())), "why\n")
        );
        let flood = Fault::Other("printed more than the limit of 1 MB".into());
        assert_eq!(run("yes", "", 20.0).output, Err(flood));
    }

    #[test]
    fn no_child_outlives_it_even_in_a_group_of_its_own() {
        for (start, end) in [("", ""), ("setsid", ""), ("timeout 60", "sleep 60")] {
            let script =
                format!("{start} sleep 60 >/dev/null 2>&1 & echo $! >&2; sleep 0.2; {end}");
            let Finished { output, stderr } =
                run(&script, "", if end.is_empty() { 20.0 } else { 1.0 });
            assert_eq!(output.err(), (!end.is_empty()).then_some(Fault::Timeout));
            let is_alive = || {
                let status = std::fs::read_to_string(format!("/proc/{}/status", stderr.trim()));
                status.is_ok_and(|status| !status.contains("State:\tZ"))
            };
            let has_ended = (0..100).any(|_| {
                std::thread::sleep(Halt::PATIENCE);
                !is_alive()
            });
            assert!(has_ended, "{script}");
        }
    }
}
