//! The collectives that apply an operation.

use super::{Role, is_in_place, perform};
use crate::prelude::*;
use tutti_collective::Call;
use tutti_datatype::{Operator, Reduction};

#[inline]
fn reduction(op: &Object<Op>, datatype: &Type) -> Result<Reduction> {
    match **op {
        Op::Predefined(operator @ (Operator::Replace | Operator::NoOp)) => Err(one_sided(operator)),
        _ => Reduction::new(&op.on(datatype), datatype),
    }
}

#[cold]
fn one_sided(operator: Operator) -> Error {
    error!(Op, "op: {} is only for one-sided calls; give an operation that combines", operator.name())
}

/// The input, or `None` in place; the output; and the operation. The two buffers have one count and one datatype.
#[inline]
fn operands(send: Block, receive: Block, op: &Object<Op>, comm: &Comm) -> Result<(Option<Buffer>, Buffer, Reduction)> {
    let (count, datatype) = (receive.count()?, receive.datatype()?);
    // SAFETY: the standard asks for that many items in each.
    unsafe {
        let input = if is_in_place(send.address, comm) { None } else { Some(send.address.buffer(count, datatype)?) };
        Ok((input, receive.address.buffer(count, datatype)?, reduction(op, datatype)?))
    }
}

#[inline(never)]
pub(super) fn reduce(send: Block, receive: Block, op: &Object<Op>, root: Root, comm: &Comm, form: Form) -> Result<()> {
    let role = Role::new(root, comm);
    let reduction = if role.is_root || role.is_served {
        reduction(op, send.datatype()?)
    } else {
        Reduction::new(&Operator::NoOp.into(), &Datatype::BYTE)
    };
    let output = if role.is_root { receive.buffer()? } else { Buffer::empty() };
    perform(comm, Call::reduce(role.block(send)?, output, reduction?, role.root), form)
}

#[inline(never)]
pub(super) fn allreduce(send: Block, receive: Block, op: &Object<Op>, comm: &Comm, form: Form) -> Result<()> {
    let (input, output, reduction) = operands(send, receive, op, comm)?;
    perform(comm, Call::allreduce(input, output, reduction), form)
}

#[inline(never)]
pub(super) fn scan(send: Block, receive: Block, op: &Object<Op>, comm: &Comm, form: Form) -> Result<()> {
    let (input, output, reduction) = operands(send, receive, op, comm)?;
    perform(comm, Call::scan(input, output, reduction), form)
}

#[inline(never)]
pub(super) fn exscan(send: Block, receive: Block, op: &Object<Op>, comm: &Comm, form: Form) -> Result<()> {
    // Rank 0 gets no result, so its receive buffer may be NULL.
    let is_absent = comm.rank() == 0 && !send.is_in_place() && receive.address.pointer().is_null();
    let (input, output, reduction) = operands(send, if is_absent { send } else { receive }, op, comm)?;
    perform(comm, Call::exscan(input, if is_absent { Buffer::empty() } else { output }, reduction), form)
}

#[inline(never)]
pub(super) fn reduce_scatter_block(
    send: Block,
    receive: Block,
    op: &Object<Op>,
    comm: &Comm,
    form: Form,
) -> Result<()> {
    let (count, datatype, in_place) = (receive.count()?, receive.datatype()?, is_in_place(send.address, comm));
    let source = if in_place { receive.address } else { send.address };
    // SAFETY: the input has a block for each rank of the own group, and the output one block.
    let (input, output) = unsafe {
        (source.buffer(count.saturating_mul(comm.size()), datatype)?, receive.address.buffer(count, datatype)?)
    };
    perform(comm, Call::reduce_scatter_block(input, output, reduction(op, datatype)?, in_place), form)
}

pub(crate) fn reduce_scatter(
    send: Address,
    receive: Address,
    counts: Lazy,
    datatype: &Type,
    op: &Object<Op>,
    comm: &Comm,
    form: Form,
) -> Result<()> {
    // SAFETY: there is a count for each rank of the own group.
    let counts = unsafe { counts.counts(comm.size()) }?;
    let total = counts.iter().try_fold(0, usize::checked_add);
    let total =
        total.ok_or_else(|| error!(Count, "recvcounts: their sum is beyond any address; give smaller counts"))?;
    let in_place = is_in_place(send, comm);
    // SAFETY: the input holds every rank's share, and the output this rank's.
    let (input, output) = unsafe {
        (
            if in_place { receive } else { send }.buffer(total, datatype)?,
            receive.buffer(counts.get(comm.rank()), datatype)?,
        )
    };
    let shares: Vec<_> = counts.iter().map(|count| count * datatype.size()).collect();
    perform(comm, Call::reduce_scatter(input, output, reduction(op, datatype)?, in_place, &shares), form)
}
