//! Scores a leaf by playing its game out, as UCT (Kocsis and Szepesvári, 2006) and RAVE (Gelly and Silver, 2007) do.
//!
//! `steps` is one descent. `paths` holds a batch of them, whose playouts fill the vector lanes, and those that
//! take the same moves go down as one `batched_descent`.

mod batched_descent;
mod paths;
mod steps;

use super::evaluator::{Batch, Context, Evaluator};
use super::selection::Formula;
use super::tree::view::Telling;
use super::tree::{Edge, NodeId, Tree};
use super::walker::{Root, Walker};
use crate::engine::games::{Playout, Position, Slot};
use paths::{BackUp, Paths, Select};

pub struct PlayoutEvaluator;

impl<G: Position> Evaluator<G> for PlayoutEvaluator {
    /// Half points, so that a draw is a whole number.
    fn win(&self) -> u32 {
        2
    }

    fn prior(&self, _: &Tree<G>, _: Slot) -> Option<f64> {
        None
    }

    fn new_node(&self, walker: &Walker<G>, position: G, parent: Edge) -> Option<NodeId> {
        walker.new_node(position, parent)
    }

    fn choose(&self, walker: &Walker<G>, node: NodeId, visits: u32, salt: u32) -> Option<Slot> {
        walker.choose(Formula::Uct, node, visits, salt)
    }

    fn batch<'a>(&'a self, _: &[Root<G>], context: Context<'a, G>) -> Box<dyn Batch<G> + 'a> {
        let paths = Paths::new(context.resources.parallelism.leaf_playouts);
        Box::new(PlayoutBatch { context, paths, playouts: Vec::new() })
    }
}

struct PlayoutBatch<'a, G: Position> {
    context: Context<'a, G>,
    paths: Paths<G>,
    playouts: Vec<Playout<G::Points>>,
}

impl<G: Position> Batch<G> for PlayoutBatch<'_, G> {
    fn collect(&mut self, roots: &mut [Root<G>]) -> bool {
        self.context.resources.simd.run(Select(&mut self.paths, roots));
        false
    }

    /// The threads that descend no tree share in the playouts of those that do.
    fn evaluate(&mut self, _: &[Root<G>]) {
        let Context { policy, resources, meter, .. } = self.context;
        let (starts, playouts) = (&self.paths.starts, &mut self.playouts);
        let (simd, parallelism) = (resources.simd, resources.parallelism);
        if let Some(played) = resources.gpu.and_then(|gpu| policy.play_out_on(gpu, starts)) {
            return playouts.extend(played);
        }
        let fan = resources.helpers.map(|(pool, helpers)| {
            (pool, (1 + helpers) / (parallelism.trees * parallelism.sharers))
        });
        let Some((pool, threads @ 2..)) = fan else {
            return policy.play_out(simd, starts, playouts);
        };
        let mut shares = starts.chunks(starts.len().div_ceil(threads));
        let own = shares.next().unwrap_or_default();
        let mut others = vec![Vec::new(); shares.len()];
        pool.in_place_scope(|scope| {
            for (share, results) in shares.zip(&mut others) {
                scope.spawn(move |_| meter.as_helper(|| policy.play_out(simd, share, results)));
            }
            policy.play_out(simd, own, playouts);
        });
        playouts.extend(others.into_iter().flatten());
    }

    fn back_up(&mut self, roots: &mut [Root<G>]) {
        let simd = self.context.resources.simd;
        simd.run(BackUp(&mut self.paths, roots, &self.playouts));
        self.playouts.clear();
        roots.iter_mut().for_each(|root| root.walker.view.after_batch(simd, Telling::WhenDue));
    }
}
