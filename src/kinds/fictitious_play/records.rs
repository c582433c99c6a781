//! Splits the text of a CSV file into rows of cells, within limits.

use std::io::Read;

pub const SEPARATORS: [char; 5] = ['\t', ';', ',', '|', ' '];
const MAX_ROW_BYTES: u64 = 32 << 20;
const MAX_ROWS: usize = 500_000;
const MAX_CELLS: usize = 4_200_000;

/// A row that is not empty.
pub struct Record {
    pub line: u64,
    /// Trimmed, and without any empty ones at the end.
    pub cells: Vec<String>,
    /// How many of those were left out.
    pub padding: usize,
}

/// A line, and what is wrong there.
pub type Fault = (u64, String);

impl Record {
    pub fn indent(&self) -> usize {
        self.cells.iter().take_while(|cell| cell.is_empty()).count()
    }

    pub fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", String::as_str)
    }

    pub fn refuse<T>(&self, column: usize, cause: &str) -> Result<T, Fault> {
        Err(match self.cell(column) {
            "" => (self.line, format!("column {} is empty", column + 1)),
            cell => (self.line, format!("column {}: `{cell:.40}` {cause}", column + 1)),
        })
    }
}

/// The last line is numbers, whatever titles the file has.
pub fn separator(text: &str) -> char {
    let last = text.rsplit(['\n', '\r']).find(|line| line.contains(char::is_alphanumeric));
    let unquoted: String = last.unwrap_or_default().trim().split('"').step_by(2).collect();
    SEPARATORS.into_iter().find(|&separator| unquoted.contains(separator)).unwrap_or(',')
}

pub fn records(text: &str, separator: char) -> Result<Vec<Record>, Fault> {
    let mut reader = csv::ReaderBuilder::new();
    let reader = reader.delimiter(separator as u8).flexible(true);
    // The reader holds a whole row, at 8 bytes a cell, so each row is given only so much text.
    let mut reader = reader.from_reader(text.as_bytes().take(MAX_ROW_BYTES));
    // Otherwise it would keep two more copies of the first row, as its headers.
    reader.set_headers(csv::StringRecord::new());
    let (mut records, mut fields) = (Vec::new(), csv::StringRecord::new());
    let (mut count, mut line, mut counted) = (0, 1, 0);
    while reader.read_record(&mut fields).map_err(|cause| (line, cause.to_string()))? {
        // A record's position is where the last one ended, before any empty lines.
        let after = fields.position().map_or(counted, |position| position.byte() as usize);
        let start = text.len() - text[after..].trim_start_matches(['\r', '\n']).len();
        line += text[std::mem::replace(&mut counted, start)..start].matches('\n').count() as u64;
        if reader.get_ref().limit() == 0 {
            return Err((line, format!("the limit is {} MB a row", MAX_ROW_BYTES >> 20)));
        }
        reader.get_mut().set_limit(MAX_ROW_BYTES);
        let cells = || fields.iter().map(str::trim).filter(|c| separator != ' ' || !c.is_empty());
        let padding = cells().rev().take_while(|cell| cell.is_empty()).count();
        let used = cells().count() - padding;
        count += used;
        if count > MAX_CELLS || records.len() + used.min(1) > MAX_ROWS {
            return Err((line, format!("the limits are {MAX_CELLS} cells and {MAX_ROWS} rows")));
        }
        let cells = cells().take(used).map(str::to_owned).collect();
        records.extend((used > 0).then_some(Record { line, cells, padding }));
    }
    Ok(records)
}
