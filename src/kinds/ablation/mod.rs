//! Job kind `ablation`: what each of an agent's patterns is worth, by leaving it out.

mod report;

mod summary;

use std::collections::{HashMap, HashSet};

use crate::common::config::{Reader, keys, to_table};
use crate::common::{Estimate, Result};
use crate::engine::games::GameName;
use crate::engine::play::{Agent, Contestant, Games, Played};
use crate::kinds::shared::{
    Arena, GameRange, Kind, Never, Series, Width, needs_of, read_agent, read_rules,
};
use crate::methods::stats::check_games;
use crate::runner::{Needs, TaskId};

keys! {
    /// The `[ablation]` table. docs/reference.md describes each key.
    pub struct Settings(games: u64) {
        games: u64 = games;
        confidence: f64 = 0.95, in 0.5..=0.999_999;
        charge_time: bool = false;
    }
}

pub struct Ablation {
    settings: Settings,
    arena: Arena,
    agent: Agent,
    series: HashMap<String, Series>,
}

impl Ablation {
    fn places(&self) -> std::ops::Range<usize> {
        0..self.agent.patterns.len()
    }

    /// The whole agent, against itself without one pattern.
    fn games(&self, place: usize) -> GameRange {
        let mut without = self.agent.clone();
        without.patterns.remove(place);
        if self.settings.charge_time {
            without = without.charged(&self.agent, self.arena.rules.game);
        }
        let players = [("whole".into(), self.agent.clone()), (format!("without {place}"), without)];
        self.arena.games(
            format!("p{place}"),
            self.settings.games,
            players.map(|(name, agent)| (name, Contestant::BuiltIn(agent))),
        )
    }

    fn series(&self, place: usize) -> &Series {
        self.series.get(&format!("p{place}")).unwrap_or(Series::none())
    }

    fn played(&self, place: usize) -> u64 {
        self.series(place).pairs(self.settings.games).samples() * 2
    }

    /// With whether it stands clear of 50% once the number of patterns is allowed for, by Bonferroni's rule.
    fn worth(&self, place: usize) -> (Estimate, bool) {
        let (pairs, confidence) =
            (self.series(place).pairs(self.settings.games), self.settings.confidence);
        let strict =
            Estimate::of_pairs(pairs, 1.0 - (1.0 - confidence) / self.places().len() as f64);
        (Estimate::of_pairs(pairs, confidence), strict.low > 0.5 || strict.high < 0.5)
    }
}

impl Kind for Ablation {
    type Task = Games;
    type Event = Never;
    type State = HashMap<String, Series>;

    const NAME: &str = "ablation";
    const TABLES: &[&str] = &["game", "agent", "ablation"];
    const BUDGETS: &[&str] = &["games"];

    fn read(job: &mut Reader, seed: u64) -> Result<Self> {
        let rules = read_rules(job)?;
        let agent = read_agent(job, "agent", rules)?;
        job.require(
            "agent.patterns",
            !agent.patterns.is_empty(),
            "the agent has no pattern to leave out",
        )?;
        let width = Width::read(job, [&Contestant::BuiltIn(agent.clone()); 2])?;
        let games =
            (width.batch_games() / agent.patterns.len() as u64).next_multiple_of(32).max(1000);
        let defaults = to_table(&Settings::usual(games));
        let settings: Settings = job.section("ablation", defaults, &["random_moves"])?;
        job.check("ablation", check_games("games", settings.games).and(settings.check()))?;
        Ok(Self {
            settings,
            arena: Arena::read(job, Self::NAME, seed, rules, &agent)?,
            agent,
            series: HashMap::new(),
        })
    }

    fn game(&self) -> Option<GameName> {
        Some(self.arena.rules.game)
    }

    fn needs(&self) -> Needs {
        needs_of([&Contestant::BuiltIn(self.agent.clone())])
    }

    fn state(&mut self) -> &mut Self::State {
        &mut self.series
    }

    fn wanted(&mut self, count: usize, busy: &HashSet<TaskId>) -> Vec<Games> {
        let unfinished = self.places().filter(|&place| self.played(place) < self.settings.games);
        unfinished
            .flat_map(|place| self.series(place).tasks(self.games(place).games, busy))
            .take(count)
            .collect()
    }

    fn forget_games(&mut self) {
        self.series.clear();
    }

    fn record(&mut self, played: Played) -> Result<(), String> {
        self.series.entry(played.series.clone()).or_default().record(&played).map(drop)
    }

    fn games_counted(&self, _: Option<&Never>) -> Vec<GameRange> {
        let played = |place| {
            let GameRange { games, names } = self.games(place);
            GameRange { games: games.part(0..self.played(place)), names }
        };
        self.places().map(played).collect()
    }
}
