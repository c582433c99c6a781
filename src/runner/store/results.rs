//! Writes the files of a run that a user may open, and so may have edited. No edit is overwritten.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use sha2::{Digest, Sha256};

use super::RunDirectory;
use crate::common::config::Document;
use crate::common::{Error, Result};

/// By name, the hashes of what the run last wrote, and of what was there before. A kill may leave either.
const WRITTEN: &str = ".gridrace-run";

impl RunDirectory {
    /// A file that the run did not write is first copied to `NAME.~1~`, as `cp --backup` does.
    /// Returns a warning for each that had been the run's.
    pub fn write_keeping_edits(&self, files: &[(&str, &[u8])]) -> Result<Vec<String>> {
        let list = fs::read(self.path.join(WRITTEN)).unwrap_or_default();
        let mut written: BTreeMap<String, Vec<String>> =
            serde_json::from_slice(&list).unwrap_or_default();
        let (hash, mut warnings) =
            (|bytes: &[u8]| hex::encode(&Sha256::digest(bytes)[..8]), Vec::new());
        for &(name, bytes) in files {
            let (path, new) = (self.path.join(name), hash(bytes));
            let mut old = fs::read(&path).ok().filter(|old| old != bytes).map(|old| hash(&old));
            let is_own = |old: &String| {
                written.get(name).map_or_else(|| is_a_plain_job(&path), |own| own.contains(old))
            };
            if old.take_if(|old| !is_own(old)).is_some() {
                let backup = (1..)
                    .map(|number| format!("{name}.~{number}~"))
                    .find(|backup| !self.path.join(backup).exists());
                let backup = backup.expect("there are not that many files");
                self.check_lock()?;
                fs::copy(&path, self.path.join(&backup))
                    .map_err(|cause| Error::file("keep", &path, cause))?;
                warnings.extend(
                    written
                        .contains_key(name)
                        .then(|| format!("{name} was edited; your version is now {backup}")),
                );
            }
            written.insert(name.into(), old.into_iter().chain([new]).collect());
        }
        self.write(WRITTEN, serde_json::json!(written).to_string().as_bytes())?;
        files.iter().try_for_each(|(name, bytes)| self.write(name, bytes)).map(|()| warnings)
    }
}

/// Whether a file is a job just as a run writes one. A copy of that would only spread its `env`.
fn is_a_plain_job(path: &Path) -> bool {
    let text = fs::read_to_string(path).unwrap_or_default();
    let job = text.strip_prefix(Document::STORED_HEADER);
    job.is_some_and(|job| job.parse::<toml::Table>().is_ok_and(|table| table.to_string() == job))
}
