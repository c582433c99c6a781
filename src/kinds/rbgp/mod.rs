//! Job kind `rbgp`: racing-based genetic programming of patterns.
//!
//! This is the method of Hoock and Teytaud (2010), as the Grid'5000 report ran it on NoGo.
//!
//! ```text
//! for each generation:
//!     find candidates                                 race/ or screen/
//!     race them against the baseline                  campaign.rs, methods/racing
//!     if one wins, it becomes the baseline
//! play the last baseline against the first            shared/lifecycle.rs
//! ```
//!
//! Each `method` has a folder, with a [`Search`] and a state of its own, which is a case of [`MethodState`].
//! schedule.rs chooses what the workers play meanwhile.

mod baselines;
mod campaign;
mod candidate;
mod events;
#[cfg(test)]
mod gain_tests;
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

pub use campaign::Campaign;
use campaign::{MethodState, State, Subject};
use events::Event;
use race::Racer;
use screen::Screener;
use search::Search;
use series::SeriesId;
use settings::Settings;
use variants::Variants;

use crate::common::config::Reader;
use crate::common::{Halt, Result};
use crate::engine::games::GameName;
use crate::engine::play::outside::Program;
use crate::engine::play::{Contestant, Games, Played};
use crate::engine::search::mcts::Budget;
use crate::kinds::shared::{
    Budgets, GameRange, Kind, Optimizer, Series, agents_rules, needs_of, quick_agent,
    read_random_moves, read_ruleset,
};
use crate::methods::racing::{Look, LookAhead, Race, Upcoming};
use crate::runner::{Needs, TaskId};

impl Campaign {
    fn search(&self) -> Box<dyn Search + '_> {
        match &self.state.method {
            MethodState::Race(population) => Box::new(Racer { campaign: self, population }),
            MethodState::Screen(pipeline) => Box::new(Screener::new(self, pipeline)),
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
        let mut look_ahead = std::mem::take(&mut self.look_ahead);
        let tasks = self.search().tasks(count, busy, &mut look_ahead);
        self.look_ahead = look_ahead;
        tasks
    }

    fn still_wants(&self, TaskId(series, _): &TaskId) -> bool {
        self.may_need(series)
    }

    fn forget_games(&mut self) {
        (self.state.series, self.look_ahead) = Default::default();
        self.state.race.start_again();
        if let MethodState::Race(population) = &mut self.state.method {
            population.hall.test = None;
        }
    }

    fn record(&mut self, played: Played) -> Result<(), String> {
        self.look_ahead.new_games += played.results.len();
        self.state.series.entry(played.series.clone()).or_default().record(&played).map(drop)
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
