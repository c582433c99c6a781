use proptest::prelude::*;

use super::*;
use crate::common::Seed;
use crate::testing::seeded;

/// Every operation, on the first eight lanes.
struct Operations([u32; MAX_LANES], [u32; MAX_LANES]);

#[inline(always)]
fn first_eight<L: Lanes>(lanes: L) -> Vec<u32> {
    lanes.store()[..8].iter().map(|&word| word.into()).collect()
}

#[inline(always)]
fn word_operations<L: Lanes>(a: [u32; MAX_LANES], b: [u32; MAX_LANES]) -> Vec<Vec<u32>> {
    let (a, b) = (L::load(&a.map(L::word)), L::load(&b.map(L::word)));
    let low = L::splat(0xffff);
    let logic = [a & b, a | b, a ^ b, !a, a << 3, a >> 5, a.equals(a & b), a.exceeds(b)];
    let sums = [a + b, a - b, a.min(b), a.count_ones(), (a & low).mul_high(b & low)];
    logic.into_iter().chain(sums).map(first_eight).collect()
}

impl Kernel for Operations {
    type Output = Vec<Vec<u32>>;
    const WANTS_512_BITS: bool = true;
    entry_points!();

    fn fills_512_bits(&self) -> bool {
        true
    }

    #[inline(always)]
    fn run<I: Isa>(self) -> Self::Output {
        let mut results = word_operations::<I::Narrow>(self.0, self.1);
        results.extend(word_operations::<I::Wide>(self.0, self.1));
        let block = Block::default();
        I::Counts::load(&self.0).write(&block);
        let (a, b) = (I::Counts::read(&block), I::Counts::load(&self.1));
        let (x, y) = (a.to_floats(), ((b >> 1) | I::Counts::splat(1)).to_floats());
        results.push(first_eight(I::Counts::from_float_bits((x * y + y.sqrt()) / y)));
        results.push(first_eight(I::Counts::from_bits(self.0[0] as u8)));
        results.push(vec![a.max_signed(b).reduce_max_signed() as u32]);
        results
    }
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn instruction_sets_agree(a: [u32; MAX_LANES], b: [u32; MAX_LANES]) {
        for simd in Simd::available() {
            prop_assert_eq!(simd.run(Operations(a, b)), Simd::Portable.run(Operations(a, b)));
        }
    }
}

#[test]
fn streams_are_uniform_and_the_same_in_words_of_any_width() {
    type Narrow = <portable::Portable as Isa>::Narrow;
    type Wide = <portable::Portable as Isa>::Wide;
    let mut successions = [0.0; 81];
    for batch in 0..200 {
        let seeds = (0..8).map(|lane| Seed::new(batch).child(lane));
        let mut narrow = Streams::<Narrow>::new(seeds.clone());
        let mut wide = Streams::<Wide>::new(seeds);
        for _ in 0..50 {
            let [first, second] = [(); 2].map(|()| {
                let drawn = first_eight(narrow.below(Narrow::splat(9)));
                assert_eq!(drawn, first_eight(wide.below(Wide::splat(9))));
                drawn
            });
            for (first, second) in first.into_iter().zip(second) {
                successions[(9 * first + second) as usize] += 1.0;
            }
        }
    }
    let expected = 80_000.0 / 81.0;
    let chi_squared: f64 =
        successions.iter().map(|n| (n - expected) * (n - expected) / expected).sum();
    assert!(chi_squared < 125.0, "{chi_squared} is past the 99.9% point for 80 degrees of freedom");
}
