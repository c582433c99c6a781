//! Reads an agent from a job or from its own file, with the book and the model that it names.

use std::path::{Path, PathBuf};

use toml::Table;

use super::Agent;
use super::fit::{book_misfit, model_misfit};
use super::keys::{BUDGETS, FILES, FORMAT};
use crate::common::config::values::Written;
use crate::common::config::{Document, Input, Reader, require};
use crate::common::{Error, Result};
use crate::engine::games::{GameName, Rules};
use crate::engine::model::{AnyModel, MAX_MODEL_BYTES};
use crate::engine::play::book::{Book, MAX_BOOK_BYTES};
use crate::engine::play::champions::{champion, champions_model, is_the_baseline, keep_built_in};
use crate::engine::search::mcts::Budget;

/// What an agent's own file says.
struct AgentFile {
    agent: Agent,
    /// The keys as they are written, and with the defaults.
    keys: [Table; 2],
    /// Those of the [`FILES`] that it names.
    paths: [Option<PathBuf>; 2],
}

impl Agent {
    /// Reads an agent file, which must be for `game`, and the book and the model that it names.
    /// `baseline`, or a champion's name such as `nogo9-champion`, stands for an agent that is built in.
    pub fn load(path: impl AsRef<Path>, game: GameName) -> Result<Self, Error> {
        let (path, baseline) = (path.as_ref(), Self::baseline(game));
        if is_the_baseline(path, path) {
            return Ok(baseline);
        }
        let file = champion(path).map_or_else(|| Input::read(path), Ok)?;
        let AgentFile { mut agent, paths: [book, model], .. } =
            AgentFile::parse(file, game, baseline)?;
        if let Some(path) = book {
            agent.book = Some(Book::load(&path, game)?.into());
        }
        if let Some(path) = model {
            let file = champions_model(&path)
                .map_or_else(|| Input::read_up_to(&path, MAX_MODEL_BYTES), Ok)?;
            agent.model = Some(AnyModel::read(&file, game)?);
        }
        Ok(agent)
    }

    /// The agent at `path` in a job, with this one's values as its defaults. The first of `other_keys` may name a file to start from.
    pub(crate) fn read(
        self,
        job: &mut Reader,
        path: &str,
        other_keys: &[&str],
        rules: Rules,
    ) -> Result<Self> {
        let file_key = format!("{path}.{}", other_keys[0]);
        self.take_in_file(job, path, &file_key, Self::baseline(rules.game), rules.game)?;
        self.read_keys(job, path, other_keys, rules)
    }

    /// The same for training, which may start from a model of another board or komi.
    pub(crate) fn read_to_train(self, job: &mut Reader, path: &str, rules: Rules) -> Result<Self> {
        self.take_in_file(
            job,
            path,
            &format!("{path}.file"),
            Self::baseline(rules.game),
            rules.game,
        )?;
        self.read_with_any_model(job, path, &["file"], rules)
    }

    /// The agent that `file_key` names. The job keeps its keys at `path`, and it has this `budget` unless either gives one.
    pub(crate) fn read_named(
        job: &mut Reader,
        file_key: &str,
        path: &str,
        budget: Budget,
        rules: Rules,
    ) -> Result<Self> {
        let baseline = Self::baseline(rules.game).with_budget(budget);
        baseline.take_in_file(job, path, file_key, baseline.clone(), rules.game)?;
        baseline.read_keys(job, path, &[], rules)
    }

    fn read_keys(
        self,
        job: &mut Reader,
        path: &str,
        other_keys: &[&str],
        rules: Rules,
    ) -> Result<Self> {
        let agent = self.read_with_any_model(job, path, other_keys, rules)?;
        if let Some(model) = &agent.model {
            model_misfit(model, rules)
                .map_or(Ok(()), |misfit| Err(job.error(&format!("{path}.model"), misfit)))?;
            model.try_out(&rules)?;
        }
        Ok(agent)
    }

    fn read_with_any_model(
        self,
        job: &mut Reader,
        path: &str,
        other_keys: &[&str],
        rules: Rules,
    ) -> Result<Self> {
        let [book_key, model_key] = &FILES.map(|key| format!("{path}.{key}"));
        let mut agent = self.overlaid(job, path, &[other_keys, &FILES].concat(), rules.game)?;

        if let Some(file) = named_file(job, book_key, MAX_BOOK_BYTES)? {
            let book = Book::read(&file, rules.game)?;
            book_misfit(&book, rules).map_or(Ok(()), |misfit| Err(job.error(book_key, misfit)))?;
            agent = agent.with_book(&job.value(book_key, String::new())?, book.into());
        }
        let model = match job.get::<PathBuf>(model_key)?.and_then(|name| champions_model(&name)) {
            Some(built_in) => {
                Some(keep_built_in(job, model_key, format!("inputs/{model_key}.json"), built_in)?)
            }
            None => named_file(job, model_key, MAX_MODEL_BYTES)?,
        };
        if let Some(file) = model {
            agent.model = Some(AnyModel::read(&file, rules.game)?);
            agent.files[1] = job.value(model_key, String::new())?;
        }
        Ok(agent)
    }

    /// Puts the keys of the file that `file_key` names, if any, below those that the job gives at `path`.
    /// The file's defaults are those of `baseline`.
    fn take_in_file(
        &self,
        job: &mut Reader,
        path: &str,
        file_key: &str,
        mut baseline: Self,
        game: GameName,
    ) -> Result<()> {
        let name = job.get::<String>(file_key)?.filter(|_| job.has(file_key)).unwrap_or_default();
        let file = match champion(name.as_ref()) {
            None if is_the_baseline(name.as_ref(), &job.beside(&name)) => None,
            Some(built_in) => {
                Some(keep_built_in(job, file_key, format!("inputs/{file_key}.toml"), built_in)?)
            }
            None => job.input(file_key, Input::MAX_BYTES)?,
        };
        let Some(file) = file else { return Ok(()) };
        baseline.settings.prove = self.settings.prove;
        let AgentFile { keys: [written, all], paths, .. } = AgentFile::parse(file, game, baseline)?;
        // A run keeps the defaults that it gave the file.
        let mut keys = if job.run_has(file_key) { written } else { all };
        let has_a_budget = BUDGETS.iter().any(|key| job.has(&format!("{path}.{key}")));
        keys.retain(|key, _| {
            !(["format", "game"].contains(&key)
                || FILES.contains(&key)
                || has_a_budget && BUDGETS.contains(&key))
        });
        // As if the job named them, so that the run keeps a copy.
        keys.extend(
            FILES
                .into_iter()
                .zip(paths)
                .filter_map(|(key, path)| Some((key.into(), path?.display().to_string().into()))),
        );
        job.underlay(path, keys)
    }
}

impl AgentFile {
    fn parse(file: Input, game: GameName, baseline: Agent) -> Result<Self> {
        let path = std::path::absolute(&file.path)
            .map_err(|cause| Error::file("find", &file.path, cause))?;
        let mut reader = Reader::new(Document::parse(file)?);
        let table = |reader: &Reader| reader.root().as_table().cloned().unwrap_or_default();
        let written = table(&reader);
        if written.is_empty() {
            return Err(
                reader.error("", "this agent file is empty; name no file to get the baseline")
            );
        }
        reader.format(FORMAT)?;
        let Written(made_for) = reader.value("game", Written(game))?;
        reader.check(
            "",
            require("game", made_for == game, format!("this agent plays {made_for}, not {game}")),
        )?;
        let [book, model] = FILES.map(|key| {
            let name = reader.get::<String>(key)?.filter(|name| !name.eq_ignore_ascii_case("none"));
            let is_built_in = |name: &PathBuf| key == "model" && champions_model(name).is_some();
            let found = |name| if is_built_in(&name) { name } else { path.with_file_name(name) };
            Ok::<_, Error>(name.map(PathBuf::from).map(found))
        });
        let agent = baseline.overlaid(
            &mut reader,
            "",
            &[&["format", "game"][..], &FILES].concat(),
            game,
        )?;
        Ok(Self { agent, keys: [written, table(&reader)], paths: [book?, model?] })
    }
}

/// The file at `key` of a job, unless that is "none".
fn named_file(job: &mut Reader, key: &str, most_bytes: u64) -> Result<Option<Input>> {
    let is_none = job.get::<String>(key)?.is_some_and(|name| name.eq_ignore_ascii_case("none"));
    if is_none { Ok(None) } else { job.input(key, most_bytes) }
}
