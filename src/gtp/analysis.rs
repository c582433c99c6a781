//! Leela Zero's `lz-analyze` and `lz-genmove_analyze`, which Sabaki and Lizzie show live.

use std::time::{Duration, Instant};

use super::Engine;
use crate::error::{Error, Result};
use crate::games::{Color, Rules};
use crate::play::Line;

/// The longest that an analysis goes without looking for the next command.
const SLICE: Duration = Duration::from_millis(50);
const MOST_LINES: usize = 30;

/// A response that goes on after its `=`.
pub struct Analysis {
    color: Color,
    interval: Duration,
    last_report: Instant,
    /// Whether it ends by playing a move.
    plays: bool,
}

impl Analysis {
    /// From the arguments `[COLOR] [[interval] CENTISECONDS]`.
    pub fn new(words: &[&str], to_move: Color, plays: bool) -> Result<Self> {
        let mut analysis = Self {
            color: to_move,
            interval: Duration::from_secs(1),
            last_report: Instant::now(),
            plays,
        };
        for word in words.iter().filter(|word| **word != "interval") {
            match (word.parse(), word.parse::<u32>()) {
                (Ok(color), _) => analysis.color = color,
                (_, Ok(centiseconds)) => {
                    analysis.interval = Duration::from_millis(10) * centiseconds.max(1)
                }
                _ => return Err(Error::Input("syntax error".into())),
            }
        }
        Ok(analysis)
    }

    /// Searches a little. Returns any lines to send, and whether they are the last.
    pub fn advance(&mut self, engine: &mut Engine) -> Result<(String, bool)> {
        if self.plays {
            let (answer, lines) = engine.genmove(self.color)?;
            return Ok((format!("{}play {answer}\n", report(&lines, engine.board.rules())), true));
        }
        let lines = engine.analyse(self.color, SLICE.min(self.interval))?;
        if lines.is_empty() {
            // There is no choice to study, and nothing to do but wait for the next command.
            std::thread::sleep(SLICE);
        }
        if self.last_report.elapsed() < self.interval {
            return Ok((String::new(), false));
        }
        self.last_report = Instant::now();
        Ok((report(&lines, engine.board.rules()), false))
    }
}

/// Rates are in ten-thousandths. There is no policy network, so `prior` is the share of visits.
fn report(lines: &[Line], rules: Rules) -> String {
    let all_visits: f64 = lines.iter().map(|line| f64::from(line.visits)).sum();
    let info = |(order, Line { visits, score, moves }): (usize, &Line)| {
        let low = (score - 1.0 / f64::from(*visits).sqrt()).max(0.0);
        let [winrate, prior, lcb] =
            [*score, f64::from(*visits) / all_visits, low].map(|rate| (1e4 * rate).round());
        let pv = rules.move_list(moves.iter().copied());
        format!(
            "info move {} visits {visits} winrate {winrate} prior {prior} lcb {lcb} order {order} pv {pv}",
            rules.move_text(moves[0])
        )
    };
    let infos: Vec<_> = lines.iter().take(MOST_LINES).enumerate().map(info).collect();
    if infos.is_empty() { String::new() } else { infos.join(" ") + "\n" }
}
