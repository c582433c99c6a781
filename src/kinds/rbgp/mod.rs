//! Job kind `rbgp`: racing-based genetic programming of patterns.
//!
//! This is the method of Hoock and Teytaud (2010), as the Grid'5000 report ran it on NoGo.
//!
//! ```text
//! for each generation:
//!     find candidates                                 race/, screen/ or mine/
//!     race them against the baseline                  campaign.rs, methods/racing
//!     if one wins, it becomes the baseline
//! play the last baseline against the first            shared/lifecycle.rs
//! ```
//!
//! Each `method` has a folder, with a [`Search`] and a state of its own, which is a case of [`MethodState`].
//! schedule.rs chooses what the workers play meanwhile. program/ races the variants of a program that prints a score.

mod baselines;
mod campaign;
mod candidate;
mod events;
#[cfg(test)]
mod gain_tests;
mod mine;
mod program;
mod race;
mod report;
#[cfg(test)]
mod scaling_tests;
mod schedule;
mod screen;
mod search;
mod series;
mod settings;
mod summary;
#[cfg(test)]
mod tests;
mod totals;
mod variants;

use std::collections::HashSet;
use std::time::Duration;

pub use campaign::Campaign;
use campaign::{MethodState, State, Subject};
use events::Event;
use mine::{Fit, Fitted, Miner, Teacher};
pub use program::ProgramRace;
use race::Racer;
use screen::Screener;
use search::Search;
use series::SeriesId;
use settings::Settings;
use variants::Variants;

use crate::common::config::Reader;
use crate::common::{Halt, Result};
use crate::engine::games::GameName;
use crate::engine::mining::Mining;
use crate::engine::play::Contestant;
use crate::engine::play::outside::Program;
use crate::engine::search::mcts::Budget;
use crate::kinds::shared::{
    Budgets, GameRange, GamesOr, Kind, Optimizer, PlayedOr, Series, agents_rules, needs_of,
    quick_agent, read_program, read_random_moves, read_ruleset,
};
use crate::methods::racing::{Look, LookAhead, Race, Upcoming};
use crate::runner::{Needs, TaskId};

impl Campaign {
    fn search(&self) -> Box<dyn Search + '_> {
        match &self.state.method {
            MethodState::Race(population) => Box::new(Racer { campaign: self, population }),
            MethodState::Screen(pipeline) => Box::new(Screener::new(self, pipeline)),
            MethodState::Mine(mine) => Box::new(Miner::new(self, mine)),
        }
    }

    fn miner(&self) -> Option<Miner<'_>> {
        if let MethodState::Mine(mine) = &self.state.method {
            Some(Miner::new(self, mine))
        } else {
            None
        }
    }

    fn may_need(&self, series: &str) -> bool {
        match series.parse() {
            Ok(SeriesId::Race { baseline, generation, candidate }) => {
                baseline == self.steps() && self.may_race(generation, candidate)
            }
            Ok(SeriesId::Milestone { baseline }) => baseline == self.steps(),
            other => other.is_ok_and(|series| self.search().still_wants(series)),
        }
    }

    /// Starts a race, and drops the results that no decision can need any more.
    fn begin(&mut self, race: Race) {
        (self.state.race, self.look_ahead) = (race, LookAhead::default());
        let mut series = std::mem::take(&mut self.state.series);
        series.retain(|name, _| self.may_need(name));
        self.state.series = series;
    }
}

impl Optimizer for Campaign {
    fn budgets(&self) -> &Budgets {
        &self.settings.budgets
    }

    fn iterations(&self) -> Option<u64> {
        self.search().may_stop().then(|| self.search().generations())
    }

    fn games(&self) -> (u64, u64) {
        (self.state.totals.search_games, self.search().next_games())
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
        Some(GameRange { games: self.games_between("", 0..0, players), names })
    }

    fn series(&self, name: &str) -> &Series {
        self.state.series.get(name).unwrap_or(Series::none())
    }

    /// Mining validates at several budgets by default, so none of them may cost more than the agent's own.
    fn validation_games(&self, games: u64, playouts: Option<u32>) -> u64 {
        let own = self.miner().and_then(|_| self.first_agent().0.playouts());
        match own.zip(playouts) {
            Some((own, other)) if other > own => (u128::from(games) * u128::from(own))
                .div_ceil(other.into())
                .next_multiple_of(2) as u64,
            _ => games,
        }
    }

    fn is_assessing(&self) -> bool {
        self.miner().is_some_and(|miner| miner.is_assessing())
    }

    fn assessment_games(&self) -> (u64, u64) {
        let Some(miner) = self.miner() else { return (0, 0) };
        let is_to_come = miner.mine.validated.is_none() || miner.is_assessing();
        (
            miner.mine.equal_time_games,
            u64::from(is_to_come) * self.settings.budgets.validation_games,
        )
    }
}

impl Kind for Campaign {
    type Task = GamesOr<Fit>;
    type Event = Event;
    type State = State;

    const NAME: &str = "rbgp";
    const TABLES: &[&str] = &["game", "agent", "rbgp"];
    const BUDGETS: &[&str] =
        &["max_games", "max_generations", "max_time", "validation_games", "validation_playouts"];

    fn read(job: &mut Reader, seed: u64) -> Result<Self> {
        let ((settings, teacher), subject) = if job.has("agent.command") {
            let (rules, engine) = (read_ruleset(job)?, read_program(job, "agent", "agent")?);
            let variants = Variants::read(job, "agent", engine, Duration::from_secs(20))?;
            (
                (Settings::read_for_engine(job, &variants)?, Teacher::Itself),
                Subject::Engine(variants, rules),
            )
        } else {
            let ruleset = read_ruleset(job)?;
            let rules = agents_rules(job, "agent", &ruleset)?;
            let mut defaults = quick_agent(rules);
            defaults.settings.prove = !Settings::is_the_reports(job)?;
            let baseline = defaults.read(job, "agent", &["file"], rules)?;
            (Settings::read(job, rules, &baseline)?, Subject::Agent(baseline, rules))
        };
        let campaign = Self::new(settings, seed, subject);
        let random_moves =
            read_random_moves(job, Self::NAME, &campaign.ruleset(), &[&campaign.racer(0, None)])?;
        Ok(Self { random_moves, teacher, ..campaign })
    }

    fn game(&self) -> Option<GameName> {
        self.ruleset().game()
    }

    fn programs(&self) -> Vec<Program> {
        let engine = self.variants().map(|variants| variants.engine.clone());
        engine.into_iter().chain(self.ruleset().referee()).collect()
    }

    fn needs(&self) -> Needs {
        let teacher =
            if let Teacher::Agent(agent) = &self.teacher { Some((**agent).clone()) } else { None };
        needs_of(teacher.map(Contestant::BuiltIn).iter().chain([&self.racer(0, None)]))
    }

    fn optimizer(&self) -> Option<&dyn Optimizer> {
        Some(self)
    }

    fn state(&mut self) -> &mut State {
        &mut self.state
    }

    fn wanted(&mut self, count: usize, busy: &HashSet<TaskId>) -> Vec<Self::Task> {
        let mut look_ahead = std::mem::take(&mut self.look_ahead);
        let fit =
            self.search().fit(busy).filter(|_| count > 0).map(|fit| GamesOr::Other(fit.into()));
        let games = self.search().tasks(count - usize::from(fit.is_some()), busy, &mut look_ahead);
        self.look_ahead = look_ahead;
        fit.into_iter().chain(games.into_iter().map(GamesOr::from)).collect()
    }

    /// The first tasks of mining are the teacher's, which are its slowest.
    fn typical_tasks(&self) -> Result<Vec<(f64, Self::Task)>> {
        let Some(miner) = self.miner() else { return Ok(Vec::new()) };
        let games = self.milestone_games(0);
        let count = games.natural_count();
        Ok(vec![(miner.mean_cost() / count as f64, games.part(0..count).into())])
    }

    fn assess(&mut self, round: Option<u64>) {
        if let MethodState::Mine(mine) = &mut self.state.method {
            mine.validated = round;
        }
    }

    fn still_wants(&self, TaskId(series, _): &TaskId) -> bool {
        self.may_need(series)
    }

    fn forget_games(&mut self) {
        (self.state.series, self.look_ahead) = Default::default();
        self.state.race.start_again();
        match &mut self.state.method {
            MethodState::Race(population) => population.hall.test = None,
            MethodState::Screen(_) => {}
            MethodState::Mine(mine) => mine.forget_games(),
        }
    }

    fn record(&mut self, output: PlayedOr<Fitted>) -> Result<(), String> {
        match (output, &mut self.state.method) {
            (PlayedOr::Played(played), method) => {
                self.look_ahead.new_games += played.results.len();
                self.state.series.entry(played.series.clone()).or_default().record(&played)?;
                if let MethodState::Mine(mine) = method {
                    mine.record_games(played);
                }
                Ok(())
            }
            (PlayedOr::Other(fitted), MethodState::Mine(mine)) => mine.record_fit(fitted),
            _ => Err("this job fits no patterns".into()),
        }
    }

    fn decide(&self, halt: &Halt) -> Result<Option<Event>> {
        self.search().decide(halt)
    }

    fn apply(&mut self, decision: Event) -> Result<Option<String>, String> {
        if let Event::Reserve { .. } = decision {
            self.look_ahead = LookAhead::default();
        }
        let State { method, race, totals, .. } = &mut self.state;
        let next_race = match (decision, method) {
            (Event::Look(look), _) => return self.apply_look(&look),
            (Event::Milestone(milestone), _) => {
                totals.search_games += milestone.games;
                totals.milestones.push(milestone);
                None
            }
            (event, MethodState::Race(own)) => own.apply(event, race, totals, &self.own)?,
            (event, MethodState::Screen(own)) => own.apply(event, race, totals, &self.settings)?,
            (event, MethodState::Mine(own)) => {
                let Subject::Agent(_, rules) = &self.subject else {
                    unreachable!("an engine is not mined")
                };
                own.apply(event, totals, Mining::most_positions(rules))?
            }
        };
        next_race.into_iter().for_each(|race| self.begin(race));
        Ok(None)
    }

    fn games_counted(&self, decision: Option<&Event>) -> Vec<GameRange> {
        let baseline = format!("baseline {}", self.steps());
        match decision {
            Some(&Event::Look(Look { generation, candidate, games, .. })) => {
                let before = self.state.race.standings.get(candidate).map_or(0, |own| own.games);
                vec![GameRange {
                    games: self.race_games(&Upcoming {
                        generation,
                        candidate,
                        games: before..games,
                    }),
                    names: [format!("generation {generation} candidate {candidate}"), baseline],
                }]
            }
            Some(Event::Milestone(milestone)) => vec![GameRange {
                games: self.milestone_games(milestone.games),
                names: [baseline, "baseline 0".into()],
            }],
            other => other.map_or(Vec::new(), |decision| self.search().games_counted(decision)),
        }
    }
}
