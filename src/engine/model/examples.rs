//! Turns games into what a model should say of their positions.
//!
//! The priors should foresee the policy that the search found, or with none the move that was played. The value
//! should foresee the λ-return (Sutton, 1988): a mean of the searches' scores from there on, and of the result. As in
//! KataGo (Wu, 2019), the model also learns who will own each point, since one result tells it very little.

use serde::{Deserialize, Serialize};

use super::features::{count_features, each_feature, point_of, push_planes};
use super::layout::Layout;
use super::targets::{Target, Targets};
use crate::common::{Error, Result, Seed};
use crate::engine::games::{Color, PointSet, Position, Rules, Symmetry, WithGame};

const LAMBDA: f32 = 0.9;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct StudiedGame {
    /// As [`Rules::game_text`] writes them.
    pub moves: String,
    /// The first moves, which no player chose.
    pub opening: usize,
    /// Black's, from 0 to 2, if the result is known.
    pub half_points: Option<u32>,
    /// For its last moves. If it has any, only the moves that have a score are learned from.
    pub targets: Targets,
}

/// A position, in the cells of a layout.
#[derive(Default)]
pub struct Example {
    /// By feature, the cells that have it.
    pub features: Vec<Vec<usize>>,
    pub moves: Vec<usize>,
    /// The probability of each of those. Empty if all are proven to lose.
    pub policy: Vec<f32>,
    pub value: Option<f32>,
    /// By cell: 1 if the mover will own it, and -1 if the other side will. Empty if that is not known.
    pub owners: Vec<f32>,
}

/// The same as arrays for another learner, with a row for each position.
#[derive(Default)]
pub struct Samples {
    pub features: Vec<f32>,
    pub policy: Vec<f32>,
    /// From -1 to 1.
    pub value: Vec<f32>,
}

pub trait Examples: Sync {
    fn len(&self) -> usize;
    /// The seed chooses the symmetry.
    fn fill_in(&self, index: usize, seed: Seed, example: &mut Example);
    /// Adds those whose value is known.
    fn add_to(&self, samples: &mut Samples);
}

struct Positions<G: Position> {
    rules: Rules,
    features: usize,
    positions: Vec<Studied<G>>,
    /// For each symmetry, the cell of each slot.
    images: Vec<Vec<usize>>,
    cells: usize,
}

struct Studied<G: Position> {
    position: G,
    /// As a [`Target`] has it.
    policy: Vec<(usize, f32)>,
    value: Option<f32>,
    /// By colour.
    owned: Option<[G::Points; 2]>,
}

impl Samples {
    pub fn add(&mut self, game: StudiedGame, rules: &Rules) -> Result<()> {
        examples(&[game], rules, &[]).map(|examples| examples.add_to(self))
    }
}

pub fn examples(
    games: &[StudiedGame],
    rules: &Rules,
    symmetries: &[Symmetry],
) -> Result<Box<dyn Examples>> {
    struct Replay<'a>(&'a [StudiedGame], Rules, &'a [Symmetry]);
    impl WithGame for Replay<'_> {
        type Output = Result<Box<dyn Examples>>;

        fn call<G: Position>(self) -> Self::Output {
            let (Self(games, rules, symmetries), mut positions) = (self, Vec::new());
            games.iter().try_for_each(|game| study::<G>(game, &rules, &mut positions))?;
            let (layout, features) = (Layout::new(rules.size), count_features(rules.game));
            let images = symmetries.iter().map(|&map| layout.cells_of::<G::Points>(map)).collect();
            Ok(Box::new(Positions { rules, features, positions, images, cells: layout.cells }))
        }
    }
    rules.with_game(Replay(games, *rules, symmetries))
}

fn study<G: Position>(game: &StudiedGame, rules: &Rules, all: &mut Vec<Studied<G>>) -> Result<()> {
    let (mut position, mut chosen) = (G::new(rules), Vec::new());
    for (ply, (color, mv)) in rules.parse_game(&game.moves)?.into_iter().enumerate() {
        position = position.with_turn(color);
        let legal = G::Points::slot_of(mv).filter(|&slot| position.legal(color).contains(slot));
        let played = legal.ok_or_else(|| {
            Error::Failed(format!("move {} of a game to learn from is illegal", ply + 1))
        })?;
        let next = position.after(played);
        chosen.extend((ply >= game.opening).then_some((position, played)));
        position = next;
    }
    let owned =
        position.outcome().map(|_| [position.owned(Color::Black), position.owned(Color::White)]);
    let (mut targets, first) = (Vec::from_iter(game.targets.iter()), all.len());
    let mut for_black = game.half_points.map(|points| points as f32 / 2.0);
    for (position, played) in chosen.into_iter().rev() {
        let is_blacks = position.to_move() == Color::Black;
        let turned = |score: f32| if is_blacks { score } else { 1.0 - score };
        let policy = match targets.pop() {
            Some(Target { score: Some(score), policy }) => {
                let (score, is_proven) = (turned(score), score == 0.0 || score == 1.0);
                let later = for_black.filter(|_| !is_proven).unwrap_or(score);
                for_black = Some(score + LAMBDA * (later - score));
                policy
            }
            _ if game.targets.is_empty() => vec![(point_of::<G::Points>(played, rules.size), 1.0)],
            _ => continue,
        };
        all.push(Studied { position, policy, value: for_black.map(turned), owned });
    }
    all[first..].reverse();
    Ok(())
}

impl<G: Position> Positions<G> {
    /// Calls `take` with the slot, the point and the probability of each legal move.
    fn each_share(
        &self,
        Studied { position, policy, .. }: &Studied<G>,
        mut take: impl FnMut(usize, usize, f32),
    ) {
        position.legal(position.to_move()).each(|slot| {
            let point = point_of::<G::Points>(slot, self.rules.size);
            let own = policy.iter().find(|(other, _)| *other == point);
            take(slot.index(), point, own.map_or(0.0, |&(_, share)| share));
        });
    }
}

impl<G: Position> Examples for Positions<G> {
    fn len(&self) -> usize {
        self.positions.len()
    }

    fn fill_in(&self, index: usize, seed: Seed, example: &mut Example) {
        let studied @ Studied { position, owned, .. } = &self.positions[index];
        let Example { features, moves, policy, value, owners } = example;
        let (cells, mover) =
            (&self.images[seed.bits() as usize % self.images.len()], position.to_move());
        features.resize_with(self.features, Vec::new);
        each_feature(position, self.features, &mut |feature, points| {
            features[feature].clear();
            points.each(|slot| features[feature].push(cells[slot.index()]));
        });
        owners.clear();
        if let Some(owned) = owned {
            owners.resize(self.cells, 0.0);
            for (color, sign) in [(mover, 1.0), (!mover, -1.0)] {
                owned[color].each(|slot| owners[cells[slot.index()]] = sign);
            }
        }
        moves.clear();
        policy.clear();
        if !studied.policy.is_empty() {
            self.each_share(studied, |slot, _, share| {
                moves.push(cells[slot]);
                policy.push(share);
            });
        }
        *value = studied.value;
    }

    fn add_to(&self, Samples { features, policy, value }: &mut Samples) {
        for studied @ Studied { position, .. } in &self.positions {
            let Some(score) = studied.value else { continue };
            push_planes(position, self.features, self.rules.size, features);
            value.push(2.0 * score - 1.0);
            let (start, even) =
                (policy.len(), 1.0 / position.legal(position.to_move()).len() as f32);
            policy.resize(start + self.rules.size.points() + 1, 0.0);
            self.each_share(studied, |_, point, share| {
                policy[start + point] = if studied.policy.is_empty() { even } else { share };
            });
        }
    }
}
