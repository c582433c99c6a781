//! The ways in which several workers make one search: tree, root and leaf parallelisation (Cazenave and
//! Jouandeau, 2007; Chaslot, Winands and van den Herik, 2008).

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Scheme {
    /// All descend one tree, kept apart by virtual loss.
    #[default]
    Tree,
    /// Each has a tree of its own, and they merge.
    Root,
    /// One descends, and all play out from its leaf.
    Leaf,
    /// Several trees, each with several workers at its leaves.
    #[serde(alias = "root_leaf", alias = "root+leaf")]
    RootLeaf,
    /// They share the top of one tree, and each searches a part below it.
    Split,
}

impl Scheme {
    pub fn name(self) -> &'static str {
        ["tree", "root", "leaf", "root-leaf", "split"][self as usize]
    }

    pub fn has_private_trees(self) -> bool {
        matches!(self, Self::Root | Self::RootLeaf | Self::Split)
    }
}

/// What a scheme comes to for some number of workers, whether they are threads or are emulated.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Parallelism {
    pub trees: usize,
    /// The workers that descend each tree.
    pub sharers: usize,
    pub leaf_playouts: usize,
    /// Whether the trees are parts of one.
    pub is_split: bool,
}

impl Parallelism {
    pub fn new(scheme: Scheme, workers: usize, leaf_playouts: Option<usize>) -> Self {
        let alone = Self { trees: 1, sharers: 1, leaf_playouts: 1, is_split: false };
        match scheme {
            Scheme::Tree => Self { sharers: workers, ..alone },
            Scheme::Root => Self { trees: workers, ..alone },
            Scheme::Split => Self { trees: workers, is_split: true, ..alone },
            Scheme::Leaf => Self { leaf_playouts: leaf_playouts.unwrap_or(workers), ..alone },
            Scheme::RootLeaf => {
                // As near to a square as leaves no worker over.
                let balanced = (1..=workers.isqrt()).rfind(|&count| workers.is_multiple_of(count));
                let leaf_playouts = leaf_playouts.or(balanced).unwrap_or(1).min(workers);
                Self { trees: workers / leaf_playouts, leaf_playouts, ..alone }
            }
        }
    }

    /// Its playouts in flight, for each leaf that a worker takes at a time.
    pub fn width(self) -> usize {
        self.trees * self.sharers * self.leaf_playouts
    }
}
