//! The `[tune]` table. docs/reference.md describes each key.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::space::Space;
use super::spsa::Spsa;
use crate::common::config::values::{auto, word};
use crate::common::config::{Fault, Reader, in_range, to_table};
use crate::common::{Result, Unit};
use crate::kinds::shared::{Budgets, Width};
use crate::methods::evolution::{EvolutionStrategy, Function, Gaussian, Rule};
use crate::methods::iterated_racing::{IteratedRacing, Rates};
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
/// The generations that a budget should give.
const GENERATIONS: u64 = 20;
/// A `width` may leave it as few as this.
const LEAST_GENERATIONS: u64 = 5;
/// With fewer evaluations than this in a generation, a race of a program has one stage.
const LEAST_FOR_STAGES: u64 = 100;

pub struct Settings {
    pub method: Method,
    pub gaussian: Gaussian,
    pub objective: Objective,
    /// Those of a candidate, in games or evaluations.
    pub count: u64,
}

/// What is tuned.
pub enum Objective {
    /// Those of a player or a program.
    Settings(Box<Space>),
    /// With the standard deviation of its noise. The coordinator evaluates it, sooner than it could be sent.
    Function(Function, f64),
}

/// What the defaults of a method follow.
pub struct Scale<'a> {
    pub unit: Unit,
    pub width: Width,
    pub budget: u64,
    /// The games that a task plays at once.
    pub lanes: u64,
    /// Whether a result has no noise.
    pub is_exact: bool,
    /// Those of `[tune]` that the caller reads.
    pub keys: &'a [&'a str],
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
    other_keys: &[&str],
) -> Result<T> {
    job.section("tune", to_table(defaults), other_keys)
}

/// Those that every job that plays games or has a test function reads apart, after its `own`.
pub fn keys_with(own: &[&'static str]) -> Vec<&'static str> {
    [&Budgets::keys("max_generations")[..], &["objective"], own].concat()
}

impl Settings {
    /// `None` unless the job names a test function.
    pub fn of_function(job: &mut Reader) -> Result<Option<Self>> {
        job.value("tune.objective", "match".to_owned())?;
        let names: Vec<_> = FUNCTIONS.iter().map(|(name, _)| *name).chain(["match"]).collect();
        let function = job.choice("tune.objective", &names)?.and_then(|index| FUNCTIONS.get(index));
        let name = method_of(job)?;
        let Some(&(_, function)) = function else { return Ok(None) };
        job.require(
            "tune.method",
            !["race", "spsa"].contains(&name),
            "a test function is for an evolution strategy",
        )?;
        let (objective, mean) = read_function(job, function)?;
        let keys = keys_with(&["dimension", "start", "noise"]);
        let (method, sigma) = read_strategy(job, (LAMBDA, 1.0), mean.len(), &keys)?;
        Ok(Some(Self { method, gaussian: Gaussian { mean, sigma }, objective, count: 0 }))
    }

    pub fn of_space(
        job: &mut Reader,
        space: Space,
        scale: &Scale,
        confidence: f64,
    ) -> Result<Self> {
        let (name, mean) = (method_of(job)?, space.start());
        let keys = [scale.keys, &Space::KEYS, &[scale.unit.many]].concat();
        let cause = "values with no order, dependent ranges, forbidden combinations and several starting configurations need `method = \"race\"`";
        job.require("tune.method", name == "race" || !space.needs_racing(), cause)?;
        let ((method, sigma), count) = match name {
            "race" => {
                let racing = read_race(job, scale, mean.len(), 1.0 - confidence, &keys)?;
                ((Method::Race(racing), 0.0), racing.halving.first_games)
            }
            "spsa" => read_spsa(job, scale, &keys)?,
            _ => {
                let usual = if scale.unit == Unit::GAME {
                    GAMES
                } else {
                    (scale.budget / GENERATIONS / LAMBDA as u64).max(1)
                };
                let (more_candidates, more_games) = scale.width.factors(LAMBDA as u64 * usual);
                let count = read_count(job, scale.unit, usual * more_games)?;
                (read_strategy(job, (LAMBDA * more_candidates, 0.3), mean.len(), &keys)?, count)
            }
        };
        Ok(Self {
            method,
            gaussian: Gaussian { mean, sigma },
            objective: Objective::Settings(space.into()),
            count,
        })
    }
}

/// The key `games` or `evaluations`.
fn read_count(job: &mut Reader, unit: Unit, usual: u64) -> Result<u64> {
    let count = job.value(&format!("tune.{}", unit.many), usual)?;
    let checked = if unit == Unit::GAME {
        check_games(unit.many, count)
    } else {
        in_range(unit.many, count, 1..=100_000)
    };
    job.check("tune", checked).map(|()| count)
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
    scale: &Scale,
    dimension: usize,
    delta: f64,
    keys: &[&str],
) -> Result<IteratedRacing> {
    #[derive(Serialize, Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Table {
        method: String,
        lambda: usize,
    }
    let (&Scale { unit, width, budget, .. }, is_a_program) = (scale, scale.unit != Unit::GAME);
    let (each, joining) = (budget / GENERATIONS, IteratedRacing::JOINING as u64);
    // A score tells enough to do without stages. Many small generations then learn more from a small budget, and
    // with a width, the cores wait only once in each, which has as many evaluations for each core.
    let has_one_stage = is_a_program && (each < LEAST_FOR_STAGES || width.tasks > 0);
    let (lambda, count) = if has_one_stage {
        let racing = width.tasks.max(1) * (each.min(LEAST_FOR_STAGES) / width.tasks.max(1)).max(1);
        let racing = racing
            .min(budget / LEAST_GENERATIONS)
            .clamp(8 + joining, (1_000_000 / dimension as u64).min(10_000));
        (racing - joining, (each / racing).max(1))
    } else {
        let (first, least) = (each / 3, if is_a_program { 1 } else { 2 });
        let lambda = 1 << (first / least).max(1).ilog2().clamp(4, 6);
        let count = (first / lambda / least).max(1) * least;
        let (more_candidates, more_games) = width.factors(lambda * count);
        (lambda * more_candidates as u64, count * more_games)
    };
    let halving = Halving { first_games: read_count(job, unit, count)? };
    let keys = [keys, if is_a_program { &["finalists"] } else { &[] }].concat();
    let Table { lambda, .. } =
        section(job, &Table { method: "race".into(), lambda: lambda as usize }, &keys)?;
    job.check("tune", in_range("lambda", lambda, 2..=10_000))?;
    check_size(job, lambda, dimension, 1_000_000)?;
    let usual = if has_one_stage { lambda } else { (lambda / 8).max(2) };
    let finalists = if is_a_program { job.value("tune.finalists", usual)? } else { usual };
    job.check("tune", in_range("finalists", finalists, 2..=lambda))?;
    let rates = if is_a_program { Rates::SCORES } else { Rates::GAMES };
    Ok(IteratedRacing { lambda, finalists, halving, rates, delta, is_exact: scale.is_exact })
}

/// With its first perturbation, and the games or evaluations of each.
fn read_spsa(job: &mut Reader, scale: &Scale, keys: &[&str]) -> Result<((Method, f64), u64)> {
    #[derive(Serialize, Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Table {
        method: String,
        lambda: usize,
        c_end: f64,
        r_end: f64,
    }
    let &Scale { unit, width, budget, lanes, .. } = scale;
    job.require(
        "opponent",
        !job.has("opponent"),
        "in SPSA the player meets only its own perturbations",
    )?;
    // Where the budget allows, each perturbation fills the vector lanes.
    let count = read_count(job, unit, (budget / 800 * 2).clamp(2, lanes.max(8)))?;
    job.require(
        "tune.evaluations",
        count.is_multiple_of(2),
        "must be even, since the two sides share them",
    )?;
    let (lambda, planned_key) =
        ((width.batch_games() / count).clamp(4, 10_000) as usize, format!("planned_{}", unit.many));
    let planned = job.value(
        &format!("tune.{planned_key}"),
        budget.next_multiple_of(2).clamp(2, 1_000_000_000),
    )?;
    job.check("tune", check_games(&planned_key, planned))?;
    // Then a steady lead of ten points carries a parameter across its range.
    let r_end = (40.0 / planned as f64).clamp(0.002, 0.05);
    let defaults = Table { method: "spsa".into(), lambda, c_end: 0.15, r_end };
    let Table { lambda, c_end, r_end, .. } =
        section(job, &defaults, &[keys, &[&planned_key]].concat())?;
    let checked = in_range("lambda", lambda, 1..=10_000).and(in_range("c_end", c_end, 1e-6..=1.0));
    job.check("tune", checked.and(in_range("r_end", r_end, 1e-9..=10.0)))?;
    let gains = Gains { c_end, r_end, pairs: planned / 2 };
    Ok(((Method::Spsa(Spsa { lambda, gains }), gains.after(0).0), count))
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
