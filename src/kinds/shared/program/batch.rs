//! Some evaluations that are needed together, and which of them are yet to come.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashSet};

use super::call::Call;
use super::ledger::Ledger;
use super::scorer::{Entrant, Scorer, Trial};
use crate::runner::TaskId;

#[derive(Default)]
pub struct Batch {
    pub entrants: Vec<Entrant>,
    /// Each with the place of its entrant, in the order in which they are given out.
    evaluations: Vec<(usize, Trial)>,
    /// The place of the entrant whose score on a trial caps the others there.
    best: Option<usize>,
    /// The places of the evaluations that were missing when they were last looked for.
    open: RefCell<BTreeSet<usize>>,
}

impl Batch {
    /// Entrants take turns, so that a machine's changing speed favours none. If the first `caps` the others, it goes
    /// before them.
    pub fn new(entries: Vec<(Entrant, Vec<Trial>)>, caps: bool) -> Self {
        let (entrants, trials): (Vec<_>, Vec<_>) = entries.into_iter().unzip();
        let (mut seen, mut turns) = (HashSet::new(), Vec::new());
        for (place, trials) in trials.into_iter().enumerate() {
            let new = trials
                .into_iter()
                .filter(|trial| seen.insert((&entrants[place].series, trial.number)));
            turns.extend(new.zip(0_u64..).map(|(trial, turn)| (turn, place, trial)));
        }
        turns.sort_by_key(|&(turn, place, _)| (!caps || place > 0, turn));
        let (open, best) = (RefCell::new((0..turns.len()).collect()), caps.then_some(0));
        let evaluations = turns.into_iter().map(|(_, place, trial)| (place, trial)).collect();
        Self { entrants, evaluations, best, open }
    }

    /// Each evaluation's series and trial.
    pub fn keys(&self) -> impl Iterator<Item = (&str, u64)> {
        self.evaluations
            .iter()
            .map(|(place, trial)| (self.entrants[*place].series.as_str(), trial.number))
    }

    /// Those that no earlier step has counted.
    pub fn count_new(&self, ledger: &Ledger) -> u64 {
        let is_new = |&(series, trial): &(&str, u64)| {
            ledger.get(series, trial).is_none_or(|own| !own.is_used)
        };
        self.keys().filter(is_new).count() as u64
    }

    fn has_come(&self, evaluation: usize, ledger: &Ledger) -> bool {
        let (place, trial) = self.evaluations[evaluation];
        ledger.get(&self.entrants[place].series, trial.number).is_some()
    }

    pub fn is_complete(&self, ledger: &Ledger) -> bool {
        let mut open = self.open.borrow_mut();
        while open.first().is_some_and(|&first| self.has_come(first, ledger)) {
            open.pop_first();
        }
        open.is_empty()
    }

    /// Adds to `calls`, until there are `count`, those that can begin and are not under way.
    pub fn add_calls(
        &self,
        calls: &mut Vec<Call>,
        count: usize,
        scorer: &Scorer,
        ledger: &Ledger,
        busy: &HashSet<TaskId>,
    ) {
        let (mut open, mut done, earlier) = (self.open.borrow_mut(), Vec::new(), calls.len());
        for &evaluation in open.iter() {
            let (place, trial) = self.evaluations[evaluation];
            let entrant = &self.entrants[place];
            let is_its_call =
                |call: &Call| call.number == trial.number && call.series == entrant.series;
            if calls.len() >= count {
                break;
            } else if self.has_come(evaluation, ledger) {
                done.push(evaluation);
            } else if !busy.contains(&TaskId(entrant.series.clone(), trial.number))
                && !calls[..earlier].iter().any(is_its_call)
            {
                let best = self.best.filter(|&best| best != place);
                match best.map(|best| ledger.get(&self.entrants[best].series, trial.number)) {
                    Some(None) => {}
                    best => calls.push(scorer.call(entrant, trial, best.flatten())),
                }
            }
        }
        done.iter().for_each(|evaluation| _ = open.remove(evaluation));
    }
}
