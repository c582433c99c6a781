//! Stops a run whose games would not support its numbers: games that repeat, and games that were forfeited.

use std::collections::{BTreeSet, HashMap};

use serde::{Deserialize, Serialize};

use crate::common::{Seed, WordHashing};
use crate::engine::play::{Forfeit, Played};

const MOST_REMEMBERED: usize = 1 << 20;

#[derive(Default, Serialize, Deserialize)]
pub struct Evidence {
    /// The number of the first game with each fingerprint, of an opening or of a whole game.
    first_with: HashMap<u64, u64, WordHashing>,
    /// Only the series that have had a forfeit, or an opening twice.
    series: HashMap<String, Doubts>,
    disputes: usize,
}

#[derive(Default, Serialize, Deserialize)]
struct Doubts {
    /// The games with the opening and the colours of an earlier one, and those of them that had all its moves.
    rematches: u64,
    repeats: u64,
    /// The games that each player forfeited.
    forfeits: [BTreeSet<u64>; 2],
    /// As many as have been handed out, about.
    games: u64,
}

impl Evidence {
    /// Takes results. Returns why the run cannot go on with them, if so.
    pub fn weigh(&mut self, played: &Played) -> Option<String> {
        let mut objection = None;
        self.disputes += played.disputes.len();
        // A candidate's forfeits only count against it.
        for forfeit in played.forfeits.iter().filter(|forfeit| !forfeit.on_trial) {
            let doubts = self.series.entry(played.series.clone()).or_default();
            doubts.games = doubts.games.max(played.first + played.results.len() as u64);
            let own = &mut doubts.forfeits[forfeit.player % 2];
            own.insert(forfeit.game);
            // The standard error of n games is at most √n / 2 points.
            if own.len() as f64 > 1.0 + (doubts.games as f64).sqrt() / 2.0 {
                objection = Some(too_many_forfeits(forfeit, own.len(), doubts.games));
            }
        }
        if self.first_with.len() > MOST_REMEMBERED {
            self.first_with.clear();
        }
        for (number, hashes) in (played.first..).zip(&played.fingerprints) {
            let side = Seed::new(number % 2).named(&played.series);
            let [is_a_rematch, is_a_repeat] = [0, 1].map(|part| {
                let key = side.child(part as u64).child(hashes[part].into()).bits();
                *self.first_with.entry(key).or_insert(number) != number
            });
            if is_a_rematch && played.forfeits.iter().all(|forfeit| forfeit.game != number) {
                let doubts = self.series.entry(played.series.clone()).or_default();
                doubts.rematches += 1;
                doubts.repeats += u64::from(is_a_repeat);
                // Players that vary repeat a game now and then, and that is a fair sample.
                if doubts.repeats >= 2 && 2 * doubts.repeats > doubts.rematches {
                    objection.get_or_insert_with(|| repeated_games(&played.series, doubts));
                }
            }
        }
        objection
    }

    pub fn warning(&self) -> Option<String> {
        (self.disputes > 0).then(|| format!("{} games ended in a dispute about dead stones; the log's results list them under `disputes`", self.disputes))
    }
}

fn too_many_forfeits(last: &Forfeit, count: usize, games: u64) -> String {
    let Forfeit { name, cause, host, transcript, stderr, .. } = last;
    let who = if name.is_empty() { "a built-in player".into() } else { format!("`{name}`") };
    let end = |text: &str| {
        let lines = Vec::from_iter(text.lines().filter(|line| !line.trim().is_empty()));
        lines[lines.len().saturating_sub(12)..].join("\n")
    };
    format!(
        "{who} forfeited {count} of {games} games, which is too many for a score to show its strength. \
         Mend the cause, and run the job again, with another --out if the engine or its keys change. In the last, on {host}, it {cause}\n{}\n{}",
        end(transcript),
        end(stderr)
    )
    .trim_end()
    .into()
}

fn repeated_games(series: &str, Doubts { rematches, repeats, .. }: &Doubts) -> String {
    format!(
        "the players of series {series} do not vary: of {rematches} games from an opening that they had played before, \
         {repeats} were the same move for move. Such games are no evidence. Start a new run with `random_moves` above 0, \
         with more openings, or with players that vary"
    )
}
