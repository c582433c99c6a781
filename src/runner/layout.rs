//! Which ranks form which workers, and how many tasks each does at once.

use serde::{Deserialize, Serialize};

use super::Needs;
use crate::cluster::{Channel, Halt, Host, Rank, Transport, share_cores};
use crate::error::{Error, Result};

/// Every rank calls this first. Rank 0 gets each rank's host and thread count, and the others nothing.
pub fn gather_hosts(
    transport: &dyn Transport,
    threads: Option<usize>,
) -> Result<Vec<(Host, usize)>> {
    transport.send(Rank::FIRST, Channel::Setup, &Host::claim())?;
    let mut hosts: Vec<(Rank, Host)> = Vec::new();
    while transport.rank() == Rank::FIRST && hosts.len() < transport.size() {
        hosts.extend(transport.receive(Channel::Setup, Halt::PATIENCE)?);
    }
    hosts.sort_by_key(|(rank, _)| *rank);
    let hosts: Vec<_> = hosts.into_iter().map(|(_, host)| host).collect();
    let shares = share_cores(&hosts).into_iter().map(|share| threads.unwrap_or(share));
    Ok(hosts.into_iter().zip(shares).collect())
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
pub fn assign_roles(needs: &Needs, threads: &[usize]) -> Result<Vec<Role>> {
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

/// What the user should know of a layout that fits the job badly.
pub fn misfits(needs: &Needs, roles: &[Role], threads: &[usize]) -> Vec<String> {
    let count = |role| roles.iter().filter(|&&other| other == role).count();
    let (ranks, hosting, idle) = (needs.ranks, count(Role::Hosting), count(Role::Idle));
    let warnings = [
        (hosting > 0).then(|| format!("a player spans {ranks} ranks, so {hosting} of the processes run the ranks that they lack as threads")),
        (idle > 0).then(|| format!("a player spans {ranks} ranks, which leaves {idle} idle; start a multiple of {ranks}")),
        (needs.timed && threads.iter().any(|&threads| threads < needs.threads))
            .then(|| format!("a player on a clock has {} threads, which is more than some rank has cores", needs.threads)),
        (ranks > 1 && !needs.all_threads && threads.iter().any(|&threads| threads > needs.threads))
            .then(|| "some cores are idle: start more ranks, or give the players threads = \"auto\"".to_owned()),
    ];
    warnings.into_iter().flatten().collect()
}

#[cfg(test)]
mod tests {
    use super::Role::*;
    use super::*;
    use crate::games::GameName;

    const PLAIN: Needs =
        Needs { game: GameName::NoGo, ranks: 1, threads: 1, all_threads: false, timed: false };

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
