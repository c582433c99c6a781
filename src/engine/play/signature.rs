//! A fingerprint of how this build plays.
//!
//! Its agents spell out their settings, so that retuning a default does not change it: a run keeps its own settings.

use std::sync::{Mutex, PoisonError};

use super::agent::Agent;
use super::contestant::Contestant;
use super::games::Games;
use super::opening::Opening;
use super::player::Player;
use crate::common::config::values::Written;
use crate::common::{Checkpoint, Result, Seed, Shared, WorkerContext};
use crate::engine::games::{Board, GameName, Key, PlayoutPolicy, Rules};
use crate::engine::lanes::Simd;
use crate::engine::model::{AnyModel, Lesson, Model, StudiedGame};
use crate::engine::patterns::{Pattern, Perturbation};
use crate::engine::search::mcts::{Budget, Period, Scheme, Settings, Spread};

/// One of each position type of each game, and so every width of kernel.
const SIZES: [&str; 5] = ["7", "9", "11", "13", "19"];

/// The places of the parts that concern only agents with a model, split trees, and patterns that are mined,
/// charged for or given a bias.
pub const MODEL_PART: usize = 2;
pub const SPLIT_PART: usize = 3;
pub const BIAS_PART: usize = 4;

/// Hashes of a few games and searches, joined by `-`. Builds with the same signature play the same
/// game from one seed. To cover more, a release adds a part and leaves the others as they are.
pub fn signature(game: GameName) -> Result<String> {
    // Every run of a sweep asks.
    static KNOWN: Mutex<Vec<(GameName, String)>> = Mutex::new(Vec::new());
    let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some((_, signature)) = known.iter().find(|(other, _)| *other == game) {
        return Ok(signature.clone());
    }
    let hash = |text: String| format!("{:016x}", Seed::new(0).named(&text).bits());
    let parts = [
        plain_games(game)?,
        other_games(game)? + &searches(game)?,
        with_a_model(game)?,
        with_a_split_tree(game)?,
        with_a_bias(game)?,
    ];
    let signature = parts.map(hash).join("-");
    known.push((game, signature.clone()));
    Ok(signature)
}

fn agent(game: GameName, settings: Settings, patterns: Vec<Pattern>) -> Agent {
    Agent { budget: Budget::Playouts(64), settings, patterns, ..Agent::baseline(game) }
}

fn rave(game: GameName) -> Settings {
    Settings {
        exploration: 0.1,
        rave: 300.0,
        rave_prior: 6,
        policy: game.about().baseline.policy,
        knowledge: 1.0,
        bias: 0.0,
        expand_after: 2,
        leaves: Some(4),
        virtual_loss: 2,
        tree_mb: 1,
        reuse_tree: true,
        prove: false,
        resign_below: 0.0,
        cpuct: 0.5,
        mixing: 0.25,
    }
}

/// Below 0, `rave` is off, and priors do not count as visits either.
fn uct(game: GameName) -> Settings {
    Settings {
        rave: -1.0,
        exploration: 0.5,
        policy: PlayoutPolicy::Light,
        knowledge: 0.0,
        ..rave(game)
    }
}

fn patterns(table: &[(&str, i32, i32)]) -> Vec<Pattern> {
    let pattern = |&(diagram, weight, playout): &(&str, i32, i32)| Pattern {
        playout,
        ..Pattern::new(diagram.parse().expect("it is well formed"), weight)
    };
    table.iter().map(pattern).collect()
}

/// On the game's usual board, if it cannot be played on this one.
fn on_board(game: GameName, size: &str) -> Result<Rules> {
    let rules = Rules::new(game, size.parse()?);
    Ok(if rules.check_size().is_ok() { rules } else { Rules::new(game, game.usual_size()) })
}

fn moves_of(games: &Games) -> Result<String> {
    Ok(games
        .play(&WorkerContext::alone(1), &mut Checkpoint::none())?
        .unwrap_or_default()
        .moves
        .join("\n"))
}

fn plain_games(game: GameName) -> Result<String> {
    let players = [
        agent(game, rave(game), patterns(&[("X?/?@", 20, 0), ("#*?O", -20, 0)])),
        agent(game, uct(game), Vec::new()),
    ];
    let rules = on_board(game, "5x6")?;
    moves_of(&Games::new("signature".into(), 0..4, 1, rules, players.map(Contestant::BuiltIn)))
}

/// With proofs, priors without RAVE, perturbed weights, emulated workers, dropped trees, resignation and the swap.
fn other_games(game: GameName) -> Result<String> {
    let patterns = patterns(&[("O*", -3, 0), ("X?/?*", 4, 0)]);
    let current = |settings: Settings| {
        agent(
            game,
            Settings { prove: true, rave: settings.rave.max(0.0), leaves: Some(1), ..settings },
            patterns.clone(),
        )
    };
    let perturbed = Agent {
        perturbation: Some(Perturbation { patterns: 2, share: 0.7, amount: 5 }),
        ..current(Settings { exploration: 0.0, resign_below: 0.05, ..rave(game) })
    };
    let merged = Agent {
        spread: Spread {
            emulate: true,
            threads: Some(4),
            scheme: Scheme::RootLeaf,
            merge_period: Some(Written(Period::Playouts(8))),
            share_depth: 2,
            share_visits: 0.1,
            ranks: 1,
            leaf_playouts: None,
        },
        ..current(uct(game))
    };
    let rules = Rules { swap: game.about().keys.contains(&Key::Swap), ..on_board(game, "5")? };
    let cost: u64 =
        [&perturbed, &merged].iter().filter_map(|agent| agent.cost_of_a_move(rules.size)).sum();
    let stride =
        (20_000_000 / cost / perturbed.games_at_once().min(merged.games_at_once()) as u64).max(1);
    let players = [perturbed, merged]
        .map(|agent| Contestant::BuiltIn(Agent { fixed_stride: Some(stride as usize), ..agent }));
    moves_of(&Games::new("signature".into(), 0..2, 1, rules, players))
}

/// One on each size of board, with each kind of playout, and with the batches that fill the widest vectors.
fn searches(game: GameName) -> Result<String> {
    let every_cell = patterns(&[
        ("X*O", 9, 40),
        ("#*.", -9, -40),
        ("E*", 9, 30),
        ("F*", -9, -30),
        ("@B", 9, 50),
        ("!N", -9, -50),
        ("M*T", 9, 20),
        ("1*", 9, 60),
        ("C*", 9, 70),
        ("L*", 9, 20),
        ("2*W", 9, 0),
    ]);
    let mut text = String::new();
    // An added game has one position type, and may be slow.
    for size in if game.about().start.is_some() { &SIZES[..1] } else { &SIZES } {
        let board = half_played(on_board(game, size)?)?;
        for settings in [rave(game), uct(game)] {
            let as_seen = |is_guided: bool| {
                let seen = |pattern: &Pattern| Pattern {
                    playout: if is_guided && pattern.can_guide(game, settings.policy) {
                        pattern.playout
                    } else {
                        0
                    },
                    ..pattern.clone()
                };
                every_cell.iter().map(seen).collect()
            };
            for patterns in [false, true].map(as_seen) {
                let agent = agent(game, Settings { leaves: Some(32), ..settings }, patterns);
                let mut player = Player::new(agent.with_budget(Budget::Playouts(40)), 1);
                let choice = player.choose(&board)?;
                text.extend(
                    player
                        .lines(choice)
                        .iter()
                        .map(|line| format!("{:?} {} {}\n", line.moves, line.visits, line.score)),
                );
            }
        }
    }
    Ok(text)
}

/// Three short lessons, the first model's priors in one position, and games between its two searches.
fn with_a_model(game: GameName) -> Result<String> {
    let (rules, seed) = (on_board(game, "4")?, Seed::new(1));
    let studied = StudiedGame {
        moves: rules.game_text(half_played(rules)?.moves()),
        opening: 0,
        half_points: Some(2),
        ..StudiedGame::default()
    };
    let learn = |model: Shared<Model>| -> Result<Shared<Model>> {
        let games = vec![studied.clone()];
        let lesson = Lesson { rules, model, games, shares: 2, learning_rate: 1.0, seed };
        let learned =
            lesson.learn(Simd::chosen(), &WorkerContext::alone(1), &mut Checkpoint::none())?;
        let next = learned.and_then(|learned| lesson.model.with_weights(learned.weights));
        Ok(next.map_or(lesson.model, Shared::from))
    };
    let model = learn(Model::untrained(&rules, 1, 16, seed).into())?;
    // By the third lesson, the gradient has reached every layer, and some sums are far out of range.
    let later = learn(learn(model.clone())?)?;
    let player = |explores: bool| {
        let settings =
            Settings { leaves: Some(1), prove: true, reuse_tree: !explores, ..uct(game) };
        let model = Some(AnyModel::Own(model.clone()));
        let agent = agent(game, settings, patterns(&[("O*", 7, 0)]));
        Agent { model, explores, budget: Budget::Playouts(if explores { 10 } else { 60 }), ..agent }
    };
    let mut alone = Player::new(player(false), 1);
    let choice = alone.choose(&half_played(rules)?)?;
    let priors = Vec::from_iter(alone.lines(choice).iter().map(|line| line.prior));
    let players = [player(false), player(true)].map(Contestant::BuiltIn);
    let games = Games::new("signature".into(), 0..1, 1, rules, players);
    let played = games.play(&WorkerContext::alone(1), &mut Checkpoint::none())?.unwrap_or_default();
    Ok(format!("{}{priors:?}{:?}{:?}", later.sha256(), played.moves, played.targets))
}

/// A game whose top is kept from move to move.
fn with_a_split_tree(game: GameName) -> Result<String> {
    let whole = agent(game, Settings { leaves: Some(1), prove: true, ..rave(game) }, Vec::new());
    let spread = Spread {
        emulate: true,
        threads: Some(4),
        scheme: Scheme::Split,
        merge_period: Some(Written(Period::Playouts(3))),
        ..whole.spread
    };
    let players = [Agent { spread, ..whole.clone() }, whole].map(Contestant::BuiltIn);
    moves_of(&Games::new("signature".into(), 0..1, 1, on_board(game, "4")?, players))
}

/// A game of an agent that is charged for its patterns.
fn with_a_bias(game: GameName) -> Result<String> {
    let plain = agent(game, rave(game), Vec::new());
    let biased = Settings { bias: 0.5, ..plain.settings };
    let biased = agent(game, biased, patterns(&[("X?/?*", 9, 0), ("#*", -7, 0)]));
    let guided = Agent { patterns: patterns(&[("O*", 0, 50)]), ..plain.clone() };
    let large = plain.clone().with_budget(Budget::Playouts(1_000_000));
    let charged = [&biased, &guided].map(|own| own.clone().charged(&large, game).playouts());
    let players = [biased, plain].map(Contestant::BuiltIn);
    let games = Games::new("signature".into(), 0..1, 1, on_board(game, "4")?, players);
    Ok(format!("{charged:?}{}", moves_of(&games)?))
}

/// A middle game, in which the patterns have stones to match and playouts are short.
fn half_played(rules: Rules) -> Result<Board> {
    let stones = rules.size.points() * if rules.game.about().is_counted { 2 } else { 1 } / 3;
    Opening::usual(rules).with_random_moves(rules, stones, Seed::new(1))?.board(rules)
}
