//! Which stones are dead, alive or in seki, judged by where heavy playouts end.

use super::Go;
use super::playout::play_to_the_end;
use crate::games::{Color, PlayoutPolicy, PointSet, Points, Start, Status};
use crate::lanes::Simd;
use crate::seed::Seed;

const PLAYOUTS: usize = 1024;

pub fn stones_with<const N: usize, const W: usize>(
    position: &Go<N, W>,
    status: Status,
) -> Points<N, W> {
    let start = |number: usize| {
        let turn = [Color::Black, Color::White][number % 2];
        let position =
            Go { turn, passes: 0, barred: Points::EMPTY, last_move: Points::EMPTY, ..*position };
        Start { position, first: None, seed: Seed::new(number as u64) }
    };
    let ends = play_to_the_end(
        Simd::chosen(),
        PlayoutPolicy::Heavy,
        &[],
        &(0..PLAYOUTS).map(start).collect::<Vec<_>>(),
    );
    let areas: Vec<_> = ends.iter().map(|end| end.position.areas()).collect();
    let usually = |holds: &dyn Fn([Points<N, W>; 2]) -> bool| {
        2 * areas.iter().filter(|&&areas| holds(areas)).count() > PLAYOUTS
    };

    let mut stones = Points::EMPTY;
    for color in [Color::Black, Color::White] {
        for group in position.stones[color].groups_in(position.stones[color]) {
            let found = if usually(&|areas| (group - areas[!color]).is_empty()) {
                Status::Dead
            } else if usually(&|[black, white]| {
                !(position.liberties(group) - black - white).is_empty()
            }) {
                // Neither side dares to fill a liberty that they share.
                Status::Seki
            } else {
                Status::Alive
            };
            if found == status {
                stones = stones | group;
            }
        }
    }
    stones
}
