//! A file that the user named.

use std::io::Read;
use std::path::{Path, PathBuf};

use crate::common::{Confinement, Error, Result};

#[derive(Clone)]
pub struct Input {
    pub path: PathBuf,
    pub bytes: Vec<u8>,
}

impl Input {
    /// Room for tens of thousands of patterns.
    pub const MAX_BYTES: u64 = 8 << 20;

    pub fn read(path: &Path) -> Result<Self> {
        Self::read_up_to(path, Self::MAX_BYTES)
    }

    pub fn read_up_to(path: &Path, limit: u64) -> Result<Self> {
        Self::read_from(path, Confinement::open(path), limit)
    }

    /// `path` is the name that errors give it.
    pub fn read_from(path: &Path, source: std::io::Result<impl Read>, limit: u64) -> Result<Self> {
        let mut bytes = Vec::new();
        source
            .and_then(|file| file.take(limit + 1).read_to_end(&mut bytes))
            .map_err(|cause| Error::Input(format!("cannot read {}: {cause}", path.display())))?;
        if bytes.len() as u64 > limit {
            return Err(Error::Input(format!(
                "{} is larger than the limit of {} MB",
                path.display(),
                limit >> 20
            )));
        }
        Ok(Self { path: path.to_owned(), bytes })
    }

    /// Without any byte order mark.
    pub fn text(&self) -> Result<&str> {
        std::str::from_utf8(&self.bytes).map(|text| text.trim_start_matches('\u{feff}')).map_err(
            |cause| {
                let line = 1 + self.bytes[..cause.valid_up_to()]
                    .iter()
                    .filter(|&&byte| byte == b'\n')
                    .count();
                Error::Input(format!(
                    "{}:{line}: this is not UTF-8 text; save the file as UTF-8",
                    self.path.display()
                ))
            },
        )
    }

    /// Each with its number, however they end.
    pub fn lines(&self) -> Result<impl Iterator<Item = (usize, &str)>> {
        Ok((1..).zip(self.text()?.lines().flat_map(|line| line.split('\r'))))
    }

    pub fn fault_at(&self, line: impl std::fmt::Display, cause: impl std::fmt::Display) -> Error {
        Error::Input(format!("{}:{line}: {cause}", self.path.display()))
    }
}
