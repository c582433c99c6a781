//! The patterns that have earned a place so far.

use serde::{Deserialize, Serialize};

use super::pool::{Member, Screen};
use crate::engine::patterns::{MAX_WEIGHT, Pattern};
use crate::methods::Screening;

/// Many new patterns show the same gain, since each makes up for the same lack. To take them all would overshoot.
const MOST_NEWCOMERS: usize = 8;

#[derive(Default, Serialize, Deserialize)]
pub struct Survivors {
    /// The heaviest first. Each has its weight beside it, before rounding.
    tree: Vec<(Member, f64)>,
    playouts: Vec<Member>,
}

impl Survivors {
    pub fn new([tree, playouts]: [Vec<Member>; 2]) -> Self {
        let weighed = |member: Member| (member.clone(), member.pattern.weight.into());
        Self { tree: tree.into_iter().map(weighed).collect(), playouts }
    }

    /// For the tree, and for playouts.
    pub fn members(&self) -> [Vec<Member>; 2] {
        [self.tree.iter().map(|(member, _)| member.clone()).collect(), self.playouts.clone()]
    }

    /// Takes in a screen whose rounds are over. Other screens have changed the survivors since it started.
    pub fn learn(&mut self, screen: &Screen, settings: &Screening) {
        self.learn_weights(screen, settings);
        self.learn_trials(screen);
    }

    fn learn_weights(&mut self, screen: &Screen, settings: &Screening) {
        let shape = |pattern: &Pattern| (pattern.symmetric, pattern.diagram.clone());
        let mut newcomers = Vec::new();
        for (member, &learned) in screen.pool.tree.iter().zip(&screen.latest.weights) {
            let is_same =
                |(other, _): &&mut (Member, f64)| shape(&other.pattern) == shape(&member.pattern);
            match (self.tree.iter_mut().find(is_same), member.age) {
                (Some((_, weight)), 1..) => *weight += learned - f64::from(member.pattern.weight),
                (None, 0) => newcomers.push((member.clone(), learned)),
                // Another screen has dropped it, or found it first.
                _ => {}
            }
        }
        keep_heaviest(&mut newcomers, MOST_NEWCOMERS, settings);
        self.tree.extend(newcomers);
        keep_heaviest(&mut self.tree, settings.pool / 2, settings);
        for (member, weight) in &mut self.tree {
            *weight = weight.clamp((-MAX_WEIGHT).into(), MAX_WEIGHT.into());
            (member.pattern.weight, member.age) = (weight.round() as i32, member.age + 1);
        }
    }

    /// A pattern for playouts changes what the others are worth. So only the best new one comes in, and only
    /// if it was tried beside just those that are there now.
    fn learn_trials(&mut self, Screen { pool, latest, .. }: &Screen) {
        let is_current = pool.playouts.iter().filter(|member| member.age > 0).eq(&self.playouts);
        let trials = pool.trials.iter().map(|&place| &pool.playouts[place]).enumerate();
        let (passed, failed): (Vec<_>, Vec<_>) =
            trials.partition(|(trial, member)| latest.has_passed(*trial, member.age));
        self.playouts.retain(|own| failed.iter().all(|(_, member)| *member != own));
        let score = |&(trial, _): &(usize, _)| latest.counts[trial].mean();
        let new = passed.into_iter().filter(|(_, member)| member.age == 0 && is_current);
        let best = new.max_by(|a, b| score(a).total_cmp(&score(b)));
        self.playouts.extend(best.map(|(_, member)| Member { age: 1, ..member.clone() }));
    }
}

fn keep_heaviest(members: &mut Vec<(Member, f64)>, most: usize, settings: &Screening) {
    members.retain(|&(_, weight)| !settings.is_negligible(weight) && weight.round() != 0.0);
    members.sort_by(|(_, a), (_, b)| b.abs().total_cmp(&a.abs()));
    members.truncate(most);
}
