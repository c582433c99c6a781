//! Job kind `rbgp`: racing-based genetic programming of patterns.
//!
//! This is the method of Hoock and Teytaud (2010), as the Grid'5000 report ran it on NoGo.
//!
//! ```text
//! for each generation:
//!     make λ candidates, each the baseline and one more pattern      breeding.rs
//!     race them against the baseline                                 methods/racing
//!     if one wins, and holds its ground against earlier baselines,   hall_of_fame.rs
//!         it becomes the baseline
//! play the last baseline against the first                           shared/lifecycle.rs
//! ```
//!
//! With `method = "screen"` a generation has one candidate, a bundle that replaces all the baseline's
//! patterns. screening.rs finds it, in a pool from turnover.rs. With a `width`, overlap.rs overlaps the generations.
//!
//! For an outside engine, a candidate is a whole new text from the user's mutator (variants.rs).
//!
//! schedule.rs chooses what the workers play meanwhile.

mod baselines;
mod breeding;
mod candidate;
mod events;
#[cfg(test)]
mod gain_tests;
mod hall_of_fame;
mod overlap;
mod pipeline;
mod pool;
mod population;
mod report;
#[cfg(test)]
mod scaling_tests;
mod schedule;
mod screening;
mod settings;
mod subject;
mod summary;
mod survivors;
#[cfg(test)]
mod tests;
mod totals;
mod turnover;
mod variants;

use std::collections::{HashMap, HashSet};

use candidate::Candidate;
use events::{Event, Milestone};
use pipeline::Pipeline;
use pool::Screen;
use population::Population;
use serde::{Deserialize, Serialize};
use settings::Settings;
use subject::Subject;
use totals::Totals;
use variants::Variants;

use crate::common::config::Reader;
use crate::common::{Estimate, Halt, Result};
use crate::engine::games::GameName;
use crate::engine::play::outside::Program;
use crate::engine::play::{Contestant, Games, Played};
use crate::engine::search::mcts::Budget;
use crate::kinds::shared::{
    Budgets, GameRange, Kind, Optimizer, Series, agents_rules, needs_of, quick_agent,
    read_random_moves, read_ruleset,
};
use crate::methods::racing::{
    HallOfFame, HallOfFameTest, Look, LookAhead, Race, Upcoming, Verdict, bar,
};
use crate::runner::{Needs, TaskId};

pub struct Campaign {
    settings: Settings,
    seed: u64,
    subject: Subject,
    random_moves: usize,
    /// The candidates that the job lists.
    own: Vec<Candidate>,
    state: State,
    look_ahead: LookAhead,
}

#[derive(Serialize, Deserialize)]
pub struct State {
    population: Population,
    race: Race,
    #[serde(default)]
    screen: Option<Screen>,
    pipeline: Pipeline,
    totals: Totals,
    hall: HallOfFame,
    /// Results that a decision may still need.
    series: HashMap<String, Series>,
}

impl Campaign {
    fn new(settings: Settings, seed: u64, subject: Subject) -> Self {
        let (own, first_patterns) = match &subject {
            Subject::Agent(first, _) => (
                settings.candidates.iter().cloned().map(Candidate::Pattern).collect(),
                &first.patterns[..],
            ),
            Subject::Engine(variants) => (variants.listed.clone(), &[][..]),
        };
        let (race, screen, totals, hall, series) = Default::default();
        let (population, pipeline) = (Population::new(&own), Pipeline::new(first_patterns));
        let state = State { population, race, screen, pipeline, totals, hall, series };
        Self {
            settings,
            seed,
            subject,
            random_moves: 0,
            own,
            state,
            look_ahead: LookAhead::default(),
        }
    }

    /// Whether the last generation is over, and the next has not begun.
    fn is_between_generations(&self) -> bool {
        self.state.race.select().is_none() && self.open_screen().is_none()
    }

    fn has_no_candidates(&self) -> bool {
        let race = &self.state.race;
        self.open_screen().is_some_and(|(screen, _)| screen.pool.is_empty())
            || self.state.pipeline.has_no_patterns()
            || (self.is_between_generations() && race.generation > 0 && race.standings.is_empty())
    }

    /// Those that have begun; or in a pipeline, those that have ended.
    fn generations(&self) -> u64 {
        if self.is_pipelined() { self.state.pipeline.ended } else { self.state.race.generation }
    }

    /// A race in which the user's own candidates have no bar.
    fn race_among(&self, generation: u64, candidates: &[Candidate], bar: Option<f64>) -> Race {
        let bar = |candidate| bar.filter(|_| !self.own.contains(candidate)).unwrap_or(0.0);
        Race::with_bars(generation, candidates.iter().map(bar))
    }

    /// That of the random candidates of the generation that comes this far after the current one.
    fn bar(&self, ahead: usize) -> Option<f64> {
        let gain = self.settings.target_gain.filter(|_| self.settings.random_candidates)?;
        Some(bar(self.state.population.failures_before(ahead), gain))
    }

    /// The games that the latest baseline has yet to play against the first.
    fn milestone_due(&self) -> u64 {
        let totals = &self.state.totals;
        let measured = totals.milestones.last().map_or(0, |milestone| milestone.accepted);
        if totals.steps() > measured { self.settings.milestone_games } else { 0 }
    }

    /// That milestone, if its games are in.
    fn milestone(&self) -> Option<Event> {
        let (accepted, games) = (self.state.totals.steps(), self.milestone_due());
        let counts = self.complete(&self.milestone_series(), games)?.pairs(games);
        let estimate = Estimate::of_pairs(counts, self.settings.budgets.confidence);
        Some(Event::Milestone(Milestone { accepted, games, estimate, counts }))
    }

    /// A series, once it has its first `games` games.
    fn complete(&self, series: &str, games: u64) -> Option<&Series> {
        self.state.series.get(series).filter(|series| series.in_order() >= games)
    }

    fn games_left(&self) -> u64 {
        self.settings
            .budgets
            .max_games
            .unwrap_or(u64::MAX)
            .saturating_sub(self.state.totals.search_games)
    }

    /// The next look, if its games are in.
    fn next_look(&self) -> Option<Look> {
        let (race, settings) = (&self.state.race, &self.settings.racing);
        let candidate = race.select()?;
        let games = race.games_of_next_look(candidate, settings);
        let series = self.complete(&self.series_name(race.generation, candidate), games.end)?;
        let look = race.judge(candidate, series.tally(games, settings.sample), settings);
        Some(if self.has_crashed(&look) {
            Look { verdict: Verdict::Discarded, ..look }
        } else {
            look
        })
    }

    fn decide_in_generation(&self) -> Option<Event> {
        if self.milestone_due() > 0 {
            return self.milestone();
        }
        if let Some((screen, settings)) = self.open_screen() {
            return self.decide_in_screen(screen, settings);
        }
        let look = self.next_look()?;
        Some(match &self.state.hall.test {
            None if look.verdict == Verdict::Accepted && self.hall_size() > 0 => {
                Event::HallOfFame(self.judge_against_hall(&look)?)
            }
            Some(HallOfFameTest { passed: false, .. }) => {
                Event::Look(Look { verdict: Verdict::Discarded, ..look })
            }
            _ => Event::Look(look),
        })
    }

    /// Whether a variant has forfeited one of a look's games.
    fn has_crashed(&self, look: &Look) -> bool {
        let series = self.series(&self.series_name(look.generation, look.candidate));
        self.variants().is_some() && series.has_a_forfeit_in(look.games)
    }

    /// Starts a generation, and drops the results that no decision can need any more.
    fn begin(&mut self, race: Race) -> Result<(), String> {
        if race.generation != self.state.race.generation + 1 {
            return Err("this generation does not follow the last".into());
        }

        let mut series = std::mem::take(&mut self.state.series);
        series.retain(|name, _| {
            self.parse_series(name).is_some_and(|(own, _)| own >= race.generation)
        });
        (self.state.race, self.state.series, self.look_ahead) =
            (race, series, LookAhead::default());
        Ok(())
    }

    fn apply_look(&mut self, look: &Look) -> Result<Option<String>, String> {
        let before = self.state.race.standings.get(look.candidate).filter(|before| {
            (look.generation, look.look) == (self.state.race.generation, before.looks + 1)
                && look.games > before.games
        });
        let before = before.ok_or("this look does not follow from the lines before it")?;
        let (new_games, bundle) = (look.games - before.games, self.bundle().cloned());
        self.state.totals.crashed += u64::from(self.has_crashed(look));
        let State { population, totals, race, hall, .. } = &mut self.state;
        race.apply(look, &self.settings.racing);
        hall.settle(look);
        let name = if let Some(bundle) = &bundle {
            totals.count_bundle(look, new_games, bundle);
            format!("a bundle of {} patterns", bundle.len())
        } else {
            let candidate = population.candidates[look.candidate].clone();
            totals.count(look, new_games, &candidate);
            if look.verdict != Verdict::Racing {
                population.settle(&candidate, look.verdict);
            }
            candidate.to_string()
        };
        if look.verdict != Verdict::Accepted {
            return Ok(None);
        }
        let (score, low) = (100.0 * look.counts.mean(), 100.0 * look.low);
        let news = format!(
            "generation {}: accepted {name}, {score:.1}% in {} games (at least {low:.1}%)",
            look.generation, look.games
        );
        Ok(Some(news))
    }
}

impl Optimizer for Campaign {
    fn budgets(&self) -> &Budgets {
        &self.settings.budgets
    }

    fn iterations(&self) -> Option<u64> {
        (self.is_pipelined() || self.is_between_generations()).then_some(self.generations())
    }

    fn games(&self) -> (u64, u64) {
        if let Some(settings) = self.pipelined() {
            return (self.state.totals.search_games, self.games_of_turn(settings));
        }
        let (Settings { racing, screen, .. }, race) = (&self.settings, &self.state.race);
        let next = match (
            race.select().map(|candidate| race.games_of_next_look(candidate, racing)),
            screen,
        ) {
            (Some(games), _) => games.end - games.start,
            (None, Some(screen))
                if self.open_screen().is_none() || self.screen_games().next().is_some() =>
            {
                screen.round_games
            }
            (None, _) => racing.first_look,
        };
        (self.state.totals.search_games, next + self.hall_games_due() + self.milestone_due())
    }

    fn validation(&self, playouts: Option<u32>) -> Option<GameRange> {
        let players = self.latest_and_first().map(|player| match player {
            Contestant::BuiltIn(agent) => {
                let budget = playouts.map_or(agent.budget, Budget::Playouts);
                Contestant::BuiltIn(agent.with_budget(budget))
            }
            engine => engine,
        });
        let names = ["evolved", "baseline 0"].map(String::from);
        Some(GameRange { games: self.games_between(String::new(), 0..0, players), names })
    }

    fn series(&self, name: &str) -> &Series {
        self.state.series.get(name).unwrap_or(Series::none())
    }
}

impl Kind for Campaign {
    type Task = Games;
    type Event = Event;
    type State = State;

    const NAME: &str = "rbgp";
    const TABLES: &[&str] = &["game", "agent", "rbgp"];
    const BUDGETS: &[&str] =
        &["max_games", "max_generations", "max_time", "validation_games", "validation_playouts"];

    fn read(job: &mut Reader, seed: u64) -> Result<Self> {
        let (settings, subject) = if job.has("agent.command") {
            let variants = Variants::read(job)?;
            (Settings::read_for_engine(job, &variants)?, Subject::Engine(variants))
        } else {
            let ruleset = read_ruleset(job)?;
            let rules = agents_rules(job, "agent", &ruleset)?;
            let mut defaults = quick_agent(rules);
            defaults.settings.prove = !Settings::is_the_reports(job)?;
            let baseline = defaults.read(job, "agent", &["file"], rules)?;
            (Settings::read(job, rules.game, &baseline)?, Subject::Agent(baseline, rules))
        };
        let campaign = Self::new(settings, seed, subject);
        let random_moves =
            read_random_moves(job, Self::NAME, &campaign.ruleset(), &[&campaign.racer(0, None)])?;
        Ok(Self { random_moves, ..campaign })
    }

    fn game(&self) -> Option<GameName> {
        self.ruleset().game()
    }

    fn programs(&self) -> Vec<Program> {
        let engine = self.variants().map(|variants| variants.engine.clone());
        engine.into_iter().chain(self.ruleset().referee()).collect()
    }

    fn needs(&self) -> Needs {
        needs_of([&self.racer(0, None)])
    }

    fn optimizer(&self) -> Option<&dyn Optimizer> {
        Some(self)
    }

    fn state(&mut self) -> &mut State {
        &mut self.state
    }

    fn wanted(&mut self, count: usize, busy: &HashSet<TaskId>) -> Vec<Games> {
        if self.is_pipelined() {
            return self.pipeline_tasks(count, busy);
        }
        let milestone =
            (self.milestone_due() > 0).then(|| self.milestone_games(self.milestone_due()));
        let test = self.hall_games().into_iter().map(|(_, games)| games);
        let certain = milestone.into_iter().chain(self.screen_games()).chain(test);
        let mut tasks: Vec<_> =
            certain.flat_map(|games| self.tasks(games, busy)).take(count).collect();
        if tasks.len() < count {
            tasks.extend(self.race_tasks(count - tasks.len(), busy));
        }
        tasks
    }

    fn still_wants(&self, TaskId(series, _): &TaskId) -> bool {
        match self.parse_series(series) {
            Some((generation, candidate)) => self.may_race(generation, candidate),
            None => {
                *series == self.milestone_series()
                    || self.hall_games().iter().any(|(_, games)| games.series == *series)
                    || (self.is_pipelined() && self.state.pipeline.has_series(series))
                    || self.open_screen().is_some_and(|(screen, _)| *series == screen.series())
            }
        }
    }

    fn forget_games(&mut self) {
        (self.state.series, self.state.hall.test, self.look_ahead) = Default::default();
        self.state.race.start_again();
    }

    fn record(&mut self, played: Played) -> Result<(), String> {
        self.look_ahead.new_games += played.results.len();
        self.state.series.entry(played.series.clone()).or_default().record(&played).map(drop)
    }

    fn decide(&self, halt: &Halt) -> Result<Option<Event>> {
        match (&self.settings.screen, self.is_between_generations()) {
            (Some(settings), _) if self.is_pipelined() => {
                Ok(self.decide_in_pipeline(settings, halt))
            }
            (Some(settings), true) => Ok(Some(Event::Pool(self.next_pool(settings, halt)))),
            (None, true) => self.next_generation(halt).map(Some),
            _ if self.wants_a_reserve() => self.next_reserve(halt).map(Some),
            _ => Ok(self.decide_in_generation()),
        }
    }

    fn apply(&mut self, decision: Event) -> Result<Option<String>, String> {
        match decision {
            Event::Generation { generation, candidates, bar, mut mutator_failures } => {
                let totals = &mut self.state.totals;
                totals.mutator_failures += mutator_failures.len() as u64;
                mutator_failures
                    .pop()
                    .into_iter()
                    .for_each(|cause| totals.last_mutator_failure = cause);
                self.begin(self.race_among(generation, &candidates, bar))?;
                self.state.population.start(candidates);
            }
            Event::Reserve { generation, candidates }
                if generation
                    == self.state.race.generation
                        + 1
                        + self.state.population.reserve.len() as u64 =>
            {
                self.state.population.reserve.push_back(candidates);
                self.look_ahead = LookAhead::default();
            }
            Event::Reserve { .. } => {
                return Err("this generation does not follow the last".into());
            }
            Event::Pool(pool) => self.apply_pool(pool)?,
            Event::Screen(round) => self.apply_round(round)?,
            Event::Bundle { generation, patterns } => self.apply_bundle(generation, patterns)?,
            Event::Milestone(milestone) => self.state.totals.count_milestone(milestone),
            Event::HallOfFame(test) => {
                self.state.totals.count_hall_games(test.games);
                self.state.hall.test = Some(test);
            }
            Event::Look(look) => return self.apply_look(&look),
        }
        Ok(None)
    }

    fn games_counted(&self, decision: Option<&Event>) -> Vec<GameRange> {
        let baseline = format!("baseline {}", self.state.totals.steps());
        match decision {
            Some(Event::Look(look)) => {
                let before = self
                    .state
                    .race
                    .standings
                    .get(look.candidate)
                    .map_or(0, |standing| standing.games);
                let candidate =
                    format!("generation {} candidate {}", look.generation, look.candidate);
                vec![GameRange {
                    games: self.race_games(&Upcoming {
                        generation: look.generation,
                        candidate: look.candidate,
                        games: before..look.games,
                    }),
                    names: [candidate, baseline],
                }]
            }
            Some(&Event::HallOfFame(HallOfFameTest { generation, candidate, .. })) => {
                let range = |(earlier, games)| GameRange {
                    games,
                    names: [
                        format!("generation {generation} candidate {candidate}"),
                        format!("baseline {earlier}"),
                    ],
                };
                self.games_against_hall(generation, candidate).into_iter().map(range).collect()
            }
            Some(Event::Screen(_)) => {
                let latest = (self.state.totals.steps(), &self.baseline().patterns[..]);
                let round = |(screen, settings)| self.named_round(screen, latest, settings);
                let oldest = self.pipelined().and_then(|settings| self.oldest_round(settings));
                oldest.or_else(|| self.open_screen().map(round)).unwrap_or_default()
            }
            Some(Event::Milestone(milestone)) => vec![GameRange {
                games: self.milestone_games(milestone.games),
                names: [baseline, "baseline 0".into()],
            }],
            _ => Vec::new(),
        }
    }
}
