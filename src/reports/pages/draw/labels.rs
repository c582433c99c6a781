//! How much room text takes.

use crate::common::{cut, printable_line};

pub const FONT_SIZE: f64 = 12.0;
pub const LINE_HEIGHT: f64 = 18.0;

const LONGEST_LABEL: usize = 48;

/// Cut in the middle if it is long, and without the control characters that XML forbids.
pub fn shortened(label: &str) -> String {
    cut(&printable_line(label), LONGEST_LABEL)
}

/// An upper estimate, since the reader's browser picks the font.
pub fn width_of(label: &str) -> f64 {
    let width = |c: char| match c {
        ' ' | ',' | '.' | 'i' | 'l' | 'f' | 't' | 'r' | '/' | '(' | ')' => 5.0,
        'm' | 'w' | 'M' | 'W' | '%' | '@' | '\u{2000}'.. => 12.5,
        'A'..='Z' | '=' | '+' | '<' | '>' | '#' => 10.0,
        _ => 7.7,
    };
    shortened(label).chars().map(width).sum()
}

pub fn widest<'a>(labels: impl IntoIterator<Item = &'a String>) -> f64 {
    labels.into_iter().map(|label| width_of(label)).fold(0.0, f64::max)
}

/// Its lines, broken between words.
pub fn wrapped(label: &str, room: f64) -> Vec<String> {
    let mut lines = Vec::<String>::new();
    for word in shortened(label).split(' ') {
        match lines.last_mut().filter(|line| width_of(&format!("{line} {word}")) <= room) {
            Some(line) => *line += &format!(" {word}"),
            None => lines.push(word.into()),
        }
    }
    lines
}
