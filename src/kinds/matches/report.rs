//! The report of a match or a tournament.

use serde_json::json;

use super::Match;
use super::settings::Schedule;
use super::sprt::SprtState;
use super::summary::{PairingRow, Rating, Summary, is_rated_by_score, rater};
use crate::engine::play::Contestant;
use crate::engine::search::mcts::Budget;
use crate::kinds::shared::{Lifecycle, Report, Summarize, player_text, ruleset_text};
use crate::methods::stats::{Sample, Tally};
use crate::reports::Timeline;
use crate::reports::pages::{
    Axis, Figure, Heat, Lines, RatedPlayer, Ratings, Section, Spread, Table, counted, each_once,
    grouped, listed, percent, score,
};

impl Report for Match {
    fn report(&self, summary: &Summary, _: &Timeline) -> Section {
        let games = self.progress().games;
        if games == 0 {
            return Section::default();
        }
        let mut ranking = Vec::from_iter(&summary.ratings);
        ranking.sort_by(|a, b| a.spread().rank(b.spread()));
        let costs = summary.players.iter().map(|row| {
            json!({
                "Player": row.name, "Games": row.games, "Score": score(&row.score.estimate), "Forfeits": row.forfeits,
                "CPU seconds": row.cpu_seconds, "Playouts a move": row.playouts_per_move,
            })
        });
        let table = cross_table(
            &summary.pairings,
            ranking.iter().map(|rating| rating.name.clone()).collect(),
        );
        let table =
            Figure::new("cross-table", "The score of each row against each column, in %.", table);
        let path = summary.sprt.as_ref().and_then(|end| self.sprt_path(end));
        let players = Figure::new("players", "The players.", Table::from_iter(costs));
        let figures = [table].into_iter().chain(path).chain([players]);
        let figures = figures.map(|figure| figure.under("Scores")).collect();
        let first = Spread::percent(&summary.players[0].score.estimate);
        let headline = Some(("Score of the first player (%)".into(), first));
        Section { sentence: self.sentence(summary, games, ranking[0]), headline, figures }
    }

    fn method(&self) -> String {
        let settings = &self.settings;
        let (count, game) = (self.names.len(), ruleset_text(&self.rules));
        let games = counted(settings.games as f64, "game");
        let format = match (&settings.sprt, settings.schedule) {
            (Some(sprt), _) => format!(
                "Two players played {game} until {}, had decided, or for {games}",
                sprt.text()
            ),
            _ if count == 2 => format!("Two players played {games} of {game}"),
            (_, Schedule::RoundRobin) => {
                format!("In a round robin, each two of {count} players played {games} of {game}")
            }
            (_, Schedule::Gauntlet) => format!(
                "In a gauntlet, the first of {count} players played each other for {games} of {game}"
            ),
        };
        let clock = settings.time_control().map(|control| {
            let (main, period) = (control.main.as_secs(), control.period.as_secs());
            let more = (period > 0).then(|| {
                format!(
                    ", and then {period} s for every {}",
                    counted(control.stones.into(), "move")
                )
            });
            format!(" Each side had {main} s{}.", more.unwrap_or_default())
        });
        let opening = match (
            self.openings.as_ref().map_or(1, |openings| openings.in_the_book()),
            settings.random_moves,
        ) {
            (1, 0) => String::new(),
            (1, moves) => format!(", each from {}", counted(moves as f64, "random move")),
            (book, 0) => format!(", each from one of {book} openings"),
            (book, moves) => format!(
                ", each from one of {book} openings and {}",
                counted(moves as f64, "random move")
            ),
        };
        let interval = match settings.sprt {
            None => "normal intervals over the pairs, after adding one won and one lost pair",
            _ => {
                "confidence sequences by betting (Waudby-Smith and Ramdas, 2024), which hold at any stop"
            }
        };
        let elo = if is_rated_by_score(self) {
            "Elo is that which the score implies"
        } else {
            "Elo is the Bradley-Terry (1952) fit, with sandwich errors. A shut-out gives a one-sided bound (Clopper and Pearson, 1934)"
        };
        format!(
            "{format}. {}.{} Games were in pairs with the colours swapped{opening}. Scores have {} {interval}. {elo}.",
            self.players_text(),
            clock.unwrap_or_default(),
            percent(settings.confidence)
        )
    }

    fn ratings(&self) -> Option<Ratings> {
        let (rate, rows) = (rater(self), self.summary(&Lifecycle::default()).players);
        let rating = |player, anchor| {
            let [value, low, high] = rate(player, anchor);
            if low == high { Spread::exact(value) } else { Spread { value, low, high } }
        };
        let agent = |place: usize| {
            if let Contestant::BuiltIn(agent) = &self.players[place] { Some(agent) } else { None }
        };
        let alike = Vec::from_iter(
            (0..rows.len())
                .map(|place| Some(agent(place)?.clone().with_budget(Budget::Playouts(1)))),
        );
        let player = |place: usize| {
            let (playouts, seconds) = match agent(place).map(|agent| agent.budget) {
                Some(Budget::Playouts(playouts)) => (Some(playouts), None),
                Some(Budget::Time(time)) => (None, Some(time.as_secs_f64())),
                None => (None, None),
            };
            RatedPlayer {
                name: self.names[place].clone(),
                group: self.groups[place].clone(),
                identity: toml::Table::new(),
                family: alike
                    .iter()
                    .position(|other| other.is_some() && *other == alike[place])
                    .unwrap_or(place),
                playouts,
                seconds,
                seconds_a_move: rows[place].seconds_per_move,
                over_mean: rating(place, None),
                over: (0..rows.len()).map(|anchor| rating(place, Some(anchor))).collect(),
            }
        };
        let Self { anchor, settings, .. } = self;
        (self.progress().games > 0).then(|| Ratings {
            players: (0..rows.len()).map(player).collect(),
            anchor: *anchor,
            confidence: settings.confidence,
        })
    }
}

fn cross_table(pairings: &[PairingRow], names: Vec<String>) -> Heat {
    let mut cells = vec![vec![Spread::UNKNOWN; names.len()]; names.len()];
    for pairing in pairings.iter().filter(|pairing| pairing.games > 0) {
        if let [Some(first), Some(second)] =
            pairing.players.each_ref().map(|player| names.iter().position(|name| name == player))
        {
            let own = Spread::percent(&pairing.score.estimate);
            cells[first][second] = own;
            cells[second][first] =
                Spread { value: 100.0 - own.value, low: 100.0 - own.high, high: 100.0 - own.low };
        }
    }
    Heat { titles: ["Player", "Opponent"], rows: names.clone(), columns: names, cells }
}

impl Match {
    /// Those of one description go together, and a group goes by its own name.
    fn players_text(&self) -> String {
        let names = self.names.iter().zip(&self.groups).map(|(name, group)| {
            group
                .as_ref()
                .map_or(format!("“{name}”"), |group| format!("the players of “{group}”"))
        });
        let sorts = grouped(self.players.iter().map(player_text).zip(names));
        let clause = |(text, names): &(String, Vec<String>)| {
            let verb = if names.len() == 1 { "was" } else { "were" };
            format!("{} {verb} {text}", listed(each_once(names)))
        };
        format!("Of these, {}", Vec::from_iter(sorts.iter().map(clause)).join("; "))
    }

    fn sentence(&self, summary: &Summary, games: u64, leader: &Rating) -> String {
        let games = counted(games as f64, "game");
        let [PairingRow { players: [first, second], score: own, .. }] = &summary.pairings[..]
        else {
            let precision = Spread::precision_of(summary.ratings.iter().map(Rating::spread));
            let elo = match leader.spread().interval(precision) {
                Some(bound) if leader.elo.is_infinite() => format!("{bound} Elo"),
                interval => {
                    format!(
                        "at {} Elo ({})",
                        precision.text(leader.elo),
                        interval.unwrap_or_default()
                    )
                }
            };
            let are_finite = summary.ratings.iter().all(|rating| rating.elo.is_finite());
            let lead = match &self.settings.anchor {
                _ if leader.low == leader.high => String::new(),
                Some(anchor) => format!(", {elo} above “{anchor}”"),
                None if are_finite => format!(", {elo} above the mean"),
                None => format!(", {elo} above the mean of the finite ratings"),
            };
            return format!("“{}” leads after {games}{lead}", leader.name);
        };
        let accepted = summary.sprt.as_ref().and_then(|sprt| sprt.accepted.as_ref());
        let verdict = accepted
            .map(|hypothesis| format!(", and the SPRT accepts {hypothesis}"))
            .unwrap_or_default();
        format!("“{first}” scores {} against “{second}” in {games}{verdict}", score(&own.estimate))
    }

    /// The test's state at ever longer steps, up to its `end`.
    fn sprt_path(&self, end: &SprtState) -> Option<Figure> {
        let (sprt, results) = (self.settings.sprt.as_ref()?, &self.state.pairings.first()?.results);
        let (mut counts, mut points) = (Tally::default(), Vec::new());
        let point =
            |state: &SprtState| (2.0 * state.counts.samples() as f64, Spread::exact(state.llr));
        while counts.samples() < end.counts.samples().min(results.in_order() / 2) {
            points.push(point(&sprt.status(counts)));
            let pairs = counts.samples();
            counts += results.tally(2 * pairs..2 * (pairs + 1 + pairs / 100), Sample::Pair);
        }
        points.push(point(end));
        let lines =
            Lines::single(Axis::from_zero("Games"), Axis::linear("Log-likelihood ratio"), points);
        let caption = "The sequential test, which stops when its path crosses a bound.";
        let lines = lines.with_level(end.upper, "H1").with_level(end.lower, "H0");
        Some(Figure::new("sprt", caption, lines))
    }
}
