//! Files, and the error handler of `MPI_FILE_NULL`.

use super::{HeldErrhandler, Managed, Object, managed_as};
use std::sync::Mutex;
use tutti_base::lock;
use tutti_io::File;

impl Managed for File {
    managed_as!(File, File);
}

static DEFAULT_ERRHANDLER: Mutex<Option<HeldErrhandler>> = Mutex::new(None);

/// The handler of `file`. That of no file gets the errors that concern none, and is the one that new files start with.
pub fn file_errhandler(file: Option<&Object<File>>) -> HeldErrhandler {
    file.map_or_else(|| lock(&DEFAULT_ERRHANDLER).clone(), Object::errhandler).unwrap_or_else(HeldErrhandler::returning)
}

/// Replaces a [`file_errhandler`].
pub fn set_file_errhandler(file: Option<&Object<File>>, errhandler: HeldErrhandler) {
    match file {
        Some(file) => file.set_errhandler(errhandler),
        None => *lock(&DEFAULT_ERRHANDLER) = Some(errhandler),
    }
}
