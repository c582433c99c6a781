//! Positions with the move that a teacher chose in each, laid end to end as one long board.
//!
//! A position has a margin of points that are off the board, so a cell of a pattern is the same number of points
//! from the move everywhere, and one pass of shifts and ANDs matches a pattern in all positions.

use std::array::from_fn;

use rand::RngExt;

use super::task::Mining;
use crate::common::{Error, Halt, Result};
use crate::engine::games::{
    Cell, GameName, History, Move, Offset, PointSet, Position, Rules, WithGame,
};
use crate::engine::lanes::Simd;
use crate::engine::patterns::{LOGIT_OF_A_WEIGHT, Pattern, planes};
use crate::engine::search::mcts::POLICY_TEMPERATURE;

/// The points of all positions together, at most. That bounds a fit to about 100 MB and a minute.
const MOST_POINTS: usize = 6 << 20;
/// A prior's logit beyond this only bars a move or forces it.
const MOST_LOGIT: f32 = 10.0;

/// A bit for each point of the long board.
pub type Bits = Vec<u64>;

pub struct Examples {
    pub game: GameName,
    radius: usize,
    stride: usize,
    /// Those of a position. Its points are 64 times as many.
    pub words: usize,
    /// For each point, a bit for each [`Cell`] that holds there.
    pub cells: Vec<u16>,
    /// The same, by cell.
    planes: [Bits; Cell::COUNT],
    pub legal: Bits,
    /// For each point, the odds that the agent's own priors give it.
    pub prior_odds: Vec<f32>,
    /// The point chosen in each position.
    pub chosen: Vec<usize>,
    /// Each position's game, and the number of moves before it.
    pub sources: Vec<(usize, usize)>,
}

impl Mining {
    /// The most positions that a fit takes on this board.
    pub fn most_positions(rules: &Rules) -> usize {
        MOST_POINTS / (64 * Examples::new(rules, 2).words)
    }

    /// Those of its games, or a sample of them.
    pub(super) fn examples(&self, halt: &Halt) -> Result<Examples> {
        struct Replay<'a>(&'a Mining, &'a Halt);
        impl WithGame for Replay<'_> {
            type Output = Result<Examples>;

            fn call<G: Position>(self) -> Self::Output {
                self.0.replay::<G>(self.1)
            }
        }
        self.rules.with_game(Replay(self, halt))
    }

    fn replay<G: Position>(&self, halt: &Halt) -> Result<Examples> {
        let all: usize = self.games.iter().map(|game| game.moves.split(' ').count()).sum();
        let share = (Self::most_positions(&self.rules) as f64 / all as f64).min(1.0);
        let mut examples = Examples::new(&self.rules, self.mutation.radius);
        let (mut history, mut rng) =
            (History::<G>::new(&self.rules), self.seed.named("sample").rng());
        let mut predictor = self.model.as_ref().map(|model| model.predictor::<G>(&self.rules));
        for (number, game) in self.games.iter().enumerate().take_while(|_| !halt.is_raised()) {
            let moves = self.rules.parse_game(&game.moves)?;
            for (ply, &(color, chosen)) in moves.iter().enumerate().skip(game.opening) {
                if !rng.random_bool(share) {
                    continue;
                }
                history.follow(&moves[..ply]);
                // More than any board has slots.
                let (position, mut logits) = (history.position_for(color), [0.0; 512]);
                if let Some(predictor) = &mut predictor {
                    let legal = position.legal(color);
                    let mut answer = |_, _, own: &mut [f32]| {
                        for (slot, logit) in legal.slots().zip(own) {
                            logits[slot.index()] = *logit / POLICY_TEMPERATURE;
                        }
                    };
                    let question = [(position.clone(), legal)];
                    predictor
                        .predict(Simd::chosen(), &question, &mut answer)
                        .map_err(Error::Input)?;
                } else {
                    position.priors(&mut |weight, moves| {
                        let logit = LOGIT_OF_A_WEIGHT * self.knowledge as f32 * weight as f32;
                        moves.each(|slot| logits[slot.index()] += logit);
                    });
                }
                examples.add(&position, chosen, &logits, (number, ply));
            }
        }
        // The margin above a position is that of the next, and the last has none.
        let end = examples.cells.len();
        examples.cells.resize(end + 64 * examples.words, 0);
        examples.fill_planes(end);
        Ok(examples)
    }
}

impl Examples {
    /// For patterns whose cells are at most `radius` from the move.
    pub fn new(rules: &Rules, radius: i8) -> Self {
        let radius = radius as usize;
        let stride = usize::from(rules.size.columns()) + radius;
        let points = (usize::from(rules.size.rows()) + radius) * stride + radius;
        let (cells, legal, prior_odds, chosen, sources) = Default::default();
        let (game, words, planes) = (rules.game, points.div_ceil(64), from_fn(|_| Vec::new()));
        Self { game, radius, stride, words, cells, planes, legal, prior_odds, chosen, sources }
    }

    pub fn len(&self) -> usize {
        self.chosen.len()
    }

    /// The legal ones, in all positions.
    pub fn moves(&self) -> u64 {
        count(&self.legal)
    }

    /// A pass, or the only move, teaches nothing and is left out. `logits` are the priors, by slot.
    fn add<G: Position>(
        &mut self,
        position: &G,
        chosen: Move,
        logits: &[f32],
        source: (usize, usize),
    ) {
        let legal = position.legal(position.to_move()) & position.empty();
        if legal.len() < 2 || !G::Points::slot_of(chosen).is_some_and(|slot| legal.contains(slot)) {
            return;
        }
        let (first, radius, stride) = (self.cells.len(), self.radius, self.stride);
        let point_of = |mv| {
            let Move::Place { row, column } = mv else {
                unreachable!("a set of points has no pass")
            };
            first + (usize::from(row) + radius) * stride + usize::from(column) + radius
        };
        self.cells.resize(first + 64 * self.words, 0);
        for (cell, plane) in planes(position, true).into_iter().enumerate() {
            plane.each(|slot| self.cells[point_of(G::Points::move_at(slot))] |= 1 << cell);
        }
        self.prior_odds.resize(self.cells.len(), 0.0);
        self.legal.resize(self.cells.len() / 64, 0);
        legal.each(|slot| {
            let point = point_of(G::Points::move_at(slot));
            self.legal[point / 64] |= 1 << (point % 64);
            self.prior_odds[point] =
                libm::expf(logits[slot.index()].clamp(-MOST_LOGIT, MOST_LOGIT));
        });
        self.chosen.push(point_of(chosen));
        self.sources.push(source);
        self.fill_planes(first);
    }

    pub fn move_at(&self, point: usize) -> Move {
        let point = point % (64 * self.words) - self.radius * (self.stride + 1);
        Move::Place { row: (point / self.stride) as u8, column: (point % self.stride) as u8 }
    }

    fn fill_planes(&mut self, first: usize) {
        for points in self.cells[first..].chunks_mut(64) {
            points.iter_mut().filter(|cells| **cells == 0).for_each(|cells| {
                *cells = 1 << Cell::OffBoard as u16;
            });
            for (cell, plane) in self.planes.iter_mut().enumerate() {
                let bit = |word: u64, cells: &u16| word << 1 | u64::from(cells >> cell & 1);
                plane.push(points.iter().rev().fold(0, bit));
            }
        }
    }

    /// From a move to a cell, in points.
    pub fn step(&self, (up, right): Offset) -> isize {
        isize::from(up) * self.stride as isize + isize::from(right)
    }

    /// The legal moves that it matches.
    pub fn matches(&self, pattern: &Pattern) -> Bits {
        let mut matched = vec![0; self.legal.len()];
        for image in pattern.images(self.game) {
            let mut left = self.legal.clone();
            for (offset, cell) in image.cells() {
                keep_those_that_see(&mut left, &self.planes[cell as usize], self.step(offset));
            }
            matched.iter_mut().zip(left).for_each(|(matched, left)| *matched |= left);
        }
        matched
    }
}

/// Keeps the `points` that have one of `plane` a `step` away. No legal move sees past the ends of the long board.
fn keep_those_that_see(points: &mut [u64], plane: &[u64], step: isize) {
    let (words, bits) = (step.div_euclid(64), step.rem_euclid(64));
    let joined = |low: u64, high: u64| (low >> bits) | (high << 1 << (63 - bits));
    let word = |index: usize| plane.get(index.wrapping_add_signed(words)).copied().unwrap_or(0);
    let first = ((-words).max(0) as usize).min(points.len());
    let pairs = plane.get(words.max(0) as usize..).unwrap_or_default().windows(2);
    let end = (first + pairs.len()).min(points.len());
    for (points, pair) in points[first..].iter_mut().zip(pairs) {
        *points &= joined(pair[0], pair[1]);
    }
    for index in (0..first).chain(end..points.len()) {
        points[index] &= joined(word(index), word(index + 1));
    }
}

pub fn count(bits: &[u64]) -> u64 {
    bits.iter().map(|word| u64::from(word.count_ones())).sum()
}

pub fn has(bits: &[u64], point: usize) -> bool {
    bits[point / 64] >> (point % 64) & 1 == 1
}

/// Visits the points of some `words`, of which the first has this `index`.
#[inline]
pub fn each_point(words: &[u64], index: usize, mut visit: impl FnMut(usize)) {
    for (mut word, index) in words.iter().copied().zip(index..) {
        while word != 0 {
            visit(64 * index + word.trailing_zeros() as usize);
            word &= word - 1;
        }
    }
}
