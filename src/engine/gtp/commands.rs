//! The commands, and how each reads its arguments and words its answer.

use std::time::Duration;

use super::analysis_request::Analysis;
use super::arguments::{argument, refusal};
use super::engine::{Command, Engine};
use super::{extensions, gogui};
use crate::common::Result;
use crate::engine::games::{MAX_KOMI, Move, Size, Status};
use crate::engine::play::TimeControl;

/// Lizzie takes every engine but KataGo for Leela Zero, and wants the first word to be 0.15 or later.
/// So that is the version of Leela Zero whose analysis commands these follow.
const VERSION: &str = concat!("0.17.0 (gridrace ", env!("CARGO_PKG_VERSION"), ")");

const COMMANDS: &[(&str, Command)] = &[
    ("protocol_version", |_, _| Ok("2".into())),
    ("name", |_, _| Ok("gridrace".into())),
    ("version", |_, _| Ok(VERSION.into())),
    ("known_command", |engine, words| {
        Ok(find(&argument::<String>(words, 0)?, engine).is_some().to_string())
    }),
    ("list_commands", |engine, _| {
        Ok(commands(engine).map(|(name, _)| *name).collect::<Vec<_>>().join("\n"))
    }),
    ("quit", |_, _| Ok(String::new())),
    ("boardsize", |engine, words| done(engine.start(size(engine, words)?))),
    ("clear_board", |engine, _| done(engine.start(engine.board.rules().size))),
    ("komi", |engine, words| done(engine.set_komi(number(words, 0, -MAX_KOMI, MAX_KOMI)?))),
    ("play", play),
    ("genmove", |engine, words| Ok(engine.genmove(argument(words, 0)?, &[])?.0)),
    ("undo", |engine, _| done(engine.undo())),
    ("time_settings", time_settings),
    ("time_left", |engine, words| {
        engine.set_time_left(argument(words, 0)?, seconds(words, 1)?, argument(words, 2)?);
        Ok(String::new())
    }),
    ("loadsgf", loadsgf),
    ("showboard", |engine, _| Ok(format!("\n{}", engine.board))),
    ("final_score", |engine, _| engine.board.final_score().ok_or_else(|| refusal("cannot score"))),
    ("final_status_list", final_status_list),
    ("all_legal", |engine, words| {
        let moves = engine.board.legal_moves(argument(words, 0)?).into_iter();
        list(engine, moves.filter(|&mv| mv != Move::Pass))
    }),
    ("list_stones", |engine, words| list(engine, engine.board.stones(argument(words, 0)?))),
    ("lz-analyze", |engine, words| analyse(engine, words, false)),
    ("lz-genmove_analyze", |engine, words| analyse(engine, words, true)),
];

const GO_COMMANDS: &[(&str, Command)] = &[
    ("fixed_handicap", fixed_handicap),
    ("place_free_handicap", |engine, words| {
        let stones = engine.place_free_handicap(argument(words, 0)?)?;
        list(engine, stones)
    }),
    ("set_free_handicap", |engine, words| {
        let stones =
            (0..words.len()).map(|index| argument(words, index)).collect::<Result<Vec<_>>>()?;
        done(engine.set_handicap(&stones))
    }),
];

fn commands(engine: &Engine) -> impl Iterator<Item = &'static (&'static str, Command)> + use<> {
    COMMANDS
        .iter()
        .chain(gogui::COMMANDS)
        .chain(extensions::COMMANDS)
        .chain(if engine.board.rules().game.about().is_counted { GO_COMMANDS } else { &[] })
}

pub fn find(name: &str, engine: &Engine) -> Option<Command> {
    commands(engine)
        .find(|(known, _)| known.eq_ignore_ascii_case(name))
        .map(|&(_, command)| command)
}

fn done(result: Result<()>) -> Result<String> {
    result.map(|()| String::new())
}

fn list(engine: &Engine, moves: impl IntoIterator<Item = Move>) -> Result<String> {
    Ok(engine.board.rules().move_list(moves))
}

fn number(words: &[&str], index: usize, least: f64, most: f64) -> Result<f64> {
    Some(argument(words, index)?)
        .filter(|number| (least..=most).contains(number))
        .ok_or_else(|| refusal("syntax error"))
}

/// Some controllers send fractions, or a time that has gone below zero.
fn seconds(words: &[&str], index: usize) -> Result<Duration> {
    Ok(Duration::from_secs_f64(number(words, index, -1e10, 1e10)?.max(0.0)))
}

/// `9` or `3x5`, or columns then rows as Sabaki and KataGo have it.
fn size(engine: &Engine, words: &[&str]) -> Result<Size> {
    let current = engine.board.rules().size;
    let size = match words {
        // GoGui names a rectangle by its width alone.
        [width] if engine.has_told_gogui_the_size && width.parse() == Ok(current.columns()) => {
            return Ok(current);
        }
        [columns, rows] => format!("{rows}x{columns}"),
        _ => argument(words, 0)?,
    };
    size.parse().map_err(|_| refusal("unacceptable size"))
}

fn play(engine: &mut Engine, words: &[&str]) -> Result<String> {
    let (color, word) = (argument(words, 0)?, argument::<String>(words, 1)?);
    if engine.board.rules().grid().leaves_the_board_alone(&word) {
        return Ok(String::new());
    }
    let mv = engine.board.parse_move(&word).map_err(|_| refusal("syntax error"))?;
    done(engine.board.play(color, mv).map_err(|_| refusal("illegal move")))
}

fn time_settings(engine: &mut Engine, words: &[&str]) -> Result<String> {
    let control = TimeControl {
        main: seconds(words, 0)?,
        period: seconds(words, 1)?,
        stones: argument(words, 2)?,
    };
    // A period with no stones is the protocol's way to say that there is no limit.
    let is_unlimited = control.stones == 0 && (!control.period.is_zero() || control.main.is_zero());
    engine.set_time_control(Some(control).filter(|_| !is_unlimited));
    Ok(String::new())
}

/// The position is the one before the move whose number is given, or else the last.
fn loadsgf(engine: &mut Engine, words: &[&str]) -> Result<String> {
    let (name, moves) = match words.split_last() {
        Some((last, name @ [_, ..])) if last.parse::<usize>().is_ok() => {
            (name, argument::<usize>(words, name.len())?.saturating_sub(1))
        }
        Some(_) => (words, usize::MAX),
        None => return Err(refusal("syntax error")),
    };
    done(
        engine
            .load(name.join(" ").as_ref(), moves)
            .map_err(|cause| refusal(&format!("cannot load file: {cause}"))),
    )
}

fn final_status_list(engine: &mut Engine, words: &[&str]) -> Result<String> {
    let status = match argument::<String>(words, 0)?.to_lowercase().as_str() {
        "alive" => Status::Alive,
        "dead" => Status::Dead,
        "seki" => Status::Seki,
        _ => return Err(refusal("syntax error")),
    };
    list(engine, engine.board.stones_with_status(status))
}

fn fixed_handicap(engine: &mut Engine, words: &[&str]) -> Result<String> {
    let stones = engine
        .board
        .rules()
        .handicap_stones(argument(words, 0)?)
        .ok_or_else(|| refusal("invalid number of stones"))?;
    engine.set_handicap(&stones).and_then(|()| list(engine, stones))
}

fn analyse(engine: &mut Engine, words: &[&str], plays: bool) -> Result<String> {
    // A response that has begun to stream can no longer be a refusal.
    engine.check_fit()?;
    engine.analysis = Some(Analysis::new(words, &engine.board, plays)?);
    Ok(String::new())
}
