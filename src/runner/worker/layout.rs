//! Which ranks form which workers, and how many tasks each does at once.

use std::collections::HashSet;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::common::{Error, Halt, Process, Result};
use crate::runner::cluster::{Channel, Host, Rank, Transport, share_cores};
use crate::runner::experiment::Needs;
use crate::runner::state::events::RankInfo;

/// Every rank calls this first. Rank 0 gets each rank's host and thread count, and the others nothing.
pub fn gather_hosts(
    transport: &dyn Transport,
    threads: Option<usize>,
) -> Result<Vec<(Host, usize)>> {
    let own = Host::claim();
    refuse_other_builds(transport, &own)?;
    let hosts = gather(transport, Channel::Setup, &own)?;
    let shares = share_cores(&hosts).into_iter().map(|share| threads.unwrap_or(share));
    Ok(hosts.into_iter().zip(shares).collect())
}

/// The same start, for a command in which every rank only needs its own thread count.
pub fn own_threads(transport: &dyn Transport, threads: Option<usize>) -> Result<usize> {
    for (rank, (_, threads)) in transport.ranks().zip(gather_hosts(transport, threads)?) {
        transport.send(rank, Channel::Setup, &threads)?;
    }
    Ok(transport.wait_for(Channel::Setup, &Halt::default())?.map_or(1, |(_, threads)| threads))
}

/// Every release must keep these two messages as they are.
fn refuse_other_builds(transport: &dyn Transport, host: &Host) -> Result<()> {
    let own = (format!("{} ({})", env!("CARGO_PKG_VERSION"), Process::build()), host.name.clone());
    let builds = gather(transport, Channel::Builds, &own)?;
    let other = builds.iter().enumerate().find(|(_, (build, _))| *build != own.0);
    for rank in (1..builds.len()).map(Rank) {
        transport.send(rank, Channel::Builds, &other.is_none())?;
    }
    if let Some((rank, (build, host))) = other {
        return Err(Error::Input(format!(
            "rank {rank} on {host} runs gridrace {build}, and rank 0 on {} runs {}; install one build on every node",
            own.1, own.0
        )));
    }
    if transport.rank() != Rank::FIRST
        && let Some((_, false)) = transport.wait_for(Channel::Builds, &Halt::default())?
    {
        return Err(Error::Input("the ranks run different builds".into()));
    }
    Ok(())
}

fn gather<T: Serialize + DeserializeOwned>(
    transport: &dyn Transport,
    channel: Channel,
    own: &T,
) -> Result<Vec<T>> {
    transport.send(Rank::FIRST, channel, own)?;
    let mut all: Vec<(Rank, T)> = Vec::new();
    while transport.rank() == Rank::FIRST && all.len() < transport.size() {
        all.extend(transport.receive(channel, Halt::PATIENCE)?);
    }
    all.sort_by_key(|(rank, _)| *rank);
    Ok(all.into_iter().map(|(_, value)| value).collect())
}

/// The ranks of a job: an entry for each in every list.
pub struct Layout {
    pub needs: Needs,
    pub hosts: Vec<Host>,
    pub threads: Vec<usize>,
    pub roles: Vec<Role>,
}

impl Layout {
    pub fn new(needs: &Needs, hosts: Vec<(Host, usize)>) -> Result<Self> {
        let (hosts, threads): (_, Vec<_>) = hosts.into_iter().unzip();
        Ok(Self { needs: *needs, roles: assign_roles(needs, &threads)?, hosts, threads })
    }

    pub fn rank_infos(&self) -> Vec<RankInfo> {
        let ranks = self.hosts.iter().zip(&self.threads);
        ranks.map(|(host, &threads)| RankInfo { host: host.name.clone(), threads }).collect()
    }

    /// The threads that a task given to `rank` keeps from other tasks.
    pub fn cores_of_a_task(&self, rank: Rank) -> usize {
        match self.roles[rank.0] {
            Role::Alone(_) => self.needs.threads.min(self.threads[rank.0]),
            Role::InGroup(leader) => self.threads[leader.0..][..self.needs.ranks].iter().sum(),
            Role::Hosting | Role::Idle => self.threads[rank.0],
        }
    }

    /// What the user should know of a layout that fits the job badly.
    pub fn misfits(&self) -> Vec<String> {
        let Self { needs, roles, threads, hosts } = self;
        let crowded = hosts.iter().filter(|_| needs.timed).find(|host| {
            let neighbours = hosts.iter().zip(threads).filter(|(other, _)| other.name == host.name);
            let cpus: HashSet<_> = neighbours.clone().flat_map(|(other, _)| &other.cpus).collect();
            neighbours.map(|(_, threads)| threads).sum::<usize>() > cpus.len()
        });
        let count = |role| roles.iter().filter(|&&other| other == role).count();
        let (ranks, hosting, idle) = (needs.ranks, count(Role::Hosting), count(Role::Idle));
        let warnings = [
crowded.map(|host| format!("{} runs more threads than it has cores, which slows what is timed", host.name)),
        (hosting > 0).then(|| format!("a player spans {ranks} ranks, so {hosting} of the processes run the ranks that they lack as threads")),
        (idle > 0).then(|| format!("a player spans {ranks} ranks, which leaves {idle} idle; start a multiple of {ranks}")),
        (needs.timed && threads.iter().any(|&threads| threads < needs.threads))
            .then(|| format!("a timed player has {} threads, which is more than some rank has cores", needs.threads)),
        (ranks > 1 && !needs.all_threads && threads.iter().any(|&threads| threads > needs.threads))
            .then(|| "some cores are idle: start more ranks, or give the players threads = \"auto\"".to_owned()),
    ];
        warnings.into_iter().flatten().collect()
    }
}

impl std::fmt::Display for Layout {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let (ranks, threads) = (self.hosts.len(), self.threads.iter().sum::<usize>());
        write!(f, "ranks: {ranks}, threads in all: {threads}")
    }
}

/// What a rank does in a job.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Role {
    /// A worker by itself, with this many tasks at once.
    Alone(usize),
    /// A member of the worker that this rank leads.
    InGroup(Rank),
    /// A worker with too few ranks, which runs the missing ones as threads.
    Hosting,
    Idle,
}

impl Role {
    /// The tasks that the coordinator keeps at `rank`.
    pub fn slots(self, rank: Rank) -> usize {
        match self {
            Self::Alone(slots) => slots,
            Self::InGroup(leader) => usize::from(leader == rank),
            Self::Hosting => 1,
            Self::Idle => 0,
        }
    }
}

/// The role of each rank, given their thread counts.
fn assign_roles(needs: &Needs, threads: &[usize]) -> Result<Vec<Role>> {
    const MOST_HOSTED: usize = 64;
    let can_host = !needs.timed && needs.ranks <= MOST_HOSTED;
    let grouped = threads.len() / needs.ranks * needs.ranks;
    if grouped == 0 && !can_host {
        let ranks = needs.ranks;
        return Err(Error::Input(format!(
            "a player of this job spans {ranks} ranks, and only {} started; use `mpirun -n {ranks}` or more",
            threads.len()
        )));
    }
    let role = |(rank, &threads): (usize, &usize)| match needs.ranks {
        1 => Role::Alone((threads / needs.threads).max(1)),
        _ if rank < grouped => Role::InGroup(Rank(rank - rank % needs.ranks)),
        _ if can_host => Role::Hosting,
        _ => Role::Idle,
    };
    Ok(threads.iter().enumerate().map(role).collect())
}

#[cfg(test)]
mod tests {
    use super::Role::*;
    use super::*;

    const PLAIN: Needs = Needs::ONE_THREAD;

    #[test]
    fn a_rank_plays_as_many_games_as_its_threads_allow() {
        assert_eq!(
            assign_roles(&Needs { threads: 3, ..PLAIN }, &[8, 2]).unwrap(),
            [Alone(2), Alone(1)]
        );
    }

    #[test]
    fn a_rank_left_over_hosts_its_own_group_unless_players_are_on_a_clock() {
        let pairs = Needs { ranks: 2, ..PLAIN };
        assert_eq!(
            assign_roles(&pairs, &[1; 3]).unwrap(),
            [InGroup(Rank(0)), InGroup(Rank(0)), Hosting]
        );
        let timed = Needs { timed: true, ..pairs };
        assert_eq!(
            assign_roles(&timed, &[1; 5]).unwrap()[2..],
            [InGroup(Rank(2)), InGroup(Rank(2)), Idle]
        );
        assert!(assign_roles(&timed, &[8]).unwrap_err().to_string().contains("mpirun -n 2"));
    }
}
