//! A picture as SVG.

use maud::{Markup, html};

use super::labels::FONT_SIZE;
use super::picture::{Colour, INK, Mark, OPACITY, Paint, Picture, Point, Text};

/// A narrow page shrinks a picture to this share of its width, and then scrolls it.
const LEAST_SCALE: f64 = 0.75;

pub fn svg_of(Picture { width, height, marks }: &Picture) -> Markup {
    html! {
        svg xmlns="http://www.w3.org/2000/svg" width=(width) height=(height) viewBox={ "0 0 " (width) " " (height) }
            style={ "min-width:" (px(LEAST_SCALE * width)) "px" }
            font-family="Helvetica, Arial, sans-serif" font-size=(FONT_SIZE) fill=(hex(INK)) role="img" {
            rect width=(width) height=(height) fill="white" {}
            @for mark in marks {
                @match mark {
                    Mark::Path(points, paint) => { path d=(path(points, paint.fill.is_some())) style=(style(paint)) {} }
                    Mark::Circle((x, y), radius, paint) => { circle cx=(px(*x)) cy=(px(*y)) r=(radius) style=(style(paint)) {} }
                    Mark::Text(own) => (text(own)),
                }
            }
        }
    }
}

/// To a tenth of a pixel, which keeps pages small.
fn px(length: f64) -> f64 {
    (10.0 * length).round() / 10.0
}

fn hex(colour: Colour) -> String {
    format!("#{}", hex::encode(colour))
}

fn path(points: &[Point], is_closed: bool) -> String {
    let steps = Vec::from_iter(points.iter().map(|&(x, y)| format!("{} {}", px(x), px(y))));
    format!("M{}{}", steps.join(" "), if is_closed { "z" } else { "" })
}

fn style(&Paint { fill, is_translucent, stroke, dashes }: &Paint) -> String {
    let dashes = Vec::from_iter(dashes.iter().map(u8::to_string)).join(" ");
    let parts = [
        Some(format!("fill:{}", fill.map_or("none".into(), hex))),
        is_translucent.then(|| format!("fill-opacity:{OPACITY}")),
        stroke.map(|(colour, _)| format!("stroke:{}", hex(colour))),
        stroke.filter(|&(_, width)| width != 1.0).map(|(_, width)| format!("stroke-width:{width}")),
        (!dashes.is_empty()).then(|| format!("stroke-dasharray:{dashes}")),
    ];
    Vec::from_iter(parts.into_iter().flatten()).join(";")
}

fn text(text: &Text) -> Markup {
    let (x, y) = text.base();
    let (x, y, anchor) = (px(x), px(y), ["start", "middle", "end"][text.anchor as usize]);
    let turn = text.reads_upwards.then(|| format!("rotate(-90 {x} {y})"));
    let colour = (text.colour != INK).then(|| hex(text.colour));
    html! { text x=(x) y=(y) text-anchor=(anchor) transform=[turn] fill=[colour] { (text.words) } }
}
