//! Minimax as Chen and Ji tabulate it, and cooperative A* as Halme plots it.

use serde_json::{Value, json};

use super::{Telling, highest};
use crate::report::account::Account;
use crate::report::figure::{Axis, Figure, Lines, Scale, Shape, Spread};
use crate::report::json::{Fields, counted, figures};
use crate::report::table::Table;

pub fn minimax(run: &Account) -> Telling {
    let searches = run.summary.list("searches");
    let deepest = highest(searches, "depth").map_or(0.0, |row| row.number("depth"));
    let at_depth = searches.iter().filter(|row| row.number("depth") == deepest);
    let threads = |row: &Value| counted(row.number("threads"), "thread");
    let times = searches.iter().map(|row| {
        (
            format!("{}, {}", row.text("order"), threads(row)),
            row.number("depth"),
            Spread::exact(1e3 * row.number("seconds")),
        )
    });
    let by_threads = |y: Axis, key| {
        let points = at_depth
            .clone()
            .map(|row| (row.text("order"), row.number("threads"), Spread::exact(row.number(key))));
        Lines::new(Axis::new("Threads", Scale::Doubling), y, points)
    };
    let inserts = run.summary.list("tables").iter().flat_map(|row| {
        [("lock-free", "lock_free_seconds"), ("locked map", "locked_seconds")].map(|(name, key)| {
            (
                format!("{name}, {}", threads(row)),
                row.number("keys"),
                Spread::exact(row.number("keys") / row.number(key) / 1e6),
            )
        })
    });
    let table = searches.iter().map(|row| {
        json!({
            "Order": row["order"], "Depth": row["depth"], "Threads": row["threads"], "States": row["states"],
            "Repeated": row["repeated"], "Milliseconds": 1e3 * row.number("seconds"),
        })
    });
    let plots = vec![
        Figure::new(
            "time",
            "The median time of a search.",
            Lines::new(
                Axis::new("Depth (plies)", Scale::Count),
                Axis::new("Time (ms)", Scale::Log),
                times,
            ),
        ),
        Figure::new(
            "speed-up",
            format!("At depth {deepest}. The grey line is a perfect speed-up."),
            Lines {
                has_diagonal: true,
                ..by_threads(Axis::new("Speed-up", Scale::Doubling), "speed_up")
            },
        ),
        Figure::new(
            "repeated",
            format!("Work that was done twice, at depth {deepest}."),
            by_threads(
                Axis { reaches: vec![0.0], ..Axis::new("Repeated states", Scale::Count) },
                "repeated",
            ),
        ),
        Figure::new(
            "table",
            "The lock-free table beside a locked map.",
            Lines::new(
                Axis::new("Keys", Scale::Log),
                Axis::from_zero("Million keys a second"),
                inserts,
            ),
        ),
        Figure::new("searches", "Every search.", Table::from_iter(table)),
    ];
    let quickest =
        at_depth.clone().min_by(|a, b| a.number("seconds").total_cmp(&b.number("seconds")));
    let sentence = quickest.map(|row| {
        let (states, time) =
            (counted(row.number("states"), "state"), figures(1e3 * row.number("seconds")));
        format!(
            "depth {deepest} has {states}, and takes {time} ms at best: {} on {}",
            row.text("order"),
            threads(row)
        )
    });
    let headline = quickest.map(|row| {
        ("Best time of the deepest search (ms)".into(), Spread::exact(1e3 * row.number("seconds")))
    });
    Telling { sentence: sentence.unwrap_or_default(), headline, figures: plots }
}

pub fn astar(run: &Account) -> Telling {
    let (ratios, groups) = (run.summary.list("ratios"), run.summary.list("groups"));
    let most = highest(ratios, "agents").map_or(0.0, |row| row.number("agents"));
    let widest = |row: &&Value| row.number("agents") == most;
    let by_agents = ratios
        .iter()
        .map(|row| (row.text("algorithm"), row.number("agents"), Spread::of(row, "typical_ratio")));
    let by_length = groups.iter().filter(widest).map(|row| {
        (row.text("algorithm"), row.number("length"), Spread::exact(row.number("ratio")))
    });
    let share = || Axis::from_zero("Nodes opened, as a share of A*'s");
    let counts = |search: &Value| {
        crate::stats::median(search.list("opened").iter().filter_map(Value::as_f64))
            .unwrap_or(f64::NAN)
    };
    let instances = run.events("result").flat_map(|instance| {
        let searches = instance.list("searches");
        Vec::from_iter(searches.iter().skip(1).filter(widest).map(|search| {
            (search.text("method"), counts(&searches[0]), Spread::exact(counts(search)))
        }))
    });
    let instances = Lines::new(
        Axis::new("Nodes opened by A*", Scale::Log),
        Axis::new("Nodes opened by the winning agent", Scale::Log),
        instances,
    );
    let agents = counted(most, "agent");
    let plots = vec![
        Figure::new(
            "by-agents",
            "The winning agent on a typical puzzle: the geometric mean.",
            Lines::new(Axis::new("Agents", Scale::Doubling), share(), by_agents)
                .with_level(1.0, "A*"),
        ),
        Figure::new(
            "by-length",
            format!("The means of each length, with {agents}."),
            Lines::new(Axis::new("Optimal length (moves)", Scale::Count), share(), by_length)
                .with_level(1.0, "A*"),
        ),
        Figure::new(
            "puzzles",
            format!("Each puzzle, with {agents}. Below the grey line they beat A*."),
            Lines { shape: Shape::Dots, has_diagonal: true, ..instances },
        ),
    ];
    let shares: Vec<_> = ratios
        .iter()
        .filter(widest)
        .map(|row| {
            format!("{} under {}", figures(row.number("typical_ratio")), row.text("algorithm"))
        })
        .collect();
    let sentence = (!shares.is_empty()).then(|| {
        format!(
            "with {agents}, the winner's nodes on a typical puzzle, as a share of A*'s, are {}",
            shares.join(" and ")
        )
    });
    Telling { sentence: sentence.unwrap_or_default(), headline: None, figures: plots }
}
