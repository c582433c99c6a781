//! Figures as SVG and PDF. Nothing rests on colour alone, so that they can be printed in grey.

mod bars;
mod boards;
mod games;
mod heat;
mod labels;
mod lattice;
mod lines;
mod pdf;
mod picture;
mod ruler;
mod svg;

pub use boards::draw_board;
pub use games::{centres, draw_game};
pub use pdf::{in_the_font, pdf_of};
pub use picture::{Medium, Picture};
pub use svg::svg_of;

use crate::reports::pages::figure::Plot;

/// `None` for a table or a diff.
pub fn draw(plot: &Plot, medium: Medium) -> Option<Picture> {
    match plot {
        Plot::Lines(plot) => Some(lines::draw(plot, medium)),
        Plot::Bars(plot) => Some(bars::draw(plot, medium)),
        Plot::Heat(plot) => Some(heat::draw(plot, medium)),
        Plot::Boards(plot) => Some(boards::draw(plot, medium)),
        Plot::Table(_) | Plot::Diff(_) => None,
    }
}
