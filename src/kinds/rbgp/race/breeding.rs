//! The candidates of a race: those that are carried over, and new ones from the breeder or the user's mutator.

use super::{Population, Racer};
use crate::common::{Halt, Result, Seed};
use crate::engine::patterns::Breeder;
use crate::kinds::rbgp::campaign::Subject;
use crate::kinds::rbgp::candidate::Candidate;
use crate::kinds::rbgp::events::Event;
use crate::kinds::rbgp::variants::Mutants;
use crate::methods::racing::{Race, bar};

impl Racer<'_> {
    /// That of the random candidates of the generation that comes this far after the current one.
    pub(super) fn bar(&self, ahead: usize) -> Option<f64> {
        let settings = &self.campaign.settings;
        let gain = settings.target_gain.filter(|_| settings.random_candidates)?;
        Some(bar(self.population.failures_before(ahead), gain))
    }

    pub(super) fn next_generation(&self, halt: &Halt) -> Result<Event> {
        let last = &self.campaign.state.race;
        let generation = last.generation + 1;
        let Mutants { candidates, failures } = match self.population.reserve.front() {
            Some(bred) => Mutants { candidates: bred.clone(), failures: Vec::new() },
            None => self.breed(generation, self.population, last, halt)?,
        };
        let bar = self.bar(1);
        Ok(Event::Generation { generation, candidates, bar, mutator_failures: failures })
    }

    /// The first generation that is not bred yet, should every one before it accept nothing.
    pub(super) fn next_reserve(&self, halt: &Halt) -> Result<Event> {
        let generation = self.population.first_unbred(&self.campaign.state.race);
        let after = self.population.after_rejecting_all();
        let bred = self.breed(generation, &after, &Race::default(), halt)?;
        Ok(Event::Reserve { generation, candidates: bred.candidates })
    }

    fn breed(
        &self,
        generation: u64,
        population: &Population,
        last: &Race,
        halt: &Halt,
    ) -> Result<Mutants> {
        let (campaign, settings) = (self.campaign, &self.campaign.settings);
        let seed = Seed::new(campaign.seed).named("generation").child(generation);
        let mut candidates = population.carried(last, settings);
        let wanted =
            if settings.random_candidates { settings.racing.lambda - candidates.len() } else { 0 };
        let known = candidates.iter().chain(&population.tried);
        let new = match &campaign.subject {
            Subject::Engine(variants, _) => variants.mutate(
                campaign.text(variants),
                &Vec::from_iter(known),
                wanted,
                seed,
                halt,
            )?,
            &Subject::Agent(ref first, rules) => {
                let mut known: Vec<_> = known.filter_map(Candidate::pattern).cloned().collect();
                known.extend(campaign.baseline().patterns);
                let (mutation, policy) = (&settings.mutation, first.settings.policy);
                let breeder =
                    Breeder { mutation, rules, policy, seed, parents: &[], known: &known, wanted };
                let patterns = if wanted > 0 { breeder.breed(halt) } else { Vec::new() };
                let candidates = patterns.into_iter().map(Candidate::Pattern).collect();
                Mutants { candidates, failures: Vec::new() }
            }
        };
        candidates.extend(new.candidates);
        Ok(Mutants { candidates, ..new })
    }
}
