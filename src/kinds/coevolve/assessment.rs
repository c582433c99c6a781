//! What follows a coevolution: the mixture is validated, and fresh best responses try to exploit it and its heaviest member.
//!
//! ```text
//! breed λ new candidates, and add every member as it is
//! for each target, race them against it by successive halving
//! play each winner against its target, and the mixture against member 0, on fresh games
//! ```

use serde::{Deserialize, Serialize};

use super::population::{Candidate, Population, Race, Setup};
use crate::common::{Estimate, Halt, Seed};
use crate::engine::patterns::Pattern;
use crate::engine::play::Contestant;
use crate::kinds::shared::GameRange;
use crate::methods::stats::Tally;

#[derive(Serialize, Deserialize)]
pub struct Assessment {
    /// That of the validation that it follows.
    round: u64,
    /// Of each final match.
    games: u64,
    /// One for each target, once there are candidates.
    races: Vec<Race>,
    pub findings: Option<Findings>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Findings {
    pub mixture_validation: Measured,
    pub exploitability: Exploitability,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Exploitability {
    pub mixture: Response,
    pub agent: Response,
}

/// A best response, and its score against its target.
#[derive(Clone, Serialize, Deserialize)]
pub struct Response {
    parent: usize,
    pattern: Option<Pattern>,
    #[serde(flatten)]
    pub measured: Measured,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Measured {
    pub games: u64,
    #[serde(flatten)]
    pub estimate: Estimate,
    counts: Tally,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Event {
    Responses {
        candidates: Vec<Candidate>,
    },
    /// Each list has an item for each target.
    ResponseStage {
        counts: Vec<Vec<Tally>>,
        survivors: Vec<Vec<usize>>,
    },
    Assessment(Box<Findings>),
}

/// A mixture of one member is that member.
fn target_count(population: &Population) -> usize {
    population.meta_game.mixture.iter().filter(|weight| **weight > 0.0).count().min(2)
}

impl Assessment {
    pub fn new(round: u64, games: u64) -> Self {
        Self { round, games, races: Vec::new(), findings: None }
    }

    fn has_winners(&self) -> bool {
        self.races.first().is_some_and(|race| race.racing.len() == 1)
    }

    pub fn games_left(&self, setup: &Setup, population: &Population) -> u64 {
        let all = (setup.settings.lambda + population.members.len()) as u64;
        let (racing, stages) =
            self.races.first().map_or((all, 0), |race| (race.racing.len() as u64, race.stages));
        let each = setup.halving().games_from(racing, stages) + self.games;
        if self.findings.is_some() {
            0
        } else {
            target_count(population) as u64 * each + self.games
        }
    }

    /// `None` once it is over.
    pub fn batch(&self, setup: &Setup, population: &Population) -> Option<Vec<GameRange>> {
        let mixture = ("mixture".to_owned(), Contestant::BuiltIn(setup.mixture(population)));
        let targets = [mixture.clone(), setup.member(population, population.meta_game.heaviest())];
        let mut batch = Vec::new();
        for (place, (race, target)) in self.races.iter().zip(targets).enumerate() {
            let games = if self.has_winners() {
                self.games
            } else {
                setup.halving().games_of_stage(race.stages)
            };
            batch.extend(race.racing.iter().map(|(candidate, _)| {
                let series =
                    format!("x{}t{place}s{}c{}", self.round, race.stages + 1, candidate.number);
                let response = (
                    format!("response {}", candidate.number),
                    setup.candidate(population, candidate),
                );
                setup.arena.games(series, games, [response, target.clone()])
            }));
        }
        let validation = setup.arena.games(
            format!("x{}m0", self.round),
            self.games,
            [mixture, setup.member(population, 0)],
        );
        batch.extend(self.has_winners().then_some(validation));
        self.findings.is_none().then_some(batch)
    }

    /// `counts` are those of the batch.
    pub fn step(
        &self,
        setup: &Setup,
        population: &Population,
        counts: &[Tally],
        halt: &Halt,
    ) -> Event {
        if self.races.is_empty() {
            let seed = Seed::new(setup.arena.seed).named("responses").child(self.round);
            let mut candidates = setup.breed(population, seed, halt);
            let members = (0..population.members.len()).zip(candidates.len()..);
            candidates.extend(members.map(|(parent, number)| Candidate {
                number,
                parent,
                pattern: None,
            }));
            return Event::Responses { candidates };
        } else if !self.has_winners() {
            let races = self.races.iter().zip(counts.chunks(counts.len() / self.races.len()));
            let (counts, survivors) = races.map(|(race, new)| race.halve(new)).unzip();
            return Event::ResponseStage { counts, survivors };
        }
        let measured = |counts| Measured {
            games: self.games,
            estimate: Estimate::of_pairs(counts, setup.confidence),
            counts,
        };
        let [mixture, agent] = [0, self.races.len() - 1].map(|target| {
            let Candidate { parent, pattern, .. } = self.races[target].racing[0].0.clone();
            Response { parent, pattern, measured: measured(counts[target]) }
        });
        let mixture_validation = measured(counts[self.races.len()]);
        Event::Assessment(Box::new(Findings {
            mixture_validation,
            exploitability: Exploitability { mixture, agent },
        }))
    }

    /// Returns false if the event does not follow.
    pub fn apply(&mut self, population: &Population, event: Event) -> bool {
        let is_known = |candidate: &Candidate| candidate.parent < population.members.len();
        match event {
            Event::Responses { candidates }
                if self.races.is_empty() && candidates.iter().all(is_known) =>
            {
                self.races = vec![Race::of(candidates); target_count(population)];
            }
            Event::ResponseStage { counts, survivors }
                if [counts.len(), survivors.len()] == [self.races.len(); 2] =>
            {
                for ((race, counts), survivors) in self.races.iter_mut().zip(counts).zip(survivors)
                {
                    race.advance(counts, &survivors);
                }
            }
            Event::Assessment(findings) if self.has_winners() => self.findings = Some(*findings),
            _ => return false,
        }
        self.races
            .iter()
            .all(|race| !race.racing.is_empty() && race.racing.len() == self.races[0].racing.len())
    }
}
