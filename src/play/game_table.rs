//! A job's `[game]` table.

use serde::{Deserialize, Serialize};

use crate::config::values::Written;
use crate::config::{Document, in_range, require, to_table};
use crate::error::Result;
use crate::games::{GameName, Ko, Rules, Size};

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct NoGoTable {
    size: Written<Size>,
    hollow: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct GoTable {
    size: Written<Size>,
    komi: f64,
    ko: Written<Ko>,
    handicap: usize,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct HexTable {
    size: Written<Size>,
    swap: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct PlainTable {
    size: Written<Size>,
}

pub fn read_rules(job: &mut Document) -> Result<Rules> {
    let Written(game) = job.value("game.name", Written(GameName::NoGo))?;
    let usual = Rules::new(game, game.usual_size());
    let size = Written(usual.size);
    let rules = match usual.game {
        GameName::NoGo => {
            let table: NoGoTable =
                job.section("game", to_table(&NoGoTable { size, hollow: false }), &["name"])?;
            Rules { size: table.size.0, hollow: table.hollow, ..usual }
        }
        GameName::Hex => {
            let table: HexTable =
                job.section("game", to_table(&HexTable { size, swap: false }), &["name"])?;
            Rules { size: table.size.0, swap: table.swap, ..usual }
        }

        GameName::Go => {
            let defaults = GoTable { size, komi: usual.komi, ko: Written(usual.ko), handicap: 0 };
            let table: GoTable = job.section("game", to_table(&defaults), &["name"])?;
            Rules {
                size: table.size.0,
                komi: table.komi,
                ko: table.ko.0,
                handicap: table.handicap,
                ..usual
            }
        }
        _ => {
            let table: PlainTable =
                job.section("game", to_table(&PlainTable { size }), &["name"])?;
            Rules { size: table.size.0, ..usual }
        }
    };
    let has_room = rules.handicap == 0 || rules.handicap_stones(rules.handicap).is_some();
    let checked = require(
        "hollow",
        !rules.hollow || rules.size == usual.size,
        "the hollow board is 9x9",
    )
    .and(require(
        "swap",
        !rules.swap || rules.size.rows() == rules.size.columns(),
        "needs a square board",
    ))
    .and(in_range("komi", rules.komi, -Rules::MAX_KOMI..=Rules::MAX_KOMI))
    .and(require(
        "handicap",
        has_room,
        "must be 0; or 2 to 4 on a square board from 7x7; or up to 9 on an odd one from 9x9",
    ));
    job.check("game", checked).map(|()| rules)
}
