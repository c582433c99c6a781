//! Chooses the positions that a generation searches: those that a game is likeliest to reach.
//!
//! Each colour's repertoire plays its book moves. Its opponent mostly plays as the agent does with no book, and
//! otherwise the other repertoire's move, which is the best response found so far. The chances of those lines say
//! where a long search is worth most, and where the agent's own replies must be known better.

use std::collections::BTreeMap;

use super::tree::{BookTree, Node};
use super::{Growth, State};
use crate::engine::games::{Board, Color};
use crate::engine::play::{Opening, Orientation, Question, Searches};

/// The chance that an opponent plays its best response.
const BEST_RESPONSE: f64 = 0.2;
/// The chance of a reply that has not been seen yet, as a number of replies that have.
const UNSEEN_REPLIES: f64 = 2.0;
const MOST_REPLIES: f64 = 512.0;
/// A position with this chance has a search of the usual length. Each factor of 4 doubles that, up to three times.
const USUAL_CHANCE: f64 = 1.0 / 256.0;
/// About what a task should take, to be worth its message.
const TASK_SECONDS: f64 = 0.1;

/// Positions with equally many moves, each with its chance in Black's repertoire and in White's.
type Level = BTreeMap<u64, (Opening, [f64; 2])>;

impl Growth {
    /// The long searches, likeliest first, and then the short ones.
    pub(super) fn questions(&self, state: &State) -> Vec<Question> {
        // A position that is less likely than one in this many will have no search for a long time.
        let resolution = (state.searches + self.settings.searches) as f64;
        let (mut long, mut replies) = (Vec::new(), Vec::new());
        let start = self.start();
        let mut level =
            Level::from([(Orientation::of(&start).key, (Opening::of(&start), [1.0; 2]))]);
        for moves_left in (0..self.settings.depth).rev() {
            let mut next = Level::new();
            for (position, chances) in level.into_values() {
                let mut board = position.board(self.arena.rules).expect("it has been played");
                let (orientation, mover) = (Orientation::of(&board), board.to_move());
                let (own, other) = (chances[mover], chances[!mover]);
                let chance = own + BEST_RESPONSE * other;
                if board.outcome().is_some()
                    || (own + other) * resolution < 0.25
                    || !state.tree.has_room(&orientation)
                {
                    continue;
                }
                let node = state.tree.node(&orientation);
                if chance > 0.0 && node.is_none_or(Node::needs_a_search) {
                    long.push((chance, position.clone()));
                }
                let (known, wanted) =
                    (node.map_or(0, Node::replies), (other * resolution / 3.0).min(MOST_REPLIES));
                if moves_left > 0 && wanted >= 0.5 && wanted > 2.0 * known as f64 {
                    let more = (wanted.ceil() as u64).max(2) - known;
                    replies.extend(
                        (0..more).map(|_| Question { position: position.clone(), factor: 1 }),
                    );
                }
                self.pass_on(&state.tree, &mut board, &orientation, chances, &mut next);
            }
            level = next;
        }
        long.sort_by(|a, b| b.0.total_cmp(&a.0));
        let long =
            long.into_iter().take(self.settings.searches as usize).map(|(chance, position)| {
                let doublings = (((chance / USUAL_CHANCE) as u32).max(1).ilog2() / 2).min(3);
                Question { position, factor: self.settings.search_factor << doublings }
            });
        long.chain(replies).collect()
    }

    /// Shares a position's chances among those that its moves lead to.
    fn pass_on(
        &self,
        tree: &BookTree,
        board: &mut Board,
        orientation: &Orientation,
        chances: [f64; 2],
        next: &mut Level,
    ) {
        let Some(node) = tree.node(orientation) else { return };
        let (mover, book_move) = (board.to_move(), node.play(&self.settings).map(|edge| edge.mv));
        let of_a_reply = (1.0 - BEST_RESPONSE) / (node.replies() as f64 + UNSEEN_REPLIES);
        for edge in &node.edges {
            let is_the_books = f64::from(Some(edge.mv) == book_move);
            let shares = |color: Color| match color == mover {
                true => is_the_books,
                false => BEST_RESPONSE * is_the_books + of_a_reply * edge.replies() as f64,
            };
            if shares(mover) + shares(!mover) > 0.0
                && board.play(mover, orientation.realise(edge.mv)).is_ok()
            {
                let (_, sums) = next
                    .entry(Orientation::of(board).key)
                    .or_insert((Opening::of(board), [0.0; 2]));
                board.undo();
                [mover, !mover]
                    .into_iter()
                    .for_each(|color| sums[color] += chances[color] * shares(color));
            }
        }
    }

    /// Those questions, as tasks.
    pub(super) fn tasks(&self, state: &State) -> Vec<Searches> {
        let (rules, mut tasks) = (self.arena.rules, Vec::<Searches>::new());
        let (enough, mut factors) = (TASK_SECONDS / self.agent.seconds_a_move(rules), f64::MAX);
        for (first, question) in (0..).zip(self.questions(state)) {
            if factors >= enough {
                let (series, agent) = (format!("s{}", state.generations + 1), self.agent.clone());
                tasks.push(Searches {
                    series,
                    first,
                    job_seed: self.arena.seed,
                    rules,
                    agent,
                    questions: Vec::new(),
                });
                factors = 0.0;
            }
            factors += f64::from(question.factor);
            tasks.last_mut().expect("one was just begun").questions.push(question);
        }
        tasks
    }
}
