//! The agents that are built into the program. agents/ has each, with the job that made it.

use std::path::Path;

use sha2::{Digest, Sha256};

use crate::common::Result;
use crate::common::config::{Input, Reader};
use crate::engine::games::{GameName, Rules};

macro_rules! agents {
    ($($part:literal),+) => {
        include_str!(concat!("../../../agents/", $($part),+))
    };
}

struct Champion {
    name: &'static str,
    agent: &'static str,
    model: Option<&'static str>,
}

macro_rules! trained {
    ($name:literal) => {
        Champion {
            name: $name,
            agent: agents!($name, ".toml"),
            model: Some(agents!($name, ".json")),
        }
    };
}

const CHAMPIONS: [Champion; 5] = [
    trained!("nogo9-champion"),
    trained!("go9-champion"),
    trained!("hex11-champion"),
    Champion { name: "nogo9-patterns", agent: agents!("nogo9-patterns.toml"), model: None },
    Champion { name: "go9-patterns", agent: agents!("go9-patterns.toml"), model: None },
];

/// The SHA-256 of each agent file and model that a built-in name stood for in an earlier release.
const EARLIER: &[(&str, &str)] = &[
    ("nogo9-champion", "66a42ceb4374ce859f811d4b19ed7bbf227d5d6d0c86e0472aabf2b0222be56d"),
    ("go9-champion", "3c3db48ba75c4038cf6bb34dd6cabee252404cc9ee707cd424befb0078e3ef99"),
    ("go9-champion", "ded1f97bc1bedb6b71e5a798ffd8956597d3a1c54ac12a3475787a2d4397cf4c"),
    ("go9-patterns", "1cdbc667c7907e1b1301a5bd11161fd5ed7cdcc970b18995717e7cabda8f937c"),
    ("hex11-champion", "c17e3078c48299a12cdc4215f4bc04be0dc414d0fe3ae9497e00f18459ad1274"),
];

/// Has a run keep a `built_in` file as `copy`. A run or a sweep that began when its name stood for another file keeps
/// that one.
pub fn keep_built_in(job: &mut Reader, key: &str, copy: String, built_in: Input) -> Result<Input> {
    let is_an_earlier = |kept: &Input| {
        let hash = hex::encode(Sha256::digest(&kept.bytes));
        EARLIER.iter().any(|&(name, own)| built_in.path == Path::new(name) && own == hash)
    };
    let earlier = job.kept_inputs(&copy).find(is_an_earlier);
    job.keep_input(key, copy, earlier.unwrap_or(built_in))
}

/// The agent file that `name` stands for, if it is a champion's.
pub fn champion(name: &Path) -> Option<Input> {
    find(name).map(|champion| champion.input(champion.agent))
}

/// The name of the champion whose model was trained on this board, if there is one.
pub fn champion_for(rules: Rules) -> Option<&'static str> {
    find(format!("{}{}-champion", rules.game, rules.size).as_ref()).map(|champion| champion.name)
}

/// The built-in agents of a game, the strongest first. Each is for the game's usual board.
pub fn built_in_agents(game: GameName) -> Vec<&'static str> {
    let own = format!("{game}{}-", game.usual_size());
    let names =
        CHAMPIONS.iter().map(|champion| champion.name).filter(|name| name.starts_with(&own));
    names.chain(["baseline"]).collect()
}

/// The name of a built-in agent that plays `game` under any rules.
pub fn agent_with_no_model(game: GameName) -> &'static str {
    find(format!("{game}9-patterns").as_ref()).map_or("baseline", |champion| champion.name)
}

/// Whether `name` stands for a game's baseline. A file of that name, at `path`, comes first.
pub fn is_the_baseline(name: &Path, path: &Path) -> bool {
    name.as_os_str().eq_ignore_ascii_case("baseline") && !path.is_file()
}

/// The model that `name` stands for, if it is a champion's.
pub fn champions_model(name: &Path) -> Option<Input> {
    find(name).and_then(|champion| Some(champion.input(champion.model?)))
}

fn find(name: &Path) -> Option<&'static Champion> {
    CHAMPIONS.iter().find(|champion| name.as_os_str().eq_ignore_ascii_case(champion.name))
}

impl Champion {
    fn input(&self, text: &str) -> Input {
        Input { path: self.name.into(), bytes: text.as_bytes().into() }
    }
}
