use std::sync::atomic::Ordering::Relaxed;

use rayon::ThreadPoolBuilder;

use super::edges::Column;
use super::tree::{NodeId, Step};
use super::*;
use crate::cluster::{Group, Halt, Local};
use crate::games::nogo::NoGo;
use crate::games::{GameName, PointSet, move_list};
use crate::lanes::Simd;
use crate::seed::Seed;

type Position = NoGo<7, 1>;

const RAVE: Settings = Settings {
    exploration: 0.1,
    rave: 1000.0,
    rave_prior: 8,
    policy: PlayoutPolicy::Light,
    knowledge: 0.0,
    expand_after: 2,
    leaves: 16,
    virtual_loss: 3,
    tree_mb: 64,
    reuse_tree: true,
};
const UCT: Settings = Settings { exploration: 0.7, rave: 0.0, leaves: 1, virtual_loss: 1, ..RAVE };

struct Bench {
    position: Position,
    policy: Policy<Position>,
    halt: Halt,
}

impl Bench {
    fn new(size: &str, settings: Settings, patterns: &[Pattern]) -> Self {
        let rules = Rules::new(GameName::NoGo, size.parse().unwrap());
        Self {
            position: Position::new(&rules),
            policy: Policy::new(settings, patterns, &rules),
            halt: Halt::default(),
        }
    }

    fn alone(&self) -> Crew<'_> {
        Crew { simd: Simd::best(), halt: &self.halt, helpers: None, merging: None }
    }

    fn search(&self, tree: &mut Tree<Position>, budget: Budget, crew: Crew, seed: u64) -> Spent {
        let mut search = Search::new(&self.policy, budget, crew);
        search.add(tree, self.position, Seed::new(seed));
        search.run().unwrap()
    }

    fn grow(&self, playouts: u32, crew: Crew, seed: u64) -> Tree<Position> {
        let mut tree = Tree::default();
        self.search(&mut tree, Budget::Playouts(playouts), crew, seed);
        tree
    }
}

fn root_counts(tree: &Tree<Position>) -> Vec<u32> {
    tree.edges(NodeId::ROOT).counts().iter().map(|count| count.load(Relaxed)).collect()
}

fn root_visits(tree: &Tree<Position>) -> u32 {
    tree.root_moves().iter().map(|found| found.visits).sum()
}

/// Checks the links and counts below `node`, and returns the number of nodes there.
fn check_subtree(tree: &Tree<Position>, node: NodeId, most_visits: u32) -> usize {
    let (position, edges) = (tree.position(node), tree.edges(node));
    let legal = position.legal(position.to_move());
    assert!(legal.slots().map(|slot| edges.get(Column::Visits, slot)).sum::<u32>() <= most_visits);
    let below = legal.slots().map(|slot| {
        let visits = edges.get(Column::Visits, slot);
        assert!(edges.get(Column::Wins, slot) <= 2 * visits);
        assert!(
            edges.get(Column::RaveVisits, slot) >= visits + RAVE.rave_prior,
            "a RAVE update was lost"
        );
        tree.child(Step { node, slot }).map_or(0, |child| {
            assert_eq!(*tree.position(child), position.after(slot));
            check_subtree(tree, child, visits)
        })
    });
    1 + below.sum::<usize>()
}

#[test]
fn finds_the_only_winning_moves_on_solved_boards() {
    for settings in [RAVE, UCT] {
        for (size, winners) in [("1x3", "B1"), ("1x6", "B1 E1")] {
            let bench = Bench::new(size, settings, &[]);
            let best = bench.grow(5000, bench.alone(), 1).best_move().unwrap();
            assert!(winners.contains(&move_list([<Position as Game>::Points::move_at(best.slot)])));
            assert!(best.score > 0.9);
        }
    }
}

#[test]
fn plain_uct_tries_every_move_once_first_in_an_order_set_by_the_seed() {
    let bench = Bench::new("7", UCT, &[]);
    assert!(bench.grow(49, bench.alone(), 1).root_moves().iter().all(|found| found.visits == 1));
    let firsts =
        (0..1000).map(|seed| bench.grow(1, bench.alone(), seed).best_move().unwrap().slot.0);
    assert_eq!(firsts.collect::<std::collections::HashSet<_>>().len(), 49);
}

#[test]
fn a_patterns_weight_draws_or_repels_the_search() {
    for (weight, corner_visits) in [(1000, 100), (-1000, 0)] {
        let corner = Pattern { weight, symmetric: true, diagram: "?#/#*".parse().unwrap() };
        let bench = Bench::new("7", Settings { leaves: 1, ..RAVE }, &[corner]);
        let moves = bench.grow(100, bench.alone(), 1).root_moves();
        let corners = moves.iter().filter(|found| [0, 6, 48, 54].contains(&found.slot.0));
        assert_eq!(corners.map(|found| found.visits).sum::<u32>(), corner_visits);
    }
}

#[test]
fn a_tree_is_the_same_on_any_instruction_set_and_beside_any_others() {
    let bench = Bench::new("7", Settings { leaves: 3, ..RAVE }, &[]);
    let mut trees: Vec<_> = (0..7).map(|_| Tree::default()).collect();
    let mut search = Search::new(&bench.policy, Budget::Playouts(1000), bench.alone());
    for (tree, seed) in trees.iter_mut().zip(0..) {
        search.add(tree, bench.position, Seed::new(seed));
    }
    assert_eq!(search.run().unwrap().playouts, 1000);
    for (tree, seed) in trees.iter().zip(0..) {
        let portable = bench.grow(1000, Crew { simd: Simd::Portable, ..bench.alone() }, seed);
        assert_eq!(root_counts(tree), root_counts(&portable));
    }
}

#[test]
fn the_next_search_starts_from_the_subtree_unless_told_not_to() {
    for reuse_tree in [true, false] {
        let mut bench = Bench::new("4", Settings { reuse_tree, ..RAVE }, &[]);
        let mut tree = bench.grow(5000, bench.alone(), 1);
        let best = tree.best_move().unwrap();
        bench.position = bench.position.after(best.slot);
        bench.search(&mut tree, Budget::Playouts(10), bench.alone(), 2);
        let inherited = root_visits(&tree) - 10;
        assert!(if reuse_tree {
            (best.visits - 2..=best.visits).contains(&inherited)
        } else {
            inherited == 0
        });
        assert_eq!(check_subtree(&tree, NodeId::ROOT, best.visits + 10), tree.len());
    }
}

#[test]
fn a_full_tree_stays_under_its_cap_and_the_search_goes_on() {
    let bench = Bench::new("7", Settings { tree_mb: 1, ..RAVE }, &[]);
    let tree = bench.grow(50_000, bench.alone(), 1);
    assert_eq!(tree.len(), (1 << 20) / Tree::<Position>::BYTES_PER_NODE);
    assert_eq!(root_visits(&tree), 50_000);
}

#[test]
fn threads_on_one_tree_lose_no_update_and_leave_no_virtual_loss() {
    let bench = Bench::new("5", RAVE, &[]);
    let pool = ThreadPoolBuilder::new().num_threads(15).build().unwrap();
    let mut tree = bench.grow(200_001, Crew { helpers: Some((&pool, 15)), ..bench.alone() }, 1);
    assert_eq!(root_visits(&tree), 200_001);
    tree.keep_only(&bench.position);
    assert_eq!(check_subtree(&tree, NodeId::ROOT, 200_001), tree.len());
}

/// Each rank's tree and what it reports, after one merged search with two threads a rank.
fn merged(budgets: &[Budget], period: Option<Duration>) -> Vec<(Tree<Position>, Spent)> {
    let favour_all = Pattern { weight: 500, symmetric: true, diagram: "*".parse().unwrap() };
    let bench = &Bench::new("7", RAVE, &[favour_all]);
    let network = Local::network(budgets.len());
    std::thread::scope(|scope| {
        let ranks = network.iter().zip(budgets).zip(0..).map(|((transport, &budget), seed)| {
            scope.spawn(move || {
                let pool = ThreadPoolBuilder::new().num_threads(1).build().unwrap();
                let merging = Some(Merging { group: Group::whole(transport), period });
                let mut tree = Tree::default();
                let spent = bench.search(
                    &mut tree,
                    budget,
                    Crew { helpers: Some((&pool, 1)), merging, ..bench.alone() },
                    seed,
                );
                (tree, spent)
            })
        });
        ranks.collect::<Vec<_>>().into_iter().map(|rank| rank.join().unwrap()).collect()
    })
}

#[test]
fn merging_counts_every_visit_exactly_once_on_every_rank() {
    for period in [Some(Duration::ZERO), None] {
        let ranks = merged(&[60_000, 1, 30_000, 9_999].map(Budget::Playouts), period);
        for (tree, spent) in &ranks {
            assert_eq!(
                (root_visits(tree), tree.visits.load(Relaxed), spent.playouts),
                (100_000, 100_000, 100_000)
            );
            assert_eq!(root_counts(tree), root_counts(&ranks[0].0));
            assert_eq!(spent.merges > 1, period.is_some());
        }
    }
}

#[test]
fn merging_leaves_priors_out() {
    for (tree, _) in merged(&[Budget::Playouts(1); 3], Some(Duration::ZERO)) {
        for found in tree.root_moves() {
            assert!(
                (508..=511).contains(&tree.edges(NodeId::ROOT).get(Column::RaveVisits, found.slot))
            );
        }
    }
}

#[test]
fn ranks_with_different_clocks_agree_on_the_end() {
    let ranks = merged(
        &[0, 5, 40].map(|ms| Budget::Time(Duration::from_millis(ms))),
        Some(Duration::from_millis(1)),
    );
    for (tree, spent) in &ranks {
        assert_eq!(root_counts(tree), root_counts(&ranks[0].0));
        assert_eq!(u64::from(root_visits(tree)), spent.playouts);
    }
}
