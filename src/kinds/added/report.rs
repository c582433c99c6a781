//! The report of an added kind: a curve for each of its measures.

use super::job_kind::JobKind;
use super::summary::Summary;
use super::{AddedKind, Event, VALIDATED};
use crate::kinds::shared::{BatchStep, Batched, Report, agent_text, game_text, validated_section};
use crate::reports::pages::{Axis, Curve, Figure, Lines, Section, Spread, counted};
use crate::reports::{LoggedEvent, Timeline};

const MOST_MEASURES: usize = 12;

impl<J: JobKind> Report for Batched<AddedKind<J>> {
    fn report(&self, Summary { search, steps, .. }: &Summary, timeline: &Timeline) -> Section {
        let mut points = Vec::new();
        for logged in timeline.events.iter().filter_map(LoggedEvent::parse::<BatchStep<Event>>) {
            let Event::Step { step, state, .. } = logged.step;
            let Ok(state) = serde_json::from_value(state) else { continue };
            let measures = self.method.own.measures(&state).into_iter();
            points.extend(measures.map(|(name, value)| (name, step as f64, Spread::exact(value))));
        }
        let searched = format!(
            "the search took {} and {}",
            counted(*steps as f64, "step"),
            counted(search.search_games as f64, "game")
        );
        validated_section(search.validation.as_ref(), searched, VALIDATED, curves(points))
    }

    fn method(&self) -> String {
        let (game, agent) = (game_text(self.method.arena.rules), agent_text(&self.method.agent));
        format!(
            "An agent for {game} was improved by the method “{}”. It began as {agent}.",
            J::NAME
        )
    }
}

/// A figure for each name.
fn curves(points: Vec<(String, f64, Spread)>) -> Vec<Figure> {
    let all = Lines::new(Axis::count("Step"), Axis::linear(""), points);
    let figure = |(place, Curve { label, points, .. }): (usize, Curve)| {
        let lines = Lines::single(all.x.clone(), Axis::linear(&label), points);
        Figure::new(format!("measure-{place}"), format!("After each step: {label}."), lines)
    };
    all.curves.into_iter().take(MOST_MEASURES).enumerate().map(figure).collect()
}
