//! Turns a scenario into the keys of a job. The run keeps those, and so needs the scenario no longer.

use std::path::PathBuf;
use std::time::Duration;

use toml::{Table, Value};

use super::settings::Scenario;
use crate::common::Result;
use crate::common::config::values::Time;
use crate::common::config::{Input, Reader};
use crate::kinds::shared::program::files_in;

const USUAL_COMMAND_LINE: &str =
    "{configurationID} {instanceID} {seed} {instance} {bound} {targetRunnerArgs}";
/// irace's marks, and what they are called here.
const MARKS: [(&str, &str); 3] = [
    ("{configurationID}", "{configuration}"),
    ("{instanceID}", "{instance_number}"),
    ("{targetRunnerArgs}", "{switches}"),
];

/// A key that the job gives itself holds, as an option on irace's command line does.
pub fn fill_in_from_scenario(job: &mut Reader) -> Result<()> {
    let Some(name) = job.take::<String>("tune.scenario")? else { return Ok(()) };
    let file =
        Input::read(&job.beside(&name)).map_err(|cause| job.error("tune.scenario", cause))?;
    let scenario = Scenario::read(file)?;
    if let Some(seed) = scenario.number("seed")?.filter(|_| !job.is_given("seed")) {
        job.fill_in("seed", &(seed as u64))?;
    }
    let has_a_budget = ["max_evaluations", "max_reported_time", "max_time", "max_generations"]
        .iter()
        .any(|key| job.has(&format!("tune.{key}")));
    job.underlay("tune", scenario.tune(has_a_budget)?)?;
    job.underlay("program", scenario.program()?)
}

fn table<const N: usize>(keys: [(&str, Option<Value>); N]) -> Table {
    keys.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?))).collect()
}

fn or_none(value: Option<impl Into<Value>>) -> Option<Value> {
    Some(value.map_or("none".into(), Into::into))
}

impl Scenario {
    fn whole(&self, name: &str) -> Result<Option<i64>> {
        Ok(self.positive(name)?.map(|number| number as i64))
    }

    fn tune(&self, has_a_budget: bool) -> Result<Table> {
        let (evaluations, time) = (self.whole("maxExperiments")?, self.positive("maxTime")?);
        if evaluations.is_none() && time.is_none() && !has_a_budget {
            return Err(self.fault("maxExperiments", "give this budget, or maxTime"));
        }
        let compare = match self.text("testType").map(str::to_lowercase).as_deref() {
            None => if self.is_capping()? { "means" } else { "ranks" },
            Some("f-test" | "friedman") => "ranks",
            Some("t-test" | "t.none") => "means",
            Some(_) => return Err(self.fault("testType", "gridrace honours only \"F-test\", which compares ranks, and \"t-test\", which compares means")),
        };
        let forbidden = self
            .path("forbiddenFile", None)?
            .map(|path| lines_of(&Input::read(path.as_ref())?))
            .transpose()?;
        Ok(table([
            (
                "parameters_file",
                self.path("parameterFile", Some("parameters.txt"))?.map(Value::from),
            ),
            ("configurations_file", self.path("configurationsFile", None)?.map(Value::from)),
            (
                "forbidden",
                forbidden
                    .map(|lines| Vec::from_iter(lines.into_iter().map(|(_, line)| line)).into()),
            ),
            ("max_evaluations", or_none(evaluations)),
            ("max_reported_time", or_none(time)),
            ("compare", Some(compare.into())),
            ("evaluations", self.whole("firstTest")?.map(Value::from)),
            ("lambda", self.whole("nbConfigurations")?.map(Value::from)),
        ]))
    }

    fn is_capping(&self) -> Result<bool> {
        let usual = self.positive("maxTime")?.is_some() && self.positive("boundMax")?.is_some();
        Ok(self.number("capping")?.map_or(usual, |number| number > 0.0))
    }

    fn program(&self) -> Result<Table> {
        let (bound, timeout) = (self.positive("boundMax")?, self.positive("targetRunnerTimeout")?);
        if self.is_capping()? && bound.is_none() {
            return Err(self.fault("capping", "needs a boundMax"));
        }
        let instances = self.instances("trainInstancesDir", "trainInstancesFile")?;
        let none = || self.fault("trainInstancesDir", "give this, or trainInstancesFile");
        Ok(table([
            ("command", Some(self.command(bound.is_some())?.into())),
            ("goal", Some("minimize".into())),
            ("cwd", self.path("execDir", Some("."))?.map(Value::from)),
            ("instances", Some(instances.ok_or_else(none)?)),
            ("validation_instances", self.instances("testInstancesDir", "testInstancesFile")?),
            (
                "timeout",
                or_none(timeout.map(|seconds| Time(Duration::from_secs_f64(seconds)).to_string())),
            ),
            ("parallel", or_none(self.whole("parallel")?)),
            ("deterministic", Some(self.positive("deterministic")?.is_some().into())),
            ("capping", Some(self.is_capping()?.into())),
            ("max_bound", or_none(bound)),
            ("bound_digits", Some(self.whole("boundDigits")?.unwrap_or(0).into())),
            ("timeout_penalty", Some(self.number("boundPar")?.unwrap_or(1.0).into())),
        ]))
    }

    fn command(&self, has_a_bound: bool) -> Result<Vec<String>> {
        let runner = self.path("targetRunner", Some("target-runner"))?.unwrap_or_default();
        let line = self.text("targetCmdline").unwrap_or(USUAL_COMMAND_LINE);
        let launcher = match self.text("targetRunnerLauncher") {
            Some(name) if name.contains('/') => self.path("targetRunnerLauncher", None)?,
            name => name.map(String::from),
        };
        let words = shell_words::split(line)
            .ok()
            .filter(|_| !line.contains(['|', '&', ';', '<', '>', '$', '`']));
        let words = words.ok_or_else(|| {
            self.fault("targetCmdline", "this needs a shell, and gridrace uses none")
        })?;
        let word = |word: String| {
            let word = MARKS.iter().fold(word, |word, (theirs, ours)| word.replace(theirs, ours));
            let word = if has_a_bound { word } else { word.replace("{bound}", "") };
            Some(word.replace("{targetRunner}", &runner)).filter(|word| !word.is_empty())
        };
        let is_named = launcher.is_some() && line.contains("{targetRunner}");
        Ok(launcher
            .into_iter()
            .chain((!is_named).then(|| runner.clone()))
            .chain(words.into_iter().filter_map(word))
            .collect())
    }

    /// The whole path that a setting names, from the scenario's folder.
    fn path(&self, name: &str, usual: Option<&str>) -> Result<Option<String>> {
        let Some(written) = self.text(name).or(usual) else { return Ok(None) };
        let at_home = written
            .strip_prefix("~/")
            .zip(std::env::home_dir())
            .map(|(rest, home)| home.join(rest));
        let path = at_home.unwrap_or_else(|| {
            self.file.path.parent().map(PathBuf::from).unwrap_or_default().join(written)
        });
        let whole = path.metadata().and_then(|_| std::path::absolute(&path));
        let whole = whole.map_err(|cause| {
            self.fault(name, format!("cannot find {}: {cause}", path.display()))
        })?;
        Ok(Some(whole.to_string_lossy().into_owned()))
    }

    /// A line of the file is split into words, as a shell splits it for irace. The folder goes before the first.
    fn instances(&self, folder_name: &str, file_name: &str) -> Result<Option<Value>> {
        let (folder, file) = (self.path(folder_name, None)?, self.path(file_name, None)?);
        let (name, instances): (_, Vec<Value>) = match (file, &folder) {
            (None, None) => return Ok(None),
            (None, Some(folder)) => {
                let files =
                    files_in(folder.as_ref()).map_err(|cause| self.fault(folder_name, cause))?;
                (folder_name, files.into_iter().map(Value::from).collect())
            }
            (Some(path), _) => {
                let file = Input::read(path.as_ref())?;
                let instance = |(line, text): (usize, String)| {
                    let mut words = shell_words::split(&text)
                        .map_err(|_| file.fault_at(line, "a quote is not closed"))?;
                    if let Some((first, folder)) = words.first_mut().zip(folder.as_ref()) {
                        *first = format!("{}/{first}", folder.trim_end_matches('/'));
                    }
                    Ok(if words.len() == 1 { words.remove(0).into() } else { words.into() })
                };
                (file_name, lines_of(&file)?.into_iter().map(instance).collect::<Result<_>>()?)
            }
        };
        if instances.is_empty() {
            Err(self.fault(name, "this has no instance"))
        } else {
            Ok(Some(instances.into()))
        }
    }
}

/// Each with its number, and without its comment. Empty ones are left out.
fn lines_of(file: &Input) -> Result<Vec<(usize, String)>> {
    let lines = file
        .lines()?
        .map(|(line, text)| (line, text.split('#').next().unwrap_or_default().trim().to_owned()));
    Ok(lines.filter(|(_, text)| !text.is_empty()).collect())
}
