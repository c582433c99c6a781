//! What each command does.

use std::str::FromStr;

use crate::error::{Error, Result};
use crate::games::{Board, Color, Outcome, Rules, Size, move_list};
use crate::play::{Player, Station};

pub struct Engine<'a> {
    board: Board,
    player: Player,
    station: &'a Station<'a>,
}

/// An [`Error::Input`] is a failure response, and any other error ends the session.
type Command = fn(&mut Engine, &[&str]) -> Result<String>;

const COMMANDS: &[(&str, Command)] = &[
    ("protocol_version", |_, _| Ok("2".into())),
    ("name", |_, _| Ok("gridrace".into())),
    ("version", |_, _| Ok(env!("CARGO_PKG_VERSION").into())),
    ("known_command", |_, words| Ok(find(&argument::<String>(words, 0)?).is_some().to_string())),
    ("list_commands", |_, _| {
        Ok(COMMANDS.iter().map(|(name, _)| *name).collect::<Vec<_>>().join("\n"))
    }),
    ("quit", |_, _| Ok(String::new())),
    ("boardsize", |engine, words| engine.boardsize(words)),
    ("clear_board", |engine, _| engine.start(engine.board.rules())),
    ("komi", |_, words| argument::<f64>(words, 0).map(|_| String::new())),
    ("play", |engine, words| engine.play(words)),
    ("genmove", |engine, words| engine.genmove(argument(words, 0)?)),
    ("undo", |engine, _| {
        engine.board.undo().map(|_| String::new()).ok_or_else(|| refusal("cannot undo"))
    }),
    ("showboard", |engine, _| Ok(format!("\n{}", engine.board))),
    ("final_score", |engine, _| engine.final_score()),
    ("all_legal", |engine, words| Ok(move_list(engine.board.legal_moves(argument(words, 0)?)))),
    ("list_stones", |engine, words| Ok(move_list(engine.board.stones(argument(words, 0)?)))),
];

fn find(name: &str) -> Option<Command> {
    COMMANDS.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|&(_, command)| command)
}

fn refusal(text: &str) -> Error {
    Error::Input(text.into())
}

fn argument<T: FromStr>(words: &[&str], index: usize) -> Result<T> {
    words.get(index).and_then(|word| word.parse().ok()).ok_or_else(|| refusal("syntax error"))
}

impl<'a> Engine<'a> {
    pub fn new(rules: Rules, player: Player, station: &'a Station<'a>) -> Self {
        Self { board: Board::new(rules), player, station }
    }

    pub(super) fn execute(&mut self, name: &str, arguments: &[&str]) -> Result<String> {
        find(name).ok_or_else(|| refusal("unknown command"))?(self, arguments)
    }

    fn start(&mut self, rules: Rules) -> Result<String> {
        self.board = Board::new(rules);
        self.player.forget();
        Ok(String::new())
    }

    /// Takes `9` or `3x5`, or columns then rows as Sabaki and KataGo have it.
    fn boardsize(&mut self, words: &[&str]) -> Result<String> {
        let size = match words {
            [columns, rows] => format!("{rows}x{columns}"),
            _ => argument(words, 0)?,
        };
        let size: Size = size.parse().map_err(|_| refusal("unacceptable size"))?;
        self.start(Rules { size, ..self.board.rules() })
    }

    fn play(&mut self, words: &[&str]) -> Result<String> {
        let played = self.board.play(argument(words, 0)?, argument(words, 1)?);
        played.map(|()| String::new()).map_err(|_| refusal("illegal move"))
    }

    fn genmove(&mut self, color: Color) -> Result<String> {
        let Some(choice) = self.player.choose_at(self.station, &self.board, color)? else {
            return Ok("resign".into());
        };
        self.board.play(color, choice.chosen)?;
        Ok(choice.chosen.to_string())
    }

    fn final_score(&self) -> Result<String> {
        Ok(match self.board.outcome().ok_or_else(|| refusal("cannot score"))? {
            Outcome::Win(Color::Black) => "B+",
            Outcome::Win(Color::White) => "W+",
            Outcome::Draw => "0",
        }
        .into())
    }
}
