//! Job kinds that another program adds.

mod job_kind;
mod report;
mod summary;

pub use job_kind::{AgentSettings, JobKind, Matchup};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::common::config::Reader;
use crate::common::{Estimate, Halt, Result};
use crate::engine::games::GameName;
use crate::engine::play::{Agent, Contestant, Ruleset};
use crate::kinds::shared::{
    Arena, BatchMethod, Budgets, GameRange, Results, needs_of, read_agent, read_rules,
};
use crate::methods::stats::Tally;
use crate::runner::Needs;

/// The players of the validation.
const VALIDATED: [&str; 2] = ["the best agent", "the starting agent"];

pub struct AddedKind<J> {
    own: J,
    arena: Arena,
    agent: Agent,
    confidence: f64,
    first_batch_games: u64,
}

#[derive(Serialize, Deserialize)]
pub struct State<S> {
    steps: u64,
    own: S,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Event {
    /// `counts` are the pairs of each match. The state stays JSON here, since serde cannot read every
    /// type out of a tagged event: a map with numbers for keys, for one.
    Step { step: u64, counts: Vec<Tally>, state: Value },
}

impl<J: JobKind> BatchMethod for AddedKind<J> {
    type Event = Event;
    type State = State<J::State>;

    const NAME: &str = J::NAME;
    const TABLES: &[&str] = &["game", "agent", J::NAME];
    const BUDGETS: &[&str] = &["max_steps", "max_games", "max_time", "validation_games"];
    const ITERATIONS: (&str, u64) = ("steps", 20);

    fn read(job: &mut Reader, seed: u64, confidence: f64) -> Result<(Self, Self::State)> {
        let rules = read_rules(job)?;
        let agent = read_agent(job, "agent", rules)?;
        let (settings, has_random_moves) = read_settings::<J>(job)?;
        let arena = if has_random_moves {
            let varies = Contestant::BuiltIn(agent.clone()).varies();
            Arena {
                seed,
                rules,
                random_moves: if varies { 0 } else { Ruleset::from(rules).usual_random_moves() },
            }
        } else {
            Arena::read(job, J::NAME, seed, rules, &agent)?
        };
        let made = J::new(settings, AgentSettings { file: agent.clone(), game: rules.game }, seed);
        let (own, state) = made.map_err(|cause| job.error(J::NAME, cause))?;
        let state = serde_json::to_value(state).and_then(serde_json::from_value);
        let state = state.map_err(|cause| job.error(J::NAME, unreadable(cause)))?;
        let first_batch_games =
            own.batch(&state).iter().map(|matchup| 2 * u64::from(matchup.pairs)).sum();
        Ok((
            Self { own, arena, agent, confidence, first_batch_games },
            State { steps: 0, own: state },
        ))
    }

    fn needs(&self) -> Needs {
        needs_of([&Contestant::BuiltIn(self.agent.clone())])
    }

    fn game(&self) -> Option<GameName> {
        Some(self.arena.rules.game)
    }

    fn iterations(&self, state: &Self::State) -> u64 {
        state.steps
    }

    fn games_in(&self, steps: u64) -> Option<u64> {
        Some(steps.saturating_mul(self.first_batch_games))
    }

    fn batch(&self, state: &Self::State) -> Vec<GameRange> {
        let step = state.steps + 1;
        let games = |(number, Matchup { players: [first, second], pairs })| {
            let players = [("first", first), ("second", second)].map(|(side, agent)| {
                (format!("step {step} match {number} {side}"), Contestant::BuiltIn(agent.file))
            });
            self.arena.games(format!("s{step}m{number}"), 2 * u64::from(pairs), players)
        };
        self.own.batch(&state.own).into_iter().enumerate().map(games).collect()
    }

    fn step(
        &self,
        state: &Self::State,
        batch: &[GameRange],
        results: &Results,
        _: &Halt,
    ) -> Self::Event {
        let counts: Vec<_> = batch.iter().map(|range| results.pairs(range)).collect();
        let scores: Vec<_> =
            counts.iter().map(|&pairs| Estimate::of_pairs(pairs, self.confidence)).collect();
        // A state that cannot be written is refused when the event is read back.
        let next = serde_json::to_value(self.own.step(&state.own, &scores)).unwrap_or_default();
        Event::Step { step: state.steps + 1, counts, state: next }
    }

    fn apply(
        &self,
        state: &mut Self::State,
        Event::Step { step, state: own, .. }: Self::Event,
    ) -> Result<Option<String>, String> {
        if step != state.steps + 1 {
            return Err("this step does not follow the last".into());
        }
        *state = State { steps: step, own: serde_json::from_value(own).map_err(unreadable)? };
        Ok(None)
    }

    fn validation(&self, state: &Self::State) -> Option<GameRange> {
        let players =
            [(VALIDATED[0], &self.own.best(&state.own).file), (VALIDATED[1], &self.agent)];
        let players =
            players.map(|(name, agent)| (name.into(), Contestant::BuiltIn(agent.clone())));
        Some(self.arena.games(String::new(), 0, players))
    }
}

/// Also says whether they take the key `random_moves` for a use of their own.
fn read_settings<J: JobKind>(job: &mut Reader) -> Result<(J::Settings, bool)> {
    #[derive(Serialize, Deserialize)]
    #[serde(deny_unknown_fields)]
    struct NoKeys {}

    let (defaults, shared) = (J::Settings::default(), Budgets::keys("max_steps"));
    let with_openings = [&shared[..], &["random_moves"]].concat();
    let Ok(table) = toml::Table::try_from(&defaults) else {
        return job
            .section(J::NAME, toml::Table::new(), &with_openings)
            .map(|NoKeys {}| (defaults, false));
    };
    if let Some(key) = shared.iter().find(|&&key| table.contains_key(key)) {
        return Err(job.error(J::NAME, format!("its `Settings` has `{key}`, which gridrace reads")));
    }
    let is_taken = table.contains_key("random_moves");
    Ok((job.section(J::NAME, table, if is_taken { &shared } else { &with_openings })?, is_taken))
}

fn unreadable(cause: serde_json::Error) -> String {
    format!("its `State` does not read back from JSON, where numbers must be finite: {cause}")
}
