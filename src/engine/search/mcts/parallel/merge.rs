//! Makes the searches of several trees one, on one rank or on many, by merging their statistics.
//!
//! A merge begins and ends while no descent is in flight, so it never sees a virtual loss. Each tree
//! gives what its shared nodes have gained since the last merge, and takes the total less its own part.
//! So priors and other trees' counts are never sent, and no visit is counted twice. Across ranks the
//! search goes on while the allreduce is under way. If the seed is to fix the search, it goes on for an
//! eighth of a period, rounded up to whole batches, and then waits for the total.
//!
//! The root is always shared. A node below is shared from the merge at which the totals show that it
//! has enough of the visits. All ranks see the same totals, so they agree on that with no message.
//!
//! Proofs are shared too: a tree that has solved its root stops, and its visits would not show why.
//!
//! The sum also counts the ranks that are still searching. All stop at the sum where that is zero,
//! so they agree on the last merge whatever their clocks say.

use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use super::allreduce::Allreduce;
use super::forest::Forest;
use super::spread::{Period, Spread};
use crate::common::{Group, Halt, Result};
use crate::engine::games::Slot;
use crate::engine::search::mcts::tree::edges::BARRED;
use crate::engine::search::mcts::tree::{Edge, NodeId};

/// The status that a rank adds to a sum while it searches.
const SEARCHING: [u32; 3] = [1, 0, 0];

/// One position, in every tree.
struct SharedNode {
    /// From the root.
    path: Vec<Slot>,
    /// Each tree's node, with its counts that are not news. A tree that is full may lack it.
    copies: Vec<Option<(NodeId, Vec<u32>)>>,
    /// Those whose children may yet be shared, each with the visits of all trees since this node was.
    moves: Vec<(Slot, u32)>,
}

struct Round<'a> {
    /// Each tree's part.
    parts: Vec<Vec<u32>>,
    sum: Allreduce<'a, Vec<u32>>,
}

pub struct Merger<'a> {
    forest: &'a dyn Forest,
    group: Option<Group<'a>>,
    spread: Spread,
    /// The period in playouts, if the seed is to fix the search.
    fixed_period: Option<u32>,
    shared: Vec<SharedNode>,
    /// How many counts a node has. The first quarter are visits.
    counts: usize,
    /// When the last round began, and a tree's playouts by then.
    last_start: (Instant, u32),
    round: Option<Round<'a>>,
    /// Of all trees and ranks.
    playouts: u64,
    merges: u32,
    cpu: Duration,
}

impl<'a> Merger<'a> {
    pub fn new(
        forest: &'a dyn Forest,
        group: Option<Group<'a>>,
        spread: Spread,
        is_fixed: bool,
    ) -> Self {
        let fixed_period = match spread.period() {
            Some(Period::Playouts(period)) if is_fixed => Some(period),
            _ => None,
        };
        let (shared, round, playouts, merges, cpu) = Default::default();
        let (counts, last_start) = (forest.counts(0, NodeId::ROOT).len(), (Instant::now(), 0));
        let mut merger = Self {
            forest,
            group,
            spread,
            fixed_period,
            shared,
            counts,
            last_start,
            round,
            playouts,
            merges,
            cpu,
        };
        merger.share(Vec::new(), vec![Some(NodeId::ROOT); forest.trees()]);
        merger
    }

    /// A tree's playouts at the next [`exchange`](Self::exchange), if that comes at a fixed count.
    pub fn due_at(&self) -> Option<u32> {
        let period = self.fixed_period?;
        let gap = if self.round.is_some() { period.div_ceil(8) } else { period };
        Some(self.last_start.1.saturating_add(gap))
    }

    /// Whether the search should pause for an [`exchange`](Self::exchange). It does not wait.
    pub fn is_due(&mut self, playouts: u32) -> Result<bool> {
        let is_ready = match &mut self.round {
            Some(round) => round.sum.poll(Duration::ZERO)?,
            None => self.is_period_over(playouts),
        };
        Ok(self.due_at().map_or(is_ready, |count| playouts >= count))
    }

    /// Ends the round that is under way, and begins the next if its time has come.
    pub fn exchange(&mut self, playouts: u32, halt: &Halt) -> Result<()> {
        while self.round.is_some() && !halt.is_raised() {
            self.advance(SEARCHING, Halt::PATIENCE)?;
        }
        if self.round.is_none() && self.is_period_over(playouts) {
            self.last_start = (Instant::now(), playouts);
            if self.group.is_some() && self.fixed_period.is_some() {
                let round = self.start_round(SEARCHING);
                self.round.insert(round).sum.poll(Duration::ZERO)?;
            } else {
                self.advance(SEARCHING, Duration::ZERO)?;
            }
        }
        Ok(())
    }

    fn is_period_over(&self, playouts: u32) -> bool {
        match self.spread.period() {
            Some(Period::Time(period)) => self.last_start.0.elapsed() >= period,
            Some(Period::Playouts(period)) => playouts - self.last_start.1 >= period,
            None => false,
        }
    }

    /// Goes on merging until every rank has finished. Returns the merges made, and all ranks' CPU time.
    pub fn finish(mut self, cpu: Duration, halt: &Halt) -> Result<(u32, Duration)> {
        let status = [0, cpu.as_secs() as u32, cpu.subsec_micros()];
        while !halt.is_raised() && self.advance(status, Halt::PATIENCE)? != Some(0) {}
        Ok((self.merges, self.cpu))
    }

    /// `status` is whether this rank is still searching, and if not its CPU seconds and microseconds.
    /// If the round ends, returns the number of ranks that were still searching.
    fn advance(&mut self, status: [u32; 3], patience: Duration) -> Result<Option<u32>> {
        let mut round = self.round.take().unwrap_or_else(|| self.start_round(status));
        if !round.sum.poll(patience)? {
            self.round = Some(round);
            return Ok(None);
        }
        let (counts, &[searching, seconds, microseconds]) =
            round.sum.values.split_last_chunk().expect("the sum ends with the status");
        let (counts, proofs) = counts.split_at(self.shared.len() * self.counts);
        self.take_in(counts, &round.parts);
        self.take_proofs(proofs);
        self.playouts += u64::from(counts[..self.counts / 4].iter().sum::<u32>());
        self.merges += 1;
        self.cpu = Duration::from_secs(seconds.into()) + Duration::from_micros(microseconds.into());
        if searching > 0 {
            self.share_more(counts);
        }
        Ok(Some(searching))
    }

    fn start_round(&mut self, status: [u32; 3]) -> Round<'a> {
        let mut sum = vec![0; self.shared.len() * self.counts];
        let mut parts = vec![sum.clone(); self.forest.trees()];
        let mut proofs = vec![0; sum.len() / 4];
        for (tree, part) in parts.iter_mut().enumerate() {
            for (place, shared) in self.shared.iter_mut().enumerate() {
                let Some((node, known)) = &mut shared.copies[tree] else { continue };
                let (counts, first) = (self.forest.counts(tree, *node), place * self.counts);
                for ((count, known), news) in counts.iter().zip(known).zip(&mut part[first..]) {
                    let count = count.load(Relaxed);
                    *news = count.wrapping_sub(std::mem::replace(known, count)) & !BARRED;
                }
                self.forest.add_proofs(tree, *node, &mut proofs[first / 4..]);
            }
            sum.iter_mut().zip(&*part).for_each(|(sum, news)| *sum += news);
        }
        sum.extend(proofs.into_iter().chain(status));
        Round { parts, sum: Allreduce::start(self.group, sum) }
    }

    /// Gives each tree what the others have gained, which is no news to them.
    fn take_in(&mut self, total: &[u32], parts: &[Vec<u32>]) {
        for (tree, part) in parts.iter().enumerate() {
            let foreign: Vec<_> = total.iter().zip(part).map(|(total, own)| total - own).collect();
            self.forest.visits(tree).fetch_add(foreign[..self.counts / 4].iter().sum(), Relaxed);
            for (shared, foreign) in self.shared.iter_mut().zip(foreign.chunks(self.counts)) {
                let Some((node, known)) = &mut shared.copies[tree] else { continue };
                let counts = self.forest.counts(tree, *node);
                for ((count, known), &foreign) in counts.iter().zip(known).zip(foreign) {
                    count.store(count.load(Relaxed).wrapping_add(foreign), Relaxed);
                    *known = known.wrapping_add(foreign);
                }
            }
        }
    }

    fn take_proofs(&self, total: &[u32]) {
        for (shared, proofs) in self.shared.iter().zip(total.chunks(self.counts / 4)) {
            for (tree, copy) in shared.copies.iter().enumerate() {
                let Some((node, _)) = copy else { continue };
                self.forest.take_proofs(tree, *node, proofs);
            }
        }
    }

    fn share_more(&mut self, total: &[u32]) {
        let least_visits = (self.spread.share_visits * self.playouts as f64).max(1.0);
        for (parent, news) in total.chunks(self.counts).enumerate() {
            for (slot, visits) in std::mem::take(&mut self.shared[parent].moves) {
                let visits = visits + news[self.forest.place(slot)];
                if self.shared.len() >= self.spread.most_nodes() || f64::from(visits) < least_visits
                {
                    self.shared[parent].moves.push((slot, visits));
                    continue;
                }
                let SharedNode { path, copies, .. } = &self.shared[parent];
                let children = copies.iter().enumerate().map(|(tree, copy)| {
                    self.forest.expand(tree, Edge { node: copy.as_ref()?.0, slot })
                });
                self.share([path, &[slot][..]].concat(), children.collect());
            }
        }
    }

    /// What the nodes hold already stays their own.
    fn share(&mut self, path: Vec<Slot>, nodes: Vec<Option<NodeId>>) {
        let copy = |(tree, node): (usize, Option<NodeId>)| {
            node.map(|node| (node, self.forest.read_counts(tree, node)))
        };
        let (copies, mut moves) = (nodes.into_iter().enumerate().map(copy).collect(), Vec::new());
        if path.len() < self.spread.share_depth as usize {
            moves.extend(self.forest.moves_after(&path).into_iter().map(|slot| (slot, 0)));
        }
        self.shared.push(SharedNode { path, copies, moves });
    }
}
