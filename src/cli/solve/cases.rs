//! The lines that `solve` reads. All are checked before any is solved.
//!
//! A line may end with an answer, which is ignored, so test sets and earlier output read as they are.

use crate::common::Result;
use crate::common::config::Input;
use crate::engine::games::{Board, GameName, Rules};
use crate::engine::search::astar::Puzzle;
use crate::engine::search::minimax::{Bitboard, MAX_OPEN_POINTS, open_points};

const MAX_CASES: usize = 100_000;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Subject {
    Connect4,
    Puzzle,
    Nogo,
    Hex,
}

/// A case, with the text that its answer is printed after.
type Case<T> = Result<(String, T), String>;

pub fn read<T>(input: &Input, parse: impl Fn(&[&str]) -> Case<T>) -> Result<Vec<(String, T)>> {
    let mut cases = Vec::new();
    let text = input.text()?.replace("\r\n", "\n");
    for (number, line) in (1..).zip(text.split(['\n', '\r'])) {
        let fault = |cause| input.fault_at(number, cause);
        let words = line
            .split('#')
            .next()
            .unwrap_or_default()
            .split(|c: char| c.is_whitespace() || ",;\"".contains(c));
        let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
        if cases.len() == MAX_CASES && !words.is_empty() {
            return Err(fault(format!("the limit is {MAX_CASES} cases")));
        } else if !words.is_empty() {
            cases.push(parse(&words).map_err(fault)?);
        }
    }
    Ok(cases)
}

/// `-` is the empty board.
pub fn connect4(words: &[&str]) -> Case<Bitboard> {
    let columns = match words {
        [columns] => columns,
        [columns, score] if matches!(score.parse::<i8>(), Ok(-21..=21)) => columns,
        _ => return Err("write the columns with nothing between them, as in 4453; a title or a comment begins with #".into()),
    };
    let mut grid = Bitboard::default();
    for (number, digit) in (1..).zip(columns.chars().filter(|_| *columns != "-")) {
        let Some(column @ 1..=7) = digit.to_digit(10) else {
            return Err(format!(
                "move {number} is `{digit}`, and the columns are 1 to 7; a title or a comment begins with #"
            ));
        };
        let cell = grid.moves().find(|cell| cell & Bitboard::column(column as usize - 1) != 0);
        let cause =
            if grid.is_lost() { "comes after the game is won" } else { "is in a full column" };
        grid = grid.after(cell.ok_or_else(|| format!("move {number} {cause}"))?);
    }
    Ok((columns.to_string(), grid))
}

pub fn puzzle(words: &[&str]) -> Case<Puzzle> {
    let number = |word: &&str| {
        word.parse()
            .map_err(|_| format!("`{word:.20}` is not a tile; a title or a comment begins with #"))
    };
    let numbers: Vec<u8> = words.iter().map(number).collect::<Result<_, _>>()?;
    let Some((&tiles, [] | [_])) = numbers.split_first_chunk() else {
        return Err(format!(
            "a puzzle has 16 tiles, with 0 for the blank, and this line has {}",
            numbers.len()
        ));
    };
    Puzzle::new(tiles).map(|puzzle| (puzzle.to_string(), puzzle))
}

pub fn stones(game: GameName, words: &[&str]) -> Case<Board> {
    let is_an_answer =
        |word: &&&str| ["first", "second"].iter().any(|answer| word.eq_ignore_ascii_case(answer));
    let end = words.len() - usize::from(words[1..].last().filter(is_an_answer).is_some());
    let size =
        words[0].parse().map_err(|cause| format!("{cause}; a title or a comment begins with #"))?;
    let rules = Rules::new(game, size);
    let moves = rules.parse_game(&words[1..end].join(" ")).map_err(|cause| cause.to_string())?;
    let board = Board::replay(rules, &moves).map_err(|cause| cause.to_string())?;
    match open_points(&board) {
        ..=MAX_OPEN_POINTS => Ok((
            format!("{}x{} {}", size.rows(), size.columns(), rules.game_text(&moves))
                .trim_end()
                .into(),
            board,
        )),
        open => {
            Err(format!("{open} points can still be played, and the limit is {MAX_OPEN_POINTS}"))
        }
    }
}
