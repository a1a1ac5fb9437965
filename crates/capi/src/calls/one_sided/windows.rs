//! Making and freeing windows, and asking about them.

use crate::calls::communicators::groups::deliver_group;
use crate::prelude::*;
use tutti_rma::Memory;

const NO_HINTS: &Info = &Info::new();

/// Gives a new window its handle, and returns its own memory's address.
fn deliver(call: &Call, window: Result<tutti_rma::Window>, win: New<Window>) -> Result<*mut u8> {
    let window = window.inspect_err(|_| win.set_null())?;
    Ok(win.create(Window::new(window, call.flavor()))?.memory().base)
}

pub(crate) fn win_create(
    call: &Call,
    base: Address,
    size: usize,
    unit: usize,
    info: Option<&Info>,
    comm: &Comm,
    win: New<Window>,
) -> Result<()> {
    let memory = Memory { base: base.pointer(), size, unit };
    // SAFETY: the standard makes the caller keep the memory until the window is freed.
    deliver(call, unsafe { tutti_rma::Window::create(comm, memory, info.unwrap_or(NO_HINTS)) }, win).map(drop)
}

pub(crate) fn win_allocate(
    call: &Call,
    size: usize,
    unit: usize,
    info: Option<&Info>,
    comm: &Comm,
    base: Out<*mut u8>,
    win: New<Window>,
) -> Result<()> {
    let window = tutti_rma::Window::allocate(comm, size, unit, info.unwrap_or(NO_HINTS));
    deliver(call, window, win).map(|address| base.set(address))
}

pub(crate) fn win_allocate_shared(
    call: &Call,
    size: usize,
    unit: usize,
    info: Option<&Info>,
    comm: &Comm,
    base: Out<*mut u8>,
    win: New<Window>,
) -> Result<()> {
    let window = tutti_rma::Window::allocate_shared(comm, size, unit, info.unwrap_or(NO_HINTS));
    deliver(call, window, win).map(|address| base.set(address))
}

pub(crate) fn win_create_dynamic(call: &Call, info: Option<&Info>, comm: &Comm, win: New<Window>) -> Result<()> {
    deliver(call, tutti_rma::Window::dynamic(comm, info.unwrap_or(NO_HINTS)), win).map(drop)
}

pub(crate) fn win_attach(win: &Win, base: Address, size: usize) -> Result<()> {
    // SAFETY: the standard makes the caller keep the memory until it is detached.
    unsafe { win.attach(base.pointer(), size) }
}

pub(crate) fn win_detach(win: &Win, base: Address) -> Result<()> {
    win.detach(base.pointer())
}

pub(crate) fn win_free(win: Owned<Window>) -> Result<()> {
    win.check_no_epoch()?;
    win.free()?.into_inner().free()
}

pub(crate) fn win_shared_query(
    win: &Win,
    rank: Option<usize>,
    size: Out<i64>,
    unit: CountOut,
    base: Out<*mut u8>,
) -> Result<()> {
    let memory = win.shared_memory(rank)?;
    size.set(memory.size as i64);
    base.set(memory.base);
    unit.try_set(memory.unit)
}

pub(crate) fn win_get_group(call: &Call, win: &Win, group: New<Group>) -> Result<()> {
    deliver_group(call, win.group(), group)
}

pub(crate) fn win_get_info(win: &Win, info: New<SharedInfo>) -> Result<()> {
    info.create(win.info()?).map(drop)
}

pub(crate) fn win_set_info(win: &Win, info: Option<&Info>) -> Result<()> {
    win.set_info(info.unwrap_or(NO_HINTS))
}
