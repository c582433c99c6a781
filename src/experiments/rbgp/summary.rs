//! What a campaign reports.

use serde::Serialize;
use serde_json::{Value, json};

use super::Campaign;
use super::race::{Look, Verdict};
use super::validation::Validation;
use crate::patterns::Pattern;
use crate::runner::Progress;

/// Running totals of the decisions.
#[derive(Default)]
pub struct Ledger {
    pub search_games: u64,
    pub validation_games: u64,
    pub accepted: Vec<Accepted>,
    discarded: u64,
    undecided: u64,
}

#[derive(Serialize)]
pub struct Accepted {
    #[serde(flatten)]
    pattern: Pattern,
    generation: u64,
    games: u64,
    score: f64,
    low: f64,
    high: f64,
    /// The search's games at the time.
    search_games: u64,
}

impl Ledger {
    pub fn count(&mut self, look: &Look, new_games: u64, pattern: &Pattern) {
        self.search_games += new_games;
        match look.verdict {
            Verdict::Racing => {}
            Verdict::Discarded => self.discarded += 1,
            Verdict::Undecided => self.undecided += 1,
            Verdict::Accepted => self.accepted.push(Accepted {
                pattern: pattern.clone(),
                generation: look.generation,
                games: look.games,
                score: look.counts.mean(),
                low: look.low,
                high: look.high,
                search_games: self.search_games,
            }),
        }
    }
}

fn validations(campaign: &Campaign) -> &[Validation] {
    campaign.validation.as_ref().map_or(&[], |(_, done)| done)
}

pub fn progress(campaign: &Campaign) -> Progress {
    let Campaign { ledger, settings, race, .. } = campaign;
    let (decided, accepted) =
        (ledger.search_games + ledger.validation_games, ledger.accepted.len());
    let Some((round, done)) = &campaign.validation else {
        let validation =
            settings.validation_games * (1 + settings.validation_playouts.len() as u64);
        let most_games = settings
            .max_games
            .map(|most| most.saturating_add(ledger.validation_games + validation));
        return Progress {
            games: decided,
            most_games,
            state: format!("generation {}, {accepted} accepted", race.generation),
        };
    };
    let under_way =
        campaign.series.get(&round.series(done.len())).map_or(0, |series| series.in_order());
    let most_games =
        Some(decided + round.games * round.playouts.len().saturating_sub(done.len()) as u64);
    Progress {
        games: decided + under_way,
        most_games,
        state: format!("{accepted} accepted, validating"),
    }
}

pub fn results(campaign: &Campaign) -> Value {
    let Campaign { ledger, settings, .. } = campaign;
    // A race's bounds hold all together with probability 1 - δ.
    let patterns = ledger.accepted.iter().map(|accepted| {
        let mut pattern = json!(accepted);
        (pattern["confidence"], pattern["method"]) =
            (json!(1.0 - settings.delta), json!(settings.bound));
        pattern
    });
    json!({
        "search_games": ledger.search_games,
        "generations": campaign.race.generation,
        "accepted": ledger.accepted.len(),
        "discarded": ledger.discarded,
        "undecided": ledger.undecided,
        "validation": validations(campaign).first(),
        "validations": validations(campaign),
        "patterns": patterns.collect::<Vec<_>>(),
    })
}

pub fn conclusion(campaign: &Campaign) -> String {
    let Ledger { accepted, search_games, .. } = &campaign.ledger;
    let plural = if accepted.len() == 1 { "" } else { "s" };
    let mut lines =
        vec![format!("accepted {} pattern{plural} in {search_games} games", accepted.len())];
    lines.extend(
        validations(campaign).iter().map(|validation| format!("the agent scores {validation}")),
    );
    lines.join("\n")
}
