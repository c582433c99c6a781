//! The report of an ablation.

use super::Ablation;
use super::summary::Summary;
use crate::kinds::shared::{PATTERN_KEY, Report, agent_text, game_text, pattern_picture};
use crate::reports::Timeline;
use crate::reports::pages::{Axis, Bars, Figure, Section, Spread, counted, percent};

impl Report for Ablation {
    fn report(&self, Summary { patterns }: &Summary, _: &Timeline) -> Section {
        let measured = patterns.iter().filter(|row| row.games > 0);
        let mut rows: Vec<_> = measured
            .clone()
            .map(|row| (row.pattern.to_string(), Spread::percent(&row.estimate)))
            .collect();
        rows.sort_by(|a, b| b.1.value.total_cmp(&a.1.value));
        let clear = measured.filter(|row| row.is_clear).count();
        let sentence = format!(
            "leaving a pattern out clearly changes the agent's strength for {clear} of {}",
            counted(rows.len() as f64, "pattern")
        );
        let bars = Bars::new(Axis::linear("Score of the whole agent (%)"), 50.0, rows);
        let mut by_worth = Vec::from_iter(patterns);
        by_worth.sort_by(|a, b| b.estimate.score.total_cmp(&a.estimate.score));
        let pictures = by_worth.into_iter().map(|row| {
            let score = if row.games > 0 {
                format!("{:.1}%", 100.0 * row.estimate.score)
            } else {
                String::new()
            };
            pattern_picture(self.arena.rules, &row.pattern, score)
        });
        let caption = format!(
            "The agent's patterns in the same order, with those scores and their weights. {PATTERN_KEY}"
        );
        let figures = vec![
            Figure::new(
                "worth",
                "The whole agent against itself without each pattern. Each interval holds alone, not all together.",
                bars,
            ),
            Figure::new("patterns", caption, Vec::from_iter(pictures)).under("Patterns"),
        ];
        Section { sentence, headline: None, figures }
    }

    fn method(&self) -> String {
        format!(
            "An agent for {} ({}) played itself without each of its patterns in turn, for {} each, in pairs with the colours swapped. \
             Scores have {} normal intervals over the pairs, after adding one won and one lost pair.",
            game_text(self.arena.rules),
            agent_text(&self.agent),
            counted(self.settings.games as f64, "game"),
            percent(self.settings.confidence)
        )
    }
}
