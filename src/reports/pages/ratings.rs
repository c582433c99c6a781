//! The Elo ratings of one run's players, over their mean or over any one of them.

use super::figure::{Axis, Bars, Figure, Lines};
use super::numbers::percent;
use super::order::grouped;
use super::seeds::{self, Repeated};
use super::spread::Spread;

pub struct Ratings {
    pub players: Vec<RatedPlayer>,
    /// The player whose rating is 0.
    pub anchor: Option<usize>,
    pub confidence: f64,
}

pub struct RatedPlayer {
    pub name: String,
    /// The players of a group were made in the same way, from different seeds.
    pub group: Option<String>,
    /// All that decides how it plays, but its budget. Players of two runs are one only if this is the same too.
    pub identity: toml::Table,
    /// The first player that is the same but for its budget.
    pub family: usize,
    /// Its budget a move, if that is in playouts.
    pub playouts: Option<u32>,
    /// The same, in time.
    pub seconds: Option<f64>,
    /// As measured.
    pub seconds_a_move: f64,
    pub over_mean: Spread,
    /// Over each player.
    pub over: Vec<Spread>,
}

impl RatedPlayer {
    pub fn rating(&self, anchor: Option<usize>) -> Spread {
        anchor.map_or(self.over_mean, |anchor| self.over[anchor])
    }

    pub fn budget(&self) -> (Option<u32>, Option<u64>) {
        (self.playouts, self.seconds.map(f64::to_bits))
    }

    /// The first thing in which it is not the same player as `other`.
    pub fn difference<'a>(&'a self, other: &'a Self) -> Option<&'a str> {
        let mut keys = self.identity.keys().chain(other.identity.keys()).map(String::as_str);
        let key = keys.find(|&key| self.identity.get(key) != other.identity.get(key));
        key.or((self.budget() != other.budget()).then_some("budget"))
    }
}

impl Ratings {
    pub fn place_of(&self, name: &str) -> Option<usize> {
        self.players.iter().position(|player| player.name == name)
    }

    pub fn figures(&self) -> Vec<Figure> {
        let anchor = self.anchor.map(|anchor| &self.players[anchor]);
        let axis = anchor.map_or("Elo".into(), |anchor| format!("Elo over {}", anchor.name));
        let rated = |player: &RatedPlayer| (player.name.clone(), player.rating(self.anchor));
        let mut order = Vec::from_iter(&self.players);
        order.sort_by(|a, b| a.rating(self.anchor).rank(b.rating(self.anchor)));
        let is_shut_out = |player: &RatedPlayer| !player.rating(self.anchor).value.is_finite();
        let zero = match (anchor, order.iter().filter(|player| is_shut_out(player)).count()) {
            (Some(anchor), _) => format!("“{}” is 0", anchor.name),
            (None, count) if count % order.len() == 0 => "They average 0".into(),
            (None, _) => "Those that are finite average 0".into(),
        };
        let bars = Bars::new(Axis::linear("Elo"), 0.0, order.into_iter().map(rated));
        let caption = format!("Ratings with their {} intervals. {zero}.", percent(self.confidence));
        let mut figures = vec![Figure::new("elo", caption, bars)];
        figures.extend(self.by_budget(&axis));
        figures.iter_mut().for_each(|figure| figure.heading = "Ratings");
        let by_group = seeds::figures(&self.groups(), &axis, 0.0);
        figures.extend(by_group.into_iter().map(|figure| figure.under("Settings")));
        figures
    }

    fn groups(&self) -> Vec<Repeated> {
        // The anchor's own luck moves every rating alike.
        let anchor = self.anchor.map(|anchor| self.players[anchor].over_mean);
        let anchor = anchor.filter(|anchor| anchor.value.is_finite() && anchor.has_interval());
        let shared_error = anchor.map_or(0.0, |anchor| (anchor.high - anchor.low) / 2.0);
        let rated =
            |player: &RatedPlayer| Some((player.group.clone()?, player.rating(self.anchor)));
        let groups = grouped(self.players.iter().filter_map(rated)).into_iter();
        groups.map(|(name, results)| Repeated { name, results, shared_error }).collect()
    }

    /// If some player is there with more than one budget.
    fn by_budget(&self, axis: &str) -> Option<Figure> {
        let differs =
            |player: &RatedPlayer| self.players[player.family].budget() != player.budget();
        let stem = |family: usize| {
            let names = self.players.iter().filter(|player| player.family == family);
            common_name(&Vec::from_iter(names.map(|player| &*player.name)))
        };
        let label = |family: usize| {
            let mut others = self.players.iter().filter(|other| other.family != family);
            let is_shared = others.any(|other| stem(other.family) == stem(family));
            if is_shared { self.players[family].name.clone() } else { stem(family) }
        };
        let points = self
            .players
            .iter()
            .map(|player| (label(player.family), player, player.rating(self.anchor)));
        self.players.iter().any(differs).then(|| strength_by_budget(points.collect(), axis))
    }
}

/// What `names` begin with, or else the first of them.
fn common_name(names: &[&str]) -> String {
    let is_a_stem = |stem: &&str| names.iter().all(|name| name.starts_with(stem));
    let first = names[0];
    let ends = first.char_indices().filter(|(_, c)| !c.is_alphabetic()).map(|(end, _)| end);
    let stem = ends
        .map(|end| first[..end].trim_end_matches(|c: char| !c.is_alphabetic()))
        .rfind(is_a_stem);
    stem.filter(|stem| names.len() > 1 && !stem.is_empty()).unwrap_or(first).into()
}

/// Each point has the label of its curve. They are placed by playouts if all have those, and otherwise by time.
pub fn strength_by_budget(points: Vec<(String, &RatedPlayer, Spread)>, axis: &str) -> Figure {
    let has_playouts = points.iter().all(|(_, player, _)| player.playouts.is_some());
    let (x, budget) = if has_playouts {
        (Axis::log("Playouts a move"), "its playouts")
    } else {
        (Axis::log("Milliseconds a move"), "the wall time that it took")
    };
    let has_bounds = points.iter().any(|(.., rating)| rating.value.is_infinite());
    let arrows =
        if has_bounds { " An arrow begins at the bound that a shut-out gives." } else { "" };
    let points = points.into_iter().map(|(label, player, rating)| {
        let playouts = player.playouts.filter(|_| has_playouts);
        (label, playouts.map_or(1e3 * player.seconds_a_move, f64::from), rating)
    });
    let lines = Lines::new(x, Axis::linear(axis), points);
    Figure::new(
        "strength-by-budget",
        format!("Each player's strength against {budget}.{arrows}"),
        lines,
    )
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_family_is_named_by_what_its_players_names_share() {
        let families: [&[&str]; 4] =
            [&["uct-100", "uct-1600"], &["my bot 1s", "my bot 4s"], &["weak", "strong"], &["v2"]];
        assert_eq!(families.map(super::common_name), ["uct", "my bot", "weak", "v2"]);
    }
}
