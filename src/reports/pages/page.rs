//! The report: one page that needs no network, with each figure's own files beside it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::chapter::Chapter;
use super::compare::compare;
use super::figure::Figure;
use super::method::method_paragraphs;
use super::numbers::duration;
use super::output::Output;
use super::printer::{Part, Printer};
use super::table::Table;
use super::typeset::{latex, markdown};
use crate::common::{Process, Result, printable};

const MOST_RUNS_LISTED: usize = 40;
const INDEX: &str = "index.html";

pub struct Page<'a> {
    pub chapters: &'a [Chapter],
    /// The runs that have not begun.
    pub waiting: usize,
    /// They give the page its title.
    pub directories: &'a [PathBuf],
    pub live: Option<Live>,
}

/// What a page has under its title, and the files to which that links.
pub struct Printed {
    pub body: Markup,
    pub files: Vec<(String, Vec<u8>)>,
}

/// The state of runs that are being watched.
pub struct Live {
    pub is_running: bool,
    pub seconds_left: Option<f64>,
    /// How often the browser should load the page again.
    pub period: Duration,
}

impl Page<'_> {
    /// Returns the page's path.
    pub fn write(&self, out: &Path) -> Result<PathBuf> {
        let (Printed { body, files }, title) = (self.print(), self.title());
        let body = html! {
            h1 { (title) }
            @if let Some(live) = &self.live { p.live { (live.text()) } }
            (body)
            footer { "Made by gridrace " (env!("CARGO_PKG_VERSION")) ", build " (Process::build()) "." }
        };
        let refresh = html! { @if let Some(live) = &self.live { meta http-equiv="refresh" content=(live.period.as_secs()); } };
        let page = document(&title, refresh, body);
        // A browser that found no page would stop loading it again.
        let output = Output::open(out, "report", &[INDEX])?;
        files.iter().try_for_each(|(name, bytes)| output.write(name, bytes))?;
        output.write(INDEX, printable(&page.0))?;
        output.finish().map(|()| out.join(INDEX))
    }

    pub fn print(&self) -> Printed {
        let mut printer = Printer::default();
        let (lead, parts) = match self.chapters {
            [only] if self.waiting == 0 => {
                let mut parts = printer.parts("", &only.section.figures);
                parts.extend([self.method(&mut printer), only.provenance("", &mut printer)]);
                (only.result(), parts)
            }
            _ => self.many(&mut printer),
        };
        let body = html! {
            (lead)
            nav aria-label="Contents" { ol { @for (number, (heading, _)) in (1..).zip(&parts) {
                li { a href={ "#part-" (number) } { (heading) } }
            } } }
            @for (number, (heading, body)) in (1..).zip(&parts) { h2 id={ "part-" (number) } { (heading) } (body) }
        };
        Printed { body, files: printer.files }
    }

    fn title(&self) -> String {
        const MOST_NAMES: usize = 5;
        let names = self.directories.iter().take(MOST_NAMES).map(|directory| name_of(directory));
        match (Vec::from_iter(names).join(", "), self.directories.len().saturating_sub(MOST_NAMES))
        {
            (names, 0) => names,
            (names, more) => format!("{names} and {more} more"),
        }
    }

    fn method(&self, printer: &mut Printer) -> Part {
        let paragraphs = method_paragraphs(self.chapters);
        let text = |escape: fn(&str) -> String| {
            Vec::from_iter(paragraphs.iter().map(|paragraph| escape(paragraph) + "\n"))
                .join("\n")
                .into_bytes()
        };
        let links = printer.write(
            "method",
            vec![("tex", "LaTeX", text(latex)), ("md", "Markdown", text(markdown))],
        );
        (
            "Method".into(),
            html! { @for paragraph in paragraphs.iter().take(MOST_RUNS_LISTED) { p { (paragraph) } } p.files { (links) } },
        )
    }

    /// What the page begins with, and its parts.
    fn many(&self, printer: &mut Printer) -> (Markup, Vec<Part>) {
        let Self { chapters, waiting, .. } = *self;
        let kinds = BTreeSet::from_iter(chapters.iter().map(|chapter| &chapter.kind));
        let (mut results, mut parts) = (Vec::new(), Vec::new());
        for &kind in &kinds {
            let runs = Vec::from_iter(chapters.iter().filter(|chapter| chapter.kind == *kind));
            if let [only] = runs[..] {
                results.push(format!("{}: {}", only.name, sentence(&only.section.sentence)));
                continue;
            }
            let (result, figures) = compare(&runs);
            results.push(sentence(&result));
            let own = printer.parts(&format!("{kind}-"), &figures).into_iter();
            parts.extend(own.map(|(heading, body)| {
                (if kinds.len() > 1 { format!("{heading} ({kind})") } else { heading }, body)
            }));
        }
        parts.push(self.method(printer));

        let listed = &chapters[..chapters.len().min(MOST_RUNS_LISTED)];
        let each_run = html! {
            @for (number, chapter) in (1..).zip(listed) {
                @let prefix = format!("run-{number}-");
                details open[chapters.len() <= 3] {
                    summary { (chapter.name) }
                    (chapter.result())
                    @for (heading, body) in printer.parts(&prefix, &chapter.section.figures).into_iter().chain([chapter.provenance(&prefix, printer)]) {
                        h3 { (heading) } (body)
                    }
                }
            }
            @if listed.len() < chapters.len() { p { "Report on any of the other " (chapters.len() - listed.len()) " alone to see it." } }
        };
        parts.push(("Each run".into(), each_run));
        let runs = Table::from_iter(chapters.iter().map(|chapter| chapter.provenance.clone()));
        let time = duration(
            3600.0 * chapters.iter().map(|chapter| chapter.core_hours).sum::<f64>(),
            "core-",
        );
        parts.push((
            "Provenance".into(),
            printer.figure("", &Figure::new("runs", format!("{time} in all."), runs), &[]),
        ));

        let unfinished = chapters.iter().filter(|chapter| !chapter.is_finished).count();
        let warned = chapters.iter().filter(|chapter| !chapter.warnings.is_empty()).count();
        let lead = html! {
            @for result in results { p.result { (result) } }
            @if unfinished + waiting > 0 { p.warning { "Runs that are unfinished: " (unfinished) ". Runs that have not begun: " (waiting) "." } }
            @if warned > 0 { p.warning { "Runs with warnings, given below: " (warned) "." } }
        };
        (lead, parts)
    }
}

/// A whole page in the style of a report, with more for its `head`.
pub fn document(title: &str, head: Markup, body: Markup) -> Markup {
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                link rel="icon" href="data:,";
                title { (title) }
                style { (PreEscaped(include_str!("page.css"))) }
                (head)
            }
            body { (body) }
        }
    }
}

/// Its last part, even if it is given as `.`.
pub fn name_of(directory: &Path) -> String {
    let whole = std::path::absolute(directory).unwrap_or_default();
    whole.file_name().unwrap_or_default().display().to_string()
}

fn sentence(words: &str) -> String {
    let mut letters = words.chars();
    letters.next().map_or("There is no result yet.".into(), |first| {
        format!("{}{}.", first.to_uppercase(), letters.as_str())
    })
}

impl Live {
    fn text(&self) -> String {
        let state = match (self.is_running, self.seconds_left) {
            (true, Some(seconds)) => {
                format!("Running, with at most about {} left", duration(seconds.round(), ""))
            }
            (true, None) => "Running. The time left is not known yet".into(),
            (false, _) => "Not running now, and not finished".into(),
        };
        let now = humantime::format_rfc3339_seconds(SystemTime::now()).to_string();
        format!(
            "{state}. This page was made at {}, and refreshes by itself.",
            now.replace('T', " ").replace('Z', " UTC")
        )
    }
}

impl Chapter {
    fn result(&self) -> Markup {
        html! {
            p.result { (sentence(&self.section.sentence)) }
            @if !self.is_finished { p.warning { "This run is unfinished: it is running, or was stopped or killed. These are its results so far." } }
            @for warning in &self.warnings { p.warning { "Warning: " (warning) "." } }
        }
    }

    fn provenance(&self, prefix: &str, printer: &mut Printer) -> Part {
        let starts = Figure::new("starts", "Each start of the run.", self.starts.clone());
        let body = html! {
            p { "A job of kind " (self.kind) ", which took " (duration(3600.0 * self.core_hours, "core-")) ". Restarts: " (self.restarts) "." }
            @if !self.starts.is_empty() { (printer.figure(prefix, &starts, &[])) }
            details { summary { "The job, with every default filled in" } pre { (self.job) } }
        };
        ("Provenance".into(), body)
    }
}
