//! `gridrace bench`.

use std::time::Duration;

use indicatif::HumanCount;

use super::terminal::print;
use crate::common::{Error, Result, Seed, thread_cpu_time};
use crate::engine::games::{Board, GameName, PlayoutPolicy, Position, Rules, Start, WithGame};
use crate::engine::lanes::Simd;
use crate::engine::play::{Agent, Opening, Player, champion_for, signature};
use crate::engine::search::mcts::Budget;

const DEFAULT_NAMES: [&str; 11] = [
    "nogo9.playouts",
    "nogo9.search",
    "nogo9.model",
    "go9.playouts",
    "go9.search",
    "go9.model",
    "go19.search",
    "hex11.playouts",
    "hex11.search",
    "hex11.model",
    "connect4.search",
];
const SEARCH_PLAYOUTS: u32 = 50_000;
const MODEL_DESCENTS: u32 = 2000;
/// On an empty board, the cache would know most positions from their images.
const MODEL_OPENING: usize = 6;

#[derive(clap::Args)]
pub struct Arguments {
    /// What to measure, as a game, a size, and .playouts, .search or .model: nogo9.search
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    /// Print one JSON object, from name to operations a second
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy)]
enum Work {
    /// Uniform playouts with no tree.
    Playouts,
    /// Descents of one tree by the baseline, each with its own playout.
    Search,
    /// Descents by the champion for that board, each with its evaluation and any playouts that it mixes in.
    Model,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let names = if arguments.names.is_empty() {
        DEFAULT_NAMES.map(String::from).into()
    } else {
        arguments.names.clone()
    };
    let benchmarks = names.iter().map(|name| parse(name)).collect::<Result<Vec<_>>>()?;
    let mut rates = serde_json::Map::new();
    let mut games = Vec::new();
    for (name, (rules, work)) in names.into_iter().zip(benchmarks) {
        let rate = match work {
            Work::Playouts => rules.with_game(Playouts(rules))?,
            Work::Search => search_rate(rules)?,
            Work::Model => model_rate(rules)?,
        };
        if !arguments.json {
            print(&format!("{name:18}{:>12} a second", HumanCount(rate).to_string()))?;
        }
        rates.insert(name, rate.into());
        if !games.contains(&rules.game) {
            games.push(rules.game);
        }
    }
    if arguments.json {
        return print(&serde_json::Value::from(rates).to_string());
    }
    print(&format!("{:18}{}", "kernels", Simd::chosen().name()))?;
    games.into_iter().try_for_each(|game| {
        print(&format!("{:17} {}", format!("{game} signature"), signature(game)?))
    })
}

fn parse(name: &str) -> Result<(Rules, Work)> {
    let parsed = || {
        let (board, work) = name.split_once('.')?;
        let rules = match board.parse::<GameName>() {
            Ok(game) => Rules::new(game, game.usual_size()),
            Err(_) => {
                let (game, size) = board.split_at(board.find(|c: char| c.is_ascii_digit())?);
                Rules::new(game.parse().ok()?, size.parse().ok()?)
            }
        };
        let work = match work {
            "playouts" => Work::Playouts,
            "search" => Work::Search,
            "model" if champion_for(rules).is_some() => Work::Model,
            _ => return None,
        };
        Some((rules, work))
    };
    let (rules, work) = parsed().ok_or_else(|| {
        Error::Input(format!("there is no benchmark `{name}`; try {}", DEFAULT_NAMES.join(", ")))
    })?;
    rules.check_size().map_err(|cause| Error::Input(format!("{name}: {cause}")))?;
    Ok((rules, work))
}

/// Operations a second of this thread's CPU time, over a second of rounds that each return their count.
fn rate(round: &mut dyn FnMut() -> Result<u64>) -> Result<u64> {
    let (started, mut operations) = (thread_cpu_time(), 0);
    while thread_cpu_time() - started < Duration::from_secs(1) {
        operations += round()?;
    }
    Ok((operations as f64 / (thread_cpu_time() - started).as_secs_f64()) as u64)
}

struct Playouts(Rules);

impl WithGame for Playouts {
    type Output = Result<u64>;

    fn call<G: Position>(self) -> Result<u64> {
        let (position, mut seed) = (G::new(&self.0), Seed::new(1));
        let (mut starts, mut results) = (Vec::new(), Vec::new());
        rate(&mut || {
            seed = seed.named("round");
            starts.clear();
            starts.extend(Start::each(&position, (0..1024).map(|i| seed.child(i))));
            results.clear();
            G::play_out(Simd::chosen(), PlayoutPolicy::Light, &starts, &mut results);
            Ok(std::hint::black_box(&results).len() as u64)
        })
    }
}

fn search_rate(rules: Rules) -> Result<u64> {
    let board = Board::new(rules);
    let mut player =
        Player::new(Agent::baseline(rules.game).with_budget(Budget::Playouts(SEARCH_PLAYOUTS)), 1);
    rate(&mut || {
        player.forget();
        Ok(player.choose(&board)?.map_or(0, |choice| choice.playouts))
    })
}

/// Each search has another position and a new player, so that none gains from the cache of the last.
fn model_rate(rules: Rules) -> Result<u64> {
    let champion = Agent::load(champion_for(rules).unwrap_or_default(), rules.game)?;
    let (agent, mut seed) = (champion.with_budget(Budget::Playouts(MODEL_DESCENTS)), Seed::new(1));
    rate(&mut || {
        seed = seed.named("round");
        let opening = Opening::usual(rules).with_random_moves(rules, MODEL_OPENING, seed)?;
        let choice = Player::new(agent.clone(), seed.bits()).choose(&opening.board(rules)?)?;
        Ok(choice.map_or(0, |choice| choice.playouts))
    })
}
