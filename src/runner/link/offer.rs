//! What a coordinator asks of the jobs that join.

use std::time::Duration;

use super::protocol::{Hello, Terms};
use crate::common::{Error, Result};
use crate::runner::experiment::KindEntry;
use crate::runner::job::plan::Plan;
use crate::runner::worker::layout::Layout;

const MOST_THREADS_OF_A_JOB: usize = 1 << 20;

#[derive(Clone)]
pub struct Offer {
    pub(super) terms: Terms,
    /// Each probe's subject, and the right answer.
    expected: Vec<(String, String)>,
}

impl Offer {
    /// Fails if this machine lacks something that the plan needs.
    pub fn new(plan: &Plan, kind: &KindEntry, timeout: Duration) -> Result<Self> {
        let mut expected = Vec::new();
        for probe in &plan.probes {
            let missing = || {
                Error::Input(format!(
                    "this job cannot take part, because {} is missing here",
                    probe.subject
                ))
            };
            expected
                .push((probe.subject.clone(), (kind.answer)(&probe.question).ok_or_else(missing)?));
        }
        let questions = plan.probes.iter().map(|probe| probe.question.clone()).collect();
        Ok(Self {
            terms: Terms { kind: kind.id(), needs: plan.needs, timeout, questions },
            expected,
        })
    }

    /// The layout of a job that may join, or the reason that it may not.
    pub(super) fn judge(&self, Hello { hosts, answers, .. }: &Hello) -> Result<Layout, String> {
        let threads =
            hosts.iter().fold(0, |all: usize, (_, threads)| all.saturating_add(*threads.max(&1)));
        if !(1..=MOST_THREADS_OF_A_JOB).contains(&threads) {
            return Err(format!(
                "it has {threads} threads, and a job may have 1 to {MOST_THREADS_OF_A_JOB}"
            ));
        }
        for (rank, (host, _)) in hosts.iter().enumerate() {
            for (place, (subject, right)) in self.expected.iter().enumerate() {
                let fault = match answers.get(rank).and_then(|answers| answers.get(place)?.as_ref())
                {
                    None => "is missing",
                    Some(answer) if answer != right => "differs from the coordinator's",
                    Some(_) => continue,
                };
                return Err(format!("{subject} {fault} on {}", host.name));
            }
        }
        Layout::new(&self.terms.needs, hosts.clone()).map_err(|cause| cause.to_string())
    }
}
