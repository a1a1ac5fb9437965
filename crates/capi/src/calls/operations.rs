//! Reduction operations, and reducing without communication.

use crate::prelude::*;
use tutti_datatype::Reduction;

pub(crate) fn op_create(callback: UserCallback, commutative: bool, op: New<Op>) -> Result<()> {
    op.create(Op::User { callback, commutative }).map(drop)
}

pub(crate) fn op_free(op: Owned<Op>) -> Result<()> {
    op.free().map(drop)
}

pub(crate) fn op_commutative(op: &Op, commutative: Out<bool>) -> Result<()> {
    commutative.set(match *op {
        Op::Predefined(operator) => operator.is_commutative(),
        Op::User { commutative, .. } => commutative,
    });
    Ok(())
}

#[inline(always)]
pub(crate) fn reduce_local(input: Block, inout: Block, op: &Op) -> Result<()> {
    let (datatype, from, to) = (inout.datatype()?, input.buffer()?, inout.buffer()?);
    if to.is_empty() {
        return Ok(());
    }
    ensure!(
        input.address.pointer() != inout.address.pointer(),
        Buffer,
        "inbuf and inoutbuf are the same; give separate buffers"
    );
    Reduction::new(&op.on(datatype), datatype)?.reduce(&from, &to);
    Ok(())
}
