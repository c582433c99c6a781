//! A conditional logit, which is Coulom's (2007) model of move patterns.
//!
//! Each pattern has a logit. A move's odds are those of its priors times e to the logit of each pattern that matches
//! it, and its probability is its share of the odds of the position's legal moves.

use super::examples::{Bits, Examples, count, each_point, has};
use crate::engine::patterns::Pattern;

/// The precision of a normal prior on each logit. It keeps a rare pattern's near 0.
const RIDGE: f64 = 4.0;

pub struct Logit<'a> {
    pub examples: &'a Examples,
    pub terms: Vec<Term>,
    /// For each point.
    pub odds: Vec<f32>,
    /// For each position.
    pub totals: Vec<f32>,
}

pub struct Term {
    pub pattern: Pattern,
    pub matches: Bits,
    pub logit: f64,
}

impl Term {
    pub fn new(examples: &Examples, pattern: Pattern) -> Self {
        Self { matches: examples.matches(&pattern), pattern, logit: 0.0 }
    }

    /// Those that it matches.
    pub fn moves(&self) -> u64 {
        count(&self.matches)
    }
}

/// The first two derivatives of the log-likelihood in one logit, the second without its sign.
#[derive(Clone, Copy, Default)]
pub struct Slope {
    pub gradient: f64,
    pub curvature: f64,
}

impl Slope {
    /// What a step of Newton's method from 0 would add to the log-likelihood.
    pub fn gain(self) -> f64 {
        self.gradient * self.gradient / (self.curvature + RIDGE) / 2.0
    }

    /// Such a step from `logit`. A longer one might overshoot.
    fn step(self, logit: f64) -> f64 {
        ((self.gradient - RIDGE * logit) / (self.curvature + RIDGE)).clamp(-1.0, 1.0)
    }
}

impl<'a> Logit<'a> {
    pub fn new(examples: &'a Examples, terms: Vec<Term>) -> Self {
        let mut odds = examples.prior_odds.clone();
        for term in &terms {
            let factor = libm::exp(term.logit) as f32;
            each_point(&term.matches, 0, |point| odds[point] *= factor);
        }
        let totals = odds.chunks(64 * examples.words).map(|odds| odds.iter().sum()).collect();
        Self { examples, terms, odds, totals }
    }

    /// That of a pattern with these matches.
    pub fn slope(&self, matches: &[u64]) -> Slope {
        let (words, mut slope) = (self.examples.words, Slope::default());
        for (position, own) in matches.chunks(words).enumerate() {
            let mut odds = 0.0;
            each_point(own, position * words, |point| odds += self.odds[point]);
            // A total that is kept up by differences may have drifted.
            let share = f64::from(odds / self.totals[position].max(odds).max(f32::MIN_POSITIVE));
            slope.gradient += f64::from(has(matches, self.examples.chosen[position])) - share;
            slope.curvature += share * (1.0 - share);
        }
        slope
    }

    /// Adds a pattern, and fits its logit alone.
    pub fn add(&mut self, term: Term) {
        self.terms.push(term);
        self.improve(self.terms.len() - 1);
    }

    /// A step in each logit in turn.
    pub fn refit(&mut self) {
        (0..self.terms.len()).for_each(|term| self.improve(term));
    }

    fn improve(&mut self, term: usize) {
        let step = self.slope(&self.terms[term].matches).step(self.terms[term].logit);
        // Far less than a unit of weight.
        if step.abs() < 0.01 {
            return;
        }
        let (Term { matches, logit, .. }, words) = (&mut self.terms[term], self.examples.words);
        *logit += step;
        let factor = libm::exp(step) as f32;
        for (position, (own, total)) in matches.chunks(words).zip(&mut self.totals).enumerate() {
            let mut odds = 0.0;
            each_point(own, position * words, |point| {
                odds += self.odds[point];
                self.odds[point] *= factor;
            });
            *total += odds * (factor - 1.0);
        }
    }

    /// The mean of minus the log of the chosen moves' probabilities.
    pub fn loss(&self) -> f64 {
        let chosen = self.examples.chosen.iter().zip(&self.totals);
        let loss = |(&point, total): (&usize, &f32)| {
            libm::log(f64::from(total / self.odds[point]).max(1.0))
        };
        chosen.map(loss).sum::<f64>() / self.examples.len().max(1) as f64
    }
}
