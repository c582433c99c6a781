//! What a run's log says of its starts, and of where its work went.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::events::{Join, Leave, RankInfo, Refused, Start, Stop};
use super::members::Jobs;
use crate::migration::has_old_players;
use crate::runner::experiment::{Counted, plays_alike};

/// The ranks that a warning about forfeits names.
const MOST_NAMED: usize = 5;
const MIXED_BUILDS: &str = "starts of this run used builds that play differently, so its seed alone does not give its games";

#[derive(Default, Serialize, Deserialize)]
pub struct History {
    pub starts: u64,
    pub clean_stops: u64,
    signatures: BTreeSet<String>,
    /// By player, every hash that its program has had.
    pub programs: BTreeMap<String, BTreeSet<String>>,
    /// That of the latest start.
    pub job: Option<toml::Value>,
    pub has_results: bool,
    /// By `rank N on HOST`, over all starts: its forfeits and its games.
    workers: BTreeMap<String, (u64, u64)>,

    /// In every result, whether or not it came to count.
    pub games_played: u64,
    pub core_seconds: f64,
    pub lost_tasks: u64,
    seconds_before: f64,
    pub latest: LatestStart,
    pub jobs: Jobs,
    /// By cause, the jobs that were not let in.
    refusals: BTreeMap<String, u64>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct LatestStart {
    /// By number, each that has not left, with the games that it has played.
    pub ranks: BTreeMap<usize, (RankInfo, u64)>,
    /// Up to its last line.
    pub seconds: f64,
    /// The games that counted when it began.
    pub games_before: u64,
    pub stop_reason: Option<String>,
    pub has_finished: bool,
    pub has_new_players: bool,
    pub signature: String,
}

impl History {
    /// The cause of leaving for a job that did not join the next coordinator.
    pub const COORDINATOR_ENDED: &str = "its coordinator ended";

    pub fn start(&mut self, start: Start, games_before: u64) {
        self.starts += 1;
        self.jobs.end(Self::COORDINATOR_ENDED, self.latest.seconds);
        self.seconds_before += self.latest.seconds;
        if !self.has_results {
            (self.signatures, self.programs) = Default::default();
        }
        self.job = Some(start.job);
        self.signatures.insert(start.signature.clone());
        for (player, hash) in start.programs {
            self.programs.entry(player).or_default().insert(hash);
        }
        let ranks = start.ranks.into_iter().map(|rank| (rank, 0)).enumerate().collect();
        self.latest = LatestStart {
            ranks,
            games_before,
            signature: start.signature,
            has_new_players: start.has_new_players,
            ..LatestStart::default()
        };
    }

    /// Returns news of a rank's first forfeit.
    pub fn result(
        &mut self,
        rank: Option<usize>,
        counted: &Counted,
        core_seconds: f64,
    ) -> Option<String> {
        self.has_results = true;
        self.games_played += counted.games;
        self.core_seconds += core_seconds;

        let (RankInfo { host, .. }, played) = self.latest.ranks.get_mut(&rank?)?;
        self.jobs.count(rank?, counted.games);
        *played += counted.games;
        let worker = format!("rank {} on {host}", rank?);
        let (forfeits, games) = self.workers.entry(worker.clone()).or_default();
        let is_news = *forfeits == 0 && counted.forfeits > 0;
        (*forfeits, *games) = (*forfeits + counted.forfeits, *games + counted.games);
        is_news.then(|| format!("warning: a game was forfeited at {worker}"))
    }

    pub fn join(&mut self, join: Join, t: f64) {
        self.jobs.join(&join, t);
        for (place, rank) in join.ranks.into_iter().enumerate() {
            self.latest.ranks.insert(join.rank.saturating_add(place), (rank, 0));
        }
    }

    pub fn leave(&mut self, Leave { job, cause }: Leave, t: f64) {
        let gone = self.jobs.leave(&job, &cause, t);
        self.latest.ranks.retain(|rank, _| !gone.contains(rank));
    }

    pub fn refuse(&mut self, refused: Refused) {
        *self.refusals.entry(refused.cause).or_default() += 1;
    }

    pub fn stop(&mut self, Stop { reason, finished }: Stop, t: f64) {
        self.jobs.end(if finished { "the run finished" } else { Self::COORDINATOR_ENDED }, t);
        self.clean_stops += 1;
        (self.latest.stop_reason, self.latest.has_finished) = (Some(reason), finished);
    }

    /// Whether a start with this search signature would have other players than the results so far.
    pub fn would_have_new_players(&self, signature: &str) -> bool {
        self.has_results
            && (!plays_alike(&self.latest.signature, signature)
                || self.job.as_ref().is_some_and(has_old_players))
    }

    /// Over all starts.
    pub fn elapsed(&self) -> Duration {
        Duration::from_secs_f64(self.seconds_before + self.latest.seconds)
    }

    /// Whether builds that play differently, of gridrace or of an engine, have had a part in it.
    pub fn has_mixed_builds(&self) -> bool {
        self.has_mixed_signatures() || self.changed_programs().next().is_some()
    }

    fn has_mixed_signatures(&self) -> bool {
        let differs = |one: &String| self.signatures.iter().any(|other| !plays_alike(one, other));
        self.signatures.iter().any(differs)
    }

    /// A warning for each engine whose program has not been the same at every start.
    fn changed_programs(&self) -> impl Iterator<Item = String> {
        let engines = self.programs.iter().filter(|(_, hashes)| hashes.len() > 1);
        engines.map(|(player, _)| {
            format!("the program of {player} has changed between starts of this run, so its results mix different engines; the log's start lines have the hashes")
        })
    }

    pub fn warnings(&self) -> impl Iterator<Item = String> {
        let refusals = self.refusals.iter().take(MOST_NAMED).map(|(cause, &count)| {
            format!(
                "{} not let in, because {cause}",
                if count == 1 { "a job was".into() } else { format!("{count} jobs were each") }
            )
        });
        let mixed = self.has_mixed_signatures().then(|| MIXED_BUILDS.to_owned());
        mixed
            .into_iter()
            .chain(self.changed_programs())
            .chain(self.forfeits_by_worker())
            .chain(refusals)
    }

    /// An engine may be broken on one host alone, and its score then says nothing of its strength.
    fn forfeits_by_worker(&self) -> Option<String> {
        let rate = |&(forfeits, games): &(u64, u64)| forfeits as f64 / games.max(1) as f64;
        let mut workers: Vec<_> = self.workers.iter().collect();
        workers.sort_by(|(_, a), (_, b)| rate(b).total_cmp(&rate(a)));
        let named =
            workers.iter().take(MOST_NAMED).take_while(|(_, (forfeits, _))| *forfeits > 0).count();
        let (named, others) = workers.split_at(named);
        let (forfeits, games) =
            others.iter().fold((0, 0), |sum, (_, own)| (sum.0 + own.0, sum.1 + own.1));
        let others = (games > 0).then(|| format!("{forfeits} of {games} elsewhere"));
        let places = named
            .iter()
            .map(|(worker, (forfeits, games))| format!("{forfeits} of {games} games at {worker}"));
        let places: Vec<_> = places.chain(others).collect();
        (!named.is_empty()).then(|| format!("the forfeits were {}", places.join(", ")))
    }
}
