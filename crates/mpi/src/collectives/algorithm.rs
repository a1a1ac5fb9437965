//! Your own algorithm for a collective.
//!
//! An algorithm works in rounds. Each asks for some transfers and returns, and the next starts when they are complete.
//! It never waits, so it serves every [`Form`](crate::Form). It sees blocks of packed bytes, whatever the caller's types.
//!
//! ```
//! use tutti::algorithm::{Algorithm, Collective, Round, register};
//!
//! /// An all-to-all in which each round reaches one rank further.
//! struct Shifts;
//!
//! impl Algorithm for Shifts {
//!     type State = ();
//!
//!     fn round(&self, round: &mut Round<'_, '_>, _: &mut ()) -> tutti::Result<()> {
//!         let (rank, size, distance) = (round.rank(), round.size(), round.number() + 1);
//!         if distance == size {
//!             return round.copy(round.input(rank), round.output(rank));
//!         }
//!         let (to, from) = ((rank + distance) % size, (rank + size - distance) % size);
//!         round.send(round.input(to), to)?;
//!         round.receive(round.output(from), from)
//!     }
//! }
//!
//! let world = tutti::init()?;
//! register(Collective::Alltoall, "shifts", &[], Shifts)?;
//! assert_eq!(world.all_to_all(vec![world.rank(); world.size()])?, Vec::from_iter(0..world.size()));
//! # tutti::Result::<()>::Ok(())
//! ```

use crate::unwinding::{contain, discard};
use std::ops::Range;
use tutti_base::{Result, ensure};
use tutti_collective::{Block, UserAlgorithm};
pub use tutti_collective::{Collective, Need, Shape, Verdict};
use tutti_datatype::Buffer;

/// An algorithm for one collective within one group.
pub trait Algorithm: Send + Sync + 'static {
    /// What one call remembers from round to round.
    type State: Default + Send;

    /// Decides about calls of this shape. The answer must depend on nothing else, so that all ranks give the same.
    fn judge(&self, _shape: &Shape) -> Verdict {
        Verdict::Accept
    }

    /// Does one round. One that asks for no transfer is the last. An error ends the call on this rank only.
    fn round(&self, round: &mut Round<'_, '_>, state: &mut Self::State) -> Result<()>;
}

/// Adds an algorithm, which from now on is asked before the built-in ones, where the call has what it `needs`.
/// All ranks of a communicator must have registered the same ones before a collective on it.
pub fn register(collective: Collective, name: &str, needs: &[Need], algorithm: impl Algorithm) -> Result<()> {
    tutti_collective::configure()?;
    tutti_collective::register(collective, name, "registered from Rust", needs, Registered(algorithm))
}

/// Some bytes of a call's input, output or scratch memory. It means something only in its own call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    /// The index among the call's inputs, outputs and scratch blocks, in that order.
    block: usize,
    start: usize,
    end: usize,
}

impl Place {
    /// Its length in bytes.
    pub fn size(self) -> usize {
        self.end - self.start
    }

    /// These bytes of it.
    ///
    /// # Panics
    /// If they pass its end.
    #[must_use]
    pub fn part(self, bytes: Range<usize>) -> Self {
        assert!(bytes.start <= bytes.end && bytes.end <= self.size(), "a part passes the end of its place");
        Self { start: self.start + bytes.start, end: self.start + bytes.end, ..self }
    }

    fn overlaps(self, other: Self) -> bool {
        self.block == other.block && self.start.max(other.start) < self.end.min(other.end)
    }
}

/// One round of one call on this rank. Transfers start when the round returns.
pub struct Round<'a, 'call> {
    inner: &'a mut tutti_collective::Round<'call>,
    scratch: &'a mut Vec<Block>,
    /// The place of each transfer, and whether it is a receive.
    transfers: Vec<(Place, bool)>,
}

impl Round<'_, '_> {
    /// This rank.
    pub fn rank(&self) -> usize {
        self.inner.rank
    }

    /// The number of ranks.
    pub fn size(&self) -> usize {
        self.inner.size
    }

    /// The root, if the collective has one.
    pub fn root(&self) -> Option<usize> {
        self.inner.root
    }

    /// The number of rounds before this one.
    pub fn number(&self) -> usize {
        self.inner.number
    }

    /// The packed bytes of one element of a reduction, and else 1.
    pub fn element_size(&self) -> usize {
        self.inner.element_bytes()
    }

    /// For each input block, the rank that it is for, if that is one rank.
    pub fn input_peers(&self) -> impl ExactSizeIterator<Item = Option<usize>> {
        self.inner.inputs.iter().map(|block| block.peer.try_into().ok())
    }

    /// For each output block, the rank that it is from, if that is one rank.
    pub fn output_peers(&self) -> impl ExactSizeIterator<Item = Option<usize>> {
        self.inner.outputs.iter().map(|block| block.peer.try_into().ok())
    }

    /// A block that this rank contributes. It cannot be written.
    ///
    /// # Panics
    /// If there is no such block.
    pub fn input(&self, index: usize) -> Place {
        Place { block: index, start: 0, end: self.inner.inputs[index].bytes }
    }

    /// A block that this rank must fill.
    ///
    /// # Panics
    /// If there is no such block.
    pub fn output(&self, index: usize) -> Place {
        Place { block: self.inner.inputs.len() + index, start: 0, end: self.inner.outputs[index].bytes }
    }

    /// Zeros that last until the call ends.
    pub fn scratch(&mut self, bytes: usize) -> Result<Place> {
        let data = self.inner.scratch(bytes)?;
        // SAFETY: it has just been allocated with that length.
        unsafe { data.write_bytes(0, bytes) };
        let block = self.inner.inputs.len() + self.inner.outputs.len() + self.scratch.len();
        self.scratch.push(Block { data, bytes, peer: -1 });
        Ok(Place { block, start: 0, end: bytes })
    }

    /// The bytes at `place`.
    pub fn bytes(&self, place: Place) -> Result<&[u8]> {
        // SAFETY: the place is within a block, and no transfer runs during a round.
        Ok(unsafe { std::slice::from_raw_parts(self.locate(place, false)?, place.size()) })
    }

    /// The bytes at `place`, to change.
    pub fn bytes_mut(&mut self, place: Place) -> Result<&mut [u8]> {
        // SAFETY: as for `bytes`, and the block may be written.
        Ok(unsafe { std::slice::from_raw_parts_mut(self.locate(place, true)?, place.size()) })
    }

    /// Copies one place to another of the same length, at once.
    pub fn copy(&mut self, from: Place, to: Place) -> Result<()> {
        self.operands(from, to).map(|(from, to)| to.copy_from(&from, from.len()))
    }

    /// Sets `inout` to `input ∘ inout` with the call's operator, at once, on whole elements.
    pub fn reduce(&mut self, input: Place, inout: Place) -> Result<()> {
        self.operands(input, inout).and_then(|(input, inout)| self.inner.reduce(&input, &inout))
    }

    /// Sends what `place` holds when the round returns. Messages between two ranks arrive in order.
    pub fn send(&mut self, place: Place, to: usize) -> Result<()> {
        self.inner.send(self.buffer(place, false)?, to).map(|()| self.transfers.push((place, false)))
    }

    /// Receives at most the length of `place` before the next round. No other transfer of this round may use those bytes.
    pub fn receive(&mut self, place: Place, from: usize) -> Result<()> {
        self.inner.receive(self.buffer(place, true)?, from).map(|()| self.transfers.push((place, true)))
    }

    fn locate(&self, place: Place, is_written: bool) -> Result<*mut u8> {
        let (inputs, outputs) = (&self.inner.inputs, &self.inner.outputs);
        ensure!(!is_written || place.block >= inputs.len(), Buffer, "an input cannot be written; use scratch memory");
        let block = inputs.iter().chain(outputs).chain(&*self.scratch).nth(place.block);
        let block = block.filter(|block| place.end <= block.bytes);
        ensure!(block.is_some(), Buffer, "the place is from another call; keep places only in the call's state");
        Ok(block
            .filter(|_| place.size() > 0)
            .map_or(std::ptr::dangling_mut(), |block| block.data.wrapping_add(place.start)))
    }

    fn buffer(&self, place: Place, is_written: bool) -> Result<Buffer> {
        // SAFETY: the place is within a block, which lasts as long as the call.
        Ok(unsafe { Buffer::from_raw(self.locate(place, is_written)?, place.size()) })
    }

    fn operands(&self, read: Place, written: Place) -> Result<(Buffer, Buffer)> {
        let (sizes, are_apart) = ([read, written].map(Place::size), !read.overlaps(written));
        ensure!(sizes[0] == sizes[1] && are_apart, Buffer, "the places, of {sizes:?} bytes, must be equal and apart");
        Ok((self.buffer(read, false)?, self.buffer(written, true)?))
    }

    /// Refuses a receive that shares bytes with another transfer.
    fn check_transfers(&mut self) -> Result<()> {
        self.transfers.sort_unstable();
        // The furthest ends so far, of any transfer and of a receive.
        let (mut used, mut written) = ((0, 0), (0, 0));
        for &(Place { block, start, end }, is_receive) in self.transfers.iter().filter(|(place, _)| place.size() > 0) {
            let is_free = (block, start) >= if is_receive { used } else { written };
            ensure!(is_free, Buffer, "a receive shares bytes with another transfer of its round; use scratch memory");
            used = used.max((block, end));
            written = if is_receive { (block, end) } else { written };
        }
        Ok(())
    }
}

struct Registered<A>(A);

impl<A: Algorithm> UserAlgorithm for Registered<A> {
    fn judge(&self, shape: &Shape) -> Verdict {
        contain("the algorithm", || Ok(self.0.judge(shape))).unwrap_or(Verdict::Decline)
    }

    fn round(&self, inner: &mut tutti_collective::Round<'_>) -> Result<()> {
        let kept = std::mem::take(&mut inner.state).cast::<(A::State, Vec<Block>)>();
        // SAFETY: it is null at first, and later what the round before left there.
        let kept = (!kept.is_null()).then(|| unsafe { Box::from_raw(kept) });
        let mut kept = kept.map_or_else(|| contain("the algorithm's state", || Ok(Box::default())), Ok)?;
        let mut round = Round { inner, scratch: &mut kept.1, transfers: Vec::new() };
        let result = contain("the algorithm", || self.0.round(&mut round, &mut kept.0));
        let result = result.and_then(|()| round.check_transfers());
        match result.is_ok() && !round.transfers.is_empty() {
            true => inner.state = Box::into_raw(kept).cast(),
            false => discard(kept),
        }
        result
    }
}
