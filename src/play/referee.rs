//! Runs games: asks for moves, checks them, keeps the clocks, and scores.

use std::time::{Duration, Instant};

use super::outside::{Engine, Fault};
use super::player::{Searcher, Turn, new_searcher};
use super::{Agent, Clock, Contestant, Effort, Forfeit, Program, Station, TimeControl};
use crate::error::Result;
use crate::games::{Board, Color, Move, Outcome, Rules};
use crate::seed::Seed;

/// A game of Go that goes on for this many moves a point is scored as it stands.
const MOVES_A_POINT: usize = 6;

/// One game.
pub struct Table {
    pub number: u64,
    seed: Seed,
    pub board: Board,
    clocks: Option<[Clock; 2]>,
    /// Once it is over: the outcome, and the result as SGF writes it.
    pub ending: Option<(Outcome, String)>,
    pub forfeit: Option<Forfeit>,
}

impl Table {
    pub fn new(number: u64, seed: Seed, board: Board, control: Option<TimeControl>) -> Self {
        let clocks = control.map(|control| [Clock::new(control); 2]);
        let mut table = Self { number, seed, board, clocks, ending: None, forfeit: None };
        table.score_if_over();
        table
    }

    fn clock(&self) -> Option<&Clock> {
        Some(&self.clocks.as_ref()?[self.board.to_move()])
    }

    /// Acts on what the side to move answered after `time`: a move, `None` to resign, or a fault.
    fn take(&mut self, answer: Result<Option<Move>, Fault>, time: Duration) {
        let color = self.board.to_move();
        let is_in_time = self.clocks.as_mut().is_none_or(|clocks| clocks[color].spend(time));
        let (how, cause) = match answer {
            Err(Fault::Other(cause)) => ('F', Some(cause)),
            _ if !is_in_time => ('T', Some("ran out of time".to_owned())),
            Err(Fault::Timeout(cause)) => ('F', Some(cause)),
            Ok(None) => ('R', None),
            Ok(Some(mv)) => match self.board.play(color, mv) {
                Ok(()) => return self.score_if_over(),
                Err(_) => ('F', Some(format!("played {mv}, which is illegal"))),
            },
        };
        self.ending = Some((Outcome::Win(!color), format!("{}+{how}", (!color).letter())));
        let player = (self.number as usize + color as usize) % 2;
        self.forfeit = cause.map(|cause| Forfeit {
            game: self.number,
            player,
            cause,
            transcript: String::new(),
            stderr: String::new(),
        });
    }

    fn score_if_over(&mut self) {
        let size = self.board.rules().size;
        let is_too_long = self.board.moves().len()
            >= MOVES_A_POINT * usize::from(size.rows()) * usize::from(size.columns());
        let outcome = self
            .board
            .outcome()
            .or_else(|| is_too_long.then(|| self.board.margin().map(Outcome::of_margin))?);
        self.ending = outcome.and_then(|outcome| Some((outcome, self.board.result_text()?)));
    }
}

/// A player in the course of a task.
pub struct Side<'a> {
    mind: Mind<'a>,
    pub effort: Effort,
}

enum Mind<'a> {
    BuiltIn(&'a Agent, Box<dyn Searcher>),
    /// With its engine, during a game.
    Outside(&'a Program, Option<Box<Engine>>),
}

/// Plays games a move at a time, so that one search serves them all. A game with a clock or an
/// outside engine is played alone.
pub fn play_in_step(
    tables: &mut [Table],
    mut sides: [&mut Side; 2],
    station: &Station,
) -> Result<()> {
    sides.iter_mut().try_for_each(|side| side.sit_down(&tables[0], station))?;
    let mut color = Color::Black;
    while !station.halt.is_raised() && tables.iter().any(|table| table.ending.is_none()) {
        let to_play: Vec<_> = (0..tables.len())
            .filter(|&i| tables[i].ending.is_none() && tables[i].board.to_move() == color)
            .collect();
        if !to_play.is_empty() {
            sides[color].play(tables, &to_play, station)?;
        }
        color = !color;
    }
    sides.iter_mut().for_each(|side| side.get_up(station));
    Ok(())
}

impl<'a> Side<'a> {
    pub fn new(player: &'a Contestant, rules: Rules) -> Self {
        let mind = match player {
            Contestant::BuiltIn(agent) => Mind::BuiltIn(agent, new_searcher(agent, rules)),
            Contestant::Outside(program) => Mind::Outside(program, None),
        };
        Self { mind, effort: Effort::default() }
    }

    fn sit_down(&mut self, table: &Table, station: &Station) -> Result<()> {
        match &mut self.mind {
            Mind::BuiltIn(_, searcher) => searcher.forget(),
            Mind::Outside(program, engine) => {
                let (rules, control) =
                    (table.board.rules(), table.clock().map(|clock| clock.control));
                *engine = Some(Box::new(station.engines.borrow_mut().ready(
                    program,
                    rules,
                    control,
                    &station.halt,
                )?));
            }
        }
        Ok(())
    }

    fn get_up(&mut self, station: &Station) {
        if let Mind::Outside(_, engine) = &mut self.mind
            && let Some(engine) = engine.take()
        {
            station.engines.borrow_mut().keep(*engine);
        }
    }

    /// Makes one move at each of the tables listed.
    fn play(&mut self, tables: &mut [Table], to_play: &[usize], station: &Station) -> Result<()> {
        let time = match &mut self.mind {
            Mind::BuiltIn(agent, searcher) => {
                search(agent, &mut **searcher, tables, to_play, station, &mut self.effort)?
            }
            Mind::Outside(_, engine) => consult(engine, &mut tables[0], &mut self.effort),
        };
        self.effort.microseconds += time.as_micros() as u64;
        Ok(())
    }
}

fn search(
    agent: &Agent,
    searcher: &mut dyn Searcher,
    tables: &mut [Table],
    to_play: &[usize],
    station: &Station,
    effort: &mut Effort,
) -> Result<Duration> {
    let on_clock = tables[0].clock().map(|clock| Agent {
        time_limit: Some(clock.allot(tables[0].board.empty_points())),
        ..agent.clone()
    });
    let turn = |&table: &usize| {
        let Table { board, seed, .. } = &tables[table];
        Turn {
            table,
            moves: board.moves(),
            color: board.to_move(),
            seed: seed.child(board.moves().len() as u64),
        }
    };
    let (turns, started) = (to_play.iter().map(turn).collect::<Vec<_>>(), Instant::now());
    let choices = searcher.choose(on_clock.as_ref().unwrap_or(agent), &turns, station)?;
    let time = started.elapsed();
    for (&table, choice) in to_play.iter().zip(choices) {
        let choice = choice.expect("a game that is not over has a legal move");
        *effort += Effort {
            searches: choice.score.is_some().into(),
            playouts: choice.playouts,
            merges: choice.merges.into(),
            microseconds: 0,
            cpu_microseconds: choice.cpu.as_micros() as u64,
        };
        tables[table].take(Ok(Some(choice.chosen).filter(|_| !choice.resigns)), time);
    }
    Ok(time)
}

/// An engine that forfeits is ended, so the next game starts a new one.
fn consult(seat: &mut Option<Box<Engine>>, table: &mut Table, effort: &mut Effort) -> Duration {
    let mut engine = seat.take().expect("an engine stays until its game ends");
    let caught_up = engine.catch_up(&table.board, table.clock());
    let started = Instant::now();
    let answer = caught_up.and_then(|()| engine.genmove(&table.board, table.clock()));
    let time = started.elapsed();
    table.take(answer, time);
    *effort += Effort {
        searches: 1,
        cpu_microseconds: engine.new_cpu_time().as_micros() as u64,
        ..Effort::default()
    };
    match &mut table.forfeit {
        Some(forfeit) => (forfeit.transcript, forfeit.stderr) = engine.post_mortem(),
        None => *seat = Some(engine),
    }
    time
}
