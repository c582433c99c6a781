//! Positions, and what an agent makes of them. Each request brings the whole game.

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use serde_json::{Value, json};

use super::query::Query;
use super::shelf::Shelf;
use crate::common::{Error, Result, WorkerContext};
use crate::engine::games::{Board, GameName, Move, Rules};
use crate::engine::patterns::matched_moves;
use crate::engine::play::{Agent, Player, built_in_agents};
use crate::engine::search::mcts::{Budget, Spread};
use crate::kinds::{PATTERN_KEY, game_text, pattern_picture};
use crate::reports::pages::{centres, draw_board, draw_game, svg_of};
use crate::reports::{game_picture, point_of};

const MOST_MOVES: usize = 2000;
const LONGEST_SEARCH: Duration = Duration::from_secs(10);
const MOST_TREE_MB: u32 = 64;
const MOST_PATTERNS: usize = 40;
/// The agents that a run may have made.
const FILES: [&str; 2] = ["agent.toml", "mixture.toml"];

/// Held during a search, so that the server takes one core for them.
static SEARCHING: Mutex<()> = Mutex::new(());

/// The rules of a request, and the agents that can play by them. An agent's name is never taken for a path.
struct Setup {
    rules: Rules,
    agents: Vec<(String, ReadAgent)>,
}

type ReadAgent = Box<dyn Fn() -> Result<Agent>>;

impl Setup {
    fn of(shelf: &Shelf, query: &Query) -> Result<Option<Self>> {
        if query.run.is_empty() {
            let game: GameName = query.game.parse()?;
            return Ok(Some(
                Self { rules: Rules::new(game, game.usual_size()), agents: Vec::new() }
                    .with_the_built_in(),
            ));
        }
        let run = shelf.find(&query.run)?;
        let Some(loaded) = shelf.load(&run)? else { return Ok(None) };
        let rules = match &loaded.games.rules {
            Some(rules) => rules.board().ok_or("Only an outside program knows the rules of this run's game, and the server starts none."),
            None => Err("This run has no games so far, and so no board to play on."),
        };
        let mut setup =
            Self { rules: rules.map_err(|cause| Error::Input(cause.into()))?, agents: Vec::new() };
        let game = setup.rules.game;
        for (name, path) in FILES
            .map(|name| (name, run.directory.join(name)))
            .into_iter()
            .filter(|(_, path)| path.exists())
        {
            setup.add(name, move || Agent::load(&path, game));
        }
        for place in 0..loaded.games.agents.len() {
            let own = loaded.clone();
            setup.add(&loaded.games.agents[place].0, move || Ok(own.games.agents[place].1.clone()));
        }
        Ok(Some(setup.with_the_built_in()))
    }

    fn with_the_built_in(mut self) -> Self {
        let game = self.rules.game;
        for name in built_in_agents(game) {
            self.add(name, move || {
                if name == "baseline" { Ok(Agent::baseline(game)) } else { Agent::load(name, game) }
            });
        }
        self
    }

    fn add(&mut self, name: &str, agent: impl Fn() -> Result<Agent> + 'static) {
        if self.agents.iter().all(|(other, _)| other != name) {
            self.agents.push((name.into(), Box::new(agent)));
        }
    }

    fn board(&self, query: &Query) -> Result<Board> {
        match self.rules.parse_game(&query.moves)? {
            moves if moves.len() > MOST_MOVES => {
                Err(Error::Input(format!("a game may have {MOST_MOVES} moves here")))
            }
            moves if moves.is_empty() => Board::replay(self.rules, &self.rules.handicap_opening()),
            moves => Board::replay(self.rules, &moves),
        }
    }

    /// Within the server's limits.
    fn player(&self, query: &Query) -> Result<Player> {
        let agent = self.agents.iter().find(|(name, _)| *name == query.agent);
        let mut agent = agent.ok_or_else(|| Error::Input("there is no such agent".into()))?.1()?;
        if let Some(time) =
            query.seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
        {
            agent.budget = Budget::Time(time.clamp(Duration::from_millis(1), LONGEST_SEARCH));
        }
        (agent.spread, agent.time_limit, agent.explores) =
            (Spread::usual(), Some(LONGEST_SEARCH), false);
        agent.settings.tree_mb = agent.settings.tree_mb.min(MOST_TREE_MB);
        Ok(Player::new(agent, query.seed))
    }
}

/// Those that fit the rules.
pub fn agents(shelf: &Shelf, query: &Query) -> Result<Option<Value>> {
    Ok(Setup::of(shelf, query)?.map(|Setup { rules, agents }| {
        let fitting = agents.iter().filter(|(_, agent)| agent().and_then(|agent| agent.check_fit(rules)).is_ok());
        json!({ "rules": game_text(rules), "agents": Vec::from_iter(fitting.map(|(name, _)| name)) })
    }))
}

/// Its picture, and for each point where that has it, and the move that a click there plays.
pub fn position(shelf: &Shelf, query: &Query) -> Result<Option<Value>> {
    let Some(setup) = Setup::of(shelf, query)? else { return Ok(None) };
    let (board, rules) = (setup.board(query)?, setup.rules);
    let (picture, legal) = (game_picture(&board), board.next_moves());
    let point = |((row, column), (x, y)): ((u8, u8), (f64, f64))| {
        let is_its_move = |mv: &&Move| {
            point_of(**mv)
                .is_some_and(|own| own.1 == column && (own.0 == row || board.moves_are_drops()))
        };
        let plays = legal.iter().find(is_its_move).map(|&mv| rules.move_text(mv));
        json!({ "name": rules.move_text(Move::Place { row, column }), "x": x, "y": y, "plays": plays })
    };
    Ok(Some(json!({
        "svg": svg_of(&draw_game(&picture)).0, "points": Value::from_iter(centres(&picture).into_iter().map(point)),
        "pass": legal.contains(&Move::Pass).then(|| rules.move_text(Move::Pass)), "to_move": board.to_move().name(),
        "result": board.final_result(), "moves": Vec::from_iter(picture.moves.split_whitespace()), "handicap": rules.handicap,
    })))
}

/// The agent's move.
pub fn reply(shelf: &Shelf, query: &Query) -> Result<Option<Value>> {
    let Some(setup) = Setup::of(shelf, query)? else { return Ok(None) };
    let (board, mut player) = (setup.board(query)?, setup.player(query)?);
    let _turn = SEARCHING.lock().unwrap_or_else(PoisonError::into_inner);
    let choice = player.choose(&board)?.filter(|choice| !choice.resigns);
    Ok(Some(
        json!({ "move": choice.map_or("resign".into(), |choice| setup.rules.move_text(choice.chosen)) }),
    ))
}

/// The agent's search for the side to move, and its patterns that match a move, the heaviest first.
pub fn analysis(shelf: &Shelf, query: &Query) -> Result<Option<Value>> {
    let Some(setup) = Setup::of(shelf, query)? else { return Ok(None) };
    let (board, mut player, rules) = (setup.board(query)?, setup.player(query)?, setup.rules);
    let _turn = SEARCHING.lock().unwrap_or_else(PoisonError::into_inner);
    let (lines, patterns) = (player.study(&WorkerContext::alone(1), &board)?, player.patterns());
    let mut fired = Vec::from_iter(
        patterns
            .iter()
            .zip(matched_moves(&patterns, &board))
            .filter(|(_, moves)| !moves.is_empty()),
    );
    fired.sort_by_key(|(pattern, _)| std::cmp::Reverse(pattern.weight.abs()));
    let fired = fired.into_iter().enumerate().map(|(place, (pattern, moves))| {
        let svg = (place < MOST_PATTERNS).then(|| svg_of(&draw_board(&pattern_picture(rules, pattern, String::new()))).0);
        json!({ "svg": svg, "weight": pattern.weight, "moves": Vec::from_iter(moves.into_iter().map(|mv| rules.move_text(mv))) })
    });
    let lines = Value::from_iter(lines.iter().map(|line| line.json(rules)));
    Ok(Some(json!({ "lines": lines, "patterns": Value::from_iter(fired), "key": PATTERN_KEY })))
}
