//! The players of a campaign: its baselines, and what its candidates make of them.

use super::campaign::{Campaign, Subject};
use super::candidate::Candidate;
use super::variants::Variants;
use crate::common::Shared;
use crate::engine::games::Rules;
use crate::engine::patterns::Pattern;
use crate::engine::play::{Agent, Contestant, Ruleset};
use crate::engine::search::mcts::Budget;

impl Campaign {
    pub(super) fn variants(&self) -> Option<&Variants> {
        if let Subject::Engine(variants, _) = &self.subject { Some(variants) } else { None }
    }

    pub(super) fn ruleset(&self) -> Ruleset {
        match &self.subject {
            Subject::Agent(_, rules) => Ruleset::Board(*rules),
            Subject::Engine(_, rules) => rules.clone(),
        }
    }

    /// Only for a campaign of patterns, as every screen is.
    pub(super) fn first_agent(&self) -> (&Agent, Rules) {
        let Subject::Agent(agent, rules) = &self.subject else {
            unreachable!("an engine has no patterns")
        };
        (agent, *rules)
    }

    /// That agent, with all that has been accepted so far.
    pub(super) fn baseline(&self) -> Agent {
        self.with_patterns(self.patterns_after(self.steps()), self.state.totals.bias)
    }

    /// The first agent with other patterns, and with another bias if one is given.
    pub(super) fn with_patterns(&self, patterns: Vec<Pattern>, bias: Option<f64>) -> Agent {
        let mut agent = Agent { patterns, ..self.first_agent().0.clone() };
        agent.settings.bias = bias.unwrap_or(agent.settings.bias);
        agent
    }

    /// Of the baselines that bundles make, only the first and the latest are kept.
    fn patterns_after(&self, steps: usize) -> Vec<Pattern> {
        let totals = &self.state.totals;
        if steps > 0 && !totals.bundles.is_empty() {
            return totals.bundle.clone();
        }
        let accepted = totals.accepted[..steps].iter().filter_map(|(one, _)| one.pattern());
        self.first_agent().0.patterns.iter().chain(accepted).cloned().collect()
    }

    /// The first agent with other patterns, as it races.
    pub(super) fn contender(&self, patterns: Vec<Pattern>) -> Agent {
        self.charged(self.with_patterns(patterns, None))
    }

    /// With fewer playouts, if its patterns are charged for.
    pub(super) fn charged(&self, agent: Agent) -> Agent {
        let (first, rules) = self.first_agent();
        if self.settings.charge_time { agent.charged(first, rules.game) } else { agent }
    }

    /// The same, where the first agent has these playouts.
    pub(super) fn charged_at(&self, agent: Agent, playouts: u32) -> Agent {
        let (first, rules) = self.first_agent();
        let [agent, first] =
            [agent, first.clone()].map(|own| own.with_budget(Budget::Playouts(playouts)));
        if self.settings.charge_time { agent.charged(&first, rules.game) } else { agent }
    }

    /// The baseline after this many acceptances, as it races: with a candidate, if one is given.
    pub(super) fn racer(&self, steps: usize, candidate: Option<&Candidate>) -> Contestant {
        let Some(variants) = self.variants() else {
            let mut patterns = self.patterns_after(steps);
            patterns.extend(candidate.and_then(Candidate::pattern).cloned());
            let bias = self.state.totals.bias.filter(|_| steps > 0);
            return Contestant::BuiltIn(self.charged(self.with_patterns(patterns, bias)));
        };
        let latest = self.state.totals.accepted[..steps].last().map(|(one, _)| one);
        Contestant::Outside(variants.with(candidate.or(latest).and_then(Candidate::text)))
    }

    /// The latest baseline and the first, as they are measured. Patterns cost no playouts there.
    pub(super) fn latest_and_first(&self) -> [Contestant; 2] {
        match &self.subject {
            Subject::Agent(first, _) => [self.baseline(), first.clone()].map(Contestant::BuiltIn),
            Subject::Engine(..) => [self.steps(), 0].map(|steps| self.racer(steps, None)),
        }
    }

    /// The latest baseline's.
    pub(super) fn text<'a>(&'a self, variants: &'a Variants) -> &'a Shared<String> {
        let latest = self.state.totals.accepted.last().and_then(|(one, _)| one.text());
        latest.unwrap_or(variants.first_text())
    }
}
