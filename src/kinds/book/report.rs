//! The report of an opening book.

use std::collections::HashMap;

use super::Growth;
use super::summary::Summary;
use crate::engine::games::{Board, Rules};
use crate::engine::play::{BookMove, BookPosition};
use crate::kinds::shared::{Batched, Report, agent_text, game_text, validated_section};
use crate::reports::pages::{BoardPicture, Figure, Section, counted};
use crate::reports::{Timeline, numbered_picture};

const MOST_LINES: usize = 6;

impl Report for Batched<Growth> {
    fn report(
        &self,
        Summary { search, book_moves, searches, .. }: &Summary,
        _: &Timeline,
    ) -> Section {
        let (positions, _) = self.method.positions(&self.own_state().tree);
        let caption = "The book's main lines, from its own first move and the most played others. Each gives the score of its first move.";
        let figures = vec![
            Figure::new("main-lines", caption, main_lines(self.method.arena.rules, &positions))
                .under("Main lines"),
        ];
        let grown = format!(
            "the book has {} after {} and {} long searches",
            counted(*book_moves as f64, "move"),
            counted(search.search_games as f64, "game"),
            searches
        );
        validated_section(
            search.validation.as_ref(),
            grown,
            ["the agent with it", "itself without"],
            figures,
        )
    }

    fn method(&self) -> String {
        let Growth { settings, arena, agent } = &self.method;
        let searches = match self.own_state().searches {
            0 => String::new(),
            searches => format!(
                " The {searches} positions that games were likeliest to reach had a search of at least {} times the agent's budget.",
                settings.search_factor
            ),
        };
        format!(
            "An opening book for {}, up to {} deep, was grown by self-play of {}. \
             Each generation drew {} from the book by Thompson (1933) sampling, and played a pair of games from each.{searches}",
            game_text(arena.rules),
            counted(settings.depth as f64, "move"),
            agent_text(agent),
            counted(settings.lambda as f64, "opening")
        )
    }
}

/// From each first move, the book's own move or else the most played, until a line transposes or ends.
fn main_lines(rules: Rules, positions: &[BookPosition]) -> Vec<BoardPicture> {
    let Some(root) = positions.first() else { return Vec::new() };
    let positions: HashMap<_, _> =
        positions.iter().map(|position| (&position.moves, position)).collect();
    let line = |first: &BookMove| {
        let mut moves = format!("{} {}", root.moves, first.mv).trim().to_owned();
        while let Some(next) = positions.get(&moves).and_then(|position| position.tried.first()) {
            moves = format!("{moves} {}", next.mv);
        }
        let caption = format!(
            "{}: {:.0}% of {}",
            first.mv,
            100.0 * first.score?,
            counted(first.games as f64, "game")
        );
        let board = Board::replay(rules, &rules.parse_game(&moves).ok()?).ok()?;
        Some(BoardPicture::Game(numbered_picture(&board, caption)))
    };
    root.tried.iter().filter(|first| first.games > 0).take(MOST_LINES).filter_map(line).collect()
}
