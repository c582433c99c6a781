//! Brings the job of a run that an earlier release stored up to date. Nothing else knows of older formats of a job.
//!
//! Jobs of format 1 had a `revision` of their methods: 1, which is also that of a job with no such key, or 2. Where a
//! default has changed since, the run's value is written in. What has no key is in [`has_old_players`].

use std::collections::BTreeSet;

use toml::{Table, Value};

pub const JOB_FORMAT: u32 = 2;
pub const REVISION: &str = "revision";
/// For a job that names it, and would start a new run.
pub const NO_REVISION: &str = "this key is gone, and each method has one version; delete the key. CHANGELOG.md lists the keys that give the defaults of revision 1";

/// The kinds with no key `random_moves`, or with another default for it.
const OWN_OPENINGS: [&str; 5] = ["train", "book", "fictitious-play", "minimax", "astar"];

/// `None` for a stored job of today's format.
pub fn revision_of(stored: &Value) -> Option<i64> {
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
    if stored.get("train").is_some_and(|train| train.get("delay").is_none()) {
        pin(&mut job, "train", "delay", 0);
        pin(&mut job, "train", "channels", 32);
    }
    let Some(revision) = revision_of(stored) else { return job.into() };
    job.insert("format".into(), JOB_FORMAT.into());
    let kind = kind_of(stored);
    if !OWN_OPENINGS.contains(&kind) && stored.get("game").is_some() {
        pin(&mut job, kind, "random_moves", 0);
    }
    if let Some(method) = stored.get("tune").and_then(|tune| tune.get("method")) {
        pin(&mut job, kind, "method", method.clone());
    }
    if kind == "book" {
        pin(&mut job, kind, "searches", 0);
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
            || ["patterns", "mixture", "knowledge"].iter().any(|key| is_positive(agent.get(*key)));
        let may_lack_rave = !is_positive(agent.get("rave")) || kind_of(stored) == "tune";
        // At most 64 nodes were merged.
        (has_priors && may_lack_rave) || is_positive(agent.get("share_depth"))
    };
    // An engine's dead stones were counted as alive.
    let is_go = stored.get("game").and_then(|game| game.get("name")?.as_str()) == Some("go");
    let had_other_methods = agents(stored).any(has_changed)
        || is_positive(stored.get("scaling").and_then(|scaling| scaling.get("share_depth")))
        || (is_go && players(stored).any(|(_, player)| player.contains_key("command")));
    // Their signatures have no part for a split tree, which was built again for each move.
    let is_split = |scheme: &Value| scheme.to_string().contains("split");
    let schemes = stored.get("scaling").and_then(|scaling| scaling.get("scheme"));
    let had_a_split_tree =
        agents(stored).filter_map(|(_, agent)| agent.get("scheme")).chain(schemes).any(is_split);
    // Their signatures do not cover the model of costs either, which has been fitted again.
    let was_charged =
        stored.get(kind_of(stored)).and_then(|own| own.get("charge_time")?.as_bool()) == Some(true);
    revision_of(stored).is_some_and(|revision| {
        (revision == 1 && had_other_methods)
            || had_a_split_tree
            || was_charged
            || drops_trees_anew(stored)
    })
}

/// Trees were dropped by the cost of both players together, and only where the seed fixed the games. Equal players
/// drop theirs where they did, and so do those that never need to.
fn drops_trees_anew(stored: &Value) -> bool {
    let size = stored
        .get("game")
        .and_then(|game| game.get("size"))
        .map(Value::to_string)
        .unwrap_or_default();
    let sides = Vec::from_iter(
        size.trim_matches('"').split('x').filter_map(|side| side.parse::<f64>().ok()),
    );
    let points = sides.first().zip(sides.last()).map_or(0.0, |(rows, columns)| rows * columns);
    let text = |player: &Table, key: &str| player.get(key).map(Value::to_string);
    // As `Agent::stride` has it, for a game of two moves a point.
    let drops = |(_, agent): (String, &Table)| {
        let playouts = agent.get("playouts").and_then(Value::as_integer).unwrap_or(0) as f64;
        let has_a_model = agent.get("model").is_some_and(|model| model.as_str() != Some("none"));
        let batch = if has_a_model { playouts } else { playouts.max(4000.0).min(16.0 * playouts) };
        let weight =
            if has_a_model || agent.get("policy") == Some(&"heavy".into()) { 12.0 } else { 1.0 };
        agent.get("reuse_tree") != Some(&false.into())
            && batch * weight * points.max(49.0).powi(2) * 2.0 * points > 1e10
    };
    let costs = players(stored).map(|(_, player)| {
        ["playouts", "policy", "leaves", "threads", "ranks"].map(|key| text(player, key))
    });
    let has_a_clock = stored.get("match").is_some_and(|own| {
        ["main_time", "byoyomi_time"].iter().any(|key| own.get(key) != Some(&"none".into()))
    });
    let are_unlike =
        BTreeSet::from_iter(costs).len() > 1 || has_a_clock || kind_of(stored) == "scaling";
    are_unlike && agents(stored).any(drops)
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_old_book_goes_on_with_games_alone() {
        let stored = toml::from_str("format = 1\nkind = 'book'\nbook.lambda = 4").unwrap();
        assert_eq!(migrated(&stored)["book"]["searches"].as_integer(), Some(0));
    }

    #[test]
    fn old_split_trees_and_charged_patterns_are_other_players() {
        for (keys, are_old) in [
            ("scaling.scheme = ['root', 'split']", true),
            ("scaling.scheme = ['root']", false),
            ("kind = 'rbgp'\nrbgp.charge_time = true", true),
            ("kind = 'ablation'\nablation.charge_time = true", true),
            ("kind = 'rbgp'\nrbgp.charge_time = false", false),
        ] {
            let job = |format| {
                toml::from_str(&format!("format = {format}\nrevision = 2\n{keys}")).unwrap()
            };
            assert_eq!(
                [1, 2].map(|format| has_old_players(&job(format))),
                [are_old, false],
                "{keys}"
            );
        }
    }
}
