//! The `[matrix]` table: a file or a generator. docs/reference.md describes each key.

use std::sync::{Mutex, PoisonError};

use serde::{Deserialize, Serialize};

use super::sheet::{MAX_SHEET_BYTES, Row, Sheet};
use crate::common::config::values::{one_or_many, word};
use crate::common::config::{Fault, Input, Reader, in_range, keys, require, to_table};
use crate::common::{Error, Result, Seed, Shared};
use crate::methods::matrix_games::{Blotto, Dense, Matrix, Problem};

/// A solver's state must fit in one message.
const MAX_STRATEGIES: usize = 400_000;

/// The files that have been parsed, since each run of a sweep reads its job several times.
static PARSED: Mutex<Vec<(Vec<u8>, Source)>> = Mutex::new(Vec::new());
const MOST_BYTES_KEPT: usize = 256 << 20;

#[derive(Clone)]
pub struct Source {
    pub matrix: Shared<Matrix>,
    pub problem: Problem,
    pub noise: f64,
    /// Of each side's strategies, where a file gives them.
    pub names: [Vec<String>; 2],
    /// A programme's b or c for each side's strategies. A generated one has none, and all are 1.
    pub scales: [Vec<f64>; 2],
    /// The line of its file whose numbers may be names, with what to do.
    doubt: Option<(u64, String)>,
}

keys! {
    pub struct Table() {
        #[serde(deserialize_with = "word")]
        problem: Problem = Problem::Game;
        noise: f64 = 0.0, in 0.0..=1e100;
    }
}

#[derive(Serialize, Deserialize)]
#[serde(transparent)]
struct Soldiers(#[serde(deserialize_with = "one_or_many")] Vec<u16>);

impl Source {
    pub fn read(job: &mut Reader, seed: Seed) -> Result<Self> {
        let file = job.input("matrix.file", MAX_SHEET_BYTES)?;
        let (generated, keys) = match file {
            Some(_) => (None, &["file"][..]),
            None => generate(job, seed).map(|(matrix, keys)| (Some(matrix), keys))?,
        };
        let table @ Table { problem, noise } =
            job.section("matrix", to_table(&Table::usual()), keys)?;
        job.check("matrix", table.check())?;
        let is_signed = matches!(generated, Some(Matrix::Blotto(_)));
        job.require(
            "matrix.problem",
            problem == Problem::Game || !is_signed,
            "Blotto has negative payoffs, so it is no programme",
        )?;
        let Some(file) = file else {
            let matrix = generated.expect("there is no file").into();
            let (names, scales) = Default::default();
            return Ok(Self { matrix, problem, noise, names, scales, doubt: None });
        };
        // A stored run must open, with the numbers that it was run on.
        let is_a_runs_copy = job.run_has("matrix.file");
        let (path, source) = (file.path.clone(), Self::parse_once(job, file, problem)?);
        match source.doubt.as_ref().filter(|_| !is_a_runs_copy) {
            Some((line, cause)) => Err(Error::Input(format!("{}:{line}: {cause}", path.display()))),
            None => Ok(Self { noise, ..source }),
        }
    }

    fn parse_once(job: &mut Reader, file: Input, problem: Problem) -> Result<Self> {
        let mut parsed = PARSED.lock().unwrap_or_else(PoisonError::into_inner);
        let known =
            parsed.iter().find(|(bytes, old)| old.problem == problem && *bytes == file.bytes);
        if let Some((_, source)) = known {
            return Ok(source.clone());
        }
        let source = Self::parse(job, &file, problem)?;
        parsed.push((file.bytes, source.clone()));
        let size = |(bytes, source): &(Vec<u8>, Self)| {
            bytes.len() + size_of::<f64>() * source.matrix.shape().iter().product::<usize>()
        };
        while parsed.iter().map(size).sum::<usize>() > MOST_BYTES_KEPT {
            parsed.remove(0);
        }
        Ok(source)
    }

    fn parse(job: &mut Reader, file: &Input, problem: Problem) -> Result<Self> {
        // A programme's last column is its limits, which are no strategy.
        let unnamed = usize::from(problem != Problem::Game);
        let sheet = match Sheet::read(file, unnamed) {
            Err(_) if job.run_has("matrix.file") => Sheet::read_numbers(file)?,
            sheet => sheet?,
        };
        let (doubt, Sheet { mut rows, column_names }) = (sheet.doubt(), sheet);
        let (matrix, mut scales) = match problem {
            Problem::Game => (rectangle(file, &rows)?, Default::default()),
            _ => programme(file, problem, &mut rows)?,
        };
        job.check("matrix", check_shape(matrix.shape(), ["file"; 2]))?;
        let mut names = [rows.into_iter().filter_map(|row| row.name).collect(), column_names];
        if problem == Problem::Covering {
            names.reverse();
            scales.reverse();
        }
        Ok(Self { matrix: Matrix::Dense(matrix).into(), problem, noise: 0.0, names, scales, doubt })
    }
}

/// With the keys that it read.
fn generate(job: &mut Reader, seed: Seed) -> Result<(Matrix, &'static [&'static str])> {
    job.value("matrix.generator", "random".to_owned())?;
    let generator = job.choice("matrix.generator", &["random", "sparse", "blotto"])?;
    if generator == Some(2) {
        let (Soldiers(soldiers), fields) =
            (job.value("matrix.soldiers", Soldiers(vec![20]))?, job.value("matrix.fields", 4)?);
        let (&[row, column] | &[row @ column]) = &soldiers[..] else {
            return Err(job.error("matrix.soldiers", "give one number, or one for each side"));
        };
        let blotto = Blotto { soldiers: [row, column], fields };
        job.check("matrix", in_range("fields", fields, 1..=100))?;
        job.check("matrix", check_shape(blotto.shape(), ["soldiers"; 2]))?;
        return Ok((Matrix::Blotto(blotto), &["generator", "soldiers", "fields"]));
    }
    let rows = job.value("matrix.rows", 1000)?;
    let shape = [rows, job.value("matrix.columns", rows)?];
    job.check("matrix", check_shape(shape, ["rows", "columns"]))?;
    if generator == Some(1) {
        let support = job.value("matrix.support", shape[0].min(shape[1]).min(10))?;
        job.check("matrix", in_range("support", support, 1..=shape[0].min(shape[1])))?;
        return Ok((
            Matrix::Sparse { shape, support, seed },
            &["generator", "rows", "columns", "support"],
        ));
    }
    let density = job.value("matrix.density", 1.0)?;
    job.check("matrix", in_range("density", density, 1e-6..=1.0))?;
    Ok((Matrix::Random { shape, density, seed }, &["generator", "rows", "columns", "density"]))
}

fn check_shape(shape: [usize; 2], keys: [&str; 2]) -> Result<(), Fault> {
    let fits = |side: usize| (1..=MAX_STRATEGIES).contains(&shape[side]);
    [0, 1].into_iter().try_for_each(|side| {
        require(
            keys[side],
            fits(side),
            format!("a side must have 1 to {MAX_STRATEGIES} strategies"),
        )
    })
}

fn rectangle(file: &Input, rows: &[Row]) -> Result<Dense> {
    let Some(widest) =
        rows.iter().rev().max_by_key(|row| row.numbers.len()).filter(|row| !row.numbers.is_empty())
    else {
        return Err(Error::Input(format!(
            "{}: this file has too few rows of numbers",
            file.path.display()
        )));
    };
    let columns = widest.numbers.len();
    if let Some(row) = rows.iter().find(|row| row.numbers.len() != columns) {
        return Err(file.fault_at(
            row.line,
            format!(
                "this row has {} numbers, and line {} has {columns}",
                row.numbers.len(),
                widest.line
            ),
        ));
    }
    Ok(Dense {
        columns,
        entries: rows.iter().flat_map(|row| row.numbers.iter().copied()).collect(),
    })
}

/// The game, with b and c. It takes away the first row, which is c. Each other ends with its b.
fn programme(
    file: &Input,
    problem: Problem,
    rows: &mut Vec<Row>,
) -> Result<(Dense, [Vec<f64>; 2])> {
    let whole = rectangle(file, rows.get(1..).unwrap_or_default())?;
    let (objective, variables) = (rows.remove(0), whole.columns - 1);
    let (costs, rest) = objective.numbers.split_at(variables.min(objective.numbers.len()));
    if variables == 0
        || costs.len() != variables
        || !matches!(rest, [] | [0.0])
        || costs.iter().any(|&cost| cost < 1e-100)
    {
        return Err(file.fault_at(
            objective.line,
            format!(
                "the first row is the objective: {variables} numbers above 0, with nothing over the limits in the last column"
            ),
        ));
    }
    for row in rows.iter() {
        let (coefficients, limit) = row.numbers.split_at(variables);
        if coefficients.iter().any(|&coefficient| coefficient < 0.0) || limit[0] < 1e-100 {
            return Err(file.fault_at(
                row.line,
                "a constraint has no negative number, and ends with a limit above 0",
            ));
        } else if problem == Problem::Covering
            && coefficients.iter().all(|&coefficient| coefficient == 0.0)
        {
            return Err(file.fault_at(
                row.line,
                "no variable covers this constraint, so the programme is infeasible",
            ));
        }
    }
    let is_free = |&variable: &usize| {
        problem == Problem::Packing && rows.iter().all(|row| row.numbers[variable] == 0.0)
    };
    if let Some(variable) = (0..variables).find(is_free) {
        return Err(file.fault_at(
            objective.line,
            format!("variable {} is in no constraint, so the programme is unbounded", variable + 1),
        ));
    }
    let limits: Vec<_> = rows.iter().map(|row| row.numbers[variables]).collect();
    let coefficients = Dense::from_fn([rows.len(), variables], |row, column| whole.at(row, column));
    Ok((problem.game(costs, &limits, &coefficients), [limits, costs.to_vec()]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_parsed_again_only_for_other_content_or_another_problem() {
        let directory = tempfile::tempdir().unwrap();
        let read = |csv: &str, keys: &str| {
            std::fs::write(directory.path().join("m.csv"), csv).unwrap();
            let bytes = format!("[matrix]\nfile = 'm.csv'\n{keys}").into();
            let job = Input { path: directory.path().join("job.toml"), bytes };
            Source::read(
                &mut Reader::new(crate::common::config::Document::parse(job).unwrap()),
                Seed::new(1),
            )
            .unwrap()
        };
        let first = read("1,0\n2,3", "");
        assert_eq!(read("1,0,2", "").matrix.shape(), [1, 3]);
        assert_eq!(read("1,0\n2,3", "problem = 'packing'").matrix.shape(), [1, 1]);
        let again = read("1,0\n2,3", "noise = 0.5");
        assert!(std::ptr::eq(&*first.matrix, &*again.matrix));
        assert_eq!((first.noise, again.noise), (0.0, 0.5));
    }
}
