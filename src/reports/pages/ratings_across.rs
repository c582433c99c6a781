//! The ratings of separate runs, made comparable by a player that is in all of them.

use std::collections::HashSet;

use super::figure::{Axis, Bars, Figure};
use super::groups::Group;
use super::order::each_once;
use super::ratings::{RatedPlayer, Ratings, strength_by_budget};
use super::seeds::Repeated;
use super::spread::Spread;
use crate::common::config::settings_label;

/// One player in the runs of one job.
struct Entry<'a> {
    group: &'a Group<'a>,
    player: &'a RatedPlayer,
    rating: Spread,
}

pub fn ratings_across(groups: &[Group]) -> Vec<Figure> {
    let Some(anchor) = common_anchor(groups) else { return Vec::new() };
    let entries = Vec::from_iter(groups.iter().flat_map(|group| entries(group, anchor)));
    let axis = format!("Elo over {anchor}");
    let rows = entries
        .iter()
        .map(|entry| (format!("{}, {}", entry.player.name, entry.group.name()), entry.rating));
    let bars = Figure::new(
        "elo",
        "Each job's players. A rating with several seeds is their mean, with Student's 95% interval.",
        Bars::new(Axis::linear(&axis), 0.0, rows),
    );
    let figures = match curves(&entries) {
        points if points.is_empty() => vec![bars],
        points => vec![
            strength_by_budget(points, &axis),
            bars.another_view_of("strength-by-budget", "As a list"),
        ],
    };
    figures.into_iter().map(|figure| figure.under("Ratings")).collect()
}

fn ratings<'a>(group: &'a Group) -> impl Iterator<Item = &'a Ratings> {
    group.runs.iter().filter_map(|run| run.ratings.as_ref())
}

/// The one that all the runs name, or else a sweep's last. It must be the same player in every run.
fn common_anchor<'a>(groups: &'a [Group]) -> Option<&'a str> {
    let all = Vec::from_iter(groups.iter().flat_map(ratings));
    let named = |own: &'a Ratings| Some(&*own.players[own.anchor?].name);
    let first = *all.first()?;
    let is_in_all = |player: &&RatedPlayer| {
        all.iter().all(|own| {
            own.place_of(&player.name)
                .is_some_and(|place| own.players[place].difference(player).is_none())
        })
    };
    if let Some(anchor) = first.anchor.map(|anchor| &first.players[anchor]).filter(is_in_all)
        && all.iter().all(|&own| named(own) == named(first))
    {
        return Some(&anchor.name);
    }
    let sources = HashSet::<_>::from_iter(
        groups.iter().flat_map(|group| &group.runs).map(|run| run.source()),
    );
    first.players.iter().rfind(is_in_all).filter(|_| sources.len() == 1).map(|player| &*player.name)
}

fn entries<'a>(group: &'a Group<'a>, anchor: &str) -> Vec<Entry<'a>> {
    let Some(first) = ratings(group).next() else { return Vec::new() };
    let anchor = first.place_of(anchor);
    let entry = |(place, player): (usize, &'a RatedPlayer)| {
        let results = Vec::from_iter(ratings(group).map(|own| own.players[place].rating(anchor)));
        let rating = match results.len() {
            1 => player.rating(anchor),
            _ => Repeated { name: String::new(), results, shared_error: 0.0 }.mean(),
        };
        Entry { group, player, rating }
    };
    first
        .players
        .iter()
        .enumerate()
        .filter(|&(place, _)| Some(place) != anchor)
        .map(entry)
        .collect()
}

/// The players whose budgets differ from run to run. Each has a curve for each value of the other swept keys.
/// Namesakes that differ in more than their budget, or play other games, never share one.
fn curves<'a>(entries: &[Entry<'a>]) -> Vec<(String, &'a RatedPlayer, Spread)> {
    let mut points = Vec::new();
    for name in each_once(entries.iter().map(|entry| &entry.player.name)) {
        let own = Vec::from_iter(entries.iter().filter(|entry| entry.player.name == *name));
        let budgets = HashSet::<_>::from_iter(own.iter().map(|entry| entry.player.budget())).len();
        let sets_the_budget = |(key, _): &&(String, String)| {
            let pairs = HashSet::<_>::from_iter(
                own.iter().map(|entry| (entry.group.runs[0].setting(key), entry.player.budget())),
            );
            let values = HashSet::<_>::from_iter(pairs.iter().map(|(value, _)| value)).len();
            pairs.len() == budgets && values == budgets
        };
        let Some(first) = own.first().filter(|_| budgets > 1) else { continue };
        let budget_keys = Vec::from_iter(
            first.group.runs[0].settings.iter().filter(sets_the_budget).map(|(key, _)| key),
        );
        let mut drawn = Vec::<(String, _, String)>::new();
        for entry in &own {
            let run = entry.group.runs[0];
            let others = Vec::from_iter(
                run.settings.iter().filter(|(key, _)| !budget_keys.contains(&key)).cloned(),
            );
            let label = if others.is_empty() {
                name.clone()
            } else {
                format!("{name}, {}", settings_label(&run.kind, &others))
            };
            let subject = (&entry.player.identity, run.experiment.0.get("game"));
            let curve = drawn.iter().position(|(own, other, _)| (own, other) == (&label, &subject));
            let curve = curve.unwrap_or_else(|| {
                let is_taken = drawn.iter().any(|(own, ..)| *own == label);
                let shown = if is_taken {
                    format!("{name}, {}", entry.group.name())
                } else {
                    label.clone()
                };
                drawn.push((label, subject, shown));
                drawn.len() - 1
            });
            points.push((drawn[curve].2.clone(), entry.player, entry.rating));
        }
    }
    points
}
