//! Views and file pointers.

use crate::calls::datatypes::contents::handle_for;
use crate::prelude::*;
use tutti_io::Whence;

const WHENCES: [(Constant, Whence); 3] =
    [(MPI_SEEK_SET, Whence::Start), (MPI_SEEK_CUR, Whence::Current), (MPI_SEEK_END, Whence::End)];

pub(crate) fn file_set_view(
    call: &Call,
    file: &File,
    displacement: i64,
    etype: &Datatype,
    filetype: &Datatype,
    representation: &str,
    info: Option<&Info>,
) -> Result<()> {
    let displacement = (displacement != MPI_DISPLACEMENT_CURRENT.word(call.flavor())).then_some(displacement);
    file.set_view(displacement, etype, filetype, representation)?;
    if let Some(info) = info {
        file.set_info(info);
    }
    Ok(())
}

pub(crate) fn file_get_view(
    file: &File,
    displacement: Out<i64>,
    etype: New<Datatype>,
    filetype: New<Datatype>,
    representation: StringOut,
) -> Result<()> {
    let view = file.view();
    displacement.set(view.displacement() as i64);
    etype.set(handle_for(view.etype().commit())?);
    filetype.set(handle_for(view.filetype().commit())?);
    representation.set(view.representation().name());
    Ok(())
}

pub(crate) fn file_get_type_extent(file: &File, datatype: &Datatype, extent: Out<i64>) -> Result<()> {
    file.view().representation().stored(datatype).map(|stored| extent.set(stored.extent() as i64))
}

pub(crate) fn file_get_byte_offset(file: &File, offset: i64, displacement: Out<i64>) -> Result<()> {
    file.byte_offset(offset).map(|bytes| displacement.set(bytes))
}

pub(crate) fn file_seek(file: &File, offset: i64, whence: Choice) -> Result<()> {
    file.seek(offset, whence.select(&WHENCES)?)
}

pub(crate) fn file_seek_shared(file: &File, offset: i64, whence: Choice) -> Result<()> {
    file.seek_shared(offset, whence.select(&WHENCES)?)
}

pub(crate) fn file_get_position(file: &File, offset: Out<i64>) -> Result<()> {
    file.position().map(|position| offset.set(position))
}

pub(crate) fn file_get_position_shared(file: &File, offset: Out<i64>) -> Result<()> {
    file.shared_position().map(|position| offset.set(position))
}
