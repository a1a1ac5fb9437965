//! The collectives that only move data, into buffers of the caller's.

use super::Root;
use crate::data::View;
use crate::{Communicator, Element, Form, Input, Output};
use tutti_base::{Result, ensure};
use tutti_collective::{Blocks, Call, Root as Rooted};
use tutti_datatype::Buffer;

/// The buffer of a view, if this rank's view counts.
#[inline(always)]
pub(super) fn buffer_if(counts: bool, view: View<'_, impl Element>) -> Result<Buffer> {
    if counts { view.buffer() } else { Ok(Buffer::empty()) }
}

#[inline(always)]
fn blocks_if(counts: bool, view: &View<'_, impl Element>, peers: usize) -> Result<Blocks> {
    if counts { view.blocks(peers) } else { Ok(Blocks::empty()) }
}

/// The two sides of an all-to-all, which are both listed if either is.
#[inline(always)]
fn both_sides<T: Element>(data: View<'_, T>, room: View<'_, T>, peers: [usize; 2]) -> Result<(Blocks, Blocks)> {
    if !data.is_ragged() && !room.is_ragged() {
        return Ok((data.blocks(peers[0])?, room.blocks(peers[1])?));
    }
    Ok((data.listed_blocks(peers[0])?, room.listed_blocks(peers[1])?))
}

/// Collectives into your own buffers, in every [`Form`].
///
/// A buffer with a block for each peer is shared equally among them. If it is a [`Ragged`](crate::Ragged), each has one
/// part of it, and then it must be a `Ragged` on every rank. A buffer that only the root uses may be empty elsewhere.
impl<F> Communicator<F> {
    /// Completes once every rank has started it.
    #[inline]
    pub fn barrier(&self) -> Result<F::Output<()>>
    where
        F: Form<()>,
    {
        self.perform("barrier", (), |()| Ok(Call::barrier()))
    }

    /// Overwrites every rank's `data` with the root's, which must be as long. See also [`Self::broadcast_object`].
    #[inline]
    pub fn broadcast<B: Output>(&self, data: B, root: impl Into<Root>) -> Result<F::Output<()>>
    where
        F: Form<B>,
    {
        let role = self.role(root.into());
        self.perform("broadcast", data, |data| {
            let root = role?.root;
            Ok(Call::broadcast(buffer_if(root != Rooted::Elsewhere, data.output())?, root))
        })
    }

    /// Puts each rank's `data` into its block of the root's `room`.
    #[inline]
    pub fn gather_into<I, O>(&self, data: I, room: O, root: impl Into<Root>) -> Result<F::Output<()>>
    where
        I: Input,
        O: Output<Element = I::Element>,
        F: Form<(I, O)>,
    {
        let role = self.role(root.into());
        self.perform("gather_into", (data, room), |(data, room)| {
            let (role, room) = (role?, room.output());
            let blocks = blocks_if(role.is_root, &room, self.peer_count())?;
            Ok(Call::gather(Some(buffer_if(role.is_served, data.input())?), blocks, role.root, room.is_ragged()))
        })
    }

    /// Puts each rank's block of the root's `data` into its `room`.
    #[inline]
    pub fn scatter_into<I, O>(&self, data: I, room: O, root: impl Into<Root>) -> Result<F::Output<()>>
    where
        I: Input,
        O: Output<Element = I::Element>,
        F: Form<(I, O)>,
    {
        let role = self.role(root.into());
        self.perform("scatter_into", (data, room), |(data, room)| {
            let (role, data) = (role?, data.input());
            let blocks = blocks_if(role.is_root, &data, self.peer_count())?;
            Ok(Call::scatter(blocks, Some(buffer_if(role.is_served, room.output())?), role.root, data.is_ragged()))
        })
    }

    /// Puts each rank's `data` into its block of every rank's `room`.
    #[inline]
    pub fn all_gather_into<I, O>(&self, data: I, room: O) -> Result<F::Output<()>>
    where
        I: Input,
        O: Output<Element = I::Element>,
        F: Form<(I, O)>,
    {
        self.perform("all_gather_into", (data, room), |(data, room)| {
            Ok(Call::allgather(Some(data.input().buffer()?), room.output().blocks(self.peer_count())?))
        })
    }

    /// Copies each rank's own block of `data` to that block on every rank.
    pub fn all_gather_in_place<B: Output>(&self, data: B) -> Result<F::Output<()>>
    where
        F: Form<B>,
    {
        self.perform("all_gather_in_place", data, |data| Ok(Call::allgather(None, self.own_blocks(data.output())?)))
    }

    /// Puts block `j` of rank `i`'s `data` into block `i` of rank `j`'s `room`.
    #[inline]
    pub fn all_to_all_into<I, O>(&self, data: I, room: O) -> Result<F::Output<()>>
    where
        I: Input,
        O: Output<Element = I::Element>,
        F: Form<(I, O)>,
    {
        self.perform("all_to_all_into", (data, room), |(data, room)| {
            let (data, room) = both_sides(data.input(), room.output(), [self.peer_count(); 2])?;
            Ok(Call::alltoall(Some(data), room))
        })
    }

    /// Swaps block `j` of rank `i`'s `data` with block `i` of rank `j`'s.
    pub fn all_to_all_in_place<B: Output>(&self, data: B) -> Result<F::Output<()>>
    where
        F: Form<B>,
    {
        self.perform("all_to_all_in_place", data, |data| Ok(Call::alltoall(None, self.own_blocks(data.output())?)))
    }

    /// Sends `data` to all of [`Self::destinations`], and fills a block of `room` from each of [`Self::sources`].
    pub fn neighbor_all_gather_into<I, O>(&self, data: I, room: O) -> Result<F::Output<()>>
    where
        I: Input,
        O: Output<Element = I::Element>,
        F: Form<(I, O)>,
    {
        self.perform("neighbor_all_gather_into", (data, room), |(data, room)| {
            let neighbors = self.core.inner.neighbors()?.clone();
            let blocks = room.output().blocks(neighbors.sources.len())?;
            Ok(Call::neighbor(Blocks::same(data.input().buffer()?), blocks, neighbors))
        })
    }

    /// Sends a block of `data` to each of [`Self::destinations`], and fills one of `room` from each of [`Self::sources`].
    pub fn neighbor_all_to_all_into<I, O>(&self, data: I, room: O) -> Result<F::Output<()>>
    where
        I: Input,
        O: Output<Element = I::Element>,
        F: Form<(I, O)>,
    {
        self.perform("neighbor_all_to_all_into", (data, room), |(data, room)| {
            let neighbors = self.core.inner.neighbors()?.clone();
            let peers = [neighbors.destinations.len(), neighbors.sources.len()];
            let (data, room) = both_sides(data.input(), room.output(), peers)?;
            Ok(Call::neighbor(data, room, neighbors))
        })
    }

    fn own_blocks(&self, data: View<'_, impl Element>) -> Result<Blocks> {
        self.check_one_group().and_then(|()| data.blocks(self.size()))
    }

    #[inline(always)]
    pub(super) fn check_one_group(&self) -> Result<()> {
        ensure!(!self.is_inter(), Comm, "this call is not for a communicator of two groups; merge them first");
        Ok(())
    }
}
