//! The algorithms for teams that span nodes. Each is a collective on every node and one among the nodes' leaders, so
//! that data crosses the network once for each node. Those smaller collectives are chosen by the built-in rules.

mod placement;

pub use placement::{Level, Placement, Spread};

use crate::call::{Blocks, Call, Root};
use crate::link::Link;
use crate::memory::{Span, clip, piece_length, pieces};
use std::ops::Range;
use tutti_base::Result;
use tutti_datatype::Buffer;

const LEADER: Root = Root::Rank(0);

fn leads(link: &impl Link) -> bool {
    link.placement().local[0] == link.rank()
}

/// Runs `call` at `level`, unless this rank has no part there. A failure is kept for the end, like a transfer's.
async fn run(link: &impl Link, level: Level, call: Call) {
    if (level == Level::Node || leads(link))
        && let Err(error) = link.run_at(level, &call.internal()).await
    {
        link.fail(error);
    }
}

pub async fn barrier(link: &impl Link, _: &Call) -> Result<()> {
    for level in [Level::Node, Level::Leaders, Level::Node] {
        run(link, level, Call::barrier()).await;
    }
    Ok(())
}

/// In segments, so that a node's ranks copy one while the next is on its way.
pub async fn broadcast(link: &impl Link, call: &Call) -> Result<()> {
    let (placement, root) = (link.placement(), call.root_rank());
    let among_leaders = (Level::Leaders, Root::Rank(placement.node_of(root)));
    let stages = match placement.local_rank(root) {
        None | Some(0) => [among_leaders, (Level::Node, LEADER)],
        Some(local) => [(Level::Node, Root::Rank(local)), among_leaders],
    };
    for piece in pieces(call.bytes, link.segment()) {
        for (level, root) in stages {
            run(link, level, Call::broadcast(call.output().slice(piece.start, piece.len()), root)).await;
        }
    }
    Ok(())
}

pub async fn allreduce(link: &impl Link, call: &Call) -> Result<()> {
    let (input, output, reduction) = (call.input().clone(), call.output(), call.reduction());
    let on_node = match leads(link) {
        true => Call::reduce((!call.in_place).then_some(input), output.clone(), reduction.clone(), LEADER),
        false => Call::reduce(Some(input), Buffer::empty(), reduction.clone(), LEADER),
    };
    run(link, Level::Node, on_node).await;
    run(link, Level::Leaders, Call::allreduce(None, output.clone(), reduction.clone())).await;
    run(link, Level::Node, Call::broadcast(output.clone(), LEADER)).await;
    Ok(())
}

pub async fn reduce(link: &impl Link, call: &Call) -> Result<()> {
    let (root, reduction) = (call.root_rank(), call.reduction());
    let node = link.placement().node_of(root);
    let collector = link.placement().leaders[node];
    let step = piece_length(call.bytes, link.segment(), reduction.unit());
    let scratch = link.scratch(if leads(link) { step } else { 0 })?;
    for piece in pieces(call.bytes, step) {
        let part = |buffer: &Buffer| buffer.slice(piece.start, piece.len());
        let sum = scratch.span().first(if leads(link) { piece.len() } else { 0 });
        run(link, Level::Node, Call::reduce(Some(part(call.input())), sum.into(), reduction.clone(), LEADER)).await;
        let (input, output) =
            if link.rank() == collector { (None, sum.into()) } else { (Some(sum.into()), Buffer::empty()) };
        run(link, Level::Leaders, Call::reduce(input, output, reduction.clone(), Root::Rank(node))).await;
        match (link.rank() == collector, link.rank() == root) {
            (true, true) => sum.store(call.output(), piece.start),
            (true, false) => link.send(sum, root).await,
            (false, true) => link.receive(part(call.output()), collector).await,
            (false, false) => {}
        }
    }
    Ok(())
}

/// Each node's blocks, which are consecutive, meet at its leader. Every rank then gets all blocks, packed.
pub async fn allgather(link: &impl Link, call: &Call) -> Result<()> {
    let (placement, rank, size) = (link.placement(), link.rank(), link.size());
    call.copy_own_block(link);
    let step = piece_length(call.bytes, link.segment() / size, 1);
    let scratch = link.scratch((0..size).map(|owner| call.receive.length(owner).min(step)).sum())?;
    let mut cuts = vec![0; size + 1];
    for piece in pieces(call.bytes, step) {
        let part = |owner| clip(&piece, call.receive.length(owner));
        (0..size).for_each(|owner| cuts[owner + 1] = cuts[owner] + part(owner).len());
        let packed = |owners: Range<usize>| -> Span<'_> { scratch.span().part(cuts[owners.start]..cuts[owners.end]) };
        let own = packed(rank..rank + 1).load(&call.receive.get(rank), part(rank));
        if leads(link) {
            let blocks = placement.local.iter().map(|&owner| packed(owner..owner + 1).into());
            run(link, Level::Node, Call::gather(None, Blocks::listed(blocks.collect()), LEADER, true)).await;
            let ends = placement.leaders[1..].iter().copied().chain([size]);
            let blocks = placement.leaders.iter().zip(ends).map(|(&first, end)| packed(first..end).into());
            run(link, Level::Leaders, Call::allgather(None, Blocks::listed(blocks.collect()))).await;
        } else {
            run(link, Level::Node, Call::gather(Some(own.into()), Blocks::empty(), LEADER, true)).await;
        }
        run(link, Level::Node, Call::broadcast(packed(0..size).into(), LEADER)).await;
        (0..size).for_each(|owner| packed(owner..owner + 1).store(&call.receive.get(owner), piece.start));
    }
    Ok(())
}
