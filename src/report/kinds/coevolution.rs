//! Populations and opening books.

use std::collections::HashMap;

use serde_json::Value;

use super::Telling;
use crate::report::account::Account;
use crate::report::figure::{Axis, Bars, Board, Figure, Heat, Lines, Scale, Spread};
use crate::report::json::{Fields, counted};

const MOST_LINES: usize = 6;

pub fn population(run: &Account) -> Telling {
    let summary = &run.summary;
    let members: Vec<_> =
        (0..summary.list("members").len()).map(|member| member.to_string()).collect();
    let row = |row: &Value| row.as_array().into_iter().flatten().map(Spread::percent).collect();
    let payoffs = Heat {
        titles: ["Member", "Opponent"],
        rows: members.clone(),
        columns: members.clone(),
        cells: summary.list("matrix").iter().map(row).collect(),
    };
    let shares = summary.list("mixture").iter().zip(&members);
    let shares = shares.map(|(share, member)| {
        (format!("member {member}"), Spread::exact(100.0 * share.as_f64().unwrap_or_default()))
    });
    let edges = summary
        .list("edges")
        .iter()
        .zip(1..)
        .map(|(edge, round)| (String::new(), f64::from(round), Spread::percent(edge)));
    let edges = Lines::new(
        Axis::new("Round", Scale::Count),
        Axis::new("Score against the mixture (%)", Scale::Linear),
        edges,
    );
    let figures = vec![
        Figure::new("payoffs", "The score of each row against each column, in %.", payoffs),
        Figure::new(
            "mixture",
            "The equilibrium of that game.",
            Bars {
                axis: Axis::from_zero("Share of the mixture (%)"),
                origin: 0.0,
                rows: shares.collect(),
            },
        ),
        Figure::new(
            "gap",
            "Each round's best response against the mixture before it. Its lead is the gap that was found.",
            edges.with_level(50.0, "even"),
        ),
    ];
    let search = format!(
        "the population has {} after {}",
        counted(members.len() as f64, "member"),
        counted(summary.number("search_games"), "game")
    );
    Telling::validated(run, search, ["its heaviest", "the starting agent"], figures)
}

pub fn book(run: &Account) -> Telling {
    let summary = &run.summary;
    let caption = "The book's main lines, from its own first move and the most played others. Each gives the score of its first move.";
    let search = format!(
        "the book has {} after {}",
        counted(summary.number("book_moves"), "move"),
        counted(summary.number("search_games"), "game")
    );
    Telling::validated(
        run,
        search,
        ["the agent with it", "itself without"],
        vec![Figure::new("main-lines", caption, main_lines(run))],
    )
}

/// From each first move, the book's own move or else the most played, until a line transposes or ends.
fn main_lines(run: &Account) -> Vec<Board> {
    let book: Value = run.file("book.json").parse().unwrap_or_default();
    let (Some(rules), Some(root)) = (run.rules, book.list("positions").first()) else {
        return Vec::new();
    };
    let positions: HashMap<_, _> =
        book.list("positions").iter().map(|position| (position.text("moves"), position)).collect();
    let line = |first: &Value| {
        let mut moves = format!("{} {}", root.text("moves"), first.text("move")).trim().to_owned();
        while let Some(next) =
            positions.get(&moves).and_then(|position| position.list("tried").first())
        {
            moves = format!("{moves} {}", next.text("move"));
        }
        let caption = format!(
            "{}: {:.0}% of {}",
            first.text("move"),
            100.0 * first.number("score"),
            counted(first.number("games"), "game")
        );
        Some(Board::Line(rules, rules.parse_game(&moves).ok()?, caption))
    };
    root.list("tried")
        .iter()
        .filter(|first| first.number("games") > 0.0)
        .take(MOST_LINES)
        .filter_map(line)
        .collect()
}
