//! The flag that stops a rank's work.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use super::error::{Error, Result};

/// Tells the threads of a rank to drop what they are doing. Every wait and every search heeds it.
#[derive(Clone, Default)]
pub struct Halt(Arc<AtomicBool>);

impl Halt {
    /// The longest that a wait goes without looking at the flag.
    pub const PATIENCE: Duration = Duration::from_millis(50);

    pub fn raise(&self) {
        self.0.store(true, Ordering::SeqCst);
    }

    #[inline]
    pub fn is_raised(&self) -> bool {
        self.0.load(Ordering::SeqCst)
    }

    /// Fails once it is raised, for work that has no other way to end early.
    pub fn check(&self) -> Result<()> {
        if self.is_raised() { Err(Error::Failed("it was told to stop".into())) } else { Ok(()) }
    }

    /// The flag itself, for a signal handler to raise.
    pub fn flag(&self) -> Arc<AtomicBool> {
        self.0.clone()
    }

    /// Raises the flag when the guard is dropped, by a return or by a panic.
    pub fn on_drop(&self) -> impl Drop + use<> {
        struct Guard(Halt);
        impl Drop for Guard {
            fn drop(&mut self) {
                self.0.raise();
            }
        }
        Guard(self.clone())
    }
}
