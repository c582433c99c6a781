//! Makes the searches of several trees one, on one rank or on many, by merging their statistics.
//!
//! A merge begins and ends while no descent is in flight, so it never sees a virtual loss. Each tree
//! gives what its shared nodes have gained since the last merge, and takes the total less its own part.
//! So priors and other trees' counts are never sent, and no visit is counted twice. Across ranks the
//! search goes on while the allreduce is under way.
//!
//! The root is always shared. A node below is shared from the merge at which the totals show that it
//! has enough of the visits. All ranks see the same totals, so they agree on that with no message.
//!
//! Proofs are shared too: a tree that has solved its root stops, and its visits would not show why.
//!
//! The sum also counts the ranks that are still searching. All stop at the sum where that is zero,
//! so they agree on the last merge whatever their clocks say.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use super::allreduce::Allreduce;
use super::edges::{BARRED, Edges};
use super::forest::Expand;
use super::spread::{Period, Spread};
use super::tree::{Edge, NodeId, Tree};
use crate::common::{Group, Halt, Result};
use crate::engine::games::{PointSet, Position};

/// One position, in every tree.
struct SharedNode<G> {
    position: G,
    depth: u32,
    /// Each tree's node, with its counts that are not news. A tree that is full may lack it.
    copies: Vec<Option<(NodeId, Vec<u32>)>>,
    /// By place: the visits of all trees since it was first shared, and whether the child is shared.
    moves: Vec<(u32, bool)>,
}

struct Round<'a> {
    /// Each tree's part.
    parts: Vec<Vec<u32>>,
    sum: Option<Allreduce<'a>>,
    total: Option<Vec<u32>>,
}

pub struct Merger<'a, G: Position> {
    trees: &'a [Tree<G>],
    group: Option<Group<'a>>,
    spread: Spread,
    expand: Expand<'a, G>,
    shared: Vec<SharedNode<G>>,
    /// When the last round began, and a tree's playouts by then.
    last_start: (Instant, u32),
    round: Option<Round<'a>>,
    /// Of all trees and ranks.
    playouts: u64,
    merges: u32,
    cpu: Duration,
}

impl<'a, G: Position> Merger<'a, G> {
    const COUNTS: usize = Edges::<G>::COUNTS;
    /// Visits are the first quarter of a node's counts.
    const PLACES: usize = Self::COUNTS / 4;

    pub fn new(
        trees: &'a [Tree<G>],
        group: Option<Group<'a>>,
        spread: Spread,
        expand: Expand<'a, G>,
    ) -> Self {
        let (shared, round, playouts, merges, cpu) = Default::default();
        let mut merger = Self {
            trees,
            group,
            spread,
            expand,
            shared,
            last_start: (Instant::now(), 0),
            round,
            playouts,
            merges,
            cpu,
        };
        merger.share(
            trees[0].position(NodeId::ROOT).clone(),
            0,
            trees.iter().map(|_| Some(NodeId::ROOT)).collect(),
        );
        merger
    }

    /// Whether the search should pause for an [`exchange`](Self::exchange). It does not wait.
    pub fn is_due(&mut self, playouts: u32) -> Result<bool> {
        Ok(match (&mut self.round, self.spread.period()) {
            (Some(round), _) => round.has_total(Duration::ZERO)?,
            (None, Some(Period::Time(period))) => self.last_start.0.elapsed() >= period,
            (None, Some(Period::Playouts(period))) => playouts - self.last_start.1 >= period,
            (None, None) => false,
        })
    }

    /// Begins a round if there is none, and ends it if its total has come.
    pub fn exchange(&mut self, playouts: u32) -> Result<()> {
        if self.round.is_none() {
            self.last_start = (Instant::now(), playouts);
        }
        self.advance([1, 0, 0], Duration::ZERO).map(drop)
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
        if !round.has_total(patience)? {
            self.round = Some(round);
            return Ok(None);
        }
        let total = round.total.unwrap_or_default();
        let (counts, &[searching, seconds, microseconds]) =
            total.split_last_chunk().expect("the sum ends with the status");
        let (counts, proofs) = counts.split_at(self.shared.len() * Self::COUNTS);
        self.take_in(counts, &round.parts);
        self.take_proofs(proofs);
        self.playouts += u64::from(counts[..Self::PLACES].iter().sum::<u32>());
        self.merges += 1;
        self.cpu = Duration::from_secs(seconds.into()) + Duration::from_micros(microseconds.into());
        if searching > 0 {
            self.share_more(counts);
        }
        Ok(Some(searching))
    }

    fn start_round(&mut self, status: [u32; 3]) -> Round<'a> {
        let mut sum = vec![0; self.shared.len() * Self::COUNTS];
        let mut parts = vec![sum.clone(); self.trees.len()];
        for (index, (tree, part)) in self.trees.iter().zip(&mut parts).enumerate() {
            for (node, news) in self.shared.iter_mut().zip(part.chunks_mut(Self::COUNTS)) {
                let Some((id, known)) = &mut node.copies[index] else { continue };
                take_news(tree.edges(*id).counts(), known, news);
            }
            sum.iter_mut().zip(&*part).for_each(|(sum, news)| *sum += news);
        }
        sum.extend(self.shared.iter().flat_map(|node| self.proofs_at(node)));
        sum.extend(status);
        match self.group {
            Some(group) => Round { parts, sum: Some(Allreduce::start(group, sum)), total: None },
            None => Round { parts, sum: None, total: Some(sum) },
        }
    }

    fn take_in(&mut self, total: &[u32], parts: &[Vec<u32>]) {
        for (index, (tree, part)) in self.trees.iter().zip(parts).enumerate() {
            let foreign: Vec<_> = total.iter().zip(part).map(|(total, own)| total - own).collect();
            tree.visits.fetch_add(foreign[..Self::PLACES].iter().sum(), Relaxed);
            for (node, foreign) in self.shared.iter_mut().zip(foreign.chunks(Self::COUNTS)) {
                let Some((id, known)) = &mut node.copies[index] else { continue };
                add_foreign(tree.edges(*id).counts(), known, foreign);
            }
        }
    }

    /// By place, what any of this rank's trees has proven.
    fn proofs_at(&self, node: &SharedNode<G>) -> Vec<u32> {
        let mut proofs = vec![0; Self::PLACES];
        for (tree, id) in self.copies(node) {
            tree.add_proofs(id, &mut proofs);
        }
        proofs
    }

    fn take_proofs(&self, total: &[u32]) {
        for (shared, proofs) in self.shared.iter().zip(total.chunks(Self::PLACES)) {
            for (tree, node) in self.copies(shared) {
                tree.take_proofs(node, proofs);
            }
        }
    }

    fn copies(&self, node: &SharedNode<G>) -> impl Iterator<Item = (&'a Tree<G>, NodeId)> {
        self.trees
            .iter()
            .zip(&node.copies)
            .filter_map(|(tree, copy)| Some((tree, copy.as_ref()?.0)))
    }

    fn share_more(&mut self, total: &[u32]) {
        let least_visits = (self.spread.share_visits * self.playouts as f64).max(1.0);
        for (parent, news) in total.chunks(Self::COUNTS).enumerate() {
            let (position, depth) =
                (self.shared[parent].position.clone(), self.shared[parent].depth);
            if depth >= self.spread.share_depth {
                continue;
            }
            for slot in position.legal(position.to_move()).slots() {
                let place = Edges::<G>::place(slot);
                let has_room = self.shared.len() < self.spread.most_nodes();
                let (visits, is_shared) = &mut self.shared[parent].moves[place];
                *visits += news[place];
                if has_room
                    && f64::from(*visits) >= least_visits
                    && !std::mem::replace(is_shared, true)
                {
                    let child = |(tree, copy): (&Tree<G>, &Option<(NodeId, _)>)| {
                        let step = Edge { node: copy.as_ref()?.0, slot };
                        tree.child(step).or_else(|| (self.expand)(tree, step))
                    };
                    let nodes =
                        self.trees.iter().zip(&self.shared[parent].copies).map(child).collect();
                    self.share(position.after(slot), depth + 1, nodes);
                }
            }
        }
    }

    /// What the nodes hold already stays their own.
    fn share(&mut self, position: G, depth: u32, nodes: Vec<Option<NodeId>>) {
        let copy = |(tree, node): (&Tree<G>, Option<NodeId>)| {
            node.map(|node| {
                (node, tree.edges(node).counts().iter().map(|count| count.load(Relaxed)).collect())
            })
        };
        let copies = self.trees.iter().zip(nodes).map(copy).collect();
        self.shared.push(SharedNode {
            position,
            depth,
            copies,
            moves: vec![(0, false); Self::PLACES],
        });
    }
}

/// Writes to `news` what `counts` have gained over `known`, and brings that up to date.
#[inline(never)]
fn take_news(counts: &[AtomicU32], known: &mut [u32], news: &mut [u32]) {
    for ((count, known), news) in counts.iter().zip(known).zip(news) {
        let count = count.load(Relaxed);
        *news = count.wrapping_sub(std::mem::replace(known, count)) & !BARRED;
    }
}

/// Adds what other trees have gained, which is no news to them.
#[inline(never)]
fn add_foreign(counts: &[AtomicU32], known: &mut [u32], foreign: &[u32]) {
    for ((count, known), &foreign) in counts.iter().zip(known).zip(foreign) {
        count.store(count.load(Relaxed).wrapping_add(foreign), Relaxed);
        *known = known.wrapping_add(foreign);
    }
}

impl Round<'_> {
    fn has_total(&mut self, patience: Duration) -> Result<bool> {
        if let (None, Some(sum)) = (&self.total, &mut self.sum) {
            self.total = sum.poll(patience)?;
        }
        Ok(self.total.is_some())
    }
}
