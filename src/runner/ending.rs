//! How a start of a run ended.

use super::stopper::{STOP, Stopper};
use crate::runner::store::FORMAT;

/// How a start of a run ended.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Ending {
    /// If false, it was stopped early, and starting it again resumes it.
    pub finished: bool,
    /// Whether `gridrace stop` ended it. No start resumes it until that is undone.
    pub stopped: bool,
    /// The text of summary.json. For a sweep, an object whose `runs` each have a `summary`.
    pub summary: String,
    /// The results in words.
    pub conclusion: String,
    /// What to know before trusting them.
    pub warnings: Vec<String>,
}

impl Ending {
    /// Of a job that worked for another, which has the results.
    pub(super) fn elsewhere(finished: bool, stopper: &Stopper) -> Self {
        let stopped = !finished && stopper.reason() == Some(STOP);
        Self {
            finished,
            stopped,
            conclusion: "the run is finished".into(),
            ..Self::before_any_run()
        }
    }

    /// Of a start that found its run stopped.
    pub(super) fn stopped() -> Self {
        Self { stopped: true, ..Self::before_any_run() }
    }

    /// Of a start that was stopped before it had opened a run.
    pub(super) fn before_any_run() -> Self {
        let summary = format!("{:#}\n", serde_json::json!({ "format": FORMAT, "finished": false }));
        Self {
            finished: false,
            stopped: false,
            summary,
            conclusion: String::new(),
            warnings: Vec::new(),
        }
    }
}
