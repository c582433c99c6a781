//! A position of a game, with its coordinates.

use super::lattice::{LINES, Lattice, OFF_BOARD, STEP, WOOD, empty_board, stone};
use super::picture::Anchor::{End, Middle};
use super::picture::{Colour, GREY, INK, ORANGE, Paint, Picture, Point, WHITE};
use crate::reports::pages::{GamePicture, Ground};

/// Where the board begins. The coordinates are to its left and above it.
const CORNER: Point = (24.0, 22.0);
const EMPTY_SLOT: Colour = [0xd3, 0xb0, 0x66];

pub fn draw_game(game: &GamePicture) -> Picture {
    let (lattice, mut board) = ground(game);
    for &hole in &game.holes {
        lattice.point(&mut board, lattice.of(hole), [OFF_BOARD; 2], &|_, _| true);
    }
    for &(point, is_black, number) in &game.stones {
        let label = number.map(|number| number.to_string()).unwrap_or_default();
        stone(&mut board, lattice.of(point), is_black, &label);
        if number.is_none() && game.last_move == Some(point) {
            board.circle(lattice.of(point), 3.0, Paint::filled(ORANGE));
        }
    }
    let [rows, columns] = &game.coordinates;
    for (row, name) in (0..).zip(rows) {
        let (x, y) = lattice.of((row, 0));
        board.text((x - STEP / 2.0 - 7.0, y), End, name);
    }
    for (column, name) in columns.iter().enumerate() {
        board.text((lattice.at(0, column).0, -12.0), Middle, name);
    }
    let mut picture = Picture::new(CORNER.0 + board.width + 15.0, CORNER.1 + board.height + 6.0);
    picture.place(board, CORNER);
    picture
}

/// Each point that the board has, with its place in the picture.
pub fn centres(game: &GamePicture) -> Vec<((u8, u8), Point)> {
    let (lattice, (rows, columns)) = (ground(game).0, size_of(game));
    let points = (0..rows).flat_map(|row| (0..columns).map(move |column| (row, column)));
    let centre = |point| (point, (CORNER.0 + lattice.of(point).0, CORNER.1 + lattice.of(point).1));
    points.filter(|point| !game.holes.contains(point)).map(centre).collect()
}

fn size_of(GamePicture { coordinates: [rows, columns], .. }: &GamePicture) -> (u8, u8) {
    (rows.len() as u8, columns.len() as u8)
}

fn ground(game: &GamePicture) -> (Lattice, Picture) {
    let (lattice, board) = empty_board(size_of(game), game.ground == Ground::Hexagons);
    let mut picture = lattice.blank();
    match game.ground {
        Ground::Lines => picture = board,
        Ground::Hexagons => {
            sides(&lattice, &mut picture);
            picture.place(board, (0.0, 0.0));
        }
        Ground::Slots => {
            picture.rectangle((0.0, 0.0), board.width, board.height, Paint::filled(WOOD));
            for point in 0..lattice.rows * lattice.columns {
                let at = lattice.at(point / lattice.columns, point % lattice.columns);
                picture.circle(at, 8.0, Paint::filled(EMPTY_SLOT).with_stroke(LINES, 0.4));
            }
        }
    }
    (lattice, picture)
}

/// A rim around a board of hexagons, with each side in the colour of its player.
fn sides(lattice: &Lattice, picture: &mut Picture) {
    let (last_row, last_column) = (lattice.rows - 1, lattice.columns - 1);
    let corner = |row, column, across: f64, down: f64| {
        let (x, y) = lattice.at(row, column);
        (x + 15.6 * across + 7.8 * down, y + 13.5 * down)
    };
    let corners = [
        corner(0, 0, -1.0, -1.0),
        corner(0, last_column, 1.0, -1.0),
        corner(last_row, last_column, 1.0, 1.0),
        corner(last_row, 0, -1.0, 1.0),
    ];
    let middle = (corners[0].0.midpoint(corners[2].0), corners[0].1.midpoint(corners[2].1));
    for (side, colour) in [INK, WHITE, INK, WHITE].into_iter().enumerate() {
        let paint = Paint::filled(colour).with_stroke(GREY, 0.7);
        picture.path([corners[side], corners[(side + 1) % 4], middle], paint);
    }
}
