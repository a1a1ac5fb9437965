//! The collectives that apply an operation.

use super::{Role, input, is_in_place, perform};
use crate::prelude::*;
use tutti_collective::Call;
use tutti_datatype::{Operator, Reduction};

#[inline]
fn reduction(op: &Object<Op>, datatype: &Type) -> Result<Reduction> {
    if let Op::Predefined(operator @ (Operator::Replace | Operator::NoOp)) = **op {
        return Err(error!(Op, "op: {} is only for one-sided calls; give an operation that combines", operator.name()));
    }
    Reduction::new(&op.on(datatype), datatype)
}

#[inline]
pub(crate) fn reduce(send: Block, receive: Block, op: &Object<Op>, root: Root, comm: &Comm, form: Form) -> Result<()> {
    let role = Role::new(root, comm);
    let takes_part = role.is_root || role.is_served;
    let reduction = if takes_part {
        reduction(op, send.datatype()?)
    } else {
        Reduction::new(&Operator::NoOp.into(), &Datatype::BYTE)
    };
    let output = if role.is_root { receive.buffer()? } else { Buffer::empty() };
    perform(comm, Call::reduce(role.block(send)?, output, reduction?, role.root), form)
}

#[inline]
pub(crate) fn allreduce(send: Block, receive: Block, op: &Object<Op>, comm: &Comm, form: Form) -> Result<()> {
    perform(comm, Call::allreduce(input(send, comm)?, receive.buffer()?, reduction(op, receive.datatype()?)?), form)
}

pub(crate) fn scan(send: Block, receive: Block, op: &Object<Op>, comm: &Comm, form: Form) -> Result<()> {
    perform(comm, Call::scan(input(send, comm)?, receive.buffer()?, reduction(op, receive.datatype()?)?), form)
}

pub(crate) fn exscan(send: Block, receive: Block, op: &Object<Op>, comm: &Comm, form: Form) -> Result<()> {
    let input = input(send, comm)?;
    // Rank 0 gets no result, so its receive buffer may be NULL.
    let is_absent = comm.rank() == 0 && input.is_some() && receive.address.pointer().is_null();
    let output = if is_absent { Buffer::empty() } else { receive.buffer()? };
    perform(comm, Call::exscan(input, output, reduction(op, receive.datatype()?)?), form)
}

#[inline]
pub(crate) fn reduce_scatter_block(
    send: Block,
    receive: Block,
    op: &Object<Op>,
    comm: &Comm,
    form: Form,
) -> Result<()> {
    let in_place = is_in_place(send.address, comm);
    // SAFETY: the input has a block for each rank of the own group.
    let input = unsafe { if in_place { receive } else { send }.times(comm.size()) }?;
    perform(
        comm,
        Call::reduce_scatter_block(input, receive.buffer()?, reduction(op, receive.datatype()?)?, in_place),
        form,
    )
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
