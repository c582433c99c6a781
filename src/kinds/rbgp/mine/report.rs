//! What mining adds to a campaign's summary and report.

use serde::Serialize;

use super::settings::Teacher;
use super::{EqualTime, Miner, Turn};
use crate::kinds::shared::{PATTERN_KEY, RecordCounts, agent_text, mined_picture};
use crate::reports::pages::{Figure, counted};

/// The patterns of the first figure, which then fits a column of a paper, and of each later one.
const FIRST_PATTERNS: usize = 4;
const LATER_PATTERNS: usize = 48;

#[derive(Serialize)]
pub struct MiningSummary {
    teacher_games: u64,
    sift_games: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    records: Option<RecordCounts>,
    bias: f64,
    pub equal_time: Option<EqualTime>,
}

impl Miner<'_> {
    pub fn summary(&self) -> MiningSummary {
        MiningSummary {
            teacher_games: self.mine.teacher_games,
            sift_games: self.mine.sift_games,
            records: self.mine.records.clone(),
            bias: self.campaign.baseline().settings.bias,
            equal_time: self.equal_time().cloned(),
        }
    }

    /// What it is doing between races, after a comma. Those games count only once their step ends.
    pub fn activity(&self) -> String {
        let generation = self.mine.lessons + 1;
        match self.turn() {
            Turn::Teacher => {
                let (played, games) = (self.mine.taught.len(), self.teacher_games(generation));
                if played > 0 {
                    format!(", the teacher has played {played} of {games} games")
                } else {
                    String::new()
                }
            }
            Turn::Fit => ", fitting patterns".into(),
            Turn::Sift => ", sifting".into(),
            Turn::Race => String::new(),
        }
    }

    /// A line, after a line break.
    pub fn conclusion(&self) -> Option<String> {
        let EqualTime { terms, games, estimate, cpu_seconds: [own, other], .. } =
            self.equal_time()?;
        Some(format!(
            "\nat equal CPU time, which is {} playouts, it scores {estimate} in {games} fresh games, with {own:.1} CPU seconds against {other:.1}",
            terms.playouts
        ))
    }

    pub fn warnings(&self) -> impl Iterator<Item = String> {
        let skipped =
            self.mine.records.as_ref().and_then(|RecordCounts { skipped, first_fault, .. }| {
                Some(format!(
                    "{skipped} of the teacher's records were skipped; the first is {}",
                    first_fault.as_ref()?
                ))
            });
        let (needed, left) = (self.games_of(1), self.campaign.games_left());
        let too_few = (self.mine.lessons == 0 && left < needed).then(|| {
            format!("nothing was mined, since the first generation needs a max_games of {needed}")
        });
        skipped.into_iter().chain(too_few)
    }

    /// The accepted patterns, in the order that they were found.
    pub fn figures(&self) -> Vec<Figure> {
        let patterns = self.mine.accepted.as_ref().map_or(&[][..], |bundle| &bundle.patterns);
        let figure = |(place, some): (usize, &[_])| {
            let first =
                place.checked_sub(1).map_or(0, |later| FIRST_PATTERNS + later * LATER_PATTERNS);
            let all = patterns.len();
            let which =
                format!("Accepted patterns {} to {} of {all}", first + 1, first + some.len());
            let (name, caption) = match place {
                0 => (
                    "patterns".into(),
                    format!(
                        "{which}, with their weights. {PATTERN_KEY} Beside each is a position where it favours the teacher's move, \
                     which has the ring. Without the pattern, the crossed move would be tried first."
                    ),
                ),
                _ => (format!("patterns-{}", place + 1), format!("{which}.")),
            };
            let pictures =
                some.iter().map(|mined| mined_picture(self.campaign.first_agent().1, mined));
            Figure::new(name, caption, Vec::from_iter(pictures)).under("Patterns")
        };
        let (first, later) = patterns.split_at(FIRST_PATTERNS.min(patterns.len()));
        [first].into_iter().chain(later.chunks(LATER_PATTERNS)).enumerate().map(figure).collect()
    }

    /// A generation, in words.
    pub fn method(&self) -> String {
        let playouts = counted(self.settings.teacher_playouts.into(), "playout");
        let teacher = match &self.campaign.teacher {
            Teacher::Itself => format!("the best agent so far, with {playouts} a move"),
            Teacher::Agent(agent) => agent_text(agent),
            Teacher::Records(_) => "recorded games".into(),
        };
        format!(
            "Each generation fitted up to {} to the moves of {teacher}, by a conditional logit (Coulom, 2007). \
             Their number and their scale were chosen by successive halving (Karnin and others, 2013) at {} a move, and the best raced as one bundle",
            counted(self.settings.max_patterns as f64, "pattern"),
            counted(self.settings.sift_playouts.into(), "playout")
        )
    }
}
