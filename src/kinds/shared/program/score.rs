//! Finds the score in what a program prints.

/// Wrappers print the largest number that they can for a failure. A sum of its cubes must still be finite.
const LARGEST: f64 = 1e90;

/// The first `N` numbers of the last line that is not blank. Or else that line, and what is wrong with it.
pub fn numbers<const N: usize>(output: &[u8]) -> Result<[f64; N], (String, &'static str)> {
    let text = String::from_utf8_lossy(output);
    let mut lines = text.trim_start_matches('\u{feff}').rsplit(['\n', '\r']).map(str::trim);
    let line = lines.find(|line| !line.is_empty()).unwrap_or_default();
    let fault = |cause| (line.to_owned(), cause);
    if line.contains('\u{1b}') {
        return Err(fault("which has a terminal's escape codes"));
    }
    let mut words =
        line.split_inclusive(|c: char| c.is_whitespace() || ",;:=()[]{}\"'".contains(c)).peekable();
    let mut found = [0.0; N];
    for (place, number) in found.iter_mut().enumerate() {
        let (word, own) =
            words.find_map(|word| Some((word, number_in(word)?))).ok_or_else(|| {
                fault(if place == 0 {
                    "which has no number"
                } else {
                    "which has no time after the score"
                })
            })?;
        let is_whole = |word: &str| {
            word.trim_start_matches(['+', '-']).bytes().all(|byte| byte.is_ascii_digit())
        };
        let goes_on =
            words.peek().is_some_and(|next| next.starts_with(|c: char| c.is_ascii_digit()));
        if goes_on && word.strip_suffix(',').is_some_and(is_whole) {
            return Err(fault(
                "where the comma may be part of a number; print decimals after a point, and a space between numbers",
            ));
        } else if !own.is_finite() {
            return Err(fault("which is no finite number"));
        }
        *number = own.clamp(-LARGEST, LARGEST);
    }
    Ok(found)
}

/// The one that a word begins with. It may go on with a unit, as `1.5s` does.
fn number_in(word: &str) -> Option<f64> {
    let word = word.replace('−', "-");
    let digits = word.trim_start_matches(['+', '-']);
    if !digits.starts_with(|c: char| c.is_ascii_digit() || c == '.') {
        let name = digits.trim_end_matches(|c: char| !c.is_alphanumeric()).to_lowercase();
        return ["nan", "na", "inf", "infinity"].contains(&&*name).then_some(f64::NAN);
    }
    // Fortran writes an exponent after a D.
    let word = word.replace("D+", "e+").replace("D-", "e-");
    (1..=word.len().min(400)).rev().find_map(|end| word.get(..end)?.parse().ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_score_is_the_first_number_of_the_last_line_that_is_not_blank() {
        for (output, score) in [
            ("1\n2.5 7\n \n", 2.5),
            ("\u{feff}-3e2\r\n", -300.0),
            ("50%\r100%\rbest x2=+.5s, in 3 steps", 0.5),
            ("information: {\"cost\": 12, \"n\": 3}", 12.0),
            ("1.5,2", 1.5),
            ("−1.0D+02", -100.0),
            ("1.7e308", LARGEST),
        ] {
            assert_eq!(numbers(output.as_bytes()), Ok([score]), "{output}");
        }
        assert_eq!(numbers(b"4 0.25"), Ok([4.0, 0.25]));
    }

    #[test]
    fn what_is_no_score_or_could_be_misread_is_a_failure() {
        for (output, cause) in [
            (" \n", "has no number"),
            ("3\ndone...", "has no number"),
            ("NaN 3", "no finite number"),
            ("cost: -inf, 3 steps", "no finite number"),
            ("1e999", "no finite number"),
            ("0,5", "the comma"),
            ("\u{1b}[32m5", "escape codes"),
        ] {
            assert!(numbers::<1>(output.as_bytes()).unwrap_err().1.contains(cause), "{output}");
        }
    }
}
