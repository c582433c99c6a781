//! irace's parameter files. A line is `name "switch" type (domain) | condition`.

use toml::Value;

use crate::common::config::Input;
use crate::common::{Error, Result};
use crate::kinds::tune::condition::Condition;
use crate::kinds::tune::parameter::Parameter;

/// The decimals of a real parameter, unless the file says.
const DIGITS: u32 = 4;

/// Each entry has the number of its line.
#[derive(Default)]
pub struct IraceFile {
    pub parameters: Vec<(usize, Parameter)>,
    pub forbidden: Vec<(usize, String)>,
}

impl IraceFile {
    pub fn read(file: &Input) -> Result<Self> {
        let (mut read, mut section, mut digits) = (Self::default(), String::new(), DIGITS);
        for (number, line) in file.lines()? {
            // As in irace, a comment may start even between quotes.
            let line = line.split('#').next().unwrap_or_default().trim();
            let fault = |cause: String| file.fault_at(number, cause);
            match (line.to_lowercase().as_str(), section.as_str()) {
                ("", _) => {}
                (name @ ("[forbidden]" | "[global]"), _) => section = name.into(),
                (_, "[forbidden]") => read.forbidden.push((number, line.into())),
                (line, "[global]") => {
                    digits = digits_of(line).ok_or_else(|| {
                        fault("[global] can only set `digits`, from 1 to 15".into())
                    })?
                }
                _ => read.parameters.push((number, parameter(line).map_err(fault)?)),
            }
        }
        if read.parameters.is_empty() {
            return Err(Error::Input(format!("{} lists no parameter", file.path.display())));
        }
        read.parameters.iter_mut().for_each(|(_, parameter)| parameter.digits = Some(digits));
        Ok(read)
    }
}

fn digits_of(line: &str) -> Option<u32> {
    let digits =
        line.strip_prefix("digits")?.trim_start().strip_prefix('=')?.trim().parse().ok()?;
    (1..=15).contains(&digits).then_some(digits)
}

fn parameter(line: &str) -> Result<Parameter, String> {
    let (key, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
    if !key.chars().all(|letter| letter.is_alphanumeric() || "._".contains(letter)) {
        return Err(format!(
            "a line starts with a parameter's name, of letters, digits, `.` and `_`, and not with `{key}`"
        ));
    }
    let quoted = rest.trim_start().strip_prefix('"').and_then(|rest| rest.split_once('"'));
    let (switch, rest) = quoted.ok_or_else(|| {
        format!(
            "the name `{key}` must be followed by its switch in double quotes, as in \"--{key} \""
        )
    })?;
    let (rest, when) = rest
        .split_once('|')
        .map_or((rest, None), |(rest, when)| (rest, Some(when.trim().to_owned())));
    let (kind, domain) =
        rest.split_once('(').ok_or("the type must be followed by the domain in parentheses")?;
    let domain = domain
        .trim_end()
        .strip_suffix(')')
        .ok_or("the domain must end with `)`, and a condition must start with `|`")?;
    let parameter =
        Parameter { key: key.into(), switch: Some(switch.into()), when, ..Parameter::default() };
    match kind.split_whitespace().collect::<String>().to_lowercase().as_str() {
        kind @ ("c" | "o") => {
            Ok(Parameter { values: values(domain)?, ordered: kind == "o", ..parameter })
        }
        kind @ ("i" | "r" | "i,log" | "r,log") => {
            let (integer, log) = (kind.starts_with('i'), kind.ends_with("log"));
            let parameter = Parameter { integer, log, ..parameter };
            // A range that is not two numbers is read once all the names are known.
            let ends = Condition::parse_range(domain, &[]).ok();
            match ends.map(|ends| ends.map(|end| end.number(&[]))) {
                Some([Some(min), Some(max)])
                    if integer && [min, max].map(f64::fract) != [0.0; 2] =>
                {
                    Err("the ends of an integer's range must be whole numbers".into())
                }
                Some([min @ Some(_), max @ Some(_)]) => Ok(Parameter { min, max, ..parameter }),
                _ if log => {
                    Err(format!("a range on a log scale is two numbers, and not ({domain})"))
                }
                _ => Ok(Parameter { dependent_range: Some(domain.into()), ..parameter }),
            }
        }
        kind => Err(format!("the type is `{kind}`; the choices are c, o, i, r, i,log and r,log")),
    }
}

/// They are all text, as in irace.
fn values(mut list: &str) -> Result<Vec<Value>, String> {
    let mut values = Vec::new();
    while !list.trim().is_empty() {
        let (value, rest) = match list.trim_start().strip_prefix('"') {
            Some(quoted) => quoted.split_once('"').ok_or("a quote is not closed")?,
            None => {
                let (value, rest) = list.split_at(list.find(',').unwrap_or(list.len()));
                (
                    Some(value.trim())
                        .filter(|value| !value.is_empty())
                        .ok_or("an empty value must be written \"\"")?,
                    rest,
                )
            }
        };
        values.push(value.into());
        list = rest
            .trim_start()
            .strip_prefix(',')
            .or(rest.trim().is_empty().then_some(""))
            .ok_or("values must have commas between them")?;
    }
    if values.is_empty() { Err("the domain has no value".into()) } else { Ok(values) }
}
