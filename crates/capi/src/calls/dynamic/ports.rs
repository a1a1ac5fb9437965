//! Ports, their published names, and joining over a socket.

use super::root_rank;
use crate::calls::communicators::deliver;
use crate::calls::environment::init::world_session;
use crate::calls::requests::engine;
use crate::prelude::*;
use std::os::fd::BorrowedFd;

pub(crate) fn open_port(_: Option<&Info>, name: StringOut) -> Result<()> {
    tutti_world::open_port(engine()?).map(|port| _ = name.set(port))
}

pub(crate) fn close_port(name: &str) -> Result<()> {
    tutti_world::close_port(name)
}

pub(crate) fn comm_accept(port: Lazy, info: Lazy, root: Root, comm: &Comm, made: New<Communicator>) -> Result<()> {
    deliver(comm.accept(root_rank(comm, root)?, || Ok(address(port, info)?.0)), None, made)
}

pub(crate) fn comm_connect(port: Lazy, info: Lazy, root: Root, comm: &Comm, made: New<Communicator>) -> Result<()> {
    deliver(comm.connect(root_rank(comm, root)?, || address(port, info)), None, made)
}

/// The root's arguments.
fn address(port: Lazy, info: Lazy) -> Result<(String, Info)> {
    // SAFETY: the root's `port_name` is a string.
    Ok((unsafe { port.string() }?.to_owned(), info.hints()?.unwrap_or_default()))
}

pub(crate) fn comm_join(descriptor: i32, made: New<Communicator>) -> Result<()> {
    ensure!(descriptor >= 0, Arg, "fd: {descriptor} is negative; give a connected socket");
    let session = world_session().ok_or_else(|| error!(Other, "this call needs MPI_Init; use a port with sessions"))?;
    // SAFETY: the caller keeps it open during the call. If it is not open, the system calls on it fail.
    deliver(session.join(unsafe { BorrowedFd::borrow_raw(descriptor) }), None, made)
}

pub(crate) fn publish_name(service: &str, _: Option<&Info>, port: &str) -> Result<()> {
    let most = MPI_MAX_PORT_NAME.int(Flavor::Mpich) as usize - 1;
    ensure!(port.len() <= most, Port, "port_name has {} bytes; give one from MPI_Open_port", port.len());
    engine()?.client().publish(service, port)
}

pub(crate) fn lookup_name(service: &str, _: Option<&Info>, port: StringOut) -> Result<()> {
    engine()?.client().lookup(service).map(|found| _ = port.set(found))
}

pub(crate) fn unpublish_name(service: &str, _: Option<&Info>, _port: &str) -> Result<()> {
    engine()?.client().unpublish(service)
}
