//! Games that another program adds.

mod game;
mod position;

pub use game::{AnyGame, Game, PlayoutEnd, PlayoutStart};
pub use position::AddedPosition;

use std::any::Any;
use std::sync::Arc;

use super::about::About;
use super::registry::GameName;
use crate::common::{Process, is_a_name};

/// Adds a game to this program, and returns its name.
///
/// Call it before [`main`](crate::main), or before reading a job that names the game. Adding the same
/// game again changes nothing.
///
/// # Panics
///
/// If the name is malformed or is that of another game, or if the usual board is larger than 19x19.
pub fn add_game<G: Game>() -> GameName {
    assert!(
        is_a_name(G::NAME),
        "a game's name is a small letter and then small letters, digits and hyphens, and `{}` is not",
        G::NAME
    );
    let game = GameName::add(About {
        name: G::NAME,
        title: G::NAME,
        usual_size: G::SIZE,
        check_size: G::check_size,
        symmetries: if G::IS_SYMMETRIC { About::EVERY_SYMMETRY } else { About::PLAIN.symmetries },
        start: Some(|size| Arc::new(G::start(size))),
        ..About::PLAIN
    });
    assert!(matches!(game, GameName::Added(_)), "{game} is the name of a built-in game");
    assert_eq!(G::check_size(game.usual_size()), Ok(()), "{game} must accept its usual board");
    let start = game.about().start.map(|start| start(game.usual_size()) as Arc<dyn Any>);
    assert!(start.is_some_and(|start| start.is::<G>()), "the name `{game}` is taken");
    Process::note_added_code();
    game
}
