use rand::RngExt;

use super::*;
use crate::common::Seed;

/// A choice of three, a number that counts only with the last of them, and another number.
/// The first choice is forbidden where that other number is above one half.
struct Mixed;

impl Domain for Mixed {
    fn ends(&self) -> Vec<(f64, f64)> {
        vec![(0.0, 1.0); 3]
    }

    fn choices(&self) -> Vec<Option<usize>> {
        vec![Some(3), None, None]
    }

    fn active(&self, point: &[f64]) -> Vec<bool> {
        vec![true, choice_at(point[0], 3) == 2, true]
    }

    fn identity(&self, point: &[f64]) -> Option<String> {
        (choice_at(point[0], 3) > 0 || point[2] <= 0.5).then(|| format!("{point:?}"))
    }
}

/// Five values, which have an order unless their number is given.
struct Five(Option<usize>);

impl Domain for Five {
    fn ends(&self) -> Vec<(f64, f64)> {
        vec![(0.0, 1.0)]
    }

    fn choices(&self) -> Vec<Option<usize>> {
        vec![self.0]
    }

    fn active(&self, _: &[f64]) -> Vec<bool> {
        vec![true]
    }

    fn identity(&self, point: &[f64]) -> Option<String> {
        Some(choice_at(point[0], 5).to_string())
    }
}

/// The result, and how many configurations their bounds ruled out.
fn tune(
    domain: &dyn Domain,
    chance: impl Fn(&[f64]) -> f64,
    first_games: u64,
    iterations: u64,
    seed: u64,
) -> (Vec<f64>, usize) {
    let racing = IteratedRacing {
        lambda: 32,
        finalists: 4,
        rates: Rates::GAMES,
        halving: Halving { first_games },
        delta: 0.05,
        is_exact: false,
    };
    let (mut state, mut rng, mut discarded): (RaceState, _, _) = (
        RaceState::new(domain, vec![0.1; domain.ends().len()], Vec::new()),
        Seed::new(seed).rng(),
        0,
    );
    for iteration in 0..iterations {
        let draw = racing.draw(&state, domain, Seed::new(seed).child(iteration));
        assert!(draw.configurations.iter().all(|one| domain.identity(&one.point).is_some()));
        racing.start(&mut state, draw);
        loop {
            let play = |one: &Configuration| {
                let mut counts = Tally::default();
                for _ in 0..racing.games_of_stage(&state) / 2 {
                    counts.count(
                        (0..2).map(|_| 2 * u8::from(rng.random_bool(chance(&one.point)))).sum(),
                    );
                }
                counts
            };
            let stage = racing.judge(&state, state.racing.iter().map(play).collect());
            discarded += stage.discarded.len();
            if racing.apply(&mut state, &stage, domain) {
                break;
            }
        }
    }
    (state.result, discarded)
}

fn hill(point: &[f64]) -> f64 {
    let own = if choice_at(point[0], 3) == 2 { 0.3 * (point[1] - 0.8).powi(2) } else { 0.15 };
    0.75 - own - 0.6 * (point[2] - 0.7).powi(2)
}

#[test]
fn it_finds_the_best_choice_and_its_conditional_number_from_single_pairs() {
    let near_the_top = (0..10).filter(|&seed| hill(&tune(&Mixed, hill, 2, 20, seed).0) > 0.72);
    assert!(near_the_top.count() >= 8);
}

#[test]
fn bounds_discard_the_clearly_worse_and_nothing_among_equals() {
    assert!(tune(&Mixed, hill, 256, 1, 1).1 > 0);
    assert!((0..20).filter(|&seed| tune(&Mixed, |_| 0.5, 16, 3, seed).1 > 0).count() <= 1);
}

#[test]
fn it_finds_the_best_of_a_few_values_wherever_that_lies() {
    for (domain, best) in
        [Five(None), Five(Some(5))].iter().flat_map(|one| (0..5).map(move |best| (one, best)))
    {
        let chance = |point: &[f64]| if choice_at(point[0], 5) == best { 0.65 } else { 0.5 };
        assert_eq!(choice_at(tune(domain, chance, 2, 20, best as u64).0[0], 5), best);
    }
}

#[test]
fn it_reaches_a_best_value_at_the_end_of_a_range() {
    let slope = |point: &[f64]| 0.8 - 0.4 * point[2].clamp(0.0, 1.0);
    assert!((0..10).filter(|&seed| tune(&Mixed, slope, 2, 20, seed).0[2] < 0.05).count() >= 7);
}
