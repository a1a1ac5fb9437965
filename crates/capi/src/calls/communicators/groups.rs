//! Groups.

use super::{as_rank, likeness_constant, naturals};
use crate::prelude::*;
use tutti_world::RankRange;

/// Stores the handle of `group`, which is `MPI_GROUP_EMPTY` if it has no members.
pub(in crate::calls) fn deliver_group(call: &Call, group: Group, handle: New<Group>) -> Result<()> {
    match Group::predefined(MPI_GROUP_EMPTY.word(call.flavor()), call.flavor()).filter(|_| group.is_empty()) {
        Some(empty) => handle.set(empty),
        None => drop(handle.create(group)?),
    }
    Ok(())
}

pub(crate) fn group_size(group: &Object<Group>, size: Out<usize>) -> Result<()> {
    size.set(group.size());
    Ok(())
}

pub(crate) fn group_rank(group: &Object<Group>, rank: Out<Option<usize>>) -> Result<()> {
    rank.set(group.rank());
    Ok(())
}

pub(crate) fn group_translate_ranks(
    call: &Call,
    from: &Object<Group>,
    ranks: Lazy,
    to: &Object<Group>,
    translated: &mut [i32],
) -> Result<()> {
    let (null, undefined) = (MPI_PROC_NULL.int(call.flavor()), MPI_UNDEFINED.int(call.flavor()));
    memory::ensure_room(translated.len(), size_of::<i32>(), "a copy of ranks1")?;
    // SAFETY: both arrays have `n` entries. Programs pass the same one twice, so it is read before the other is written.
    let ranks = unsafe { ranks.slice::<i32>(translated.len()) }?.to_vec();
    for (rank, translated) in ranks.into_iter().zip(translated) {
        *translated = match rank == null {
            true => null,
            false => from.translate(as_rank("ranks1", rank)?, to)?.map_or(undefined, |rank| rank as i32),
        };
    }
    Ok(())
}

pub(crate) fn group_compare(left: &Object<Group>, right: &Object<Group>, result: Out<Constant>) -> Result<()> {
    result.set(likeness_constant(left.compare(right)));
    Ok(())
}

pub(crate) fn group_union(call: &Call, left: &Group, right: &Group, made: New<Group>) -> Result<()> {
    deliver_group(call, left.union(right), made)
}

pub(crate) fn group_intersection(call: &Call, left: &Group, right: &Group, made: New<Group>) -> Result<()> {
    deliver_group(call, left.intersection(right), made)
}

pub(crate) fn group_difference(call: &Call, left: &Group, right: &Group, made: New<Group>) -> Result<()> {
    deliver_group(call, left.difference(right), made)
}

pub(crate) fn group_incl(call: &Call, group: &Group, ranks: &[i32], made: New<Group>) -> Result<()> {
    deliver_group(call, group.include(naturals("ranks", Class::Rank, ranks)?)?, made)
}

pub(crate) fn group_excl(call: &Call, group: &Group, ranks: &[i32], made: New<Group>) -> Result<()> {
    deliver_group(call, group.exclude(naturals("ranks", Class::Rank, ranks)?)?, made)
}

pub(crate) fn group_range_incl(call: &Call, group: &Group, ranges: &[[i32; 3]], made: New<Group>) -> Result<()> {
    deliver_group(call, group.include_ranges(ranges.iter().map(range))?, made)
}

pub(crate) fn group_range_excl(call: &Call, group: &Group, ranges: &[[i32; 3]], made: New<Group>) -> Result<()> {
    deliver_group(call, group.exclude_ranges(ranges.iter().map(range))?, made)
}

fn range(&[first, last, stride]: &[i32; 3]) -> RankRange {
    RankRange { first, last, stride }
}

pub(crate) fn group_free(group: Owned<Group>) -> Result<()> {
    // Constructors give MPI_GROUP_EMPTY, and programs free whatever they are given.
    if group.is_predefined() {
        group.set_null();
        return Ok(());
    }
    group.free().map(drop)
}
