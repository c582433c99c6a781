//! A set of points that can be cleared, changed and drawn from in a few steps: a sparse set.

use super::by_point::ByPoint;
use crate::engine::games::Points;

pub struct PointList {
    points: ByPoint<u16>,
    /// Each member's place among `points`. Those of other points mean nothing.
    places: ByPoint<u16>,
    pub len: usize,
}

impl PointList {
    #[inline(always)]
    pub fn new() -> Self {
        Self { points: ByPoint::all(0), places: ByPoint::all(0), len: 0 }
    }

    #[inline(always)]
    pub fn at(&self, place: usize) -> usize {
        self.points[place].into()
    }

    #[inline(always)]
    pub fn contains(&self, point: usize) -> bool {
        let place = self.places[point].into();
        (place < self.len) & (self.at(place) == point)
    }

    /// Makes it the set of `points`, in their order.
    #[inline(always)]
    pub fn fill<const N: usize, const W: usize>(&mut self, points: Points<N, W>) {
        let mut len = 0;
        for word in 0..W {
            for point in points.in_word(word) {
                self.put(len, point);
                len += 1;
            }
        }
        self.len = len;
    }

    #[inline(always)]
    pub fn insert(&mut self, point: usize) {
        if !self.contains(point) {
            self.push(point);
        }
    }

    /// The point must be new.
    #[inline(always)]
    pub fn push(&mut self, point: usize) {
        self.put(self.len, point);
        self.len += 1;
    }

    /// The point must be a member.
    #[inline(always)]
    pub fn remove(&mut self, point: usize) {
        self.len -= 1;
        self.put(self.places[point].into(), self.at(self.len));
    }

    #[inline(always)]
    pub fn swap(&mut self, a: usize, b: usize) {
        let points = (self.at(a), self.at(b));
        self.put(a, points.1);
        self.put(b, points.0);
    }

    #[inline(always)]
    pub fn sort_from(&mut self, first: usize) {
        self.points.onward(first, 0)[..self.len - first].sort_unstable();
        for place in first..self.len {
            self.put(place, self.at(place));
        }
    }

    #[inline(always)]
    fn put(&mut self, place: usize, point: usize) {
        (self.points[place], self.places[point]) = (point as u16, place as u16);
    }
}
