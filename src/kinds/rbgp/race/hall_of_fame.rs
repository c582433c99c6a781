//! The games that a candidate plays against earlier baselines.

use super::Racer;
use crate::kinds::rbgp::events::Event;
use crate::kinds::rbgp::search::Search;
use crate::kinds::rbgp::series::SeriesId;
use crate::kinds::shared::GameRange;
use crate::methods::racing::{HallOfFame, HallOfFameTest, HallScore, Look, Verdict};

impl Racer<'_> {
    /// The baselines that the next candidate to beat the latest has yet to play.
    fn hall(&self) -> impl Iterator<Item = usize> {
        let is_due =
            self.campaign.settings.hall_of_fame_games > 0 && self.population.hall.test.is_none();
        HallOfFame::members(self.campaign.steps()).filter(move |_| is_due)
    }

    pub(super) fn hall_size(&self) -> u64 {
        self.hall().count() as u64 * self.campaign.settings.hall_of_fame_games
    }

    /// The next look, if it would accept a candidate that has yet to play the hall of fame.
    pub(super) fn winner(&self) -> Option<Look> {
        self.hall().next()?;
        self.campaign.next_look().filter(|look| look.verdict == Verdict::Accepted)
    }

    pub(super) fn hall_games(&self, generation: u64, candidate: usize) -> Vec<GameRange> {
        let campaign = self.campaign;
        let against = |baseline| {
            let sides = [self.challenger(generation, candidate), campaign.racer(baseline, None)];
            let series = SeriesId::Hall { baseline, generation, candidate };
            let games =
                campaign.games_between(series, 0..campaign.settings.hall_of_fame_games, sides);
            let name = format!("generation {generation} candidate {candidate}");
            GameRange { games, names: [name, format!("baseline {baseline}")] }
        };
        self.hall().map(against).collect()
    }

    /// A look that would accept waits for the test, and discards a candidate that fails it.
    pub(super) fn past_the_hall(&self, look: Look) -> Option<Event> {
        Some(match &self.population.hall.test {
            None if look.verdict == Verdict::Accepted && self.hall_size() > 0 => {
                Event::HallOfFame(self.test(look.generation, look.candidate)?)
            }
            Some(test) if !test.passed => Event::Look(Look { verdict: Verdict::Discarded, ..look }),
            _ => Event::Look(look),
        })
    }

    /// Once all its games are in.
    fn test(&self, generation: u64, candidate: usize) -> Option<HallOfFameTest> {
        let games = self.campaign.settings.hall_of_fame_games;
        let score = |baseline| {
            let series = SeriesId::Hall { baseline, generation, candidate };
            let counts = self.campaign.complete(series, games)?.pairs(games);
            Some(HallScore {
                baseline,
                counts,
                least: self.population.hall.least(baseline, counts),
            })
        };
        let scores: Vec<_> = self.hall().map(score).collect::<Option<_>>()?;
        let passed = scores.iter().all(|score| score.counts.mean() >= score.least);
        Some(HallOfFameTest { generation, candidate, games: self.hall_size(), scores, passed })
    }
}
