//! Keeps a second writer out of a run directory.

use std::fs::{File, TryLockError};
use std::io::Write;
use std::path::Path;
use std::time::{Duration, Instant};

use crate::error::{Error, Result};

/// The ranks of a killed launcher take a moment to notice and end.
const PATIENCE: Duration = Duration::from_secs(3);

/// A lock of the operating system's, which ends with its process however that ends.
pub struct Lock {
    _file: File,
}

impl Lock {
    pub fn take(directory: &Path) -> Result<Self> {
        let path = directory.join("lock");
        let failed = |cause| Error::file("lock", &path, cause);
        let mut file = File::options().append(true).create(true).open(&path).map_err(failed)?;
        let started = Instant::now();
        loop {
            match file.try_lock() {
                Ok(()) => break,
                Err(TryLockError::Error(cause)) => return Err(failed(cause)),
                Err(TryLockError::WouldBlock) if started.elapsed() < PATIENCE => {
                    std::thread::sleep(PATIENCE / 50)
                }
                Err(TryLockError::WouldBlock) => {
                    let holder = std::fs::read_to_string(&path).unwrap_or_default();
                    return Err(Error::Failed(format!(
                        "{} is in use by another run ({}); wait for it to end, or choose another --out",
                        directory.display(),
                        holder.trim()
                    )));
                }
            }
        }
        let host = rustix::system::uname().nodename().to_string_lossy().into_owned();
        file.set_len(0)
            .and_then(|()| writeln!(file, "process {} on {host}", std::process::id()))
            .map_err(failed)?;
        Ok(Self { _file: file })
    }
}
