//! A job's table that describes a player.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::GameRange;
use crate::common::Result;
use crate::common::config::values::{Time, Written};
use crate::common::config::{Reader, in_range, require, to_table};
use crate::engine::games::Rules;
use crate::engine::play::outside::Program;
use crate::engine::play::{Agent, Contestant, Games, Ruleset};
use crate::engine::search::mcts::Budget;
use crate::engine::search::minimax::{MAX_DEPTH, Minimax, Order};

/// The games of each of a search's series whose moves are stored. The rest can be replayed.
pub const STORED_GAMES: u64 = 2;

/// The keys of a player's table that say nothing of how it plays.
pub const NAMING_KEYS: [&str; 2] = ["name", "group"];

/// The agent at `path` of a job that evolves one.
pub fn read_agent(job: &mut Reader, path: &str, rules: Rules) -> Result<Agent> {
    quick_agent(rules).read(job, path, &["file"], rules)
}

/// The defaults of such an agent. Its searches are short.
pub fn quick_agent(rules: Rules) -> Agent {
    Agent::baseline(rules.game).with_budget(Budget::Playouts(100))
}

/// Those of the player at `path`, which is built in.
pub fn agents_rules(job: &Reader, path: &str, rules: &Ruleset) -> Result<Rules> {
    let cause = "needs a `command`, since only outside engines can play an external game";
    rules.board().ok_or_else(|| job.error(path, cause))
}

pub fn read_program(job: &mut Reader, path: &str, name: &str) -> Result<Program> {
    #[derive(Serialize, Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Table {
        command: Vec<String>,
        #[serde(default)]
        setup: Vec<String>,
        #[serde(default)]
        env: BTreeMap<String, toml::Value>,
        cwd: Option<PathBuf>,
        timeout: Written<Time>,
        threads: usize,
    }
    let (command, setup, env, cwd) = Default::default();
    let defaults = Table {
        command,
        setup,
        env,
        cwd,
        timeout: Written(Time(Duration::from_secs(120))),
        threads: 1,
    };
    let Table { command, setup, env, cwd, timeout, threads } =
        job.section(path, to_table(&defaults), &NAMING_KEYS)?;
    for (index, line) in setup.iter().enumerate() {
        let is_one_command = !line.contains(char::is_control)
            && !line.trim().is_empty()
            && !line.trim().starts_with('#');
        job.check(
            path,
            require(
                &format!("setup.{index}"),
                is_one_command,
                "must be one GTP command, on one line",
            ),
        )?;
    }
    let usual = Program::serving_as(name, command, timeout.0.0);
    let program = Program { name: name.into(), is_a_player: true, setup, cwd, threads, ..usual };
    checked_program(job, path, program, env)
}

/// The program whose table is at `path`, with the `env` that was written there.
pub fn checked_program(
    job: &mut Reader,
    path: &str,
    program: Program,
    env: BTreeMap<String, toml::Value>,
) -> Result<Program> {
    job.check(path, require("command", !program.command.is_empty(), "must name a program"))?;
    job.check(path, in_range("threads", program.threads, 1..=1024))?;
    let is_variable = |(name, value): (&String, &toml::Value)| {
        !name.is_empty() && !name.contains('=') && !value.is_table() && !value.is_array()
    };
    let cause = "must be a table such as { OMP_NUM_THREADS = 1 }";
    job.check(path, require("env", env.iter().all(is_variable), cause))?;
    let text = |value: toml::Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let env = env.into_iter().map(|(name, value)| (name, text(value))).collect();
    record_files(job, &format!("{path}.command"), Program { env, ..program }, &[])
}

/// The program at `key`, held to the files that its run began with. `values` are texts that it may be given later.
pub fn record_files(
    job: &mut Reader,
    key: &str,
    program: Program,
    values: &[String],
) -> Result<Program> {
    let files = job.recorded(key, || program.hash_files(values))?;
    Ok(Program { files, ..program })
}

pub fn read_minimax(job: &mut Reader, path: &str, rules: Rules) -> Result<Minimax> {
    #[derive(Serialize, Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Table {
        minimax: u32,
        threads: usize,
    }
    let Table { minimax: depth, threads } =
        job.section(path, to_table(&Table { minimax: 1, threads: 1 }), &NAMING_KEYS)?;
    let checked = require("minimax", Minimax::can_play(rules), "plays only connect4 on 6x7")
        .and(in_range("minimax", depth, 1..=MAX_DEPTH))
        .and(in_range("threads", threads, 1..=1024));
    job.check(path, checked).map(|()| Minimax { depth, order: Order::DepthFirst, threads })
}

/// The key `random_moves` of a kind's table. By default there are some unless one of the players varies by itself.
pub fn read_random_moves(
    job: &mut Reader,
    table: &str,
    rules: &Ruleset,
    players: &[&Contestant],
) -> Result<usize> {
    let needs_none = players.iter().any(|player| player.varies());
    let usual = if needs_none { 0 } else { rules.usual_random_moves() };
    let count = job.value(&format!("{table}.random_moves"), usual)?;
    job.check(table, rules.check_random_moves(count)).map(|()| count)
}

/// The seed, the board and the openings of a search's games.
#[derive(Clone, Copy)]
pub struct Arena<R = Rules> {
    pub seed: u64,
    pub rules: R,
    pub random_moves: usize,
}

impl Arena {
    /// For games between agents like this one, in the job whose own table is `table`.
    pub fn read(
        job: &mut Reader,
        table: &str,
        seed: u64,
        rules: Rules,
        agent: &Agent,
    ) -> Result<Self> {
        let player = Contestant::BuiltIn(agent.clone());
        Ok(Self {
            seed,
            rules,
            random_moves: read_random_moves(job, table, &rules.into(), &[&player])?,
        })
    }
}

impl<R: Clone + Into<Ruleset>> Arena<R> {
    /// The first `count` games of a series between two named players.
    pub fn games(
        &self,
        series: String,
        count: u64,
        [first, second]: [(String, Contestant); 2],
    ) -> GameRange {
        let games =
            Games::new(series, 0..count, self.seed, self.rules.clone(), [first.1, second.1]);
        // What cannot be replayed must be stored.
        let store_below = if games.is_reproducible() { STORED_GAMES } else { u64::MAX };
        GameRange {
            games: Games { store_below, random_moves: self.random_moves, ..games },
            names: [first.0, second.0],
        }
    }
}
