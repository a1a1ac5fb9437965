//! Users' data interfaces, and moving their objects.

mod callbacks;

use crate::calls::collectives::collective_root;
use crate::prelude::*;
use callbacks::{Bound, Callbacks, Interface};
use std::sync::Arc;

const TAG: u8 = 13;
/// Each interface, and its handle.
static INTERFACES: Table<(Word, Arc<Interface>)> = Table::new();

fn unknown(handle: i32) -> Error {
    error!(Arg, "interface: {handle:#x} names no data interface; check that it was created, and not freed since")
}

fn bind(call: &Call, object: Lazy, handle: i32) -> Result<Bound> {
    let (_, interface) = INTERFACES.get(handle.into()).ok_or_else(|| unknown(handle))?;
    Ok(Bound { interface: interface.clone(), object: object.word() as usize, flavor: call.flavor() })
}

pub(crate) fn mpix_interface_create(callbacks: Lazy, context: usize, handle: Out<i32>) -> Result<()> {
    // SAFETY: the argument has this type.
    let callbacks = unsafe { callbacks.slice::<Callbacks>(1) }?[0];
    let (made, _) = INTERFACES.insert(TAG, |made| (made, Arc::new(Interface { callbacks, context })))?;
    handle.set(*made as i32);
    Ok(())
}

pub(crate) fn mpix_interface_free(handle: Out<i32>) -> Result<()> {
    // SAFETY: transfers hold clones, and no call may use a handle while it is freed.
    unsafe { INTERFACES.remove(handle.get().into()) }.ok_or_else(|| unknown(handle.get()))?;
    handle.set(0);
    Ok(())
}

pub(crate) fn mpix_send_object(
    call: &Call,
    object: Lazy,
    interface: i32,
    to: Option<usize>,
    tag: i32,
    comm: &Comm,
) -> Result<()> {
    comm.engine().finish_send(comm.start_object_send(bind(call, object, interface)?, to, tag)?)
}

pub(crate) fn mpix_isend_object(
    call: &Call,
    object: Lazy,
    interface: i32,
    to: Option<usize>,
    tag: i32,
    comm: &Comm,
    request: Out<Request>,
) -> Result<()> {
    comm.start_object_send(bind(call, object, interface)?, to, tag).map(|started| request.set(started))
}

pub(crate) fn mpix_recv_object(
    call: &Call,
    object: Lazy,
    interface: i32,
    source: Source,
    tag: Option<i32>,
    comm: &Comm,
    status: StatusOut,
) -> Result<()> {
    status.report(comm.engine().wait(comm.start_object_receive(bind(call, object, interface)?, source, tag)?))
}

pub(crate) fn mpix_irecv_object(
    call: &Call,
    object: Lazy,
    interface: i32,
    source: Source,
    tag: Option<i32>,
    comm: &Comm,
    request: Out<Request>,
) -> Result<()> {
    comm.start_object_receive(bind(call, object, interface)?, source, tag).map(|started| request.set(started))
}

fn start_broadcast(object: Bound, root: Root, comm: &Comm) -> Result<Request> {
    comm.team().start_object_broadcast(object, collective_root(root, comm))
}

pub(crate) fn mpix_bcast_object(call: &Call, object: Lazy, interface: i32, root: Root, comm: &Comm) -> Result<()> {
    comm.engine().wait(start_broadcast(bind(call, object, interface)?, root, comm)?).result().map(drop)
}

pub(crate) fn mpix_ibcast_object(
    call: &Call,
    object: Lazy,
    interface: i32,
    root: Root,
    comm: &Comm,
    request: Out<Request>,
) -> Result<()> {
    start_broadcast(bind(call, object, interface)?, root, comm).map(|started| request.set(started))
}
