//! The values that an agent's keys may have.

use super::{AgentFile, CPUCT};
use crate::common::config::values::Written;
use crate::common::config::{Fault, in_range, require};
use crate::engine::games::{GameName, PlayoutPolicy};
use crate::engine::patterns::{MAX_WEIGHT, Pattern};
use crate::engine::play::mixture::Member;
use crate::engine::search::mcts::{MAX_VISITS, Period};

const MAX_PATTERNS: usize = 10_000;
const MAX_MEMBERS: usize = 1000;

impl AgentFile {
    pub fn check(&self, game: GameName) -> Result<(), Fault> {
        require(
            "policy",
            [PlayoutPolicy::Light, game.about().baseline.policy].contains(&self.policy),
            format!("{game} has only \"light\" playouts"),
        )?;
        in_range("cpuct", self.cpuct.unwrap_or(CPUCT), 0.0..=100.0)?;
        in_range("mixing", self.mixing.unwrap_or(0.0), 0.0..=1.0)?;
        in_range("knowledge", self.knowledge, 0.0..=100.0)?;
        in_range("resign_below", self.resign_below, 0.0..=0.5)?;
        require(
            "time",
            self.playouts.is_none() || self.time.is_none(),
            "give `playouts` or `time`, not both",
        )?;
        in_range("playouts", self.playouts.unwrap_or(1), 1..=MAX_VISITS)?;
        in_range("exploration", self.exploration, 0.0..=100.0)?;
        require(
            "rave",
            self.rave == 0.0 || (1.0..=1e9).contains(&self.rave),
            "must be 0, or from 1 to 1e9",
        )?;
        in_range("rave_prior", self.rave_prior, 0..=10_000)?;
        in_range("expand_after", self.expand_after, 1..=1_000_000)?;
        in_range("leaves", self.leaves.unwrap_or(1), 1..=1024)?;
        in_range("virtual_loss", self.virtual_loss, 1..=100)?;
        in_range("tree_mb", self.tree_mb, 1..=1 << 20)?;
        in_range("threads", self.threads.unwrap_or(1), 1..=1024)?;
        in_range("ranks", self.ranks, 1..=4096)?;
        in_range("leaf_playouts", self.leaf_playouts.unwrap_or(1), 1..=1024)?;
        in_range("share_depth", self.share_depth, 0..=16)?;
        in_range("share_visits", self.share_visits, 0.001..=1.0)?;
        require(
            "emulate",
            !self.emulate || (self.time.is_none() && self.ranks == 1),
            "needs a budget of playouts, and one rank",
        )?;
        let has_clock = self.scheme.has_private_trees()
            && matches!(self.merge_period, Some(Written(Period::Time(_))));
        require(
            "merge_period",
            !self.emulate || !has_clock,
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
            check_patterns(&key, patterns, game, self.policy)?;
        }
        check_patterns("patterns", &self.patterns, game, self.policy)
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
