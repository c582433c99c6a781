//! The part of a rank that helps its group's leader to search.

use super::request::{SearchRequest, Turn};
use super::searcher::{Searcher, new_searcher};
use crate::common::{Result, Tag, WorkerContext};
use crate::engine::games::Rules;

/// Searches what the leader sends, until it has no more or this rank halts.
pub fn serve_searches(context: &WorkerContext) -> Result<()> {
    let Some(group) = context.group else { return Ok(()) };
    let mut searchers: [Option<(Rules, Box<dyn Searcher>)>; 2] = [None, None];
    while let Some((_, Some(request))) = group.wait_for(Tag::Request, &context.halt)? {
        let SearchRequest { rules, agent, moves, color, seed, weight_changes } = request;
        let kept = &mut searchers[color];
        kept.take_if(|(old_rules, searcher)| *old_rules != rules || !searcher.serves(&agent));
        let (_, searcher) = kept.get_or_insert_with(|| (rules, new_searcher(&agent, rules)));
        let turn = Turn {
            place: 0,
            moves: &moves,
            color,
            seed,
            weight_changes,
            member: 0,

            book_move: None,
        };
        searcher.choose(&agent, &[turn], context)?;
    }
    Ok(())
}
