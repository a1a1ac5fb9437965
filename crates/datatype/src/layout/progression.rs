//! Whether a layout's regions move forward, as those of a file's view must.

use super::{Layout, Shape};

/// How an item's regions follow each other in memory, from the most regular to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Progression {
    /// Each starts at or after the end of the one before.
    Ascending,
    /// Each starts at or after the start of the one before.
    Overlapping,
    /// Some start before the one before.
    Disordered,
}

/// Where a node's first region starts, and where its last starts and ends.
#[derive(Clone, Copy)]
struct Reach {
    first: isize,
    last: isize,
    end: isize,
    progression: Progression,
}

impl Layout {
    /// How the regions of one item follow each other. Its time follows the description.
    pub fn progression(&self) -> Progression {
        let mut reaches: Vec<Reach> = Vec::with_capacity(self.form.nodes.len());
        for node in &self.form.nodes[..=self.item.node as usize] {
            let reach_of = |index: usize| {
                let child = self.form.child(node, index);
                let block = Reach { first: 0, last: 0, end: child.size as isize, progression: Progression::Ascending };
                let reach = child.node.map_or(block, |node| reaches[node as usize]);
                let [first, last, end] = [reach.first, reach.last, reach.end].map(|at| child.offset.wrapping_add(at));
                Reach { first, last, end, ..reach }
            };
            let step = |index: usize| match (reach_of(index - 1), reach_of(index)) {
                (one, next) if one.end <= next.first => next.progression,
                (one, next) if one.last <= next.first => next.progression.max(Progression::Overlapping),
                _ => Progression::Disordered,
            };
            // At a stride, the first two children speak for all.
            let compared = if matches!(node.shape, Shape::Strided { .. }) { node.count.min(2) } else { node.count };
            let (first, last) = (reach_of(0), reach_of(node.count.saturating_sub(1)));
            let progression = (1..compared).map(step).fold(first.progression, Ord::max);
            reaches.push(Reach { first: first.first, progression, ..last });
        }
        reaches[self.item.node as usize].progression
    }
}
