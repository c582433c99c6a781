//! Patterns and games, drawn on boards with their captions.

use super::games::draw_game;
use super::labels::{LINE_HEIGHT, widest, wrapped};
use super::lattice::{LINES, Lattice, OFF_BOARD, STEP, WOOD, empty_board, stone};
use super::picture::Anchor::{Middle, Start};
use super::picture::{Colour, INK, Medium, ORANGE, Paint, Picture};
use crate::reports::pages::{BoardPicture, PatternPicture, PositionPicture};

const GAP: f64 = 14.0;
/// The board and its lines where a pattern matches anything.
const FADED: [Colour; 2] = [[0xf7, 0xf4, 0xee], [0xd8, 0xd2, 0xc6]];

/// Side by side.
pub fn draw(boards: &[BoardPicture], medium: Medium) -> Picture {
    let hidden = boards.len().saturating_sub(BoardPicture::MOST_DRAWN);
    let drawn = Vec::from_iter(boards[..boards.len() - hidden].iter().map(draw_board));
    let most = |side: fn(&Picture) -> f64| drawn.iter().map(side).fold(0.0, f64::max);
    let (width, height) = (most(|board| board.width), most(|board| board.height) + GAP / 2.0);
    let columns = ((medium.room() / width) as usize).clamp(1, drawn.len().max(1));
    let bottom = height * drawn.len().div_ceil(columns) as f64;
    let mut picture =
        Picture::new(width * columns as f64, bottom + if hidden > 0 { LINE_HEIGHT } else { 0.0 });
    for (place, board) in drawn.into_iter().enumerate() {
        let left = width * ((place % columns) as f64 + 0.5) - board.width / 2.0;
        picture.place(board, (left, height * (place / columns) as f64));
    }
    if hidden > 0 {
        picture.text((4.0, bottom + 8.0), Start, &format!("The CSV file has {hidden} more."));
    }
    picture
}

/// With its caption under it.
pub fn draw_board(board: &BoardPicture) -> Picture {
    let (board, caption) = match board {
        BoardPicture::Pattern(pattern) => (with_its_position(pattern), caption_of(pattern)),
        BoardPicture::Game(game) => (draw_game(game), game.caption.clone()),
    };
    let room = board.width.max(4.5 * STEP);
    let caption = Vec::from_iter(caption.lines().flat_map(|line| wrapped(line, room)));
    let (width, top) = (board.width.max(widest(&caption)) + GAP, board.height + 4.0);
    let mut picture = Picture::new(width, top + 2.0 + LINE_HEIGHT * caption.len() as f64);
    for (line, words) in caption.iter().enumerate() {
        picture.text((width / 2.0, top + LINE_HEIGHT * (line as f64 + 0.6)), Middle, words);
    }
    let left = (width - board.width) / 2.0;
    picture.place(board, (left, 4.0));
    picture
}

fn caption_of(PatternPicture { label, weight, playout, share, .. }: &PatternPicture) -> String {
    let uses = [
        (*weight != 0).then(|| format!("{weight:+}")),
        (*playout != 0).then(|| format!("playout {playout:+}%")),
        share.map(|share| {
            format!("matches {:.*}% of moves", 1 + usize::from(share < 0.01), 100.0 * share)
        }),
    ];
    let uses = Vec::from_iter(uses.into_iter().flatten()).join(", ").replace('-', "−");
    if label.is_empty() { uses } else { format!("{label}: {uses}") }
}

fn draw_pattern(PatternPicture { diagram, is_hexagonal, .. }: &PatternPicture) -> Picture {
    let rows = Vec::from_iter(diagram.split('/').map(str::as_bytes));
    let lattice = Lattice { rows: rows.len(), columns: rows[0].len(), is_hexagonal: *is_hexagonal };
    let cells = rows.iter().enumerate().flat_map(|(row, symbols)| {
        symbols.iter().enumerate().map(move |(column, &symbol)| (row, column, char::from(symbol)))
    });
    // Those that matter come last, so that their outlines are whole.
    let (faded, others): (Vec<_>, Vec<_>) = cells.partition(|&(.., symbol)| symbol == '?');
    let mut picture = lattice.blank();
    for (row, column, symbol) in faded.into_iter().chain(others) {
        let goes_on = |down, across| {
            let symbols = rows.get(row.wrapping_add_signed(down));
            symbols.and_then(|symbols| symbols.get(column.wrapping_add_signed(across)))
                != Some(&b'#')
        };
        let colours = match symbol {
            '?' => FADED,
            '#' => [OFF_BOARD; 2],
            _ => [WOOD, LINES],
        };
        let at = lattice.at(row, column);
        lattice.point(&mut picture, at, colours, &goes_on);
        match symbol {
            '?' | '.' | '#' => {}
            'X' | 'O' => stone(&mut picture, at, symbol == 'X', ""),
            '1' | '2' => stone(&mut picture, at, true, &symbol.to_string()),
            'C' | 'W' => stone(&mut picture, at, false, if symbol == 'C' { "1" } else { "2" }),
            '*' => picture.circle(at, 7.5, Paint::default().with_stroke(ORANGE, 2.5)),
            '@' | '!' => {
                picture.circle(at, 8.0, Paint::filled(WOOD).with_stroke(ORANGE, 2.5));
                picture.text(at, Middle, if symbol == '@' { "B" } else { "M" });
            }
            _ => {
                picture.circle(at, 7.0, Paint::filled(WOOD));
                picture.text(at, Middle, &symbol.to_string());
            }
        }
    }
    picture
}

fn with_its_position(pattern: &PatternPicture) -> Picture {
    let diagram = draw_pattern(pattern);
    let Some(position) = &pattern.position else { return diagram };
    let board = draw_position(position, pattern.is_hexagonal);
    let mut picture =
        Picture::new(diagram.width + GAP / 2.0 + board.width, board.height.max(diagram.height));
    let (left, top) = (picture.width - board.width, (picture.height - diagram.height) / 2.0);
    picture.place(diagram, (0.0, top));
    picture.place(board, (left, 0.0));
    picture
}

fn draw_position(position: &PositionPicture, is_hexagonal: bool) -> Picture {
    let (lattice, mut picture) = empty_board(position.size, is_hexagonal);
    for (stones, is_black) in position.stones.iter().zip([true, false]) {
        for &point in stones {
            let label = if position.last_move == Some(point) { "L" } else { "" };
            stone(&mut picture, lattice.of(point), is_black, label);
        }
    }
    if let Some(point) = position.chosen {
        picture.circle(lattice.of(point), 7.5, Paint::default().with_stroke(ORANGE, 2.5));
    }
    if let Some((x, y)) = position.instead.map(|point| lattice.of(point)) {
        for slant in [5.0, -5.0] {
            picture.path(
                [(x - 5.0, y - slant), (x + 5.0, y + slant)],
                Paint::default().with_stroke(INK, 2.0),
            );
        }
    }
    picture
}
