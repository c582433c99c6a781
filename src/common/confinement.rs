//! Keeps a process that serves runs to their folders, whatever their files name.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

static FOLDERS: OnceLock<Vec<PathBuf>> = OnceLock::new();

pub struct Confinement;

impl Confinement {
    /// From now on, this process reads only plain files below these canonical paths, and starts no user's program.
    pub fn begin(folders: Vec<PathBuf>) {
        FOLDERS.get_or_init(|| folders);
    }

    /// Whether a path that exists leads into the folders, through any links.
    pub fn allows(path: &Path) -> bool {
        FOLDERS.get().is_none_or(|folders| {
            path.canonicalize()
                .is_ok_and(|path| folders.iter().any(|folder| path.starts_with(folder)))
        })
    }

    pub fn open(path: &Path) -> io::Result<File> {
        if FOLDERS.get().is_some() && !(path.metadata()?.is_file() && Self::allows(path)) {
            return Err(io::Error::new(
                ErrorKind::PermissionDenied,
                "it is not a file of the served folders",
            ));
        }
        File::open(path)
    }

    /// Fails if no program may be started.
    pub fn check_start() -> io::Result<()> {
        match FOLDERS.get() {
            Some(_) => {
                Err(io::Error::new(ErrorKind::PermissionDenied, "a server starts no program"))
            }
            None => Ok(()),
        }
    }
}
