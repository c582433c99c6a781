//! What a split search keeps from the last one, and the room that it has to grow in.

use crate::common::{Group, Halt, Result, Tag};
use crate::engine::games::Position;
use crate::engine::search::mcts::budget::PlayoutBudget;
use crate::engine::search::mcts::parallel::spread::Period;
use crate::engine::search::mcts::resources::Resources;
use crate::engine::search::mcts::settings::Budget;
use crate::engine::search::mcts::tree::{NodeId, Tree};

/// It is the same on every rank, whatever their trees have reserved in earlier games.
#[derive(Clone, Copy)]
pub struct Room {
    /// In all.
    pub top_nodes: usize,
    /// What a worker's tree may add besides the nodes of its playouts.
    pub spare_nodes: usize,
}

impl Room {
    /// The nodes that a search may add to the top. A report seldom has more than a few new ones.
    pub fn top_growth(resources: &Resources, playouts: &PlayoutBudget) -> usize {
        match (playouts.budget, resources.spread.period()) {
            (Budget::Playouts(playouts), Some(Period::Playouts(period))) => {
                16 * (resources.ranks() * playouts as usize / period as usize) + 512
            }
            _ => 1 << 16,
        }
    }
}

/// Whether all ranks of a group keep their trees for a search of `position`. The leader decides.
///
/// Its word follows its request for the search, so nobody waits for an answer. The others have trees for each
/// side, and do not hear when the leader drops its own, as it does between games.
pub fn agree_to_keep<G: Position>(
    top: &Tree<G>,
    position: &G,
    group: Group,
    halt: &Halt,
) -> Result<bool> {
    let is_same_side = top.len() > 0 && top.position(NodeId::ROOT).to_move() == position.to_move();
    let own = is_same_side.then(|| (top.len(), top.new_playouts(), top.key(NodeId::ROOT)));
    if group.member() == Group::LEADER {
        (1..group.size).try_for_each(|member| group.send(member, Tag::Request, &own))?;
        return Ok(is_same_side);
    }
    let word = group.wait_for::<Option<(usize, u64, u64)>>(Tag::Request, halt)?;
    Ok(is_same_side && word.is_some_and(|(_, leaders)| leaders == own))
}
