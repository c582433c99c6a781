//! Agents as files describe them.

mod fit;
mod limits;
mod read;
mod tuning;

use std::time::Duration;

pub use limits::check_patterns;
use serde::{Deserialize, Serialize};
use toml::{Table, Value};

use super::agent::Agent;
use super::book::Book;
use super::mixture::Member;
use crate::common::Shared;
use crate::common::config::to_table;
use crate::common::config::values::{Time, Written, auto, none, word};
use crate::engine::games::{Baseline, GameName, PlayoutPolicy};
use crate::engine::model::Model;
use crate::engine::patterns::Pattern;
use crate::engine::search::mcts::{Budget, ModelSettings, Period, Scheme, Settings, Sharing};

const FORMAT: u32 = 1;
const CPUCT: f64 = 0.45;

/// The keys of an agent, in a file of its own or in a job. docs/agents.md describes each.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct AgentFile {
    pub playouts: Option<u32>,
    pub time: Option<Written<Time>>,
    exploration: f64,
    rave: f64,
    rave_prior: u32,
    #[serde(deserialize_with = "word")]
    pub policy: PlayoutPolicy,
    knowledge: f64,
    resign_below: f64,
    expand_after: u32,
    #[serde(with = "auto")]
    leaves: Option<u32>,
    virtual_loss: u32,
    tree_mb: u32,
    reuse_tree: bool,
    pub prove: bool,
    /// An agent with no model need not have it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    cpuct: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    mixing: Option<f64>,
    /// Whether it has the changes of method that came after revision 1.
    #[serde(skip)]
    is_current: bool,

    #[serde(with = "auto")]
    threads: Option<usize>,
    ranks: usize,
    #[serde(with = "none")]
    merge_period: Option<Written<Period>>,
    share_depth: u32,
    share_visits: f64,
    #[serde(deserialize_with = "word")]
    scheme: Scheme,
    #[serde(with = "auto")]
    leaf_playouts: Option<usize>,
    emulate: bool,
    pub patterns: Vec<Pattern>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub mixture: Vec<Member>,
    /// With the name of its file in the run directory.
    #[serde(skip)]
    pub book: Option<(String, Shared<Book>)>,
    #[serde(skip)]
    model: Option<(String, Shared<Model>)>,
}

impl AgentFile {
    pub fn baseline(game: GameName) -> Self {
        let Baseline {
            exploration,
            rave,
            rave_prior,
            policy,
            knowledge,
            resign_below,
            expand_after,
        } = game.about().baseline;
        Self {
            playouts: Some(10_000),
            time: None,
            exploration,
            rave,
            rave_prior,
            policy,
            knowledge,
            resign_below,
            expand_after,
            leaves: None,
            virtual_loss: 1,
            tree_mb: 512,
            reuse_tree: true,
            prove: true,
            is_current: true,

            threads: None,
            ranks: 1,
            merge_period: Some(Written(Period::Time(Duration::from_millis(20)))),
            share_depth: 0,
            share_visits: 0.05,
            scheme: Scheme::Tree,
            leaf_playouts: None,
            emulate: false,
            patterns: Vec::new(),
            mixture: Vec::new(),
            book: None,
            cpuct: None,
            mixing: None,
            model: None,
        }
    }

    /// As a job's defaults: has the job store the settings of a model that it has yet to make.
    pub fn expect_model(&mut self) {
        self.cpuct = Some(CPUCT);
    }

    pub fn model(&self) -> Option<&Shared<Model>> {
        self.model.as_ref().map(|(_, model)| model)
    }

    /// `name` is that of the model's file, beside the agent's.
    pub fn with_model(self, name: &str, model: Shared<Model>) -> Self {
        Self { model: Some((name.into(), model)), cpuct: self.cpuct.or(Some(CPUCT)), ..self }
    }

    /// The text of an agent file. It leaves out how the search is spread, which belongs to a job.
    pub fn text(&self, game: GameName) -> String {
        let mut table = Table::from_iter([
            ("format".into(), FORMAT.into()),
            ("game".into(), game.to_string().into()),
        ]);
        table.extend(self.book.iter().map(|(name, _)| ("book".into(), name.as_str().into())));
        table.extend(self.model.iter().map(|(name, _)| ("model".into(), name.as_str().into())));
        table.extend(to_table(self));
        let spread = [
            "threads",
            "ranks",
            "merge_period",
            "share_depth",
            "share_visits",
            "scheme",
            "leaf_playouts",
            "emulate",
        ];
        table.retain(|key, _| !spread.contains(&key));
        let patterns =
            table.get_mut("patterns").and_then(Value::as_array_mut).into_iter().flatten();
        for pattern in patterns.filter_map(Value::as_table_mut) {
            pattern.retain(|key, value| key != "playout" || value.as_integer() != Some(0));
        }
        table.to_string()
    }

    pub fn agent(&self) -> Agent {
        let budget = self
            .time
            .map_or(Budget::Playouts(self.playouts.unwrap_or(1)), |time| Budget::Time(time.0.0));
        let settings = Settings {
            exploration: self.exploration as f32,
            rave: self.rave as f32,
            rave_prior: self.rave_prior,
            policy: self.policy,
            knowledge: self.knowledge as f32,
            expand_after: self.expand_after,
            leaves: self.leaves.unwrap_or(1),
            virtual_loss: self.virtual_loss,
            tree_mb: self.tree_mb,
            reuse_tree: self.reuse_tree,
            prove: self.prove,
            explores_priors: self.is_current,
        };
        Agent {
            budget,
            time_limit: None,
            resign_below: self.resign_below,
            settings,
            auto_leaves: self.leaves.is_none(),
            patterns: self.patterns.clone(),
            mixture: self.mixture.clone(),
            book: self.book.as_ref().map(|(_, book)| book.clone()),
            model: self.model().map(|model| ModelSettings {
                model: model.clone(),
                cpuct: self.cpuct.unwrap_or(CPUCT) as f32,
                mixing: self.mixing.unwrap_or(0.0) as f32,
                explores: false,
            }),
            threads: self.threads.or((self.ranks == 1).then_some(1)),
            ranks: self.ranks,
            scheme: self.scheme,
            leaf_playouts: self.leaf_playouts,
            emulate: self.emulate,
            sharing: Sharing {
                period: self.merge_period.map(|period| period.0),
                depth: self.share_depth,
                least_share: self.share_visits,
                is_wide: self.is_current,
            },
            times_phases: false,
            fixed_stride: None,
            perturbation: None,
            avoid: Vec::new(),
        }
        .with_budget(budget)
    }
}

impl Agent {
    /// The game's tuned agent with no patterns.
    pub fn baseline(game: GameName) -> Self {
        AgentFile::baseline(game).agent()
    }
}
