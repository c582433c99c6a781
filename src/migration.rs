//! Brings the job of a run that an earlier release stored up to date. Nothing else knows of older formats of a job.
//!
//! Jobs of format 1 had a `revision` of their methods: 1, which is also that of a job with no such key, or 2. Where a
//! default has changed since, the run's value is written in. What has no key is in [`has_old_players`].

use toml::{Table, Value};

pub const JOB_FORMAT: u32 = 2;
pub const REVISION: &str = "revision";
/// For a job that names it, and would start a new run.
pub const NO_REVISION: &str = "this key is gone, and each method has one version; delete the key. CHANGELOG.md lists the keys that give the defaults of revision 1";

/// The kinds that had `random_moves` in format 1, or have no such key now.
const UNCHANGED_OPENINGS: [&str; 7] =
    ["match", "tune", "train", "book", "fictitious-play", "minimax", "astar"];

/// `None` for a stored job of today's format.
fn revision_of(stored: &Value) -> Option<i64> {
    let number = |key| stored.get(key).and_then(Value::as_integer).unwrap_or(1);
    (number("format") == 1).then(|| number(REVISION))
}

/// A stored job, in today's format.
pub fn migrated(stored: &Value) -> Value {
    like(stored, stored)
}

/// `job`, with the defaults that held when the job `stored` was.
pub fn like(stored: &Value, job: &Value) -> Value {
    let mut job = job.as_table().cloned().unwrap_or_default();
    job.remove(REVISION);
    let Some(revision) = revision_of(stored) else { return job.into() };
    job.insert("format".into(), JOB_FORMAT.into());
    let kind = kind_of(stored);
    if !UNCHANGED_OPENINGS.contains(&kind) {
        pin(&mut job, kind, "random_moves", 0);
    }
    if revision == 1 {
        for (path, _) in agents(stored) {
            pin(&mut job, &path, "prove", false);
        }
        if kind == "rbgp" {
            pin(&mut job, kind, "target_gain", "none");
            pin(&mut job, kind, "hall_of_fame_games", 0);
        } else if kind == "scaling" {
            pin(&mut job, kind, "against", vec!["fewer", "sequential"]);
        }
    }
    job.into()
}

/// Whether a stored job's players played otherwise than the same keys do now, whatever the search signature says.
pub fn has_old_players(stored: &Value) -> bool {
    let is_positive = |value: Option<&Value>| match value {
        Some(Value::Array(list)) => list.iter().any(|item| item.as_integer() != Some(0)),
        value => value.is_some_and(|value| {
            value.as_float().unwrap_or(0.0) > 0.0 || value.as_integer() > Some(0)
        }),
    };
    let has_changed = |(_, agent): (String, &Table)| {
        // Without RAVE, a prior now counts as visits.
        let gains_priors = ["rbgp", "coevolve"].contains(&kind_of(stored));
        let has_priors = gains_priors
            || is_positive(agent.get("patterns"))
            || is_positive(agent.get("knowledge"));
        let may_lack_rave = !is_positive(agent.get("rave")) || kind_of(stored) == "tune";
        // At most 64 nodes were merged.
        (has_priors && may_lack_rave) || is_positive(agent.get("share_depth"))
    };
    // An engine's dead stones were counted as alive.
    let is_go = stored.get("game").and_then(|game| game.get("name")?.as_str()) == Some("go");
    revision_of(stored) == Some(1)
        && (agents(stored).any(has_changed)
            || is_positive(stored.get("scaling").and_then(|scaling| scaling.get("share_depth")))
            || (is_go && players(stored).any(|(_, player)| player.contains_key("command"))))
}

fn kind_of(job: &Value) -> &str {
    job.get("kind").and_then(Value::as_str).unwrap_or_default()
}

/// Each with its path.
fn players(job: &Value) -> impl Iterator<Item = (String, &Table)> {
    let listed = job.get("players").and_then(Value::as_array).into_iter().flatten().enumerate();
    let named =
        ["agent", "opponent"].into_iter().filter_map(|key| Some((key.to_owned(), job.get(key)?)));
    let all = named.chain(listed.map(|(place, player)| (format!("players.{place}"), player)));
    all.filter_map(|(path, player)| Some((path, player.as_table()?)))
}

fn agents(stored: &Value) -> impl Iterator<Item = (String, &Table)> {
    players(stored).filter(|(_, player)| player.contains_key("exploration"))
}

/// Gives a key of the table at `path` a value, unless it has one.
fn pin(job: &mut Table, path: &str, key: &str, value: impl Into<Value>) {
    let table = match path.split_once('.') {
        Some((list, place)) => {
            job.get_mut(list).and_then(|list| list.get_mut(place.parse::<usize>().ok()?))
        }
        None => Some(job.entry(path).or_insert(Table::new().into())),
    };
    if let Some(Value::Table(table)) = table {
        table.entry(key).or_insert(value.into());
    }
}
