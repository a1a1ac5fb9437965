//! Info objects.

use crate::prelude::*;
use std::ffi::OsStr;

type InfoObject = Object<SharedInfo>;

pub(crate) fn info_create(info: New<SharedInfo>) -> Result<()> {
    info.create(Info::new()).map(drop)
}

pub(crate) fn info_dup(info: &InfoObject, duplicate: New<SharedInfo>) -> Result<()> {
    duplicate.create(lock(info).clone()).map(drop)
}

pub(crate) fn info_free(info: Owned<SharedInfo>) -> Result<()> {
    info.free().map(drop)
}

pub(crate) fn info_set(info: &InfoObject, key: &OsStr, value: &OsStr) -> Result<()> {
    lock(info).set(key, value)
}

pub(crate) fn info_delete(info: &InfoObject, key: &OsStr) -> Result<()> {
    lock(info).remove(key)
}

pub(crate) fn info_get(info: &InfoObject, key: &OsStr, value: StringOut, is_set: Out<bool>) -> Result<()> {
    is_set.set(lock(info).get(key).map(|found| value.set(found)).is_some());
    Ok(())
}

pub(crate) fn info_get_string(info: &InfoObject, key: &OsStr, value: SizedString, is_set: Out<bool>) -> Result<()> {
    is_set.set(lock(info).get(key).map(|found| value.set(found)).is_some());
    Ok(())
}

pub(crate) fn info_get_valuelen(info: &InfoObject, key: &OsStr, length: Out<usize>, is_set: Out<bool>) -> Result<()> {
    is_set.set(lock(info).get(key).inspect(|found| length.set(found.len())).is_some());
    Ok(())
}

pub(crate) fn info_get_nkeys(info: &InfoObject, count: Out<usize>) -> Result<()> {
    count.set(lock(info).len());
    Ok(())
}

pub(crate) fn info_get_nthkey(info: &InfoObject, index: usize, key: StringOut) -> Result<()> {
    let info = lock(info);
    let count = info.len();
    key.set(info.key(index).ok_or_else(|| error!(Arg, "n: there is no key {index}; give a number below {count}"))?);
    Ok(())
}
