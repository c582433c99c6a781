//! What the tree believes of a move before it has tried it: the heavy playouts' ideas, and some
//! that are too slow for them. Weights are virtual RAVE wins, or losses if negative.

use super::position::Go;
use super::shapes::Around;
use crate::engine::games::{Outcome, PointSet, Points, Position, RING, two_of};

const CAPTURE: i32 = 30;
const RESCUE: i32 = 30;
const LADDER: i32 = 20;
const SELF_ATARI: i32 = -30;
const SHAPE: i32 = 20;
/// At one, two and three steps from the last move, where a group counts as a single point.
const NEAR: [i32; 3] = [24, 22, 8];
const LONELY_LOW_MOVE: i32 = -20;
const LONELY_THIRD_LINE: i32 = 6;
const EYE_FILL: i32 = -500;
const PASS: i32 = -20;
/// A pass that ends the game needs no guess.
const FINAL_PASS: i32 = 1000;

pub fn each<const N: usize, const W: usize>(
    position: &Go<N, W>,
    add: &mut dyn FnMut(i32, Points<N, W>),
) {
    let (own, foe) = (position.stones[position.turn], position.stones[!position.turn]);
    let (legal, board) =
        (position.legal(position.turn) & position.empty, own | foe | position.empty);
    let mut add_legal = |weight, points| add(weight, points & legal);

    let captures = (foe & position.in_atari).neighbours();
    add_legal(CAPTURE, captures);
    let self_ataris = self_ataris(position, legal - captures);
    add_legal(SELF_ATARI, self_ataris);
    tactics(position, legal - self_ataris, &mut add_legal);

    let (foes, on_board) = (ring(foe), ring(board));
    add_legal(SHAPE, Around::new(ring(own), foes, on_board).is_good_shape() - self_ataris);

    let mut reached = position.group(position.last_move, !position.turn);
    for weight in NEAR {
        let step = (reached.neighbours() & board) - reached;
        add_legal(weight, step - self_ataris);
        reached = reached | step | (step & own).flood(own) | (step & foe).flood(foe);
    }

    let lonely = board - (0..3).fold(own | foe, |near, _| near | (near.neighbours() & board));
    let from_second_line = inside(board);
    let from_third_line = inside(from_second_line);
    add_legal(LONELY_LOW_MOVE, lonely - from_third_line);
    add_legal(LONELY_THIRD_LINE, lonely & (from_third_line - inside(from_third_line)));

    let [_, a, _, b, _, c, _, d] = foes;
    let is_false = two_of(a, b, c, d) | ((a | b | c | d) - from_second_line);
    add_legal(
        EYE_FILL,
        legal - (board - own).neighbours() - is_false - (own & position.in_atari).neighbours(),
    );

    let pass = match (position.passes > 0).then(|| position.winner_by_area()) {
        Some(Outcome::Win(winner)) => {
            if winner == position.turn {
                FINAL_PASS
            } else {
                -FINAL_PASS
            }
        }
        _ => PASS,
    };
    add(pass, position.legal(position.turn) - position.empty);
}

/// For each step of [`RING`], the points that have one of `set` that step away.
#[inline(always)]
fn ring<P: PointSet>(set: P) -> [P; 8] {
    let mut ring = [set; 8];
    for place in 0..8 {
        let (up, right) = RING[place];
        ring[place] = set.seen_at(up * P::STRIDE as i32 + right);
    }
    ring
}

/// The points that have only points of `set` around them.
fn inside<P: PointSet>(set: P) -> P {
    let [a, b, c, d, e, f, g, h] = ring(set);
    set & a & b & c & d & e & f & g & h
}

/// Those of `moves`, which capture nothing, that leave their group one liberty.
pub fn self_ataris<const N: usize, const W: usize>(
    position: &Go<N, W>,
    moves: Points<N, W>,
) -> Points<N, W> {
    let (stride, empty) = (Points::<N, W>::STRIDE as i32, position.empty);
    let (a, b) = (empty.seen_at(1), empty.seen_at(-1));
    let cramped = moves - two_of(a, b, empty.seen_at(stride), empty.seen_at(-stride));
    let mut found = Points::EMPTY;
    for slot in cramped.slots() {
        let stone = Points::single(slot);
        if (position.liberties(position.group(stone, position.turn)) - stone).len() < 2 {
            found = found | stone;
        }
    }
    found
}

/// Rescues from atari, and ladders for and against the mover.
fn tactics<const N: usize, const W: usize>(
    position: &Go<N, W>,
    moves: Points<N, W>,
    add: &mut impl FnMut(i32, Points<N, W>),
) {
    let (own, foe) = (position.stones[position.turn], position.stones[!position.turn]);
    for group in (own & position.in_atari).groups_in(own) {
        add(
            RESCUE,
            position
                .group(group.neighbours() & foe & position.in_atari, !position.turn)
                .neighbours(),
        );
        for slot in (position.liberties(group) & moves).slots() {
            let is_caught =
                !ladder_starts(&position.after(slot), group, &mut { LADDER_MOVES }).is_empty();
            add(if is_caught { -LADDER } else { RESCUE }, Points::single(slot));
        }
    }
    for group in foe.groups_in(foe) {
        let starts = ladder_starts(position, group, &mut { LADDER_MOVES });
        if !starts.is_empty() {
            add(LADDER, starts);
        }
    }
}

/// The most moves that reading one ladder may try: enough to cross the largest board.
const LADDER_MOVES: u32 = 100;

/// The moves by which the side to move catches the enemy group at `prey` with a run of ataris.
fn ladder_starts<const N: usize, const W: usize>(
    position: &Go<N, W>,
    prey: Points<N, W>,
    moves_left: &mut u32,
) -> Points<N, W> {
    let hunter = position.turn;
    let prey = position.group(prey, !hunter);
    let liberties = position.liberties(prey);
    if liberties.len() != 2 {
        return Points::EMPTY;
    }
    let catches = |&slot: &_| {
        let Some(left) = moves_left.checked_sub(1) else { return false };
        *moves_left = left;
        let chased = position.after(slot);
        if !(prey.neighbours() & chased.stones[hunter] & chased.in_atari).is_empty() {
            return false;
        }
        let Some(escape) = (chased.liberties(prey) & chased.legal(!hunter)).first() else {
            return true;
        };
        let fled = chased.after(escape);
        chased.liberties(prey).len() == 1
            && (fled.in_atari.contains(escape)
                || !ladder_starts(&fled, prey, moves_left).is_empty())
    };
    (liberties & position.legal(hunter))
        .slots()
        .filter(catches)
        .fold(Points::EMPTY, |all, slot| all | Points::single(slot))
}
