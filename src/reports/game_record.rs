//! One game of a run, with its moves.

use super::counted_games::CountedGame;
use crate::common::{Result, printable_line};
use crate::engine::games::{Board, Rules};
use crate::engine::play::{Played, Ruleset};
use crate::engine::sgf::{Action, Record};

pub struct GameRecord<'a> {
    pub game: CountedGame<'a>,
    /// Unless it is an external game.
    pub rules: Option<Rules>,
    pub moves: &'a str,
    /// As SGF writes it.
    pub ending: Option<&'a str>,
    /// Who forfeited, and how.
    pub forfeit: Option<String>,
}

impl<'a> GameRecord<'a> {
    /// There is none unless `played` has its moves.
    pub fn of(game: CountedGame<'a>, rules: Option<&Ruleset>, played: &'a Played) -> Option<Self> {
        let index = game.index_in(played)?;
        let forfeit = played.forfeits.iter().find(|forfeit| forfeit.game == game.in_series);
        Some(Self {
            game,
            rules: rules?.board(),
            moves: played.moves.get(index)?,
            ending: played.endings.get(index).map(String::as_str),
            forfeit: forfeit
                .map(|own| format!("{} {}", game.range.names[own.player % 2], own.cause)),
        })
    }

    /// At its end.
    pub fn board(&self) -> Option<Board> {
        let rules = self.rules?;
        Board::replay(rules, &rules.parse_game(self.moves).ok()?).ok()
    }

    /// The name of its file, and that file's text.
    pub fn file(&self) -> Result<(String, String)> {
        let (Self { game, .. }, name) = (self, format!("game-{:06}", self.game.number()));
        let Some(rules) = self.rules else { return Ok((name + ".gtp", self.commands())) };
        let moves = rules.parse_game(self.moves)?.into_iter().enumerate();
        let forfeit =
            self.forfeit.as_ref().map(|forfeit| format!("; {forfeit}")).unwrap_or_default();
        let record = Record {
            names: game.names().map(|name| Some(name.to_owned())),
            result: self.ending.map(String::from),
            comment: Some(format!(
                "Game {} of series {}{forfeit}",
                game.in_series, game.range.series
            )),
            steps: moves
                .map(|(ply, (color, mv))| Action { color, mv, is_setup: ply < rules.handicap })
                .collect(),
            ..Record::under(rules)
        };
        Ok((name + ".sgf", record.to_string()))
    }

    /// SGF has no way to write the moves of an external game. These replay them on its referee.
    fn commands(&self) -> String {
        let ([black, white], ending) =
            (self.game.names().map(printable_line), self.ending.unwrap_or("?"));
        let words = Vec::from_iter(self.moves.split_whitespace());
        let plays: String = words.chunks(2).map(|mv| format!("play {}\n", mv.join(" "))).collect();
        format!("# Black: {black}\n# White: {white}\n# Result: {ending}\nclear_board\n{plays}")
    }
}
