//! The next pool of a screen: what worked, mutants of it, and new patterns.

use rand::seq::{IndexedRandom, SliceRandom};

use super::Campaign;
use super::pool::{Member, Pool};
use crate::common::{Halt, Seed};
use crate::engine::patterns::{Breeder, Mutation, Pattern};
use crate::methods::Screening;

/// How many of the tree's heaviest patterns may be tried in playouts as they are.
const HEAVIEST: usize = 16;

impl Campaign {
    /// The pool that follows the screen that has just ended.
    pub(super) fn next_pool(&self, settings: &Screening, halt: &Halt) -> Pool {
        let older = |member: Member| Member { age: member.age + 1, ..member };
        let survivors = match &self.state.screen {
            Some(screen) => {
                screen.survivors(settings).map(|members| members.into_iter().map(older).collect())
            }
            None => by_use(&self.first_agent().0.patterns, 1),
        };
        self.refill(self.state.race.generation + 1, survivors, settings, halt)
    }

    /// The pool of a generation, given the patterns for the tree and for playouts that stay.
    pub(super) fn refill(
        &self,
        generation: u64,
        [mut tree, mut playouts]: [Vec<Member>; 2],
        settings: &Screening,
        halt: &Halt,
    ) -> Pool {
        let seed = Seed::new(self.seed).named("pool").child(generation);
        let old_playouts = playouts.len();
        if generation == 1 {
            let [for_tree, for_playouts] = by_use(&self.settings.candidates, 0);
            tree.extend(for_tree);
            playouts.extend(for_playouts);
        }
        // One old pattern at a time must prove itself again: with all in doubt, no game would be like real ones.
        let room = settings.room_for_trials() - (playouts.len() - old_playouts);
        let retried = (generation as usize).checked_rem(old_playouts).filter(|_| room > 0);
        let wanted = settings.playout_trials.min(room - usize::from(retried.is_some()));
        if self.settings.random_candidates {
            let new = |pattern| Member { pattern, age: 0 };
            playouts.extend(
                self.for_playouts([&tree, &playouts], wanted, generation, seed, halt)
                    .into_iter()
                    .map(new),
            );
            tree.extend(
                self.for_tree(&tree, settings.pool.saturating_sub(tree.len()), seed, halt)
                    .into_iter()
                    .map(new),
            );
        }
        let trials = retried.into_iter().chain(old_playouts..playouts.len()).collect();
        Pool { generation, tree, playouts, trials, doublings: None }
    }

    /// These start with no weight, and the games give them a sign.
    fn for_tree(&self, kept: &[Member], wanted: usize, seed: Seed, halt: &Halt) -> Vec<Pattern> {
        let mutation =
            Mutation { weights: vec![0], playouts: Vec::new(), ..self.settings.mutation.clone() };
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
            ..self.settings.mutation.clone()
        };
        if mutation.playouts.is_empty() {
            return Vec::new();
        }
        let (mut rng, mut known) = (
            seed.named("heaviest").rng(),
            Vec::from_iter(kept.iter().map(|member| member.pattern.clone())),
        );
        let for_playouts = |Member { pattern, .. }: &Member| {
            let chances: Vec<_> = mutation
                .playouts
                .iter()
                .filter(|chance| chance.signum() == pattern.weight.signum())
                .collect();
            let is_new = pattern.diagram.cells().any(|(offset, _)| offset != (0, 0))
                && known.iter().all(|other| other.diagram != pattern.diagram);
            let playout = **chances.choose(&mut rng)?;
            (is_new
                && pattern
                    .can_guide(self.first_agent().1.game, self.first_agent().0.settings.policy))
            .then(|| Pattern { weight: 0, playout, ..pattern.clone() })
        };
        let mut heaviest: Vec<_> = tree.iter().filter_map(for_playouts).take(HEAVIEST).collect();
        heaviest.shuffle(&mut rng);
        // The first pool has no heavy ones. It tries those that look at the move alone, which cost least.
        if generation == 1 && mutation.legality {
            let extremes = [mutation.playouts.iter().max(), mutation.playouts.iter().min()];
            let contested = Pattern::new("@".parse().expect("it is well formed"), 0);
            heaviest.extend(
                extremes
                    .into_iter()
                    .flatten()
                    .map(|&playout| Pattern { playout, ..contested.clone() }),
            );
            heaviest.dedup();
            heaviest.retain(|pattern| {
                pattern.can_guide(self.first_agent().1.game, self.first_agent().0.settings.policy)
                    && !known.contains(pattern)
            });
        }
        known.extend(heaviest.into_iter().take(wanted.div_ceil(2)));
        known.extend(self.breed_from(
            &mutation,
            &known,
            wanted + kept.len() - known.len(),
            seed.named("playouts"),
            halt,
        ));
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
        let (rules, policy) = (self.first_agent().1, self.first_agent().0.settings.policy);
        Breeder { mutation, rules, policy, seed, parents: known, known, wanted }.breed(halt)
    }
}

/// Those for the tree, and those for playouts. A pattern with both uses becomes two.
pub fn by_use(patterns: &[Pattern], age: u32) -> [Vec<Member>; 2] {
    let tree = patterns.iter().filter(|pattern| pattern.weight != 0 || pattern.playout == 0);
    let playouts = patterns.iter().filter(|pattern| pattern.playout != 0);
    [
        tree.map(|pattern| Member { pattern: Pattern { playout: 0, ..pattern.clone() }, age })
            .collect(),
        playouts
            .map(|pattern| Member { pattern: Pattern { weight: 0, ..pattern.clone() }, age })
            .collect(),
    ]
}
