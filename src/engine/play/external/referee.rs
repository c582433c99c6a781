//! A program that knows a game's rules, and answers GoGui's `gogui-rules_*` commands.
//!
//! Whatever goes wrong with it is an error of the run, and never a player's loss.

use rand::seq::IndexedRandom;

use crate::common::{Error, Result, Seed, WorkerContext};
use crate::engine::games::Color;
use crate::engine::play::outside::{Engine, EngineFault, Engines, NewGame};
use crate::engine::play::ruleset::ExternalGame;

/// The lines of its transcript that an error shows.
const LINES_SHOWN: usize = 24;
/// A game that goes on for this many moves has no result, and stops the run.
const MOST_MOVES: usize = 10_000;

pub struct Referee<'a> {
    game: &'a ExternalGame,
    /// It is gone once it has failed.
    engine: Option<Engine>,
}

impl<'a> Referee<'a> {
    /// At the start of a game. Also returns the commands that get a player there.
    pub fn ready(game: &'a ExternalGame, context: &WorkerContext) -> Result<(Self, NewGame)> {
        let sized = || {
            let commands = game.size.iter().map(|size| format!("boardsize {size}"));
            commands.fold(NewGame::default(), NewGame::order)
        };
        let cleared = |commands: NewGame| commands.order("clear_board".into());
        let engine =
            context.kept::<Engines>().ready(&game.referee, &cleared(sized()), &context.halt)?;
        let tells_the_size = game.size.is_none() && engine.knows("gogui-rules_board_size");
        let (mut referee, mut for_players) = (Self { game, engine: Some(engine) }, sized());
        if tells_the_size {
            let answer = referee.ask("gogui-rules_board_size")?;
            let size = size_of(&answer).ok_or_else(|| {
                referee.failure(&format!("gave {answer:.40?} as the board's size, and no number"))
            })?;
            for_players = for_players.order(format!("boardsize {size}"));
        }
        Ok((referee, cleared(for_players)))
    }

    /// With spaces between them. There are none once the game is over.
    pub fn legal_moves(&mut self) -> Result<String> {
        self.ask("gogui-rules_legal_moves")
    }

    pub fn side_to_move(&mut self) -> Result<Color> {
        let answer = self.ask("gogui-rules_side_to_move")?;
        match answer.chars().next() {
            Some('b' | 'B') => Ok(Color::Black),
            Some('w' | 'W') => Ok(Color::White),
            _ => Err(self.failure(&format!(
                "gave {answer:.40?} as the side to move, and not black or white"
            ))),
        }
    }

    /// A move that it has listed.
    pub fn play(&mut self, color: Color, mv: &str) -> Result<()> {
        let played = self.engine().question(&format!("play {} {mv}", color.letter()));
        played.map(drop).map_err(|fault| {
            self.failure(&format!("listed {mv} as legal, and then {}", fault.cause()))
        })
    }

    /// Plays up to `count` moves at random from the start, and no pass: fewer where one would
    /// leave no other move to play.
    pub fn random_opening(&mut self, count: usize, seed: Seed) -> Result<Vec<(Color, String)>> {
        let (mut moves, mut legal) = (Vec::new(), self.legal_moves()?);
        for ply in 0..count {
            let Some(mv) = random_move(&legal, seed.child(ply as u64)) else { break };
            let color = self.side_to_move()?;
            self.play(color, &mv)?;
            legal = self.legal_moves()?;
            if legal.split_whitespace().all(is_a_pass) {
                // A referee need not have `undo`.
                self.ask("clear_board")?;
                self.replay(&moves)?;
                break;
            }
            moves.push((color, mv));
        }
        Ok(moves)
    }

    pub fn replay(&mut self, moves: &[(Color, String)]) -> Result<()> {
        moves.iter().try_for_each(|(color, mv)| self.play(*color, mv))
    }

    /// The result as SGF writes it, if the game is over after `moves`, which leave those of `legal`.
    pub fn ending(&mut self, moves: &[(Color, String)], legal: &str) -> Result<Option<String>> {
        const RESULT: &str = "gogui-rules_final_result";
        if legal.is_empty() {
            let answer = self.ask(RESULT)?;
            return ending_of(&answer).map(Some).ok_or_else(|| {
                self.failure(&format!("listed no legal move, and then gave the result as {answer:.80?}; it should be black, white or draw"))
            });
        }
        // GoGui ends a game when both sides have passed, so a referee may list a pass for ever.
        if let [.., (one, first), (other, second)] = moves
            && one != other
            && is_a_pass(first)
            && is_a_pass(second)
        {
            match self.engine().question(RESULT).map(|answer| ending_of(&answer)) {
                Ok(Some(ending)) => return Ok(Some(ending)),
                Err(EngineFault::Timeout(cause)) => return Err(self.failure(&cause)),
                // It may refuse while the game goes on. If it has ended, the next command finds that.
                Ok(None) | Err(EngineFault::Other(_)) => {}
            }
        }
        if moves.len() >= MOST_MOVES {
            return Err(self.failure(&format!(
                "did not end a game in {MOST_MOVES} moves; give its rules a limit, at which it lists no move and names the result"
            )));
        }
        Ok(None)
    }

    /// Lets it run on for the next game.
    pub fn keep(self, context: &WorkerContext) {
        self.engine.into_iter().for_each(|engine| context.kept::<Engines>().keep(engine));
    }

    fn ask(&mut self, command: &str) -> Result<String> {
        self.engine().question(command).map_err(|fault| self.failure(&fault.cause()))
    }

    fn engine(&mut self) -> &mut Engine {
        self.engine.as_mut().expect("nothing is asked after a failure")
    }

    fn failure(&mut self, cause: &str) -> Error {
        let (transcript, stderr) = self.engine.take().map(Engine::post_mortem).unwrap_or_default();
        let lines = Vec::from_iter(transcript.lines().filter(|line| !line.trim().is_empty()));
        let last = lines[lines.len().saturating_sub(LINES_SHOWN)..].join("\n");
        let text = format!(
            "the referee {:?} {cause}. No player is blamed. Its last exchanges:\n{last}\n{stderr}",
            self.game.referee.command
        );
        Error::Failed(text.trim_end().to_owned())
    }
}

fn is_a_pass(mv: &str) -> bool {
    mv.eq_ignore_ascii_case("pass")
}

/// Never a pass. The order of the referee's list does not matter.
fn random_move(legal: &str, seed: Seed) -> Option<String> {
    let mut moves = Vec::from_iter(legal.split_whitespace().filter(|mv| !is_a_pass(mv)));
    moves.sort_unstable();
    moves.choose(&mut seed.rng()).map(|&mv| mv.to_owned())
}

/// The arguments of `boardsize`, from a width, any height, and any geometry such as `hex`.
fn size_of(answer: &str) -> Option<String> {
    let sides = answer.split_whitespace().take(2).take_while(|side| side.parse::<u32>().is_ok());
    let mut sides = Vec::from_iter(sides);
    sides.dedup();
    (!sides.is_empty()).then(|| sides.join(" "))
}

/// GoGui only shows this answer, so referees word it as they like. One that has two verdicts has none.
fn ending_of(answer: &str) -> Option<String> {
    let answer = answer.to_lowercase();
    let words = answer.split(|c: char| !c.is_alphanumeric());
    let words = Vec::from_iter(words.filter(|word| !["", "is", "has"].contains(word)));
    let side = |word: &str| match word {
        "b" | "black" => Some("B+"),
        "w" | "white" => Some("W+"),
        _ => None,
    };
    let named_winners = words.windows(2).filter_map(|pair| match *pair {
        [winner, "wins" | "won" | "win"] | ["winner", winner] => side(winner),
        _ => None,
    });
    let is_terse = words.len() == 1 || answer.get(1..2) == Some("+");
    let is_a_draw =
        words == ["0"] || words.iter().any(|word| ["draw", "drawn", "tie", "jigo"].contains(word));
    let mut verdicts = named_winners
        .chain(words.first().filter(|_| is_terse).and_then(|word| side(word)))
        .chain(is_a_draw.then_some("0"));
    let verdict = verdicts.next()?;
    verdicts.all(|other| other == verdict).then(|| verdict.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_size_is_read_without_its_geometry() {
        let sizes = ["15", "15 hex", "5 5 rect", "7  6", "7 6 hex", "hex", ""].map(size_of);
        assert_eq!(sizes.map(Option::unwrap_or_default), ["15", "15", "5", "7 6", "7 6", "", ""]);
    }

    #[test]
    fn a_result_is_read_however_it_is_worded_but_never_guessed() {
        for (expected, answers) in [
            (
                Some("B+"),
                &["black", "B", "B+3.5", "Black wins by 4 points", "White resigned. Black won."][..],
            ),
            (Some("W+"), &["WHITE", "w+R", "Winner: white", "Game over: White wins!"]),
            (
                Some("W+"),
                &[
                    "White has won",
                    "The winner is white",
                    "White wins by 4. Final score is B 30 and W 34.",
                ],
            ),
            (None, &["Neither black nor white wins: a draw", "Black wins 3 rounds, White wins 4"]),
            (Some("0"), &["draw", "0", "The game is a draw.", "Tie"]),
            (None, &["", "unknown", "black loses", "white 30, black 34", "1"]),
        ] {
            answers
                .iter()
                .for_each(|answer| assert_eq!(ending_of(answer).as_deref(), expected, "{answer}"));
        }
    }
}
