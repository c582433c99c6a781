//! Tuning a program by the scores that it prints. All that a step compares are evaluated on the same new trials.

use std::collections::HashMap;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::candidate::Candidate;
use super::events::Event;
use super::irace::fill_in_from_scenario;
use super::player::{Setting, TunedPlayer, with_marks_of};
use super::settings::{Method, Scale, Settings};
use super::space::{Space, values_of};
use super::tuner::{State, Tuner};
use crate::common::config::Reader;
use crate::common::{Result, Unit};
use crate::kinds::shared::program::{Batch, Entrant, Order, ProgramMethod, Scored, Scorer, Scores};
use crate::kinds::shared::{Budgets, Width};
use crate::methods::stats::{Comparison, Moments, Record};

/// What the defaults follow, where the budget is not in evaluations.
const USUAL_BUDGET: u64 = 1000;

pub struct ProgramTuning {
    pub tuner: Tuner,
    pub comparison: Comparison,
}

#[derive(Serialize, Deserialize)]
pub struct ProgramState {
    pub tuning: State<Moments>,
    /// Those that earlier steps have had.
    trials: u64,
}

impl ProgramTuning {
    fn entrant(&self, series: String, number: u64, settings: Vec<Setting>) -> Entrant {
        let TunedPlayer::Outside(program) = self.tuner.space().blank_player() else {
            unreachable!("it was read as a program")
        };
        let (program, marks) = with_marks_of(program, &settings);
        Entrant {
            series,
            number,
            program,
            marks,
            parameters: Some(values_of(settings).to_string()),
        }
    }

    /// That of a candidate, or of its opposite.
    fn series(&self, state: &ProgramState, number: u64, is_opposite: bool) -> String {
        match self.tuner.method {
            Method::Race(_) => format!("c{number}"),
            _ => format!(
                "g{}c{number}{}",
                state.tuning.generations + 1,
                if is_opposite { "minus" } else { "" }
            ),
        }
    }

    /// Each perturbation of SPSA has its own, which its two sides share.
    fn trials(
        state: &ProgramState,
        Candidate { number, opposite, count, .. }: &Candidate,
    ) -> Range<u64> {
        let (first, count) =
            if opposite.is_some() { (number * count / 2, count / 2) } else { (0, *count) };
        state.trials + first..state.trials + first + count
    }

    fn end_of_trials(state: &ProgramState, candidates: &[Candidate]) -> u64 {
        candidates.last().map_or(state.trials, |last| Self::trials(state, last).end)
    }
}

impl ProgramMethod for ProgramTuning {
    type Event = Event<Moments>;
    type State = ProgramState;

    const NAME: &str = "tune";
    const TABLES: &[&str] = &["program", "tune"];
    const CHOSEN_BY: &[&str] = &["program", "tune.scenario"];
    const RESULT: &str = "the tuned settings";

    fn prepare(job: &mut Reader) -> Result<()> {
        fill_in_from_scenario(job)
    }

    fn read(
        job: &mut Reader,
        seed: u64,
        scorer: &Scorer,
        budgets: &Budgets,
    ) -> Result<(Self, ProgramState)> {
        let space = Space::read(job, "program", TunedPlayer::Outside(scorer.program.clone()))?;
        job.value(
            "tune.compare",
            if scorer.is_capping { Comparison::Means } else { Comparison::Ranks },
        )?;
        let by_means = job.choice("tune.compare", &["ranks", "means"])? == Some(1);
        let tasks = job.width()?.unwrap_or(0).div_ceil(scorer.program.threads as u64);
        let scale = Scale {
            unit: Unit::EVALUATION,
            width: Width { games: tasks, tasks },
            budget: budgets.max_games.unwrap_or(USUAL_BUDGET),
            lanes: 1,
            is_exact: scorer.is_exact(),
            keys: &[&Scored::<Self>::KEYS[..], &["compare"]].concat(),
        };
        let (tuner, tuning) =
            Tuner::new(Settings::of_space(job, space, &scale, budgets.confidence)?, seed);
        let comparison = if by_means { Comparison::Means } else { Comparison::Ranks };
        Ok((Self { tuner, comparison }, ProgramState { tuning, trials: 0 }))
    }

    /// In a race it is configuration 0.
    fn start(&self) -> Entrant {
        self.entrant("c0".into(), 1, self.tuner.space().starting_settings())
    }

    fn result(&self, state: &ProgramState) -> Option<Entrant> {
        let result = self.entrant(
            format!("g{}best", state.tuning.generations),
            0,
            self.tuner.tuned(&state.tuning),
        );
        (state.tuning.generations > 0 && result.parameters != self.start().parameters)
            .then_some(result)
    }

    fn iterations(&self, state: &ProgramState) -> Option<u64> {
        Some(state.tuning.generations)
    }

    /// The best so far goes first, if it caps the others. The first batch shows whether the start works.
    fn batch(&self, state: &ProgramState, scorer: &Scorer) -> Batch {
        let candidates = self.tuner.candidates(&state.tuning);
        let all = state.trials..Self::end_of_trials(state, &candidates);
        let mut entries = Vec::new();
        if scorer.is_capping {
            entries.push((self.result(state).unwrap_or_else(|| self.start()), all));
        } else if state.trials == 0 {
            entries.push((self.start(), 0..all.end.min(1)));
        }
        for candidate @ Candidate { number, point, opposite, .. } in &candidates {
            for (side, point) in (0..).zip(std::iter::once(point).chain(opposite)) {
                let own =
                    if state.tuning.race.is_some() { number + 1 } else { 2 + 2 * number + side };
                let entrant = self.entrant(
                    self.series(state, *number, side == 1),
                    own,
                    self.tuner.space().settings_at(point),
                );
                entries.push((entrant, Self::trials(state, candidate)));
            }
        }
        let with_trials = |(entrant, trials): (_, Range<u64>)| {
            (entrant, trials.map(|index| scorer.trial(index, Order::Rounds)).collect())
        };
        Batch::new(entries.into_iter().map(with_trials).collect(), scorer.is_capping)
    }

    /// A race that the budget cut short would teach nothing.
    fn least_room(&self, state: &ProgramState) -> u64 {
        let begins = state.tuning.race.as_ref().is_some_and(|race| race.racing.is_empty());
        u64::from(begins) * self.tuner.cost_of_a_generation()
    }

    fn step(&self, state: &ProgramState, Scores { scorer, ledger }: Scores) -> Option<Self::Event> {
        let costs = |number, is_opposite| {
            let scores = ledger.scores(&self.series(state, number, is_opposite));
            Vec::from_iter(
                scores.map(|(trial, score)| (trial, score.map(|score| scorer.goal.cost(score)))),
            )
        };
        let against_its_opposite = |own: &Candidate| {
            let sides = self
                .comparison
                .compare(&[false, true].map(|is_opposite| costs(own.number, is_opposite)));
            let (samples, mean) = (
                sides[0].samples,
                0.5 + (sides[0].mean() - sides[1].mean()).clamp(-1.0, 1.0) / 2.0,
            );
            Moments {
                samples,
                sum: samples as f64 * mean,
                squares: samples as f64 * mean * mean,
                ..sides[0]
            }
        };
        let candidates = self.tuner.candidates(&state.tuning);
        let counts = match self.tuner.method {
            Method::Spsa(_) => candidates.iter().map(against_its_opposite).collect(),
            _ => self
                .comparison
                .compare(&Vec::from_iter(candidates.iter().map(|own| costs(own.number, false)))),
        };
        Some(self.tuner.step(&state.tuning, counts))
    }

    fn apply(&self, state: &mut ProgramState, step: Self::Event) -> Result<Option<String>, String> {
        state.trials = Self::end_of_trials(state, &self.tuner.candidates(&state.tuning));
        self.tuner.apply(&mut state.tuning, step)
    }

    fn kept(&self, ProgramState { tuning, .. }: &ProgramState, _: &Scorer) -> HashMap<String, u64> {
        let racing =
            tuning.race.iter().flat_map(|race| race.numbers()).map(|number| format!("c{number}"));
        racing.chain([format!("g{}best", tuning.generations)]).map(|series| (series, 0)).collect()
    }
}
