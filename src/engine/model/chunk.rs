//! Sixteen channels of a point or of a row of weights. A network's width is known only at run time, so its loops
//! go over chunks, and the compiler makes vectors of each.

use std::ops::{Deref, DerefMut};

pub const CHUNK: usize = 16;

pub type Chunk<T> = [T; CHUNK];

/// Chunks that begin at a cache line, since a vector that straddles two is slow to load.
pub struct Chunks<T> {
    values: Vec<T>,
    start: usize,
    count: usize,
}

impl<T: Copy + Default> Chunks<T> {
    pub fn zeroed(count: usize) -> Self {
        const LINE: usize = 64;
        let values = vec![T::default(); CHUNK * count + LINE];
        let start = values.as_ptr().addr().wrapping_neg() % LINE / size_of::<T>();
        Self { values, start, count }
    }

    pub fn converted<U: Copy>(chunks: &[Chunk<U>], convert: impl Fn(U) -> T) -> Self {
        let mut all = Self::zeroed(chunks.len());
        let (to, from) = (all.as_flattened_mut(), chunks.as_flattened());
        for index in 0..from.len().min(to.len()) {
            to[index] = convert(from[index]);
        }
        all
    }

    pub fn clear(&mut self) {
        self.values.fill(T::default());
    }
}

impl<T: Copy + Default> Clone for Chunks<T> {
    fn clone(&self) -> Self {
        Self::converted(self, |value| value)
    }
}

impl<T> Deref for Chunks<T> {
    type Target = [Chunk<T>];

    #[inline(always)]
    fn deref(&self) -> &[Chunk<T>] {
        &self.values[self.start..].as_chunks().0[..self.count]
    }
}

impl<T> DerefMut for Chunks<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [Chunk<T>] {
        &mut self.values[self.start..].as_chunks_mut().0[..self.count]
    }
}

/// Adds `factor` times `row` to `sums`, which is no shorter.
#[inline(always)]
pub fn add_times(sums: &mut [Chunk<f32>], factor: f32, row: &[Chunk<f32>]) {
    let sums = &mut sums[..row.len()];
    for chunk in 0..row.len() {
        let (mut sum, row) = (sums[chunk], row[chunk]);
        for channel in 0..CHUNK {
            sum[channel] += factor * row[channel];
        }
        sums[chunk] = sum;
    }
}

/// Adds to `sums` each row of `matrix`, times its factor.
#[inline(always)]
pub fn add_rows(sums: &mut [Chunk<f32>], factors: &[Chunk<f32>], matrix: &[Chunk<f32>]) {
    let (width, factors) = (sums.len(), factors.as_flattened());
    for chunk in 0..width {
        let mut sum = sums[chunk];
        for index in 0..factors.len() {
            let row = matrix[index * width + chunk];
            for channel in 0..CHUNK {
                sum[channel] += factors[index] * row[channel];
            }
        }
        sums[chunk] = sum;
    }
}

/// In an order that suits vectors, and is the same for all. `other` is no shorter.
#[inline(always)]
pub fn dot(one: &[Chunk<f32>], other: &[Chunk<f32>]) -> f32 {
    let (mut sums, other) = ([0.0; 8], &other[..one.len()]);
    for chunk in 0..one.len() {
        for channel in 0..CHUNK {
            sums[channel % 8] += one[chunk][channel] * other[chunk][channel];
        }
    }
    let [a, b, c, d, e, f, g, h] = sums;
    ((a + e) + (c + g)) + ((b + f) + (d + h))
}
