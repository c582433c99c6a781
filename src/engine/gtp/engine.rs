//! The state of a GTP session: a board, a player and the clocks.

use std::path::Path;
use std::time::{Duration, Instant};

use super::analysis_request::Analysis;
use super::arguments::refusal;
use crate::common::config::Input;
use crate::common::{Result, WorkerContext};
use crate::engine::games::{Board, Color, Move, Rules, Size};
use crate::engine::play::{Agent, Clock, MainLine, Opening, Player, TimeControl};
use crate::engine::search::mcts::{Avoid, Budget};
use crate::engine::sgf;

pub struct Engine<'a> {
    pub(super) board: Board,
    /// Set by a command whose response is still to be streamed.
    pub(super) analysis: Option<Analysis>,
    pub(super) has_told_gogui_the_size: bool,
    /// The leading moves that are handicap stones, which cannot be undone.
    handicap: usize,
    player: Player,
    /// Whether the user gave a budget a move. A clock then only caps it, and otherwise replaces it.
    has_budget: bool,
    /// From `time_settings`, if it came. `Some(None)` is no limit, whatever `time_left` says.
    time_settings: Option<Option<TimeControl>>,
    clocks: Option<[Clock; 2]>,
    /// Gives a board as SVG.
    pub(super) draw: fn(&Board) -> String,
    context: &'a WorkerContext<'a>,
}

impl<'a> Engine<'a> {
    pub fn new(
        rules: Rules,
        player: Player,
        has_budget: bool,
        draw: fn(&Board) -> String,
        context: &'a WorkerContext<'a>,
    ) -> Self {
        Self {
            board: Board::new(rules),
            analysis: None,
            has_told_gogui_the_size: false,
            handicap: 0,
            player,
            has_budget,
            time_settings: None,
            clocks: None,
            draw,
            context,
        }
    }

    /// Begins a new game.
    pub(super) fn start(&mut self, size: Size) -> Result<()> {
        let rules = self.rules_at(size)?;
        self.check_change(rules)
            .map_err(|cause| refusal(&format!("unacceptable size: {cause}")))?;
        self.set_board(Board::new(rules));
        self.reset_clocks();
        Ok(())
    }

    fn rules_at(&self, size: Size) -> Result<Rules> {
        let rules = self.board.rules();
        if (rules.hollow && size != rules.size) || (Rules { size, ..rules }).check_size().is_err() {
            Err(refusal("unacceptable size"))
        } else {
            Ok(Rules { size, ..rules })
        }
    }

    pub(super) fn check_fit(&self) -> Result<()> {
        self.player.agent.check_fit(self.board.rules())
    }

    /// Refuses to leave rules that the agent fits for some that it does not. From others it may go
    /// anywhere, since a size and a komi come one at a time.
    fn check_change(&self, rules: Rules) -> Result<()> {
        if self.check_fit().is_ok() { self.player.agent.check_fit(rules) } else { Ok(()) }
    }

    fn set_board(&mut self, board: Board) {
        (self.board, self.handicap) = (board, 0);
        self.player.forget();
    }

    pub(super) fn set_komi(&mut self, komi: f64) -> Result<()> {
        let rules = Rules { komi, ..self.board.rules() };
        self.check_change(rules)?;
        self.board = Opening::of(&self.board).board(rules)?;
        Ok(())
    }

    pub(super) fn load(&mut self, path: &Path, moves: usize) -> Result<()> {
        let record = sgf::read(&Input::read(path)?)?.remove(0);
        let rules = self.rules_at(record.size)?;
        let rules = Rules { komi: record.komi_in_points().unwrap_or(rules.komi), ..rules };
        self.check_change(rules)?;
        let board = record.board(rules, moves);
        self.set_board(board.map_err(|cause| refusal(&format!("{}: {cause}", path.display())))?);
        self.handicap = record.plays(0).len();
        Ok(())
    }

    pub(super) fn undo(&mut self) -> Result<()> {
        let can_undo = self.board.moves().len() > self.handicap;
        let undone = can_undo.then(|| self.board.undo()).flatten();
        undone.map(|(color, _)| self.board.give_turn(color)).ok_or_else(|| refusal("cannot undo"))
    }

    pub(super) fn set_handicap(&mut self, stones: &[Move]) -> Result<()> {
        if !self.board.moves().is_empty() {
            return Err(refusal("board not empty"));
        }
        let moves: Vec<_> = stones.iter().map(|&stone| (Color::Black, stone)).collect();
        let board = Board::replay(self.board.rules(), &moves)
            .ok()
            .filter(|_| stones.len() > 1 && !stones.contains(&Move::Pass));
        self.board = board.ok_or_else(|| refusal("bad vertex list"))?;
        self.handicap = stones.len();
        Ok(())
    }

    /// The star points, then the moves of short searches. As the protocol allows, it may place fewer.
    pub(super) fn place_free_handicap(&mut self, count: usize) -> Result<Vec<Move>> {
        let rules = self.board.rules();
        if !self.board.moves().is_empty() {
            return Err(refusal("board not empty"));
        }
        if !(2..self.board.empty_points()).contains(&count) {
            return Err(refusal("invalid number of stones"));
        }
        self.check_fit()?;
        let handicap = (2..=count.min(9))
            .rev()
            .find(|&count| rules.handicap_stones(count).is_some())
            .unwrap_or(0);
        self.board = Board::replay(rules, &Rules { handicap, ..rules }.handicap_opening())?;
        let agent =
            Agent { book: None, ..self.player.agent.clone() }.with_budget(Budget::Playouts(200));
        while self.board.moves().len() < count {
            let choice = self.player.choose_as(&agent, self.context, &self.board, Color::Black)?;
            let mut moves = self.player.lines(choice).into_iter().map(|line| line.moves[0]);
            let Some(stone) = moves.find(|&mv| mv != Move::Pass) else { break };
            self.board.play(Color::Black, stone)?;
        }
        self.handicap = self.board.moves().len();
        Ok(self.board.stones(Color::Black))
    }

    pub(super) fn set_time_control(&mut self, control: Option<TimeControl>) {
        self.time_settings = Some(control);
        self.reset_clocks();
    }

    fn reset_clocks(&mut self) {
        self.clocks = self.time_settings.flatten().map(|control| [Clock::new(control); 2]);
    }

    pub(super) fn set_time_left(&mut self, color: Color, left: Duration, stones_left: u32) {
        if self.time_settings == Some(None) {
            return;
        }
        let clock =
            Clock { control: TimeControl::default(), left, stones_left, overrun: Duration::ZERO };
        let clocks = self.clocks.get_or_insert([clock; 2]);
        clocks[color] = Clock { control: clocks[color].control, ..clock };
    }

    /// Plays a move. Returns it as GTP words it, and the lines that the search saw.
    pub(super) fn genmove(
        &mut self,
        color: Color,
        avoid: &[Avoid],
    ) -> Result<(String, Vec<MainLine>)> {
        let (started, agent) =
            (Instant::now(), Agent { avoid: avoid.to_vec(), ..self.player.agent.clone() });
        let agent = match self.clocks.map(|clocks| clocks[color].allot(self.board.empty_points())) {
            Some(time) if !self.has_budget => agent.with_budget(Budget::Time(time)),
            time_limit => Agent { time_limit, ..agent },
        };
        let choice = self.player.choose_as(&agent, self.context, &self.board, color)?;
        let answer = match choice.filter(|choice| !choice.resigns) {
            Some(choice) => self
                .board
                .play(color, choice.chosen)
                .map(|()| self.board.rules().move_text(choice.chosen))?,
            None => "resign".into(),
        };
        if let Some(clocks) = &mut self.clocks {
            clocks[color].spend(started.elapsed());
        }
        Ok((answer, self.player.lines(choice)))
    }

    pub(super) fn analyse(
        &mut self,
        color: Color,
        time: Duration,
        avoid: &[Avoid],
    ) -> Result<Vec<MainLine>> {
        self.player.analyse(self.context, &self.board, color, Budget::Time(time), avoid)
    }

    pub(super) fn study(&mut self) -> Result<Vec<MainLine>> {
        self.player.study(self.context, &self.board)
    }
}

/// An `Error::Input` is a failure response, and any other error ends the session.
pub type Command = fn(&mut Engine, &[&str]) -> Result<String>;
