//! From a record to FF[4] text.

use std::fmt::{self, Display};

use super::record::{Record, Variation};
use crate::engine::games::{Color, Grid, Move};

impl Display for Record {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (rows, columns) = (self.size.rows(), self.size.columns());
        let size = if rows == columns { rows.to_string() } else { format!("{columns}:{rows}") };
        let game = match (self.grid, &self.start) {
            (_, Some(_)) => 0,
            (Grid::Hexagonal, _) => 11,
            _ => 1,
        };
        write!(
            f,
            "(;FF[4]GM[{game}]CA[UTF-8]AP[gridrace:{}]SZ[{size}]",
            env!("CARGO_PKG_VERSION")
        )?;

        let (setup, rest) =
            self.steps.split_at(self.steps.iter().take_while(|step| step.is_setup).count());
        let is_handicap = setup.len() > 1 && setup.iter().all(|step| step.color == Color::Black);
        let (komi, handicap) =
            (self.komi.map(|komi| komi.to_string()), is_handicap.then(|| setup.len().to_string()));
        let [black, white] = &self.names;
        for (name, text) in [
            ("KM", &komi),
            ("HA", &handicap),
            ("RU", &self.rules),
            ("PB", black),
            ("PW", white),
            ("RE", &self.result),
            ("GC", &self.comment),
        ] {
            if let Some(text) = text {
                write!(f, "{name}[{}]", escape(text))?;
            }
        }

        for color in [Color::Black, Color::White] {
            let start = self.start.iter().flat_map(|start| start[color].iter().copied());
            let setup = setup.iter().filter(|step| step.color == color).map(|step| step.mv);
            let points: String = start.chain(setup).map(|mv| self.point(mv)).collect();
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
                    self.point(step.mv)
                )?;
            }
        }
        self.to_move.iter().try_for_each(|color| write!(f, ";PL[{}]", color.letter()))?;
        self.write_variations(f, &self.variations)?;
        writeln!(f, ")")
    }
}

impl Record {
    fn point(&self, mv: Move) -> String {
        match mv {
            _ if self.grid == Grid::Hexagonal => {
                format!("[{}]", self.grid.move_text(self.size, mv))
            }
            Move::Place { row, column } => {
                format!(
                    "[{}{}]",
                    char::from(b'a' + column),
                    char::from(b'a' + self.size.rows() - 1 - row)
                )
            }
            Move::Pass => "[]".to_owned(),
        }
    }

    fn write_variations(&self, f: &mut fmt::Formatter, variations: &[Variation]) -> fmt::Result {
        let (open, close) = if variations.len() > 1 { ("(", ")") } else { ("", "") };
        variations.iter().try_for_each(|Variation { color, mv, comment, next }| {
            write!(f, "\n{open};{}{}C[{}]", color.letter(), self.point(*mv), escape(comment))?;
            self.write_variations(f, next)?;
            f.write_str(close)
        })
    }
}

fn escape(text: &str) -> String {
    text.replace('\\', "\\\\").replace(']', "\\]")
}
