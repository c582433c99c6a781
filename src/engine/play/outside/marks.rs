//! Puts values in the place of marks such as `{seed}`, in a program's arguments. They go through no shell.

use super::program::Program;

/// A name, and the arguments that it stands for. `None` is the value of a parameter that is not active.
pub type Mark = (String, Option<Vec<String>>);

impl Program {
    /// Of two marks with one name, the first holds. What names an inactive one is left out, and so is the option
    /// in front of it.
    pub fn with_marks<'a>(&self, marks: impl Iterator<Item = &'a Mark> + Clone) -> Self {
        let value_of = |name: &str| Some(marks.clone().find(|(own, _)| own == name)?.1.as_ref());
        let filled = |text: &str| fill_in(text, &value_of);
        let mut command = vec![filled(&self.command[0]).unwrap_or_default()];
        for (before, word) in self.command.iter().zip(&self.command[1..]) {
            let is_an_options_value =
                word.starts_with('{') && before.starts_with('-') && !before.contains(['=', '{']);
            let whole = word.strip_prefix('{').and_then(|rest| value_of(rest.strip_suffix('}')?)?);
            match whole.cloned().or_else(|| Some(vec![filled(word)?])) {
                Some(words) => command.extend(words),
                None if is_an_options_value && command.len() > 1 => drop(command.pop()),
                None => {}
            }
        }
        let setup = self.setup.iter().filter_map(|line| filled(line)).collect();
        let env = self.env.iter().filter_map(|(name, text)| Some((name.clone(), filled(text)?)));
        Self { command, setup, env: env.collect(), ..self.clone() }
    }
}

/// In one pass, so that a value stays text. `None` if the text names a mark that is not active.
fn fill_in<'a>(
    text: &str,
    value_of: &dyn Fn(&str) -> Option<Option<&'a Vec<String>>>,
) -> Option<String> {
    let mut parts = text.split('{');
    let mut filled = parts.next()?.to_owned();
    for part in parts {
        filled += &match part.split_once('}').and_then(|(name, rest)| Some((value_of(name)?, rest)))
        {
            Some((words, rest)) => words?.join(" ") + rest,
            None => format!("{{{part}"),
        };
    }
    Some(filled)
}
