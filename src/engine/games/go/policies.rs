//! Plays games to their ends by the light or the heavy policy.

use super::heavy::Heavy;
use super::incremental;
use super::light::Light;
use super::playout::{End, Playouts};
use super::position::Go;
use crate::engine::games::{PlayoutPattern, PlayoutPolicy, Position, Start};
use crate::engine::lanes::Simd;

/// Smaller batches of heavy playouts are faster one board at a time.
fn fewest_for_the_lanes(simd: Simd) -> usize {
    match simd {
        Simd::Portable | Simd::Avx2 => 12,
        Simd::Avx512Vl | Simd::Avx512 => 6,
    }
}

pub fn play_to_the_end<const N: usize, const W: usize>(
    simd: Simd,
    policy: PlayoutPolicy,
    guides: &[PlayoutPattern],
    starts: &[Start<Go<N, W>>],
) -> Vec<End<N, W>> {
    let begin = |start: &Start<Go<N, W>>| Start {
        position: start.first.map_or(start.position, |first| start.position.after(first)),
        first: None,
        seed: start.seed,
    };
    let starts: Vec<_> = starts.iter().map(begin).collect();
    let is_faster_alone = N > 13 || starts.len() < fewest_for_the_lanes(simd);
    match policy {
        PlayoutPolicy::Heavy if guides.is_empty() && is_faster_alone => {
            incremental::play_to_the_end(simd, &starts)
        }
        PlayoutPolicy::Light => simd.run(Playouts(&starts, guides, Light)),
        PlayoutPolicy::Heavy => simd.run(Playouts(&starts, guides, Heavy)),
    }
}
