//! A table of numbers in a CSV file, as spreadsheets save one.

use super::Input;
use crate::error::{Error, Result};

pub const MAX_SHEET_BYTES: u64 = 128 << 20;
const MAX_CELLS: usize = 4_200_000;

pub struct Sheet {
    pub rows: Vec<Row>,
    /// Empty if the file has no header.
    pub column_names: Vec<String>,
}

pub struct Row {
    pub line: u64,
    pub name: Option<String>,
    /// Without any empty cells at its end.
    pub numbers: Vec<f64>,
}

struct Record {
    line: u64,
    cells: csv::StringRecord,
}

impl Sheet {
    /// Rows of text above the numbers are titles, and the last is the header. A first column of text has
    /// the rows' names. Names may be numbers where the header's first cell is empty, as pandas writes them.
    pub fn read(file: &Input) -> Result<Self> {
        let (text, ..) = encoding_rs::UTF_8.decode(&file.bytes);
        let fault = |line: u64, cause: String| {
            Error::Input(format!("{}:{line}: {cause}", file.path.display()))
        };
        let separator = separator(&text);
        let records = records(&text, separator).map_err(|(line, cause)| fault(line, cause))?;

        let has_number = |record: &Record| record.cells.iter().any(is_a_value);
        let first = records
            .iter()
            .position(has_number)
            .ok_or_else(|| fault(1, "this file has no numbers".into()))?;
        // Empty columns may stand to the left of the table.
        let indent =
            |record: &Record| record.cells.iter().take_while(|cell| cell.is_empty()).count();
        let margin = records[first..].iter().map(indent).min().unwrap_or(0);
        let is_counting = |cells: &mut dyn Iterator<Item = &str>| {
            cells
                .map(|cell| cell.parse::<u64>().ok())
                .collect::<Option<Vec<_>>>()
                .is_some_and(|all| all.is_sorted_by(|a, b| a < b))
        };
        let has_text_below =
            records[first + 1..].iter().all(|record| !is_a_value(&record.cells[margin]));
        let is_numbered = indent(&records[first]) == margin + 1
            && (has_text_below || is_counting(&mut records[first].cells.iter().skip(margin + 1)));
        let (header, body) = records.split_at(first + usize::from(is_numbered));
        let header = header.last().filter(|header| {
            body.last().is_some_and(|row| {
                header.cells.len() + 1 >= row.cells.len() && header.cells.len() > 1
            })
        });

        let mut firsts = body.iter().map(|record| &record.cells[margin]);
        let is_over_names = |header: &Record| {
            indent(header) == margin + 1
                && body.iter().all(|row| row.cells.len() <= header.cells.len())
        };
        let has_names = !firsts.clone().any(is_a_value)
            || (header.is_some_and(is_over_names) && (!is_numbered || is_counting(&mut firsts)));
        if is_numbered && !has_names {
            return Err(fault(records[first].line, format!("column {} is empty", margin + 1)));
        }
        let skip = margin + usize::from(has_names);
        let cells = || body.iter().flat_map(|record| record.cells.iter().skip(skip));
        let has_decimal_commas = separator == b';'
            || cells().any(|cell| cell.contains(',') && !may_be_thousands(cell, ','));
        let doubtful_mark = if !has_decimal_commas {
            Some(',')
        } else {
            cells().any(|cell| cell.contains(',')).then_some('.')
        };
        let row = |record: &Record| {
            let numbers = record.cells.iter().zip(1..).skip(skip).map(|(cell, column)| match number(cell) {
                Some(_) if doubtful_mark.is_some_and(|mark| may_be_thousands(cell, mark)) => {
                    Err(format!("column {column}: `{cell}` may be a decimal or thousands; save the file with no thousands separator"))
                }
                Some(number) => Ok(number),
                None if cell.is_empty() => Err(format!("column {column} is empty")),
                None => Err(format!("column {column}: `{cell:.40}` is not a number")),
            });
            let numbers =
                numbers.collect::<Result<_, _>>().map_err(|cause| fault(record.line, cause))?;
            Ok(Row {
                line: record.line,
                name: has_names.then(|| record.cells[margin].to_owned()),
                numbers,
            })
        };
        let rows: Vec<_> = body.iter().map(row).collect::<Result<_>>()?;
        let width = rows.last().map_or(0, |row| row.numbers.len());
        // R leaves out the header's first cell.
        let names = header.map(|header| {
            header
                .cells
                .iter()
                .skip(skip.min(header.cells.len().saturating_sub(width)).max(indent(header)))
        });
        let column_names: Vec<_> = names.into_iter().flatten().map(str::to_owned).collect();
        let last_row = rows.last().and_then(|row| Some((row.line, row.name.as_ref()?)));
        let is_a_total = |(_, name): &(u64, &String)| {
            ["total", "totals", "sum", "grand total"].contains(&name.to_lowercase().as_str())
        };
        if let Some((line, name)) = last_row
            .into_iter()
            .chain(header.map(|header| header.line).zip(column_names.last()))
            .find(is_a_total)
        {
            return Err(fault(
                line,
                format!(
                    "`{name}` looks like a sum of the others; remove it, or give it another name"
                ),
            ));
        }
        Ok(Self { rows, column_names })
    }
}

/// The last line is numbers, whatever titles the file has.
fn separator(text: &str) -> u8 {
    let last =
        text.lines().rfind(|line| line.contains(|c: char| c.is_alphanumeric())).unwrap_or_default();
    let unquoted: String = last.trim().split('"').step_by(2).collect();
    [b'\t', b';', b',', b'|', b' ']
        .into_iter()
        .find(|&separator| unquoted.contains(char::from(separator)))
        .unwrap_or(b',')
}

/// Those that are not empty, with their cells trimmed.
fn records(text: &str, separator: u8) -> Result<Vec<Record>, (u64, String)> {
    let mut reader = csv::ReaderBuilder::new();
    let reader = reader.delimiter(separator).has_headers(false).flexible(true).trim(csv::Trim::All);
    let (mut records, mut count, mut line, mut counted) = (Vec::new(), 0, 1, 0);
    for cells in reader.from_reader(text.as_bytes()).into_records() {
        let mut cells = cells.map_err(|cause| (line, cause.to_string()))?;
        // A record's position is where the last one ended, before any empty lines.
        let after = cells.position().map_or(counted, |position| position.byte() as usize);
        let start = text.len() - text[after..].trim_start_matches(['\r', '\n']).len();
        line += text[std::mem::replace(&mut counted, start)..start].matches('\n').count() as u64;
        if separator == b' ' {
            cells = cells.iter().filter(|cell| !cell.is_empty()).collect();
        }
        cells.truncate(cells.len() - cells.iter().rev().take_while(|cell| cell.is_empty()).count());
        count += cells.len();
        if count > MAX_CELLS {
            return Err((line, format!("the limit is {MAX_CELLS} cells")));
        }
        records.extend((!cells.is_empty()).then_some(Record { line, cells }));
    }
    Ok(records)
}

fn number(cell: &str) -> Option<f64> {
    let spelled_otherwise = || {
        let (digits, divisor) =
            cell.strip_suffix('%').map_or((cell, 1.0), |digits| (digits, 100.0));
        Some(digits.trim().replace(',', ".").replace('−', "-").parse::<f64>().ok()? / divisor)
    };
    cell.parse().ok().or_else(spelled_otherwise).filter(|number| number.abs() <= 1e100)
}

/// Also a cell that was meant as a number, so that it is refused and not taken for a name.
fn is_a_value(cell: &str) -> bool {
    const ERRORS: [&str; 8] =
        ["#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "NaN", "nan"];
    ERRORS.contains(&cell) || number(cell.trim_matches(['$', '€', '£', ' '])).is_some()
}

fn may_be_thousands(cell: &str, mark: char) -> bool {
    cell.trim_start_matches(['-', '−'])
        .split_once(mark)
        .is_some_and(|(whole, rest)| whole.len() <= 3 && !whole.starts_with('0') && rest.len() == 3)
}

/// For a cell of a CSV file. A spreadsheet would run one that begins like a formula.
pub fn as_text(name: &str) -> String {
    if name.starts_with(['=', '+', '-', '@', '\t', '\r']) {
        format!("'{name}")
    } else {
        name.to_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Result<Sheet> {
        Sheet::read(&Input { path: "m.csv".into(), bytes: text.into() })
    }

    #[test]
    fn every_way_of_saving_a_table_gives_the_same_numbers() {
        for (text, names) in [
            ("0.5,-1\n2,3", ""),
            ("\u{feff}0.5,-1\r\n\r\n2,3,\r\n,,\r\n", ""),
            ("sep=;\n0,5;−1\n2;3", ""),
            ("Payoffs\n\n  0.5   -1\n  2      3\n", ""),
            ("\"0,5\",\"-1\"\n2,300%", ""),
            (",,\n,0.5,-1\n,2,3", ""),
            ("Payoffs,,\n,a,b\nx,0.5,-1\n\"y; z\",2,3", "a b x y; z"),
            ("name\ta\tb\nx\t0,5\t-1\ny\t2\t3", "a b x y"),
            ("\"a\" \"b\"\n\"x\" 0.5 -1\n\"y\" 2 3", "a b x y"),
            ("a,b\n0.5,-1\n2,3", "a b"),
            (",0,1\n0,0.5,-1\n1,2,3", "0 1 0 1"),
            (",10,5\nx,0.5,-1\ny,2,3", "10 5 x y"),
            (",a,b\n7,0.5,-1\n3,2,3", "a b 7 3"),
        ] {
            let Sheet { rows, mut column_names } = read(text).unwrap();
            assert_eq!(
                Vec::from_iter(rows.iter().map(|row| row.numbers.clone())),
                [[0.5, -1.0], [2.0, 3.0]],
                "{text}"
            );
            column_names.extend(rows.into_iter().filter_map(|row| row.name));
            assert_eq!(column_names.join(" "), names, "{text}");
        }
    }

    #[test]
    fn a_cell_that_is_wrong_or_ambiguous_is_named() {
        for (text, message) in [
            ("1,x\n2,3", "m.csv:1: column 2: `x` is not a number"),
            ("1,2\r\n\r\n\r\nO,3", "m.csv:4: column 1: `O` is not a number"),
            ("1,,2\n2,3,4", "m.csv:1: column 2 is empty"),
            (",2,3\n0.5,1,1", "m.csv:1: column 1 is empty"),
            ("1,NaN\n2,3", "`NaN` is not a number"),
            ("1,\"1,500\"\n2,3", "may be a decimal or thousands"),
            ("1.234;5\n2;3,5", "may be a decimal or thousands"),
            ("#N/A,1\n#N/A,2", "`#N/A` is not a number"),
            ("$1,$2\n3,4", "m.csv:1: column 1: `$1` is not a number"),
            ("x,1\ny,2\nTotal,3", "m.csv:3: `Total` looks like a sum"),
            ("a,b\n", "has no numbers"),
        ] {
            let error = read(text).err().unwrap_or_else(|| panic!("{text}")).to_string();
            assert!(error.contains(message), "{error}");
        }
    }
}
