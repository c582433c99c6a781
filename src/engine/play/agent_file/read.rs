//! Reads an agent from a job or from its own file, with the book and the model that it names.

use std::path::{Path, PathBuf};

use toml::{Table, Value};

use super::fit::{book_misfit, model_misfit};
use super::{AgentFile, CPUCT, FORMAT};
use crate::common::config::values::Written;
use crate::common::config::{Document, Input, require, to_table};
use crate::common::{Error, Result, Shared};
use crate::engine::games::{GameName, Rules};
use crate::engine::model::{MAX_MODEL_BYTES, Model};
use crate::engine::play::agent::Agent;
use crate::engine::play::book::{Book, MAX_BOOK_BYTES};
use crate::engine::play::champions::{champion, champions_model, is_the_baseline};
use crate::engine::search::mcts::{Period, Scheme};

/// The keys that name other files.
const FILES: [&str; 2] = ["book", "model"];

impl AgentFile {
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
        let name = job.get::<String>(&file_key)?.filter(|_| job.has(&file_key)).unwrap_or_default();
        let file = match champion(name.as_ref()) {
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
        if let Some(misfit) = book.as_ref().and_then(|book| book_misfit(book, rules)) {
            return Err(job.error(book_key, misfit));
        }
        let model = match job.get::<PathBuf>(model_key)?.and_then(|name| champions_model(&name)) {
            Some(built_in) => {
                Some(job.keep_input(model_key, format!("inputs/{model_key}.json"), built_in)?)
            }
            None => named_file(job, model_key, MAX_MODEL_BYTES)?,
        };
        let model = model.map(|file| Model::read(&file, rules.game)).transpose()?;
        if let Some(misfit) = model.as_ref().and_then(|model| model_misfit(model, rules)) {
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
}

/// The file at `key` of a job, unless that is "none".
fn named_file(job: &mut Document, key: &str, most_bytes: u64) -> Result<Option<Input>> {
    let is_none = job.get::<String>(key)?.is_some_and(|name| name.eq_ignore_ascii_case("none"));
    if is_none { Ok(None) } else { job.input(key, most_bytes) }
}

impl Agent {
    /// Reads an agent file, which must be for `game`, and the book and the model that it names.
    /// `baseline`, or a champion's name such as `nogo9-champion`, stands for an agent that is built in.
    pub fn load(path: impl AsRef<Path>, game: GameName) -> Result<Self, Error> {
        let path = path.as_ref();
        if is_the_baseline(path, path) {
            return Ok(Self::baseline(game));
        }
        let file = champion(path).map_or_else(|| Input::read(path), Ok)?;
        Ok(AgentFile::load(file, game)?.agent())
    }
}
