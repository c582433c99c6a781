//! The end of a generation: the look at its candidate, and the weights that it has made.

use super::Training;
use super::events::{Generation, LessonRecord};
use super::state::{Accepted, Candidate};
use crate::engine::model::{Learned, Model};
use crate::kinds::shared::Optimizer;
use crate::methods::racing::{Race, Racing, Verdict};

/// The generations whose games a lesson draws from.
const WINDOW: usize = 6;
/// A race has a look in each generation. At first it has only one, since the next weights are far better. It gets
/// another after each so many generations.
const GENERATIONS_FOR_A_LOOK: u64 = 16;
const MOST_LOOKS: u64 = 5;
/// A candidate is given up once its promise is below this.
const BAR: f64 = 0.53;

impl Training {
    /// Once its games and lessons are all in.
    pub(super) fn end_generation(&self) -> Option<Generation> {
        let (state, (_, games)) = (&self.state, self.games());
        let [race, milestone] =
            ['g', 'm'].map(|letter| self.series(&format!("{letter}{}", self.generation())));
        if race.in_order() + milestone.in_order() < games
            || (state.learned.len() as u64) < self.learners()
        {
            return None;
        }
        let mean = |loss: fn(&Learned) -> f64| {
            state.learned.values().map(loss).sum::<f64>() / state.learned.len() as f64
        };
        let look = state
            .candidate
            .as_ref()
            .filter(|_| games > 0)
            .map(|_| state.race.judge(0, race.pairs(games), &self.racing()));
        Some(Generation {
            generation: self.generation(),
            games,
            milestone: look.as_ref().map(|_| milestone.pairs(games)).unwrap_or_default(),
            look,
            lesson: state.learned_model().map(|model| LessonRecord {
                positions: state.learned.values().map(|one| one.positions).sum(),
                policy_loss: mean(|one| one.policy_loss),
                value_loss: mean(|one| one.value_loss),
                sha256: model.sha256(),
            }),
        })
    }

    /// Returns any news for the user.
    pub(super) fn apply_generation(&mut self, event: Generation) -> Result<Option<String>, String> {
        let model = self.state.learned_model();
        let sha256 = event.lesson.as_ref().map(|lesson| lesson.sha256.clone());
        if event.generation != self.generation() || model.as_ref().map(Model::sha256) != sha256 {
            return Err("this generation does not follow from the lines before it".into());
        }
        let games = self.studied_games();
        self.state.search_games += event.games;
        let news = self.apply_look(&event)?;
        let state = &mut self.state;
        state.window.extend((!games.is_empty()).then_some(games));
        state.window.drain(..state.window.len().saturating_sub(WINDOW));
        (state.generations, state.series, state.moves, state.learned) =
            (event.generation, Default::default(), Default::default(), Default::default());
        if let Some(model) = model {
            (state.latest, state.last_lesson) = (model.into(), event.lesson);
            if state.candidate.is_none() {
                state.race = Race::with_bars(state.race.generation + 1, [BAR].into_iter());
            }
            // After a lesson from records, the candidate has played no game, so it gives way.
            if state.candidate.is_none() || event.games == 0 {
                let (model, made_in) = (state.latest.clone(), event.generation);
                state.candidate = Some(Candidate { model, made_in, milestone: Default::default() });
            }
        }
        Ok(news)
    }

    fn racing(&self) -> Racing {
        let (first_look, delta) = (self.settings.race_games(), self.settings.delta);
        let looks = (1 + self.state.generations / GENERATIONS_FOR_A_LOOK).min(MOST_LOOKS);
        Racing {
            first_look,
            delta,
            candidate_cap: Some(looks * first_look),
            ..Racing::default().of_one()
        }
    }

    fn apply_look(
        &mut self,
        Generation { look, milestone, .. }: &Generation,
    ) -> Result<Option<String>, String> {
        let (racing, state) = (self.racing(), &mut self.state);
        let Some(look) = look else { return Ok(None) };
        let follows = (look.generation, look.candidate) == (state.race.generation, 0);
        let candidate =
            state.candidate.as_mut().filter(|_| follows).ok_or("this look has no candidate")?;
        candidate.milestone += *milestone;
        state.race.apply(look, &racing);
        let ended = state.candidate.take_if(|_| look.verdict != Verdict::Racing);
        let Some(Candidate { model, made_in, milestone }) =
            ended.filter(|_| look.verdict == Verdict::Accepted)
        else {
            return Ok(None);
        };
        state.best = Some(model);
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
}
