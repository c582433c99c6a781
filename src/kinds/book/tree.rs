//! The positions of a growing book, with the scores of their moves. Symmetric positions are one, and
//! so are those that two orders of moves reach. A pass in Go ends a line.

use std::collections::BTreeMap;

use rand::{Rng, RngExt};
use serde::{Deserialize, Serialize};

use super::settings::Settings;
use crate::engine::games::{Board, Color, Move};
use crate::engine::play::{Opening, Orientation};
use crate::methods::stats::standard_normal;

/// A full book stops growing, and its scores go on improving.
const MAX_POSITIONS: usize = 100_000;
/// A move's score is drawn towards its position's, as if by this many games.
const PRIOR_GAMES: f64 = 24.0;
/// What an expert's move is presumed to score above that.
const EXPERT_EDGE: f64 = 0.1;
/// The same for a long search's.
const SEARCH_EDGE: f64 = 0.05;
/// Games overrule a long search only by this many standard errors.
const CLEARLY: f64 = 2.0;

#[derive(Default, Serialize, Deserialize)]
pub struct BookTree {
    nodes: BTreeMap<u64, Node>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Node {
    pub edges: Vec<BookEdge>,
    /// Whether it has had a long search. That may have found a pass, which has no edge.
    is_searched: bool,
    /// Those among the agent's replies.
    passes: u64,
}

#[derive(Serialize, Deserialize)]
pub struct BookEdge {
    /// In the standard image.
    pub mv: Move,
    pub games: u64,
    /// For the side that makes the move.
    half_points: u64,
    /// The games in which the agent chose it by itself.
    chosen: u64,
    /// The times that it did so when it was asked outside a game.
    asked: u64,
    pub is_experts: bool,
    /// Whether a long search chose it, and that search's score.
    pub is_searched: bool,
    pub search_score: Option<f64>,
}

impl BookEdge {
    pub fn score(&self) -> Option<f64> {
        (self.games > 0).then(|| self.half_points as f64 / 2.0 / self.games as f64)
    }

    /// Its likely true score, in a position that scores `usual`.
    fn worth(&self, usual: f64) -> f64 {
        let edge =
            if self.is_experts { EXPERT_EDGE } else { f64::from(self.is_searched) * SEARCH_EDGE };
        let prior = usual + edge;
        (self.half_points as f64 / 2.0 + PRIOR_GAMES * prior) / (self.games as f64 + PRIOR_GAMES)
    }

    /// The variance of that.
    fn doubt(&self) -> f64 {
        0.25 / (self.games as f64 + PRIOR_GAMES)
    }

    /// The times that the agent has chosen it by itself.
    pub fn replies(&self) -> u64 {
        self.chosen + self.asked
    }
}

impl Node {
    pub fn replies(&self) -> u64 {
        self.passes + self.edges.iter().map(BookEdge::replies).sum::<u64>()
    }

    pub fn needs_a_search(&self) -> bool {
        !self.is_searched && !self.edges.iter().any(|edge| edge.is_experts)
    }

    /// What the side to move scores when the agent chooses for it.
    fn usual(&self) -> f64 {
        let (score, chosen) = self.edges.iter().fold((1.0, 2.0), |(score, chosen), edge| {
            (score + edge.chosen as f64 * edge.score().unwrap_or(0.0), chosen + edge.chosen as f64)
        });
        score / chosen
    }

    /// The move that the finished book plays: the best that is known well enough, if it beats the agent's own.
    /// A long search's move stands until games clearly show otherwise.
    pub fn play(&self, settings: &Settings) -> Option<&BookEdge> {
        let usual = self.usual();
        let known =
            self.edges.iter().filter(|edge| edge.is_experts || edge.games >= settings.min_games);
        let best = known
            .max_by(|a, b| a.worth(usual).total_cmp(&b.worth(usual)))
            .filter(|edge| edge.worth(usual) >= usual);
        let stands = |searched: &&BookEdge| {
            let (rival, doubt) =
                best.map_or((usual, 0.0), |best| (best.worth(usual), best.doubt()));
            rival - searched.worth(usual) <= CLEARLY * (doubt + searched.doubt()).sqrt()
        };
        self.edges.iter().find(|edge| edge.is_searched).filter(stands).or(best)
    }

    /// A move for a game of the next generation, or `None` to let the agent find one.
    fn draw(&self, settings: &Settings, rng: &mut impl Rng) -> Option<&BookEdge> {
        if rng.random_bool(settings.deviation) {
            // A side plays as an opponent with no book would, so that the other learns to answer it.
            // The less is known of the agent's own choices, the likelier it is asked anew.
            let chosen: u64 = self.edges.iter().map(|edge| edge.chosen).sum();
            let (game, mut games_so_far) =
                (rng.random_range(0..=chosen + 2 * self.edges.len() as u64), 0);
            return self.edges.iter().find(|edge| {
                games_so_far += edge.chosen;
                games_so_far > game
            });
        }
        // Thompson sampling: a move is drawn about as often as it is likely to be the best.
        let usual = self.usual();
        let guesses = self.edges.iter().map(|edge| {
            (
                edge.worth(usual)
                    + standard_normal(rng) * 0.5 / (edge.games as f64 + PRIOR_GAMES).sqrt(),
                edge,
            )
        });
        let (guess, edge) = guesses.max_by(|a, b| a.0.total_cmp(&b.0))?;
        (guess >= settings.threshold).then_some(edge)
    }

    fn edge(&mut self, mv: Move) -> &mut BookEdge {
        let index = self.edges.iter().position(|edge| edge.mv == mv).unwrap_or_else(|| {
            self.edges.push(BookEdge {
                mv,
                games: 0,
                half_points: 0,
                chosen: 0,
                asked: 0,
                is_experts: false,
                is_searched: false,
                search_score: None,
            });
            self.edges.len() - 1
        });
        &mut self.edges[index]
    }
}

impl BookTree {
    pub fn node(&self, orientation: &Orientation) -> Option<&Node> {
        self.nodes.get(&orientation.key)
    }

    /// Its positions, and those of them that have a move to play.
    pub fn size(&self, settings: &Settings) -> (usize, usize) {
        (self.nodes.len(), self.nodes.values().filter(|node| node.play(settings).is_some()).count())
    }

    /// An opening of at most `horizon` moves, which leaves the game to be played.
    pub fn draw(
        &self,
        mut board: Board,
        horizon: usize,
        settings: &Settings,
        rng: &mut impl Rng,
    ) -> Opening {
        while board.moves().len() < horizon {
            let orientation = Orientation::of(&board);
            let Some(edge) = self.node(&orientation).and_then(|node| node.draw(settings, rng))
            else {
                break;
            };
            if board.play(board.to_move(), orientation.realise(edge.mv)).is_err() {
                break;
            }
        }
        Opening::of(&board)
    }

    /// Counts a game that began as `board` does. Its first `given` moves were its opening.
    pub fn count(
        &mut self,
        mut board: Board,
        moves: &[(Color, Move)],
        given: usize,
        for_black: u8,
    ) -> Result<(), String> {
        for (ply, &(color, mv)) in moves.iter().enumerate().skip(board.moves().len()) {
            let orientation = Orientation::of(&board);
            board.play(color, mv).map_err(|cause| cause.to_string())?;
            let Some(edge) = self.edge(&board, &orientation, mv) else { break };
            let is_new = edge.games == 0 && !edge.is_experts;
            edge.games += 1;
            edge.half_points +=
                u64::from(if color == Color::Black { for_black } else { 2 - for_black });
            edge.chosen += u64::from(ply >= given);
            if is_new {
                break;
            }
        }
        Ok(())
    }

    /// Adds an expert's line, whose moves are legal.
    pub fn plant(&mut self, mut board: Board, moves: &[(Color, Move)]) -> Result<(), String> {
        for (number, &(color, mv)) in (1..).zip(moves) {
            if color != board.to_move() {
                return Err(format!("move {number} is out of turn"));
            }
            let Some(edge) = self.edge(&board, &Orientation::of(&board), mv) else { break };
            edge.is_experts = true;
            board.play(color, mv).map_err(|cause| cause.to_string())?;
        }
        Ok(())
    }

    /// Takes the move that a long search found.
    pub fn take_search(&mut self, board: &Board, mv: Move, score: Option<f64>) {
        let orientation = Orientation::of(board);
        if let Some(edge) = self.edge(board, &orientation, mv) {
            (edge.is_searched, edge.search_score) = (true, score);
        }
        self.node_mut(&orientation).into_iter().for_each(|node| node.is_searched = true);
    }

    /// Takes some that the agent chose with its own budget.
    pub fn take_replies(&mut self, board: &Board, moves: &[Move]) {
        let orientation = Orientation::of(board);
        for &mv in moves {
            match self.edge(board, &orientation, mv) {
                Some(edge) => edge.asked += 1,
                None => self.node_mut(&orientation).into_iter().for_each(|node| node.passes += 1),
            }
        }
    }

    pub fn has_room(&self, orientation: &Orientation) -> bool {
        self.nodes.len() < MAX_POSITIONS || self.nodes.contains_key(&orientation.key)
    }

    /// Made if need be, and if there is room.
    fn node_mut(&mut self, orientation: &Orientation) -> Option<&mut Node> {
        self.has_room(orientation).then(|| self.nodes.entry(orientation.key).or_default())
    }

    /// Made if need be, and if there is room.
    fn edge(
        &mut self,
        board: &Board,
        orientation: &Orientation,
        mv: Move,
    ) -> Option<&mut BookEdge> {
        if mv == Move::Pass && board.rules().game.about().is_counted {
            return None;
        }
        Some(self.node_mut(orientation)?.edge(orientation.standardise(mv)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::games::{GameName, Rules};

    #[test]
    fn a_long_searchs_move_stands_until_games_clearly_show_a_better() {
        let board = || Board::new(Rules::new(GameName::Go, "9".parse().unwrap()));
        let [searched, rival]: [Move; 2] = ["E5", "C3"].map(|text| text.parse().unwrap());
        let (mut tree, orientation) = (BookTree::default(), Orientation::of(&board()));
        tree.take_search(&board(), searched, Some(0.5));
        let mut after = |games, [of_searched, of_rival]: [u64; 2]| {
            for game in 0..games {
                for (mv, wins_in_ten) in [(searched, of_searched), (rival, of_rival)] {
                    tree.count(
                        board(),
                        &[(Color::Black, mv)],
                        1,
                        2 * u8::from(game % 10 < wins_in_ten),
                    )
                    .unwrap();
                }
            }
            tree.node(&orientation).unwrap().play(&Settings::usual(1, 1)).unwrap().mv
        };
        assert_eq!([after(0, [5, 7]), after(40, [5, 7])], [orientation.standardise(searched); 2]);
        assert_eq!(after(160, [5, 7]), orientation.standardise(rival));
    }
}
