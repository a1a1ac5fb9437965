//! Error classes, codes and strings.

use crate::errors::{ADDED, class_of, describe};
use crate::prelude::*;
use std::ffi::OsStr;

pub(crate) fn error_class(call: &Call, code: i32, class: Out<i32>) -> Result<()> {
    class.set(class_of(code, call.flavor()).ok_or_else(|| unknown(code))?);
    Ok(())
}

pub(crate) fn error_string(call: &Call, code: i32, string: StringOut, length: Out<usize>) -> Result<()> {
    length.set(string.set(describe(code, call.flavor()).ok_or_else(|| unknown(code))?));
    Ok(())
}

fn unknown(code: i32) -> Error {
    error!(Arg, "errorcode: {code} is no error code; give one that an MPI call returned")
}

pub(crate) fn add_error_class(call: &Call, class: Out<i32>) -> Result<()> {
    class.set(lock(&ADDED).add(None, call.flavor())?);
    Ok(())
}

pub(crate) fn add_error_code(call: &Call, class: i32, code: Out<i32>) -> Result<()> {
    let is_class = class != 0 && class_of(class, call.flavor()) == Some(class);
    ensure!(is_class, Arg, "errorclass: {class} is no error class; give MPI_ERR_... or one from MPI_Add_error_class");
    code.set(lock(&ADDED).add(Some(class), call.flavor())?);
    Ok(())
}

pub(crate) fn add_error_string(call: &Call, code: i32, string: &OsStr) -> Result<()> {
    let (length, most) = (string.len(), MPI_MAX_ERROR_STRING.int(call.flavor()) as usize);
    ensure!(length <= most, Arg, "string: it has {length} bytes; give at most {most}");
    lock(&ADDED).replace_text(code, Some(string.to_owned()), call.flavor()).map(drop)
}

pub(crate) fn remove_error_class(call: &Call, class: i32) -> Result<()> {
    lock(&ADDED).remove(class, true, call.flavor())
}

pub(crate) fn remove_error_code(call: &Call, code: i32) -> Result<()> {
    lock(&ADDED).remove(code, false, call.flavor())
}

pub(crate) fn remove_error_string(call: &Call, code: i32) -> Result<()> {
    let removed = lock(&ADDED).replace_text(code, None, call.flavor())?;
    ensure!(removed.is_some(), Arg, "errorcode: {code} has no string; remove only what MPI_Add_error_string added");
    Ok(())
}
