//! The games of an SGF file, for a model or patterns to be learned from.
//!
//! To replay them all is slow. So the reading of a job looks only for one sound game, the coordinator reads the rest
//! when it needs them, and the log has their count for everyone else.

use std::cell::OnceCell;

use serde::{Deserialize, Serialize};

use crate::common::config::{Input, Reader};
use crate::common::{Error, Halt, Result};
use crate::engine::games::{Color, GameName, Move, Outcome, Rules};
use crate::engine::model::StudiedGame;
use crate::engine::sgf::{self, Record};

const MOST_BYTES: u64 = 256 << 20;
/// A file with no sound game this near its start is refused.
const FIRST_BYTES: usize = 2 << 20;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RecordCounts {
    /// Those that are learned from.
    pub games: u64,
    /// With `other_komi`, those of them that teach only the priors.
    pub no_result: u64,
    pub other_komi: u64,
    pub skipped: u64,
    pub first_fault: Option<String>,
}

pub struct Records {
    file: Input,
    rules: Rules,
    read: OnceCell<(Vec<StudiedGame>, RecordCounts)>,
}

impl Records {
    /// The file at `key`, if the job names one.
    pub fn open(job: &mut Reader, key: &str, rules: Rules) -> Result<Option<Self>> {
        let Some(file) = job.input(key, MOST_BYTES)? else { return Ok(None) };
        let records = Self { file, rules, read: OnceCell::new() };
        let bytes = &records.file.bytes;
        records.study(&bytes[..bytes.len().min(FIRST_BYTES)], |sound| sound == 0)?;
        Ok(Some(records))
    }

    /// Reads the whole file, if that has not been done. Fails once `halt` is raised.
    pub fn read(&self, halt: &Halt) -> Result<&RecordCounts> {
        if let Some((_, counts)) = self.read.get() {
            return Ok(counts);
        }
        let read = self.study(&self.file.bytes, |_| !halt.is_raised());
        let read = halt.check().and(read)?;
        Ok(&self.read.get_or_init(|| read).1)
    }

    pub fn games(&self) -> &[StudiedGame] {
        &self.read.get().expect("they are read before a lesson is wanted").0
    }

    /// After each game, `goes_on` is told how many have been sound.
    fn study(
        &self,
        bytes: &[u8],
        goes_on: impl Fn(u64) -> bool,
    ) -> Result<(Vec<StudiedGame>, RecordCounts)> {
        let (mut games, mut counts) = (Vec::new(), RecordCounts::default());
        sgf::read_each(bytes, |record| {
            match record.and_then(|record| studied(&record, self.rules)) {
                Ok((game, is_at_another_komi)) => {
                    counts.games += 1;
                    counts.other_komi += u64::from(is_at_another_komi);
                    counts.no_result +=
                        u64::from(game.half_points.is_none() && !is_at_another_komi);
                    games.push(game);
                }
                Err(cause) => {
                    counts.skipped += 1;
                    let number = counts.games + counts.skipped;
                    counts.first_fault.get_or_insert_with(|| format!("game {number}: {cause}"));
                }
            }
            goes_on(counts.games)
        });
        let cause = match (counts.games, &counts.first_fault) {
            (1.., _) => return Ok((games, counts)),
            (0, Some(fault)) => {
                format!("{fault}; no game of the first {} can be learned from", counts.skipped)
            }
            (0, None) => sgf::NOT_SGF.into(),
        };
        Err(Error::Input(format!("{}: {cause}", self.file.path.display())))
    }
}

/// With whether it was played at another komi, so that its result says nothing of the job's game.
fn studied(record: &Record, rules: Rules) -> Result<(StudiedGame, bool), String> {
    let is_named = |game: &GameName| {
        *game != rules.game && record.rules.as_deref() == Some(game.about().title)
    };
    if record.grid != rules.grid() || GameName::BUILT_IN.iter().any(is_named) {
        return Err(format!("it is not a game of {}", rules.game.about().title));
    }
    record.check_size(rules.size, "job")?;
    if record.moves().next().is_none() {
        return Err("it has no move".into());
    }
    let mut board = record.board(rules, usize::MAX).map_err(|cause| cause.to_string())?;
    let (stated, margin) = record.result.as_deref().and_then(result_of).unzip();
    let komi = rules.komi_if_counted();
    let is_at_another_komi =
        komi.is_some_and(|komi| komi != record.komi_in_points().unwrap_or(0.0));
    let outcome = match komi {
        None => board.outcome().or(stated),
        Some(_) => stated.filter(|_| !is_at_another_komi),
    };
    // People pass with dead stones on the board. Here those would count, so unless the count bears the result
    // out, the passes are mistakes, and the board does not show who owns each point.
    if komi.is_some() && (is_at_another_komi || board.margin() != margin.flatten()) {
        while let Some((_, Move::Pass)) = board.moves().last() {
            board.undo();
        }
    }
    let game = StudiedGame {
        moves: rules.game_text(board.moves()),
        opening: record.steps.iter().rposition(|step| step.is_setup).map_or(0, |last| last + 1),
        half_points: outcome.map(|outcome| outcome.half_points(Color::Black)),
        ..StudiedGame::default()
    };
    Ok((game, is_at_another_komi))
}

/// Of SGF's `RE`, with Black's margin if it has one. A win on time or by forfeit says nothing of the board.
fn result_of(text: &str) -> Option<(Outcome, Option<f64>)> {
    let text = text.trim().to_uppercase();
    if matches!(&*text, "0" | "DRAW" | "JIGO") {
        return Some((Outcome::Draw, Some(0.0)));
    }
    let (winner, how) = text.split_once('+').filter(|(_, how)| !how.starts_with(['T', 'F']))?;
    let winner: Color = winner.parse().ok()?;
    let sign = if winner == Color::Black { 1.0 } else { -1.0 };
    Some((Outcome::Win(winner), how.parse().ok().map(|points: f64| sign * points)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_record_teaches_only_what_holds_under_the_jobs_rules() {
        let rules = Rules { komi: 0.5, ..Rules::new(GameName::Go, "3".parse().unwrap()) };
        let (clean, dead_stone) = (";B[bb];W[];B[]", ";B[bb];W[aa];B[];W[]");
        for (root, moves, taught, half_points) in [
            ("KM[0.5]RE[B+8.50]", clean, "B2 pass pass", Some(2)),
            ("KM[0.5]RE[B+8.5]", dead_stone, "B2 A3", Some(2)),
            ("KM[0.5]RE[W+R]", dead_stone, "B2 A3", Some(0)),
            ("KM[0.5]RE[黑胜]", dead_stone, "B2 A3", None),
            ("KM[0.5]RE[W+Time]", clean, "B2", None),
            ("KM[9.5]RE[W+0.5]", clean, "B2", None),
            ("RE[B+R]", clean, "B2", None),
        ] {
            let bytes = format!("(;SZ[3]{root}{moves})").into();
            let record = sgf::read(&Input { path: "a.sgf".into(), bytes }).unwrap().remove(0);
            let (game, _) = studied(&record, rules).unwrap();
            assert_eq!((&*game.moves, game.half_points), (taught, half_points), "{root}");
        }
    }

    #[test]
    fn a_reading_that_is_halted_keeps_nothing() {
        let file = Input { path: "a.sgf".into(), bytes: "(;SZ[3];B[bb])".repeat(9).into() };
        let rules = Rules::new(GameName::Go, "3".parse().unwrap());
        let (records, halt) = (Records { file, rules, read: OnceCell::new() }, Halt::default());
        halt.raise();
        assert!(records.read(&halt).is_err());
        assert_eq!(records.read(&Halt::default()).unwrap().games, 9);
    }
}
