//! What a coevolution reports. docs/reference.md describes each field.

use serde::Serialize;

use super::assessment::Findings;
use super::population::{Member, Population};
use super::{Coevolution, State};
use crate::common::Estimate;
use crate::kinds::shared::{Batched, Lifecycle, SearchSummary, Summarize};
use crate::runner::{Bounds, Progress};

#[derive(Serialize)]
pub struct Summary {
    #[serde(flatten)]
    pub search: SearchSummary,
    rounds: usize,
    agent: usize,
    pub mixture: Vec<f64>,
    pub edges: Vec<Estimate>,
    pub members: Vec<Member>,
    matrix_games: u64,
    pub matrix: Vec<Vec<Option<Estimate>>>,
    #[serde(flatten)]
    pub findings: Option<Findings>,
}

impl State {
    fn findings(&self) -> Option<&Findings> {
        self.assessment.as_ref()?.findings.as_ref()
    }
}

impl Summarize for Batched<Coevolution> {
    type Summary = Summary;

    fn progress(&self) -> Progress {
        self.search_progress()
    }

    fn summary(&self, lifecycle: &Lifecycle) -> Summary {
        let state @ State { population: Population { members, meta_game }, edges, .. } =
            self.own_state();
        let entry = |row, column| {
            (row != column).then(|| {
                Estimate::of_pairs(meta_game.counts(row, column), self.method.setup.confidence)
            })
        };
        let row = |row| (0..members.len()).map(|column| entry(row, column)).collect();
        Summary {
            search: self.search_summary(lifecycle),
            rounds: edges.len(),
            agent: meta_game.heaviest(),
            mixture: meta_game.mixture.clone(),
            edges: edges.clone(),
            members: members.clone(),
            matrix_games: self.method.setup.settings.matrix_games,
            matrix: (0..members.len()).map(row).collect(),
            findings: state.findings().cloned(),
        }
    }

    fn conclusion(&self, lifecycle: &Lifecycle) -> String {
        let Population { members, meta_game } = &self.own_state().population;
        let weights = meta_game.mixture.iter().enumerate().filter(|(_, weight)| **weight > 0.0);
        let weights: Vec<_> = weights
            .map(|(member, weight)| format!("{:.0}% member {member}", 100.0 * weight))
            .collect();
        let heaviest = format!("member {}", meta_game.heaviest());
        let validation = lifecycle.conclusion([&heaviest, "member 0"]);
        let findings = self.own_state().findings().map(
            |Findings { mixture_validation: own, exploitability }| {
                let [mixture, agent] = [&exploitability.mixture, &exploitability.agent]
                    .map(|response| &response.measured.estimate);
                format!(
                    "\nthe mixture scores {} against member 0 in {} fresh games\n\
                 a fresh best response scores {mixture} against the mixture\n\
                 a fresh best response scores {agent} against {heaviest}",
                    own.estimate, own.games
                )
            },
        );
        format!(
            "the mixture of {} members is {}; agent.toml is {heaviest}{validation}{}",
            members.len(),
            weights.join(", "),
            findings.unwrap_or_default()
        )
    }

    fn bounds(&self, _: &Lifecycle) -> Vec<Bounds> {
        let edges = self.own_state().edges.iter().enumerate().rev();
        let bounds = edges.map(|(before, edge)| Bounds {
            name: format!("member {} against the mixture before it", before + 1),
            games: (before as u64 + 1) * self.method.setup.settings.matrix_games,
            estimate: edge.clone(),
        });
        bounds.collect()
    }

    fn files(&self) -> Vec<(String, String)> {
        let (setup, population) = (&self.method.setup, &self.own_state().population);
        let member = |member: usize| setup.agent(population.members[member].patterns.clone());
        let members = (0..population.members.len())
            .map(|number| (format!("member-{number}.toml"), member(number)));
        let results = [
            ("agent.toml".into(), member(population.meta_game.heaviest())),
            ("mixture.toml".into(), setup.mixture(population)),
        ];
        members
            .chain(results)
            .map(|(name, agent)| (name, agent.text(setup.arena.rules.game)))
            .collect()
    }
}
