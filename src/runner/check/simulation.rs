//! The real coordinator, with simulated workers, network and clock.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::{Duration, Instant};

use rand::RngExt;
use rand::rngs::Xoshiro256PlusPlus;

use crate::common::{Error, Halt, Result, Seed, thread_cpu_time};
use crate::runner::cluster::{Host, Rank};
use crate::runner::coordinator::progress::Display;
use crate::runner::coordinator::workers::{Arrival, Member, Workers};
use crate::runner::coordinator::{Coordinator, Membership};
use crate::runner::ending::Ending;
use crate::runner::experiment::Needs;
use crate::runner::job::plan::Plan;
use crate::runner::stopper::Stopper;
use crate::runner::store::RunDirectory;
use crate::runner::worker::layout::Layout;
use crate::runner::worker::messages::{Label, Order, Ticket, Work, WorkerReport};
use crate::runner::worker::{HEARTBEATS_IN_A_TIMEOUT, WORKER_TIMEOUT};

/// There and back.
const LATENCY: Duration = Duration::from_micros(200);
/// What the coordinator spends on sending or receiving one message.
const HANDLING: Duration = Duration::from_micros(50);
/// A node is lost without a word, so this passes before its connection or its lock is given up.
const DETECTION: Duration = Duration::from_secs(11);

/// Of a task that several threads share, as in Amdahl's law.
const SERIAL_SHARE: f64 = 0.015;

/// The result of a task as JSON, and how long the node with this number takes over it.
type SimulatedWork<'a> = &'a mut dyn FnMut(&Work, usize) -> Result<(String, Duration)>;

#[derive(Clone, Copy)]
pub struct Simulation {
    pub nodes: usize,
    pub cores_a_node: usize,
    /// Whether the coordinator's own CPU time passes on the simulated clock.
    pub charges_cpu: bool,
    pub losses: Option<Losses>,
    /// In real time.
    pub time_limit: Option<Duration>,
}

#[derive(Clone, Copy)]
pub struct Losses {
    pub seed: Seed,
    /// The mean of a node's time up, which is exponential.
    pub uptime: Duration,
    pub downtime: Duration,
    /// Whether each node is a job of its own. Otherwise they are one job, which runs only while all are up.
    pub is_elastic: bool,
}

impl Simulation {
    /// Returns the ending, and the core-seconds for which nodes were up.
    /// Workers save no checkpoint, and never heed a cancellation.
    pub fn run(self, plan: &Plan, perform: SimulatedWork) -> Result<(Ending, f64)> {
        let stopper = Stopper::default();
        let mut cluster = Cluster::new(self, plan.needs, perform, stopper.halt.clone());
        loop {
            let (membership, display) = (cluster.start(&plan.home())?, Display::new(false));
            match Coordinator::new(
                &mut cluster,
                plan,
                membership,
                &stopper,
                display,
                WORKER_TIMEOUT,
            )
            .run()
            {
                Ok(ending) => return Ok((ending, cluster.core_seconds())),
                Err(error) if cluster.coordinator.is_some() => return Err(error),
                Err(_) => {}
            }
        }
    }
}

#[derive(Default)]
struct Node {
    /// Its number with the present coordinator.
    rank: Option<Rank>,
    is_up: bool,
    /// Each with the time that it will end, and its output.
    tasks: BTreeMap<Ticket, (Label, Duration, String)>,
}

enum Event {
    Done(usize, Ticket),
    Heartbeats,
    Down(usize),
    Up(usize),
    Arrives(Arrival),
}

struct Cluster<'a> {
    simulation: Simulation,
    perform: SimulatedWork<'a>,
    halt: Halt,
    needs: Needs,
    nodes: Vec<Node>,
    /// The node of each rank of the present coordinator.
    ranks: Vec<usize>,
    coordinator: Option<usize>,
    epoch: Instant,
    now: Duration,
    /// By time, and then by the order of their making.
    events: BTreeMap<(Duration, u64), Event>,
    events_made: u64,
    /// The coordinator's CPU time when the clock was last charged for it, if it is.
    cpu: Option<Duration>,
    rng: Xoshiro256PlusPlus,
    /// Of all nodes, with the whole of each outage that has begun.
    downtime: Duration,
}

impl<'a> Cluster<'a> {
    fn new(simulation: Simulation, needs: Needs, perform: SimulatedWork<'a>, halt: Halt) -> Self {
        let (ranks, coordinator, now, events, events_made, cpu, downtime) = Default::default();
        let nodes = (0..simulation.nodes).map(|_| Node::default()).collect();
        let (epoch, rng) =
            (Instant::now(), simulation.losses.map_or(Seed::new(0), |losses| losses.seed).rng());
        let mut cluster = Self {
            simulation,
            perform,
            halt,
            needs,
            nodes,
            ranks,
            coordinator,
            epoch,
            now,
            events,
            events_made,
            cpu,
            rng,
            downtime,
        };
        (0..simulation.nodes).for_each(|node| cluster.come_up(node));
        cluster.after(Duration::ZERO, Event::Heartbeats);
        cluster
    }

    fn is_elastic(&self) -> bool {
        self.simulation.losses.is_some_and(|losses| losses.is_elastic)
    }

    /// Lets time pass until a coordinator can start.
    fn start(&mut self, out: &Path) -> Result<Membership> {
        self.nodes.iter_mut().for_each(|node| node.rank = None);
        self.ranks.clear();
        if self.is_elastic() {
            let unlocked = self.now + if self.now.is_zero() { Duration::ZERO } else { DETECTION };
            while self.next_event(unlocked).is_some() {}
        } else {
            self.nodes.iter_mut().for_each(|node| node.tasks.clear());
            while !self.nodes.iter().all(|node| node.is_up) {
                self.next_event(self.now + Duration::from_millis(100));
            }
        }
        self.events.retain(|_, event| !matches!(event, Event::Arrives(_)));
        self.coordinator = self.nodes.iter().position(|node| node.is_up);
        self.cpu = self.simulation.charges_cpu.then(thread_cpu_time);
        if !self.is_elastic() {
            self.ranks.extend(0..self.nodes.len());
            self.nodes.iter_mut().zip(0..).for_each(|(node, rank)| node.rank = Some(Rank(rank)));
            return self.member(Rank::FIRST, self.nodes.len()).map(Membership::Fixed);
        }
        (0..self.nodes.len()).for_each(|node| self.join(node));
        RunDirectory::open(out, &|_| (), &Halt::default()).map(Membership::Elastic)
    }

    fn member(&self, first: Rank, nodes: usize) -> Result<Member> {
        let hosts = vec![(Host::claim(), self.simulation.cores_a_node); nodes];
        let name = format!("job {}", self.events_made);
        Ok(Member { name, first, layout: Layout::new(&self.needs, hosts)? })
    }

    fn join(&mut self, node: usize) {
        if !(self.is_elastic() && self.nodes[node].is_up && self.coordinator.is_some()) {
            return;
        }
        let (rank, now) = (Rank(self.ranks.len()), self.now);
        self.ranks.push(node);
        let tasks = std::mem::take(&mut self.nodes[node].tasks).into_iter();
        let (finished, running): (BTreeMap<_, _>, _) =
            tasks.partition(|(_, (_, end, _))| *end <= now);
        let labels = running.values().map(|(label, ..)| Label { rank, ..label.clone() }).collect();
        self.nodes[node] = Node { rank: Some(rank), is_up: true, tasks: running };
        let member = self.member(rank, 1).expect("a task fits on a node");
        self.after(Duration::ZERO, Event::Arrives(Arrival::Joined(member, labels)));
        for (label, _, output) in finished.into_values() {
            self.after(
                Duration::ZERO,
                Event::Arrives(Arrival::HandedIn(Label { rank, ..label }, output)),
            );
        }
    }

    fn come_up(&mut self, node: usize) {
        self.nodes[node].is_up = true;
        if let Some(losses) = self.simulation.losses {
            let uptime = losses.uptime.mul_f64(-(1.0 - self.rng.random::<f64>()).ln());
            self.after(uptime, Event::Down(node));
        }
        self.join(node);
    }

    fn go_down(&mut self, node: usize) {
        let (lost, downtime) = (
            std::mem::take(&mut self.nodes[node]),
            self.simulation.losses.map_or(Duration::ZERO, |losses| losses.downtime),
        );
        self.downtime += downtime;
        self.after(downtime, Event::Up(node));
        if self.coordinator == Some(node) || !self.is_elastic() {
            self.coordinator = None;
        } else if let Some(job) = lost.rank {
            self.after(
                DETECTION,
                Event::Arrives(Arrival::Left { job, cause: "it was lost".into() }),
            );
        }
    }

    fn after(&mut self, delay: Duration, event: Event) {
        self.events_made += 1;
        self.events.insert((self.now + delay, self.events_made), event);
    }

    /// Lets the next event happen, if there is one by `deadline`. Returns what the coordinator gets of it.
    fn next_event(&mut self, deadline: Duration) -> Option<Option<Arrival>> {
        let Some(next) = self.events.first_entry().filter(|next| next.key().0 <= deadline) else {
            self.now = self.now.max(deadline);
            return None;
        };
        let ((time, _), event) = next.remove_entry();
        self.now = self.now.max(time);
        match event {
            Event::Arrives(arrival) => return Some(Some(arrival)),
            Event::Done(node, ticket) => {
                if let Some(rank) = self.nodes[node].rank
                    && let Some((.., output)) = self.nodes[node].tasks.remove(&ticket)
                {
                    return Some(Some(Arrival::Report(rank, WorkerReport::Done(ticket, output))));
                }
            }
            Event::Heartbeats => {
                for rank in Vec::from_iter(self.nodes.iter().filter_map(|node| node.rank)) {
                    self.after(
                        Duration::ZERO,
                        Event::Arrives(Arrival::Report(rank, WorkerReport::Alive)),
                    );
                }
                self.after(WORKER_TIMEOUT / HEARTBEATS_IN_A_TIMEOUT, Event::Heartbeats);
            }
            Event::Down(node) => self.go_down(node),
            Event::Up(node) => self.come_up(node),
        }
        Some(None)
    }

    /// How long a task takes that would take `time` on one thread, if it gets more of a node's as they come free.
    fn shared(&self, time: Duration, node: usize, slots: usize) -> Duration {
        if slots == 1 {
            return time;
        }
        let tasks = &self.nodes[node].tasks;
        let mut waits =
            Vec::from_iter(tasks.values().map(|(_, end, _)| end.saturating_sub(self.now)));
        waits.resize(self.simulation.cores_a_node.max(waits.len() + 1), Duration::ZERO);
        waits.sort();
        let (mut left, mut passed) = (time, Duration::ZERO);
        for threads in 1.. {
            let speed = threads as f64 / (1.0 + SERIAL_SHARE * (threads - 1) as f64);
            let end = passed + left.div_f64(speed);
            match waits.get(threads).filter(|&&next| threads < slots && next < end) {
                Some(&next) => {
                    (left, passed) = (left.saturating_sub((next - passed).mul_f64(speed)), next)
                }
                None => return end,
            }
        }
        unreachable!("the slots run out")
    }

    fn core_seconds(&self) -> f64 {
        let outages = self.events.iter().filter(|(_, event)| matches!(event, Event::Up(_)));
        let yet_to_pass: Duration = outages.map(|((end, _), _)| end.saturating_sub(self.now)).sum();
        let up = self.now * self.nodes.len() as u32 + yet_to_pass - self.downtime;
        up.as_secs_f64() * self.simulation.cores_a_node as f64
    }
}

impl Workers for Cluster<'_> {
    fn send(&mut self, to: Rank, order: Order) -> Result<()> {
        self.now += HANDLING;
        if let Some(charged) = &mut self.cpu {
            let cpu = thread_cpu_time();
            self.now += cpu - std::mem::replace(charged, cpu);
        }
        let node = self.ranks[to.0];
        if let Order::Perform(work) = order
            && self.nodes[node].rank == Some(to)
        {
            let ((output, time), ticket) = ((self.perform)(&work, node)?, work.label.ticket);
            let time = self.shared(time, node, work.slots);
            self.cpu = self.cpu.map(|_| thread_cpu_time());
            self.nodes[node].tasks.insert(ticket, (work.label, self.now + time + LATENCY, output));
            self.after(time + LATENCY, Event::Done(node, ticket));
        }
        Ok(())
    }

    fn receive(&mut self, patience: Duration) -> Result<Option<Arrival>> {
        if self.simulation.time_limit.is_some_and(|limit| self.epoch.elapsed() > limit) {
            self.halt.raise();
        }
        let deadline = self.now + patience;
        while let Some(arrival) = self.next_event(deadline) {
            if self.coordinator.is_none() {
                return Err(Error::Failed("the coordinator's job was lost".into()));
            } else if arrival.is_some() {
                self.now += HANDLING;
                return Ok(arrival);
            }
        }
        Ok(None)
    }

    fn now(&self) -> Instant {
        self.epoch + self.now
    }
}
