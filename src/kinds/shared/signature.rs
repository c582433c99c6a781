//! A job's search signature. It leaves out what the job cannot use, so that a change to models, say, does not
//! give new players to a run that has none.

use toml::Value;

use crate::common::Result;
use crate::engine::games::GameName;
use crate::engine::play::{BIAS_PART, MODEL_PART, SPLIT_PART, signature};

/// `job` has all its defaults filled in.
pub fn signature_of(game: GameName, job: &Value) -> Result<String> {
    let has_a_model = has("", job, &|key, value| {
        value.as_str().is_some_and(|text| {
            (key, text) == ("kind", "train") || (key == "model" && text != "none")
        })
    });
    let is_the_word =
        |value: &Value, word| value.as_str().is_some_and(|text| text.eq_ignore_ascii_case(word));
    let is_split = has("", job, &|_, value| is_the_word(value, "split"));
    let has_a_bias = has("", job, &|key, value| match key {
        "bias" => value.as_float().or(value.as_integer().map(|bias| bias as f64)) > Some(0.0),
        "charge_time" => value.as_bool() == Some(true),
        _ => is_the_word(value, "mine") || is_the_word(value, "bias"),
    });
    let whole = signature(game)?;
    let parts = whole.split('-').enumerate().map(|(place, part)| match place {
        MODEL_PART if !has_a_model => "",
        SPLIT_PART if !is_split => "",
        BIAS_PART if !has_a_bias => "",
        _ => part,
    });
    Ok(Vec::from_iter(parts).join("-").trim_end_matches('-').into())
}

/// Whether anything in the value of `key`, at any depth, passes a test that also sees its own key.
fn has(key: &str, value: &Value, test: &dyn Fn(&str, &Value) -> bool) -> bool {
    match value {
        Value::Array(items) => items.iter().any(|item| has(key, item, test)),
        Value::Table(table) => table.iter().any(|(key, value)| has(key, value, test)),
        _ => test(key, value),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_job_with_a_model_a_split_tree_or_a_bias_has_that_part() {
        for (job, parts) in [
            ("players = [{ model = 'none', scheme = 'tree', bias = 0.0 }]", &[true, true][..]),
            ("players = [{ model = 'none' }, { model = 'inputs/a.json' }]", &[true, true, true]),
            ("agent.bias = 0.3", &[true, true, false, false, true]),
            ("rbgp.charge_time = true", &[true, true, false, false, true]),
            ("kind = 'train'", &[true, true, true]),
            ("scaling.scheme = ['root', 'split']", &[true, true, false, true]),
        ] {
            let signature = signature_of(GameName::Hex, &toml::from_str(job).unwrap()).unwrap();
            assert_eq!(Vec::from_iter(signature.split('-').map(|part| !part.is_empty())), parts);
        }
    }
}
