//! The directory that a command writes to, which may hold a user's files too.
//!
//! Each command lists its files there, with a hash of each. Only a file that is listed, and is still
//! as it was written, is ever removed or replaced. A file is listed first and then appears whole, by a
//! rename, so a kill leaves none that looks edited.

use std::cell::RefCell;
use std::collections::HashSet;
use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path, PathBuf};

use tempfile::NamedTempFile;

use super::numbers::listed;
use crate::common::{Error, Result, Seed};

pub struct Output {
    directory: PathBuf,
    list: File,
    /// The lines of the list.
    own: RefCell<HashSet<String>>,
    /// The user's files that are in the place of new ones.
    in_the_way: RefCell<Vec<String>>,
    _lock: Option<File>,
}

impl Output {
    /// Makes the directory if need be, and removes what `command` last wrote there. The `kept` files stay
    /// until they are replaced.
    pub fn open(directory: &Path, command: &str, kept: &[&str]) -> Result<Self> {
        fs::create_dir_all(directory).map_err(|cause| Error::file("make", directory, cause))?;
        // Two commands take turns, where the file system has locks.
        let _lock = File::open(directory).ok().filter(|opened| opened.lock().is_ok());
        let (path, mut own) = (directory.join(format!(".gridrace-{command}")), HashSet::new());
        let earlier = fs::read_to_string(&path).unwrap_or_default();
        for (written, name) in earlier.lines().filter_map(|line| line.split_once(' ')) {
            // A stored list may have a kept file with a dot in front.
            let name =
                kept.iter().find(|&&kept| kept == name.trim_start_matches('.')).unwrap_or(&name);
            let file = directory.join(name);
            let is_inside = Path::new(name).components().all(|c| matches!(c, Component::Normal(_)));
            if !is_inside || hash_of(&file).is_none_or(|now| now != written) {
                continue;
            } else if kept.contains(name) {
                own.insert(format!("{written} {name}\n"));
            } else {
                fs::remove_file(&file).map_err(|cause| Error::file("remove", &file, cause))?;
            }
        }
        let lines = String::from_iter(own.iter().map(String::as_str));
        let list = draft(&path, lines.as_bytes()).and_then(|draft| Ok(draft.persist(&path)?));
        let list = list.map_err(|cause| Error::file("write", &path, cause))?;
        let (directory, in_the_way) = (directory.to_owned(), RefCell::default());
        Ok(Self { directory, list, own: own.into(), in_the_way, _lock })
    }

    /// If a file of the user's has this name, it stays, and [`Self::finish`] fails.
    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> Result<()> {
        let (path, bytes, mut own) =
            (self.directory.join(name), bytes.as_ref(), self.own.borrow_mut());
        let is_own = hash_of(&path).is_some_and(|now| own.contains(&format!("{now} {name}\n")));
        if !is_own && path.symlink_metadata().is_ok() {
            let differs = !path.is_file() || fs::read(&path).ok().is_none_or(|now| now != bytes);
            self.in_the_way.borrow_mut().extend(differs.then(|| name.into()));
            return Ok(());
        }
        let line = format!("{} {name}\n", hash(bytes));
        let write = || {
            (&self.list).write_all(line.as_bytes())?;
            let draft = draft(&path, bytes)?;
            io::Result::Ok(if is_own {
                draft.persist(&path)
            } else {
                draft.persist_noclobber(&path)
            }?)
        };
        write().map_err(|cause| Error::file("write", &path, cause))?;
        own.insert(line);
        Ok(())
    }

    pub fn finish(&self) -> Result<()> {
        match &self.in_the_way.borrow()[..] {
            [] => Ok(()),
            names => Err(Error::Input(format!(
                "{} has files that were edited, or that this command did not write: {}. They are kept, and only the \
                 other files are new; move them away, or give another --out",
                self.directory.display(),
                listed(names)
            ))),
        }
    }
}

/// A file beside `path`. It has one name, so the next takes the place of one that a kill has left.
fn draft(path: &Path, bytes: &[u8]) -> io::Result<NamedTempFile> {
    const NAME: &str = ".gridrace-draft";
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)?;
    let _ = fs::remove_file(folder.join(NAME));
    let mut builder = tempfile::Builder::new();
    builder.prefix(NAME).rand_bytes(0).permissions(Permissions::from_mode(0o666));
    let mut draft = builder.tempfile_in(folder)?;
    draft.write_all(bytes).map(|()| draft)
}

/// Only of a plain file: a link is always the user's.
fn hash_of(file: &Path) -> Option<String> {
    file.symlink_metadata().ok().filter(|about| about.is_file())?;
    Some(hash(&fs::read(file).ok()?))
}

fn hash(bytes: &[u8]) -> String {
    format!("{:016x}", Seed::new(0).named(&String::from_utf8_lossy(bytes)).bits())
}
