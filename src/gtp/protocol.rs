//! Commands and responses as lines of text.

use std::io::{BufRead, Read, Write};

use super::Engine;
use crate::error::{Error, Result};

/// Far above the longest command, a handicap of 360 stones.
const MAX_LINE_BYTES: u64 = 1 << 16;

/// Answers commands until `quit` or the end of the input.
pub fn serve(engine: &mut Engine, mut input: impl BufRead, mut output: impl Write) -> Result<()> {
    let failed = |cause| Error::Failed(format!("the GTP connection failed: {cause}"));
    loop {
        let mut line = Vec::new();
        let length =
            input.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut line).map_err(failed)?;
        if length == 0 {
            return Ok(());
        }
        let is_too_long = length as u64 == MAX_LINE_BYTES && !line.ends_with(b"\n");
        let line = cleaned(&String::from_utf8_lossy(&line));
        let mut words = line.split_whitespace().peekable();
        let id = words.next_if(|word| word.bytes().all(|byte| byte.is_ascii_digit()));
        let (name, arguments) = (words.next().map(str::to_lowercase), words.collect::<Vec<_>>());
        let answer = match &name {
            _ if is_too_long => {
                input.skip_until(b'\n').map_err(failed)?;
                Err(Error::Input(format!("a command is at most {MAX_LINE_BYTES} bytes")))
            }
            None if id.is_none() => continue,
            name => engine.execute(name.as_deref().unwrap_or_default(), &arguments),
        };
        let (sign, text) = match answer {
            Ok(text) => ('=', text),
            Err(Error::Input(text)) => ('?', text),
            Err(failure) => return Err(failure),
        };
        write!(output, "{sign}{} {text}\n\n", id.unwrap_or_default())
            .and_then(|()| output.flush())
            .map_err(failed)?;
        if name.as_deref() == Some("quit") {
            return Ok(());
        }
    }
}

/// Drops comments and control characters, as the specification asks, and a byte order mark.
fn cleaned(line: &str) -> String {
    let command = line.chars().take_while(|&c| c != '#');
    command.filter(|&c| c == '\t' || !(c.is_control() || c == '\u{feff}')).collect()
}
