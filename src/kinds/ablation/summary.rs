//! What an ablation reports. docs/reference.md describes each field.

use serde::Serialize;

use super::Ablation;
use crate::common::Estimate;
use crate::engine::patterns::Pattern;
use crate::kinds::shared::{Lifecycle, Summarize};
use crate::runner::Progress;

#[derive(Serialize)]
pub struct Summary {
    pub patterns: Vec<Row>,
}

#[derive(Serialize)]
pub struct Row {
    #[serde(flatten)]
    pub pattern: Pattern,
    pub games: u64,
    #[serde(flatten)]
    pub estimate: Estimate,
    pub is_clear: bool,
}

impl Summarize for Ablation {
    type Summary = Summary;

    fn stop_reason(&self) -> Option<&'static str> {
        self.places().all(|place| self.played(place) == self.settings.games).then_some("games")
    }

    fn progress(&self) -> Progress {
        let (games, patterns) =
            (self.places().map(|place| self.played(place)).sum(), self.places().len() as u64);
        let state = format!("{} of {patterns} patterns", games / self.settings.games);
        Progress { games, most_games: Some(patterns * self.settings.games), most_time: None, state }
    }

    fn summary(&self, _: &Lifecycle) -> Summary {
        let row = |(place, pattern): (usize, &Pattern)| {
            let (estimate, is_clear) = self.worth(place);
            Row { pattern: pattern.clone(), games: self.played(place), estimate, is_clear }
        };
        Summary { patterns: self.agent.patterns.iter().enumerate().map(row).collect() }
    }

    fn conclusion(&self, _: &Lifecycle) -> String {
        let clear = self.places().filter(|&place| self.worth(place).1);
        let lines: Vec<_> = clear
            .map(|place| format!("\n{}: {}", self.agent.patterns[place], self.worth(place).0))
            .collect();
        let (count, all) = (lines.len(), self.places().len());
        format!(
            "{count} of {all} patterns clearly change the agent's score against itself without them{}",
            lines.concat()
        )
    }
}
