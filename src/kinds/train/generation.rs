//! The end of a generation: the look at its candidate, and the weights that it has made.

use super::Training;
use super::events::{Generation, LessonRecord, MILESTONE, RACE, SERIES};
use super::settings::Settings;
use super::state::{Accepted, Candidate, Made};
use crate::engine::model::Model;
use crate::kinds::shared::Optimizer;
use crate::methods::racing::{Look, Race, Racing, Verdict};
use crate::methods::stats::Tally;

/// The newest model is a mean over about this share of the generations so far, as in stochastic weight averaging
/// (Izmailov and others, 2018). That takes out the noise of the steps, as a rate that falls to 0 would.
const AVERAGED: f64 = 0.08;
/// With less, the weights are too coarse to follow.
const LEAST_SHARE: f64 = 1.0 / 32.0;
/// A race may last one generation in so many of those so far, since newer weights are soon far better.
const GENERATIONS_FOR_A_RACE: u64 = 4;
/// A candidate is given up once its promise is below this.
const BAR: f64 = 0.53;
/// The delay grows by one in so many generations, which is as fast as the running mean falls behind.
const GENERATIONS_FOR_A_DELAY: u64 = 12;
/// Every so many generations, the newest model gets a file.
const CHECKPOINT_PERIOD: u64 = 8;

impl Training {
    /// Once its games and its lesson are all in.
    pub(super) fn end_generation(&self) -> Option<Generation> {
        let (state, (_, games), generation) = (&self.state, self.games(), self.generation());
        let played: u64 = SERIES
            .iter()
            .map(|letter| self.series(&format!("{letter}{generation}")).in_order())
            .sum();
        if played < games || (self.has_a_lesson() && state.learned.is_empty()) {
            return None;
        }
        let look = state.candidate.as_ref().and_then(|candidate| {
            let (mut unseen, racing) = (candidate.unseen, self.racing());
            unseen += self.pairs_of(RACE);
            let next = state.race.games_of_next_look(0, &racing);
            (2 * unseen.samples() >= next.end - next.start)
                .then(|| state.race.judge(0, unseen, &racing))
        });
        let lesson = state.learned_model().zip(state.learned.values().next());
        Some(Generation {
            generation,
            games,
            self_play: games.saturating_sub(self.contest_games(&state.lineups[0])),
            look,
            milestone: self.pairs_of(MILESTONE),
            lesson: lesson.map(|(model, learned)| LessonRecord {
                positions: learned.positions,
                policy_loss: learned.policy_loss,
                value_loss: learned.value_loss,
                sha256: model.sha256(),
                share: Some((1.0 / (1.0 + AVERAGED * state.generations as f64)).max(LEAST_SHARE)),
            }),
        })
    }

    /// Those of one of this generation's series, if it was today's candidate that played it.
    fn pairs_of(&self, letter: char) -> Tally {
        let played = self.state.lineups[0].contest.as_ref().map(|(own, _)| own.generation);
        let racing = self.state.candidate.as_ref().map(|own| own.made.generation);
        let pairs = self.series(&format!("{letter}{}", self.generation())).pairs(u64::MAX);
        if played.is_some() && played == racing { pairs } else { Tally::default() }
    }

    /// Returns any news for the user.
    pub(super) fn apply_generation(&mut self, event: Generation) -> Result<Option<String>, String> {
        let (model, generation) = (self.state.learned_model(), event.generation);
        let sha256 = event.lesson.as_ref().map(|lesson| lesson.sha256.clone());
        if generation != self.generation() || model.as_ref().map(Model::sha256) != sha256 {
            return Err("this generation does not follow from the lines before it".into());
        }
        self.state.search_games += event.games;
        let pairs = self.pairs_of(RACE);
        if let Some(candidate) = &mut self.state.candidate {
            candidate.unseen += pairs;
            candidate.milestone += event.milestone;
        }
        let news = event.look.as_ref().map(|look| self.apply_look(look)).transpose()?.flatten();
        self.move_games_to_the_window();
        let state = &mut self.state;
        state.generations = generation;
        state.learned.clear();
        if let Some((model, lesson)) = model.zip(event.lesson) {
            let newest = state.newest.model.toward(&model, lesson.share.unwrap_or(1.0));
            state.newest = Made { model: newest.into(), generation };
            (state.learning, state.last_lesson) = (model.into(), Some(lesson));
            if state.candidate.is_none() {
                state.race = Race::with_bars(state.race.generation + 1, [BAR].into_iter());
            }
            // After a lesson from records, the candidate has played no game, so it gives way.
            if state.candidate.is_none() || event.games == 0 {
                let (unseen, milestone) = Default::default();
                state.candidate = Some(Candidate { made: state.newest.clone(), unseen, milestone });
            }
            state
                .unwritten
                .extend(generation.is_multiple_of(CHECKPOINT_PERIOD).then(|| state.newest.clone()));
        }
        let delay = self
            .settings
            .delay
            .min(state.search_games / self.settings.games / GENERATIONS_FOR_A_DELAY);
        state.lineups.pop_front();
        while state.lineups.len() as u64 <= delay {
            state.lineups.push_back(state.lineup(self.settings.delay > 0));
        }
        Ok(news)
    }

    fn racing(&self) -> Racing {
        let first_look = Settings::race_games(self.settings.contest_games());
        let played = self.state.race.standings.first().map_or(0, |own| own.games);
        let cap = (2 + self.state.generations / GENERATIONS_FOR_A_RACE) * first_look;
        Racing {
            first_look,
            delta: self.settings.delta,
            // A stored race may be past it already.
            candidate_cap: Some(cap.max(played + first_look)),
            ..Racing::default().of_one()
        }
    }

    fn apply_look(&mut self, look: &Look) -> Result<Option<String>, String> {
        let (racing, state) = (self.racing(), &mut self.state);
        let follows = (look.generation, look.candidate) == (state.race.generation, 0);
        let candidate =
            state.candidate.as_mut().filter(|_| follows).ok_or("this look has no candidate")?;
        candidate.unseen = Tally::default();
        state.race.apply(look, &racing);
        state.is_behind =
            look.counts.padded().mean() + 2.0 * look.counts.padded().standard_error() < 0.5;
        let ended = state.candidate.take_if(|_| look.verdict != Verdict::Racing);
        let Some(Candidate { made, milestone, .. }) =
            ended.filter(|_| look.verdict == Verdict::Accepted)
        else {
            return Ok(None);
        };
        let made_in = made.generation;
        state.unwritten.push(made.clone());
        state.best = Some(made);
        state.accepted.push(Accepted {
            made_in,
            search_games: state.search_games,
            look: look.clone(),
            milestone,
        });
        let (score, low) = (100.0 * look.counts.mean(), 100.0 * look.low);
        Ok(Some(format!(
            "accepted the model of generation {made_in}, {score:.1}% in {} games (at least {low:.1}%)",
            look.games
        )))
    }

    /// What the run has made, once a race has proven a gain. That is its newest model, which no race has had time
    /// to judge, unless the latest race shows that training is going backwards.
    pub(super) fn result(&self) -> Option<&Made> {
        let state = &self.state;
        let is_averaged = state.last_lesson.as_ref().is_some_and(|lesson| lesson.share.is_some());
        state
            .best
            .as_ref()
            .map(|best| if is_averaged && !state.is_behind { &state.newest } else { best })
    }
}
