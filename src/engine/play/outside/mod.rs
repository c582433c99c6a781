//! Other programs: players, over GTP, and those that the `launcher` runs once.
//!
//! Beyond the commands that every engine has, only those that it lists are sent, and with no ids:
//! some engines answer each word of a command that they do not know.

mod files;
mod launcher;
mod marks;
mod new_game;
mod pool;
mod process;
mod program;
mod watched_group;

pub use launcher::{Fault, Finished, Launcher};
pub use marks::Mark;
pub use new_game::NewGame;
pub use pool::Engines;
pub use program::{Program, Variant};

use std::collections::BTreeSet;
use std::time::Duration;

use process::{EngineProcess, Tail, wait_for_own_signal, was_told_to_stop};

use super::clock::Clock;
use crate::common::{Halt, Result};
use crate::engine::games::{Board, Color, Move};
use crate::engine::stopwatch::Stopwatch;

/// More than this without an answer is a flood.
const MAX_RESPONSE_BYTES: usize = 1 << 20;
/// What a new process may take beyond its clock for its first move, unless its `timeout` is shorter.
const TIME_TO_LOAD: Duration = Duration::from_secs(60);
/// From `quit` to the kill. A run must stop within two seconds of a signal.
const TIME_TO_QUIT: Duration = Duration::from_secs(1);

/// Why an engine forfeits.
pub enum EngineFault {
    Timeout(String),
    Other(String),
}

impl EngineFault {
    pub fn cause(self) -> String {
        let (Self::Timeout(cause) | Self::Other(cause)) = self;
        cause
    }
}

pub struct Engine {
    program: Program,
    process: EngineProcess,
    halt: Halt,
    unread: Vec<u8>,
    transcript: Tail,
    /// Its answer to `list_commands`.
    commands: String,
    /// Of one on trial, which forfeits when its turn comes.
    failure_to_start: Option<String>,
    has_moved: bool,
    moves_known: usize,
    cpu_counted: Duration,
}

impl Engine {
    fn start(program: &Program, halt: &Halt) -> std::io::Result<Self> {
        Ok(Self {
            program: program.clone(),
            process: EngineProcess::start(program)?,
            halt: halt.clone(),
            unread: Vec::new(),
            transcript: Tail::default(),
            commands: String::new(),
            failure_to_start: None,
            has_moved: false,
            moves_known: 0,
            cpu_counted: Duration::ZERO,
        })
    }

    fn greet(&mut self) -> Result<(), EngineFault> {
        self.commands = self.ask("list_commands", self.program.timeout)?.unwrap_or_default();
        self.process.setup.clone().iter().try_for_each(|command| self.order(command))
    }

    fn new_game(&mut self, game: &NewGame) -> Result<(), EngineFault> {
        (self.transcript, self.moves_known) = (Tail::default(), 0);
        for (command, is_needed) in &game.commands {
            match command.split_once(' ').filter(|_| !is_needed) {
                Some((name, arguments)) => drop(self.offer(name, arguments)?),
                None => self.order(command)?,
            }
        }
        // Starting up is not thinking.
        self.new_cpu_time();
        Ok(())
    }

    /// Tells it the moves that it has not seen, and its time.
    pub fn catch_up(&mut self, board: &Board, clock: Option<&Clock>) -> Result<(), EngineFault> {
        if self.moves_known == 0 && self.failure_to_start.is_none() {
            self.give_handicap(board)?;
        }
        let text = |&(color, mv): &(Color, Move)| (color, board.rules().move_text(mv));
        let unseen: Vec<_> = board.moves()[self.moves_known..].iter().map(text).collect();
        self.tell(&unseen, board.to_move(), clock)
    }

    /// The number of this game's moves that it has been told or has made.
    pub fn moves_known(&self) -> usize {
        self.moves_known
    }

    /// Tells it the moves after those, and the time of the side to move.
    pub fn tell(
        &mut self,
        unseen: &[(Color, String)],
        to_move: Color,
        clock: Option<&Clock>,
    ) -> Result<(), EngineFault> {
        if let Some(cause) = self.failure_to_start.take() {
            return Err(EngineFault::Other(cause));
        }
        for (color, mv) in unseen {
            self.order(&format!("play {} {mv}", color.letter()))?;
        }
        self.moves_known += unseen.len();
        let Some(Clock { left, stones_left, .. }) = clock else { return Ok(()) };
        self.offer("time_left", &format!("{} {} {stones_left}", to_move.letter(), left.as_secs()))
            .map(drop)
    }

    /// Through a handicap command if it takes one, since some engines refuse two moves in a row.
    fn give_handicap(&mut self, board: &Board) -> Result<(), EngineFault> {
        let (stones, rules) = (handicap_of(board), board.rules());
        let is_fixed = rules
            .handicap_stones(stones.len())
            .is_some_and(|fixed| fixed.iter().all(|stone| stones.contains(stone)));
        if stones.len() > 1
            && (self
                .offer("set_free_handicap", &rules.move_list(stones.iter().copied()))?
                .is_some()
                || (is_fixed && self.offer("fixed_handicap", &stones.len().to_string())?.is_some()))
        {
            self.moves_known = stones.len();
        }
        Ok(())
    }

    /// Whether its next move is the first since it started.
    pub fn may_be_loading(&self) -> bool {
        !self.has_moved
    }

    /// In order, if it gives a list that can be read.
    pub fn dead_stones(&mut self, board: &Board) -> Result<Option<Vec<Move>>, EngineFault> {
        if !self.knows("final_status_list") {
            return Ok(None);
        }
        self.catch_up(board, None)?;
        let sorted = |list: String| {
            let stones = list.split_whitespace().map(|word| word.parse().ok());
            stones.collect::<Option<BTreeSet<_>>>().map(Vec::from_iter)
        };
        Ok(self.offer("final_status_list", "dead")?.and_then(sorted))
    }

    /// Its move as `parse` reads it, or `None` if it resigns.
    pub fn genmove<M>(
        &mut self,
        color: Color,
        clock: Option<&Clock>,
        parse: &dyn Fn(&str) -> Option<M>,
    ) -> Result<Option<M>, EngineFault> {
        let command = format!("genmove {}", color.letter());
        let loading =
            if self.has_moved { Duration::ZERO } else { self.program.timeout.min(TIME_TO_LOAD) };
        let answer = self.demand(
            &command,
            clock.map_or(self.program.timeout, |clock| clock.available() + loading),
        )?;
        (self.moves_known, self.has_moved) = (self.moves_known + 1, true);
        match answer.split_whitespace().next().unwrap_or_default() {
            word if word.eq_ignore_ascii_case("resign") => Ok(None),
            word => parse(word).map(Some).ok_or_else(|| {
                EngineFault::Other(format!(
                    "answered `{command}` with {word:.40?}, which is not a move"
                ))
            }),
        }
    }

    /// The answer to a command that it must take.
    pub fn question(&mut self, command: &str) -> Result<String, EngineFault> {
        self.demand(command, self.program.timeout)
    }

    /// The CPU time that it has used since this was last called. Finding it takes longer than a quick move.
    pub fn new_cpu_time(&mut self) -> Duration {
        let total = self.process.cpu_time().max(self.cpu_counted);
        total - std::mem::replace(&mut self.cpu_counted, total)
    }

    /// It is waited for when it is dropped.
    fn quit(&mut self) {
        let _already_gone = self.process.write("quit\n");
        self.process.close(TIME_TO_QUIT);
    }

    /// Ends it, and returns the end of this game's transcript and of its stderr.
    pub fn post_mortem(mut self) -> (String, String) {
        self.process.end();
        self.transcript.push(&self.unread[..self.unread.len().min(1000)]);
        (self.program.hide_env(self.transcript.take()), self.process.stderr.take())
    }

    pub fn knows(&self, name: &str) -> bool {
        self.commands.split_whitespace().any(|known| known == name)
    }

    /// The answer to a command, unless the engine lacks it or refuses it.
    fn offer(&mut self, name: &str, arguments: &str) -> Result<Option<String>, EngineFault> {
        if !self.knows(name) {
            return Ok(None);
        }
        Ok(self.ask(&format!("{name} {arguments}"), self.program.timeout)?.ok())
    }

    fn order(&mut self, command: &str) -> Result<(), EngineFault> {
        self.question(command).map(drop)
    }

    fn demand(&mut self, command: &str, timeout: Duration) -> Result<String, EngineFault> {
        self.ask(command, timeout)?.map_err(|refusal| {
            let refusal = self.program.hide_env(refusal);
            EngineFault::Other(format!("refused `{command}`: {refusal:.200}"))
        })
    }

    /// The text of a success, or of a failure response.
    fn ask(
        &mut self,
        command: &str,
        timeout: Duration,
    ) -> Result<Result<String, String>, EngineFault> {
        let (line, started) = (format!("{command}\n"), Stopwatch::start());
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
                    wait_for_own_signal(|| self.halt.is_raised());
                }
                let how = status
                    .map_or("it closed a pipe or stopped reading".to_owned(), |status| {
                        status.to_string()
                    });
                return Err(EngineFault::Other(format!("ended during `{command}` ({how})")));
            }
            if self.unread.len() > MAX_RESPONSE_BYTES {
                return Err(EngineFault::Other(format!("flooded its output after `{command}`")));
            }
            let Some(left) =
                timeout.checked_sub(started.elapsed()).filter(|_| !self.halt.is_raised())
            else {
                return Err(EngineFault::Timeout(format!(
                    "did not answer `{command}` within {timeout:.1?}"
                )));
            };
            is_open = self.process.read(&mut self.unread, left.min(Halt::PATIENCE)).is_ok();
        }
    }
}

/// Black's leading stones in a game of Go, if White moves next and the sides then take turns.
fn handicap_of(board: &Board) -> Vec<Move> {
    let is_stone = |&&(color, mv): &&(Color, Move)| color == Color::Black && mv != Move::Pass;
    let stones: Vec<_> =
        board.moves().iter().take_while(is_stone).map(|&(_, stone)| stone).collect();
    let turns =
        board.moves()[stones.len()..].iter().map(|&(color, _)| color).chain([board.to_move()]);
    let alternate =
        turns.zip([Color::White, Color::Black].into_iter().cycle()).all(|(turn, due)| turn == due);
    if alternate && board.rules().game.about().is_counted { stones } else { Vec::new() }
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
