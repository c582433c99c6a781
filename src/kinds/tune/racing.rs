//! Tuning by iterated racing. A generation is one of its iterations.

use super::candidate::Candidate;
use super::events::Event;
use super::space::Space;
use crate::common::Seed;
use crate::methods::iterated_racing::{Configuration, IteratedRacing, RaceState};
use crate::methods::stats::Record;

/// The next step of a generation.
pub struct RaceStep<'a, R> {
    pub racing: IteratedRacing,
    pub space: &'a Space,
    pub race: &'a RaceState<R>,
    /// From 1.
    pub generation: u64,
    pub seed: Seed,
}

impl<R: Record> RaceStep<'_, R> {
    pub fn candidates(&self) -> Vec<Candidate> {
        let count = self.racing.games_of_stage(self.race);
        let candidate = |Configuration { number, point, .. }| Candidate {
            number,
            point,
            opposite: None,
            count,
        };
        self.race.racing.iter().cloned().map(candidate).collect()
    }

    pub fn next(&self, counts: Vec<R>) -> Event<R> {
        let &Self { racing, space, race, generation, seed } = self;
        if race.racing.is_empty() {
            return Event::Draw { generation, draw: racing.draw(race, space, seed) };
        }
        let (outcome, mut after) = (racing.judge(race, counts), race.clone());
        let parameters =
            racing.apply(&mut after, &outcome, space).then(|| space.values(&after.result));
        Event::Stage { generation, stage: after.stages, outcome, parameters }
    }
}
