//! The commands, and how each reads its arguments and words its answer.

use std::str::FromStr;
use std::time::Duration;

use super::Engine;
use super::analysis::Analysis;
use super::engine::refusal;
use crate::error::Result;
use crate::games::{Board, Color, GameName, Move, Rules, Size, Status};
use crate::play::TimeControl;

/// An `Error::Input` is a failure response, and any other error ends the session.
type Command = fn(&mut Engine, &[&str]) -> Result<String>;

const COMMANDS: &[(&str, Command)] = &[
    ("protocol_version", |_, _| Ok("2".into())),
    ("name", |_, _| Ok("gridrace".into())),
    ("version", |_, _| Ok(env!("CARGO_PKG_VERSION").into())),
    ("known_command", |engine, words| {
        Ok(find(&argument::<String>(words, 0)?, engine).is_some().to_string())
    }),
    ("list_commands", |engine, _| {
        Ok(commands(engine).map(|(name, _)| *name).collect::<Vec<_>>().join("\n"))
    }),
    ("quit", |_, _| Ok(String::new())),
    ("boardsize", |engine, words| done(engine.start(size(words)?))),
    ("clear_board", |engine, _| done(engine.start(engine.board.rules().size))),
    ("komi", |engine, words| {
        done(engine.set_komi(number(words, 0, -Rules::MAX_KOMI, Rules::MAX_KOMI)?))
    }),
    ("play", play),
    ("genmove", |engine, words| Ok(engine.genmove(argument(words, 0)?)?.0)),
    ("undo", |engine, _| done(engine.undo())),
    ("time_settings", time_settings),
    ("time_left", |engine, words| {
        engine.set_time_left(argument(words, 0)?, seconds(words, 1)?, argument(words, 2)?);
        Ok(String::new())
    }),
    ("loadsgf", loadsgf),
    ("showboard", |engine, _| Ok(format!("\n{}", engine.board))),
    ("final_score", |engine, _| engine.board.result_text().ok_or_else(|| refusal("cannot score"))),
    ("final_status_list", final_status_list),
    ("all_legal", |engine, words| {
        Ok(engine.board.rules().move_list(
            engine
                .board
                .legal_moves(argument(words, 0)?)
                .into_iter()
                .filter(|&mv| mv != Move::Pass),
        ))
    }),
    ("list_stones", |engine, words| {
        Ok(engine.board.rules().move_list(engine.board.stones(argument(words, 0)?)))
    }),
    ("lz-analyze", |engine, words| analyse(engine, words, false)),
    ("lz-genmove_analyze", |engine, words| analyse(engine, words, true)),
    ("gogui-rules_game_id", |engine, _| Ok(format!("{:?}", engine.board.rules().game))),
    ("gogui-rules_board_size", |engine, _| Ok(engine.board.rules().size.rows().to_string())),
    ("gogui-rules_board", |engine, _| Ok(gogui_board(&engine.board))),
    ("gogui-rules_side_to_move", |engine, _| Ok(["black", "white"][engine.board.to_move()].into())),
    ("gogui-rules_legal_moves", |Engine { board, .. }, _| {
        Ok(board.rules().move_list(
            board.legal_moves(board.to_move()).into_iter().filter(|_| board.outcome().is_none()),
        ))
    }),
    ("gogui-rules_captured_count", |Engine { board, .. }, _| {
        Ok(format!("{} {}", board.captured_by(Color::White), board.captured_by(Color::Black)))
    }),
    ("gogui-rules_final_result", |Engine { board, .. }, _| {
        Ok(board.outcome().and(board.result_text()).unwrap_or_else(|| "unknown".into()))
    }),
];

const GO_COMMANDS: &[(&str, Command)] = &[
    ("fixed_handicap", fixed_handicap),
    ("place_free_handicap", |engine, words| {
        let stones = engine.place_free_handicap(argument(words, 0)?)?;
        Ok(engine.board.rules().move_list(stones))
    }),
    ("set_free_handicap", |engine, words| {
        let stones =
            (0..words.len()).map(|index| argument(words, index)).collect::<Result<Vec<_>>>()?;
        done(engine.set_handicap(&stones))
    }),
];

fn commands(engine: &Engine) -> impl Iterator<Item = &'static (&'static str, Command)> + use<> {
    COMMANDS.iter().chain(if engine.board.rules().game == GameName::Go { GO_COMMANDS } else { &[] })
}

pub fn find(name: &str, engine: &Engine) -> Option<Command> {
    commands(engine)
        .find(|(known, _)| known.eq_ignore_ascii_case(name))
        .map(|&(_, command)| command)
}

fn done(result: Result<()>) -> Result<String> {
    result.map(|()| String::new())
}

fn argument<T: FromStr>(words: &[&str], index: usize) -> Result<T> {
    words.get(index).and_then(|word| word.parse().ok()).ok_or_else(|| refusal("syntax error"))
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
fn size(words: &[&str]) -> Result<Size> {
    let size = match words {
        [columns, rows] => format!("{rows}x{columns}"),
        _ => argument(words, 0)?,
    };
    size.parse().map_err(|_| refusal("unacceptable size"))
}

fn play(engine: &mut Engine, words: &[&str]) -> Result<String> {
    let mv = engine
        .board
        .parse_move(&argument::<String>(words, 1)?)
        .map_err(|_| refusal("syntax error"))?;
    done(engine.board.play(argument(words, 0)?, mv).map_err(|_| refusal("illegal move")))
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
    Ok(engine.board.rules().move_list(engine.board.stones_with_status(status)))
}

fn fixed_handicap(engine: &mut Engine, words: &[&str]) -> Result<String> {
    let stones = engine
        .board
        .rules()
        .handicap_stones(argument(words, 0)?)
        .ok_or_else(|| refusal("invalid number of stones"))?;
    engine.set_handicap(&stones).map(|()| engine.board.rules().move_list(stones))
}

fn analyse(engine: &mut Engine, words: &[&str], plays: bool) -> Result<String> {
    engine.analysis = Some(Analysis::new(words, engine.board.to_move(), plays)?);
    Ok(String::new())
}

fn gogui_board(board: &Board) -> String {
    (0..board.rules().size.rows())
        .rev()
        .map(|row| format!("\n{}", board.row_text(row).replace(' ', "")))
        .collect()
}
