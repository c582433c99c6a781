//! `method = "mine"`: patterns are fitted to a teacher's moves, and games decide among them.
//!
//! ```text
//! the teacher plays some games, and a worker fits patterns to them     lesson.rs, fit.rs
//! sets of those patterns play short games, until λ are left            sift.rs
//! those race, and the winner replaces all the baseline's patterns
//! ```
//!
//! Only the race accepts, so its guarantee does not rest on the teacher. With a `width`, the teacher plays the next
//! generation's games meanwhile. After the validation, equal_time.rs measures the result once more.

mod equal_time;
mod events;
mod fit;
mod lesson;
mod report;
mod settings;
mod sift;
mod state;
#[cfg(test)]
mod tests;

use std::collections::HashSet;

pub use events::{Bundle, EqualTime, Lesson, Sets, Sifted, Terms};
pub use fit::{Fit, Fitted};
pub use report::MiningSummary;
pub use settings::{Mining, Teacher};
pub use state::Mine;

use super::campaign::Campaign;
use super::events::Event;
use super::search::Search;
use super::series::SeriesId;
use crate::common::{Halt, Result};
use crate::engine::play::{Contestant, Games};
use crate::kinds::shared::GameRange;
use crate::methods::racing::LookAhead;
use crate::runner::TaskId;

/// Those of a sift.
const MOST_SETS: usize = 8;

pub struct Miner<'a> {
    campaign: &'a Campaign,
    pub mine: &'a Mine,
    settings: &'a Mining,
}

/// What the next decision waits for.
#[derive(Clone, Copy, PartialEq)]
enum Turn {
    Teacher,
    Fit,
    Sift,
    Race,
}

impl<'a> Miner<'a> {
    pub fn new(campaign: &'a Campaign, mine: &'a Mine) -> Self {
        let settings = campaign.settings.mine.as_ref().expect("mining is read with its table");
        Self { campaign, mine, settings }
    }

    fn turn(&self) -> Turn {
        let race = &self.campaign.state.race;
        match (race.generation == self.mine.lessons, race.select()) {
            (true, None) => Turn::Teacher,
            (true, Some(_)) => Turn::Race,
            _ if self.mine.sift.is_none() => Turn::Fit,
            _ => Turn::Sift,
        }
    }

    fn is_wide(&self) -> bool {
        self.campaign.settings.width.games > 0
    }

    /// What a generation's games are multiplied by. The first are small, so that a small budget gains too.
    fn growth(&self, generation: u64) -> u64 {
        if self.is_wide() { 1 } else { 1 << generation.saturating_sub(1).min(2) }
    }

    /// The games of a generation, up to and with the first look of its race.
    fn games_of(&self, generation: u64) -> u64 {
        self.teacher_games(generation)
            + self.most_sift_games(generation)
            + self.campaign.settings.racing.first_look
    }

    /// Those that `max_generations` allows, if races have a limit too.
    pub fn most_games(&self) -> Option<u64> {
        let (settings, racing) = (&self.campaign.settings, &self.campaign.settings.racing);
        let generations = settings.budgets.max_iterations?;
        let race = racing.candidate_cap? * racing.lambda.min(MOST_SETS) as u64 - racing.first_look;
        let most = |generation| self.games_of(generation) + race + settings.milestone_games;
        let later = generations.saturating_sub(2).saturating_mul(most(3));
        Some(later.saturating_add((1..=generations.min(2)).map(most).sum()))
    }

    /// Whether the teacher plays for the next generation while this one is under way.
    fn teaches_ahead(&self) -> bool {
        let (budgets, next) = (&self.campaign.settings.budgets, self.mine.lessons + 1);
        self.is_wide()
            && budgets.max_iterations.is_none_or(|most| next <= most)
            && self.campaign.games_left() >= self.next_games() + self.games_of(next)
    }

    /// What a game costs on average, where one at the job's budget costs 1.
    pub fn mean_cost(&self) -> f64 {
        let own = f64::from(self.campaign.first_agent().0.playouts().unwrap_or(1));
        let (teacher, sift) = (self.teacher_games(1) as f64, self.most_sift_games(1) as f64);
        let others = (self.campaign.settings.racing.first_look
            + self.campaign.settings.milestone_games) as f64;
        let playouts = teacher * f64::from(self.settings.teacher_playouts)
            + sift * f64::from(self.settings.sift_playouts);
        (playouts / own + others) / (teacher + sift + others)
    }
}

impl Search for Miner<'_> {
    fn generations(&self) -> u64 {
        self.mine.lessons
    }

    fn may_stop(&self) -> bool {
        self.turn() == Turn::Teacher
    }

    fn has_no_candidates(&self) -> bool {
        false
    }

    /// A generation does not begin unless it can reach its race.
    fn next_games(&self) -> u64 {
        let (campaign, generation) = (self.campaign, self.mine.lessons);
        match self.turn() {
            Turn::Teacher => campaign.milestone_due() + self.games_of(generation + 1),
            Turn::Fit => self.most_sift_games(generation) + campaign.look_size(),
            Turn::Sift => self.sift_games_left() + campaign.look_size(),
            Turn::Race => campaign.look_size(),
        }
    }

    fn decide(&self, halt: &Halt) -> Result<Option<Event>> {
        Ok(match self.turn() {
            _ if self.is_assessing() => self.equal_time_step(),
            Turn::Teacher if self.campaign.milestone_due() > 0 => self.campaign.milestone(),
            Turn::Teacher => self.lesson(halt)?.map(Event::Lesson),
            Turn::Fit => self.records(halt).map(|_| self.sets().map(Event::Sets))?,
            Turn::Sift => self.sift_step(),
            Turn::Race => self.campaign.next_look().map(Event::Look),
        })
    }

    fn challenger(&self, _: u64, candidate: usize) -> Contestant {
        Contestant::BuiltIn(self.campaign.charged(self.agent(&self.mine.finalists[candidate])))
    }

    fn candidate_name(&self, candidate: usize) -> String {
        self.mine.finalists[candidate].to_string()
    }

    fn fit(&self, busy: &HashSet<TaskId>) -> Option<Fit> {
        let is_due = self.turn() == Turn::Fit && self.mine.mined.is_none() && !self.is_assessing();
        (is_due && !busy.contains(&Fit::id_in(self.mine.lessons))).then(|| self.next_fit())
    }

    fn tasks(&self, count: usize, busy: &HashSet<TaskId>, ahead: &mut LookAhead) -> Vec<Games> {
        let (campaign, turn) = (self.campaign, self.turn());
        let in_turn = |all: Vec<Games>| {
            all.into_iter().flat_map(|games| campaign.tasks(games, busy)).take(count).collect()
        };
        if self.is_assessing() {
            return in_turn(Vec::from_iter(self.equal_time_games().map(|range| range.games)));
        }
        let own = match turn {
            Turn::Teacher => vec![self.teaching()],
            Turn::Sift => self.sift_games(),
            _ => Vec::new(),
        };
        let own = own.into_iter().map(|range| range.games);
        if turn == Turn::Teacher || !self.teaches_ahead() {
            return campaign.race_tasks(own, count, busy, ahead);
        }
        let look = campaign.upcoming().map(|look| campaign.race_games(&look));
        in_turn(own.chain(look).chain([self.teaching().games]).collect())
    }

    fn still_wants(&self, series: SeriesId) -> bool {
        let Mine { lessons, sift, terms, .. } = self.mine;
        match series {
            SeriesId::Teacher { generation } => generation == lessons + 1 && !self.is_assessing(),
            SeriesId::Fit { generation } => generation == *lessons && !self.is_assessing(),
            SeriesId::Sift { generation, set } => {
                generation == *lessons && sift.as_ref().is_some_and(|sift| sift.left.contains(&set))
            }
            SeriesId::EqualTime { round } => terms.is_some_and(|terms| terms.round == round),
            _ => false,
        }
    }

    fn games_counted(&self, decision: &Event) -> Vec<GameRange> {
        match decision {
            Event::Lesson(Lesson { games: 1.., .. }) => vec![self.teaching()],
            Event::Sift(_) => self.sift_games(),
            Event::EqualTime(_) => Vec::from_iter(self.equal_time_games()),
            _ => Vec::new(),
        }
    }
}
