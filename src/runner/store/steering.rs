//! What `gridrace stop` and `gridrace set` leave in the directory of a run or a sweep, for its jobs to find.
//!
//! They take no lock. Each `set` makes a file of its own, and the latest value of a key holds.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use toml::Table;

use super::files::{FORMAT, numbered_files};
use super::sweep::INDEX;
use crate::common::config::Input;
use crate::common::{Error, Result};

const STOPPED: &str = "STOPPED";
const SETS: &str = "set";

#[derive(Serialize, Deserialize)]
struct SetFile {
    format: u32,
    /// By their dotted paths.
    keys: Table,
}

/// Whether it, or its sweep, is stopped until that is undone.
pub fn is_stopped(directory: &Path) -> bool {
    with_its_sweep(directory).any(|home| home.join(STOPPED).exists())
}

pub fn mark_stopped(directory: &Path) -> Result<()> {
    let path = directory.join(STOPPED);
    let text = "No job works here until `gridrace stop --undo`, which removes this file.\n";
    fs::write(&path, text).map_err(|cause| Error::file("write", &path, cause))
}

pub fn unmark_stopped(directory: &Path) -> Result<()> {
    let path = directory.join(STOPPED);
    match fs::remove_file(&path) {
        Err(cause) if cause.kind() != ErrorKind::NotFound => {
            Err(Error::file("remove", &path, cause))
        }
        _ => Ok(()),
    }
}

/// It grows with each `set` of it or of its sweep.
pub fn count_sets(directory: &Path) -> usize {
    set_files(directory).len()
}

/// The keys that have been set, with their values.
pub fn set_keys(directory: &Path) -> Result<Table> {
    let mut keys = Table::new();
    for path in set_files(directory) {
        // The cause might quote a secret of an `env`.
        let damaged =
            |_| Error::Input(format!("{} is damaged; restore it, or remove it", path.display()));
        let file: SetFile = toml::from_str(Input::read(&path)?.text()?).map_err(damaged)?;
        if file.format > FORMAT {
            let (path, format) = (path.display(), file.format);
            return Err(Error::Input(format!(
                "{path} has format {format}; install a newer gridrace to read it"
            )));
        }
        keys.extend(file.keys);
    }
    Ok(keys)
}

pub fn add_set(directory: &Path, keys: Table) -> Result<()> {
    let folder = directory.join(SETS);
    let text = toml::to_string(&SetFile { format: FORMAT, keys }).expect("the keys came from TOML");
    let add = || {
        fs::create_dir_all(&folder)?;
        let mut builder = tempfile::Builder::new();
        let mut draft =
            builder.permissions(fs::Permissions::from_mode(0o666)).tempfile_in(&folder)?;
        draft.write_all(text.as_bytes())?;
        draft.as_file().sync_data()?;
        loop {
            let number = numbered_files(&folder, ".toml")?.last().map_or(1, |(last, _)| last + 1);
            match draft.persist_noclobber(folder.join(format!("{number:04}.toml"))) {
                Err(taken) if taken.error.kind() == ErrorKind::AlreadyExists => draft = taken.file,
                kept => return kept.map(drop).map_err(|failure| failure.error),
            }
        }
    };
    add().map_err(|cause| Error::file("write", &folder, cause))
}

fn set_files(directory: &Path) -> Vec<PathBuf> {
    let files = |home: PathBuf| numbered_files(&home.join(SETS), ".toml").unwrap_or_default();
    with_its_sweep(directory).flat_map(files).map(|(_, path)| path).collect()
}

/// That comes first, if there is one.
fn with_its_sweep(directory: &Path) -> impl Iterator<Item = PathBuf> {
    let own = std::path::absolute(Path::new(".").join(directory)).unwrap_or_default();
    let sweep = own.parent().filter(|parent| parent.join(INDEX).exists()).map(Path::to_owned);
    // Opening a directory makes NFS ask the server, and not recall that a file was absent.
    sweep.into_iter().chain([own]).inspect(|home| drop(File::open(home)))
}
