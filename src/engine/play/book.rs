//! Opening books: the file, and the part of it that an agent plays from.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::symmetry::Orientation;
use crate::common::config::Input;
use crate::common::config::values::Written;
use crate::common::{Error, Result};
use crate::engine::games::{Board, GameName, Move, Rules, Size};

const FORMAT: u32 = 1;
pub const MAX_BOOK_BYTES: u64 = 64 << 20;

/// book.json. docs/reference.md describes each field.
#[derive(Serialize, Deserialize)]
pub struct BookFile {
    format: u32,
    game: Written<GameName>,
    size: Written<Size>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    komi: Option<f64>,
    #[serde(default)]
    hollow: bool,
    #[serde(default)]
    swap: bool,
    positions: Vec<BookPosition>,
}

#[derive(Serialize, Deserialize)]
pub struct BookPosition {
    /// One way to reach it.
    pub moves: String,
    pub play: Option<String>,
    #[serde(default)]
    pub tried: Vec<BookMove>,
}

#[derive(Serialize, Deserialize)]
pub struct BookMove {
    #[serde(rename = "move")]
    pub mv: String,
    pub games: u64,
    /// For the side that makes it.
    pub score: Option<f64>,
}

impl BookFile {
    /// With a line for each position.
    pub fn text(rules: Rules, positions: &[BookPosition]) -> String {
        let komi = rules.komi_if_counted();
        let (game, size) = (Written(rules.game), Written(rules.size));
        let empty = Self {
            format: FORMAT,
            game,
            size,
            komi,
            hollow: rules.hollow,
            swap: rules.swap,
            positions: Vec::new(),
        };
        let lines: Vec<_> =
            positions.iter().map(|position| serde_json::json!(position).to_string()).collect();
        serde_json::json!(empty)
            .to_string()
            .replace("[]}", &format!("[\n{}\n]}}\n", lines.join(",\n")))
    }
}

/// The move to play in each position that has one.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Book {
    rules: Rules,
    /// One more than the moves of its longest line.
    depth: usize,
    /// By key, in the standard image.
    moves: BTreeMap<u64, Move>,
}

impl Book {
    pub fn new(rules: Rules) -> Self {
        Self { rules, depth: 0, moves: BTreeMap::new() }
    }

    pub fn insert(&mut self, board: &Board, mv: Move) {
        let orientation = Orientation::of(board);
        self.moves.insert(orientation.key, orientation.standardise(mv));
        self.depth = self.depth.max(board.moves().len() + 1);
    }

    pub fn load(path: &Path, game: GameName) -> Result<Self> {
        Self::read(&Input::read_up_to(path, MAX_BOOK_BYTES)?, game)
    }

    pub fn read(file: &Input, game: GameName) -> Result<Self> {
        #[derive(Deserialize)]
        struct Head<'a> {
            format: u32,
            #[serde(borrow)]
            game: Option<&'a RawValue>,
            size: Option<&'a RawValue>,
        }
        let (path, text) = (file.path.display(), file.text()?);
        let not_a_book = |cause| {
            Error::Input(format!("{path}: this is not a book such as a run's book.json: {cause}"))
        };
        let head: Head = serde_json::from_str(text).map_err(not_a_book)?;
        if let format @ 2.. = head.format {
            return Err(Error::Input(format!(
                "{path} has format {format}; install a newer gridrace to read it"
            )));
        }
        // These are read as any value, and a long list would take forty times its text.
        for (key, value) in [("game", head.game), ("size", head.size)] {
            if let Some(value) = value.map(RawValue::get).filter(|value| value.len() > 100) {
                return Err(Error::Input(format!("{path}: `{value:.20}…` is not a {key}")));
            }
        }
        let file: BookFile = serde_json::from_str(text).map_err(not_a_book)?;
        if file.game.0 != game {
            return Err(Error::Input(format!(
                "{path}: this book is for {}, not {game}",
                file.game.0
            )));
        }
        let usual = Rules::new(game, file.size.0);
        usual.check_size().map_err(|cause| Error::Input(format!("{path}: {cause}")))?;
        let mut book = Self::new(Rules {
            komi: file.komi.unwrap_or(usual.komi),
            hollow: file.hollow,
            swap: file.swap,
            ..usual
        });
        for (number, position) in (1..).zip(file.positions) {
            book.add(&position)
                .map_err(|cause| Error::Input(format!("{path}: position {number}: {cause}")))?;
        }
        Ok(book)
    }

    fn add(&mut self, position: &BookPosition) -> Result<()> {
        let Some(mv) =
            position.play.as_deref().map(|text| self.rules.parse_move(text)).transpose()?
        else {
            return Ok(());
        };
        let mut board = Board::replay(self.rules, &self.rules.parse_game(&position.moves)?)?;
        board.play(board.to_move(), mv)?;
        board.undo();
        self.insert(&board, mv);
        Ok(())
    }

    /// Why it is of no use under `rules`, if so.
    pub fn misfit(&self, rules: Rules) -> Option<String> {
        let describe = |rules: Rules| match rules.komi_if_counted() {
            Some(komi) => format!("size {} with komi {komi}", rules.size),
            _ if rules.hollow || rules.swap => {
                format!("size {} ({})", rules.size, rules.sgf_name())
            }
            _ => format!("size {}", rules.size),
        };
        (!self.fits(rules))
            .then(|| format!("this book is for {}, not {}", describe(self.rules), describe(rules)))
    }

    fn fits(&self, rules: Rules) -> bool {
        let own = self.rules;
        (own.game, own.size, own.hollow, own.swap)
            == (rules.game, rules.size, rules.hollow, rules.swap)
            && own.komi_if_counted() == rules.komi_if_counted()
    }

    /// Its move for the side to move. A ko may make it illegal all the same.
    pub fn choose(&self, board: &Board) -> Option<Move> {
        let orientation = (board.moves().len() < self.depth && self.fits(board.rules()))
            .then(|| Orientation::of(board))?;
        self.moves.get(&orientation.key).map(|&mv| orientation.realise(mv))
    }
}
