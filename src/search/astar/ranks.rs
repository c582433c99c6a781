//! A team on every rank. Rank 0 is the paper's message broker: it passes on each better node that it
//! hears of, and no search ever waits for a message.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::agent::Best;
use super::{Database, Puzzle, Solution, Team};
use crate::cluster::{Channel, Halt, Rank, Transport};
use crate::error::Result;
use crate::seed::Seed;

#[derive(Serialize, Deserialize)]
enum Order {
    /// It ends the search of the puzzle before.
    Solve(u64, Puzzle, Seed),
    Better(Best),
    Dismiss,
}

/// It goes with the number of its puzzle, since it may come late.
#[derive(Serialize, Deserialize)]
enum Report {
    Better(Best),
    Solved(Solution),
}

fn tell_all(transport: &dyn Transport, order: &Order) -> Result<()> {
    transport.ranks().skip(1).try_for_each(|rank| transport.send(rank, Channel::Searches, order))
}

/// On rank 0: solves a puzzle with all ranks. Each call has its own `number`.
pub fn lead(
    transport: &dyn Transport,
    team: &Team,
    number: u64,
    puzzle: Puzzle,
    seed: Seed,
) -> Result<Solution> {
    tell_all(transport, &Order::Solve(number, puzzle, seed))?;
    let mut told = u8::MAX;
    let mut broker = |best: &mut Best| {
        while let Some((_, (about, report))) =
            transport.receive::<(u64, Report)>(Channel::Reports, Duration::ZERO)?
        {
            match report {
                Report::Solved(solution) if about == number => return Ok(Some(solution)),
                Report::Better(other) if about == number && other.0 < best.0 => *best = other,
                _ => {}
            }
        }
        if best.0 < std::mem::replace(&mut told, best.0) {
            tell_all(transport, &Order::Better(*best))?;
        }
        Ok(None)
    };
    let mut heard = Ok(None);
    let own = team.solve(puzzle, Database::shared(), seed, &mut |best| {
        heard = broker(best);
        matches!(heard, Ok(None))
    });
    Ok(own.or(heard?).expect("the search stops only for another rank's solution"))
}

pub fn dismiss(transport: &dyn Transport) -> Result<()> {
    tell_all(transport, &Order::Dismiss)
}

/// On the other ranks: searches what rank 0 sends, until it dismisses them.
pub fn follow(transport: &dyn Transport, team: &Team) -> Result<()> {
    let wait = || {
        Ok(transport
            .wait_for(Channel::Searches, &Halt::default())?
            .map_or(Order::Dismiss, |(_, order)| order))
    };
    let mut next = None;
    loop {
        next = match next.map_or_else(wait, Ok)? {
            Order::Solve(number, puzzle, seed) => help(transport, team, number, puzzle, seed)?,
            Order::Better(_) => None,
            Order::Dismiss => return Ok(()),
        };
    }
}

/// Returns the order that cut the search short, if one did.
fn help(
    transport: &dyn Transport,
    team: &Team,
    number: u64,
    puzzle: Puzzle,
    seed: Seed,
) -> Result<Option<Order>> {
    let report = |report: Report| transport.send(Rank::FIRST, Channel::Reports, &(number, report));
    let mut known = u8::MAX;
    let mut talk = |best: &mut Best| {
        if best.0 < known {
            report(Report::Better(*best))?;
        }
        while let Some((_, order)) = transport.receive(Channel::Searches, Duration::ZERO)? {
            match order {
                Order::Better(other) if other.0 < best.0 => *best = other,
                Order::Better(_) => {}
                order => return Ok(Some(order)),
            }
        }
        known = best.0;
        Ok(None)
    };
    let (seed, mut heard) = (seed.named("rank").child(transport.rank().0 as u64), Ok(None));
    let solution = team.solve(puzzle, Database::shared(), seed, &mut |best| {
        heard = talk(best);
        matches!(heard, Ok(None))
    });
    solution.map(|solution| report(Report::Solved(solution))).transpose()?;
    heard
}
