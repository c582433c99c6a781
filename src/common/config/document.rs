//! A TOML file, with the flags that change it and the run that it continues.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;
use toml::{Table, Value};

use super::input::Input;
use super::table::{self, join, overlay, segments, to_table};
use super::{Fault, message};
use crate::common::{Error, Result};

/// The methods of a job. A run keeps the revision that it began with; docs/jobs.md has the differences.
const NEWEST_REVISION: u32 = 2;
pub const MAX_WIDTH: u64 = 65_536;

type Hashes = BTreeMap<String, String>;

#[derive(Clone)]
pub struct Document {
    file: Input,
    /// Whether it is a run's job.toml.
    is_stored: bool,
    /// Whether it was opened as that of its own run, and not as a job to start.
    is_its_runs: bool,
    /// The keys that the user gave.
    given: BTreeSet<String>,
    root: Value,
    /// Each `--set`: its path, and its text.
    flags: Vec<(String, String)>,
    /// The keys whose values come from `[sweep]`.
    swept: Vec<String>,
    /// The tables that [`Self::expand`] made, each with the path of the one that was written.
    origins: Vec<(String, String)>,
    /// The job of the run being resumed, which outranks the built-in defaults.
    earlier: Option<Box<Document>>,
    /// Whether what that run has [recorded](Self::recorded) holds.
    keeps_records: bool,
    /// The files that it names, each with the name of its copy in a run directory.
    inputs: Vec<(String, Input)>,
}

impl Document {
    /// The first line of a run's job.toml.
    pub const STORED_HEADER: &str = "# The job of this run, with every default filled in.\n";

    /// Reads a run's job.toml, even if it has lost its header.
    pub fn open_stored(path: &Path) -> Result<Self> {
        Ok(Self { is_stored: true, is_its_runs: true, ..Self::open(path)? })
    }

    pub fn open(path: &Path) -> Result<Self> {
        Self::parse(Input::read(path)?)
    }

    pub fn parse(file: Input) -> Result<Self> {
        let text = file.text()?;
        if let Some((offset, cause)) = table::past_limit(text) {
            return Err(Error::Input(message::at_offset(&file.path, text, offset, &cause)));
        }
        let written: Table = text.parse().map_err(|cause: toml::de::Error| {
            Error::Input(message::at_offset(
                &file.path,
                text,
                cause.span().map_or(0, |span| span.start),
                cause.message(),
            ))
        })?;
        let mut document = Self {
            is_stored: text.starts_with(Self::STORED_HEADER.trim_end()),
            file,
            root: Table::new().into(),
            flags: Vec::new(),
            swept: Vec::new(),
            origins: Vec::new(),
            earlier: None,
            is_its_runs: false,
            given: BTreeSet::new(),
            keeps_records: false,
            inputs: Vec::new(),
        };
        document.root = table::with_plain_keys(written.into(), "")
            .map_err(|path| document.error(&path, "is given twice"))?;
        Ok(document)
    }

    /// Applies `KEY=VALUE`. A value that is not TOML is text, since a shell strips its quotes.
    pub fn set(&mut self, assignment: &str) -> Result<()> {
        const MAX_DEPTH: usize = 8;
        let fault = |cause: &str| Error::Input(format!("--set {assignment}: {cause}"));
        let (key, text) = assignment
            .split_once('=')
            .ok_or_else(|| fault("write KEY=VALUE, as in rbgp.lambda=128"))?;
        let path = join("", &table::plain_key(key));
        if !(1..=MAX_DEPTH).contains(&segments(&path).count()) {
            return Err(fault(&format!("a key has 1 to {MAX_DEPTH} parts")));
        }
        if let Some((_, cause)) = table::past_limit(text) {
            return Err(fault(&cause));
        }
        let value = text.trim().parse().unwrap_or_else(|_| Value::from(text.trim()));
        let value =
            table::with_plain_keys(value, &path).map_err(|_| fault("a key is given twice"))?;
        self.assign(&path, value).map_err(|cause| fault(&cause))?;
        self.flags.push((path, assignment.to_owned()));
        Ok(())
    }

    pub fn is_set_by_flag(&self, path: &str) -> bool {
        self.flags.iter().any(|(set, _)| set == path)
    }

    /// The job of one run of this sweep, which has these values.
    pub fn at(&self, values: &BTreeMap<String, Value>) -> Result<Self> {
        let mut job = self.clone();
        job.root.as_table_mut().map(|root| root.remove("sweep"));
        for (path, value) in values {
            job.swept.push(path.clone());
            job.assign(path, value.clone()).map_err(|cause| job.error(path, cause))?;
        }
        Ok(job)
    }

    fn assign(&mut self, path: &str, value: Value) -> Result<(), String> {
        let (parent, key) = path.rsplit_once('.').unwrap_or(("", path));
        match table::entry(&mut self.root, parent)? {
            Value::Table(parent) => overlay(parent, Table::from_iter([(key.to_owned(), value)])),
            other => *table::entry(other, key)? = value,
        }
        Ok(())
    }

    /// The same, with its defaults from the job of the run that it resumes.
    pub fn resuming(&self, earlier: Self, keeps_records: bool) -> Self {
        Self { earlier: Some(Box::new(earlier)), keeps_records, ..self.clone() }
    }

    pub fn without(&self, keys: &BTreeSet<String>) -> Self {
        let mut job = self.clone();
        keys.iter().for_each(|key| table::remove(&mut job.root, key));
        job
    }

    /// Takes the keys that are now below `path` for the user's own.
    pub fn note_given(&mut self, path: &str) {
        self.given.retain(|key| !key.starts_with(path));
        table::get(&self.root, path)
            .inspect(|value| table::add_paths(value, path, &mut self.given));
    }

    pub fn given(&self) -> &BTreeSet<String> {
        &self.given
    }

    /// Whether it is a stored run's own job. A key that it lacks is newer than the run.
    pub fn is_its_runs(&self) -> bool {
        self.is_its_runs
    }

    /// The root as it may be logged and published.
    pub fn public_root(&self) -> Value {
        let mut root = self.root.clone();
        table::hide_env(&mut root);
        root
    }

    /// The hashes that the run noted for `key` when it began, or for a new run those that `find` gives. They are kept among the inputs.
    pub fn recorded(&mut self, key: &str, find: impl FnOnce() -> Hashes) -> Result<Hashes> {
        let copy = format!("inputs/{key}.json");
        let run = if self.is_its_runs {
            Some(&*self)
        } else {
            self.earlier.as_deref().filter(|_| self.keeps_records)
        };
        let input = match run.map(|run| run.beside(&copy)).filter(|path| path.exists()) {
            Some(path) => Input::read(&path)?,
            None if self.is_its_runs => return Ok(Hashes::new()),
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

    /// Whether the input with this name was [recorded](Self::recorded), and is no file of the user's.
    pub fn is_a_record(&self, name: &str) -> bool {
        let key = name.trim_start_matches("inputs/").trim_end_matches(".json");
        table::get(&self.root, key).is_some_and(Value::is_array)
    }

    /// Everything written, with the defaults of the tables that have been read.
    pub fn root(&self) -> &Value {
        &self.root
    }

    pub fn inputs(&self) -> &[(String, Input)] {
        &self.inputs
    }

    /// An error that points to where the value at `path` came from.
    pub fn error(&self, path: &str, cause: impl Display) -> Error {
        let is_within =
            |inner: &str, outer: &str| format!("{inner}.").starts_with(&format!("{outer}."));
        let origin = self.origins.iter().find(|(made, _)| is_within(path, made));
        let path = &origin.map_or(path.into(), |(made, written)| path.replacen(made, written, 1));
        let message = if path.is_empty() { cause.to_string() } else { format!("{path}: {cause}") };
        let text = self.file.text().unwrap_or_default();
        let is_unwritten = message::offset_of(text, path).is_none();
        let swept = self
            .swept
            .iter()
            .find(|key| is_within(path, key) || (is_unwritten && is_within(key, path)));
        let path = &swept.map_or(path.to_owned(), |key| join("sweep", key));
        let offset = message::offset_of(text, path);
        let flag =
            self.flags.iter().rev().find(|(set, _)| {
                is_within(path, set) || (offset.is_none() && is_within(set, path))
            });
        Error::Input(match (flag, offset) {
            (Some((_, flag)), _) => format!("--set {flag}: {message}"),
            (None, Some(offset)) => message::at_offset(&self.file.path, text, offset, &message),
            (None, None) => format!("{}: {message}", self.file.path.display()),
        })
    }

    /// Reports the result of checking the table at `path`.
    pub fn check(&self, path: &str, checked: Result<(), Fault>) -> Result<()> {
        checked.map_err(|fault| self.fault(path, fault))
    }

    pub fn fault(&self, path: &str, (key, cause): Fault) -> Error {
        self.error(&join(path, &key), cause)
    }

    /// Refuses any other key at the top.
    pub fn allow_only(&self, keys: &[&str]) -> Result<()> {
        match self.table("")?.keys().find(|key| !keys.contains(&key.as_str())) {
            Some(key) => Err(self.error(key, message::unknown("key", key, keys))),
            None => Ok(()),
        }
    }

    /// Whether the user gives `path`. A key with no default is not taken from the run being resumed.
    pub fn has(&self, path: &str) -> bool {
        table::get(&self.root, path).is_some()
    }

    /// The value at `path`, if the user or the run being resumed gives one.
    pub fn get<T: DeserializeOwned>(&self, path: &str) -> Result<Option<T>> {
        let earlier = || table::get(&self.earlier.as_ref()?.root, path);
        table::get(&self.root, path)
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
        self.put(path, Value::try_from(value).map_err(|cause| self.error(path, cause))?)
    }

    /// The index in `choices` of the word at `path`, if there is one.
    pub fn choice(&mut self, path: &str, choices: &[&str]) -> Result<Option<usize>> {
        let Some(word) = self.get::<String>(path)?.map(|word| word.trim().to_lowercase()) else {
            return Ok(None);
        };
        let index = choices.iter().position(|choice| *choice == word);
        let index =
            index.ok_or_else(|| self.error(path, message::unknown("value", &word, choices)))?;
        self.put(path, word.into())?;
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
        self.put(path, filled.into())?;
        Ok(section)
    }

    /// Fills in the table at `path` from `lower`, as if the user had written that too.
    pub fn underlay(&mut self, path: &str, mut lower: Table) -> Result<()> {
        overlay(&mut lower, self.table(path)?);
        self.put(path, lower.into())
    }

    /// Replaces the list at `path`. Each new table has the index of the one that it stands for, which errors then name.
    pub fn expand(&mut self, path: &str, tables: Vec<(usize, Table)>) -> Result<()> {
        let origins = tables.iter().enumerate();
        self.origins.extend(
            origins.map(|(made, (written, _))| {
                (format!("{path}.{made}"), format!("{path}.{written}"))
            }),
        );
        self.put(path, Vec::from_iter(tables.into_iter().map(|(_, table)| table)).into())?;
        self.note_given(path);
        Ok(())
    }

    /// Where a path that this file names leads.
    pub fn beside(&self, name: &str) -> PathBuf {
        self.file.path.with_file_name(name)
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
            |document: &Self, name: &str| Input::read_up_to(&document.beside(name), most_bytes);
        let input = beside(self, &written).or_else(|cause| {
            let kept = self.earlier.as_ref().and_then(|earlier| beside(earlier, &copy).ok());
            kept.ok_or_else(|| self.error(path, cause))
        })?;
        self.keep_input(path, copy, input).map(Some)
    }

    /// Has the run keep `input` as `copy`, which the key at `path` then names.
    pub fn keep_input(&mut self, path: &str, copy: String, input: Input) -> Result<Input> {
        self.put(path, copy.as_str().into())?;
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

    /// The `revision` key. The runs of revision 1 were stored without it.
    pub fn revision(&mut self) -> Result<u32> {
        let revision = self.value("revision", if self.is_stored { 1 } else { NEWEST_REVISION })?;
        self.check("", super::in_range("revision", revision, 1..=NEWEST_REVISION))
            .map(|()| revision)
    }

    /// The `width` key: the cores that the job's batches should keep busy.
    pub fn width(&mut self) -> Result<Option<u64>> {
        let Some(width) = self.get("width")? else { return Ok(None) };
        self.check("", super::in_range("width", width, 1..=MAX_WIDTH))?;
        self.fill_in("width", &width).map(|()| Some(width))
    }

    fn table(&self, path: &str) -> Result<Table> {
        match table::get(&self.root, path) {
            None => Ok(Table::new()),
            Some(Value::Table(table)) => Ok(table.clone()),
            Some(other) => {
                Err(self
                    .error(path, format!("expected a table of keys, found {}", other.type_str())))
            }
        }
    }

    fn put(&mut self, path: &str, value: Value) -> Result<()> {
        let placed = table::entry(&mut self.root, path).map(|entry| *entry = value);
        placed.map_err(|cause| self.error(path, cause))
    }

    fn convert<T: DeserializeOwned>(
        &self,
        path: &str,
        value: Value,
        other_keys: &[&str],
    ) -> Result<T> {
        serde_path_to_error::deserialize(value).map_err(|cause| {
            self.error(
                &join(path, &cause.path().to_string()),
                message::from_serde(cause.inner().message(), other_keys),
            )
        })
    }
}
