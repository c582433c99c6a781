//! Guesses which looks a race will ask for, so that many workers can play their games early.
//!
//! It plays the race out several times on imagined results, and ranks each look by the number of
//! those futures that need it. A wrong guess wastes games, but changes nothing.
//!
//! A future needs no loop over the race. A candidate's verdicts depend on its own games alone, and
//! the race reaches one of its looks once every rival has fallen to the lowest promise that the
//! candidate has shown so far. So the looks come in the order of that running minimum.

use std::cmp::Reverse;
use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;

use rand::{Rng, RngExt};

use super::race::{Race, Standing, Verdict};
use super::settings::Racing;
use crate::common::Seed;
use crate::methods::stats::{Bound, Sample, Tally, standard_normal};

const FUTURES: usize = 12;
/// These bound the time of a forecast, and still give work to thousands of cores.
const MOST_CANDIDATES: usize = 1024;
const MOST_RACES: usize = 32;
const MOST_IMAGINED_LOOKS: usize = 10;

/// Some games of a candidate.
#[derive(Clone)]
pub struct Upcoming {
    pub generation: u64,
    pub candidate: usize,
    pub games: Range<u64>,
}

impl Upcoming {
    pub fn overlaps(&self, other: &Self) -> bool {
        (self.generation, self.candidate, self.games.end)
            == (other.generation, other.candidate, other.games.end)
    }
}

/// A forecast that is being handed out.
#[derive(Default)]
pub struct LookAhead {
    pub looks: VecDeque<Upcoming>,
    /// The results that have come since it was made.
    pub new_games: usize,
    /// Whether the workers will run short of likely games unless they begin on one more generation.
    pub wants_a_generation: bool,
    /// Those that it followed; none if it is yet to be made.
    candidates: usize,
}

impl LookAhead {
    /// A forecast takes about as long as one quick game for 30 candidates, so this keeps its cost under 1%.
    pub fn is_outdated(&self) -> bool {
        let games_a_candidate = if self.looks.is_empty() { 1 } else { 8 };
        self.new_games >= games_a_candidate * self.candidates
    }
}

/// The looks whose games are not all `known`, the likeliest to be needed first. `races` are the
/// current one, and those that follow if nothing is accepted. `failures` are the candidates that have
/// failed since the last was accepted.
pub fn forecast(
    races: &[Race],
    settings: &Racing,
    games_left: u64,
    games_in_flight: u64,
    failures: usize,
    known: impl Fn(&Upcoming) -> Option<Tally>,
) -> LookAhead {
    let mut paths: Vec<_> = races.iter().flat_map(racing).take(MOST_CANDIDATES).collect();
    let mut certain = Vec::new();
    for path in &mut paths {
        while let Some(samples) = path.next_look(settings).and_then(|look| known(&look)) {
            certain.push(ImaginedLook { is_known: true, ..path.step(samples, settings) });
        }
    }
    let (spread, mut rng) = (spread(&paths), Seed::new(games_left).rng());

    // For each look: the futures that need it, and how many games come before it in the earliest.
    let (mut ranking, mut open_ended) = (BTreeMap::new(), 0);
    for _ in 0..FUTURES {
        let mut steps = certain.clone();
        for path in &paths {
            // A normal tail promises too much, once many candidates have failed. So then an acceptance
            // that lies far beyond a candidate's evidence is seldom believed.
            let is_believed = rng.random_range(0..settings.lambda + failures) < settings.lambda;
            let believe = |step: ImaginedLook| ImaginedLook {
                is_accepted: step.is_accepted
                    && (is_believed || step.look.games.end <= 4 * path.standing().games),
                ..step
            };
            steps.extend(path.clone().imagine(spread, settings, &mut rng).map(believe));
        }
        steps.sort_by(|a, b| {
            (a.look.generation.cmp(&b.look.generation)).then(b.promise.total_cmp(&a.promise))
        });
        let (mut games, mut is_over) = (0_u64, false);
        for ImaginedLook { look, is_accepted, is_known, .. } in steps {
            games = games.saturating_add(look.games.end - look.games.start);
            if games > games_left {
                break;
            } else if !is_known {
                let key = (look.generation, look.candidate, look.games.start);
                let (needs, earliest, _) = ranking.entry(key).or_insert((0, games, look));
                (*needs, *earliest) = (*needs + usize::from(!is_over), games.min(*earliest));
            }
            is_over |= is_accepted;
        }
        open_ended += usize::from(!is_over && games <= games_left);
    }
    let mut ranking: Vec<(usize, _, _)> = ranking.into_values().collect();
    ranking.sort_by_key(|&(needs, earliest, _)| (Reverse(needs), earliest));
    let likely = ranking.iter().take_while(|(needs, ..)| *needs == ranking[0].0);
    let likely_games: u64 = likely.map(|(.., look)| look.games.end - look.games.start).sum();
    let has_room = races.len() < MOST_RACES && paths.len() < MOST_CANDIDATES;
    LookAhead {
        looks: ranking.into_iter().map(|(.., look)| look).collect(),
        new_games: 0,
        wants_a_generation: has_room
            && 2 * open_ended >= FUTURES
            && likely_games < 2 * games_in_flight,
        candidates: paths.len(),
    }
}

/// The candidates still in a race, in the order of selection.
fn racing(race: &Race) -> Vec<Path> {
    let path = |(candidate, &standing): (usize, &Standing)| Path {
        alone: Race { generation: race.generation, standings: vec![standing] },
        candidate,
        least_promise: standing.promise,
    };
    let mut paths: Vec<_> = race.racing().map(path).collect();
    paths.sort_by(|a, b| b.least_promise.total_cmp(&a.least_promise));
    paths
}

/// The variance of the candidates' true scores: what their samples' noise does not explain.
fn spread(paths: &[Path]) -> f64 {
    const FIRST_GUESS: f64 = 0.05 * 0.05;
    let weight = |noise: f64| (FIRST_GUESS + noise).powi(-2);
    let (mut sum, mut weights) = (FIRST_GUESS * weight(0.0), weight(0.0));
    for counts in
        paths.iter().map(|path| path.standing().counts).filter(|counts| counts.samples() > 0)
    {
        let noise = counts.padded().standard_error().powi(2);
        sum += weight(noise) * ((counts.mean() - 0.5).powi(2) - noise);
        weights += weight(noise);
    }
    (sum / weights).max(0.015 * 0.015)
}

/// One candidate, as if it raced alone.
#[derive(Clone)]
struct Path {
    alone: Race,
    candidate: usize,
    least_promise: f64,
}

#[derive(Clone)]
struct ImaginedLook {
    look: Upcoming,
    promise: f64,
    is_accepted: bool,
    is_known: bool,
}

impl Path {
    fn standing(&self) -> Standing {
        self.alone.standings[0]
    }

    fn next_look(&self, settings: &Racing) -> Option<Upcoming> {
        (self.standing().verdict == Verdict::Racing).then(|| Upcoming {
            generation: self.alone.generation,
            candidate: self.candidate,
            games: self.alone.games_of_next_look(0, settings),
        })
    }

    fn step(&mut self, samples: Tally, settings: &Racing) -> ImaginedLook {
        let (look, promise) = (self.next_look(settings).expect("it is racing"), self.least_promise);
        let interval = |counts, delta| settings.bound.quick_interval(counts, delta);
        self.alone.apply(&self.alone.judge_by(interval, 0, samples, settings), settings);
        self.least_promise = promise.min(self.standing().promise);
        ImaginedLook {
            look,
            promise,
            is_accepted: self.standing().verdict == Verdict::Accepted,
            is_known: false,
        }
    }

    /// The rest of its looks, for a true score drawn from what is known of it.
    fn imagine(
        mut self,
        spread: f64,
        settings: &Racing,
        rng: &mut impl Rng,
    ) -> impl Iterator<Item = ImaginedLook> {
        let mut evidence = self.standing().counts;
        let (samples, mean) = (evidence.samples() as f64, evidence.mean());
        evidence += if settings.sample == Sample::Pair {
            Tally([2, 0, 4, 0, 2])
        } else {
            Tally([4, 0, 0, 0, 4])
        };
        let variance = evidence.variance();
        let precision = 1.0 / spread + samples / variance;
        let truth = 0.5
            + (mean - 0.5) * samples / variance / precision
            + standard_normal(rng) / precision.sqrt();
        let step = move || {
            let games = self.next_look(settings)?.games;
            let count = ((games.end - games.start) / settings.sample.games()) as f64;
            let mean = (truth + standard_normal(rng) * (variance / count).sqrt()).clamp(0.0, 1.0);
            // Wins, losses and even samples that have this mean, and about this variance.
            let uneven = (4.0 * variance).clamp((2.0 * mean - 1.0).abs(), 1.0) * count;
            let [losses, wins] = [1.0 - 2.0 * mean, 2.0 * mean - 1.0]
                .map(|lead| ((uneven + lead * count) / 2.0).round() as u64);
            Some(self.step(
                Tally([losses, 0, (count as u64).saturating_sub(wins + losses), 0, wins]),
                settings,
            ))
        };
        // Three looks at a betting bound about double the games.
        std::iter::from_fn(step)
            .take(MOST_IMAGINED_LOOKS * if settings.bound == Bound::Betting { 3 } else { 1 })
    }
}
