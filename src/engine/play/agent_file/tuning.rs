//! The keys of an agent that a tuner may change.

use toml::Value;

use super::AgentFile;
use crate::common::config::{Fault, entry, to_table};

impl AgentFile {
    /// The value at a dotted key that can be tuned. Some can only be a choice among values.
    pub fn setting(&self, key: &str, is_a_choice: bool) -> Result<Value, String> {
        const CHOICES: [&str; 4] = ["policy", "prove", "reuse_tree", "leaves"];
        const NUMBERS: [&str; 10] = [
            "exploration",
            "cpuct",
            "mixing",
            "rave",
            "rave_prior",
            "knowledge",
            "resign_below",
            "expand_after",
            "virtual_loss",
            "playouts",
        ];
        let is_a_setting = NUMBERS.contains(&key) || key.starts_with("patterns.");
        match entry(&mut to_table(self).into(), key) {
            Ok(number @ (Value::Float(_) | Value::Integer(_))) if is_a_setting => {
                Ok(number.clone())
            }
            Ok(value) if is_a_choice && CHOICES.contains(&key) => Ok(value.clone()),
            _ => Err(format!(
                "the agent has no number `{key}`; the choices are {}, or a pattern's, as in patterns.0.weight; or with `values`, {}",
                NUMBERS.join(", "),
                CHOICES.join(", ")
            )),
        }
    }

    /// The same agent with another value for a [`setting`](Self::setting).
    pub fn with(&self, key: &str, value: &Value) -> Result<Self, Fault> {
        let mut root = to_table(self).into();
        *entry(&mut root, key).map_err(|cause| (key.to_owned(), cause))? = value.clone();
        let changed: Self =
            root.try_into().map_err(|_| (key.to_owned(), format!("cannot be {value}")))?;
        Ok(Self {
            book: self.book.clone(),
            model: self.model.clone(),
            is_current: self.is_current,
            ..changed
        })
    }
}
