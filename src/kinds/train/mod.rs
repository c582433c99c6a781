//! Job kind `train`: learns a model by self-play, as AlphaZero does (Silver and others, 2018).
//!
//! ```text
//! for each generation, all at once:
//!     the newest model plays itself, and a candidate plays the best model so far
//!     a lesson fits the weights to some games of the earlier generations
//! and then:
//!     the running mean of those weights is the newest model
//!     look at the candidate's race; if it has won, it is the best
//!     if its race is over, the newest model is the next candidate
//!     these are the players of the generation that is `delay` after the next
//! ```
//!
//! So games run ahead of the lessons, and nothing waits for a race, whose games are learned from too. What a task
//! is given does not depend on which results came first.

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

use events::{Event, Generation, SERIES};
use settings::Settings;
use state::{Made, State};
use task::{LessonResult, LessonTask, SHARE_OF_A_GAME, TYPICAL_GAMES};

use crate::common::config::Reader;
use crate::common::{Halt, Result, Seed, Shared};
use crate::engine::games::GameName;
use crate::engine::model::{Lesson, Model};
use crate::engine::play::{Agent, Played};
use crate::kinds::shared::{
    Arena, Budgets, GameRange, GamesOr, Kind, Optimizer, PlayedOr, RecordCounts, Series, read_rules,
};
use crate::runner::{Needs, TaskId};

const MODEL_FILE: &str = "model.json";
/// A task that was lost is found again within this many.
const REQUESTS_FOR_A_FULL_LOOK: u64 = 32;

pub struct Training {
    arena: Arena,
    settings: Settings,
    first: Agent,
    /// Whether that agent's model was made for other rules.
    has_moved: bool,
    /// It has the size that the job asks for.
    untrained: Model,
    state: State,
    /// The generation that was last looked through for tasks, and the times that any have been asked for.
    latest_given: u64,
    requests: u64,
}

impl Training {
    fn generation(&self) -> u64 {
        self.state.generations + 1
    }

    fn at_full_size(&self, model: &Shared<Model>) -> Shared<Model> {
        if model.shape() == self.untrained.shape() {
            model.clone()
        } else {
            model.grown_into(self.untrained.clone()).into()
        }
    }

    /// How far ahead of this generation a series is, if it is one whose players are known.
    fn ahead(&self, series: &str) -> Option<usize> {
        let ahead =
            series.strip_prefix(SERIES)?.parse::<u64>().ok()?.checked_sub(self.generation())?;
        (ahead < self.state.lineups.len() as u64).then_some(ahead as usize)
    }

    fn record_games(&mut self, played: Played) -> Result<(), String> {
        let is_open = self.ahead(&played.series).is_some();
        if played.series.starts_with(SERIES) && !is_open {
            return Ok(());
        }
        if self.state.series.entry(played.series.clone()).or_default().record(&played)? && is_open {
            let like =
                self.arena.games(String::new(), 0, [(); 2].map(|()| self.explorer(None, 0))).games;
            let games = self.state.games.entry(played.series.clone()).or_default();
            games.extend(
                (0..played.moves.len())
                    .map(|index| (played.first + index as u64, like.studied(&played, index))),
            );
        }
        Ok(())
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
    type Task = GamesOr<LessonTask>;
    type Event = Event;
    type State = State;

    const NAME: &str = "train";
    const TABLES: &[&str] = &["game", "agent", "train"];
    const BUDGETS: &[&str] = &["max_generations", "max_games", "max_time", "validation_games"];

    fn read(job: &mut Reader, seed: u64) -> Result<Self> {
        let rules = read_rules(job)?;
        let (settings, mut first) = Settings::read(job, rules)?;
        let untrained = Model::untrained(
            &rules,
            settings.layers,
            settings.channels,
            Seed::new(seed).named("model"),
        );
        let moved = first
            .own_model()
            .filter(|own| own.misfit(&rules).is_some())
            .map(|own| own.moved_to(&rules));
        let has_moved = moved.is_some();
        if let Some(model) = moved {
            first = first.with_model(MODEL_FILE, model.into());
        }
        let start =
            first.own_model().map_or(untrained.clone(), |own| own.grown_into(untrained.clone()));
        let arena = Arena { seed, rules, random_moves: settings.random_moves };
        Ok(Self {
            arena,
            settings,
            first,
            has_moved,
            untrained,
            state: State::new(start.into()),
            latest_given: 0,
            requests: 0,
        })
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

    /// Each lesson waits for the one before, so it goes first.
    fn wanted(&mut self, count: usize, busy: &HashSet<TaskId>) -> Vec<Self::Task> {
        let is_due = self.has_a_lesson()
            && self.state.learned.is_empty()
            && !busy.contains(&LessonTask::id_in(self.generation()));
        let mut tasks = Vec::from_iter(is_due.then(|| GamesOr::Other(self.lesson().into())));
        // Thousands of games are under way, and those that are not lie nearly always past the last that was given out.
        let (open, latest) =
            (self.open_generations(), self.latest_given.saturating_sub(self.generation()) as usize);
        self.requests += 1;
        let first = if self.requests.is_multiple_of(REQUESTS_FOR_A_FULL_LOOK) {
            0
        } else {
            latest.min(open)
        };
        for ahead in (first..open).chain(0..first) {
            if tasks.len() >= count {
                break;
            }
            self.latest_given = self.generation() + ahead as u64;
            for GameRange { games, .. } in
                self.games_ahead(ahead, self.contest_games(&self.state.lineups[ahead]))
            {
                let gaps = self.series(&games.series).gaps(
                    &games.series,
                    games.numbers.clone(),
                    self.settings.task_games,
                    busy,
                );
                tasks.extend(
                    gaps.take(count - tasks.len()).map(|numbers| games.part(numbers).into()),
                );
            }
        }
        tasks
    }

    /// Games of the newest model, and a lesson.
    fn typical_tasks(&self) -> Result<Vec<(f64, Self::Task)>> {
        let (Arena { rules, seed, .. }, Made { model, .. }) = (self.arena, &self.state.newest);
        let middle = self.settings.budgets.max_games.map(|most| most / self.settings.games / 2);
        let middle = middle.or(self.settings.budgets.max_iterations.map(|most| most / 2));
        let players =
            [(); 2].map(|()| self.explorer(Some(&self.state.newest), middle.unwrap_or(0)));
        let mut games = self.arena.games(String::new(), TYPICAL_GAMES, players).games;
        games.paired = false;
        let studied =
            games.numbers.clone().map(|number| task::random_game(rules, games.seed_of(number)));
        let (model, studied) = (self.at_full_size(model), studied.collect::<Result<_>>()?);
        let lesson = Lesson {
            rules,
            model,
            games: studied,
            shares: 4,
            learning_rate: 0.0,
            seed: Seed::new(seed),
        };
        let lesson = LessonTask { generation: 0, threads: 1, lesson };
        Ok(vec![
            (SHARE_OF_A_GAME, games.into()),
            (SHARE_OF_A_GAME * self.settings.reuse, GamesOr::Other(lesson.into())),
        ])
    }

    fn still_wants(&self, task: &TaskId) -> bool {
        self.ahead(&task.0).is_some() || *task == LessonTask::id_in(self.generation())
    }

    fn forget_games(&mut self) {
        let state = &mut self.state;
        (state.series, state.games) = Default::default();
        state.race.start_again();
        state.candidate.iter_mut().for_each(|own| (own.unseen, own.milestone) = Default::default());
    }

    fn record(&mut self, output: PlayedOr<LessonResult>) -> Result<(), String> {
        match output {
            PlayedOr::Played(played) => self.record_games(played)?,
            PlayedOr::Other(LessonResult { series, first, learned }) => {
                if self.state.learning.with_weights(learned.weights.clone()).is_none() {
                    return Err("these weights are damaged: they do not fit the model".into());
                } else if series == LessonTask::id_in(self.generation()).0 {
                    self.state.learned.entry(first).or_insert(learned);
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
            Some(&Event::Generation(Generation { games: games @ 1.., self_play, .. })) => {
                self.games_ahead(0, games.saturating_sub(self_play).min(self.settings.games))
            }
            _ => Vec::new(),
        }
    }
}
