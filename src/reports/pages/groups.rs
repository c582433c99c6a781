//! Runs that differ only in their seed.

use std::collections::HashSet;

use super::chapter::Chapter;
use crate::common::config::settings_label;

/// The runs of one job.
pub struct Group<'a> {
    /// With two swept keys or more, the one with the fewest values picks the panel, and the others name the curve.
    pub panel: String,
    pub label: String,
    pub runs: Vec<&'a Chapter>,
}

impl Group<'_> {
    pub fn name(&self) -> String {
        if self.panel.is_empty() {
            self.label.clone()
        } else {
            format!("{}, {}", self.panel, self.label)
        }
    }
}

/// `runs` are of one kind.
pub fn groups<'a>(runs: &[&'a Chapter]) -> Vec<Group<'a>> {
    let values_of = |key: &String| {
        HashSet::<_>::from_iter(runs.iter().filter_map(|run| run.setting(key))).len()
    };
    // Keys that move together would give every job a panel of its own.
    let jobs = HashSet::<_>::from_iter(runs.iter().map(|run| &run.settings)).len();
    let keys = runs[0].settings.iter().map(|(key, _)| key);
    let panel_key = keys
        .filter(|key| runs[0].settings.len() > 1 && values_of(key) < jobs)
        .min_by_key(|key| values_of(key));
    let mut groups = Vec::<Group>::new();
    for &run in runs {
        if let Some(group) =
            groups.iter_mut().find(|group| group.runs[0].experiment == run.experiment)
        {
            // A copy of a run is not another seed.
            match group.runs.iter_mut().find(|other| other.seed == run.seed) {
                Some(other) if other.games < run.games => *other = run,
                Some(_) => {}
                None => group.runs.push(run),
            }
            continue;
        }
        let named = |in_panel: bool| {
            let settings =
                run.settings.iter().filter(|(key, _)| (Some(key) == panel_key) == in_panel);
            settings_label(&run.kind, &Vec::from_iter(settings.cloned()))
        };
        let (panel, label) = (named(true), named(false));
        let label = if label.is_empty() { run.source().into() } else { label };
        let is_taken = groups.iter().any(|group| (&group.panel, &group.label) == (&panel, &label));
        groups.push(Group {
            label: if is_taken { run.name.clone() } else { label },
            panel,
            runs: vec![run],
        });
    }
    groups.sort_by(|a, b| a.panel.cmp(&b.panel));
    groups
}
