//! The state of tuning, whatever the method and wherever the results come from.

use serde::{Deserialize, Serialize};

use super::candidate::Candidate;
use super::events::{Event, Generation};
use super::player::Setting;
use super::racing::RaceStep;
use super::settings::{Method, Objective, Settings};
use super::space::Space;
use super::spsa::{Spsa, SpsaStep};
use crate::common::Seed;
use crate::methods::evolution::Gaussian;
use crate::methods::iterated_racing::{Domain, IteratedRacing, RaceState};
use crate::methods::stats::{MainEffect, Record};

pub struct Tuner {
    pub method: Method,
    pub objective: Objective,
    /// Those of a candidate, in games or evaluations.
    pub count: u64,
    seed: Seed,
}

#[derive(Serialize, Deserialize)]
#[serde(bound = "R: Record")]
pub struct State<R> {
    /// Whatever the method, its mean is the result so far, and its σ how far from that it searches.
    pub gaussian: Gaussian,
    /// The values of the parameters at that mean, as they were logged.
    tuned: Option<serde_json::Value>,
    pub generations: u64,
    /// The generation since which σ has been too small to search.
    pub collapsed_at: Option<u64>,
    pub race: Option<RaceState<R>>,
    /// For each parameter.
    pub effects: Vec<MainEffect>,
}

impl Tuner {
    pub fn new<R: Record>(
        Settings { method, gaussian, objective, count }: Settings,
        seed: u64,
    ) -> (Self, State<R>) {
        let tuner = Self { method, objective, count, seed: Seed::new(seed).named("tune") };
        let race = matches!(tuner.method, Method::Race(_)).then(|| {
            RaceState::new(tuner.space(), gaussian.mean.clone(), tuner.space().suggested.clone())
        });
        let (tuned, generations, collapsed_at, effects) = Default::default();
        (tuner, State { gaussian, tuned, generations, collapsed_at, race, effects })
    }

    pub fn seed_of_next<R>(&self, state: &State<R>) -> Seed {
        self.seed.child(state.generations + 1)
    }

    /// `None` for a test function.
    pub fn any_space(&self) -> Option<&Space> {
        if let Objective::Settings(space) = &self.objective { Some(space) } else { None }
    }

    pub fn space(&self) -> &Space {
        self.any_space().expect("only an evolution strategy takes a test function")
    }

    /// The best settings so far.
    pub fn tuned<R>(&self, state: &State<R>) -> Vec<Setting<'_>> {
        let logged = state.tuned.as_ref().and_then(|values| self.space().settings_of(values));
        logged.unwrap_or_else(|| self.space().settings_at(&state.gaussian.mean))
    }

    /// About, in games or evaluations.
    pub fn cost_of_a_generation(&self) -> u64 {
        match &self.method {
            Method::Evolution(strategy) => strategy.lambda as u64 * self.count,
            Method::Race(racing) => racing.games_of_iteration(),
            Method::Spsa(spsa) => spsa.lambda as u64 * self.count,
        }
    }

    /// Those that the next step rests on.
    pub fn candidates<R: Record>(&self, state: &State<R>) -> Vec<Candidate> {
        match &self.method {
            Method::Evolution(_) if self.any_space().is_none() => Vec::new(),
            Method::Evolution(strategy) => {
                let candidate = |(number, point)| Candidate {
                    number,
                    point,
                    opposite: None,
                    count: self.count,
                };
                (0..).zip(self.offspring(strategy, state)).map(candidate).collect()
            }
            Method::Race(racing) => self.race_step(*racing, state).candidates(),
            Method::Spsa(spsa) => self.spsa_step(spsa, state).candidates(),
        }
    }

    /// Takes the results of each of those.
    pub fn step<R: Record>(&self, state: &State<R>, counts: Vec<R>) -> Event<R> {
        let next = match &self.method {
            Method::Evolution(strategy) => self.evolve(strategy, state, &counts),
            Method::Race(racing) => return self.race_step(*racing, state).next(counts),
            Method::Spsa(spsa) => self.spsa_step(spsa, state).next(&counts),
        };
        let (parameters, value) = match &self.objective {
            Objective::Settings(space) => (Some(space.values(&next.mean)), None),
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

    pub fn apply<R: Record>(
        &self,
        state: &mut State<R>,
        event: Event<R>,
    ) -> Result<Option<String>, String> {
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
                if racing.apply(race, &outcome, self.space()) {
                    state.gaussian = Gaussian { mean: race.result.clone(), sigma: race.spread() };
                    (state.tuned, state.generations) = (parameters, generation);
                }
            }
            _ => return Err("this generation does not follow the last".into()),
        }
        Ok(None)
    }

    fn spsa_step<'a, R>(&'a self, spsa: &'a Spsa, state: &'a State<R>) -> SpsaStep<'a> {
        let (generation, seed) = (state.generations + 1, self.seed_of_next(state));
        SpsaStep {
            spsa,
            space: self.space(),
            games: self.count,
            theta: &state.gaussian.mean,
            generation,
            seed,
        }
    }

    fn race_step<'a, R>(&'a self, racing: IteratedRacing, state: &'a State<R>) -> RaceStep<'a, R> {
        let (generation, seed) = (state.generations + 1, self.seed_of_next(state));
        let race = state.race.as_ref().expect("it was made with the method");
        RaceStep { racing, space: self.space(), race, generation, seed }
    }

    /// Notes how the points of the next step scored, each against the mean of them all.
    fn observe<R: Record>(&self, state: &mut State<R>, counts: &[R]) {
        let Some(space) = self.any_space() else { return };
        let scores = counts.iter().map(R::mean);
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

    fn apply_generation<R: Record>(
        &self,
        state: &mut State<R>,
        Generation { generation, counts, next, parameters, .. }: Generation<R>,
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
