use std::sync::atomic::Ordering::Relaxed;

use proptest::prelude::*;

use super::*;
use crate::common::Seed;
use crate::engine::games::connect4::Connect4;
use crate::engine::games::go::Go;
use crate::engine::games::hex::Hex;
use crate::engine::games::{GameName, PointSet, Rules, random_game};
use crate::engine::lanes::{Simd, entry_points};
use crate::engine::search::mcts::tests::{RAVE, rules};
use crate::engine::search::mcts::tree::view::{Access, View};
use crate::engine::search::mcts::tree::{Edge, Tree};
use crate::engine::search::mcts::walker::Walker;
use crate::engine::search::mcts::{Policy, Settings};
use crate::testing::seeded;

/// A batch whose descents go one by one, all the way from the root.
struct OneByOne<'a, G: Position>(&'a Root<'a, G>, &'a Policy<G>, usize);

impl<G: Position> Kernel for OneByOne<'_, G> {
    type Output = ();
    entry_points!();

    #[inline(always)]
    fn run<I: Isa>(self) {
        let Self(Root { walker, seed, numbers }, policy, leaf_playouts) = self;
        let mut descents = Vec::new();
        for numbers in Vec::from_iter(numbers.clone()).chunks(leaf_playouts) {
            let seeds = numbers.iter().map(|&number| seed.child(number.into()));
            let visits = walker.view.count_visits(numbers.len() as u32);
            let at = Visit { node: NodeId::ROOT, visits, depth: 0 };
            let (salt, mut path) = (seed.child(numbers[0].into()).child(0).bits(), Vec::new());
            let leaf = walker.select::<I::Counts>(at, salt, &mut path);
            descents.push((path, Vec::from_iter(seeds.map(|seed| walker.start(leaf, seed)))));
        }
        for (path, starts) in descents {
            let mut playouts = Vec::new();
            policy.play_out(Simd::best(), &starts, &mut playouts);
            for (index, playout) in playouts.into_iter().enumerate() {
                walker.back_up::<I::Counts>(&path, playout, index == 0);
            }
        }
    }
}

fn assert_same_below<G: Position>(trees: &[Tree<G>; 2], nodes: [NodeId; 2]) {
    let [first, second] = [0, 1].map(|i| {
        Vec::from_iter(trees[i].edges(nodes[i]).counts().iter().map(|count| count.load(Relaxed)))
    });
    assert_eq!(first, second);
    let position = trees[0].position(nodes[0]);
    for slot in position.legal(position.to_move()).slots() {
        match [0, 1].map(|i| trees[i].child(Edge { node: nodes[i], slot })) {
            [Some(first), Some(second)] => assert_same_below(trees, [first, second]),
            children => assert_eq!(children, [None, None]),
        }
    }
}

#[derive(Debug)]
struct Case {
    settings: Settings,
    leaf_playouts: usize,
    most_nodes: usize,
    seed: Seed,
}

impl Case {
    fn check<G: Position>(&self, rules: Rules) {
        let &Self { settings, leaf_playouts, most_nodes, seed } = self;
        let game = random_game::<G>(&rules, seed);
        let position = &game[seed.bits() as usize % game.len().div_ceil(2)];
        let policy = Policy::new(settings, &[], &rules);
        let mut trees = [Tree::default(), Tree::default()];
        trees.iter_mut().for_each(|tree| tree.reserve(most_nodes, most_nodes));
        let [together, mut alone] = trees.each_ref().map(|tree| {
            let walker = Walker::new(View::new(tree, Access::Alone), &policy, Simd::best(), false);
            walker.new_node(position.clone(), Edge { node: NodeId::ROOT, slot: Slot(0) });
            Root { walker, seed, numbers: 0..0 }
        });

        let (mut roots, mut paths) = ([together], Paths::new(leaf_playouts));
        let size = settings.leaves.unwrap() * leaf_playouts as u32;
        for first in (0..3001).step_by(size as usize) {
            alone.numbers = first..3001.min(first + size);
            Simd::Portable.run(OneByOne(&alone, &policy, leaf_playouts));
            roots[0].numbers = alone.numbers.clone();
            let mut playouts = Vec::new();
            Simd::best().run(Select(&mut paths, &roots));
            policy.play_out(Simd::best(), &paths.starts, &mut playouts);
            Simd::best().run(BackUp(&mut paths, &roots, &playouts));
        }
        assert_same_below(&trees, [NodeId::ROOT; 2]);
    }
}

prop_compose! {
    fn cases()(
        exploration in prop_oneof![Just(0.0), 0.01..1.5_f64],
        rave in prop_oneof![Just(0.0), 1.0..5000_f64],
        (rave_prior, expand_after, virtual_loss) in (0..10_u32, 1..10_u32, 1..5_u32),
        leaves in prop_oneof![2..8_u32, 8..80_u32],
        leaf_playouts in prop_oneof![Just(1), 2..8_usize, 60..70_usize],
        most_nodes in prop_oneof![Just(4000), 1..100_usize],
        seed: u64,
    ) -> Case {
        let settings = Settings {
            exploration, rave, rave_prior, expand_after, virtual_loss, leaves: Some(leaves),
            knowledge: 1.0, ..RAVE
        };
        Case { settings, leaf_playouts, most_nodes, seed: Seed::new(seed) }
    }
}

proptest! {
    #![proptest_config(seeded(100))]

    /// Go has passes and points played twice, Hex the swap, and Connect Four draws and drops.
    #[test]
    fn parties_grow_the_tree_that_descents_one_by_one_do(case in cases()) {
        case.check::<Go<9, 2>>(rules(GameName::Go, "3x4"));
        case.check::<Hex<7, 1>>(Rules { swap: true, ..rules(GameName::Hex, "4") });
        case.check::<Connect4<7, 1>>(rules(GameName::Connect4, "4x5"));
        case.check::<Connect4<19, 6>>(rules(GameName::Connect4, "4x10"));
    }
}
