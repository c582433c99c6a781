//! Rows of plain values under named columns.

use maud::{Markup, html};
use serde_json::{Map, Value};

use super::numbers::{Precision, plain};
use crate::common::as_text;

/// A page shows this many rows. The CSV file has them all.
const MOST_ROWS_SHOWN: usize = 200;

#[derive(Clone, Default)]
pub struct Table {
    columns: Vec<String>,
    /// A row that came before a column is short of it.
    rows: Vec<Vec<Value>>,
    /// Of the columns whose own numbers do not decide it.
    precisions: Vec<(String, Precision)>,
}

impl Table {
    pub fn new(columns: Vec<String>, rows: Vec<Vec<Value>>) -> Self {
        Self { columns, rows, precisions: Vec::new() }
    }

    pub fn with_precision(mut self, columns: &[&str], precision: Precision) -> Self {
        self.precisions.extend(columns.iter().map(|&column| (column.into(), precision)));
        self
    }

    /// Columns are made as rows name them.
    pub fn push(&mut self, row: Map<String, Value>) {
        let mut cells = vec![Value::Null; self.columns.len()];
        for (name, value) in row {
            match self.columns.iter().position(|column| *column == name) {
                Some(column) => cells[column] = value,
                None => {
                    self.columns.push(name);
                    cells.push(value);
                }
            }
        }
        self.rows.push(cells);
    }

    /// Its columns, and its rows with a value for each.
    pub fn into_parts(mut self) -> (Vec<String>, Vec<Vec<Value>>) {
        self.rows.iter_mut().for_each(|row| row.resize(self.columns.len(), Value::Null));
        (self.columns, self.rows)
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    fn cells<'a>(&self, row: &'a [Value]) -> impl Iterator<Item = &'a Value> {
        row.iter().chain(std::iter::repeat(&Value::Null)).take(self.columns.len())
    }

    pub fn csv(&self) -> Vec<u8> {
        csv_file(|file| {
            file.write_record(self.columns.iter().map(|name| as_text(name)))?;
            self.rows.iter().try_for_each(|row| {
                file.write_record(
                    self.cells(row).map(|cell| cell.as_str().map_or_else(|| plain(cell), as_text)),
                )
            })
        })
    }

    /// The names of its columns, and then its rows, as a reader wants them.
    pub fn lines(&self) -> impl Iterator<Item = Vec<String>> {
        let numbers =
            |column: usize| self.rows.iter().filter_map(move |row| row.get(column)?.as_f64());
        let precision = |(column, name): (usize, &String)| {
            let given = self.precisions.iter().find(|(other, _)| other == name);
            given.map_or_else(|| Precision::of_values(numbers(column)), |&(_, given)| given)
        };
        let precisions = Vec::from_iter(self.columns.iter().enumerate().map(precision));
        let shown = |(cell, precision): (&Value, &Precision)| {
            cell.as_f64().map_or_else(|| plain(cell), |number| precision.text(number))
        };
        let rows =
            self.rows.iter().map(move |row| self.cells(row).zip(&precisions).map(shown).collect());
        [self.columns.clone()].into_iter().chain(rows)
    }

    /// For each column, whether it has numbers.
    pub fn numeric_columns(&self) -> Vec<bool> {
        let is_numeric = |column: usize| {
            self.rows.iter().any(|row| row.get(column).is_some_and(Value::is_number))
        };
        (0..self.columns.len()).map(is_numeric).collect()
    }

    pub fn html(&self) -> Markup {
        let are_numeric = self.numeric_columns();
        html! {
            table {
                tr { @for (name, &is_numeric) in self.columns.iter().zip(&are_numeric) { th.number[is_numeric] { (name) } } }
                @for row in self.lines().skip(1).take(MOST_ROWS_SHOWN) {
                    tr { @for (cell, &is_numeric) in row.iter().zip(&are_numeric) { td.number[is_numeric] { (cell) } } }
                }
            }
            @if self.rows.len() > MOST_ROWS_SHOWN {
                p { "The CSV file has " (self.rows.len() - MOST_ROWS_SHOWN) " more rows." }
            }
        }
    }
}

/// The file that `write` makes.
pub fn csv_file(write: impl FnOnce(&mut csv::Writer<Vec<u8>>) -> csv::Result<()>) -> Vec<u8> {
    let mut file = csv::WriterBuilder::new().flexible(true).from_writer(Vec::new());
    write(&mut file).expect("memory takes any row");
    file.into_inner().unwrap_or_default()
}

/// Of JSON objects.
impl FromIterator<Value> for Table {
    fn from_iter<I: IntoIterator<Item = Value>>(rows: I) -> Self {
        let mut table = Self::default();
        for row in rows {
            if let Value::Object(row) = row {
                table.push(row);
            }
        }
        table
    }
}
