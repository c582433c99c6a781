//! The task that fits patterns to a teacher's games.

use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::common::{Checkpoint, Result, WorkerContext, thread_cpu_time};
use crate::engine::mining::{Mined, Mining};
use crate::kinds::rbgp::series::SeriesId;
use crate::kinds::shared::OtherTask;
use crate::runner::{Simulated, TaskId};

/// What a fit takes for each position, about. Only a simulation asks.
const SECONDS_A_POSITION: f64 = 0.0006;

#[derive(Serialize, Deserialize)]
pub struct Fit {
    pub generation: u64,
    /// About as many as it has.
    pub positions: usize,
    pub mining: Mining,
}

/// The result of a [`Fit`], as the log holds it.
#[derive(Serialize, Deserialize)]
pub struct Fitted {
    pub series: String,
    /// Every result has one. It is 0.
    first: u64,
    pub mined: Mined,
    cpu_microseconds: u64,
}

impl Fit {
    pub fn id_in(generation: u64) -> TaskId {
        TaskId(SeriesId::Fit { generation }.to_string(), 0)
    }

    fn output(&self, mined: Mined, cpu_microseconds: u64) -> Fitted {
        let TaskId(series, first) = self.id();
        Fitted { series, first, mined, cpu_microseconds }
    }
}

impl OtherTask for Fit {
    type Output = Fitted;

    fn id(&self) -> TaskId {
        Self::id_in(self.generation)
    }

    fn perform(
        &self,
        context: &WorkerContext,
        checkpoint: &mut Checkpoint,
    ) -> Result<Option<Fitted>> {
        let started = thread_cpu_time();
        let mined = self.mining.mine(&context.halt, checkpoint)?;
        Ok(mined.map(|mined| self.output(mined, (thread_cpu_time() - started).as_micros() as u64)))
    }

    fn simulate(&self) -> Result<Simulated> {
        let mined = Mined { sets: vec![Vec::new(); 3], ..Mined::default() };
        let (output, seconds) =
            (json!(self.output(mined, 0)).to_string(), SECONDS_A_POSITION * self.positions as f64);
        Ok(Simulated { cost: Some(0.0), seconds, output, ..Simulated::default() })
    }
}
