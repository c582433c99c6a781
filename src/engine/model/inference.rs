//! One thread's use of a network, on the positions of one game.
//!
//! A search's positions differ in a few stones. So the first layer's sums are kept for the last position with each
//! side to move, and only the features that differ from it are added or taken away.

use super::cache::{Cache, Evaluation};
use super::features::each_feature;
use super::network::{Change, Network, Workspace};
use super::shape::{Row, softmax};
use crate::engine::games::{PointSet, Position, Symmetry};
use crate::engine::lanes::Simd;

pub struct Inference<G: Position> {
    /// By slot.
    cells: Vec<usize>,
    /// By the side to move.
    latest: [Accumulator<G::Points>; 2],
    room: Workspace,
    cache: Cache<G>,
}

#[derive(Clone)]
struct Accumulator<P> {
    features: Vec<P>,
    sums: Vec<Row<i16>>,
}

impl<G: Position> Inference<G> {
    pub fn new(network: &Network) -> Self {
        let blank = Accumulator {
            features: vec![G::Points::EMPTY; network.shape.features],
            sums: vec![Row::default(); network.layout.cells],
        };
        let cells = network.layout.cells_of::<G::Points>(Symmetry(0));
        Self {
            cells,
            latest: [blank.clone(), blank],
            room: network.workspace(),
            cache: Cache::new(),
        }
    }

    /// The score that the side to move can expect. `network` is the one that this was made for.
    pub fn evaluate(
        &mut self,
        network: &Network,
        simd: Simd,
        position: &G,
        moves: G::Points,
    ) -> f32 {
        let Self { cells, latest, room, cache } = self;
        let place = cache.place_of(position);
        if let Some(known) = place
            && (known.moves, &known.position) == (moves, position)
        {
            room.logits.clone_from(&known.logits);
            return known.score;
        }
        let (Accumulator { features, sums }, mut feature) = (&mut latest[position.to_move()], 0);
        each_feature(position, &mut |now| {
            let before = std::mem::replace(&mut features[feature], now);
            for slot in ((now | before) - (now & before)).slots() {
                room.changes.push(Change {
                    feature,
                    cell: cells[slot.index()],
                    is_added: now.contains(slot),
                });
            }
            feature += 1;
        });
        room.moves.clear();
        moves.slots().for_each(|slot| room.moves.push(cells[slot.index()]));
        let score = network.run(simd, sums, room);
        let logits = room.logits.clone();
        *place = Some(Box::new(Evaluation { position: position.clone(), moves, score, logits }));
        score
    }

    /// Those of the `moves` of the last evaluation, in the order of their slots.
    pub fn logits(&mut self) -> &mut [f32] {
        &mut self.room.logits
    }

    /// The same as probabilities. It takes their place.
    pub fn priors(&mut self) -> &[f32] {
        softmax(&mut self.room.logits);
        &self.room.logits
    }
}
