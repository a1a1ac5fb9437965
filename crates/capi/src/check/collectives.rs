//! What one rank of a collective sends and receives.

use super::Checker;
use super::arguments::Arguments;
use super::operations::Operation;
use crate::kinds;
use crate::prelude::*;
use tutti_check::rank::Access;
use tutti_check::record::{self, Collective, Index, Spread};

/// The place of a collective's send buffer, or of its only one.
const SEND: usize = 0;

/// The send or the receive buffer of a collective, and what it holds.
#[derive(Default)]
struct Side {
    buffers: Vec<Buffer>,
    spread: Spread,
}

impl Side {
    /// Data that are sent from the receive buffer.
    fn in_place(spread: Spread) -> Self {
        Self { buffers: Vec::new(), spread }
    }

    /// Only the blocks at `edges`, which are pairs of an index and a rank. Without `is_split` all share one block.
    fn along(&self, edges: impl Iterator<Item = (usize, usize)>, is_split: bool) -> Option<Self> {
        let (mut buffers, mut spread) = (Vec::new(), Vec::new());
        for (index, rank) in edges {
            let data = self.spread.with(index)?;
            let (bytes, index) = (data.bytes as usize, if is_split { index } else { 0 });
            let is_varied = matches!(self.spread, Spread::Each(_));
            buffers.push(if is_varied {
                self.buffers[index].clone()
            } else {
                self.buffers[0].slice(index * bytes, bytes)
            });
            spread.push((rank as u32, data));
        }
        Some(Self { buffers, spread: Spread::Edges(spread) })
    }
}

impl Checker {
    /// A call whose data cannot be read still counts, so that its rank stays in step.
    pub(super) fn describe_collective(&mut self, arguments: Arguments, site: Index) -> Option<Operation> {
        let known = self.place(arguments)?;
        let mut call = Collective { site, place: known.place, sequence: known.calls, ..Collective::default() };
        known.calls += 1;
        let access = arguments.comm().and_then(|comm| self.describe_data(arguments, comm, &mut call));
        Some(Operation { access: access.unwrap_or_default(), transfers: Vec::new(), collective: Some(call) })
    }

    fn describe_data(&mut self, arguments: Arguments, comm: &Comm, call: &mut Collective) -> Option<Access> {
        let root = arguments.of_kind("root").map(|root| kinds::root(root, comm)).transpose().ok()?;
        call.root = root.map(|root| match root {
            Root::Rank(rank) => record::Root::Rank(rank as u32),
            Root::Here => record::Root::Here,
            Root::Null => record::Root::Null,
        });
        if let Some(op) = arguments.of_kind("op").filter(|_| root != Some(Root::Null)) {
            // The same function may have different addresses on different ranks, and different ones may do the same.
            call.operation = Some(self.journal.name(match **kinds::object::<Op>(op).ok()? {
                Op::Predefined(operator) => operator.name(),
                Op::User { commutative: true, .. } => "a commutative user function",
                Op::User { commutative: false, .. } => "a user function that is not commutative",
            }));
        }
        let (sends, receives) = self.sides(arguments, comm, root)?;
        (call.sends, call.receives) = (sends.spread, receives.spread);
        Some(Access { reads: sends.buffers, writes: receives.buffers })
    }

    fn sides(&mut self, arguments: Arguments, comm: &Comm, root: Option<Root>) -> Option<(Side, Side)> {
        let stem = arguments.row.body.trim_start_matches("mpix_").trim_end_matches(['v', 'w']);
        let is_served = matches!(root, Some(Root::Rank(_)));
        let is_root = root == Some(Root::Here) || (root == Some(Root::Rank(comm.rank())) && !comm.is_inter());
        let (receive, peers) = (arguments.row.place_of("recvbuf").unwrap_or(SEND), comm.peer_count());
        let is_in_place = arguments.is_in_place(SEND) && !comm.is_inter();
        let mut side = |counts: bool, index, blocks| {
            if counts { self.side(arguments, index, blocks) } else { Some(Side::default()) }
        };
        Some(match stem {
            "bcast" => (side(is_root, SEND, 1)?, side(is_served && !is_root, SEND, 1)?),
            "gather" => (side(is_served && !is_in_place, SEND, 1)?, side(is_root, receive, peers)?),
            "scatter" => (side(is_root, SEND, peers)?, side(is_served && !arguments.is_in_place(receive), receive, 1)?),
            "reduce" => (side(is_served && !is_in_place, SEND, 1)?, side(is_root, receive, 1)?),
            "allgather" | "alltoall" | "allreduce" | "scan" | "exscan" => {
                let mut receives =
                    side(true, receive, if matches!(stem, "allgather" | "alltoall") { peers } else { 1 })?;
                let sends = match stem {
                    "alltoall" if is_in_place => Side::in_place(receives.spread.clone()),
                    _ if is_in_place => Side::in_place(Spread::Same(receives.spread.with(comm.rank())?)),
                    _ => side(true, SEND, if stem == "alltoall" { peers } else { 1 })?,
                };
                if stem == "exscan" && comm.rank() == 0 && !is_in_place {
                    receives.buffers.clear();
                }
                (sends, receives)
            }
            "neighbor_allgather" | "neighbor_alltoall" => {
                let (neighbors, is_split) = (comm.neighbors().ok()?, stem == "neighbor_alltoall");
                let (to, from) = (neighbors.destinations.len(), neighbors.sources.len());
                let outgoing =
                    neighbors.destinations.iter().enumerate().filter_map(|(index, to)| Some((index, (*to)?)));
                (
                    side(to > 0, SEND, if is_split { to } else { 1 })?.along(outgoing, is_split)?,
                    side(from > 0, receive, from)?.along(neighbors.in_arrival_order(), true)?,
                )
            }
            "reduce_scatter" | "reduce_scatter_block" => self.shares(arguments, comm, receive, is_in_place)?,
            _ => return None,
        })
    }

    /// The buffer at `index`, on a rank where it has so many `blocks`.
    fn side(&mut self, arguments: Arguments, index: usize, blocks: usize) -> Option<Side> {
        if arguments.is_varied(index) {
            let typed = arguments.blocks(index, blocks)?;
            let each = typed.iter().map(|(buffer, datatype)| self.journal.data(datatype, buffer.len())).collect();
            return Some(Side {
                buffers: typed.into_iter().map(|(buffer, _)| buffer).collect(),
                spread: Spread::Each(each),
            });
        }
        let (count, datatype) = arguments.shape(index)?;
        let data = self.journal.data(datatype, count.checked_mul(datatype.size())?);
        // A rank that gets no result may give no address, and still has a count to compare.
        let buffer = arguments.items(index, count.checked_mul(blocks)?, datatype);
        buffer
            .or_else(|| (arguments.row.body == "exscan").then(Buffer::empty))
            .map(|buffer| Side { buffers: vec![buffer], spread: Spread::Same(data) })
    }

    /// The sides of a reduction that is scattered.
    fn shares(&mut self, arguments: Arguments, comm: &Comm, receive: usize, is_in_place: bool) -> Option<(Side, Side)> {
        let (total, own, datatype, each) = match arguments.shape(receive) {
            Some((count, datatype)) => (count.checked_mul(comm.size())?, count, datatype, None),
            None => {
                let (each, datatype) = (arguments.shares(comm.size())?, arguments.named("datatype")?.committed().ok()?);
                (each.iter().copied().try_fold(0, usize::checked_add)?, each[comm.rank()], datatype, Some(each))
            }
        };
        let mut sends = Side::in_place(Spread::Nothing);
        let mut receives = Side::in_place(Spread::Nothing);
        receives.buffers.push(arguments.items(receive, if is_in_place { total } else { own }, datatype)?);
        if !is_in_place {
            sends.buffers.push(arguments.items(SEND, total, datatype)?);
        }
        let mut data = |count: usize| self.journal.data(datatype, count * datatype.size());
        // Between two groups, each shares out the other's result as it likes, so only the totals must agree.
        (sends.spread, receives.spread) = match each {
            _ if comm.is_inter() => (Spread::Same(data(total)), Spread::Same(data(total))),
            Some(each) => (Spread::Each(each.into_iter().map(&mut data).collect()), Spread::Same(data(own))),
            None => (Spread::Same(data(own)), Spread::Same(data(own))),
        };
        Some((sends, receives))
    }
}
