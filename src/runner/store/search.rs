//! Finds the runs in a folder.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use super::files::JOB;
use super::sweep::INDEX;
use crate::common::config::Document;
use crate::common::{Error, Result};

const MOST_DEPTH: usize = 3;
const MOST_FOLDERS: usize = 50_000;

/// Whether a run has begun there. A user's own job.toml does not make it one.
pub fn is_a_run(directory: &Path) -> bool {
    let job = directory.join(JOB);
    let has_the_header =
        || std::fs::read(&job).is_ok_and(|job| job.starts_with(Document::STORED_HEADER.as_bytes()));
    job.is_file() && (directory.join("events/0001.jsonl").exists() || has_the_header())
}

pub fn is_a_sweep(directory: &Path) -> bool {
    directory.join(INDEX).exists()
}

/// The runs and the sweeps at `folder` or up to three levels below it, by name. It does not look into them.
pub fn runs_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let unreadable = |cause| Error::Input(format!("cannot read {}: {cause}", folder.display()));
    folder.read_dir().map_err(unreadable)?;
    let (mut found, mut open, mut seen) = (Vec::new(), VecDeque::from([(folder.to_owned(), 0)]), 0);
    while let Some((directory, depth)) = open.pop_front() {
        if is_a_run(&directory) || is_a_sweep(&directory) {
            found.push(directory);
        } else if depth < MOST_DEPTH {
            for entry in directory.read_dir().into_iter().flatten().flatten() {
                let may_be_a_folder = entry.file_type().is_ok_and(|kind| !kind.is_file());
                if may_be_a_folder && !entry.file_name().as_encoded_bytes().starts_with(b".") {
                    open.push_back((entry.path(), depth + 1));
                    seen += 1;
                }
            }
        }
        if seen > MOST_FOLDERS {
            let folder = folder.display();
            return Err(Error::Input(format!(
                "{folder} has more than {MOST_FOLDERS} folders; name one that holds the runs"
            )));
        }
    }
    found.sort();
    Ok(found)
}
