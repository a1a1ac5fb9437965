//! The built-in rules. The first that matches a call, and whose algorithm applies, is taken.
//!
//! Every reduction named here, apart from the hierarchical ones, associates in [the same order](crate::order).

use super::Rule;
use super::built_in::ALL;
use crate::call::Collective::{self, *};
use std::borrow::Cow;

const ANY: usize = usize::MAX;
const KIB: usize = 1 << 10;

/// A rule, and the index of its algorithm.
pub type BuiltInRule = (Rule, usize);

const fn rule(collective: Collective, max_ranks: usize, max_bytes: usize, name: &'static str) -> BuiltInRule {
    const fn bound(most: usize) -> Option<usize> {
        if most == ANY { None } else { Some(most) }
    }
    let (max_ranks, max_bytes, algorithm) = (bound(max_ranks), bound(max_bytes), Cow::Borrowed(name));
    let rule = Rule { collective, algorithm, min_ranks: None, max_ranks, min_bytes: None, max_bytes, one_node: None };
    (rule, index_of(collective, name))
}

/// Fails to compile if there is no such algorithm.
const fn index_of(collective: Collective, name: &str) -> usize {
    let (mut index, mut listed) = (0, 0);
    while !ALL[index].name.eq_ignore_ascii_case(name) || ALL[index].collectives[listed] as u8 != collective as u8 {
        (index, listed) = if listed + 1 < ALL[index].collectives.len() { (index, listed + 1) } else { (index + 1, 0) };
    }
    index
}

/// What shared memory offers to a team on one node.
pub static SHARED_MEMORY: &[BuiltInRule] = &[
    rule(Barrier, 16, ANY, "shared_flat"),
    rule(Barrier, ANY, ANY, "shared_tree"),
    rule(Broadcast, ANY, ANY, "shared"),
    rule(Gather, ANY, ANY, "shared"),
    rule(Gatherv, ANY, ANY, "shared"),
    rule(Scatter, 16, ANY, "shared"),
    rule(Scatter, ANY, 4 * KIB, "shared"),
    rule(Scatterv, ANY, ANY, "shared"),
    rule(Allgather, ANY, ANY, "shared"),
    rule(Allgatherv, ANY, ANY, "shared"),
    rule(Alltoall, 16, ANY, "shared"),
    rule(Alltoall, ANY, 4 * KIB, "shared"),
    rule(Alltoallv, ANY, ANY, "shared"),
    rule(Reduce, 4, ANY, "shared_flat"),
    rule(Reduce, 16, 16 * KIB, "shared_flat"),
    rule(Reduce, ANY, KIB, "shared_flat"),
    rule(Reduce, ANY, ANY, "shared_sliced"),
    rule(Allreduce, 2, ANY, "shared_flat"),
    rule(Allreduce, 16, 2 * KIB, "shared_flat"),
    rule(Allreduce, 16, ANY, "shared_sliced"),
    rule(Allreduce, ANY, 8 * KIB, "shared_tree"),
    rule(Allreduce, ANY, ANY, "shared_sliced"),
    rule(ReduceScatter, ANY, ANY, "shared"),
    rule(Scan, 8, ANY, "shared_flat"),
    rule(Scan, 64, KIB, "shared_flat"),
    rule(Exscan, 8, ANY, "shared_flat"),
    rule(Exscan, 64, KIB, "shared_flat"),
    rule(Neighbor, 16, ANY, "shared"),
];

/// What a team on several nodes is offered.
pub static NODES: &[BuiltInRule] = &[
    rule(Barrier, ANY, ANY, "hierarchical"),
    rule(Broadcast, ANY, ANY, "hierarchical"),
    rule(Allgather, ANY, 8 * KIB, "hierarchical"),
    rule(Allgatherv, ANY, 8 * KIB, "hierarchical"),
    rule(Reduce, ANY, ANY, "hierarchical"),
    rule(Allreduce, ANY, ANY, "hierarchical"),
];

/// The rules over messages, which leave no call without an algorithm.
pub static MESSAGES: &[BuiltInRule] = &[
    rule(Barrier, ANY, ANY, "dissemination"),
    rule(Barrier, ANY, ANY, "leaders"),
    rule(Broadcast, ANY, 8 * KIB, "knomial"),
    rule(Broadcast, 4, ANY, "binomial"),
    rule(Broadcast, ANY, 512 * KIB, "binomial"),
    rule(Broadcast, 256, ANY, "scatter_allgather"),
    rule(Broadcast, ANY, ANY, "binomial"),
    rule(Broadcast, ANY, ANY, "leaders"),
    rule(Gather, 8, ANY, "linear"),
    rule(Gather, ANY, 2 * KIB, "binomial"),
    rule(Gather, ANY, ANY, "linear"),
    rule(Gatherv, ANY, ANY, "linear"),
    rule(Scatter, 8, ANY, "linear"),
    rule(Scatter, ANY, 2 * KIB, "binomial"),
    rule(Scatter, ANY, ANY, "linear"),
    rule(Scatterv, ANY, ANY, "linear"),
    rule(Allgather, 3, ANY, "ring"),
    rule(Allgather, ANY, 8 * KIB, "bruck"),
    rule(Allgather, ANY, ANY, "ring"),
    rule(Allgather, ANY, ANY, "linear"),
    rule(Allgatherv, 3, ANY, "ring"),
    rule(Allgatherv, ANY, 8 * KIB, "bruck"),
    rule(Allgatherv, ANY, ANY, "ring"),
    rule(Allgatherv, ANY, ANY, "linear"),
    rule(Alltoall, 16, ANY, "linear"),
    rule(Alltoall, ANY, 256, "bruck"),
    rule(Alltoall, ANY, 32 * KIB, "linear"),
    rule(Alltoall, ANY, ANY, "pairwise"),
    rule(Alltoallv, ANY, ANY, "linear"),
    rule(Alltoallv, ANY, ANY, "pairwise"),
    rule(Reduce, 2, ANY, "binomial"),
    rule(Reduce, ANY, 16 * KIB, "binomial"),
    rule(Reduce, ANY, ANY, "rabenseifner"),
    rule(Reduce, ANY, ANY, "leaders"),
    rule(Allreduce, ANY, 16 * KIB, "recursive_doubling"),
    rule(Allreduce, ANY, ANY, "rabenseifner"),
    rule(Allreduce, ANY, ANY, "leaders"),
    rule(ReduceScatter, ANY, ANY, "recursive_halving"),
    rule(ReduceScatter, ANY, ANY, "leaders"),
    rule(Scan, ANY, ANY, "recursive_doubling"),
    rule(Exscan, ANY, ANY, "recursive_doubling"),
    rule(Neighbor, ANY, ANY, "linear"),
];
