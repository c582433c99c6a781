//! Random patterns, mutants of known ones, and the sieve that drops useless ones before any game is played.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use rand::seq::{IndexedRandom, IteratorRandom};
use rand::{Rng, RngExt};
use serde::{Deserialize, Serialize};

use super::diagram::Diagram;
use super::matcher::Matcher;
use super::pattern::{MAX_WEIGHT, Pattern};
use crate::common::config::{Fault, in_range, require};
use crate::common::{Halt, Seed};
use crate::engine::games::{
    Cell, GameName, MAX_RADIUS, Offset, PatternScale, PlayoutPolicy, PointSet, Position, Rules,
    WithGame, random_game,
};

/// How random patterns are drawn.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Mutation {
    /// How far cells may be from the move: 1 for 3x3, 2 for 5x5, 3 for 7x7.
    pub radius: i8,
    /// The most cells that a pattern cares about.
    pub max_cells: u8,
    /// The weights to draw from.
    pub weights: Vec<i32>,
    /// The chances to draw from, for patterns that guide playouts.
    pub playouts: Vec<i32>,
    pub symmetric: bool,
    /// Whether cells may ask for whom a point is legal.
    pub legality: bool,
    /// Whether cells may ask for a stone's liberties, or for the last move.
    pub liberties: bool,
    /// Whether cells may ask for an eye in the making.
    pub eyes: bool,
    /// The least share of legal moves that a pattern must match, and must not match.
    pub min_share: f64,
}

impl Mutation {
    /// The cells and weights that matter in `game`.
    pub fn for_game(game: GameName) -> Self {
        Self::at_scale(&game.about().patterns)
    }

    pub fn at_scale(scale: &PatternScale) -> Self {
        let PatternScale { legality, liberties, min_share, weight, .. } = *scale;
        Self {
            radius: 2,
            max_cells: 3,
            weights: vec![-weight, weight],
            playouts: Vec::new(),
            symmetric: true,
            legality,
            liberties,
            eyes: false,
            min_share,
        }
    }

    /// Its faults are named as from the table above it.
    pub fn check(&self) -> Result<(), Fault> {
        in_range("mutation.radius", self.radius, 1..=MAX_RADIUS)?;
        in_range("mutation.max_cells", self.max_cells, 1..=49)?;
        in_range("mutation.min_share", self.min_share, 0.0..=0.4)?;
        let are_chances =
            self.playouts.iter().all(|chance| (1..=100).contains(&chance.unsigned_abs()));
        require("mutation.playouts", are_chances, "must list chances from -100 to 100, and no 0")?;
        let are_useful = !self.weights.is_empty() && !self.weights.contains(&0);
        require("mutation.weights", are_useful, "must list at least one weight, and no 0")?;
        self.weights
            .iter()
            .try_for_each(|&weight| in_range("mutation.weights", weight, -MAX_WEIGHT..=MAX_WEIGHT))
    }

    pub(super) fn draw(&self, rng: &mut impl Rng) -> Pattern {
        // Half of all patterns stay within 3x3, where effects are largest.
        let radius = if rng.random() { 1 } else { rng.random_range(1..=self.radius) };
        let mut cells = BTreeMap::new();
        for _ in 0..rng.random_range(1..=self.max_cells) {
            cells.extend(self.draw_cell(radius, rng));
        }
        self.give_a_use(Diagram(cells.into()), rng)
    }

    /// Specialises `parent` by one more cell, generalises it by one less, or does both.
    fn mutate(&self, parent: &Pattern, rng: &mut impl Rng) -> Pattern {
        let mut cells = (*parent.diagram.0).clone();
        let (drops, adds) =
            [(false, true), (false, true), (true, false), (true, true)][rng.random_range(0..4)];
        if let Some(&offset) = cells.keys().choose(rng).filter(|_| drops) {
            cells.remove(&offset);
        }
        if adds {
            let radius = if rng.random() { 1 } else { self.radius };
            cells.extend(self.draw_cell(radius, rng));
        }
        self.give_a_use(Diagram(cells.into()), rng)
    }

    /// Those that it allows besides stones, empty points and the edge.
    pub fn other_cells(&self) -> Vec<Cell> {
        use Cell::*;
        let liberties =
            [OwnInAtari, OwnWithTwoLiberties, OpponentInAtari, OpponentWithTwoLiberties, LastMove];
        let groups: [(bool, &[Cell]); 3] = [
            (self.legality, &[Both, Mine, Theirs, Neither]),
            (self.liberties, &liberties),
            (self.eyes, &[OwnEye, OpponentEye]),
        ];
        groups
            .iter()
            .filter(|(is_allowed, _)| *is_allowed)
            .flat_map(|(_, cells)| *cells)
            .copied()
            .collect()
    }

    fn draw_cell(&self, radius: i8, rng: &mut impl Rng) -> Option<(Offset, Cell)> {
        use Cell::*;
        let kinds =
            [&[Own, Own, Opponent, Opponent, Empty, OffBoard], &self.other_cells()[..]].concat();
        let offset = (rng.random_range(-radius..=radius), rng.random_range(-radius..=radius));
        let kinds = match offset {
            (0, 0) if self.legality => &[Both, Mine][..],
            (0, 0) => &[],
            _ => &kinds,
        };
        kinds.choose(rng).map(|&cell| (offset, cell))
    }

    /// One of the weights, or one of the chances.
    fn give_a_use(&self, diagram: Diagram, rng: &mut impl Rng) -> Pattern {
        let for_tree = self.weights.iter().map(|&weight| (weight, 0));
        let uses: Vec<_> =
            for_tree.chain(self.playouts.iter().map(|&chance| (0, chance))).collect();
        let (weight, playout) = uses.choose(rng).copied().unwrap_or_default();
        Pattern { weight, playout, symmetric: self.symmetric, diagram }
    }
}

/// Draws patterns that are worth a race.
pub struct Breeder<'a> {
    pub mutation: &'a Mutation,
    pub rules: Rules,
    pub policy: PlayoutPolicy,
    pub seed: Seed,
    /// If there are any, half of the draws are mutants of these.
    pub parents: &'a [Pattern],
    /// Patterns not to be repeated.
    pub known: &'a [Pattern],
    pub wanted: usize,
}

impl Breeder<'_> {
    /// Up to `wanted` new patterns: fewer only where the board has no more to offer, or once `halt` is raised.
    pub fn breed(self, halt: &Halt) -> Vec<Pattern> {
        struct Breed<'a>(Breeder<'a>, &'a Halt);
        impl WithGame for Breed<'_> {
            type Output = Vec<Pattern>;

            fn call<G: Position>(self) -> Vec<Pattern> {
                self.0.breed_for::<G>(self.1)
            }
        }
        self.rules.clone().with_game(Breed(self, halt))
    }

    /// Judges patterns by the moves that they match in a sample of positions. That catches those
    /// that cannot occur, and those that differ only in how they are drawn.
    fn breed_for<G: Position>(self, halt: &Halt) -> Vec<Pattern> {
        const SAMPLE: usize = 512;
        let games =
            (0..).map(|game| random_game::<G>(&self.rules, self.seed.named("sample").child(game)));
        let sample: Vec<G> =
            games.flat_map(|game| game.into_iter().step_by(3)).take(SAMPLE).collect();
        let moves: u32 = sample.iter().map(|p| (p.legal(p.to_move()) & p.empty()).len()).sum();
        let effect = |pattern: &Pattern, positions: usize| {
            let matcher =
                Matcher::<G>::new(&[Pattern { weight: 1, ..pattern.clone() }], &self.rules);
            let its_use = u64::from(pattern.weight > 0) + 2 * u64::from(pattern.playout != 0);
            let (mut matched, mut fingerprint) = (0, Seed::new(its_use));
            for position in sample.iter().take(positions) {
                let (_, mut points) = matcher.matches(position, &[])[0];
                // To avoid some moves in a playout is to keep to the others.
                if pattern.playout < 0 {
                    points = (position.legal(position.to_move()) & position.empty()) - points;
                }
                matched += points.len();
                fingerprint = (0..G::Points::SIDE)
                    .fold(fingerprint, |f, row| f.child(points.row(row).into()));
            }
            (matched.min(moves - matched), fingerprint.bits())
        };

        self.sieve(&effect, moves, halt)
    }

    /// `effect` gives how many of the sample's `moves` a pattern sets apart, and a hash of which, in its first positions.
    fn sieve(
        &self,
        effect: &dyn Fn(&Pattern, usize) -> (u32, u64),
        moves: u32,
        halt: &Halt,
    ) -> Vec<Pattern> {
        const DRAWS_FOR_EACH: usize = 200;
        // There may be thousands of known patterns, and a few positions tell most of them from a new one.
        const FEW: usize = 24;
        let mut known = HashMap::<_, Vec<_>>::new();
        for pattern in self.known.iter().take_while(|_| !halt.is_raised()) {
            known.entry(effect(pattern, FEW).1).or_default().push(pattern);
        }
        let mut seen = HashSet::new();
        let mut is_new = |pattern: &Pattern, fingerprint| {
            let alike = known.remove(&effect(pattern, FEW).1).unwrap_or_default();
            seen.extend(alike.into_iter().map(|other| effect(other, usize::MAX).1));
            seen.insert(fingerprint)
        };
        let least = (self.mutation.min_share * f64::from(moves)).max(1.0);
        let mut rng = self.seed.named("patterns").rng();
        let mut drawn = BTreeSet::new();
        let draw = || match self.parents.choose(&mut rng) {
            Some(parent) if rng.random() => self.mutation.mutate(parent, &mut rng),
            _ => self.mutation.draw(&mut rng),
        };
        std::iter::repeat_with(draw)
            .take(DRAWS_FOR_EACH * self.wanted + 2000)
            .take_while(|_| !halt.is_raised())
            .filter(|pattern| {
                pattern.playout == 0 || pattern.can_guide(self.rules.game, self.policy)
            })
            .filter(|pattern| {
                drawn.insert((pattern.diagram.clone(), pattern.weight, pattern.playout))
            })
            .filter(|pattern| {
                let (set_apart, fingerprint) = effect(pattern, usize::MAX);
                f64::from(set_apart) >= least && is_new(pattern, fingerprint)
            })
            .take(self.wanted)
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    impl Mutation {
        pub fn of_any_cell() -> Self {
            Self { radius: 3, liberties: true, eyes: true, ..Self::for_game(GameName::NoGo) }
        }
    }

    fn breed(size: &str, mutation: &Mutation, known: &[Pattern], wanted: usize) -> Vec<Pattern> {
        let rules = Rules::new(GameName::NoGo, size.parse().unwrap());
        let (policy, seed) = (PlayoutPolicy::Light, Seed::new(1));
        Breeder { mutation, rules, policy, seed, parents: &[], known, wanted }
            .breed(&Halt::default())
    }

    #[test]
    fn one_cell_patterns_come_once_each_and_never_twice() {
        let mutation = Mutation {
            radius: 1,
            max_cells: 1,
            legality: false,
            weights: vec![5],
            ..Mutation::for_game(GameName::NoGo)
        };
        // A stone of each colour or an empty point, beside or diagonal to the move; and the edge.
        let all = breed("7", &mutation, &[], 20);
        assert_eq!(all.len(), 7);
        assert_eq!(breed("7", &mutation, &all[1..], 20).len(), 1);
    }

    #[test]
    fn impossible_patterns_are_dropped() {
        let mutation =
            Mutation { max_cells: 4, min_share: 0.0, ..Mutation::for_game(GameName::NoGo) };
        let patterns = breed("7", &mutation, &[], 300);
        assert_eq!(patterns.len(), 300);
        for Pattern { diagram, .. } in patterns {
            let off = |offset| diagram.0.get(&offset) == Some(&Cell::OffBoard);
            assert!(!(off((0, 1)) && off((0, -1))), "{diagram}");
        }
        assert_eq!(breed("1", &mutation, &[], 4), []);
    }
}
