//! The positions that pairs of games start from. Every pairing plays the same ones.

use rand::seq::{IndexedRandom, SliceRandom};

use crate::config::{Document, Input, in_range};
use crate::error::{Error, Result};
use crate::games::{Board, Move, Rules};
use crate::play::Opening;
use crate::seed::Seed;
use crate::sgf;

pub struct Openings {
    rules: Rules,
    seed: Seed,
    /// In the order of use. With no file, the one opening is the handicap.
    book: Vec<Opening>,
    random_moves: usize,
}

impl Openings {
    pub fn new(
        job: &Document,
        file: Option<Input>,
        moves: Option<usize>,
        random_moves: usize,
        rules: Rules,
        seed: Seed,
    ) -> Result<Self> {
        job.check(
            "match",
            in_range("random_moves", random_moves, 0..=Board::new(rules).empty_points() / 2),
        )?;
        let mut book = match file {
            None => vec![rules.handicap_opening()],
            Some(_) if rules.handicap > 0 => {
                return Err(job.error(
                    "game.handicap",
                    "cannot go with openings; put the stones in the SGF file",
                ));
            }
            Some(file) => read(&file, moves.unwrap_or(usize::MAX), rules)?,
        };
        book.shuffle(&mut seed.named("order").rng());
        Ok(Self { rules, seed, book, random_moves })
    }

    pub fn of_pair(&self, pair: u64) -> Opening {
        let written = &self.book[pair as usize % self.book.len()];
        let mut board = Board::replay(self.rules, written).expect("the book was checked");
        let mut rng = self.seed.child(pair).rng();
        for _ in 0..self.random_moves {
            let mut stones = board.legal_moves(board.to_move());
            stones.retain(|&mv| mv != Move::Pass);
            let Some(&stone) = stones.choose(&mut rng) else { break };
            board.play(board.to_move(), stone).expect("the move is legal");
            if board.outcome().is_some() {
                // An opening leaves the game to the players.
                board.undo();
                break;
            }
        }
        board.moves().to_vec()
    }
}

fn read(file: &Input, moves: usize, rules: Rules) -> Result<Vec<Opening>> {
    let opening = |(record, number): (sgf::Record, usize)| {
        let fault = |cause: String| {
            Error::Input(format!("{}: game {number}: {cause}", file.path.display()))
        };
        if record.size != rules.size {
            return Err(fault(format!(
                "its board has size {}, and the match's has size {}",
                record.size, rules.size
            )));
        }
        let board =
            Board::replay(rules, &record.plays(moves)).map_err(|cause| fault(cause.to_string()))?;
        if board.outcome().is_some() {
            return Err(fault(
                "it is already over; set match.opening_moves to use only its first moves".into(),
            ));
        }
        Ok(board.moves().to_vec())
    };
    sgf::read(file)?.into_iter().zip(1..).map(opening).collect()
}
