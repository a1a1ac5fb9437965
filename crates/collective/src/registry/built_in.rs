//! The table of built-in algorithms.

use super::Algorithm;
use super::Need::*;
use crate::call::Call;
use crate::call::Collective::*;
use crate::link::Link;
use crate::messages::{
    allgather, alltoall, barrier, between, broadcast, gather, halving, neighbors, reduce, ring, scan,
};
use crate::user::{self, UserAlgorithm};
use crate::{hierarchy, shared};
use std::pin::Pin;
use tutti_base::Result;

/// What to do with an algorithm's future: run it on the stack, or box it.
pub trait Driver<'a> {
    type Output;

    fn drive<F: Future<Output = Result<()>> + 'a>(self, make: impl FnOnce() -> F) -> Self::Output;
}

/// The driver that boxes.
pub struct Boxed;

impl<'a> Driver<'a> for Boxed {
    type Output = Pin<Box<dyn Future<Output = Result<()>> + 'a>>;

    #[inline(never)]
    fn drive<F: Future<Output = Result<()>> + 'a>(self, make: impl FnOnce() -> F) -> Self::Output {
        Box::pin(make())
    }
}

/// Each entry is `Leaf "name" [collectives] [needs] body, "description";`.
macro_rules! algorithms {
    ($($leaf:ident $name:literal [$($collective:ident)+] [$($need:ident)*] $body:path, $description:literal;)*) => {
        /// The body of an algorithm.
        #[derive(Clone, Copy)]
        pub enum Leaf {
            $($leaf,)*
            User(&'static dyn UserAlgorithm),
        }

        pub static ALL: &[Algorithm] = &[$(Algorithm {
            name: $name,
            collectives: &[$($collective),+],
            needs: &[$($need),*],
            description: $description,
            leaf: Leaf::$leaf,
        }),*];

        /// Gives `driver` the future of `leaf` alone, so that no poll goes through the choice again.
        #[inline(always)]
        pub fn dispatch<'a, D: Driver<'a>>(leaf: Leaf, link: &'a impl Link, call: &'a Call, driver: D) -> D::Output {
            match leaf {
                $(Leaf::$leaf => driver.drive(|| $body(link, call)),)*
                Leaf::User(algorithm) => driver.drive(|| user::run(algorithm, link, call)),
            }
        }
    };
}

algorithms! {
    Dissemination "dissemination" [Barrier] [OneGroup] barrier::dissemination,
        "signals to the ranks 1, 2, 4, ... places ahead";
    SharedBarrier "shared_flat" [Barrier] [SharedMemory] shared::exchange::barrier,
        "every rank stamps a cache line and reads all others";
    SharedTreeBarrier "shared_tree" [Barrier] [SharedMemory] shared::tree::barrier,
        "stamps climb a tree of radix 8, and all read the top";
    BarrierBetween "leaders" [Barrier] [TwoGroups] between::barrier, "a barrier in each group, joined by their leaders";

    BinomialBroadcast "binomial" [Broadcast] [OneGroup] broadcast::binomial, "down a binomial tree";
    KnomialBroadcast "knomial" [Broadcast] [OneGroup] broadcast::knomial, "down a 4-nomial tree";
    ScatterAllgather "scatter_allgather" [Broadcast] [OneGroup] broadcast::scatter_allgather,
        "slices go down a binomial tree, then round a ring";
    SharedBroadcast "shared" [Broadcast] [SharedMemory] shared::rooted::broadcast,
        "the root posts each piece once, and may run ahead";
    BroadcastBetween "leaders" [Broadcast] [TwoGroups] between::broadcast, "to the remote leader, then down a tree";

    LinearRooted "linear" [Gather Gatherv Scatter Scatterv] [] gather::linear, "each block straight to or from the root";
    BinomialGather "binomial" [Gather] [OneGroup] gather::binomial_gather, "blocks join up a binomial tree";
    BinomialScatter "binomial" [Scatter] [OneGroup] gather::binomial_scatter, "blocks split down a binomial tree";
    SharedGather "shared" [Gather] [SharedMemory] shared::rooted::gather, "ranks post their blocks, and may run ahead";
    SharedGatherv "shared" [Gatherv] [SharedMemory] shared::rooted::gather_varied,
        "ranks post short blocks and send long ones";
    SharedScatter "shared" [Scatter] [SharedMemory] shared::rooted::scatter,
        "the root posts all blocks, and may run ahead";
    SharedScatterv "shared" [Scatterv] [SharedMemory] shared::rooted::scatter_varied,
        "the root posts short blocks and sends long ones";

    BruckAllgather "bruck" [Allgather Allgatherv] [OneGroup] allgather::bruck, "the list of blocks doubles in each round";
    DoublingAllgather "recursive_doubling" [Allgather Allgatherv] [OneGroup PowerOfTwo] allgather::recursive_doubling,
        "ranks that differ in one bit swap all that they have";
    RingAllgather "ring" [Allgather Allgatherv] [OneGroup] allgather::ring, "each block goes round a ring";
    SharedAllgather "shared" [Allgather Allgatherv] [SharedMemory] shared::exchange::allgather,
        "every rank posts its block once";
    AllgatherBetween "linear" [Allgather Allgatherv] [TwoGroups] alltoall::linear,
        "each block straight to every remote rank";

    BruckAlltoall "bruck" [Alltoall] [OneGroup] alltoall::bruck, "blocks hop 1, 2, 4, ... places ahead in bundles";
    PairwiseAlltoall "pairwise" [Alltoall Alltoallv] [OneGroup] alltoall::pairwise, "ranks pair up and swap, in turn";
    LinearAlltoall "linear" [Alltoall Alltoallv] [SeparateBuffers] alltoall::linear,
        "each block straight to its peer, 32 peers at a time";
    SharedAlltoall "shared" [Alltoall] [SharedMemory] shared::exchange::alltoall,
        "every rank posts a piece of every block";
    SharedAlltoallv "shared" [Alltoallv] [SharedMemory] shared::exchange::alltoall_varied,
        "every rank posts short blocks and sends long ones";

    BinomialReduce "binomial" [Reduce] [OneGroup] reduce::binomial, "partial results climb a binomial tree";
    DoublingAllreduce "recursive_doubling" [Allreduce] [OneGroup] reduce::recursive_doubling,
        "ranks that differ in one bit swap partial results";
    Rabenseifner "rabenseifner" [Reduce Allreduce] [OneGroup] halving::rabenseifner,
        "a reduce-scatter by halving, then the slices are collected";
    RingAllreduce "ring" [Allreduce] [OneGroup Commutative] ring::allreduce, "each slice goes round a ring twice";
    SharedReduce "shared_flat" [Reduce] [SharedMemory SmallElements] shared::reduce::flat_reduce,
        "the root reduces all posts, and the others may run ahead";
    SharedAllreduce "shared_flat" [Allreduce] [SharedMemory SmallElements] shared::reduce::flat_allreduce,
        "every rank reduces all posts";
    SharedTreeAllreduce "shared_tree" [Allreduce] [SharedMemory SmallElements] shared::tree::allreduce,
        "posts climb a tree of radix 8, and all read the top";
    SharedSliced "shared_sliced" [Reduce Allreduce] [SharedMemory SmallElements] shared::reduce::sliced,
        "every rank reduces one slice of all posts";
    ReduceBetween "leaders" [Reduce] [TwoGroups] between::reduce, "up a tree to the leader, then to the root";

    Halving "recursive_halving" [ReduceScatter] [OneGroup] halving::reduce_scatter,
        "ranks that differ in one bit swap halves";
    PairwiseReduceScatter "pairwise" [ReduceScatter] [OneGroup Commutative] ring::pairwise,
        "each share straight to its owner";
    SharedReduceScatter "shared" [ReduceScatter] [SharedMemory SmallElements] shared::reduce::reduce_scatter,
        "every rank posts the others' shares and reduces its own";
    ResultsBetween "leaders" [Allreduce ReduceScatter] [TwoGroups] between::swap_results,
        "the leaders swap their groups' results and hand them out";

    DoublingScan "recursive_doubling" [Scan Exscan] [OneGroup] scan::recursive_doubling,
        "ranks that differ in one bit swap totals";
    SharedScan "shared_flat" [Scan Exscan] [SharedMemory SmallElements] shared::reduce::flat_scan,
        "every rank reduces the posts of those below";

    NodesBarrier "hierarchical" [Barrier] [Nodes] hierarchy::barrier, "on each node, among the nodes, and on each node";
    NodesBroadcast "hierarchical" [Broadcast] [Nodes] hierarchy::broadcast, "among the nodes, then on each node";
    NodesAllgather "hierarchical" [Allgather Allgatherv] [Nodes NodesInOrder] hierarchy::allgather,
        "a gather on each node, an allgather among the nodes, and a broadcast on each";
    NodesReduce "hierarchical" [Reduce] [Nodes NodesInOrderOrCommutative] hierarchy::reduce,
        "on each node, then among the nodes";
    NodesAllreduce "hierarchical" [Allreduce] [Nodes NodesInOrderOrCommutative] hierarchy::allreduce,
        "a reduce on each node, an allreduce among the nodes, and a broadcast on each";

    LinearNeighbor "linear" [Neighbor] [OneGroup] neighbors::linear, "each block straight along its edge";
    SharedNeighbor "shared" [Neighbor] [SharedMemory] shared::neighbors::listed,
        "every rank posts short blocks and sends long ones";
}
