//! Agents as files describe them.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use toml::{Table, Value};

use super::agent::Agent;
use super::book::{Book, MAX_BOOK_BYTES};
use super::champions::{champion, champions_model, is_the_baseline};
use super::mixture::Member;
use crate::common::config::values::{Time, Written, auto, none, word};
use crate::common::config::{Document, Fault, Input, entry, in_range, require, to_table};
use crate::common::{Error, Result, Shared};
use crate::engine::games::{Baseline, GameName, PlayoutPolicy, Rules, Size};
use crate::engine::model::{MAX_MODEL_BYTES, Model};
use crate::engine::patterns::{MAX_WEIGHT, Pattern};
use crate::engine::search::mcts::{
    Budget, MAX_VISITS, ModelSettings, Period, Scheme, Settings, Sharing,
};

const FORMAT: u32 = 1;
const CPUCT: f64 = 0.45;
const MAX_PATTERNS: usize = 10_000;
const MAX_MEMBERS: usize = 1000;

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
    /// As a job's defaults: whether a champion's name means its evolved patterns, though it has a model.
    #[serde(skip)]
    pub wants_patterns: bool,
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

/// The keys that name other files.
const FILES: [&str; 2] = ["book", "model"];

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
            wants_patterns: false,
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

    /// Reads the agent at `path` in a job. The first of `other_keys` may name a file to start from.
    pub fn read(
        job: &mut Document,
        path: &str,
        other_keys: &[&str],
        rules: Rules,
        defaults: &Self,
    ) -> Result<Self> {
        let is_current = job.revision()? > 1;
        let at_revision = |agent: &Self| Self {
            prove: defaults.prove && is_current,
            is_current,
            ..agent.clone()
        };
        let keys @ [book_key, model_key] = &FILES.map(|key| format!("{path}.{key}"));
        let file_key = format!("{path}.{}", other_keys[0]);
        let takes_models = is_current && !defaults.wants_patterns;
        let name = job.get::<String>(&file_key)?.filter(|_| job.has(&file_key)).unwrap_or_default();
        let file = match champion(name.as_ref(), |size| takes_models && size == rules.size) {
            None if is_the_baseline(name.as_ref(), &job.beside(&name)) => None,
            Some(built_in) => {
                Some(job.keep_input(&file_key, format!("inputs/{file_key}.toml"), built_in)?)
            }
            None => job.input(&file_key, Input::MAX_BYTES)?,
        };
        if let Some(file) = file {
            let (agent, files) =
                Self::parse(file, rules.game, &at_revision(&Self::baseline(rules.game)))?;
            job.underlay(path, to_table(&agent))?;
            // As if the job named them, so that the run keeps a copy.
            for (key, file) in keys.iter().zip(files) {
                if let Some(file) = file.filter(|_| !job.has(key)) {
                    job.fill_in(key, &file)?;
                }
            }
        }
        let book = named_file(job, book_key, MAX_BOOK_BYTES)?;
        let book = book.map(|file| Book::read(&file, rules.game)).transpose()?;
        if let Some(misfit) = book.as_ref().and_then(|book| book.misfit(rules)) {
            return Err(job.error(book_key, misfit));
        }
        let model = match job.get::<PathBuf>(model_key)?.and_then(|name| champions_model(&name)) {
            Some(built_in) => {
                Some(job.keep_input(model_key, format!("inputs/{model_key}.json"), built_in)?)
            }
            None => named_file(job, model_key, MAX_MODEL_BYTES)?,
        };
        let model = model.map(|file| Model::read(&file, rules.game)).transpose()?;
        if let Some(misfit) = model.as_ref().and_then(|model| model.misfit(&rules)) {
            return Err(job.error(model_key, misfit));
        }
        if model.is_some() {
            job.value(&format!("{path}.cpuct"), CPUCT)?;
            job.value(&format!("{path}.mixing"), 0.0)?;
        }
        let agent = at_revision(defaults).overlaid(
            job,
            path,
            &[other_keys, &FILES].concat(),
            rules.game,
        )?;
        let (book, model) = (book.map(Shared::from), model.map(Shared::from));
        Ok(Self {
            book: job.get(book_key)?.zip(book),
            model: job.get(model_key)?.zip(model),
            ..agent
        })
    }

    pub fn load(file: Input, game: GameName) -> Result<Self> {
        let (mut agent, [book, model]) = Self::parse(file, game, &Self::baseline(game))?;
        if let Some(path) = book {
            agent.book = Some((path.display().to_string(), Book::load(&path, game)?.into()));
        }
        if let Some(path) = model {
            let file = champions_model(&path)
                .map_or_else(|| Input::read_up_to(&path, MAX_MODEL_BYTES), Ok)?;
            agent = agent.with_model(&path.display().to_string(), Model::read(&file, game)?.into());
        }
        Ok(agent)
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

    /// With the paths of the [`FILES`] that it names.
    fn parse(file: Input, game: GameName, baseline: &Self) -> Result<(Self, [Option<PathBuf>; 2])> {
        let path = std::path::absolute(&file.path)
            .map_err(|cause| Error::file("find", &file.path, cause))?;
        let mut document = Document::parse(file)?;
        if document.root().as_table().is_some_and(Table::is_empty) {
            return Err(
                document.error("", "this agent file is empty; name no file to get the baseline")
            );
        }
        document.format(FORMAT)?;
        let Written(made_for) = document.value("game", Written(game))?;
        document.check(
            "",
            require("game", made_for == game, format!("this agent plays {made_for}, not {game}")),
        )?;
        let [book, model] = FILES.map(|key| {
            let name =
                document.get::<String>(key)?.filter(|name| !name.eq_ignore_ascii_case("none"));
            let is_built_in = |name: &PathBuf| key == "model" && champions_model(name).is_some();
            let found = |name| if is_built_in(&name) { name } else { path.with_file_name(name) };
            Ok::<_, Error>(name.map(PathBuf::from).map(found))
        });
        let other_keys = [&["format", "game"][..], &FILES].concat();
        Ok((baseline.overlaid(&mut document, "", &other_keys, game)?, [book?, model?]))
    }

    fn overlaid(
        &self,
        document: &mut Document,
        path: &str,
        other_keys: &[&str],
        game: GameName,
    ) -> Result<Self> {
        let period_key = format!("{path}.merge_period").trim_start_matches('.').to_owned();
        let has_period = document.get::<Value>(&period_key)?.is_some();
        let mut agent: Self = document.section(path, to_table(self), other_keys)?;
        if agent.emulate && agent.scheme == Scheme::Split && !has_period {
            let each = agent.playouts.unwrap_or(1) / agent.threads.unwrap_or(1).max(1) as u32;
            agent.merge_period = Some(Written(Period::usual_for(each)));
            document.fill_in(&period_key, &agent.merge_period)?;
        }
        document.check(path, agent.check(game))?;
        Ok(Self { is_current: self.is_current, ..agent })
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
            perturbation: None,
            avoid: Vec::new(),
        }
        .with_budget(budget)
    }

    /// The value at a dotted key that can be tuned. Some can only be a choice among values.
    pub fn setting(&self, key: &str, is_a_choice: bool) -> Result<Value, String> {
        const CHOICES: [&str; 4] = ["policy", "prove", "reuse_tree", "leaves"];
        const NUMBERS: [&str; 10] = [
            "exploration",
            "cpuct",
            "mixing",
            "rave",
            "rave_prior",
            "knowledge",
            "resign_below",
            "expand_after",
            "virtual_loss",
            "playouts",
        ];
        let is_a_setting = NUMBERS.contains(&key) || key.starts_with("patterns.");
        match entry(&mut to_table(self).into(), key) {
            Ok(number @ (Value::Float(_) | Value::Integer(_))) if is_a_setting => {
                Ok(number.clone())
            }
            Ok(value) if is_a_choice && CHOICES.contains(&key) => Ok(value.clone()),
            _ => Err(format!(
                "the agent has no number `{key}`; the choices are {}, or a pattern's, as in patterns.0.weight; or with `values`, {}",
                NUMBERS.join(", "),
                CHOICES.join(", ")
            )),
        }
    }

    /// The same agent with another value for a [`setting`](Self::setting).
    pub fn with(&self, key: &str, value: &Value) -> Result<Self, Fault> {
        let mut root = to_table(self).into();
        *entry(&mut root, key).map_err(|cause| (key.to_owned(), cause))? = value.clone();
        let changed: Self =
            root.try_into().map_err(|_| (key.to_owned(), format!("cannot be {value}")))?;
        Ok(Self {
            book: self.book.clone(),
            model: self.model.clone(),
            is_current: self.is_current,
            ..changed
        })
    }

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

/// The file at `key` of a job, unless that is "none".
fn named_file(job: &mut Document, key: &str, most_bytes: u64) -> Result<Option<Input>> {
    let is_none = job.get::<String>(key)?.is_some_and(|name| name.eq_ignore_ascii_case("none"));
    if is_none { Ok(None) } else { job.input(key, most_bytes) }
}

impl Agent {
    /// The game's tuned agent with no patterns.
    pub fn baseline(game: GameName) -> Self {
        AgentFile::baseline(game).agent()
    }

    /// Reads an agent file, which must be for `game`, and the book and the model that it names.
    /// `baseline`, or a champion's name such as `nogo9-champion`, stands for an agent that is built in.
    pub fn load(path: impl AsRef<Path>, game: GameName) -> Result<Self, Error> {
        Self::load_for(path.as_ref(), game, game.usual_size())
    }

    /// The same, where the board is known.
    pub(crate) fn load_for(path: &Path, game: GameName, board: Size) -> Result<Self> {
        if is_the_baseline(path, path) {
            return Ok(Self::baseline(game));
        }
        let file = champion(path, |size| size == board).map_or_else(|| Input::read(path), Ok)?;
        Ok(AgentFile::load(file, game)?.agent())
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
