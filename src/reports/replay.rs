//! Plays games again from their seeds, where their moves were not stored.

use std::ops::Range;

use super::counted_games::LoggedTask;
use super::parsed_log::ParsedLog;
use crate::common::{Checkpoint, Halt, Result, WorkerContext};
use crate::engine::play::{Effort, Games, Played};
use crate::runner::plays_alike;

/// For each start of a run, whether this build plays as its build did.
pub fn starts_like_this_build(log: &ParsedLog) -> Result<Vec<bool>> {
    let own = log.state.experiment.signature(&log.state.job.public_root())?;
    Ok(log.starts.iter().map(|(start, _)| plays_alike(&own, &start.signature)).collect())
}

/// A task's games played again with their moves kept, or why they cannot be.
pub fn play_again(
    like: &Games,
    LoggedTask { played: logged, start }: &LoggedTask,
    starts_alike: &[bool],
    halt: &Halt,
) -> Result<Result<Played, &'static str>> {
    const OTHER_BUILD: &str =
        "they were not stored, and were played by a build that plays differently from this one";
    if !like.is_reproducible() {
        return Ok(Err("they were not stored, and depended on timing, so they cannot be replayed"));
    }
    if start.checked_sub(1).and_then(|place| starts_alike.get(place as usize)) != Some(&true) {
        return Ok(Err(OTHER_BUILD));
    }
    let numbers = logged.first..logged.first.saturating_add(logged.results.len() as u64);
    let again = Games { store_below: u64::MAX, ..like.part(numbers.clone()) };
    // A range has only its own openings, and a task may reach past it.
    let pairs = |numbers: &Range<u64>| numbers.start / 2..numbers.end.div_ceil(2);
    let (known, wanted) = (pairs(&like.numbers), pairs(&numbers));
    if !like.openings.is_empty() && (wanted.start < known.start || wanted.end > known.end) {
        return Ok(Err("they were not stored, and the openings of their task are not all known"));
    }
    let again =
        again.play(&WorkerContext::new(None, 1, 1, halt.clone()), &mut Checkpoint::none())?;
    halt.check()?;
    Ok(again
        .filter(|again| is_as_logged(again, logged))
        .ok_or("they were not stored, and when they are played again they differ from the log"))
}

/// Whether a task that was played again agrees with all that the seed fixes in its line of the log.
fn is_as_logged(again: &Played, logged: &Played) -> bool {
    let work = |played: &Played| {
        played.effort.map(|Effort { searches, playouts, .. }| (searches, playouts))
    };
    (&again.series, again.first, &again.results) == (&logged.series, logged.first, &logged.results)
        && again.moves.starts_with(&logged.moves)
        && again.endings.starts_with(&logged.endings)
        && logged.digest.map_or(work(again) == work(logged), |digest| again.digest == Some(digest))
}
