//! Curves, with bands or whiskers for their intervals.

use super::labels::{LINE_HEIGHT, widest, wrapped};
use super::picture::Anchor::{End, Middle, Start};
use super::picture::{BLUE, Colour, GREY, GRID, INK, Medium, ORANGE, Paint, Picture, Point};
use super::ruler::Ruler;
use crate::reports::pages::{Curve, Lines, Shape, Spread};

/// Their numbers have no factor in common, so that many curves differ in dashes or marker too.
const COLOURS: [Colour; 7] = [
    BLUE,
    ORANGE,
    [0x00, 0x9e, 0x73],
    INK,
    [0xcc, 0x79, 0xa7],
    [0xb8, 0x86, 0x0b],
    [0x56, 0xb4, 0xe9],
];
const DASHES: [&[u8]; 4] = [&[], &[7, 3], &[2, 3], &[8, 3, 2, 3]];
/// Their corners. The first is a circle.
const MARKERS: [&[Point]; 5] = [
    &[],
    &[(-3.0, -3.0), (3.0, -3.0), (3.0, 3.0), (-3.0, 3.0)],
    &[(0.0, -4.5), (4.0, 3.0), (-4.0, 3.0)],
    &[(0.0, -4.5), (4.5, 0.0), (0.0, 4.5), (-4.5, 0.0)],
    &[(0.0, 4.5), (4.0, -3.0), (-4.0, -3.0)],
];
const FAINT: Colour = [0xb0; 3];
/// A curve with more points has a marker on only a few.
const FEW_POINTS: usize = 16;
const MOST_POINTS: usize = 400;
/// Between the axes and the data, so that they hide no curve.
const INSET: f64 = 6.0;
const KEY_WIDTH: f64 = 36.0;
const TITLE_HEIGHT: f64 = 15.0;

struct Frame<'a> {
    plot: &'a Lines,
    x: Ruler,
    y: Ruler,
}

pub fn draw(plot: &Lines, medium: Medium) -> Picture {
    let (width, height) = match medium {
        Medium::Column => (medium.room(), 230.0),
        Medium::Screen if plot.is_detail => (290.0, 190.0),
        Medium::Screen => (440.0, 290.0),
    };
    let points = plot.curves.iter().flat_map(|curve| &curve.points);
    let heights = points.clone().flat_map(|(_, spread)| [spread.value, spread.low, spread.high]);
    let heights = heights.chain(plot.levels.iter().map(|(height, _)| *height));
    let mut x = Ruler::new(&plot.x, points.map(|(at, _)| *at), width / 80.0);
    let mut y = Ruler::new(&plot.y, heights, height / 45.0);
    let (top, bottom) = (12.0, height - 44.0);
    let y_title = wrapped(&y.label, top + bottom);
    let left =
        15.0 + TITLE_HEIGHT * y_title.len() as f64 + widest(y.ticks.iter().map(|(_, label)| label));
    let margin = (12.0 + widest(plot.levels.iter().map(|(_, label)| label)))
        .max(4.0 + widest(x.ticks.iter().map(|(_, label)| label)) / 2.0);
    let right = width - margin;
    // Whiskers at one x would hide each other, so their curves stand a little apart.
    let whiskered = plot.curves.iter().filter(|curve| has_whiskers(plot, curve)).count();
    let reach = if whiskered > 1 { (2.0 * plot.curves.len() as f64).min(14.0) } else { 0.0 };
    let dodge = |style: usize| reach * ((2 * style + 1) as f64 / plot.curves.len() as f64 - 1.0);
    (x.pixels, y.pixels) = ([left + INSET + reach, right - reach], [bottom - INSET, top]);
    let frame = Frame { plot, x, y };

    let (faint, strong): (Vec<_>, Vec<_>) = plot.curves.iter().partition(|curve| curve.is_faint);
    let legend = frame.legend(&strong, width);
    let mut picture = Picture::new(legend.width, height + legend.height);
    frame.axes(&mut picture, left, right, &y_title);
    for curve in faint {
        picture.path(frame.trace(curve, |spread| spread.value), Paint::stroked(FAINT));
    }
    for layer in [Frame::intervals, Frame::curve] {
        for (style, curve) in strong.iter().enumerate() {
            picture.place(layer(&frame, curve, style), (dodge(style), 0.0));
        }
    }
    picture.place(legend, (0.0, height));
    picture
}

fn has_whiskers(plot: &Lines, curve: &Curve) -> bool {
    let suits_a_band =
        plot.shape == Shape::Steps || plot.is_detail || curve.points.len() > FEW_POINTS;
    let is_open = curve.points.iter().any(|(_, y)| y.low.is_infinite() || y.high.is_infinite());
    // Two bands would turn to mud where they meet.
    let is_alone =
        plot.curves.iter().filter(|own| !own.is_faint && has_intervals(own)).count() == 1;
    let is_band =
        is_alone && suits_a_band && curve.points.len() > 1 && plot.shape != Shape::Dots && !is_open;
    !is_band && !curve.is_faint && has_intervals(curve)
}

fn has_intervals(curve: &Curve) -> bool {
    curve.points.iter().any(|(_, spread)| spread.has_interval())
}

fn thinned(curve: &Curve) -> impl Iterator<Item = &(f64, Spread)> {
    let (last, stride) =
        (curve.points.len().saturating_sub(1), curve.points.len().div_ceil(MOST_POINTS));
    let kept = curve.points.iter().enumerate().filter(move |(i, _)| i % stride == 0 || *i == last);
    kept.map(|(_, point)| point)
}

impl Frame<'_> {
    fn axes(&self, picture: &mut Picture, left: f64, right: f64, y_title: &[String]) {
        let (bottom, top) = (self.y.pixels[0] + INSET, self.y.pixels[1]);
        for (value, label) in &self.x.ticks {
            let at = self.x.pixel(*value);
            picture.rule((at, top), (at, bottom + 4.0), GRID);
            picture.text((at, bottom + 13.0), Middle, label);
        }
        for (value, label) in &self.y.ticks {
            let at = self.y.pixel(*value);
            picture.rule((left - 4.0, at), (right, at), GRID);
            picture.text((left - 7.0, at), End, label);
        }
        picture.path([(left, top), (left, bottom), (right, bottom)], Paint::stroked(INK));
        picture.text((left.midpoint(right), bottom + 33.0), Middle, &self.x.label);
        for (line, words) in y_title.iter().enumerate() {
            let at = (10.0 + TITLE_HEIGHT * line as f64, top.midpoint(bottom));
            picture.upright_text(at, Middle, words);
        }
        for (value, label) in &self.plot.levels {
            let at = self.y.pixel(*value);
            picture.rule((left, at), (right, at), GREY);
            picture.text((right + 6.0, at), Start, label);
        }
        let ([least_x, most_x], [least_y, most_y]) = (self.x.range(), self.y.range());
        let (from, to) = (least_x.max(least_y), most_x.min(most_y));
        if self.plot.has_diagonal && from < to {
            let values = (0..=32).map(|step| from + (to - from) * (f64::from(step) / 32.0).powi(2));
            let points = values.map(|value| (self.x.pixel(value), self.y.pixel(value)));
            picture.path(Vec::from_iter(points), Paint::stroked(GREY));
        }
    }

    fn trace(&self, curve: &Curve, height: fn(Spread) -> f64) -> Vec<Point> {
        let mut trace = Vec::<Point>::new();
        for &(at, spread) in thinned(curve).filter(|(_, spread)| spread.value.is_finite()) {
            let height =
                Some(height(spread)).filter(|height| height.is_finite()).unwrap_or(spread.value);
            let held = trace
                .last()
                .filter(|_| self.plot.shape == Shape::Steps)
                .map(|&(_, y)| (self.x.pixel(at), y));
            trace.extend(held.into_iter().chain([(self.x.pixel(at), self.y.pixel(height))]));
        }
        trace
    }

    fn intervals(&self, curve: &Curve, style: usize) -> Picture {
        let (mut picture, colour) = (Picture::default(), COLOURS[style % COLOURS.len()]);
        let whiskered: Vec<_> = if has_whiskers(self.plot, curve) {
            self.marked(curve, style).collect()
        } else {
            if has_intervals(curve) {
                let mut outline = self.trace(curve, |spread| spread.low);
                outline.extend(self.trace(curve, |spread| spread.high).into_iter().rev());
                picture.path(outline, Paint { is_translucent: true, ..Paint::filled(colour) });
            }
            // The band of a last step may have no width.
            curve.points.last().into_iter().collect()
        };
        for &(at, spread) in whiskered.into_iter().filter(|(_, spread)| spread.has_interval()) {
            let (x, low, high) =
                (self.x.pixel(at), self.y.pixel(spread.low), self.y.pixel(spread.high));
            let whisker = [
                (x - 3.0, low),
                (x + 3.0, low),
                (x, low),
                (x, high),
                (x - 3.0, high),
                (x + 3.0, high),
            ];
            picture.path(whisker, Paint::stroked(colour));
            for end in [spread.low, spread.high].into_iter().filter(|end| end.is_infinite()) {
                picture.arrowhead((x, self.y.pixel(end)), (0.0, -end.signum()), colour);
            }
        }
        picture
    }

    /// The points that have a marker, and any whisker. Each curve starts its own elsewhere, so that they do not hide each other.
    fn marked<'c>(
        &self,
        curve: &'c Curve,
        style: usize,
    ) -> impl Iterator<Item = &'c (f64, Spread)> {
        let count = thinned(curve).count();
        let stride =
            if self.plot.shape == Shape::Dots || count <= FEW_POINTS { 1 } else { count / 6 };
        thinned(curve).skip(style * stride / 7 % stride).step_by(stride)
    }

    fn curve(&self, curve: &Curve, style: usize) -> Picture {
        let marked = self.marked(curve, style).filter(|(_, spread)| spread.value.is_finite());
        let marked = marked.map(|&(at, spread)| (self.x.pixel(at), self.y.pixel(spread.value)));
        self.stroke(self.trace(curve, |spread| spread.value), &Vec::from_iter(marked), style)
    }

    fn stroke(&self, line: Vec<Point>, marked: &[Point], style: usize) -> Picture {
        let (mut picture, colour) = (Picture::default(), COLOURS[style % COLOURS.len()]);
        if self.plot.shape != Shape::Dots && line.len() > 1 {
            let dashed = Paint { dashes: DASHES[style % DASHES.len()], ..Paint::default() };
            picture.path(line, dashed.with_stroke(colour, 1.7));
        }
        for &(x, y) in marked {
            match MARKERS[style % MARKERS.len()] {
                [] => picture.circle((x, y), 3.5, Paint::filled(colour)),
                corners => {
                    let corners = corners.iter().map(|(across, down)| (x + across, y + down));
                    picture.path(Vec::from_iter(corners), Paint::filled(colour));
                }
            }
        }
        picture
    }

    /// It goes below the plot, where it covers nothing.
    fn legend(&self, curves: &[&Curve], width: f64) -> Picture {
        let labelled = curves.iter().enumerate().filter(|(_, curve)| !curve.label.is_empty());
        let column = KEY_WIDTH + 10.0 + widest(labelled.clone().map(|(_, curve)| &curve.label));
        let columns = (((width - 10.0) / column) as usize).max(1);
        let height = LINE_HEIGHT * labelled.clone().count().div_ceil(columns) as f64 + 4.0;
        let mut picture = Picture::new(width.max(column), height);
        for (place, (style, curve)) in labelled.enumerate() {
            let x = 10.0 + column * (place % columns) as f64;
            let y = LINE_HEIGHT * (0.6 + (place / columns) as f64);
            picture
                .place(self.stroke(vec![(0.0, 0.0), (30.0, 0.0)], &[(15.0, 0.0)], style), (x, y));
            picture.text((x + KEY_WIDTH, y), Start, &curve.label);
        }
        picture
    }
}
