//! What the learners of a generation are given.

use rand::seq::SliceRandom;

use super::Training;
use crate::common::{Halt, Result, Seed};
use crate::engine::model::Lesson;
use crate::kinds::shared::RecordCounts;

/// The learning rate falls with the square root of the generations, from about this many on.
const STEADY_GENERATIONS: f64 = 12.0;
/// The times that each record is learned from.
const PASSES: u64 = 4;

impl Training {
    fn seed(&self) -> Seed {
        Seed::new(self.arena.seed).named("lesson").child(self.generation())
    }

    /// The games that the lessons of a generation take in all.
    fn lesson_games(&self) -> usize {
        ((self.settings.games as f64 * self.settings.reuse) as usize)
            .max(self.settings.learners as usize)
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

    pub(super) fn lesson_series(&self) -> String {
        format!("l{}", self.generation())
    }

    pub(super) fn learners(&self) -> u64 {
        if self.is_reading_records() || !self.state.window.is_empty() {
            self.settings.learners
        } else {
            0
        }
    }

    /// One for each learner.
    pub(super) fn lessons(&self) -> Vec<Lesson> {
        let count = self.lesson_games();
        let mut games: Vec<_> = self.state.window.iter().flatten().collect();
        if let Some(records) = self.settings.records.as_ref().filter(|_| self.is_reading_records())
        {
            let records = records.games();
            // A file's games may be in the order of their dates or their players.
            games = records.iter().collect();
            games.shuffle(&mut Seed::new(self.arena.seed).named("records").rng());
            games.rotate_left(self.state.generations as usize * count % records.len());
        } else {
            games.shuffle(&mut self.seed().rng());
        }
        games.truncate(count);
        let rate = self.settings.learning_rate
            / (1.0 + self.state.generations as f64 / STEADY_GENERATIONS).sqrt();
        let lesson = |learner: u64| Lesson {
            rules: self.arena.rules,
            model: self.state.latest.clone(),
            games: games
                .iter()
                .skip(learner as usize)
                .step_by(self.learners() as usize)
                .map(|&game| game.clone())
                .collect(),
            learning_rate: rate as f32,
            seed: self.seed().child(learner),
        };
        (0..self.learners()).map(lesson).collect()
    }
}
