//! Grows a set of patterns greedily, a few in each round.

use serde::{Deserialize, Serialize};

use super::examples::Examples;
use super::growth::{Growth, Language};
use super::logit::{Logit, Term};
use super::notes::MinedPattern;
use super::task::Mining;
use crate::common::{Checkpoint, Halt, Result};
use crate::engine::patterns::Pattern;

/// What a pattern must add to the log-likelihood. The best of many thousands adds nearly as much by chance.
const LEAST_GAIN: f64 = 9.0;
/// The most patterns that one round of growth adds.
const PATTERNS_A_ROUND: usize = 12;
/// The patterns for playouts that are offered. They are matched at every move, so they are small.
const GUIDES: usize = 8;
const CELLS_OF_A_GUIDE: usize = 2;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Mined {
    pub positions: usize,
    /// The cross-entropy of the teacher's moves, without the patterns and with them.
    pub loss: [f64; 2],
    /// For the tree: all the patterns, and then the first half and the first quarter, with weights fitted anew.
    pub sets: Vec<Vec<MinedPattern>>,
    /// For playouts. Each has its logit as a weight, and no chance yet.
    pub guides: Vec<MinedPattern>,
}

/// A fit between two rounds.
#[derive(Default, Serialize, Deserialize)]
struct Saved {
    rounds: u64,
    logits: Vec<(Pattern, f64)>,
}

impl Mining {
    /// Returns `None` if the worker is halted first, or the task is cancelled.
    pub fn mine(&self, halt: &Halt, checkpoint: &mut Checkpoint) -> Result<Option<Mined>> {
        let examples = self.examples(halt)?;
        let language = Language::new(&self.mutation, self.rules.game);
        let saved = checkpoint.earlier().unwrap_or_default();
        let mut goes_on = |rounds, terms: &[Term]| {
            let logits = || terms.iter().map(|term| (term.pattern.clone(), term.logit)).collect();
            checkpoint.share_done = terms.len() as f64 / self.max_patterns as f64;
            checkpoint.offer(|| Saved { rounds, logits: logits() });
            !halt.is_raised() && !checkpoint.is_cancelled()
        };
        let mut terms = self.grow(&examples, &language, self.max_patterns, saved, &mut goes_on);

        let mut mined = Mined { positions: examples.len(), ..Mined::default() };
        mined.loss[0] = Logit::new(&examples, Vec::new()).loss();
        while mined.sets.len() < 3 && (mined.sets.is_empty() || terms.len() >= 4) {
            let mut logit = Logit::new(&examples, terms);
            (0..3).take_while(|_| !halt.is_raised()).for_each(|_| logit.refit());
            if mined.sets.is_empty() {
                mined.loss[1] = logit.loss();
            }
            mined.sets.push(self.notes(&logit)?);
            terms = logit.terms;
            terms.truncate(terms.len() / 2);
        }
        if let Some(policy) = self.policy {
            let language = language.of_playouts(self.rules.game, policy, CELLS_OF_A_GUIDE);
            let goes_on = &mut |_, _: &[Term]| !halt.is_raised();
            let guides = self.grow(&examples, &language, GUIDES, Saved::default(), goes_on);
            mined.guides = self.notes(&Logit::new(&examples, guides))?;
        }
        Ok((!halt.is_raised() && !checkpoint.is_cancelled()).then_some(mined))
    }

    /// Up to `most` patterns. `goes_on` is shown them before each round.
    fn grow(
        &self,
        examples: &Examples,
        language: &Language,
        most: usize,
        Saved { mut rounds, logits }: Saved,
        goes_on: &mut dyn FnMut(u64, &[Term]) -> bool,
    ) -> Vec<Term> {
        let term = |(pattern, logit)| Term { logit, ..Term::new(examples, pattern) };
        let mut terms = Vec::from_iter(logits.into_iter().map(term));
        let growth = Growth::new(examples, language);
        let least_moves = self.mutation.min_share * examples.moves() as f64;
        while terms.len() < most && !language.cells.is_empty() && goes_on(rounds, &terms) {
            // Each round works its odds out from the logits, so that one that resumes has the same.
            let (before, mut logit) = (terms.len(), Logit::new(examples, terms));
            let proposals = growth.propose(&logit, &mut self.seed.child(rounds).rng());
            let mut least = LEAST_GAIN;
            for (promised, diagram) in proposals {
                if promised < least / 2.0
                    || logit.terms.len() == most.min(before + PATTERNS_A_ROUND)
                {
                    break;
                }
                let symmetric = self.mutation.symmetric;
                let term = Term::new(examples, Pattern { symmetric, ..Pattern::new(diagram, 0) });
                // One that has lost much of its promise overlaps those that were just added.
                let gain = logit.slope(&term.matches).gain();
                if gain > least.max(promised / 2.0) && term.moves() as f64 >= least_moves {
                    logit.add(term);
                    least = least.max(gain / 8.0);
                }
            }
            logit.refit();
            (terms, rounds) = (logit.terms, rounds + 1);
            if terms.len() == before {
                break;
            }
        }
        terms
    }
}
