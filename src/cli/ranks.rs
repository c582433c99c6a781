//! What the commands that run under a launcher share.

use super::terminal::complain;
use crate::common::{Error, Result};
use crate::engine::gpu::Gpu;
use crate::runner::cluster::{Rank, Transport, join_job};

/// Runs a command on this rank, then leaves the job. Rank 0 releases the others however it ends, and
/// they leave in step. Another rank's own failure ends the job by force, since the rest may be anywhere.
pub fn on_every_rank(command: impl FnOnce(&dyn Transport) -> Result<u8>) -> Result<u8> {
    let transport = join_job()?;
    let is_first = transport.rank() == Rank::FIRST;
    let exit_code = match command(&*transport) {
        Ok(exit_code) => exit_code,
        // Rank 0 has the same refusal, and says it once.
        Err(error @ Error::Input(_)) if !is_first => error.exit_code(),
        Err(error) if is_first => complain(&error),
        Err(error) => {
            transport.abort(complain(&error));
            error.exit_code()
        }
    };
    transport.close(exit_code);
    Ok(exit_code)
}

#[derive(Clone, Copy, clap::Args)]
pub struct GpuFlag {
    /// Play NoGo's playouts on a GPU, with the same results; needs a build with the feature gpu
    #[arg(long)]
    gpu: bool,
}

impl GpuFlag {
    /// Another rank may lack what rank 0 has, so its refusal is a failure of its own.
    pub fn open(self, transport: &dyn Transport) -> Result<()> {
        match self.gpu.then(Gpu::open) {
            Some(Err(error)) if transport.rank() == Rank::FIRST => Err(error),
            Some(Err(error)) => Err(Error::Failed(error.to_string())),
            _ => Ok(()),
        }
    }
}

pub fn thread_count() -> impl clap::builder::TypedValueParser<Value = usize> {
    clap::builder::RangedU64ValueParser::new().range(1..=1024)
}
