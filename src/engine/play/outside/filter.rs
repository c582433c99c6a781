//! Runs a program once, from a text on its input to a text on its output.

use std::io::{self, Read};
use std::time::Duration;

use super::process::EngineProcess;
use super::program::{Program, Variant};
use crate::common::Halt;

/// Runs the program with a file as its input, and with its output on the pipe that came as the input.
/// So that pipe is read here, apart from the wait for its exit.
const REDIRECT: &str = r#"input=$1; shift; exec "$@" >&0 <"$input""#;
const PAUSE: Duration = Duration::from_millis(2);

/// What it prints until it exits, whatever children it leaves. Or else why it failed, followed by the end of its stderr.
pub fn run_filter(
    program: &Program,
    input: &str,
    most_bytes: usize,
    halt: &Halt,
) -> Result<String, String> {
    let start = || -> io::Result<_> {
        let shell = ["/bin/sh", "-c", REDIRECT, "sh", Variant::MARK].map(String::from);
        let redirected = Program {
            command: [&shell[..], &program.command].concat(),
            variant: Some(Variant { text: input.to_owned().into(), suffix: String::new() }),
            ..program.clone()
        };
        let (reader, writer) = io::pipe()?;
        rustix::io::ioctl_fionbio(&reader, true)?;
        Ok((EngineProcess::start(&redirected, writer.into())?, reader.take(most_bytes as u64 + 1)))
    };
    let (mut process, mut pipe) = start().map_err(|cause| format!("could not start ({cause})"))?;
    // With no grace, `end` only looks.
    let (started, mut output) = (process.close(Duration::ZERO), Vec::new());
    let outcome = loop {
        let status = process.end();
        let _nothing_more_yet = pipe.read_to_end(&mut output);
        match status {
            _ if output.len() > most_bytes => {
                break Err(format!("printed more than the limit of {} kB", most_bytes >> 10));
            }
            Some(status) if status.success() => break Ok(()),
            Some(status) => break Err(format!("failed ({status})")),
            None if started.elapsed() > program.timeout || halt.is_raised() => {
                break Err(format!("did not end within {:.1?}", program.timeout));
            }
            None => std::thread::sleep(PAUSE),
        }
    };
    outcome
        .and_then(|()| {
            String::from_utf8(output).map_err(|_| "printed what is not UTF-8 text".into())
        })
        .map_err(|cause| format!("{cause}\n{}", process.stderr.take()).trim_end().to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_filter_is_done_when_it_exits_though_a_child_holds_its_output() {
        let run = |script: &str, input: &str| {
            let command = ["sh", "-c", script].map(String::from).into();
            let program = Program::serving_as("filter", command, Duration::from_secs(20));
            run_filter(&program, input, 1 << 20, &Halt::default())
        };
        let long = "a line\n".repeat(30_000);
        assert!(run("sleep 60 & cat", &long) == Ok(long));
        let failure = run("sleep 60 & echo why >&2; exit 3", "");
        assert_eq!(failure, Err("failed (exit status: 3)\nwhy".into()));
    }
}
