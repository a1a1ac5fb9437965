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

pub(crate) fn get_name<T: Managed>(object: Option<&Object<T>>, name: StringOut, length: Out<usize>) -> Result<()> {
    let given = object.and_then(Object::given_name);
    length.set(name.set(given.unwrap_or_else(|| object.map_or(T::KIND.null().name(), T::default_name).into())));
    Ok(())
}
