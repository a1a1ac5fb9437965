//! Receives, probes, and exchanges.
#![allow(clippy::too_many_arguments, reason = "the standard gives the exchanges this many")]

use crate::calls::requests::engine;
use crate::prelude::*;

type Rank = Option<usize>;
type Tag = Option<i32>;

#[inline(always)]
pub(crate) fn recv(
    buffer: Buffer,
    datatype: Lazy,
    source: Source,
    tag: Tag,
    comm: &Comm,
    status: StatusOut,
) -> Result<()> {
    let outcome = comm.receive(&buffer, source, tag);
    let bytes = outcome.status.bytes;
    status.report(outcome)?;
    if buffer.contiguous().is_none() && bytes < buffer.len() {
        check_whole_elements(datatype.committed().ok(), bytes)
    } else {
        Ok(())
    }
}

/// Another thread may have freed the datatype meanwhile.
#[cold]
fn check_whole_elements(datatype: Option<&Type>, bytes: usize) -> Result<()> {
    let is_whole = datatype.is_none_or(|datatype| datatype.elements_in(bytes).is_some());
    ensure!(
        is_whole,
        Type,
        "datatype: the message's {bytes} bytes end inside a basic element; send and receive the same types"
    );
    Ok(())
}

#[inline(always)]
pub(crate) fn irecv(buffer: Buffer, source: Source, tag: Tag, comm: &Comm, request: Out<Request>) -> Result<()> {
    comm.start_receive(&buffer, source, tag).map(|started| request.set(started))
}

pub(crate) fn recv_init(buffer: Buffer, source: Source, tag: Tag, comm: &Comm, request: Out<Request>) -> Result<()> {
    let own = Communicator::clone(comm);
    request.set_persistent(comm.context(), move || own.start_receive(&buffer, source, tag))
}

#[inline]
pub(crate) fn probe(source: Source, tag: Tag, comm: &Comm, status: StatusOut) -> Result<()> {
    comm.probe(source, tag, true)?.inspect(|found| status.fill(found));
    Ok(())
}

#[inline]
pub(crate) fn iprobe(source: Source, tag: Tag, comm: &Comm, flag: Out<bool>, status: StatusOut) -> Result<()> {
    flag.set(comm.probe(source, tag, false)?.inspect(|found| status.fill(found)).is_some());
    Ok(())
}

/// Gives a handle to the message, if there is one.
#[inline]
fn set_aside(call: &Call, found: Option<Message>, message: &New<Message>, status: StatusOut) -> Result<()> {
    let Some(found) = found else {
        message.set_null();
        return Ok(());
    };
    status.fill(&found.status());
    match Message::predefined(MPI_MESSAGE_NO_PROC.word(call.flavor()), call.flavor()) {
        Some(from_no_process) if found.context().is_none() => message.set(from_no_process),
        _ => _ = message.create(found)?,
    }
    Ok(())
}

#[inline]
pub(crate) fn mprobe(
    call: &Call,
    source: Source,
    tag: Tag,
    comm: &Comm,
    message: New<Message>,
    status: StatusOut,
) -> Result<()> {
    set_aside(call, comm.claim(source, tag, true)?, &message, status)
}

pub(crate) fn improbe(
    call: &Call,
    source: Source,
    tag: Tag,
    comm: &Comm,
    flag: Out<bool>,
    message: New<Message>,
    status: StatusOut,
) -> Result<()> {
    let found = comm.claim(source, tag, false)?;
    flag.set(found.is_some());
    set_aside(call, found, &message, status)
}

/// Ends the handle, and gives its message.
#[inline]
fn take(message: Owned<Message>) -> Result<Message> {
    if !message.is_predefined() {
        return message.free();
    }
    message.set_null();
    Ok(Message::default())
}

#[inline]
pub(crate) fn mrecv(call: &Call, buffer: Buffer, message: Owned<Message>, status: StatusOut) -> Result<()> {
    let outcome = take(message)?.receive(engine()?, &buffer);
    let context = outcome.context;
    status.report(outcome).inspect_err(|_| call.blame_context(context))
}

pub(crate) fn imrecv(buffer: Buffer, message: Owned<Message>, request: Out<Request>) -> Result<()> {
    take(message)?.start_receive(engine()?, &buffer).map(|started| request.set(started))
}

#[inline(always)]
pub(crate) fn sendrecv(
    outgoing: Buffer,
    to: Rank,
    send_tag: i32,
    incoming: Buffer,
    source: Source,
    receive_tag: Tag,
    comm: &Comm,
    status: StatusOut,
) -> Result<()> {
    status.report(comm.exchange(Some(&outgoing), (to, send_tag), &incoming, (source, receive_tag)))
}

pub(crate) fn sendrecv_replace(
    buffer: Buffer,
    to: Rank,
    send_tag: i32,
    source: Source,
    receive_tag: Tag,
    comm: &Comm,
    status: StatusOut,
) -> Result<()> {
    status.report(comm.exchange(None, (to, send_tag), &buffer, (source, receive_tag)))
}

pub(crate) fn isendrecv(
    outgoing: Buffer,
    to: Rank,
    send_tag: i32,
    incoming: Buffer,
    source: Source,
    receive_tag: Tag,
    comm: &Comm,
    request: Out<Request>,
) -> Result<()> {
    let started = comm.start_exchange(Some(&outgoing), (to, send_tag), &incoming, (source, receive_tag));
    started.map(|started| request.set(started))
}

pub(crate) fn isendrecv_replace(
    buffer: Buffer,
    to: Rank,
    send_tag: i32,
    source: Source,
    receive_tag: Tag,
    comm: &Comm,
    request: Out<Request>,
) -> Result<()> {
    comm.start_exchange(None, (to, send_tag), &buffer, (source, receive_tag)).map(|started| request.set(started))
}
