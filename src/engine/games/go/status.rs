//! Which stones are dead, alive or in seki.
//!
//! Heavy playouts give the first answer. But they fill a seki's shared liberties, and so lose the
//! smaller group. So a group that they call dead must also be one that the other side can take while
//! its owner passes: by safe moves, or by a sacrifice after which the playouts still call it dead.

use super::policies::one_at_a_time;
use super::position::Go;
use crate::common::Seed;
use crate::engine::games::{Color, PointSet, Points, Position, Slot, Start, Status};
use crate::engine::lanes::Simd;

const PLAYOUTS: usize = 1024;

pub fn stones_with<const N: usize, const W: usize>(
    position: &Go<N, W>,
    status: Status,
) -> Points<N, W> {
    let (endings, mut suspects, mut seki) =
        (Endings::of(position, [Color::Black, Color::White]), Vec::new(), Points::EMPTY);
    for color in [Color::Black, Color::White] {
        for group in position.stones[color].groups_in(position.stones[color]) {
            if endings.usually_lose(group, color) {
                suspects.push((group, color));
            } else if endings.usually_leave(position.liberties(group)) {
                seki = seki | group;
            }
        }
    }
    let (left, mut dead) = (position.after_safe_attacks(&suspects), Points::EMPTY);
    for (group, color) in suspects {
        if (group & left.stones[color]).is_empty() || left.falls_to_a_sacrifice(group, color) {
            dead = dead | group;
        } else {
            let others = left.liberties(group).neighbours() & left.stones[!color];
            seki = seki | group | (left.group(others, !color) & position.stones[!color]);
        }
    }
    match status {
        Status::Alive => (position.stones[0] | position.stones[1]) - dead - seki,
        Status::Dead => dead,
        Status::Seki => seki - dead,
    }
}

/// Each colour's area at the end of each playout.
struct Endings<P>(Vec<[P; 2]>);

impl<const N: usize, const W: usize> Endings<Points<N, W>> {
    /// Half of them begin with each of `turns`.
    fn of(position: &Go<N, W>, turns: [Color; 2]) -> Self {
        let start = |number: usize| Start {
            position: position.resumed_by(turns[number % 2]),
            first: None,
            seed: Seed::new(number as u64),
        };
        let starts: Vec<_> = (0..PLAYOUTS).map(start).collect();
        let mut areas = Vec::new();
        one_at_a_time(Simd::chosen(), &starts, &mut |end| areas.push(end.position.areas()));
        Self(areas)
    }

    fn usually_lose(&self, group: Points<N, W>, color: Color) -> bool {
        self.usually(|areas| (group - areas[!color]).is_empty())
    }

    /// Whether one of `points` is usually nobody's.
    fn usually_leave(&self, points: Points<N, W>) -> bool {
        self.usually(|[black, white]| !(points - black - white).is_empty())
    }

    fn usually(&self, holds: impl Fn([Points<N, W>; 2]) -> bool) -> bool {
        2 * self.0.iter().filter(|&&areas| holds(areas)).count() > PLAYOUTS
    }
}

impl<const N: usize, const W: usize> Go<N, W> {
    fn resumed_by(&self, turn: Color) -> Self {
        Self { turn, passes: 0, barred: Points::EMPTY, last_move: Points::EMPTY, ..*self }
    }

    /// Each legal move on a liberty of `group`, with the position after it.
    fn attacks(&self, group: Points<N, W>, color: Color) -> impl Iterator<Item = (Slot, Self)> {
        let attacker = self.resumed_by(!color);
        (self.liberties(group) & attacker.legal(!color))
            .slots()
            .map(move |slot| (slot, attacker.after(slot)))
    }

    /// Fills the groups' liberties, and takes them off, as far as that can be done with no self-atari.
    fn after_safe_attacks(mut self, groups: &[(Points<N, W>, Color)]) -> Self {
        let mut left = groups.to_vec();
        loop {
            let safe = |&(group, color): &(Points<N, W>, Color)| {
                self.attacks(group, color).find(|(slot, next)| {
                    !next.in_atari.contains(*slot) || (group & next.stones[color]).is_empty()
                })
            };
            let Some((_, next)) = left.iter().find_map(safe) else { return self };
            self = next;
            left.retain(|&(group, color)| !(group & self.stones[color]).is_empty());
        }
    }

    fn falls_to_a_sacrifice(&self, group: Points<N, W>, color: Color) -> bool {
        self.attacks(group, color).any(|(slot, attacked)| {
            let offered = attacked.group(Points::single(slot), !color);
            let taken =
                attacked.attacks(offered, !color).next().map_or(attacked, |(_, taken)| taken);
            Endings::of(&taken, [!color; 2]).usually_lose(group, color)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::games::{GameName, Move, Rules};

    /// Black is X and White O. Dead stones are in lower case, and those in seki are S and Z.
    fn check(diagram: &str) {
        let rules = Rules::new(GameName::Go, "9".parse().unwrap());
        let cells = || {
            diagram.split_whitespace().zip(0_u8..).map(|(symbol, index)| {
                (symbol, Move::Place { row: 8 - index / 9, column: index % 9 })
            })
        };
        let showing = |symbols: &str| {
            Vec::from_iter(
                cells().filter(|(symbol, _)| symbols.contains(symbol)).map(|(_, point)| point),
            )
        };
        let mut position = Go::<9, 2>::new(&rules);
        for (color, symbols) in [(Color::Black, "XxS"), (Color::White, "OoZ")] {
            for slot in Points::<9, 2>::of_moves(&showing(symbols)).slots() {
                position = position.with_turn(color).after(slot);
            }
        }
        for (status, symbols) in [(Status::Dead, "xo"), (Status::Seki, "SZ"), (Status::Alive, "XO")]
        {
            assert_eq!(
                stones_with(&position, status).moves(),
                Points::<9, 2>::of_moves(&showing(symbols)).moves(),
                "{status:?}"
            );
        }
    }

    #[test]
    fn a_small_group_in_seki_is_not_dead() {
        check(
            ". Z Z Z . S O . .
             S S S S S S O . .
             O O O O O O O . O
             . . O . . . O O O
             O O O O O O O X X
             X X X X X X X X .
             . . . X . . X . .
             . X . X . X X X .
             . . . X . X o . .",
        );
    }

    #[test]
    fn a_group_whose_one_eye_can_be_filled_with_a_dead_shape_is_dead() {
        check(
            ". O . x x O . . .
             x x x x x O . O .
             x x x x O O O O O
             O O O O O . O . O
             O O O O O O O O O
             X X X X X X X X X
             . . . X . . X . .
             . X . X . X X X .
             . . . X . X . . .",
        );
    }
}
