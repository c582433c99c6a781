//! Job kind `book`: Black's and White's opening repertoires, each grown against the other.
//!
//! ```text
//! for each generation:
//!     draw λ openings, each side choosing its moves by their scores so far     tree.rs
//!     let the agent play each one out twice, against itself
//!     count every game along its path, and add its first move that is new
//!     search the likeliest positions that have no book move, at length         searches.rs
//! ```
//!
//! A game says little of its opening, so on a real board the searches make the book, and games overrule one only
//! when they clearly show a better move.

mod output;
mod report;
mod searches;
mod settings;
mod summary;
mod tree;

use serde::{Deserialize, Serialize};
use settings::{MAX_LAMBDA, Settings};
use tree::BookTree;

use crate::common::config::{Input, Reader, to_table};
use crate::common::{Error, Halt, Result, Seed};
use crate::engine::games::{Board, Color, GameName};
use crate::engine::play::{Agent, Contestant, Games, Opening, Searches};
use crate::engine::sgf;
use crate::kinds::shared::{
    Arena, BatchMethod, Budgets, GameRange, Results, Width, needs_of, read_agent, read_rules,
};
use crate::runner::Needs;

/// The players of the validation.
const VALIDATED: [&str; 2] = ["the agent with the book", "itself without it"];

pub struct Growth {
    settings: Settings,
    arena: Arena,
    agent: Agent,
}

#[derive(Serialize, Deserialize)]
pub struct State {
    tree: BookTree,
    generations: u64,
    /// The long ones.
    searches: u64,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Event {
    BookGeneration {
        generation: u64,
        lines: Vec<PlayedLine>,
        #[serde(default)]
        searches: Vec<LongSearch>,
        #[serde(default)]
        replies: Vec<Replies>,
    },
}

/// A position's moves, the move that was found, and its score.
type LongSearch = (String, String, Option<f64>);
/// A position's moves, and those that the agent chose there with its own budget.
type Replies = (String, Vec<String>);

/// A game's first moves, how many of them its opening gave, and Black's half points.
type PlayedLine = (String, usize, u8);

impl Growth {
    fn start(&self) -> Board {
        Board::replay(self.arena.rules, &self.arena.rules.handicap_opening())
            .expect("a handicap is legal")
    }

    /// The most moves that a position of the book has behind it, with the handicap.
    fn horizon(&self) -> usize {
        self.arena.rules.handicap + self.settings.depth
    }

    fn draw(&self, tree: &BookTree, seed: Seed) -> Opening {
        tree.draw(self.start(), self.horizon(), &self.settings, &mut seed.rng())
    }

    fn plant(&self, file: &Input, tree: &mut BookTree) -> Result<()> {
        for (number, record) in (1..).zip(sgf::read_variations(file)?) {
            let fault = |cause: String| {
                Error::Input(format!("{}: variation {number}: {cause}", file.path.display()))
            };
            let (rules, setup) = (self.arena.rules, record.plays(0));
            record.check_size(rules.size, "book").map_err(fault)?;
            let moves = record.plays(self.settings.depth);
            Board::replay(rules, &moves).map_err(|cause| fault(cause.to_string()))?;
            let (start, stones) = (self.start(), Board::replay(rules, &setup)?);
            if [Color::Black, Color::White]
                .iter()
                .any(|&color| stones.stones(color) != start.stones(color))
            {
                return Err(fault("its setup stones are not those of game.handicap".into()));
            }
            tree.plant(start, &moves[setup.len()..]).map_err(fault)?;
        }
        Ok(())
    }
}

impl BatchMethod for Growth {
    type Event = Event;
    type State = State;

    const NAME: &str = "book";
    const TABLES: &[&str] = &["game", "agent", "book"];
    const BUDGETS: &[&str] = &["max_generations", "max_games", "max_time", "validation_games"];
    const ITERATIONS: (&str, u64) = ("generations", 100);
    const READS_MOVES: bool = true;

    fn read(job: &mut Reader, seed: u64, _: f64) -> Result<(Self, State)> {
        let rules = read_rules(job)?;
        let agent = read_agent(job, "agent", rules)?;
        job.require("agent.book",
                agent.book.is_none(),
                "a book grows from an agent that has none; to grow one further, raise the budget of its own run",
            )?;
        let lines = job.input("book.lines", Input::MAX_BYTES)?;
        let width = Width::read(job, [&Contestant::BuiltIn(agent.clone()); 2])?;
        let lambda =
            job.get("book.lambda")?.unwrap_or((width.batch_games() / 2).clamp(128, MAX_LAMBDA));
        let defaults = Settings::usual(lambda, 2 * lambda.min(MAX_LAMBDA));
        let other_keys = [&Budgets::keys("max_generations")[..], &["lines"]].concat();
        let settings: Settings = job.section("book", to_table(&defaults), &other_keys)?;
        job.check("book", settings.check())?;
        // Random moves would leave the book. So the run stops if its agent does not vary.
        let arena = Arena { seed, rules, random_moves: 0 };
        let (growth, mut tree) = (Self { settings, arena, agent }, BookTree::default());
        lines.iter().try_for_each(|file| growth.plant(file, &mut tree))?;
        Ok((growth, State { tree, generations: 0, searches: 0 }))
    }

    fn game(&self) -> Option<GameName> {
        Some(self.arena.rules.game)
    }

    fn needs(&self) -> Needs {
        needs_of([&Contestant::BuiltIn(self.agent.clone())])
    }

    fn iterations(&self, state: &State) -> u64 {
        state.generations
    }

    fn games_in(&self, generations: u64) -> Option<u64> {
        Some(generations.saturating_mul(2 * self.settings.lambda))
    }

    fn batch(&self, state: &State) -> Vec<GameRange> {
        let (generation, lambda) = (state.generations + 1, self.settings.lambda);
        let seed = Seed::new(self.arena.seed).named("book").child(generation);
        let opening = |pair| self.draw(&state.tree, seed.child(pair));
        let player = || ("agent".to_owned(), Contestant::BuiltIn(self.agent.clone()));
        let GameRange { games, names } =
            self.arena.games(format!("g{generation}"), 2 * lambda, [player(), player()]);
        // The two games of an opening have one agent on both sides, so they need different seeds.
        let games = Games {
            paired: false,
            openings: (0..lambda).map(opening).collect(),
            store_below: u64::MAX,
            ..games
        };
        vec![GameRange { games, names }]
    }

    fn searches(&self, state: &State) -> Vec<Searches> {
        self.tasks(state)
    }

    /// The replies add about a third to the long searches, and a game has about two moves for three points.
    fn cost_of_searches(&self) -> f64 {
        let Settings { searches, search_factor, lambda, .. } = self.settings;
        let moves = (2 * lambda) as f64 * self.arena.rules.size.points() as f64 * 2.0 / 3.0;
        searches as f64 * f64::from(search_factor) * 4.0 / 3.0 / moves
    }

    fn step(&self, state: &State, batch: &[GameRange], results: &Results, _: &Halt) -> Event {
        let games = &batch[0].games;
        let line = |(&number, moves): (&u64, &String)| {
            let (moves, half_points) =
                (self.arena.rules.parse_game(moves).ok()?, results.of(games).half_points(number)?);
            let given = games.openings.get(number as usize / 2)?.moves.len();
            let for_black = if number % 2 == 0 { half_points } else { 2 - half_points };
            Some((
                self.arena.rules.game_text(&moves[..moves.len().min(self.horizon())]),
                given,
                for_black,
            ))
        };
        let (mut searches, mut replies) = (Vec::new(), Vec::<Replies>::new());
        for task in self.tasks(state) {
            let chosen = results.searched(&task).into_iter().flat_map(|searched| &searched.chosen);
            for (question, (mv, score)) in task.questions.iter().zip(chosen.cloned()) {
                let position = self.arena.rules.game_text(&question.position.moves);
                match replies.last_mut() {
                    _ if question.factor > 1 => searches.push((position, mv, score)),
                    Some((last, moves)) if *last == position => moves.push(mv),
                    _ => replies.push((position, vec![mv])),
                }
            }
        }
        let (generation, lines) =
            (state.generations + 1, results.moves(games).filter_map(line).collect());
        Event::BookGeneration { generation, lines, searches, replies }
    }

    fn apply(
        &self,
        state: &mut State,
        Event::BookGeneration { generation, lines, searches, replies }: Event,
    ) -> Result<Option<String>, String> {
        if generation != state.generations + 1 {
            return Err("this generation does not follow the last".into());
        }
        state.generations = generation;
        for (moves, given, for_black) in lines {
            let moves = self.arena.rules.parse_game(&moves).map_err(|cause| cause.to_string())?;
            state.tree.count(self.start(), &moves, given, for_black.min(2))?;
        }
        let rules = self.arena.rules;
        let board = |moves: &str| Board::replay(rules, &rules.parse_game(moves)?);
        let legal = |board: &mut Board, text: &str| -> Result<_> {
            let mv = rules.parse_move(text)?;
            board.play(board.to_move(), mv)?;
            board.undo();
            Ok(mv)
        };
        let take_in = || -> Result<()> {
            for (position, mv, score) in searches {
                let mut board = board(&position)?;
                let mv = legal(&mut board, &mv)?;
                state.tree.take_search(&board, mv, score);
                state.searches += 1;
            }
            for (position, moves) in replies {
                let mut board = board(&position)?;
                let moves: Vec<_> =
                    moves.iter().map(|mv| legal(&mut board, mv)).collect::<Result<_>>()?;
                state.tree.take_replies(&board, &moves);
            }
            Ok(())
        };
        take_in().map_err(|cause| cause.to_string())?;
        Ok(None)
    }

    fn validation(&self, state: &State) -> Option<GameRange> {
        let with_book = Agent { book: Some(self.book(&state.tree).into()), ..self.agent.clone() };
        let players = [(VALIDATED[0], with_book), (VALIDATED[1], self.agent.clone())];
        Some(self.arena.games(
            String::new(),
            0,
            players.map(|(name, agent)| (name.into(), Contestant::BuiltIn(agent))),
        ))
    }
}
