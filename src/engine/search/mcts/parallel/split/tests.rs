use std::collections::BTreeSet;
use std::time::Duration;

use crate::common::Seed;
use crate::common::config::values::Written;
use crate::engine::games::connect4::Connect4;
use crate::engine::games::hex::Hex;
use crate::engine::games::nogo::NoGo;
use crate::engine::games::{Color, GameName, PointSet, Position, Slot};
use crate::engine::search::mcts::tests::{Bench, RAVE, pool, rules, workers};
use crate::engine::search::mcts::tree::edges::Column;
use crate::engine::search::mcts::tree::{Edge, NodeId};
use crate::engine::search::mcts::*;
use crate::runner::cluster::{Local, Subgroup};

type Game = NoGo<7, 1>;

fn nogo(settings: Settings) -> Bench<Game> {
    Bench::new(rules(GameName::NoGo, "5"), Settings { leaves: Some(2), ..settings }, &[])
}

/// Emulated workers.
fn split(count: usize, period: Period) -> Resources<'static> {
    let spread = Spread { merge_period: Some(Written(period)), ..Spread::usual() };
    Resources { spread, ..workers(Scheme::Split, count, None) }
}

fn usual(count: usize) -> Resources<'static> {
    split(count, Period::Playouts(40))
}

fn search<G: Position>(
    bench: &Bench<G>,
    trees: &mut Vec<Tree<G>>,
    playouts: u32,
    resources: Resources,
) -> Spent {
    let mut search =
        Search::new(&bench.policy, &PlayoutEvaluator, Budget::Playouts(playouts), resources);
    search.add(trees, bench.position.clone(), Seed::new(1), &[]);
    search.run().unwrap()
}

/// Plays the first two moves of the main line, and returns the node that they lead to.
fn advance<G: Position>(bench: &mut Bench<G>, top: &Tree<G>) -> NodeId {
    let line = top.main_line(top.best_move().unwrap().slot).take(2);
    line.fold(NodeId::ROOT, |node, slot| {
        bench.position = bench.position.after(slot);
        top.child(Edge { node, slot }).unwrap()
    })
}

fn counts<G: Position>(tree: &Tree<G>, node: NodeId) -> Vec<u32> {
    let counts = tree.edges(node).counts().iter();
    counts.map(|count| count.load(std::sync::atomic::Ordering::Relaxed)).collect()
}

fn all_counts<G: Position>(tree: &Tree<G>) -> Vec<Vec<u32>> {
    NodeId::first(tree.len()).map(|node| counts(tree, node)).collect()
}

fn visits<G: Position>(tree: &Tree<G>) -> u32 {
    tree.root_moves().iter().map(|found| found.visits).sum()
}

/// Checks the links from a node, and returns all the nodes that they reach.
fn reach<G: Position>(top: &Tree<G>, node: NodeId) -> BTreeSet<NodeId> {
    let (mut seen, mut open) = (BTreeSet::from([node]), vec![node]);
    while let Some(node) = open.pop() {
        for (slot, child) in top.children(node) {
            assert!(top.position(node).after(slot) == *top.position(child));
            open.extend(seen.insert(child).then_some(child));
        }
    }
    seen
}

/// On a Hex board every playout gives the mover exactly half the empty cells, so all sums are known.
#[test]
fn the_top_counts_every_playout_once_and_the_workers_keep_no_loan() {
    let bench = Bench::<Hex<7, 1>>::new(rules(GameName::Hex, "7"), RAVE, &[]);
    for period in [Period::Playouts(1), Period::Playouts(64), Period::Time(Duration::ZERO)] {
        let mut trees = Vec::new();
        search(&bench, &mut trees, 3001, split(5, period));
        let total = |tree: &Tree<_>, column| {
            let moves = tree.root_moves().into_iter();
            moves.map(|found| tree.edges(NodeId::ROOT).get(column, found.slot)).sum::<u32>()
        };
        let priors = 49 * RAVE.rave_prior;
        assert_eq!((visits(&trees[0]), trees[0].new_playouts()), (3001, 3001));
        assert_eq!(total(&trees[0], Column::HintWeight), priors + 25 * 3001);
        for worker in &trees[1..] {
            let columns = [Column::Visits, Column::Wins, Column::HintWeight];
            assert_eq!(columns.map(|column| total(worker, column)), [0, 0, priors]);
        }
    }
}

#[test]
fn the_top_grows_by_several_levels_in_a_merge() {
    let (bench, mut trees) = (Bench::<Game>::new(rules(GameName::NoGo, "1x7"), RAVE, &[]), vec![]);
    assert_eq!(search(&bench, &mut trees, 20_000, split(2, Period::Playouts(10_000))).merges, 1);
    let is_below_a_child = |node| trees[0].parent(node).node != NodeId::ROOT;
    assert!(NodeId::first(trees[0].len()).skip(1).any(is_below_a_child));
}

#[test]
fn the_next_move_keeps_all_that_any_line_reaches_with_its_counts_and_notes() {
    fn check<G: Position>(mut bench: Bench<G>) {
        let mut trees = Vec::new();
        search(&bench, &mut trees, 32_000, usual(32));
        let (top, ids) = (&mut trees[0], |top: &Tree<G>| NodeId::first(top.len()));
        let links = ids(top).map(|node| top.children(node).len()).sum::<usize>();
        assert!(links >= top.len(), "no lines transpose");
        let contents = |top: &Tree<G>, nodes: BTreeSet<NodeId>| {
            let content = |node: NodeId| {
                let owner = top.notes().nodes[node.index()].owner;
                (top.key(node), counts(top, node), owner)
            };
            BTreeSet::from_iter(nodes.into_iter().map(content))
        };
        let root = advance(&mut bench, top);
        let before = contents(top, reach(top, root));
        top.keep_only(&bench.position);
        assert!(before.len() > 10 && top.len() == before.len());
        assert!(contents(top, reach(top, NodeId::ROOT)) == before);
        for node in ids(top).skip(1) {
            assert!(top.parent(node).node < node && top.child(top.parent(node)) == Some(node));
        }
        let kept = visits(top);
        search(&bench, &mut trees, 320, usual(32));
        assert!(visits(&trees[0]) >= kept + 320 && trees[0].new_playouts() == 320);
    }
    check(nogo(RAVE));
    check(Bench::<Connect4<7, 1>>::new(rules(GameName::Connect4, "6x7"), RAVE, &[]));
}

#[test]
fn nothing_is_kept_without_reuse_after_a_clear_or_with_other_moves_to_avoid() {
    for case in ["no reuse", "clear", "avoid"] {
        let (mut bench, mut trees) =
            (nogo(Settings { reuse_tree: case != "no reuse", ..RAVE }), Vec::new());
        search(&bench, &mut trees, 8000, usual(8));
        advance(&mut bench, &trees[0]);
        let moves = bench.position.legal(Color::Black).slots().take(9);
        let avoided = Vec::from_iter(moves.map(<Game as Position>::Points::move_at));
        match case {
            "clear" => trees.iter_mut().for_each(Tree::clear),
            "avoid" => {
                bench.policy.avoid = vec![Avoid { color: Color::Black, moves: avoided, plies: 1 }];
            }
            _ => {}
        }
        let mut fresh = Vec::new();
        search(&bench, &mut trees, 4000, usual(8));
        search(&bench, &mut fresh, 4000, usual(8));
        assert!(all_counts(&trees[0]) == all_counts(&fresh[0]), "{case}");
        assert_eq!(visits(&trees[0]), 4000, "{case}");
    }
}

#[test]
fn full_trees_stay_under_their_caps_and_the_search_goes_on() {
    let (bench, mut trees) = (nogo(Settings { tree_mb: 1, ..RAVE }), Vec::new());
    let nodes = (1 << 20) / Tree::<Game>::bytes_per_node(false);
    for moves in 1..=3 {
        search(&bench, &mut trees, 40_000, usual(8));
        assert_eq!(visits(&trees[0]), moves * 40_000);
        assert!(trees[0].len() <= nodes / 7 && trees[1..].iter().all(|own| own.len() <= nodes / 8));
    }
}

#[test]
fn a_search_ends_when_the_counts_of_its_kept_top_are_full() {
    let (bench, mut trees) = (nogo(RAVE), Vec::new());
    search(&bench, &mut trees, 400, usual(4));
    let cell = trees[0].edges(NodeId::ROOT).cell(Column::Visits, Slot(0));
    cell.fetch_add(MAX_VISITS - 1400, std::sync::atomic::Ordering::Relaxed);
    for new in [1000, 0] {
        search(&bench, &mut trees, 4000, usual(4));
        assert_eq!((visits(&trees[0]), trees[0].new_playouts()), (MAX_VISITS, new));
    }
}

/// Each rank's top after each of three moves. Before the last, the leader alone drops its trees.
fn tops_of_ranks(threads: &[usize], period: Period) -> Vec<Vec<Vec<Vec<u32>>>> {
    let network = Local::network(threads.len());
    let play = |rank: usize| {
        let (mut bench, mut trees, mut tops) = (nogo(RAVE), Vec::new(), Vec::new());
        let (ranks, count) = (Subgroup::whole(&network[rank]), threads[rank]);
        let pool = (threads.len() > 1 && count > 1).then(|| pool(count - 1));
        for turn in 0..3 {
            if (rank, turn) == (0, 2) {
                trees.iter_mut().for_each(Tree::clear);
            }
            let group = (threads.len() > 1).then(|| ranks.all());
            let helpers = pool.as_ref().map(|pool| (pool, count - 1));
            let resources = Resources { group, helpers, ..split(count, period) };
            search(&bench, &mut trees, 1000 * count as u32, resources);
            assert_eq!(trees[0].new_playouts(), 1000 * threads.iter().sum::<usize>() as u64);
            tops.push(all_counts(&trees[0]));
            if matches!(period, Period::Playouts(_)) {
                advance(&mut bench, &trees[0]);
            }
        }
        tops
    };
    std::thread::scope(|scope| {
        let ranks = Vec::from_iter((0..threads.len()).map(|rank| scope.spawn(move || play(rank))));
        ranks.into_iter().map(|rank| rank.join().unwrap()).collect()
    })
}

#[test]
fn ranks_keep_the_top_of_their_emulation_and_drop_it_with_their_leader() {
    let emulated = tops_of_ranks(&[12], Period::Playouts(40)).remove(0);
    for threads in [&[1; 12][..], &[4; 3]] {
        assert!(tops_of_ranks(threads, Period::Playouts(40)).iter().all(|tops| *tops == emulated));
    }
}

#[test]
fn ranks_of_different_widths_and_clocks_have_one_top() {
    for period in [Period::Playouts(40), Period::Time(Duration::from_micros(100))] {
        let ranks = tops_of_ranks(&[1, 4, 2], period);
        assert!(ranks.iter().all(|tops| *tops == ranks[0]));
    }
}
