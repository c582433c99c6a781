//! Commands and responses as lines of text.

use std::io::{self, BufRead, Read, Write};
use std::sync::mpsc::{Receiver, TryRecvError, sync_channel};

use super::analysis_request::Analysis;
use super::commands::find;
use super::engine::Engine;
use crate::common::{Error, Result};

/// Far above the longest command, a handicap of 360 stones.
const MAX_LINE_BYTES: u64 = 1 << 16;

/// A line without its comment and control characters, or why it cannot be read.
type Line = Result<String>;

/// Answers commands until `quit` or the end of the input.
pub fn serve(
    engine: &mut Engine,
    input: impl BufRead + Send + 'static,
    mut output: impl Write,
) -> Result<()> {
    let mut send = |text: &str| {
        output.write_all(text.as_bytes()).and_then(|()| output.flush()).map_err(failed)
    };
    let lines = read_ahead(input);
    let mut interruption = None;
    while let Some(line) = interruption.take().or_else(|| lines.recv().ok()) {
        let text = line.as_deref().unwrap_or_default().to_owned();
        let mut words = text.split_whitespace().peekable();
        let id = words
            .next_if(|word| word.bytes().all(|byte| byte.is_ascii_digit()))
            .unwrap_or_default();
        let (name, arguments) =
            (words.next().unwrap_or_default().to_lowercase(), words.collect::<Vec<_>>());
        let command = find(&name, engine).ok_or_else(|| Error::Input("unknown command".into()));
        match line.and(command).and_then(|command| command(engine, &arguments)) {
            Ok(text) => match engine.analysis.take() {
                None => send(&format!("={id} {text}\n\n"))?,
                Some(analysis) => {
                    send(&format!("={id}\n"))?;
                    interruption = stream(engine, analysis, &lines, &mut send)?;
                    send("\n")?;
                }
            },
            Err(Error::Input(text)) => send(&format!("?{id} {}\n\n", text.replace('\n', " ")))?,
            Err(failure) => return Err(failure),
        }
        if name == "quit" {
            break;
        }
    }
    Ok(())
}

/// Sends an analysis until it ends, or until the next command, which it returns.
fn stream(
    engine: &mut Engine,
    mut analysis: Analysis,
    lines: &Receiver<Line>,
    send: &mut impl FnMut(&str) -> Result<()>,
) -> Result<Option<Line>> {
    loop {
        let (text, is_over) = analysis.advance(engine)?;
        send(&text)?;
        match lines.try_recv() {
            Err(TryRecvError::Empty) if !is_over => {}
            next => return Ok(next.ok()),
        }
    }
}

fn failed(cause: io::Error) -> Error {
    Error::Failed(format!("the GTP connection failed: {cause}"))
}

/// Reads on a thread of its own, so that a command can interrupt an analysis. Blank lines are dropped.
fn read_ahead(mut input: impl BufRead + Send + 'static) -> Receiver<Line> {
    let (sender, lines) = sync_channel(16);
    let read = std::iter::from_fn(move || read_line(&mut input).transpose());
    let mut commands = read.filter(|line| !line.as_ref().is_ok_and(|text| text.trim().is_empty()));
    std::thread::spawn(move || commands.try_for_each(|line| sender.send(line)));
    lines
}

fn read_line(input: &mut impl BufRead) -> Result<Option<String>> {
    let mut line = Vec::new();
    let length =
        input.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut line).map_err(failed)?;
    if length as u64 == MAX_LINE_BYTES && !line.ends_with(b"\n") {
        input.skip_until(b'\n').map_err(failed)?;
        return Err(Error::Input(format!("a command is at most {MAX_LINE_BYTES} bytes")));
    }
    let line = String::from_utf8_lossy(&line);
    let command = line
        .chars()
        .take_while(|&c| c != '#')
        .filter(|&c| c == '\t' || !(c.is_control() || c == '\u{feff}'));
    Ok((length > 0).then(|| command.collect()))
}
