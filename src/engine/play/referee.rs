//! Asks players for their moves, and times them.

use std::time::Duration;

use super::agent::Agent;
use super::contestant::Contestant;
use super::live_game::LiveGame;
use super::results::Effort;
use super::searcher::{Searcher, new_searcher};
use super::turn::{account_for, ask_for_move};
use crate::common::{Result, WorkerContext};
use crate::engine::games::{Board, Color, Move, Rules};
use crate::engine::play::outside::{Engine, Engines, NewGame, Program};
use crate::engine::search::cpu_time_with_helpers;
use crate::engine::search::mcts::Budget;
use crate::engine::search::minimax::{Bitboard, Minimax};
use crate::engine::stopwatch::Stopwatch;

/// A player in the course of a task.
pub struct Side<'a> {
    backend: Backend<'a>,
    stride: Option<usize>,
    pub effort: Effort,
}

enum Backend<'a> {
    BuiltIn(&'a Agent, Box<dyn Searcher>),
    /// With its engine, during a game.
    Outside(&'a Program, Option<Box<Engine>>),
    Minimax(Minimax),
}

/// Plays games a move at a time, so that one search serves them all. A game with a clock, or a
/// player that is no agent, is played alone.
/// `go_on` is asked after each move, with the effort of Black's player and of White's. One side may play both.
pub fn play_in_step(
    games: &mut [LiveGame],
    sides: &mut [&mut Side],
    context: &WorkerContext,
    mut go_on: impl FnMut(&[LiveGame], [Effort; 2]) -> bool,
) -> Result<()> {
    let is_unfinished = |games: &[LiveGame]| games.iter().any(|game| game.ending.is_none());
    if !is_unfinished(games) {
        return Ok(());
    }
    sides.iter_mut().try_for_each(|side| side.begin_game(&games[0], context))?;
    for color in [Color::Black, Color::White].into_iter().cycle() {
        let side = color as usize % sides.len();
        let mut to_play: Vec<_> = (0..games.len())
            .filter(|&i| games[i].ending.is_none() && games[i].board.to_move() == color)
            .collect();
        to_play.retain(|&i| !games[i].skip_search(sides[side].stride));
        if !to_play.is_empty() {
            sides[side].play(games, &to_play, context)?;
            // Built-in agents pass only with every stone counted as alive.
            let has_an_engine =
                sides.iter().any(|side| matches!(side.backend, Backend::Outside(..)));
            if has_an_engine && games[0].is_to_be_counted() {
                let lists = [0, 1].map(|side| sides[side].dead_stones(&games[0].board));
                games[0].count(&lists);
            }
        }
        // A halt cuts a search short, so its move must not be saved.
        let effort = [0, 1].map(|side| sides.get(side).map(|side| side.effort).unwrap_or_default());
        if context.halt.is_raised() || !go_on(games, effort) || !is_unfinished(games) {
            break;
        }
    }
    sides.iter_mut().for_each(|side| side.end_game(context));
    Ok(())
}

impl<'a> Side<'a> {
    pub fn new(player: &'a Contestant, rules: Rules, effort: Effort) -> Self {
        let backend = match player {
            Contestant::BuiltIn(agent) => Backend::BuiltIn(agent, new_searcher(agent, rules)),
            Contestant::Outside(program) => Backend::Outside(program, None),
            Contestant::Minimax(minimax) => Backend::Minimax(*minimax),
        };
        Self { backend, stride: player.stride(rules.size), effort }
    }

    fn begin_game(&mut self, game: &LiveGame, context: &WorkerContext) -> Result<()> {
        match &mut self.backend {
            Backend::BuiltIn(_, searcher) => searcher.forget(),
            Backend::Minimax(_) => {}
            Backend::Outside(program, engine) => {
                let (rules, control) =
                    (game.board.rules(), game.clock().map(|clock| clock.control));
                let game = NewGame::on(rules.size, rules.komi_if_counted()).timed(control);
                *engine = Some(Box::new(context.kept::<Engines>().ready(
                    program,
                    &game,
                    &context.halt,
                )?));
            }
        }
        Ok(())
    }

    fn end_game(&mut self, context: &WorkerContext) {
        if let Backend::Outside(_, engine) = &mut self.backend
            && let Some(mut engine) = engine.take()
        {
            account_for(&mut engine, &mut self.effort);
            context.kept::<Engines>().keep(*engine);
        }
    }

    /// An engine that fails now has not lost, but is started again.
    fn dead_stones(&mut self, board: &Board) -> Option<Vec<Move>> {
        let Backend::Outside(_, engine) = &mut self.backend else { return None };
        engine.as_mut()?.dead_stones(board).inspect_err(|_| *engine = None).ok()?
    }

    /// Makes one move at each of the games listed.
    fn play(
        &mut self,
        games: &mut [LiveGame],
        to_play: &[usize],
        context: &WorkerContext,
    ) -> Result<()> {
        let time = match &mut self.backend {
            Backend::BuiltIn(agent, searcher) => {
                search(agent, &mut **searcher, games, to_play, context, &mut self.effort)?
            }
            Backend::Outside(_, engine) => {
                consult(engine, &mut games[0], &mut self.effort);
                return Ok(());
            }
            Backend::Minimax(minimax) => {
                look_ahead(minimax, &mut games[0], context, &mut self.effort)
            }
        };
        self.effort.microseconds += time.as_micros() as u64;
        Ok(())
    }
}

/// Returns the time of the searches that count as effort.
fn search(
    agent: &Agent,
    searcher: &mut dyn Searcher,
    games: &mut [LiveGame],
    to_play: &[usize],
    context: &WorkerContext,
    effort: &mut Effort,
) -> Result<Duration> {
    let on_clock = games[0].clock().map(|clock| Agent {
        time_limit: Some(clock.allot(games[0].board.empty_points())),
        ..agent.clone()
    });
    let first = &games[to_play[0]];
    let fewer = first.notes.as_ref().and_then(|notes| notes.fewer_playouts(first.seed_of_move()));
    let fewer = fewer.filter(|&fewer| agent.explores && Some(fewer) < agent.playouts());
    let hurried = fewer.map(|fewer| agent.clone().with_budget(Budget::Playouts(fewer)));
    let turns: Vec<_> = to_play.iter().map(|&place| games[place].turn(place, agent)).collect();
    let started = Stopwatch::start();
    let choices =
        searcher.choose(on_clock.or(hurried).as_ref().unwrap_or(agent), &turns, context)?;
    let time = started.elapsed();
    let (mut all_playouts, counted_before) = (0, effort.playouts);
    for (&place, choice) in to_play.iter().zip(choices) {
        let choice = choice.expect("a game that is not over has a legal move");
        all_playouts += choice.playouts;
        if let Some(saved) = games[place].saved_move() {
            games[place].take(Ok(Some(saved)), time);
            continue;
        }
        effort.cpu_microseconds += choice.cpu.as_micros() as u64;
        if choice.score.is_some() && !choice.is_proven {
            let (playouts, merges) = (choice.playouts, choice.merges.into());
            *effort += Effort { searches: 1, playouts, merges, ..Effort::default() };
        }
        let seed = games[place].seed_of_move();
        if let Some(notes) = &mut games[place].notes {
            let is_full = agent.explores && fewer.is_none() && choice.score.is_some();
            notes.add(is_full.then(|| searcher.target(place)), seed);
        }
        games[place].take(Ok(Some(choice.chosen).filter(|_| !choice.resigns)), time);
    }
    Ok(time.mul_f64((effort.playouts - counted_before) as f64 / all_playouts.max(1) as f64))
}

/// Among equally good moves, the game's seed chooses.
fn look_ahead(
    minimax: &Minimax,
    game: &mut LiveGame,
    context: &WorkerContext,
    effort: &mut Effort,
) -> Duration {
    let (started, cpu_before) = (Stopwatch::start(), cpu_time_with_helpers());
    let searched = minimax.search(Bitboard::of(&game.board), &context.halt).unwrap_or_default();
    let rank = |&(place, (_, score)): &(u64, (Move, i32))| {
        (score, game.seed_of_move().child(place).bits())
    };
    let time = started.elapsed();
    if let Some((_, (best, _))) = (0..).zip(searched.moves).max_by_key(rank) {
        game.take(Ok(Some(best)), time);
    }
    let cpu_microseconds = (cpu_time_with_helpers() - cpu_before).as_micros() as u64;
    *effort += Effort { searches: 1, cpu_microseconds, ..Effort::default() };
    time
}

/// An engine that forfeits is ended, so the next game starts a new one.
fn consult(seat: &mut Option<Box<Engine>>, game: &mut LiveGame, effort: &mut Effort) {
    let mut engine = seat.take().expect("an engine stays until its game ends");
    let (board, clock) = (&game.board, game.clock());
    let share = clock.map(|clock| clock.allot(board.empty_points()));
    let (answer, time) = match engine.catch_up(board, clock) {
        Ok(()) => ask_for_move(
            &mut engine,
            (board.to_move(), clock),
            share,
            &|word| board.parse_move(word).ok(),
            effort,
        ),
        Err(fault) => (Err(fault), Duration::ZERO),
    };
    game.take(answer, time);
    match &mut game.forfeit {
        Some(forfeit) => {
            account_for(&mut engine, effort);
            (forfeit.transcript, forfeit.stderr) = engine.post_mortem();
        }
        None => *seat = Some(engine),
    }
}
