//! Opening, closing, sizes, modes, hints and error handlers.

use crate::prelude::*;
use std::ffi::OsStr;
use std::path::Path;
use tutti_io::{OpenMode, Permission};

const PERMISSIONS: [(Constant, Permission); 3] =
    [(MPI_MODE_RDONLY, Permission::Read), (MPI_MODE_WRONLY, Permission::Write), (MPI_MODE_RDWR, Permission::ReadWrite)];

fn flags(mode: &mut OpenMode) -> [(Constant, &mut bool); 6] {
    [
        (MPI_MODE_CREATE, &mut mode.create),
        (MPI_MODE_EXCL, &mut mode.exclusive),
        (MPI_MODE_DELETE_ON_CLOSE, &mut mode.delete_on_close),
        (MPI_MODE_UNIQUE_OPEN, &mut mode.unique_open),
        (MPI_MODE_SEQUENTIAL, &mut mode.sequential),
        (MPI_MODE_APPEND, &mut mode.append),
    ]
}

fn encode(mut mode: OpenMode, flavor: Flavor) -> i32 {
    let permissions = PERMISSIONS.map(|(bit, permission)| (bit, permission == mode.permission));
    let bits = permissions.into_iter().chain(flags(&mut mode).map(|(bit, flag)| (bit, *flag)));
    bits.filter(|&(_, is_set)| is_set).map(|(bit, _)| bit.int(flavor)).sum()
}

fn decode(amode: Choice, flavor: Flavor) -> Result<OpenMode> {
    let permission = PERMISSIONS.iter().find(|(bit, _)| amode.has(*bit)).map_or(Permission::Read, |found| found.1);
    let mut mode = OpenMode { permission, ..OpenMode::default() };
    flags(&mut mode).into_iter().for_each(|(bit, flag)| *flag = amode.has(bit));
    ensure!(
        encode(mode, flavor) == amode.raw(),
        Amode,
        "amode: {} is no mode; give one of MPI_MODE_RDONLY, _WRONLY and _RDWR, and only a file's other modes",
        amode.raw()
    );
    Ok(mode)
}

pub(crate) fn file_open(
    call: &Call,
    comm: &Comm,
    name: &OsStr,
    amode: Choice,
    info: Option<&Info>,
    new: New<File>,
) -> Result<()> {
    new.set_null();
    let file = File::open(comm, Path::new(name), decode(amode, call.flavor()), info)?;
    new.create(file).map(|file| file.set_errhandler(file_errhandler(None)))
}

/// If closing fails, the handle stays, so that the error reaches the file's own handler.
pub(crate) fn file_close(file: Owned<File>) -> Result<()> {
    file.close()?;
    file.free().map(drop)
}

pub(crate) fn file_delete(name: &OsStr, _: Option<&Info>) -> Result<()> {
    File::delete(Path::new(name))
}

pub(crate) fn file_get_amode(call: &Call, file: &File, amode: Out<i32>) -> Result<()> {
    amode.set(encode(file.mode(), call.flavor()));
    Ok(())
}

pub(crate) fn file_get_group(file: &File, group: New<Group>) -> Result<()> {
    group.create(file.communicator().group()).map(drop)
}

pub(crate) fn file_get_size(file: &File, size: Out<i64>) -> Result<()> {
    file.size().map(|bytes| size.set(bytes as i64))
}

pub(crate) fn file_set_size(file: &File, size: i64) -> Result<()> {
    file.set_size(size)
}

pub(crate) fn file_preallocate(file: &File, size: i64) -> Result<()> {
    file.preallocate(size)
}

pub(crate) fn file_sync(file: &File) -> Result<()> {
    file.sync()
}

pub(crate) fn file_get_atomicity(file: &File, flag: Out<bool>) -> Result<()> {
    flag.set(file.is_atomic());
    Ok(())
}

pub(crate) fn file_set_atomicity(file: &File, flag: bool) -> Result<()> {
    file.set_atomic(flag)
}

pub(crate) fn file_get_info(file: &File, info: New<SharedInfo>) -> Result<()> {
    info.create(file.info()?).map(drop)
}

pub(crate) fn file_set_info(file: &File, info: Option<&Info>) -> Result<()> {
    if let Some(info) = info {
        file.set_info(info);
    }
    Ok(())
}

pub(crate) fn file_set_errhandler(file: Option<&Object<File>>, errhandler: &'static Object<Errhandler>) -> Result<()> {
    set_file_errhandler(file, HeldErrhandler::hold(errhandler).for_kind(ObjectKind::File)?);
    Ok(())
}

pub(crate) fn file_get_errhandler(file: Option<&Object<File>>, errhandler: New<Errhandler>) -> Result<()> {
    let held = file_errhandler(file);
    held.add_handle();
    errhandler.set(&held);
    Ok(())
}
