//! The report of training.

use super::Training;
use super::events::{Event, Generation, LessonRecord};
use super::summary::{ModelRow, Summary};
use super::validation::VALIDATED;
use crate::common::Shared;
use crate::engine::model::Model;
use crate::kinds::shared::{Report, agent_text, game_text, validated_section};
use crate::methods::racing::Verdict;
use crate::reports::Timeline;
use crate::reports::pages::{Axis, Figure, Lines, Section, Spread, counted};

impl Report for Training {
    fn report(&self, summary: &Summary, timeline: &Timeline) -> Section {
        let generations = timeline.events.iter().filter_map(|logged| match logged.parse()? {
            Event::Generation(generation) => Some((generation, logged.at)),
            _ => None,
        });
        let generations: Vec<(Generation, _)> = generations.collect();
        let accepted = generations.iter().filter(|(one, _)| {
            one.look.as_ref().is_some_and(|look| look.verdict == Verdict::Accepted)
        });
        let by_hours = accepted.map(|(_, at)| at.core_hours).collect();
        let by_games = summary.models.iter().map(|model| model.search_games as f64).collect();
        let strength = |name: &str, x: Axis, spent: Vec<f64>| {
            let rating = |row: &ModelRow| Spread::from([row.elo, row.elo_low, row.elo_high]);
            let points = [(0.0, Spread::exact(0.0))]
                .into_iter()
                .chain(spent.into_iter().zip(summary.models.iter().map(rating)));
            let lines = Lines::single(x, Axis::linear("Elo over the starting agent"), points);
            let caption = format!(
                "Strength by {name}: the sum of each model's gain over the one before, in games that no race has seen. The first gain is over the starting agent as self-play has it, whose CPU time may be less. Such a sum is larger than the gain against other opponents."
            );
            Figure::new(format!("strength-by-{name}"), caption, lines).under("Strength")
        };
        let loss = |head: &str, loss: fn(&LessonRecord) -> f64| {
            let points = generations.iter().filter_map(|(one, _)| {
                Some((one.generation as f64, Spread::exact(loss(one.lesson.as_ref()?))))
            });
            let lines = Lines::single(
                Axis::count("Generation"),
                Axis::linear("Cross-entropy (nats)"),
                points,
            );
            Figure::new(format!("{head}-loss"), format!("The loss of the {head}."), lines)
                .under("Learning")
        };
        let figures = vec![
            strength("games", Axis::from_zero("Games of self-play"), by_games),
            strength("core-hours", Axis::core_hours(), by_hours)
                .another_view_of("strength-by-games", "By core-hours"),
            loss("policy", |lesson| lesson.policy_loss),
            loss("value", |lesson| lesson.value_loss),
        ];
        let search = format!(
            "training accepted {} in {}",
            counted(summary.accepted as f64, "model"),
            counted(summary.search_games as f64, "game")
        );
        validated_section(summary.validation.as_ref(), search, VALIDATED, figures)
    }

    fn model(&self) -> Option<Shared<Model>> {
        let model = self.result().map(|made| &made.model).or(self.first.own_model());
        Some(model.unwrap_or(&self.state.newest.model).clone())
    }

    fn method(&self) -> String {
        let settings = &self.settings;
        format!(
            "A network of {} with {} channels for {} was trained by self-play, with Gumbel search (Danihelka and others, 2022), in generations of {}{}. \
             The starting agent was {} in self-play, and {} in the validation. A model was accepted only when it had won a race against the one before it, \
             by a betting confidence sequence (Waudby-Smith and Ramdas, 2024), with δ = {} for all races together.{}",
            counted(settings.layers as f64, "residual layer"),
            settings.channels,
            game_text(self.arena.rules),
            counted(settings.games as f64, "game"),
            match (&settings.records, &self.state.records) {
                (None, _) => String::new(),
                (_, None) => ", after learning from records".into(),
                (_, Some(counts)) => {
                    format!(", after learning from {}", counted(counts.games as f64, "record"))
                }
            },
            agent_text(&self.agent(None)),
            agent_text(&self.starting_agent()),
            settings.delta,
            match (self.result(), &self.state.best) {
                (Some(made), Some(best)) if made.generation != best.generation => {
                    " The result is the running mean of the weights at the end, which had no race of its own."
                }
                _ => "",
            }
        )
    }
}
