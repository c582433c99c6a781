use rayon::ThreadPoolBuilder;

use super::*;
use crate::common::config::values::Written;
use crate::common::{Halt, Seed};
use crate::engine::games::connect4::Connect4;
use crate::engine::games::hex::Hex;
use crate::engine::games::nogo::NoGo;
use crate::engine::games::{Color, GameName, Rules, Slot, random_game};
use crate::engine::patterns::Pattern;
use crate::engine::search::mcts::tests::{RAVE, UCT, alone};
use crate::engine::search::mcts::tree::edges::Column;
use crate::engine::search::mcts::{
    Avoid, Budget, Parallelism, Period, PlayoutEvaluator, Policy, Resources, Scheme, Search,
    Settings, Spread,
};
use crate::runner::cluster::{Local, Subgroup};

const PROVING: Settings = Settings { prove: true, ..RAVE };

fn rules(game: GameName, size: &str) -> Rules {
    Rules::new(game, size.parse().unwrap())
}

/// The first tree, and the playouts made.
fn search<G: Position>(
    policy: &Policy<G>,
    position: G,
    playouts: u32,
    resources: Resources,
    seed: u64,
) -> (Tree<G>, u64) {
    let mut trees = Vec::new();
    let mut search = Search::new(policy, &PlayoutEvaluator, Budget::Playouts(playouts), resources);
    search.add(&mut trees, position, Seed::new(seed), &[]);
    search.run().unwrap();
    let playouts = trees[0].new_playouts();
    (trees.swap_remove(0), playouts)
}

/// The mover's half points under best play.
fn negamax<G: Position>(position: &G) -> u32 {
    let mut best = position.outcome().map_or(0, |outcome| outcome.half_points(position.to_move()));
    for slot in position.legal(position.to_move()).slots() {
        if best < 2 {
            best = best.max(2 - negamax(&position.after(slot)));
        }
    }
    best
}

#[test]
fn endgames_are_proven_as_minimax_solves_them_in_every_scheme() {
    fn check<G: Position>(rules: Rules, most_empty: u32) {
        let (halt, pool) =
            (Halt::default(), ThreadPoolBuilder::new().num_threads(3).build().unwrap());
        let (policy, mut proven) = (Policy::<G>::new(PROVING, &[], &rules), 0);
        for seed in 0..48 {
            let game = random_game::<G>(&rules, Seed::new(seed));
            let Some(position) = game.iter().find(|position| position.empty().len() <= most_empty)
            else {
                continue;
            };
            if position.outcome().is_some() {
                continue;
            }
            let scheme = [Scheme::Tree, Scheme::Root, Scheme::Leaf][seed as usize % 3];
            let resources = Resources {
                parallelism: Parallelism::new(scheme, 4, None),
                helpers: (seed % 2 == 0).then_some((&pool, 3)),
                spread: Spread {
                    merge_period: Some(Written(Period::Playouts(50))),
                    share_depth: 2,
                    ..Spread::usual()
                },
                ..alone(&halt)
            };
            let (tree, playouts) = search(&policy, position.clone(), 100_000, resources, seed);
            for found in tree.root_moves() {
                let value = || 2 - negamax(&position.after(found.slot));
                assert!(found.wins.is_none_or(|wins| value() == 2 * u32::from(wins)), "{seed}");
            }
            let value = negamax(position);
            assert_eq!(
                tree.best_move().unwrap().wins,
                (value != 1).then_some(value == 2),
                "{seed}"
            );
            assert!(playouts < 100_000 || value == 1, "a proof ends the search");
            proven += u32::from(tree.is_solved());
        }
        assert!(proven >= 5, "{proven}");
    }
    check::<NoGo<7, 1>>(rules(GameName::NoGo, "3x4"), 8);
    check::<Hex<7, 1>>(rules(GameName::Hex, "4"), 7);
    check::<Connect4<7, 1>>(rules(GameName::Connect4, "4x5"), 8);
}

#[test]
fn a_threat_one_move_away_is_blocked_however_short_the_search() {
    fn check<G: Position>(rules: Rules, moves: &str, block: &str) {
        let slot = |mv| G::Points::slot_of(mv).unwrap();
        let moves = rules.parse_game(moves).unwrap();
        let position =
            moves.iter().fold(G::new(&rules), |position, &(_, mv)| position.after(slot(mv)));
        let policy = Policy::new(Settings { prove: true, expand_after: 8, ..UCT }, &[], &rules);
        for (playouts, seed) in
            [1, 100].into_iter().flat_map(|playouts| (0..40).map(move |seed| (playouts, seed)))
        {
            let (tree, _) =
                search(&policy, position.clone(), playouts, alone(&Halt::default()), seed);
            assert_eq!(tree.best_move().unwrap().slot, slot(rules.parse_move(block).unwrap()));
        }
    }
    check::<Connect4<7, 1>>(
        rules(GameName::Connect4, "6x7"),
        "A1 C1 A2 A3 A4 E1 G1 C2 F1 D1",
        "B1",
    );
    check::<Hex<7, 1>>(rules(GameName::Hex, "5"), "a1 e1 a2 e2 a3 c1 a4", "a5");
}

#[test]
fn a_rank_that_has_hardly_searched_takes_the_proof_of_another() {
    let rules = rules(GameName::NoGo, "1x7");
    let (policy, network) = (&Policy::<NoGo<7, 1>>::new(PROVING, &[], &rules), Local::network(2));
    let best = |rank: usize, playouts| {
        let ranks = Subgroup::whole(&network[rank]);
        let (halt, group) = (Halt::default(), Some(ranks.all()));
        search(policy, NoGo::new(&rules), playouts, Resources { group, ..alone(&halt) }, 1)
            .0
            .best_move()
            .unwrap()
    };
    let found = std::thread::scope(|scope| {
        scope.spawn(|| best(1, 100_000));
        best(0, 1)
    });
    assert_eq!((found.slot, found.wins), (Slot(3), Some(true)));
}

#[test]
fn without_rave_a_negative_weight_delays_the_only_winning_move_and_does_not_ban_it() {
    let rules = rules(GameName::NoGo, "1x7");
    let visits = |playouts| {
        let centre = Pattern::new("...*...".parse().unwrap(), -3);
        let policy = Policy::<NoGo<7, 1>>::new(UCT, &[centre], &rules);
        let (tree, _) = search(&policy, NoGo::new(&rules), playouts, alone(&Halt::default()), 1);
        tree.root_moves().iter().find(|found| found.slot == Slot(3)).unwrap().visits
    };
    assert_eq!(visits(7), 0);
    assert!(visits(50_000) > 25_000);
}

#[test]
fn a_move_is_avoided_for_its_side_and_its_plies_alone() {
    let rules = rules(GameName::NoGo, "5");
    let mut policy = Policy::<NoGo<7, 1>>::new(UCT, &[], &rules);
    let (avoided, position) = (Slot(0), NoGo::new(&rules));
    let visits = |policy: &Policy<_>| {
        let (tree, _) = search(policy, position, 5000, alone(&Halt::default()), 1);
        let reply = tree.child(Edge { node: NodeId::ROOT, slot: Slot(9) }).unwrap();
        [NodeId::ROOT, reply].map(|node| tree.edges(node).get(Column::Visits, avoided) > 0)
    };
    for (color, plies, visited) in [
        (Color::Black, 2, [false, true]),
        (Color::White, 2, [true, false]),
        (Color::White, 1, [true, true]),
    ] {
        policy.avoid = vec![Avoid { color, moves: vec!["A1".parse().unwrap()], plies }];
        assert_eq!(visits(&policy), visited);
    }
}
