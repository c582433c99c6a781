//! An agent at the board.

use super::agent::Agent;
use super::mixture::draw_member;
use super::request::Turn;
use super::searcher::{Choice, MainLine, Searcher, new_searcher};
use crate::common::{Error, Result, Seed, WorkerContext};
use crate::engine::games::{Board, Color, Rules};
use crate::engine::patterns::Pattern;
use crate::engine::search::mcts::{Avoid, Budget};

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
    /// Draws the member of a mixture for the game in hand.
    game: Seed,
    searcher: Option<(Rules, Box<dyn Searcher>)>,
}

impl Player {
    /// With a budget of playouts on one thread, the seed fixes every move.
    pub fn new(agent: Agent, seed: u64) -> Self {
        Self { agent, seed: Seed::new(seed), game: Seed::new(seed), searcher: None }
    }

    /// Searches for the side to move. Returns `None` if the game is over.
    /// Fails if the agent's model or book was made for another board or komi.
    pub fn choose(&mut self, board: &Board) -> Result<Option<Choice>, Error> {
        if board.outcome().is_some() {
            return Ok(None);
        }
        self.choose_as(
            &self.agent.clone(),
            &WorkerContext::alone(self.agent.spread.real_threads().unwrap_or(1)),
            board,
            board.to_move(),
        )
    }

    /// `agent` is this player's own, perhaps with another budget.
    pub(crate) fn choose_as(
        &mut self,
        agent: &Agent,
        context: &WorkerContext,
        board: &Board,
        color: Color,
    ) -> Result<Option<Choice>> {
        let rules = board.rules();
        self.searcher.take_if(|(old_rules, _)| *old_rules != rules);
        let (_, searcher) =
            self.searcher.get_or_insert_with(|| (rules, new_searcher(&self.agent, rules)));
        // A fresh stream for every search, so that the games of one session differ.
        self.seed = self.seed.named("next");
        let book_move = agent.book_move(board).filter(|_| color == board.to_move());
        let turn = Turn {
            place: 0,
            moves: board.moves(),
            color,
            seed: self.seed,
            weight_changes: Vec::new(),
            member: draw_member(&agent.mixture, self.game),

            book_move,
        };
        Ok(searcher.choose(agent, &[turn], context)?.remove(0))
    }

    /// Searches for a while longer, and says what the tree then holds.
    pub(crate) fn analyse(
        &mut self,
        context: &WorkerContext,
        board: &Board,
        color: Color,
        budget: Budget,
        avoid: &[Avoid],
    ) -> Result<Vec<MainLine>> {
        let mut agent = self.agent.clone().with_budget(budget);
        (agent.settings.reuse_tree, agent.book, agent.avoid) = (true, None, avoid.to_vec());
        let choice = self.choose_as(&agent, context, board, color)?;
        Ok(self.lines(choice))
    }

    /// The lines of a search with its own budget, even where there is a book move or only one move.
    pub(crate) fn study(
        &mut self,
        context: &WorkerContext,
        board: &Board,
    ) -> Result<Vec<MainLine>> {
        if board.outcome().is_some() {
            return Ok(Vec::new());
        }
        let nothing = Avoid { color: board.to_move(), moves: Vec::new(), plies: 0 };
        self.analyse(context, board, board.to_move(), self.agent.budget, &[nothing])
    }

    /// Its patterns, with those of the member of its mixture that plays this game.
    pub(crate) fn patterns(&self) -> Vec<Pattern> {
        let member = self.agent.mixture.get(draw_member(&self.agent.mixture, self.game));
        self.agent
            .patterns
            .iter()
            .chain(member.into_iter().flat_map(|own| &own.patterns))
            .cloned()
            .collect()
    }

    /// The lines behind the choice just made.
    pub(crate) fn lines(&self, choice: Option<Choice>) -> Vec<MainLine> {
        let searched =
            self.searcher.as_ref().filter(|_| choice.is_some_and(|choice| choice.score.is_some()));
        searched.map(|(_, searcher)| searcher.lines()).unwrap_or_default()
    }

    /// Makes it choose as a new player with this seed would.
    pub(crate) fn start_from(&mut self, seed: Seed) {
        (self.seed, self.game) = (seed, seed);
        self.forget();
    }

    /// Drops the tree, for a new game.
    pub(crate) fn forget(&mut self) {
        self.game = self.game.named("next");
        self.searcher.iter_mut().for_each(|(_, searcher)| searcher.forget());
    }
}
