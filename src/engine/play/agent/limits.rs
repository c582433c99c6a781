//! The limits that an agent's keys have together, beyond those that each has alone.

use super::Agent;
use crate::common::config::{Fault, in_range, require, within};
use crate::engine::games::{GameName, PlayoutPolicy};
use crate::engine::patterns::{MAX_WEIGHT, Pattern};
use crate::engine::play::mixture::Member;
use crate::engine::search::mcts::{MAX_VISITS, Period};

const MAX_PATTERNS: usize = 10_000;
const MAX_MEMBERS: usize = 1000;

impl Agent {
    pub(crate) fn check(&self, game: GameName) -> Result<(), Fault> {
        let Self { settings, spread, .. } = self;
        settings.check()?;
        spread.check()?;
        within("playouts", self.playouts(), 1..=MAX_VISITS)?;
        let has_the_policy =
            [PlayoutPolicy::Light, game.about().baseline.policy].contains(&settings.policy);
        require("policy", has_the_policy, format!("{game} has only \"light\" playouts"))?;
        require(
            "rave",
            settings.rave == 0.0 || (1.0..=1e9).contains(&settings.rave),
            "must be 0, or from 1 to 1e9",
        )?;
        require(
            "emulate",
            !spread.emulate || (!self.is_timed() && spread.ranks == 1),
            "needs a budget of playouts, and one rank",
        )?;
        let has_clock =
            spread.scheme.has_private_trees() && matches!(spread.period(), Some(Period::Time(_)));
        require(
            "merge_period",
            !spread.emulate || !has_clock,
            "emulated workers have no clock: give playouts, or \"none\"",
        )?;
        require(
            "mixture",
            self.mixture.len() <= MAX_MEMBERS,
            format!("the limit is {MAX_MEMBERS} members"),
        )?;
        let has_weight =
            self.mixture.is_empty() || self.mixture.iter().any(|member| member.weight > 0.0);
        require("mixture", has_weight, "some member must have a weight above 0")?;
        for (place, Member { weight, patterns }) in self.mixture.iter().enumerate() {
            in_range(&format!("mixture.{place}.weight"), *weight, 0.0..=1e9)?;
            let (key, all) =
                (format!("mixture.{place}.patterns"), self.patterns.len() + patterns.len());
            require(&key, all <= MAX_PATTERNS, format!("the limit is {MAX_PATTERNS} patterns"))?;
            check_patterns(&key, patterns, game, settings.policy)?;
        }
        check_patterns("patterns", &self.patterns, game, settings.policy)
    }
}

/// The limits on number and weight keep a move's priors within 32-bit counts.
pub fn check_patterns(
    key: &str,
    patterns: &[Pattern],
    game: GameName,
    policy: PlayoutPolicy,
) -> Result<(), Fault> {
    require(key, patterns.len() <= MAX_PATTERNS, format!("the limit is {MAX_PATTERNS} patterns"))?;
    patterns.iter().enumerate().try_for_each(|(i, pattern)| {
        in_range(&format!("{key}.{i}.weight"), pattern.weight, -MAX_WEIGHT..=MAX_WEIGHT)?;
        in_range(&format!("{key}.{i}.playout"), pattern.playout, -100..=100)?;
        require(
            &format!("{key}.{i}.playout"),
            pattern.playout == 0 || pattern.can_guide(game, policy),
            format!("these playouts of {game} cannot see all the cells of this diagram; docs/agents.md lists those that they see"),
        )
    })
}
