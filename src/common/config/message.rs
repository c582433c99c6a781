//! Turns a fault into words that point at a line and suggest what was meant.

use std::path::Path;

use toml::de::{DeTable, DeValue};

use super::table::{join, plain_key, segments};
use crate::common::cut;

/// `message`, with the file, line and column of `offset`, and that line quoted.
pub fn at_offset(file: &Path, text: &str, offset: usize, message: &str) -> String {
    const MOST_QUOTED: usize = 160;
    let before = text.get(..offset).unwrap_or(text);
    let start = before.rfind('\n').map_or(0, |newline| newline + 1);
    let (line, column) = (1 + before.matches('\n').count(), 1 + before[start..].chars().count());
    let place = format!("{}:{line}:{column}: {message}", file.display());
    let written = text[start..].split(['\r', '\n']).next().unwrap_or_default();
    if may_hold_a_secret(written) || may_hold_a_secret(message) {
        return place;
    }
    format!("{place}\n{line:>5} | {}", String::from_iter(written.chars().take(MOST_QUOTED)))
}

/// Whether text names `env`, whose values no message may repeat.
pub fn may_hold_a_secret(text: &str) -> bool {
    text.split(|c: char| !c.is_alphanumeric()).any(|word| word.eq_ignore_ascii_case("env"))
}

/// Where the longest part of `path` that the text has is written.
pub fn offset_of(text: &str, path: &str) -> Option<usize> {
    let root = DeValue::Table(DeTable::parse(text).ok()?.into_inner());
    let (mut value, mut offset) = (&root, None);
    let mut parts = segments(path);
    while let Some(segment) = parts.next() {
        let found = match value {
            DeValue::Table(table) => {
                // A key in quotes may be a path, or in a sweep a list of paths.
                let rest = Vec::from_iter([segment].into_iter().chain(parts.clone())).join(".");
                let is_named = |key: &str| {
                    key == segment
                        || join("", key) == rest
                        || key.split(',').any(|key| join("", key) == rest)
                };
                let entry = table.iter().find(|(key, _)| is_named(&plain_key(key.get_ref())));
                entry.map(|(key, value)| (key.span().start, value))
            }
            DeValue::Array(list) => segment
                .parse::<usize>()
                .ok()
                .and_then(|index| list.get(index))
                .map(|item| (item.span().start, item)),
            _ => None,
        };
        let Some((start, inner)) = found else { break };
        (value, offset) = (inner.get_ref(), Some(start));
    }
    offset
}

/// Says that `word` is not one of `known`, and names the nearest if one is near.
pub fn unknown(what: &str, word: &str, known: &[&str]) -> String {
    let word = &cut(word, 80);
    let likeness = |candidate: &str| {
        let is_part = word.len() > 2 && (candidate.contains(word) || word.contains(candidate));
        strsim::jaro_winkler(word, candidate).max(if is_part { 0.85 } else { 0.0 })
    };
    match known.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b))) {
        Some(nearest) if likeness(nearest) > 0.8 => {
            format!("unknown {what} `{word}`; did you mean `{nearest}`?")
        }
        _ => format!("unknown {what} `{word}`; the choices are {}", known.join(", ")),
    }
}

/// Rewrites one of serde's messages in a user's terms. `other_keys` are also allowed in the table.
pub fn from_serde(message: &str, other_keys: &[&str]) -> String {
    let mut quoted = message.split('`').skip(1).step_by(2);
    let word = quoted.next().unwrap_or_default();
    if message.starts_with("unknown field") {
        return unknown("key", word, &quoted.chain(other_keys.iter().copied()).collect::<Vec<_>>());
    }
    if message.starts_with("unknown variant") {
        return unknown("value", word, &quoted.collect::<Vec<_>>());
    }
    let Some((found, expected)) = message.rsplit_once(", expected ") else {
        return message.replace("missing field", "missing key");
    };
    let expected = match expected {
        "u8" => "a whole number from 0 to 255",
        "u16" => "a whole number from 0 to 65535",
        "i8" => "a small whole number",
        "u32" => "a whole number from 0 to 4294967295",
        "u64" | "usize" => "a whole number, 0 or more",
        "i32" | "i64" => "a whole number",
        "f32" | "f64" => "a number",
        "a boolean" => "true or false",
        "a sequence" => "a list in [ ]",
        _ if expected.starts_with("struct") => "a table",
        _ => expected,
    };
    format!(
        "expected {expected}, found {}",
        found.split_once(": ").map_or(found, |(_, found)| found)
    )
}
