//! Runs a search as a split tree: periods of work, with a merge and a plan between them.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use super::{Resources, Search, Spent};
use crate::common::Result;
use crate::engine::games::Position;
use crate::engine::search::mcts::forest::{Expand, ForestOf};
use crate::engine::search::mcts::selection::Selector;
use crate::engine::search::mcts::settings::Budget;
use crate::engine::search::mcts::split::{Splitter, TOP};
use crate::engine::search::mcts::spread::Period;
use crate::engine::search::mcts::tree::Tree;

impl<G: Position> Search<'_, G> {
    pub(super) fn run_split(&self, expand: Expand<G>) -> Result<Spent> {
        let Resources { simd, halt, group, spread, parallelism, .. } = self.resources;
        let (mut forests, mut splitters) = (Vec::new(), Vec::new());
        for &(trees, _) in &self.forests {
            forests.push(ForestOf {
                trees,
                expand,
                selector: Selector::new(&self.policy.settings),
                cpuct: self.policy.model.as_ref().map(|_| self.policy.settings.cpuct as f32),
                simd,
            });
        }
        let period =
            if let Some(Period::Playouts(period)) = spread.period() { Some(period) } else { None };
        for (forest, &(_, seed)) in forests.iter().zip(&self.forests) {
            splitters.push(Splitter::new(
                forest,
                group,
                seed.named("top"),
                self.most_top_nodes(),
                period.unwrap_or(1000),
            ));
        }
        for round in 1_u32.. {
            let has_more = !halt.is_raised()
                && (0..parallelism.trees).any(|tree| self.playouts.has_more(tree));
            let (mut goes_on, cpu) = (false, self.spent_here().cpu);
            for (splitter, (trees, _)) in splitters.iter_mut().zip(&self.forests) {
                let is_searching = splitter.merge(has_more, cpu, halt)?;
                if round == 1 {
                    trees[TOP].visits_before.store(trees[TOP].visits.load(Relaxed), Relaxed);
                    self.playouts.start_from(trees[TOP].visits.load(Relaxed));
                }
                if is_searching {
                    splitter.send_workers();
                }
                goes_on |= is_searching;
            }
            if !goes_on {
                break;
            }
            self.first_worker.store(splitters[0].first_worker, Relaxed);
            self.playouts
                .pause_at
                .store(period.map_or(u32::MAX, |period| period.saturating_mul(round)), Relaxed);
            let started = Instant::now();
            self.work_until_paused(&mut || {
                if matches!(spread.period(), Some(Period::Time(period)) if started.elapsed() >= period) {
                    self.is_paused.store(true, Relaxed);
                }
                Ok(())
            })?;
            self.is_paused.store(false, Relaxed);
        }
        Ok(Spent { merges: splitters[0].merges, cpu: splitters[0].cpu, ..self.spent_here() })
    }

    /// It is the same on every rank. A plan adds at most a node for each worker.
    pub(super) fn most_top_nodes(&self) -> usize {
        let ranks = self.resources.group.map_or(1, |group| group.size);
        let descents = match (self.playouts.budget, self.resources.spread.period()) {
            (_, None) => 512,
            (Budget::Playouts(playouts), Some(Period::Playouts(period))) => {
                ranks * playouts as usize / period as usize + 512
            }
            _ => 1 << 16,
        };
        descents
            .min(((self.policy.settings.tree_mb as usize) << 20) / 4 / Tree::<G>::BYTES_PER_NODE)
            .max(1)
    }
}
