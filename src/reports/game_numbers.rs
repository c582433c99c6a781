//! Which games to write out.

use std::ops::RangeInclusive;
use std::str::FromStr;

/// Game numbers, written as in `0-9,25,100-`, or `all`.
#[derive(Clone, Debug)]
pub struct GameNumbers(Vec<RangeInclusive<u64>>);

impl GameNumbers {
    pub fn contains(&self, game: u64) -> bool {
        self.0.iter().any(|range| range.contains(&game))
    }

    /// The highest number that is named outright.
    pub fn highest(&self) -> u64 {
        self.0
            .iter()
            .map(|range| if *range.end() == u64::MAX { *range.start() } else { *range.end() })
            .max()
            .unwrap_or(0)
    }
}

impl FromStr for GameNumbers {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let range = |part: &str| {
            let part = if part.trim().eq_ignore_ascii_case("all") { "0-" } else { part };
            let (first, last) =
                part.split_once('-').or(part.split_once("..")).unwrap_or((part, part));
            let last = if last.trim().is_empty() { u64::MAX } else { last.trim().parse().ok()? };
            Some(first.trim().parse().ok()?..=last).filter(|range| !range.is_empty())
        };
        let ranges: Option<_> = text.split(',').map(range).collect();
        ranges.map(Self).ok_or_else(|| "write game numbers as in 0-9,25,100- or all".to_owned())
    }
}
