//! irace's table of starting configurations: a line of the parameters' names, and then a line of values for each.

use toml::Value;

use crate::common::config::Input;
use crate::common::{Error, Result};
use crate::kinds::tune::parameter::Parameter;

const MOST_CONFIGURATIONS: usize = 1000;

/// The number of a line, with a value for each parameter unless that is NA.
type Row = (usize, Vec<Option<Value>>);

pub fn read_configurations(file: &Input, parameters: &[Parameter]) -> Result<Vec<Row>> {
    let (mut columns, mut rows) = (Vec::new(), Vec::new());
    for (line, text) in file.lines()? {
        let fault = |cause: String| file.fault_at(line, cause);
        let words = shell_words::split(text).map_err(|_| fault("a quote is not closed".into()))?;
        if columns.is_empty() {
            let place = |name: &String| {
                let place = parameters.iter().position(|one| one.key == *name);
                place.filter(|_| words.iter().filter(|other| *other == name).count() == 1).ok_or_else(|| {
                    fault(format!("the first line names each parameter once, with spaces between them, and `{name}` is not one of those"))
                })
            };
            columns = words.iter().map(place).collect::<Result<_>>()?;
        } else if !words.is_empty() {
            // As in R, a row may begin with a name of its own.
            let Some(first @ 0..=1) = words.len().checked_sub(columns.len()) else {
                return Err(fault(format!(
                    "this has {} values, for {} names",
                    words.len(),
                    columns.len()
                )));
            };
            if rows.len() == MOST_CONFIGURATIONS {
                return Err(fault(format!("the limit is {MOST_CONFIGURATIONS} configurations")));
            }
            let mut values = vec![None; parameters.len()];
            for (&place, word) in columns
                .iter()
                .zip(&words[first..])
                .filter(|(_, word)| !["NA", "<NA>"].contains(&word.as_str()))
            {
                let is_listed =
                    parameters[place].values.iter().any(|value| value.as_str() == Some(word));
                let number = word.parse().ok().filter(|_| !is_listed).map(Value::Float);
                values[place] = Some(number.unwrap_or_else(|| word.as_str().into()));
            }
            rows.push((line, values));
        }
    }
    if rows.is_empty() {
        return Err(Error::Input(format!("{} lists no configuration", file.path.display())));
    }
    Ok(rows)
}
