//! The series of games that a campaign plays. A name seeds its series' games, so none may change.

use std::fmt::{self, Display};
use std::str::FromStr;

/// A baseline's number is that of the acceptances that made it.
#[derive(Clone, Copy, PartialEq)]
pub enum SeriesId {
    /// It has the baseline too, since the same generation on another baseline plays other games.
    Race {
        baseline: usize,
        generation: u64,
        candidate: usize,
    },
    /// A winner against an earlier baseline.
    Hall {
        baseline: usize,
        generation: u64,
        candidate: usize,
    },
    /// A baseline against the first.
    Milestone {
        baseline: usize,
    },
    /// One of a screen's, from 1.
    Round {
        generation: u64,
        round: u64,
    },
    /// The games that patterns are mined from.
    Teacher {
        generation: u64,
    },
    /// The task that mines them.
    Fit {
        generation: u64,
    },
    Sift {
        generation: u64,
        set: usize,
    },
    EqualTime {
        round: u64,
    },
}

impl Display for SeriesId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Race { baseline, generation, candidate } => {
                write!(f, "b{baseline}g{generation}c{candidate}")
            }
            Self::Hall { baseline, generation, candidate } => {
                write!(f, "h{baseline}g{generation}c{candidate}")
            }
            Self::Milestone { baseline } => write!(f, "m{baseline}"),
            Self::Round { generation, round } => write!(f, "s{generation}r{round}"),
            Self::Teacher { generation } => write!(f, "t{generation}"),
            Self::Fit { generation } => write!(f, "f{generation}"),
            Self::Sift { generation, set } => write!(f, "s{generation}c{set}"),
            Self::EqualTime { round } => write!(f, "e{round}"),
        }
    }
}

impl FromStr for SeriesId {
    /// The name is of another series, such as a validation's.
    type Err = ();

    fn from_str(name: &str) -> Result<Self, ()> {
        let letters: String = name.matches(char::is_alphabetic).collect();
        let numbers = name.split(char::is_alphabetic).skip(1).map(str::parse);
        let numbers: Vec<usize> = numbers.collect::<Result<_, _>>().map_err(drop)?;
        Ok(match (&*letters, &numbers[..]) {
            ("bgc", &[baseline, g, candidate]) => {
                Self::Race { baseline, generation: g as u64, candidate }
            }
            ("hgc", &[baseline, g, candidate]) => {
                Self::Hall { baseline, generation: g as u64, candidate }
            }
            ("m", &[baseline]) => Self::Milestone { baseline },
            ("sr", &[g, round]) => Self::Round { generation: g as u64, round: round as u64 },
            ("t", &[g]) => Self::Teacher { generation: g as u64 },
            ("f", &[g]) => Self::Fit { generation: g as u64 },
            ("sc", &[g, set]) => Self::Sift { generation: g as u64, set },
            ("e", &[round]) => Self::EqualTime { round: round as u64 },
            _ => return Err(()),
        })
    }
}
