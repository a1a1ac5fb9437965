//! The names of objects.

use crate::prelude::*;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

pub(crate) fn set_name<T: Managed>(object: &Object<T>, name: &OsStr) -> Result<()> {
    // The standard ignores trailing spaces, and cuts a long name. The limit is the same in both ABIs.
    let most = MPI_MAX_OBJECT_NAME.int(Flavor::Standard) as usize - 1;
    object.give_name(OsStr::from_bytes(name.as_bytes()[..name.len().min(most)].trim_ascii_end()));
    Ok(())
}

pub(crate) fn get_name<T: Managed>(object: &Object<T>, name: StringOut, length: Out<usize>) -> Result<()> {
    length.set(name.set(object.given_name().unwrap_or_else(|| T::default_name(object).into())));
    Ok(())
}
