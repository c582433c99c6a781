//! A job's `[game]` table.

use std::num::NonZeroU32;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::players::record_files;
use crate::common::Result;
use crate::common::config::values::{Time, Written};
use crate::common::config::{Reader, require, to_table};
use crate::engine::games::{GameName, Key, Rules, Size};
use crate::engine::play::outside::Program;
use crate::engine::play::{ExternalGame, Ruleset};

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct SizeTable {
    size: Written<Size>,
}

const EXTERNAL: &str = "external";

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct ExternalTable {
    referee: Vec<String>,
    size: Option<toml::Value>,
    timeout: Written<Time>,
}

fn is_external(job: &Reader) -> Result<bool> {
    Ok(job.get::<toml::Value>("game.name")?.is_some_and(|name| {
        name.as_str().is_some_and(|name| name.trim().eq_ignore_ascii_case(EXTERNAL))
    }))
}

/// For a job that outside engines can play by themselves.
pub fn read_ruleset(job: &mut Reader) -> Result<Ruleset> {
    if !is_external(job)? {
        return read_rules(job).map(Ruleset::Board);
    }
    job.fill_in("game.name", &EXTERNAL)?;
    let defaults = ExternalTable {
        referee: Vec::new(),
        size: None,
        timeout: Written(Time(Duration::from_secs(30))),
    };
    let ExternalTable { referee, size, timeout } =
        job.section("game", to_table(&defaults), &["name"])?;
    job.check(
        "game",
        require(
            "referee",
            !referee.is_empty(),
            "must name the program that knows the rules, as in [\"./referee.py\"]",
        ),
    )?;
    let size = size.map(|size| {
        board_size(&size).ok_or_else(|| {
            job.error("game.size", "must be a number, or rows and columns as in \"6x7\"")
        })
    });
    let referee = Program::serving_as("referee", referee, timeout.0.0);
    let referee = record_files(job, "game.referee", referee, &[])?;
    Ok(Ruleset::External(ExternalGame { referee, size: size.transpose()? }.into()))
}

/// As `boardsize` takes it, with the columns first.
fn board_size(size: &toml::Value) -> Option<String> {
    let text = size.as_str().map_or_else(|| size.to_string(), str::to_lowercase);
    let sides =
        text.rsplit('x').map(|side| Some(side.trim().parse::<NonZeroU32>().ok()?.to_string()));
    let mut sides = sides.collect::<Option<Vec<_>>>().filter(|sides| sides.len() <= 2)?;
    sides.dedup();
    Some(sides.join(" "))
}

pub fn read_rules(job: &mut Reader) -> Result<Rules> {
    if is_external(job)? {
        return Err(job.error(
            "game.name",
            "an external game is for outside engines: it can have a match, a race or a tuning job",
        ));
    }
    let Written(game) = job.value("game.name", Written(GameName::NoGo))?;
    let (mut rules, about) = (Rules::new(game, game.usual_size()), game.about());
    let mut other_keys = vec!["name"];
    for &key in about.keys {
        let path = &format!("game.{}", key.name());
        match key {
            Key::Hollow => rules.hollow = job.value(path, rules.hollow)?,
            Key::Swap => rules.swap = job.value(path, rules.swap)?,
            Key::Komi => rules.komi = job.value(path, rules.komi)?,
            Key::Ko => rules.ko = job.value(path, Written(rules.ko))?.0,
            Key::Handicap => rules.handicap = job.value(path, rules.handicap)?,
        }
        other_keys.push(key.name());
    }
    let defaults = to_table(&SizeTable { size: Written(rules.size) });
    rules.size = job.section::<SizeTable>("game", defaults, &other_keys)?.size.0;
    rules.check_size().map_err(|cause| job.error("game.size", cause))?;
    job.check("game", rules.check_keys()).map(|()| rules)
}
