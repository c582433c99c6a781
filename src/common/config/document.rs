//! A TOML file as the user wrote it, with the flags that change it.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use toml::{Table, Value};

use super::Input;
use super::table::{self, join, overlay, segments};
use super::{Fault, message};
use crate::common::{Error, Result};

#[derive(Clone)]
pub struct Document {
    file: Input,
    pub(super) root: Value,
    /// Each `--set`: its path, and its text.
    flags: Vec<(String, String)>,
    /// The keys whose values come from `[sweep]`.
    swept: Vec<String>,
    /// The tables that stand for others, each with the path of the one that was written.
    pub(super) origins: Vec<(String, String)>,
}

impl Document {
    /// The first line of a run's job.toml.
    pub const STORED_HEADER: &str = "# The job of this run, with every default filled in.\n";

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
        let (flags, swept, origins) = Default::default();
        let mut document = Self { file, root: Table::new().into(), flags, swept, origins };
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

    /// The paths that flags have set.
    pub fn flagged(&self) -> impl Iterator<Item = &String> {
        self.flags.iter().map(|(path, _)| path)
    }

    /// With these values at their paths. A table may be the next of a list.
    pub fn with_keys(mut self, keys: Table) -> Result<Self> {
        for (path, value) in keys {
            self.assign(&path, value).map_err(|cause| self.error(&path, cause))?;
        }
        Ok(self)
    }

    /// The same, with its paths beginning at the working directory.
    pub fn moved_here(mut self) -> Self {
        self.file.path = self.file.path.file_name().unwrap_or_default().into();
        self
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
            Value::Array(list) if value.is_table() && key.parse() == Ok(list.len()) => {
                list.push(value)
            }
            other => *table::entry(other, key)? = value,
        }
        Ok(())
    }

    pub fn root(&self) -> &Value {
        &self.root
    }

    /// The same file, with other values.
    pub fn with_root(&self, root: Value) -> Self {
        Self { root, ..self.clone() }
    }

    /// The value at `path`, if there is one.
    pub fn get<T: DeserializeOwned>(&self, path: &str) -> Result<Option<T>> {
        table::get(&self.root, path).map(|value| self.convert(path, value.clone(), &[])).transpose()
    }

    /// Higher for a key that is set later: in the file, by each flag in turn, and then by the sweep.
    pub(super) fn precedence(&self, path: &str) -> Option<usize> {
        let mut setters = self.flags.iter().map(|(set, _)| set).chain(&self.swept).zip(1..);
        let sets_it = |(set, _): &(&String, usize)| {
            *set == path || path.rsplit_once('.').is_some_and(|(table, _)| table == *set)
        };
        self.has(path)
            .then(|| setters.by_ref().filter(sets_it).last().map_or(0, |(_, place)| place))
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
            (Some((set, flag)), _) if message::may_hold_a_secret(flag) => {
                format!("--set {set}: {message}")
            }
            (Some((_, flag)), _) => format!("--set {flag}: {message}"),
            (None, Some(offset)) => message::at_offset(&self.file.path, text, offset, &message),
            (None, None) => format!("{}: {message}", self.file.path.display()),
        })
    }

    /// Fails at `path` unless a condition holds.
    pub fn require(&self, path: &str, holds: bool, cause: impl Into<String>) -> Result<()> {
        self.check("", super::require(path, holds, cause))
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

    /// Where a path that this file names leads.
    pub fn beside(&self, name: &str) -> PathBuf {
        self.file.path.with_file_name(name)
    }

    pub(super) fn table(&self, path: &str) -> Result<Table> {
        match table::get(&self.root, path) {
            None => Ok(Table::new()),
            Some(Value::Table(table)) => Ok(table.clone()),
            Some(other) => {
                Err(self
                    .error(path, format!("expected a table of keys, found {}", other.type_str())))
            }
        }
    }

    pub(super) fn put(&mut self, path: &str, value: Value) -> Result<()> {
        let placed = table::entry(&mut self.root, path).map(|entry| *entry = value);
        placed.map_err(|cause| self.error(path, cause))
    }

    pub(super) fn convert<T: DeserializeOwned>(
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
