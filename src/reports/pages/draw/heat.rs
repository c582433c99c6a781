//! Percentages in a grid: the darker, the higher.

use super::labels::{LINE_HEIGHT, widest, width_of};
use super::picture::Anchor::{End, Middle, Start};
use super::picture::{Colour, Medium, Paint, Picture};
use crate::reports::pages::Heat;

const MOST_ROWS: usize = 64;
/// The width of a cell, by the decimals of its number.
const CELL_WIDTHS: [f64; 2] = [26.0, 40.0];
/// That of a cell with no number.
const LEAST_CELL: f64 = 15.0;

pub fn draw(
    Heat { titles: [down, across], rows, columns, cells }: &Heat,
    medium: Medium,
) -> Picture {
    let is_cut = rows.len().max(columns.len()) > MOST_ROWS;
    let (rows, columns) =
        (&rows[..rows.len().min(MOST_ROWS)], &columns[..columns.len().min(MOST_ROWS)]);
    let left = 32.0 + widest(rows);
    let fits = |cell: f64| left + cell * columns.len() as f64 <= medium.room();
    let decimals = CELL_WIDTHS.into_iter().rposition(fits);
    let is_level = decimals.is_some() && fits(widest(columns).max(38.0) + 6.0);
    let (cell_width, cell_height) = match decimals {
        _ if is_level => (widest(columns).max(38.0) + 6.0, 24.0),
        Some(decimals) => (CELL_WIDTHS[decimals], 24.0),
        None => (LEAST_CELL, LEAST_CELL),
    };
    let top = 26.0 + if is_level { LINE_HEIGHT } else { widest(columns) + 6.0 };
    let (width, height) = (cell_width * columns.len() as f64, cell_height * rows.len() as f64);
    let mut picture = Picture::new(
        (left + width.max(width_of(across)) + 8.0).max(304.0),
        top + height + if is_cut { 52.0 } else { 34.0 },
    );
    picture.text((left + width / 2.0, 12.0), Middle, across);
    picture.upright_text((10.0, top + height / 2.0), Middle, down);
    for (column, label) in columns.iter().enumerate() {
        let x = left + cell_width * (column as f64 + 0.5);
        if is_level {
            picture.text((x, top - 10.0), Middle, label);
        } else {
            picture.upright_text((x, top - 6.0), Start, label);
        }
    }
    for (row, (label, cells)) in rows.iter().zip(cells).enumerate() {
        let y = top + cell_height * row as f64;
        picture.text((left - 6.0, y + cell_height / 2.0), End, label);
        let shown = cells.iter().map(|cell| cell.value).take(MOST_ROWS).enumerate();
        for (column, value) in shown.filter(|(_, value)| value.is_finite()) {
            let (x, paint) = (left + cell_width * column as f64, Paint::filled(shade(value)));
            picture.rectangle((x, y), cell_width - 1.0, cell_height - 1.0, paint);
            if let Some(decimals) = decimals {
                let middle = (x + cell_width / 2.0, y + cell_height / 2.0);
                picture.text_on(middle, value > 60.0, &format!("{value:.decimals$}"));
            }
        }
    }
    for step in 0..5 {
        let (x, paint) =
            (8.0 + 58.0 * f64::from(step), Paint::filled(shade(25.0 * f64::from(step))));
        picture.rectangle((x, top + height + 12.0), 14.0, 14.0, paint);
        picture.text((x + 18.0, top + height + 19.0), Start, &format!("{}%", 25 * step));
    }
    if is_cut {
        picture.text((8.0, top + height + 40.0), Start, "The CSV file has the rest.");
    }
    picture
}

fn shade(percent: f64) -> Colour {
    let mix =
        |light: f64, dark: f64| (light + (dark - light) * percent.clamp(0.0, 100.0) / 100.0) as u8;
    [mix(240.0, 8.0), mix(246.0, 60.0), mix(252.0, 120.0)]
}
