//! Control variables: every setting, under the name of its environment variable.
#![allow(clippy::too_many_arguments, reason = "the standard's")]

use super::{count, entry, find, refusal, tell, tell_type, tools};
use crate::prelude::*;
use tutti_base::settings::{self, Declaration, Kind};
use tutti_datatype::Predefined;

/// The room that a text has, with its terminator, unless it is longer already.
const TEXT_ROOM: usize = 4096;

#[derive(Clone, Copy)]
pub(super) struct Handle {
    setting: &'static Declaration,
    /// The number of elements that the tool was told to have room for.
    count: usize,
}

pub(crate) fn t_cvar_get_num(number: Out<i32>) -> Result<()> {
    count(settings::ALL, number)
}

pub(crate) fn t_cvar_get_index(name: &str, index: Out<i32>) -> Result<()> {
    find(settings::ALL, |setting| setting.name == name, index)
}

pub(crate) fn t_cvar_get_info(
    index: i32,
    name: ToolString,
    verbosity: Option<Out<Constant>>,
    datatype: Option<New<Datatype>>,
    enumeration: Option<Out<i64>>,
    description: ToolString,
    binding: Option<Out<Constant>>,
    scope: Option<Out<Constant>>,
) -> Result<()> {
    let setting = entry(settings::ALL, index)?;
    name.set(setting.name);
    description.set(setting.description);
    tell(verbosity, MPI_T_VERBOSITY_USER_BASIC);
    let element = match setting.kind {
        Kind::Flag => Predefined::Int,
        Kind::Integer => Predefined::UnsignedLongLong,
        Kind::Text => Predefined::Char,
    };
    tell_type(datatype, element);
    tell(enumeration, 0);
    tell(binding, MPI_T_BIND_NO_OBJECT);
    // Some settings steer collectives, so the advice that is safe for all is to keep them equal.
    tell(scope, MPI_T_SCOPE_ALL_EQ);
    Ok(())
}

pub(crate) fn t_cvar_handle_alloc(index: i32, _object: Lazy, handle: Out<i64>, elements: Out<i32>) -> Result<()> {
    let setting = entry(settings::ALL, index)?;
    let count = if setting.kind == Kind::Text { TEXT_ROOM.max(setting.text().len() + 1) } else { 1 };
    handle.set(tools()?.controls.add(Handle { setting, count }));
    elements.set(count as i32);
    Ok(())
}

pub(crate) fn t_cvar_handle_free(handle: &mut [Word]) -> Result<()> {
    tools()?.controls.remove(handle[0]).map(|_| handle[0] = 0)
}

pub(crate) fn t_cvar_read(handle: Word, buffer: Lazy) -> Result<()> {
    let Handle { setting, count } = *tools()?.controls.get(handle)?;
    let bytes = match setting.kind {
        Kind::Flag => (setting.number() as u32).to_ne_bytes().to_vec(),
        Kind::Integer => (setting.number() as u64).to_ne_bytes().to_vec(),
        Kind::Text => setting.text().bytes().take(count - 1).chain([0]).collect(),
    };
    // SAFETY: the buffer holds `count` elements of the variable's type.
    unsafe { buffer.slice_mut(bytes.len()) }?.copy_from_slice(&bytes);
    Ok(())
}

pub(crate) fn t_cvar_write(handle: Word, buffer: Lazy) -> Result<()> {
    let Handle { setting, count } = *tools()?.controls.get(handle)?;
    // SAFETY: the buffer holds a value of the variable's type.
    unsafe {
        match setting.kind {
            Kind::Flag => setting.set_number(u32::from_ne_bytes(buffer.slice(1)?[0]) as usize),
            Kind::Integer => setting.set_number(u64::from_ne_bytes(buffer.slice(1)?[0]) as usize),
            Kind::Text if buffer.string()?.len() >= count => return Err(refusal(MPI_T_ERR_INVALID)),
            Kind::Text => setting.set(buffer.string()?)?,
        }
    }
    Ok(())
}
