//! The buffers of buffered sends: the process's, a communicator's or a session's.

use crate::calls::requests::engine;
use crate::prelude::*;
use tutti_world::{Allowance, SendBuffer};

fn attach(place: &SendBuffer, address: Address, bytes: usize) -> Result<()> {
    if address.is_automatic() {
        return place.attach(Allowance::Automatic);
    }
    ensure!(bytes == 0 || !address.pointer().is_null(), Buffer, "buffer is NULL; give memory, or MPI_BUFFER_AUTOMATIC");
    place.attach(Allowance::Fixed { address: address.pointer().expose_provenance(), bytes })
}

fn detach(call: &Call, place: &SendBuffer, address: &Out<*mut u8>, size: &CountOut) -> Result<()> {
    let (start, bytes) = match place.detach(engine()?)? {
        Some(Allowance::Fixed { address, bytes }) => (address, bytes),
        Some(Allowance::Automatic) => (MPI_BUFFER_AUTOMATIC.word(call.flavor()) as usize, 0),
        None => (0, 0),
    };
    address.set(std::ptr::with_exposed_provenance_mut(start));
    size.set(bytes);
    Ok(())
}

fn flush(place: &SendBuffer) -> Result<()> {
    let engine = engine()?;
    engine.wait(place.start_flush(engine)?).result().map(drop)
}

fn start_flush(place: &SendBuffer, request: &Out<Request>) -> Result<()> {
    place.start_flush(engine()?).map(|started| request.set(started))
}

pub(crate) fn buffer_attach(address: Address, size: usize) -> Result<()> {
    attach(SendBuffer::of_process(), address, size)
}

pub(crate) fn buffer_detach(call: &Call, address: Out<*mut u8>, size: CountOut) -> Result<()> {
    detach(call, SendBuffer::of_process(), &address, &size)
}

pub(crate) fn buffer_flush() -> Result<()> {
    flush(SendBuffer::of_process())
}

pub(crate) fn buffer_iflush(request: Out<Request>) -> Result<()> {
    start_flush(SendBuffer::of_process(), &request)
}

pub(crate) fn comm_attach_buffer(comm: &Comm, address: Address, size: usize) -> Result<()> {
    attach(comm.send_buffer(), address, size)
}

pub(crate) fn comm_detach_buffer(call: &Call, comm: &Comm, address: Out<*mut u8>, size: CountOut) -> Result<()> {
    detach(call, comm.send_buffer(), &address, &size)
}

pub(crate) fn comm_flush_buffer(comm: &Comm) -> Result<()> {
    flush(comm.send_buffer())
}

pub(crate) fn comm_iflush_buffer(comm: &Comm, request: Out<Request>) -> Result<()> {
    start_flush(comm.send_buffer(), &request)
}

pub(crate) fn session_attach_buffer(session: &Object<Session>, address: Address, size: usize) -> Result<()> {
    attach(session.send_buffer(), address, size)
}

pub(crate) fn session_detach_buffer(
    call: &Call,
    session: &Object<Session>,
    address: Out<*mut u8>,
    size: CountOut,
) -> Result<()> {
    detach(call, session.send_buffer(), &address, &size)
}

pub(crate) fn session_flush_buffer(session: &Object<Session>) -> Result<()> {
    flush(session.send_buffer())
}

pub(crate) fn session_iflush_buffer(session: &Object<Session>, request: Out<Request>) -> Result<()> {
    start_flush(session.send_buffer(), &request)
}
