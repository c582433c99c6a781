//! Reads a document over its defaults, and gathers what a run keeps of it.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Deref;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;
use toml::{Table, Value};

use super::Input;
use super::document::Document;
use super::message;
use super::table::{self, overlay, to_table};
use crate::common::{Error, Result};

pub const MAX_WIDTH: u64 = 65_536;

type Hashes = BTreeMap<String, String>;

pub struct Reader {
    /// Its own copy, which it fills in.
    document: Document,
    /// The job of the run being resumed, which outranks the built-in defaults.
    earlier: Option<Document>,
    /// For a new run of a sweep, the directories of those that an earlier release began.
    old_runs: Vec<PathBuf>,
    /// Whether its job is the stored one of its run.
    is_stored: bool,
    /// Whether what that run has [recorded](Self::recorded) holds.
    keeps_records: bool,
    given: BTreeSet<String>,
    inputs: Vec<(String, Input)>,
}

/// A job that has been read.
#[derive(Clone)]
pub struct Filled {
    /// With every default.
    pub root: Value,
    /// The keys that the user gave.
    pub given: BTreeSet<String>,
    /// The files that it names, each with the name of its copy in a run directory.
    pub inputs: Vec<(String, Input)>,
}

impl Filled {
    /// The root as it may be logged and published.
    pub fn public_root(&self) -> Value {
        let mut root = self.root.clone();
        table::hide_env(&mut root);
        root
    }

    /// Whether the input with this name was [recorded](Reader::recorded), and is no file of the user's.
    pub fn is_a_record(&self, name: &str) -> bool {
        let key = name.trim_start_matches("inputs/").trim_end_matches(".json");
        table::get(&self.root, key).is_some_and(Value::is_array)
    }
}

impl Deref for Reader {
    type Target = Document;

    fn deref(&self) -> &Document {
        &self.document
    }
}

impl Reader {
    pub fn new(document: Document) -> Self {
        let (earlier, old_runs, is_stored, keeps_records, given, inputs) = Default::default();
        let mut reader =
            Self { document, earlier, old_runs, is_stored, keeps_records, given, inputs };
        reader.note_given("");
        reader
    }

    /// For a new run.
    pub fn beside_runs(document: Document, old_runs: &[PathBuf]) -> Self {
        Self { old_runs: old_runs.into(), ..Self::new(document) }
    }

    /// For a run's own job.toml.
    pub fn of_stored(document: Document) -> Self {
        Self { is_stored: true, keeps_records: true, ..Self::new(document) }
    }

    /// For a job that resumes the run whose job is `earlier`.
    pub fn resuming(document: Document, earlier: Document, keeps_records: bool) -> Self {
        Self { earlier: Some(earlier), keeps_records, ..Self::new(document) }
    }

    pub fn finish(self) -> Filled {
        Filled { root: self.document.root, given: self.given, inputs: self.inputs }
    }

    /// Takes the keys that are now below `path` for the user's own.
    fn note_given(&mut self, path: &str) {
        self.given.retain(|key| !key.starts_with(path));
        table::get(self.document.root(), path)
            .inspect(|value| table::add_paths(value, path, &mut self.given));
    }

    /// Of keys that stand for each other, drops those that a flag or a sweep has overruled.
    pub fn keep_the_latest_of(&mut self, paths: &[String]) {
        let latest = paths.iter().filter_map(|path| self.precedence(path)).max();
        for path in paths {
            if self.precedence(path) < latest {
                table::remove(&mut self.document.root, path);
                self.earlier.iter_mut().for_each(|earlier| table::remove(&mut earlier.root, path));
            }
        }
    }

    /// The stored job of its run, if that has begun.
    fn run(&self) -> Option<&Document> {
        if self.is_stored { Some(&self.document) } else { self.earlier.as_ref() }
    }

    /// Whether its run began with the very file that was read for `path`.
    pub fn run_has(&self, path: &str) -> bool {
        let name = table::get(self.root(), path).and_then(Value::as_str);
        let input = self.inputs.iter().find(|(copy, _)| Some(copy.as_str()) == name);
        input.zip(self.run()).is_some_and(|((copy, input), run)| {
            self.is_stored || std::fs::read(run.beside(copy)).is_ok_and(|kept| kept == input.bytes)
        })
    }

    /// The hashes that the run noted for `key` when it began, or for a new run those that `find` gives. They are kept among the inputs.
    pub fn recorded(&mut self, key: &str, find: impl FnOnce() -> Hashes) -> Result<Hashes> {
        let (copy, run) = (
            format!("inputs/{key}.json"),
            self.run().filter(|run| self.keeps_records && run.has(key)),
        );
        let input = match run.map(|run| run.beside(&copy)).filter(|path| path.exists()) {
            Some(path) => Input::read(&path)?,
            None if self.is_stored => return Ok(Hashes::new()),
            None => {
                let text = serde_json::json!({ "format": 1, "sha256": find() });
                Input { path: copy.as_str().into(), bytes: format!("{text:#}\n").into() }
            }
        };
        let record = serde_json::from_slice::<serde_json::Value>(&input.bytes);
        let record = record.and_then(|record| serde_json::from_value(record["sha256"].clone()));
        let record = record.map_err(|cause| {
            Error::Input(format!("{} is damaged ({cause}); restore it", input.path.display()))
        });
        self.inputs.retain(|(name, _)| *name != copy);
        self.inputs.push((copy, input));
        record
    }

    /// The value at `path`, if the user or the run being resumed gives one.
    pub fn get<T: DeserializeOwned>(&self, path: &str) -> Result<Option<T>> {
        let earlier = || table::get(self.earlier.as_ref()?.root(), path);
        table::get(self.root(), path)
            .or_else(earlier)
            .map(|value| self.convert(path, value.clone(), &[]))
            .transpose()
    }

    /// The value at `path`, filled in with `default` if there is none.
    pub fn value<T: Serialize + DeserializeOwned>(&mut self, path: &str, default: T) -> Result<T> {
        let value = self.get(path)?.unwrap_or(default);
        self.fill_in(path, &value).map(|()| value)
    }

    /// Puts `value` at `path`, in place of what was written there.
    pub fn fill_in(&mut self, path: &str, value: &impl Serialize) -> Result<()> {
        self.document.put(path, Value::try_from(value).map_err(|cause| self.error(path, cause))?)
    }

    /// The value at `path`, which the run does not keep. It stands for other keys.
    pub fn take<T: DeserializeOwned>(&mut self, path: &str) -> Result<Option<T>> {
        let value = self.document.get(path)?;
        table::remove(&mut self.document.root, path);
        Ok(value)
    }

    /// Whether the user gives `path`, and no default has.
    pub fn is_given(&self, path: &str) -> bool {
        self.given.contains(path)
    }

    /// The index in `choices` of the word at `path`, if there is one.
    pub fn choice(&mut self, path: &str, choices: &[&str]) -> Result<Option<usize>> {
        let Some(word) = self.get::<String>(path)?.map(|word| word.trim().to_lowercase()) else {
            return Ok(None);
        };
        let index = choices.iter().position(|choice| *choice == word);
        let index =
            index.ok_or_else(|| self.error(path, message::unknown("value", &word, choices)))?;
        self.document.put(path, word.into())?;
        Ok(Some(index))
    }

    /// Reads the table at `path` over `defaults`. The caller reads its `other_keys` apart.
    pub fn section<T: Serialize + DeserializeOwned>(
        &mut self,
        path: &str,
        mut defaults: Table,
        other_keys: &[&str],
    ) -> Result<T> {
        if let Some(earlier) = &self.earlier {
            overlay(&mut defaults, earlier.table(path)?);
            defaults.retain(|key, _| !other_keys.contains(&key));
        }
        overlay(&mut defaults, self.table(path)?);
        let mut filled: Table =
            other_keys.iter().filter_map(|&key| defaults.remove_entry(key)).collect();
        let section = self.convert(path, defaults.into(), other_keys)?;
        filled.extend(to_table(&section));
        self.document.put(path, filled.into())?;
        Ok(section)
    }

    /// Fills in the table at `path` from `lower`, as if the user had written that too.
    pub fn underlay(&mut self, path: &str, mut lower: Table) -> Result<()> {
        overlay(&mut lower, self.table(path)?);
        self.document.put(path, lower.into())
    }

    /// Replaces the list at `path`. Each new table has the index of the one that it stands for, which errors then name.
    pub fn expand(&mut self, path: &str, tables: Vec<(usize, Table)>) -> Result<()> {
        let origins = tables.iter().enumerate();
        self.document.origins.extend(
            origins.map(|(made, (written, _))| {
                (format!("{path}.{made}"), format!("{path}.{written}"))
            }),
        );
        self.document
            .put(path, Vec::from_iter(tables.into_iter().map(|(_, table)| table)).into())?;
        self.note_given(path);
        Ok(())
    }

    /// The file that is named at `path`, relative to this one. The key is rewritten to name the
    /// run's copy, which also stands in for an original that has gone.
    pub fn input(&mut self, path: &str, most_bytes: u64) -> Result<Option<Input>> {
        let Some(written) = self.get::<String>(path)?.filter(|_| self.has(path)) else {
            return Ok(None);
        };
        let extension = Path::new(&written).extension().unwrap_or("txt".as_ref());
        let copy = format!("inputs/{path}.{}", extension.display());
        let beside =
            |document: &Document, name: &str| Input::read_up_to(&document.beside(name), most_bytes);
        let input = beside(self, &written).or_else(|cause| {
            let kept = self.earlier.as_ref().and_then(|earlier| beside(earlier, &copy).ok());
            kept.ok_or_else(|| self.error(path, cause))
        })?;
        self.keep_input(path, copy, input).map(Some)
    }

    /// What the run that is resumed has kept as `copy`, or for a new run what the old ones of its sweep have.
    pub fn kept_inputs(&self, copy: &str) -> impl Iterator<Item = Input> {
        let own = self.earlier.as_ref().map(|earlier| earlier.beside(copy));
        let others = self.old_runs.iter().map(move |run| run.join(copy));
        own.into_iter().chain(others).filter_map(|path| Input::read(&path).ok())
    }

    /// Has the run keep `input` as `copy`, which the key at `path` then names.
    pub fn keep_input(&mut self, path: &str, copy: String, input: Input) -> Result<Input> {
        self.document.put(path, copy.as_str().into())?;
        self.inputs.push((copy, input.clone()));
        Ok(input)
    }

    /// Checks the `format` key, which a file of format 1 need not have.
    pub fn format(&mut self, newest: u32) -> Result<u32> {
        match self.value("format", newest)? {
            format if (1..=newest).contains(&format) => Ok(format),
            format => Err(self.error(
                "format",
                format!(
                    "this gridrace reads formats up to {newest}, not {format}; install a newer one"
                ),
            )),
        }
    }

    /// The `width` key: the cores that the job's batches should keep busy.
    pub fn width(&mut self) -> Result<Option<u64>> {
        let Some(width) = self.get("width")? else { return Ok(None) };
        self.check("", super::in_range("width", width, 1..=MAX_WIDTH))?;
        self.fill_in("width", &width).map(|()| Some(width))
    }
}
