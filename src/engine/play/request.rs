//! What a search asks of its worker: threads, and the help of other ranks.
//!
//! A group's leader plays the games. For an agent that spans ranks, it sends each position to the
//! other members, which only search.

use serde::{Deserialize, Serialize};

use super::agent::Agent;
use crate::common::{Group, Result, Seed, Tag, WorkerContext};
use crate::engine::games::{Color, Move, Rules};
use crate::engine::gpu::Gpu;
use crate::engine::lanes::Simd;
use crate::engine::search::mcts::{Meter, Resources, Scheme};

/// A request for a move in one of the games that a searcher plays side by side.
#[derive(Clone)]
pub struct Turn<'a> {
    /// Which of those games it is, from 0. Turns are given in this order.
    pub place: usize,
    pub moves: &'a [(Color, Move)],
    pub color: Color,
    pub seed: Seed,
    /// What is added to the weights of the agent's patterns.
    pub weight_changes: Vec<i32>,
    /// Which member plays this game, if the agent is a mixture.
    pub member: usize,
    /// Played with no search, if it is legal.
    pub book_move: Option<Move>,
}

/// From a leader to a member. The leader sends `None` when it has no more.
#[derive(Serialize, Deserialize)]
pub struct SearchRequest {
    pub rules: Rules,
    pub agent: Agent,
    pub moves: Vec<(Color, Move)>,
    pub color: Color,
    pub seed: Seed,
    pub weight_changes: Vec<i32>,
}

/// As a leader, has the other ranks that `agent` spans start on `turn`.
pub fn request_search(
    context: &WorkerContext,
    agent: &Agent,
    rules: Rules,
    turn: &Turn,
) -> Result<()> {
    tell_members(context, agent.spread.ranks, &|member| {
        Some(SearchRequest {
            rules,
            agent: Agent { book: None, ..agent.clone() },
            moves: turn.moves.to_vec(),
            color: turn.color,
            weight_changes: turn.weight_changes.clone(),
            // The workers of a split tree have numbers of their own.
            seed: if agent.spread.scheme == Scheme::Split {
                turn.seed
            } else {
                turn.seed.named("member").child(member as u64)
            },
        })
    })
}

/// As a leader, tells the other ranks that there is nothing more to search.
pub fn dismiss_searchers(context: &WorkerContext) -> Result<()> {
    tell_members(context, usize::MAX, &|_| None)
}

fn tell_members(
    context: &WorkerContext,
    ranks: usize,
    request: &dyn Fn(usize) -> Option<SearchRequest>,
) -> Result<()> {
    let Some(group) = context.group.filter(|group| group.member() == Group::LEADER) else {
        return Ok(());
    };
    (1..ranks.min(group.size))
        .try_for_each(|member| group.send(member, Tag::Request, &request(member)))
}

/// The threads and ranks for one of `agent`'s searches.
pub fn resources<'a>(context: &'a WorkerContext, agent: &Agent) -> Result<Resources<'a>> {
    let helpers = match agent.spread.real_threads().unwrap_or(context.threads) {
        0 | 1 => None,
        threads => Some((context.helpers()?, threads - 1)),
    };
    let group =
        context.group.map(|group| Group { size: agent.spread.ranks.min(group.size), ..group });
    Ok(Resources {
        simd: Simd::chosen(),
        gpu: Gpu::if_open().filter(|_| context.may_use_gpu),
        halt: &context.halt,
        parallelism: agent.spread.parallelism(context.threads),
        helpers,
        group: group.filter(|group| group.size > 1),
        spread: agent.spread,
        times_phases: agent.times_phases,
        meter: Meter::default(),
    })
}
