//! From an SGF file to records.

use std::borrow::Cow;
use std::collections::HashMap;

use encoding_rs::{Encoding, UTF_8};

use super::record::{Action, Record};
use super::syntax::{GameTree, Property, SyntaxFault, next_game, split_at_roots};
use crate::common::config::Input;
use crate::common::{Error, Result};
use crate::engine::games::{Color, Grid, MAX_KOMI, Move, Size};

/// Many times the longest game.
const MAX_STEPS: usize = 5000;
/// In all the variations of a file, each counted from the root.
const MAX_PROPERTIES: usize = 10_000_000;
/// The moves and setup stones of a file, counted in the same way. One short rectangle stands for hundreds.
const MAX_POINTS: usize = 10_000_000;

pub const NOT_SGF: &str = "this is not SGF, in which a game begins with `(;`";

/// The main line of every game in a file. There is at least one.
pub fn read(file: &Input) -> Result<Vec<Record>> {
    read_lines(file, 1, None)
}

/// The same, with one size for a record of any game that names none.
pub fn read_with_default_size(file: &Input, size: &str) -> Result<Vec<Record>> {
    read_lines(file, 1, Some(size))
}

/// Every variation of every game, each from the root.
pub fn read_variations(file: &Input) -> Result<Vec<Record>> {
    read_lines(file, usize::MAX, None)
}

/// Calls `take` with the main line of each game, or with why it cannot be read, until that returns false.
/// One game's fault does not hide the games after it.
pub fn read_each(bytes: &[u8], mut take: impl FnMut(Result<Record, String>) -> bool) {
    let (text, encoding) = decode(bytes);
    for part in split_at_roots(&text) {
        let mut offset = 0;
        while let Some(tree) = next_sound_game(part, &mut offset, encoding).transpose() {
            let read = tree.and_then(|tree| {
                record(&tree.variations().next().unwrap_or_default(), None, &mut 0)
            });
            if !take(read.map_err(|(_, cause)| cause)) {
                return;
            }
        }
    }
}

fn read_lines(
    file: &Input,
    variations_a_game: usize,
    default_size: Option<&str>,
) -> Result<Vec<Record>> {
    let (text, encoding) = decode(&file.bytes);
    let located = |(offset, cause): SyntaxFault| {
        let before = &text[..offset];
        let (line, column) = (
            1 + before.matches('\n').count(),
            1 + before.chars().rev().take_while(|&c| c != '\n').count(),
        );
        Error::Input(format!("{}:{line}:{column}: {cause}", file.path.display()))
    };
    let (mut records, mut offset, mut count, mut points) = (Vec::new(), 0, 0, 0);
    while let Some(tree) = next_sound_game(&text, &mut offset, encoding).map_err(located)? {
        for properties in tree.variations().take(variations_a_game) {
            count += properties.len();
            if count > MAX_PROPERTIES {
                return Err(located((
                    offset,
                    format!("the limit is {MAX_PROPERTIES} properties in all variations"),
                )));
            }
            records.push(record(&properties, default_size, &mut points).map_err(located)?);
        }
    }
    if records.is_empty() {
        return Err(located((0, NOT_SGF.into())));
    }
    Ok(records)
}

fn decode(bytes: &[u8]) -> (Cow<'_, str>, &'static Encoding) {
    let (text, encoding, _) = declared_charset(bytes).unwrap_or(UTF_8).decode(bytes);
    (text, encoding)
}

/// As [`next_game`], but it refuses a game whose charset is unknown and may have changed its syntax: there, a `\`
/// that is half of a character would join a comment to the next move. A fault moves `offset` to the end.
fn next_sound_game<'a>(
    text: &'a str,
    offset: &mut usize,
    encoding: &'static Encoding,
) -> Result<Option<GameTree<'a>>, SyntaxFault> {
    let start = *offset;
    let tree = next_game(text, offset).inspect_err(|_| *offset = text.len());
    let game = &text[start..*offset];
    // Any bytes decode in a charset such as Latin-1, which another game of the file may have named.
    let is_unknown = game.contains(char::REPLACEMENT_CHARACTER)
        || (encoding.is_single_byte() && declared_charset(game.as_bytes()) != Some(encoding));
    let follows_a_character =
        |&(at, _): &(usize, _)| game[..at].ends_with(|character: char| !character.is_ascii());
    let advice = "the game's charset is unknown; convert the file to UTF-8, or name the charset as in CA[Shift_JIS]";
    match (tree, game.match_indices('\\').find(follows_a_character)) {
        (Ok(_), Some((at, _))) if is_unknown => {
            Err((start + at, format!("this `\\` may be half of a character, and {advice}")))
        }
        (Err((at, cause)), _) if is_unknown && !game.is_ascii() => {
            Err((at, format!("{cause}, and {advice}")))
        }
        (tree, _) => tree,
    }
}

/// SGF names its charset inside the text. It must be found first, since in some charsets the second
/// byte of a character can be `]` or `\`.
fn declared_charset(bytes: &[u8]) -> Option<&'static Encoding> {
    let label = &bytes[bytes.windows(3).position(|window| window == b"CA[")? + 3..];
    Encoding::for_label(label.split(|&byte| byte == b']').next()?)
}

/// `points` counts those of the whole file.
fn record(
    properties: &[&Property],
    default_size: Option<&str>,
    points: &mut usize,
) -> Result<Record, SyntaxFault> {
    let find = |name| properties.iter().find(|property| property.name == name);
    let is_hex = find("GM").is_some_and(|game| game.value.trim() == "11");
    let (offset, size) = find("SZ")
        .map_or((0, default_size.unwrap_or(if is_hex { "11" } else { "19" })), |size| {
            (size.offset, size.value)
        });
    let size = size.rsplitn(2, ':').collect::<Vec<_>>().join("x").parse::<Size>();
    let record = Record {
        grid: if is_hex { Grid::Hexagonal } else { Grid::Square },
        start: find("GM").filter(|game| game.value.trim() == "0").map(|_| Default::default()),
        ..Record::new(size.map_err(|cause| (offset, format!("SZ: {:.100}", cause.to_string())))?)
    };
    let mut draft = Draft { record, steps: Vec::new(), latest: HashMap::new() };
    for property in properties {
        let located = |cause| {
            (property.offset, format!("{}[{:.20}]: {cause}", property.name, property.value))
        };
        *points += draft.add(property).map_err(located)?;
        if draft.steps.len() > MAX_STEPS {
            return Err(located(format!("the limit is {MAX_STEPS} moves and setup stones a game")));
        } else if *points > MAX_POINTS {
            return Err(located(format!(
                "the limit is {MAX_POINTS} moves and setup stones in all variations"
            )));
        }
    }
    Ok(Record { steps: draft.steps.into_iter().flatten().collect(), ..draft.record })
}

/// A record that is being read.
struct Draft {
    record: Record,
    /// A setup stone that a later one replaces leaves a gap.
    steps: Vec<Option<Action>>,
    /// For each point, its latest step.
    latest: HashMap<Move, usize>,
}

impl Draft {
    /// Returns the number of points that the property names.
    fn add(&mut self, property: &Property) -> Result<usize, String> {
        let (record, value) = (&mut self.record, property.value.trim());
        let color = if property.name.ends_with('B') { Color::Black } else { Color::White };
        match property.name.as_str() {
            "GM" if !["0", "1", "11"].contains(&value) => {
                return Err("this is not a record of Go, NoGo or Hex".into());
            }
            "KM" if !value.is_empty() => {
                let komi = value
                    .replace(',', ".")
                    .parse()
                    .ok()
                    .filter(|komi: &f64| komi.abs() <= MAX_KOMI);
                record.komi = Some(komi.ok_or("this is not a komi such as 7.5")?);
            }
            "AP" => record.is_from_fox |= value.starts_with("foxwq"),
            "PB" | "PW" => record.names[color] = Some(property.text()),
            "RU" => record.rules = Some(property.text()),
            "RE" => record.result = Some(property.text()),
            "GC" => record.comment = Some(property.text()),
            // Old files number the sides.
            "PL" => record.to_move = value.replace('1', "B").replace('2', "W").parse().ok(),
            "B" | "W" if record.grid.leaves_the_board_alone(value) => {}
            "B" | "W" => {
                let is_pass = record.grid == Grid::Square && matches!(value, "" | "tt");
                let mv = if is_pass { Move::Pass } else { self.points(value)?[0] };
                self.record.to_move = None;
                self.push(mv, Some(Action { color, mv, is_setup: false }));
                return Ok(1);
            }
            "AB" | "AW" | "AE" if !value.is_empty() => {
                let points = self.points(value)?;
                if let Some(start) = &mut self.record.start {
                    start[color].extend(&points);
                    return Ok(points.len());
                }
                for &mv in &points {
                    let earlier = self.latest.get(&mv).and_then(|&index| self.steps[index].take());
                    if earlier.is_some_and(|step| !step.is_setup) {
                        return Err(
                            "a setup that changes a point already played on is not supported"
                                .into(),
                        );
                    }
                    self.push(
                        mv,
                        (property.name != "AE").then_some(Action { color, mv, is_setup: true }),
                    );
                }
                return Ok(points.len());
            }
            _ => {}
        }
        Ok(0)
    }

    fn push(&mut self, mv: Move, step: Option<Action>) {
        self.latest.insert(mv, self.steps.len());
        self.steps.push(step);
    }

    fn points(&self, value: &str) -> Result<Vec<Move>, String> {
        if self.record.grid == Grid::Square {
            return points(value, self.record.size);
        }
        let cell = self.record.grid.parse_move(self.record.size, value);
        cell.map(|cell| vec![cell]).map_err(|_| "this is not a move such as d4".into())
    }
}

/// A point such as `pd`, or a rectangle such as `aa:cd`.
fn points(value: &str, size: Size) -> Result<Vec<Move>, String> {
    let point = |letters: &str| match *letters.as_bytes() {
        [column @ b'a'..=b'z', row @ b'a'..=b'z']
            if column - b'a' < size.columns() && row - b'a' < size.rows() =>
        {
            Ok((size.rows() - 1 - (row - b'a'), column - b'a'))
        }
        _ => Err(format!("this is not a point of a board of size {size}")),
    };
    let (first, last) = value.split_once(':').unwrap_or((value, value));
    Ok(Move::between(point(first)?, point(last)?).collect())
}
