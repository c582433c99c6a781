//! Progress on stderr: a bar on a terminal, and plain lines in a batch log.

use std::io::{IsTerminal, Write};
use std::time::{Duration, Instant};

use indicatif::{HumanCount, ProgressBar, ProgressStyle};

use crate::common::config::values::Time;
use crate::common::{Unit, printable, printable_line};
use crate::runner::experiment::Progress;

pub struct Display {
    output: Output,
    started: Instant,
    next_update: Instant,
    /// Between two lines, if the user has chosen.
    period: Option<Duration>,
}

enum Output {
    Nothing,
    Lines,
    Bar(ProgressBar),
}

impl Display {
    pub fn new(is_shown: bool) -> Self {
        let output = match (is_shown, std::io::stderr().is_terminal()) {
            (false, _) => Output::Nothing,
            (true, false) => Output::Lines,
            (true, true) => {
                let style = ProgressStyle::with_template("{elapsed_precise} {bar:20} {wide_msg}");
                Output::Bar(
                    ProgressBar::no_length()
                        .with_style(style.expect("the template is well formed")),
                )
            }
        };
        let period = std::env::var("GRIDRACE_PROGRESS").ok().and_then(|time| time.parse().ok());
        let period = period.map(|Time(period)| period);
        Self { output, started: Instant::now(), next_update: Instant::now(), period }
    }

    pub fn say(&self, line: &str) {
        // A closed stderr must not end a run.
        let print = || drop(writeln!(std::io::stderr(), "{}", printable(line)));
        match &self.output {
            Output::Nothing => {}
            Output::Lines => print(),
            Output::Bar(bar) => bar.suspend(print),
        }
    }

    /// `progress` also gives the games that have come to count since this start.
    pub fn update(&mut self, unit: Unit, progress: impl FnOnce() -> (Progress, u64)) {
        if matches!(self.output, Output::Nothing) || Instant::now() < self.next_update {
            return;
        }
        let ((Progress { games, most_games, state, .. }, new_games), elapsed) =
            (progress(), self.started.elapsed());
        let of = most_games.map(|most| format!(" of {}", HumanCount(most))).unwrap_or_default();
        let rate = new_games as f64 / elapsed.as_secs_f64().max(1e-3);
        let rate =
            if rate < 1.0 { format!("{:.1}/min", 60.0 * rate) } else { format!("{rate:.0}/s") };
        let message = format!("{}{of} {}, {rate}; {state}", HumanCount(games), unit.many);
        let pause = if let Output::Bar(bar) = &self.output {
            most_games.inspect(|&most| bar.set_length(most));
            bar.set_position(games);
            bar.set_message(printable_line(&message));
            Duration::from_millis(100)
        } else {
            self.say(&format!("[{}] {message}", indicatif::FormattedDuration(elapsed)));
            // Often at first, and seldom enough later that a week's log stays readable.
            let usual = (elapsed / 10).clamp(Duration::from_secs(5), Duration::from_secs(600));
            self.period.unwrap_or(usual)
        };
        self.next_update = Instant::now() + pause;
    }
}

impl Drop for Display {
    fn drop(&mut self) {
        if let Output::Bar(bar) = &self.output {
            bar.finish_and_clear();
        }
    }
}
