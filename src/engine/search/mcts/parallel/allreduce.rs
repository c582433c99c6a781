//! An allreduce that never blocks the members of its group.

use std::ops::Range;
use std::time::Duration;

use crate::common::Result;
use crate::common::{Group, Tag};

/// An element-wise sum over a group, under way. Every member starts one, and polls it to the end before the next.
///
/// Partial sums go up a tree and the total comes down. Being made of plain messages, it works on
/// any network and in any group, with nothing to set up.
pub struct Allreduce<'a> {
    group: Group<'a>,
    partial: Vec<u32>,
    children_to_hear: usize,
    sent_up: bool,
}

const FAN_OUT: usize = 8;

impl<'a> Allreduce<'a> {
    pub fn start(group: Group<'a>, values: Vec<u32>) -> Self {
        Self { group, partial: values, children_to_hear: children(&group).len(), sent_up: false }
    }

    /// Advances the sum, waiting at most `patience` for each message. Returns the total once.
    pub fn poll(&mut self, patience: Duration) -> Result<Option<Vec<u32>>> {
        let group = self.group;
        while self.children_to_hear > 0 {
            let Some((_, values)) = group.receive::<Vec<u32>>(Tag::Reply, patience)? else {
                return Ok(None);
            };
            self.partial
                .iter_mut()
                .zip(values)
                .for_each(|(sum, value)| *sum = sum.wrapping_add(value));
            self.children_to_hear -= 1;
        }
        let total = if let Some(sibling_index) = group.member().checked_sub(1) {
            if !std::mem::replace(&mut self.sent_up, true) {
                group.send(sibling_index / FAN_OUT, Tag::Reply, &self.partial)?;
            }
            let Some((_, total)) = group.receive(Tag::Total, patience)? else {
                return Ok(None);
            };
            total
        } else {
            std::mem::take(&mut self.partial)
        };
        for child in children(&group) {
            group.send(child, Tag::Total, &total)?;
        }
        Ok(Some(total))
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
                    .map(|ranks| Allreduce::start(ranks.all(), vec![round, ranks.member() as u32]))
                    .collect();
                let expected = vec![round * size as u32, (0..size as u32).sum()];
                while !sums.is_empty() {
                    sums.retain_mut(|sum| {
                        sum.poll(Duration::ZERO)
                            .unwrap()
                            .inspect(|total| assert_eq!(*total, expected))
                            .is_none()
                    });
                }
            }
        }
    }
}
