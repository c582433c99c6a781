//! What a coevolution reports.

use serde_json::{Value, json};

use super::{Coevolution, State};
use crate::stats::Estimate;

pub fn results(job: &Coevolution, State { population, edges, .. }: &State) -> Value {
    let count = population.members.len();
    let entry = |row, column| {
        let counts = population.counts(row, column);
        (row != column).then(|| Estimate::of_pairs(counts, job.confidence))
    };
    let members = population
        .members
        .iter()
        .map(|member| json!({ "parent": member.parent, "patterns": member.patterns }));
    json!({
        "agent": population.heaviest(),
        "mixture": population.mixture,
        "edges": edges,
        "members": members.collect::<Vec<_>>(),
        "matrix_games": job.settings.matrix_games,
        "matrix": Vec::from_iter((0..count).map(|row| Vec::from_iter((0..count).map(|column| entry(row, column))))),
    })
}

pub fn conclusion(State { population, .. }: &State) -> String {
    let weights = population.mixture.iter().enumerate().filter(|(_, weight)| **weight > 0.0);
    let weights: Vec<_> =
        weights.map(|(member, weight)| format!("{:.0}% member {member}", 100.0 * weight)).collect();
    format!(
        "the mixture of {} members is {}; agent.toml is member {}",
        population.members.len(),
        weights.join(", "),
        population.heaviest()
    )
}

pub fn files(job: &Coevolution, State { population, .. }: &State) -> Vec<(String, String)> {
    let text = |member: usize| {
        job.agent(population.members[member].patterns.clone()).text(job.arena.rules.game)
    };
    let members =
        (0..population.members.len()).map(|member| (format!("member-{member}.toml"), text(member)));
    members.chain([("agent.toml".into(), text(population.heaviest()))]).collect()
}
