//! `gridrace gtp`.

use std::io::BufReader;
use std::path::PathBuf;
use std::time::SystemTime;

use super::ranks::thread_count;
use crate::common::config::values::Time;
use crate::common::{Error, Halt, Result, WorkerContext};
use crate::engine::games::{Board, GameName, Key, Ko, Rules, Size};
use crate::engine::gtp::{Engine, serve};
use crate::engine::play::{Agent, Book, Player, dismiss_searchers, serve_searches};
use crate::engine::search::mcts::{Budget, MAX_VISITS};
use crate::reports::game_picture;
use crate::reports::pages::{draw_game, svg_of};
use crate::runner::cluster::{Rank, Subgroup, Transport};
use crate::runner::own_threads;

#[derive(clap::Args)]
pub struct Arguments {
    /// The game, such as nogo, go, hex or connect4
    #[arg(long, value_name = "NAME")]
    game: GameName,
    /// The board to start with: 9, or 3x5 for rows and columns [default: 9; 11 in Hex; 6x7 in Connect Four]
    #[arg(long, value_name = "N")]
    size: Option<Size>,
    /// Go: simple, positional or situational
    #[arg(long, value_name = "RULE", default_value = "positional")]
    ko: Ko,
    /// NoGo: the 9x9 board that lacks eight points
    #[arg(long)]
    hollow: bool,
    /// Hex: White's first move may be swap-pieces
    #[arg(long)]
    swap: bool,
    /// An agent file, or a champion such as nogo9-champion [default: baseline]
    #[arg(long, value_name = "FILE")]
    agent: Option<PathBuf>,
    /// An opening book [default: the agent's]
    #[arg(long, value_name = "FILE")]
    book: Option<PathBuf>,
    /// Playouts a move on each rank [default: the agent's]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=i64::from(MAX_VISITS)))]
    playouts: Option<u32>,
    /// Time a move, as in 1s
    #[arg(long, conflicts_with = "playouts")]
    time: Option<Time>,
    /// Threads on each rank [default: the ranks of a node share its cores]
    #[arg(long, value_name = "N", value_parser = thread_count())]
    threads: Option<usize>,
    /// Fixes the moves, given playouts and one thread [default: from the clock]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
}

pub fn run(arguments: &Arguments, transport: &dyn Transport) -> Result<()> {
    let threads = own_threads(transport, arguments.threads)?;
    let ranks = Subgroup::whole(transport);
    let context = WorkerContext::new(Some(ranks.all()), threads, threads, Halt::default());
    if transport.rank() != Rank::FIRST {
        return serve_searches(&context);
    }
    let served = player(arguments, transport.size(), threads).and_then(|player| {
        let rules = Rules {
            ko: arguments.ko,
            hollow: arguments.hollow,
            swap: arguments.swap,
            ..Rules::new(arguments.game, arguments.size.unwrap_or(arguments.game.usual_size()))
        };
        rules.check_size()?;
        let about = rules.game.about();
        if rules.hollow && (!about.keys.contains(&Key::Hollow) || rules.check_keys().is_err()) {
            return Err(Error::Input("--hollow is a 9x9 NoGo board".into()));
        }
        if rules.swap && !about.keys.contains(&Key::Swap) {
            return Err(Error::Input("--swap is a rule of Hex".into()));
        }
        // Otherwise `boardsize` or `komi` may yet bring the rules that the agent needs.
        if arguments.size.is_some() && !about.is_counted {
            player.agent.check_fit(rules)?;
        }
        let has_budget = arguments.playouts.is_some() || arguments.time.is_some();
        let draw = |board: &Board| svg_of(&draw_game(&game_picture(board))).0;
        let mut engine = Engine::new(rules, player, has_budget, draw, &context);
        serve(&mut engine, BufReader::new(std::io::stdin()), std::io::stdout().lock())
    });
    dismiss_searchers(&context).and(served)
}

fn player(arguments: &Arguments, ranks: usize, threads: usize) -> Result<Player> {
    let mut agent = match &arguments.agent {
        Some(path) => Agent::load(path, arguments.game)?,
        None => Agent::baseline(arguments.game),
    };
    if let Some(path) = &arguments.book {
        agent.book = Some(Book::load(path, arguments.game)?.into());
    }
    let asked = arguments
        .playouts
        .map(Budget::Playouts)
        .or(arguments.time.map(|time| Budget::Time(time.0)));
    let budget = asked.unwrap_or(agent.budget);
    (agent.spread.threads, agent.spread.ranks, agent.spread.emulate) =
        ((ranks == 1).then_some(threads), ranks, false);
    let clock = || SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos() as u64;
    Ok(Player::new(agent.with_budget(budget), arguments.seed.unwrap_or_else(clock)))
}
