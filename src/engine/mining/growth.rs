//! Finds the patterns that a logit lacks most, by a beam search that adds one cell at a time.
//!
//! A pattern is rated by gradient² / curvature, as a split is in gradient boosting. One pass over the moves that a
//! pattern matches rates all its extensions.

use std::collections::{BTreeMap, BTreeSet};

use rand::{Rng, RngExt};

use super::examples::{Examples, count, each_point};
use super::logit::{Logit, Slope};
use crate::engine::games::{Cell, GameName, Offset, PlayoutPolicy};
use crate::engine::patterns::{Diagram, Mutation, turned};

/// The patterns of each size that are extended.
const BEAM: usize = 10;
/// A move whose probability is less than this many times the mean is only drawn by chance, and then stands for several.
const LIKELY: f32 = 5.0;

/// The patterns that may be grown.
pub struct Language {
    radius: i8,
    max_cells: usize,
    pub cells: Vec<Cell>,
    symmetries: &'static [u8],
}

impl Language {
    pub fn new(mutation: &Mutation, game: GameName) -> Self {
        let plain = [Cell::Own, Cell::Opponent, Cell::Empty, Cell::OffBoard];
        Self {
            radius: mutation.radius,
            max_cells: mutation.max_cells.into(),
            cells: [&plain, &mutation.other_cells()[..]].concat(),
            symmetries: if mutation.symmetric { game.about().symmetries } else { &[0] },
        }
    }

    /// The part of it that playouts can see.
    pub fn of_playouts(mut self, game: GameName, policy: PlayoutPolicy, max_cells: usize) -> Self {
        self.cells.retain(|&cell| (game.about().playouts_see)(cell, policy));
        Self { max_cells: self.max_cells.min(max_cells), ..self }
    }
}

/// A legal move, with what it adds to the slope of a pattern that matches it.
#[derive(Clone, Copy)]
struct Sample {
    point: u32,
    /// A bit for each symmetry in which the pattern in hand matches it.
    images: u8,
    slope: [f32; 2],
}

pub struct Growth<'a> {
    examples: &'a Examples,
    language: &'a Language,
    offsets: Vec<Offset>,
    /// For each symmetry, the steps to those.
    steps: Vec<Vec<isize>>,
}

impl<'a> Growth<'a> {
    pub fn new(examples: &'a Examples, language: &'a Language) -> Self {
        let range = || -language.radius..=language.radius;
        let offsets = Vec::from_iter(range().flat_map(|up| range().map(move |right| (up, right))));
        let steps = |&symmetry: &u8| {
            offsets.iter().map(|&offset| examples.step(turned(offset, symmetry))).collect()
        };
        let steps = language.symmetries.iter().map(steps).collect();
        Self { examples, language, offsets, steps }
    }

    /// Patterns of every size, each with about its gain. The best come first.
    pub fn propose(&self, logit: &Logit, rng: &mut impl Rng) -> Vec<(f64, Diagram)> {
        let mut beam = vec![(BTreeMap::new(), self.samples(logit, rng))];
        let mut found = Vec::new();
        for size in 1..=self.language.max_cells {
            let mut extensions = Vec::new();
            for (parent, (cells, samples)) in beam.iter().enumerate() {
                let own = self.extensions(cells, samples).into_iter();
                extensions.extend(own.map(|(gain, place, cell)| (gain, parent, place, cell)));
            }
            extensions.sort_by(|a, b| b.0.total_cmp(&a.0));
            let (mut next, mut seen, mut children) = (Vec::new(), BTreeSet::new(), [0; BEAM]);
            for (gain, parent, place, cell) in extensions {
                // One parent's children are much alike.
                if beam.len() > 1 && children[parent] == 3 {
                    continue;
                }
                let mut cells = beam[parent].0.clone();
                cells.insert(self.offsets[place], cell);
                let diagram = Diagram::from(cells.clone());
                let images = self.language.symmetries.iter().map(|&one| diagram.image(one));
                if seen.insert(images.min()) {
                    children[parent] += 1;
                    found.push((gain, diagram));
                    let samples =
                        if size < self.language.max_cells { &beam[parent].1[..] } else { &[] };
                    next.push((cells, self.narrowed(samples, place, cell)));
                }
                if next.len() == BEAM {
                    break;
                }
            }
            beam = next;
        }
        found.sort_by(|a, b| b.0.total_cmp(&a.0));
        found
    }

    /// The chosen moves, the likely ones, and some of the others.
    fn samples(&self, logit: &Logit, rng: &mut impl Rng) -> Vec<Sample> {
        let (Examples { legal, words, chosen, .. }, mut samples) = (self.examples, Vec::new());
        let images = u8::MAX >> (8 - self.steps.len());
        for (position, legal) in legal.chunks(*words).enumerate() {
            let least = LIKELY / count(legal) as f32;
            let mut owed = least * rng.random::<f32>();
            each_point(legal, position * words, |point| {
                let share = (logit.odds[point] / logit.totals[position]).min(1.0);
                let is_chosen = point == chosen[position];
                let mut mass = share;
                if share < least && !is_chosen {
                    owed += share;
                    if owed < least {
                        return;
                    }
                    (mass, owed) = (least, owed - least);
                }
                let slope = [f32::from(is_chosen) - mass, mass * (1.0 - share)];
                samples.push(Sample { point: point as u32, images, slope });
            });
        }
        samples
    }

    /// Those of a pattern with these `cells` and `samples`: each one's gain, the place of its offset, and its cell.
    fn extensions(
        &self,
        cells: &BTreeMap<Offset, Cell>,
        samples: &[Sample],
    ) -> Vec<(f64, usize, Cell)> {
        // For each offset, by the low and by the high byte of the cells that hold there in any image.
        let mut sums = vec![[[[0.0_f32; 2]; 256]; 2]; self.offsets.len()];
        let (mut holding, mut whole) = (vec![0_u16; self.offsets.len()], Slope::default());
        for &Sample { point, mut images, slope } in samples {
            holding.fill(0);
            while images != 0 {
                for (holding, &step) in
                    holding.iter_mut().zip(&self.steps[images.trailing_zeros() as usize])
                {
                    *holding |= self.examples.cells[(point as usize).wrapping_add_signed(step)];
                }
                images &= images - 1;
            }
            for (sums, holding) in sums.iter_mut().zip(&holding) {
                for (sums, byte) in sums.iter_mut().zip(holding.to_le_bytes()) {
                    let sum = &mut sums[usize::from(byte)];
                    *sum = [sum[0] + slope[0], sum[1] + slope[1]];
                }
            }
            whole.curvature += f64::from(slope[1]);
        }
        let mut extensions = Vec::new();
        for (place, (sums, offset)) in sums.iter().zip(&self.offsets).enumerate() {
            let may_stand = |&&cell: &&Cell| {
                !cells.contains_key(offset)
                    && (*offset != (0, 0) || matches!(cell, Cell::Both | Cell::Mine))
            };
            for &cell in self.language.cells.iter().filter(may_stand) {
                let mut slope = Slope::default();
                for (byte, sum) in sums[cell as usize / 8].iter().enumerate() {
                    if byte >> (cell as usize % 8) & 1 == 1 {
                        slope.gradient += f64::from(sum[0]);
                        slope.curvature += f64::from(sum[1]);
                    }
                }
                // A cell that nearly always holds adds only cost.
                if slope.curvature < 0.95 * whole.curvature {
                    extensions.push((slope.gain(), place, cell));
                }
            }
        }
        extensions
    }

    /// Those of a pattern's `samples` that it still matches with one more cell.
    fn narrowed(&self, samples: &[Sample], place: usize, cell: Cell) -> Vec<Sample> {
        let steps = Vec::from_iter(self.steps.iter().map(|steps| steps[place]));
        let narrow = |&sample: &Sample| {
            let holds = |images: u8, &step: &isize| {
                let cells = self.examples.cells[(sample.point as usize).wrapping_add_signed(step)];
                images << 1 | (cells >> cell as u16) as u8 & 1
            };
            let images = sample.images & steps.iter().rev().fold(0, holds);
            (images != 0).then_some(Sample { images, ..sample })
        };
        samples.iter().filter_map(narrow).collect()
    }
}
