//! The arguments of one collective call, in the one shape that every algorithm and form takes.

mod blocks;
mod collective;
mod neighbors;

pub use blocks::Blocks;
pub use collective::Collective;
pub use neighbors::Neighbors;

use crate::link::{Link, mismatch};
use crate::memory::clip;
use std::ops::Range;
use std::sync::Arc;
use tutti_base::{Result, ensure};
use tutti_datatype::{Buffer, Reduction};

/// The root of a collective.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Root {
    /// This rank of the team, or of its remote group if it has one.
    Rank(usize),
    /// Between two groups: the caller (`MPI_ROOT`).
    Here,
    /// Between two groups: another process of the caller's group (`MPI_PROC_NULL`).
    Elsewhere,
}

/// What one rank passes to a collective.
///
/// Where an input is an `Option`, `None` is `MPI_IN_PLACE`. Arguments that mean nothing on this rank are empty.
pub struct Call {
    pub(crate) collective: Collective,
    pub(crate) send: Blocks,
    pub(crate) receive: Blocks,
    pub(crate) in_place: bool,
    /// The library's own call, to which a user's choice of algorithm does not apply.
    pub(crate) internal: bool,
    pub(crate) root: Root,
    /// The packed length of the longest block or share, if all ranks know it, and else 0.
    pub(crate) bytes: usize,
    pub(crate) reduction: Option<Reduction>,
    extra: Option<Extra>,
}

enum Extra {
    /// Where each rank's share of a reduce-scatter starts, and where the last ends.
    Cuts(Box<[usize]>),
    Neighbors(Arc<Neighbors>),
}

impl Call {
    #[inline(always)]
    fn new(collective: Collective, send: Blocks, receive: Blocks, in_place: bool, root: Root) -> Self {
        let bytes = if collective.has_private_lengths() { 0 } else { send.longest().max(receive.longest()) };
        Self { collective, send, receive, in_place, internal: false, root, bytes, reduction: None, extra: None }
    }

    /// `MPI_Barrier`.
    #[inline(always)]
    pub fn barrier() -> Self {
        Self::new(Collective::Barrier, Blocks::empty(), Blocks::empty(), false, Root::Elsewhere)
    }

    /// `MPI_Bcast`.
    #[inline(always)]
    pub fn broadcast(buffer: Buffer, root: Root) -> Self {
        Self::new(Collective::Broadcast, Blocks::empty(), Blocks::same(buffer), false, root)
    }

    /// `MPI_Gather`, or its v and w forms if `varied`.
    #[inline(always)]
    pub fn gather(send: Option<Buffer>, receive: Blocks, root: Root, varied: bool) -> Self {
        let (collective, in_place) = (if varied { Collective::Gatherv } else { Collective::Gather }, send.is_none());
        Self::new(collective, Blocks::same(send.unwrap_or_else(Buffer::empty)), receive, in_place, root)
    }

    /// `MPI_Scatter`, or its v and w forms if `varied`.
    #[inline(always)]
    pub fn scatter(send: Blocks, receive: Option<Buffer>, root: Root, varied: bool) -> Self {
        let (collective, in_place) =
            (if varied { Collective::Scatterv } else { Collective::Scatter }, receive.is_none());
        Self::new(collective, send, Blocks::same(receive.unwrap_or_else(Buffer::empty)), in_place, root)
    }

    /// `MPI_Allgather`, or its v and w forms if `receive` is listed.
    #[inline(always)]
    pub fn allgather(send: Option<Buffer>, receive: Blocks) -> Self {
        let collective = if receive.is_listed() { Collective::Allgatherv } else { Collective::Allgather };
        let (in_place, send) = if let Some(send) = send { (false, send) } else { (true, Buffer::empty()) };
        Self::new(collective, Blocks::same(send), receive, in_place, Root::Elsewhere)
    }

    /// `MPI_Alltoall`, or its v and w forms if `receive` is listed.
    #[inline(always)]
    pub fn alltoall(send: Option<Blocks>, receive: Blocks) -> Self {
        let collective = if receive.is_listed() { Collective::Alltoallv } else { Collective::Alltoall };
        let in_place = send.is_none();
        Self::new(collective, send.unwrap_or_else(|| receive.clone()), receive, in_place, Root::Elsewhere)
    }

    /// Any neighbourhood collective. An allgather sends [`Blocks::same`].
    #[inline(always)]
    pub fn neighbor(send: Blocks, receive: Blocks, neighbors: Arc<Neighbors>) -> Self {
        let extra = Some(Extra::Neighbors(neighbors));
        Self { extra, ..Self::new(Collective::Neighbor, send, receive, false, Root::Elsewhere) }
    }

    #[inline(always)]
    fn reducing(
        collective: Collective,
        send: Option<Buffer>,
        receive: Buffer,
        reduction: Reduction,
        root: Root,
    ) -> Self {
        let in_place = send.is_none();
        let send = Blocks::same(send.unwrap_or_else(|| receive.clone()));
        let (bytes, receive) = (send.longest().max(receive.len()), Blocks::same(receive));
        let (reduction, extra) = (Some(reduction), None);
        Self { collective, send, receive, in_place, internal: false, root, bytes, reduction, extra }
    }

    /// `MPI_Reduce`.
    #[inline(always)]
    pub fn reduce(send: Option<Buffer>, receive: Buffer, reduction: Reduction, root: Root) -> Self {
        Self::reducing(Collective::Reduce, send, receive, reduction, root)
    }

    /// `MPI_Allreduce`.
    #[inline(always)]
    pub fn allreduce(send: Option<Buffer>, receive: Buffer, reduction: Reduction) -> Self {
        Self::reducing(Collective::Allreduce, send, receive, reduction, Root::Elsewhere)
    }

    /// `MPI_Scan`.
    #[inline(always)]
    pub fn scan(send: Option<Buffer>, receive: Buffer, reduction: Reduction) -> Self {
        Self::reducing(Collective::Scan, send, receive, reduction, Root::Elsewhere)
    }

    /// `MPI_Exscan`.
    #[inline(always)]
    pub fn exscan(send: Option<Buffer>, receive: Buffer, reduction: Reduction) -> Self {
        Self::reducing(Collective::Exscan, send, receive, reduction, Root::Elsewhere)
    }

    /// `MPI_Reduce_scatter_block`. `send` is the whole vector; in place, it starts where `receive` does.
    #[inline(always)]
    pub fn reduce_scatter_block(send: Buffer, receive: Buffer, reduction: Reduction, in_place: bool) -> Self {
        let mut call = Self::reducing(Collective::ReduceScatter, Some(send), receive, reduction, Root::Elsewhere);
        (call.bytes, call.in_place) = (call.receive.longest(), in_place);
        call
    }

    /// `MPI_Reduce_scatter`: the same, with the packed length of each rank's share.
    pub fn reduce_scatter(
        send: Buffer,
        receive: Buffer,
        reduction: Reduction,
        in_place: bool,
        shares: &[usize],
    ) -> Self {
        let mut cuts = vec![0; shares.len() + 1];
        shares.iter().enumerate().for_each(|(rank, share)| cuts[rank + 1] = cuts[rank] + share);
        let (bytes, extra) = (shares.iter().copied().max().unwrap_or(0), Some(Extra::Cuts(cuts.into())));
        Self { bytes, extra, ..Self::reduce_scatter_block(send, receive, reduction, in_place) }
    }

    /// Marks the call as the library's own, so that no choice of the user's can make it fail.
    #[inline]
    #[must_use]
    pub fn internal(self) -> Self {
        Self { internal: true, ..self }
    }

    /// Whether dropping it would free nothing.
    #[inline(always)]
    pub(crate) fn owns_nothing(&self) -> bool {
        let has_user_function = self.reduction.as_ref().is_some_and(Reduction::is_user_defined);
        self.send.owns_nothing() && self.receive.owns_nothing() && !has_user_function && self.extra.is_none()
    }

    /// The send buffer, where there is only one.
    #[inline]
    pub(crate) fn input(&self) -> &Buffer {
        self.send.only()
    }

    /// The receive buffer, where there is only one.
    #[inline]
    pub(crate) fn output(&self) -> &Buffer {
        self.receive.only()
    }

    #[inline]
    pub(crate) fn root_rank(&self) -> usize {
        if let Root::Rank(rank) = self.root { rank } else { 0 }
    }

    #[inline]
    pub(crate) fn reduction(&self) -> &Reduction {
        self.reduction.as_ref().expect("only reductions ask")
    }

    pub(crate) fn neighbors(&self) -> Option<&Neighbors> {
        if let Some(Extra::Neighbors(neighbors)) = &self.extra { Some(neighbors) } else { None }
    }

    /// The bytes of the input that make the share of `rank` in a reduce-scatter.
    #[inline(always)]
    pub(crate) fn share(&self, rank: usize) -> Range<usize> {
        match &self.extra {
            Some(Extra::Cuts(cuts)) => cuts[rank]..cuts[rank + 1],
            _ => rank * self.bytes..(rank + 1) * self.bytes,
        }
    }

    /// The bytes of the input that make `piece` of that share.
    #[inline(always)]
    pub(crate) fn share_part(&self, rank: usize, piece: &Range<usize>) -> Range<usize> {
        let share = self.share(rank);
        let part = clip(piece, share.len());
        share.start + part.start..share.start + part.end
    }

    /// Refuses, within one group, a call whose own send and receive blocks overlap or disagree in length.
    #[inline(always)]
    pub(crate) fn check_own_block(&self, rank: usize) -> Result<()> {
        use Collective::*;
        let is_rooted_elsewhere = matches!(self.root, Root::Rank(root) if root != rank);
        if self.in_place || is_rooted_elsewhere || matches!(self.collective, Barrier | Broadcast | Neighbor) {
            return Ok(());
        }
        let (sent, room) = (self.send.length(rank), self.receive.length(rank));
        let agree = match self.collective {
            Gather | Scatter | Alltoall => sent == room,
            Allgather | Allgatherv => sent <= room,
            _ => true,
        };
        if !agree {
            return Err(mismatch(rank, sent, room));
        }
        let (input, output) = (self.send.first_byte(rank), self.receive.first_byte(rank));
        let are_apart = sent == 0 || room == 0 || input.is_none() || input != output;
        ensure!(are_apart, Buffer, "sendbuf and recvbuf overlap; use MPI_IN_PLACE, or separate buffers");
        Ok(())
    }

    /// Copies the block that this rank sends to itself, unless it is in place.
    #[inline]
    pub(crate) fn copy_own_block(&self, link: &impl Link) {
        if !self.in_place {
            link.copy(&self.send.get(link.rank()), &self.receive.get(link.rank()), link.rank());
        }
    }
}
