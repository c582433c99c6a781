//! A job's table that describes a player.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::config::values::{Time, Written};
use crate::config::{Document, in_range, require, to_table};
use crate::error::Result;
use crate::games::{GameName, Rules};
use crate::play::{AgentFile, Contestant, Games, Program};
use crate::runner::Stretch;
use crate::search::minimax::{MAX_DEPTH, Minimax, Order};

/// The games of each of a search's series whose moves are stored. The rest can be replayed.
pub const STORED_GAMES: u64 = 2;

/// The agent at `path` of a job that evolves one. Its searches are short by default.
pub fn read_agent(job: &mut Document, path: &str, rules: Rules) -> Result<AgentFile> {
    let mut defaults = AgentFile::baseline(rules.game);
    defaults.playouts = Some(100);
    AgentFile::read(job, path, &["file"], rules, &defaults)
}

pub fn read_program(job: &mut Document, path: &str, name: &str) -> Result<Program> {
    #[derive(Serialize, Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Table {
        command: Vec<String>,
        timeout: Written<Time>,
        threads: usize,
    }
    let defaults =
        Table { command: Vec::new(), timeout: Written(Time(Duration::from_secs(120))), threads: 1 };
    let Table { command, timeout, threads } = job.section(path, to_table(&defaults), &["name"])?;
    let checked = require("command", !command.is_empty(), "must name a program");
    job.check(path, checked.and(in_range("threads", threads, 1..=1024)))?;
    Ok(Program { name: name.to_owned(), command, timeout: timeout.0.0, threads })
}

pub fn read_minimax(job: &mut Document, path: &str, rules: Rules) -> Result<Minimax> {
    #[derive(Serialize, Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Table {
        minimax: u32,
        threads: usize,
    }
    let Table { minimax: depth, threads } =
        job.section(path, to_table(&Table { minimax: 1, threads: 1 }), &["name"])?;
    let has_its_board =
        (rules.game, rules.size) == (GameName::Connect4, GameName::Connect4.usual_size());
    let checked = require("minimax", has_its_board, "plays only connect4 on 6x7")
        .and(in_range("minimax", depth, 1..=MAX_DEPTH))
        .and(in_range("threads", threads, 1..=1024));
    job.check(path, checked).map(|()| Minimax { depth, order: Order::DepthFirst, threads })
}

/// The seed and the board of a search's games.
#[derive(Clone, Copy)]
pub struct Arena {
    pub seed: u64,
    pub rules: Rules,
}

impl Arena {
    /// The first `count` games of a series between two named players.
    pub fn games(
        &self,
        series: String,
        count: u64,
        [first, second]: [(String, Contestant); 2],
    ) -> Stretch {
        let games = Games::new(series, 0..count, self.seed, self.rules, [first.1, second.1]);
        // What cannot be replayed must be stored.
        let store_below = if games.is_reproducible() { STORED_GAMES } else { u64::MAX };
        Stretch { games: Games { store_below, ..games }, names: [first.0, second.0] }
    }
}
