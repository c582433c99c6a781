//! Patterns and lines of play, drawn on boards side by side.

use maud::{Markup, html};

use super::{Drawing, GREY, INK, LINE_HEIGHT, px, rule, text, widest};
use crate::games::{Color, GameName, Move, Rules};
use crate::patterns::Pattern;
use crate::report::figure::Board;

const STEP: f64 = 20.0;
const GAP: f64 = 14.0;
const PAGE_WIDTH: f64 = 900.0;
const MOST_BOARDS: usize = 60;

pub fn draw(boards: &[Board]) -> Drawing {
    let hidden = boards.len().saturating_sub(MOST_BOARDS);
    let drawn = boards.iter().take(MOST_BOARDS).map(|board| match board {
        Board::Pattern(pattern) => (draw_pattern(pattern), uses(pattern)),
        Board::Line(rules, moves, caption) => (draw_line(*rules, moves), caption.clone()),
    });
    let drawn: Vec<_> = drawn.collect();
    let width = GAP
        + drawn
            .iter()
            .map(|((width, ..), _)| *width)
            .fold(widest(drawn.iter().map(|(_, caption)| caption)), f64::max);
    let height = drawn.iter().map(|((_, height, _), _)| *height).fold(0.0, f64::max);
    let (columns, pitch) =
        (((PAGE_WIDTH / width) as usize).clamp(1, drawn.len().max(1)), height + LINE_HEIGHT + GAP);
    let bottom = pitch * drawn.len().div_ceil(columns) as f64 + 4.0;
    let content = html! {
        @for (place, ((own_width, own_height, picture), caption)) in drawn.iter().enumerate() {
            @let (middle, top) = (width * ((place % columns) as f64 + 0.5), 4.0 + pitch * (place / columns) as f64);
            g transform={ "translate(" (px(middle - own_width / 2.0)) " " (px(top + height - own_height)) ")" } { (picture) }
            (text(middle, top + height + 11.0, "middle", caption))
        }
        @if hidden > 0 { (text(4.0, bottom + 4.0, "start", &format!("The CSV file has {hidden} more."))) }
    };
    (width * columns as f64, bottom + if hidden > 0 { LINE_HEIGHT } else { 0.0 }, content)
}

fn uses(pattern: &Pattern) -> String {
    let uses = [
        (pattern.weight != 0).then(|| format!("{:+}", pattern.weight)),
        (pattern.playout != 0).then(|| format!("playout {:+}%", pattern.playout)),
    ];
    Vec::from_iter(uses.into_iter().flatten()).join(", ").replace('-', "−")
}

fn stone(x: f64, y: f64, color: Color, label: &str) -> Markup {
    let (fill, ink) = if color == Color::Black { (INK, "white") } else { ("white", INK) };
    html! {
        circle cx=(x) cy=(px(y)) r="9" fill=(fill) stroke=(INK) {}
        @if !label.is_empty() { g fill=(ink) { (text(x, y, "middle", label)) } }
    }
}

fn draw_pattern(pattern: &Pattern) -> Drawing {
    let rows = pattern.diagram.on_one_line();
    let side = STEP * rows.split('/').count() as f64;
    let picture = html! {
        rect width=(side) height=(side) fill="#e9e9e9" {}
        @for (row, symbols) in rows.split('/').enumerate() {
            @for (column, symbol) in symbols.chars().enumerate().filter(|(_, symbol)| *symbol != '?') {
                @let (x, y) = (STEP * (column as f64 + 0.5), STEP * (row as f64 + 0.5));
                rect x=(x - 9.5) y=(y - 9.5) width="19" height="19" fill=(if symbol == '#' { "#666" } else { "white" }) stroke=(GREY) {}
                @match symbol {
                    'X' => (stone(x, y, Color::Black, "")),
                    'O' => (stone(x, y, Color::White, "")),
                    '1' | '2' => (stone(x, y, Color::Black, &symbol.to_string())),
                    'C' => (stone(x, y, Color::White, "1")),
                    'W' => (stone(x, y, Color::White, "2")),
                    '.' | '#' => {},
                    '*' | '@' | '!' => {
                        circle cx=(x) cy=(y) r="8" fill="none" stroke="#d55e00" stroke-width="2.5" {}
                        @if symbol != '*' { (text(x, y, "middle", if symbol == '@' { "B" } else { "M" })) }
                    }
                    _ => (text(x, y, "middle", &symbol.to_string())),
                }
            }
        }
    };
    (side, side, picture)
}

fn draw_line(rules: Rules, moves: &[(Color, Move)]) -> Drawing {
    let (last_row, last_column) = (rules.size.rows() - 1, rules.size.columns() - 1);
    let slant = if rules.game == GameName::Hex { 0.5 } else { 0.0 };
    let at = |row: u8, column: u8| {
        let down = f64::from(last_row.saturating_sub(row));
        (STEP * (f64::from(column) + 0.5 + slant * down), STEP * (down + 0.5))
    };
    let picture = html! {
        @for row in 0..=last_row { (rule(at(row, 0), at(row, last_column), GREY)) }
        @for column in 0..=last_column { (rule(at(0, column), at(last_row, column), GREY)) }
        // A point that is played twice shows its last stone.
        @for (ply, &(color, mv)) in moves.iter().enumerate() {
            @if let (Move::Place { row, column }, false) = (mv, moves[ply + 1..].iter().any(|&(_, later)| later == mv)) {
                (stone(at(row, column).0, at(row, column).1, color, &(ply + 1).to_string()))
            }
        }
    };
    (at(0, last_column).0 + STEP / 2.0, STEP * f64::from(rules.size.rows()), picture)
}
