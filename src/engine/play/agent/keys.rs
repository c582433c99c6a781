//! An agent as a flat table of keys, as files have it and as a tuner changes it.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use toml::{Table, Value};

use super::Agent;
use crate::common::Result;
use crate::common::config::values::{Time, Written};
use crate::common::config::{Fault, Reader, entry, to_table};
use crate::engine::games::GameName;
use crate::engine::patterns::Pattern;
use crate::engine::play::mixture::Member;
use crate::engine::search::mcts::{Budget, Period, Scheme, Settings, Spread};

pub const FORMAT: u32 = 1;
/// The keys that name other files.
pub const FILES: [&str; 2] = ["book", "model"];
/// An agent has one of these.
pub const BUDGETS: [&str; 2] = ["playouts", "time"];

/// The keys that are in no group.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Others {
    playouts: Option<u32>,
    time: Option<Written<Time>>,
    patterns: Vec<Pattern>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    mixture: Vec<Member>,
}

impl Agent {
    fn others(&self) -> Others {
        let time =
            if let Budget::Time(time) = self.budget { Some(Written(Time(time))) } else { None };
        Others {
            playouts: self.playouts(),
            time,
            patterns: self.patterns.clone(),
            mixture: self.mixture.clone(),
        }
    }

    fn with_others(
        self,
        Others { playouts, time, patterns, mixture }: Others,
    ) -> Result<Self, Fault> {
        let budget = match (playouts, time) {
            (Some(playouts), None) => Budget::Playouts(playouts),
            (None, Some(Written(Time(time)))) => Budget::Time(time),
            _ => return Err(("time".into(), "give `playouts` or `time`, not both".into())),
        };
        Ok(Self { budget, patterns, mixture, ..self })
    }

    /// All that it has, but for its files.
    pub(crate) fn keys(&self) -> Table {
        let (mut keys, mut others) = (Table::new(), to_table(&self.others()));
        others.retain(|key, value| {
            !BUDGETS.contains(&key) || keys.insert(key.into(), value.clone()).is_some()
        });
        keys.extend(
            to_table(&self.settings).into_iter().chain(to_table(&self.spread)).chain(others),
        );
        let unused: &[&str] = if self.model.is_some() { &["bias"] } else { &["cpuct", "mixing"] };
        keys.retain(|key, _| !unused.contains(&key));
        keys
    }

    /// The text of an agent file.
    pub(crate) fn text(&self, game: GameName) -> String {
        let mut table = Table::from_iter([
            ("format".into(), FORMAT.into()),
            ("game".into(), game.to_string().into()),
        ]);
        let files = FILES.iter().zip(&self.files).filter(|(_, name)| !name.is_empty());
        table.extend(files.map(|(&key, name)| (key.into(), name.as_str().into())));
        table.extend(
            self.keys().into_iter().filter(|(key, _)| !Spread::KEYS.contains(&key.as_str())),
        );
        let patterns =
            table.get_mut("patterns").and_then(Value::as_array_mut).into_iter().flatten();
        for pattern in patterns.filter_map(Value::as_table_mut) {
            pattern.retain(|key, value| key != "playout" || value.as_integer() != Some(0));
        }
        table.to_string()
    }

    /// This agent, under the keys that the table at `path` gives. The caller reads that table's `other_keys`.
    pub(super) fn overlaid(
        self,
        job: &mut Reader,
        path: &str,
        other_keys: &[&str],
        game: GameName,
    ) -> Result<Self> {
        let key = |name: &str| format!("{path}.{name}").trim_start_matches('.').to_owned();
        let has_period = job.get::<Value>(&key("merge_period"))?.is_some();
        job.keep_the_latest_of(&BUDGETS.map(key));
        let mut others = to_table(&self.others());
        for name in BUDGETS {
            if job.get::<Value>(&key(name))?.is_some() {
                others.retain(|other, _| !BUDGETS.contains(&other));
            }
        }
        let own = ["playouts", "time", "patterns", "mixture"];
        let others =
            job.section(path, others, &[other_keys, Settings::KEYS, Spread::KEYS].concat())?;
        let settings = job.section(
            path,
            to_table(&self.settings),
            &[other_keys, &own, Spread::KEYS].concat(),
        )?;
        let spread = job.section(
            path,
            to_table(&self.spread),
            &[other_keys, &own, Settings::KEYS].concat(),
        )?;
        let mut agent = Self { settings, spread, ..self }
            .with_others(others)
            .map_err(|fault| job.fault(path, fault))?;
        if agent.spread.emulate && agent.spread.scheme == Scheme::Split && !has_period {
            let each =
                agent.playouts().unwrap_or(1) / agent.spread.threads.unwrap_or(1).max(1) as u32;
            agent.spread.merge_period = Some(Written(Period::usual_for(each)));
            job.fill_in(&key("merge_period"), &agent.spread.merge_period)?;
        }
        job.check(path, agent.check(game)).map(|()| agent)
    }

    /// The value at a dotted key that can be tuned. What is no number can only be a choice among values.
    pub(crate) fn setting(&self, key: &str, is_a_choice: bool) -> Result<Value, String> {
        let mut keys = self.keys();
        keys.retain(|key, _| {
            Settings::KEYS.contains(&key) || ["playouts", "patterns"].contains(&key)
        });
        let is_a_number = |value: &Value| value.is_float() || value.is_integer();
        match entry(&mut keys.clone().into(), key) {
            Ok(value)
                if is_a_number(value)
                    || (is_a_choice && Settings::KEYS.contains(&key) && !value.is_table()) =>
            {
                Ok(value.clone())
            }
            _ => {
                let [numbers, choices] = [true, false].map(|wanted| {
                    let fit = keys
                        .iter()
                        .filter(|(_, value)| is_a_number(value) == wanted && !value.is_array());
                    Vec::from_iter(fit.map(|(key, _)| key.as_str())).join(", ")
                });
                Err(format!(
                    "the agent has no number `{key}`; the choices are {numbers}, or a pattern's, as in patterns.0.weight; or with `values`, {choices}"
                ))
            }
        }
    }

    /// The same agent with another value at a dotted key.
    pub(crate) fn with(&self, key: &str, value: &Value) -> Result<Self, Fault> {
        fn changed<T: Serialize + DeserializeOwned>(
            group: &T,
            key: &str,
            value: &Value,
        ) -> Result<T, Fault> {
            let mut root = to_table(group).into();
            *entry(&mut root, key).map_err(|cause| (key.to_owned(), cause))? = value.clone();
            root.try_into().map_err(|_| (key.to_owned(), format!("cannot be {value}")))
        }
        if Settings::KEYS.contains(&key) {
            Ok(Self { settings: changed(&self.settings, key, value)?, ..self.clone() })
        } else if Spread::KEYS.contains(&key) {
            Ok(Self { spread: changed(&self.spread, key, value)?, ..self.clone() })
        } else {
            self.clone().with_others(changed(&self.others(), key, value)?)
        }
    }
}
