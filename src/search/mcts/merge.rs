//! Makes the searches of several ranks one, by merging the statistics of their roots.
//!
//! Each finished playout is counted in the rank's tree and in its outbox. A merge empties every
//! outbox into a sum over the group, and each rank adds the total, less its own part, to its root.
//! Nothing else enters an outbox, so priors, virtual losses and other ranks' counts are never sent,
//! and no visit is counted twice. The search goes on while a sum is under way.
//!
//! The sum also counts the ranks that are still searching. All stop at the sum where that is zero,
//! so they agree on the last merge whatever their clocks say.

use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use super::driver::Spent;
use super::edges::Edges;
use super::tree::{NodeId, Tree, Writer};
use crate::cluster::{Group, Halt, Sum};
use crate::error::Result;
use crate::games::{Game, PointSet};
use crate::lanes::Block;

/// Who merges, and how often.
#[derive(Clone, Copy)]
pub struct Merging<'a> {
    pub group: Group<'a>,
    /// With none, the ranks merge only at the end.
    pub period: Option<Duration>,
}

/// This rank's results at the root since the last merge.
pub struct Outbox {
    blocks: Vec<Block>,
    pub writer: Writer,
}

impl Outbox {
    pub fn new<P: PointSet>() -> Self {
        Self {
            blocks: (0..Edges::<P>::BLOCKS).map(|_| Block::default()).collect(),
            writer: Writer::default(),
        }
    }

    #[inline(always)]
    pub fn edges<P: PointSet>(&self) -> Edges<'_, P> {
        Edges::new(&self.blocks)
    }

    fn take<P: PointSet>(&self) -> Vec<u32> {
        self.writer.acquire();
        let counts =
            self.edges::<P>().counts().iter().map(|count| count.swap(0, Relaxed)).collect();
        self.writer.release();
        counts
    }
}

pub struct Merger<'a, G: Game> {
    merging: Merging<'a>,
    tree: &'a Tree<G>,
    outbox: &'a Outbox,
    last_start: Instant,
    /// The sum under way, and this rank's part of it.
    round: Option<(Sum<'a>, Vec<u32>)>,
    spent: Spent,
}

impl<'a, G: Game> Merger<'a, G> {
    pub fn new(merging: Merging<'a>, tree: &'a Tree<G>, outbox: &'a Outbox) -> Self {
        Self {
            merging,
            tree,
            outbox,
            last_start: Instant::now(),
            round: None,
            spent: Spent::default(),
        }
    }

    /// Starts or advances a merge, without waiting.
    pub fn poll(&mut self) -> Result<()> {
        if self.round.is_none()
            && self.merging.period.is_some_and(|period| self.last_start.elapsed() >= period)
        {
            self.start_round([1, 0, 0]);
        }
        self.advance(Duration::ZERO).map(drop)
    }

    /// Goes on merging until every rank has finished.
    pub fn finish(mut self, cpu: Duration, halt: &Halt) -> Result<Spent> {
        while !halt.is_raised() {
            if self.round.is_none() {
                self.start_round([0, cpu.as_secs() as u32, cpu.subsec_micros()]);
            }
            if self.advance(Halt::PATIENCE)? == Some(0) {
                break;
            }
        }
        Ok(self.spent)
    }

    /// `status` is whether this rank is still searching, and if not its CPU seconds and microseconds.
    fn start_round(&mut self, status: [u32; 3]) {
        let own = self.outbox.take::<G::Points>();
        let sum = Sum::start(self.merging.group, own.iter().copied().chain(status).collect());
        (self.round, self.last_start) = (Some((sum, own)), Instant::now());
    }

    /// If the round ends, returns the number of ranks that were still searching.
    fn advance(&mut self, patience: Duration) -> Result<Option<u32>> {
        let Some((sum, own)) = &mut self.round else { return Ok(None) };
        let Some(total) = sum.poll(patience)? else { return Ok(None) };

        let writer = self.tree.writer(NodeId::ROOT);
        writer.acquire();
        for ((count, total), own) in
            self.tree.edges(NodeId::ROOT).counts().iter().zip(&total).zip(&*own)
        {
            count.fetch_add(total - own, Relaxed);
        }
        writer.release();

        // Visits are the first quarter of the counts.
        let visits = |counts: &[u32]| counts[..own.len() / 4].iter().sum::<u32>();
        self.tree.visits.fetch_add(visits(&total) - visits(own), Relaxed);
        self.spent.playouts += u64::from(visits(&total));
        self.spent.merges += 1;
        let [searching, seconds, microseconds] =
            *total.last_chunk().expect("the sum ends with the status");
        self.spent.cpu =
            Duration::from_secs(seconds.into()) + Duration::from_micros(microseconds.into());
        self.round = None;
        Ok(Some(searching))
    }
}
