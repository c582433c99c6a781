//! TOML tables, addressed by dotted paths in which a number indexes a list.

use serde::Serialize;
use std::collections::BTreeSet;
use std::fmt::{self, Display};

use toml::{Table, Value};
use toml_parser::lexer::TokenKind;

/// Where `text` is too large or too deep to parse, and why. It builds nothing.
pub fn past_limit(text: &str) -> Option<(usize, String)> {
    // Each can take a kilobyte once parsed. A run's job.toml of patterns reaches 8 MB first.
    const MAX_ITEMS: usize = 600_000;
    // The parser's own limit is higher, and each level may have a dotted key of that many parts.
    const MAX_DEPTH: i32 = 10;
    let (mut items, mut depth) = (0, 0);
    toml_parser::Source::new(text).lex().find_map(|token| {
        match token.kind() {
            TokenKind::Comma | TokenKind::Dot | TokenKind::Equals => items += 1,
            TokenKind::LeftSquareBracket => (items, depth) = (items + 1, depth + 1),
            TokenKind::LeftCurlyBracket => depth += 1,
            TokenKind::RightSquareBracket | TokenKind::RightCurlyBracket => depth -= 1,
            _ => {}
        }
        let cause = match (items > MAX_ITEMS, depth > MAX_DEPTH) {
            (true, _) => format!("the limit is {MAX_ITEMS} keys and list items"),
            (_, true) => format!("the limit is {MAX_DEPTH} levels of brackets"),
            _ => return None,
        };
        Some((token.span().start(), cause))
    })
}

const ENVIRONMENT: &str = "env";
/// The tables whose keys are the user's own names: of variables, and of tuned parameters.
const TABLES_OF_NAMES: [&str; 2] = [ENVIRONMENT, "start"];
const HIDDEN: &str = "(hidden)";

pub fn to_table(settings: &impl Serialize) -> Table {
    Table::try_from(settings).expect("settings are plain tables")
}

pub fn segments(path: &str) -> impl Iterator<Item = &str> + Clone {
    path.split(['.', '[', ']']).map(str::trim).filter(|segment| !segment.is_empty())
}

pub fn join(path: &str, key: &str) -> String {
    segments(path).chain(segments(key)).collect::<Vec<_>>().join(".")
}

pub fn get<'a>(root: &'a Value, path: &str) -> Option<&'a Value> {
    segments(path).try_fold(root, |value, segment| match value {
        Value::Array(list) => list.get(segment.parse::<usize>().ok()?),
        _ => value.get(segment),
    })
}

/// The value at `path`, made as an empty table if it is absent.
pub fn entry<'a>(root: &'a mut Value, path: &str) -> Result<&'a mut Value, String> {
    segments(path).try_fold(root, |value, segment| match value {
        Value::Table(table) => Ok(table.entry(segment).or_insert_with(|| Table::new().into())),
        Value::Array(list) => {
            let len = list.len();
            let item = segment.parse::<usize>().ok().and_then(|index| list.get_mut(index));
            item.ok_or_else(|| {
                format!("`{segment}` is not an index in a list of {len}; they count from 0")
            })
        }
        _ => Err(format!("`{segment}` cannot be set inside a single value")),
    })
}

/// Lays `upper` over `lower`. Tables merge, lists do not, and the keys keep the order of `lower`.
pub fn overlay(lower: &mut Table, upper: Table) {
    for (key, value) in upper {
        match (lower.get_mut(&key), value) {
            (Some(Value::Table(lower)), Value::Table(upper)) => overlay(lower, upper),
            (_, value) => drop(lower.insert(key, value)),
        }
    }
}

/// Keys do not depend on letter case, or on `-` for `_`. The user's own names do.
pub fn plain_key(key: &str) -> String {
    let mut is_a_name = false;
    let plain = |part: &str| {
        let part = if is_a_name { part.to_owned() } else { part.to_lowercase().replace('-', "_") };
        is_a_name |= TABLES_OF_NAMES.contains(&part.trim());
        part
    };
    key.split('.').map(plain).collect::<Vec<_>>().join(".")
}

/// Makes every key plain. Fails with the path of a key that is then there twice.
pub fn with_plain_keys(value: Value, path: &str) -> Result<Value, String> {
    // Paths are joined only on failure, since a long key may hold a long list.
    let made_plain = match value {
        Value::Table(table) => {
            let add = |mut plain: Table, (key, value): (String, Value)| {
                let parent = path.rsplit('.').next().unwrap_or_default();
                let key = if TABLES_OF_NAMES.contains(&parent) { key } else { plain_key(&key) };
                let value = with_plain_keys(value, &key)?;
                plain.insert(key.clone(), value).map_or(Ok(plain), |_| Err(key))
            };
            table.into_iter().try_fold(Table::new(), add).map(Value::Table)
        }
        Value::Array(list) => {
            let items = list.into_iter().enumerate();
            let items = items.map(|(index, item)| with_plain_keys(item, &index.to_string()));
            items.collect::<Result<_, _>>().map(Value::Array)
        }
        single => Ok(single),
    };
    made_plain.map_err(|inner| join(path, &inner))
}

/// Takes away the value at `path`, if a table holds it.
pub fn remove(root: &mut Value, path: &str) {
    let (parent, key) = path.rsplit_once('.').unwrap_or(("", path));
    if get(root, path).is_some()
        && let Ok(Value::Table(parent)) = entry(root, parent)
    {
        parent.remove(key);
    }
}

/// Adds the path of each value below `path`. A list is one value, but for a list of tables at the top.
pub fn add_paths(value: &Value, path: &str, paths: &mut BTreeSet<String>) {
    match value {
        Value::Table(table) => {
            table.iter().for_each(|(key, inner)| add_paths(inner, &join(path, key), paths))
        }
        Value::Array(list) if !path.contains('.') => list
            .iter()
            .zip(0..)
            .for_each(|(inner, index)| add_paths(inner, &format!("{path}.{index}"), paths)),
        _ => drop(paths.insert(path.into())),
    }
}

/// Replaces the values of every `env` table, which may be secrets.
pub fn hide_env(value: &mut Value) {
    match value {
        Value::Array(list) => list.iter_mut().for_each(hide_env),
        Value::Table(table) => {
            table.iter_mut().for_each(|(_, inner)| hide_env(inner));
            let variables = table.get_mut(ENVIRONMENT).and_then(Value::as_table_mut);
            variables.into_iter().flatten().for_each(|(_, value)| *value = HIDDEN.into());
        }
        _ => {}
    }
}

/// A path at which two documents differ.
pub struct Difference {
    pub path: String,
    pub old: Option<Value>,
    pub new: Option<Value>,
}

impl Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if segments(&self.path).any(|key| key == ENVIRONMENT) {
            return write!(f, "{} has changed", self.path);
        }
        let [old, new] = [self.old.clone(), self.new.clone()].map(|value| {
            value.map_or("nothing".to_owned(), |mut value| {
                hide_env(&mut value);
                value.to_string().replace('\n', "/")
            })
        });
        write!(f, "{}: was {old}, is now {new}", self.path)
    }
}

pub fn differences(path: &str, old: Option<&Value>, new: Option<&Value>) -> Vec<Difference> {
    match (old, new) {
        _ if old == new => Vec::new(),
        (Some(Value::Table(old)), Some(Value::Table(new))) => {
            let keys = old.keys().chain(new.keys().filter(|key| !old.contains_key(*key)));
            keys.flat_map(|key| differences(&join(path, key), old.get(key), new.get(key))).collect()
        }
        (Some(Value::Array(old)), Some(Value::Array(new)))
            if old.iter().chain(new).all(Value::is_table) =>
        {
            (0..old.len().max(new.len()))
                .flat_map(|i| differences(&format!("{path}.{i}"), old.get(i), new.get(i)))
                .collect()
        }
        _ => vec![Difference { path: path.into(), old: old.cloned(), new: new.cloned() }],
    }
}
