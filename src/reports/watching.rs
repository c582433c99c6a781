//! How long the runs of a live report have left.

use std::path::PathBuf;
use std::time::Duration;

use super::analysable::Kinds;
use super::pages::Live;
use crate::common::Result;
use crate::runner::{RunStatus, Status};

pub fn live_state(directories: &[PathBuf], kinds: &Kinds, period: Duration) -> Result<Live> {
    let mut runs = Vec::new();
    for directory in directories {
        match Status::of(directory, &kinds.entries)? {
            Status::Run(run) => runs.push(*run),
            Status::Sweep(own, _) => runs.extend(own.into_iter().map(|(_, run)| run)),
        }
    }
    runs.retain(|run| !run.finished);
    Ok(Live {
        is_running: runs.iter().any(|run| run.alive),
        seconds_left: seconds_left(&runs),
        period,
    })
}

/// The runs that are not running are taken to be as long as those that are, and to take their places.
fn seconds_left(unfinished: &[RunStatus]) -> Option<f64> {
    let (running, others): (Vec<_>, Vec<_>) = unfinished.iter().partition(|run| run.alive);
    let left: Vec<f64> = running.iter().map(|run| run.seconds_left).collect::<Option<_>>()?;
    let (places, work) = (running.len() as f64, left.iter().sum::<f64>());
    let whole_run = (work + running.iter().map(|run| run.seconds).sum::<f64>()) / places;
    let more: f64 = others.iter().map(|run| (whole_run - run.seconds).max(0.0)).sum();
    Some(left.into_iter().reduce(f64::max)?.max((work + more) / places))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn waiting_runs_add_their_share_to_the_time_left() {
        let running = |left| RunStatus {
            alive: true,
            seconds: 60.0,
            seconds_left: left,
            ..RunStatus::default()
        };
        let mut runs = vec![running(Some(10.0)), running(Some(70.0))];
        assert_eq!(seconds_left(&runs), Some(70.0));
        runs.extend([RunStatus::default(), RunStatus { seconds: 40.0, ..RunStatus::default() }]);
        assert_eq!(seconds_left(&runs), Some((80.0 + 100.0 + 60.0) / 2.0));
        assert_eq!([seconds_left(&runs[2..]), seconds_left(&[running(None)])], [None; 2]);
    }
}
