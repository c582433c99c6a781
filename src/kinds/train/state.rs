//! All that results and decisions change in a training job.

use std::collections::{BTreeMap, HashMap, VecDeque};

use serde::{Deserialize, Serialize};

use super::events::{LessonRecord, Terms};
use crate::common::Shared;
use crate::engine::model::{Learned, Model, StudiedGame, Weights};
use crate::kinds::shared::{RecordCounts, Series};
use crate::methods::racing::{Look, Race};
use crate::methods::stats::Tally;

#[derive(Serialize, Deserialize)]
pub struct State {
    pub terms: Option<Terms>,
    pub records: Option<RecordCounts>,
    /// Those that have ended.
    pub generations: u64,
    pub search_games: u64,
    /// What the next lesson starts from.
    pub learning: Shared<Model>,
    /// The running mean of those weights, which is what plays.
    pub newest: Made,
    pub last_lesson: Option<LessonRecord>,
    /// The last that won its race.
    pub best: Option<Made>,
    pub candidate: Option<Candidate>,
    /// Whether the latest look found its candidate clearly weaker than the best.
    pub is_behind: bool,
    /// That of the latest candidate. Its generation is the candidate's number.
    pub race: Race,
    pub accepted: Vec<Accepted>,
    /// Who plays in this generation, and in each later one whose players are known.
    pub lineups: VecDeque<Lineup>,
    /// The latest games of the generations that have ended.
    pub window: VecDeque<StudiedGame>,
    /// What has come for the others: the results by series, and the games by series and number.
    pub series: HashMap<String, Series>,
    pub games: HashMap<String, BTreeMap<u64, StudiedGame>>,
    /// This generation's lesson. A stored log may have several, whose mean counts.
    pub learned: BTreeMap<u64, Learned>,
    /// The models that are yet to get their files.
    #[serde(skip)]
    pub unwritten: Vec<Made>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Made {
    pub model: Shared<Model>,
    /// The one that made it, or 0.
    pub generation: u64,
}

#[derive(Serialize, Deserialize)]
pub struct Candidate {
    pub made: Made,
    /// The pairs of its race that no look has seen yet.
    pub unseen: Tally,
    /// The pairs that it has played besides those of its race.
    pub milestone: Tally,
}

#[derive(Serialize, Deserialize)]
pub struct Lineup {
    pub newest: Made,
    /// A candidate, and the best model unless that is the starting agent.
    pub contest: Option<(Made, Option<Made>)>,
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
    pub fn new(learning: Shared<Model>) -> Self {
        let newest = Made { model: learning.clone(), generation: 0 };
        Self {
            terms: None,
            records: None,
            generations: 0,
            search_games: 0,
            learning,
            lineups: [Lineup { newest: newest.clone(), contest: None }].into(),
            newest,
            last_lesson: None,
            best: None,
            candidate: None,
            is_behind: false,
            race: Race::default(),
            accepted: Vec::new(),
            window: VecDeque::new(),
            series: HashMap::new(),
            games: HashMap::new(),
            learned: BTreeMap::new(),
            unwritten: Vec::new(),
        }
    }

    /// What this generation's lesson has made.
    pub fn learned_model(&self) -> Option<Model> {
        let all = Vec::from_iter(self.learned.values().map(|one| &one.weights));
        self.learning.with_weights(Weights::mean(&all)?)
    }

    /// The players that a generation gets, if they are chosen now. Training is only as fast as what it learns comes
    /// back in games, so a run with a delay makes up for that by playing the weights ahead of their running mean.
    pub fn lineup(&self, has_a_delay: bool) -> Lineup {
        let contest = self.candidate.as_ref().map(|own| (own.made.clone(), self.best.clone()));
        let model = if has_a_delay { &self.learning } else { &self.newest.model };
        Lineup { newest: Made { model: model.clone(), ..self.newest }, contest }
    }
}
