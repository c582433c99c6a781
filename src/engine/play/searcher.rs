//! An agent's trees. Above this file the game is chosen at run time, and below it at compile time.

use std::collections::BTreeSet;
use std::time::Duration;

use super::agent::Agent;
use super::request::{Turn, request_search, resources};
use crate::common::{Result, WorkerContext};
use crate::engine::games::{History, Move, PointSet, Position, Rules, WithGame};
use crate::engine::model::{AnyModel, Target};
use crate::engine::patterns::Pattern;
use crate::engine::search::mcts::{
    Avoid, Evaluator, Found, NetworkEvaluator, PlayoutEvaluator, Policy, Search, Settings, Spent,
    Tree, improved_policy,
};

/// An agent does not resign on the word of fewer visits to its best move, unless the loss is proven.
const VISITS_TO_RESIGN: u32 = 50;

/// A move that a search chose.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Choice {
    /// The move.
    pub chosen: Move,
    /// The search's estimate of the mover's score, from 0 to 1. A forced move has none, nor has a book's.
    pub score: Option<f64>,
    /// The playouts spent, on all ranks together. A search that proves its result ends early.
    pub playouts: u64,
    /// Whether the agent would rather resign.
    pub resigns: bool,
    /// Whether a proof ended the search.
    pub(crate) is_proven: bool,
    pub(crate) merges: u32,
    /// This search's share of the CPU time of those made with it.
    pub(crate) cpu: Duration,
    pub(crate) phases: [Duration; 4],
}

/// What the last search found for one move.
pub struct MainLine {
    pub visits: u32,
    pub score: f64,
    /// What a model gave the move.
    pub prior: Option<f64>,
    /// The move, and the likeliest play after it.
    pub moves: Vec<Move>,
}

impl MainLine {
    pub fn json(&self, rules: Rules) -> serde_json::Value {
        let Self { visits, score, prior, moves } = self;
        let (first, line) = (rules.move_text(moves[0]), rules.move_list(moves.iter().copied()));
        serde_json::json!({ "move": first, "visits": visits, "score": score, "prior": prior, "line": line })
    }
}

/// An agent's trees and compiled patterns.
pub trait Searcher: Send {
    /// A choice for each turn, or `None` where there is no legal move. Fails if the agent does not fit the rules.
    fn choose(
        &mut self,
        agent: &Agent,
        turns: &[Turn],
        context: &WorkerContext,
    ) -> Result<Vec<Option<Choice>>>;
    /// Drops the trees, so that new games owe nothing to old ones.
    fn forget(&mut self);
    /// Whether it has this agent's patterns and model.
    fn serves(&self, agent: &Agent) -> bool;
    /// The visited moves in the first game, best first. Only after a choice that has a score.
    fn lines(&self) -> Vec<MainLine>;
    /// What a model should learn from the last search of the game at `place`.
    fn target(&self, _place: usize) -> Target {
        Target::default()
    }
}

pub fn new_searcher(agent: &Agent, rules: Rules) -> Box<dyn Searcher> {
    struct New<'a>(&'a Agent, Rules);
    impl WithGame for New<'_> {
        type Output = Box<dyn Searcher>;

        fn call<G: Position>(self) -> Self::Output {
            let Self(agent, rules) = self;
            Box::new(Trees::<G> {
                rules,
                patterns: agent.patterns.clone(),
                model: agent.model.clone().map(|model| (model, agent.explores)),
                policy: Policy::new(agent.settings, &agent.patterns, &rules),
                evaluator: evaluator(agent, &rules),
                games: Vec::new(),
            })
        }
    }
    if agent.mixture.is_empty() {
        return rules.with_game(New(agent, rules));
    }
    Box::new(Members {
        rules,
        searchers: Vec::from_iter(agent.mixture.iter().map(|_| None)),
        latest: 0,
    })
}

/// What scores the agent's leaves. A model that does not fit is refused before any search.
fn evaluator<G: Position>(agent: &Agent, rules: &Rules) -> Box<dyn Evaluator<G>> {
    match &agent.model {
        Some(model) if model.misfit(rules).is_none() => {
            Box::new(NetworkEvaluator::new(model, agent.explores, rules))
        }
        _ => Box::new(PlayoutEvaluator),
    }
}

/// A mixture's searchers, each made when its member first plays.
struct Members {
    rules: Rules,
    searchers: Vec<Option<Box<dyn Searcher>>>,
    /// The member that searched last.
    latest: usize,
}

impl Searcher for Members {
    fn choose(
        &mut self,
        agent: &Agent,
        turns: &[Turn],
        context: &WorkerContext,
    ) -> Result<Vec<Option<Choice>>> {
        let mut choices = vec![None; turns.len()];
        for member in BTreeSet::from_iter(turns.iter().map(|turn| turn.member)) {
            let own = turns.iter().cloned().enumerate().filter(|(_, turn)| turn.member == member);
            let ((indices, turns), agent): ((Vec<_>, Vec<_>), _) =
                (own.unzip(), agent.member(member));
            let searcher =
                self.searchers[member].get_or_insert_with(|| new_searcher(&agent, self.rules));
            for (index, choice) in
                indices.into_iter().zip(searcher.choose(&agent, &turns, context)?)
            {
                choices[index] = choice;
            }
            self.latest = member;
        }
        Ok(choices)
    }

    fn forget(&mut self) {
        self.searchers.iter_mut().flatten().for_each(|searcher| searcher.forget());
    }

    /// Other ranks are asked to search as one member.
    fn serves(&self, _: &Agent) -> bool {
        false
    }

    fn lines(&self) -> Vec<MainLine> {
        self.searchers[self.latest].as_ref().map(|searcher| searcher.lines()).unwrap_or_default()
    }
}

struct Trees<G: Position> {
    rules: Rules,
    patterns: Vec<Pattern>,
    /// With whether it explores.
    model: Option<(AnyModel, bool)>,
    policy: Policy<G>,
    evaluator: Box<dyn Evaluator<G>>,
    /// Each game, with the agent's trees. The first tree has the answer.
    games: Vec<(History<G>, Vec<Tree<G>>)>,
}

impl<G: Position> Searcher for Trees<G> {
    fn choose(
        &mut self,
        agent: &Agent,
        turns: &[Turn],
        context: &WorkerContext,
    ) -> Result<Vec<Option<Choice>>> {
        agent.check_fit(self.rules)?;
        let games = turns.last().map_or(0, |turn| turn.place + 1).max(self.games.len());
        self.games.resize_with(games, || (History::new(&self.rules), Vec::new()));
        self.policy.settings = Settings { leaves: Some(agent.leaves()), ..agent.settings };
        self.policy.avoid.clone_from(&agent.avoid);

        let resources = resources(context, agent)?;
        let mut search = Search::new(&self.policy, &*self.evaluator, agent.budget, resources);
        search.driver.playouts.time_limit = agent.time_limit;
        // An analysis of one allowed move still wants its score.
        let is_searched = |legal: G::Points| legal.len() > u32::from(agent.avoid.is_empty());
        let mut legal_moves = Vec::new();
        let mut games = self.games.iter_mut().enumerate();
        for turn in turns {
            let (_, (history, trees)) =
                games.find(|(place, _)| *place == turn.place).expect("turns are in order");
            history.follow(turn.moves);
            // At each side's first move of a stride.
            if agent.stride(self.rules.size).is_some_and(|stride| turn.moves.len() % stride < 2) {
                trees.iter_mut().for_each(Tree::clear);
            }
            let position = history.position_for(turn.color);
            let legal = position.legal(turn.color) - Avoid::points(&agent.avoid, turn.color, 0);
            let from_book =
                turn.book_move.and_then(G::Points::slot_of).filter(|&slot| legal.contains(slot));
            let legal = from_book.map_or(legal, G::Points::single);
            if is_searched(legal) {
                request_search(context, agent, self.rules, turn)?;
                search.add(trees, position, turn.seed, &turn.weight_changes);
            }
            legal_moves.push(legal);
        }
        // A tree that holds a failed search must not be used again.
        let spent = search.run().inspect_err(|_| self.forget())?;

        let searches = legal_moves.iter().filter(|&&legal| is_searched(legal)).count() as u32;
        let choice = |(turn, legal): (&Turn, G::Points)| {
            let tree = self.games[turn.place].1.first().filter(|_| is_searched(legal));
            let (tree, best) = tree.and_then(|tree| Some((tree, tree.best_move()?))).unzip();
            let Spent { merges, cpu, phases } = best.map(|_| spent).unwrap_or_default();
            Some(Choice {
                chosen: G::Points::move_at(best.map(|best| best.slot).or(legal.first())?),
                score: best.map(|best| best.score),
                resigns: best.is_some_and(|best| {
                    best.score < agent.settings.resign_below
                        && (best.visits >= VISITS_TO_RESIGN || best.wins.is_some())
                }),
                playouts: tree.map_or(0, Tree::new_playouts),
                is_proven: tree.is_some_and(Tree::is_solved),
                merges,
                cpu: cpu / searches.max(1),
                phases,
            })
        };
        Ok(turns.iter().zip(legal_moves).map(choice).collect())
    }

    fn lines(&self) -> Vec<MainLine> {
        let tree = &self.games[0].1[0];
        let visited = tree.root_moves().into_iter().filter(Found::is_known);
        visited
            .map(|found| MainLine {
                visits: found.visits,
                score: found.score,
                prior: tree.prior(found.slot),
                moves: tree.main_line(found.slot).map(G::Points::move_at).collect(),
            })
            .collect()
    }

    fn target(&self, place: usize) -> Target {
        improved_policy(&self.games[place].1[0], self.rules.size)
    }

    fn forget(&mut self) {
        self.games.iter_mut().flat_map(|(_, trees)| trees).for_each(Tree::clear);
    }

    fn serves(&self, agent: &Agent) -> bool {
        self.patterns == agent.patterns
            && self.model.as_ref().map(|(model, explores)| (model, *explores))
                == agent.model.as_ref().map(|model| (model, agent.explores))
    }
}
