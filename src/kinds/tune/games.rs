//! Tuning a player by its games, or a point of a test function.

use super::candidate::Candidate;
use super::events::Event;
use super::player::TunedPlayer;
use super::settings::{Method, Scale, Settings, keys_with, usual_games};
use super::space::Space;
use super::tuner::{State, Tuner};
use crate::common::config::Reader;
use crate::common::{Halt, Result, Unit};
use crate::engine::games::GameName;
use crate::engine::play::outside::Program;
use crate::engine::play::{Contestant, Games, Ruleset};
use crate::kinds::shared::{
    Arena, BatchMethod, GameRange, Results, UsualLimit, Width, needs_of, read_random_moves,
    read_ruleset,
};
use crate::methods::stats::Tally;
use crate::runner::Needs;

/// The players of the validation.
pub const VALIDATED: [&str; 2] = ["the tuned player", "its starting settings"];

pub struct Tuning {
    pub tuner: Tuner,
    /// With the opponent. `None` for a test function.
    pub arena: Option<(Arena<Ruleset>, Contestant)>,
}

impl BatchMethod for Tuning {
    type Event = Event<Tally>;
    type State = State<Tally>;

    const NAME: &str = "tune";
    const TABLES: &[&str] = &["game", "agent", "opponent", "tune"];
    const BUDGETS: &[&str] = &["max_generations", "max_games", "max_time", "validation_games"];
    const ITERATIONS: (&str, u64) = ("generations", 20);

    fn usual_limit(job: &mut Reader) -> Result<UsualLimit> {
        Ok(usual_games(job)?.map_or(UsualLimit::Iterations(Self::ITERATIONS.1), UsualLimit::Games))
    }

    fn read(job: &mut Reader, seed: u64, confidence: f64) -> Result<(Self, Self::State)> {
        if let Some(settings) = Settings::of_function(job)? {
            let (tuner, state) = Tuner::new(settings, seed);
            return Ok((Self { tuner, arena: None }, state));
        }
        let rules = read_ruleset(job)?;
        let player = TunedPlayer::read(job, "agent", &rules)?;
        let space = Space::read(job, "agent", player)?;
        let opponent = if job.has("opponent") {
            TunedPlayer::read(job, "opponent", &rules)?
        } else {
            space.starting_player()
        };
        let (starting, opponent) = (space.starting_player().contestant(), opponent.contestant());
        let random_moves = read_random_moves(job, "tune", &rules, &[&starting, &opponent])?;
        let budget = job.get::<toml::Value>("tune.max_games")?.and_then(|games| games.as_integer());
        let scale = Scale {
            unit: Unit::GAME,
            width: Width::read(job, [&starting, &opponent])?,
            budget: budget.map(|games| games as u64).or(usual_games(job)?).unwrap_or(0),
            lanes: Games::natural_count_for([&opponent; 2]),
            is_exact: false,
            keys: &keys_with(&["random_moves"]),
        };
        let (tuner, state) = Tuner::new(Settings::of_space(job, space, &scale, confidence)?, seed);
        Ok((Self { tuner, arena: Some((Arena { seed, rules, random_moves }, opponent)) }, state))
    }

    fn game(&self) -> Option<GameName> {
        self.arena.as_ref()?.0.rules.game()
    }

    fn needs(&self) -> Needs {
        self.arena.as_ref().map_or(Needs::ONE_THREAD, |(_, opponent)| {
            needs_of([&self.tuner.space().starting_player().contestant(), opponent])
        })
    }

    fn programs(&self) -> Vec<Program> {
        let Some((arena, opponent)) = &self.arena else { return Vec::new() };
        let tuned = self.tuner.space().starting_player().contestant().program();
        tuned.into_iter().chain(opponent.program()).chain(arena.rules.referee()).collect()
    }

    fn iterations(&self, state: &Self::State) -> u64 {
        state.generations
    }

    fn games_in(&self, generations: u64) -> Option<u64> {
        Some(generations.saturating_mul(self.tuner.cost_of_a_generation()))
    }

    /// All that race get the same seeds, and so the same openings.
    fn batch(&self, state: &Self::State) -> Vec<GameRange> {
        let Some((arena, opponent)) = &self.arena else { return Vec::new() };
        let (space, generation) = (self.tuner.space(), state.generations + 1);
        let stage = state.race.as_ref().map(|race| format!("g{generation}s{}", race.stages + 1));
        let on_trial = |point: &[f64]| space.on_trial(&space.settings_at(point)).contestant();
        let range = |Candidate { number, point, opposite, count }| {
            let name = match self.tuner.method {
                Method::Race(_) => format!("configuration {number}"),
                _ => format!("generation {generation} candidate {number}"),
            };
            let players = match opposite {
                Some(minus) => [
                    (format!("{name} plus"), on_trial(&point)),
                    (format!("{name} minus"), on_trial(&minus)),
                ],
                None => [(name, on_trial(&point)), ("opponent".into(), opponent.clone())],
            };
            let series = format!("{}c{number}", stage.clone().unwrap_or(format!("g{generation}")));
            let mut range = arena.games(series, count, players);
            range.games.seeds_of.clone_from(&stage);
            range
        };
        self.tuner.candidates(state).into_iter().map(range).collect()
    }

    fn step(
        &self,
        state: &Self::State,
        batch: &[GameRange],
        results: &Results,
        _: &Halt,
    ) -> Self::Event {
        self.tuner.step(state, batch.iter().map(|range| results.pairs(range)).collect())
    }

    fn apply(&self, state: &mut Self::State, event: Self::Event) -> Result<Option<String>, String> {
        self.tuner.apply(state, event)
    }

    fn validation(&self, state: &Self::State) -> Option<GameRange> {
        let ((arena, _), space) = (self.arena.as_ref()?, self.tuner.space());
        let players = [
            (VALIDATED[0], space.on_trial(&self.tuner.tuned(state))),
            (VALIDATED[1], space.starting_player()),
        ];
        Some(arena.games(
            String::new(),
            0,
            players.map(|(name, player)| (name.into(), player.contestant())),
        ))
    }
}
