//! What a model sees of a position: sets of points, as the side to move sees them.

use crate::engine::games::{GameName, PointSet, Position, Rules, Size, Slot, WithGame};

/// Calls `add` with the number of each set and the set, for the first `count`.
pub fn each_feature<G: Position>(
    position: &G,
    count: usize,
    add: &mut dyn FnMut(usize, G::Points),
) {
    let (mover, empty, mut number) = (position.to_move(), position.empty(), 0);
    let mut add = |points| {
        if number < count {
            add(number, points);
        }
        number += 1;
    };
    add(empty);
    for color in [mover, !mover] {
        add(position.stones(color));
        add(empty - position.legal(color));
    }
    position.features(&mut add);
}

pub fn count_features(game: GameName) -> usize {
    struct Count(Rules);
    impl WithGame for Count {
        type Output = usize;

        fn call<G: Position>(self) -> usize {
            let mut count = 0;
            each_feature(&G::new(&self.0), usize::MAX, &mut |_, _| count += 1);
            count
        }
    }
    let rules = Rules::new(game, game.usual_size());
    rules.with_game(Count(rules))
}

/// Those that a model may see: all of today's, or those that its game first had.
pub fn feature_counts(game: GameName) -> [usize; 2] {
    [0, game.about().later_features].map(|later| count_features(game) - later)
}

/// A move's place in a plane. Places count along the rows from the bottom left, and a pass comes after them.
#[inline]
pub fn point_of<P: PointSet>(slot: Slot, size: Size) -> usize {
    let (row, column) = (slot.index() / P::STRIDE, slot.index() % P::STRIDE);
    if slot == P::PASS { size.points() } else { row * usize::from(size.columns()) + column }
}

/// Appends a plane of zeros and ones for each of `count` features.
pub fn push_planes<G: Position>(position: &G, count: usize, size: Size, planes: &mut Vec<f32>) {
    each_feature(position, count, &mut |_, points| {
        let start = planes.len();
        planes.resize(start + size.points(), 0.0);
        points.each(|slot| planes[start + point_of::<G::Points>(slot, size)] = 1.0);
    });
}
