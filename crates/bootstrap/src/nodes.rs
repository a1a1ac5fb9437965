//! Which ranks run on which node.

use std::collections::HashMap;
use std::fmt;

/// `nodes` nodes in a row, from `first_node` on, each take the next `ranks_per_node` ranks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Block {
    first_node: usize,
    nodes: usize,
    ranks_per_node: usize,
}

/// The placement of a job, as PMI's `PMI_process_mapping` gives it: blocks that repeat until the ranks run out.
///
/// Its memory depends on the blocks alone, so a regular job of any size takes a few words.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NodeMap {
    /// Each block with the first rank that it places. Never empty.
    blocks: Vec<(usize, Block)>,
    /// The ranks that one pass over the blocks places.
    period: usize,
    size: usize,
}

impl NodeMap {
    /// `size` ranks, `ranks_per_node` of them on each node in turn.
    pub fn regular(size: usize, ranks_per_node: usize) -> Self {
        let ranks_per_node = ranks_per_node.max(1);
        let nodes = size.div_ceil(ranks_per_node).max(1);
        let block = Block { first_node: 0, nodes, ranks_per_node };
        Self { blocks: vec![(0, block)], period: nodes * ranks_per_node, size }
    }

    /// `size` ranks dealt out by `runs`, each some machine's id and a number of ranks, over and over.
    ///
    /// Nodes are numbered in the order of their first rank; the second result is the id of each.
    pub fn cycling(runs: impl IntoIterator<Item = (usize, usize)>, size: usize) -> (Self, Vec<usize>) {
        let (mut numbers, mut ids, mut merged, mut period) = (HashMap::new(), Vec::new(), Vec::new(), 0usize);
        for (id, count) in runs.into_iter().filter(|&(_, count)| count > 0) {
            if period >= size {
                break;
            }
            let node = *numbers.entry(id).or_insert(ids.len());
            ids.extend((node == ids.len()).then_some(id));
            let count = count.min(size - period);
            match merged.last_mut() {
                Some((_, last, ranks)) if *last == node => *ranks += count,
                _ => merged.push((period, node, count)),
            }
            period += count;
        }
        let mut blocks: Vec<(usize, Block)> = Vec::new();
        for (start, node, ranks_per_node) in merged {
            match blocks.last_mut() {
                Some((_, block))
                    if block.first_node + block.nodes == node && block.ranks_per_node == ranks_per_node =>
                {
                    block.nodes += 1;
                }
                _ => blocks.push((start, Block { first_node: node, nodes: 1, ranks_per_node })),
            }
        }
        (if ids.len() > 1 { Self { blocks, period, size } } else { Self::regular(size, size) }, ids)
    }

    /// Reads a mapping such as `(vector,(0,4,2),(4,1,1))` for a job of `size` ranks.
    pub fn parse(text: &str, size: usize) -> Option<Self> {
        let triples = text.trim().strip_prefix("(vector,(")?.strip_suffix("))")?;
        let (mut blocks, mut period) = (Vec::new(), 0usize);
        for triple in triples.split("),(") {
            let numbers = triple.split(',').map(|number| Some(number.parse::<u32>().ok()? as usize));
            let [first_node, nodes, ranks_per_node] = numbers.collect::<Option<Vec<_>>>()?.try_into().ok()?;
            if nodes > 0 && ranks_per_node > 0 {
                blocks.push((period, Block { first_node, nodes, ranks_per_node }));
                period = period.checked_add(nodes.checked_mul(ranks_per_node)?)?;
            }
        }
        (period > 0).then_some(Self { blocks, period, size })
    }

    /// The node, counted from 0, where `rank` runs.
    pub fn node_of(&self, rank: usize) -> usize {
        let rank = rank % self.period;
        let (start, block) = self.blocks[self.blocks.partition_point(|&(start, _)| start <= rank) - 1];
        block.first_node + (rank - start) / block.ranks_per_node
    }

    /// The ranks that run on `node`, in rising order.
    pub fn ranks_on(&self, node: usize) -> impl Iterator<Item = usize> + '_ {
        let pass = move |base: usize| {
            self.blocks.iter().flat_map(move |&(start, block)| {
                let index = node.checked_sub(block.first_node).filter(|&index| index < block.nodes);
                let first = index.map(|index| base + start + index * block.ranks_per_node);
                first.map_or(0..0, |first| first..self.size.min(first + block.ranks_per_node))
            })
        };
        (0..self.size).step_by(self.period).flat_map(pass)
    }

    /// One more than the highest node that has a rank.
    pub fn node_count(&self) -> usize {
        let used = self.blocks.iter().filter(|&&(start, _)| start < self.size);
        let end = |&(start, block): &(usize, Block)| {
            block.first_node + block.nodes.min((self.size - start).div_ceil(block.ranks_per_node))
        };
        used.map(end).max().unwrap_or(0)
    }
}

impl fmt::Display for NodeMap {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("(vector")?;
        for (_, block) in &self.blocks {
            write!(formatter, ",({},{},{})", block.first_node, block.nodes, block.ranks_per_node)?;
        }
        formatter.write_str(")")
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    #[test]
    fn malformed_mappings_are_refused() {
        for text in ["", "(vector)", "(vector,(0,1))", "(vector,(0,0,4))", "(vector,(0,1,-2))", "(block,(0,1,1))"] {
            assert_eq!(NodeMap::parse(text, 4), None, "{text}");
        }
    }

    #[test]
    fn a_huge_job_is_answered_by_arithmetic() {
        let map = NodeMap::parse("(vector,(0,10000000,128))", 1_280_000_000).unwrap();
        assert_eq!(map, NodeMap::regular(1_280_000_000, 128));
        assert_eq!(NodeMap::cycling((0..1000).map(|id| (id * 7, 100)), 100_000).0, NodeMap::regular(100_000, 100));
        assert_eq!(map.node_of(1_279_999_999), 9_999_999);
        assert!(map.ranks_on(5).eq(640..768));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn runs_are_dealt_out_in_order(runs in prop::collection::vec((5..9usize, 1..4usize), 1..8), size in 1..40usize) {
            let (map, ids) = NodeMap::cycling(runs.iter().copied(), size);
            let list = runs.iter().flat_map(|&(id, count)| std::iter::repeat_n(id, count)).cycle().take(size);
            prop_assert!((0..size).map(|rank| ids[map.node_of(rank)]).eq(list));
            prop_assert_eq!(map.node_count(), ids.len());
        }

        #[test]
        fn it_agrees_with_a_list(blocks in prop::collection::vec((0..5usize, 1..4usize, 1..4usize), 1..4), size in 1..60usize) {
            let triples: String = blocks.iter().map(|(first, nodes, each)| format!(",({first},{nodes},{each})")).collect();
            let map = NodeMap::parse(&format!("(vector{triples})"), size).unwrap();
            let pass = blocks.iter().flat_map(|&(first, nodes, each)| (0..nodes * each).map(move |i| first + i / each));
            let list: Vec<usize> = pass.cycle().take(size).collect();
            prop_assert!((0..size).map(|rank| map.node_of(rank)).eq(list.iter().copied()));
            for node in 0..9 {
                prop_assert!(map.ranks_on(node).eq((0..size).filter(|&rank| list[rank] == node)));
            }
            prop_assert_eq!(map.node_count(), list.iter().max().unwrap() + 1);
            prop_assert_eq!(NodeMap::parse(&map.to_string(), size), Some(map));
        }
    }
}
