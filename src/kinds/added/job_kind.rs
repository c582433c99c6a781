//! A method, as another program writes it.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::common::config::entry;
use crate::common::{Error, Estimate};
use crate::engine::games::GameName;
use crate::engine::play::{Agent, Contestant};
use crate::kinds::shared::needs_of;

/// A method that improves an agent. It asks for a batch of matches, takes a step from their scores, and repeats.
///
/// gridrace does the rest. It spreads the games over threads and ranks, logs each step, and resumes after
/// a kill. When a budget ends, it plays the best agent against the job's own on fresh games, and writes it to
/// `agent.toml`. [`add_job_kind`](crate::add_job_kind) makes the kind known, and `examples/hill_climb.rs` is a
/// whole program.
///
/// A job of this kind has the tables `[game]` and `[agent]`, and one with the kind's name. That one holds the
/// [`Settings`](Self::Settings), and the keys `max_steps`, `max_games`, `max_time`, `validation_games`,
/// `confidence` and `random_moves`. With no limit given, a job takes 20 steps.
///
/// No function here should read a clock, a file or a source of chance other than the seed. A run then gives the
/// same answer on any machines.
pub trait JobKind: Sized + 'static {
    /// The job file's `kind`: a small letter, and then small letters and digits.
    const NAME: &'static str;

    /// Its own keys: a struct, or `()` for none. Mark it `#[serde(deny_unknown_fields)]`, so that a misspelt
    /// key is refused.
    type Settings: Default + Serialize + DeserializeOwned;
    /// All that it has learned. The log has it after every step, and summary.json has the latest as `state`.
    /// It is stored as JSON, so its numbers must be finite.
    type State: Serialize + DeserializeOwned;

    /// The method and its first state, from the job's settings, agent and seed.
    fn new(
        settings: Self::Settings,
        agent: AgentSettings,
        seed: u64,
    ) -> Result<(Self, Self::State), Error>;
    /// The matches that the next step needs. All are played at once. With none, the search is over.
    fn batch(&self, state: &Self::State) -> Vec<Matchup>;
    /// The next state, given the first player's score in each of those matches.
    fn step(&self, state: &Self::State, scores: &[Estimate]) -> Self::State;
    /// The best agent so far.
    fn best(&self, state: &Self::State) -> AgentSettings;

    /// Named numbers that describe a state. The run ends by printing them, and its report draws each by step.
    fn measures(&self, _state: &Self::State) -> Vec<(String, f64)> {
        Vec::new()
    }
}

/// An agent, with the keys that an agent file has.
#[derive(Clone, Debug)]
pub struct AgentSettings {
    pub(crate) file: Agent,
    pub(crate) game: GameName,
}

impl AgentSettings {
    /// The value of a key, such as `exploration` or `patterns`. Fails if it is not set, or is of another type.
    pub fn get<T: DeserializeOwned>(&self, key: &str) -> Result<T, Error> {
        let value = entry(&mut self.file.keys().into(), key).map(|value| value.clone());
        let typed = value
            .and_then(|value| value.try_into().map_err(|_| "the agent has no such value".into()));
        typed.map_err(|cause| Error::Input(format!("{key}: {cause}")))
    }

    /// The same agent with another value for a key. Fails if an agent file could not have that value, or if
    /// the agent would need other threads, other ranks or a clock: a run shares those out when it starts.
    pub fn with(&self, key: &str, value: impl Serialize) -> Result<Self, Error> {
        let value =
            toml::Value::try_from(value).map_err(|cause| (key.to_owned(), cause.to_string()));
        let file = value.and_then(|value| self.file.with(key, &value));
        let file = file.and_then(|file| file.check(self.game).map(|()| file));
        let file = file.map_err(|(key, cause)| Error::Input(format!("{key}: {cause}")))?;
        let needs = |file: &Agent| needs_of([&Contestant::BuiltIn(file.clone())]);
        if needs(&file) != needs(&self.file) {
            return Err(Error::Input(format!("{key}: only the job's `[agent]` can set this")));
        }
        Ok(Self { file, game: self.game })
    }
}

/// Games between two agents, in pairs with the colours swapped.
#[derive(Clone, Debug)]
pub struct Matchup {
    pub(crate) players: [AgentSettings; 2],
    pub(crate) pairs: u32,
}

impl Matchup {
    /// At least one pair is played.
    pub fn new(first: AgentSettings, second: AgentSettings, pairs: u32) -> Self {
        Self { players: [first, second], pairs: pairs.max(1) }
    }
}
