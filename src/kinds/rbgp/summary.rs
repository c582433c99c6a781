//! What a campaign reports.

use serde::Serialize;
use serde_json::{Value, json};

use super::campaign::{Campaign, Subject};
use super::events::Milestone;
use super::mine::MiningSummary;
use super::settings::Method;
use super::totals::{Acceptance, Totals};
use crate::common::Estimate;
use crate::kinds::shared::{Lifecycle, Summarize, Validation};
use crate::methods::stats::Bound;
use crate::runner::{Bounds, Progress};

#[derive(Serialize)]
pub struct Summary {
    pub search_games: u64,
    screen_games: u64,
    generations: u64,
    pub accepted: usize,
    discarded: u64,
    undecided: u64,
    pub validation: Option<Validation>,
    pub validations: Vec<Validation>,
    /// A row for each that has raced, or else those of the last bundle.
    patterns: Vec<Value>,
    bundles: Vec<Value>,
    milestones: Vec<Milestone>,
    #[serde(flatten)]
    engine: Option<EngineSummary>,
    #[serde(flatten)]
    pub mining: Option<MiningSummary>,
}

#[derive(Serialize)]
struct EngineSummary {
    variants: Vec<Value>,
    crashed: u64,
    mutator_failures: u64,
}

/// An acceptance. A campaign's bounds hold all together, with probability 1 - δ.
#[derive(Serialize)]
struct Row<'a> {
    #[serde(flatten)]
    accepted: Value,
    #[serde(flatten)]
    acceptance: &'a Acceptance,
    confidence: f64,
    method: Bound,
}

impl Campaign {
    /// What it accepts, and what that improves.
    pub(super) fn nouns(&self) -> [&'static str; 2] {
        match (self.variants(), self.settings.method) {
            (Some(_), _) => ["variant", "the engine"],
            (_, Method::Race) => ["pattern", "the agent"],
            _ => ["bundle", "the agent"],
        }
    }
}

impl Summarize for Campaign {
    type Summary = Summary;

    fn stop_reason(&self) -> Option<&'static str> {
        self.search().has_no_candidates().then_some("no_candidates")
    }

    fn progress(&self) -> Progress {
        let totals = &self.state.totals;
        let state =
            format!("generation {}, {} accepted", self.search().generations(), totals.steps());
        let searching = self.miner().filter(|miner| miner.mine.validated.is_none());
        let state = state + &searching.map(|miner| miner.activity()).unwrap_or_default();
        let most_games = self.miner().and_then(|miner| miner.most_games());
        Progress { games: totals.search_games, most_games, state, ..Progress::default() }
    }

    fn summary(&self, lifecycle: &Lifecycle) -> Summary {
        let (totals, racing) = (&self.state.totals, &self.settings.racing);
        let (confidence, method) = (1.0 - racing.delta, racing.bound);
        let row = |accepted, acceptance| json!(Row { accepted, acceptance, confidence, method });
        let raced = totals.accepted.iter().map(|(one, look)| row(json!(one), look)).collect();
        let bundles =
            totals.bundles.iter().map(|(size, look)| row(json!({ "patterns": size }), look));
        let (mut patterns, variants) =
            if self.variants().is_some() { (Vec::new(), raced) } else { (raced, Vec::new()) };
        patterns.extend(totals.bundle.iter().map(|pattern| json!(pattern)));
        let mined = self.miner().and_then(|miner| miner.mine.accepted.as_ref());
        for (row, mined) in
            patterns.iter_mut().zip(mined.iter().flat_map(|bundle| &bundle.patterns))
        {
            row["share"] = json!(mined.share);
        }
        let (crashed, mutator_failures) = (totals.crashed, totals.mutator_failures);
        Summary {
            search_games: totals.search_games,
            screen_games: totals.screen_games,
            generations: self.search().generations(),
            accepted: totals.steps(),
            discarded: totals.discarded,
            undecided: totals.undecided,
            validation: lifecycle.validations.first().cloned(),
            validations: lifecycle.validations.clone(),
            patterns,
            bundles: bundles.collect(),
            milestones: totals.milestones.clone(),
            engine: self.variants().map(|_| EngineSummary { variants, crashed, mutator_failures }),
            mining: self.miner().map(|miner| miner.summary()),
        }
    }

    fn conclusion(&self, lifecycle: &Lifecycle) -> String {
        let (totals, [what, who]) = (&self.state.totals, self.nouns());
        let plural = if totals.steps() == 1 { "" } else { "s" };
        let validations = lifecycle.conclusion([who, "the first baseline"]);
        let (steps, games) = (totals.steps(), totals.search_games);
        let equal_time = self.miner().and_then(|miner| miner.conclusion()).unwrap_or_default();
        format!("accepted {steps} {what}{plural} in {games} games{validations}{equal_time}")
    }

    /// The candidates still in the race, most promising first.
    fn bounds(&self, lifecycle: &Lifecycle) -> Vec<Bounds> {
        if lifecycle.is_stopped() {
            return Vec::new();
        }
        let mut racing = Vec::from_iter(self.state.race.racing().filter(|(_, own)| own.looks > 0));
        racing.sort_by(|(_, a), (_, b)| b.promise.total_cmp(&a.promise));
        let method = json!(self.settings.racing.bound).as_str().unwrap_or_default().to_owned();
        let bounds = racing.into_iter().map(|(candidate, standing)| Bounds {
            name: self.search().candidate_name(candidate),
            games: standing.games,
            estimate: Estimate {
                score: standing.counts.mean(),
                low: standing.low,
                high: standing.high,
                confidence: 1.0 - self.settings.racing.delta,
                method: method.clone(),
            },
        });
        bounds.collect()
    }

    fn warnings(&self) -> Vec<String> {
        let Totals { search_games: games, crashed, mutator_failures, last_mutator_failure, .. } =
            &self.state.totals;
        let passed = self.settings.budgets.max_games.filter(|most| games > most);
        let warnings = [
            passed.map(|most| format!("the search has had {games} games, more than max_games now is ({most}); they all count")),
            (*crashed > 0).then(|| format!("{crashed} variants forfeited a game, and were discarded; the log's results say why")),
            (*mutator_failures > 0).then(|| format!("{mutator_failures} calls of the mutator gave no candidate; the last {last_mutator_failure}")),
        ];
        warnings
            .into_iter()
            .flatten()
            .chain(self.miner().into_iter().flat_map(|miner| Vec::from_iter(miner.warnings())))
            .collect()
    }

    fn files(&self) -> Vec<(String, String)> {
        vec![match &self.subject {
            Subject::Agent(_, rules) => ("agent.toml".into(), self.baseline().text(rules.game)),
            Subject::Engine(variants, _) => ("variant.txt".into(), self.text(variants).to_string()),
        }]
    }
}
