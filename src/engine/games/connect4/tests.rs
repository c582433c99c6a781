use std::collections::BTreeMap;

use super::*;
use crate::common::Seed;
use crate::engine::games::{GameName, Rules, light_playouts, random_game};
use crate::testing::{after_columns, reference_lines};

type UsualConnect4 = Connect4<7, 1>;

fn rules() -> Rules {
    Rules::new(GameName::Connect4, GameName::Connect4.usual_size())
}

fn children(position: UsualConnect4) -> impl Iterator<Item = UsualConnect4> {
    position.legal(position.turn).slots().map(move |slot| position.after(slot))
}

#[test]
fn the_distinct_positions_of_each_ply_are_the_references() {
    let mut positions = vec![UsualConnect4::new(&rules())];
    for (ply, line) in
        reference_lines("connect4/positions_per_ply.txt").into_iter().take(9).enumerate()
    {
        assert_eq!(line, format!("{ply} {}", positions.len()));
        let key = |position: &UsualConnect4| {
            position.stones.map(|stones| std::array::from_fn::<_, 6, _>(|row| stones.row(row)))
        };
        let next: BTreeMap<_, _> =
            positions.into_iter().flat_map(children).map(|child| (key(&child), child)).collect();
        positions = next.into_values().collect();
    }
}

/// As the reference scores: 22 less the winner's discs.
fn negamax(position: UsualConnect4, mut alpha: i32, beta: i32) -> i32 {
    match position.outcome() {
        Some(Outcome::Win(winner)) => return position.stones[winner].len() as i32 - 22,
        Some(Outcome::Draw) => return 0,
        None => {}
    }
    for child in children(position) {
        alpha = alpha.max(-negamax(child, -beta, -alpha));
        if alpha >= beta {
            break;
        }
    }
    alpha
}

#[test]
fn reference_positions_are_legal_and_the_endgames_have_their_scores() {
    for file in ["L3_R1", "L2_R1", "L2_R2", "L1_R1"] {
        for line in reference_lines(&format!("connect4/Test_{file}.txt")) {
            let (columns, score) = line.split_once(' ').unwrap();
            let board = after_columns(columns);
            let slots = board.moves().iter().map(|&(_, mv)| Points::<7, 1>::slot_of(mv).unwrap());
            let position = slots.fold(UsualConnect4::new(&rules()), |last, slot| last.after(slot));
            assert_eq!(board.outcome(), None);
            if file == "L3_R1" {
                assert_eq!(negamax(position, -22, 22).to_string(), score, "{columns}");
            }
        }
    }
}

#[test]
fn playouts_end_as_the_rules_say_and_as_often_as_scalar_random_games_do() {
    const GAMES: u64 = 100_000;
    let playouts = light_playouts(&UsualConnect4::new(&rules()), (0..GAMES).map(Seed::new));
    for Playout { outcome, played } in &playouts {
        let has_four = played.map(UsualConnect4::has_four);
        assert_eq!(
            has_four,
            [Color::Black, Color::White].map(|color| *outcome == Outcome::Win(color))
        );
        assert!(*outcome != Outcome::Draw || (played[0] | played[1]).len() == 42);
    }
    let means = |games: &mut dyn Iterator<Item = (Outcome, u32)>| {
        let totals = games.fold([0, 0], |[points, discs], (outcome, more)| {
            [points + outcome.half_points(Color::Black), discs + more]
        });
        totals.map(|total| f64::from(total) / GAMES as f64)
    };
    let vector = means(
        &mut playouts
            .iter()
            .map(|playout| (playout.outcome, (playout.played[0] | playout.played[1]).len())),
    );
    let ends =
        (0..GAMES).map(|i| random_game::<UsualConnect4>(&rules(), Seed::new(i)).pop().unwrap());
    let scalar = means(&mut ends.map(|end| (end.outcome().unwrap(), 42 - end.empty.len())));
    assert!(
        (vector[0] - scalar[0]).abs() < 0.016 && (vector[1] - scalar[1]).abs() < 0.12,
        "{vector:?} {scalar:?}"
    );
}

#[test]
fn a_models_planes_of_lines_are_those_of_their_definitions() {
    type Line = [(i32, i32); 4];
    let rules = rules();
    let slot = |(row, column): (i32, i32)| Slot((8 * row + column) as u16);
    let starts =
        (0..42).flat_map(|n| [(0, 1), (1, 0), (1, 1), (1, -1)].map(|step| ((n / 7, n % 7), step)));
    let lines = starts.map(|((row, column), (up, right))| {
        [0, 1, 2, 3].map(|n| (row + n * up, column + n * right))
    });
    let lines = Vec::from_iter(lines.filter(|line| line[3].0 < 6 && (0..7).contains(&line[3].1)));
    for position in (0..20).flat_map(|seed| random_game::<UsualConnect4>(&rules, Seed::new(seed))) {
        let mut planes = Vec::new();
        position.features(&mut |points| planes.push(points));
        for (color, planes) in
            [position.turn, !position.turn].into_iter().zip(planes[3..].chunks(6))
        {
            let is_own = |cell: &&(i32, i32)| position.stones[color].contains(slot(**cell));
            let cells = |test: &dyn Fn(&Line) -> bool| {
                let open = lines.iter().filter(|line| {
                    line.iter().all(|&cell| !position.stones[!color].contains(slot(cell)))
                });
                let cells = open.filter(|line| test(line)).flatten();
                cells.fold(Points::EMPTY, |all, &cell| all | Points::single(slot(cell)))
                    & position.empty
            };
            let slants = |line: &Line| line[0].1 != line[1].1;
            let on_rows = |rows| {
                cells(&|line| {
                    slants(line) && line.iter().all(|cell| is_own(&cell) || cell.0 % 2 == rows)
                })
            };
            assert_eq!(
                planes[0],
                cells(&|line| slants(line) && line.iter().filter(is_own).count() >= 2)
            );
            assert_eq!(planes[1], position.empty - cells(&|_| true));
            assert_eq!(planes[4..], [on_rows(color as i32), on_rows(1 - color as i32)]);
        }
    }
}
