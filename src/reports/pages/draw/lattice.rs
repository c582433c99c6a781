//! The points of a board, and the stones on them.

use super::picture::{Colour, INK, Paint, Picture, Point, WHITE};

pub const STEP: f64 = 20.0;
pub const WOOD: Colour = [0xe9, 0xc9, 0x83];
pub const LINES: Colour = [0x6b, 0x55, 0x28];
pub const OFF_BOARD: Colour = [0x66; 3];

/// Where the points of a board lie. Rows count from the top.
pub struct Lattice {
    pub rows: usize,
    pub columns: usize,
    pub is_hexagonal: bool,
}

impl Lattice {
    const ROW_OF_HEXAGONS: f64 = 0.866 * STEP;
    const HEXAGON_RADIUS: f64 = STEP / 1.732;

    pub fn at(&self, row: usize, column: usize) -> Point {
        let (down, across) = (row as f64, column as f64 + 0.5);
        if self.is_hexagonal {
            (STEP * (across + down / 2.0), Self::HEXAGON_RADIUS + Self::ROW_OF_HEXAGONS * down)
        } else {
            (STEP * across, STEP * (down + 0.5))
        }
    }

    /// A point of a game, whose rows count from the bottom.
    pub fn of(&self, (row, column): (u8, u8)) -> Point {
        self.at((self.rows - 1).saturating_sub(row.into()), column.into())
    }

    pub fn blank(&self) -> Picture {
        let (x, y) = self.at(self.rows - 1, self.columns - 1);
        Picture::new(x + STEP / 2.0, y + self.at(0, 0).1)
    }

    /// An empty point. `goes_on` says whether the board has a point at an offset in rows and columns.
    pub fn point(
        &self,
        picture: &mut Picture,
        (x, y): Point,
        [ground, lines]: [Colour; 2],
        goes_on: &dyn Fn(isize, isize) -> bool,
    ) {
        let (half, radius) = (STEP / 2.0, Self::HEXAGON_RADIUS);
        if self.is_hexagonal {
            let corners =
                [(0.0, -1.0), (1.0, -0.5), (1.0, 0.5), (0.0, 1.0), (-1.0, 0.5), (-1.0, -0.5)];
            let corners = corners.map(|(across, down)| (x + half * across, y + radius * down));
            return picture.path(corners, Paint::filled(ground).with_stroke(lines, 0.7));
        }
        picture.rectangle((x - half, y - half), STEP, STEP, Paint::filled(ground));
        let reach = |down, across| if goes_on(down, across) { half } else { 0.0 };
        picture.rule((x - reach(0, -1), y), (x + reach(0, 1), y), lines);
        picture.rule((x, y - reach(-1, 0)), (x, y + reach(1, 0)), lines);
    }
}

pub fn stone(picture: &mut Picture, at: Point, is_black: bool, label: &str) {
    picture.circle(
        at,
        8.5,
        Paint::filled(if is_black { INK } else { WHITE }).with_stroke(INK, 1.0),
    );
    picture.text_on(at, is_black, label);
}

pub fn empty_board((rows, columns): (u8, u8), is_hexagonal: bool) -> (Lattice, Picture) {
    let (rows, columns) = (usize::from(rows), usize::from(columns));
    let lattice = Lattice { rows, columns, is_hexagonal };
    let mut picture = lattice.blank();
    if is_hexagonal {
        for point in 0..rows * columns {
            let at = lattice.at(point / columns, point % columns);
            lattice.point(&mut picture, at, [WOOD, LINES], &|_, _| true);
        }
    } else {
        picture.rectangle((0.0, 0.0), picture.width, picture.height, Paint::filled(WOOD));
        (0..rows)
            .for_each(|row| picture.rule(lattice.at(row, 0), lattice.at(row, columns - 1), LINES));
        for column in 0..columns {
            picture.rule(lattice.at(0, column), lattice.at(rows - 1, column), LINES);
        }
    }
    (lattice, picture)
}
