//! What a profile learns of a collective: its algorithm, and the blocks that it has pass between pairs of ranks.

use super::Shared;
use crate::call::{Blocks, Call, Collective, Root};
use crate::registry::algorithm_at;
use tutti_profile::records::{Kind, Way};

impl Shared {
    /// A block is counted at the end that has fewer of them, so that the work grows only with a rank's own data.
    pub(super) fn note_call(&self, call: &Call, algorithm: usize) {
        use Collective::*;
        let peers = self.remote.as_ref().unwrap_or(&self.members);
        let is_other = |rank: usize| self.remote.is_some() || rank != self.rank;
        let note = |way, shares: &mut dyn Iterator<Item = (usize, usize)>| {
            let others = shares.filter(|&(rank, _)| is_other(rank));
            tutti_profile::moved(Kind::Collective, way, others.map(|(rank, bytes)| (peers.get(rank).index(), bytes)));
        };
        let each =
            |length: &dyn Fn(usize) -> usize, way| note(way, &mut (0..peers.len()).map(|rank| (rank, length(rank))));
        let total = |blocks: &Blocks| match blocks.is_listed() {
            true => (0..peers.len()).map(|rank| blocks.length(rank)).sum(),
            false => blocks.longest() * peers.len(),
        };
        let root = if let Root::Rank(root) = call.root { Some(root).filter(|&root| is_other(root)) } else { None };
        let bytes = match (call.collective, root) {
            (Broadcast | Scatter | Scatterv, Some(root)) => {
                note(Way::In, &mut std::iter::once((root, call.output().len())));
                call.output().len()
            }
            (Gather | Gatherv | Reduce, Some(root)) => {
                note(Way::Out, &mut std::iter::once((root, call.input().len())));
                call.input().len()
            }
            (Scatter | Scatterv, None) => total(&call.send),
            (Gather | Gatherv, None) => total(&call.receive),
            (Allgather | Allgatherv, _) => {
                each(&|rank| call.receive.length(rank), Way::In);
                total(&call.receive)
            }
            (Alltoall | Alltoallv, _) => {
                each(&|rank| call.send.length(rank), Way::Out);
                total(&call.send)
            }
            (ReduceScatter, _) => {
                each(&|_| call.share(self.rank).len(), Way::In);
                call.input().len()
            }
            (Neighbor, _) => {
                let destinations = call.neighbors().map_or(&[][..], |neighbors| &neighbors.destinations);
                let edges = destinations.iter().enumerate();
                let shares = edges.filter_map(|(index, &rank)| Some((rank?, call.send.length(index))));
                note(Way::Out, &mut shares.clone());
                shares.map(|(_, bytes)| bytes).sum()
            }
            (Barrier | Broadcast | Reduce | Allreduce | Scan | Exscan, _) => call.bytes,
        };
        let names = || [call.collective.name(), algorithm_at(algorithm).name];
        tutti_profile::chose((call.collective as u32) << 16 | algorithm as u32, names, bytes);
    }
}
