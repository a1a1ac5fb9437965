//! What a user's algorithm sees of a call: blocks of packed bytes, whatever the datatypes and `MPI_IN_PLACE`.

use super::UserAlgorithm;
use crate::call::{Call, Collective, Root};
use crate::link::Link;
use crate::memory::{Scratch, Span};
use std::ffi::{c_int, c_void};
use std::ops::Range;
use tutti_base::{Result, ensure, error};
use tutti_datatype::Buffer;

/// Contiguous bytes of a call's input or output. It is `MPIX_Coll_block` in C.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Block {
    /// The first byte. An input must not be written.
    pub data: *mut u8,
    /// The length.
    pub bytes: usize,
    /// The rank that it is for or from, or -1 if that is no one rank.
    pub peer: c_int,
}

/// One call on one rank, as it goes from round to round.
pub struct Round<'a> {
    /// This rank.
    pub rank: usize,
    /// The number of ranks.
    pub size: usize,
    /// The root, if the collective has one.
    pub root: Option<usize>,
    /// The number of rounds before this one.
    pub number: usize,
    /// What this rank contributes.
    pub inputs: Vec<Block>,
    /// What it must fill.
    pub outputs: Vec<Block>,
    /// The algorithm's own. It starts null.
    pub state: *mut c_void,
    call: &'a Call,
    memory: Vec<Scratch>,
    /// Outputs with gaps, and the index in `memory` of the bytes that stand in for each.
    staged: Vec<(Buffer, usize)>,
    sends: Vec<(Buffer, usize)>,
    receives: Vec<(Buffer, usize)>,
}

impl<'a> Round<'a> {
    /// Sends `buffer` to a rank when the round returns. Messages between two ranks arrive in order.
    pub fn send(&mut self, buffer: Buffer, to: usize) -> Result<()> {
        self.check_peer(to).map(|()| self.sends.push((buffer, to)))
    }

    /// Receives a message of at most the length of `buffer` before the next round.
    pub fn receive(&mut self, buffer: Buffer, from: usize) -> Result<()> {
        self.check_peer(from).map(|()| self.receives.push((buffer, from)))
    }

    /// Memory that lasts until the call ends.
    pub fn scratch(&mut self, bytes: usize) -> Result<*mut u8> {
        self.memory.push(Scratch::new(bytes)?);
        Ok(self.memory[self.memory.len() - 1].span().start())
    }

    /// The packed bytes of one element of a reduction, and else 1.
    pub fn element_bytes(&self) -> usize {
        self.call.reduction.as_ref().map_or(1, |reduction| reduction.unit())
    }

    /// `inout = input ∘ inout`, with the call's operation, on whole elements.
    pub fn reduce(&self, input: &Buffer, inout: &Buffer) -> Result<()> {
        let name = self.call.collective.name();
        let reduction = self.call.reduction.as_ref().ok_or_else(|| error!(Op, "{name} has no operation to apply"))?;
        let (bytes, unit) = (inout.len(), reduction.unit());
        ensure!(
            bytes % unit == 0 && input.len() == bytes,
            Count,
            "{bytes} bytes are not whole elements of {unit} bytes"
        );
        reduction.reduce(input, inout);
        Ok(())
    }

    fn check_peer(&self, peer: usize) -> Result<()> {
        ensure!(peer < self.size, Rank, "rank {} is not among the {} ranks", peer as isize, self.size);
        Ok(())
    }

    fn new(call: &'a Call, rank: usize, size: usize) -> Result<Self> {
        use Collective::*;
        let root = if let Root::Rank(root) = call.root { Some(root) } else { None };
        let [inputs, outputs] = [(); 2].map(|()| Vec::new());
        let [staged, sends, receives] = [(); 3].map(|()| Vec::new());
        let (state, memory) = (std::ptr::null_mut(), Vec::new());
        let mut round =
            Self { rank, size, root, number: 0, inputs, outputs, state, call, memory, staged, sends, receives };

        let is_root = root == Some(rank);
        let neighbors = call.neighbors().into_iter();
        let everyone = (0..size).map(|peer| (peer, Some(peer)));
        let inputs: Vec<_> = match call.collective {
            Barrier => vec![],
            Broadcast | Scatter | Scatterv if !is_root => vec![],
            Scatter | Scatterv | Alltoall | Alltoallv | ReduceScatter => everyone.clone().collect(),
            Neighbor => {
                let edges = neighbors.clone().flat_map(|it| it.destinations.iter().copied().enumerate());
                edges.filter(|(_, peer)| peer.is_some()).collect()
            }
            _ => vec![(rank, None)],
        };
        for (index, peer) in inputs {
            let in_output = call.in_place && matches!(call.collective, Gather | Gatherv | Allgather | Allgatherv);
            let buffer =
                if in_output || call.collective == Broadcast { call.receive.get(index) } else { call.send.get(index) };
            let range = if call.collective == ReduceScatter { call.share(index) } else { 0..buffer.len() };
            let block = round.expose(&buffer, range, peer, call.in_place)?;
            round.inputs.push(block);
        }

        let outputs: Vec<_> = match call.collective {
            Barrier => vec![],
            Broadcast if is_root => vec![],
            Gather | Gatherv | Reduce if !is_root => vec![],
            Exscan if rank == 0 => vec![],
            Gather | Gatherv | Allgather | Allgatherv | Alltoall | Alltoallv => everyone.collect(),
            Neighbor => {
                neighbors.flat_map(|it| it.in_arrival_order()).map(|(index, peer)| (index, Some(peer))).collect()
            }
            _ => vec![(rank, None)],
        };
        for (index, peer) in outputs {
            let discarded = call.in_place && matches!(call.collective, Scatter | Scatterv);
            let buffer = if discarded { call.send.get(index) } else { call.receive.get(index) };
            let block = round.expose(&buffer, 0..buffer.len(), peer, discarded)?;
            round.outputs.push(block);
            if buffer.contiguous().is_none() && !discarded {
                round.staged.push((buffer, round.memory.len() - 1));
            }
        }
        Ok(round)
    }

    /// Bytes `range` of `buffer` as a block: where they lie if they can be, or else a packed copy.
    fn expose(&mut self, buffer: &Buffer, range: Range<usize>, peer: Option<usize>, copy: bool) -> Result<Block> {
        let bytes = range.len();
        let data = match Span::within(buffer, range.clone()).filter(|_| !copy) {
            Some(span) => span.start(),
            None => {
                let data = self.scratch(bytes)?;
                self.memory[self.memory.len() - 1].span().load(buffer, range);
                data
            }
        };
        Ok(Block { data, bytes, peer: peer.map_or(-1, |peer| peer as c_int) })
    }
}

/// Runs `algorithm` until a round starts no transfer.
pub async fn run(algorithm: &dyn UserAlgorithm, link: &impl Link, call: &Call) -> Result<()> {
    link.accept_short_messages();
    let mut round = Round::new(call, link.rank(), link.size())?;
    let mut transfers = Vec::new();
    loop {
        algorithm.round(&mut round)?;
        transfers.extend(round.receives.drain(..).map(|(buffer, from)| link.start_receive(&buffer, from)));
        transfers.extend(round.sends.drain(..).map(|(buffer, to)| link.start_send(&buffer, to)));
        if transfers.is_empty() {
            break;
        }
        for transfer in transfers.drain(..) {
            link.finish(transfer).await;
        }
        round.number += 1;
    }
    round.staged.iter().for_each(|(buffer, index)| round.memory[*index].span().store(buffer, 0));
    Ok(())
}
