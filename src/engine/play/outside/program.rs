//! How to run an outside engine.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::common::Shared;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Program {
    /// Its player's name, so that two players never share a process.
    pub name: String,
    pub is_a_player: bool,
    /// Whether it is started for each score that it prints, and speaks no GTP.
    pub runs_once: bool,
    pub command: Vec<String>,
    /// GTP commands, sent after each start.
    pub setup: Vec<String>,
    pub env: BTreeMap<String, String>,
    pub cwd: Option<PathBuf>,
    /// The longest that a command may take, where no clock applies.
    pub timeout: Duration,
    /// The cores that it uses.
    pub threads: usize,
    /// Where its settings are being tried, the same with the starting ones. If only that can start,
    /// this one loses the game, and the run goes on.
    pub starting: Option<Box<Program>>,

    pub variant: Option<Variant>,
    /// The SHA-256 that its files had when its run began. files.rs names them.
    pub files: BTreeMap<String, String>,
}

/// A text that each process of an engine gets in a file of its own.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Variant {
    pub text: Shared<String>,
    /// The end of the file's name, with its dot.
    pub suffix: String,
}

impl Variant {
    /// What stands for that file's path.
    pub const MARK: &str = "{variant}";
    pub const MOST_BYTES: usize = 256 << 10;
}

impl Program {
    /// One that is no player, such as the `referee`.
    pub fn serving_as(role: &str, command: Vec<String>, timeout: Duration) -> Self {
        let (name, (setup, env, cwd, starting, variant, files)) =
            (format!("the {role}"), Default::default());
        Self {
            name,
            is_a_player: false,
            runs_once: false,
            command,
            setup,
            env,
            cwd,
            timeout,
            threads: 1,
            starting,

            variant,
            files,
        }
    }

    /// For a message.
    pub fn title(&self) -> String {
        if self.is_a_player { format!("player `{}`", self.name) } else { self.name.clone() }
    }

    pub fn mentions(&self, mark: &str) -> bool {
        self.command
            .iter()
            .chain(&self.setup)
            .chain(self.env.values())
            .any(|text| text.contains(mark))
    }

    /// With the path of its variant's file in place of the mark, if it has one.
    pub(super) fn with_path_of(&self, variant: Option<&Path>) -> Self {
        let mut own = self.clone();
        if let Some(path) = variant {
            for text in own.command.iter_mut().chain(&mut own.setup).chain(own.env.values_mut()) {
                *text = text.replace(Variant::MARK, &path.to_string_lossy());
            }
        }
        own
    }

    /// `text` with `$NAME` for each value of its `env`, which may be a secret. A shorter value would match by chance.
    pub fn hide_env(&self, text: String) -> String {
        const SHORTEST_SECRET: usize = 6;
        let secrets = self.env.iter().filter(|(_, value)| value.len() >= SHORTEST_SECRET);
        secrets.fold(text, |text, (name, value)| text.replace(value, &format!("${name}")))
    }
}
