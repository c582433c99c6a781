//! A table of numbers in a CSV file, as spreadsheets save one. docs/matrix-games.md has the rules.

use std::collections::HashSet;

use super::records::{Fault, Record, SEPARATORS, records, separator};
use crate::common::Result;
use crate::common::config::Input;

pub const MAX_SHEET_BYTES: u64 = 128 << 20;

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

impl Sheet {
    /// The header need not name the last `unnamed` columns.
    pub fn read(file: &Input, unnamed: usize) -> Result<Self> {
        Self::read_with(file, |text| Self::parse(text, unnamed))
    }

    /// For a stored run, which must open even if its file is one that is now refused. It has
    /// the numbers that it was run on: those from the first row that has any. No name is trusted.
    pub fn read_numbers(file: &Input) -> Result<Self> {
        Self::read_with(file, |text| {
            let records = records(text, separator(text))?;
            let (_, mut table) = split_at_numbers(&records)?;
            let margin = table.iter().map(Record::indent).min().unwrap_or(0);
            let has_corner = table[0].indent() == margin + 1;
            table = &table[usize::from(has_corner)..];
            let skip = margin
                + usize::from(has_corner || !table.iter().any(|row| is_number(row.cell(margin))));
            let row = |row: &Record| {
                let number = |column| number_at(row, column);
                Ok(Row {
                    line: row.line,
                    name: None,
                    numbers: (skip..row.cells.len()).map(number).collect::<Result<_, _>>()?,
                })
            };
            Ok(Self {
                rows: table.iter().map(row).collect::<Result<_, Fault>>()?,
                column_names: Vec::new(),
            })
        })
    }

    /// Why its first row or column, which it holds as numbers, may have been meant as names.
    pub fn doubt(&self) -> Option<Fault> {
        let [first, second, rest @ ..] = &self.rows[..] else { return None };
        let top = &first.numbers[..];
        let left = Vec::from_iter(self.rows.iter().filter_map(|row| row.numbers.first().copied()));
        let may_be_a_header = self.column_names.is_empty() && top.len() == second.numbers.len();
        // Beside a word, any numbers in order look like names.
        let is_in_order = |sign: f64| top.is_sorted_by(|a, b| sign * a < sign * b);
        let is_a_header = match (&first.name, top) {
            (Some(_), [one, two]) => (0.0..*two).contains(one),
            (Some(_), [_, _, _, ..]) => is_in_order(1.0) || is_in_order(-1.0),
            (None, [_, tops @ ..]) if !rest.is_empty() => {
                may_be_labels(top) || (may_be_labels(tops) && may_be_labels(left.get(1..)?))
            }
            _ => false,
        };
        let has_labels = first.name.is_none() && second.numbers.len() > 2 && may_be_labels(&left);
        let cause = if may_be_a_header && is_a_header {
            Some(NUMBERED_COLUMNS)
        } else {
            has_labels.then_some(NUMBERED_ROWS)
        };
        Some((first.line, cause?.into()))
    }

    fn read_with(file: &Input, parse: impl FnOnce(&str) -> Result<Self, Fault>) -> Result<Self> {
        let (text, ..) = encoding_rs::UTF_8.decode(&file.bytes);
        parse(&text).map_err(|(line, cause)| file.fault_at(line, cause))
    }

    fn parse(text: &str, unnamed: usize) -> Result<Self, Fault> {
        let separator = separator(text);
        let records = records(text, separator)?;
        let (above, table) = split_at_numbers(&records)?;
        let margin = table.iter().map(Record::indent).min().unwrap_or(0);
        let width = table.iter().map(|row| row.cells.len()).max().unwrap_or(0);
        let at = find_header(above, table, margin, width)?;
        let body = &records[at.map_or(above.len(), |at| at + 1)..];
        let has_corner = at.is_some_and(|at| records[at].indent() == margin + 1);
        let has_names = has_corner || are_names(body.iter().map(|row| row.cell(margin)));
        let skip = margin + usize::from(has_names);

        let is_decimal = |cell: &String| separator == ';' || !may_be_thousands(cell, ',');
        let cells = body.iter().flat_map(|row| row.cells.iter().skip(skip));
        let mark = if cells.filter(|cell| cell.contains(',')).any(is_decimal) { '.' } else { ',' };
        let row = |(index, row): (usize, &Record)| {
            let numbers = (skip..row.cells.len()).map(|column| payoff(row, column, mark));
            let name = has_names.then(|| name(row, margin, index + 1 == body.len())).transpose()?;
            Ok(Row { line: row.line, name, numbers: numbers.collect::<Result<_, _>>()? })
        };
        let rows = body.iter().enumerate().map(row).collect::<Result<_, Fault>>()?;
        let Some(at) = at else { return Ok(Self { rows, column_names: Vec::new() }) };

        let (header, len) = (&records[at], records[at].cells.len());
        // R leaves out the header's first cell.
        let start = if len < width && !has_corner { margin } else { skip };
        let (names, end) = (&header.cells[start.min(len)..], start + width - skip);
        let is_marked = has_corner && (at == above.len() || are_distinct(names));
        // Its empty last cell may be over an unnamed column, or may only fill up R's short header.
        let may_be_short =
            unnamed > 0 && start < skip && header.padding > table[table.len() - 1].padding;
        let faults = [
            (len == header.indent() + 1 && !has_corner, len - 1, "is not a number"),
            (!is_marked && !are_names(names.iter().map(String::as_str)), start, NO_NAME),
            (header.cell(start).split(' ').next() == Some("#"), start, NO_HEADER),
            (!has_names && header.indent() < margin, header.indent(), NO_HEADER),
            (len > end, end, NO_HEADER),
            (len + unnamed < end || may_be_short, len - 1, NO_HEADER),
        ];
        if let Some((_, column, cause)) = faults.into_iter().find(|&(holds, ..)| holds) {
            return header.refuse(column, cause);
        }
        let names = (start..len).map(|column| name(header, column, column + 1 == len));
        Ok(Self { rows, column_names: names.collect::<Result<_, _>>()? })
    }
}

const NO_NAME: &str = "is not a number; for such names, begin the header with an empty cell";
const NO_HEADER: &str = "is in the header's place, but its row is not a name for each column";
const NUMBERED_COLUMNS: &str = "this row's numbers may be the columns' names. If they are, remove the row, or leave its cell above the rows' names empty. If they are payoffs, add a header that names the columns";
const NUMBERED_ROWS: &str = "the first column's numbers may be the rows' names. If they are, remove the column, or give the file a header whose first cell is empty. If they are payoffs, put a name before each row";
const THOUSANDS: &str = "may be a decimal or thousands; save the file with no thousands separator";

fn split_at_numbers(records: &[Record]) -> Result<(&[Record], &[Record]), Fault> {
    let first = records.iter().position(|row| row.cells.iter().any(|cell| is_number(cell)));
    Ok(records.split_at(first.ok_or((1, "this file has no numbers".into()))?))
}

/// The row that must be the header, if any. `table` begins at the first row with a number.
fn find_header(
    above: &[Record],
    table: &[Record],
    margin: usize,
    width: usize,
) -> Result<Option<usize>, Fault> {
    let has_corner = |row: &Record| row.indent() == margin + 1;
    let is_full = |row: &Record| row.cells.len() == width && are_distinct(&row.cells[margin..]);
    if has_corner(&table[0]) {
        // Either these numbers are names, as pandas writes them, or a cell is missing.
        let firsts = || table[1..].iter().map(|row| row.cell(margin));
        let tops = table[0].cells[margin + 1..].iter().map(String::as_str);
        let are_names = !firsts().any(is_number) || (count_up(firsts()) && count_up(tops));
        let is_header = are_names && !above.iter().any(is_full);
        return if is_header { Ok(Some(above.len())) } else { table[0].refuse(margin, "") };
    }
    let is_no_title = |row: &Record, is_last: bool| match &row.cells[row.indent()..] {
        [cell] if !has_corner(row) => is_last && is_a_row(cell, width - margin),
        _ => row.cells.len() + 1 >= width && (row.cells.len() <= width || is_last),
    };
    let last = (0..above.len()).rfind(|&at| is_no_title(&above[at], at + 1 == above.len()));
    let is_marked = |row: &Record| has_corner(row) && is_full(row) && width > margin + 2;
    Ok(above.iter().position(is_marked).or(last))
}

fn payoff(row: &Record, column: usize, thousands_mark: char) -> Result<f64, Fault> {
    let number = number_at(row, column)?;
    if may_be_thousands(row.cell(column), thousands_mark) {
        row.refuse(column, THOUSANDS)
    } else {
        Ok(number)
    }
}

fn number_at(row: &Record, column: usize) -> Result<f64, Fault> {
    number(row.cell(column)).map_or_else(|| row.refuse(column, "is not a number"), Ok)
}

fn name(row: &Record, column: usize, is_last: bool) -> Result<String, Fault> {
    let name = row.cell(column);
    if name.contains(char::REPLACEMENT_CHARACTER) {
        row.refuse(column, "is not UTF-8 text; save the file as UTF-8")
    } else if is_last && ["total", "totals", "sum", "grand total"].contains(&&*name.to_lowercase())
    {
        row.refuse(column, "looks like a sum of the others; remove it, or give it another name")
    } else {
        Ok(name.to_owned())
    }
}

fn number(cell: &str) -> Option<f64> {
    let spelled_otherwise = || {
        let (digits, divisor) =
            cell.strip_suffix('%').map_or((cell, 1.0), |digits| (digits, 100.0));
        Some(digits.trim().replace(',', ".").replace('−', "-").parse::<f64>().ok()? / divisor)
    };
    cell.parse().ok().or_else(spelled_otherwise).filter(|number| number.abs() <= 1e100)
}

fn is_number(cell: &str) -> bool {
    number(cell).is_some()
}

/// Not a number in a form that is not read, such as `1/2`, `(1)` or `$5`, nor a mark for none.
fn is_word(cell: &str) -> bool {
    const NONE: [&str; 9] = ["na", "n/a", "n.a", "null", "div/0", "value", "ref", "num", "name"];
    let core = cell.trim_matches(|c: char| "-–—−?.*()[]$€£¥%#!' ".contains(c)).to_lowercase();
    let is_figures =
        core.chars().all(|c| c.is_numeric() || c.is_whitespace() || ".,/'’".contains(c));
    let marks = if cell.starts_with('#') { &NONE[..] } else { &NONE[..4] };
    !is_figures && core.parse::<f64>().is_err() && !marks.contains(&&*core)
}

fn are_names<'a>(mut cells: impl Iterator<Item = &'a str> + Clone) -> bool {
    !cells.clone().any(is_number) && cells.any(is_word)
}

fn are_distinct(cells: &[String]) -> bool {
    HashSet::<_>::from_iter(cells).len() == cells.len()
}

fn count_up<'a>(cells: impl Iterator<Item = &'a str>) -> bool {
    let numbers: Result<Vec<u64>, _> = cells.map(str::parse).collect();
    numbers.is_ok_and(|numbers| numbers.is_sorted_by(|a, b| a < b))
}

/// The fewer the numbers, the more regular they must be, since a few payoffs are often in order by chance.
fn may_be_labels(numbers: &[f64]) -> bool {
    match *numbers {
        [] | [_] => false,
        [_, _] => numbers == [0.0, 1.0] || numbers == [1.0, 2.0],
        [one, two, ..] if numbers.len() < 5 => {
            let is_a_step = |a: &f64, b: &f64| ((b - a) / (two - one) - 1.0).abs() < 1e-6;
            (0.0..two).contains(&one) && numbers.is_sorted_by(is_a_step)
        }
        _ => numbers.is_sorted_by(|a, b| a < b) || numbers.is_sorted_by(|a, b| a > b),
    }
}

/// Whether a lone cell may be payoffs: one that is not read, or some with another separator.
fn is_a_row(cell: &str, columns: usize) -> bool {
    let parts = |by: char| cell.rsplit(by).filter(|part| !part.is_empty()).map(str::trim).take(2);
    let ends_with_two = |by| parts(by).filter(|part| part.parse::<f64>().is_ok()).count() == 2;
    SEPARATORS.into_iter().any(ends_with_two) || (columns == 1 && !is_word(cell))
}

fn may_be_thousands(cell: &str, mark: char) -> bool {
    cell.trim_start_matches(['-', '−'])
        .split_once(mark)
        .is_some_and(|(whole, rest)| whole.len() <= 3 && !whole.starts_with('0') && rest.len() == 3)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Result<Sheet> {
        Sheet::read(&Input { path: "m.csv".into(), bytes: text.into() }, 0)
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
            (",Bob\na,b\n0.5,-1\n2,3", "a b"),
            ("a,b,\nx,0.5,-1\ny,2,3", "a b x y"),
            (",0,1\n0,0.5,-1\n1,2,3", "0 1 0 1"),
            (",10,5\nx,0.5,-1\ny,2,3", "10 5 x y"),
            (",a,b\n7,0.5,-1\n3,2,3", "a b 7 3"),
            ("Payoffs, in euros, 2nd try\n,,\nname,a,b\nx,0.5,-1\ny,2,3", "a b x y"),
            ("Penalty kicks\nleft right\n0.5 -1\n2 3", "left right"),
            ("Table one\r0.5,-1\r2,3\r", ""),
            (",Bob,Bob\n,a,b\nx,0.5,-1\ny,2,3", "a b x y"),
            (",1/2,1/3\n(1),0.5,-1\n(2),2,3", "1/2 1/3 (1) (2)"),
            ("side,Inf,Cav\nNA,0.5,-1\nEU,2,3", "Inf Cav NA EU"),
            ("2-0,1-1\n+,0.5,-1\n-,2,3", "2-0 1-1 + -"),
            ("|a|b|\n|0.5|-1|\n|2|3|", "a b"),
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
            ("x,1\ny,2\nTotal,3", "m.csv:3: column 1: `Total` looks like a sum"),
            ("a,b\n", "has no numbers"),
            ("1/2,1/3\n3,-1", "m.csv:1: column 1: `1/2` is not a number"),
            ("1/2\n3\n4", "m.csv:1: column 1: `1/2` is not a number"),
            ("1/2,3,-1\n1/3,-2,1", "m.csv:1: column 1: `1/2` is not a number"),
            ("x,–1,–2\ny,3,-1", "m.csv:1: column 2: `–1` is not a number"),
            ("name,a,b\nx,NA,#DIV/0!\ny,3,-1", "m.csv:2: column 2: `NA` is not a number"),
            (",a,b\nx,win,loss\ny,3,-1", "m.csv:2: column 2: `win` is not a number"),
            ("name,a,b\n,-,-\nx,3,-1", "m.csv:2: column 2: `-` is not a number"),
            ("a|b\n---|---\n3|-1", "m.csv:2: column 1: `---` is not a number"),
            ("1;2\n3,4", "m.csv:1: column 1: `1;2` is not a number"),
            ("x,1,2\nFigure 1", "m.csv:1: column 1: `x,1,2` is not a number"),
            ("name,a,b\n,1,2\nx,3,4", "m.csv:2: column 1 is empty"),
            ("a,b,c\n,1,2\n,3,4", "m.csv:1: column 1: `a` is in the header's place"),
            ("# a,b\n3,-1", "m.csv:1: column 1: `# a` is in the header's place"),
            ("My little game\n3 -1", "m.csv:1: column 3: `game` is in the header's place"),
            (",Bob,\nx,3,-1", "m.csv:1: column 2: `Bob` is in the header's place"),
        ] {
            let error = read(text).err().unwrap_or_else(|| panic!("{text}")).to_string();
            assert!(error.contains(message), "{error}");
        }
    }

    #[test]
    fn a_first_row_or_column_that_may_be_names_is_doubted_until_the_file_says() {
        let rows = [
            "bid,1,2,3\nlow,0,-1,2\nhigh,1,0,-2",
            "bid,5,20\nlow,0,-1",
            "0,1\n3,-1\n-2,1",
            "x,0.9,0.5,0.2\ny,3,-1,0",
            "0.1,0.2,0.3\n3,-1,0\n-2,1,0",
            "1,2,5,10,20\n3,1,4,1,5\n9,2,6,5,3",
            "0,10,20,30\n10,3,1,4\n20,1,5,9\n30,2,6,5",
            "9,1,2\n1,3,-1\n2,-2,1",
        ];
        let columns = ["id,a,b\n1,3,-1\n2,-2,1", "0,3,-1\n1,-2,1", "10,3,-1\n20,-2,1\n30,0,0"];
        let neither = [
            ",1,2,3\nlow,0,-1,2\nhigh,1,0,-2",
            "me,a,b\nx,1,2\ny,3,0",
            "0,1\n1,0",
            "1,2\n3,4",
            ",a,b\n1,3,-1\n2,-2,1",
            "x,1,3,-1\ny,2,-2,1",
            "0,-1,1\n1,0,-1\n-1,1,0",
            "1,2\n1,2,4\n3,1,7",
            "rock,0,-1,1\npaper,1,0,-1\nscissors,-1,1,0",
        ];
        for (texts, cause) in
            [(&rows[..], Some(NUMBERED_COLUMNS)), (&columns, Some(NUMBERED_ROWS)), (&neither, None)]
        {
            for text in texts {
                let doubt = read(text).unwrap().doubt().map(|(_, cause)| cause);
                assert_eq!(doubt.as_deref(), cause, "{text}");
            }
        }
    }

    #[test]
    fn bytes_that_are_not_text_are_refused_in_a_name_but_not_in_a_title() {
        let read =
            |bytes: &[u8]| Sheet::read(&Input { path: "m.csv".into(), bytes: bytes.into() }, 0);
        let error = read(b"a,b\n\xc4,3,-1").err().unwrap().to_string();
        assert!(error.contains("m.csv:2: column 1: `\u{fffd}` is not UTF-8"), "{error}");
        assert_eq!(read(b"Caf\xe9\na,b\n3,-1").unwrap().column_names, ["a", "b"]);
        let utf16 = Vec::from_iter("\u{feff}é\tb\n3\t-1".encode_utf16().flat_map(u16::to_le_bytes));
        assert_eq!(read(&utf16).unwrap().column_names, ["é", "b"]);
    }
}
