//! Guided playouts in lanes, beside the matcher that the tree uses.

use proptest::prelude::*;

use super::matcher::Matcher;
use super::mutation::Mutation;
use super::pattern::Pattern;
use crate::common::Seed;
use crate::engine::games::{
    GameName, Playout, PlayoutPolicy, PointSet, Position, Rules, Size, Slot, Start, WithGame,
    random_game,
};
use crate::engine::lanes::{Isa, Kernel, Lanes, Simd, Streams, entry_points};
use crate::testing::seeded;

fn guided<G: Position>(
    simd: Simd,
    policy: PlayoutPolicy,
    rules: Rules,
    patterns: &[Pattern],
    starts: &[Start<G>],
) -> Vec<Playout<G::Points>> {
    let (guides, mut results) = (
        Vec::from_iter(patterns.iter().filter_map(|pattern| pattern.for_playouts(rules.game))),
        Vec::new(),
    );
    G::play_out_guided(simd, policy, &guides, starts, &mut results);
    results
}

/// A guided NoGo playout, a point at a time, on the random numbers of one lane.
struct Naive<'a, G: Position>(&'a [Pattern], Rules, Start<G>);

impl<G: Position> Kernel for Naive<'_, G> {
    type Output = Playout<G::Points>;
    entry_points!();

    fn run<I: Isa>(self) -> Self::Output {
        let Self(patterns, rules, Start { mut position, mut first, seed }) = self;
        let matcher = Matcher::<G>::new(patterns, &rules);
        let mut random = Streams::<I::Wide>::new([seed].into_iter());
        let mut below = |bound| random.below(I::Wide::splat(bound)).store()[0];
        let mut played = [G::Points::EMPTY; 2];
        while position.outcome().is_none() {
            let slot: Slot = first.take().unwrap_or_else(|| {
                let mut choices = position.legal(position.to_move());
                for (pattern, (_, matched)) in patterns.iter().zip(matcher.matches(&position, &[]))
                {
                    let left =
                        if pattern.playout > 0 { choices & matched } else { choices - matched };
                    if below(100) < pattern.playout.unsigned_abs() && !left.is_empty() {
                        choices = left;
                    }
                }
                choices.slots().nth(below(choices.len()) as usize).unwrap()
            });
            played[position.to_move()] = played[position.to_move()] | G::Points::single(slot);
            position = position.after(slot);
        }
        Playout { outcome: position.outcome().unwrap(), played }
    }
}

struct Agrees(Rules, Seed);

impl WithGame for Agrees {
    type Output = ();

    fn call<G: Position>(self) {
        let (Self(rules, seed), policy) = (self, PlayoutPolicy::Heavy);
        let (mutation, mut rng) = (Mutation::of_any_cell(), seed.rng());
        let drawn = std::iter::repeat_with(|| mutation.draw(&mut rng))
            .filter(|pattern| pattern.can_guide(rules.game, policy));
        let patterns: Vec<_> = drawn
            .zip([100, -100, 50, -70, 90])
            .map(|(pattern, playout)| Pattern { playout, ..pattern })
            .collect();
        let game = random_game::<G>(&rules, seed);
        let start = |(i, position): (usize, &G)| Start {
            position: position.clone(),
            first: position.legal(position.to_move()).first().filter(|_| i % 2 == 0),
            seed: seed.child(i as u64),
        };
        let starts: Vec<_> =
            game.iter().step_by(1 + game.len() / 20).enumerate().map(start).collect();
        let results = guided(Simd::best(), policy, rules, &patterns, &starts);
        for simd in Simd::available() {
            assert_eq!(guided(simd, policy, rules, &patterns, &starts), results, "{simd:?}");
        }
        for (start, result) in starts.iter().zip(results) {
            assert_eq!(
                guided(Simd::best(), policy, rules, &patterns, std::slice::from_ref(start)),
                [result]
            );
            if rules.game == GameName::NoGo {
                assert_eq!(
                    Simd::Portable.run(Naive(&patterns, rules, start.clone())),
                    result,
                    "{patterns:?}"
                );
            }
        }
    }
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn guided_playouts_agree_with_the_naive_twin_and_in_every_lane(rows in 1..=19u8, columns in 1..=19u8, seed: u64) {
        for (game, size) in [
            (GameName::NoGo, Size::new(rows, columns)),
            (GameName::NoGo, Size::new(rows.div_ceil(2), columns.div_ceil(3))),
            (GameName::Go, Size::new(rows.div_ceil(2), columns.div_ceil(3))),
        ] {
            let rules = Rules::new(game, size.unwrap());
            rules.with_game(Agrees(rules, Seed::new(seed)));
        }
    }
}

#[test]
fn go_playouts_heed_a_pattern() {
    type Go = crate::engine::games::go::Go<9, 2>;
    let rules = Rules::new(GameName::Go, "1x3".parse().unwrap());
    let starts: Vec<_> = (0..50)
        .map(|i| Start { position: Go::new(&rules), first: None, seed: Seed::new(i) })
        .collect();
    for policy in [PlayoutPolicy::Light, PlayoutPolicy::Heavy] {
        // After a first stone in the middle, neither side has a move to make.
        let black_opens_in_the_middle = |playout| {
            let pattern = Pattern { playout, ..Pattern::new(".*.".parse().unwrap(), 0) };
            let results = guided(Simd::best(), policy, rules, &[pattern], &starts);
            results.iter().filter(|result| result.played[0] == PointSet::single(Slot(1))).count()
        };
        assert_eq!([100, -100].map(black_opens_in_the_middle), [50, 0], "{policy:?}");
    }
}
