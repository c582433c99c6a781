//! The `[rbgp.mine]` table, and the teacher. docs/reference.md describes each key.

use std::path::PathBuf;

use crate::common::Result;
use crate::common::config::{Fault, Reader, keys};
use crate::engine::games::Rules;
use crate::engine::play::Agent;
use crate::engine::search::mcts::{Budget, MAX_VISITS};
use crate::kinds::shared::{Records, Width};
use crate::methods::stats::check_games;

/// The games of the first lesson, times the points of the board. That gives about 8,000 positions.
const FIRST_LESSON: u64 = 11_500;
/// About the longest that a fit takes, for which the cores of a `width` need other work.
const FIT_SECONDS: f64 = 30.0;

keys! {
    pub struct Mining(teacher: (u64, u32), sift: (u64, u32)) {
        teacher_games: u64 = teacher.0, in 2..=1 << 20;
        teacher_playouts: u32 = teacher.1, in 1..=MAX_VISITS;
        max_patterns: usize = 128, in 1..=1024;
        sift_games: u64 = sift.0, in 2..=1 << 30;
        sift_playouts: u32 = sift.1, in 1..=MAX_VISITS;
    }
}

#[derive(Default)]
pub enum Teacher {
    /// The latest baseline, with a longer search.
    #[default]
    Itself,
    Agent(Box<Agent>),
    Records(Box<Records>),
}

impl Mining {
    /// For an agent with this many `playouts`.
    pub fn for_agent(agent: &Agent, playouts: u32, rules: Rules, width: Width) -> Self {
        let points = rules.size.points() as u64;
        let mut games = (FIRST_LESSON / points).clamp(1, 1024).next_multiple_of(32);
        // A very short search plays little better than its priors do.
        let least = if agent.model.is_some() { 64 } else { 400 };
        let mut longer = playouts.saturating_mul(2).clamp(least, MAX_VISITS);
        let mut sift = (64, (playouts / 5).max(playouts.min(100)));
        if width.games > 0 {
            games = (4 * games).max(width.games.next_multiple_of(32)).min(1 << 20);
            let moves = 0.65 * (games * points) as f64;
            let filling = f64::from(playouts) * FIT_SECONDS * width.tasks as f64
                / moves
                / agent.seconds_a_move(rules);
            longer = (filling as u32).clamp(longer, longer.saturating_mul(8).min(MAX_VISITS));
        }
        if width.games / 4 > sift.0 {
            sift = ((width.games / 4).next_multiple_of(32), playouts);
        }
        Self::usual((games, longer), sift)
    }

    pub fn check_all(&self) -> Result<(), Fault> {
        let checked = self.check().and(check_games("teacher_games", self.teacher_games));
        checked
            .and(check_games("sift_games", self.sift_games))
            .map_err(|(key, cause)| (format!("mine.{key}"), cause))
    }
}

impl Teacher {
    pub const KEYS: [&str; 2] = ["teacher", "teacher_agent"];

    /// An agent's own playouts, if it has any, become the default of `mining`.
    pub fn read(
        job: &mut Reader,
        pupil: &Agent,
        rules: Rules,
        mining: &mut Mining,
    ) -> Result<Self> {
        let [file_key, path] = Self::KEYS.map(|key| format!("rbgp.{key}"));
        let name = job.get::<PathBuf>(&file_key)?.filter(|_| job.has(&file_key));
        let is_sgf = name
            .as_ref()
            .map(|name| name.extension().is_some_and(|end| end.eq_ignore_ascii_case("sgf")));
        if is_sgf != Some(false) {
            job.require(&path, !job.has(&path), "is for a `teacher` that names an agent")?;
            let records =
                if is_sgf.is_some() { Records::open(job, &file_key, rules)? } else { None };
            return Ok(records.map_or(Self::Itself, |records| Self::Records(records.into())));
        }
        // No teacher could be given as many.
        const UNSAID: u32 = MAX_VISITS;
        let agent = Agent::read_named(job, &file_key, &path, Budget::Playouts(UNSAID), rules)?;
        let cause = "needs a budget of playouts, so that it teaches the same on any machine";
        let own = match agent.playouts().ok_or_else(|| job.error(&file_key, cause))? {
            // A model's descent is worth many playouts, and takes as long.
            UNSAID if agent.model.is_some() && pupil.model.is_none() => {
                (mining.teacher_playouts / 16).max(32)
            }
            UNSAID => mining.teacher_playouts,
            own => own,
        };
        mining.teacher_playouts = job.get("rbgp.mine.teacher_playouts")?.unwrap_or(own);
        job.fill_in(&format!("{path}.playouts"), &mining.teacher_playouts)?;
        Ok(Self::Agent(agent.with_budget(Budget::Playouts(mining.teacher_playouts)).into()))
    }
}
