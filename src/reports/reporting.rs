//! `gridrace report`: from run directories to a page. It writes to no run, and needs no lock.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rayon::prelude::*;
use serde_json::{Value, json};

use super::analysable::Kinds;
use super::counted_games::CountedGames;
use super::gathering::gather;
use super::pages::{Chapter, Figure, Page, Printed, listed};
use super::parsed_log::ParsedLog;
use super::sample_games::sample_games;
use super::sources::Source;
use super::watching::live_state;
use crate::common::config::hide_env;
use crate::common::{Error, Result};
use crate::runner::{Start, plays_alike};

const MOST_JOB_BYTES: usize = 20_000;
const LEAST_PAUSE: Duration = Duration::from_secs(2);
/// A pause between two reports is this many times as long as one takes, so that a shared front end is spared.
const PAUSE_FACTOR: u32 = 9;

pub struct Reporting<'a> {
    pub directories: &'a [PathBuf],
    /// The player whose Elo is 0, in place of the jobs' own.
    pub anchor: Option<&'a str>,
    pub kinds: &'a Kinds,
}

impl Reporting<'_> {
    /// If it `watches`, it writes the page again and again, until every run is finished. `say` is told the page's path,
    /// once there is a page.
    pub fn write(
        &self,
        out: &Path,
        watches: bool,
        say: &dyn Fn(&Path) -> Result<()>,
    ) -> Result<()> {
        let Self { directories, kinds, .. } = *self;
        let (mut pause, mut say) = (LEAST_PAUSE, Some(say));
        loop {
            let started = Instant::now();
            let (chapters, waiting, _) = self.chapters()?;
            let goes_on = watches && (waiting > 0 || chapters.iter().any(|run| !run.is_finished));
            let read = started.elapsed();
            let live = goes_on.then(|| live_state(directories, kinds, pause)).transpose()?;
            let started = Instant::now();
            let path = Page { chapters: &chapters, waiting, directories, live }.write(out)?;
            say.take().map_or(Ok(()), |say| say(&path))?;
            if !goes_on {
                return Ok(());
            }
            pause = LEAST_PAUSE.max(PAUSE_FACTOR * (read + started.elapsed()));
            std::thread::sleep(pause);
        }
    }

    /// docs/reference.md describes its fields.
    pub fn data(&self) -> Result<Value> {
        let run = |run: &Chapter| json!({ "name": run.name, "figures": Vec::from_iter(run.section.figures.iter().map(Figure::json)) });
        Ok(json!({ "runs": Vec::from_iter(self.chapters()?.0.iter().map(run)) }))
    }

    /// With the games, if it is of one run.
    pub fn print(&self) -> Result<(Printed, CountedGames)> {
        let (chapters, waiting, games) = self.chapters()?;
        Ok((
            Page { chapters: &chapters, waiting, directories: self.directories, live: None }
                .print(),
            games,
        ))
    }

    /// With the number of runs that have not begun, and the games if there is only one run.
    fn chapters(&self) -> Result<(Vec<Chapter>, usize, CountedGames)> {
        let (mut sources, mut waiting) = (Vec::<Source>::new(), 0);
        for directory in self.directories {
            let (found, more) = Source::all_in(directory)?;
            waiting += more;
            sources.extend(found);
        }
        let mut seen = BTreeSet::new();
        sources.retain(|source| {
            seen.insert(
                source.directory.canonicalize().unwrap_or_else(|_| source.directory.clone()),
            )
        });
        let names: Vec<_> = sources.iter().map(|source| source.name.clone()).collect();
        for source in &mut sources {
            if names.iter().filter(|name| **name == source.name).count() > 1 {
                source.name = source.directory.display().to_string();
            }
        }
        let read = |source: &Source| {
            let (run, games) =
                gather(&source.directory, self.kinds, &|_| false, &mut |_, _, _| {})?;
            let signatures =
                Vec::from_iter(run.starts.iter().map(|(start, _)| start.signature.clone()));
            let mut chapter = self.rated(chapter(source, &run))?;
            chapter.section.figures.extend(sample_games(&games, &source.directory));
            Ok(((chapter, signatures), (sources.len() == 1).then_some(games)))
        };
        let runs = sources.par_iter().with_min_len(sources.len().div_ceil(4)).map(read);
        let (runs, mut games): (_, Vec<_>) = runs.collect::<Result<Vec<_>>>()?.into_iter().unzip();
        let chapters = told_apart_by_search(runs);
        self.anchor.map_or(Ok(()), |name| check_anchor(name, &chapters))?;
        Ok((chapters, waiting, games.pop().flatten().unwrap_or_default()))
    }

    /// With the figures of its ratings first.
    fn rated(&self, mut run: Chapter) -> Result<Chapter> {
        let Some(ratings) = &mut run.ratings else { return Ok(run) };
        if let Some(name) = self.anchor {
            let names = listed(ratings.players.iter().map(|player| format!("“{}”", player.name)));
            let absent = || {
                Error::Input(format!("--anchor {name}: the players of {} are {names}", run.name))
            };
            ratings.anchor = Some(ratings.place_of(name).ok_or_else(absent)?);
        }
        run.section
            .figures
            .splice(0..0, ratings.figures().into_iter().filter(|figure| !figure.plot.is_empty()));
        Ok(run)
    }
}

/// The runs, of which each came with its search signatures. Builds that play differently make different players.
fn told_apart_by_search(runs: Vec<(Chapter, Vec<String>)>) -> Vec<Chapter> {
    let mut searches = Vec::<Vec<String>>::new();
    let mut search_of = |signature: String| {
        let is_alike =
            |known: &Vec<String>| known.iter().all(|other| plays_alike(other, &signature));
        let place = searches.iter().position(is_alike).unwrap_or(searches.len());
        searches.resize(searches.len().max(place + 1), Vec::new());
        if !searches[place].contains(&signature) {
            searches[place].push(signature);
        }
        place
    };
    let told_apart = |(mut run, signatures): (Chapter, Vec<String>)| {
        let own = format!("{:?}", BTreeSet::from_iter(signatures.into_iter().map(&mut search_of)));
        run.experiment.1 = run.experiment.1.named(&own);
        let players = run.ratings.iter_mut().flat_map(|ratings| &mut ratings.players);
        for player in players.filter(|player| !player.identity.contains_key("command")) {
            player.identity.insert("search signature".into(), own.as_str().into());
        }
        run
    };
    runs.into_iter().map(told_apart).collect()
}

fn check_anchor(name: &str, runs: &[Chapter]) -> Result<()> {
    let fault = |cause: String| Err(Error::Input(format!("--anchor {name}: {cause}")));
    if runs.iter().all(|run| run.ratings.is_none() && run.is_finished) {
        return fault("none of these runs is a match".into());
    }
    let anchors = Vec::from_iter(runs.iter().filter_map(|run| {
        let ratings = run.ratings.as_ref()?;
        Some((&run.name, &ratings.players[ratings.anchor?]))
    }));
    for (run, anchor) in &anchors {
        if let Some(key) = anchor.difference(anchors[0].1) {
            return fault(format!(
                "its {key} differs between {} and {run}, so it is not one player; name one that is the same in every run",
                anchors[0].0
            ));
        }
    }
    Ok(())
}

fn chapter(source: &Source, run: &ParsedLog) -> Chapter {
    let experiment = &run.state.experiment;
    let (games, restarts) = (experiment.progress().games, run.starts.len().saturating_sub(1));
    let hosts =
        |start: &Start| BTreeSet::from_iter(start.ranks.iter().map(|rank| rank.host.clone()));
    let brief = |names: BTreeSet<String>| match names.len() {
        ..=3 => Vec::from_iter(names).join(", "),
        count => format!("{} and {} more", names.first().map_or("", String::as_str), count - 1),
    };
    let starts = run.starts.iter().map(|(start, stop)| {
            json!({
                "Start (UTC)": start.time.replace('T', " ").replace('Z', ""), "Version": start.version, "Build": start.build,
                "Signature": start.signature, "Kernels": start.simd, "Hosts": brief(hosts(start)), "Ranks": start.ranks.len(),
                "Threads": start.ranks.iter().map(|rank| rank.threads).sum::<usize>(), "End": stop.as_deref().unwrap_or("killed, or running"),
            })
        });
    let provenance = json!({
        "Run": source.name, "Finished": if run.timeline.is_finished { "yes" } else { "no" }, experiment.unit().title(): games,
        "Core-hours": run.end.core_hours, "Restarts": restarts,
        "Builds": brief(run.starts.iter().map(|(start, _)| start.build.clone()).collect()),
        "Hosts": brief(run.starts.iter().flat_map(|(start, _)| hosts(start)).collect()),
    });
    let mut public = run.job.clone().into();
    hide_env(&mut public);
    let (mut unseeded_job, mut job) =
        (run.job.clone(), toml::to_string(&public).unwrap_or_default());
    let seed = unseeded_job.remove("seed");
    if let Some((cut, _)) = job.char_indices().nth(MOST_JOB_BYTES) {
        job.replace_range(cut.., "\n# The run's job.toml has the rest.");
    }
    let mut ratings = experiment.ratings();
    for (place, player) in ratings.iter_mut().flat_map(|own| &mut own.players).enumerate() {
        player.identity = run.identity(place, &player.name);
    }
    Chapter {
        experiment: (unseeded_job, run.contents()),
        kind: experiment.kind().into(),
        is_finished: run.timeline.is_finished,
        section: run.section(),
        ratings,
        method: experiment.method(),
        builds: run
            .starts
            .iter()
            .map(|(start, _)| format!("{} (build {})", start.version, start.build))
            .collect(),
        restarts,
        starts: starts.collect(),
        core_hours: run.end.core_hours,
        name: source.name.clone(),
        is_in_a_sweep: !source.values.is_empty(),
        settings: source.settings(),
        warnings: run.state.warnings(),
        seed,
        games,
        job,
        provenance,
    }
}
