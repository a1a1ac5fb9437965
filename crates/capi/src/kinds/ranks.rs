//! Ranks and tags, and the constants that may stand for them.

use super::{Argument, refusal};
use crate::Word;
use crate::constants::{MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_PROC_NULL, MPI_ROOT};
use crate::objects::{Comm, Win};
use tutti_base::{Class, Error, Result};
use tutti_world::Source;

/// The value of `MPI_TAG_UB`.
pub const GREATEST_TAG: i32 = i32::MAX;

/// The root of a collective.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Root {
    /// A rank of the communicator, or of its remote group.
    Rank(usize),
    /// `MPI_ROOT`: this process, on an intercommunicator.
    Here,
    /// `MPI_PROC_NULL`: another process of this group, on an intercommunicator.
    Null,
}

/// A rank to send to, or None for `MPI_PROC_NULL`.
#[inline(always)]
pub fn destination(argument: Argument, comm: &Comm) -> Result<Option<usize>> {
    match rank(argument, comm) {
        None if !argument.is(MPI_PROC_NULL) => {
            Err(no_such_rank(argument.name, Class::Rank, argument.word, comm, ", or MPI_PROC_NULL"))
        }
        rank => Ok(rank),
    }
}

/// A rank of a window, or None for `MPI_PROC_NULL`.
#[inline]
pub fn target(argument: Argument, win: &Win) -> Result<Option<usize>> {
    let rank = Some(argument.word as usize).filter(|&rank| rank < win.size());
    if rank.is_none() && !argument.is(MPI_PROC_NULL) {
        return Err(no_such_target(argument.name, argument.word, win.size()));
    }
    Ok(rank)
}

#[cold]
#[inline(never)]
fn no_such_target(name: &str, rank: Word, size: usize) -> Error {
    let last = size - 1;
    refusal(
        name,
        Class::Rank,
        format_args!("the window has no rank {rank}; give one from 0 to {last}, or MPI_PROC_NULL"),
    )
}

/// A rank to receive from.
#[inline(always)]
pub fn source(argument: Argument, comm: &Comm) -> Result<Source> {
    match rank(argument, comm) {
        Some(rank) => Ok(Source::Rank(rank)),
        None if argument.is(MPI_ANY_SOURCE) => Ok(Source::Any),
        None if argument.is(MPI_PROC_NULL) => Ok(Source::Null),
        None => Err(no_such_rank(argument.name, Class::Rank, argument.word, comm, ", MPI_ANY_SOURCE or MPI_PROC_NULL")),
    }
}

/// See [`Root`].
#[inline]
pub fn root(argument: Argument, comm: &Comm) -> Result<Root> {
    match rank(argument, comm) {
        Some(rank) => Ok(Root::Rank(rank)),
        None if !comm.is_inter() => Err(no_such_rank(argument.name, Class::Root, argument.word, comm, "")),
        None if argument.is(MPI_ROOT) => Ok(Root::Here),
        None if argument.is(MPI_PROC_NULL) => Ok(Root::Null),
        None => Err(no_such_rank(argument.name, Class::Root, argument.word, comm, ", MPI_ROOT or MPI_PROC_NULL")),
    }
}

#[inline]
fn rank(argument: Argument, comm: &Comm) -> Option<usize> {
    Some(argument.word as usize).filter(|&rank| rank < comm.peer_count())
}

#[cold]
#[inline(never)]
fn no_such_rank(name: &str, class: Class, rank: Word, comm: &Comm, others: &str) -> Error {
    let group = if comm.is_inter() { "remote group" } else { "communicator" };
    let last = comm.peer_count() as Word - 1;
    refusal(name, class, format_args!("the {group} has no rank {rank}; give one from 0 to {last}{others}"))
}

/// A tag to send with. Every `int` that is not negative is one.
#[inline]
pub fn tag(argument: Argument) -> Result<i32> {
    if argument.word < 0 { Err(no_such_tag(argument.name, argument.word)) } else { Ok(argument.word as i32) }
}

/// A tag to match, or None for `MPI_ANY_TAG`.
#[inline]
pub fn any_tag(argument: Argument) -> Result<Option<i32>> {
    if argument.is(MPI_ANY_TAG) { Ok(None) } else { tag(argument).map(Some) }
}

#[cold]
#[inline(never)]
fn no_such_tag(name: &str, tag: Word) -> Error {
    refusal(name, Class::Tag, format_args!("{tag} is negative; give a tag from 0 to {GREATEST_TAG}"))
}
