//! Performance variables: the engine's measures. Queue lengths are only read; each handle of a total is a stopwatch.
#![allow(clippy::too_many_arguments, reason = "the standard's")]

use super::{Handles, Tools, count, entry, find, refusal, tell, tell_type, tools};
use crate::prelude::*;
use tutti_datatype::Predefined;
use tutti_engine::{Engine, Measure};

pub(super) struct Handle {
    measure: Measure,
    /// What it counted up to its last start.
    base: u64,
    /// The measure's value at that start, while it runs.
    started_at: Option<u64>,
}

fn present(measure: Measure) -> u64 {
    Engine::get().map_or(0, |engine| engine.measure(measure))
}

impl Handle {
    fn value_at(&self, present: u64) -> u64 {
        self.base.wrapping_add(self.started_at.map_or(0, |start| present - start))
    }

    /// Has it count on from `value`, and gives what it had counted.
    fn replace(&mut self, value: u64) -> u64 {
        let present = present(self.measure);
        let old = self.value_at(present);
        (self.base, self.started_at) = (value, self.started_at.map(|_| present));
        old
    }
}

fn class(measure: Measure) -> Constant {
    match measure {
        Measure::UnexpectedArrivals => MPI_T_PVAR_CLASS_COUNTER,
        total if total.is_total() => MPI_T_PVAR_CLASS_AGGREGATE,
        _ => MPI_T_PVAR_CLASS_LEVEL,
    }
}

impl Tools {
    fn session(&mut self, session: Word) -> Result<&mut Handles<Handle>> {
        self.sessions.get(session).map_err(|_| refusal(MPI_T_ERR_INVALID_SESSION))
    }

    /// The handle of a total. That of a queue length is the error `otherwise`.
    fn total(&mut self, session: Word, handle: Word, otherwise: Constant) -> Result<&mut Handle> {
        Some(self.session(session)?.get(handle)?)
            .filter(|handle| handle.measure.is_total())
            .ok_or_else(|| refusal(otherwise))
    }
}

/// Does `action` to one total, or to all of the session's.
fn each_total(call: &Call, session: Word, handle: Word, otherwise: Constant, action: fn(&mut Handle)) -> Result<()> {
    let mut tools = tools()?;
    if handle != MPI_T_PVAR_ALL_HANDLES.word(call.flavor()) {
        return tools.total(session, handle, otherwise).map(action);
    }
    tools.session(session)?.0.values_mut().filter(|handle| handle.measure.is_total()).for_each(action);
    Ok(())
}

/// # Safety
/// `buffer` must have room for one value.
unsafe fn cell<'a>(buffer: Lazy) -> Result<&'a mut [u8; 8]> {
    // SAFETY: the caller's.
    Ok(&mut unsafe { buffer.slice_mut(1) }?[0])
}

pub(crate) fn t_pvar_get_num(number: Out<i32>) -> Result<()> {
    count(Measure::ALL, number)
}

pub(crate) fn t_pvar_get_index(name: &str, wanted: Choice, index: Out<i32>) -> Result<()> {
    find(Measure::ALL, |&measure| measure.name() == name && wanted.is(class(measure)), index)
}

pub(crate) fn t_pvar_get_info(
    index: i32,
    name: ToolString,
    verbosity: Option<Out<Constant>>,
    variable_class: Option<Out<Constant>>,
    datatype: Option<New<Datatype>>,
    enumeration: Option<Out<i64>>,
    description: ToolString,
    binding: Option<Out<Constant>>,
    read_only: Option<Out<bool>>,
    continuous: Option<Out<bool>>,
    atomic: Option<Out<bool>>,
) -> Result<()> {
    let measure = entry(Measure::ALL, index)?;
    name.set(measure.name());
    description.set(measure.description());
    tell(verbosity, MPI_T_VERBOSITY_USER_DETAIL);
    tell(variable_class, class(measure));
    tell_type(datatype, Predefined::UnsignedLongLong);
    tell(enumeration, 0);
    tell(binding, MPI_T_BIND_NO_OBJECT);
    tell(read_only, !measure.is_total());
    tell(continuous, !measure.is_total());
    tell(atomic, measure.is_total());
    Ok(())
}

pub(crate) fn t_pvar_session_create(session: Out<i64>) -> Result<()> {
    tools().map(|mut tools| session.set(tools.sessions.add(Handles::NONE)))
}

pub(crate) fn t_pvar_session_free(session: &mut [Word]) -> Result<()> {
    tools()?.sessions.remove(session[0]).map(|_| session[0] = 0).map_err(|_| refusal(MPI_T_ERR_INVALID_SESSION))
}

pub(crate) fn t_pvar_handle_alloc(session: Word, index: i32, _: Lazy, handle: Out<i64>, count: Out<i32>) -> Result<()> {
    let measure = entry(Measure::ALL, index)?;
    handle.set(tools()?.session(session)?.add(Handle { measure, base: 0, started_at: None }));
    count.set(1);
    Ok(())
}

pub(crate) fn t_pvar_handle_free(session: Word, handle: &mut [Word]) -> Result<()> {
    tools()?.session(session)?.remove(handle[0]).map(|_| handle[0] = 0)
}

pub(crate) fn t_pvar_start(call: &Call, session: Word, handle: Word) -> Result<()> {
    each_total(call, session, handle, MPI_T_ERR_PVAR_NO_STARTSTOP, |handle| {
        handle.started_at = handle.started_at.or_else(|| Some(present(handle.measure)));
    })
}

pub(crate) fn t_pvar_stop(call: &Call, session: Word, handle: Word) -> Result<()> {
    each_total(call, session, handle, MPI_T_ERR_PVAR_NO_STARTSTOP, |handle| {
        (handle.base, handle.started_at) = (handle.value_at(present(handle.measure)), None);
    })
}

pub(crate) fn t_pvar_reset(call: &Call, session: Word, handle: Word) -> Result<()> {
    each_total(call, session, handle, MPI_T_ERR_PVAR_NO_WRITE, |handle| _ = handle.replace(0))
}

pub(crate) fn t_pvar_read(session: Word, handle: Word, buffer: Lazy) -> Result<()> {
    let mut tools = tools()?;
    let handle = tools.session(session)?.get(handle)?;
    let present = present(handle.measure);
    // SAFETY: the buffer holds one value.
    *unsafe { cell(buffer) }? =
        if handle.measure.is_total() { handle.value_at(present) } else { present }.to_ne_bytes();
    Ok(())
}

pub(crate) fn t_pvar_readreset(session: Word, handle: Word, buffer: Lazy) -> Result<()> {
    let mut tools = tools()?;
    // SAFETY: the buffer holds one value.
    let (handle, cell) = (tools.total(session, handle, MPI_T_ERR_PVAR_NO_WRITE)?, unsafe { cell(buffer) }?);
    *cell = handle.replace(0).to_ne_bytes();
    Ok(())
}

pub(crate) fn t_pvar_write(session: Word, handle: Word, buffer: Lazy) -> Result<()> {
    let mut tools = tools()?;
    let handle = tools.total(session, handle, MPI_T_ERR_PVAR_NO_WRITE)?;
    // SAFETY: the buffer holds one value.
    handle.replace(u64::from_ne_bytes(unsafe { buffer.slice(1) }?[0]));
    Ok(())
}
