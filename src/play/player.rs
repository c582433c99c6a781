//! An agent at the board. Above this file the game is dynamic, and below it monomorphic.

use super::{Agent, Station};
use crate::error::{Error, Result};
use crate::games::{Board, Color, Game, History, Move, PointSet, Rules, WithGame};
use crate::patterns::Pattern;
use crate::search::mcts::{Policy, Search, Tree};
use crate::seed::Seed;

/// A move that a search chose.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Choice {
    /// The move.
    pub chosen: Move,
    /// The search's estimate of the mover's score, from 0 to 1. A forced move has none.
    pub score: Option<f64>,
    /// The playouts spent, on all ranks together.
    pub playouts: u64,
    pub(crate) merges: u32,
}

/// A request for a move in one of the games that a searcher plays side by side.
pub struct Turn<'a> {
    /// Which of those games it is, from 0. Turns are given in this order.
    pub table: usize,
    pub moves: &'a [(Color, Move)],
    pub color: Color,
    pub seed: Seed,
}

/// An agent's trees and compiled patterns.
pub trait Searcher: Send {
    /// A choice for each turn, or `None` where there is no legal move.
    fn choose(
        &mut self,
        agent: &Agent,
        turns: &[Turn],
        station: &Station,
    ) -> Result<Vec<Option<Choice>>>;
    /// Drops the trees, so that new games owe nothing to old ones.
    fn forget(&mut self);
    fn has_patterns_of(&self, agent: &Agent) -> bool;
}

pub fn new_searcher(agent: &Agent, rules: Rules) -> Box<dyn Searcher> {
    struct New<'a>(&'a Agent, Rules);
    impl WithGame for New<'_> {
        type Output = Box<dyn Searcher>;

        fn call<G: Game>(self) -> Self::Output {
            let Self(agent, rules) = self;
            let policy = Policy::<G>::new(agent.settings, &agent.patterns, &rules);
            Box::new(Trees { rules, patterns: agent.patterns.clone(), policy, tables: Vec::new() })
        }
    }
    rules.with_game(New(agent, rules))
}

struct Trees<G: Game> {
    rules: Rules,
    patterns: Vec<Pattern>,
    policy: Policy<G>,
    tables: Vec<(History<G>, Tree<G>)>,
}

impl<G: Game> Searcher for Trees<G> {
    fn choose(
        &mut self,
        agent: &Agent,
        turns: &[Turn],
        station: &Station,
    ) -> Result<Vec<Option<Choice>>> {
        let tables = turns.last().map_or(0, |turn| turn.table + 1).max(self.tables.len());
        self.tables.resize_with(tables, || (History::new(&self.rules), Tree::default()));
        self.policy.settings = agent.settings;

        let mut search = Search::new(&self.policy, agent.budget, station.crew(agent)?);
        let mut legal_moves = Vec::new();
        let mut tables = self.tables.iter_mut().enumerate();
        for turn in turns {
            let (_, (history, tree)) =
                tables.find(|(table, _)| *table == turn.table).expect("turns are in order");
            history.follow(turn.moves);
            let position = history.position().with_turn(turn.color);
            let legal = position.legal(turn.color);
            if legal.len() > 1 {
                station.enlist(agent, self.rules, turn)?;
                search.add(tree, position, turn.seed);
            }
            legal_moves.push(legal);
        }
        let spent = search.run()?;

        let choice = |(turn, legal): (&Turn, G::Points)| {
            if legal.len() <= 1 {
                return Some(Choice {
                    chosen: G::Points::move_at(legal.first()?),
                    score: None,
                    playouts: 0,
                    merges: 0,
                });
            }
            let best = self.tables[turn.table].1.best_move()?;
            let (playouts, merges) = (spent.playouts, spent.merges);
            Some(Choice {
                chosen: G::Points::move_at(best.slot),
                score: Some(best.score),
                playouts,
                merges,
            })
        };
        Ok(turns.iter().zip(legal_moves).map(choice).collect())
    }

    fn forget(&mut self) {
        self.tables.iter_mut().for_each(|(_, tree)| tree.clear());
    }

    fn has_patterns_of(&self, agent: &Agent) -> bool {
        self.patterns == agent.patterns
    }
}

/// An agent that chooses moves, keeping its tree from one to the next.
///
/// ```
/// use gridrace::{Agent, Board, Budget, GameName, Player, Rules};
///
/// let mut board = Board::new(Rules::new(GameName::NoGo, "5".parse()?));
/// let mut player = Player::new(Agent::baseline(GameName::NoGo).with_budget(Budget::Playouts(500)), 1);
/// while let Some(choice) = player.choose(&board)? {
///     board.play(board.to_move(), choice.chosen)?;
/// }
/// assert!(board.outcome().is_some());
/// # Ok::<(), gridrace::Error>(())
/// ```
pub struct Player {
    pub(crate) agent: Agent,
    seed: Seed,
    searcher: Option<(Rules, Box<dyn Searcher>)>,
}

impl Player {
    /// With a budget of playouts on one thread, the seed fixes every move.
    pub fn new(agent: Agent, seed: u64) -> Self {
        Self { agent, seed: Seed::new(seed), searcher: None }
    }

    /// Searches for the side to move. Returns `None` if it has no legal move.
    pub fn choose(&mut self, board: &Board) -> Result<Option<Choice>, Error> {
        self.choose_at(&Station::alone(self.agent.threads.unwrap_or(1)), board, board.to_move())
    }

    pub(crate) fn choose_at(
        &mut self,
        station: &Station,
        board: &Board,
        color: Color,
    ) -> Result<Option<Choice>> {
        let rules = board.rules();
        self.searcher.take_if(|(old_rules, _)| *old_rules != rules);
        let (_, searcher) =
            self.searcher.get_or_insert_with(|| (rules, new_searcher(&self.agent, rules)));
        // A fresh stream for every search, so that the games of one session differ.
        self.seed = self.seed.named("next");
        let turn = Turn { table: 0, moves: board.moves(), color, seed: self.seed };
        Ok(searcher.choose(&self.agent, &[turn], station)?.remove(0))
    }

    /// Drops the tree.
    pub(crate) fn forget(&mut self) {
        self.searcher.iter_mut().for_each(|(_, searcher)| searcher.forget());
    }
}
