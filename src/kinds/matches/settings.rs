//! The `[match]` table and the `[[players]]`. docs/reference.md describes each key.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::directories::expand_directories;
use super::sprt::Sprt;
use crate::common::Result;
use crate::common::config::values::{Time, Written, none, word};
use crate::common::config::{Fault, Reader, in_range, require, to_table};
use crate::engine::play::{Agent, Contestant, Ruleset, TimeControl};
use crate::kinds::shared::{NAMING_KEYS, Width, agents_rules, read_minimax, read_program};
use crate::methods::stats::check_games;

const MAX_PLAYERS: usize = 64;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Schedule {
    /// Everyone plays everyone.
    #[serde(alias = "round_robin", alias = "round robin")]
    RoundRobin,
    /// The first player plays each of the others.
    Gauntlet,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    /// For each pairing.
    pub games: u64,
    pub confidence: f64,
    /// The name of the player whose rating is 0.
    pub anchor: Option<String>,
    #[serde(deserialize_with = "word")]
    pub schedule: Schedule,
    #[serde(with = "none")]
    pub opening_moves: Option<usize>,
    pub random_moves: usize,
    #[serde(with = "none")]
    main_time: Option<Written<Time>>,
    #[serde(with = "none")]
    byoyomi_time: Option<Written<Time>>,
    byoyomi_stones: u32,
    pub sprt: Option<Sprt>,
}

impl Settings {
    pub fn read(job: &mut Reader, width: Width, random_moves: usize) -> Result<Self> {
        let has_sprt = job.has("match.sprt");
        let defaults = Self {
            games: if has_sprt {
                width.budget().max(100_000)
            } else {
                width.batch_games().max(400)
            },
            confidence: 0.95,
            anchor: None,
            schedule: Schedule::RoundRobin,
            opening_moves: None,
            random_moves,
            main_time: None,
            byoyomi_time: None,
            byoyomi_stones: 1,
            sprt: has_sprt.then(Sprt::default),
        };
        let settings: Self = job.section("match", to_table(&defaults), &["openings"])?;
        job.require("match.sprt", has_sprt == settings.sprt.is_some(), "was part of this run")?;
        job.check("match", settings.check()).map(|()| settings)
    }

    fn check(&self) -> Result<(), Fault> {
        check_games("games", self.games)?;
        in_range("confidence", self.confidence, 0.5..=0.999_999)?;
        in_range("byoyomi_stones", self.byoyomi_stones, 1..=1000)?;
        for (key, time) in [("main_time", self.main_time), ("byoyomi_time", self.byoyomi_time)] {
            require(
                key,
                time.is_none_or(|time| time.0.0.subsec_nanos() == 0),
                "must be whole seconds, as GTP has them",
            )?;
        }
        self.sprt.as_ref().map_or(Ok(()), Sprt::check)
    }

    pub fn time_control(&self) -> Option<TimeControl> {
        let [main, period] = [self.main_time, self.byoyomi_time]
            .map(|time| time.map_or(Duration::ZERO, |time| time.0.0));
        let stones = if period.is_zero() { 0 } else { self.byoyomi_stones };
        self.main_time.or(self.byoyomi_time).map(|_| TimeControl { main, period, stones })
    }
}

pub struct Entrant {
    pub name: String,
    pub group: Option<String>,
    pub player: Contestant,
}

pub fn read_players(job: &mut Reader, ruleset: &Ruleset) -> Result<Vec<Entrant>> {
    let tables =
        |job: &Reader| job.get::<Vec<toml::Table>>("players").map(Option::unwrap_or_default);
    expand_directories(job, tables(job)?)?;
    let count = tables(job)?.len();
    let is_a_match = (2..=MAX_PLAYERS).contains(&count);
    job.require(
        "players",
        is_a_match,
        format!("a match has 2 to {MAX_PLAYERS} [[players]], not {count}"),
    )?;
    let mut players: Vec<Entrant> = Vec::new();
    for index in 0..count {
        let path = format!("players.{index}");
        let name = job.value(&format!("{path}.name"), format!("player{}", index + 1))?;
        job.require(
            &format!("{path}.name"),
            players.iter().all(|other| other.name != name),
            "two players have this name",
        )?;
        let player = if job.has(&format!("{path}.command")) {
            Contestant::Outside(read_program(job, &path, &name)?)
        } else if job.has(&format!("{path}.minimax")) {
            Contestant::Minimax(read_minimax(job, &path, agents_rules(job, &path, ruleset)?)?)
        } else {
            let rules = agents_rules(job, &path, ruleset)?;
            Contestant::BuiltIn(Agent::baseline(rules.game).read(
                job,
                &path,
                &[&["agent"], &NAMING_KEYS[..]].concat(),
                rules,
            )?)
        };
        players.push(Entrant { name, group: job.get(&format!("{path}.group"))?, player });
    }
    Ok(players)
}
