//! The `[rbgp]` table. docs/reference.md describes each key.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::mine::{Mining, Teacher};
use super::variants::Variants;
use crate::common::Result;
use crate::common::config::values::{none, word};
use crate::common::config::{Fault, Reader, in_range, require, to_table};
use crate::engine::games::{About, Cell, GameName, PatternScale, PlayoutPolicy, Rules};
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
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mine: Option<Mining>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Method {
    /// λ candidates, each with one more pattern.
    Race,
    /// One candidate, with all the patterns that a screen finds.
    Screen,
    /// Sets of patterns that are fitted to a teacher's moves.
    Mine,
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
            mine: None,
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

    /// The defaults of `method = "mine"`, on top of these.
    pub fn mining(self, game: GameName, playouts: u32, mining: Mining) -> Self {
        let eyes = (game.about().playouts_see)(Cell::OwnEye, PlayoutPolicy::Light);
        let mut others =
            vec![playouts / 10, playouts / 3, playouts.saturating_mul(5).min(MAX_VISITS)];
        others.retain(|&other| other > 0);
        Self {
            method: Method::Mine,
            racing: self.racing.clone().of_one(),
            charge_time: true,
            validation_playouts: others,
            mutation: Mutation { max_cells: 4, eyes, min_share: 0.0, ..self.mutation },
            mine: Some(mining),
            ..self
        }
        .plain_race()
    }

    /// The defaults for a `width`, on top of these.
    pub fn widened(self, width: Width) -> Self {
        if self.mine.is_some() {
            let first_look = self.racing.first_look.max(width.games.next_multiple_of(32));
            let candidate_cap = self.racing.candidate_cap.map(|cap| cap.max(4 * first_look));
            return Self {
                racing: Racing { first_look, candidate_cap, ..self.racing },
                width,
                ..self
            };
        }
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

    pub fn read(job: &mut Reader, rules: Rules, agent: &Agent) -> Result<(Self, Teacher)> {
        let (game, mut teacher) = (rules.game, Teacher::Itself);
        let mut defaults = Self::usual(game).of_preset(job)?;
        let width = Width::read(job, [&Contestant::BuiltIn(agent.clone()); 2])?;
        match job
            .get::<String>("rbgp.method")?
            .map(|method| method.trim().to_lowercase())
            .as_deref()
        {
            Some("screen") => defaults = defaults.screening(game),
            Some("mine") => {
                let cause =
                    "mining needs a budget of playouts; it charges patterns for their time itself";
                let playouts = agent.playouts().ok_or_else(|| job.error("agent.time", cause))?;
                let mut mining = Mining::for_agent(agent, playouts, rules, width);
                teacher = Teacher::read(job, agent, rules, &mut mining)?;
                defaults = defaults.mining(game, playouts, mining);
            }
            _ => {}
        }
        let defaults = defaults.widened(width);
        let (settings, racing, mut budgets) =
            defaults.read_table(job, &defaults, &["screen", "mine"], &Teacher::KEYS)?;
        for key in Teacher::KEYS.map(|key| format!("rbgp.{key}")) {
            job.require(
                &key,
                settings.method == Method::Mine || !job.has(&key),
                "needs `method = \"mine\"`",
            )?;
        }

        let others = settings.validation_playouts.iter().map(|&playouts| Some(playouts));
        let others = others.filter(|&other| other != agent.playouts());
        budgets.validation_playouts = [agent.playouts()].into_iter().chain(others).collect();
        let settings = Self { racing, budgets, width, ..settings };
        job.check("rbgp", settings.check(game, agent.settings.policy)).map(|()| (settings, teacher))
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
        let defaults = usual.of_preset(job)?.widened(width);
        let Self { target_gain, hall_of_fame_games, milestone_games, .. } = defaults;
        let own = Own { target_gain, hall_of_fame_games, milestone_games };
        let (own, racing, budgets) = defaults.read_table(job, &own, &[], &Variants::KEYS)?;
        let settings = Self {
            racing,
            budgets: Budgets { validation_playouts: vec![None], ..budgets },
            target_gain: own.target_gain,
            hall_of_fame_games: own.hall_of_fame_games,
            milestone_games: own.milestone_games,
            random_candidates: variants.mutator.is_some(),
            ..defaults
        };
        job.check("rbgp", settings.check_race()).map(|()| settings)
    }

    fn of_preset(self, job: &mut Reader) -> Result<Self> {
        Ok(if Self::is_the_reports(job)? { self.report() } else { self })
    }

    /// Reads the subject's `own` keys, of which the `optional` may have no default, and those of the race
    /// and of the budgets. The caller reads the keys `apart`.
    fn read_table<T: Serialize + DeserializeOwned>(
        &self,
        job: &mut Reader,
        own: &T,
        optional: &[&str],
        apart: &[&str],
    ) -> Result<(T, Racing, Budgets)> {
        let usual = UsualLimit::Games(self.width.budget().max(30_000));
        let budgets = Budgets::read(job, "rbgp", "generations", usual)?;
        let (own, racing) = (to_table(own), to_table(&self.racing));
        let shared = [&Budgets::keys("max_generations")[..], &["preset", "random_moves"]].concat();
        let own_keys = own.keys().map(String::as_str).filter(|key| !optional.contains(key));
        let not_racing = [&Vec::from_iter(own_keys)[..], optional, apart, &shared].concat();
        let not_own =
            [&Vec::from_iter(racing.keys().map(String::as_str))[..], &shared, apart].concat();
        let racing = job.section("rbgp", racing.clone(), &not_racing)?;
        Ok((job.section("rbgp", own, &not_own)?, racing, budgets))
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

    fn check_screen(&self, screen: &Screening) -> Result<(), Fault> {
        let cause = "a screen races one bundle; `screen.pool` is its number of patterns";
        require("lambda", self.racing.lambda == 1, cause)?;
        let cause =
            "is for `method = \"race\"`; a screen's `rounds` name the baselines that it plays";
        require("target_gain", self.target_gain.is_none(), cause)?;
        require("hall_of_fame_games", self.hall_of_fame_games == 0, cause)?;
        screen.check()?;
        let trials = self.candidates.iter().filter(|pattern| pattern.playout != 0).count();
        let room = screen.room_for_trials();
        let cause = format!(
            "{trials} are for playouts, and the screen can tell {room} apart; give it more \"twin\" rounds or round_games"
        );
        require("candidates", trials <= room, cause)
    }

    fn check_mining(&self, mining: &Mining, game: GameName) -> Result<(), Fault> {
        let usual = Mutation::for_game(game);
        for (key, is_unused) in [
            ("target_gain", self.target_gain.is_none()),
            ("hall_of_fame_games", self.hall_of_fame_games == 0),
            ("candidates", self.candidates.is_empty()),
            ("mutation.weights", self.mutation.weights == usual.weights),
            ("mutation.playouts", self.mutation.playouts == usual.playouts),
        ] {
            require(
                key,
                is_unused,
                "is not for `method = \"mine\"`, which fits its own patterns; delete it",
            )?;
        }
        mining.check_all()
    }

    fn check(&self, game: GameName, policy: PlayoutPolicy) -> Result<(), Fault> {
        let is_a_screen = self.method == Method::Screen;
        require("screen", self.screen.is_some() == is_a_screen, "needs `method = \"screen\"`")?;
        self.screen.iter().try_for_each(|screen| self.check_screen(screen))?;
        require(
            "mine",
            self.mine.is_some() == (self.method == Method::Mine),
            "needs `method = \"mine\"`",
        )?;
        self.mine.iter().try_for_each(|mining| self.check_mining(mining, game))?;
        self.check_race()?;
        let playouts = &self.validation_playouts;
        require("validation_playouts", playouts.len() <= 100, "the limit is 100 budgets")?;
        playouts.iter().try_for_each(|&n| in_range("validation_playouts", n, 1..=MAX_VISITS))?;
        check_patterns("candidates", &self.candidates, game, policy)?;
        let has_some = self.random_candidates || !self.candidates.is_empty();
        require("random_candidates", has_some, "is false, so list some [[rbgp.candidates]]")?;
        self.mutation.check()
    }
}
