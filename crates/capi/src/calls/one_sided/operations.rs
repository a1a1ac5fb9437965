//! Puts, gets and atomic updates. For `MPI_PROC_NULL` there is nothing to do.
#![allow(clippy::too_many_arguments, reason = "they are the standard's")]

use crate::prelude::*;
use tutti_datatype::{Operator, Predefined};
use tutti_rma::Target;

#[inline]
fn target(rank: Option<usize>, displacement: i64, count: usize, datatype: &Type) -> Option<Target<'_>> {
    rank.map(|rank| Target { rank, displacement, count, datatype })
}

#[inline]
fn operator(op: &Op) -> Result<Operator> {
    match op {
        Op::Predefined(operator) => Ok(*operator),
        Op::User { .. } => Err(error!(Op, "op: one-sided calls cannot run a user's operation; give a predefined one")),
    }
}

/// Refuses a buffer whose values the target would misread.
#[inline(always)]
fn check_elements(name: &str, own: &Datatype, target: Target<'_>, operator: Operator) -> Result<()> {
    let matters = |(own, element): &(_, _)| own != element && target.count > 0 && target.datatype.size() > 0;
    if let Some((own, target)) = own.element().zip(target.datatype.element()).filter(matters) {
        let form = |element: Predefined| (element.size(), element.scalar());
        ensure!(
            matches!(operator, Operator::Replace | Operator::NoOp) || form(own) == form(target),
            Type,
            "{name}: it is made of {}, but the target of {}; use the same type on both sides",
            own.name(),
            target.name()
        );
    }
    Ok(())
}

fn start(win: &Win, rank: Option<usize>, request: Out<Request>) -> Result<()> {
    rank.map_or(Ok(Request::COMPLETE), |rank| win.local_completion(rank)).map(|started| request.set(started))
}

#[inline(always)]
pub(crate) fn put(
    origin: Buffer,
    rank: Option<usize>,
    at: i64,
    count: usize,
    datatype: &Type,
    win: &Win,
) -> Result<()> {
    let Some(target) = target(rank, at, count, datatype) else { return Ok(()) };
    win.put(&origin, target)
}

#[inline(always)]
pub(crate) fn get(
    origin: Buffer,
    rank: Option<usize>,
    at: i64,
    count: usize,
    datatype: &Type,
    win: &Win,
) -> Result<()> {
    let Some(target) = target(rank, at, count, datatype) else { return Ok(()) };
    win.get(&origin, target)
}

#[inline(always)]
pub(crate) fn accumulate(
    origin: Buffer,
    origin_type: &Type,
    rank: Option<usize>,
    at: i64,
    count: usize,
    datatype: &Type,
    op: &Op,
    win: &Win,
) -> Result<()> {
    let operator = operator(op)?;
    ensure!(operator != Operator::NoOp, Op, "op: MPI_NO_OP is only for calls that fetch; use MPI_Get_accumulate");
    let Some(target) = target(rank, at, count, datatype) else { return Ok(()) };
    check_elements("origin_datatype", origin_type, target, operator)?;
    win.accumulate(&origin, None, target, operator)
}

pub(crate) fn get_accumulate(
    origin: Block,
    result: Buffer,
    result_type: &Type,
    rank: Option<usize>,
    at: i64,
    count: usize,
    datatype: &Type,
    op: &Op,
    win: &Win,
) -> Result<()> {
    let operator = operator(op)?;
    let Some(target) = target(rank, at, count, datatype) else { return Ok(()) };
    let input = if operator == Operator::NoOp { Buffer::empty() } else { origin.buffer()? };
    if !input.is_empty() {
        check_elements("origin_datatype", origin.datatype()?, target, operator)?;
    }
    check_elements("result_datatype", result_type, target, operator)?;
    win.accumulate(&input, Some(&result), target, operator)
}

#[inline(always)]
pub(crate) fn fetch_and_op(
    origin: Address,
    result: Address,
    datatype: &Type,
    rank: Option<usize>,
    at: i64,
    op: &Op,
    win: &Win,
) -> Result<()> {
    let operator = operator(op)?;
    let Some(target) = target(rank, at, 1, datatype) else { return Ok(()) };
    let given = usize::from(operator != Operator::NoOp);
    // SAFETY: the standard makes the caller vouch for an element at each, but for the origin of `MPI_NO_OP`.
    let (origin, result) = unsafe { (origin.buffer(given, datatype)?, result.buffer(1, datatype)?) };
    win.accumulate(&origin, Some(&result), target, operator)
}

#[inline(always)]
pub(crate) fn compare_and_swap(
    new: Address,
    expected: Address,
    result: Address,
    datatype: &Type,
    rank: Option<usize>,
    at: i64,
    win: &Win,
) -> Result<()> {
    let Some(target) = target(rank, at, 1, datatype) else { return Ok(()) };
    // SAFETY: the standard makes the caller vouch for an element at each.
    let (new, expected, result) =
        unsafe { (new.buffer(1, datatype)?, expected.buffer(1, datatype)?, result.buffer(1, datatype)?) };
    win.compare_and_swap(&new, &expected, &result, target)
}

pub(crate) fn rput(
    origin: Buffer,
    rank: Option<usize>,
    at: i64,
    count: usize,
    datatype: &Type,
    win: &Win,
    request: Out<Request>,
) -> Result<()> {
    put(origin, rank, at, count, datatype, win).and_then(|()| start(win, rank, request))
}

pub(crate) fn rget(
    origin: Buffer,
    rank: Option<usize>,
    at: i64,
    count: usize,
    datatype: &Type,
    win: &Win,
    request: Out<Request>,
) -> Result<()> {
    get(origin, rank, at, count, datatype, win).and_then(|()| start(win, rank, request))
}

pub(crate) fn raccumulate(
    origin: Buffer,
    origin_type: &Type,
    rank: Option<usize>,
    at: i64,
    count: usize,
    datatype: &Type,
    op: &Op,
    win: &Win,
    request: Out<Request>,
) -> Result<()> {
    accumulate(origin, origin_type, rank, at, count, datatype, op, win).and_then(|()| start(win, rank, request))
}

pub(crate) fn rget_accumulate(
    origin: Block,
    result: Buffer,
    result_type: &Type,
    rank: Option<usize>,
    at: i64,
    count: usize,
    datatype: &Type,
    op: &Op,
    win: &Win,
    request: Out<Request>,
) -> Result<()> {
    get_accumulate(origin, result, result_type, rank, at, count, datatype, op, win)?;
    start(win, rank, request)
}
