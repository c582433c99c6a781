//! The top of a split tree, in which several moves may lead to one node.
//!
//! A node's `parent` is then only one of them. No descent enters the top, so nothing else needs to know.

use std::sync::MutexGuard;
use std::sync::atomic::Ordering::Relaxed;

use super::edges::Column;
use super::notes::Notes;
use super::{Edge, NodeId, Tree};
use crate::common::Seed;
use crate::engine::games::{Color, PointSet, Position};

impl<G: Position> Tree<G> {
    pub fn notes(&self) -> MutexGuard<'_, Notes> {
        self.notes.lock().expect("no panic under this lock")
    }

    /// A hash of a node's stones.
    pub fn key(&self, node: NodeId) -> u64 {
        key(self.position(node))
    }

    /// Links a move to the node that `find` gives for its [`key`](Self::key), if that has the same position.
    pub fn transpose(&self, step: Edge, find: &dyn Fn(u64) -> Option<NodeId>) -> Option<NodeId> {
        let position = self.position(step.node).after(step.slot);
        let twin = find(key(&position)).filter(|&twin| *self.position(twin) == position)?;
        Some(self.link(step, twin))
    }

    /// [`keep_only`](Self::keep_only) for a graph: keeps all that any move leads to, nearest first.
    pub(super) fn keep_reachable(&mut self, position: &G) {
        let mut ids = NodeId::first(self.len());
        let Some(root) = ids.find(|&id| self.position(id) == position) else { return self.clear() };
        // By the new numbers, each node's old number and new parent. And by the old numbers, the new.
        let mut kept = vec![(root, self.parent(NodeId::ROOT))];
        let (mut renumbered, mut node) = (vec![None; self.len()], NodeId::ROOT);
        while let Some(&(old, _)) = kept.get(node.index()) {
            for (slot, child) in self.children(old) {
                let new = *renumbered[child.index()].get_or_insert_with(|| {
                    kept.push((child, Edge { node, slot }));
                    kept.len() as u32 - 1
                });
                self.edges(old).cell(Column::Child, slot).store(new, Relaxed);
            }
            node.0 += 1;
        }
        let mut notes = std::mem::take(&mut self.notes().nodes);
        for (new, &(mut old, parent)) in kept.iter().enumerate() {
            // A node whose place was needed has gone to where the newcomer was.
            while old.index() < new {
                old = kept[old.index()].0;
            }
            self.move_node(old, NodeId(new as u32), parent);
            notes.swap(old.index(), new);
        }
        notes.truncate(kept.len());
        self.notes().nodes = notes;
        self.end_at(kept.len());
    }
}

fn key<G: Position>(position: &G) -> u64 {
    let (mut key, [black, white]) =
        (Seed::new(0), [Color::Black, Color::White].map(|color| position.stones(color)));
    for i in 0..G::Points::BYTES {
        key = key.child(u64::from(black.byte(i)) << 8 | u64::from(white.byte(i)));
    }
    key.bits()
}
