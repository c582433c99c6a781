//! What a generation learns from.

use rand::seq::SliceRandom;

use super::Training;
use super::events::SERIES;
use super::task::LessonTask;
use crate::common::{Halt, Result, Seed};
use crate::engine::model::Lesson;
use crate::kinds::shared::RecordCounts;

/// The learning rate falls with the square root of the games, from about this many on.
const STEADY_GAMES: f64 = 6000.0;
/// The times that each record is learned from.
const PASSES: u64 = 4;
const LARGEST_WINDOW: usize = 1 << 18;

impl Training {
    fn lesson_games(&self) -> usize {
        ((self.settings.games as f64 * self.settings.reuse) as usize).max(1)
    }

    /// Whether this generation learns from the records, and plays no games.
    pub(super) fn is_reading_records(&self) -> bool {
        let generations = self.state.generations;
        match &self.state.records {
            Some(counts) => {
                generations * counts.games.min(self.lesson_games() as u64) < PASSES * counts.games
            }
            None => self.settings.records.is_some() && generations == 0,
        }
    }

    /// Has the records at hand if a lesson may need them, and returns their counts if the log lacks those.
    pub(super) fn read_records(&self, halt: &Halt) -> Result<Option<RecordCounts>> {
        let is_uncounted = self.state.records.is_none() && self.state.search_games == 0;
        let records =
            self.settings.records.as_ref().filter(|_| is_uncounted || self.is_reading_records());
        let counts = records.map(|records| records.read(halt)).transpose()?;
        Ok(counts.filter(|_| is_uncounted).cloned())
    }

    pub(super) fn has_a_lesson(&self) -> bool {
        self.is_reading_records() || !self.state.window.is_empty()
    }

    pub(super) fn lesson(&self) -> LessonTask {
        let (Self { settings, state, arena, .. }, count) = (self, self.lesson_games());
        let seed = Seed::new(arena.seed).named("lesson").child(self.generation());
        let mut games = Vec::from_iter(&state.window);
        let games = match settings.records.as_ref().filter(|_| self.is_reading_records()) {
            Some(records) => {
                // A file's games may be in the order of their dates or their players.
                games = records.games().iter().collect();
                games.shuffle(&mut Seed::new(arena.seed).named("records").rng());
                games.rotate_left(state.generations as usize * count % records.games().len());
                &games[..count.min(games.len())]
            }
            None => games.partial_shuffle(&mut seed.rng(), count).0,
        };
        let fall = 1.0 + (state.generations * settings.games) as f64 / STEADY_GAMES;
        let lesson = Lesson {
            rules: arena.rules,
            model: self.at_full_size(&state.learning),
            games: games.iter().map(|&game| game.clone()).collect(),
            shares: settings.learners as usize,
            learning_rate: (settings.learning_rate / fall.sqrt()) as f32,
            seed,
        };
        LessonTask { generation: self.generation(), threads: settings.learners as usize, lesson }
    }

    /// Moves those of this generation there. As in KataGo, the window grows more slowly than the run does.
    pub(super) fn move_games_to_the_window(&mut self) {
        let (all, least) = (self.state.search_games as f64, self.lesson_games());
        for series in SERIES.map(|letter| format!("{letter}{}", self.generation())) {
            self.state.series.remove(&series);
            let games = self.state.games.remove(&series).unwrap_or_default();
            self.state.window.extend(games.into_values());
        }
        let size = ((4.0 * (all * all.sqrt()).sqrt()) as usize).min(LARGEST_WINDOW).max(least);
        self.state.window.drain(..self.state.window.len().saturating_sub(size));
    }
}
