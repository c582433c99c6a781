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
#[cfg(test)]
mod scaling_tests;
mod settings;
mod summary;
#[cfg(test)]
mod tests;
mod validation;

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::time::Duration;

use forecast::{LookAhead, Upcoming, forecast};
use population::Population;
use race::{Look, Race, Standing, Verdict};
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
use crate::runner::{Experiment, Needs, Stretch, TaskId};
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
        /// The next generation's, should none of these be accepted.
        #[serde(default)]
        reserve: Vec<Pattern>,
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

    fn next_generation(&self) -> Decision {
        let (State { population, race, .. }, baseline) = (&self.state, self.baseline());
        let breed = |population: &Population, race: &Race, generation| {
            let seed = Seed::new(self.seed).named("generation").child(generation);
            population.next(race, &baseline.patterns, &self.settings, self.rules, seed)
        };
        let generation = race.generation + 1;
        let candidates = match &population.reserve[..] {
            [] => breed(population, race, generation),
            reserve => reserve.to_vec(),
        };
        let reserve =
            breed(&population.after_rejecting(&candidates), &Race::default(), generation + 1);
        Decision::Generation { generation, candidates, reserve }
    }

    fn decide_in_search(&self) -> Option<Decision> {
        let Some(candidate) = self.state.race.select() else { return Some(self.next_generation()) };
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

    /// Names the baseline too, since the same generation on another baseline plays other games.
    fn series_prefix(&self, generation: u64) -> String {
        format!("b{}g{generation}c", self.state.ledger.accepted.len())
    }

    fn series_name(&self, generation: u64, candidate: usize) -> String {
        format!("{}{candidate}", self.series_prefix(generation))
    }

    fn games(&self, series: String, numbers: Range<u64>, agents: [Agent; 2]) -> Games {
        Games {
            store_below: STORED_GAMES,
            ..Games::new(series, numbers, self.seed, self.rules, agents.map(Contestant::BuiltIn))
        }
    }

    fn race_games(&self, look: &Upcoming) -> Games {
        let (State { population, race, .. }, baseline) = (&self.state, self.baseline());
        let patterns = if look.generation == race.generation {
            &population.candidates
        } else {
            &population.reserve
        };
        let mut challenger = baseline.agent();
        challenger.patterns.extend(patterns.get(look.candidate).cloned());
        let series = self.series_name(look.generation, look.candidate);
        let games = self.games(series, look.games.clone(), [challenger, baseline.agent()]);
        Games { paired: self.settings.sample == Sample::Pair, ..games }
    }

    fn validation_games(&self, round: &Round, budget: usize) -> Games {
        let agents = [&self.baseline(), &self.first_baseline].map(|file| {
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

    /// Tasks for those of `games` that are neither known nor under way.
    fn tasks<'a>(&'a self, games: Games, busy: &'a HashSet<TaskId>) -> impl Iterator<Item = Games> {
        static NONE: Series = Series::EMPTY;
        self.state.series.get(&games.series).unwrap_or(&NONE).tasks(games, busy)
    }

    fn may_race(&self, generation: u64, candidate: usize) -> bool {
        let is_racing = |standing: &Standing| standing.verdict == Verdict::Racing;
        let race = &self.state.race;
        generation > race.generation || race.standings.get(candidate).is_some_and(is_racing)
    }

    fn forecast(&self) -> Vec<Upcoming> {
        let race = &self.state.race;
        let has_next = self.settings.max_generations.is_none_or(|most| race.generation < most);
        let next = Race::new(
            race.generation + 1,
            if has_next { self.state.population.reserve.len() } else { 0 },
        );
        let known = |look: &Upcoming| {
            let series =
                self.state.series.get(&self.series_name(look.generation, look.candidate))?;
            (series.in_order() >= look.games.end)
                .then(|| series.tally(look.games.clone(), self.settings.sample))
        };
        forecast([race, &next], &self.settings, self.games_left(), known)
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
        let mut defaults = AgentFile::baseline(rules.game);
        defaults.playouts = Some(100);
        let baseline = AgentFile::read(job, "agent", "file", rules.game, &defaults)?;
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
        let race = &self.state.race;
        let Some(next) = race.select().map(|candidate| Upcoming {
            generation: race.generation,
            candidate,
            games: race.games_of_next_look(candidate, &self.settings),
        }) else {
            return Vec::new();
        };
        let mut tasks: Vec<_> = self.tasks(self.race_games(&next), busy).take(count).collect();
        if tasks.len() < count && self.look_ahead.is_outdated(&self.settings) {
            self.look_ahead = LookAhead::new(self.forecast());
        }
        while tasks.len() < count
            && let Some(mut look) = self.look_ahead.looks.pop_front()
        {
            if !look.overlaps(&next) && self.may_race(look.generation, look.candidate) {
                tasks.extend(self.tasks(self.race_games(&look), busy).take(count - tasks.len()));
            }
            if let Some(last) = tasks.get(count - 1) {
                look.games.start = last.numbers.end;
                self.look_ahead.looks.push_front(look);
            }
        }
        tasks
    }

    fn still_wants(&self, TaskId(series, _): &TaskId) -> bool {
        let may_race = |generation| {
            let candidate = series.strip_prefix(&self.series_prefix(generation)).map(str::parse);
            matches!(candidate, Some(Ok(candidate)) if self.may_race(generation, candidate))
        };
        match &self.state.validation {
            Some((round, _)) => {
                (0..round.playouts.len()).any(|budget| round.series(budget) == *series)
            }
            None => {
                may_race(self.state.race.generation) || may_race(self.state.race.generation + 1)
            }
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
            Decision::Generation { generation, candidates, reserve }
                if generation == self.state.race.generation + 1 =>
            {
                self.state.race = Race::new(generation, candidates.len());
                self.state.population.start(candidates, reserve);
                let prefix = self.series_prefix(generation);
                self.state.series.retain(|name, _| name.starts_with(&prefix));
                self.look_ahead = LookAhead::default();
            }
            Decision::Generation { .. } => {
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
