//! What a model learns from a search of its own: the policy of completed Q-values (Danihelka and others, 2022).
//!
//! ```text
//! q = a move's mean score, or with no visit (v + N Σ prior q / Σ prior) / (1 + N), with sums over the visited moves
//! the policy = softmax(logit + c (50 + the most visits) q), where q is scaled to run from 0 to 1
//! ```
//!
//! That policy has little noise, but stays near the priors. The move that the search chose is noisy, and goes much
//! further from them. A model learns fastest from a mean of the two.

use super::gumbel::VISIT_OFFSET;
use crate::engine::games::{Position, Size};
use crate::engine::model::{Target, point_of, softmax};
use crate::engine::search::mcts::tree::ranking::Found;
use crate::engine::search::mcts::tree::{NodeId, Tree};

/// c.
const SCALE: f32 = 0.1;
/// The chosen move's share of that mean.
const CHOSEN_SHARE: f32 = 0.4;
/// Scores that are nearer than this differ only by their rounding, and are not scaled further.
const LEAST_RANGE: f32 = 0.01;

/// With the score of the best move.
pub fn improved_policy<G: Position>(tree: &Tree<G>, size: Size) -> Target {
    let (edges, mut moves) = (tree.edges(NodeId::ROOT), tree.root_moves());
    let point = |found: &Found| point_of::<G::Points>(found.slot, size);
    moves.retain(|found| found.wins != Some(false));
    let Some(best) = moves.first() else { return Target { score: Some(0.0), policy: Vec::new() } };
    if best.wins.is_some() {
        return Target { score: Some(1.0), policy: vec![(point(best), 1.0)] };
    }
    let (mut visits, mut priors, mut sum) = (0.0, f32::MIN_POSITIVE, 0.0);
    for found in moves.iter().filter(|found| found.visits > 0) {
        visits += found.visits as f32;
        priors += edges.prior(found.slot);
        sum += edges.prior(found.slot) * found.score as f32;
    }
    let value = edges.value(best.slot);
    let unvisited = (value + visits * sum / priors) / (1.0 + visits);
    let score = |found: &Found| if found.visits > 0 { found.score as f32 } else { unvisited };
    let (low, high) =
        moves.iter().map(score).fold((1.0, 0.0), |(low, high), q| (q.min(low), q.max(high)));
    let sigma = SCALE * (VISIT_OFFSET + best.visits) as f32 / (high - low).max(LEAST_RANGE);
    let logit = |found| sigma * score(found) + libm::logf(edges.prior(found.slot));
    let mut shares = Vec::from_iter(moves.iter().map(logit));
    softmax(&mut shares);
    shares.iter_mut().for_each(|share| *share *= 1.0 - CHOSEN_SHARE);
    shares[0] += CHOSEN_SHARE;
    Target {
        score: Some(score(best).clamp(0.001, 0.999)),
        policy: moves.iter().map(point).zip(shares).collect(),
    }
}
