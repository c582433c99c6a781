//! Other programs as players, over GTP.
//!
//! Only commands that every engine has are sent, with no ids, unless it lists the time commands:
//! some engines answer each word of a command that they do not know.

mod process;

use std::time::{Duration, Instant};

use process::{Process, Tail, was_told_to_stop};
use serde::{Deserialize, Serialize};

use super::{Clock, TimeControl};
use crate::cluster::Halt;
use crate::error::{Error, Result};
use crate::games::{Board, GameName, Move, Rules};

/// More than this without an answer is a flood.
const MAX_RESPONSE_BYTES: usize = 1 << 20;
/// The engines that a station keeps running between games.
const MOST_KEPT: usize = 4;

/// How to run an engine.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Program {
    /// Its player's name, so that two players never share a process.
    pub name: String,
    pub command: Vec<String>,
    /// The longest that a command may take, where no clock applies.
    pub timeout: Duration,
    /// The cores that it uses.
    pub threads: usize,
}

/// Why an engine forfeits.
pub enum Fault {
    Timeout(String),
    Other(String),
}

/// The engines that are not in a game.
#[derive(Default)]
pub struct Engines(Vec<Engine>);

impl Engines {
    /// An engine with an empty board. One that was kept and has failed since is started again.
    pub fn ready(
        &mut self,
        program: &Program,
        rules: Rules,
        control: Option<TimeControl>,
        halt: &Halt,
    ) -> Result<Engine> {
        let kept = self
            .0
            .iter()
            .position(|engine| engine.program == *program)
            .map(|index| self.0.remove(index));
        if let Some(mut engine) = kept
            && engine.new_game(rules, control).is_ok()
        {
            return Ok(engine);
        }
        let cannot_start = |cause| {
            Error::Failed(format!(
                "player `{}` cannot start: {:?} {cause}",
                program.name, program.command
            ))
        };
        let process = Process::start(&program.command)
            .map_err(|cause| cannot_start(format!("failed: {cause}")))?;
        let mut engine = Engine {
            program: program.clone(),
            process,
            halt: halt.clone(),
            unread: Vec::new(),
            transcript: Tail::default(),
            commands: String::new(),
            moves_known: 0,
            cpu_counted: Duration::ZERO,
        };
        match engine.greet().and_then(|()| engine.new_game(rules, control)) {
            Err(Fault::Timeout(cause) | Fault::Other(cause)) if !halt.is_raised() => {
                let (_, stderr) = engine.post_mortem();
                Err(cannot_start(format!("{cause}\n{stderr}").trim_end().to_owned()))
            }
            _ => Ok(engine),
        }
    }

    pub fn keep(&mut self, engine: Engine) {
        self.0.insert(0, engine);
        self.0.truncate(MOST_KEPT);
    }
}

pub struct Engine {
    program: Program,
    process: Process,
    halt: Halt,
    unread: Vec<u8>,
    transcript: Tail,
    /// Its answer to `list_commands`.
    commands: String,
    moves_known: usize,
    cpu_counted: Duration,
}

impl Engine {
    fn greet(&mut self) -> Result<(), Fault> {
        self.commands = self.ask("list_commands", self.program.timeout)?.unwrap_or_default();
        Ok(())
    }

    fn new_game(&mut self, rules: Rules, control: Option<TimeControl>) -> Result<(), Fault> {
        (self.transcript, self.moves_known) = (Tail::default(), 0);
        let (rows, columns) = (rules.size.rows(), rules.size.columns());
        self.order(&if rows == columns {
            format!("boardsize {rows}")
        } else {
            format!("boardsize {columns} {rows}")
        })?;
        self.order("clear_board")?;
        if rules.game == GameName::Go {
            self.order(&format!("komi {}", rules.komi))?;
        }
        if let Some(TimeControl { main, period, stones }) = control {
            self.offer(
                "time_settings",
                &format!("{} {} {stones}", main.as_secs(), period.as_secs()),
            )?;
        }
        // Starting up is not thinking.
        self.new_cpu_time();
        Ok(())
    }

    /// Tells it the moves that it has not seen, and its time.
    pub fn catch_up(&mut self, board: &Board, clock: Option<&Clock>) -> Result<(), Fault> {
        for (color, mv) in &board.moves()[self.moves_known..] {
            self.order(&format!("play {} {}", color.letter(), board.rules().move_text(*mv)))?;
        }
        self.moves_known = board.moves().len();
        clock.map_or(Ok(()), |clock| {
            self.offer(
                "time_left",
                &format!(
                    "{} {} {}",
                    board.to_move().letter(),
                    clock.left.as_secs(),
                    clock.stones_left
                ),
            )
        })
    }

    /// Its move, or `None` if it resigns.
    pub fn genmove(&mut self, board: &Board, clock: Option<&Clock>) -> Result<Option<Move>, Fault> {
        let command = format!("genmove {}", board.to_move().letter());
        let answer = self.demand(&command, clock.map_or(self.program.timeout, Clock::available))?;
        self.moves_known += 1;
        match answer.split_whitespace().next().unwrap_or_default() {
            word if word.eq_ignore_ascii_case("resign") => Ok(None),
            word => board.parse_move(word).map(Some).map_err(|_| {
                Fault::Other(format!("answered `{command}` with {word:.40?}, which is not a move"))
            }),
        }
    }

    /// The CPU time that it has used since this was last called.
    pub fn new_cpu_time(&mut self) -> Duration {
        let total = self.process.cpu_time().max(self.cpu_counted);
        total - std::mem::replace(&mut self.cpu_counted, total)
    }

    /// Ends it, and returns the end of this game's transcript and of its stderr.
    pub fn post_mortem(mut self) -> (String, String) {
        self.process.end();
        self.transcript.push(&self.unread[..self.unread.len().min(1000)]);
        (self.transcript.take(), self.process.stderr.take())
    }

    /// A scheduler signals a job's processes one by one. If our turn comes, the game is dropped, and
    /// not logged as a forfeit.
    fn wait_for_own_signal(&self) {
        let started = Instant::now();
        while !self.halt.is_raised() && started.elapsed() < Duration::from_secs(2) {
            std::thread::sleep(Halt::PATIENCE);
        }
    }

    /// Sends a command that the engine may lack or refuse.
    fn offer(&mut self, name: &str, arguments: &str) -> Result<(), Fault> {
        if self.commands.split_whitespace().any(|known| known == name) {
            let _refused = self.ask(&format!("{name} {arguments}"), self.program.timeout)?;
        }
        Ok(())
    }

    fn order(&mut self, command: &str) -> Result<(), Fault> {
        self.demand(command, self.program.timeout).map(drop)
    }

    fn demand(&mut self, command: &str, timeout: Duration) -> Result<String, Fault> {
        self.ask(command, timeout)?
            .map_err(|refusal| Fault::Other(format!("refused `{command}`: {refusal:.200}")))
    }

    /// The text of a success, or of a failure response.
    fn ask(&mut self, command: &str, timeout: Duration) -> Result<Result<String, String>, Fault> {
        let (line, started) = (format!("{command}\n"), Instant::now());
        self.transcript.push(format!("> {line}").as_bytes());
        let mut is_open = self.process.write(&line).is_ok();
        loop {
            if let Some((length, response)) = response(&self.unread) {
                self.transcript.push(self.unread.drain(..length).as_slice());
                return Ok(response);
            }
            if !is_open {
                let status = self.process.end();
                if status.is_some_and(was_told_to_stop) {
                    self.wait_for_own_signal();
                }
                let how = status
                    .map_or("it closed a pipe or stopped reading".to_owned(), |status| {
                        status.to_string()
                    });
                return Err(Fault::Other(format!("ended during `{command}` ({how})")));
            }
            if self.unread.len() > MAX_RESPONSE_BYTES {
                return Err(Fault::Other(format!("flooded its output after `{command}`")));
            }
            let Some(left) =
                timeout.checked_sub(started.elapsed()).filter(|_| !self.halt.is_raised())
            else {
                return Err(Fault::Timeout(format!(
                    "did not answer `{command}` within {timeout:.1?}"
                )));
            };
            is_open = self.process.read(&mut self.unread, left.min(Halt::PATIENCE)).is_ok();
        }
    }
}

/// The first whole response in `output`, and where it ends. Lines before it, such as a banner, are skipped.
fn response(output: &[u8]) -> Option<(usize, Result<String, String>)> {
    let (mut start, mut end) = (None, 0);
    for line in output.split_inclusive(|&byte| byte == b'\n') {
        match (start, line.trim_ascii()) {
            (None, [b'=', b'=', ..] | [b'?', b'?', ..]) => {}
            (None, [b'=' | b'?', ..]) => start = Some(end),
            (Some(start), []) if line.ends_with(b"\n") => {
                let (&sign, text) = output[start..end].trim_ascii().split_first()?;
                let text = String::from_utf8_lossy(text.trim_ascii()).into_owned();
                return Some((end + line.len(), if sign == b'=' { Ok(text) } else { Err(text) }));
            }
            _ => {}
        }
        end += line.len();
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn responses_are_read_in_any_dialect_but_only_when_whole() {
        assert_eq!(response(b"=A9\n\n= next"), Some((5, Ok("A9".into()))));
        assert_eq!(
            response(b"\n== Hi =\r\n\r\n= a\r\nb \r\n\r\n"),
            Some((23, Ok("a\r\nb".into())))
        );
        assert_eq!(response(b"? illegal move\n\n"), Some((16, Err("illegal move".into()))));
        assert_eq!(response(b"= D4\n"), None);
    }
}
