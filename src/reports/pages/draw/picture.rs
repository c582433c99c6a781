//! The shapes and text that every figure is made of, in any file format.

use super::labels::shortened;

/// Red, green and blue.
pub type Colour = [u8; 3];

/// In pixels, from the top left. There are 96 to an inch.
pub type Point = (f64, f64);

pub const INK: Colour = [0x1a; 3];
pub const GREY: Colour = [0x8c; 3];
pub const GRID: Colour = [0xe4; 3];
pub const WHITE: Colour = [0xff; 3];
pub const BLUE: Colour = [0x0b, 0x53, 0x94];
pub const ORANGE: Colour = [0xd5, 0x5e, 0x00];

/// That of a translucent shape.
pub const OPACITY: f64 = 0.13;

/// Where a figure is shown. Its text has one size, and its layout fits the room.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Medium {
    Screen,
    /// One column of a two-column paper.
    Column,
}

#[derive(Default)]
pub struct Picture {
    pub width: f64,
    pub height: f64,
    /// From the back to the front.
    pub marks: Vec<Mark>,
}

pub enum Mark {
    /// It is closed if it is filled.
    Path(Vec<Point>, Paint),
    /// With its centre and its radius.
    Circle(Point, f64, Paint),
    Text(Text),
}

#[derive(Clone, Copy, Default)]
pub struct Paint {
    pub fill: Option<Colour>,
    pub is_translucent: bool,
    /// With its width.
    pub stroke: Option<(Colour, f64)>,
    /// The lengths of the stroke's dashes and gaps.
    pub dashes: &'static [u8],
}

pub struct Text {
    /// Half way up the letters.
    pub at: Point,
    pub anchor: Anchor,
    pub words: String,
    pub colour: Colour,
    pub reads_upwards: bool,
}

/// The part of a text that is at its point.
#[derive(Clone, Copy)]
pub enum Anchor {
    Start,
    Middle,
    End,
}

impl Medium {
    /// The width that a figure should keep within.
    pub fn room(self) -> f64 {
        if self == Self::Screen { 640.0 } else { 320.0 }
    }
}

impl Paint {
    pub fn filled(colour: Colour) -> Self {
        Self { fill: Some(colour), ..Self::default() }
    }

    pub fn stroked(colour: Colour) -> Self {
        Self::default().with_stroke(colour, 1.0)
    }

    pub fn with_stroke(self, colour: Colour, width: f64) -> Self {
        Self { stroke: Some((colour, width)), ..self }
    }
}

impl Text {
    /// Where its anchor meets its baseline.
    pub fn base(&self) -> Point {
        const HALF_HEIGHT: f64 = 4.0;
        let (x, y) = self.at;
        if self.reads_upwards { (x + HALF_HEIGHT, y) } else { (x, y + HALF_HEIGHT) }
    }
}

impl Picture {
    pub fn new(width: f64, height: f64) -> Self {
        Self { width: width.ceil(), height: height.ceil(), marks: Vec::new() }
    }

    pub fn path(&mut self, points: impl Into<Vec<Point>>, paint: Paint) {
        self.marks.push(Mark::Path(points.into(), paint));
    }

    pub fn rule(&mut self, from: Point, to: Point, colour: Colour) {
        self.path([from, to], Paint::stroked(colour));
    }

    /// The end of an interval that goes on for ever, past `at` by the unit step `(across, down)`.
    pub fn arrowhead(&mut self, (x, y): Point, (across, down): Point, colour: Colour) {
        let corner = |side: f64| (x + side * down, y + side * across);
        let corners = [corner(-3.5), (x + 7.0 * across, y + 7.0 * down), corner(3.5)];
        self.path(corners, Paint::filled(colour));
    }

    pub fn rectangle(&mut self, (x, y): Point, width: f64, height: f64, paint: Paint) {
        self.path([(x, y), (x + width, y), (x + width, y + height), (x, y + height)], paint);
    }

    pub fn circle(&mut self, centre: Point, radius: f64, paint: Paint) {
        self.marks.push(Mark::Circle(centre, radius, paint));
    }

    pub fn text(&mut self, at: Point, anchor: Anchor, label: &str) {
        self.write(at, anchor, label, INK, false);
    }

    pub fn upright_text(&mut self, at: Point, anchor: Anchor, label: &str) {
        self.write(at, anchor, label, INK, true);
    }

    /// Centred on a ground that may be dark.
    pub fn text_on(&mut self, at: Point, is_dark: bool, label: &str) {
        self.write(at, Anchor::Middle, label, if is_dark { WHITE } else { INK }, false);
    }

    fn write(
        &mut self,
        at: Point,
        anchor: Anchor,
        label: &str,
        colour: Colour,
        reads_upwards: bool,
    ) {
        let text = Text { at, anchor, words: shortened(label), colour, reads_upwards };
        self.marks.extend((!label.is_empty()).then_some(Mark::Text(text)));
    }

    /// Draws `other` with its top left corner here.
    pub fn place(&mut self, other: Self, (left, top): Point) {
        for mut mark in other.marks {
            let points = match &mut mark {
                Mark::Path(points, _) => &mut points[..],
                Mark::Circle(at, ..) | Mark::Text(Text { at, .. }) => std::slice::from_mut(at),
            };
            points.iter_mut().for_each(|(x, y)| (*x, *y) = (*x + left, *y + top));
            self.marks.push(mark);
        }
    }
}
