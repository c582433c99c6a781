//! Reads the parameters from the job and from an irace file, and checks them against each other.

use toml::Table;

use super::{Breach, Rule, Space};
use crate::common::config::{Fault, Input, Reader, require};
use crate::common::{Error, Result};
use crate::kinds::shared::record_files;
use crate::kinds::tune::condition::Condition;
use crate::kinds::tune::irace::{IraceFile, read_configurations};
use crate::kinds::tune::parameter::{Parameter, text_of};
use crate::kinds::tune::player::TunedPlayer;

const MOST_PARAMETERS: usize = 1000;
const MOST_FORBIDDEN: usize = 1000;

/// Where an entry was written.
enum Source<'a> {
    Key(String),
    Line(&'a Input, usize),
}

impl Source<'_> {
    fn fault(&self, job: &Reader, (key, cause): Fault) -> Error {
        match self {
            Self::Key(path) if key.is_empty() => job.error(path, cause),
            Self::Key(path) => job.fault(path, (key, cause)),
            Self::Line(file, line) if ["", "key", "when"].contains(&key.as_str()) => {
                file.fault_at(line, cause)
            }
            Self::Line(file, line) if key == "start" => {
                file.fault_at(line, format!("its start {cause}; give one in tune.start"))
            }
            Self::Line(file, line) => file.fault_at(line, format!("{key}: {cause}")),
        }
    }
}

impl Space {
    /// Those of `[tune]` that are read here.
    pub const KEYS: [&str; 5] =
        ["parameters", "parameters_file", "configurations_file", "forbidden", "start"];

    /// For the `player` whose table is at `path`.
    pub fn read(job: &mut Reader, path: &str, player: TunedPlayer) -> Result<Self> {
        let file = job.input("tune.parameters_file", Input::MAX_BYTES)?;
        let from_file = file.as_ref().map(IraceFile::read).transpose()?.unwrap_or_default();
        let in_file = |line| Source::Line(file.as_ref().expect("the line is in it"), line);
        let own: Vec<Parameter> = job.get("tune.parameters")?.unwrap_or_default();
        let in_job = own.len();
        let own = own
            .into_iter()
            .zip(0..)
            .map(|(one, index)| (one, Source::Key(format!("tune.parameters.{index}"))));
        let (mut parameters, sources): (Vec<_>, Vec<_>) = own
            .chain(from_file.parameters.into_iter().map(|(line, one)| (one, in_file(line))))
            .unzip();
        let cause = "list 1 to 1000 [[tune.parameters]], each with a key, a min and a max; or name a parameters_file";
        job.require("tune.parameters", (1..=MOST_PARAMETERS).contains(&parameters.len()), cause)?;

        let starts = give_starts(job, &mut parameters)?;
        // An agent starts from its own values.
        let is_engine = matches!(player, TunedPlayer::Outside(_));
        let may_move =
            Vec::from_iter(parameters.iter().map(|one| is_engine && one.start.is_none()));
        for (index, source) in sources.iter().enumerate() {
            let completed = player.complete(&mut parameters[index]);
            let is_new = parameters[..index].iter().all(|other| other.key != parameters[index].key);
            let checked = completed.and(require(
                "key",
                is_new,
                format!("`{}` is listed twice", parameters[index].key),
            ));
            checked.map_err(|fault| source.fault(job, fault))?;
        }
        let texts: Vec<String> = job.get("tune.forbidden")?.unwrap_or_default();
        if !texts.is_empty() {
            job.fill_in("tune.forbidden", &texts)?;
        }
        if !starts.is_empty() {
            job.fill_in("tune.start", &starts)?;
        }

        let names: Vec<_> = parameters.iter().map(|one| one.key.as_str()).collect();
        let rule = |(place, source): (usize, &Source)| {
            rule_of(place, &parameters, &names).map_err(|fault| source.fault(job, fault))
        };
        let rules = sources.iter().enumerate().map(rule).collect::<Result<_>>()?;
        let rules = in_order(rules).map_err(|place| {
            let cause = "its condition or its range is part of a cycle, or waits for one";
            sources[place].fault(job, ("when".into(), cause.into()))
        })?;
        let texts = texts
            .into_iter()
            .zip(0..)
            .map(|(text, index)| (text, Source::Key(format!("tune.forbidden.{index}"))));
        let texts: Vec<_> = texts
            .chain(from_file.forbidden.into_iter().map(|(line, text)| (text, in_file(line))))
            .collect();
        job.require(
            "tune.forbidden",
            texts.len() <= MOST_FORBIDDEN,
            format!("the limit is {MOST_FORBIDDEN} conditions"),
        )?;
        let parse = |(text, source): &(String, Source)| {
            Condition::parse(text, &names)
                .map_err(|cause| source.fault(job, (String::new(), cause)))
        };
        let forbidden = texts.iter().map(parse).collect::<Result<_>>()?;

        let player = match player {
            TunedPlayer::Outside(program) => {
                let values = parameters.iter().flat_map(|one| &one.values).map(text_of);
                TunedPlayer::Outside(record_files(
                    job,
                    &format!("{path}.command"),
                    program,
                    &Vec::from_iter(values),
                )?)
            }
            agent => agent,
        };
        let mut space = Self { player, parameters, rules, forbidden, suggested: Vec::new() };
        space.find_start(&may_move).map_err(|breach| {
            let (source, cause) = match breach {
                Breach::Forbidden(place) => (&texts[place].1, "this forbids"),
                Breach::Range(place) => (&sources[place], "this range has no room for"),
            };
            let cause = format!("{cause} the starting settings; give others in tune.start");
            source.fault(job, (String::new(), cause))
        })?;
        if let Some(file) = job.input("tune.configurations_file", Input::MAX_BYTES)? {
            for (row, (line, values)) in
                read_configurations(&file, &space.parameters)?.into_iter().enumerate()
            {
                let is_the_start = row == 0 && starts.is_empty();
                space.suggest(&values, is_the_start).map_err(|cause| file.fault_at(line, cause))?;
            }
        }
        if in_job > 0 {
            job.fill_in("tune.parameters", &&space.parameters[..in_job])?;
        }
        Ok(space)
    }
}

/// Gives each value of `tune.start` to its parameter, and returns them by the parameters' own keys.
fn give_starts(job: &Reader, parameters: &mut [Parameter]) -> Result<Table> {
    let mut starts = Table::new();
    let plain = |key: &str| key.to_lowercase().replace('-', "_");
    for (key, start) in job.get::<Table>("tune.start")?.unwrap_or_default() {
        let fault = |cause| job.error(&format!("tune.start.{key}"), cause);
        let is_exact = parameters.iter().any(|one| one.key == key);
        let mut named = parameters
            .iter_mut()
            .filter(|one| if is_exact { one.key == key } else { plain(&one.key) == plain(&key) });
        let parameter = named.next().ok_or_else(|| fault("there is no such parameter"))?;
        if !is_exact && named.next().is_some() {
            return Err(fault("this could be several parameters; spell it as one of them is"));
        } else if starts.insert(parameter.key.clone(), start.clone()).is_some() {
            return Err(fault("is given twice"));
        }
        parameter.start = Some(start);
    }
    Ok(starts)
}

fn rule_of(place: usize, parameters: &[Parameter], names: &[&str]) -> Result<Rule, Fault> {
    let Parameter { when, dependent_range, .. } = &parameters[place];
    let when = when.as_ref().map(|text| Condition::parse(text, names)).transpose();
    let range = dependent_range.as_ref().map(|text| Condition::parse_range(text, names));
    let range = range.transpose().map_err(|cause| ("range".into(), cause))?;
    let named = Vec::from_iter(range.iter().flatten().flat_map(Condition::parameters));
    let are_numbers =
        !named.is_empty() && named.iter().all(|&place| parameters[place].values.is_empty());
    let cause = "its ends must be numbers, or depend on parameters of the types i and r";
    require("range", range.is_none() || are_numbers, cause)?;
    Ok(Rule { place, when: when.map_err(|cause| ("when".into(), cause))?, range })
}

/// Or else the place of a parameter that can never be settled.
fn in_order(rules: Vec<Rule>) -> Result<Vec<Rule>, usize> {
    let mut is_open = vec![true; rules.len()];
    let named = |Rule { when, range, .. }: &Rule| {
        Vec::from_iter(when.iter().chain(range.iter().flatten()).flat_map(Condition::parameters))
    };
    let mut left: Vec<_> = rules.into_iter().map(|rule| (named(&rule), rule)).collect();
    let mut ordered = Vec::new();
    while let Some(&(_, Rule { place: first, .. })) = left.first() {
        let ready = left.iter().position(|(named, _)| named.iter().all(|&place| !is_open[place]));
        let (_, rule) = left.remove(ready.ok_or(first)?);
        is_open[rule.place] = false;
        ordered.push(rule);
    }
    Ok(ordered)
}
