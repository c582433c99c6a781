//! All that results and decisions change in a training job.

use std::collections::{BTreeMap, HashMap, VecDeque};

use serde::{Deserialize, Serialize};

use super::events::{LessonRecord, Terms};
use crate::common::Shared;
use crate::engine::model::{Learned, Model, StudiedGame};
use crate::kinds::shared::RecordCounts;
use crate::kinds::shared::Series;
use crate::methods::racing::{Look, Race};
use crate::methods::stats::Tally;

#[derive(Serialize, Deserialize)]
pub struct State {
    pub terms: Option<Terms>,
    pub records: Option<RecordCounts>,
    /// Those that have ended.
    pub generations: u64,
    pub search_games: u64,
    /// What the next lessons start from.
    pub latest: Shared<Model>,
    pub last_lesson: Option<LessonRecord>,
    /// The last that won its race.
    pub best: Option<Shared<Model>>,
    pub candidate: Option<Candidate>,
    /// That of the latest candidate. Its generation is the candidate's number.
    pub race: Race,
    pub accepted: Vec<Accepted>,
    /// The games of the last few generations.
    pub window: VecDeque<Vec<StudiedGame>>,
    /// What has come since the last decision: the results by series, the moves by series and game, and the lessons.
    pub series: HashMap<String, Series>,
    pub moves: BTreeMap<String, BTreeMap<u64, String>>,
    pub learned: BTreeMap<u64, Learned>,
}

#[derive(Serialize, Deserialize)]
pub struct Candidate {
    pub model: Shared<Model>,
    /// The generation that made it.
    pub made_in: u64,
    /// The pairs that it has played besides those of its race.
    pub milestone: Tally,
}

#[derive(Serialize, Deserialize)]
pub struct Accepted {
    pub made_in: u64,
    /// By the time that it was accepted.
    pub search_games: u64,
    pub look: Look,
    pub milestone: Tally,
}

impl State {
    pub fn new(latest: Shared<Model>) -> Self {
        let (generations, search_games, last_lesson, best, candidate, race) = Default::default();
        let (accepted, window, series, moves, learned) = Default::default();
        Self {
            terms: None,
            records: None,
            generations,
            search_games,
            latest,
            last_lesson,
            best,
            candidate,
            race,
            accepted,
            window,
            series,
            moves,
            learned,
        }
    }

    /// The mean of what the learners have sent.
    pub fn learned_model(&self) -> Option<Model> {
        self.latest.with_mean_of(&Vec::from_iter(self.learned.values().map(|one| &one.weights)))
    }
}
