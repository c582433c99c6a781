//! The state machine for budgets, stopping and validation.
//!
//! ```text
//! searching --a budget bars the next step--> validating --> assessing --> finished
//!     ^------------------- a budget is raised ---------------------------'
//! ```
//!
//! A search picks winners, so its own scores flatter. The validation plays games that no step has seen,
//! and their number is fixed before the first. A run that is extended validates again, on new games.
//! To assess is to study the result with steps of the kind's own. Most kinds have none. One that plays no games
//! validates its result there.

use std::cell::OnceCell;
use std::time::Duration;

use serde::{Deserialize, Deserializer, Serialize};

use super::GameRange;
use super::budgets::Budgets;
use super::series::Series;
use crate::common::{Estimate, Unit};
use crate::methods::stats::Tally;
use crate::reports::pages::{Figure, Section, Spread, counted, percent, score};
use crate::runner::Progress;

/// A job kind that improves a player step by step, until a budget ends that.
pub trait Optimizer {
    fn budgets(&self) -> &Budgets;
    /// The iterations done. In the middle of one, a kind may say `None` to finish it first.
    fn iterations(&self) -> Option<u64>;
    /// The games that its steps have used, and those that the next would.
    fn games(&self) -> (u64, u64);
    /// Its outcome against its starting point, at these playouts or else at the agent's own budget.
    /// The series and its numbers are filled in later. `None` if it plays no games.
    fn validation(&self, playouts: Option<u32>) -> Option<GameRange>;
    /// Those of the validation at these playouts, where one at the agent's own budget has `games`.
    fn validation_games(&self, games: u64, _playouts: Option<u32>) -> u64 {
        games
    }
    /// The results that it has recorded of a series.
    fn series(&self, name: &str) -> &Series;

    /// Whether it still has steps to take in the study of its validated result.
    fn is_assessing(&self) -> bool {
        false
    }

    /// The games that such steps have used, and about how many are to come.
    fn assessment_games(&self) -> (u64, u64) {
        (0, 0)
    }
}

/// A change of phase, as the log has it.
#[derive(Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Phase {
    SearchStopped(SearchStop),
    Validation(Validation),
    /// A budget was raised.
    SearchResumed,
}

impl Phase {
    pub const EVENTS: [&str; 3] = ["search_stopped", "validation", "search_resumed"];
}

/// The end of a search, and the size of the validation that follows it.
#[derive(Serialize, Deserialize)]
pub struct SearchStop {
    /// From 1.
    round: u64,
    /// The budget that ended the search.
    reason: String,
    /// At the agent's own budget.
    games: u64,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    playouts: Vec<Option<u32>>,
}

/// The result of a validation, at one number of playouts.
#[derive(Clone, Serialize, Deserialize)]
pub struct Validation {
    round: u64,
    /// Absent for a kind that offers no choice, and null for an agent that goes by time.
    #[serde(default, deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub playouts: Option<Option<u32>>,
    pub games: u64,
    #[serde(flatten)]
    pub estimate: Estimate,
    counts: Tally,
    /// Of the two players. It depends on the machines, so it is not among the results.
    #[serde(skip)]
    cpu_seconds: Option<[f64; 2]>,
}

impl Validation {
    fn cpu_text(&self) -> String {
        let text =
            |[own, other]: [f64; 2]| format!(", with {own:.1} CPU seconds against {other:.1}");
        self.cpu_seconds.map(text).unwrap_or_default()
    }
}

fn present<'de, D: Deserializer<'de>>(field: D) -> Result<Option<Option<u32>>, D::Error> {
    Option::deserialize(field).map(Some)
}

#[derive(Default, Serialize, Deserialize)]
pub struct Lifecycle {
    /// While the search is stopped.
    stop: Option<SearchStop>,
    /// The results since that stop.
    pub validations: Vec<Validation>,

    rounds: u64,
    /// In all rounds.
    validation_games: u64,
    /// Worked out once for each stop.
    #[serde(skip)]
    planned: OnceCell<Vec<GameRange>>,
}

impl Lifecycle {
    pub fn is_stopped(&self) -> bool {
        self.stop.is_some()
    }

    /// That of a round, at the playouts with this place in the list if there is one.
    pub fn series(round: u64, place: Option<usize>) -> String {
        place.map_or_else(|| format!("v{round}"), |place| format!("v{round}n{place}"))
    }

    /// Whether a series is a validation's.
    pub fn owns(series: &str) -> bool {
        series.starts_with('v')
    }

    /// The budget that bars the next step. A step is never cut short to fit, so a run that is
    /// extended decides as a straight run would.
    pub fn spent_budget(optimizer: &dyn Optimizer, elapsed: Duration) -> Option<String> {
        let Budgets { unit, iterations, max_iterations, max_games, max_time, .. } =
            *optimizer.budgets();
        let is_past = |most| {
            let (used, next) = optimizer.games();
            used.saturating_add(next) > most
        };
        if max_iterations.zip(optimizer.iterations()).is_some_and(|(most, done)| done >= most) {
            Some(format!("max_{iterations}"))
        } else if max_games.is_some_and(is_past) {
            Some(format!("max_{}", unit.many))
        } else {
            max_time.is_some_and(|most| elapsed >= most).then(|| "max_time".into())
        }
    }

    /// The next phase of a search that cannot go on for `reason`, if the results at hand allow one.
    pub fn decide(&self, optimizer: &dyn Optimizer, reason: String) -> Option<Phase> {
        let Budgets { validation_games: games, ref validation_playouts, confidence, .. } =
            *optimizer.budgets();
        let is_current =
            |stop: &&SearchStop| stop.games == games && stop.playouts == *validation_playouts;
        let Some(stop) = self.stop.as_ref().filter(is_current) else {
            let (round, playouts) = (self.rounds + 1, validation_playouts.clone());
            return Some(Phase::SearchStopped(SearchStop { round, reason, games, playouts }));
        };
        let next = &self.pending(optimizer).first()?.games;
        let (results, games) = (optimizer.series(&next.series), next.numbers.end);
        let counts = (results.in_order() >= games).then(|| results.pairs(games))?;
        Some(Phase::Validation(Validation {
            round: stop.round,
            playouts: stop.playouts.get(self.validations.len()).copied(),
            games,
            estimate: Estimate::of_pairs(counts, confidence),
            counts,
            cpu_seconds: None,
        }))
    }

    pub fn apply(&mut self, optimizer: &dyn Optimizer, phase: Phase) -> Result<(), String> {
        let stop = match phase {
            Phase::SearchStopped(stop) => Some(stop),
            Phase::SearchResumed => None,
            Phase::Validation(_) if self.stop.is_none() => {
                return Err("no validation has begun".into());
            }
            Phase::Validation(validation) => {
                let series = self
                    .pending(optimizer)
                    .first()
                    .map(|range| optimizer.series(&range.games.series));
                let cpu_seconds =
                    series.map(|series| series.cpu_microseconds.map(|time| time as f64 / 1e6));
                self.validation_games += validation.games;
                self.validations.push(Validation { cpu_seconds, ..validation });
                return Ok(());
            }
        };
        let rounds = stop.as_ref().map_or(self.rounds, |stop| stop.round);
        *self = Self { stop, rounds, validation_games: self.validation_games, ..Self::default() };
        Ok(())
    }

    /// The games of the validations that have no result yet, in order.
    pub fn pending(&self, optimizer: &dyn Optimizer) -> &[GameRange] {
        let Some(SearchStop { round, games, playouts, .. }) = &self.stop else { return &[] };
        let plan = |series: String, playouts| {
            let mut range = optimizer.validation(playouts)?;
            (range.games.series, range.games.numbers) =
                (series, 0..optimizer.validation_games(*games, playouts));
            Some(range)
        };
        let planned = self.planned.get_or_init(|| match playouts[..] {
            [] => Vec::from_iter(plan(Self::series(*round, None), None)),
            _ => playouts
                .iter()
                .zip(0..)
                .filter_map(|(&playouts, n)| plan(Self::series(*round, Some(n)), playouts))
                .collect(),
        });
        planned.get(self.validations.len()..).unwrap_or_default()
    }

    /// The end of the search, once its result is validated.
    fn validated(&self, optimizer: &dyn Optimizer) -> Option<&SearchStop> {
        self.stop.as_ref().filter(|_| self.pending(optimizer).is_empty())
    }

    pub fn validated_round(&self, optimizer: &dyn Optimizer) -> Option<u64> {
        self.validated(optimizer).map(|stop| stop.round)
    }

    /// The budget that ended the search, once nothing is left to do.
    pub fn stop_reason(&self, optimizer: &dyn Optimizer) -> Option<String> {
        Some(self.validated(optimizer).filter(|_| !optimizer.is_assessing())?.reason.clone())
    }

    /// The search's progress, with its budgets and its validations.
    pub fn progress(
        &self,
        optimizer: &dyn Optimizer,
        search: Progress,
        plays_games: bool,
    ) -> Progress {
        let (budgets, (assessed, to_assess)) = (optimizer.budgets(), optimizer.assessment_games());
        let games = search.games + self.validation_games + assessed;
        if self.stop.is_none() {
            let each = |&playouts| optimizer.validation_games(budgets.validation_games, playouts);
            let validations = match &budgets.validation_playouts[..] {
                _ if !plays_games => 0,
                [] => each(&None),
                all => all.iter().map(each).sum(),
            };
            let more = games - search.games + validations + to_assess;
            let most = search.most_games.into_iter().chain(budgets.max_games).min();
            return Progress {
                games,
                most_games: most.map(|most| most.saturating_add(more)),
                most_time: budgets.max_time,
                ..search
            };
        }
        let pending = self.pending(optimizer);
        let size = |range: &GameRange| range.games.numbers.end;
        let under_way = pending
            .first()
            .map(|range| optimizer.series(&range.games.series).in_order().min(size(range)));
        let phase = match (under_way, plays_games) {
            (Some(_), _) => ", validating",
            (None, _) if optimizer.is_assessing() && budgets.unit != Unit::GAME => ", validating",
            (None, _) if optimizer.is_assessing() => ", assessing",
            (None, true) => ", validated",
            (None, false) => "",
        };
        Progress {
            games: games + under_way.unwrap_or(0),
            most_games: Some(games + pending.iter().map(size).sum::<u64>() + to_assess),
            most_time: None,
            state: search.state + phase,
        }
    }

    /// The sentences that a paragraph of method ends with, after a space.
    pub fn method(&self) -> String {
        let text = |Validation { games, estimate, .. }: &Validation| {
            format!(
                " The result was validated against the starting point on {}, in pairs with the colours swapped. \
                 Its score has a {} normal interval over the pairs, after adding one won and one lost pair.",
                counted(*games as f64, "fresh game"),
                percent(estimate.confidence)
            )
        };
        self.validations.first().map(text).unwrap_or_default()
    }

    /// A line for each validation, each after a line break.
    pub fn conclusion(&self, [outcome, start]: [&str; 2]) -> String {
        let line = |validation @ Validation { estimate, games, playouts, .. }: &Validation| {
            let budget = playouts
                .flatten()
                .map(|playouts| format!(" at {playouts} playouts"))
                .unwrap_or_default();
            format!(
                "\n{outcome} scores {estimate} against {start} in {games} fresh games{budget}{}",
                validation.cpu_text()
            )
        };
        self.validations.iter().map(line).collect()
    }
}

/// The report of a search that ends by playing `outcome` against `start`. `search` says what it did.
pub fn validated_section(
    validation: Option<&Validation>,
    search: String,
    [outcome, start]: [&str; 2],
    figures: Vec<Figure>,
) -> Section {
    let result = validation.map_or(", and nothing is validated yet".into(), |validation| {
        let (score, games) =
            (score(&validation.estimate), counted(validation.games as f64, "fresh game"));
        format!(
            ", and {outcome} scores {score} against {start} in {games}{}",
            validation.cpu_text()
        )
    });
    let headline = validation
        .map(|validation| ("Validated score (%)".into(), Spread::percent(&validation.estimate)));
    Section { sentence: search + &result, headline, figures }
}
