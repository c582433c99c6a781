//! A grown tree as a book to play from, as book.json, and as an SGF tree.

use std::collections::HashSet;

use super::Growth;
use super::tree::{BookEdge, BookTree};
use crate::engine::games::{Board, Move};
use crate::engine::play::{Book, BookFile, BookMove, BookPosition, Orientation};
use crate::engine::sgf::{Action, Record, Variation};

/// A position's moves as they lie on the board: the book's own first if it has one, then the most played.
struct Choices<'a> {
    has_move: bool,
    moves: Vec<(Move, &'a BookEdge)>,
}

/// Visits each position once, depth first, and returns the variations that lead on from `board`.
fn walk(
    job: &Growth,
    tree: &BookTree,
    board: &mut Board,
    seen: &mut HashSet<u64>,
    visit: &mut dyn FnMut(&Board, &Choices),
) -> Vec<Variation> {
    let orientation = Orientation::of(board);
    let Some(node) = tree.node(&orientation).filter(|_| seen.insert(orientation.key)) else {
        return Vec::new();
    };
    let (play, color) = (node.play(&job.settings).map(|edge| edge.mv), board.to_move());
    let mut moves: Vec<_> =
        node.edges.iter().map(|edge| (orientation.realise(edge.mv), edge)).collect();
    moves.retain(|&(mv, _)| board.play(color, mv).is_ok() && board.undo().is_some());
    moves.sort_by_key(|(_, edge)| (Some(edge.mv) != play, std::cmp::Reverse(edge.games)));
    let choices =
        Choices { has_move: moves.first().is_some_and(|(_, edge)| Some(edge.mv) == play), moves };
    visit(board, &choices);

    let variation = |(mv, edge): (Move, &BookEdge)| {
        board.play(color, mv).expect("it was tried just now");
        let notes = [
            (Some(edge.mv) == play).then(|| "The book's move.".to_owned()),
            edge.is_experts.then(|| "From the expert's lines.".to_owned()),
            edge.search_score
                .map(|score| format!("A long search chose it, with {:.1}%.", 100.0 * score)),
            edge.score().map(|score| {
                format!("{color:?} scores {:.1}% in {} games.", 100.0 * score, edge.games)
            }),
            seen.contains(&Orientation::of(board).key)
                .then(|| "It transposes to an earlier variation.".to_owned()),
        ];
        let next = walk(job, tree, board, seen, visit);
        board.undo();
        Variation {
            color,
            mv,
            comment: notes.into_iter().flatten().collect::<Vec<_>>().join(" "),
            next,
        }
    };
    choices.moves.into_iter().map(variation).collect()
}

impl Growth {
    pub fn book(&self, tree: &BookTree) -> Book {
        let mut book = Book::new(self.arena.rules);
        walk(self, tree, &mut self.start(), &mut HashSet::new(), &mut |board, choices| {
            if choices.has_move {
                book.insert(board, choices.moves[0].0);
            }
        });
        book
    }

    /// The book against itself.
    pub fn main_line(&self, tree: &BookTree) -> String {
        let mut board = self.start();
        let next = |board: &Board| {
            let orientation =
                Some(Orientation::of(board)).filter(|_| board.moves().len() < self.horizon())?;
            Some(orientation.realise(tree.node(&orientation)?.play(&self.settings)?.mv))
        };
        while next(&board).is_some_and(|mv| board.play(board.to_move(), mv).is_ok()) {}
        self.arena.rules.game_text(board.moves())
    }

    /// Every position, and the same as variations.
    pub fn positions(&self, tree: &BookTree) -> (Vec<BookPosition>, Vec<Variation>) {
        let (rules, mut positions) = (self.arena.rules, Vec::new());
        let variations =
            walk(self, tree, &mut self.start(), &mut HashSet::new(), &mut |board, choices| {
                let tried = choices.moves.iter().map(|(mv, edge)| BookMove {
                    mv: rules.move_text(*mv),
                    games: edge.games,
                    score: edge.score(),
                });
                let play = choices.has_move.then(|| rules.move_text(choices.moves[0].0));
                positions.push(BookPosition {
                    moves: self.arena.rules.game_text(board.moves()),
                    play,
                    tried: tried.collect(),
                });
            });
        (positions, variations)
    }

    pub fn files(&self, tree: &BookTree) -> Vec<(String, String)> {
        let (rules, (positions, variations)) = (self.arena.rules, self.positions(tree));
        let record = Record {
            comment: Some(
                "An opening book. The book's own move comes first in each position.".into(),
            ),
            steps: rules
                .handicap_opening()
                .into_iter()
                .map(|(color, mv)| Action { color, mv, is_setup: true })
                .collect(),
            variations,
            ..Record::under(rules)
        };
        let agent = self.agent.clone().with_book("book.json", Book::new(rules).into());
        let files = [
            ("book.json", BookFile::text(rules, &positions)),
            ("book.sgf", record.to_string()),
            ("agent.toml", agent.text(rules.game)),
        ];
        files.map(|(name, text)| (name.to_owned(), text)).into()
    }
}
