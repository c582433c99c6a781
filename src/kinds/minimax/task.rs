//! One timing.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::Instant;

use serde::{Deserialize, Serialize};

use crate::common::{Checkpoint, Error, Halt, Result, Seed, WorkerContext};
use crate::engine::gpu::Gpu;
use crate::engine::search::minimax::{Bitboard, Minimax, ScoreTable};
use crate::engine::search::on_threads;
use crate::kinds::shared::Task;
use crate::runner::{Counted, TaskId};

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Search {
    pub minimax: Minimax,
    pub on_gpu: bool,
}

impl Search {
    /// Chen and Ji's hybrid has several threads feed the GPU.
    pub fn scoring(self) -> &'static str {
        match (self.on_gpu, self.minimax.threads) {
            (false, _) => "cpu",
            (true, 1) => "gpu",
            (true, _) => "hybrid",
        }
    }
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Work {
    Search(Search),
    /// Inserts of random keys.
    LockFree {
        keys: usize,
        threads: usize,
    },
    /// The same, into the standard library's map behind a mutex.
    Locked {
        keys: usize,
        threads: usize,
    },
}

impl Work {
    pub fn series(self) -> String {
        match self {
            Self::Search(Search { minimax: Minimax { depth, order, threads }, on_gpu }) => {
                format!("{}-{depth}x{threads}", if on_gpu { "gpu" } else { order.name() })
            }
            Self::LockFree { keys, threads } => format!("lock-free-{keys}x{threads}"),
            Self::Locked { keys, threads } => format!("locked-{keys}x{threads}"),
        }
    }

    /// Opens any GPU that it needs, and has the shader compiled before the clock starts.
    fn prepare(self) -> Result<Option<&'static Gpu>> {
        let Self::Search(Search { minimax, on_gpu: true }) = self else { return Ok(None) };
        let gpu = Some(Gpu::open()?);
        Minimax { depth: 1, ..minimax }.search_with(gpu, Bitboard::default(), &Halt::default());
        Ok(gpu)
    }

    /// Its states or keys, and the repeated ones. Both tables are made at their full size.
    fn perform(self, gpu: Option<&Gpu>, halt: &Halt) -> Option<(u64, u64)> {
        match self {
            Self::Search(Search { minimax, .. }) => minimax
                .search_with(gpu, Bitboard::default(), halt)
                .map(|searched| (searched.states, searched.repeated)),
            Self::LockFree { keys, threads } => {
                let table = ScoreTable::new(keys);
                insert_all(keys, threads, halt, |key| {
                    let (entry, is_new) = table.entry(key);
                    entry.set(1);
                    is_new
                })
            }
            Self::Locked { keys, threads } => {
                let map = Mutex::new(HashMap::with_capacity(keys));
                insert_all(keys, threads, halt, |key| {
                    map.lock().is_ok_and(|mut map| map.insert(key, 1_i16).is_none())
                })
            }
        }
    }
}

fn insert_all(
    keys: usize,
    threads: usize,
    halt: &Halt,
    insert: impl Fn(u64) -> bool + Sync,
) -> Option<(u64, u64)> {
    let inserted = on_threads(threads, |thread| {
        let numbers = (thread..keys).step_by(threads).take_while(|_| !halt.is_raised());
        numbers
            .filter(|&number| {
                insert((Seed::new(number as u64 + 1).bits() & ScoreTable::MAX_KEY).max(1))
            })
            .count() as u64
    });
    (!halt.is_raised()).then(|| (inserted.iter().sum(), 0))
}

#[derive(Serialize, Deserialize)]
pub struct Timing {
    pub work: Work,
    pub run: u64,
}

#[derive(Serialize, Deserialize)]
pub struct Timed {
    pub series: String,
    pub run: u64,
    pub states: u64,
    pub repeated: u64,
    pub seconds: f64,
    /// Those that the rank may run on.
    pub cores: usize,
}

/// A timing counts as a game.
impl Task for Timing {
    type Output = Timed;

    fn id(&self) -> TaskId {
        TaskId(self.work.series(), self.run)
    }

    fn perform(
        &self,
        context: &WorkerContext,
        checkpoint: &mut Checkpoint,
    ) -> Result<Option<Timed>> {
        let (gpu, started) = (self.work.prepare()?, Instant::now());
        let done = self.work.perform(gpu, &context.halt);
        let seconds = started.elapsed().as_secs_f64();
        if done.is_none() && !context.halt.is_raised() {
            return Err(Error::Failed("the GPU failed; the same command resumes the run".into()));
        }
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        checkpoint.share_done = f64::from(done.is_some());
        Ok(done.map(|(states, repeated)| Timed {
            series: self.work.series(),
            run: self.run,
            states,
            repeated,
            seconds,
            cores,
        }))
    }

    fn games(&self) -> u64 {
        1
    }

    fn count(_: &Timed) -> Counted {
        Counted::games(1)
    }
}
