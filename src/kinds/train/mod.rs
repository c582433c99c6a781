//! Job kind `train`: learns a model by self-play, as AlphaZero does (Silver and others, 2018).
//!
//! ```text
//! for each generation, all at once:
//!     the candidate plays the best model so far
//!     each learner fits the latest weights to some games of the last few generations
//! and then:
//!     the mean of the learners' weights is the latest
//!     look at the candidate's race; if it has won, it is the best
//!     if its race is over, the latest weights are the next candidate
//! ```
//!
//! So a race costs no games of its own: its games are those that are learned from. A lesson never waits for the
//! games beside it, and what it is given does not depend on which results came first.

mod events;
mod generation;
mod lessons;
mod report;
mod self_play;
mod settings;
mod state;
mod summary;
mod task;
mod validation;

use std::collections::HashSet;

use events::{Event, Generation};
use settings::Settings;
use state::State;
use task::{Output, Work};

use crate::common::config::Reader;
use crate::common::{Halt, Result, Seed};
use crate::engine::games::GameName;
use crate::engine::model::{Lesson, Model, StudiedGame};
use crate::engine::play::{Agent, Games};
use crate::kinds::shared::{
    Arena, Budgets, GameRange, Kind, Optimizer, RecordCounts, Series, read_rules,
};
use crate::runner::{Needs, TaskId};

pub struct Training {
    arena: Arena,
    settings: Settings,
    first: Agent,
    state: State,
}

impl Training {
    fn generation(&self) -> u64 {
        self.state.generations + 1
    }
}

impl Optimizer for Training {
    fn budgets(&self) -> &Budgets {
        &self.settings.budgets
    }

    fn iterations(&self) -> Option<u64> {
        Some(self.state.generations)
    }

    fn games(&self) -> (u64, u64) {
        (self.state.search_games, if self.is_reading_records() { 0 } else { self.settings.games })
    }

    fn validation(&self, _: Option<u32>) -> Option<GameRange> {
        Some(self.validation_games())
    }

    fn series(&self, name: &str) -> &Series {
        self.state.series.get(name).unwrap_or(Series::none())
    }
}

impl Kind for Training {
    type Task = Work;
    type Event = Event;
    type State = State;

    const NAME: &str = "train";
    const TABLES: &[&str] = &["game", "agent", "train"];
    const BUDGETS: &[&str] = &["max_generations", "max_games", "max_time", "validation_games"];

    fn read(job: &mut Reader, seed: u64) -> Result<Self> {
        let rules = read_rules(job)?;
        let (settings, first) = Settings::read(job, rules)?;
        let untrained =
            || Model::untrained(&rules, settings.layers, Seed::new(seed).named("model")).into();
        let state = State::new(first.model.as_ref().cloned().unwrap_or_else(untrained));
        let arena = Arena { seed, rules, random_moves: settings.random_moves };
        Ok(Self { arena, settings, first, state })
    }

    fn needs(&self) -> Needs {
        Needs::ONE_THREAD
    }

    fn state(&mut self) -> &mut State {
        &mut self.state
    }

    fn game(&self) -> Option<GameName> {
        Some(self.arena.rules.game)
    }

    fn optimizer(&self) -> Option<&dyn Optimizer> {
        Some(self)
    }

    /// Lessons are the longest tasks, so they go first.
    fn wanted(&mut self, count: usize, busy: &HashSet<TaskId>) -> Vec<Work> {
        let ids = (0..self.learners()).map(|learner| TaskId(self.lesson_series(), learner));
        let ids: Vec<_> = ids
            .filter(|id| !busy.contains(id) && !self.state.learned.contains_key(&id.1))
            .collect();
        let lessons = if ids.is_empty() { Vec::new() } else { self.lessons() };
        let lessons =
            ids.into_iter().map(|id| Work::Learn(id.clone(), lessons[id.1 as usize].clone()));
        let games = self
            .self_play()
            .into_iter()
            .filter(|_| !self.is_reading_records())
            .flat_map(|range| self.series(&range.games.series).tasks(range.games, busy));
        lessons.chain(games.map(|games| Work::Play(games.into()))).take(count).collect()
    }

    /// Games of the latest weights, and a lesson. Those of a new run are longer than a trained model's.
    fn typical_tasks(&self) -> Result<Vec<(f64, Work)>> {
        const GAMES: u64 = 4;
        let (Arena { rules, seed, .. }, model) = (self.arena, self.state.latest.clone());
        let players = [(); 2].map(|()| (String::new(), self.explorer(Some(&model))));
        let games =
            Games { paired: false, ..self.arena.games(String::new(), GAMES, players).games };
        let studied = |number| {
            let moves = task::random_game(rules, games.seed_of(number))?;
            Ok(StudiedGame { moves, opening: rules.handicap, half_points: Some(1) })
        };
        let studied = (0..GAMES).map(studied).collect::<Result<_>>()?;
        let lesson =
            Lesson { rules, model, games: studied, learning_rate: 0.0, seed: Seed::new(seed) };
        Ok(vec![
            (1.0 / GAMES as f64, Work::Play(games.into())),
            (self.settings.reuse / GAMES as f64, Work::Learn(TaskId(String::new(), 0), lesson)),
        ])
    }

    fn still_wants(&self, TaskId(series, _): &TaskId) -> bool {
        series.strip_prefix(['g', 'm', 'l']) == Some(&self.generation().to_string())
    }

    fn forget_games(&mut self) {
        (self.state.series, self.state.moves) = Default::default();
        self.state.race.start_again();
    }

    fn record(&mut self, output: Output) -> Result<(), String> {
        match output {
            Output::Learned { series, first, learned } => {
                if !self.state.latest.has_the_shape_of(&learned.weights) {
                    return Err("these weights are damaged: they do not fit the model".into());
                } else if series == self.lesson_series() && first < self.settings.learners {
                    self.state.learned.entry(first).or_insert(learned);
                }
            }
            Output::Played(played) => {
                let is_new =
                    self.state.series.entry(played.series.clone()).or_default().record(&played)?;
                if is_new && self.still_wants(&TaskId(played.series.clone(), 0)) {
                    self.state
                        .moves
                        .entry(played.series)
                        .or_default()
                        .extend((played.first..).zip(played.moves));
                }
            }
        }
        Ok(())
    }

    fn decide(&self, halt: &Halt) -> Result<Option<Event>> {
        Ok(match self.state.terms {
            None => Some(Event::Terms(self.choose_terms())),
            Some(_) => {
                let counts = self.read_records(halt)?;
                counts.map(Event::Records).or_else(|| self.end_generation().map(Event::Generation))
            }
        })
    }

    fn apply(&mut self, event: Event) -> Result<Option<String>, String> {
        match event {
            Event::Terms(terms) => self.state.terms = Some(terms),
            Event::Records(counts) => {
                let RecordCounts { games, no_result, other_komi, skipped, .. } = counts;
                self.state.records = Some(counts);
                let (all, decided) =
                    (games + skipped, games.saturating_sub(no_result + other_komi));
                return Ok(Some(format!(
                    "learning the moves of {games} of {all} records, and the results of {decided}"
                )));
            }
            Event::Generation(generation) => return self.apply_generation(generation),
        }
        Ok(None)
    }

    fn games_counted(&self, event: Option<&Event>) -> Vec<GameRange> {
        match event {
            Some(Event::Generation(Generation { games: 1.., .. })) => self.self_play(),
            _ => Vec::new(),
        }
    }
}
