//! The names and the format of a run's files, and how they are read and replaced.

use std::fs;
use std::io::{self, Read, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;

use crate::common::{Confinement, Error, Result};

/// The version of the log and the JSON files.
pub const FORMAT: u32 = 1;

/// The version of a log file that jobs join and leave. It has events that format 1 lacks.
pub const ELASTIC_FORMAT: u32 = 2;

pub const JOB: &str = "job.toml";

/// A JSON file of the directory, if it is there. `cure` says what to do if it is damaged.
pub fn read_json<T: DeserializeOwned>(path: &Path, cure: &str) -> Result<Option<T>> {
    let mut bytes = Vec::new();
    match Confinement::open(path).and_then(|mut file| file.read_to_end(&mut bytes)) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(None),
        read => read.map_err(|cause| Error::file("read", path, cause))?,
    };
    serde_json::from_slice(&bytes).map_err(|cause| {
        Error::Input(format!(
            "{}:{}: this file is damaged ({cause}); nothing was changed. {cure}",
            path.display(),
            cause.line()
        ))
    })
}

pub fn replace(path: &Path, draft: &Path, bytes: &[u8]) -> Result<()> {
    if fs::read(path).is_ok_and(|old| old == bytes) {
        return Ok(());
    }
    replace_with_mode(path, draft, bytes, 0o666)
}

/// The user's umask may take permissions away from `mode`.
pub fn replace_with_mode(path: &Path, draft: &Path, bytes: &[u8], mode: u32) -> Result<()> {
    let replace = || {
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        let _ = fs::remove_file(draft);
        let mut file = fs::File::options().write(true).create_new(true).mode(mode).open(draft)?;
        file.write_all(bytes)?;
        file.sync_data()?;
        fs::rename(draft, path)
    };
    replace().map_err(|cause| {
        let _ = fs::remove_file(draft);
        Error::file("write", path, cause)
    })
}

/// The files of `directory` that are named by a number and `suffix`, in order.
pub fn numbered_files(directory: &Path, suffix: &str) -> io::Result<Vec<(u64, PathBuf)>> {
    if !directory.exists() {
        return Ok(Vec::new());
    }
    let mut files = Vec::new();
    for entry in fs::read_dir(directory)? {
        let path = entry?.path();
        let number: Option<u32> =
            path.file_name().and_then(|name| name.to_str()?.strip_suffix(suffix)?.parse().ok());
        files.extend(number.map(|number| (number.into(), path)));
    }
    files.sort();
    Ok(files)
}
