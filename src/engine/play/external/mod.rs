//! Games between outside engines, under a referee that is another program. A move is a word that only they understand.

mod referee;

use referee::Referee;
use serde::{Deserialize, Serialize};

use super::clock::{Clock, TimeControl};
use super::outside::{Engine, Engines, Program};
use super::results::{Effort, Forfeit, Played};
use super::ruleset::ExternalGame;
use super::turn::{Loss, account_for, ask_for_move};
use crate::common::{Checkpoint, Result, Seed, WorkerContext};
use crate::engine::games::Color;

/// For the share of the clock that a first move may cost, and for the progress of a trial.
const USUAL_MOVES: usize = 100;

/// Consecutive games of a series. The first player has Black in the even ones.
pub struct ExternalGames<'a> {
    pub game: &'a ExternalGame,
    pub players: [&'a Program; 2],
    pub random_moves: usize,
    pub time_control: Option<TimeControl>,
    /// One for each game, for its random moves.
    pub seeds: Vec<Seed>,
}

/// The games that are over, and the one under way.
#[derive(Serialize, Deserialize)]
struct Saved {
    played: Played,
    moves: Vec<(Color, String)>,
    clocks: Option<[Clock; 2]>,
}

impl ExternalGames<'_> {
    /// Fills in `played`. Returns `None` if the worker is halted first, or the task is cancelled.
    pub fn play(
        &self,
        played: Played,
        context: &WorkerContext,
        checkpoint: &mut Checkpoint,
    ) -> Result<Option<Played>> {
        let clocks = self.time_control.map(|control| [Clock::new(control); 2]);
        let mut saved = checkpoint.earlier().unwrap_or(Saved { played, moves: Vec::new(), clocks });
        while saved.played.results.len() < self.seeds.len() {
            let ended = self.play_one(&mut saved, context, checkpoint);
            // A halt cuts short the wait for an answer, which is then nobody's fault.
            let Some((ending, forfeit)) = (if context.halt.is_raised() { None } else { ended? })
            else {
                return Ok(None);
            };
            let moves = saved.moves.drain(..).map(|(color, mv)| format!("{} {mv}", color.letter()));
            saved.played.push(ending, Some(Vec::from_iter(moves).join(" ")));
            saved.played.forfeits.extend(forfeit);
            saved.clocks = clocks;
            checkpoint.share_done = saved.played.results.len() as f64 / self.seeds.len() as f64;
        }
        Ok(Some(saved.played))
    }

    fn play_one(
        &self,
        saved: &mut Saved,
        context: &WorkerContext,
        checkpoint: &mut Checkpoint,
    ) -> Result<Option<(String, Option<Forfeit>)>> {
        let done = saved.played.results.len();
        let number = saved.played.first + done as u64;
        let player = |color: Color| (number as usize + color as usize) % 2;
        let (mut referee, new_game) = Referee::ready(self.game, context)?;
        let new_game = new_game.timed(self.time_control);
        let ready = |side: usize| {
            context.kept::<Engines>().ready(self.players[side], &new_game, &context.halt)
        };
        let mut engines = [ready(0)?, ready(1)?];
        if saved.moves.is_empty() {
            saved.moves = referee.random_opening(self.random_moves, self.seeds[done])?;
        } else {
            referee.replay(&saved.moves)?;
        }
        let (ending, mut forfeit) = loop {
            let legal = referee.legal_moves()?;
            if let Some(ending) = referee.ending(&saved.moves, &legal)? {
                break (ending, None);
            }
            let color = referee.side_to_move()?;
            let (engine, effort) =
                (&mut engines[player(color)], &mut saved.played.effort[player(color)]);
            let clock = saved.clocks.as_mut().map(|clocks| &mut clocks[color]);
            match engines_move(engine, &saved.moves, (color, clock), &legal, effort) {
                Ok(mv) => referee.play(color, &mv).map(|()| saved.moves.push((color, mv)))?,
                Err(loss) => break loss.of(color, number),
            }
            let share = (saved.moves.len() as f64 / USUAL_MOVES as f64).min(1.0);
            checkpoint.share_done = (done as f64 + share) / self.seeds.len() as f64;
            checkpoint.offer(|| &*saved);
            if context.halt.is_raised() || checkpoint.is_cancelled() {
                return Ok(None);
            }
        };
        for (side, mut engine) in engines.into_iter().enumerate() {
            account_for(&mut engine, &mut saved.played.effort[side]);
            match forfeit.as_mut().filter(|forfeit| forfeit.player == side) {
                Some(forfeit) => (forfeit.transcript, forfeit.stderr) = engine.post_mortem(),
                None => context.kept::<Engines>().keep(engine),
            }
        }
        referee.keep(context);
        Ok(Some((ending, forfeit)))
    }
}

/// As the referee spells it.
fn engines_move(
    engine: &mut Engine,
    moves: &[(Color, String)],
    (color, clock): (Color, Option<&mut Clock>),
    legal: &str,
    effort: &mut Effort,
) -> Result<String, Loss> {
    let shown = clock.as_deref();
    let share = shown.map(|clock| clock.allot(USUAL_MOVES));
    let parse = |word: &str| Some(word.to_owned()).filter(|word| !word.is_empty());
    let (answer, time) = match engine.tell(&moves[engine.moves_known()..], color, shown) {
        Ok(()) => ask_for_move(engine, (color, shown), share, &parse, effort),
        Err(fault) => (Err(fault), Default::default()),
    };
    let word = Loss::unless_moved(answer, clock, time)?;
    let listed = || legal.split_ascii_whitespace();
    let listed = listed()
        .find(|mv| *mv == word)
        .or_else(|| listed().find(|mv| mv.eq_ignore_ascii_case(&word)));
    listed.map(String::from).ok_or_else(|| Loss::illegal(&word))
}
