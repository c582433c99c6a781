//! Labelled values, one under another.

use super::labels::{LINE_HEIGHT, widest, width_of};
use super::picture::Anchor::{End, Middle, Start};
use super::picture::{BLUE, GRID, INK, Medium, Paint, Picture};
use super::ruler::Ruler;
use crate::reports::pages::Bars;

const MOST_ROWS: usize = 100;
const LEAST_AXIS: f64 = 150.0;

pub fn draw(Bars { axis, origin, rows }: &Bars, medium: Medium) -> Picture {
    let hidden = rows.len().saturating_sub(MOST_ROWS);
    let rows = &rows[..rows.len() - hidden];
    let numbers: Vec<_> = rows.iter().map(|(_, spread)| spread.text()).collect();
    let (labels, tail) = (widest(rows.iter().map(|(label, _)| label)), widest(&numbers).max(12.0));
    // Where there is no room beside a row, its label and its numbers go above it.
    let room_between = medium.room() - labels - tail - 36.0;
    let is_stacked = room_between < LEAST_AXIS;
    let (left, right, width, pitch) = if is_stacked {
        let both =
            rows.iter().zip(&numbers).map(|((label, _), own)| width_of(label) + width_of(own));
        let width = both.fold(Medium::Column.room(), |width, both| width.max(both + 16.0));
        (24.0, width - 24.0, width, 2.0 * LINE_HEIGHT)
    } else {
        let right = 16.0 + labels + room_between.min(260.0);
        (16.0 + labels, right, right + 20.0 + tail, LINE_HEIGHT)
    };
    let values = rows.iter().flat_map(|(_, spread)| [spread.value, spread.low, spread.high]);
    let mut ruler = Ruler::new(axis, values.chain([*origin]), ((right - left) / 65.0).min(4.0));
    ruler.pixels = [left, right];

    let (start, bottom) = (ruler.pixel(*origin), 8.0 + pitch * rows.len() as f64);
    let half_title = 4.0 + width_of(&ruler.label) / 2.0;
    let title_at = left.midpoint(right).min(width - half_title).max(half_title);
    let height = bottom + if hidden > 0 { 62.0 } else { 44.0 };
    let mut picture = Picture::new(width.max(title_at + half_title), height);
    for (value, label) in &ruler.ticks {
        let at = ruler.pixel(*value);
        picture.rule((at, bottom), (at, bottom + 4.0), INK);
        picture.text((at, bottom + 13.0), Middle, label);
    }
    picture.rule((left, bottom), (right, bottom), INK);
    picture.text((title_at, bottom + 32.0), Middle, &ruler.label);
    for (row, ((label, spread), numbers)) in rows.iter().zip(&numbers).enumerate() {
        let (at, y) =
            (ruler.pixel(spread.value), 6.0 + pitch * (row + 1) as f64 - LINE_HEIGHT / 2.0);
        let ticks = ruler.ticks.iter().map(|(value, _)| (ruler.pixel(*value), GRID));
        for (x, colour) in ticks.chain([(start, INK)]) {
            picture.rule((x, y - LINE_HEIGHT / 2.0), (x, y + LINE_HEIGHT / 2.0), colour);
        }
        if is_stacked {
            picture.text((4.0, y - LINE_HEIGHT + 1.0), Start, label);
            picture.text((width - 4.0, y - LINE_HEIGHT + 1.0), End, numbers);
        } else {
            picture.text((left - 8.0, y), End, label);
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
