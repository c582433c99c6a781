//! One thread's use of a network, on the positions of one game.
//!
//! The network sees each position in its standard orientation, so an evaluation does not depend on what the cache
//! holds. A search's positions differ in a few stones. So the first layer's sums are kept for the last position with
//! each orientation and side to move, and only the features that differ from it are added or taken away.

use super::cache::{Cache, Entry};
use super::chunk::Chunks;
use super::features::each_feature;
use super::network::{Change, Network, Workspace};
use super::orientation::Orientations;
use super::probability::sigmoid;
use crate::engine::games::{PointSet, Position, Symmetry};
use crate::engine::lanes::Simd;

pub struct Inference<G: Position> {
    /// By slot.
    cells: Vec<usize>,
    orientations: Orientations,
    /// By symmetry, and then by the side to move.
    latest: Vec<[Accumulator<G::Points>; 2]>,
    room: Workspace,
    cache: Cache<G::Points>,
}

#[derive(Clone)]
struct Accumulator<P> {
    /// The last position's features, and then its moves; and the image of each of those.
    inputs: Vec<P>,
    images: Vec<P>,
    /// The images of the features that `sums` has, which are those of the last position that the cache lacked.
    summed: Vec<P>,
    sums: Chunks<i16>,
}

impl<G: Position> Inference<G> {
    pub fn new(network: &Network) -> Self {
        let Network { layout, symmetries, shape, .. } = network;
        let none = vec![G::Points::EMPTY; shape.features + 1];
        let sums = Chunks::zeroed(network.chunks());
        let blank = Accumulator { inputs: none.clone(), images: none.clone(), summed: none, sums };
        Self {
            cells: layout.cells_of::<G::Points>(Symmetry(0)),
            orientations: Orientations::new::<G::Points>(symmetries, layout.size),
            latest: vec![[blank.clone(), blank]; symmetries.len()],
            room: network.workspace(1),
            cache: Cache::new(shape.features + 1),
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
        let (Self { cells, orientations, latest, room, cache }, mover) = (self, position.to_move());
        let (symmetry, hash) =
            orientations.standard([position.stones(mover), position.stones(!mover)]);
        let Accumulator { inputs, images, summed, sums } = &mut latest[symmetry][mover];
        let mut add = |input: usize, now: G::Points| {
            let (before, mut image) = (std::mem::replace(&mut inputs[input], now), images[input]);
            (now ^ before)
                .each(|slot| image = image ^ G::Points::single(orientations.image(symmetry, slot)));
            images[input] = image;
        };
        each_feature(position, network.shape.features, &mut add);
        add(network.shape.features, moves);

        let Entry { inputs: known, outputs } = cache.entry(hash);
        let (score, by_slot) = outputs.split_last_mut().expect("there is a score");
        if known != images {
            known.copy_from_slice(images);
            for feature in 0..network.shape.features {
                let now = images[feature];
                (now ^ std::mem::replace(&mut summed[feature], now)).each(|slot| {
                    room.changes.push(Change {
                        feature,
                        cell: cells[slot.index()],
                        is_added: now.contains(slot),
                    })
                });
            }
            let moves = images[network.shape.features];
            room.moves.clear();
            moves.each(|slot| room.moves.push(cells[slot.index()]));
            *score = sigmoid(network.run(simd, sums, room));
            let mut logits = room.logits.iter();
            moves.each(|slot| by_slot[slot.index()] = *logits.next().expect("each move has one"));
        }
        room.logits.clear();
        moves.each(|slot| room.logits.push(by_slot[orientations.image(symmetry, slot).index()]));
        *score
    }

    /// Those of the `moves` of the last evaluation, in the order of their slots.
    pub fn logits(&mut self) -> &mut [f32] {
        &mut self.room.logits
    }
}
