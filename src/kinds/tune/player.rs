//! A player or a program, and how it is given the values of its parameters.

use toml::Value;

use super::parameter::{Parameter, text_of};
use crate::common::Result;
use crate::common::config::{Fault, Reader, require};
use crate::engine::games::GameName;
use crate::engine::play::outside::{Mark, Program};
use crate::engine::play::{Agent, Contestant, Ruleset};
use crate::kinds::shared::program::Scorer;
use crate::kinds::shared::{agents_rules, read_agent, read_program};

/// The mark of a command that the switches take the place of. Without it, they come last.
const SWITCHES: &str = "switches";

/// A parameter, with its value unless it is not active.
pub type Setting<'a> = (&'a Parameter, Option<Value>);

#[derive(Clone)]
pub enum TunedPlayer {
    BuiltIn(Agent, GameName),
    Outside(Program),
}

impl TunedPlayer {
    pub fn read(job: &mut Reader, path: &str, ruleset: &Ruleset) -> Result<Self> {
        if job.has(&format!("{path}.command")) {
            return read_program(job, path, path).map(Self::Outside);
        }
        let rules = agents_rules(job, path, ruleset)?;
        Ok(Self::BuiltIn(read_agent(job, path, rules)?, rules.game))
    }

    pub fn contestant(self) -> Contestant {
        match self {
            Self::BuiltIn(agent, _) => Contestant::BuiltIn(agent),
            Self::Outside(program) => Contestant::Outside(program),
        }
    }

    /// Checks a parameter against this player, and fills in what the player implies.
    pub fn complete(&self, parameter: &mut Parameter) -> Result<(), Fault> {
        parameter.check_domain()?;
        let agent = match self {
            Self::BuiltIn(agent, _) => agent,
            Self::Outside(program) => {
                let (key, is_marked) = (&parameter.key, is_marked(program, parameter));
                let cause = match program.runs_once {
                    false => format!(
                        "agent.command has no `{{{key}}}`, nor has its setup or env, and the parameter has no `switch`"
                    ),
                    true if Scorer::MARKS.contains(&key.as_str()) => format!(
                        "gridrace fills in `{{{key}}}` itself; give the parameter another key"
                    ),
                    true => format!(
                        "program.command has no `{{{key}}}`, nor has its env, and the parameter has no `switch`"
                    ),
                };
                require("key", is_marked || parameter.switch.is_some(), cause)?;
                let is_closed = |value| arguments(parameter, value).is_some();
                let any = parameter.value_at(0.5);
                let is_closed = parameter.values.iter().chain([&any]).all(is_closed);
                let cause = "a quote in its switch or in a value is not closed";
                require("key", is_closed || is_marked, cause)?;
                return parameter.complete_start(None);
            }
        };
        parameter.key = parameter.key.trim().to_lowercase();
        let own = agent
            .setting(&parameter.key, !parameter.values.is_empty())
            .map_err(|cause| ("key".to_owned(), cause))?;
        // `rave` has no meaning between 0 and 1.
        parameter.integer |=
            parameter.values.is_empty() && (own.is_integer() || parameter.key == "rave");
        parameter.check_domain()?;
        let ends = [("min", parameter.value_at(0.0)), ("max", parameter.value_at(1.0))];
        let ends = ends.into_iter().filter(|_| parameter.dependent_range.is_none());
        for (key, value) in
            parameter.values.iter().map(|value| ("values", value.clone())).chain(ends)
        {
            self.check(parameter, &value).map_err(|cause| (key.to_owned(), cause))?;
        }
        parameter.complete_start(Some(own))
    }

    /// Whether an agent can take this value.
    pub fn check(&self, Parameter { key, .. }: &Parameter, value: &Value) -> Result<(), String> {
        let Self::BuiltIn(agent, game) = self else { return Ok(()) };
        let tried = agent.with(key, &typed(value)).and_then(|agent| agent.check(*game));
        tried.map_err(|(_, cause)| format!("{key} {cause}"))
    }

    /// An agent keeps its own value of a parameter that is not active.
    pub fn with(&self, settings: &[Setting]) -> Self {
        match self {
            Self::BuiltIn(agent, game) => {
                let active = settings
                    .iter()
                    .filter_map(|(parameter, value)| Some((&parameter.key, value.as_ref()?)));
                let set = |agent: Agent, (key, value): (&String, _)| {
                    agent.with(key, &typed(value)).expect("its values were tried")
                };
                Self::BuiltIn(active.fold(agent.clone(), set), *game)
            }
            Self::Outside(program) => {
                let (program, marks) = with_marks_of(program, settings);
                Self::Outside(program.with_marks(marks.iter()))
            }
        }
    }
}

/// Whether the program says where the parameter's value goes.
fn is_marked(program: &Program, Parameter { key, .. }: &Parameter) -> bool {
    let is_taken = program.runs_once && Scorer::MARKS.contains(&key.as_str());
    !is_taken && program.mentions(&format!("{{{key}}}"))
}

/// irace's values are all text, and an agent's keys have types.
fn typed(value: &Value) -> Value {
    value
        .as_str()
        .and_then(|text| text.to_lowercase().parse().ok())
        .unwrap_or_else(|| value.clone())
}

/// A parameter's switch and value. irace has a shell split the two into words, but a value that the job file gives
/// stays whole. An empty one with an empty switch is no argument, so that a value can be a flag or nothing.
fn arguments(parameter: &Parameter, value: &Value) -> Option<Vec<String>> {
    let (switch, value) = (parameter.switch.as_deref()?, text_of(value));
    if parameter.digits.is_some() {
        return shell_words::split(&format!("{switch}{value}")).ok();
    }
    let (words, prefix) = switch.rsplit_once(char::is_whitespace).unwrap_or(("", switch));
    let last =
        Some(format!("{prefix}{value}")).filter(|last| !last.is_empty() || !switch.is_empty());
    Some(words.split_whitespace().map(String::from).chain(last).collect())
}

/// The program with a mark for the switches, and what all the marks of its parameters stand for.
pub fn with_marks_of(program: &Program, settings: &[Setting]) -> (Program, Vec<Mark>) {
    let (marked, switched): (Vec<_>, Vec<_>) =
        settings.iter().partition(|(parameter, _)| is_marked(program, parameter));
    let switches =
        switched.into_iter().filter_map(|(parameter, value)| arguments(parameter, value.as_ref()?));
    let mark = |(parameter, value): &Setting| {
        (parameter.key.clone(), value.as_ref().map(|value| vec![text_of(value)]))
    };
    let switches = (SWITCHES.to_owned(), Some(switches.flatten().collect()));
    let (mut program, word) = (program.clone(), format!("{{{SWITCHES}}}"));
    if !program.command.contains(&word) {
        program.command.push(word);
    }
    (program, std::iter::once(switches).chain(marked.into_iter().map(mark)).collect())
}
