//! All that an algorithm may ask of the world. The engine and the simulator both provide it.

use crate::call::Call;
use crate::hierarchy::{Level, Placement};
use crate::memory::Scratch;
use crate::shared::Board;
use smallvec::SmallVec;
use std::pin::Pin;
use tutti_base::{Error, Result, error};
use tutti_datatype::Buffer;

/// One rank's connection to its peers, for one call.
///
/// Peers `0..size()` are the own group, and the remote group follows them. Messages between two peers arrive in
/// order. A failed transfer does not stop the algorithm, which would leave peers waiting: the link keeps the first
/// failure for the end of the call.
pub trait Link {
    type Transfer;

    fn rank(&self) -> usize;

    fn size(&self) -> usize;

    /// The size of the remote group, or 0.
    fn remote_size(&self) -> usize;

    fn start_send(&self, buffer: &Buffer, to: usize) -> Self::Transfer;

    fn start_receive(&self, buffer: &Buffer, from: usize) -> Self::Transfer;

    async fn finish(&self, transfer: Self::Transfer);

    fn fail(&self, error: Error);

    /// From now on a message that is shorter than its buffer is no failure.
    fn accept_short_messages(&self);

    /// The most bytes that an algorithm stages at once. It holds at most three such segments.
    fn segment(&self) -> usize;

    fn scratch(&self, bytes: usize) -> Result<Scratch> {
        Scratch::new(bytes)
    }

    /// The team's shared memory. Only algorithms that declare the need may ask.
    fn board(&self) -> &Board;

    /// The team's nodes. Only algorithms that declare the need for several may ask.
    fn placement(&self) -> &Placement;

    /// Runs `call` among this rank's fellows at `level`, by whichever algorithm the built-in rules give.
    fn run_at<'a>(&'a self, level: Level, call: &'a Call) -> Pin<Box<dyn Future<Output = Result<()>> + 'a>>;

    /// Follows every store to the board that a peer may wait for. If it says that a rank may sleep, [`Link::wake`] must
    /// be called for those that the store concerns.
    fn must_wake(&self) -> bool;

    /// Rouses one rank, or all.
    fn wake(&self, rank: Option<usize>);

    /// The number of peers with which blocks are exchanged, and the index of the first.
    fn others(&self) -> (usize, usize) {
        if self.remote_size() == 0 { (self.size(), 0) } else { (self.remote_size(), self.size()) }
    }

    /// The rank `distance` places further round the ring.
    fn ahead(&self, distance: usize) -> usize {
        wrap(self.rank() + distance, self.size())
    }

    /// The rank `distance` places back round the ring.
    fn behind(&self, distance: usize) -> usize {
        self.ahead(self.size() - distance)
    }

    /// Every other rank of the own group, starting with the next.
    #[inline(always)]
    fn peers(&self) -> impl Iterator<Item = usize> {
        let (rank, size) = (self.rank(), self.size());
        (rank + 1..rank + size).map(move |peer| wrap(peer, size))
    }

    async fn send(&self, buffer: impl Into<Buffer>, to: usize) {
        self.exchange(buffer, to, Buffer::empty(), to).await;
    }

    async fn receive(&self, buffer: impl Into<Buffer>, from: usize) {
        self.exchange(Buffer::empty(), from, buffer, from).await;
    }

    /// Sends and receives at once. Here and in [`Batch`], an empty buffer makes no message.
    async fn exchange(&self, outgoing: impl Into<Buffer>, to: usize, incoming: impl Into<Buffer>, from: usize) {
        let (outgoing, incoming): (Buffer, Buffer) = (outgoing.into(), incoming.into());
        let sent = (!outgoing.is_empty()).then(|| self.start_send(&outgoing, to));
        let received = (!incoming.is_empty()).then(|| self.start_receive(&incoming, from));
        for transfer in [received, sent].into_iter().flatten() {
            self.finish(transfer).await;
        }
    }

    /// Copies a block of `peer` that needs no message.
    #[inline(always)]
    fn copy(&self, from: &Buffer, to: &Buffer, peer: usize) {
        if from.len() > to.len() {
            self.fail(mismatch(peer, from.len(), to.len()));
        }
        to.copy_from(from, from.len().min(to.len()));
    }
}

/// `index % size` for an index under twice the size, without dividing.
#[inline]
pub fn wrap(index: usize, size: usize) -> usize {
    if index >= size { index - size } else { index }
}

/// The error for ranks that disagree about a length.
#[cold]
pub fn mismatch(peer: usize, sent: usize, expected: usize) -> Error {
    let advice = "the counts and datatypes of a collective must describe the same data on both sides";
    if sent > expected {
        error!(Truncate, "rank {peer} sent {sent} bytes where only {expected} fit; {advice}")
    } else {
        error!(Other, "rank {peer} sent {sent} bytes where {expected} were expected; {advice}")
    }
}

/// Transfers in flight together.
pub struct Batch<'a, L: Link> {
    link: &'a L,
    transfers: SmallVec<[L::Transfer; 8]>,
}

impl<'a, L: Link> Batch<'a, L> {
    pub fn new(link: &'a L) -> Self {
        Self { link, transfers: SmallVec::new() }
    }

    pub fn send(&mut self, buffer: &Buffer, to: usize) {
        if !buffer.is_empty() {
            self.transfers.push(self.link.start_send(buffer, to));
        }
    }

    pub fn receive(&mut self, buffer: &Buffer, from: usize) {
        if !buffer.is_empty() {
            self.receive_announced(buffer, from);
        }
    }

    /// Receives a message that is known to come, even if there is no room for it.
    pub fn receive_announced(&mut self, buffer: &Buffer, from: usize) {
        self.transfers.push(self.link.start_receive(buffer, from));
    }

    pub async fn finish(&mut self) {
        while let Some(transfer) = self.transfers.pop() {
            self.link.finish(transfer).await;
        }
    }
}
