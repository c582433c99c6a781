//! Job kind `coevolve`: a population of agents that grows by best responses to its own mixture, as in
//! PSRO (Lanctot and others, 2017).
//!
//! ```text
//! for each round:
//!     breed λ candidates, each a member of the mixture and one more pattern
//!     race them against the mixture, by successive halving
//!     add the last one left, and measure it against every member on fresh games
//!     solve the payoff matrix for the new mixture
//! ```

mod assessment;
mod population;
mod report;
mod settings;
mod summary;

use assessment::Assessment;
use population::{Candidate, Member, Population, Race, Setup};
use serde::{Deserialize, Serialize};
use settings::Settings;

use crate::common::config::{Reader, to_table};
use crate::common::{Estimate, Halt, Result, Seed};
use crate::engine::games::GameName;
use crate::engine::patterns::Mutation;
use crate::engine::play::Contestant;
use crate::kinds::shared::{
    Arena, BatchMethod, Budgets, GameRange, Results, Width, needs_of, read_agent, read_rules,
};
use crate::methods::MetaGame;
use crate::methods::stats::Tally;
use crate::runner::Needs;

pub struct Coevolution {
    setup: Setup,
    /// Those of each final match of the assessment.
    assessment_games: u64,
}

#[derive(Serialize, Deserialize)]
pub struct State {
    population: Population,
    /// It is empty between rounds.
    race: Race,
    /// Each round's best response, against the mixture that it was bred for.
    edges: Vec<Estimate>,
    assessment: Option<Assessment>,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Event {
    Round {
        round: usize,
        candidates: Vec<Candidate>,
    },
    /// `counts` are of those that were racing, and of all their games.
    Stage {
        round: usize,
        counts: Vec<Tally>,
        survivors: Vec<usize>,
    },
    /// `counts` are against each earlier member.
    Member {
        round: usize,
        counts: Vec<Tally>,
        edge: Estimate,
        mixture: Vec<f64>,
    },
    #[serde(untagged)]
    Assessment(assessment::Event),
}

impl State {
    /// From 1. Round r adds member r.
    fn round(&self) -> usize {
        self.population.members.len()
    }
}

impl BatchMethod for Coevolution {
    type Event = Event;
    type State = State;

    const NAME: &str = "coevolve";
    const TABLES: &[&str] = &["game", "agent", "coevolve"];
    const BUDGETS: &[&str] = &["max_rounds", "max_games", "max_time", "validation_games"];
    const ITERATIONS: (&str, u64) = ("rounds", 8);

    fn read(job: &mut Reader, seed: u64, confidence: f64) -> Result<(Self, State)> {
        let rules = read_rules(job)?;
        let first = read_agent(job, "agent", rules)?;
        job.require(
            "agent.mixture",
            first.mixture.is_empty(),
            "a population must start from one agent",
        )?;
        let width = Width::read(job, [&Contestant::BuiltIn(first.clone()); 2])?;
        // Every stage of the halving but the first has λ/2 times `first_look` games.
        let (more_candidates, more_games) = width.factors(16 / 2 * 64);
        let defaults = Settings {
            lambda: 16 * more_candidates,
            first_look: 64 * more_games,
            matrix_games: width.games.max(256),
            mutation: Mutation::for_game(rules.game),
        };
        let other_keys = [&Budgets::keys("max_rounds")[..], &["random_moves"]].concat();
        let settings: Settings = job.section("coevolve", to_table(&defaults), &other_keys)?;
        let arena = Arena::read(job, Self::NAME, seed, rules, &first)?;
        job.check("coevolve", settings.check())?;
        let population =
            Population { members: vec![Member::default()], meta_game: MetaGame::new() };
        let state =
            State { population, race: Race::default(), edges: Vec::new(), assessment: None };
        let assessment_games = job.get("coevolve.validation_games")?.unwrap_or_default();
        let setup = Setup { settings, arena, confidence, first };
        Ok((Self { setup, assessment_games }, state))
    }

    fn game(&self) -> Option<GameName> {
        Some(self.setup.arena.rules.game)
    }

    fn needs(&self) -> Needs {
        needs_of([&Contestant::BuiltIn(self.setup.first.clone())])
    }

    fn iterations(&self, state: &State) -> u64 {
        state.edges.len() as u64
    }

    fn games_in(&self, rounds: u64) -> Option<u64> {
        let Settings { lambda, matrix_games, .. } = self.setup.settings;
        let race = self.setup.halving().games_from(lambda as u64, 0);
        let matrix = (rounds.saturating_mul(rounds + 1) / 2).saturating_mul(matrix_games);
        Some(rounds.saturating_mul(race).saturating_add(matrix))
    }

    fn batch(&self, state @ State { population, race, .. }: &State) -> Vec<GameRange> {
        let (setup, round) = (&self.setup, state.round());
        let games = |series, count, name, candidate, member| {
            let players =
                [(name, setup.candidate(population, candidate)), setup.member(population, member)];
            setup.arena.games(series, count, players)
        };
        if let [(winner, _)] = &race.racing[..] {
            let count = setup.settings.matrix_games;
            let against = |member| {
                games(
                    format!("m{round}m{member}"),
                    count,
                    format!("member {round}"),
                    winner,
                    member,
                )
            };
            return (0..round).map(against).collect();
        }
        // Every candidate meets the same opponents, each in proportion to its weight.
        let opponents =
            population.meta_game.apportion(setup.halving().games_of_stage(race.stages) / 2);
        let meetings = race
            .racing
            .iter()
            .flat_map(|(candidate, _)| opponents.iter().map(move |opponent| (candidate, opponent)));
        let games = meetings.map(|(candidate, &(member, pairs))| {
            let series = format!("r{round}s{}c{}m{member}", race.stages + 1, candidate.number);
            games(
                series,
                2 * pairs,
                format!("round {round} candidate {}", candidate.number),
                candidate,
                member,
            )
        });
        games.collect()
    }

    fn step(&self, state: &State, batch: &[GameRange], results: &Results, halt: &Halt) -> Event {
        let (setup, population, round) = (&self.setup, &state.population, state.round());
        let counts = Vec::from_iter(batch.iter().map(|range| results.pairs(range)));
        match (&state.assessment, state.race.racing.len()) {
            (Some(assessment), _) => {
                Event::Assessment(assessment.step(setup, population, &counts, halt))
            }
            (_, 0) => {
                let seed = Seed::new(setup.arena.seed).named("round").child(round as u64);
                Event::Round { round, candidates: setup.breed(population, seed, halt) }
            }
            (_, 1) => Event::Member {
                round,
                edge: Estimate::of_mixture(
                    population.meta_game.mixture.iter().copied().zip(counts.clone()),
                    setup.confidence,
                ),
                mixture: population.meta_game.mixture_with(&counts),
                counts,
            },
            _ => {
                let (counts, survivors) = state.race.halve(&counts);
                Event::Stage { round, counts, survivors }
            }
        }
    }

    fn apply(&self, state: &mut State, step: Event) -> Result<Option<String>, String> {
        const ASTRAY: &str = "this step does not follow from the lines before it";
        let (members, racing) = (state.round(), state.race.racing.len());
        let State { population, race, edges, assessment } = state;
        match step {
            Event::Round { round, candidates }
                if (round, racing) == (members, 0)
                    && candidates.iter().all(|one| one.parent < members) =>
            {
                *race = Race::of(candidates);
            }
            Event::Stage { round, counts, survivors }
                if (round, counts.len()) == (members, racing) =>
            {
                race.advance(counts, &survivors);
            }
            Event::Member { round, counts, edge, mixture }
                if [round, counts.len(), mixture.len(), racing]
                    == [members, members, members + 1, 1] =>
            {
                let (winner, _) = race.racing.remove(0);
                let patterns = population.members[winner.parent]
                    .patterns
                    .iter()
                    .cloned()
                    .chain(winner.pattern)
                    .collect();
                population.members.push(Member { parent: Some(winner.parent), patterns });
                population.meta_game.add(counts, mixture);
                let news =
                    format!("round {round}: the best response scores {edge} against the mixture");
                edges.push(edge);
                return Ok(Some(news));
            }
            Event::Assessment(event) => {
                assessment
                    .as_mut()
                    .ok_or(ASTRAY)?
                    .apply(population, event)
                    .then_some(())
                    .ok_or(ASTRAY)?;
            }
            _ => return Err(ASTRAY.into()),
        }
        Ok(None)
    }

    fn validation(&self, State { population, .. }: &State) -> Option<GameRange> {
        let players = [population.meta_game.heaviest(), 0]
            .map(|member| self.setup.member(population, member));
        Some(self.setup.arena.games(String::new(), 0, players))
    }

    fn assess(&self, state: &mut State, round: Option<u64>) {
        state.assessment = round.map(|round| Assessment::new(round, self.assessment_games));
    }

    fn assessment(&self, state: &State) -> Option<Vec<GameRange>> {
        state.assessment.as_ref()?.batch(&self.setup, &state.population)
    }

    fn games_to_assess(&self, State { population, assessment, .. }: &State) -> u64 {
        let planned = Assessment::new(0, self.assessment_games);
        assessment.as_ref().unwrap_or(&planned).games_left(&self.setup, population)
    }
}
