//! Makes each figure's own files, and sets it for the page.

use maud::{Markup, html};

use super::boards::BoardPicture;
use super::draw::{Medium, draw, draw_board, in_the_font, pdf_of, svg_of};
use super::figure::{Figure, Plot};
use super::order::grouped;
use super::typeset::{latex_table, markdown_table};

/// Past this, a figure has its files but is not on the page.
const MOST_FIGURE_BYTES: usize = 2_800_000;

/// A file's extension, the name of its format, and its content.
pub type File = (&'static str, &'static str, Vec<u8>);

#[derive(Default)]
pub struct Printer {
    /// Each with its path from the page.
    pub files: Vec<(String, Vec<u8>)>,
    /// Of the figures on the page so far.
    bytes: usize,
}

/// A part of the page, with its heading.
pub type Part = (String, Markup);

impl Printer {
    /// The figures by their headings. `prefix` begins the names of their files.
    pub fn parts(&mut self, prefix: &str, figures: &[Figure]) -> Vec<Part> {
        let mut set = Vec::new();
        for figure in figures {
            let is_its_own = |other: &Figure, view: &Figure| {
                view.view_of.as_ref().is_some_and(|(name, _)| *name == other.name)
            };
            if figures.iter().any(|other| is_its_own(other, figure)) {
                continue;
            }
            let views = Vec::from_iter(figures.iter().filter(|view| is_its_own(figure, view)));
            set.push((figure.heading, self.figure(prefix, figure, &views)));
        }
        let part = |(heading, figures): (&str, Vec<Markup>)| {
            (heading.into(), html! { div.figures { @for figure in figures { (figure) } } })
        };
        grouped(set).into_iter().map(part).collect()
    }

    /// With links to its other `views`.
    pub fn figure(&mut self, prefix: &str, figure: &Figure, views: &[&Figure]) -> Markup {
        let (name, shown) = (format!("{prefix}{}", figure.name), on_the_page(&figure.plot));
        let has_room = self.bytes + shown.0.len() <= MOST_FIGURE_BYTES
            || matches!(figure.plot, Plot::Table(_));
        self.bytes += if has_room { shown.0.len() } else { 0 };
        let is_wide =
            !has_room || matches!(figure.plot, Plot::Boards(_) | Plot::Table(_) | Plot::Diff(_));
        html! {
            figure.wide[is_wide] id=(name) {
                div.scroll { @if has_room { (shown) } @else { "The page has no room for this one." } }
                figcaption {
                    (figure.caption)
                    div.files { (self.write(&name, files_of(&figure.plot))) }
                    @for view in views {
                        div.files {
                            (view.view_of.as_ref().map_or("", |(_, link)| link)) ": "
                            (self.write(&format!("{prefix}{}", view.name), files_of(&view.plot)))
                        }
                    }
                }
            }
        }
    }

    /// Returns links to them.
    pub fn write(&mut self, name: &str, files: Vec<File>) -> Markup {
        let path = |extension: &str| format!("figures/{name}.{extension}");
        let links = html! { @for (extension, format, _) in &files { a href=(path(extension)) { (format) } " " } };
        self.files.extend(files.into_iter().map(|(extension, _, bytes)| (path(extension), bytes)));
        links
    }
}

fn files_of(plot: &Plot) -> Vec<File> {
    let mut files = Vec::new();
    let printed = draw(plot.respelt(in_the_font).as_ref().unwrap_or(plot), Medium::Column);
    files.extend(printed.map(|picture| ("pdf", "PDF", pdf_of(&picture))));
    files.extend(
        draw(plot, Medium::Screen).map(|picture| ("svg", "SVG", svg_of(&picture).0.into())),
    );
    if let Some(table) = plot.as_table() {
        files.push(("tex", "LaTeX", latex_table(&table).into()));
        files.push(("md", "Markdown", markdown_table(&table).into()));
    }
    files.push(("csv", "CSV", plot.data().csv()));
    files
}

fn on_the_page(plot: &Plot) -> Markup {
    match plot {
        Plot::Diff(diff) => html! { pre { @for line in diff.split_inclusive('\n') {
            @if line.starts_with('+') { ins { (line) } } @else if line.starts_with('-') { del { (line) } } @else { (line) }
        } } },
        // Each by itself, so that they wrap to the page's width.
        Plot::Boards(boards) => html! {
            div.boards { @for board in boards.iter().take(BoardPicture::MOST_DRAWN) { (svg_of(&draw_board(board))) } }
            @if boards.len() > BoardPicture::MOST_DRAWN { p { "The CSV file has " (boards.len() - BoardPicture::MOST_DRAWN) " more." } }
        },
        // The style sheet shows the layout that fits.
        Plot::Bars(_) => {
            html! { @for (class, medium) in [("broad", Medium::Screen), ("narrow", Medium::Column)] {
                @if let Some(picture) = draw(plot, medium) { div class=(class) { (svg_of(&picture)) } }
            } }
        }
        _ => draw(plot, Medium::Screen)
            .map_or_else(|| plot.data().html(), |picture| svg_of(&picture)),
    }
}
