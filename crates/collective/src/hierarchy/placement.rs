//! Which ranks of a team share a node.

use std::collections::HashMap;

/// How a team's ranks lie on the nodes. It is the same on all of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spread {
    /// All share memory, and are few enough for one board.
    OneNode,
    /// On several nodes, some of which have several ranks, and each node's ranks are consecutive.
    Blocks,
    /// The same, in any other order.
    Scattered,
    /// In no way that an algorithm can use.
    Flat,
}

/// One rank's view of a team that spans nodes. A node's *leader* is its lowest rank.
pub struct Placement {
    /// The leaders, in rank order, which is also the order of the nodes.
    pub leaders: Vec<usize>,
    /// The ranks on this node.
    pub local: Vec<usize>,
    /// Each rank's node, unless that follows from the leaders.
    scattered: Option<Vec<u32>>,
}

impl Placement {
    /// `None` unless there are several nodes and one of them has several ranks. `host_of` may number them in any way.
    pub fn new(size: usize, rank: usize, host_of: impl Fn(usize) -> usize) -> Option<Self> {
        let (mut indices, mut leaders, mut local) = (HashMap::new(), Vec::new(), Vec::new());
        let (own, mut previous, mut in_blocks) = (host_of(rank), None, true);
        for (peer, host) in (0..size).map(|peer| (peer, host_of(peer))) {
            if previous.replace(host) != Some(host) {
                let index = *indices.entry(host).or_insert(leaders.len());
                in_blocks &= index == leaders.len();
                leaders.extend((index == leaders.len()).then_some(peer));
            }
            local.extend((host == own).then_some(peer));
        }
        let scattered = (!in_blocks).then(|| (0..size).map(|peer| indices[&host_of(peer)] as u32).collect());
        (2..size).contains(&leaders.len()).then_some(Self { leaders, local, scattered })
    }

    pub fn spread(&self) -> Spread {
        if self.scattered.is_some() { Spread::Scattered } else { Spread::Blocks }
    }

    /// The index of the node of `rank`, which is its leader's rank among the leaders.
    pub fn node_of(&self, rank: usize) -> usize {
        match &self.scattered {
            Some(nodes) => nodes[rank] as usize,
            None => self.leaders.partition_point(|&leader| leader <= rank) - 1,
        }
    }

    /// The rank on this node of the team's `rank`, if it is here.
    pub fn local_rank(&self, rank: usize) -> Option<usize> {
        self.local.binary_search(&rank).ok()
    }

    /// The team's ranks at `level`.
    pub fn ranks(&self, level: Level) -> &[usize] {
        if level == Level::Node { &self.local } else { &self.leaders }
    }
}

/// One of the two smaller teams that a rank may be in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    Node,
    Leaders,
}
