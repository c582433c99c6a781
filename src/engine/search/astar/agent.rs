//! One A* search (Hart, Nilsson and Raphael, 1968), a node at a time: Halme's A!Solver and A!Select.
//!
//! His pseudocode never reopens a node, which needs a consistent heuristic. The database is not, so by default
//! a node is opened again whenever a shorter way to it is found. [`Variant`] has this and the other differences.

use std::fmt::{self, Display};
use std::str::FromStr;
use std::sync::Mutex;
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;

use hashbrown::HashMap;
use rand::RngExt;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IteratorRandom;
use serde::{Deserialize, Serialize};

use super::database::Database;
use super::open_list::{Open, OpenList, Queue};
use super::puzzle::Puzzle;
use crate::common::Seed;

/// How an agent chooses among the nodes of least cost.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Method {
    /// The head of the queue.
    #[serde(rename = "A*")]
    Plain,
    /// One at random.
    #[serde(rename = "A?")]
    Random,
    /// The nearest to the best node that any agent has opened.
    #[serde(rename = "A!")]
    Cooperative,
}

impl Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(["A*", "A?", "A!"][*self as usize])
    }
}

impl FromStr for Method {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.to_lowercase().as_str() {
            "a*" | "plain" | "astar" => Ok(Self::Plain),
            "a?" | "random" => Ok(Self::Random),
            "a!" | "cooperative" => Ok(Self::Cooperative),
            _ => Err(format!(
                "`{text}` is not a method; the choices are plain (A*), random (A?) and cooperative (A!)"
            )),
        }
    }
}

/// The details in which a search may follow Halme's. docs/reference.md describes each.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Variant {
    /// The most nodes of equal cost that an agent chooses among.
    pub peek: usize,
    pub reopen: bool,
    pub reflection: bool,
    pub queue: Queue,
    pub ties: Ties,
}

/// Which node A! takes of those that are equally near to the best.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Ties {
    /// So agents differ even if they take fair turns.
    Random,
    /// The nearest to the head of the queue. Agents then differ only by when news reaches them.
    First,
}

impl Variant {
    pub const USUAL: Self = Self {
        peek: 16,
        reopen: true,
        reflection: true,
        queue: Queue::Buckets,
        ties: Ties::Random,
    };

    #[inline(always)]
    pub(super) fn estimate(self, database: &Database, puzzle: Puzzle) -> u8 {
        if self.reflection { database.estimate(puzzle) } else { database.sum(puzzle) }
    }

    /// With its share of the map and the lists, at the moment when each has just doubled.
    pub fn bytes_a_node(self) -> usize {
        if self.queue == Queue::Buckets { 80 } else { 110 }
    }
}

/// A node, and its estimated distance from the goal.
pub type Best = (u8, Puzzle);

/// Where agents leave the node nearest to the goal. They take its lock only when it has changed.
pub struct Noticeboard {
    estimate: AtomicU8,
    best: Mutex<Best>,
}

impl Noticeboard {
    pub fn new(best: Best) -> Self {
        Self { estimate: best.0.into(), best: best.into() }
    }

    /// Posts `own` if it is better than the board's, and else takes the board's if that is.
    #[inline(always)]
    pub fn exchange(&self, own: &mut Best) {
        if own.0 != self.estimate.load(Relaxed) {
            let mut best = self.best.lock().expect("no panic under this lock");
            if own.0 < best.0 {
                *best = *own
            } else {
                *own = *best
            }
            self.estimate.store(best.0, Relaxed);
        }
    }
}

/// Is added to the moves of a node that must not be opened again.
const CLOSED: u8 = 128;

pub struct Agent<'a> {
    database: &'a Database,
    method: Method,
    variant: Variant,
    rng: Xoshiro256PlusPlus,
    /// The fewest moves found so far to each node.
    moves: HashMap<Puzzle, u8, crate::common::WordHashing>,
    /// A node stays here when a shorter way to it is found, and is skipped later.
    open: OpenList,
    best: Best,
    pub opened: u64,
}

impl<'a> Agent<'a> {
    pub fn new(
        start: Puzzle,
        database: &'a Database,
        method: Method,
        variant: Variant,
        seed: Seed,
    ) -> Self {
        let best = (variant.estimate(database, start), start);
        let (moves, open) = (HashMap::default(), OpenList::new(variant.queue));
        let mut agent =
            Self { database, method, variant, rng: seed.rng(), moves, open, best, opened: 0 };
        agent.reach(start, 0, best.0);
        agent
    }

    pub fn nodes(&self) -> usize {
        self.moves.len()
    }

    /// No solution is shorter.
    pub fn least_length(&self) -> u8 {
        self.open.least_cost()
    }

    /// Opens a node, and says whether it is the goal.
    pub fn step(&mut self, board: &Noticeboard) -> bool {
        let (cost, Open { puzzle, moves, .. }) = self.select(board);
        self.opened += 1;
        if !self.variant.reopen {
            self.moves.insert(puzzle, CLOSED + moves);
        }
        let estimate = cost - moves;
        if estimate < self.best.0 && self.method == Method::Cooperative {
            self.best = (estimate, puzzle);
            board.exchange(&mut self.best);
        }
        // All are estimated first, so that their cache misses overlap.
        let (mut neighbours, mut count) = ([(puzzle, 0); 4], 0);
        for next in puzzle.neighbours() {
            neighbours[count] = (next, self.variant.estimate(self.database, next));
            count += 1;
        }
        for &(next, estimate) in &neighbours[..count] {
            self.reach(next, moves + 1, estimate);
        }
        puzzle == Puzzle::GOAL
    }

    #[inline(always)]
    fn reach(&mut self, puzzle: Puzzle, moves: u8, estimate: u8) {
        let known = self.moves.entry(puzzle).or_insert(CLOSED - 1);
        if moves < *known && *known < CLOSED {
            *known = moves;
            self.open
                .push(moves + estimate, Open { puzzle, moves, distance: 0, distance_for: u8::MAX });
        }
    }

    /// With its cost.
    fn select(&mut self, board: &Noticeboard) -> (u8, Open) {
        loop {
            let peeked =
                self.open.peek(if self.method == Method::Plain { 1 } else { self.variant.peek });
            let chosen = match self.method {
                Method::Plain => 0,
                Method::Random => self.rng.random_range(0..peeked.len()),
                Method::Cooperative => {
                    board.exchange(&mut self.best);
                    let (estimate, best) = self.best;
                    for node in peeked.iter_mut().filter(|node| node.distance_for != estimate) {
                        (node.distance, node.distance_for) = (node.puzzle.distance(best), estimate);
                    }
                    let least = peeked.iter().map(|node| node.distance).min();
                    let mut nearest =
                        (0..peeked.len()).filter(|&index| Some(peeked[index].distance) == least);
                    match self.variant.ties {
                        Ties::Random => nearest.choose(&mut self.rng),
                        Ties::First => nearest.next_back(),
                    }
                    .expect("there is a node")
                }
            };
            let (node, from_head) = (peeked[chosen], peeked.len() - 1 - chosen);
            let cost = self.open.least_cost();
            self.open.remove(from_head);
            if self.moves[&node.puzzle] == node.moves {
                return (cost, node);
            }
        }
    }

    /// The moves to the goal, once it has been opened.
    pub fn path(&self) -> String {
        let before = |puzzle: &Puzzle| {
            let moves = self.moves[puzzle] % CLOSED;
            puzzle
                .neighbours()
                .find(|other| self.moves.get(other).is_some_and(|&fewer| fewer % CLOSED < moves))
        };
        let back: Vec<_> = std::iter::successors(Some(Puzzle::GOAL), before).collect();
        back.windows(2).rev().map(|step| step[1].letter_to(step[0])).collect()
    }
}
