//! What a match reports.

use serde_json::{Value, json};

use super::{Match, Pairing};
use crate::play::{Effort, Forfeit};
use crate::runner::Progress;
use crate::stats::{self, Estimate, Tally, elo, normal_quantile};

/// A player's totals over its pairings.
#[derive(Clone, Default)]
struct Totals {
    pairs: Tally,
    effort: Effort,
    forfeits: usize,
}

fn totals(event: &Match) -> Vec<Totals> {
    let mut totals = vec![Totals::default(); event.names.len()];
    for pairing in &event.pairings {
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
    let interval = if event.sprt.is_some() { Estimate::at_any_stop } else { Estimate::of_pairs };
    interval(pairs, event.settings.confidence)
}

/// Each player's Elo, and the ends of its interval. They average zero.
fn ratings(event: &Match) -> Vec<[f64; 3]> {
    if event.sprt.is_some() {
        return totals(event)
            .iter()
            .map(|total| estimate(event, total.pairs))
            .map(|e| [e.score, e.low, e.high].map(|score| elo(score) / 2.0))
            .collect();
    }
    let pairing = |pairing: &Pairing| stats::Pairing {
        players: pairing.players,
        pairs: event.pairs(pairing),
    };
    let z = normal_quantile(event.settings.confidence);
    let fitted =
        stats::ratings(event.names.len(), &event.pairings.iter().map(pairing).collect::<Vec<_>>());
    fitted
        .into_iter()
        .map(|(rating, error)| [rating, rating - z * error, rating + z * error])
        .collect()
}

fn games(event: &Match) -> u64 {
    event.pairings.iter().map(|pairing| event.counted(pairing)).sum()
}

pub fn progress(event: &Match) -> Progress {
    let state = match &event.sprt {
        Some(status) => format!("LLR {:.2} ({:.2}, {:.2})", status.llr, status.lower, status.upper),
        None => format!("{} scores {:.1}%", event.names[0], 100.0 * totals(event)[0].pairs.mean()),
    };
    Progress {
        games: games(event),
        most_games: Some(event.settings.games * event.pairings.len() as u64),
        state,
    }
}

/// The fields of `estimate` and the Elo that they imply, after `fields`.
fn with_estimate(mut fields: Value, estimate: &Estimate) -> Value {
    let rating = json!({ "elo": elo(estimate.score), "elo_low": elo(estimate.low), "elo_high": elo(estimate.high) });
    for more in [json!(estimate), rating] {
        more.as_object().into_iter().flatten().for_each(|(key, value)| fields[key] = value.clone());
    }
    fields
}

pub fn results(event: &Match) -> Value {
    let players =
        event.names.iter().zip(totals(event)).map(|(name, Totals { pairs, effort, forfeits })| {
            let a_move = |total: u64| total as f64 / effort.searches.max(1) as f64;
            let fields = json!({
                "name": name,
                "games": 2 * pairs.samples(),
                "forfeits": forfeits,
                "cpu_seconds": effort.cpu_microseconds as f64 / 1e6,
                "seconds_per_move": a_move(effort.microseconds) / 1e6,
                "playouts_per_move": a_move(effort.playouts),
                "merges_per_move": a_move(effort.merges),
            });
            with_estimate(fields, &estimate(event, pairs))
        });
    let pairings = event.pairings.iter().map(|pairing| {
        let (names, pairs) =
            (pairing.players.map(|player| &event.names[player]), event.pairs(pairing));
        with_estimate(
            json!({ "players": names, "games": 2 * pairs.samples(), "counts": pairs }),
            &estimate(event, pairs),
        )
    });
    let method = if event.sprt.is_some() {
        estimate(event, Tally::default()).method
    } else {
        "bradley-terry-sandwich".into()
    };
    let ratings = event.names.iter().zip(ratings(event)).map(|(name, [elo, low, high])| {
        json!({ "name": name, "elo": elo, "low": low, "high": high, "confidence": event.settings.confidence, "method": method })
    });
    json!({
        "forfeits": totals(event).iter().map(|total| total.forfeits).sum::<usize>(),
        "repeated_games": repeats(event),
        "players": players.collect::<Vec<_>>(),
        "pairings": pairings.collect::<Vec<_>>(),
        "ratings": ratings.collect::<Vec<_>>(),
        "sprt": event.sprt,
    })
}

pub fn conclusion(event: &Match) -> String {
    let pairing = |pairing: &Pairing| {
        let estimate = estimate(event, event.pairs(pairing));
        let [rating, low, high] = [estimate.score, estimate.low, estimate.high].map(elo);
        let ([first, second], games) =
            (pairing.players.map(|player| &event.names[player]), event.counted(pairing));
        format!(
            "{first} scores {estimate} against {second} in {games} games: Elo {rating:+.0} ({low:+.0} to {high:+.0})"
        )
    };
    let mut lines: Vec<_> = event.pairings.iter().map(pairing).collect();
    lines.extend(event.sprt.iter().map(|status| {
        let verdict = status
            .accepted
            .as_ref()
            .map_or("is undecided".to_owned(), |hypothesis| format!("accepts {hypothesis}"));
        format!(
            "the SPRT {verdict}: LLR {:.2} ({:.2}, {:.2})",
            status.llr, status.lower, status.upper
        )
    }));

    let width = event.names.iter().map(|name| name.chars().count()).fold(6, usize::max);
    lines.push(format!(
        "\n{:width$}    Elo        interval   score  forfeits  CPU seconds",
        "player"
    ));
    let mut rows: Vec<_> = event.names.iter().zip(ratings(event)).zip(totals(event)).collect();
    rows.sort_by(|((_, a), _), ((_, b), _)| b[0].total_cmp(&a[0]));
    lines.extend(rows.into_iter().map(|((name, [rating, low, high]), Totals { pairs, effort, forfeits })| {
        let (score, cpu) = (100.0 * pairs.mean(), effort.cpu_microseconds as f64 / 1e6);
        format!("{name:width$}  {rating:+5.0}  {low:+5.0} to {high:+5.0}  {score:5.1}%  {forfeits:8}  {cpu:11.1}")
    }));
    lines.join("\n")
}

fn repeats(event: &Match) -> u64 {
    event.pairings.iter().map(|pairing| pairing.repeats).sum()
}

pub fn warnings(event: &Match) -> Vec<String> {
    let repeats = Some(repeats(event)).filter(|&repeats| repeats > 0).map(|repeats| {
        format!("{repeats} games repeat another move for move. If the players or openings do not vary, the intervals are not valid; set match.random_moves or match.openings")
    });
    let forfeits = event.names.iter().zip(totals(event)).filter(|(_, total)| total.forfeits > 0);
    let forfeits = forfeits.map(|(name, total)| {
        format!(
            "{name} forfeited {} games, which count as losses; see forfeits/ in the run directory",
            total.forfeits
        )
    });
    let is_cut =
        event.pairings.iter().any(|pairing| pairing.results.in_order() > event.settings.games);
    let cut = is_cut.then(|| {
        "the log has more games than match.games, and those past it do not count".to_owned()
    });
    repeats.into_iter().chain(cut).chain(forfeits).collect()
}

pub fn forfeit_report(Forfeit { cause, transcript, stderr, .. }: &Forfeit, name: &str) -> String {
    format!("{name} {cause}\n\n== transcript\n{transcript}\n== stderr\n{stderr}")
}
