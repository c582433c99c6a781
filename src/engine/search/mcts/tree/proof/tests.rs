use super::*;
use crate::common::Seed;
use crate::engine::games::connect4::Connect4;
use crate::engine::games::hex::Hex;
use crate::engine::games::nogo::NoGo;
use crate::engine::games::{Color, GameName, Rules, Slot, random_game};
use crate::engine::patterns::Pattern;
use crate::engine::search::mcts::tests::{Bench, RAVE, UCT, alone, merging, pool, rules, workers};
use crate::engine::search::mcts::tree::edges::Column;
use crate::engine::search::mcts::{Avoid, Resources, Scheme, Settings};
use crate::runner::cluster::{Local, Subgroup};

const PROVING: Settings = Settings { prove: true, ..RAVE };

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
        let (mut bench, pool, mut proven) = (Bench::<G>::new(rules, PROVING, &[]), pool(3), 0);
        let usual = (0..48)
            .map(|seed| (seed, [Scheme::Tree, Scheme::Root, Scheme::Leaf][seed as usize % 3]));
        for (seed, scheme) in usual.chain((0..24).map(|seed| (seed, Scheme::Split))) {
            let game = random_game::<G>(&rules, Seed::new(seed));
            let Some(position) = game.iter().find(|position| position.empty().len() <= most_empty)
            else {
                continue;
            };
            if position.outcome().is_some() {
                continue;
            }
            let resources = workers(scheme, 4, (seed % 2 == 0).then_some(&pool));
            bench.position = position.clone();
            let tree = bench.grow(100_000, Resources { spread: merging(2), ..resources }, seed);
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
            assert!(tree.new_playouts() < 100_000 || value == 1, "a proof ends the search");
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
        let settings = Settings { prove: true, expand_after: 8, ..UCT };
        let mut bench = Bench::<G>::new(rules, settings, &[]);
        moves.iter().for_each(|&(_, mv)| bench.position = bench.position.after(slot(mv)));
        for (playouts, seed) in
            [1, 100].into_iter().flat_map(|playouts| (0..40).map(move |seed| (playouts, seed)))
        {
            let tree = bench.grow(playouts, alone(), seed);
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
    let (bench, network) = (Bench::<NoGo<7, 1>>::new(rules, PROVING, &[]), Local::network(2));
    let best = |rank: usize, playouts| {
        let ranks = Subgroup::whole(&network[rank]);
        let resources = Resources { group: Some(ranks.all()), ..alone() };
        bench.grow(playouts, resources, 1).best_move().unwrap()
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
        let tree = Bench::<NoGo<7, 1>>::new(rules, UCT, &[centre]).grow(playouts, alone(), 1);
        tree.root_moves().iter().find(|found| found.slot == Slot(3)).unwrap().visits
    };
    assert_eq!(visits(7), 0);
    assert!(visits(50_000) > 25_000);
}

#[test]
fn a_move_is_avoided_for_its_side_and_its_plies_alone() {
    let mut bench = Bench::<NoGo<7, 1>>::new(rules(GameName::NoGo, "5"), UCT, &[]);
    let avoided = Slot(0);
    let visits = |bench: &Bench<_>| {
        let tree = bench.grow(5000, alone(), 1);
        let reply = tree.child(Edge { node: NodeId::ROOT, slot: Slot(9) }).unwrap();
        [NodeId::ROOT, reply].map(|node| tree.edges(node).get(Column::Visits, avoided) > 0)
    };
    for (color, plies, visited) in [
        (Color::Black, 2, [false, true]),
        (Color::White, 2, [true, false]),
        (Color::White, 1, [true, true]),
    ] {
        bench.policy.avoid = vec![Avoid { color, moves: vec!["A1".parse().unwrap()], plies }];
        assert_eq!(visits(&bench), visited);
    }
}
