//! A job's search signature. It leaves out what the job cannot use, so that a change to models, say, does not
//! give new players to a run that has none.

use toml::Value;

use crate::common::Result;
use crate::engine::games::GameName;
use crate::engine::play::{MODEL_PART, SPLIT_PART, signature};

/// `job` has all its defaults filled in.
pub fn signature_of(game: GameName, job: &Value) -> Result<String> {
    let has_a_model = has_text("", job, &|key, text| {
        (key, text) == ("kind", "train") || (key == "model" && text != "none")
    });
    let is_split = has_text("", job, &|_, text| text.eq_ignore_ascii_case("split"));
    let whole = signature(game)?;
    let parts = whole.split('-').enumerate().map(|(place, part)| match place {
        MODEL_PART if !has_a_model => "",
        SPLIT_PART if !is_split => "",
        _ => part,
    });
    Ok(Vec::from_iter(parts).join("-").trim_end_matches('-').into())
}

/// Whether any text in the value of `key`, at any depth, passes a test that also sees its own key.
fn has_text(key: &str, value: &Value, test: &dyn Fn(&str, &str) -> bool) -> bool {
    match value {
        Value::String(text) => test(key, text),
        Value::Array(items) => items.iter().any(|item| has_text(key, item, test)),
        Value::Table(table) => table.iter().any(|(key, value)| has_text(key, value, test)),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_job_with_a_model_or_a_split_tree_has_that_part() {
        for (job, parts) in [
            ("players = [{ model = 'none', scheme = 'tree' }]", &[true, true][..]),
            ("players = [{ model = 'none' }, { model = 'inputs/a.json' }]", &[true, true, true]),
            ("kind = 'train'", &[true, true, true]),
            ("scaling.scheme = ['root', 'split']", &[true, true, false, true]),
        ] {
            let signature = signature_of(GameName::Hex, &toml::from_str(job).unwrap()).unwrap();
            assert_eq!(Vec::from_iter(signature.split('-').map(|part| !part.is_empty())), parts);
        }
    }
}
