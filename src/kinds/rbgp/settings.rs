//! The `[rbgp]` table. docs/reference.md describes each key.

use serde::{Deserialize, Serialize};

use super::variants::Variants;
use crate::common::Result;
use crate::common::config::values::{none, word};
use crate::common::config::{Fault, Reader, in_range, require, to_table};
use crate::engine::games::{About, Cell, GameName, PatternScale, PlayoutPolicy};
use crate::engine::patterns::{Mutation, Pattern};
use crate::engine::play::{Agent, Contestant, check_patterns};
use crate::engine::search::mcts::MAX_VISITS;
use crate::kinds::shared::{Budgets, UsualLimit, Width};
use crate::methods::Screening;
use crate::methods::racing::Racing;
use crate::methods::stats::check_games;

/// A forecast follows no more candidates than this.
const MOST_USUAL_LAMBDA: u64 = 1024;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    #[serde(deserialize_with = "word")]
    pub method: Method,
    #[serde(skip)]
    pub racing: Racing,
    #[serde(with = "none")]
    pub target_gain: Option<f64>,
    pub hall_of_fame_games: u64,
    pub carry: usize,
    pub charge_time: bool,
    pub milestone_games: u64,
    #[serde(skip)]
    pub budgets: Budgets,
    #[serde(skip)]
    pub width: Width,
    pub validation_playouts: Vec<u32>,
    pub random_candidates: bool,
    pub candidates: Vec<Pattern>,
    pub mutation: Mutation,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub screen: Option<Screening>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Method {
    /// λ candidates, each with one more pattern.
    Race,
    /// One candidate, with all the patterns that a screen finds.
    Screen,
}

impl Settings {
    /// With no budget yet.
    pub fn usual(game: GameName) -> Self {
        Self::for_patterns(&game.about().patterns)
    }

    fn for_patterns(scale: &PatternScale) -> Self {
        Self {
            method: Method::Race,
            racing: Racing::default(),
            target_gain: Some(scale.gain),
            hall_of_fame_games: 256,
            carry: 4,
            charge_time: false,
            milestone_games: 200,
            budgets: Budgets::default(),
            width: Width::default(),
            validation_playouts: Vec::new(),
            random_candidates: true,
            candidates: Vec::new(),
            mutation: Mutation::at_scale(scale),
            screen: None,
        }
    }

    /// The method of the Grid'5000 report.
    pub fn report(self) -> Self {
        Self { racing: Racing::report(), carry: 0, ..self.plain_race() }
    }

    /// Every candidate races to its end, and against the latest baseline alone.
    pub fn plain_race(self) -> Self {
        Self { target_gain: None, hall_of_fame_games: 0, ..self }
    }

    /// The defaults of `method = "screen"`, on top of these.
    pub fn screening(self, game: GameName) -> Self {
        let has_eyes = (game.about().playouts_see)(Cell::OwnEye, PlayoutPolicy::Light);
        let playouts = if has_eyes { vec![-100, -60, 60, 100] } else { Vec::new() };
        Self {
            method: Method::Screen,
            racing: self.racing.clone().of_one(),
            screen: Some(Screening {
                perturbation: game.about().patterns.perturbation,
                ..Screening::default()
            }),
            mutation: Mutation { eyes: has_eyes, playouts, ..self.mutation },
            ..self
        }
        .plain_race()
    }

    /// The defaults for a `width`, on top of these.
    pub fn widened(self, width: Width) -> Self {
        let Some(screen) = self.screen.clone().filter(|_| width.games > 0) else {
            // The first looks are sure to be needed, and the forecast finds the rest of the work.
            let lambda = (width.games / self.racing.first_look / 2).min(MOST_USUAL_LAMBDA) as usize;
            let racing = Racing { lambda: lambda.max(self.racing.lambda), ..self.racing };
            return Self { racing, width, ..self };
        };
        // One look, since a second would keep the generations behind it waiting.
        let screen = screen.widened(width.games);
        let cycle = screen.generations_at_once(width.games) as u64 * screen.generation_games();
        let games = (cycle / 10).next_multiple_of(32);
        let racing = Racing { first_look: games, candidate_cap: Some(games), ..self.racing };
        Self { racing, width, screen: Some(screen), ..self }
    }

    pub fn is_the_reports(job: &mut Reader) -> Result<bool> {
        job.value("rbgp.preset", "default".to_owned())?;
        Ok(job.choice("rbgp.preset", &["default", "report"])? == Some(1))
    }

    pub fn read(job: &mut Reader, game: GameName, agent: &Agent) -> Result<Self> {
        let mut defaults = Self::usual(game).of_preset(job)?;
        if job
            .get::<String>("rbgp.method")?
            .is_some_and(|method| method.eq_ignore_ascii_case("screen"))
        {
            defaults = defaults.screening(game);
        }
        let width = Width::read(job, [&Contestant::BuiltIn(agent.clone()); 2])?;
        let defaults = defaults.widened(width);
        let own = to_table(&defaults);
        let (racing, mut budgets, other_keys) =
            defaults.read_shared(job, own.keys(), &["screen"])?;
        let settings: Self =
            job.section("rbgp", own, &Vec::from_iter(other_keys.iter().map(String::as_str)))?;

        let others = settings.validation_playouts.iter().map(|&playouts| Some(playouts));
        budgets.validation_playouts = [agent.playouts()]
            .into_iter()
            .chain(others.filter(|&other| other != agent.playouts()))
            .collect();
        let settings = Self { racing, budgets, width, ..settings };
        job.check("rbgp", settings.check(game, agent.settings.policy)).map(|()| settings)
    }

    /// An engine's variants have only the keys that say nothing of patterns.
    pub fn read_for_engine(job: &mut Reader, variants: &Variants) -> Result<Self> {
        #[derive(Serialize, Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Own {
            #[serde(with = "none")]
            target_gain: Option<f64>,
            hall_of_fame_games: u64,
            milestone_games: u64,
        }
        let width = Width::read(job, [&Contestant::Outside(variants.engine.clone()); 2])?;
        // A variant that was made from an earlier baseline would undo the latest gain, so none is carried.
        let usual = Self { carry: 0, ..Self::for_patterns(&About::PLAIN.patterns) };
        let defaults @ Self { target_gain, hall_of_fame_games, milestone_games, .. } =
            &usual.of_preset(job)?.widened(width);
        let own = to_table(&Own {
            target_gain: *target_gain,
            hall_of_fame_games: *hall_of_fame_games,
            milestone_games: *milestone_games,
        });
        let (racing, budgets, mut other_keys) =
            defaults.read_shared(job, own.keys(), &Variants::KEYS)?;
        other_keys.extend(Variants::KEYS.map(String::from));
        let Own { target_gain, hall_of_fame_games, milestone_games } =
            job.section("rbgp", own, &Vec::from_iter(other_keys.iter().map(String::as_str)))?;
        let (budgets, random_candidates) =
            (Budgets { validation_playouts: vec![None], ..budgets }, variants.mutator.is_some());
        let settings = Self {
            racing,
            budgets,
            target_gain,
            hall_of_fame_games,
            milestone_games,
            random_candidates,
            ..defaults.clone()
        };
        job.check("rbgp", settings.check_race()).map(|()| settings)
    }

    fn of_preset(self, job: &mut Reader) -> Result<Self> {
        Ok(if Self::is_the_reports(job)? { self.report() } else { self })
    }

    /// The keys of the race and of the budgets, over these defaults. Also returns their names.
    fn read_shared(
        &self,
        job: &mut Reader,
        own_keys: toml::map::Keys<String, toml::Value>,
        more_keys: &[&str],
    ) -> Result<(Racing, Budgets, Vec<String>)> {
        let usual = UsualLimit::Games(self.width.budget().max(30_000));
        let budgets = Budgets::read(job, "rbgp", "generations", usual)?;
        let (racing, shared) = (
            to_table(&self.racing),
            [&Budgets::keys("max_generations")[..], &["preset", "random_moves"]].concat(),
        );
        let own_keys = own_keys.map(String::as_str).filter(|key| !more_keys.contains(key));
        let other_keys: Vec<_> = own_keys.chain(more_keys.iter().chain(&shared).copied()).collect();
        let names = racing.keys().cloned().chain(shared.iter().map(ToString::to_string)).collect();
        Ok((job.section("rbgp", racing, &other_keys)?, budgets, names))
    }

    fn check_race(&self) -> Result<(), Fault> {
        if self.milestone_games > 0 {
            check_games("milestone_games", self.milestone_games)?;
        }
        if self.hall_of_fame_games > 0 {
            check_games("hall_of_fame_games", self.hall_of_fame_games)?;
        }
        in_range("target_gain", self.target_gain.unwrap_or(0.0), 0.0..=0.5)?;
        self.racing.check()
    }

    fn check(&self, game: GameName, policy: PlayoutPolicy) -> Result<(), Fault> {
        require(
            "screen",
            self.screen.is_some() == (self.method == Method::Screen),
            "needs `method = \"screen\"`",
        )?;
        if let Some(screen) = &self.screen {
            require(
                "lambda",
                self.racing.lambda == 1,
                "a screen races one bundle; `screen.pool` is its number of patterns",
            )?;
            for (key, is_set) in [
                ("target_gain", self.target_gain.is_some()),
                ("hall_of_fame_games", self.hall_of_fame_games > 0),
            ] {
                require(
                    key,
                    !is_set,
                    "is for `method = \"race\"`; a screen's `rounds` name the baselines that it plays",
                )?;
            }
            screen.check()?;
            let (trials, room) = (
                self.candidates.iter().filter(|pattern| pattern.playout != 0).count(),
                screen.room_for_trials(),
            );
            require(
                "candidates",
                trials <= room,
                format!(
                    "{trials} are for playouts, and the screen can tell {room} apart; give it more \"twin\" rounds or round_games"
                ),
            )?;
        }
        self.check_race()?;
        require(
            "validation_playouts",
            self.validation_playouts.len() <= 100,
            "the limit is 100 budgets",
        )?;
        self.validation_playouts
            .iter()
            .try_for_each(|&n| in_range("validation_playouts", n, 1..=MAX_VISITS))?;
        check_patterns("candidates", &self.candidates, game, policy)?;
        require(
            "random_candidates",
            self.random_candidates || !self.candidates.is_empty(),
            "is false, so list some [[rbgp.candidates]]",
        )?;
        self.mutation.check()
    }
}
