//! A network's latest evaluations, so that a position that a search meets again costs nothing.

use crate::common::Seed;
use crate::engine::games::{Color, PointSet, Position};

const ENTRIES: usize = 1 << 13;

/// Each position has one place, and takes it from whichever was there.
pub struct Cache<G: Position>(Vec<Option<Box<Evaluation<G>>>>);

pub struct Evaluation<G: Position> {
    pub position: G,
    pub moves: G::Points,
    pub score: f32,
    pub logits: Vec<f32>,
}

impl<G: Position> Cache<G> {
    pub fn new() -> Self {
        Self(std::iter::repeat_with(|| None).take(ENTRIES).collect())
    }

    /// It may hold another position.
    pub fn place_of(&mut self, position: &G) -> &mut Option<Box<Evaluation<G>>> {
        let [black, white] = [Color::Black, Color::White].map(|color| position.stones(color));
        let row = |row| u64::from(black.row(row)) << 32 | u64::from(white.row(row));
        let turn = Seed::new(position.to_move() as u64);
        let hash = (0..G::Points::SIDE).map(row).fold(turn, Seed::child);
        &mut self.0[hash.bits() as usize % ENTRIES]
    }
}
