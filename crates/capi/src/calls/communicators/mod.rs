//! Groups, communicators and sessions.

pub(crate) mod constructors;
pub(crate) mod enquiries;
pub(crate) mod groups;
pub(crate) mod sessions;

use crate::prelude::*;
use tutti_world::Likeness;

/// Stores the handle of the communicator that a constructor `made`, with the hints in `info`. The handle is null if
/// this process got none, and after an error.
pub(super) fn deliver(
    made: Result<impl Into<Option<Communicator>>>,
    info: Option<&Info>,
    handle: New<Communicator>,
) -> Result<()> {
    handle.set_null();
    let Some(comm) = made?.into() else { return Ok(()) };
    handle.create(hinted(comm, info)?).map(drop)
}

fn hinted(comm: Communicator, info: Option<&Info>) -> Result<Communicator> {
    info.map_or(Ok(()), |info| comm.set_info(info)).map(|()| comm)
}

/// The argument `name` as a rank. What it is a rank of checks the upper bound.
pub(super) fn as_rank(name: &str, rank: i32) -> Result<usize> {
    usize::try_from(rank).map_err(|_| error!(Rank, "{name}: {rank} is not a rank; give 0 or more"))
}

/// The array `name`, in which a negative entry is an error of `class`.
pub(super) fn naturals(name: &str, class: Class, entries: &[i32]) -> Result<Vec<usize>> {
    // An entry is at most an edge of a graph, which is copied several times on its way to both ends.
    memory::ensure_room(entries.len(), 128, name)?;
    let natural = |(index, &entry)| {
        usize::try_from(entry)
            .map_err(|_| Error::new(class, format_args!("{name}[{index}] is {entry}; give 0 or more")))
    };
    entries.iter().enumerate().map(natural).collect()
}

fn likeness_constant(likeness: Likeness) -> Constant {
    match likeness {
        Likeness::Identical => MPI_IDENT,
        Likeness::Congruent => MPI_CONGRUENT,
        Likeness::Similar => MPI_SIMILAR,
        Likeness::Unequal => MPI_UNEQUAL,
    }
}
