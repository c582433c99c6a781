//! The report of a campaign.

use std::collections::BTreeMap;

use super::campaign::{Campaign, Subject};
use super::events::Event;
use super::mine::EqualTime;
use super::summary::Summary;
use crate::common::Estimate;
use crate::engine::play::Contestant;
use crate::kinds::shared::{
    PATTERN_KEY, Phase, Report, Validation, agent_text, game_text, pattern_pictures, player_text,
    ruleset_text, validated_section,
};
use crate::methods::racing::{Look, Verdict};
use crate::methods::stats::Bound;
use crate::reports::pages::{
    Axis, Bars, Figure, Lines, Scale, Section, Shape, Spread, counted, percent, score,
};
use crate::reports::{Moment, Timeline};

/// When a baseline was made, and its best measured score against the first.
#[derive(Clone, Default)]
struct Landmark {
    games: u64,
    at: Moment,
    /// With the games behind it.
    score: Option<(u64, Spread)>,
}

/// What one pass over the decisions finds.
#[derive(Default)]
struct Course {
    baselines: Vec<Landmark>,
    end: Landmark,
    /// By generation and candidate.
    looks: BTreeMap<u64, BTreeMap<usize, Vec<Look>>>,
    /// The games, by what they were for.
    spent: BTreeMap<&'static str, u64>,
}

impl Report for Campaign {
    fn report(&self, summary: &Summary, timeline: &Timeline) -> Section {
        let course = Course::of(timeline);
        let totals = &self.state.totals;
        let patterns = totals.accepted.iter().filter_map(|(one, _)| one.pattern());
        let patterns = patterns.chain(&totals.bundle);
        let mut figures = course.strength();
        figures.extend(self.by_budget(summary));
        if let Some(miner) = self.miner() {
            figures.extend(miner.figures());
        } else if let Subject::Agent(_, rules) = self.subject {
            let caption = format!("The accepted patterns, with their weights. {PATTERN_KEY}");
            let pictures = pattern_pictures(rules, patterns);
            figures.push(Figure::new("patterns", caption, pictures).under("Patterns"));
        }
        let texts = totals.accepted.iter().filter_map(|(one, _)| one.text());
        figures.extend(self.variants().map(|variants| variants.diffs(texts)).unwrap_or_default());
        let spending =
            Figure::new("games", "Where the games went.", course.spending(timeline.games_played));
        let races = [spending, course.races(timeline.is_finished)];
        figures.extend(races.map(|figure| figure.under("Races")));
        let [what, who] = self.nouns();
        let search = format!(
            "the search accepted {} in {}",
            counted(summary.accepted as f64, what),
            counted(summary.search_games as f64, "game")
        );
        let mut section = validated_section(
            summary.validation.as_ref(),
            search,
            [who, "its first baseline"],
            figures,
        );
        if let Some(EqualTime { estimate, cpu_seconds: [own, other], .. }) = equal_time(summary) {
            section.sentence += &format!(
                "; at equal CPU time it scores {}, with {own:.1} seconds against {other:.1}",
                score(estimate)
            );
        }
        section
    }

    fn method(&self) -> String {
        let (what, game, start) = match &self.subject {
            Subject::Agent(agent, rules) => ("Patterns", game_text(*rules), agent_text(agent)),
            Subject::Engine(own, rules) => (
                "Variants of an engine",
                ruleset_text(rules),
                player_text(&Contestant::Outside(own.engine.clone())),
            ),
        };
        let racing = &self.settings.racing;
        let generation = match (&self.settings.screen, self.miner()) {
            (_, Some(miner)) => miner.method(),
            (Some(screen), _) => format!(
                "Each generation screened a pool of {} by SPSA (Spall, 1992), and the best of them raced as one bundle",
                counted(screen.pool as f64, "pattern")
            ),
            _ => {
                format!("Each generation raced λ = {}", counted(racing.lambda as f64, "candidate"))
            }
        };
        let bound = match racing.bound {
            Bound::Hoeffding => "Hoeffding's (1963) bound",
            Bound::Bernstein => "the empirical Bernstein bound (Mnih and others, 2008)",
            Bound::Tighter => {
                "the tighter of Hoeffding's (1963) bound and the empirical Bernstein bound (Mnih and others, 2008)"
            }
            Bound::Betting => "a betting confidence sequence (Waudby-Smith and Ramdas, 2024)",
        };
        format!(
            "{what} for {game} were evolved by racing-based genetic programming (Hoock and Teytaud, 2010), starting from {start}. \
             {generation}. A candidate was accepted once its score against the best player so far was shown to be above {}, by {bound}, \
             with δ = {} for all races together.",
            percent(racing.accept_above),
            racing.delta
        )
    }
}

fn equal_time(summary: &Summary) -> Option<&EqualTime> {
    summary.mining.as_ref()?.equal_time.as_ref()
}

impl Campaign {
    /// The validations, if they were made at several budgets.
    fn by_budget(&self, summary: &Summary) -> Option<Figure> {
        let point = |label: &str, playouts: u32, estimate| {
            (label.to_owned(), f64::from(playouts), Spread::percent(estimate))
        };
        let validations = summary.validations.iter();
        let mut points = Vec::from_iter(
            validations
                .filter_map(|own| Some(point("equal playouts", own.playouts??, &own.estimate))),
        );
        if points.len() < 2 {
            return None;
        }
        points.sort_by(|a, b| a.1.total_cmp(&b.1));
        let own = self.first_agent().0.playouts();
        points.extend(
            equal_time(summary)
                .zip(own)
                .map(|(result, own)| point("equal CPU time", own, &result.estimate)),
        );
        let (x, y) =
            (Axis::log("Playouts a move"), Axis::linear("Score against the first baseline (%)"));
        let lines = Lines::new(x, y, points).with_level(50.0, "even");
        Some(
            Figure::new(
                "strength-by-budget",
                "The gain against the budget, on fresh games.",
                lines,
            )
            .under("Strength"),
        )
    }
}

impl Course {
    fn of(timeline: &Timeline) -> Self {
        let mut course = Self::default();
        for logged in &timeline.events {
            if let Some(event) = logged.parse() {
                course.take(event, logged.at);
            } else if let Some(Phase::Validation(Validation { games, estimate, .. })) =
                logged.parse()
            {
                *course.spent.entry("validation").or_default() += games;
                course.measure(games, &estimate);
            }
        }
        course
    }

    fn take(&mut self, event: Event, at: Moment) {
        let is_accepted = matches!(event, Event::Look(Look { verdict: Verdict::Accepted, .. }));
        let (purpose, games) = match event {
            Event::Look(look) => {
                let race = self.looks.entry(look.generation).or_default();
                let looks = race.entry(look.candidate).or_default();
                // New players start a candidate again from its first look.
                looks.retain(|_| look.look > 1);
                let games = look.games - looks.last().map_or(0, |last| last.games);
                looks.push(look);
                ("races", games)
            }
            Event::HallOfFame(test) => ("hall of fame", test.games),
            Event::Screen(round) => ("screening", round.games),
            Event::Lesson(lesson) => ("teacher", lesson.games),
            Event::Sift(stage) => ("sifting", stage.games),
            Event::EqualTime(result) => {
                return *self.spent.entry("validation").or_default() += result.games;
            }
            Event::Milestone(milestone) => {
                self.measure(milestone.games, &milestone.estimate);
                ("milestones", milestone.games)
            }
            _ => return,
        };
        *self.spent.entry(purpose).or_default() += games;
        self.end.games += games;
        self.end.at = at;
        self.baselines.extend(is_accepted.then(|| self.end.clone()));
    }

    /// A round's first validation is at the agent's own budget, and the others are no larger.
    fn measure(&mut self, games: u64, estimate: &Estimate) {
        if let Some(latest) = self.baselines.last_mut()
            && latest.score.is_none_or(|(known, _)| games > known)
        {
            latest.score = Some((games, Spread::percent(estimate)));
        }
    }

    fn strength(&self) -> Vec<Figure> {
        let first = Landmark::default();
        let mut points = vec![(&first, Spread::exact(50.0))];
        points.extend(self.baselines.iter().filter_map(|one| Some((one, one.score?.1))));
        // Steps would pass an unmeasured baseline off as the one before it.
        let unmeasured =
            self.baselines.iter().rev().skip(1).any(|baseline| baseline.score.is_none());
        if self.baselines.last().is_none_or(|latest| latest.score.is_some()) {
            points.push((&self.end, points[points.len() - 1].1));
        }
        let figure = |name: &str, axis: Axis, x: fn(&Landmark) -> f64| {
            let points =
                points.iter().map(|(baseline, spread)| (String::new(), x(baseline), *spread));
            let score = Axis::new("Score against the first baseline (%)", Scale::Linear);
            let lines = Lines::new(axis, score, points);
            let by = name.replace("wall-", "wall ").replace("cpu-", "the players' measured CPU ");
            let caption = format!("Strength by {by}, measured on games that no race has seen.");
            let shape = if unmeasured { Shape::Dots } else { Shape::Steps };
            Figure::new(format!("strength-by-{name}"), caption, Lines { shape, ..lines })
                .under("Strength")
        };
        let mut figures = vec![
            figure("games", Axis::from_zero("Games of the search"), |one| one.games as f64),
            figure("core-hours", Axis::core_hours(), |baseline| baseline.at.core_hours)
                .another_view_of("strength-by-games", "By cores held"),
            figure("wall-time", Axis::wall_minutes(), |baseline| baseline.at.seconds / 60.0)
                .another_view_of("strength-by-games", "By wall time"),
        ];
        figures.extend((self.end.at.cpu_hours > 0.0).then(|| {
            figure("cpu-time", Axis::cpu_hours(), |baseline| baseline.at.cpu_hours)
                .another_view_of("strength-by-games", "By CPU time")
        }));
        figures
    }

    fn spending(&self, games_played: u64) -> Bars {
        let raced = |verdict| {
            let last_looks = self.looks.values().flat_map(last_looks);
            last_looks.filter(|look| look.verdict == verdict).map(|look| look.games).sum()
        };
        let spent = |purpose| (purpose, self.spent.get(purpose).copied().unwrap_or(0));
        let rows = [
            ("accepted", raced(Verdict::Accepted)),
            ("discarded", raced(Verdict::Discarded)),
            ("undecided", raced(Verdict::Undecided)),
            ("race cut short", raced(Verdict::Racing)),
            spent("screening"),
            spent("teacher"),
            spent("sifting"),
            spent("hall of fame"),
            spent("milestones"),
            spent("validation"),
            ("played ahead, unused", games_played.saturating_sub(self.spent.values().sum())),
        ];
        let rows =
            rows.into_iter().enumerate().filter(|(place, (_, games))| *place < 3 || *games > 0);
        let rows = rows.map(|(_, (name, games))| (name.into(), Spread::exact(games as f64)));
        Bars { axis: Axis::from_zero("Games"), origin: 0.0, rows: rows.collect() }
    }

    fn races(&self, is_finished: bool) -> Figure {
        let rank = |look: &&Look| (look.verdict == Verdict::Accepted, look.games);
        let leaders = self.looks.values().filter_map(|race| last_looks(race).max_by_key(rank));
        let point = |look: &Look| {
            let verdict = match look.verdict {
                Verdict::Racing if is_finished => "cut short",
                Verdict::Racing => "still racing",
                Verdict::Accepted => "accepted",
                Verdict::Discarded => "discarded",
                Verdict::Undecided => "undecided",
            };
            let score = Spread { value: look.counts.mean(), low: look.low, high: look.high };
            (verdict.to_owned(), look.generation as f64, score.in_percent())
        };
        let mut lines =
            Lines::new(Axis::count("Race"), Axis::linear("Score (%)"), leaders.map(point));
        lines.curves.sort_by(|one, other| one.label.cmp(&other.label));
        let caption = "The candidate that each race accepted, or else the one that it tried longest: its score against the best so far, with its last bounds.";
        Figure::new(
            "races",
            caption,
            Lines { shape: Shape::Dots, ..lines.with_level(50.0, "even") },
        )
    }
}

fn last_looks(race: &BTreeMap<usize, Vec<Look>>) -> impl Iterator<Item = &Look> {
    race.values().filter_map(|looks| looks.last())
}
