//! Matches and tournaments.

use serde_json::json;

use super::{Telling, highest, samples_and_score};
use crate::report::account::Account;
use crate::report::figure::{Axis, Bars, Figure, Heat, Lines, Scale, Spread};
use crate::report::json::{Fields, counted, figures, plain, score};
use crate::report::table::Table;

pub fn tell(run: &Account) -> Telling {
    let (summary, players) = (&run.summary, run.summary.list("players"));
    if summary["games"] == 0 {
        return Telling::default();
    }
    let mut ratings: Vec<_> = summary
        .list("ratings")
        .iter()
        .map(|row| (row.text("name"), Spread::of(row, "elo")))
        .collect();
    ratings.sort_by(|a, b| b.1.value.total_cmp(&a.1.value));
    let names: Vec<_> = ratings.iter().map(|(name, _)| name.clone()).collect();
    let costs = players.iter().map(|row| {
        json!({
            "Player": row["name"], "Games": row["games"], "Score": score(row), "Forfeits": row["forfeits"],
            "CPU seconds": row["cpu_seconds"], "Playouts a move": row["playouts_per_move"],
        })
    });
    let figures = vec![
        Figure::new(
            "elo",
            "Ratings with their intervals. They average 0.",
            Bars { axis: Axis::new("Elo", Scale::Linear), origin: 0.0, rows: ratings },
        ),
        Figure::new(
            "cross-table",
            "The score of each row against each column, in %.",
            cross_table(run, names),
        ),
        Figure::new(
            "sprt",
            "The sequential test, which stops when its path crosses a bound.",
            sprt_path(run),
        ),
        Figure::new("players", "The players.", Table::from_iter(costs)),
    ];
    let headline = players
        .first()
        .map(|first| ("Score of the first player (%)".into(), Spread::percent(first)));
    Telling { sentence: sentence(run), headline, figures }
}

fn sentence(run: &Account) -> String {
    let (summary, games) = (&run.summary, counted(run.summary.number("games"), "game"));
    if let [pairing] = summary.list("pairings") {
        let verdict = summary["sprt"]["accepted"]
            .as_str()
            .map(|hypothesis| format!(", and the SPRT accepts {hypothesis}"));
        let [first, second] = [0, 1].map(|side| plain(&pairing["players"][side]));
        return format!(
            "“{first}” scores {} against “{second}” in {games}{}",
            score(pairing),
            verdict.unwrap_or_default()
        );
    }
    highest(summary.list("ratings"), "elo").map_or_else(String::new, |leader| {
        let [elo, low, high] = ["elo", "low", "high"].map(|key| figures(leader.number(key)));
        format!(
            "“{}” leads after {games}, at {elo} Elo ({low} to {high}) above the mean",
            leader.text("name")
        )
    })
}

fn cross_table(run: &Account, names: Vec<String>) -> Heat {
    let mut cells = vec![vec![Spread::exact(f64::NAN); names.len()]; names.len()];
    for pairing in
        run.summary.list("pairings").iter().filter(|pairing| pairing.number("games") > 0.0)
    {
        if let [Some(first), Some(second)] =
            [0, 1].map(|side| names.iter().position(|name| pairing["players"][side] == **name))
        {
            let own = Spread::percent(pairing);
            (cells[first][second], cells[second][first]) = (
                own,
                Spread { value: 100.0 - own.value, low: 100.0 - own.high, high: 100.0 - own.low },
            );
        }
    }
    Heat { titles: ["Player", "Opponent"], rows: names.clone(), columns: names, cells }
}

fn sprt_path(run: &Account) -> Lines {
    let points = run.sprt_path.iter().map(|status| {
        (
            String::new(),
            2.0 * samples_and_score(&status["counts"]).0,
            Spread::exact(status.number("llr")),
        )
    });
    let bound = |key| run.summary["sprt"].number(key);
    Lines::new(Axis::from_zero("Games"), Axis::new("Log-likelihood ratio", Scale::Linear), points)
        .with_level(bound("upper"), "H1")
        .with_level(bound("lower"), "H0")
}
