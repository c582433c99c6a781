//! The tasks of a kind that plays games, and has one other sort of work.

use rand::seq::IndexedRandom;
use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::json;
use serde_json::value::RawValue;

use super::task::{Task, simulate_games};
use crate::common::{Checkpoint, Parcel, Result, Seed, WorkerContext};
use crate::engine::play::{Games, Played, Searched, Searches};
use crate::runner::{Simulate, Simulated, TaskId};

/// Work that is no game.
pub trait OtherTask: Serialize + DeserializeOwned {
    /// Serialises as a JSON object that has no field `effort`.
    type Output: Serialize + DeserializeOwned;

    fn id(&self) -> TaskId;
    /// As for [`Task`].
    fn perform(
        &self,
        context: &WorkerContext,
        checkpoint: &mut Checkpoint,
    ) -> Result<Option<Self::Output>>;
    fn simulate(&self) -> Result<Simulated>;

    /// The games that go with it.
    fn simulate_games(games: &Games) -> Result<Simulated> {
        Ok(simulate_games(games))
    }

    /// As for [`Task`].
    fn slots(&self) -> usize {
        1
    }
}

#[derive(Serialize, Deserialize)]
pub enum GamesOr<T> {
    Games(Box<Games>),
    Other(Box<T>),
}

#[derive(Serialize)]
#[serde(untagged)]
#[expect(clippy::large_enum_variant, reason = "nearly all are games, and none is kept")]
pub enum PlayedOr<T> {
    Played(Played),
    Other(T),
}

impl<T> From<Games> for GamesOr<T> {
    fn from(games: Games) -> Self {
        Self::Games(games.into())
    }
}

/// An untagged enum would be far slower on a log of millions of games, and would not say what is wrong with a line.
impl<'de, T: DeserializeOwned> Deserialize<'de> for PlayedOr<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let raw = Box::<RawValue>::deserialize(deserializer)?;
        let output = match serde_json::from_str(raw.get()) {
            Err(_) if !raw.get().contains("\"effort\"") => {
                serde_json::from_str(raw.get()).map(Self::Other)
            }
            played => played.map(Self::Played),
        };
        output.map_err(D::Error::custom)
    }
}

impl<T: OtherTask> Task for GamesOr<T> {
    type Output = PlayedOr<T::Output>;

    const SIMULATE: Option<Simulate> = Some(|task| match task.unpack()? {
        Self::Games(games) => T::simulate_games(&games),
        Self::Other(other) => other.simulate(),
    });

    fn id(&self) -> TaskId {
        match self {
            Self::Games(games) => games.id(),
            Self::Other(other) => other.id(),
        }
    }

    fn perform(
        &self,
        context: &WorkerContext,
        checkpoint: &mut Checkpoint,
    ) -> Result<Option<Self::Output>> {
        Ok(match self {
            Self::Games(games) => games.play(context, checkpoint)?.map(PlayedOr::Played),
            Self::Other(other) => other.perform(context, checkpoint)?.map(PlayedOr::Other),
        })
    }

    fn pack_games(games: &Games) -> Result<Parcel> {
        Parcel::pack(&Self::from(games.clone()))
    }

    fn follow(context: &WorkerContext) -> Result<()> {
        Games::follow(context)
    }

    fn games(&self) -> u64 {
        if let Self::Games(games) = self { games.games() } else { 0 }
    }

    fn slots(&self) -> usize {
        if let Self::Other(other) = self { other.slots() } else { 1 }
    }

    fn played(output: &Self::Output) -> Option<&Played> {
        if let PlayedOr::Played(played) = output { Some(played) } else { None }
    }
}

impl OtherTask for Searches {
    type Output = Searched;

    fn id(&self) -> TaskId {
        TaskId(self.series.clone(), self.first)
    }

    fn perform(
        &self,
        context: &WorkerContext,
        checkpoint: &mut Checkpoint,
    ) -> Result<Option<Searched>> {
        self.search(context, checkpoint)
    }

    /// Each search chooses one of a few moves at random.
    fn simulate(&self) -> Result<Simulated> {
        let mut rng = Seed::new(self.first).named(&self.series).rng();
        let mut searched =
            Searched { series: self.series.clone(), first: self.first, ..Searched::default() };
        for question in &self.questions {
            let board = question.position.board(self.rules)?;
            let moves = board.legal_moves(board.to_move());
            let chosen = moves[..moves.len().min(8)].choose(&mut rng);
            searched.chosen.extend(chosen.map(|&mv| (self.rules.move_text(mv), None)));
        }
        let factors: f64 = self.questions.iter().map(|question| f64::from(question.factor)).sum();
        let seconds = factors * self.agent.seconds_a_move(self.rules);
        Ok(Simulated {
            cost: Some(0.0),
            seconds,
            output: json!(searched).to_string(),
            ..Simulated::default()
        })
    }
}
