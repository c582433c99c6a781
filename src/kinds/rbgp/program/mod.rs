//! A race of the variants of a program that prints a score.
//!
//! ```text
//! for each generation:
//!     call the mutator λ times, on the workers
//!     race the variants: a sample is whether one beats the baseline on a trial     methods/racing
//!     if one wins, it becomes the baseline
//! ```
//!
//! A score has no known range, and so no bound holds for its mean. The sign of a difference has one. So a race proves
//! that a variant is better more often than not. It also refuses one whose mean is no better so far, or that fails
//! more often, but that proves nothing: only the validation speaks of the mean.

mod state;
mod summary;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::ops::Range;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use state::{Event, Evidence, Slot, State, hash};

use super::variants::{PATIENCE, Variants};
use crate::common::config::values::none;
use crate::common::config::{Reader, in_range, to_table};
use crate::common::{Result, Seed, Shared};
use crate::kinds::shared::Budgets;
use crate::kinds::shared::program::{
    Batch, Call, CallResult, Entrant, Order, ProgramMethod, Scored, Scorer, Scores,
};
use crate::methods::racing::{Look, Race, Racing, Verdict, bar};
use crate::methods::stats::{Bound, Sample, Tally};
use crate::runner::TaskId;

/// A mutator may ask a language model.
const MUTATOR_TIMEOUT: Duration = Duration::from_secs(600);
const MOST_USUAL_LAMBDA: u64 = 1024;

pub struct ProgramRace {
    variants: Variants,
    listed_hashes: Vec<u64>,
    racing: Racing,
    target_gain: Option<f64>,
    seed: Seed,
}

/// docs/reference.md describes each key.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Table {
    lambda: usize,
    delta: f64,
    first_look: u64,
    #[serde(with = "none")]
    candidate_cap: Option<u64>,
    #[serde(with = "none")]
    target_gain: Option<f64>,
}

impl ProgramRace {
    fn baseline(&self, state: &State) -> Entrant {
        self.entrant(format!("b{}", state.accepted.len()), 1, state.best())
    }

    /// `None` stands for the first variant.
    fn entrant(&self, series: String, number: u64, text: Option<&Shared<String>>) -> Entrant {
        let mut program = self.variants.with(text);
        program.starting = None;
        Entrant { series, number, program, marks: Vec::new(), parameters: None }
    }

    /// The calls in a row that may give no new variant.
    fn patience(&self) -> u64 {
        PATIENCE.max(2 * self.racing.lambda as u64)
    }

    fn has_no_candidates(&self, state: &State) -> bool {
        let is_barren = state.barren_calls >= self.patience();
        state.race.select().is_none()
            && state.waiting.is_empty()
            && (self.variants.mutator.is_none() || is_barren)
    }

    /// A candidate's text, or why it has none that can race. `None` until its mutator has ended.
    fn text_of<'a>(
        &'a self,
        state: &'a State,
        candidate: usize,
    ) -> Option<Result<&'a Shared<String>, String>> {
        let hash_of = |slot: &Slot| match slot {
            Slot::Listed(place) => self.listed_hashes.get(*place).copied(),
            Slot::Mutant(_, hash) => Some(*hash),
            Slot::Called | Slot::Failed(_) => None,
        };
        let (own, hash) = match &state.slots[candidate] {
            Slot::Called => return None,
            Slot::Failed(cause) => return Some(Err(cause.clone())),
            Slot::Listed(place) => {
                (self.variants.listed.get(*place)?.text()?, self.listed_hashes[*place])
            }
            Slot::Mutant(text, hash) => (text, *hash),
        };
        let mut known =
            state.slots[..candidate].iter().filter_map(hash_of).chain(state.tried.iter().copied());
        let is_a_repeat = own == self.parent(state) || known.any(|other| other == hash);
        Some(if is_a_repeat { Err("repeated a variant".into()) } else { Ok(own) })
    }

    fn parent<'a>(&'a self, state: &'a State) -> &'a Shared<String> {
        state.best().unwrap_or(self.variants.first_text())
    }

    /// The baseline and a candidate, on some trials of this generation.
    fn duel(
        &self,
        state: &State,
        candidate: usize,
        trials: Range<u64>,
        scorer: &Scorer,
    ) -> Option<Batch> {
        let text = self.text_of(state, candidate)?.ok()?;
        let own = self.entrant(state.series_of(candidate), 2 + candidate as u64, Some(text));
        let trials = Vec::from_iter(
            trials.map(|index| scorer.trial(state.first_trial + index, Order::Independent)),
        );
        Some(Batch::new(
            vec![(self.baseline(state), trials.clone()), (own, trials)],
            scorer.is_capping,
        ))
    }

    /// The next look at a candidate of `race`, if its evaluations have come. `bounds` are as for [`Race::judge_by`].
    fn look(
        &self,
        state: &State,
        race: &Race,
        candidate: usize,
        Scores { scorer, ledger }: Scores,
        bounds: fn(Bound, Tally, f64) -> (f64, f64),
    ) -> Option<(Look, Evidence)> {
        let (new, series) = (
            race.games_of_next_look(candidate, &self.racing),
            [state.series_of(candidate), format!("b{}", state.accepted.len())],
        );
        let (mut samples, mut evidence) = (Tally::default(), Evidence::default());
        for index in 0..new.end {
            let trial = scorer.trial(state.first_trial + index, Order::Independent).number;
            let [own, best] = series.each_ref().map(|series| ledger.get(series, trial));
            let quarters = evidence
                .add([own?, best?].map(|entry| entry.score.map(|score| scorer.goal.cost(score))));
            if new.contains(&index) {
                samples.count(quarters);
            }
        }
        let look = race.judge_by(
            |counts, delta| bounds(self.racing.bound, counts, delta),
            candidate,
            samples,
            &self.racing,
        );
        let is_refused = evidence.failures > evidence.baseline_failures
            || (look.verdict == Verdict::Accepted && evidence.total_gain < 0.0);
        Some((
            Look { verdict: if is_refused { Verdict::Discarded } else { look.verdict }, ..look },
            evidence,
        ))
    }

    /// The candidates that `room` evaluations can give a first look, and that have had none.
    fn newcomers<'a>(&self, state: &'a State, room: u64) -> impl Iterator<Item = usize> + use<'a> {
        let unseen = state
            .race
            .select()
            .into_iter()
            .flat_map(|_| state.race.racing())
            .filter(|(_, own)| own.looks == 0);
        unseen
            .map(|(candidate, _)| candidate)
            .take((room / self.racing.first_look).max(1).try_into().unwrap_or(usize::MAX))
    }
}

impl ProgramMethod for ProgramRace {
    type Event = Event;
    type State = State;

    const NAME: &str = "rbgp";
    const TABLES: &[&str] = &["program", "rbgp"];
    const CHOSEN_BY: &[&str] = &["program"];
    const RESULT: &str = "the best variant";

    fn read(job: &mut Reader, seed: u64, scorer: &Scorer, _: &Budgets) -> Result<(Self, State)> {
        let variants = Variants::read(job, "program", scorer.program.clone(), MUTATOR_TIMEOUT)?;
        let lambda = (job.width()?.unwrap_or(0) / scorer.program.threads as u64 / 2)
            .clamp(8, MOST_USUAL_LAMBDA) as usize;
        let defaults = Table {
            lambda,
            delta: 0.05,
            first_look: 8,
            candidate_cap: Some(512),
            target_gain: Some(0.1),
        };
        let Table { lambda, delta, first_look, candidate_cap, target_gain } = job.section(
            "rbgp",
            to_table(&defaults),
            &[&Scored::<Self>::KEYS[..], &Variants::KEYS].concat(),
        )?;
        let racing = Racing {
            lambda,
            delta,
            first_look,
            candidate_cap,
            bound: Bound::Betting,
            sample: Sample::Game,
            ..Racing::default()
        };
        job.require("rbgp.first_look", first_look.is_multiple_of(2), "must be even")?;
        job.check(
            "rbgp",
            racing.check().and(in_range("target_gain", target_gain.unwrap_or(0.0), 0.0..=0.5)),
        )?;
        let listed_hashes =
            variants.listed.iter().filter_map(|own| Some(hash(own.text()?))).collect();
        let state = State::new(variants.listed.len());
        Ok((
            Self {
                variants,
                listed_hashes,
                racing,
                target_gain,
                seed: Seed::new(seed).named("mutator"),
            },
            state,
        ))
    }

    fn start(&self) -> Entrant {
        self.entrant("b0".into(), 1, None)
    }

    fn result(&self, state: &State) -> Option<Entrant> {
        state.best().map(|_| self.baseline(state))
    }

    fn iterations(&self, state: &State) -> Option<u64> {
        state.race.select().is_none().then_some(state.race.generation)
    }

    fn batch(&self, state: &State, scorer: &Scorer) -> Batch {
        let duel = |candidate| {
            self.duel(
                state,
                candidate,
                state.race.games_of_next_look(candidate, &self.racing),
                scorer,
            )
        };
        state.race.select().and_then(duel).unwrap_or_default()
    }

    /// The same whether or not the next variant has come, so that the time of a mutator decides nothing.
    fn least_room(&self, state: &State) -> u64 {
        let is_new =
            state.race.select().is_none_or(|candidate| state.race.standings[candidate].looks == 0);
        if is_new { 2 * self.racing.first_look } else { 0 }
    }

    fn step(&self, state: &State, scores: Scores) -> Option<Event> {
        let Some(candidate) = state.race.select() else {
            let (generation, most) = (state.race.generation + 1, self.racing.lambda);
            let listed = state.waiting.len().min(most);
            let calls = if self.variants.mutator.is_some() { most - listed } else { 0 };
            let bar = self.target_gain.map(|gain| bar(state.tried.len(), gain));
            return Some(Event::Generation { generation, listed, calls, bar });
        };
        Some(match self.text_of(state, candidate)? {
            Err(cause) => Event::Dropped { generation: state.race.generation, candidate, cause },
            Ok(_) => {
                let (look, evidence) =
                    self.look(state, &state.race, candidate, scores, Bound::interval)?;
                Event::Look(state::TrialsLook::new(look, evidence))
            }
        })
    }

    fn apply(&self, state: &mut State, event: Event) -> Result<Option<String>, String> {
        let text = match &event {
            Event::Look(look) if look.candidate < state.slots.len() => {
                self.text_of(state, look.candidate).and_then(Result::ok).cloned()
            }
            _ => None,
        };
        state.apply(event, text, &self.racing)
    }

    fn kept(&self, state: &State, scorer: &Scorer) -> HashMap<String, u64> {
        let first = if scorer.is_deterministic { 0 } else { state.first_trial };
        let racing = state.race.racing().map(|(candidate, _)| state.series_of(candidate));
        racing.chain([format!("b{}", state.accepted.len())]).map(|series| (series, first)).collect()
    }

    /// Each candidate's first look that lacks evaluations. Only an acceptance or the budget makes those needless.
    fn later(&self, state: &State, scores: Scores, mut room: u64) -> Vec<Batch> {
        let (mut race, mut looks) = (state.race.clone(), Vec::new());
        for (candidate, _) in state.race.racing().filter(|_| state.race.select().is_some()) {
            while race.standings[candidate].verdict == Verdict::Racing
                && let Some((look, _)) =
                    self.look(state, &race, candidate, scores, Bound::quick_interval)
            {
                race.apply(&look, &self.racing);
            }
        }
        let mut racing = Vec::from_iter(race.racing().filter(|_| state.race.select().is_some()));
        racing.sort_by(|(_, a), (_, b)| b.promise.total_cmp(&a.promise));
        for (candidate, own) in racing {
            let trials = race.games_of_next_look(candidate, &self.racing);
            let Some(left) = room.checked_sub(trials.end - state.race.standings[candidate].games)
            else {
                break;
            };
            // Once one seems to have won, only first looks come before its acceptance.
            if own.looks == 0 || race.select().is_some() {
                looks.extend(self.duel(state, candidate, trials, scores.scorer));
                room = left;
            }
        }
        looks
    }

    fn mutations(&self, state: &State, room: u64) -> Vec<TaskId> {
        let called = self
            .newcomers(state, room)
            .filter(|&candidate| matches!(state.slots[candidate], Slot::Called));
        called.map(|candidate| TaskId(state.series_of_mutator(), candidate as u64)).collect()
    }

    fn mutation(&self, state: &State, task: TaskId) -> Option<Call> {
        let seed = self.seed.child(state.race.generation).child(task.1);
        Some(Call::of_mutator(self.variants.mutator.as_ref()?, task, self.parent(state), seed))
    }

    fn objection(&self, state: &State, result: &CallResult) -> Option<String> {
        let failure = result
            .failure
            .as_ref()
            .filter(|_| result.mutator && state.failed_calls + 1 >= self.patience())?;
        let command = &self.variants.mutator.as_ref()?.command;
        Some(format!(
            "the mutator {command:?} gave no variant in {} calls. The last {failure}",
            self.patience()
        ))
    }

    fn record_variant(&self, state: &mut State, result: CallResult) {
        state.record_variant(result);
    }
}
