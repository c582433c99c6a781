//! Plays games to their ends by the light or the heavy policy.

use std::borrow::Cow;

use super::heavy::Heavy;
use super::incremental::HeavyPlayouts;
use super::light::Light;
use super::playout::{Ends, Playouts};
use super::position::Go;
use crate::engine::games::{PlayoutPattern, PlayoutPolicy, Position, Start};
use crate::engine::lanes::Simd;

/// In the lanes, unless the board is so large that one at a time is faster.
pub fn play_to_the_end<const N: usize, const W: usize>(
    simd: Simd,
    policy: PlayoutPolicy,
    guides: &[PlayoutPattern],
    starts: &[Start<Go<N, W>>],
    ends: Ends<N, W>,
) {
    let starts = &*begun(starts);
    match policy {
        PlayoutPolicy::Heavy if guides.is_empty() && N > 9 => one_at_a_time(simd, starts, ends),
        PlayoutPolicy::Heavy => simd.run(Playouts { starts, guides, policy: Heavy, ends }),
        PlayoutPolicy::Light => simd.run(Playouts { starts, guides, policy: Light, ends }),
    }
}

/// Heavy playouts with no guide.
pub fn one_at_a_time<const N: usize, const W: usize>(
    simd: Simd,
    starts: &[Start<Go<N, W>>],
    ends: Ends<N, W>,
) {
    simd.run(HeavyPlayouts { starts: &begun(starts), ends });
}

/// The same starts, with their first moves made.
fn begun<G: Position>(starts: &[Start<G>]) -> Cow<'_, [Start<G>]> {
    let mut starts = Cow::Borrowed(starts);
    if starts.iter().any(|start| start.first.is_some()) {
        for Start { position, first, .. } in starts.to_mut() {
            if let Some(first) = first.take() {
                *position = position.after(first);
            }
        }
    }
    starts
}
