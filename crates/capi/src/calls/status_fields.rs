//! The public fields of a status, and its cancelled flag.

use crate::prelude::*;

pub(crate) fn status_get_source(status: UserStatus, source: Out<i32>) -> Result<()> {
    source.set(status.field(MPI_F_SOURCE));
    Ok(())
}

pub(crate) fn status_get_tag(status: UserStatus, tag: Out<i32>) -> Result<()> {
    tag.set(status.field(MPI_F_TAG));
    Ok(())
}

pub(crate) fn status_get_error(status: UserStatus, error: Out<i32>) -> Result<()> {
    error.set(status.field(MPI_F_ERROR));
    Ok(())
}

pub(crate) fn test_cancelled(status: UserStatus, cancelled: Out<bool>) -> Result<()> {
    cancelled.set(status.is_cancelled());
    Ok(())
}

pub(crate) fn status_set_source(status: UserStatus, source: i32) -> Result<()> {
    status.set_field(MPI_F_SOURCE, source);
    Ok(())
}

pub(crate) fn status_set_tag(status: UserStatus, tag: i32) -> Result<()> {
    status.set_field(MPI_F_TAG, tag);
    Ok(())
}

pub(crate) fn status_set_error(status: UserStatus, error: i32) -> Result<()> {
    status.set_field(MPI_F_ERROR, error);
    Ok(())
}

pub(crate) fn status_set_cancelled(status: UserStatus, cancelled: bool) -> Result<()> {
    status.set_cancelled(cancelled);
    Ok(())
}
