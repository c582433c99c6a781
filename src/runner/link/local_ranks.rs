//! The ranks of a job that joins a run. The first coordinator's terms set them to work.

use std::time::{Duration, Instant};

use super::protocol::Terms;
use crate::common::{Error, Halt, Result};
use crate::runner::cluster::{Channel, Host, Rank, Transport};
use crate::runner::coordinator::progress::Display;
use crate::runner::coordinator::workers::{OwnRanks, Workers};
use crate::runner::worker::layout::Layout;
use crate::runner::worker::messages::{Assignment, Order};

/// After this long, a rank that has answered before is taken to have died, and its earlier answers stand.
const LOST_RANK: Duration = Duration::from_secs(3);

/// For each rank, its answer to each probe.
type Answers = Vec<Vec<Option<String>>>;

pub struct LocalRanks<'a> {
    transport: &'a dyn Transport,
    own: OwnRanks<'a>,
    pub hosts: Vec<(Host, usize)>,
    /// With the job's kind.
    layout: Option<(String, Layout)>,
    /// Each rank's latest.
    answers: Vec<Option<Vec<Option<String>>>>,
}

impl<'a> LocalRanks<'a> {
    pub fn new(transport: &'a dyn Transport, hosts: Vec<(Host, usize)>) -> Self {
        Self {
            transport,
            own: OwnRanks::new(transport),
            answers: vec![None; hosts.len()],
            hosts,
            layout: None,
        }
    }

    /// Returns the ranks' answers to the probes, unless the job stops working first.
    pub fn prepare(
        &mut self,
        terms: Terms,
        display: &Display,
        is_working: &dyn Fn() -> Result<bool>,
    ) -> Result<Option<Answers>> {
        let Terms { kind, needs, timeout, questions } = terms;
        if let Some((earlier, layout)) = &self.layout {
            if *earlier != kind || layout.needs != needs {
                return Err(Error::Failed("the run now needs other ranks or threads than when this job joined; start it again".into()));
            }
        } else {
            let layout = Layout::new(&needs, self.hosts.clone())?;
            layout.misfits().iter().for_each(|warning| display.say(&format!("warning: {warning}")));
            Assignment::send_all(self.transport, &kind, &layout, timeout)?;
            self.layout = Some((kind, layout));
        }
        // They are asked each time, since an engine may have been rebuilt.
        self.transport
            .ranks()
            .try_for_each(|rank| self.send(rank, Order::Answer(questions.clone())))?;
        let (mut is_awaited, asked) = (vec![true; self.hosts.len()], Instant::now());
        while is_awaited.contains(&true)
            && (self.answers.contains(&None) || asked.elapsed() < LOST_RANK)
        {
            if !is_working()? {
                return Ok(None);
            } else if let Some((Rank(rank), own)) =
                self.transport.receive(Channel::Builds, Halt::PATIENCE)?
            {
                (self.answers[rank], is_awaited[rank]) = (Some(own), false);
            }
        }
        Ok(self.answers.iter().cloned().collect())
    }

    pub fn cores_of_a_task(&self, rank: Rank) -> Result<usize> {
        let layout = self.layout.as_ref().filter(|_| rank.0 < self.hosts.len());
        let unknown = || {
            Error::Failed(format!(
                "the coordinator gave an order to rank {}, which is not at work",
                rank.0
            ))
        };
        layout.map(|(_, layout)| layout.cores_of_a_task(rank)).ok_or_else(unknown)
    }

    pub fn send(&mut self, to: Rank, order: Order) -> Result<()> {
        self.own.send(to, order)
    }
}
