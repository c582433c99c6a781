//! What a match reports.

use serde::Serialize;

use super::sprt::SprtState;
use super::{Match, Pairing};
use crate::common::Estimate;
use crate::engine::play::{Contestant, Effort};
use crate::kinds::shared::{Lifecycle, Summarize};
use crate::methods::stats::{BradleyTerry, Encounter, Tally, elo};
use crate::reports::pages::Spread;
use crate::runner::{Bounds, Progress};

#[derive(Serialize)]
pub struct Summary {
    pub forfeits: usize,
    pub repeated_games: u64,
    pub disputed_games: usize,
    pub players: Vec<PlayerRow>,
    pub pairings: Vec<PairingRow>,
    pub ratings: Vec<Rating>,
    #[serde(skip_serializing_if = "Option::is_none")]
    anchor: Option<String>,
    pub sprt: Option<SprtState>,
}

#[derive(Serialize)]
pub struct PlayerRow {
    pub name: String,
    pub games: u64,
    pub forfeits: usize,
    pub cpu_seconds: f64,
    pub seconds_per_move: f64,
    pub playouts_per_move: f64,
    merges_per_move: f64,
    #[serde(flatten)]
    pub score: RatedScore,
}

#[derive(Serialize)]
pub struct PairingRow {
    pub players: [String; 2],
    pub games: u64,
    counts: Tally,
    #[serde(flatten)]
    pub score: RatedScore,
}

#[derive(Serialize)]
pub struct Rating {
    pub name: String,
    pub elo: f64,
    pub low: f64,
    pub high: f64,
    confidence: f64,
    method: String,
}

impl Rating {
    pub fn spread(&self) -> Spread {
        [self.elo, self.low, self.high].into()
    }
}

/// A score, and the Elo that it implies.
#[derive(Serialize)]
pub struct RatedScore {
    #[serde(flatten)]
    pub estimate: Estimate,
    elo: f64,
    elo_low: f64,
    elo_high: f64,
}

impl From<Estimate> for RatedScore {
    fn from(estimate: Estimate) -> Self {
        let [elo, elo_low, elo_high] = [estimate.score, estimate.low, estimate.high].map(elo);
        Self { estimate, elo, elo_low, elo_high }
    }
}

impl Summarize for Match {
    type Summary = Summary;

    fn stop_reason(&self) -> Option<&'static str> {
        let is_complete = |pairing| self.counted(pairing) >= self.settings.games;
        if self.state.is_decided {
            Some("sprt")
        } else {
            self.state.pairings.iter().all(is_complete).then_some("games")
        }
    }

    fn progress(&self) -> Progress {
        let state = match &self.state.sprt {
            Some(status) => status.text(),
            None if totals(self)[0].pairs.samples() == 0 => "no score yet".into(),
            None => {
                format!("{} scores {:.1}%", self.names[0], 100.0 * totals(self)[0].pairs.mean())
            }
        };
        Progress {
            games: self.state.pairings.iter().map(|pairing| self.counted(pairing)).sum(),
            most_games: Some(self.settings.games * self.state.pairings.len() as u64),
            most_time: None,
            state,
        }
    }

    fn summary(&self, _: &Lifecycle) -> Summary {
        let players = self.names.iter().zip(totals(self)).map(
            |(name, Totals { pairs, effort, forfeits })| {
                let a_move = |total: u64| total as f64 / effort.searches.max(1) as f64;
                PlayerRow {
                    name: name.clone(),
                    games: 2 * pairs.samples(),
                    forfeits,
                    cpu_seconds: effort.cpu_microseconds as f64 / 1e6,
                    seconds_per_move: a_move(effort.microseconds) / 1e6,
                    playouts_per_move: a_move(effort.playouts),
                    merges_per_move: a_move(effort.merges),
                    score: estimate(self, pairs).into(),
                }
            },
        );
        let pairings = self.state.pairings.iter().map(|pairing| {
            let (players, counts) =
                (pairing.players.map(|player| self.names[player].clone()), self.pairs(pairing));
            PairingRow {
                players,
                games: 2 * counts.samples(),
                counts,
                score: estimate(self, counts).into(),
            }
        });
        let method = if is_rated_by_score(self) {
            estimate(self, Tally::default()).method
        } else {
            "bradley-terry-sandwich".into()
        };
        let ratings = self.names.iter().zip(ratings(self)).map(|(name, [elo, low, high])| Rating {
            name: name.clone(),
            elo,
            low,
            high,
            confidence: self.settings.confidence,
            method: method.clone(),
        });
        Summary {
            forfeits: totals(self).iter().map(|total| total.forfeits).sum(),
            repeated_games: self.state.repeats.count(),
            disputed_games: disputes(self),
            players: players.collect(),
            pairings: pairings.collect(),
            ratings: ratings.collect(),
            anchor: self.settings.anchor.clone(),
            sprt: self.state.sprt.clone(),
        }
    }

    fn conclusion(&self, _: &Lifecycle) -> String {
        let pairing = |pairing: &Pairing| {
            let estimate = estimate(self, self.pairs(pairing));
            let [rating, interval] =
                elo_text([estimate.score, estimate.low, estimate.high].map(elo));
            let ([first, second], games) =
                (pairing.players.map(|player| &self.names[player]), self.counted(pairing));
            // Among more players, the ratings are the one estimate of each difference.
            let elo = (self.names.len() == 2).then(|| format!(": Elo {rating} ({interval})"));
            format!(
                "{first} scores {estimate} against {second} in {games} games{}",
                elo.unwrap_or_default()
            )
        };
        let mut lines: Vec<_> = self.state.pairings.iter().map(pairing).collect();
        lines.extend(self.state.sprt.iter().map(|status| {
            let verdict = status
                .accepted
                .as_ref()
                .map_or("is undecided".to_owned(), |hypothesis| format!("accepts {hypothesis}"));
            format!("the SPRT {verdict}: {}", status.text())
        }));

        let width = self.names.iter().map(|name| name.chars().count()).fold(6, usize::max);
        lines.push(format!(
            "\n{:width$}    Elo        interval   score  forfeits  CPU seconds",
            "player"
        ));
        let mut rows: Vec<_> = self.names.iter().zip(ratings(self)).zip(totals(self)).collect();
        rows.sort_by(|((_, a), _), ((_, b), _)| Spread::from(*a).rank((*b).into()));
        lines
            .extend(rows.into_iter().map(|((name, rating), Totals { pairs, effort, forfeits })| {
            let (score, cpu) = (100.0 * pairs.mean(), effort.cpu_microseconds as f64 / 1e6);
            let [rating, interval] = elo_text(rating);
            format!(
                "{name:width$}  {rating:>5}  {interval:>14}  {score:5.1}%  {forfeits:8}  {cpu:11.1}"
            )
        }));
        lines.join("\n")
    }

    fn warnings(&self) -> Vec<String> {
        let forfeits = self.names.iter().zip(totals(self)).filter(|(_, total)| total.forfeits > 0);
        let forfeits = forfeits.map(|(name, total)| {
        format!(
            "{name} forfeited {} games, which count as losses; see forfeits/ in the run directory",
            total.forfeits
        )
    });
        let has_more = |pairing: &Pairing| pairing.results.in_order() > self.settings.games;
        let is_cut = self.state.sprt.is_none() && self.state.pairings.iter().any(has_more);
        let cut = is_cut.then(|| {
            "the log has more games than match.games, and those past it do not count".to_owned()
        });
        let emulated = self.names.iter().zip(&self.players).filter(
            |(_, player)| matches!(player, Contestant::BuiltIn(agent) if agent.spread.emulate),
        );
        let emulated =
            emulated.map(|(name, _)| format!("the workers of {name} are emulated on one core"));
        cut.into_iter().chain(forfeits).chain(emulated).collect()
    }

    fn bounds(&self, _: &Lifecycle) -> Vec<Bounds> {
        let bounds = |pairing: &Pairing| Bounds {
            name: pairing.players.map(|player| self.names[player].as_str()).join(" against "),
            games: self.counted(pairing),
            estimate: estimate(self, self.pairs(pairing)),
        };
        self.state.pairings.iter().map(bounds).collect()
    }

    fn files(&self) -> Vec<(String, String)> {
        self.state.forfeit_files.clone()
    }
}

/// A rating, and its interval or its one bound.
fn elo_text([value, low, high]: [f64; 3]) -> [String; 2] {
    let interval = match (low.is_finite(), high.is_finite()) {
        (true, true) => format!("{low:+.0} to {high:+.0}"),
        (true, false) => format!("at least {low:+.0}"),
        (false, true) => format!("at most {high:+.0}"),
        (false, false) => "no bound".into(),
    };
    [if value.is_nan() { "?".into() } else { format!("{value:+.0}") }, interval]
}

/// A player's totals over its pairings.
#[derive(Clone, Default)]
struct Totals {
    pairs: Tally,
    effort: Effort,
    forfeits: usize,
}

fn totals(event: &Match) -> Vec<Totals> {
    let mut totals = vec![Totals::default(); event.names.len()];
    for pairing in &event.state.pairings {
        let (pairs, counted) = (event.pairs(pairing), event.counted(pairing));
        for (side, pairs) in [pairs, pairs.reversed()].into_iter().enumerate() {
            let total = &mut totals[pairing.players[side]];
            total.pairs += pairs;
            total.effort += pairing.effort[side];
            total.forfeits += pairing
                .forfeits
                .iter()
                .filter(|&&(game, loser)| loser == side && game < counted)
                .count();
        }
    }
    totals
}

/// An interval that is valid under the way this match stops.
fn estimate(event: &Match, pairs: Tally) -> Estimate {
    let interval =
        if event.state.sprt.is_some() { Estimate::at_any_stop } else { Estimate::of_pairs };
    interval(pairs, event.settings.confidence)
}

/// Two players' ratings differ by the Elo that their score implies.
pub(super) fn is_rated_by_score(event: &Match) -> bool {
    event.names.len() == 2
}

/// Each player's, over the job's anchor.
fn ratings(event: &Match) -> Vec<[f64; 3]> {
    let rate = rater(event);
    (0..event.names.len()).map(|player| rate(player, event.anchor)).collect()
}

/// Gives a player's Elo and the ends of its interval: over another player, or else over the mean.
pub(super) fn rater(event: &Match) -> impl Fn(usize, Option<usize>) -> [f64; 3] {
    let pairing =
        |pairing: &Pairing| Encounter { players: pairing.players, pairs: event.pairs(pairing) };
    let pairings = Vec::from_iter(event.state.pairings.iter().map(pairing));
    let (players, confidence) = (event.names.len(), event.settings.confidence);
    let fit =
        (!is_rated_by_score(event)).then(|| BradleyTerry::fit(players, &pairings, confidence));
    move |player, anchor| match &fit {
        _ if anchor == Some(player) => [0.0; 3],
        Some(fit) => fit.rating(player, anchor),
        None => {
            let Estimate { score, low, high, .. } = estimate(event, totals(event)[player].pairs);
            [score, low, high].map(|score| elo(score) / if anchor.is_some() { 1.0 } else { 2.0 })
        }
    }
}

fn disputes(event: &Match) -> usize {
    let counted = |pairing: &Pairing| {
        pairing.disputes.iter().filter(|&&game| game < event.counted(pairing)).count()
    };
    event.state.pairings.iter().map(counted).sum()
}
