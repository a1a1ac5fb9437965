//! A file that is opened before the job and written after it.

use anyhow::{Context, Result};
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

/// If it is never filled, it is left as it was found. So a mistaken `--trace ./program` destroys nothing.
#[derive(Debug)]
pub struct Destination {
    path: PathBuf,
    file: File,
    is_new_and_empty: bool,
}

impl Destination {
    pub fn open(option: &str, path: &Path) -> Result<Self> {
        let is_new_and_empty = path.symlink_metadata().is_err();
        let file = File::options().append(true).create(true).open(path);
        let file = file.with_context(|| format!("{option}: cannot write {path:?}"))?;
        Ok(Self { path: path.to_owned(), file, is_new_and_empty })
    }

    pub fn is_same_as(&self, other: &Self) -> bool {
        let identity = |file: &File| file.metadata().ok().filter(|it| it.is_file()).map(|it| (it.dev(), it.ino()));
        identity(&self.file).is_some_and(|own| Some(own) == identity(&other.file))
    }

    /// Replaces its contents, and says so, with the remark that `write` gives.
    pub fn fill(mut self, noun: &str, write: impl FnOnce(&mut dyn Write) -> io::Result<String>) -> Result<String> {
        self.is_new_and_empty = false;
        let attempt = || {
            if self.file.metadata()?.is_file() {
                self.file.set_len(0)?;
            }
            let mut out = BufWriter::with_capacity(1 << 16, &self.file);
            write(&mut out).and_then(|remark| out.flush().map(|()| remark))
        };
        let remark = attempt().with_context(|| format!("cannot write the {noun} to {:?}", self.path))?;
        Ok(format!("wrote the {noun} to {:?}{remark}", self.path))
    }
}

impl Drop for Destination {
    fn drop(&mut self) {
        if self.is_new_and_empty && self.file.metadata().is_ok_and(|it| it.len() == 0) {
            _ = std::fs::remove_file(&self.path);
        }
    }
}
