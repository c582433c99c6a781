//! An optimizer that plays a batch of games, takes a step from all its results, and repeats.

use std::cell::OnceCell;
use std::collections::{BTreeMap, HashMap, HashSet};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::budgets::{Budgets, UsualLimit};
use super::kind::Kind;
use super::lifecycle::{Lifecycle, Optimizer, Validation};

use super::GameRange;
use super::games_or::{GamesOr, OtherTask, PlayedOr};
use super::series::Series;
use super::task::Task;
use crate::common::config::Reader;
use crate::common::{Halt, Result};
use crate::engine::games::GameName;
use crate::engine::play::outside::Program;
use crate::engine::play::{Games, Searched, Searches};
use crate::methods::stats::Tally;
use crate::runner::{Needs, Progress, TaskId};

/// A method that goes by batches. It holds the job, and is given the state.
pub trait BatchMethod: Sized + 'static {
    /// A step. It serialises as an object with an `event` field.
    type Event: Serialize + DeserializeOwned;
    type State: Serialize + DeserializeOwned;

    /// As for [`Kind`].
    const NAME: &str;
    const TABLES: &[&str];
    const BUDGETS: &[&str];
    /// What its own budget counts, in the plural, and how many by default.
    const ITERATIONS: (&str, u64);
    /// Whether a step needs the moves of the games.
    const READS_MOVES: bool = false;

    /// That of a job that names none.
    fn usual_limit(_job: &mut Reader) -> Result<UsualLimit> {
        Ok(UsualLimit::Iterations(Self::ITERATIONS.1))
    }

    fn read(job: &mut Reader, seed: u64, confidence: f64) -> Result<(Self, Self::State)>;
    fn needs(&self) -> Needs;
    fn game(&self) -> Option<GameName>;

    fn programs(&self) -> Vec<Program> {
        Vec::new()
    }

    /// Those that are complete.
    fn iterations(&self, state: &Self::State) -> u64;
    /// The games of that many iterations, about, if it can tell.
    fn games_in(&self, iterations: u64) -> Option<u64>;
    /// The games that the next step rests on. Each series starts at 0, and serves one step alone.
    fn batch(&self, state: &Self::State) -> Vec<GameRange>;
    /// Any searches of single positions that it rests on too. They have one series.
    fn searches(&self, _state: &Self::State) -> Vec<Searches> {
        Vec::new()
    }
    /// What those cost over a whole run, as a share of what its games do.
    fn cost_of_searches(&self) -> f64 {
        0.0
    }
    /// `halt` is as for [`Kind::decide`].
    fn step(
        &self,
        state: &Self::State,
        batch: &[GameRange],
        results: &Results,
        halt: &Halt,
    ) -> Self::Event;
    /// Returns any news for the user.
    fn apply(&self, state: &mut Self::State, step: Self::Event) -> Result<Option<String>, String>;
    /// As for [`Optimizer`].
    fn validation(&self, state: &Self::State) -> Option<GameRange>;

    /// As for [`Kind`].
    fn assess(&self, _state: &mut Self::State, _round: Option<u64>) {}

    /// While it assesses its result, the games that the next step rests on.
    fn assessment(&self, _state: &Self::State) -> Option<Vec<GameRange>> {
        None
    }

    /// About how many games of assessment are to come.
    fn games_to_assess(&self, _state: &Self::State) -> u64 {
        0
    }
}

/// The results that have come since the last step.
#[derive(Default, Serialize, Deserialize)]
pub struct Results {
    series: HashMap<String, Series>,
    moves: HashMap<String, BTreeMap<u64, String>>,
    /// By their series, and their first numbers.
    searched: HashMap<String, BTreeMap<u64, Searched>>,
}

impl Results {
    pub fn of(&self, games: &Games) -> &Series {
        self.series.get(&games.series).unwrap_or(Series::none())
    }

    pub fn pairs(&self, range: &GameRange) -> Tally {
        self.of(&range.games).pairs(range.games.numbers.end)
    }

    /// Each game's number and moves.
    pub fn moves(&self, games: &Games) -> impl Iterator<Item = (&u64, &String)> {
        self.moves.get(&games.series).into_iter().flatten()
    }

    pub fn searched(&self, task: &Searches) -> Option<&Searched> {
        let searched = self.searched.get(&task.series)?.get(&task.first)?;
        // Another release may have cut the same searches into other tasks.
        (searched.chosen.len() == task.questions.len()).then_some(searched)
    }

    fn has(&self, range: &GameRange) -> bool {
        self.of(&range.games).in_order() >= range.games.numbers.end
    }

    /// Where a task is a pair, the last `singles` games go one at a time, so that the cores end close together.
    /// Larger tasks fill the vector lanes, and half of one would take nearly as long.
    fn tasks(
        &self,
        batch: &[GameRange],
        singles: u64,
        count: usize,
        busy: &HashSet<TaskId>,
    ) -> Vec<Games> {
        let mut later = games_of(batch);
        let of_range = |GameRange { games, .. }: &'_ GameRange| {
            later -= games.games();
            let (size, end) = (games.natural_count(), games.numbers.end);
            let cut = if size == 2 {
                end.saturating_sub(singles.saturating_sub(later) & !1)
            } else {
                end
            };
            let gaps = |numbers, size| self.of(games).gaps(&games.series, numbers, size, busy);
            gaps(0..cut, size).chain(gaps(cut..end, 1))
        };
        let tasks = batch.iter().zip(batch.iter().map(of_range));
        let tasks = tasks.flat_map(|(range, gaps)| gaps.map(|numbers| range.games.part(numbers)));
        tasks.take(count).collect()
    }
}

pub struct Batched<M: BatchMethod> {
    pub method: M,
    budgets: Budgets,
    /// In cores, or 0.
    width: u64,
    state: BatchState<M::State>,
    /// Worked out once for each step.
    batch: OnceCell<Vec<GameRange>>,
    searches: OnceCell<Vec<Searches>>,
    assessment: OnceCell<Option<Vec<GameRange>>>,
}

#[derive(Serialize, Deserialize)]
pub struct BatchState<S> {
    own: S,
    results: Results,
    search_games: u64,
    assessment_games: u64,
    forfeits: u64,
}

#[derive(Serialize, Deserialize)]
pub struct BatchStep<E> {
    #[serde(flatten)]
    pub step: E,
    batch_games: u64,
}

/// The fields with which the summary of every such kind begins.
#[derive(Serialize)]
pub struct SearchSummary {
    pub search_games: u64,
    forfeits: u64,
    pub validation: Option<Validation>,
}

impl<M: BatchMethod> Batched<M> {
    /// The method's own.
    pub fn own_state(&self) -> &M::State {
        &self.state.own
    }

    /// The games that the next step rests on, of the assessment or else of the search.
    pub fn batch(&self) -> &[GameRange] {
        self.assessment().unwrap_or_else(|| self.search_batch())
    }

    fn search_batch(&self) -> &[GameRange] {
        self.batch.get_or_init(|| self.method.batch(&self.state.own))
    }

    fn searches(&self) -> &[Searches] {
        self.searches.get_or_init(|| self.method.searches(&self.state.own))
    }

    fn assessment(&self) -> Option<&[GameRange]> {
        self.assessment.get_or_init(|| self.method.assessment(&self.state.own)).as_deref()
    }

    pub fn search_progress(&self) -> Progress {
        Progress {
            games: self.state.search_games,
            most_games: self.budgets.max_iterations.and_then(|most| self.method.games_in(most)),
            most_time: None,
            state: format!("{}: {}", M::ITERATIONS.0, self.method.iterations(&self.state.own)),
        }
    }

    pub fn search_summary(&self, lifecycle: &Lifecycle) -> SearchSummary {
        let BatchState { search_games, forfeits, .. } = self.state;
        SearchSummary { search_games, forfeits, validation: lifecycle.validations.first().cloned() }
    }

    pub fn game_warnings(&self) -> Vec<String> {
        let forfeits = self.state.forfeits;
        Vec::from_iter(
            (forfeits > 0)
                .then(|| format!("{forfeits} games were forfeited; the log's results say why")),
        )
    }
}

fn games_of(batch: &[GameRange]) -> u64 {
    batch.iter().map(|range| range.games.games()).sum()
}

impl<M: BatchMethod> Optimizer for Batched<M> {
    fn budgets(&self) -> &Budgets {
        &self.budgets
    }

    fn iterations(&self) -> Option<u64> {
        Some(self.method.iterations(&self.state.own))
    }

    fn games(&self) -> (u64, u64) {
        (self.state.search_games, games_of(self.search_batch()))
    }

    fn is_assessing(&self) -> bool {
        self.assessment().is_some()
    }

    fn assessment_games(&self) -> (u64, u64) {
        (self.state.assessment_games, self.method.games_to_assess(&self.state.own))
    }

    fn validation(&self, _: Option<u32>) -> Option<GameRange> {
        self.method.validation(&self.state.own)
    }

    fn series(&self, name: &str) -> &Series {
        self.state.results.series.get(name).unwrap_or(Series::none())
    }
}

impl<M: BatchMethod> Kind for Batched<M> {
    type Task = GamesOr<Searches>;
    type Event = BatchStep<M::Event>;
    type State = BatchState<M::State>;

    const NAME: &str = M::NAME;
    const TABLES: &[&str] = M::TABLES;
    const BUDGETS: &[&str] = M::BUDGETS;

    fn read(job: &mut Reader, seed: u64) -> Result<Self> {
        let usual = M::usual_limit(job)?;
        let budgets = Budgets::read(job, M::NAME, M::ITERATIONS.0, usual)?;
        let (method, own) = M::read(job, seed, budgets.confidence)?;
        let (results, search_games, assessment_games, forfeits) = Default::default();
        let state = BatchState { own, results, search_games, assessment_games, forfeits };
        let width = job.width()?.unwrap_or(0);
        Ok(Self {
            method,
            budgets,
            width,
            state,
            batch: OnceCell::new(),
            searches: OnceCell::new(),
            assessment: OnceCell::new(),
        })
    }

    fn needs(&self) -> Needs {
        self.method.needs()
    }

    fn state(&mut self) -> &mut Self::State {
        &mut self.state
    }

    fn game(&self) -> Option<GameName> {
        self.method.game()
    }

    fn programs(&self) -> Vec<Program> {
        self.method.programs()
    }

    fn optimizer(&self) -> Option<&dyn Optimizer> {
        Some(self)
    }

    /// The first searches are the longest tasks, so they go first.
    fn wanted(&mut self, count: usize, busy: &HashSet<TaskId>) -> Vec<Self::Task> {
        let results = &self.state.results;
        let is_due =
            |task: &&Searches| results.searched(task).is_none() && !busy.contains(&task.id());
        let searches = self.searches().iter().filter(is_due).take(count);
        let mut tasks = Vec::from_iter(searches.map(|task| GamesOr::Other(task.clone().into())));
        let games = results.tasks(self.batch(), self.width, count - tasks.len(), busy);
        tasks.extend(games.into_iter().map(GamesOr::from));
        tasks
    }

    /// With searches, its first tasks are not typical.
    fn typical_tasks(&self) -> Result<Vec<(f64, Self::Task)>> {
        let most =
            self.search_progress().most_games.into_iter().chain(self.budgets.max_games).min();
        let share =
            |most: u64| most as f64 / most.saturating_add(self.budgets.validation_games) as f64;
        // A validation has none.
        let cost = 1.0 + self.method.cost_of_searches() * most.map_or(1.0, share);
        let games =
            Results::default().tasks(self.batch(), 0, usize::from(cost > 1.0), &HashSet::new());
        Ok(games.into_iter().map(|games| (cost / games.games() as f64, games.into())).collect())
    }

    fn still_wants(&self, TaskId(series, _): &TaskId) -> bool {
        self.batch().iter().any(|range| range.games.series == *series)
            || self.searches().first().is_some_and(|task| task.series == *series)
    }

    fn forget_games(&mut self) {
        self.state.results = Results::default();
    }

    fn record(&mut self, output: PlayedOr<Searched>) -> Result<(), String> {
        let BatchState { results, forfeits, .. } = &mut self.state;
        let played = match output {
            PlayedOr::Played(played) => played,
            PlayedOr::Other(searched) => {
                let series = results.searched.entry(searched.series.clone()).or_default();
                series.insert(searched.first, searched);
                return Ok(());
            }
        };
        if !results.series.entry(played.series.clone()).or_default().record(&played)? {
            return Ok(());
        }
        *forfeits += played.forfeits.len() as u64;

        if M::READS_MOVES && !Lifecycle::owns(&played.series) {
            let kept = results.moves.entry(played.series).or_default();
            (played.first..)
                .zip(played.moves)
                .for_each(|(number, moves)| _ = kept.entry(number).or_insert(moves));
        }
        Ok(())
    }

    fn decide(&self, halt: &Halt) -> Result<Option<Self::Event>> {
        let BatchState { own, results, .. } = &self.state;
        let is_complete = self.batch().iter().all(|range| results.has(range))
            && self.searches().iter().all(|task| results.searched(task).is_some());
        Ok(is_complete.then(|| BatchStep {
            step: self.method.step(own, self.batch(), results, halt),
            batch_games: games_of(self.batch()),
        }))
    }

    fn apply(
        &mut self,
        BatchStep { step, batch_games }: Self::Event,
    ) -> Result<Option<String>, String> {
        if self.is_assessing() {
            // The search keeps the results of a batch that was cut short.
            self.state.assessment_games += batch_games;
        } else {
            (self.state.results, self.batch, self.searches) = Default::default();
            self.state.search_games += batch_games;
        }
        self.assessment = OnceCell::new();
        self.method.apply(&mut self.state.own, step)
    }

    fn assess(&mut self, round: Option<u64>) {
        self.assessment = OnceCell::new();
        self.method.assess(&mut self.state.own, round);
    }

    fn games_counted(&self, step: Option<&Self::Event>) -> Vec<GameRange> {
        step.map(|_| self.batch().to_vec()).unwrap_or_default()
    }
}
