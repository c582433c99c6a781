//! Figures, tables and the HTML page. They know nothing of any one job kind.
//!
//! A job kind makes a `Section` of `figure`s, and a `chapter` holds that with the facts of its run.
//! `compare` joins the figures of several runs, and `page` sets them in HTML. The `printer` writes each
//! figure's own files, with `draw` for SVG and PDF, and `typeset` for LaTeX and Markdown.

mod boards;
mod chapter;
mod compare;
mod draw;
mod figure;
mod groups;
mod method;
mod numbers;
mod order;
mod output;
mod page;
mod printer;
mod ratings;
mod ratings_across;
mod seeds;
mod spread;
mod table;
mod typeset;

pub use boards::{BoardPicture, GamePicture, Ground, PatternPicture, PositionPicture};
pub use chapter::{Chapter, Section};
pub use draw::{centres, draw_board, draw_game, svg_of};
pub use figure::{Axis, Bars, Curve, Figure, Heat, Lines, Plot, Scale, Shape};
pub use numbers::{counted, figures, listed, percent, plain, score};
pub use order::{each_once, grouped};
pub use output::Output;
pub use page::{Live, Page, Printed, document, name_of};
pub use ratings::{RatedPlayer, Ratings};
pub use spread::Spread;
pub use table::{Table, csv_file};
