//! A network's latest evaluations, so that a position that a search meets again costs little.

use crate::engine::games::PointSet;

const ENTRIES: usize = 1 << 13;

/// Each hash has one place, and takes it from whichever position was there. An entry's room is taken
/// from the arrays when its place is first used, so a short search touches little memory.
pub struct Cache<P> {
    /// By place, one more than the number of its entry, or 0.
    entries: Vec<u16>,
    /// The entries' [`Entry::inputs`] and [`Entry::outputs`], end to end.
    inputs: Vec<P>,
    outputs: Vec<f32>,
    inputs_each: usize,
}

pub struct Entry<'a, P> {
    /// All that the network saw. A new entry has what no position has.
    pub inputs: &'a mut [P],
    /// By slot, the logit of each move. The last is the score.
    pub outputs: &'a mut [f32],
}

impl<P: PointSet> Cache<P> {
    const OUTPUTS: usize = 8 * P::BYTES + 1;

    pub fn new(inputs_each: usize) -> Self {
        let (inputs, outputs) = (
            Vec::with_capacity(ENTRIES * inputs_each),
            Vec::with_capacity(ENTRIES * Self::OUTPUTS),
        );
        Self { entries: vec![0; ENTRIES], inputs, outputs, inputs_each }
    }

    /// It may be that of another position.
    #[inline]
    pub fn entry(&mut self, hash: u32) -> Entry<'_, P> {
        let number = &mut self.entries[hash as usize % ENTRIES];
        if *number == 0 {
            self.inputs.resize(self.inputs.len() + self.inputs_each, P::single(P::PASS));
            self.outputs.resize(self.outputs.len() + Self::OUTPUTS, 0.0);
            *number = (self.outputs.len() / Self::OUTPUTS) as u16;
        }
        let index = usize::from(*number) - 1;
        Entry {
            inputs: &mut self.inputs[index * self.inputs_each..][..self.inputs_each],
            outputs: &mut self.outputs[index * Self::OUTPUTS..][..Self::OUTPUTS],
        }
    }
}
