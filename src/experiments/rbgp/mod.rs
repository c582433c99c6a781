//! Job kind `rbgp`: racing-based genetic programming of patterns.
//!
//! ```text
//! for each generation:
//!     make λ candidates, each the baseline and one more pattern      population.rs
//!     race them against the baseline                                 race.rs
//!     if one is accepted, it becomes the baseline
//! play the last baseline against the first                           validation.rs
//! ```

mod forecast;
mod population;
mod race;
mod settings;
mod summary;
#[cfg(test)]
mod tests;
mod validation;

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::time::Duration;

use forecast::forecast;
use population::Population;
use race::{Look, Race, Verdict};
use serde::{Deserialize, Serialize};
use settings::Settings;
use summary::Ledger;
use validation::{Round, Validation};

use super::series::{Sample, Series};
use crate::config::Document;
use crate::error::Result;
use crate::games::Rules;
use crate::patterns::Pattern;
use crate::play::{Agent, AgentFile, Contestant, Games, Played, read_rules};
use crate::runner::{Experiment, Needs, Progress, Stretch, TaskId};
use crate::search::mcts::Budget;
use crate::seed::Seed;
use crate::stats::Estimate;

/// The games of each series whose moves are stored. The rest can be replayed from their numbers.
const STORED_GAMES: u64 = 2;

pub struct Campaign {
    settings: Settings,
    rules: Rules,
    seed: u64,
    first_baseline: AgentFile,
    baseline: AgentFile,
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
    Look(Look),
    SearchStopped(Round),
    Validation(Validation),
    /// A budget was raised.
    SearchResumed,
}

impl Campaign {
    fn new(settings: Settings, rules: Rules, seed: u64, baseline: AgentFile) -> Self {
        Self {
            population: Population::new(&settings),
            settings,
            rules,
            seed,
            first_baseline: baseline.clone(),
            baseline,
            race: Race::default(),
            ledger: Ledger::default(),
            series: HashMap::new(),
            validation: None,
            rounds: 0,
        }
    }

    /// The budget that bars the next step. A look is never cut short to fit, so a run that is
    /// extended decides as a straight run would.
    fn spent_budget(&self, elapsed: Duration) -> Option<&'static str> {
        let (settings, race) = (&self.settings, &self.race);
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
        self.settings.max_games.unwrap_or(u64::MAX).saturating_sub(self.ledger.search_games)
    }

    fn decide_in_search(&self) -> Option<Decision> {
        let Some(candidate) = self.race.select() else {
            let generation = self.race.generation + 1;
            let seed = Seed::new(self.seed).named("generation").child(generation);
            let candidates = self.population.next(
                &self.race,
                &self.baseline.patterns,
                &self.settings,
                self.rules,
                seed,
            );
            return Some(Decision::Generation { generation, candidates });
        };
        let games = self.race.games_of_next_look(candidate, &self.settings);
        let series = self
            .series
            .get(&self.series_name(candidate))
            .filter(|series| series.in_order() >= games.end)?;
        Some(Decision::Look(self.race.judge(
            candidate,
            series.tally(games, self.settings.sample),
            &self.settings,
        )))
    }

    fn decide_in_validation(&self, reason: &str) -> Option<Decision> {
        let (games, mut playouts) = (self.settings.validation_games, vec![self.baseline.playouts]);
        let others = self.settings.validation_playouts.iter().map(|&playouts| Some(playouts));
        playouts.extend(others.filter(|&playouts| playouts != self.baseline.playouts));
        let current = self
            .validation
            .as_ref()
            .filter(|(round, _)| round.games == games && round.playouts == playouts);
        let Some((round, done)) = current else {
            return Some(Decision::SearchStopped(Round {
                round: self.rounds + 1,
                reason: reason.into(),
                games,
                playouts,
            }));
        };
        let playouts = *round.playouts.get(done.len())?;
        let series = self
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
        let before = self.race.standings.get(look.candidate).filter(|before| {
            (look.generation, look.look) == (self.race.generation, before.looks + 1)
                && look.games > before.games
        });
        let before = before.ok_or("this look does not follow from the lines before it")?;
        let pattern = self.population.candidates[look.candidate].clone();
        self.ledger.count(look, look.games - before.games, &pattern);
        self.race.apply(look, &self.settings);
        if look.verdict != Verdict::Racing {
            self.population.settle(&pattern, look.verdict);
        }
        if look.verdict != Verdict::Accepted {
            return Ok(None);
        }
        let (score, low) = (100.0 * look.counts.mean(), 100.0 * look.low);
        let news = format!(
            "generation {}: accepted {pattern}, {score:.1}% in {} games (at least {low:.1}%)",
            look.generation, look.games
        );
        self.baseline.patterns.push(pattern);
        Ok(Some(news))
    }

    /// Names the baseline too, since the same generation on another baseline plays other games.
    fn series_name(&self, candidate: usize) -> String {
        format!("b{}g{}c{candidate}", self.ledger.accepted.len(), self.race.generation)
    }

    fn games(&self, series: String, numbers: Range<u64>, agents: [Agent; 2]) -> Games {
        Games {
            store_below: STORED_GAMES,
            ..Games::new(series, numbers, self.seed, self.rules, agents.map(Contestant::BuiltIn))
        }
    }

    fn race_games(&self, candidate: usize, numbers: Range<u64>) -> Games {
        let (mut challenger, baseline) = (self.baseline.agent(), self.baseline.agent());
        challenger.patterns.extend(self.population.candidates.get(candidate).cloned());
        let paired = self.settings.sample == Sample::Pair;
        Games { paired, ..self.games(self.series_name(candidate), numbers, [challenger, baseline]) }
    }

    fn validation_games(&self, round: &Round, budget: usize) -> Games {
        let agents = [&self.baseline, &self.first_baseline].map(|file| {
            let agent = file.agent();
            let budget = round
                .playouts
                .get(budget)
                .copied()
                .flatten()
                .map_or(agent.budget, Budget::Playouts);
            agent.with_budget(budget)
        });
        self.games(round.series(budget), 0..round.games, agents)
    }

    /// The games that the next decisions will probably need, soonest first.
    fn upcoming_games(&self) -> Box<dyn Iterator<Item = Games> + '_> {
        if let Some((round, _)) = &self.validation {
            return Box::new(
                (0..round.playouts.len()).map(|budget| self.validation_games(round, budget)),
            );
        }
        let known = |candidate, games| {
            let series = self.series.get(&self.series_name(candidate));
            series.map(|series| series.tally(games, self.settings.sample)).unwrap_or_default()
        };
        let looks = forecast(&self.race, &self.settings, self.games_left(), known);
        Box::new(looks.map(|(candidate, games)| self.race_games(candidate, games)))
    }
}

impl Experiment for Campaign {
    type Task = Games;
    type Decision = Decision;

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
        let mut defaults = AgentFile::baseline(rules.game);
        defaults.playouts = Some(100);
        let baseline = AgentFile::read(job, "agent", "file", rules.game, &defaults)?;
        Ok(Self::new(Settings::read(job, rules.game)?, rules, seed, baseline))
    }

    fn needs(&self) -> Needs {
        Needs::of(self.rules.game, [&Contestant::BuiltIn(self.baseline.agent())])
    }

    fn wanted(&self, count: usize, busy: &HashSet<TaskId>) -> Vec<Games> {
        let none = Series::default();
        let tasks = self
            .upcoming_games()
            .flat_map(|games| self.series.get(&games.series).unwrap_or(&none).tasks(games, busy));
        tasks.take(count).collect()
    }

    fn record(&mut self, played: Played) -> Result<(), String> {
        self.series.entry(played.series.clone()).or_default().record(&played).map(drop)
    }

    fn decide(&self, elapsed: Duration) -> Option<Decision> {
        match self.spent_budget(elapsed) {
            Some(reason) => self.decide_in_validation(reason),
            None if self.validation.is_some() => Some(Decision::SearchResumed),
            None => self.decide_in_search(),
        }
    }

    fn apply(&mut self, decision: Decision) -> Result<Option<String>, String> {
        match decision {
            Decision::Generation { generation, candidates }
                if generation == self.race.generation + 1 =>
            {
                self.race = Race::new(generation, candidates.len());
                self.population.start(candidates);
                self.series.clear();
            }
            Decision::Generation { .. } => {
                return Err("this generation does not follow the last".into());
            }
            Decision::Look(look) => return self.apply_look(&look),
            Decision::SearchStopped(round) => {
                (self.rounds, self.validation) = (round.round, Some((round, Vec::new())))
            }
            Decision::Validation(result) => {
                self.ledger.validation_games += result.games;
                self.validation.as_mut().ok_or("no validation has begun")?.1.push(result);
            }
            Decision::SearchResumed => self.validation = None,
        }
        Ok(None)
    }

    fn stop_reason(&self) -> Option<String> {
        let (round, done) = self.validation.as_ref()?;
        (done.len() == round.playouts.len()).then(|| round.reason.clone())
    }

    fn progress(&self) -> Progress {
        summary::progress(self)
    }

    fn results(&self) -> serde_json::Value {
        summary::results(self)
    }

    fn conclusion(&self) -> String {
        summary::conclusion(self)
    }

    fn files(&self) -> Vec<(String, String)> {
        vec![("agent.toml".into(), self.baseline.text(self.rules.game))]
    }

    fn games_counted(&self, decision: Option<&Decision>) -> Vec<Stretch> {
        let baseline = format!("baseline {}", self.ledger.accepted.len());
        match (decision, &self.validation) {
            (Some(Decision::Look(look)), _) => {
                let before =
                    self.race.standings.get(look.candidate).map_or(0, |standing| standing.games);
                let candidate =
                    format!("generation {} candidate {}", look.generation, look.candidate);
                vec![Stretch {
                    games: self.race_games(look.candidate, before..look.games),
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
