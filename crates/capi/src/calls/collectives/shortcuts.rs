//! The collectives whose latency counts most, for the commonest arguments: predefined datatypes without gaps, at real
//! addresses. Anything else, and every mistake, goes to the general body.
//!
//! With no call that can fail on the way, the compiler builds the [`Call`] where it is used, and moves nothing.

use super::{movement, perform, reductions};
use crate::prelude::*;
use tutti_collective::{self as collective, Call, Root as Rooted};
use tutti_datatype::{Operator, Reduction};

/// A block of contiguous bytes, the first of as many as the collective asks for.
#[derive(Clone, Copy)]
struct Plain(*mut u8, usize);

impl Plain {
    const NOTHING: Self = Self(std::ptr::dangling_mut(), 0);

    #[inline(always)]
    fn of(block: Block) -> Option<Self> {
        (!block.address.may_be_constant()).then_some(Self(block.address.pointer(), block.plain_length()?.0))
    }

    #[inline(always)]
    fn buffer(self) -> Buffer {
        // SAFETY: the standard makes the caller vouch for a significant argument.
        unsafe { Buffer::from_raw(self.0, self.1) }
    }

    #[inline(always)]
    fn blocks(self) -> collective::Blocks {
        // SAFETY: as above, and this is called only for an argument with a block for each peer.
        unsafe { collective::Blocks::packed(self.0, self.1) }
    }
}

/// The length of a block of a reduction, and its operation.
#[inline(always)]
fn known_reduction(block: Block, op: &Object<Op>) -> Option<(usize, Reduction)> {
    let (bytes, element) = block.plain_length()?;
    match **op {
        Op::User { .. } | Op::Predefined(Operator::Replace | Operator::NoOp) => None,
        Op::Predefined(operator) => Some((bytes, Reduction::known(operator, element)?)),
    }
}

#[inline(always)]
pub(crate) fn bcast(buffer: Block, root: Root, comm: &Comm, form: Form) -> Result<()> {
    match (root, Plain::of(buffer)) {
        (Root::Rank(root), Some(data)) => perform(comm, Call::broadcast(data.buffer(), Rooted::Rank(root)), form),
        _ => movement::bcast(buffer, root, comm, form),
    }
}

#[inline(always)]
pub(crate) fn allgather(send: Block, receive: Block, comm: &Comm, form: Form) -> Result<()> {
    match (Plain::of(send), Plain::of(receive)) {
        (Some(input), Some(output)) => perform(comm, Call::allgather(Some(input.buffer()), output.blocks()), form),
        _ => movement::allgather(send, receive, comm, form),
    }
}

#[inline(always)]
pub(crate) fn alltoall(send: Block, receive: Block, comm: &Comm, form: Form) -> Result<()> {
    match (Plain::of(send), Plain::of(receive)) {
        (Some(input), Some(output)) => perform(comm, Call::alltoall(Some(input.blocks()), output.blocks()), form),
        _ => movement::alltoall(send, receive, comm, form),
    }
}

/// The root of one group, and the blocks of a rank's own argument and of the root's, which only the root reads.
#[inline(always)]
fn rooted(own: Block, all: Block, root: Root, comm: &Comm) -> Option<(Rooted, Buffer, collective::Blocks)> {
    let (Root::Rank(root), false) = (root, comm.is_inter()) else { return None };
    let all = if root == comm.rank() { Plain::of(all)? } else { Plain::NOTHING };
    Some((Rooted::Rank(root), Plain::of(own)?.buffer(), all.blocks()))
}

#[inline(always)]
pub(crate) fn gather(send: Block, receive: Block, root: Root, comm: &Comm, form: Form) -> Result<()> {
    match rooted(send, receive, root, comm) {
        Some((root, own, all)) => perform(comm, Call::gather(Some(own), all, root, false), form),
        None => movement::gather(send, receive, root, comm, form),
    }
}

#[inline(always)]
pub(crate) fn scatter(send: Block, receive: Block, root: Root, comm: &Comm, form: Form) -> Result<()> {
    match rooted(receive, send, root, comm) {
        Some((root, own, all)) => perform(comm, Call::scatter(all, Some(own), root, false), form),
        None => movement::scatter(send, receive, root, comm, form),
    }
}

/// The input, or `None` in place; the output; and the operation.
#[inline(always)]
fn operands(send: Block, receive: Block, op: &Object<Op>, comm: &Comm) -> Option<(Option<Buffer>, Buffer, Reduction)> {
    let in_place = super::is_in_place(send.address, comm);
    if !in_place && send.address.may_be_constant() || receive.address.may_be_constant() {
        return None;
    }
    let (bytes, reduction) = known_reduction(receive, op)?;
    let input = if in_place { None } else { Some(Plain(send.address.pointer(), bytes).buffer()) };
    Some((input, Plain(receive.address.pointer(), bytes).buffer(), reduction))
}

#[inline(always)]
pub(crate) fn reduce(send: Block, receive: Block, op: &Object<Op>, root: Root, comm: &Comm, form: Form) -> Result<()> {
    if let (Root::Rank(root), false) = (root, comm.is_inter())
        && let Some((input, output, reduction)) =
            operands(send, if root == comm.rank() { receive } else { send }, op, comm)
    {
        let output = if root == comm.rank() { output } else { Buffer::empty() };
        return perform(comm, Call::reduce(input, output, reduction, Rooted::Rank(root)), form);
    }
    reductions::reduce(send, receive, op, root, comm, form)
}

#[inline(always)]
pub(crate) fn allreduce(send: Block, receive: Block, op: &Object<Op>, comm: &Comm, form: Form) -> Result<()> {
    match operands(send, receive, op, comm) {
        Some((input, output, reduction)) => perform(comm, Call::allreduce(input, output, reduction), form),
        None => reductions::allreduce(send, receive, op, comm, form),
    }
}

#[inline(always)]
pub(crate) fn scan(send: Block, receive: Block, op: &Object<Op>, comm: &Comm, form: Form) -> Result<()> {
    match operands(send, receive, op, comm) {
        Some((input, output, reduction)) => perform(comm, Call::scan(input, output, reduction), form),
        None => reductions::scan(send, receive, op, comm, form),
    }
}

#[inline(always)]
pub(crate) fn exscan(send: Block, receive: Block, op: &Object<Op>, comm: &Comm, form: Form) -> Result<()> {
    match operands(send, receive, op, comm) {
        Some((input, output, reduction)) => perform(comm, Call::exscan(input, output, reduction), form),
        None => reductions::exscan(send, receive, op, comm, form),
    }
}

#[inline(always)]
pub(crate) fn reduce_scatter_block(
    send: Block,
    receive: Block,
    op: &Object<Op>,
    comm: &Comm,
    form: Form,
) -> Result<()> {
    if !send.address.may_be_constant()
        && !receive.address.may_be_constant()
        && let Some((bytes, reduction)) = known_reduction(receive, op)
        && let Some(whole) = bytes.checked_mul(comm.size())
    {
        let (input, output) = (Plain(send.address.pointer(), whole), Plain(receive.address.pointer(), bytes));
        return perform(comm, Call::reduce_scatter_block(input.buffer(), output.buffer(), reduction, false), form);
    }
    reductions::reduce_scatter_block(send, receive, op, comm, form)
}
