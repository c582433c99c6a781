use std::sync::LazyLock;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use rayon::{ThreadPool, ThreadPoolBuilder};

use super::tree::edges::Column;
use super::tree::{Edge, NodeId};
use super::*;
use crate::common::config::values::Written;
use crate::common::{Halt, Seed};
use crate::engine::games::connect4::Connect4;
use crate::engine::games::hex::Hex;
use crate::engine::games::nogo::NoGo;
use crate::engine::games::{GameName, PlayoutPolicy, PointSet, Position, Rules, Slot};
use crate::engine::lanes::Simd;
use crate::engine::model::AnyModel;
use crate::engine::model::tests::random_model;
use crate::engine::patterns::Pattern;
use crate::runner::cluster::{Local, Subgroup};
use crate::testing::reference_lines;

type SmallNoGo = NoGo<7, 1>;

pub const RAVE: Settings = Settings {
    exploration: 0.1,
    rave: 1000.0,
    rave_prior: 8,
    policy: PlayoutPolicy::Light,
    knowledge: 0.0,
    bias: 0.0,
    expand_after: 2,
    leaves: Some(16),
    virtual_loss: 3,
    tree_mb: 64,
    reuse_tree: true,
    prove: false,
    resign_below: 0.0,
    cpuct: 0.45,
    mixing: 0.0,
};
pub const UCT: Settings =
    Settings { exploration: 0.7, rave: 0.0, leaves: Some(1), virtual_loss: 1, ..RAVE };

pub fn rules(game: GameName, size: &str) -> Rules {
    Rules::new(game, size.parse().unwrap())
}

pub fn pool(threads: usize) -> ThreadPool {
    ThreadPoolBuilder::new().num_threads(threads).build().unwrap()
}

pub fn alone() -> Resources<'static> {
    static HALT: LazyLock<Halt> = LazyLock::new(Halt::default);
    Resources {
        simd: Simd::best(),
        gpu: None,
        halt: &HALT,
        parallelism: Parallelism::new(Scheme::Tree, 1, None),
        helpers: None,
        group: None,
        spread: Spread { merge_period: None, ..Spread::usual() },
        times_phases: false,
        meter: Meter::default(),
    }
}

/// With no pool, they are emulated.
pub fn workers(scheme: Scheme, count: usize, pool: Option<&ThreadPool>) -> Resources<'_> {
    let helpers = pool.map(|pool| (pool, count - 1));
    Resources { parallelism: Parallelism::new(scheme, count, None), helpers, ..alone() }
}

pub fn merging(share_depth: u32) -> Spread {
    Spread { merge_period: Some(Written(Period::Playouts(50))), share_depth, ..Spread::usual() }
}

pub struct Bench<G: Position> {
    pub position: G,
    pub policy: Policy<G>,
}

fn nogo(size: &str, settings: Settings, patterns: &[Pattern]) -> Bench<SmallNoGo> {
    Bench::new(rules(GameName::NoGo, size), settings, patterns)
}

impl<G: Position> Bench<G> {
    pub fn new(rules: Rules, settings: Settings, patterns: &[Pattern]) -> Self {
        Self { position: G::new(&rules), policy: Policy::new(settings, patterns, &rules) }
    }

    fn search(&self, tree: &mut Tree<G>, budget: Budget, resources: Resources, seed: u64) -> Spent {
        let mut trees = vec![std::mem::take(tree)];
        let mut search = Search::new(&self.policy, &PlayoutEvaluator, budget, resources);
        search.add(&mut trees, self.position.clone(), Seed::new(seed), &[]);
        let spent = search.run().unwrap();
        *tree = trees.swap_remove(0);
        spent
    }

    /// The first tree.
    pub fn grow(&self, playouts: u32, resources: Resources, seed: u64) -> Tree<G> {
        let mut tree = Tree::default();
        self.search(&mut tree, Budget::Playouts(playouts), resources, seed);
        tree
    }
}

fn root_counts(tree: &Tree<SmallNoGo>) -> Vec<u32> {
    tree.edges(NodeId::ROOT).counts().iter().map(|count| count.load(Relaxed)).collect()
}

fn root_visits<G: Position>(tree: &Tree<G>) -> u32 {
    tree.root_moves().iter().map(|found| found.visits).sum()
}

/// Checks the links and counts below `node`, and returns the number of nodes there.
fn check_subtree<G: Position>(tree: &Tree<G>, node: NodeId, most_visits: u32) -> usize {
    let (position, edges) = (tree.position(node), tree.edges(node));
    let legal = position.legal(position.to_move());
    assert!(legal.slots().map(|slot| edges.get(Column::Visits, slot)).sum::<u32>() <= most_visits);
    let below = legal.slots().map(|slot| {
        let visits = edges.get(Column::Visits, slot);
        assert!(edges.get(Column::Wins, slot) <= 2 * visits);
        assert!(
            edges.get(Column::HintWeight, slot) >= visits + RAVE.rave_prior,
            "a RAVE update was lost"
        );
        tree.child(Edge { node, slot }).map_or(0, |child| {
            assert!(*tree.position(child) == position.after(slot));
            check_subtree(tree, child, visits)
        })
    });
    1 + below.sum::<usize>()
}

#[test]
fn finds_the_only_winning_moves_on_solved_boards() {
    for settings in [RAVE, UCT] {
        for (size, winners) in [("1x3", "B1"), ("1x6", "B1 E1")] {
            let bench = nogo(size, settings, &[]);
            let best = bench.grow(5000, alone(), 1).best_move().unwrap();
            let best_move = <SmallNoGo as Position>::Points::move_at(best.slot);
            assert!(winners.contains(&crate::testing::go_notation().move_list([best_move])));
            assert!(best.score > 0.9);
        }
    }
}

#[test]
fn plain_uct_tries_every_move_once_first_in_an_order_set_by_the_seed() {
    let bench = nogo("7", UCT, &[]);
    assert!(bench.grow(49, alone(), 1).root_moves().iter().all(|found| found.visits == 1));
    let firsts = (0..1000).map(|seed| bench.grow(1, alone(), seed).best_move().unwrap().slot.0);
    assert_eq!(firsts.collect::<std::collections::HashSet<_>>().len(), 49);
}

#[test]
fn a_patterns_weight_draws_or_repels_the_search() {
    for (weight, corner_visits) in [(1000, 100), (-1000, 0)] {
        let corner =
            Pattern { playout: 0, weight, symmetric: true, diagram: "?#/#*".parse().unwrap() };
        let bench = nogo("7", Settings { leaves: Some(1), ..RAVE }, &[corner]);
        let moves = bench.grow(100, alone(), 1).root_moves();
        let corners = moves.iter().filter(|found| [0, 6, 48, 54].contains(&found.slot.0));
        assert_eq!(corners.map(|found| found.visits).sum::<u32>(), corner_visits);
    }
}

#[test]
fn a_bias_is_the_sum_of_a_moves_weights_in_every_node_that_a_search_keeps() {
    let patterns = [("X*", 25), ("O?/?*", -13), ("#*", -45), ("@", 7)]
        .map(|(diagram, weight)| Pattern::new(diagram.parse().unwrap(), weight));
    let mut bench = nogo("6", Settings { bias: 0.5, ..RAVE }, &patterns);
    let mut tree = bench.grow(3000, alone(), 1);
    let portable = bench.grow(3000, Resources { simd: Simd::Portable, ..alone() }, 1);
    assert_eq!(root_counts(&tree), root_counts(&portable));
    bench.position = bench.position.after(tree.best_move().unwrap().slot);
    bench.search(&mut tree, Budget::Playouts(6000), alone(), 2);
    assert!(root_visits(&tree) > 6000);
    for node in NodeId::first(tree.len()) {
        let position = tree.position(node);
        let matches = bench.policy.patterns.matches(position, &[]);
        let sum = |slot| {
            matches
                .iter()
                .filter(|(_, moves)| moves.contains(slot))
                .map(|(weight, _)| weight)
                .sum::<i32>()
        };
        let legal = position.legal(position.to_move());
        for slot in legal.slots() {
            let expected = (sum(slot) - legal.slots().map(sum).max().unwrap() + 60).max(0);
            assert_eq!(
                tree.biases(node).as_flattened()[slot.index()].load(Relaxed),
                expected as u32
            );
        }
    }
}

#[test]
fn a_bias_draws_the_search_and_gives_no_virtual_games() {
    let corner = [Pattern::new("?#/#*".parse().unwrap(), 30)];
    for leaves in [1, 16] {
        let bench = nogo("7", Settings { bias: 5.0, leaves: Some(leaves), ..RAVE }, &corner);
        let tree = bench.grow(160, alone(), 1);
        let corners =
            tree.root_moves().into_iter().filter(|found| [0, 6, 48, 54].contains(&found.slot.0));
        assert_eq!(corners.map(|found| found.visits).sum::<u32>(), 160);
        let games = bench.grow(1, alone(), 1).edges(NodeId::ROOT).get(Column::HintWeight, Slot(0));
        assert!(games <= RAVE.rave_prior + 1);
    }
}

#[test]
fn a_tree_is_the_same_on_any_instruction_set_and_beside_any_others() {
    let (bench, rules) =
        (nogo("7", Settings { leaves: Some(3), ..RAVE }, &[]), rules(GameName::NoGo, "7"));
    let network =
        NetworkEvaluator::new(&AnyModel::Own(random_model(&rules, 1).into()), false, &rules);
    for evaluator in [&PlayoutEvaluator as &dyn Evaluator<SmallNoGo>, &network] {
        let grow = |seeds: std::ops::Range<u64>, simd| {
            let mut trees = Vec::from_iter(seeds.clone().map(|_| Vec::new()));
            let resources = Resources { simd, ..alone() };
            let mut search =
                Search::new(&bench.policy, evaluator, Budget::Playouts(1000), resources);
            for (tree, seed) in trees.iter_mut().zip(seeds) {
                search.add(tree, bench.position, Seed::new(seed), &[]);
            }
            search.run().unwrap();
            trees
        };
        for (tree, seed) in grow(0..7, Simd::best()).iter().zip(0..) {
            let portable = grow(seed..seed + 1, Simd::Portable);
            assert_eq!(tree[0].new_playouts(), 1000);
            assert_eq!(root_counts(&tree[0]), root_counts(&portable[0][0]));
        }
    }
}

#[test]
fn the_next_search_starts_from_the_subtree_unless_told_not_to() {
    for reuse_tree in [true, false] {
        let mut bench = nogo("4", Settings { reuse_tree, ..RAVE }, &[]);
        let mut tree = bench.grow(5000, alone(), 1);
        let best = tree.best_move().unwrap();
        bench.position = bench.position.after(best.slot);
        bench.search(&mut tree, Budget::Playouts(10), alone(), 2);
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
    let bench = nogo("7", Settings { tree_mb: 1, ..RAVE }, &[]);
    let tree = bench.grow(50_000, alone(), 1);
    assert_eq!(tree.len(), (1 << 20) / Tree::<SmallNoGo>::bytes_per_node(false));
    assert_eq!(root_visits(&tree), 50_000);
}

/// The tree of 400,001 playouts by 64 threads, and its root.
fn crowded_tree<G: Position>(game: GameName, size: &str) -> (Tree<G>, G) {
    let bench = Bench::new(rules(game, size), RAVE, &[]);
    let tree = bench.grow(400_001, workers(Scheme::Tree, 64, Some(&pool(63))), 1);
    assert_eq!(tree.new_playouts(), 400_001);
    (tree, bench.position)
}

#[test]
fn many_more_threads_than_cores_on_one_tree_lose_no_update_and_leave_no_virtual_loss() {
    fn check<G: Position>((mut tree, root): (Tree<G>, G)) {
        assert_eq!((root_visits(&tree), tree.visits.load(Relaxed)), (400_001, 400_001));
        let nodes = check_subtree(&tree, NodeId::ROOT, 400_001);
        tree.keep_only(&root);
        assert_eq!((check_subtree(&tree, NodeId::ROOT, 400_001), tree.len()), (nodes, nodes));
    }
    check(crowded_tree::<SmallNoGo>(GameName::NoGo, "5"));
    check(crowded_tree::<Connect4<7, 1>>(GameName::Connect4, "6x7"));
}

/// On a Hex board every playout gives the mover exactly half the empty cells, so all sums are known.
#[test]
fn no_rave_count_or_win_is_lost_between_threads() {
    let (tree, _) = crowded_tree::<Hex<7, 1>>(GameName::Hex, "7");
    let (edges, moves) = (tree.edges(NodeId::ROOT), tree.root_moves());
    let total = |column| moves.iter().map(|found| edges.get(column, found.slot)).sum::<u32>();
    let priors = 49 * RAVE.rave_prior;
    assert_eq!(
        (total(Column::Visits), total(Column::HintWeight)),
        (400_001, priors + 25 * 400_001)
    );
    assert_eq!(total(Column::HintValue), priors + 25 * total(Column::Wins));
}

#[test]
fn private_trees_and_leaves_are_the_same_on_threads_as_emulated() {
    let (bench, pool) = (nogo("5", RAVE, &[]), pool(5));
    for scheme in [Scheme::Root, Scheme::Leaf, Scheme::RootLeaf] {
        let parallelism = Parallelism::new(scheme, 6, (scheme == Scheme::RootLeaf).then_some(3));
        for spread in [alone().spread, merging(2)] {
            let [real, emulated] = [Some((&pool, 5)), None].map(|helpers| {
                bench.grow(20_003, Resources { parallelism, helpers, spread, ..alone() }, 1)
            });
            assert_eq!(
                (root_counts(&real), root_visits(&real)),
                (root_counts(&emulated), 20_003),
                "{scheme:?}"
            );
        }
    }
}

#[test]
fn nodes_below_the_root_are_shared_to_their_depth_and_no_further() {
    let bench = nogo("4", Settings { leaves: Some(1), ..RAVE }, &[]);
    // The share of a move's visits that its node knows of, along the main line.
    let known_shares = |depth| {
        let spread = Spread { share_visits: 0.02, ..merging(depth) };
        let tree = bench.grow(40_000, Resources { spread, ..workers(Scheme::Root, 8, None) }, 1);
        let (mut node, line) = (NodeId::ROOT, tree.main_line(tree.best_move().unwrap().slot));
        let shares = line.take(2).map(|slot| {
            let visits = tree.edges(node).get(Column::Visits, slot);
            node = tree.child(Edge { node, slot }).unwrap();
            let position = tree.position(node);
            let below = position
                .legal(position.to_move())
                .slots()
                .map(|slot| tree.edges(node).get(Column::Visits, slot));
            f64::from(below.sum::<u32>()) / f64::from(visits)
        });
        shares.collect::<Vec<_>>()
    };
    let (root_only, one_down) = (known_shares(0), known_shares(1));
    assert!(
        root_only[0] < 0.4 && (0.8..=1.0).contains(&one_down[0]) && one_down[1] < 0.4,
        "{root_only:?} {one_down:?}"
    );
}

#[test]
fn every_scheme_finds_a_winning_first_move_in_small_hex() {
    let pool = pool(7);
    let agent =
        crate::engine::play::Agent::baseline(GameName::Hex).with_budget(Budget::Playouts(200_000));
    for line in reference_lines("hex/winning_first_moves.txt")
        .iter()
        .filter(|line| line.starts_with(['4', '5']))
    {
        let rules = rules(GameName::Hex, &line[..1]);
        let bench = Bench::<Hex<7, 1>>::new(rules, agent.settings, &[]);
        for scheme in [Scheme::Tree, Scheme::Root, Scheme::Leaf, Scheme::RootLeaf, Scheme::Split] {
            let resources = Resources { spread: agent.spread, ..workers(scheme, 8, Some(&pool)) };
            let tree = bench.grow(200_000, resources, 1);
            assert!(tree.new_playouts() == 200_000 || tree.is_solved());
            let best = tree.best_move().unwrap().slot;
            let best = rules.move_text(<SmallNoGo as Position>::Points::move_at(best));
            assert!(line.contains(&best), "{scheme:?} plays {best}, and the winners are {line}");
        }
    }
}

/// Each rank's tree and what it reports, after one merged search with two threads a rank.
fn merged(budgets: &[Budget], period: Option<Duration>) -> Vec<(Tree<SmallNoGo>, Spent)> {
    let favour_all =
        Pattern { playout: 0, weight: 500, symmetric: true, diagram: "*".parse().unwrap() };
    let bench = &nogo("7", RAVE, &[favour_all]);
    let network = Local::network(budgets.len());
    std::thread::scope(|scope| {
        let ranks = network.iter().zip(budgets).zip(0..).map(|((transport, &budget), seed)| {
            scope.spawn(move || {
                let (pool, ranks, mut tree) =
                    (pool(1), Subgroup::whole(transport), Tree::default());
                let merge_period = period.map(Period::Time).map(Written);
                let (group, spread) = (Some(ranks.all()), Spread { merge_period, ..merging(2) });
                let resources =
                    Resources { group, spread, ..workers(Scheme::Tree, 2, Some(&pool)) };
                let spent = bench.search(&mut tree, budget, resources, seed);
                (tree, spent)
            })
        });
        ranks.collect::<Vec<_>>().into_iter().map(|rank| rank.join().unwrap()).collect()
    })
}

/// On this board some trees prove their root within the budget, each at a count of its own.
#[test]
fn without_a_clock_the_seed_fixes_private_trees_on_threads_and_ranks_through_their_proofs() {
    let bench = &nogo("3", Settings { prove: true, leaves: Some(4), ..RAVE }, &[]);
    let search = |ranks: usize, period: Option<u32>| {
        let network = Local::network(ranks);
        let merge_period = period.map(Period::Playouts).map(Written);
        let on_rank = |transport: &Local, seed: u64| {
            let (pool, ranks) = (pool(3), Subgroup::whole(transport));
            let group = Some(ranks.all()).filter(|group| group.size > 1);
            let spread = Spread { merge_period, ..merging(2) };
            let resources = Resources { group, spread, ..workers(Scheme::Root, 4, Some(&pool)) };
            let tree = bench.grow(200_000, resources, seed);
            assert!(tree.is_solved());
            root_counts(&tree)
        };
        std::thread::scope(|scope| {
            let ranks = (network.iter().zip(0..))
                .map(|(transport, seed)| scope.spawn(move || on_rank(transport, seed)));
            Vec::from_iter(Vec::from_iter(ranks).into_iter().map(|rank| rank.join().unwrap()))
        })
    };
    for ranks in [1, 3] {
        // The shortest period is less than a batch.
        for period in [None, Some(50), Some(3)] {
            let first = search(ranks, period);
            assert!((0..4).all(|_| search(ranks, period) == first), "{ranks} {period:?}");
        }
    }
}

#[test]
fn merging_counts_every_visit_exactly_once_on_every_rank() {
    for period in [Some(Duration::ZERO), None] {
        let ranks = merged(&[60_000, 1, 30_000, 9_999].map(Budget::Playouts), period);
        for (tree, spent) in &ranks {
            assert_eq!(
                (root_visits(tree), tree.visits.load(Relaxed), tree.new_playouts()),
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
                (508..=511).contains(&tree.edges(NodeId::ROOT).get(Column::HintWeight, found.slot))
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
    for (tree, _) in &ranks {
        assert_eq!(root_counts(tree), root_counts(&ranks[0].0));
        assert_eq!(u64::from(root_visits(tree)), tree.new_playouts());
    }
}

#[test]
fn ranks_that_merge_only_at_the_end_stop_in_time_for_their_counts() {
    let (bench, network) = (&nogo("7", RAVE, &[]), Local::network(4));
    let visits = |transport: &Local| {
        let mut tree = bench.grow(100, alone(), 1);
        tree.edges(NodeId::ROOT)
            .cell(Column::Visits, Slot(0))
            .fetch_add(MAX_VISITS - 1100, Relaxed);
        let ranks = Subgroup::whole(transport);
        let resources = Resources { group: Some(ranks.all()), ..alone() };
        bench.search(&mut tree, Budget::Playouts(5000), resources, 2);
        root_visits(&tree)
    };
    std::thread::scope(|scope| {
        let ranks: Vec<_> =
            network.iter().map(|transport| scope.spawn(|| visits(transport))).collect();
        ranks.into_iter().for_each(|rank| assert_eq!(rank.join().unwrap(), MAX_VISITS));
    });
}
