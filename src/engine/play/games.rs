//! Numbered games between two players, and their results.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::agent::Agent;
use super::clock::TimeControl;
use super::contestant::Contestant;
use super::external::ExternalGames;
use super::live_game::{LiveGame, SavedGame};
use super::opening::Opening;
use super::referee::{Side, play_in_step};
use super::results::{Effort, Played};
use super::ruleset::Ruleset;
use super::self_play::Notes;
use crate::common::{Checkpoint, Error, Result, Seed, WorkerContext};
use crate::engine::games::Rules;
use crate::engine::model::StudiedGame;

/// Some games of a series between two players. The first has Black in the even games.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Games {
    /// With the job's seed and a game's number, its name fixes the game.
    pub series: String,
    pub numbers: Range<u64>,
    pub job_seed: u64,
    /// Whether games 2n and 2n + 1 have the same seed, so that much of their luck cancels.
    pub paired: bool,
    /// Takes the place of the series' name in the seeds, so that several series can have the same luck.
    pub seeds_of: Option<String>,
    pub rules: Ruleset,
    pub players: [Contestant; 2],
    /// One for each pair of these games, or none.
    pub openings: Vec<Opening>,
    /// Random moves that follow the opening, drawn by the game's seed.
    pub random_moves: usize,
    /// Whether `openings` have random moves of their own.
    pub has_random_openings: bool,
    pub time_control: Option<TimeControl>,
    /// Games with a lower number have their moves stored.
    pub store_below: u64,
}

/// Consecutive games of a series, with the names of their players.
#[derive(Clone)]
pub struct GameRange {
    pub games: Games,
    pub names: [String; 2],
}

/// [`Games`] under way.
#[derive(Default, Serialize, Deserialize)]
struct Saved {
    games: Vec<SavedGame>,
    effort: [Effort; 2],
}

impl Games {
    /// Pairs of games from the empty board, with no clock, all stored.
    pub fn new(
        series: String,
        numbers: Range<u64>,
        job_seed: u64,
        rules: impl Into<Ruleset>,
        players: [Contestant; 2],
    ) -> Self {
        Self {
            series,
            numbers,
            job_seed,
            paired: true,
            seeds_of: None,
            rules: rules.into(),
            players,
            openings: Vec::new(),
            random_moves: 0,
            has_random_openings: false,
            time_control: None,
            store_below: u64::MAX,
        }
    }

    /// Some of these games. With openings, they must be among `self.numbers`.
    pub fn part(&self, numbers: Range<u64>) -> Self {
        let pairs = (numbers.start / 2).saturating_sub(self.numbers.start / 2)
            ..numbers.end.div_ceil(2).saturating_sub(self.numbers.start / 2);
        let openings = self
            .openings
            .get(pairs.start as usize..pairs.end as usize)
            .unwrap_or_default()
            .to_vec();
        Self {
            series: self.series.clone(),
            numbers,
            seeds_of: self.seeds_of.clone(),
            rules: self.rules.clone(),
            players: self.players.clone(),
            openings,
            ..*self
        }
    }

    /// Whether a game's number fixes its moves.
    pub fn is_reproducible(&self) -> bool {
        self.time_control.is_none() && self.players.iter().all(Contestant::is_reproducible)
    }

    /// The number of games that keeps the lanes full for both players and both colours.
    pub fn natural_count(&self) -> u64 {
        if self.time_control.is_some() {
            2
        } else {
            Self::natural_count_for(self.players.each_ref())
        }
    }

    /// The same, where there is no clock.
    pub fn natural_count_for(players: [&Contestant; 2]) -> u64 {
        let at_once = |player: &Contestant| match player {
            Contestant::BuiltIn(agent) if agent.is_reproducible() => agent.games_at_once(),
            _ => 1,
        };
        2 * at_once(players[0]).min(at_once(players[1])) as u64
    }

    /// Returns `None` if the worker is halted first, or the task is cancelled.
    pub fn play(
        &self,
        context: &WorkerContext,
        checkpoint: &mut Checkpoint,
    ) -> Result<Option<Played>> {
        let mut played = match (&self.rules, &self.players) {
            (&Ruleset::Board(rules), _) => self.play_on_boards(rules, context, checkpoint),
            (
                Ruleset::External(game),
                [Contestant::Outside(first), Contestant::Outside(second)],
            ) => {
                let seeds = self.numbers.clone().map(|number| self.seed_of(number)).collect();
                let Self { random_moves, time_control, .. } = *self;
                let games = ExternalGames {
                    game,
                    players: [first, second],
                    random_moves,
                    time_control,
                    seeds,
                };
                let mut played = games.play(self.no_results(), context, checkpoint)?;
                if let Some(played) = played.as_mut().filter(|_| self.may_repeat()) {
                    let fingerprint = |moves: &String| [0, Seed::new(0).named(moves).bits() as u32];
                    played.fingerprints = played.moves.iter().map(fingerprint).collect();
                }
                Ok(played)
            }
            _ => Err(Error::Failed("only outside engines can play an external game".into())),
        }?;
        played.iter_mut().for_each(|played| played.settle_forfeits(&self.players));
        Ok(played)
    }

    fn is_self_play(&self) -> bool {
        self.players.iter().any(Contestant::explores)
    }

    /// Whether games from one opening may all be the same game.
    fn may_repeat(&self) -> bool {
        self.random_moves == 0
            && !self.has_random_openings
            && !self.players.iter().any(Contestant::varies)
    }

    fn no_results(&self) -> Played {
        Played { series: self.series.clone(), first: self.numbers.start, ..Played::default() }
    }

    fn play_on_boards(
        &self,
        rules: Rules,
        context: &WorkerContext,
        checkpoint: &mut Checkpoint,
    ) -> Result<Option<Played>> {
        let Saved { games: saved_games, effort } = checkpoint.earlier().unwrap_or_default();
        let mut games = self
            .numbers
            .clone()
            .map(|number| self.new_game(rules, number))
            .collect::<Result<Vec<_>>>()?;
        // Where the seed fixes the moves, the trees must be grown again as they were.
        let trees = self.players.iter().filter(|_| self.is_reproducible());
        let strides = Vec::from_iter(trees.filter_map(|player| player.stride(rules.size)));
        for saved in saved_games {
            let game = games.iter_mut().find(|game| game.number == saved.number);
            game.map(|game| game.restore(saved, &strides)).transpose()?;
        }
        let [mut first, mut second] =
            [0, 1].map(|side| Side::new(&self.players[side], rules, effort[side]));

        // A wave is the games that are played side by side, with the same player as Black.
        // Our own network is quicker in one game at a time, whose positions are alike. In self-play, each game has
        // budgets of its own.
        let has_own_model =
            |player: &Contestant| player.agent().and_then(Agent::own_model).is_some();
        let one_at_a_time = self.is_self_play() || self.players.iter().all(has_own_model);
        let (count, size) = (games.len(), if one_at_a_time { 1 } else { self.natural_count() / 2 });
        // Against itself, each side's searches find much of their work in the other's cache.
        let is_one_side = self.is_self_play() && self.players[0].agent() == self.players[1].agent();
        let wave_of =
            |game: &LiveGame| (game.number % 2, (game.number - self.numbers.start) / 2 / size);
        games.sort_by_key(wave_of);
        let mut start = 0;
        while let Some(wave @ (parity, _)) = games.get(start).map(wave_of) {
            let end = games.partition_point(|game| wave_of(game) <= wave);
            let (before, rest) = games.split_at_mut(start);
            let (playing, after) = rest.split_at_mut(end - start);
            let mut sides = [&mut first, &mut second];
            let sides = &mut sides[..if is_one_side { 1 } else { 2 }];
            let turned = parity as usize % sides.len();
            sides.rotate_left(turned);
            play_in_step(playing, sides, context, |playing, mut effort| {
                let all = before.iter().chain(playing).chain(&*after);
                effort.rotate_left(turned);
                checkpoint.share_done =
                    all.clone().map(LiveGame::share_done).sum::<f64>() / count as f64;
                checkpoint.offer(|| Saved { games: all.map(LiveGame::save).collect(), effort });
                !checkpoint.is_cancelled()
            })?;
            if context.halt.is_raised() || checkpoint.is_cancelled() {
                return Ok(None);
            }
            start = end;
        }
        games.sort_by_key(|game| game.number);
        Ok(Some(self.results(games, [first.effort, second.effort])))
    }

    fn results(&self, games: Vec<LiveGame>, effort: [Effort; 2]) -> Played {
        let mut played = Played { effort, ..self.no_results() };
        if self.is_reproducible() {
            let all = games
                .iter()
                .fold(Seed::new(0), |all, game| all.child(game.fingerprint()[1].into()));
            played.digest = Some(all.bits() as u32);
        }
        if self.may_repeat() {
            played.fingerprints = games.iter().map(LiveGame::fingerprint).collect();
        }
        for game in games {
            let moves = (game.number < self.store_below)
                .then(|| game.board.rules().game_text(game.board.moves()));
            played.push(game.ending.expect("the game is over"), moves);
            played.targets.extend(game.notes.map(|notes| notes.targets));
            played.forfeits.extend(game.forfeit);
            played.disputes.extend(game.dispute);
        }
        played
    }

    /// One of the stored games of a task, for a model to learn from. A forfeit says nothing of the board.
    pub fn studied(&self, played: &Played, index: usize) -> StudiedGame {
        let number = played.first + index as u64;
        let opening = self.openings.get((number / 2).wrapping_sub(self.numbers.start / 2) as usize);
        let handicap = self.rules.board().map_or(0, |rules| rules.handicap);
        let for_first = played.results.get(index..=index).and_then(|result| "LDW".find(result));
        let for_first = for_first.filter(|_| played.forfeits.iter().all(|own| own.game != number));
        StudiedGame {
            moves: played.moves[index].clone(),
            opening: opening.map_or(handicap, |opening| opening.moves.len()) + self.random_moves,
            half_points: for_first
                .map(|own| if number.is_multiple_of(2) { own } else { 2 - own } as u32),
            targets: played.targets.get(index).cloned().unwrap_or_default(),
        }
    }

    pub fn seed_of(&self, number: u64) -> Seed {
        Seed::new(self.job_seed)
            .named(self.seeds_of.as_ref().unwrap_or(&self.series))
            .child(if self.paired { number / 2 } else { number })
    }

    fn new_game(&self, rules: Rules, number: u64) -> Result<LiveGame> {
        let opening = self.openings.get((number / 2 - self.numbers.start / 2) as usize);
        let mut opening = opening.cloned().unwrap_or_else(|| Opening::usual(rules));
        if self.random_moves > 0 {
            let seed = self.seed_of(number).named("opening");
            opening = opening.with_random_moves(rules, self.random_moves, seed)?;
        }
        let board = opening.board(rules)?;
        let mut game = LiveGame::new(number, self.seed_of(number), board, self.time_control);
        let is_even = self.players.iter().all(Contestant::explores);
        game.notes =
            self.is_self_play().then(|| Notes::new(rules.size, self.seed_of(number), is_even));
        Ok(game)
    }
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;

    use super::*;
    use crate::common::Halt;
    use crate::engine::games::GameName;
    use crate::engine::search::mcts::Budget;

    fn games(game: GameName, size: &str, playouts: u32) -> Games {
        let player =
            Contestant::BuiltIn(Agent::baseline(game).with_budget(Budget::Playouts(playouts)));
        Games::new(
            "s".into(),
            2..8,
            1,
            Rules::new(game, size.parse().unwrap()),
            [player.clone(), player],
        )
    }

    #[test]
    fn strides_are_pinned_since_they_decide_moves() {
        let cases =
            [(GameName::NoGo, "7", 100), (GameName::Go, "9", 10_000), (GameName::Go, "19", 10_000)];
        assert_eq!(
            cases.map(|(game, size, playouts)| games(game, size, playouts).players[0]
                .stride(size.parse().unwrap())),
            [2603, 12, 1].map(Some)
        );
    }

    #[test]
    fn a_player_by_itself_drops_its_tree_where_it_does_in_a_job() {
        let games = games(GameName::NoGo, "5", 300);
        let Contestant::BuiltIn(agent) = games.players[0].clone() else { unreachable!() };
        let mut player = super::super::Player::new(Agent { fixed_stride: Some(4), ..agent }, 1);
        let mut board = crate::Board::new(games.rules.board().unwrap());
        let keeps = [(); 6].map(|()| {
            let choice = player.choose(&board).unwrap();
            board.play(board.to_move(), choice.unwrap().chosen).unwrap();
            player.lines(choice).iter().map(|line| line.visits).sum::<u32>() > 300
        });
        assert_eq!(keeps, [false, false, true, true, false, false]);
    }

    #[test]
    fn games_that_resume_from_any_save_are_those_played_straight() {
        for game in [GameName::NoGo, GameName::Go] {
            let mut games = games(game, "4", 60);
            for (player, stride) in games.players.iter_mut().zip([4, 7]) {
                let Contestant::BuiltIn(agent) = player else { unreachable!() };
                agent.fixed_stride = Some(stride);
            }
            let (saves, context) = (RefCell::new(Vec::new()), WorkerContext::alone(1));
            let keep = |state| saves.borrow_mut().push(state);
            let mut checkpoint = Checkpoint::new(None, &keep, Halt::default()).with_no_period();
            let straight = games.play(&context, &mut checkpoint).unwrap().unwrap();
            assert!(!saves.borrow().is_empty());
            for save in saves.take().into_iter().step_by(3) {
                let mut checkpoint = Checkpoint::new(Some(save), &drop, Halt::default());
                let resumed = games.play(&context, &mut checkpoint).unwrap().unwrap();
                assert_eq!(
                    (&resumed.moves, &resumed.endings, resumed.effort.map(|own| own.playouts)),
                    (&straight.moves, &straight.endings, straight.effort.map(|own| own.playouts))
                );
            }
        }
    }
}
