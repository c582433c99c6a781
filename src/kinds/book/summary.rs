//! What the growth of a book reports. docs/reference.md describes each field.

use serde::Serialize;

use super::{Growth, State, VALIDATED};
use crate::kinds::shared::{Batched, Lifecycle, SearchSummary, Summarize};
use crate::runner::Progress;

#[derive(Serialize)]
pub struct Summary {
    #[serde(flatten)]
    pub search: SearchSummary,
    generations: u64,
    pub searches: u64,
    positions: usize,
    pub book_moves: usize,
    main_line: String,
}

impl Summarize for Batched<Growth> {
    type Summary = Summary;

    fn progress(&self) -> Progress {
        self.search_progress()
    }

    fn summary(&self, lifecycle: &Lifecycle) -> Summary {
        let State { tree, generations, searches } = self.own_state();
        let (positions, book_moves) = tree.size(&self.method.settings);
        Summary {
            search: self.search_summary(lifecycle),
            generations: *generations,
            searches: *searches,
            positions,
            book_moves,
            main_line: self.method.main_line(tree),
        }
    }

    fn conclusion(&self, lifecycle: &Lifecycle) -> String {
        let Summary { positions, book_moves, main_line, .. } = self.summary(lifecycle);
        let validation = lifecycle.conclusion(VALIDATED);
        format!(
            "the book has a move in {book_moves} of {positions} positions; its main line is `{main_line}`{validation}"
        )
    }

    fn files(&self) -> Vec<(String, String)> {
        self.method.files(&self.own_state().tree)
    }
}
