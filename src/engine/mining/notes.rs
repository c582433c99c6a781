//! What lets a reader judge a mined pattern: how often it applies, and a position where it matters.

use serde::{Deserialize, Serialize};

use super::examples::{each_point, has};
use super::logit::{Logit, Term};
use super::task::Mining;
use crate::common::Result;
use crate::engine::patterns::{LOGIT_OF_A_WEIGHT, Pattern};

/// The positions with a match among which an illustration is sought.
const LOOKED_AT: usize = 1000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MinedPattern {
    pub pattern: Pattern,
    /// Of the legal moves in the teacher's positions, those that it matches.
    pub share: Option<f64>,
    pub illustration: Option<Illustration>,
}

/// A position in which a pattern makes the teacher's move more likely.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Illustration {
    /// The game up to and with the teacher's move.
    pub moves: String,
    /// The move that would come first without the pattern, if it is the pattern that puts the teacher's first.
    pub instead: Option<String>,
}

impl From<Pattern> for MinedPattern {
    fn from(pattern: Pattern) -> Self {
        Self { pattern, share: None, illustration: None }
    }
}

impl Mining {
    /// The patterns of a fit, but for those that come to no weight.
    pub(super) fn notes(&self, logit: &Logit) -> Result<Vec<MinedPattern>> {
        let moves = logit.examples.moves() as f64;
        let weight = |term: &Term| (term.logit / f64::from(LOGIT_OF_A_WEIGHT)).round() as i32;
        let noted = |term: &Term| {
            let illustration = best_case(logit, term).map(|case| self.illustration(logit, case));
            Ok(MinedPattern {
                pattern: Pattern { weight: weight(term), ..term.pattern.clone() },
                share: Some((1e5 * term.moves() as f64 / moves).round() / 1e5),
                illustration: illustration.transpose()?,
            })
        };
        logit.terms.iter().filter(|term| weight(term) != 0).map(noted).collect()
    }

    fn illustration(&self, logit: &Logit, case: Case) -> Result<Illustration> {
        let (game, ply) = logit.examples.sources[case.position];
        let moves = self.rules.parse_game(&self.games[game].moves)?;
        let instead = case.instead.map(|point| self.rules.move_text(logit.examples.move_at(point)));
        Ok(Illustration { moves: self.rules.game_text(&moves[..=ply]), instead })
    }
}

#[derive(Clone, Copy)]
struct Case {
    position: usize,
    instead: Option<usize>,
    /// In the probability of the teacher's move.
    gain: f32,
}

/// One where the pattern changes the first choice if there is any, and of those, where it helps most.
fn best_case(logit: &Logit, term: &Term) -> Option<Case> {
    let (examples, undone) = (logit.examples, libm::exp(-term.logit) as f32);
    let without = |point| logit.odds[point] * if has(&term.matches, point) { undone } else { 1.0 };
    let case = |position: usize| {
        let (chosen, first) = (examples.chosen[position], position * examples.words);
        let (mut is_first, mut other, mut total) = (true, chosen, 0.0);
        each_point(&examples.legal[first..][..examples.words], first, |point| {
            is_first &= logit.odds[point] < logit.odds[chosen] || point == chosen;
            other = if without(point) > without(other) { point } else { other };
            total += without(point);
        });
        let gain = logit.odds[chosen] / logit.totals[position] - without(chosen) / total;
        Case { position, instead: (is_first && other != chosen).then_some(other), gain }
    };
    let positions = term.matches.chunks(examples.words).enumerate();
    let matched = positions.filter(|(_, words)| words.iter().any(|&word| word != 0));
    let cases = matched.take(LOOKED_AT).map(|(position, _)| case(position));
    cases.filter(|case| case.gain > 0.0).max_by(|a, b| {
        a.instead.is_some().cmp(&b.instead.is_some()).then(a.gain.total_cmp(&b.gain))
    })
}
