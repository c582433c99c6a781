//! The `[tune]` table. docs/reference.md describes each key.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::objective::{MatchObjective, Objective};
use super::player::TunedPlayer;
use super::space::Space;
use super::spsa::Spsa;
use crate::common::Result;
use crate::common::config::values::{auto, word};
use crate::common::config::{Fault, Reader, in_range, to_table};
use crate::engine::play::Games;
use crate::kinds::shared::{Arena, Budgets, Width, read_random_moves, read_ruleset};
use crate::methods::evolution::{EvolutionStrategy, Function, Gaussian, Rule};
use crate::methods::iterated_racing::IteratedRacing;
use crate::methods::stats::check_games;
use crate::methods::{Gains, Halving};

const FUNCTIONS: [(&str, Function); 5] = [
    ("sphere", Function::Sphere),
    ("ellipsoid", Function::Ellipsoid),
    ("rosenbrock", Function::Rosenbrock),
    ("rastrigin", Function::Rastrigin),
    ("ackley", Function::Ackley),
];

const METHODS: [&str; 4] = ["emna", "self-adaptive", "race", "spsa"];
/// Of an evolution strategy with no `width`: the candidates of a generation, and the games of each.
const LAMBDA: usize = 32;
const GAMES: u64 = 32;

pub struct Settings {
    pub method: Method,
    pub gaussian: Gaussian,
    pub objective: Objective,
}

pub enum Method {
    Evolution(EvolutionStrategy),
    Race(IteratedRacing),
    Spsa(Spsa),
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Table {
    #[serde(deserialize_with = "word")]
    method: Rule,
    lambda: usize,
    #[serde(with = "auto")]
    mu: Option<usize>,
    sigma: f64,
    log_lambda: bool,
    reweighting: bool,
}

impl Table {
    fn strategy(&self) -> Result<EvolutionStrategy, Fault> {
        let Self { method: rule, lambda, mu, sigma, log_lambda, reweighting } = *self;
        in_range("lambda", lambda, 4..=100_000)?;
        let mu = mu.unwrap_or((lambda / 4).max(2));
        in_range("mu", mu, if rule == Rule::Emna { 2 } else { 1 }..=lambda - 1)?;
        in_range("sigma", sigma, 1e-12..=1e12)?;
        // They are switches of EMNA, so that one sweep can set all three keys.
        let is_emna = rule == Rule::Emna;
        Ok(EvolutionStrategy {
            rule,
            lambda,
            mu,
            log_lambda: log_lambda && is_emna,
            reweighting: reweighting && is_emna,
        })
    }
}

/// The method's name. Racing is the most reliable for a player, and a test function is for an evolution strategy.
fn method_of(job: &mut Reader) -> Result<&'static str> {
    let objective: Option<String> = job.get("tune.objective")?;
    let is_a_match = objective.is_none_or(|name| name.trim().eq_ignore_ascii_case("match"));
    let strategy_keys = ["sigma", "mu", "reweighting", "log_lambda"];
    let asks_for_a_strategy = strategy_keys.iter().any(|key| job.has(&format!("tune.{key}")));
    job.value(
        "tune.method",
        if is_a_match && !asks_for_a_strategy { "race" } else { "emna" }.to_owned(),
    )?;
    // An evolution strategy has other spellings too, which are read with its table.
    let is_a_rule = job.get::<Rule>("tune.method").is_ok();
    Ok(METHODS[if is_a_rule { 0 } else { job.choice("tune.method", &METHODS)?.unwrap_or(0) }])
}

/// The usual budget of a method whose defaults follow its budget.
pub fn usual_games(job: &mut Reader) -> Result<Option<u64>> {
    let games = (256 * job.width()?.unwrap_or(0)).max(10_000);
    Ok(["race", "spsa"].contains(&method_of(job)?).then_some(games))
}

/// Reads the method's own keys.
fn section<T: Serialize + DeserializeOwned>(
    job: &mut Reader,
    defaults: &T,
    own_keys: &[&str],
) -> Result<T> {
    let other_keys = [&Budgets::keys("max_generations")[..], &["objective"], own_keys].concat();
    job.section("tune", to_table(defaults), &other_keys)
}

impl Settings {
    pub fn read(job: &mut Reader, seed: u64, confidence: f64) -> Result<Self> {
        job.value("tune.objective", "match".to_owned())?;
        let names: Vec<_> = FUNCTIONS.iter().map(|(name, _)| *name).chain(["match"]).collect();
        let function = job.choice("tune.objective", &names)?.and_then(|index| FUNCTIONS.get(index));
        let name = method_of(job)?;
        if let Some(&(_, function)) = function {
            job.require(
                "tune.method",
                !["race", "spsa"].contains(&name),
                "a test function is for an evolution strategy",
            )?;
            let (objective, mean) = read_function(job, function)?;
            let (method, sigma) =
                read_strategy(job, (LAMBDA, 1.0), mean.len(), &["dimension", "start", "noise"])?;
            return Ok(Self { method, gaussian: Gaussian { mean, sigma }, objective });
        }
        let mut objective = read_match(job, seed)?;
        let (mean, starting) =
            (objective.space.start(), objective.space.starting_player().contestant());
        let width = Width::read(job, [&starting, &objective.opponent])?;
        let budget = job.get::<toml::Value>("tune.max_games")?.and_then(|games| games.as_integer());
        let budget = budget.map(|games| games as u64).or(usual_games(job)?).unwrap_or(0);
        let keys = [&Space::KEYS[..], &["games", "random_moves"]].concat();
        let cause = "values with no order, dependent ranges and forbidden combinations need `method = \"race\"`";
        job.require("tune.method", name == "race" || !objective.space.needs_racing(), cause)?;
        let (method, sigma) = match name {
            "race" => {
                (read_race(job, &mut objective, (width, budget), 1.0 - confidence, &keys)?, 0.0)
            }
            "spsa" => read_spsa(job, &mut objective, (width, budget), &keys)?,
            _ => {
                let (more_candidates, more_games) = width.factors(LAMBDA as u64 * GAMES);
                objective.games = read_games(job, GAMES * more_games)?;
                read_strategy(job, (LAMBDA * more_candidates, 0.3), mean.len(), &keys)?
            }
        };
        Ok(Self {
            method,
            gaussian: Gaussian { mean, sigma },
            objective: Objective::Match(objective.into()),
        })
    }
}

fn read_games(job: &mut Reader, usual: u64) -> Result<u64> {
    let games = job.value("tune.games", usual)?;
    job.check("tune", check_games("games", games)).map(|()| games)
}

fn check_size(job: &Reader, lambda: usize, dimension: usize, most: usize) -> Result<()> {
    job.require(
        "tune.lambda",
        lambda * dimension <= most,
        format!("times the dimension may be {most} at most"),
    )
}

/// With its first σ.
fn read_strategy(
    job: &mut Reader,
    (lambda, sigma): (usize, f64),
    dimension: usize,
    keys: &[&str],
) -> Result<(Method, f64)> {
    let defaults =
        Table { method: Rule::Emna, lambda, mu: None, sigma, log_lambda: false, reweighting: true };
    let table = section(job, &defaults, keys)?;
    let strategy = table.strategy().map_err(|fault| job.fault("tune", fault))?;
    check_size(job, strategy.lambda, dimension, 10_000_000)?;
    Ok((Method::Evolution(strategy), table.sigma))
}

/// By default the budget makes about twenty generations, and each stage keeps the `width` busy.
fn read_race(
    job: &mut Reader,
    objective: &mut MatchObjective,
    (width, budget): (Width, u64),
    delta: f64,
    keys: &[&str],
) -> Result<Method> {
    #[derive(Serialize, Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Table {
        method: String,
        lambda: usize,
    }
    let first_games = budget / 20 / 3;
    let lambda = 1 << (first_games / 2).max(1).ilog2().clamp(4, 6);
    let games = (first_games / lambda / 2).max(1) * 2;
    let (more_candidates, more_games) = width.factors(lambda * games);
    objective.games = read_games(job, games * more_games)?;
    let Table { lambda, .. } = section(
        job,
        &Table { method: "race".into(), lambda: lambda as usize * more_candidates },
        keys,
    )?;
    job.check("tune", in_range("lambda", lambda, 2..=10_000))?;
    check_size(job, lambda, objective.space.parameters.len(), 1_000_000)?;
    Ok(Method::Race(IteratedRacing {
        lambda,
        halving: Halving { first_games: objective.games },
        delta,
    }))
}

/// With its first perturbation.
fn read_spsa(
    job: &mut Reader,
    objective: &mut MatchObjective,
    (width, budget): (Width, u64),
    keys: &[&str],
) -> Result<(Method, f64)> {
    #[derive(Serialize, Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Table {
        method: String,
        lambda: usize,
        c_end: f64,
        r_end: f64,
        planned_games: u64,
    }
    job.require(
        "opponent",
        !job.has("opponent"),
        "in SPSA the player meets only its own perturbations",
    )?;
    // Where the budget allows, each perturbation fills the vector lanes.
    let lanes = Games::natural_count_for([&objective.opponent; 2]);
    objective.games = read_games(job, (budget / 800 * 2).clamp(2, lanes.max(8)))?;
    let lambda = (width.batch_games() / objective.games).clamp(4, 10_000) as usize;
    let planned_games =
        job.value("tune.planned_games", budget.next_multiple_of(2).clamp(2, 1_000_000_000))?;
    job.check("tune", check_games("planned_games", planned_games))?;
    // Then a steady lead of ten points carries a parameter across its range.
    let r_end = (40.0 / planned_games as f64).clamp(0.002, 0.05);
    let table = section(
        job,
        &Table { method: "spsa".into(), lambda, c_end: 0.15, r_end, planned_games },
        keys,
    )?;
    let Table { lambda, c_end, r_end, .. } = table;
    let checked = in_range("lambda", lambda, 1..=10_000).and(in_range("c_end", c_end, 1e-6..=1.0));
    job.check("tune", checked.and(in_range("r_end", r_end, 1e-9..=10.0)))?;
    let gains = Gains { c_end, r_end, pairs: planned_games / 2 };
    Ok((Method::Spsa(Spsa { lambda, gains }), gains.after(0).0))
}

/// The method sets its `games`.
fn read_match(job: &mut Reader, seed: u64) -> Result<MatchObjective> {
    let rules = read_ruleset(job)?;
    let space = Space::read(job, &rules)?;
    let opponent = if job.has("opponent") {
        TunedPlayer::read(job, "opponent", &rules)?
    } else {
        space.starting_player()
    };
    let (starting, opponent) = (space.starting_player().contestant(), opponent.contestant());
    let random_moves = read_random_moves(job, "tune", &rules, &[&starting, &opponent])?;
    Ok(MatchObjective { arena: Arena { seed, rules, random_moves }, space, opponent, games: 0 })
}

fn read_function(job: &mut Reader, function: Function) -> Result<(Objective, Vec<f64>)> {
    for table in ["game", "agent", "opponent", "width"] {
        job.require(table, !job.has(table), "a test function plays no games")?;
    }
    let is_limited_by_games =
        job.get::<toml::Value>("tune.max_games")?.is_some_and(|limit| limit.is_integer());
    job.require(
        "tune.max_games",
        !is_limited_by_games,
        "a test function plays no games; use max_generations",
    )?;
    let (dimension, start) = (job.value("tune.dimension", 10)?, job.value("tune.start", 1.0)?);
    let noise = job.value("tune.noise", 0.0)?;
    let checked =
        in_range("dimension", dimension, 1..=1000).and(in_range("start", start, -1e12..=1e12));
    job.check("tune", checked.and(in_range("noise", noise, 0.0..=1e12)))?;
    Ok((Objective::Function(function, noise), vec![start; dimension]))
}
