//! What a program's race reports. docs/reference.md describes each field.

use serde::Serialize;
use serde_json::json;

use super::ProgramRace;
use super::state::{Event, State, TrialsLook};
use crate::common::{Estimate, Shared};
use crate::kinds::shared::program::{ProgramSummary, Scored};
use crate::kinds::shared::{Lifecycle, Report, Summarize};
use crate::methods::racing::Verdict;
use crate::reports::Timeline;
use crate::reports::pages::{Axis, Bars, Figure, Section, Spread, Table, counted};
use crate::runner::{Bounds, Progress};

/// What an acceptance proves, with probability 1 - δ for all of a run's together.
const PROVEN: &str = "better more often than not";

#[derive(Serialize)]
pub struct Summary {
    #[serde(flatten)]
    search: ProgramSummary,
    generations: u64,
    accepted: usize,
    discarded: u64,
    undecided: u64,
    mutator_failures: u64,
    variants: Vec<Accepted>,
}

#[derive(Serialize)]
struct Accepted {
    variant: Shared<String>,
    proven: &'static str,
    #[serde(flatten)]
    look: TrialsLook,
}

impl Scored<ProgramRace> {
    fn search_text(&self) -> String {
        let (accepted, evaluations) =
            (self.own_state().accepted.len(), self.program_summary().search_evaluations);
        let proven = match accepted {
            0 => String::new(),
            1 => format!(", which is {PROVEN}"),
            _ => format!(", each {PROVEN} against the one before"),
        };
        format!(
            "in {}, the race accepted {}{proven}",
            counted(evaluations as f64, "evaluation"),
            counted(accepted as f64, "variant")
        )
    }
}

impl Summarize for Scored<ProgramRace> {
    type Summary = Summary;

    fn stop_reason(&self) -> Option<&'static str> {
        self.method
            .has_no_candidates(self.own_state())
            .then_some("no_candidates")
            .or_else(|| self.spent_time())
    }

    fn progress(&self) -> Progress {
        let State { race, accepted, .. } = self.own_state();
        self.search_progress(format!("generation {}, {} accepted", race.generation, accepted.len()))
    }

    fn summary(&self, _: &Lifecycle) -> Summary {
        let &State { ref race, ref accepted, discarded, undecided, mutator_failures, .. } =
            self.own_state();
        let row = |(variant, look): (Shared<String>, TrialsLook)| Accepted {
            variant,
            proven: PROVEN,
            look,
        };
        Summary {
            search: self.program_summary(),
            generations: race.generation,
            accepted: accepted.len(),
            discarded,
            undecided,
            mutator_failures,
            variants: accepted.iter().cloned().map(row).collect(),
        }
    }

    fn conclusion(&self, _: &Lifecycle) -> String {
        self.conclusion_after(self.search_text())
    }

    fn bounds(&self, lifecycle: &Lifecycle) -> Vec<Bounds> {
        let racing = self
            .own_state()
            .race
            .racing()
            .filter(|(_, own)| own.looks > 0 && !lifecycle.is_stopped());
        let confidence = 1.0 - self.method.racing.delta;
        let bounds = racing.map(|(candidate, own)| Bounds {
            name: format!("candidate {candidate}"),
            games: own.games,
            estimate: Estimate {
                score: own.counts.mean(),
                low: own.low,
                high: own.high,
                confidence,
                method: "betting".into(),
            },
        });
        bounds.collect()
    }

    fn warnings(&self) -> Vec<String> {
        let State { mutator_failures: count, last_mutator_failure: last, .. } = self.own_state();
        let mut warnings = self.program_warnings();
        warnings.extend(
            (*count > 0).then(|| {
                format!("{count} calls of the mutator gave no candidate; the last {last}")
            }),
        );
        warnings
    }

    fn files(&self) -> Vec<(String, String)> {
        vec![("variant.txt".into(), self.method.parent(self.own_state()).to_string())]
    }
}

impl Report for Scored<ProgramRace> {
    const LOGS_MEASUREMENTS: bool = true;

    fn report(&self, summary: &Summary, timeline: &Timeline) -> Section {
        let shares = summary.variants.iter().zip(1..).map(|(Accepted { look, .. }, number)| {
            let share = Spread { value: look.counts().mean(), low: look.low, high: look.high };
            (format!("variant {number}"), share.in_percent())
        });
        let shares =
            Bars::new(Axis::linear("Trials won against the variant before (%)"), 50.0, shares);
        let caption = format!(
            "What each race proved: that the accepted variant is {PROVEN}. A tie is half a win."
        );
        let mut figures = vec![Figure::new("accepted", caption, shares).under("Races")];
        let mut trials = [("accepted", 0), ("discarded", 0), ("undecided", 0)]
            .map(|(name, count)| (name, count, 0));
        for event in timeline.events.iter().filter(|event| event.name == "variant_look") {
            let Some(Event::Look(look)) = event.parse() else { continue };
            let verdicts = [Verdict::Accepted, Verdict::Discarded, Verdict::Undecided];
            if let Some(place) = verdicts.iter().position(|&own| own == look.verdict) {
                trials[place] =
                    (trials[place].0, trials[place].1 + 1, trials[place].2 + look.trials);
            }
        }
        let rows = trials.map(
            |(name, count, trials)| json!({ "Verdict": name, "Variants": count, "Trials": trials }),
        );
        figures.push(
            Figure::new("verdicts", "What became of the variants.", Table::from_iter(rows))
                .under("Races"),
        );
        figures.extend(self.method.variants.diffs(summary.variants.iter().map(|own| &own.variant)));
        self.section_after(self.search_text(), figures)
    }

    fn method(&self) -> String {
        format!(
            "Variants for the program “{}” were evolved by racing-based genetic programming (Hoock and Teytaud, 2010), towards {} scores. \
             Each generation raced λ = {} on the same instances and seeds. A candidate was accepted once it was shown to be {PROVEN} \
             against the best so far, by a betting confidence sequence (Waudby-Smith and Ramdas, 2024) on the signs of the differences, \
             with δ = {} for all races together.{}",
            self.scorer.program.command.join(" "),
            self.scorer.goal.word(),
            counted(self.method.racing.lambda as f64, "candidate"),
            self.method.racing.delta,
            self.method_of_validation()
        )
    }
}
