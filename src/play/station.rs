//! Where games are played: a thread, its helpers, and the other ranks of its group.
//!
//! A group's leader plays the games. For a player that spans ranks, it sends each position to the
//! other members, which know nothing of games or jobs and only search, or evaluate a part of a matrix.

use std::cell::{OnceCell, RefCell};

use rayon::{ThreadPool, ThreadPoolBuilder};
use serde::{Deserialize, Serialize};

use super::Agent;
use super::outside::Engines;
use super::player::{Searcher, Turn, new_searcher};
use super::spread::Share;
use crate::cluster::{Channel, Group, Halt, Local};
use crate::error::{Error, Result};
use crate::games::{Color, Move, Rules};
use crate::lanes::Simd;
use crate::search::mcts::Crew;
use crate::seed::Seed;

pub struct Station<'a> {
    /// `None` for a station on its own.
    pub(super) group: Option<Group<'a>>,
    /// What a player that asks for all threads gets.
    pub(super) threads: usize,
    pub halt: Halt,
    /// Made on first use, so only players that share a tree pay for it.
    helpers: OnceCell<ThreadPool>,
    most_threads: usize,
    /// Outside engines stay up from one task to the next.
    pub(super) engines: RefCell<Engines>,
}

/// What a leader asks of a member.
#[derive(Serialize, Deserialize)]
pub(super) enum Errand {
    Search(Box<SearchOrder>),
    Evaluate(Share),
    Dismiss,
}

#[derive(Serialize, Deserialize)]
pub(super) struct SearchOrder {
    rules: Rules,
    agent: Agent,
    moves: Vec<(Color, Move)>,
    color: Color,
    seed: Seed,
    nudges: Vec<i32>,
}

impl<'a> Station<'a> {
    /// `most_threads` is the most that any player here names.
    pub fn new(group: Option<Group<'a>>, threads: usize, most_threads: usize, halt: Halt) -> Self {
        Self {
            group,
            threads,
            halt,
            helpers: OnceCell::new(),
            most_threads: most_threads.max(threads),
            engines: RefCell::default(),
        }
    }

    pub fn alone(threads: usize) -> Self {
        Self::new(None, threads, threads, Halt::default())
    }

    /// Runs `lead` with a group of `ranks` stations like this one, the others as threads here.
    pub fn hosting<T>(&self, ranks: usize, lead: impl FnOnce(&Station) -> Result<T>) -> Result<T> {
        let (network, halt) = (Local::network(ranks), &self.halt);
        let (threads, most_threads) = ((self.threads / ranks).max(1), self.most_threads);
        let station = |transport| {
            Station::new(Some(Group::whole(transport)), threads, most_threads, halt.clone())
        };
        std::thread::scope(|scope| {
            let _halt = halt.on_drop();
            for transport in &network[1..] {
                scope.spawn(move || {
                    let _halt = halt.on_drop();
                    station(transport).follow().expect("messages within a process are readable");
                });
            }
            lead(&station(&network[0]))
        })
    }

    /// Searches what the leader sends until it dismisses the group, or this rank halts.
    pub fn follow(&self) -> Result<()> {
        let Some(group) = self.group else { return Ok(()) };
        let mut searchers: [Option<(Rules, Box<dyn Searcher>)>; 2] = [None, None];
        while let Some((_, errand)) = group.transport.wait_for(Channel::Searches, &self.halt)? {
            let SearchOrder { rules, agent, moves, color, seed, nudges } = match errand {
                Errand::Search(order) => *order,
                Errand::Evaluate(share) => {
                    self.evaluate_for(group, share)?;
                    continue;
                }
                Errand::Dismiss => break,
            };
            let kept = &mut searchers[color];
            kept.take_if(|(old_rules, searcher)| {
                *old_rules != rules || !searcher.has_patterns_of(&agent)
            });
            let (_, searcher) = kept.get_or_insert_with(|| (rules, new_searcher(&agent, rules)));
            searcher.choose(
                &agent,
                &[Turn {
                    table: 0,
                    moves: &moves,
                    color,
                    seed,
                    nudges,
                    is_fresh: false,
                    book_move: None,
                }],
                self,
            )?;
        }
        Ok(())
    }

    pub fn dismiss(&self) -> Result<()> {
        self.tell_members(usize::MAX, |_| Errand::Dismiss)
    }

    /// As a leader, has the other ranks that `agent` spans start on `turn`.
    pub(super) fn enlist(&self, agent: &Agent, rules: Rules, turn: &Turn) -> Result<()> {
        self.tell_members(agent.ranks, |member| {
            let seed = turn.seed.named("member").child(member as u64);
            Errand::Search(Box::new(SearchOrder {
                rules,
                agent: Agent { book: None, ..agent.clone() },
                moves: turn.moves.to_vec(),
                color: turn.color,
                nudges: turn.nudges.clone(),
                seed,
            }))
        })
    }

    fn tell_members(&self, ranks: usize, order: impl Fn(usize) -> Errand) -> Result<()> {
        let Some(group) = self.group.filter(|group| group.member() == 0) else { return Ok(()) };
        (1..ranks.min(group.size)).try_for_each(|member| {
            group.transport.send(group.rank_of(member), Channel::Searches, &order(member))
        })
    }

    /// The threads and ranks for one of `agent`'s searches.
    pub(super) fn crew(&self, agent: &Agent) -> Result<Crew<'_>> {
        let helpers = match agent.real_threads().unwrap_or(self.threads) {
            0 | 1 => None,
            threads => Some((self.helpers()?, threads - 1)),
        };
        let group = self.group.map(|group| Group { size: agent.ranks.min(group.size), ..group });
        Ok(Crew {
            simd: Simd::chosen(),
            halt: &self.halt,
            team: agent.team(self.threads),
            helpers,
            group: group.filter(|group| group.size > 1),
            sharing: agent.sharing,
            times_phases: agent.times_phases,
        })
    }

    pub(super) fn helpers(&self) -> Result<&ThreadPool> {
        if let Some(pool) = self.helpers.get() {
            return Ok(pool);
        }
        let pool = thread_pool((self.most_threads - 1).max(1))?;
        Ok(self.helpers.get_or_init(|| pool))
    }
}

pub fn thread_pool(threads: usize) -> Result<ThreadPool> {
    let pool = ThreadPoolBuilder::new().num_threads(threads).build();
    pool.map_err(|cause| Error::Failed(format!("cannot start {threads} threads: {cause}")))
}
