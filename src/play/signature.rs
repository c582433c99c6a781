//! A fingerprint of how this build plays.

use std::sync::{Mutex, PoisonError};

use super::{Agent, Contestant, Games, Saver, Station};
use crate::error::Result;
use crate::games::{GameName, PlayoutPolicy, Rules};
use crate::patterns::Pattern;
use crate::search::mcts::{Budget, Settings};
use crate::seed::Seed;

/// A hash of a few short games. Builds with the same signature play the same game from one seed.
///
/// Its agents spell out their settings, so that retuning a default does not change it: a run keeps
/// its own settings.
pub fn signature(game: GameName) -> Result<String> {
    // Every run of a sweep asks.
    static KNOWN: Mutex<Vec<(GameName, String)>> = Mutex::new(Vec::new());
    let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some((_, signature)) = known.iter().find(|(other, _)| *other == game) {
        return Ok(signature.clone());
    }
    play_and_hash(game).inspect(|signature| known.push((game, signature.clone())))
}

fn play_and_hash(game: GameName) -> Result<String> {
    let rave = Settings {
        exploration: 0.1,
        rave: 300.0,
        rave_prior: 6,
        policy: if game == GameName::Go { PlayoutPolicy::Heavy } else { PlayoutPolicy::Light },
        knowledge: 1.0,
        expand_after: 2,
        leaves: 4,
        virtual_loss: 2,
        tree_mb: 1,
        reuse_tree: true,
    };
    let agent = |settings, patterns| Agent {
        budget: Budget::Playouts(64),
        settings,
        auto_leaves: false,
        resign_below: 0.0,
        patterns,
        ..Agent::baseline(game)
    };
    let patterns = [("X?/?@", 20), ("#*?O", -20)]
        .map(|(diagram, weight)| Pattern::new(diagram.parse().expect("it is well formed"), weight));
    let uct = Settings {
        rave: 0.0,
        exploration: 0.5,
        policy: PlayoutPolicy::Light,
        knowledge: 0.0,
        ..rave
    };
    let players = [agent(rave, patterns.into()), agent(uct, Vec::new())].map(Contestant::BuiltIn);
    let games = Games::new("signature".into(), 0..4, 1, Rules::new(game, "5x6".parse()?), players);
    let played = games.play(&Station::alone(1), &mut Saver::none())?.unwrap_or_default();
    Ok(format!("{:016x}", Seed::new(0).named(&played.moves.join("\n")).bits()))
}
