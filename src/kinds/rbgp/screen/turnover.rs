//! The next pool of a screen: what worked, mutants of it, and new patterns.

use rand::seq::{IndexedRandom, SliceRandom};

use super::Screener;
use super::pool::{Member, Pool, by_use};
use crate::common::{Halt, Seed};
use crate::engine::patterns::{Breeder, Mutation, Pattern};

/// How many of the tree's heaviest patterns may be tried in playouts as they are.
const HEAVIEST: usize = 16;

impl Screener<'_> {
    pub(super) fn next_pool(&self, halt: &Halt) -> Pool {
        let (settings, generation) = (self.settings, self.pipeline.started() + 1);
        let [mut tree, mut playouts] = self.pipeline.survivors.members();
        let seed = Seed::new(self.campaign.seed).named("pool").child(generation);
        let old_playouts = playouts.len();
        if generation == 1 {
            let [for_tree, for_playouts] = by_use(&self.campaign.settings.candidates, 0);
            tree.extend(for_tree);
            playouts.extend(for_playouts);
        }
        // One old pattern at a time must prove itself again: with all in doubt, no game would be like real ones.
        let room = settings.room_for_trials() - (playouts.len() - old_playouts);
        let retried = (generation as usize).checked_rem(old_playouts).filter(|_| room > 0);
        let wanted = settings.playout_trials.min(room - usize::from(retried.is_some()));
        if self.campaign.settings.random_candidates {
            let new = |pattern| Member { pattern, age: 0 };
            let trials = self.for_playouts([&tree, &playouts], wanted, generation, seed, halt);
            playouts.extend(trials.into_iter().map(new));
            let weighed =
                self.for_tree(&tree, settings.pool.saturating_sub(tree.len()), seed, halt);
            tree.extend(weighed.into_iter().map(new));
        }
        let trials = retried.into_iter().chain(old_playouts..playouts.len()).collect();
        let doublings = self.pace.doublings(self.pipeline.doublings);
        Pool { generation, tree, playouts, trials, doublings }
    }

    /// These start with no weight, and the games give them a sign.
    fn for_tree(&self, kept: &[Member], wanted: usize, seed: Seed, halt: &Halt) -> Vec<Pattern> {
        let mutation = Mutation {
            weights: vec![0],
            playouts: Vec::new(),
            ..self.campaign.settings.mutation.clone()
        };
        let known: Vec<_> =
            kept.iter().map(|member| Pattern { weight: 0, ..member.pattern.clone() }).collect();
        self.breed_from(&mutation, &known, wanted, seed.named("tree"), halt)
    }

    /// Up to half are patterns that work in the tree. The others are small, since each cell costs time.
    fn for_playouts(
        &self,
        [tree, kept]: [&[Member]; 2],
        wanted: usize,
        generation: u64,
        seed: Seed,
        halt: &Halt,
    ) -> Vec<Pattern> {
        let mutation = Mutation {
            weights: Vec::new(),
            radius: 1,
            max_cells: 1,
            ..self.campaign.settings.mutation.clone()
        };
        if mutation.playouts.is_empty() {
            return Vec::new();
        }
        let (first, rules) = self.campaign.first_agent();
        let can_guide = |pattern: &Pattern| pattern.can_guide(rules.game, first.settings.policy);
        let mut rng = seed.named("heaviest").rng();
        let mut known: Vec<_> = kept.iter().map(|member| member.pattern.clone()).collect();
        let for_playouts = |Member { pattern, .. }: &Member| {
            let has_its_sign = |chance: &&i32| chance.signum() == pattern.weight.signum();
            let chances: Vec<_> = mutation.playouts.iter().filter(has_its_sign).collect();
            let is_new = pattern.diagram.cells().any(|(offset, _)| offset != (0, 0))
                && known.iter().all(|other| other.diagram != pattern.diagram);
            let playout = **chances.choose(&mut rng)?;
            (is_new && can_guide(pattern)).then(|| Pattern {
                weight: 0,
                playout,
                ..pattern.clone()
            })
        };
        let mut heaviest: Vec<_> = tree.iter().filter_map(for_playouts).take(HEAVIEST).collect();
        heaviest.shuffle(&mut rng);
        // The first pool has no heavy ones. It tries those that look at the move alone, which cost least.
        if generation == 1 && mutation.legality {
            let extremes = [mutation.playouts.iter().max(), mutation.playouts.iter().min()];
            let contested = Pattern::new("@".parse().expect("it is well formed"), 0);
            let with = |&playout| Pattern { playout, ..contested.clone() };
            heaviest.extend(extremes.into_iter().flatten().map(with));
            heaviest.dedup();
            heaviest.retain(|pattern| can_guide(pattern) && !known.contains(pattern));
        }
        known.extend(heaviest.into_iter().take(wanted.div_ceil(2)));
        let wanted = wanted + kept.len() - known.len();
        known.extend(self.breed_from(&mutation, &known, wanted, seed.named("playouts"), halt));
        known.split_off(kept.len())
    }

    fn breed_from(
        &self,
        mutation: &Mutation,
        known: &[Pattern],
        wanted: usize,
        seed: Seed,
        halt: &Halt,
    ) -> Vec<Pattern> {
        let (first, rules) = self.campaign.first_agent();
        let policy = first.settings.policy;
        Breeder { mutation, rules, policy, seed, parents: known, known, wanted }.breed(halt)
    }
}
