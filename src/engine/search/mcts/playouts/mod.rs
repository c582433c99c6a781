//! Scores a leaf by playing its game out, as UCT (Kocsis and Szepesvári, 2006) and RAVE (Gelly and Silver, 2007) do.
//!
//! `steps` is one descent. `paths` holds a batch of them, whose playouts fill the vector lanes, and those that
//! take the same moves go down as one `batched_descent`.

mod batched_descent;
mod paths;
mod steps;

use super::evaluator::{Batch, Evaluator};
use super::resources::Resources;
use super::tree::edges::Formula;
use super::tree::view::Telling;
use super::tree::{Edge, NodeId};
use super::walker::{Root, Walker};
use crate::engine::games::{Playout, Position};
use paths::{BackUp, Paths, Select};

pub struct PlayoutEvaluator;

impl<G: Position> Evaluator<G> for PlayoutEvaluator {
    fn formula(&self) -> Formula {
        Formula::Uct
    }

    fn new_node(&self, walker: &Walker<G>, position: G, parent: Edge) -> Option<NodeId> {
        walker.new_node(position, parent)
    }

    fn batch<'a>(&'a self, _: &[Root<G>], resources: &Resources, _: u32) -> Box<dyn Batch<G> + 'a> {
        let paths = Paths::new(resources.parallelism.leaf_playouts);
        Box::new(PlayoutBatch { paths, playouts: Vec::new() })
    }
}

struct PlayoutBatch<G: Position> {
    paths: Paths<G>,
    playouts: Vec<Playout<G::Points>>,
}

impl<G: Position> Batch<G> for PlayoutBatch<G> {
    fn collect(&mut self, roots: &mut [Root<G>]) -> bool {
        roots[0].walker.simd.run(Select(&mut self.paths, roots));
        false
    }

    /// The threads that descend no tree share in the playouts of those that do.
    fn evaluate(&mut self, roots: &[Root<G>], resources: &Resources) {
        let (policy, starts, playouts) =
            (roots[0].walker.policy, &self.paths.starts, &mut self.playouts);
        let Resources { simd, gpu, parallelism, helpers, ref meter, .. } = *resources;
        if let Some(played) = gpu.and_then(|gpu| G::play_out_on(gpu, &policy.guides, starts)) {
            return playouts.extend(played);
        }
        let fan = helpers.map(|(pool, helpers)| {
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
        let simd = roots[0].walker.simd;
        simd.run(BackUp(&mut self.paths, roots, &self.playouts));
        self.playouts.clear();
        roots.iter_mut().for_each(|root| root.walker.view.after_batch(simd, Telling::WhenDue));
    }
}
