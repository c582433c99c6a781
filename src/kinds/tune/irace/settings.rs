//! The settings in a scenario file. That is a script in R, of which only constants that are given to names are read.

use std::collections::BTreeMap;

use crate::common::config::Input;
use crate::common::{Error, Result, cut};
use crate::kinds::tune::condition::{Condition, Datum};

/// Those that become keys of the job.
const HONOURED: [&str; 24] = [
    "execDir",
    "parameterFile",
    "forbiddenFile",
    "configurationsFile",
    "trainInstancesDir",
    "trainInstancesFile",
    "testInstancesDir",
    "testInstancesFile",
    "testType",
    "firstTest",
    "targetRunner",
    "targetRunnerLauncher",
    "targetCmdline",
    "targetRunnerTimeout",
    "deterministic",
    "maxExperiments",
    "maxTime",
    "parallel",
    "seed",
    "capping",
    "boundMax",
    "boundDigits",
    "boundPar",
    "nbConfigurations",
];

const OWN_METHOD: &str = "it belongs to irace's own way of racing";
const OWN_LAUNCH: &str = "gridrace spreads the work itself, under mpirun or as jobs of a grid";
const OWN_LOG: &str = "gridrace keeps its log in the run's directory";
const NEEDS_R: &str = "it needs R";

/// The others. Each may have irace's default, which says nothing. Otherwise it is refused, for this reason.
const REFUSED: [(&str, &str, &str); 37] = [
    (
        "targetEvaluator",
        "",
        "gridrace takes each cost from the target runner, so have that print it",
    ),
    ("targetRunnerData", "", NEEDS_R),
    ("targetRunnerParallel", "", NEEDS_R),
    ("repairConfiguration", "", NEEDS_R),
    (
        "targetRunnerRetries",
        "0",
        "a failure counts against its configuration, and is not tried again",
    ),
    ("aclib", "0", "gridrace does not call AClib's wrappers"),
    ("digits", "4", "since irace 4, it belongs in the [global] section of the parameter file"),
    ("recoveryFile", "", "a run resumes when it is started again"),
    ("logFile", "./irace.Rdata", OWN_LOG),
    ("quiet", "0", OWN_LOG),
    ("debugLevel", "0", OWN_LOG),
    ("mpi", "0", OWN_LAUNCH),
    ("batchmode", "0", OWN_LAUNCH),
    ("loadBalancing", "1", OWN_LAUNCH),
    ("testNbElites", "1", "only the result is validated"),
    ("testIterationElites", "0", "only the result is validated"),
    ("sampleInstances", "1", "instances are always shuffled"),
    ("minExperiments", "", "give `maxExperiments`"),
    ("blockSize", "1", OWN_METHOD),
    ("eachTest", "1", OWN_METHOD),
    ("budgetEstimation", "0.05", OWN_METHOD),
    ("minMeasurableTime", "0.01", OWN_METHOD),
    ("softRestart", "1", OWN_METHOD),
    ("softRestartThreshold", "0.0001", OWN_METHOD),
    ("elitist", "1", OWN_METHOD),
    ("elitistNewInstances", "1", OWN_METHOD),
    ("elitistLimit", "2", OWN_METHOD),
    ("cappingAfterFirstTest", "0", OWN_METHOD),
    ("cappingType", "median", OWN_METHOD),
    ("boundType", "candidate", OWN_METHOD),
    ("boundAsTimeout", "1", OWN_METHOD),
    ("postselection", "1", OWN_METHOD),
    ("nbIterations", "0", OWN_METHOD),
    ("nbExperimentsPerIteration", "0", OWN_METHOD),
    ("minNbSurvival", "0", OWN_METHOD),
    ("mu", "5", OWN_METHOD),
    ("confidence", "0.95", OWN_METHOD),
];

pub struct Scenario {
    pub file: Input,
    /// Each with the number of its line. A value is text, which is empty for NA and NULL.
    settings: BTreeMap<&'static str, (usize, String)>,
}

impl Scenario {
    pub fn read(file: Input) -> Result<Self> {
        let mut settings = BTreeMap::new();
        for (line, text) in file.lines()? {
            for statement in statements(text) {
                let (name, value) =
                    setting(statement).map_err(|cause| file.fault_at(line, cause))?;
                settings.insert(name, (line, value));
            }
        }
        let scenario = Self { file, settings };
        for (name, usual, reason) in REFUSED {
            if scenario.text(name).is_some_and(|own| own != usual) {
                return Err(scenario.fault(
                    name,
                    format!("gridrace does not honour this setting: {reason}. Remove the line"),
                ));
            }
        }
        Ok(scenario)
    }

    /// Unless it is absent or empty.
    pub fn text(&self, name: &str) -> Option<&str> {
        self.settings.get(name).map(|(_, value)| value.as_str()).filter(|value| !value.is_empty())
    }

    pub fn number(&self, name: &str) -> Result<Option<f64>> {
        let number = |text: &str| text.parse().ok().filter(|number| (0.0..=1e18).contains(number));
        let fault = || self.fault(name, "must be a number that is not negative");
        self.text(name).map(|text| number(text).ok_or_else(fault)).transpose()
    }

    /// Unless it is 0, which irace takes for none.
    pub fn positive(&self, name: &str) -> Result<Option<f64>> {
        Ok(self.number(name)?.filter(|&number| number > 0.0))
    }

    pub fn fault(&self, name: &str, cause: impl std::fmt::Display) -> Error {
        match self.settings.get(name) {
            Some((line, _)) => self.file.fault_at(line, format!("{name}: {cause}")),
            None => Error::Input(format!(
                "{}: {name}, which it does not set: {cause}",
                self.file.path.display()
            )),
        }
    }
}

/// Those of a line, without its comment.
fn statements(line: &str) -> impl Iterator<Item = &str> {
    let (mut quote, mut is_escaped, mut is_a_comment) = (None, false, false);
    let parts = line.split_inclusive(move |letter| {
        let ends_one = quote.is_none() && !is_a_comment && [';', '#'].contains(&letter);
        is_a_comment |= ends_one && letter == '#';
        if !is_escaped && ['"', '\''].contains(&letter) && quote.is_none_or(|open| open == letter) {
            quote = quote.xor(Some(letter));
        }
        is_escaped = !is_escaped && letter == '\\';
        ends_one
    });
    let mut has_ended = false;
    let code =
        parts.take_while(move |part| !std::mem::replace(&mut has_ended, part.ends_with('#')));
    code.map(|part| part.trim_end_matches([';', '#']).trim()).filter(|part| !part.is_empty())
}

fn setting(statement: &str) -> Result<(&'static str, String), String> {
    let needs_r = || {
        format!(
            "`{}` needs R. gridrace reads only settings such as `maxExperiments = 1000`, and runs no R function",
            cut(statement, 80)
        )
    };
    let at = statement.find(['=', '<']).ok_or_else(needs_r)?;
    let (name, rest) = (statement[..at].trim(), &statement[at..]);
    let is_a_name = !name.starts_with('.')
        && name.chars().all(|letter| letter.is_alphanumeric() || "._".contains(letter));
    let value = rest
        .strip_prefix('=')
        .or(rest.strip_prefix("<-"))
        .filter(|_| is_a_name)
        .ok_or_else(needs_r)?
        .trim();
    let names = HONOURED.into_iter().chain(REFUSED.map(|(name, ..)| name));
    let likeliest =
        names.max_by_key(|own| (100.0 * strsim::jaro(own, name)) as u32).unwrap_or_default();
    if likeliest != name {
        return Err(format!(
            "`{name}` is no setting of irace that gridrace knows; the nearest is `{likeliest}`"
        ));
    }
    let constant = match value {
        "NA" | "NULL" => Some(String::new()),
        "T" | "TRUE" => Some("1".into()),
        "F" | "FALSE" => Some("0".into()),
        _ => text_in_quotes(value).or_else(|| {
            let sum = Condition::parse(value, &[]).ok().filter(|sum| {
                !matches!(sum, Condition::Call("c", _) | Condition::Constant(Datum::Text(_)))
            });
            Some(sum?.number(&[])?.to_string())
        }),
    };
    Ok((likeliest, constant.ok_or_else(|| format!("{name}: {}", needs_r()))?))
}

fn text_in_quotes(value: &str) -> Option<String> {
    let quote = value.chars().next().filter(|first| ['"', '\''].contains(first))?;
    let (mut letters, mut text) = (value[1..].chars(), String::new());
    loop {
        match letters.next()? {
            '\\' => text.push(letters.next().filter(|letter| !letter.is_alphanumeric())?),
            letter if letter == quote => return letters.next().is_none().then_some(text),
            letter => text.push(letter),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Result<Scenario> {
        Scenario::read(Input { path: "s.txt".into(), bytes: text.into() })
    }

    #[test]
    fn constants_are_read_as_r_reads_them() {
        let text = "\u{feff}# it's a comment; mu = 9\r\n\r\nmaxTime<-60 * 60; seed = 5L # ;\r\nexecDir = 'a#b;\\'c'\ncapping=T\nlogFile = NULL\nsoftRestartThreshold = 1e-04";
        let scenario = read(text).unwrap();
        let values =
            ["maxTime", "seed", "execDir", "capping", "logFile"].map(|name| scenario.text(name));
        assert_eq!(values, [Some("3600"), Some("5"), Some("a#b;'c"), Some("1"), None]);
    }

    #[test]
    fn what_is_not_honoured_is_refused_with_its_line() {
        for (line, cause) in [
            ("mu = 9", "s.txt:2: mu: gridrace does not honour"),
            (
                "targetRunner <- function(experiment, scenario)",
                "s.txt:2: targetRunner: `targetRunner <- function",
            ),
            ("require(matlabr, quietly=TRUE)", "s.txt:2: `require(matlabr, quietly=TRUE)` needs R"),
            ("execDir = file.path('a', 'b')", "needs R"),
            ("maxexperiments = 5", "the nearest is `maxExperiments`"),
        ] {
            let error = read(&format!("seed = 1\n{line}")).err().unwrap().to_string();
            assert!(error.contains(cause), "{error}");
        }
    }
}
