//! K-nomial trees. A rank's *place* is its distance from the root, and every subtree is a range of places.

use crate::link::{Link, wrap};
use std::ops::Range;

pub struct Tree {
    pub place: usize,
    root: usize,
    size: usize,
    radix: usize,
    /// The number of places that this rank's subtree would have in a full tree.
    reach: usize,
}

impl Tree {
    pub fn new(link: &impl Link, root: usize, radix: usize) -> Self {
        Self::at(link.behind(root), root, link.size(), radix)
    }

    pub fn at(place: usize, root: usize, size: usize, radix: usize) -> Self {
        let mut reach = 1;
        while reach < size && place & (reach * radix - 1) == 0 {
            reach *= radix;
        }
        Self { place, root, size, radix, reach }
    }

    pub fn rank_at(&self, place: usize) -> usize {
        wrap(place + self.root, self.size)
    }

    pub fn parent(&self) -> Option<usize> {
        (self.place != 0).then(|| self.rank_at(self.place & !(self.reach * self.radix - 1)))
    }

    pub fn subtree(&self) -> Range<usize> {
        self.place..self.size.min(self.place + self.reach)
    }

    /// Each child's rank and subtree, the largest first.
    pub fn children(&self) -> impl Iterator<Item = (usize, Range<usize>)> {
        let reaches = std::iter::successors(Some(self.reach / self.radix), |reach| Some(reach / self.radix));
        reaches.take_while(|&reach| reach != 0).flat_map(move |reach| {
            let places = (1..self.radix).map(move |index| self.place + index * reach);
            let places = places.take_while(|&place| place < self.size);
            places.map(move |place| (self.rank_at(place), place..self.size.min(place + reach)))
        })
    }
}
