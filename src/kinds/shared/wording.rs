//! Games and players in words, for a report's paragraph of method.

use crate::engine::games::Rules;
use crate::engine::play::{Agent, Contestant, Ruleset};
use crate::engine::search::mcts::Budget;
use crate::reports::pages::{counted, listed};

/// As in "9x9 Go (komi 7.5, positional ko)".
pub fn game_text(rules: Rules) -> String {
    let variants = [
        rules.komi_if_counted().map(|komi| format!("komi {komi}, {} ko", rules.ko)),
        (rules.handicap > 0).then(|| format!("handicap {}", rules.handicap)),
        rules.hollow.then(|| "hollow board".into()),
        rules.swap.then(|| "swap rule".into()),
    ];
    let variants = Vec::from_iter(variants.into_iter().flatten()).join(", ");
    let variants = if variants.is_empty() { variants } else { format!(" ({variants})") };
    format!("{}x{} {}{variants}", rules.size.rows(), rules.size.columns(), rules.game.about().title)
}

pub fn ruleset_text(rules: &Ruleset) -> String {
    match rules {
        Ruleset::Board(rules) => game_text(*rules),
        Ruleset::External(game) => {
            format!("a game refereed by “{}”", game.referee.command.join(" "))
        }
    }
}

/// As in "Monte Carlo tree search with 100 playouts a move".
pub fn agent_text(agent: &Agent) -> String {
    let budget = match agent.budget {
        Budget::Playouts(playouts) => {
            counted(playouts.into(), if agent.model.is_some() { "visit" } else { "playout" })
        }
        Budget::Time(time) => humantime::format_duration(time).to_string(),
    };
    let count = |count: usize, thing: &str| (count > 1).then(|| counted(count as f64, thing));
    let parts = [
        Some(format!("{budget} a move")),
        agent.model.as_ref().map(|_| "a learned model".into()),
        agent.book.as_ref().map(|_| "an opening book".into()),
        (!agent.patterns.is_empty()).then(|| "patterns".into()),
        count(agent.mixture.len(), "mixed member"),
        count(
            agent.spread.threads.unwrap_or(1),
            if agent.spread.emulate { "emulated worker" } else { "thread" },
        ),
        count(agent.spread.ranks, "rank"),
    ];
    format!("Monte Carlo tree search with {}", listed(parts.into_iter().flatten()))
}

pub fn player_text(player: &Contestant) -> String {
    match player {
        Contestant::BuiltIn(agent) => agent_text(agent),
        Contestant::Outside(program) => format!("the engine “{}”", program.command.join(" ")),
        Contestant::Minimax(minimax) => format!("minimax search to depth {}", minimax.depth),
    }
}
