//! The state of the method, and how its decisions change it.

use std::collections::{BTreeMap, VecDeque};

use serde::{Deserialize, Serialize};

use super::events::{Bundle, EqualTime, Lesson, Recipe, Sets, Sifted, Terms};
use super::fit::Fitted;
use crate::engine::mining::Mined;
use crate::engine::play::Played;
use crate::kinds::rbgp::events::Event;
use crate::kinds::rbgp::series::SeriesId;
use crate::kinds::rbgp::totals::Totals;
use crate::kinds::shared::RecordCounts;
use crate::methods::racing::{Look, Race};

#[derive(Default, Serialize, Deserialize)]
pub struct Mine {
    /// The generations whose teacher has played.
    pub lessons: u64,
    /// The moves of the games for the next, by their numbers.
    pub taught: BTreeMap<u64, String>,
    /// Those that the fit learns from. The oldest is first.
    pub window: VecDeque<String>,
    pub records: Option<RecordCounts>,
    /// The latest generation's.
    pub mined: Option<Mined>,
    pub sift: Option<Sift>,
    pub finalists: Vec<Bundle>,
    /// The set that the next sift varies: the best of the last.
    pub centre: Option<Recipe>,
    /// The latest baseline, unless it is the first.
    pub accepted: Option<Bundle>,
    /// What that was at the latest lesson, with its number.
    pub at_the_lesson: (usize, Option<Bundle>),
    pub teacher_games: u64,
    pub sift_games: u64,

    /// The round of validation that has ended, while the search is stopped.
    pub validated: Option<u64>,
    pub terms: Option<Terms>,
    pub equal_time: Option<EqualTime>,
    /// In all rounds.
    pub equal_time_games: u64,
}

#[derive(Serialize, Deserialize)]
pub struct Sift {
    pub recipes: Vec<Recipe>,
    /// Those that have ended.
    pub stage: u32,
    pub left: Vec<usize>,
}

impl Sift {
    fn new(recipes: Vec<Recipe>) -> Self {
        Self { stage: 0, left: (0..recipes.len()).collect(), recipes }
    }

    fn start_again(&mut self) {
        *self = Self::new(std::mem::take(&mut self.recipes));
    }

    fn is_next(&self, Sifted { stage, left, .. }: &Sifted) -> bool {
        let is_fewer = (1..self.left.len()).contains(&left.len());
        *stage == self.stage + 1 && is_fewer && left.iter().all(|set| self.left.contains(set))
    }
}

impl Mine {
    /// Keeps the moves of the teacher's games.
    pub fn record_games(&mut self, played: Played) {
        if played.series.parse() == Ok(SeriesId::Teacher { generation: self.lessons + 1 }) {
            for (number, moves) in (played.first..).zip(played.moves) {
                self.taught.entry(number).or_insert(moves);
            }
        }
    }

    pub fn record_fit(&mut self, Fitted { series, mined, .. }: Fitted) -> Result<(), String> {
        if mined.sets.is_empty() {
            return Err("this fit has no set of patterns".into());
        } else if series.parse() == Ok(SeriesId::Fit { generation: self.lessons }) {
            self.mined.get_or_insert(mined);
        }
        Ok(())
    }

    /// Drops the games that no decision rests on yet. A sift starts again, since it adds up its stages.
    pub fn forget_games(&mut self) {
        self.taught.clear();
        self.sift.iter_mut().for_each(Sift::start_again);
    }

    /// Takes one of the method's own decisions, and returns the race that it begins.
    /// The window keeps older games until it has `most_positions`.
    pub fn apply(
        &mut self,
        event: Event,
        totals: &mut Totals,
        most_positions: usize,
    ) -> Result<Option<Race>, String> {
        let (lessons, sets) =
            (self.lessons, self.mined.as_ref().map_or(0, |mined| mined.sets.len()));
        let is_of_the_fit = |recipe: &Recipe| recipe.halvings < sets;
        match (event, &mut self.sift) {
            (Event::Lesson(lesson), None) if lesson.generation == lessons + 1 => {
                totals.search_games += lesson.games;
                self.at_the_lesson = (totals.steps(), self.accepted.clone());
                self.learn(lesson, most_positions);
            }
            (Event::Sets(Sets { generation, sets, .. }), None)
                if generation == lessons && !sets.is_empty() && sets.iter().all(is_of_the_fit) =>
            {
                self.sift = Some(Sift::new(sets));
            }
            (Event::Sift(stage), Some(sift))
                if stage.generation == lessons && sift.is_next(&stage) =>
            {
                totals.search_games += stage.games;
                self.sift_games += stage.games;
                (sift.stage, sift.left) = (stage.stage, stage.left);
            }
            (Event::Finalists { generation, bundles }, Some(sift))
                if generation == lessons && bundles.len() == sift.left.len() =>
            {
                self.centre = bundles.first().map(|best| best.recipe.clone());
                let race = Race::new(generation, bundles.len());
                (self.finalists, self.sift) = (bundles, None);
                return Ok(Some(race));
            }
            (Event::EqualTimeTerms(terms), _) => self.terms = Some(terms),
            (Event::EqualTime(result), _) => {
                self.equal_time_games += result.games;
                self.equal_time = Some(result);
            }
            _ => return Err("this step does not follow from the lines before it".into()),
        }
        Ok(None)
    }

    fn learn(&mut self, Lesson { generation, games, records }: Lesson, most_positions: usize) {
        let (length, old) = (|moves: &String| moves.split(' ').count(), self.window.len());
        // A fit takes a few positions from each of many games. More than that would only make its task too large to send.
        let mut room = 8 * most_positions;
        let has_room =
            |moves: &String| room.checked_sub(length(moves)).map(|left| room = left).is_some();
        self.window.extend(std::mem::take(&mut self.taught).into_values().take_while(has_room));
        let new = self.window.len() - old;
        let mut positions: usize = self.window.iter().map(length).sum();
        while positions > most_positions && self.window.len() > new {
            positions -= self.window.pop_front().as_ref().map_or(0, length);
        }
        (self.lessons, self.records, self.mined) = (generation, records, None);
        self.teacher_games += games;
    }

    /// Takes note of a look, and names the bundle if it is accepted.
    pub fn settle(&mut self, look: &Look, totals: &mut Totals) -> Option<String> {
        let (acceptance, bundle) = (totals.acceptance(look)?, &self.finalists[look.candidate]);
        totals.bundles.push((bundle.patterns.len(), acceptance));
        (totals.bundle, totals.bias) = (bundle.plain_patterns(), Some(bundle.bias));
        (self.accepted, self.centre) = (Some(bundle.clone()), Some(bundle.recipe.clone()));
        Some(bundle.to_string())
    }
}
