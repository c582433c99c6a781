//! Several runs of one kind together. Those that differ only in their seed make a median and a band.

use serde_json::json;

use super::chapter::Chapter;
use super::figure::{Axis, Bars, Curve, Figure, Lines, Plot, Shape};
use super::groups::{Group, groups};
use super::numbers::{counted, figures};
use super::order::each_once;
use super::ratings_across::ratings_across;
use super::seeds::{self, Repeated};
use super::spread::Spread;
use super::table::Table;
use crate::methods::stats::median;

/// More curves than this cannot be told apart, so they go on in another figure.
const MOST_CURVES: usize = 7;
const MOST_PANELS: usize = 12;
const GRID: usize = 200;

/// Their result in a sentence, and the figures that compare them.
pub fn compare(runs: &[&Chapter]) -> (String, Vec<Figure>) {
    let groups = groups(runs);
    let is_merged = |figure: &&Figure| matches!(&figure.plot, Plot::Lines(lines) if !lines.is_detail && lines.shape != Shape::Dots);
    let merged = runs.iter().flat_map(|run| &run.section.figures).filter(is_merged);
    let names = each_once(merged.map(|figure| &figure.name));
    let (sentence, mut plots) = headlines(&groups).unwrap_or_else(|| {
        let verb = if runs.len() == 1 { "is" } else { "are" };
        let runs = counted(runs.len() as f64, &format!("{} run", runs[0].kind));
        (format!("there {verb} {runs} of {}", counted(groups.len() as f64, "job")), Vec::new())
    });
    plots.extend(ratings_across(&groups));
    plots.extend(names.into_iter().flat_map(|name| panels(&groups, name)));
    (sentence, plots)
}

/// Each job's result over its seeds, in words and in figures.
fn headlines(groups: &[Group]) -> Option<(String, Vec<Figure>)> {
    let (axis, _) = groups
        .iter()
        .flat_map(|group| &group.runs)
        .find_map(|run| run.section.headline.as_ref())?;
    let jobs = groups.iter().map(|group| {
        let results = group.runs.iter().filter_map(|run| Some(run.section.headline.as_ref()?.1));
        Repeated {
            name: group.name(),
            results: results.filter(|result| result.value.is_finite()).collect(),
            shared_error: 0.0,
        }
    });
    let jobs = Vec::from_iter(jobs.filter(|job| !job.results.is_empty()));
    let medians = Vec::from_iter(jobs.iter().map(|job| (job.name.clone(), across(&job.results))));
    let by_value = |a: &&(String, Spread), b: &&(String, Spread)| a.1.value.total_cmp(&b.1.value);
    let [from, to] = [medians.iter().min_by(by_value)?, medians.iter().max_by(by_value)?]
        .map(|(name, spread)| format!("{} for {name}", figures(spread.value)));
    let range =
        if jobs.len() == 1 { format!("is {from}") } else { format!("goes from {from} to {to}") };
    let runs = counted(jobs.iter().map(|job| job.results.len() as f64).sum(), "run");
    let sentence = format!("over {runs}, the median {} {range}", axis.to_lowercase());

    let caption = "The median of each job's seeds, and their range.";
    let table = jobs.iter().zip(&medians).map(|(job, (_, spread))| {
        json!({ "Job": job.name, "Seeds": job.results.len(), axis: spread.value, "Least": spread.low, "Most": spread.high })
    });
    let precision = Spread::precision_of(medians.iter().map(|(_, spread)| *spread));
    let table = Table::from_iter(table).with_precision(&[axis, "Least", "Most"], precision);
    let table = Figure::new("results-table", caption, table);
    let origin = if axis.ends_with("(%)") { 50.0 } else { 0.0 };
    let bars = Figure::new("results", caption, Bars::new(Axis::linear(axis), origin, medians));
    let mut plots = seeds::figures(&jobs, axis, origin);
    plots.push(if plots.is_empty() {
        bars
    } else {
        bars.another_view_of(seeds::MEANS, "As medians")
    });
    plots.insert(1, table);
    Some((sentence, plots))
}

/// The figure `name` for every group: a curve each if it has one, and otherwise a panel each.
fn panels(groups: &[Group], name: &str) -> Vec<Figure> {
    let mut panels = Vec::<(String, &Figure, Lines)>::new();
    for group in groups {
        let own: Vec<_> = group
            .runs
            .iter()
            .filter(|run| run.games > 0 || run.is_finished)
            .filter_map(|run| {
                let figure = run.section.figures.iter().find(|figure| figure.name == name)?;
                if let Plot::Lines(lines) = &figure.plot {
                    Some((figure, lines, run.is_finished))
                } else {
                    None
                }
            })
            .collect();
        // Dots make no curve, and a median of the other seeds would pass for that of all.
        let is_whole = own.iter().all(|(_, lines, _)| lines.shape != Shape::Dots);
        let Some(&(figure, first, _)) = own.first().filter(|_| is_whole) else { continue };
        let are_finished = own.iter().all(|(.., is_finished)| *is_finished);
        let merged = first.curves.iter().map(|curve| {
            let seeds: Vec<_> = own
                .iter()
                .filter_map(|(_, lines, _)| {
                    lines.curves.iter().find(|other| other.label == curve.label)
                })
                .collect();
            let label =
                if curve.label.is_empty() { group.label.clone() } else { curve.label.clone() };
            Curve { label, points: merge(&seeds, first.shape, are_finished), is_faint: false }
        });
        let title = if first.curves.iter().all(|curve| curve.label.is_empty()) {
            group.panel.clone()
        } else {
            group.name()
        };
        match panels
            .last_mut()
            .filter(|(other, _, lines)| *other == title && lines.curves.len() < MOST_CURVES)
        {
            Some((.., lines)) => lines.curves.extend(merged),
            None => {
                panels.push((title, figure, Lines { curves: merged.collect(), ..first.clone() }))
            }
        }
    }
    // Panels share their axes, so that they can be compared by eye.
    let curves = panels.iter().flat_map(|(.., lines)| &lines.curves);
    let points = curves.flat_map(|curve| &curve.points);
    let xs = ends(points.clone().map(|(at, _)| *at).filter(|at| at.is_finite()));
    let ys = ends(points.flat_map(|(_, y)| [y.value, y.low, y.high]).filter(|y| y.is_finite()));
    let left_out = if panels.len() > MOST_PANELS {
        format!(" Only {MOST_PANELS} of {} panels are drawn.", panels.len())
    } else {
        String::new()
    };
    let figure = |(place, (title, like, mut lines)): (usize, (String, &Figure, Lines))| {
        lines.x.reaches.extend(xs);
        lines.y.reaches.extend(ys);
        let title = if title.is_empty() { title } else { format!("{title}. ") };
        let caption = format!(
            "{title}{} Lines are medians over seeds, with their range, as far as all have come.{left_out}",
            like.caption
        );
        let numbered = |name: &str| format!("{name}-{}", place + 1);
        let view_of = like.view_of.as_ref().map(|(other, link)| (numbered(other), *link));
        Figure { view_of, ..Figure::new(numbered(name), caption, lines).under(like.heading) }
    };
    panels.into_iter().take(MOST_PANELS).enumerate().map(figure).collect()
}

/// Only where every seed has a value. The last step of a finished run holds on.
fn merge(seeds: &[&Curve], shape: Shape, are_finished: bool) -> Vec<(f64, Spread)> {
    let mut grid: Vec<_> =
        seeds.iter().flat_map(|curve| curve.points.iter().map(|(at, _)| *at)).collect();
    grid.sort_by(f64::total_cmp);
    grid.dedup();
    let value_at = |curve: &Curve, at: f64| {
        let next = curve.points.partition_point(|(x, _)| *x <= at);
        let (from, before) = curve.points[next.checked_sub(1)?];
        match (curve.points.get(next), shape) {
            _ if from == at => Some(before),
            (next, Shape::Steps) => (next.is_some() || are_finished).then_some(before),
            (next, _) => {
                let (to, after) = next?;
                let value = before.value + (after.value - before.value) * (at - from) / (to - from);
                value.is_finite().then(|| Spread::exact(value))
            }
        }
    };
    let thinned = grid.iter().rev().step_by(grid.len().div_ceil(GRID).max(1)).rev();
    thinned
        .filter_map(|&at| {
            Some((
                at,
                across(&seeds.iter().map(|curve| value_at(curve, at)).collect::<Option<Vec<_>>>()?),
            ))
        })
        .collect()
}

/// The least and the most, or NaN if there are none.
fn ends(values: impl Iterator<Item = f64> + Clone) -> [f64; 2] {
    [f64::min, f64::max].map(|pick| values.clone().fold(f64::NAN, pick))
}

/// The median and the range. If most are shut-outs, it is the median of their bounds.
fn across(seeds: &[Spread]) -> Spread {
    let middle = |part: fn(&Spread) -> f64| median(seeds.iter().map(part)).unwrap_or(f64::NAN);
    let value = middle(|seed| seed.value);
    let values = seeds.iter().map(|seed| seed.value).filter(|_| seeds.len() > 1);
    let [low, high] = match value.is_finite() {
        true => ends(values),
        false => [middle(|seed| seed.low), middle(|seed| seed.high)],
    };
    Spread { value, low, high }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn seeds_merge_into_a_median_and_a_range_where_all_have_a_value() {
        let curve = |points: &[(f64, f64)]| Curve {
            label: String::new(),
            points: points.iter().map(|&(x, y)| (x, Spread::exact(y))).collect(),
            is_faint: false,
        };
        let seeds = [
            curve(&[(0.0, 50.0), (2.0, 70.0)]),
            curve(&[(0.0, 50.0), (4.0, 90.0)]),
            curve(&[(0.0, 50.0), (1.0, 60.0), (4.0, 60.0)]),
        ];
        let last = |shape, are_finished| {
            let (at, Spread { value, low, high }) =
                merge(&seeds.each_ref(), shape, are_finished).pop().unwrap();
            [at, value, low, high]
        };
        assert_eq!(last(Shape::Steps, true), [4.0, 70.0, 60.0, 90.0]);
        assert_eq!(last(Shape::Steps, false), [2.0, 60.0, 50.0, 70.0]);
        assert_eq!(last(Shape::Line, true), [2.0, 70.0, 60.0, 70.0]);
    }
}
