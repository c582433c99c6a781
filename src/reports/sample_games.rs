//! The few games that a report shows as boards.

use std::path::Path;

use super::counted_games::CountedGames;
use super::game_picture::numbered_picture;
use super::game_record::GameRecord;
use super::pages::{BoardPicture, Figure};
use crate::common::cut;

const MOST_GAMES: usize = 4;

/// The first stored games of the last pairings. They are not chosen for their results.
pub fn sample_games(counted: &CountedGames, directory: &Path) -> Option<Figure> {
    let each = if counted.ranges.len() == 1 { MOST_GAMES } else { 2 };
    let games = counted.ranges.iter().rev().flat_map(|range| counted.games_of(range, 0).take(each));
    let pictures = games.filter(|game| game.is_stored()).take(MOST_GAMES).filter_map(|game| {
        let task = counted.task_of(game, directory).ok()?;
        let record = GameRecord::of(game, counted.rules.as_ref(), &task.played)?;
        let ([black, white], ending) =
            (game.names().map(|name| cut(name, 24)), record.ending.unwrap_or("?"));
        let caption = format!("Game {}: {ending}\nBlack: {black}\nWhite: {white}", game.number());
        Some(BoardPicture::Game(numbered_picture(&record.board()?, caption)))
    });
    let pictures = Some(Vec::from_iter(pictures)).filter(|pictures| !pictures.is_empty())?;
    Some(
        Figure::new(
            "sample-games",
            "The first games of the latest pairings, at their ends.",
            pictures,
        )
        .under("Games"),
    )
}
