//! The working state that the reductions share.

use crate::call::Call;
use crate::link::Link;
use crate::memory::{Scratch, Span, piece_length, pieces};
use crate::order::Pairing;
use std::ops::Range;
use tutti_base::Result;
use tutti_datatype::Reduction;

/// Scratch memory for reducing a call's input one piece at a time.
pub struct Workspace<'a> {
    call: &'a Call,
    scratch: Scratch,
    step: usize,
}

impl<'a> Workspace<'a> {
    pub fn new(link: &impl Link, call: &'a Call) -> Result<Self> {
        Self::with_room(link, call, piece_length(call.bytes, link.segment(), call.reduction().unit()))
    }

    /// A workspace for pieces of up to `step` bytes.
    pub fn with_room(link: &impl Link, call: &'a Call, step: usize) -> Result<Self> {
        Ok(Self { call, scratch: link.scratch(3 * step)?, step })
    }

    pub fn pieces(&self) -> impl Iterator<Item = Range<usize>> + use<> {
        pieces(self.call.bytes, self.step)
    }

    /// A partial result that starts as `piece` of the input.
    pub fn begin(&self, piece: &Range<usize>) -> Partial<'_> {
        self.begin_with(self.scratch.span().input(self.call.input(), piece.clone()))
    }

    /// Where an input may be put together for [`Workspace::begin_with`].
    pub fn stage(&self) -> Span<'_> {
        self.scratch.span().first(self.step)
    }

    pub fn begin_with<'b>(&'b self, value: Span<'b>) -> Partial<'b> {
        let [sum, incoming, _] = self.scratch.split().map(|part| part.first(value.len()));
        Partial { reduction: self.call.reduction(), value, sum, incoming }
    }

    /// Memory that no partial result uses.
    pub fn spare(&self) -> Span<'_> {
        self.scratch.span().after(2 * self.step)
    }

    /// Room for `piece` of the output, which [`Span::store`] delivers.
    pub fn output(&self, piece: &Range<usize>) -> Span<'_> {
        self.spare().output(self.call.output(), piece.clone())
    }
}

/// The reduction of some consecutive ranks' operands. The user's input is never written.
pub struct Partial<'a> {
    reduction: &'a Reduction,
    pub value: Span<'a>,
    /// Where a peer's operand is to be received.
    pub incoming: Span<'a>,
    sum: Span<'a>,
}

impl Partial<'_> {
    /// Takes in the operand that came from `peer`.
    pub fn absorb(&mut self, link: &impl Link, peer: usize) {
        if peer < link.rank() {
            self.sum.combine(self.reduction, self.incoming, self.value);
        } else {
            self.incoming.combine(self.reduction, self.value, self.incoming);
            std::mem::swap(&mut self.sum, &mut self.incoming);
        }
        self.value = self.sum;
    }

    /// Keeps only bytes `range` of the value.
    pub fn narrow(&mut self, range: Range<usize>) {
        [self.value, self.incoming, self.sum] = [self.value, self.incoming, self.sum].map(|it| it.part(range.clone()));
    }

    /// Joins this rank's value with that of `peer`, at whichever of the two is `keeper`. Says if that is this rank.
    pub async fn merge(&mut self, link: &impl Link, peer: usize, keeper: usize) -> bool {
        if keeper == peer {
            link.send(self.value, peer).await;
        } else {
            link.receive(self.incoming, peer).await;
            self.absorb(link, peer);
        }
        keeper != peer
    }

    /// Joins the values of the two ranks of a node. Says whether this rank goes on to act for the node.
    pub async fn merge_twins(&mut self, link: &impl Link, pairing: Pairing, root: usize) -> bool {
        let Some(twin) = pairing.twin(link.rank()) else { return true };
        self.merge(link, twin, pairing.leader(pairing.node_of(twin), 1, root)).await
    }
}
