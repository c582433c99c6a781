//! The positions that pairs of games start from. Every pairing plays the same ones.

use rand::seq::SliceRandom;

use crate::common::config::{Input, Reader};
use crate::common::{Error, Result, Seed};
use crate::engine::games::Rules;
use crate::engine::play::Opening;
use crate::engine::sgf;

pub struct Openings {
    rules: Rules,
    seed: Seed,
    /// In the order of use. With no file, the one opening is the handicap.
    book: Vec<Opening>,
    random_moves: usize,
}

impl Openings {
    pub fn in_the_book(&self) -> usize {
        self.book.len()
    }

    pub fn new(
        job: &mut Reader,
        file: Option<Input>,
        moves: Option<usize>,
        random_moves: usize,
        rules: Rules,
        seed: Seed,
    ) -> Result<Self> {
        let mut book = match file {
            None => vec![Opening::usual(rules)],
            Some(_) if rules.handicap > 0 => {
                return Err(job.error(
                    "game.handicap",
                    "cannot go with openings; put the stones in the SGF file",
                ));
            }
            // A record with no size fitted the board when its run began.
            Some(file) => {
                read(&file, moves.unwrap_or(usize::MAX), rules, job.run_has("match.openings"))?
            }
        };
        book.shuffle(&mut seed.named("order").rng());
        Ok(Self { rules, seed, book, random_moves })
    }

    pub fn of_pair(&self, pair: u64) -> Opening {
        let written = &self.book[pair as usize % self.book.len()];
        written
            .with_random_moves(self.rules, self.random_moves, self.seed.child(pair))
            .expect("the book was checked")
    }
}

fn read(file: &Input, moves: usize, rules: Rules, is_known_to_fit: bool) -> Result<Vec<Opening>> {
    let opening = |(record, number): (sgf::Record, usize)| {
        let fault = |cause: String| {
            Error::Input(format!("{}: game {number}: {cause}", file.path.display()))
        };
        record.check_size(rules.size, "match").map_err(fault)?;
        let board = record.board(rules, moves).map_err(|cause| fault(cause.to_string()))?;
        if board.outcome().is_some() {
            return Err(fault(
                "it is already over; set match.opening_moves to use only its first moves".into(),
            ));
        }
        Ok(Opening::of(&board))
    };
    let records = if is_known_to_fit {
        sgf::read_with_default_size(file, &rules.size.columns().to_string())
    } else {
        sgf::read(file)
    };
    records?.into_iter().zip(1..).map(opening).collect()
}
