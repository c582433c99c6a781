//! The validation at equal CPU time. It rests on the times that these machines took, so it decides nothing.

use super::Miner;
use super::events::{EqualTime, Terms};
use crate::common::Estimate;
use crate::engine::play::Contestant;
use crate::engine::search::mcts::{Budget, MAX_VISITS};
use crate::kinds::rbgp::events::Event;
use crate::kinds::rbgp::series::SeriesId;
use crate::kinds::shared::{GameRange, Lifecycle, Optimizer};

impl Miner<'_> {
    /// That of the latest validation, once it is measured.
    pub fn equal_time(&self) -> Option<&EqualTime> {
        self.mine
            .equal_time
            .as_ref()
            .filter(|result| Some(result.terms.round) == self.mine.validated)
    }

    pub fn is_assessing(&self) -> bool {
        self.mine.validated.is_some() && self.mine.accepted.is_some() && self.equal_time().is_none()
    }

    fn terms(&self) -> Option<Terms> {
        self.mine.terms.filter(|terms| Some(terms.round) == self.mine.validated)
    }

    pub(super) fn equal_time_games(&self) -> Option<GameRange> {
        let (Terms { round, playouts }, campaign) = (self.terms()?, self.campaign);
        let players = [
            campaign.baseline().with_budget(Budget::Playouts(playouts)),
            campaign.first_agent().0.clone(),
        ];
        let numbers = 0..campaign.settings.budgets.validation_games;
        let games = campaign.games_between(
            SeriesId::EqualTime { round },
            numbers,
            players.map(Contestant::BuiltIn),
        );
        Some(GameRange { games, names: ["evolved at equal time", "baseline 0"].map(String::from) })
    }

    /// The terms, and then the result if its games are in.
    pub(super) fn equal_time_step(&self) -> Option<Event> {
        let (campaign, round) = (self.campaign, self.mine.validated?);
        let Some(terms) = self.terms() else {
            let (first, rules) = campaign.first_agent();
            let playouts =
                match campaign.series(&Lifecycle::series(round, Some(0))).cpu_microseconds {
                    // The games are forgotten if the players have changed since.
                    [0, _] | [_, 0] => campaign.baseline().charged(first, rules.game).playouts()?,
                    [own, other] => {
                        (f64::from(first.playouts()?) * other as f64 / own as f64).round() as u32
                    }
                };
            return Some(Event::EqualTimeTerms(Terms {
                round,
                playouts: playouts.clamp(1, MAX_VISITS),
            }));
        };
        let (games, confidence) =
            (campaign.settings.budgets.validation_games, campaign.settings.budgets.confidence);
        let series = campaign.complete(SeriesId::EqualTime { round }, games)?;
        let (counts, cpu_seconds) =
            (series.pairs(games), series.cpu_microseconds.map(|time| time as f64 / 1e6));
        let estimate = Estimate::of_pairs(counts, confidence);
        Some(Event::EqualTime(EqualTime { terms, games, estimate, counts, cpu_seconds }))
    }
}
