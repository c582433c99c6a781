//! What the top of a split tree keeps from move to move, besides its counts. Every rank has the same.

#[derive(Default)]
pub struct Notes {
    /// By the numbers of the nodes.
    pub nodes: Vec<NodeNote>,
    /// The workers of each rank. It is empty until the first merge.
    pub workers: Vec<u32>,
    /// What a worker plays between two merges, or 0 until that is known.
    pub period: u32,
}

pub struct NodeNote {
    /// The counts of the node before any playout, with which every worker's copy also begins.
    pub priors: Vec<u32>,
    /// The worker whose tree is likely to know most of what lies below.
    pub owner: u32,
}
