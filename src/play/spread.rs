//! Divides the evaluation of a large generated matrix among a station's threads and ranks.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::Station;
use super::station::Errand;
use crate::cluster::{Channel, Group};
use crate::error::Result;
use crate::optimize::{Lines, Matrix, Payoffs};

/// Fewer entries than these are evaluated sooner than another thread, or rank, can be asked.
const ENTRIES_FOR_A_THREAD: usize = 50_000;
const ENTRIES_FOR_A_RANK: usize = 500_000;

#[derive(Serialize, Deserialize)]
pub struct Share {
    matrix: Matrix,
    lines: Lines,
    span: Range<usize>,
}

impl Station<'_> {
    /// [`Payoffs::against`] for all of a side's strategies, or `None` if the station is halted first.
    pub fn evaluate(&self, payoffs: &Payoffs, lines: &Lines) -> Result<Option<Vec<f64>>> {
        let count = payoffs.matrix.shape()[1 - lines.side];
        // A stored matrix is read as fast as it could be sent.
        let group = self.group.filter(|_| !matches!(payoffs.matrix, Matrix::Dense(_)));
        let Some(group) = group else {
            return self.evaluate_here(payoffs, lines, 0..count).map(Some);
        };
        let spans =
            divide(0..count, group.size.min(count * lines.weights.len() / ENTRIES_FOR_A_RANK));
        for (member, span) in spans.iter().cloned().enumerate().skip(1) {
            let share = Share { matrix: payoffs.matrix.clone(), lines: lines.clone(), span };
            group.transport.send(
                group.rank_of(member),
                Channel::Searches,
                &Errand::Evaluate(share),
            )?;
        }
        let mut gains = self.evaluate_here(payoffs, lines, spans[0].clone())?;
        gains.resize(count, 0.0);
        for _ in 1..spans.len() {
            let Some((rank, part)) =
                group.transport.wait_for::<Vec<f64>>(Channel::PartialSums, &self.halt)?
            else {
                return Ok(None);
            };
            gains[spans[rank.0 - group.leader.0].clone()].copy_from_slice(&part);
        }
        Ok(Some(gains))
    }

    pub(super) fn evaluate_for(
        &self,
        group: Group,
        Share { matrix, lines, span }: Share,
    ) -> Result<()> {
        let gains = self.evaluate_here(&Payoffs::new(&matrix), &lines, span)?;
        group.transport.send(group.leader, Channel::PartialSums, &gains)
    }

    fn evaluate_here(
        &self,
        payoffs: &Payoffs,
        lines: &Lines,
        span: Range<usize>,
    ) -> Result<Vec<f64>> {
        let threads = self.threads.min(span.len() * lines.weights.len() / ENTRIES_FOR_A_THREAD);
        if threads < 2 {
            return Ok(payoffs.against(lines, span));
        }
        let spans = divide(span, threads);
        let mut parts = vec![Vec::new(); spans.len()];
        self.helpers()?.in_place_scope(|scope| {
            let mut work = parts.iter_mut().zip(spans);
            let own = work.next();
            work.for_each(|(part, span)| {
                scope.spawn(move |_| *part = payoffs.against(lines, span))
            });
            own.into_iter().for_each(|(part, span)| *part = payoffs.against(lines, span));
        });
        Ok(parts.concat())
    }
}

/// At least one part.
fn divide(span: Range<usize>, parts: usize) -> Vec<Range<usize>> {
    let edge = |part: usize| span.start + span.len() * part / parts.max(1);
    (0..parts.max(1)).map(|part| edge(part)..edge(part + 1)).collect()
}
