//! An allreduce that never blocks the members of its group.

use std::ops::Range;
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::common::{Group, Result, Tag};

/// What can be summed. Parts come in any order, so the total must not depend on it.
pub trait Summand: Serialize + DeserializeOwned {
    fn add(&mut self, other: Self);
}

impl Summand for Vec<u32> {
    fn add(&mut self, other: Self) {
        add_to(self, &other);
    }
}

/// Element by element. The shorter one ends in zeros.
pub fn add_to(sums: &mut Vec<u32>, values: &[u32]) {
    sums.resize(sums.len().max(values.len()), 0);
    let sums = &mut sums[..values.len()];
    for i in 0..values.len() {
        sums[i] = sums[i].wrapping_add(values[i]);
    }
}

/// A sum over a group, under way. Every member starts one, and polls it to the end before the next.
///
/// Partial sums go up a tree and the total comes down. Being made of plain messages, it works on
/// any network and in any group, with nothing to set up.
pub struct Allreduce<'a, T> {
    /// `None` once the sum is done.
    group: Option<Group<'a>>,
    /// The total, once it is done.
    pub values: T,
    children_to_hear: usize,
    sent_up: bool,
}

const FAN_OUT: usize = 8;

impl<'a, T: Summand> Allreduce<'a, T> {
    /// With no group, it is done at once.
    pub fn start(group: Option<Group<'a>>, values: T) -> Self {
        let children_to_hear = group.map_or(0, |group| children(&group).len());
        Self { group, values, children_to_hear, sent_up: false }
    }

    pub fn is_done(&self) -> bool {
        self.group.is_none()
    }

    /// Advances the sum, waiting at most `patience` for each message, and says whether it is done.
    pub fn poll(&mut self, patience: Duration) -> Result<bool> {
        let Some(group) = self.group else { return Ok(true) };
        while self.children_to_hear > 0 {
            let Some((_, values)) = group.receive(Tag::Reply, patience)? else {
                return Ok(false);
            };
            self.values.add(values);
            self.children_to_hear -= 1;
        }
        if let Some(sibling_index) = group.member().checked_sub(1) {
            if !std::mem::replace(&mut self.sent_up, true) {
                group.send(sibling_index / FAN_OUT, Tag::Reply, &self.values)?;
            }
            let Some((_, total)) = group.receive(Tag::Total, patience)? else {
                return Ok(false);
            };
            self.values = total;
        }
        for child in children(&group) {
            group.send(child, Tag::Total, &self.values)?;
        }
        self.group = None;
        Ok(true)
    }
}

fn children(group: &Group) -> Range<usize> {
    let first = group.member() * FAN_OUT + 1;
    first.min(group.size)..(first + FAN_OUT).min(group.size)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::common::Communicator;
    use crate::runner::cluster::{Local, Rank, Subgroup};

    #[test]
    fn every_member_gets_every_total_in_groups_of_any_depth() {
        for size in [1, 2, 9, 10, 80] {
            let network = Local::network(size + 3);
            let groups: Vec<_> = network[3..]
                .iter()
                .map(|transport| Subgroup { transport, leader: Rank(3) })
                .collect();
            for round in 0..3 {
                let mut sums: Vec<_> = groups
                    .iter()
                    .map(|ranks| {
                        Allreduce::start(Some(ranks.all()), vec![round, ranks.member() as u32])
                    })
                    .collect();
                let expected = vec![round * size as u32, (0..size as u32).sum()];
                let mut advance =
                    || sums.iter_mut().map(|sum| sum.poll(Duration::ZERO).unwrap()).min().unwrap();
                while !advance() {}
                assert!(sums.iter().all(|sum| sum.values == expected));
            }
        }
    }
}
