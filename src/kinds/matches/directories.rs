//! Players that stand for the agents that a run or a whole sweep made, or for the models of a training run.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use toml::Table;

use crate::common::config::{Reader, settings_label};
use crate::common::{Error, Result};
use crate::reports::Source;
use crate::runner::store::{numbered_files, read_json};

const AGENT: &str = "agent.toml";

/// What is read of a run's summary.json.
#[derive(Deserialize)]
struct Outcome {
    kind: String,
    finished: bool,
}

/// Replaces each of the job's `tables` whose `agent` or `model` is a directory by one for each of those there.
pub fn expand_directories(job: &mut Reader, tables: Vec<Table>) -> Result<()> {
    let directory_at = |table: &Table, key: &str| {
        let name =
            table.get(key)?.as_str().filter(|name| !name.eq_ignore_ascii_case("baseline"))?;
        (!name.is_empty() && job.beside(name).is_dir()).then(|| name.to_owned())
    };
    let directory =
        |table: &Table| directory_at(table, "agent").or_else(|| directory_at(table, "model"));
    let directories = tables.iter().filter_map(directory).count();
    let mut players = Vec::new();
    for (index, table) in tables.into_iter().enumerate() {
        let (key, own) = match (directory_at(&table, "agent"), directory_at(&table, "model")) {
            (Some(written), _) => {
                ("agent", agents_in(&job.beside(&written), &written, &table, directories > 1))
            }
            (_, Some(written)) => {
                ("model", models_in(&job.beside(&written), &written, &table, directories > 1))
            }
            _ => ("", Ok(vec![table])),
        };
        let own = own.map_err(|cause| job.error(&format!("players.{index}.{key}"), cause))?;
        players.extend(own.into_iter().map(|table| (index, table)));
    }
    if directories > 0 { job.expand("players", players) } else { Ok(()) }
}

/// `table` for each run in `directory`, with that run's agent. A sweep's name begins its players' names if it `has_rivals`.
fn agents_in(
    directory: &Path,
    written: &str,
    table: &Table,
    has_rivals: bool,
) -> Result<Vec<Table>> {
    let (sources, waiting) = Source::all_in(directory)?;
    if waiting > 0 {
        return Err(Error::Input(format!(
            "{waiting} of the runs in {written} have not begun; finish the sweep first"
        )));
    }
    let given = table.get("name").and_then(toml::Value::as_str);
    let player = |source: &Source| {
        let (whole, part) = source.name.split_once('/').unwrap_or((&source.name, ""));
        let run = Path::new(written).join(part);
        let (kind, mut table) = (kind_of(&source.directory, &run)?, table.clone());
        let whole = given.unwrap_or(whole);
        let label = |settings: &[(String, String)]| match settings_label(&kind, settings) {
            own if own.is_empty() => whole.to_owned(),
            own if given.is_some() || has_rivals => format!("{whole}: {own}"),
            own => own,
        };
        let mut settings = source.settings();
        if let Some(seed) = source.values.get("seed") {
            table.entry("group").or_insert(label(&settings).into());
            settings.push(("seed".into(), seed.to_string()));
        }
        table.insert("name".into(), label(&settings).into());
        table.insert("agent".into(), run.join(AGENT).display().to_string().into());
        Ok(table)
    };
    sources.iter().map(player).collect()
}

/// `table` for each of the models that a training run has kept in `directory`.
fn models_in(
    directory: &Path,
    written: &str,
    table: &Table,
    has_rivals: bool,
) -> Result<Vec<Table>> {
    let files = numbered_files(directory, ".json")
        .map_err(|cause| Error::file("read", directory, cause))?;
    if files.is_empty() {
        return Err(Error::Input(format!(
            "{written} has no model such as 0008.json; name a training run's models folder, or one file"
        )));
    }
    let given = table.get("name").and_then(toml::Value::as_str).or(has_rivals.then_some(written));
    let player = |(generation, file): (u64, PathBuf)| {
        let (mut table, file) =
            (table.clone(), Path::new(written).join(file.file_name().unwrap_or_default()));
        let name = given.map(|whole| format!("{whole}: ")).unwrap_or_default();
        table.insert("name".into(), format!("{name}generation {generation}").into());
        table.insert("model".into(), file.display().to_string().into());
        table
    };
    Ok(files.into_iter().map(player).collect())
}

/// That of a run that has made its agent. One that may yet change it would make another match.
fn kind_of(directory: &Path, written: &Path) -> Result<String> {
    let outcome = read_json(&directory.join("summary.json"), "Run its job again to write it")?;
    let fault = match outcome {
        _ if !directory.join("job.toml").exists() => "is not the directory of a run or a sweep",
        Some(Outcome { kind, finished: true }) if directory.join(AGENT).exists() => {
            return Ok(kind);
        }
        Some(Outcome { finished: true, .. }) => "holds a run that makes no agent",
        _ => {
            "holds a run that is not finished; finish it, or name its agent.toml to play that as it is"
        }
    };
    Err(Error::Input(format!("{} {fault}", written.display().to_string().trim_end_matches('/'))))
}
