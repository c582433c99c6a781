//! Job kind `tune`: finds good settings for a player, by an evolution strategy, iterated racing or SPSA.

mod condition;
mod events;
mod evolution;
mod irace_file;
mod objective;
mod parameter;
mod player;
mod racing;
mod report;
mod settings;
mod space;
mod spsa;
mod summary;

use events::{Event, Generation};
use objective::{MatchObjective, Objective};
use player::Setting;
use racing::RaceStep;
use serde::{Deserialize, Serialize};
use settings::{Method, Settings};
use spsa::{Spsa, SpsaStep};

use crate::common::config::Reader;
use crate::common::{Halt, Result, Seed};
use crate::engine::games::GameName;
use crate::engine::play::outside::Program;
use crate::kinds::shared::{BatchMethod, GameRange, Results, UsualLimit, needs_of};
use crate::methods::evolution::Gaussian;
use crate::methods::iterated_racing::{Domain, IteratedRacing, RaceState};
use crate::methods::stats::{MainEffect, Tally};
use crate::runner::Needs;

/// The players of the validation.
const VALIDATED: [&str; 2] = ["the tuned player", "its starting settings"];

pub struct Tuning {
    method: Method,
    seed: Seed,
    objective: Objective,
}

#[derive(Serialize, Deserialize)]
pub struct State {
    /// Whatever the method, its mean is the result so far, and its σ how far from that it searches.
    gaussian: Gaussian,
    /// The values of a player's parameters at that mean, as they were logged.
    tuned: Option<serde_json::Value>,
    generations: u64,
    /// The generation since which σ has been too small to search.
    collapsed_at: Option<u64>,
    race: Option<RaceState>,
    /// For each parameter of a player.
    effects: Vec<MainEffect>,
}

impl Tuning {
    fn seed_of_next(&self, state: &State) -> Seed {
        self.seed.child(state.generations + 1)
    }

    fn in_match(&self) -> Option<&MatchObjective> {
        if let Objective::Match(objective) = &self.objective { Some(objective) } else { None }
    }

    fn player(&self) -> &MatchObjective {
        self.in_match().expect("only an evolution strategy takes a test function")
    }

    /// The best settings so far.
    fn tuned(&self, state: &State) -> Vec<Setting<'_>> {
        let space = &self.player().space;
        let logged = state.tuned.as_ref().and_then(|values| space.settings_of(values));
        logged.unwrap_or_else(|| space.settings_at(&state.gaussian.mean))
    }

    fn spsa_step<'a>(&'a self, spsa: &'a Spsa, state: &'a State) -> SpsaStep<'a> {
        let (generation, seed) = (state.generations + 1, self.seed_of_next(state));
        SpsaStep { spsa, objective: self.player(), theta: &state.gaussian.mean, generation, seed }
    }

    fn race_step<'a>(&'a self, racing: IteratedRacing, state: &'a State) -> RaceStep<'a> {
        let (generation, seed) = (state.generations + 1, self.seed_of_next(state));
        let race = state.race.as_ref().expect("it was made with the method");
        RaceStep { racing, objective: self.player(), race, generation, seed }
    }

    /// Notes how the points of the next step scored, each against the mean of them all.
    fn observe(&self, state: &mut State, counts: &[Tally]) {
        let Some(MatchObjective { space, .. }) = self.in_match() else { return };
        let scores = counts.iter().map(Tally::mean);
        let mean = scores.clone().sum::<f64>() / counts.len() as f64;
        let leads = scores.clone().map(|score| score - mean);
        let seen: Vec<_> = match &self.method {
            Method::Evolution(strategy) => {
                self.offspring(strategy, state).into_iter().zip(leads).collect()
            }
            // Later stages have only the winners.
            Method::Race(_) => {
                let racing =
                    state.race.iter().filter(|race| race.stages == 0).flat_map(|race| &race.racing);
                racing.map(|one| one.point.clone()).zip(leads).collect()
            }
            // The sides share one result, so only one of them is an observation. Each has half the lead.
            Method::Spsa(spsa) => {
                let step = self.spsa_step(spsa, state);
                let plus = |(number, score): (usize, f64)| {
                    (step.sides(number)[0].clone(), (score - 0.5) / 2.0)
                };
                scores.enumerate().map(plus).collect()
            }
        };
        state.effects.resize(space.parameters.len(), MainEffect::default());
        for (point, lead) in seen {
            for (axis, _) in
                space.active(&point).into_iter().enumerate().filter(|&(_, is_active)| is_active)
            {
                let level = match self.method {
                    Method::Spsa(_) => usize::from(point[axis] > state.gaussian.mean[axis]),
                    _ => space.parameters[axis].level_at(point[axis]),
                };
                state.effects[axis].observe(level, lead);
            }
        }
    }

    fn apply_generation(
        &self,
        state: &mut State,
        Generation { generation, counts, next, parameters, .. }: Generation,
    ) -> Option<String> {
        self.observe(state, &counts);
        let has_collapsed =
            matches!(self.method, Method::Evolution(_)) && self.has_collapsed(&next);
        state.collapsed_at = state.collapsed_at.or(Some(generation)).filter(|_| has_collapsed);
        (state.gaussian, state.tuned, state.generations) = (next, parameters, generation);
        (state.collapsed_at == Some(generation))
            .then(|| format!("generation {generation}: σ has collapsed"))
    }
}

impl BatchMethod for Tuning {
    type Event = Event;
    type State = State;

    const NAME: &str = "tune";
    const TABLES: &[&str] = &["game", "agent", "opponent", "tune"];
    const BUDGETS: &[&str] = &["max_generations", "max_games", "max_time", "validation_games"];
    const ITERATIONS: (&str, u64) = ("generations", 20);

    fn usual_limit(job: &mut Reader) -> Result<UsualLimit> {
        Ok(settings::usual_games(job)?
            .map_or(UsualLimit::Iterations(Self::ITERATIONS.1), UsualLimit::Games))
    }

    fn read(job: &mut Reader, seed: u64, confidence: f64) -> Result<(Self, State)> {
        let Settings { method, gaussian, objective } = Settings::read(job, seed, confidence)?;
        let tuning = Self { method, seed: Seed::new(seed).named("tune"), objective };
        let race = matches!(tuning.method, Method::Race(_))
            .then(|| RaceState::new(&tuning.player().space, gaussian.mean.clone()));
        Ok((
            tuning,
            State {
                gaussian,
                tuned: None,
                generations: 0,
                collapsed_at: None,
                race,
                effects: Vec::new(),
            },
        ))
    }

    fn game(&self) -> Option<GameName> {
        self.in_match()?.arena.rules.game()
    }

    fn needs(&self) -> Needs {
        self.in_match().map_or(Needs::ONE_THREAD, |MatchObjective { space, opponent, .. }| {
            needs_of([&space.starting_player().contestant(), opponent])
        })
    }

    fn programs(&self) -> Vec<Program> {
        let Some(MatchObjective { space, opponent, arena, .. }) = self.in_match() else {
            return Vec::new();
        };
        let tuned = space.starting_player().contestant().program();
        tuned.into_iter().chain(opponent.program()).chain(arena.rules.referee()).collect()
    }

    fn iterations(&self, state: &State) -> u64 {
        state.generations
    }

    fn games_in(&self, generations: u64) -> Option<u64> {
        let games = self.in_match().map_or(0, |objective| objective.games);
        Some(generations.saturating_mul(match &self.method {
            Method::Evolution(strategy) => strategy.lambda as u64 * games,
            Method::Race(racing) => racing.games_of_iteration(),
            Method::Spsa(spsa) => spsa.lambda as u64 * games,
        }))
    }

    fn batch(&self, state: &State) -> Vec<GameRange> {
        match &self.method {
            Method::Evolution(strategy) => self.offspring_games(strategy, state),
            Method::Race(racing) => self.race_step(*racing, state).games(),
            Method::Spsa(spsa) => self.spsa_step(spsa, state).games(),
        }
    }

    fn step(&self, state: &State, batch: &[GameRange], results: &Results, _: &Halt) -> Event {
        let counts = Vec::from_iter(batch.iter().map(|range| results.pairs(range)));
        let next = match &self.method {
            Method::Evolution(strategy) => self.evolve(strategy, state, &counts),
            Method::Race(racing) => return self.race_step(*racing, state).next(counts),
            Method::Spsa(spsa) => self.spsa_step(spsa, state).next(&counts),
        };
        let (parameters, value) = match &self.objective {
            Objective::Match(objective) => (Some(objective.space.values(&next.mean)), None),
            Objective::Function(function, _) => (None, Some(function.at(&next.mean))),
        };
        Event::Generation(Generation {
            generation: state.generations + 1,
            counts,
            parameters,
            value,
            next,
        })
    }

    fn apply(&self, state: &mut State, event: Event) -> Result<Option<String>, String> {
        let (next, axes) = (state.generations + 1, state.gaussian.mean.len());
        match (event, &self.method, &mut state.race) {
            (Event::Generation(step), _, None)
                if (step.generation, step.next.mean.len()) == (next, axes) =>
            {
                return Ok(self.apply_generation(state, step));
            }
            (Event::Draw { generation, draw }, Method::Race(racing), Some(race))
                if (generation, race.racing.len()) == (next, 0)
                    && draw
                        .configurations
                        .iter()
                        .chain(&draw.centre)
                        .all(|one| one.point.len() == axes) =>
            {
                racing.start(race, draw);
            }
            (
                Event::Stage { generation, outcome, parameters, .. },
                Method::Race(racing),
                Some(race),
            ) if (generation, outcome.counts.len()) == (next, race.racing.len())
                && race.racing.iter().any(|one| outcome.survivors.contains(&one.number)) =>
            {
                self.observe(state, &outcome.counts);
                let race = state.race.as_mut().expect("it was there just now");
                if racing.apply(race, &outcome, &self.player().space) {
                    state.gaussian = Gaussian { mean: race.result.clone(), sigma: race.spread() };
                    (state.tuned, state.generations) = (parameters, generation);
                }
            }
            _ => return Err("this generation does not follow the last".into()),
        }
        Ok(None)
    }

    fn validation(&self, state: &State) -> Option<GameRange> {
        let objective @ MatchObjective { space, .. } = self.in_match()?;
        let players = [
            (VALIDATED[0], space.on_trial(&self.tuned(state))),
            (VALIDATED[1], space.starting_player()),
        ];
        Some(objective.arena.games(
            String::new(),
            0,
            players.map(|(name, player)| (name.into(), player.contestant())),
        ))
    }
}
