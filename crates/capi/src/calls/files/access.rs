//! Reading and writing: each direction, place and form is one line over the same few methods of a file.

use crate::prelude::*;
use tutti_io::Direction::{Read, Write};
use tutti_io::Place::{At, Individual, Shared};
use tutti_io::{Access, Data, Direction, Place};

fn access(call: &Call, direction: Direction, place: Place, block: Block) -> Result<Access> {
    let datatype = block.datatype()?;
    let origin = [block.address.pointer() as Word, datatype.handle(call.flavor())];
    Ok(Access { direction, place, data: Data { buffer: block.buffer()?, datatype: Datatype::clone(datatype), origin } })
}

fn report(bytes: Result<usize>, status: StatusOut) -> Result<()> {
    status.set(Source::Any, None, *bytes.as_ref().unwrap_or(&0), false);
    bytes.map(drop)
}

pub(crate) fn file_read(call: &Call, file: &File, data: Block, status: StatusOut) -> Result<()> {
    report(file.access(access(call, Read, Individual, data)?), status)
}

pub(crate) fn file_read_all(call: &Call, file: &File, data: Block, status: StatusOut) -> Result<()> {
    report(file.access_all(access(call, Read, Individual, data)?), status)
}

pub(crate) fn file_iread(call: &Call, file: &File, data: Block, request: Out<Request>) -> Result<()> {
    file.start(access(call, Read, Individual, data)?).map(|started| request.set(started))
}

pub(crate) fn file_iread_all(call: &Call, file: &File, data: Block, request: Out<Request>) -> Result<()> {
    file.start_all(access(call, Read, Individual, data)?).map(|started| request.set(started))
}

pub(crate) fn file_read_all_begin(call: &Call, file: &File, data: Block) -> Result<()> {
    file.begin(access(call, Read, Individual, data)?)
}

pub(crate) fn file_read_at(call: &Call, file: &File, offset: i64, data: Block, status: StatusOut) -> Result<()> {
    report(file.access(access(call, Read, At(offset), data)?), status)
}

pub(crate) fn file_read_at_all(call: &Call, file: &File, offset: i64, data: Block, status: StatusOut) -> Result<()> {
    report(file.access_all(access(call, Read, At(offset), data)?), status)
}

pub(crate) fn file_iread_at(call: &Call, file: &File, offset: i64, data: Block, request: Out<Request>) -> Result<()> {
    file.start(access(call, Read, At(offset), data)?).map(|started| request.set(started))
}

pub(crate) fn file_iread_at_all(
    call: &Call,
    file: &File,
    offset: i64,
    data: Block,
    request: Out<Request>,
) -> Result<()> {
    file.start_all(access(call, Read, At(offset), data)?).map(|started| request.set(started))
}

pub(crate) fn file_read_at_all_begin(call: &Call, file: &File, offset: i64, data: Block) -> Result<()> {
    file.begin(access(call, Read, At(offset), data)?)
}

pub(crate) fn file_read_shared(call: &Call, file: &File, data: Block, status: StatusOut) -> Result<()> {
    report(file.access(access(call, Read, Shared, data)?), status)
}

pub(crate) fn file_iread_shared(call: &Call, file: &File, data: Block, request: Out<Request>) -> Result<()> {
    file.start(access(call, Read, Shared, data)?).map(|started| request.set(started))
}

pub(crate) fn file_read_ordered(call: &Call, file: &File, data: Block, status: StatusOut) -> Result<()> {
    report(file.access_all(access(call, Read, Shared, data)?), status)
}

pub(crate) fn file_read_ordered_begin(call: &Call, file: &File, data: Block) -> Result<()> {
    file.begin(access(call, Read, Shared, data)?)
}

pub(crate) fn file_read_all_end(file: &File, _: Address, status: StatusOut) -> Result<()> {
    report(file.end(Read), status)
}

pub(crate) fn file_write(call: &Call, file: &File, data: Block, status: StatusOut) -> Result<()> {
    report(file.access(access(call, Write, Individual, data)?), status)
}

pub(crate) fn file_write_all(call: &Call, file: &File, data: Block, status: StatusOut) -> Result<()> {
    report(file.access_all(access(call, Write, Individual, data)?), status)
}

pub(crate) fn file_iwrite(call: &Call, file: &File, data: Block, request: Out<Request>) -> Result<()> {
    file.start(access(call, Write, Individual, data)?).map(|started| request.set(started))
}

pub(crate) fn file_iwrite_all(call: &Call, file: &File, data: Block, request: Out<Request>) -> Result<()> {
    file.start_all(access(call, Write, Individual, data)?).map(|started| request.set(started))
}

pub(crate) fn file_write_all_begin(call: &Call, file: &File, data: Block) -> Result<()> {
    file.begin(access(call, Write, Individual, data)?)
}

pub(crate) fn file_write_at(call: &Call, file: &File, offset: i64, data: Block, status: StatusOut) -> Result<()> {
    report(file.access(access(call, Write, At(offset), data)?), status)
}

pub(crate) fn file_write_at_all(call: &Call, file: &File, offset: i64, data: Block, status: StatusOut) -> Result<()> {
    report(file.access_all(access(call, Write, At(offset), data)?), status)
}

pub(crate) fn file_iwrite_at(call: &Call, file: &File, offset: i64, data: Block, request: Out<Request>) -> Result<()> {
    file.start(access(call, Write, At(offset), data)?).map(|started| request.set(started))
}

pub(crate) fn file_iwrite_at_all(
    call: &Call,
    file: &File,
    offset: i64,
    data: Block,
    request: Out<Request>,
) -> Result<()> {
    file.start_all(access(call, Write, At(offset), data)?).map(|started| request.set(started))
}

pub(crate) fn file_write_at_all_begin(call: &Call, file: &File, offset: i64, data: Block) -> Result<()> {
    file.begin(access(call, Write, At(offset), data)?)
}

pub(crate) fn file_write_shared(call: &Call, file: &File, data: Block, status: StatusOut) -> Result<()> {
    report(file.access(access(call, Write, Shared, data)?), status)
}

pub(crate) fn file_iwrite_shared(call: &Call, file: &File, data: Block, request: Out<Request>) -> Result<()> {
    file.start(access(call, Write, Shared, data)?).map(|started| request.set(started))
}

pub(crate) fn file_write_ordered(call: &Call, file: &File, data: Block, status: StatusOut) -> Result<()> {
    report(file.access_all(access(call, Write, Shared, data)?), status)
}

pub(crate) fn file_write_ordered_begin(call: &Call, file: &File, data: Block) -> Result<()> {
    file.begin(access(call, Write, Shared, data)?)
}

pub(crate) fn file_write_all_end(file: &File, _: Address, status: StatusOut) -> Result<()> {
    report(file.end(Write), status)
}
