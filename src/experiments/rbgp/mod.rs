//! Job kind `rbgp`: racing-based genetic programming of patterns.
//!
//! ```text
//! for each generation:
//!     make λ candidates, each the baseline and one more pattern      population.rs
//!     race them against the baseline                                 race.rs
//!     if one is accepted, it becomes the baseline
//! play the last baseline against the first                           validation.rs
//! ```
//!
//! schedule.rs and forecast.rs choose what the workers play meanwhile.

mod forecast;
mod population;
mod race;
#[cfg(test)]
mod scaling_tests;
mod schedule;
mod settings;
mod summary;
#[cfg(test)]
mod tests;
mod validation;

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use forecast::{LookAhead, Upcoming};
use population::Population;
use race::{Look, Race, Verdict};
use serde::{Deserialize, Serialize};
use settings::Settings;
use summary::Ledger;
use validation::{Round, Validation};

use super::players::read_agent;
use super::series::{Sample, Series};
use crate::config::Document;
use crate::error::Result;
use crate::games::Rules;
use crate::patterns::Pattern;
use crate::play::{AgentFile, Contestant, Games, Played, read_rules};
use crate::runner::{Experiment, Needs, Stretch, TaskId};
use crate::seed::Seed;
use crate::stats::Estimate;

pub struct Campaign {
    settings: Settings,
    rules: Rules,
    seed: u64,
    first_baseline: AgentFile,
    state: State,
    look_ahead: LookAhead,
}

#[derive(Serialize, Deserialize)]
pub struct State {
    population: Population,
    race: Race,
    ledger: Ledger,
    /// Results that a decision may still need.
    series: HashMap<String, Series>,
    /// The latest round, while the search is stopped, with the results of its first budgets.
    validation: Option<(Round, Vec<Validation>)>,
    rounds: u64,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Decision {
    Generation {
        generation: u64,
        candidates: Vec<Pattern>,
    },
    /// A later generation, should nothing be accepted before it. Only the look-ahead depends on these,
    /// and they are made only when there are workers to spare.
    Reserve {
        generation: u64,
        candidates: Vec<Pattern>,
    },
    Look(Look),
    SearchStopped(Round),
    Validation(Validation),
    /// A budget was raised.
    SearchResumed,
}

impl Campaign {
    fn new(settings: Settings, rules: Rules, seed: u64, baseline: AgentFile) -> Self {
        let state = State {
            population: Population::new(&settings),
            race: Race::default(),
            ledger: Ledger::default(),
            series: HashMap::new(),
            validation: None,
            rounds: 0,
        };
        Self {
            settings,
            rules,
            seed,
            first_baseline: baseline,
            state,
            look_ahead: LookAhead::default(),
        }
    }

    /// The first baseline, with every pattern accepted so far.
    fn baseline(&self) -> AgentFile {
        let mut baseline = self.first_baseline.clone();
        baseline
            .patterns
            .extend(self.state.ledger.accepted.iter().map(|accepted| accepted.pattern.clone()));
        baseline
    }

    /// The budget that bars the next step. A look is never cut short to fit, so a run that is
    /// extended decides as a straight run would.
    fn spent_budget(&self, elapsed: Duration) -> Option<&'static str> {
        let (settings, race) = (&self.settings, &self.state.race);
        let next_look = race.select().map(|candidate| race.games_of_next_look(candidate, settings));
        if race.generation > 0 && race.standings.is_empty() {
            Some("no_candidates")
        } else if next_look.is_none()
            && settings.max_generations.is_some_and(|most| race.generation >= most)
        {
            Some("max_generations")
        } else if next_look.map_or(settings.first_look, |games| games.end - games.start)
            > self.games_left()
        {
            Some("max_games")
        } else {
            settings.max_time.is_some_and(|most| elapsed >= most.0.0).then_some("max_time")
        }
    }

    fn games_left(&self) -> u64 {
        self.settings.max_games.unwrap_or(u64::MAX).saturating_sub(self.state.ledger.search_games)
    }

    /// The candidates of `generation`, should every one before it accept nothing.
    fn breed(&self, generation: u64) -> Vec<Pattern> {
        let State { population, race, .. } = &self.state;
        let seed = Seed::new(self.seed).named("generation").child(generation);
        let breed = |population: &Population, race| {
            population.next(race, &self.baseline().patterns, &self.settings, self.rules, seed)
        };
        if race.select().is_none() {
            breed(population, race)
        } else {
            breed(&population.after_rejecting_all(), &Race::default())
        }
    }

    fn decide_in_search(&self) -> Option<Decision> {
        let State { population, race, .. } = &self.state;
        let Some(candidate) = race.select() else {
            let generation = race.generation + 1;
            let candidates =
                population.reserve.front().cloned().unwrap_or_else(|| self.breed(generation));
            return Some(Decision::Generation { generation, candidates });
        };
        if self.look_ahead.wants_a_generation {
            let generation = race.generation + 1 + population.reserve.len() as u64;
            return Some(Decision::Reserve { generation, candidates: self.breed(generation) });
        }
        let games = self.state.race.games_of_next_look(candidate, &self.settings);
        let series = self
            .state
            .series
            .get(&self.series_name(self.state.race.generation, candidate))
            .filter(|series| series.in_order() >= games.end)?;
        Some(Decision::Look(self.state.race.judge(
            candidate,
            series.tally(games, self.settings.sample),
            &self.settings,
        )))
    }

    fn decide_in_validation(&self, reason: &str) -> Option<Decision> {
        let (games, mut playouts) =
            (self.settings.validation_games, vec![self.first_baseline.playouts]);
        let others = self.settings.validation_playouts.iter().map(|&playouts| Some(playouts));
        playouts.extend(others.filter(|&playouts| playouts != self.first_baseline.playouts));
        let current = self
            .state
            .validation
            .as_ref()
            .filter(|(round, _)| round.games == games && round.playouts == playouts);
        let Some((round, done)) = current else {
            return Some(Decision::SearchStopped(Round {
                round: self.state.rounds + 1,
                reason: reason.into(),
                games,
                playouts,
            }));
        };
        let playouts = *round.playouts.get(done.len())?;
        let series = self
            .state
            .series
            .get(&round.series(done.len()))
            .filter(|series| series.in_order() >= games)?;
        let counts = series.tally(0..games, Sample::Pair);
        let estimate = Estimate::of_pairs(counts, self.settings.confidence);
        Some(Decision::Validation(Validation {
            round: round.round,
            playouts,
            games,
            estimate,
            counts,
        }))
    }

    fn apply_look(&mut self, look: &Look) -> Result<Option<String>, String> {
        let before = self.state.race.standings.get(look.candidate).filter(|before| {
            (look.generation, look.look) == (self.state.race.generation, before.looks + 1)
                && look.games > before.games
        });
        let before = before.ok_or("this look does not follow from the lines before it")?;
        let pattern = self.state.population.candidates[look.candidate].clone();
        self.state.ledger.count(look, look.games - before.games, &pattern);
        self.state.race.apply(look, &self.settings);
        if look.verdict != Verdict::Racing {
            self.state.population.settle(&pattern, look.verdict);
        }
        if look.verdict != Verdict::Accepted {
            return Ok(None);
        }
        let (score, low) = (100.0 * look.counts.mean(), 100.0 * look.low);
        let news = format!(
            "generation {}: accepted {pattern}, {score:.1}% in {} games (at least {low:.1}%)",
            look.generation, look.games
        );
        Ok(Some(news))
    }
}

impl Experiment for Campaign {
    type Task = Games;
    type Decision = Decision;
    type State = State;

    const KIND: &str = "rbgp";
    const TABLES: &[&str] = &["game", "agent", "rbgp"];
    const BUDGETS: &[&str] = &[
        "rbgp.max_games",
        "rbgp.max_generations",
        "rbgp.max_time",
        "rbgp.validation_games",
        "rbgp.validation_playouts",
    ];

    fn read(job: &mut Document, seed: u64) -> Result<Self> {
        let rules = read_rules(job)?;
        let baseline = read_agent(job, "agent", rules)?;
        Ok(Self::new(Settings::read(job, rules.game)?, rules, seed, baseline))
    }

    fn needs(&self) -> Needs {
        Needs::of(self.rules.game, [&Contestant::BuiltIn(self.first_baseline.agent())])
    }

    fn state(&mut self) -> &mut State {
        &mut self.state
    }

    fn wanted(&mut self, count: usize, busy: &HashSet<TaskId>) -> Vec<Games> {
        if let Some((round, _)) = &self.state.validation {
            let budgets =
                (0..round.playouts.len()).map(|budget| self.validation_games(round, budget));
            return budgets.flat_map(|games| self.tasks(games, busy)).take(count).collect();
        }
        self.race_tasks(count, busy)
    }

    fn still_wants(&self, TaskId(series, _): &TaskId) -> bool {
        match &self.state.validation {
            Some((round, _)) => {
                (0..round.playouts.len()).any(|budget| round.series(budget) == *series)
            }
            None => self
                .parse_series(series)
                .is_some_and(|(generation, candidate)| self.may_race(generation, candidate)),
        }
    }

    fn record(&mut self, played: Played) -> Result<(), String> {
        self.look_ahead.new_games += played.results.len();
        self.state.series.entry(played.series.clone()).or_default().record(&played).map(drop)
    }

    fn decide(&self, elapsed: Duration) -> Option<Decision> {
        match self.spent_budget(elapsed) {
            Some(reason) => self.decide_in_validation(reason),
            None if self.state.validation.is_some() => Some(Decision::SearchResumed),
            None => self.decide_in_search(),
        }
    }

    fn apply(&mut self, decision: Decision) -> Result<Option<String>, String> {
        match decision {
            Decision::Generation { generation, candidates }
                if generation == self.state.race.generation + 1 =>
            {
                self.state.race = Race::new(generation, candidates.len());
                self.state.population.start(candidates);
                let mut series = std::mem::take(&mut self.state.series);
                series.retain(|name, _| {
                    self.parse_series(name).is_some_and(|(own, _)| own >= generation)
                });
                (self.state.series, self.look_ahead) = (series, LookAhead::default());
            }
            Decision::Reserve { generation, candidates }
                if generation
                    == self.state.race.generation
                        + 1
                        + self.state.population.reserve.len() as u64 =>
            {
                self.state.population.reserve.push_back(candidates);
                self.look_ahead = LookAhead::default();
            }
            Decision::Generation { .. } | Decision::Reserve { .. } => {
                return Err("this generation does not follow the last".into());
            }
            Decision::Look(look) => return self.apply_look(&look),
            Decision::SearchStopped(round) => {
                (self.state.rounds, self.state.validation) =
                    (round.round, Some((round, Vec::new())))
            }
            Decision::Validation(result) => {
                self.state.ledger.validation_games += result.games;
                self.state.validation.as_mut().ok_or("no validation has begun")?.1.push(result);
            }
            Decision::SearchResumed => self.state.validation = None,
        }
        Ok(None)
    }

    fn games_counted(&self, decision: Option<&Decision>) -> Vec<Stretch> {
        let baseline = format!("baseline {}", self.state.ledger.accepted.len());
        match (decision, &self.state.validation) {
            (Some(Decision::Look(look)), _) => {
                let before = self
                    .state
                    .race
                    .standings
                    .get(look.candidate)
                    .map_or(0, |standing| standing.games);
                let candidate =
                    format!("generation {} candidate {}", look.generation, look.candidate);
                vec![Stretch {
                    games: self.race_games(&Upcoming {
                        generation: look.generation,
                        candidate: look.candidate,
                        games: before..look.games,
                    }),
                    names: [candidate, baseline],
                }]
            }
            (Some(Decision::Validation(_)), Some((round, done))) => {
                vec![Stretch {
                    games: self.validation_games(round, done.len()),
                    names: ["evolved".into(), "baseline 0".into()],
                }]
            }
            _ => Vec::new(),
        }
    }
}
