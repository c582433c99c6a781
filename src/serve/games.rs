//! Finds the games of a run, and gives their moves.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::mpsc::channel;
use std::time::Duration;

use serde_json::{Value, json};

use super::query::Query;
use super::shelf::{Shelf, deadline};
use crate::common::{Error, Halt, Result};
use crate::engine::play::Games;
use crate::reports::{CountedGame, GameRecord, Kinds, gather, play_again, starts_like_this_build};

const ROWS: usize = 50;
const MOST_NAMES: usize = 200;
const LONGEST_REPLAY: Duration = Duration::from_secs(600);

pub fn list(
    shelf: &Shelf,
    Query { run, player, result, from, .. }: &Query,
) -> Result<Option<Value>> {
    let Some(loaded) = shelf.load(&shelf.find(run)?)? else { return Ok(None) };
    let counted = &loaded.games;
    let ranges =
        counted.ranges.iter().filter(|range| player.is_empty() || range.names.contains(player));
    let has_result = |game: &CountedGame| {
        let side = || ["black", "white"].iter().position(|&side| side == game.winner());
        match result.as_str() {
            "" => true,
            "forfeit" => game.is_forfeit(),
            "stored" => game.is_stored(),
            "won" => side().is_some_and(|side| game.names()[side] == player),
            "lost" => side().is_some_and(|side| game.names()[1 - side] == player),
            winner => game.winner() == winner,
        }
    };
    let mut found = ranges.flat_map(|range| counted.games_of(range, *from)).filter(has_result);
    let rows = Value::from_iter(found.by_ref().take(ROWS).map(heading));
    let latest = counted.ranges.iter().rev().take(100 * MOST_NAMES).flat_map(|range| &range.names);
    let mut players = BTreeSet::new();
    latest.for_each(|name| players.extend((players.len() < MOST_NAMES).then_some(name)));
    Ok(Some(
        json!({ "count": counted.count, "games": rows, "next": found.next().map(CountedGame::number), "players": players }),
    ))
}

fn heading(game: CountedGame) -> Value {
    let [black, white] = game.names();
    json!({
        "game": game.number(), "era": game.range.era, "series": game.range.series, "number": game.in_series,
        "black": black, "white": white, "winner": game.winner(), "is_forfeit": game.is_forfeit(), "is_stored": game.is_stored(),
    })
}

pub fn one(shelf: &Shelf, Query { run, era, series, number, .. }: &Query) -> Result<Option<Value>> {
    let run = shelf.find(run)?;
    let Some(loaded) = shelf.load(&run)? else { return Ok(None) };
    let game = loaded.games.find(*era, series, *number).ok_or_else(no_such_game)?;
    if game.is_stored() {
        let task = loaded.games.task_of(game, &run.directory)?;
        return whole(GameRecord::of(game, loaded.games.rules.as_ref(), &task.played)).map(Some);
    }
    let (key, kinds) = (json!([run.name, era, series, number]).to_string(), shelf.kinds.clone());
    let (era, series, number) = (*era, series.clone(), *number);
    // The run may have been removed, and another begun under its name.
    let stamp = loaded.games.task_of(game, &run.directory)?.played.digest.unwrap_or_default();
    shelf.replays.refresh(&key, stamp.into(), false, move || {
        replay(&run.directory, &kinds, era, &series, number)
    });
    Ok(shelf.replays.get(&key, deadline())?.map(|game| Value::clone(&game)))
}

/// It reads the log again for the game's players, which would take too much memory to keep for every game.
fn replay(directory: &Path, kinds: &Kinds, era: u64, series: &str, number: u64) -> Result<Value> {
    let has_it = |games: &Games| games.series == series && games.numbers.contains(&number);
    let (log, counted) = gather(directory, kinds, &has_it, &mut |_, _, _| {})?;
    let game = counted.find(era, series, number).ok_or_else(no_such_game)?;
    let (like, task) =
        (game.range.games.as_ref().ok_or_else(no_such_game)?, counted.task_of(game, directory)?);

    let (halt, (_ends_the_timer, ended)) = (Halt::default(), channel::<()>());
    let alarm = halt.on_drop();
    std::thread::spawn(move || (ended.recv_timeout(LONGEST_REPLAY), alarm).0);
    let cannot =
        |why: &str| Error::Input(format!("The moves of this game cannot be shown: {why}."));
    match play_again(like, &task, &starts_like_this_build(&log)?, &halt) {
        Ok(Ok(played)) => whole(GameRecord::of(game, counted.rules.as_ref(), &played)),
        Ok(Err(reason)) => Err(cannot(reason)),
        Err(_) if halt.is_raised() => Err(cannot(
            "to play it again takes over ten minutes, but `gridrace export` has no such limit",
        )),
        Err(error) => Err(error),
    }
}

fn whole(record: Option<GameRecord>) -> Result<Value> {
    let record = record.ok_or_else(no_such_game)?;
    let (name, text) = record.file()?;
    Ok(json!({
        "heading": heading(record.game), "ending": record.ending, "forfeit": record.forfeit, "file": { "name": name, "text": text },
        "moves": Vec::from_iter(record.moves.split_whitespace()), "handicap": record.rules.map(|rules| rules.handicap),
    }))
}

fn no_such_game() -> Error {
    Error::Input("this run has no such game".into())
}
