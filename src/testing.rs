//! Helpers for the unit tests.

use std::io::Write;
use std::path::Path;

use proptest::test_runner::{Config, RngSeed};

/// Property tests draw the same cases on every run.
pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// The lines of a JSON-lines file of outside reference data, or none where it is absent.
pub fn reference(name: &str) -> Vec<serde_json::Value> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/reference").join(name);
    let Ok(text) = std::fs::read_to_string(&path) else {
        // Written past the test harness, which would swallow `eprintln!`.
        writeln!(std::io::stderr(), "skipped: {} is absent", path.display()).unwrap();
        return Vec::new();
    };
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}
