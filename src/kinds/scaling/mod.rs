//! Job kind `scaling`: how much faster, and how much stronger, each parallel scheme gets with more workers.

mod report;
mod settings;
mod summary;
mod task;

use std::collections::{BTreeMap, HashSet};

use serde::{Deserialize, Serialize};
use settings::{Rival, Settings, Setup, Workers};
use task::{Outcome, Timing, Trial};

use crate::common::config::Reader;
use crate::common::config::values::Written;
use crate::common::{Result, Seed};
use crate::engine::games::GameName;
use crate::engine::play::{Agent, Contestant, Effort, Speed};
use crate::engine::search::mcts::Budget;
use crate::kinds::shared::{Arena, GameRange, Kind, Never, Series, needs_of, read_rules};
use crate::runner::{Needs, TaskId};

pub struct Scaling {
    settings: Settings,
    arena: Arena,
    /// One worker.
    agent: Agent,
    state: State,
}

/// By series.
#[derive(Default, Serialize, Deserialize)]
pub struct State {
    matches: BTreeMap<String, (Series, [Effort; 2])>,
    speeds: BTreeMap<String, BTreeMap<u64, Speed>>,
}

impl Scaling {
    /// Every setup with every number of workers.
    fn rungs(&self) -> Vec<(Setup, usize)> {
        let setups = self.settings.setups().into_iter();
        setups
            .flat_map(|setup| self.settings.workers.iter().map(move |&workers| (setup, workers)))
            .collect()
    }

    /// Each worker has the agent's budget.
    fn agent_with(&self, setup: Setup, workers: usize) -> Agent {
        let (mut agent, kind) = (self.agent.clone(), self.settings.workers_are);
        let spread = &mut agent.spread;
        (spread.scheme, spread.merge_period, spread.share_depth) =
            (setup.scheme, setup.period.map(Written), setup.share_depth);
        if kind == Workers::Ranks {
            spread.ranks = workers;
            return agent;
        }
        (spread.threads, spread.emulate) = (Some(workers), kind == Workers::Emulated);
        if agent.is_timed() { agent } else { agent.with_budget(self.budget_of(workers)) }
    }

    fn budget_of(&self, workers: usize) -> Budget {
        self.agent.budget.times(workers as u32)
    }

    /// The matches of a rung against a rival. Each has the number of workers whose budget the opponent has.
    fn games(&self, (setup, workers): (Setup, usize), rival: Rival) -> Vec<(usize, GameRange)> {
        let label = if self.settings.workers_are == Workers::Emulated { " (emulated)" } else { "" };
        let parallel =
            |workers| (format!("{setup} x{workers}{label}"), self.agent_with(setup, workers));
        let against = |size, series: String, opponent| {
            let players = [parallel(workers), opponent]
                .map(|(name, agent)| (name, Contestant::BuiltIn(agent)));
            (
                size,
                self.arena.games(
                    format!("{setup}-{workers}{series}"),
                    self.settings.games,
                    players,
                ),
            )
        };
        let sequential = |size| {
            let agent = self.agent.clone().with_budget(self.budget_of(size));
            let series = if size == workers { "s".into() } else { format!("s{size}") };
            against(size, series, (format!("one worker with {size} times the budget"), agent))
        };
        let sizes =
            std::iter::successors(Some(workers), |&size| (size > 1).then(|| size.div_ceil(4)));
        match rival {
            Rival::Fewer => {
                let fewer = self.settings.fewer_than(workers);
                Vec::from_iter(
                    fewer.map(|fewer| against(fewer, format!("v{fewer}"), parallel(fewer))),
                )
            }
            _ if workers == 1 => Vec::new(),
            Rival::Sequential => vec![sequential(workers)],
            Rival::Worth => sizes.map(sequential).collect(),
        }
    }

    fn matches(&self) -> Vec<GameRange> {
        let against = &self.settings.against;
        let rivals = against
            .iter()
            .filter(|&&rival| rival != Rival::Sequential || !against.contains(&Rival::Worth));
        let rungs = self.rungs().into_iter().filter(|_| self.settings.games > 0);
        let matches =
            rungs.flat_map(|rung| rivals.clone().flat_map(move |&rival| self.games(rung, rival)));
        matches.map(|(_, range)| range).collect()
    }

    fn results_of(&self, range: &GameRange) -> &Series {
        self.state.matches.get(&range.games.series).map_or(Series::none(), |(series, _)| series)
    }

    fn speed_series((setup, workers): (Setup, usize)) -> String {
        format!("{setup}-{workers}-speed")
    }

    /// Those still to be made. Each run goes through all the rungs, so that a drifting machine favours none.
    fn timings(&self) -> impl Iterator<Item = Timing> {
        let runs = if self.settings.workers_are == Workers::Emulated {
            0
        } else {
            self.settings.speed_runs
        };
        let all = (0..runs).flat_map(|run| {
            self.rungs().into_iter().map(move |rung| (run, rung, Self::speed_series(rung)))
        });
        let left = all.filter(|(run, _, series)| {
            self.state.speeds.get(series).is_none_or(|done| !done.contains_key(run))
        });
        left.map(|(run, (setup, workers), series)| Timing {
            series,
            run,
            rules: self.arena.rules,
            seed: Seed::new(self.arena.seed).named("speed").child(run),
            agent: self
                .agent_with(setup, workers)
                .with_budget(Budget::Time(self.settings.speed_time.0.0)),
        })
    }
}

impl Kind for Scaling {
    type Task = Trial;
    type Event = Never;
    type State = State;

    const NAME: &str = "scaling";
    const TABLES: &[&str] = &["game", "agent", "scaling"];
    const BUDGETS: &[&str] = &["games", "speed_runs", "workers", "scheme", "against"];

    fn read(job: &mut Reader, seed: u64) -> Result<Self> {
        let rules = read_rules(job)?;
        let defaults = Agent::baseline(rules.game).with_budget(Budget::Playouts(1000));
        // A worker takes as many leaves at a time however many others there are.
        let agent = defaults.read(job, "agent", &["file"], rules)?.pinned();
        let settings = Settings::read(job, &agent)?;
        Ok(Self {
            settings,
            arena: Arena::read(job, Self::NAME, seed, rules, &agent)?,
            agent,
            state: State::default(),
        })
    }

    fn game(&self) -> Option<GameName> {
        Some(self.arena.rules.game)
    }

    fn needs(&self) -> Needs {
        let agents: Vec<_> = self
            .rungs()
            .into_iter()
            .map(|(setup, workers)| Contestant::BuiltIn(self.agent_with(setup, workers)))
            .collect();
        let needs = needs_of(&agents);
        let timed = self.settings.workers_are != Workers::Emulated;
        Needs { timed, quiet: timed && self.settings.speed_runs > 0, ..needs }
    }

    fn state(&mut self) -> &mut State {
        &mut self.state
    }

    fn wanted(&mut self, count: usize, busy: &HashSet<TaskId>) -> Vec<Trial> {
        // Other work would share a timed search's caches and clock speed.
        if let Some(timing) = self.timings().next() {
            return Vec::from_iter(busy.is_empty().then(|| Trial::Timing(Box::new(timing))));
        }
        let games = self
            .matches()
            .into_iter()
            .flat_map(|range| self.results_of(&range).tasks(range.games, busy));
        games.map(|games| Trial::Games(Box::new(games))).take(count).collect()
    }

    fn forget_games(&mut self) {
        self.state = State::default();
    }

    fn record(&mut self, outcome: Outcome) -> Result<(), String> {
        match outcome {
            Outcome::Timed { series, run, speed } => {
                _ = self.state.speeds.entry(series).or_default().entry(run).or_insert(speed)
            }
            Outcome::Played(played) => {
                let (series, effort) = self.state.matches.entry(played.series.clone()).or_default();
                if series.record(&played)? {
                    effort.iter_mut().zip(played.effort).for_each(|(total, more)| *total += more);
                }
            }
        }
        Ok(())
    }

    fn games_counted(&self, _: Option<&Never>) -> Vec<GameRange> {
        let mut matches = self.matches();
        for range in &mut matches {
            range.games.numbers.end = self.counted(range);
        }
        matches
    }
}
