//! Turns games into what a model should say of their positions.
//!
//! The priors should foresee the move that was played. The value should foresee the λ-return (Sutton, 1988): a
//! mean of the model's own values of the later positions, and of the result. As in KataGo (Wu, 2019), the model
//! also learns who will own each point, since one result tells it very little.

use serde::{Deserialize, Serialize};

use crate::common::{Error, Halt, Result, Seed};
use crate::engine::games::{Color, PointSet, Position, Rules, Slot, WithGame};
use crate::engine::lanes::Simd;
use crate::engine::model::features::each_feature;
use crate::engine::model::file::Model;
use crate::engine::model::inference::Inference;
use crate::engine::model::network::Network;

const LAMBDA: f32 = 0.9;

#[derive(Clone, Serialize, Deserialize)]
pub struct StudiedGame {
    /// As [`Rules::game_text`] writes them.
    pub moves: String,
    /// The first moves, which no player chose.
    pub opening: usize,
    /// Black's, from 0 to 2, if the result is known.
    pub half_points: Option<u32>,
}

/// A position, in the cells of a layout.
#[derive(Default)]
pub struct Example {
    /// Each with its cell.
    pub features: Vec<(usize, usize)>,
    pub moves: Vec<usize>,
    /// The place among them of the one that was played.
    pub played: usize,
    pub value: Option<f32>,
    /// By cell: 1 if the mover will own it, and -1 if the other side will. Empty if that is not known.
    pub owners: Vec<f32>,
}

pub trait Examples {
    fn len(&self) -> usize;
    /// The seed chooses the symmetry.
    fn fill_in(&self, index: usize, seed: Seed, example: &mut Example);
}

struct Positions<G: Position> {
    positions: Vec<Studied<G>>,
    /// For each symmetry, the cell of each slot.
    images: Vec<Vec<usize>>,
    cells: usize,
}

struct Studied<G: Position> {
    position: G,
    played: Slot,
    value: Option<f32>,
    /// By colour.
    owned: Option<[G::Points; 2]>,
}

/// `None` if the worker is halted first.
pub fn examples(
    games: &[StudiedGame],
    rules: &Rules,
    model: &Model,
    simd: Simd,
    halt: &Halt,
) -> Result<Option<Box<dyn Examples>>> {
    struct Replay<'a>(&'a [StudiedGame], &'a Rules, Network, Simd, &'a Halt);
    impl WithGame for Replay<'_> {
        type Output = Result<Box<dyn Examples>>;

        fn call<G: Position>(self) -> Self::Output {
            let Self(games, rules, network, simd, halt) = self;
            let (mut inference, mut positions) = (Inference::<G>::new(&network), Vec::new());
            let mut value_of =
                |position: &G| inference.evaluate(&network, simd, position, G::Points::EMPTY);
            for game in games.iter().take_while(|_| !halt.is_raised()) {
                study(game, rules, &mut value_of, &mut positions)?;
            }
            let images =
                network.symmetries.iter().map(|&map| network.layout.cells_of::<G::Points>(map));
            Ok(Box::new(Positions {
                positions,
                images: images.collect(),
                cells: network.layout.cells,
            }))
        }
    }
    let examples = rules.with_game(Replay(games, rules, Network::new(model), simd, halt))?;
    Ok((!halt.is_raised()).then_some(examples))
}

fn study<G: Position>(
    game: &StudiedGame,
    rules: &Rules,
    value_of: &mut dyn FnMut(&G) -> f32,
    all: &mut Vec<Studied<G>>,
) -> Result<()> {
    let (mut position, first) = (G::new(rules), all.len());
    for (ply, (color, mv)) in rules.parse_game(&game.moves)?.into_iter().enumerate() {
        position = position.with_turn(color);
        let legal = G::Points::slot_of(mv).filter(|&slot| position.legal(color).contains(slot));
        let played = legal.ok_or_else(|| {
            Error::Failed(format!("move {} of a game to learn from is illegal", ply + 1))
        })?;
        let next = position.after(played);
        if ply >= game.opening {
            all.push(Studied { position, played, value: None, owned: None });
        }
        position = next;
    }
    let owned =
        position.outcome().map(|_| [position.owned(Color::Black), position.owned(Color::White)]);
    let mut for_black = game.half_points.map(|points| points as f32 / 2.0);
    for studied in all[first..].iter_mut().rev() {
        let is_blacks = studied.position.to_move() == Color::Black;
        let turned = |score: f32| if is_blacks { score } else { 1.0 - score };
        (studied.value, studied.owned) = (for_black.map(turned), owned);
        for_black = for_black
            .map(|later| LAMBDA * later + (1.0 - LAMBDA) * turned(value_of(&studied.position)));
    }
    Ok(())
}

impl<G: Position> Examples for Positions<G> {
    fn len(&self) -> usize {
        self.positions.len()
    }

    fn fill_in(&self, index: usize, seed: Seed, example: &mut Example) {
        let Studied { position, played, value, owned } = &self.positions[index];
        let (cells, mover) =
            (&self.images[seed.bits() as usize % self.images.len()], position.to_move());
        let (Example { features, moves, owners, played: place, .. }, mut feature) =
            (&mut *example, 0);
        features.clear();
        each_feature(position, &mut |points| {
            points.slots().for_each(|slot| features.push((feature, cells[slot.index()])));
            feature += 1;
        });
        owners.clear();
        if let Some(owned) = owned {
            owners.resize(self.cells, 0.0);
            for (color, sign) in [(mover, 1.0), (!mover, -1.0)] {
                owned[color].slots().for_each(|slot| owners[cells[slot.index()]] = sign);
            }
        }
        moves.clear();
        for slot in position.legal(mover).slots() {
            if slot == *played {
                *place = moves.len();
            }
            moves.push(cells[slot.index()]);
        }
        example.value = *value;
    }
}
