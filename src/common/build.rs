//! The name of this build.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::{env, fs};

use sha2::{Digest, Sha256};

use super::process::Process;

/// A hash of gridrace's own source.
///
/// It changes at every edit, so it is a static: a constant would be compiled into each of its users.
static BUILD: &str = env!("GRIDRACE_BUILD");

static HAS_ADDED_CODE: AtomicBool = AtomicBool::new(false);

/// The source of an outer program is out of reach, and no sample of games would show every change of a rule.
/// So its executable is hashed. One that cannot be read is like no other.
static EXECUTABLE: LazyLock<String> = LazyLock::new(|| {
    // The first is the running file even if a new build has taken its name.
    let bytes = fs::read("/proc/self/exe").or_else(|_| fs::read(env::current_exe()?));
    let unique = |_| format!("{} {:?}", Process::this(), std::time::SystemTime::now()).into_bytes();
    hex::encode(&Sha256::digest(bytes.unwrap_or_else(unique))[..8])
});

impl Process {
    /// The name of the code that this process runs. Only processes of one build may share work or a cache.
    pub fn build() -> &'static str {
        if HAS_ADDED_CODE.load(Relaxed) { &EXECUTABLE } else { BUILD }
    }

    /// Notes that the program adds a game or a job kind, whose code is then part of the build.
    pub fn note_added_code() {
        HAS_ADDED_CODE.store(true, Relaxed);
    }
}
