//! The report of a population.

use super::Coevolution;
use super::assessment::{Findings, Measured};
use super::population::Setup;
use super::summary::Summary;
use crate::common::Estimate;
use crate::kinds::shared::{
    Batched, PATTERN_KEY, Report, agent_text, game_text, pattern_picture, validated_section,
};
use crate::reports::Timeline;
use crate::reports::pages::{Axis, Bars, Figure, Heat, Lines, Section, Spread, counted, score};

impl Report for Batched<Coevolution> {
    fn report(&self, summary: &Summary, _: &Timeline) -> Section {
        let members: Vec<_> = (0..summary.members.len()).map(|member| member.to_string()).collect();
        let cell =
            |entry: &Option<Estimate>| entry.as_ref().map_or(Spread::UNKNOWN, Spread::percent);
        let payoffs = Heat {
            titles: ["Member", "Opponent"],
            rows: members.clone(),
            columns: members.clone(),
            cells: summary.matrix.iter().map(|row| row.iter().map(cell).collect()).collect(),
        };
        let shares = summary.mixture.iter().zip(&members);
        let shares = shares
            .map(|(share, member)| (format!("member {member}"), Spread::exact(100.0 * share)));
        let mixture = Bars::new(Axis::from_zero("Share of the mixture (%)"), 0.0, shares);
        let edges = (1_u32..).map(f64::from).zip(summary.edges.iter().map(Spread::percent));
        let edges = Lines::single(
            Axis::count("Round"),
            Axis::linear("Score against the mixture (%)"),
            edges,
        );
        let added = summary.members.iter().enumerate().filter_map(|(number, member)| {
            let parent = member.parent?;
            let pattern = member.patterns.get(summary.members[parent].patterns.len())?;
            Some(pattern_picture(
                self.method.setup.arena.rules,
                pattern,
                format!("{number} from {parent}"),
            ))
        });
        let gap = "Each round's best response against the mixture before it. Its lead is the gap that was found.";
        let patterns = format!(
            "The pattern that each member added to its parent, with its weight. {PATTERN_KEY}"
        );
        let mut figures = vec![
            Figure::new("payoffs", "The score of each row against each column, in %.", payoffs)
                .under("Population"),
            Figure::new("mixture", "The equilibrium of that game.", mixture).under("Population"),
            Figure::new("gap", gap, edges.with_level(50.0, "even")).under("Population"),
            Figure::new("patterns", patterns, Vec::from_iter(added)).under("Patterns"),
        ];
        figures
            .splice(0..0, summary.findings.iter().flat_map(|findings| assessed(summary, findings)));
        let search = format!(
            "the population has {} after {}",
            counted(members.len() as f64, "member"),
            counted(summary.search.search_games as f64, "game")
        );
        let validation = summary.search.validation.as_ref();
        let mut section =
            validated_section(validation, search, ["its heaviest", "the starting agent"], figures);
        if let Some(findings) = &summary.findings {
            section.sentence +=
                &format!(". The mixture scores {}", score(&findings.mixture_validation.estimate));
        }
        section
    }

    fn method(&self) -> String {
        let Setup { settings, arena, first, .. } = &self.method.setup;
        format!(
            "A population of agents for {} was grown by policy-space response oracles (Lanctot and others, 2017), starting from {}. \
             Each round chose a best response to the Nash mixture among λ = {} candidates, each a member with one more pattern, \
             by successive halving (Karnin and others, 2013). Each entry of the payoff matrix had {}. \
             At the end, a best response to the mixture, and one to its heaviest member, was sought in the same way among new candidates \
             and all members, and measured on {}.",
            game_text(arena.rules),
            agent_text(first),
            settings.lambda,
            counted(settings.matrix_games as f64, "game"),
            counted(self.method.assessment_games as f64, "fresh game")
        )
    }
}

/// The mixture beside its heaviest member.
fn assessed(
    summary: &Summary,
    Findings { mixture_validation, exploitability }: &Findings,
) -> [Figure; 2] {
    let bars = |axis: &str, scores: [Spread; 2]| {
        let names = ["mixture", "heaviest member"].map(String::from);
        Bars::new(Axis::linear(axis), 50.0, names.into_iter().zip(scores))
    };
    let score = |measured: &Measured| Spread::percent(&measured.estimate);
    let heaviest = summary
        .search
        .validation
        .as_ref()
        .map_or(Spread::UNKNOWN, |own| Spread::percent(&own.estimate));
    let responses =
        [&exploitability.mixture, &exploitability.agent].map(|response| score(&response.measured));
    [
        Figure::new(
            "validation",
            "Against the starting agent, on fresh games.",
            bars("Score (%)", [score(mixture_validation), heaviest]),
        ),
        Figure::new(
            "exploitability",
            "How far a fresh best response exploits each. A longer search might find more.",
            bars("Score of the best response (%)", responses),
        ),
    ]
}
