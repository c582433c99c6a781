//! A run's summary and decisions as tidy tables: a value a cell, and a table for each list.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::{Map, Value, json};

use super::analysable::Kinds;
use super::pages::{Output, Table};
use super::parsed_log::ParsedLog;
use super::sources::Source;
use crate::common::Result;

/// Lists of a fixed length, which become columns where they hold plain values.
const TUPLES: [&str; 5] = ["counts", "players", "playouts_per_move", "shape", "support"];

type Row = Map<String, Value>;

#[derive(Default)]
pub struct Tables(BTreeMap<String, Table>);

/// Writes the tables of all the runs of a sweep together, and returns their number.
pub fn export_tables(directory: &Path, out: &Path, kinds: &Kinds) -> Result<usize> {
    let mut tables = Tables::default();
    for source in Source::all_in(directory)?.0 {
        let sweep = source.values.iter().map(|(key, value)| (format!("sweep.{key}"), json!(value)));
        let log = ParsedLog::read(&source.directory, kinds, |_, _| Ok(()))?;
        tables.add_run(&log, &sweep.collect());
    }
    let output = Output::open(out, "export", &[])?;
    let count = tables.write(&output)?;
    output.finish().map(|()| count)
}

impl Tables {
    /// `sweep` has the values that set the run apart in its sweep.
    pub fn add_run(&mut self, log: &ParsedLog, sweep: &Row) {
        self.add("summary", sweep, log.summary.clone());
        // One run's own files are copied as they are.
        let files = if sweep.is_empty() { Vec::new() } else { log.state.experiment.files() };
        for (name, text) in files {
            if let Some(name) = name.strip_suffix(".csv") {
                self.add_csv(name, sweep, &text);
            }
        }
        for (number, event) in log.timeline.events.iter().enumerate() {
            let (mut keys, mut fields) =
                (sweep.clone(), event.parse::<Value>().unwrap_or_default());
            keys.insert("event_number".into(), number.into());
            if let Some(fields) = fields.as_object_mut() {
                fields.retain(|key, _| key != "event" && key != "t");
                fields
                    .insert("run_seconds".into(), ((1e3 * event.at.seconds).round() / 1e3).into());
                fields.insert("run_core_hours".into(), event.at.core_hours.into());
            }
            self.add(&format!("log_{}", event.name), &keys, fields);
        }
    }

    /// Returns their number.
    pub fn write(&self, output: &Output) -> Result<usize> {
        for (name, table) in &self.0 {
            output.write(&format!("{}.csv", name.trim_start_matches("summary_")), table.csv())?;
        }
        Ok(self.0.len())
    }

    /// `keys` lead the row, and those of the tables below it.
    fn add(&mut self, table: &str, keys: &Row, value: Value) {
        let mut row = keys.clone();
        match value {
            Value::Null => return,
            Value::Array(items) => return self.add_list(table, keys, items),
            Value::Object(fields) => fields
                .into_iter()
                .for_each(|(name, field)| self.fill(table, keys, &mut row, name, field)),
            plain => drop(row.insert("value".into(), plain)),
        }
        self.0.entry(table.into()).or_default().push(row);
    }

    fn add_csv(&mut self, table: &str, keys: &Row, text: &str) {
        let mut rows = csv::Reader::from_reader(text.as_bytes());
        let names = rows.headers().cloned().unwrap_or_default();
        for cells in rows.records().flatten() {
            let value = |cell: &str| cell.parse().map_or_else(|_| cell.into(), Value::Number);
            self.add(
                table,
                keys,
                names.iter().zip(&cells).map(|(name, cell)| (name, value(cell))).collect(),
            );
        }
    }

    fn add_list(&mut self, table: &str, keys: &Row, items: Vec<Value>) {
        let depth = keys.keys().filter(|key| key.starts_with("place")).count();
        let (mut keys, place) = (
            keys.clone(),
            if depth == 0 { "place".into() } else { format!("place_{}", depth + 1) },
        );
        for (number, item) in items.into_iter().enumerate() {
            keys.insert(place.clone(), number.into());
            self.add(table, &keys, item);
        }
    }

    fn fill(&mut self, table: &str, keys: &Row, row: &mut Row, name: String, field: Value) {
        let is_plain = |item: &Value| !item.is_array() && !item.is_object();
        match field {
            Value::Object(fields) => fields.into_iter().for_each(|(inner, field)| {
                self.fill(table, keys, row, format!("{name}_{inner}"), field)
            }),
            Value::Array(items)
                if items.iter().all(is_plain)
                    && TUPLES.iter().any(|tuple| name.ends_with(tuple)) =>
            {
                row.extend(
                    items
                        .into_iter()
                        .enumerate()
                        .map(|(place, item)| (format!("{name}_{place}"), item)),
                );
            }
            // The name goes into a file's, and a log may come from anywhere.
            Value::Array(items) => self.add_list(
                &format!("{table}_{}", name.replace(|c: char| !c.is_alphanumeric(), "_")),
                keys,
                items,
            ),
            Value::String(diagram) if name.ends_with("diagram") => {
                drop(row.insert(name, diagram.trim().replace(' ', "").replace('\n', "/").into()))
            }
            plain => drop(row.insert(name, plain)),
        }
    }
}
