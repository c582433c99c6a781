//! The list of runs, and each one's state and report.

use std::time::Instant;

use serde_json::{Value, json};

use super::http::Reply;
use super::query::Query;
use super::shelf::{Shelf, Shelved, deadline};
use crate::common::{Error, Result, printable};
use crate::runner::RunStatus;

pub fn list(shelf: &Shelf) -> Result<Value> {
    let (deadline, all) = (deadline(), shelf.list()?);
    all.iter().flat_map(Shelved::runs).for_each(|run| shelf.refresh_status(run));
    let folders = Vec::from_iter(shelf.folders.iter().map(|folder| folder.display().to_string()));
    Ok(
        json!({ "folders": folders, "runs": Value::from_iter(all.iter().map(|run| row(shelf, run, deadline))) }),
    )
}

/// Its row of the list, with its jobs too.
pub fn one(shelf: &Shelf, query: &Query) -> Result<Value> {
    let (run, deadline) = (shelf.find(&query.run)?, deadline());
    run.runs().iter().for_each(|run| shelf.refresh_status(run));
    let mut row = row(shelf, &run, deadline);
    if let Ok(Some(status)) = shelf.status(&run, deadline) {
        (row["connected"], row["ranks"]) = (json!(status.jobs.connected), json!(status.ranks));
    }
    Ok(row)
}

fn row(shelf: &Shelf, run: &Shelved, deadline: Instant) -> Value {
    let mut fields = match (&run.sweep, shelf.status(run, deadline)) {
        (Some((runs, planned)), _) => {
            json!({ "planned": planned, "runs": Value::from_iter(runs.iter().map(|run| row(shelf, run, deadline))) })
        }
        (_, Ok(Some(status))) => status_fields(&status),
        (_, Ok(None)) => json!({ "state": "reading" }),
        (_, Err(error)) => json!({ "state": "damaged", "error": printable(&error.to_string()) }),
    };
    fields["name"] = run.name.as_str().into();
    fields
}

fn status_fields(run: &RunStatus) -> Value {
    json!({
        "kind": run.kind, "state": run.state, "stop_requested": run.stop_requested, "progress": run.progress, "unit": run.unit.many,
        "count": run.games, "most": run.most_games, "rate": run.games_per_second, "seconds_left": run.seconds_left,
        "core_hours": run.core_hours, "jobs": run.jobs.connected.len(), "warnings": run.warnings,
    })
}

/// Its HTML is left out if the page has this version.
pub fn report(shelf: &Shelf, query: &Query) -> Result<Option<Value>> {
    Ok(shelf.load(&shelf.find(&query.run)?)?.map(|loaded| {
        let html = (loaded.version != query.version).then(|| printable(&loaded.report.body.0));
        json!({ "version": loaded.version, "age": loaded.made.elapsed().as_secs(), "html": html })
    }))
}

/// One that the report links to. It is made in memory, and none is read from the disk.
pub fn file(shelf: &Shelf, query: &Query) -> Result<Reply> {
    let loaded = shelf.load(&shelf.find(&query.run)?)?;
    let mut files = loaded.iter().flat_map(|loaded| &loaded.report.files);
    let file =
        files.find(|(name, _)| *name == query.file).map(|(_, bytes)| Reply::file(bytes.clone()));
    file.ok_or_else(|| Error::Input("the report has no such file; open it again".into()))
}
