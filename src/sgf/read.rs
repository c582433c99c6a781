//! From an SGF file to records.

use encoding_rs::{Encoding, UTF_8};

use super::syntax::{Fault, Property, next_game};
use super::{Record, Step};
use crate::config::Input;
use crate::error::{Error, Result};
use crate::games::{Color, GameName, Move, Rules, Size};

/// Many times the longest game.
const MAX_STEPS: usize = 5000;
/// In all the variations of a file, each counted from the root.
const MAX_PROPERTIES: usize = 10_000_000;

/// The main line of every game in a file. There is at least one.
pub fn read(file: &Input) -> Result<Vec<Record>> {
    read_lines(file, 1)
}

/// Every variation of every game, each from the root.
pub fn read_variations(file: &Input) -> Result<Vec<Record>> {
    read_lines(file, usize::MAX)
}

fn read_lines(file: &Input, variations_a_game: usize) -> Result<Vec<Record>> {
    let (text, ..) = declared_charset(&file.bytes).unwrap_or(UTF_8).decode(&file.bytes);
    let located = |(offset, cause): Fault| {
        let before = &text[..offset];
        let (line, column) = (
            1 + before.matches('\n').count(),
            1 + before.chars().rev().take_while(|&c| c != '\n').count(),
        );
        Error::Input(format!("{}:{line}:{column}: {cause}", file.path.display()))
    };
    let (mut records, mut offset, mut count) = (Vec::new(), 0, 0);
    while let Some(tree) = next_game(&text, &mut offset).map_err(located)? {
        for properties in tree.variations().take(variations_a_game) {
            count += properties.len();
            if count > MAX_PROPERTIES {
                return Err(located((
                    offset,
                    format!("the limit is {MAX_PROPERTIES} properties in all variations"),
                )));
            }
            records.push(record(&properties).map_err(located)?);
        }
    }
    if records.is_empty() {
        return Err(located((0, "this is not SGF, in which a game begins with `(;`".into())));
    }
    Ok(records)
}

/// SGF names its charset inside the text. It must be found first, since in some charsets the second
/// byte of a character can be `]` or `\`.
fn declared_charset(bytes: &[u8]) -> Option<&'static Encoding> {
    let label = &bytes[bytes.windows(3).position(|window| window == b"CA[")? + 3..];
    Encoding::for_label(label.split(|&byte| byte == b']').next()?)
}

fn record(properties: &[&Property]) -> Result<Record, Fault> {
    let size = properties.iter().find(|property| property.name == "SZ");
    let (offset, size) = size.map_or((0, "19"), |size| (size.offset, size.value));
    let size = size.rsplit(':').collect::<Vec<_>>().join("x").parse::<Size>();
    let mut record = Record::new(size.map_err(|cause| (offset, format!("SZ: {cause}")))?);
    for property in properties {
        add(&mut record, property).map_err(|cause| {
            (property.offset, format!("{}[{:.20}]: {cause}", property.name, property.value))
        })?;
    }
    Ok(record)
}

fn add(record: &mut Record, property: &Property) -> Result<(), String> {
    let value = property.value.trim();
    let color = if property.name.ends_with('B') { Color::Black } else { Color::White };
    match property.name.as_str() {
        "GM" if value == "11" => record.is_hex = true,
        "GM" if value != "1" => return Err("this is not a record of Go, NoGo or Hex".into()),
        "B" | "W" | "AB" | "AW" if record.is_hex && !value.eq_ignore_ascii_case("resign") => {
            let mv = Rules::new(GameName::Hex, record.size)
                .parse_move(value)
                .map_err(|cause| cause.to_string())?;
            record.steps.push(Step { color, mv, is_setup: property.name.starts_with('A') });
        }
        "B" | "W" if record.is_hex => {}
        "KM" if !value.is_empty() => {
            let komi = value
                .replace(',', ".")
                .parse()
                .ok()
                .filter(|komi: &f64| komi.abs() <= Rules::MAX_KOMI);
            record.komi = Some(komi.ok_or("this is not a komi such as 7.5")?);
        }
        "PB" | "PW" => record.names[color] = Some(property.text()),
        "RU" => record.rules = Some(property.text()),
        "RE" => record.result = Some(property.text()),
        "GC" => record.comment = Some(property.text()),
        "PL" => record.first_to_move = value.parse().ok(),
        "B" | "W" => {
            let mv = if matches!(value, "" | "tt") {
                Move::Pass
            } else {
                points(value, record.size)?[0]
            };
            record.steps.push(Step { color, mv, is_setup: false });
        }
        "AB" | "AW" | "AE" if !value.is_empty() => {
            for mv in points(value, record.size)? {
                if record.moves().any(|step| step.mv == mv) {
                    return Err(
                        "a setup that changes a point already played on is not supported".into()
                    );
                }
                record.steps.retain(|step| step.mv != mv);
                record.steps.extend((property.name != "AE").then_some(Step {
                    color,
                    mv,
                    is_setup: true,
                }));
            }
        }
        _ => {}
    }
    if record.steps.len() > MAX_STEPS {
        Err(format!("the limit is {MAX_STEPS} moves a game"))
    } else {
        Ok(())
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
    let (first, last) = (point(first)?, point(last)?);
    let between = |a: u8, b: u8| a.min(b)..=a.max(b);
    Ok(between(first.0, last.0)
        .flat_map(|row| between(first.1, last.1).map(move |column| Move::Place { row, column }))
        .collect())
}
