//! Cooperative A*, as Halme plots it.

use super::Comparison;
use super::summary::{Row, Summary};
use super::task::{Measured, Searches};
use crate::engine::search::astar::{Method, Queue};
use crate::kinds::shared::Report;
use crate::methods::stats::median;
use crate::reports::Timeline;
use crate::reports::pages::{
    Axis, Figure, Lines, Section, Shape, Spread, counted, figures, listed, percent,
};

impl Report for Comparison {
    const LOGS_MEASUREMENTS: bool = true;

    fn report(&self, Summary { ratios, groups, .. }: &Summary, _: &Timeline) -> Section {
        let most = ratios.iter().map(|row| row.agents).max().unwrap_or(0);
        let typical = |row: &Row| Spread::between(row.typical_ratio, row.low, row.high);
        let by_agents =
            ratios.iter().map(|row| (row.algorithm.to_string(), row.agents as f64, typical(row)));
        let by_length = groups.iter().filter(|row| row.agents == most);
        let by_length = by_length
            .map(|row| (row.algorithm.to_string(), row.length.into(), Spread::exact(row.ratio)));
        let share = || Axis::from_zero("Nodes opened, as a share of A*'s");
        let agents = counted(most as f64, "agent");
        let plots = vec![
            Figure::new(
                "by-agents",
                "The winning agent on a typical puzzle: the geometric mean.",
                Lines::new(Axis::doubling("Agents"), share(), by_agents).with_level(1.0, "A*"),
            ),
            Figure::new(
                "by-length",
                format!("The means of each length, with {agents}."),
                Lines::new(Axis::count("Optimal length (moves)"), share(), by_length)
                    .with_level(1.0, "A*"),
            ),
            Figure::new(
                "puzzles",
                format!("Each puzzle, with {agents}. Below the grey line they beat A*."),
                self.puzzles(most),
            ),
        ];
        let widest = ratios.iter().filter(|row| row.agents == most);
        let shares: Vec<_> = widest
            .map(|row| format!("{} under {}", figures(row.typical_ratio), row.algorithm))
            .collect();
        let sentence = (!shares.is_empty()).then(|| {
            format!(
                "with {agents}, the winner's nodes on a typical puzzle, as a share of A*'s, are {}",
                shares.join(" and ")
            )
        });
        let cooperative =
            ratios.iter().find(|row| (row.algorithm, row.agents) == (Method::Cooperative, most));
        let headline = cooperative
            .map(|row| ("Share of nodes with the most agents cooperating".into(), typical(row)));
        Section { sentence: sentence.unwrap_or_default(), headline, figures: plots }
    }

    fn method(&self) -> String {
        let settings = &self.settings;
        let shortest = settings.lengths.iter().min().unwrap_or(&0);
        let longest = settings.lengths.iter().max().unwrap_or(&0);
        format!(
            "Random 15-puzzles, {} of each of {} from {shortest} to {longest} moves, were solved by A*, and by Halme's A? and A! with {} agents on {}. \
             The heuristic was a 6-6-3 pattern database (Felner and others, 2004){}. Open nodes were kept in {}, and closed nodes were {}reopened. \
             Each count is the median over {} of the nodes that the winning agent opened. Its ratio to A*'s is averaged geometrically, with Student's {} interval.",
            settings.instances,
            counted(settings.lengths.len() as f64, "optimal length"),
            listed(&settings.agents),
            counted(settings.threads as f64, "thread"),
            if settings.reflection { ", also looked up for the reflected puzzle" } else { "" },
            if settings.queue == Queue::Buckets {
                "a stack for each cost"
            } else {
                "a Fibonacci heap"
            },
            if settings.reopen { "" } else { "not " },
            counted(settings.repeats as f64, "repeat"),
            percent(settings.confidence)
        )
    }
}

impl Comparison {
    fn puzzles(&self, agents: usize) -> Lines {
        let opened = |searches: &Searches| {
            median(searches.opened.iter().map(|&nodes| nodes as f64)).unwrap_or(f64::NAN)
        };
        let points = self.instances().flat_map(|Measured { searches, .. }| {
            let widest = searches.iter().skip(1).filter(|own| own.agents == agents);
            widest.map(|own| {
                (own.method.to_string(), opened(&searches[0]), Spread::exact(opened(own)))
            })
        });
        let (x, y) =
            (Axis::log("Nodes opened by A*"), Axis::log("Nodes opened by the winning agent"));
        Lines { shape: Shape::Dots, has_diagonal: true, ..Lines::new(x, y, points) }
    }
}
