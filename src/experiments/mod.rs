//! The kinds of job, a folder each.

mod matches;
mod rbgp;
mod series;

use crate::cluster::{Halt, Local};
use crate::error::Error;
use crate::runner::{Ending, Kind, Run};

pub const KINDS: &[Kind] = &[Kind::of::<rbgp::Campaign>(), Kind::of::<matches::Match>()];

impl Run {
    /// Runs or resumes the job in this process, to its end or its walltime.
    pub fn start(&self) -> Result<Ending, Error> {
        Ok(self
            .start_on(&Local::alone(), KINDS, &Halt::default())?
            .expect("a process alone is rank 0"))
    }
}
