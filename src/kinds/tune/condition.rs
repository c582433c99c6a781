//! Conditions on parameters, and the ends of their ranges, in the part of R's syntax that irace's files use.
//!
//! As in R, a number that is compared with a text is compared as text. A parameter that is not active is NA.

use std::cmp::Ordering;

const MOST_TOKENS: usize = 2000;
const MOST_NESTING: usize = 50;
/// From the loosest binding to the tightest.
const OPERATORS: [&[&str]; 7] = [
    &["||", "|"],
    &["&&", "&"],
    &["!"],
    &["==", "!=", "<=", ">=", "<", ">"],
    &["+", "-"],
    &["*", "/"],
    &["%in%", "%%"],
];
/// Each with the most arguments that it takes.
const FUNCTIONS: [(&str, usize); 9] = [
    ("c", MOST_TOKENS),
    ("is.na", 1),
    ("as.numeric", 1),
    ("min", MOST_TOKENS),
    ("max", MOST_TOKENS),
    ("round", 2),
    ("floor", 1),
    ("ceiling", 1),
    ("trunc", 1),
];

#[derive(Clone, Debug, PartialEq)]
pub enum Datum {
    Missing,
    Truth(bool),
    Whole(i64),
    Number(f64),
    Text(String),
}

#[derive(Clone, Debug)]
pub enum Condition {
    Constant(Datum),
    /// By its place.
    Parameter(usize),
    /// An operator or a function, and its arguments.
    Call(&'static str, Vec<Condition>),
}

impl Condition {
    /// `names` are those of the parameters.
    pub fn parse(text: &str, names: &[&str]) -> Result<Self, String> {
        let tokens = tokens(text)?;
        let mut parser = Parser { tokens: &tokens, names };
        let condition = parser.operation(0, 0)?;
        parser
            .tokens
            .first()
            .map_or(Ok(condition), |token| Err(format!("`{token}` was not expected there")))
    }

    /// The two ends of a range, with a comma between them. Each may be in quotes.
    pub fn parse_range(text: &str, names: &[&str]) -> Result<[Self; 2], String> {
        let unquoted = |end| match end {
            Self::Constant(Datum::Text(text)) => Self::parse(&text, names),
            end => Ok(end),
        };
        let ends = match Self::parse(&format!("c({text})"), names)? {
            Self::Call("c", ends) => ends.into_iter().map(unquoted).collect::<Result<_, _>>()?,
            _ => Vec::new(),
        };
        ends.try_into().map_err(|_| format!("a range has two ends, and ({text}) has not"))
    }

    pub fn parameters(&self) -> Vec<usize> {
        match self {
            Self::Constant(_) => Vec::new(),
            Self::Parameter(place) => vec![*place],
            Self::Call(_, arguments) => arguments.iter().flat_map(Self::parameters).collect(),
        }
    }

    pub fn holds(&self, values: &[Datum]) -> bool {
        self.value(values).truth() == Some(true)
    }

    pub fn number(&self, values: &[Datum]) -> Option<f64> {
        self.value(values).number()
    }

    fn value(&self, values: &[Datum]) -> Datum {
        let (name, arguments) = match self {
            Self::Constant(datum) => return datum.clone(),
            Self::Parameter(place) => return values[*place].clone(),
            Self::Call(name, arguments) => (*name, arguments),
        };
        let first = arguments[0].value(values);
        let truth = |truth: Option<bool>| truth.map_or(Datum::Missing, Datum::Truth);
        let number = |number: Option<f64>| number.map_or(Datum::Missing, Datum::Number);
        let second = match (name, arguments.get(1)) {
            ("c", _) => return first,
            ("is.na", _) => return Datum::Truth(first == Datum::Missing),
            ("as.numeric", _) => return number(first.number()),
            ("!", _) => return truth(first.truth().map(|truth| !truth)),
            ("floor", _) => return number(first.number().map(f64::floor)),
            ("ceiling", _) => return number(first.number().map(f64::ceil)),
            ("trunc", _) => return number(first.number().map(f64::trunc)),
            ("round", None) => return number(first.number().map(f64::round_ties_even)),
            ("min" | "max", _) => {
                let pick = if name == "min" { f64::min } else { f64::max };
                let next = |most, one: &Self| Some(pick(most, one.number(values)?));
                return number(
                    first.number().and_then(|first| arguments[1..].iter().try_fold(first, next)),
                );
            }
            (_, None) => return number(first.number().map(|number| -number)),
            ("%in%", Some(Self::Call("c", set))) => {
                return Datum::Truth(
                    set.iter()
                        .any(|one| first.compare(&one.value(values)) == Some(Ordering::Equal)),
                );
            }
            (_, Some(second)) => second.value(values),
        };
        let compared = |test: fn(Ordering) -> bool| truth(first.compare(&second).map(test));
        let computed = |compute: fn((f64, f64)) -> f64| {
            number(first.number().zip(second.number()).map(compute))
        };
        // One side settles it if it is `decisive`, even where the other is NA.
        let joined = |decisive: bool| match [first.truth(), second.truth()] {
            sides if sides.contains(&Some(decisive)) => Datum::Truth(decisive),
            [one, other] => truth(one.and(other)),
        };
        match name {
            "|" | "||" => joined(true),
            "&" | "&&" => joined(false),
            "%in%" => Datum::Truth(first.compare(&second) == Some(Ordering::Equal)),
            "==" => compared(Ordering::is_eq),
            "!=" => compared(Ordering::is_ne),
            "<=" => compared(Ordering::is_le),
            ">=" => compared(Ordering::is_ge),
            "<" => compared(Ordering::is_lt),
            ">" => compared(Ordering::is_gt),
            "+" => computed(|(a, b)| a + b),
            "-" => computed(|(a, b)| a - b),
            "*" => computed(|(a, b)| a * b),
            "%%" => computed(|(a, b)| a - (a / b).floor() * b),
            "^" => computed(|(a, b)| libm::pow(a, b)),
            "round" => computed(|(a, b)| (a * libm::exp10(b)).round_ties_even() / libm::exp10(b)),
            _ => computed(|(a, b)| a / b),
        }
    }
}

impl Datum {
    fn number(&self) -> Option<f64> {
        match self {
            Self::Missing => None,
            Self::Truth(truth) => Some(f64::from(*truth)),
            Self::Whole(number) => Some(*number as f64),
            Self::Number(number) => Some(*number),
            Self::Text(text) => text.trim().parse().ok(),
        }
    }

    fn truth(&self) -> Option<bool> {
        self.number().map(|number| number != 0.0)
    }

    fn text(&self) -> Option<String> {
        match self {
            Self::Missing => None,
            Self::Truth(truth) => Some(truth.to_string().to_uppercase()),
            Self::Whole(number) => Some(number.to_string()),
            Self::Number(number) => Some(as_character(*number)),
            Self::Text(text) => Some(text.clone()),
        }
    }

    fn compare(&self, other: &Self) -> Option<Ordering> {
        if matches!(self, Self::Text(_)) || matches!(other, Self::Text(_)) {
            Some(self.text()?.cmp(&other.text()?))
        } else {
            self.number()?.partial_cmp(&other.number()?)
        }
    }
}

/// As R writes a number: to 15 figures, and with an exponent only if that is shorter, as in 1e-04.
fn as_character(number: f64) -> String {
    let number = format!("{number:.14e}").parse().unwrap_or(number) + 0.0;
    let (fixed, short) = (number.to_string(), format!("{number:e}"));
    let (figures, power) = short.split_once('e').unwrap_or((&short, "0"));
    let scientific = format!("{figures}e{:+03}", power.parse().unwrap_or(0));
    if scientific.len() < fixed.len() { scientific } else { fixed }
}

fn tokens(mut text: &str) -> Result<Vec<&str>, String> {
    let mut tokens = Vec::new();
    while let Some(first) = text.trim_start().chars().next() {
        text = text.trim_start();
        let is_number = first.is_ascii_digit() || first == '.';
        let ends_a_word = |&(at, letter): &(usize, char)| {
            let is_exponents_sign =
                is_number && "+-".contains(letter) && text[..at].ends_with(['e', 'E']);
            !(letter.is_alphanumeric() || "._".contains(letter) || is_exponents_sign)
        };
        let symbols = OPERATORS.iter().copied().flatten().chain(&["(", ")", ",", "^"]);
        let symbol =
            symbols.filter(|symbol| text.starts_with(**symbol)).map(|symbol| symbol.len()).max();
        let length = match first {
            '"' | '\'' => 2 + text[1..].find(first).ok_or("a quote is not closed")?,
            '=' if symbol.is_none() => return Err("write `==` to compare".into()),
            _ => symbol.unwrap_or_else(|| {
                text.char_indices().find(ends_a_word).map_or(text.len(), |(at, _)| at)
            }),
        };
        if length == 0 {
            return Err(format!("`{first}` has no meaning in a condition"));
        } else if tokens.len() == MOST_TOKENS {
            return Err(format!("a condition may have {MOST_TOKENS} words and signs at most"));
        }
        tokens.push(&text[..length]);
        text = &text[length..];
    }
    Ok(tokens)
}

struct Parser<'a> {
    tokens: &'a [&'a str],
    names: &'a [&'a str],
}

impl Parser<'_> {
    fn take(&mut self, symbols: &[&'static str]) -> Option<&'static str> {
        let symbol = *symbols.iter().find(|&symbol| self.tokens.first() == Some(symbol))?;
        self.tokens = &self.tokens[1..];
        Some(symbol)
    }

    /// One whose operators bind at least as tightly as those at `level`.
    fn operation(&mut self, level: usize, nesting: usize) -> Result<Condition, String> {
        if nesting > MOST_NESTING {
            return Err(format!("a condition may nest {MOST_NESTING} deep at most"));
        }
        let Some(&operators) = OPERATORS.get(level) else { return self.operand(nesting) };
        if operators == ["!"] && self.take(operators).is_some() {
            return Ok(Condition::Call("!", vec![self.operation(level, nesting + 1)?]));
        }
        let mut left = self.operation(level + 1, nesting)?;
        while operators != ["!"]
            && let Some(operator) = self.take(operators)
        {
            left = Condition::Call(operator, vec![left, self.operation(level + 1, nesting)?]);
        }
        Ok(left)
    }

    fn operand(&mut self, nesting: usize) -> Result<Condition, String> {
        if self.take(&["-"]).is_some() {
            return Ok(Condition::Call("-", vec![self.operation(OPERATORS.len(), nesting + 1)?]));
        }
        let base = self.term(nesting)?;
        if self.take(&["^"]).is_none() {
            return Ok(base);
        }
        Ok(Condition::Call("^", vec![base, self.operation(OPERATORS.len(), nesting + 1)?]))
    }

    fn term(&mut self, nesting: usize) -> Result<Condition, String> {
        if self.take(&["("]).is_some() {
            let inner = self.operation(0, nesting + 1)?;
            return self.take(&[")"]).map(|_| inner).ok_or("a `)` is missing".into());
        }
        let (&word, rest) = self.tokens.split_first().ok_or("the condition ends too soon")?;
        self.tokens = rest;
        if self.take(&["("]).is_some() {
            let known = || {
                format!(
                    "there is no function `{word}` here; the choices are {}",
                    FUNCTIONS.map(|(name, _)| name).join(", ")
                )
            };
            let (function, most) =
                FUNCTIONS.into_iter().find(|&(name, _)| name == word).ok_or_else(known)?;
            let mut arguments = vec![self.operation(0, nesting + 1)?];
            while arguments.len() < most && self.take(&[","]).is_some() {
                arguments.push(self.operation(0, nesting + 1)?);
            }
            return self
                .take(&[")"])
                .map(|_| Condition::Call(function, arguments))
                .ok_or("a `)` is missing".into());
        }
        let constant = match word {
            _ if word.starts_with(['"', '\'']) => Some(Datum::Text(word[1..word.len() - 1].into())),
            "TRUE" | "true" | "FALSE" | "false" => {
                Some(Datum::Truth(word.eq_ignore_ascii_case("true")))
            }
            _ => match word.strip_suffix('L') {
                Some(whole) => whole.parse().ok().map(|whole: f64| Datum::Whole(whole as i64)),
                None => word.parse().ok().map(Datum::Number),
            },
        };
        let parameter = self.names.iter().position(|&name| name == word).map(Condition::Parameter);
        parameter.or(constant.map(Condition::Constant)).ok_or_else(|| {
            format!("`{word}` is not a parameter; a value that is text needs quotes")
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NAMES: [&str; 4] = ["mode", "level", "x.y", "off"];

    /// The answers are R's.
    #[test]
    fn conditions_mean_what_they_do_in_r() {
        let values = [
            Datum::Text("acs".into()),
            Datum::Text("10".into()),
            Datum::Number(2.5),
            Datum::Missing,
        ];
        let holds = |text: &str| Condition::parse(text, &NAMES).unwrap().holds(&values);
        for text in [
            r#"mode == "acs""#,
            "level %in% c(1, 10)",
            "level < 9",
            "as.numeric(level) > 9",
            "x.y>2&x.y<=2.5",
            "!mode == 'as'",
            "x.y - 1 * 2 == 5e-1",
            "off > 1 | TRUE",
            "!(off %in% c(1))",
            "is.na(off)",
            "FALSE & TRUE || -x.y < 0",
            "'1e-04' == 0.0001 & '0.001' == 1e-3 & '0.00012' == 12e-5 & '-1e-05' == -1e-5",
            "'1e+05' == 100000 & '10000' == 1e4 & '100000' == 100000L & '0.3' == 0.1 + 0.2",
            "-7 %% 3 == 2 & 2 * 7 %% 4 == 6 & -2^2 == -4 & 2^-1 == 0.5 & 2^3^2 == 512",
            "round(x.y) == 2 & round(1.25, 1) == 1.2 & floor(-x.y) == -3 & trunc(-x.y) == -2",
            "ceiling(x.y) == 3 & min(4, x.y, 3) == 2.5 & max(x.y, 3) == 3 & is.na(min(off, 1))",
        ] {
            assert!(holds(text), "{text}");
        }
        for text in [
            "off == 1",
            "off != 1",
            "!(off == 1)",
            "mode %in% c('as', 'mmas')",
            "FALSE & (TRUE | TRUE)",
            "'0.0001' == 0.0001 | '100000' == 100000 | '1.0' == 1",
        ] {
            assert!(!holds(text), "{text}");
        }
    }

    #[test]
    fn what_cannot_be_read_is_refused_with_its_cause() {
        for (text, cause) in [
            ("mode = 1", "`==`"),
            ("mode == acs", "needs quotes"),
            ("(x.y > 1", "`)`"),
            ("mode == 'a", "quote"),
            ("sin(x.y) > 1", "no function `sin`"),
            ("x.y %in% 1:3", "`:`"),
            ("x.y >", "too soon"),
            ("x.y 1", "`1`"),
            (&"(".repeat(100), "nest"),
            (&"1+".repeat(5000), "at most"),
        ] {
            let error = Condition::parse(text, &NAMES).unwrap_err();
            assert!(error.contains(cause), "{error}");
        }
    }
}
