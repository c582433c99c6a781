//! One thread's descents in flight, and the kernels that make and finish them.

use std::ops::Range;

use super::steps::{RaveUpdate, Walker};
use super::tree::{NodeId, Step};
use crate::games::{Game, Playout, Start};
use crate::lanes::{Isa, Kernel};
use crate::seed::Seed;

/// A tree that a thread descends.
pub struct Stand<'a, G: Game> {
    pub walker: Walker<'a, G>,
    pub seed: Seed,
    /// Its playouts in this batch.
    pub numbers: Range<u32>,
}

pub struct Batch<'a, G: Game> {
    pub stands: Vec<Stand<'a, G>>,
    leaf_playouts: usize,
    steps: Vec<Step>,
    descents: Vec<Descent>,
    pub starts: Vec<Start<G>>,
    pub playouts: Vec<Playout<G::Points>>,
    /// Those whose node another thread was writing. A shared tree is a batch's only one.
    pub deferred: Vec<RaveUpdate<G::Points>>,
}

struct Descent {
    stand: usize,
    steps: Range<usize>,
    playouts: Range<usize>,
}

impl<'a, G: Game> Batch<'a, G> {
    pub fn new(stands: Vec<Stand<'a, G>>, leaf_playouts: usize) -> Self {
        let (steps, descents, starts, playouts, deferred) = Default::default();
        Self { stands, leaf_playouts, steps, descents, starts, playouts, deferred }
    }
}

/// Makes a node for a position, below a step that it does not link.
pub struct Plant<'a, G: Game>(pub Walker<'a, G>, pub G, pub Step);

impl<G: Game> Kernel for Plant<'_, G> {
    type Output = Option<NodeId>;

    #[inline(always)]
    fn run<I: Isa>(self) -> Option<NodeId> {
        self.0.add_node::<I::Counts>(self.1, self.2)
    }
}

pub struct Select<'a, 'b, G: Game>(pub &'a mut Batch<'b, G>);

impl<G: Game> Kernel for Select<'_, '_, G> {
    type Output = ();

    #[inline(always)]
    fn run<I: Isa>(self) {
        let Batch { stands, leaf_playouts, steps, descents, starts, .. } = self.0;
        for (stand, Stand { walker, seed, numbers }) in stands.iter().enumerate() {
            let (visits, mut number) = (walker.count_visits(numbers.len() as u32), numbers.start);
            while number < numbers.end {
                let (first_step, first_start) = (steps.len(), starts.len());
                let start = walker.select::<I::Counts>(
                    seed.child(number.into()),
                    visits + (number - numbers.start),
                    steps,
                );
                starts.push(start);
                number += 1;
                while starts.len() - first_start < *leaf_playouts && number < numbers.end {
                    starts.push(Start { seed: seed.child(number.into()), ..start });
                    number += 1;
                }
                descents.push(Descent {
                    stand,
                    steps: first_step..steps.len(),
                    playouts: first_start..starts.len(),
                });
            }
        }
    }
}

pub struct BackUp<'a, 'b, G: Game>(pub &'a mut Batch<'b, G>);

impl<G: Game> Kernel for BackUp<'_, '_, G> {
    type Output = ();

    #[inline(always)]
    fn run<I: Isa>(self) {
        let Batch { stands, steps, descents, starts, playouts, deferred, .. } = self.0;
        for descent in descents.drain(..) {
            for (index, playout) in playouts[descent.playouts].iter().enumerate() {
                stands[descent.stand].walker.back_up::<I::Counts>(
                    &steps[descent.steps.clone()],
                    playout,
                    index == 0,
                    deferred,
                );
            }
        }
        stands[0].walker.after_batch::<I::Counts>(playouts.len() as u32, deferred);
        steps.clear();
        starts.clear();
        playouts.clear();
    }
}
