//! Job kind `match`: two or more players, in pairs of games with the colours swapped.

mod directories;
mod openings;
mod repeats;
mod report;
mod settings;
mod sprt;
mod summary;

use std::collections::HashSet;

use openings::Openings;
use repeats::Repeats;
use serde::{Deserialize, Serialize};
use settings::{Entrant, Schedule, Settings, read_players};
use sprt::SprtState;

use crate::common::config::{Input, Reader};
use crate::common::{Halt, Result, Seed};
use crate::engine::games::GameName;
use crate::engine::play::outside::Program;
use crate::engine::play::{Contestant, Effort, Forfeit, Games, Played, Ruleset};
use crate::kinds::shared::{GameRange, Kind, Series, Width, needs_of, read_ruleset};
use crate::methods::stats::Tally;
use crate::reports::pages::listed;
use crate::runner::{Needs, TaskId};

/// The forfeits that also get a file. The log has them all.
const MOST_FORFEIT_FILES: usize = 100;

pub struct Match {
    settings: Settings,

    seed: u64,
    rules: Ruleset,
    names: Vec<String>,
    groups: Vec<Option<String>>,
    players: Vec<Contestant>,
    /// The player whose rating is 0.
    anchor: Option<usize>,
    /// Only on a board that gridrace knows.
    openings: Option<Openings>,
    state: State,
}

#[derive(Default, Serialize, Deserialize)]
pub struct State {
    pairings: Vec<Pairing>,
    sprt: Option<SprtState>,
    /// Whether the test's verdict is in the log.
    is_decided: bool,
    repeats: Repeats,
    forfeit_files: Vec<(String, String)>,
}

/// The games between two of the players.
#[derive(Default, Serialize, Deserialize)]
struct Pairing {
    players: [usize; 2],
    series: String,
    results: Series,
    has_results: bool,
    effort: [Effort; 2],
    /// The game and the side of each forfeit.
    forfeits: Vec<(u64, usize)>,
    /// The games that were counted without agreement.
    disputes: Vec<u64>,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Event {
    Sprt(SprtState),
}

impl Match {
    /// The number of a pairing's games that count. A sequential test cannot unsee any.
    fn counted(&self, pairing: &Pairing) -> u64 {
        let in_order = pairing.results.in_order().min(self.settings.games);
        self.state.sprt.as_ref().map_or(in_order, |status| 2 * status.counts.samples())
    }

    fn pairs(&self, pairing: &Pairing) -> Tally {
        self.state
            .sprt
            .as_ref()
            .map_or_else(|| pairing.results.pairs(self.settings.games), |status| status.counts)
    }

    fn games(&self, pairing: &Pairing, count: u64) -> Games {
        let players = pairing.players.map(|player| self.players[player].clone());
        let games =
            Games::new(pairing.series.clone(), 0..count, self.seed, self.rules.clone(), players);
        let games = Games { time_control: self.settings.time_control(), ..games };
        match self.openings {
            Some(_) => Games { has_random_openings: self.settings.random_moves > 0, ..games },
            None => Games {
                random_moves: self.settings.random_moves,
                seeds_of: Some("openings".into()),
                ..games
            },
        }
    }

    fn with_openings(&self, games: Games) -> Games {
        let pairs = games.numbers.start / 2..games.numbers.end.div_ceil(2);
        let openings = pairs.filter_map(|pair| Some(self.openings.as_ref()?.of_pair(pair)));
        Games { openings: openings.collect(), ..games }
    }
}

impl Kind for Match {
    type Task = Games;
    type Event = Event;
    type State = State;

    const NAME: &str = "match";
    const TABLES: &[&str] = &["game", "players", "match"];
    const BUDGETS: &[&str] = &["games", "anchor"];

    fn read(job: &mut Reader, seed: u64) -> Result<Self> {
        let rules = read_ruleset(job)?;
        let book = job.input("match.openings", Input::MAX_BYTES)?;
        let entrants = read_players(job, &rules)?.into_iter();
        let (names, groups, players): (Vec<_>, Vec<_>, Vec<_>) =
            entrants.map(|Entrant { name, group, player }| (name, group, player)).collect();
        let width = Width::read(job, [&players[0], &players[1]])?;
        let needs_openings =
            book.is_none() && players.iter().filter(|player| !player.varies()).count() > 1;
        let settings = Settings::read(
            job,
            width,
            if needs_openings { rules.usual_random_moves() } else { 0 },
        )?;
        job.require(
            "match.sprt",
            settings.sprt.is_none() || names.len() == 2,
            "is a test between two players",
        )?;

        let place_of = |anchor: &String| {
            let absent = || {
                job.error(
                    "match.anchor",
                    format!("no player has this name; they are {}", listed(&names)),
                )
            };
            names.iter().position(|name| name == anchor).ok_or_else(absent)
        };
        let anchor = settings.anchor.as_ref().map(place_of).transpose()?;

        let firsts = 0..if settings.schedule == Schedule::Gauntlet { 1 } else { names.len() };
        let pairings = firsts
            .flat_map(|first| (first + 1..players.len()).map(move |second| [first, second]))
            .map(|players @ [first, second]| Pairing {
                players,
                series: format!("p{first}p{second}"),
                ..Pairing::default()
            });
        let sprt = settings.sprt.as_ref().map(|sprt| sprt.status(Tally::default()));
        let state = State { pairings: pairings.collect(), sprt, ..State::default() };
        let opening_seed = Seed::new(seed).named("openings");
        job.check("match", rules.check_random_moves(settings.random_moves))?;
        let is_readable = book.is_none() || rules.board().is_some();
        job.require(
            "match.openings",
            is_readable,
            "are SGF, which cannot hold an external game; use random_moves",
        )?;
        let Settings { opening_moves, random_moves, .. } = settings;
        let openings =
            |rules| Openings::new(job, book, opening_moves, random_moves, rules, opening_seed);
        let openings = rules.board().map(openings).transpose()?;
        Ok(Self { settings, seed, rules, names, groups, players, anchor, openings, state })
    }

    fn game(&self) -> Option<GameName> {
        self.rules.game()
    }

    fn needs(&self) -> Needs {
        let needs = needs_of(&self.players);
        Needs { timed: needs.timed || self.settings.time_control().is_some(), ..needs }
    }

    fn programs(&self) -> Vec<Program> {
        self.players.iter().filter_map(Contestant::program).chain(self.rules.referee()).collect()
    }

    fn state(&mut self) -> &mut State {
        &mut self.state
    }

    /// Lowest numbers first, so that all pairings advance together.
    fn wanted(&mut self, count: usize, busy: &HashSet<TaskId>) -> Vec<Games> {
        let mut queues: Vec<_> = self
            .state
            .pairings
            .iter()
            .map(|pairing| {
                pairing.results.tasks(self.games(pairing, self.settings.games), busy).peekable()
            })
            .collect();
        let next = || {
            let heads =
                queues.iter_mut().filter_map(|queue| Some((queue.peek()?.numbers.start, queue)));
            Some(self.with_openings(heads.min_by_key(|(number, _)| *number)?.1.next()?))
        };
        std::iter::from_fn(next).take(count).collect()
    }

    fn forget_games(&mut self) {
        let fresh =
            |Pairing { players, series, .. }| Pairing { players, series, ..Pairing::default() };
        let pairings = self.state.pairings.drain(..).map(fresh).collect();
        let sprt = self.settings.sprt.as_ref().map(|sprt| sprt.status(Tally::default()));
        self.state = State { pairings, sprt, ..State::default() };
    }

    fn untried_players(&self) -> Vec<(usize, String)> {
        let played = self.state.pairings.iter().filter(|pairing| pairing.has_results);
        let tried = HashSet::<_>::from_iter(played.flat_map(|pairing| pairing.players));
        self.names.iter().cloned().enumerate().filter(|(place, _)| !tried.contains(place)).collect()
    }

    fn record(&mut self, played: Played) -> Result<(), String> {
        let pairing =
            self.state.pairings.iter_mut().find(|pairing| pairing.series == played.series);
        let pairing = pairing.ok_or("the match has no such series")?;
        if !pairing.results.record(&played)? {
            return Ok(());
        }
        pairing.has_results = true;
        pairing.effort.iter_mut().zip(played.effort).for_each(|(total, more)| *total += more);
        for forfeit @ Forfeit { game, player, .. } in &played.forfeits {
            pairing.forfeits.push((*game, player % 2));
            if self.state.forfeit_files.len() < MOST_FORFEIT_FILES {
                let text = forfeit_report(forfeit, &self.names[pairing.players[player % 2]]);
                self.state
                    .forfeit_files
                    .push((format!("forfeits/{}-{game}.txt", played.series), text));
            }
        }
        pairing.disputes.extend(played.disputes.iter().map(|dispute| dispute.game));
        self.state.repeats.record(&played);
        if let Some((sprt, status)) = self.settings.sprt.as_ref().zip(self.state.sprt.as_mut()) {
            sprt.advance(status, &pairing.results);
        }
        Ok(())
    }

    fn decide(&self, _: &Halt) -> Result<Option<Event>> {
        Ok(self
            .state
            .sprt
            .clone()
            .filter(|status| status.accepted.is_some() && !self.state.is_decided)
            .map(Event::Sprt))
    }

    fn apply(&mut self, Event::Sprt(status): Event) -> Result<Option<String>, String> {
        (self.state.sprt, self.state.is_decided) = (Some(status), true);
        Ok(None)
    }

    fn games_counted(&self, decision: Option<&Event>) -> Vec<GameRange> {
        let range = |pairing: &Pairing| GameRange {
            games: self.with_openings(self.games(pairing, self.counted(pairing))),
            names: pairing.players.map(|player| self.names[player].clone()),
        };
        self.state.pairings.iter().filter(|_| decision.is_none()).map(range).collect()
    }
}

fn forfeit_report(Forfeit { cause, host, transcript, stderr, .. }: &Forfeit, name: &str) -> String {
    let place = if host.is_empty() { String::new() } else { format!("\non {host}") };
    format!("{name} {cause}{place}\n\n== transcript\n{transcript}\n== stderr\n{stderr}")
}
