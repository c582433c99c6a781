//! Minimax to a fixed depth on Connect Four, with no pruning, as Chen and Ji parallelised it.
//!
//! The states form a graph, since moves transpose, and the table lets each be scored once.
//! Breadth first, the threads divide each ply's frontier, on the way down and again on the way up.
//! Depth first, they all start at the root, and each leaves for last the states that another has entered.
//! Breadth first, a GPU can score the leaves.

use serde::{Deserialize, Serialize};
use tinyvec::ArrayVec;

use super::bitboard::{BOARD, BOTTOM, Bitboard};
use super::scores::{Entry, MAX_SCORE, ScoreTable};
use crate::common::Halt;
use crate::engine::games::{GameName, Move, Rules};
use crate::engine::gpu::{Gpu, Shader};
use crate::engine::search::on_threads;

/// Its table takes 300 MB, and the frontiers as much again.
pub const MAX_DEPTH: u32 = 12;
/// Those whose children go to a GPU together.
const STATES_FOR_A_DISPATCH: usize = 1 << 17;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Order {
    #[serde(alias = "bfs", alias = "breadth_first")]
    BreadthFirst,
    #[serde(alias = "dfs", alias = "depth_first")]
    DepthFirst,
}

impl Order {
    pub fn name(self) -> &'static str {
        ["breadth-first", "depth-first"][self as usize]
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Minimax {
    pub depth: u32,
    pub order: Order,
    pub threads: usize,
}

#[derive(Debug, Default, PartialEq)]
pub struct Searched {
    /// Each legal move, and its score for the mover.
    pub moves: Vec<(Move, i32)>,
    /// The distinct states below the root.
    pub states: u64,
    /// How often a thread went into a state that another had entered and not yet scored.
    pub repeated: u64,
}

impl Minimax {
    /// It knows one game, on one board.
    pub fn can_play(rules: Rules) -> bool {
        (rules.game, rules.size) == (GameName::Connect4, GameName::Connect4.usual_size())
    }

    /// Returns `None` if it is halted first.
    pub fn search(&self, root: Bitboard, halt: &Halt) -> Option<Searched> {
        self.search_with(None, root, halt)
    }

    /// The same, where a breadth-first search leaves the scoring to any `gpu`. Also `None` if that is lost.
    pub fn search_with(&self, gpu: Option<&Gpu>, root: Bitboard, halt: &Halt) -> Option<Searched> {
        let table = ScoreTable::new(most_states(self.depth));
        let (states, repeated) = match self.order {
            Order::BreadthFirst => (self.by_frontiers(gpu, root, &table, halt)?, 0),
            Order::DepthFirst => {
                let threads = on_threads(self.threads, |_| {
                    let mut descent = Descent { table: &table, halt, states: 0, repeated: 0 };
                    descent.best_score(root, self.depth).map(|_| (descent.states, descent.repeated))
                });
                threads
                    .into_iter()
                    .try_fold((0, 0), |sum, own| Some((sum.0 + own?.0, sum.1 + own?.1)))?
            }
        };
        let moves = root
            .moves()
            .map(|cell| (Bitboard::move_at(cell), -known_score(&table, root.after(cell))));
        Some(Searched { moves: moves.collect(), states, repeated })
    }

    /// Returns the number of states.
    fn by_frontiers(
        &self,
        gpu: Option<&Gpu>,
        root: Bitboard,
        table: &ScoreTable,
        halt: &Halt,
    ) -> Option<u64> {
        let (mut frontiers, mut states) = (vec![vec![root]], 0);
        for ply in 1..=self.depth {
            let parts = self.divide(&frontiers[ply as usize - 1], |part| {
                let (mut next, mut leaves, mut states) = (Vec::new(), Vec::new(), 0);
                for part in part.chunks(STATES_FOR_A_DISPATCH) {
                    for &state in part {
                        for (child, entry, _) in children(state, table).filter(|child| child.2) {
                            states += 1;
                            match (is_a_leaf(child, self.depth - ply), gpu) {
                                (false, _) => next.push(child),
                                (true, None) => entry.set(leaf_score(child)),
                                (true, Some(_)) => leaves.push((child, entry)),
                            }
                        }
                    }
                    if let Some(gpu) = gpu.filter(|_| !leaves.is_empty()) {
                        let scores = leaf_scores(gpu, leaves.iter().map(|&(state, _)| state))?;
                        leaves
                            .drain(..)
                            .zip(scores)
                            .for_each(|((_, entry), score)| entry.set(score));
                    }
                }
                Some((next, states))
            });
            let parts: Vec<_> = parts.into_iter().collect::<Option<_>>()?;
            states += parts.iter().map(|(_, states)| states).sum::<u64>();
            frontiers.push(parts.into_iter().flat_map(|(next, _)| next).collect());
            if halt.is_raised() {
                return None;
            }
        }
        for frontier in frontiers[1..].iter().rev() {
            self.divide(frontier, |part| {
                for &state in part {
                    let scores = children(state, table).filter_map(|(_, entry, _)| entry.score());
                    table.entry(state.key()).0.set(-scores.min().expect("it is no leaf"));
                }
            });
        }
        Some(states)
    }

    fn divide<T: Send>(
        &self,
        frontier: &[Bitboard],
        work: impl Fn(&[Bitboard]) -> T + Sync,
    ) -> Vec<T> {
        /// Fewer are done sooner than a thread starts.
        const STATES_FOR_A_THREAD: usize = 256;
        let threads = self.threads.min(frontier.len() / STATES_FOR_A_THREAD).max(1);
        let edge = |thread: usize| frontier.len() * thread / threads;
        on_threads(threads, |thread| work(&frontier[edge(thread)..edge(thread + 1)]))
    }
}

/// One thread's depth-first search.
struct Descent<'a> {
    table: &'a ScoreTable,
    halt: &'a Halt,
    states: u64,
    repeated: u64,
}

impl Descent<'_> {
    fn best_score(&mut self, state: Bitboard, depth: u32) -> Option<i32> {
        if self.halt.is_raised() {
            return None;
        }
        let (mut best, mut entered) =
            (-MAX_SCORE, ArrayVec::from_array_empty([None; Bitboard::COLUMNS]));
        state.moves().for_each(|cell| self.table.prefetch(state.after(cell).key()));
        for child in state.moves().map(|cell| state.after(cell)) {
            match self.table.entry(child.key()) {
                (entry, true) => {
                    self.states += 1;
                    best = best.max(-self.score(child, entry, depth - 1)?);
                }
                (entry, false) => entered.push(Some((child, entry))),
            }
        }
        // To wait for another thread would be a lock, so this one joins in.
        for &waiting in entered.as_slice() {
            let (child, entry) = waiting?;
            self.repeated += u64::from(entry.score().is_none());
            best = best.max(-entry.score().or_else(|| self.score(child, entry, depth - 1))?);
        }
        Some(best)
    }

    #[inline(always)]
    fn score(&mut self, state: Bitboard, entry: Entry, depth: u32) -> Option<i32> {
        let score = if is_a_leaf(state, depth) {
            leaf_score(state)
        } else {
            self.best_score(state, depth)?
        };
        entry.set(score);
        Some(score)
    }
}

/// Each with its entry, and whether that is new.
#[inline(always)]
fn children(
    state: Bitboard,
    table: &ScoreTable,
) -> impl Iterator<Item = (Bitboard, Entry<'_>, bool)> {
    for cell in state.moves() {
        table.prefetch(state.after(cell).key());
    }
    state.moves().map(move |cell| {
        let child = state.after(cell);
        let (entry, is_new) = table.entry(child.key());
        (child, entry, is_new)
    })
}

fn known_score(table: &ScoreTable, state: Bitboard) -> i32 {
    table.entry(state.key()).0.score().expect("the search has scored it")
}

#[inline(always)]
fn is_a_leaf(state: Bitboard, depth: u32) -> bool {
    depth == 0 || state.all == BOARD || state.is_lost()
}

/// For the side to move. A finished game outranks any guess, and a quick win a slow one. The guess
/// counts discs by how central they are, and threats.
#[inline(always)]
pub(super) fn leaf_score(state: Bitboard) -> i32 {
    const MIDDLE_ROWS: u64 = BOTTOM * 0b00_1100;
    const WEIGHTS: [(u64, u32); 4] = [
        (0x00_00_00_3f_00_00_00, 3),
        (0x00_00_3f_3f_3f_00_00, 2),
        (0x00_3f_3f_3f_3f_3f_00, 1),
        (MIDDLE_ROWS, 2),
    ];
    let worth = |discs: u64| {
        let places: u32 =
            WEIGHTS.iter().map(|(cells, weight)| weight * (discs & cells).count_ones()).sum();
        (places + 10 * state.threats(discs).count_ones()) as i32
    };
    if state.is_lost() {
        state.all.count_ones() as i32 - MAX_SCORE
    } else if state.all == BOARD {
        0
    } else {
        (worth(state.own) - worth(state.other())).clamp(-200, 200)
    }
}

pub(super) fn leaf_scores(gpu: &Gpu, states: impl Iterator<Item = Bitboard>) -> Option<Vec<i32>> {
    const SHADER: Shader = Shader { source: include_str!("leaf_score.wgsl"), outputs: 1 };
    let words = |Bitboard { own, all }| [own, own >> 32, all, all >> 32].map(|word| word as u32);
    let input: Vec<_> = states.flat_map(words).collect();
    gpu.run(SHADER, input.len() / 4, input).map(bytemuck::cast_vec)
}

/// A state p plies down is a choice of p cells by columns, and of the half of them that each side has.
fn most_states(depth: u32) -> usize {
    let choose = |n: usize, k: usize| (0..k).fold(1, |ways, i| ways * (n - i) / (i + 1));
    (0..=depth as usize).map(|ply| choose(ply + 6, 6) * choose(ply, ply / 2)).sum()
}
