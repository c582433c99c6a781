//! The candidates of a race: those that are carried over, and new ones from the breeder or the user's mutator.

use super::Campaign;
use super::candidate::Candidate;
use super::events::Event;
use super::population::Population;
use super::subject::Subject;
use super::variants::Mutants;
use crate::common::{Halt, Result, Seed};
use crate::engine::patterns::Breeder;
use crate::methods::racing::Race;

impl Campaign {
    pub(super) fn next_generation(&self, halt: &Halt) -> Result<Event> {
        let generation = self.state.race.generation + 1;
        let Mutants { candidates, failures } = match self.state.population.reserve.front() {
            Some(bred) => Mutants { candidates: bred.clone(), failures: Vec::new() },
            None => self.breed(generation, &self.state.population, &self.state.race, halt)?,
        };
        Ok(Event::Generation {
            generation,
            candidates,
            bar: self.bar(1),
            mutator_failures: failures,
        })
    }

    /// Only patterns are bred ahead. They cost little, and a call of the user's mutator may cost much.
    pub(super) fn wants_a_reserve(&self) -> bool {
        self.look_ahead.wants_a_generation
            && self.settings.screen.is_none()
            && self.variants().is_none()
    }

    /// The first generation that is not bred yet, should every one before it accept nothing.
    pub(super) fn next_reserve(&self, halt: &Halt) -> Result<Event> {
        let population = &self.state.population;
        let generation = self.state.race.generation + 1 + population.reserve.len() as u64;
        let bred =
            self.breed(generation, &population.after_rejecting_all(), &Race::default(), halt)?;
        Ok(Event::Reserve { generation, candidates: bred.candidates })
    }

    fn breed(
        &self,
        generation: u64,
        population: &Population,
        last: &Race,
        halt: &Halt,
    ) -> Result<Mutants> {
        let seed = Seed::new(self.seed).named("generation").child(generation);
        let mut candidates = population.carried(last, &self.settings);
        let wanted = if self.settings.random_candidates {
            self.settings.racing.lambda - candidates.len()
        } else {
            0
        };
        let known = candidates.iter().chain(population.tried());
        let new = match &self.subject {
            Subject::Engine(variants) => {
                variants.mutate(self.text(variants), &Vec::from_iter(known), wanted, seed, halt)?
            }
            &Subject::Agent(ref first, rules) => {
                let mut known: Vec<_> = known.filter_map(Candidate::pattern).cloned().collect();
                known.extend(self.baseline().patterns);
                let (mutation, policy) = (&self.settings.mutation, first.settings.policy);
                let breeder =
                    Breeder { mutation, rules, policy, seed, parents: &[], known: &known, wanted };
                let patterns = if wanted > 0 { breeder.breed(halt) } else { Vec::new() };
                Mutants {
                    candidates: patterns.into_iter().map(Candidate::Pattern).collect(),
                    failures: Vec::new(),
                }
            }
        };
        candidates.extend(new.candidates);
        Ok(Mutants { candidates, ..new })
    }
}
