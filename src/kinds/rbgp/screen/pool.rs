//! Patterns as the factors of a screen. Those for the tree have weights, and those for playouts are on or off.

use serde::{Deserialize, Serialize};

use crate::engine::patterns::{MAX_WEIGHT, Pattern, Perturbation};
use crate::engine::play::Games;
use crate::kinds::rbgp::series::SeriesId;
use crate::kinds::shared::Series;
use crate::methods::{Opponent, Screened, Screening};

/// A pattern in the pool. It serves either the tree or the playouts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Member {
    #[serde(flatten)]
    pub pattern: Pattern,
    /// The generations that it has come through.
    pub age: u32,
}

/// Those for the tree, and those for playouts. A pattern with both uses becomes two.
pub fn by_use(patterns: &[Pattern], age: u32) -> [Vec<Member>; 2] {
    let tree = patterns.iter().filter(|pattern| pattern.weight != 0 || pattern.playout == 0);
    let playouts = patterns.iter().filter(|pattern| pattern.playout != 0);
    [
        tree.map(|pattern| Member { pattern: Pattern { playout: 0, ..pattern.clone() }, age })
            .collect(),
        playouts
            .map(|pattern| Member { pattern: Pattern { weight: 0, ..pattern.clone() }, age })
            .collect(),
    ]
}

/// The patterns of one generation.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pool {
    pub generation: u64,
    pub tree: Vec<Member>,
    /// In the order in which they apply.
    pub playouts: Vec<Member>,
    /// The places in `playouts` of those on trial.
    pub trials: Vec<usize>,
    /// In a wide screen, the times that the first baseline's budget is doubled.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub doublings: Option<u32>,
}

impl Pool {
    /// That of a round, from 0.
    pub fn series(&self, round: u64) -> SeriesId {
        SeriesId::Round { generation: self.generation, round: round + 1 }
    }

    pub fn is_empty(&self) -> bool {
        self.tree.is_empty() && self.playouts.is_empty()
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Screen {
    pub pool: Pool,
    pub latest: Screened,
}

impl Screen {
    pub fn new(pool: Pool) -> Self {
        let weights = pool.tree.iter().map(|member| member.pattern.weight.into()).collect();
        let latest = Screened::start(pool.generation, weights, pool.trials.len());
        Self { pool, latest }
    }

    /// That of the next round.
    pub fn series(&self) -> SeriesId {
        self.pool.series(self.latest.round)
    }

    /// Before this round, from 0, as if the earlier ones had changed nothing.
    pub fn at_round(pool: Pool, round: u64) -> Self {
        let mut screen = Self::new(pool);
        screen.latest.round = round;
        screen
    }

    /// Whether it follows from the rounds so far.
    pub fn is_next(&self, round: &Screened) -> bool {
        let shape = |round: &Screened| (round.generation, round.weights.len(), round.counts.len());
        shape(round) == shape(&self.latest) && round.round == self.latest.round + 1
    }

    /// The patterns and the perturbation of the side with this sign, in a game of the next round.
    pub fn side(&self, sign: i32, game: u64, settings: &Screening) -> (Vec<Pattern>, Perturbation) {
        let playouts = self.playouts_where(&|trial, member| match self.latest.opponent(settings) {
            Some(Opponent::Opposite) => {
                self.latest.is_with_first_side(trial, game, settings) == (sign > 0)
            }
            _ => member.age > 0,
        });
        let patterns = self.tree(settings).chain(playouts).map(|member| member.pattern);
        let (share, amount) = (settings.share, sign * settings.perturbation);
        (patterns.collect(), Perturbation { patterns: self.pool.tree.len(), share, amount })
    }

    /// The next round, from its `results`. Any of its `games` give the seeds.
    pub fn learn(&self, games: &Games, results: &Series, settings: &Screening) -> Screened {
        let pair = |first| {
            let quarters = (first..first + 2).filter_map(|game| results.half_points(game)).sum();
            (Perturbation::seed(games.seed_of(first)), quarters)
        };
        let pairs: Vec<_> = (0..settings.round_games).step_by(2).map(pair).collect();
        let ages: Vec<_> = self.pool.tree.iter().map(|member| member.age).collect();
        self.latest.learn(&pairs, &ages, MAX_WEIGHT.into(), settings)
    }

    /// The patterns that have earned a place, for the tree and for playouts. At most half the pool
    /// stays, so that there is always room for new ones.
    pub fn survivors(&self, settings: &Screening) -> [Vec<Member>; 2] {
        let mut tree: Vec<_> =
            self.tree(settings).filter(|member| member.pattern.weight != 0).collect();
        tree.sort_by_key(|member| -member.pattern.weight.abs());
        tree.truncate(settings.pool / 2);
        [tree, self.playouts_where(&|trial, member| self.latest.has_passed(trial, member.age))]
    }

    /// The tree's patterns, with their weights as they play.
    fn tree(&self, settings: &Screening) -> impl Iterator<Item = Member> {
        self.pool.tree.iter().zip(self.latest.played_weights(settings)).map(|(member, weight)| {
            Member { pattern: Pattern { weight, ..member.pattern.clone() }, age: member.age }
        })
    }

    /// The patterns for playouts, less those on trial that `keeps` refuses.
    fn playouts_where(&self, keeps: &dyn Fn(usize, &Member) -> bool) -> Vec<Member> {
        let stays = |&(place, member): &(usize, &Member)| {
            let trial = self.pool.trials.iter().position(|&trial| trial == place);
            trial.is_none_or(|trial| keeps(trial, member))
        };
        let staying = self.pool.playouts.iter().enumerate().filter(stays);
        staying.map(|(_, member)| member.clone()).collect()
    }
}
