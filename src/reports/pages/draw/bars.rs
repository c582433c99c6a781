//! Labelled values, one under another.

use super::labels::{LINE_HEIGHT, widest, width_of, wrapped};
use super::picture::Anchor::{End, Middle, Start};
use super::picture::{BLUE, GRID, INK, Medium, Paint, Picture};
use super::ruler::Ruler;
use crate::reports::pages::{Bars, Spread};

const MOST_ROWS: usize = 100;
const LEAST_AXIS: f64 = 150.0;

pub fn draw(Bars { axis, origin, rows }: &Bars, medium: Medium) -> Picture {
    let hidden = rows.len().saturating_sub(MOST_ROWS);
    let rows = &rows[..rows.len() - hidden];
    let precision = Spread::precision_of(rows.iter().map(|(_, spread)| *spread));
    let numbers: Vec<_> = rows.iter().map(|(_, spread)| spread.text(precision)).collect();
    let tail = widest(&numbers).max(12.0);
    // Where there is no room for two margins, a row's numbers go under its label, which is wrapped.
    let is_narrow =
        medium.room() - widest(rows.iter().map(|(label, _)| label)) - tail - 36.0 < LEAST_AXIS;
    let margin = |((label, _), numbers): (&(String, Spread), &String)| match is_narrow {
        true => {
            [wrapped(label, (medium.room() - LEAST_AXIS - 36.0).max(tail)), vec![numbers.clone()]]
                .concat()
        }
        false => vec![label.clone()],
    };
    let margins = Vec::from_iter(rows.iter().zip(&numbers).map(margin));
    let height_of =
        |lines: &Vec<String>| LINE_HEIGHT * lines.len() as f64 + if is_narrow { 6.0 } else { 0.0 };
    let (left, after) =
        (16.0 + widest(margins.iter().flatten()), if is_narrow { 24.0 } else { 20.0 + tail });
    let right = left + (medium.room() - left - after).clamp(LEAST_AXIS - 40.0, 260.0);
    let width = right + after;
    let values = rows.iter().flat_map(|(_, spread)| [spread.value, spread.low, spread.high]);
    let mut ruler = Ruler::new(axis, values.chain([*origin]), ((right - left) / 65.0).min(4.0));
    ruler.pixels = [left, right];

    let (start, bottom) = (ruler.pixel(*origin), 8.0 + margins.iter().map(height_of).sum::<f64>());
    let half_title = 4.0 + width_of(&ruler.label) / 2.0;
    let title_at = left.midpoint(right).min(width - half_title).max(half_title);
    let height = bottom + if hidden > 0 { 62.0 } else { 44.0 };
    let mut picture = Picture::new(width.max(title_at + half_title), height);
    for (value, label) in &ruler.ticks {
        let at = ruler.pixel(*value);
        picture.rule((at, 4.0), (at, bottom), GRID);
        picture.rule((at, bottom), (at, bottom + 4.0), INK);
        picture.text((at, bottom + 13.0), Middle, label);
    }
    picture.rule((left, bottom), (right, bottom), INK);
    picture.text((title_at, bottom + 32.0), Middle, &ruler.label);
    picture.rule((start, 4.0), (start, bottom), INK);
    let mut top = 6.0;
    for (((_, spread), numbers), lines) in rows.iter().zip(&numbers).zip(&margins) {
        let (at, y) = (ruler.pixel(spread.value), top + height_of(lines) / 2.0);
        top += height_of(lines);
        for (line, words) in lines.iter().enumerate() {
            let down = LINE_HEIGHT * (line as f64 - (lines.len() - 1) as f64 / 2.0);
            picture.text((left - 10.0, y + down), End, words);
        }
        if !is_narrow {
            picture.text((right + 12.0, y), Start, numbers);
        }
        if spread.has_interval() {
            picture.rule((ruler.pixel(spread.low), y), (ruler.pixel(spread.high), y), BLUE);
            for end in [spread.low, spread.high].into_iter().filter(|end| end.is_infinite()) {
                picture.arrowhead((ruler.pixel(end), y), (end.signum(), 0.0), BLUE);
            }
            if spread.value.is_finite() {
                picture.circle((at, y), 3.5, Paint::filled(BLUE));
            }
        } else if spread.value.is_finite() {
            picture.rectangle((start, y - 6.0), at - start, 12.0, Paint::filled(BLUE));
        }
    }
    if hidden > 0 {
        picture.text((4.0, bottom + 50.0), Start, &format!("The CSV file has {hidden} more."));
    }
    picture
}
