//! Playouts on a GPU, by `playout.wgsl`.
//!
//! ```text
//! a request:   where its playouts start, the number of patterns, the patterns, the playouts
//! a pattern:   its chance, its length, and for each image: a word for each cell, and then -1
//! a playout:   six sets of points, and the seed
//! ```

use super::position::NoGo;
use crate::engine::games::{Outcome, Playout, PlayoutPattern, PointSet, Points, Position, Start};
use crate::engine::gpu::{Gpu, Shader};

const SHADER: Shader = Shader { source: include_str!("playout.wgsl"), outputs: 6 };
/// The largest board whose sets fit in three words.
const SIDE: usize = 9;

/// `None` if the CPU must play them.
pub fn play_out<const N: usize, const W: usize>(
    gpu: &Gpu,
    guides: &[PlayoutPattern],
    starts: &[Start<NoGo<N, W>>],
) -> Option<Vec<Playout<Points<N, W>>>> {
    if const { N > SIDE } {
        return None;
    }
    let mut input = vec![0, guides.len() as u32];
    guides.iter().for_each(|pattern| input.extend(pattern_words(pattern)));
    input[0] = input.len() as u32;
    for &Start { position: before, first, seed } in starts {
        let NoGo { stones, empty, in_atari, turn, .. } =
            first.map_or(before, |first| before.after(first));
        let (board, legal) = (empty | stones[0] | stones[1], before.legal.map(|set| set & empty));
        let sets = [board, stones[turn], stones[!turn], in_atari, legal[turn], legal[!turn]];
        input.extend(sets.into_iter().flat_map(words_of));
        input.extend([seed.bits() as u32, (seed.bits() >> 32) as u32]);
    }
    let output = gpu.run(SHADER, starts.len(), input)?;
    let playout = |(Start { position, .. }, words): (&Start<NoGo<N, W>>, &[u32])| {
        let [lost, won] = [&words[..3], &words[3..]].map(|words| position.empty & set_of(words));
        let loser = if (lost | won).len() % 2 == 0 { position.turn } else { !position.turn };
        let mut played = [won; 2];
        played[loser] = lost;
        Playout { outcome: Outcome::Win(!loser), played }
    };
    Some(starts.iter().zip(output.chunks(SHADER.outputs)).map(playout).collect())
}

fn pattern_words(PlayoutPattern { chance, images }: &PlayoutPattern) -> Vec<u32> {
    let mut words = vec![*chance as u32, 0];
    for image in images {
        for &((up, right), cell) in image {
            words.push(u32::from_le_bytes([cell as u8, up as u8, right as u8, 0]));
        }
        words.push(u32::MAX);
    }
    words[1] = words.len() as u32 - 2;
    words
}

fn words_of<P: PointSet>(set: P) -> [u32; 3] {
    let mut words = [0; 3];
    (0..P::SIDE.min(SIDE)).for_each(|row| words[row / 3] |= set.row(row) << (10 * (row % 3)));
    words
}

fn set_of<P: PointSet>(words: &[u32]) -> P {
    let bits = |row: usize| words[row / 3] >> (10 * (row % 3)) & 0x1ff;
    (0..P::SIDE.min(SIDE)).fold(P::EMPTY, |set, row| set.with_row(row, bits(row)))
}

#[cfg(feature = "gpu")]
#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::common::Seed;
    use crate::engine::games::{Cell, GameName, PlayoutPolicy, Rules, random_game};
    use crate::engine::lanes::Simd;

    fn random_pattern(seed: Seed) -> PlayoutPattern {
        use Cell::*;
        let cells = [Own, Opponent, Empty, Both, Mine, Theirs, Neither, OwnInAtari];
        let cells = [&cells[..], &[OpponentInAtari, OwnEye, OpponentEye, OffBoard]].concat();
        let mut rng = seed.rng();
        let cells = [(); 2].map(|()| cells[rng.random_range(0..cells.len())]);
        let mut offset = || (rng.random_range(-3..=3), rng.random_range(-3..=3));
        let images = (0..4).map(|_| cells.map(|cell| (offset(), cell)).to_vec()).collect();
        PlayoutPattern { chance: rng.random_range(-100..=100), images }
    }

    /// Returns whether the GPU played them.
    fn check<const N: usize, const W: usize>(rules: Rules, patterns: u64, seed: Seed) -> bool {
        let guides = Vec::from_iter((0..patterns).map(|index| random_pattern(seed.child(index))));
        let start = |(position, number): (NoGo<N, W>, u64)| {
            let first = position.legal(position.turn).first().filter(|_| number % 2 == 0);
            Start { position, first, seed: seed.child(number) }
        };
        let starts = Vec::from_iter(random_game(&rules, seed).into_iter().zip(0..).map(start));
        let (simd, policy, mut on_cpu) = (Simd::best(), PlayoutPolicy::Light, Vec::new());
        match patterns {
            0 => NoGo::play_out(simd, policy, &starts, &mut on_cpu),
            _ => NoGo::play_out_guided(simd, policy, &guides, &starts, &mut on_cpu),
        }
        let on_gpu = play_out(Gpu::open().unwrap(), &guides, &starts);
        assert!(on_gpu.as_ref().is_none_or(|on_gpu| *on_gpu == on_cpu), "{rules:?} {guides:?}");
        on_gpu.is_some()
    }

    #[test]
    fn playouts_are_those_of_the_cpu() {
        let rules = |size: &str| Rules::new(GameName::NoGo, size.parse().unwrap());
        for round in 0..60 {
            let (patterns, seed) = (round % 6, Seed::new(round));
            for size in ["1", "2x5", "7"] {
                assert!(check::<7, 1>(rules(size), patterns, seed));
            }
            for rules in [rules("8"), rules("9"), Rules { hollow: true, ..rules("9") }] {
                assert!(check::<9, 2>(rules, patterns, seed));
            }
        }
        // Too long for Mesa's CPU driver. It may refuse them, but not get them wrong.
        check::<9, 2>(rules("9"), 500, Seed::new(1));
        assert!(!check::<13, 3>(rules("10"), 0, Seed::new(1)));
    }
}
