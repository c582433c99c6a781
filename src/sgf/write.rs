//! From a record to FF[4] text.

use std::fmt::{self, Display};

use super::Record;
use crate::games::{Color, Move};

impl Display for Record {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (rows, columns) = (self.size.rows(), self.size.columns());
        let size = if rows == columns { rows.to_string() } else { format!("{columns}:{rows}") };
        write!(f, "(;FF[4]GM[1]CA[UTF-8]AP[gridrace:{}]SZ[{size}]", env!("CARGO_PKG_VERSION"))?;

        let (setup, rest) =
            self.steps.split_at(self.steps.iter().take_while(|step| step.is_setup).count());
        let is_handicap = setup.len() > 1 && setup.iter().all(|step| step.color == Color::Black);
        let (komi, handicap) =
            (self.komi.map(|komi| komi.to_string()), is_handicap.then(|| setup.len().to_string()));
        let first_to_move = self.first_to_move.map(|color| color.letter().to_string());
        let [black, white] = &self.names;
        for (name, text) in [
            ("KM", &komi),
            ("HA", &handicap),
            ("RU", &self.rules),
            ("PB", black),
            ("PW", white),
            ("RE", &self.result),
            ("GC", &self.comment),
            ("PL", &first_to_move),
        ] {
            if let Some(text) = text {
                write!(f, "{name}[{}]", text.replace('\\', "\\\\").replace(']', "\\]"))?;
            }
        }

        let point = |mv| match mv {
            Move::Place { row, column } => {
                format!("[{}{}]", char::from(b'a' + column), char::from(b'a' + rows - 1 - row))
            }
            Move::Pass => "[]".to_owned(),
        };
        for color in [Color::Black, Color::White] {
            let points: String = setup
                .iter()
                .filter(|step| step.color == color)
                .map(|step| point(step.mv))
                .collect();
            if !points.is_empty() {
                write!(f, "A{}{points}", color.letter())?;
            }
        }
        for line in rest.chunks(12) {
            writeln!(f)?;
            for step in line {
                write!(
                    f,
                    ";{}{}{}",
                    if step.is_setup { "A" } else { "" },
                    step.color.letter(),
                    point(step.mv)
                )?;
            }
        }
        writeln!(f, ")")
    }
}
