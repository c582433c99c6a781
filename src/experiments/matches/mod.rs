//! Job kind `match`: two players, in pairs of games with the colours swapped.

use std::collections::HashSet;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::series::{Sample, Series, check_games};
use crate::config::{Document, in_range, require, to_table};
use crate::error::Result;
use crate::play::{AgentFile, Effort, Games, Played, read_rules};
use crate::runner::{Experiment, Needs, Progress, TaskId};
use crate::stats::{Estimate, elo};

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Settings {
    games: u64,
    confidence: f64,
}

pub struct Match {
    names: Vec<String>,
    confidence: f64,
    games: Games,
    results: Series,
    effort: [Effort; 2],
}

/// A match of a fixed length decides nothing.
#[derive(Serialize, Deserialize)]
#[serde(tag = "event")]
pub enum Decision {}

impl Match {
    fn played(&self) -> u64 {
        self.results.in_order().min(self.games.numbers.end)
    }

    fn estimates(&self) -> [Estimate; 2] {
        let pairs = self.results.tally(0..self.played(), Sample::Pair);
        [pairs, pairs.reversed()].map(|pairs| Estimate::of_pairs(pairs, self.confidence))
    }
}

impl Experiment for Match {
    type Task = Games;
    type Decision = Decision;

    const KIND: &str = "match";
    const TABLES: &[&str] = &["game", "match", "players"];
    const BUDGETS: &[&str] = &["match.games"];

    fn read(job: &mut Document, seed: u64) -> Result<Self> {
        let rules = read_rules(job)?;
        let settings: Settings =
            job.section("match", to_table(&Settings { games: 400, confidence: 0.95 }), &[])?;
        job.check(
            "match",
            check_games("games", settings.games).and(in_range(
                "confidence",
                settings.confidence,
                0.5..=0.999_999,
            )),
        )?;
        let count = job.get::<Vec<toml::Table>>("players")?.map_or(0, |players| players.len());
        job.check(
            "",
            require(
                "players",
                count == 2,
                format!("a match has two [[players]] tables, not {count}"),
            ),
        )?;
        let mut names = Vec::new();
        let mut read_player = |index: usize| {
            let path = format!("players.{index}");
            let name = job.value(&format!("{path}.name"), format!("player{}", index + 1))?;
            job.check(
                &path,
                require("name", !names.contains(&name), "two players have this name"),
            )?;
            names.push(name);
            AgentFile::read(job, &path, "agent", rules.game, &AgentFile::baseline(rules.game))
                .map(|file| file.agent())
        };
        let agents = [read_player(0)?, read_player(1)?];
        let games = Games {
            series: "p0p1".into(),
            numbers: 0..settings.games,
            job_seed: seed,
            paired: true,
            rules,
            agents,
            store_below: u64::MAX,
        };
        Ok(Self {
            names,
            confidence: settings.confidence,
            games,
            results: Series::default(),
            effort: Default::default(),
        })
    }

    fn needs(&self) -> Needs {
        Needs::of(self.games.rules.game, &self.games.agents)
    }

    fn wanted(&self, count: usize, busy: &HashSet<TaskId>) -> Vec<Games> {
        self.results.tasks(self.games.clone(), busy).take(count).collect()
    }

    fn record(&mut self, played: Played) -> Result<(), String> {
        if self.results.record(&played)? {
            self.effort.iter_mut().zip(played.effort).for_each(|(total, more)| *total += more);
        }
        Ok(())
    }

    fn decide(&self, _: Duration) -> Option<Decision> {
        None
    }

    fn apply(&mut self, decision: Decision) -> Result<Option<String>, String> {
        match decision {}
    }

    fn stop_reason(&self) -> Option<String> {
        (self.played() == self.games.numbers.end).then(|| "games".into())
    }

    fn progress(&self) -> Progress {
        let state = format!("{} scores {:.1}%", self.names[0], 100.0 * self.estimates()[0].score);
        Progress { games: self.played(), most_games: Some(self.games.numbers.end), state }
    }

    fn results(&self) -> Value {
        let players = self.names.iter().zip(self.estimates()).zip(self.effort).map(|((name, estimate), effort)| {
            let a_move = |total: u64| total as f64 / effort.searches.max(1) as f64;
            let Estimate { score, low, high, confidence, method } = estimate;
            json!({
                "name": name, "score": score, "low": low, "high": high, "confidence": confidence, "method": method,
                "elo": elo(score), "elo_low": elo(low), "elo_high": elo(high),
                "playouts_per_move": a_move(effort.playouts),
                "merges_per_move": a_move(effort.merges),
                "seconds_per_move": a_move(effort.microseconds) / 1e6,
            })
        });
        json!({ "players": players.collect::<Vec<_>>() })
    }

    fn conclusion(&self) -> String {
        let [estimate, _] = self.estimates();
        let [rating, low, high] = [estimate.score, estimate.low, estimate.high].map(elo);
        let (names, games) = (&self.names, self.played());
        format!(
            "{} scores {estimate} against {} in {games} games: Elo {rating:+.0} ({low:+.0} to {high:+.0})",
            names[0], names[1]
        )
    }
}
