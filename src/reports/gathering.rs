//! Reads a run's log once, for its timeline and for the games that count.

use std::path::Path;

use super::analysable::{Analysable, Kinds};
use super::counted_games::{CountedGames, LoggedTask};
use super::parsed_log::ParsedLog;
use crate::common::{Error, Result};
use crate::engine::play::Games;
use crate::runner::store::Line;
use crate::runner::{RUNNER_EVENTS, RunState};

/// Says of some games that count whether they may have to be played again.
pub type Keeps<'a> = &'a dyn Fn(&Games) -> bool;

/// Takes each result of games, with its era and those of its games that had a result already.
pub type TakesTask<'a> = &'a mut dyn FnMut(LoggedTask, u64, Vec<u64>);

pub fn gather(
    directory: &Path,
    kinds: &Kinds,
    keeps: Keeps,
    each: TakesTask,
) -> Result<(ParsedLog, CountedGames)> {
    let (mut games, mut era) = (CountedGames::default(), 0);
    // With no line, the log has ended.
    let mut take = |line: Option<&Line>, state: &RunState<dyn Analysable>| {
        let start = state.history.starts;
        if state.history.latest.has_new_players {
            era = start;
        }
        match line {
            // Other results are not games. The experiment finds any damage.
            Some(line) if line.event == "result" => {
                if let Ok(task) = line.parse().map(|played| LoggedTask { played, start }) {
                    let repeated = games.record(era, &task, line.after);
                    each(task, era, repeated);
                }
            }
            Some(line) if RUNNER_EVENTS.contains(&line.event) => {}
            decision => {
                for range in state.experiment.games_counted(decision)? {
                    let is_kept = keeps(&range.games);
                    games.add(era, range, is_kept);
                }
            }
        }
        Ok(())
    };
    let log = ParsedLog::read(directory, kinds, |line, state| take(Some(line), state))?;
    take(None, &log.state).map_err(Error::Failed)?;
    Ok((log, games))
}
