//! How the runs were made, as paragraphs that a paper can cite.

use std::fmt::Display;

use super::chapter::Chapter;
use super::numbers::{counted, duration, listed};
use super::order::each_once;

/// One for each sweep, and for each other job.
pub fn method_paragraphs(chapters: &[Chapter]) -> Vec<String> {
    let is_alike = |a: &Chapter, b: &Chapter| {
        a.experiment == b.experiment
            || (a.is_in_a_sweep && b.is_in_a_sweep && a.source() == b.source())
    };
    let mut studies = Vec::<Vec<&Chapter>>::new();
    for run in chapters {
        match studies.iter_mut().find(|study| is_alike(study[0], run)) {
            Some(study) => study.push(run),
            None => studies.push(vec![run]),
        }
    }
    studies.iter().map(|study| paragraph(study)).collect()
}

fn paragraph(runs: &[&Chapter]) -> String {
    let first = runs[0];
    let swept = Vec::from_iter(first.settings.iter().map(|(key, _)| {
        let values = each_once(runs.iter().filter_map(|run| run.setting(key)));
        format!("{key} took {}", the("value", &values))
    }));
    let sweep = if swept.is_empty() {
        String::new()
    } else {
        format!("In a sweep, {}. The first of its jobs was as follows. ", swept.join("; "))
    };
    let seeds = runs.iter().filter_map(|run| run.seed.as_ref().map(toml::Value::to_string));
    let seeds = the("seed", &each_once(seeds));
    let games = counted(runs.iter().map(|run| run.games as f64).sum(), "game");
    let played = if first.experiment.0.contains_key("game") {
        format!(", played {games} that count,")
    } else {
        String::new()
    };
    let time = duration(3600.0 * runs.iter().map(|run| run.core_hours).sum::<f64>(), "core-");
    let (who, whole) = if runs.len() == 1 {
        ("The run".into(), "")
    } else {
        (format!("The {} runs", runs.len()), " in all")
    };
    let builds = each_once(runs.iter().flat_map(|run| &run.builds));
    let program = if builds.is_empty() {
        String::new()
    } else {
        format!(" The program was gridrace {}.", listed(&builds))
    };
    let unfinished = match runs.iter().filter(|run| !run.is_finished).count() {
        0 => String::new(),
        _ if runs.len() == 1 => " The run is unfinished.".into(),
        count => {
            format!(" Of the runs, {count} {} unfinished.", if count == 1 { "is" } else { "are" })
        }
    };
    format!(
        "{sweep}{} {who} had {seeds}{played} and took {time}{whole}.{program}{unfinished}",
        first.method
    )
}

/// As in "the seeds 1 and 2".
fn the(thing: &str, items: &[impl Display]) -> String {
    format!("the {thing}{} {}", if items.len() == 1 { "" } else { "s" }, listed(items))
}
