//! The members of a population, and the agents that they stand for.

use serde::{Deserialize, Serialize};

use super::settings::Settings;
use crate::common::{Halt, Seed};
use crate::engine::patterns::{Breeder, Pattern};
use crate::engine::play::{self, Agent, Contestant};
use crate::kinds::shared::Arena;
use crate::methods::stats::Tally;
use crate::methods::{Halving, MetaGame};

#[derive(Serialize, Deserialize)]
pub struct Population {
    /// The first is the starting agent.
    pub members: Vec<Member>,
    pub meta_game: MetaGame,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Member {
    pub parent: Option<usize>,
    /// Beyond the starting agent's.
    pub patterns: Vec<Pattern>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Candidate {
    pub number: usize,
    pub parent: usize,
    /// With none, it is its parent.
    pub pattern: Option<Pattern>,
}

/// The candidates that are still in a race, with their pairs so far.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Race {
    pub racing: Vec<(Candidate, Tally)>,
    pub stages: u32,
}

/// What the job says of the agents.
pub struct Setup {
    pub settings: Settings,
    pub arena: Arena,
    pub confidence: f64,
    pub first: Agent,
}

impl Race {
    pub fn of(candidates: Vec<Candidate>) -> Self {
        Self {
            racing: candidates.into_iter().map(|candidate| (candidate, Tally::default())).collect(),
            stages: 0,
        }
    }

    /// From the new pairs of each candidate in turn: all their pairs, and the numbers of the better half.
    pub fn halve(&self, new: &[Tally]) -> (Vec<Tally>, Vec<usize>) {
        let totals = self.racing.iter().zip(new.chunks(new.len() / self.racing.len()));
        let counts: Vec<_> =
            totals.map(|((_, before), new)| new.iter().chain([before]).copied().sum()).collect();
        let survivors = Halving::survivors(&counts)
            .into_iter()
            .map(|place| self.racing[place].0.number)
            .collect();
        (counts, survivors)
    }

    pub fn advance(&mut self, counts: Vec<Tally>, survivors: &[usize]) {
        self.racing.iter_mut().zip(counts).for_each(|((_, total), counts)| *total = counts);
        self.racing.retain(|(candidate, _)| survivors.contains(&candidate.number));
        self.stages += 1;
    }
}

impl Setup {
    pub fn agent(&self, patterns: impl IntoIterator<Item = Pattern>) -> Agent {
        let mut agent = self.first.clone();
        agent.patterns.extend(patterns);
        agent
    }

    pub fn member(&self, population: &Population, member: usize) -> (String, Contestant) {
        let agent = self.agent(population.members[member].patterns.clone());
        (format!("member {member}"), Contestant::BuiltIn(agent))
    }

    pub fn candidate(&self, population: &Population, candidate: &Candidate) -> Contestant {
        let patterns =
            population.members[candidate.parent].patterns.iter().chain(&candidate.pattern);
        Contestant::BuiltIn(self.agent(patterns.cloned()))
    }

    /// The agent that plays each game as one member, drawn by the equilibrium.
    pub fn mixture(&self, Population { members, meta_game }: &Population) -> Agent {
        let weighed = meta_game.mixture.iter().zip(members).filter(|(weight, _)| **weight > 0.0);
        let mut agent = self.first.clone();
        agent.mixture = weighed
            .map(|(&weight, member)| play::Member { weight, patterns: member.patterns.clone() })
            .collect();
        agent
    }

    /// One has no pattern only where the board has no new one to offer.
    pub fn breed(&self, population: &Population, seed: Seed, halt: &Halt) -> Vec<Candidate> {
        let Self { settings, arena, .. } = self;
        let parents = population.meta_game.apportion(settings.lambda as u64);
        let members = parents.iter().flat_map(|&(parent, _)| &population.members[parent].patterns);
        let known: Vec<_> = members.chain(&self.first.patterns).cloned().collect();
        let breeder = Breeder {
            mutation: &settings.mutation,
            rules: arena.rules,
            seed,
            policy: self.first.settings.policy,
            parents: &[],
            known: &known,
            wanted: settings.lambda,
        };
        let mut patterns: Vec<_> = breeder.breed(halt).into_iter().map(Some).collect();
        patterns.resize(patterns.len().max(1), None);
        let parents = parents
            .into_iter()
            .flat_map(|(parent, count)| std::iter::repeat_n(parent, count as usize));
        let candidates = parents.zip(patterns).enumerate();
        candidates
            .map(|(number, (parent, pattern))| Candidate { number, parent, pattern })
            .collect()
    }

    pub fn halving(&self) -> Halving {
        Halving { first_games: self.settings.first_look }
    }
}
