//! Messages that wait for a receive.

use super::{Key, NEARBY, SHAPES, Shape};
use rustc_hash::FxHashMap;
use std::collections::{BTreeSet, VecDeque};

/// Every indexed message is older than every recent one.
pub(crate) struct Unexpected<T> {
    recent: VecDeque<(Key, T)>,
    /// By their place in the order of arrival.
    indexed: FxHashMap<u64, (Key, T)>,
    /// Each indexed message under the pattern that takes it, for each shape that has been asked for.
    index: BTreeSet<(Key, u64)>,
    shapes: [bool; SHAPES],
    ever_indexed: u64,
}

enum Place {
    Recent(usize),
    Indexed(u64),
}

impl<T> Default for Unexpected<T> {
    fn default() -> Self {
        let (recent, indexed, index, shapes, ever_indexed) = Default::default();
        Self { recent, indexed, index, shapes, ever_indexed }
    }
}

impl<T> Unexpected<T> {
    #[inline(always)]
    pub(crate) fn is_empty(&self) -> bool {
        self.recent.is_empty() && self.indexed.is_empty()
    }

    pub(crate) fn len(&self) -> usize {
        self.recent.len() + self.indexed.len()
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &T> {
        self.indexed.values().chain(&self.recent).map(|(_, message)| message)
    }

    pub(crate) fn push(&mut self, envelope: Key, message: T) {
        self.recent.push_back((envelope, message));
    }

    /// The oldest message that `pattern` takes.
    pub(crate) fn peek(&mut self, pattern: Key) -> Option<&T> {
        Some(match self.find(pattern)? {
            Place::Recent(position) => &self.recent[position].1,
            Place::Indexed(number) => &self.indexed[&number].1,
        })
    }

    /// Removes the oldest message that `pattern` takes.
    #[inline(always)]
    pub(crate) fn take(&mut self, pattern: Key) -> Option<T> {
        if self.indexed.is_empty() && pattern.takes(self.recent.front()?.0) {
            return self.recent.pop_front().map(|(_, message)| message);
        }
        self.find(pattern).and_then(|place| self.remove(place))
    }

    /// Removes some message for which `wanted` holds.
    pub(crate) fn withdraw(&mut self, wanted: impl Fn(&T) -> bool) -> Option<T> {
        let recent = self.recent.iter().position(|(_, message)| wanted(message)).map(Place::Recent);
        let indexed =
            || self.indexed.iter().find(|(_, entry)| wanted(&entry.1)).map(|(&number, _)| Place::Indexed(number));
        recent.or_else(indexed).and_then(|place| self.remove(place))
    }

    fn shapes(&self) -> impl Iterator<Item = Shape> + use<T> {
        let shapes = self.shapes;
        (0..SHAPES).filter(move |&shape| shapes[shape])
    }

    fn find(&mut self, pattern: Key) -> Option<Place> {
        if !self.indexed.is_empty() {
            let shape = pattern.shape();
            if !std::mem::replace(&mut self.shapes[shape], true) {
                self.index
                    .extend(self.indexed.iter().map(|(&number, (envelope, _))| (envelope.widened(shape), number)));
            }
            if let Some(&(_, number)) = self.index.range((pattern, 0)..=(pattern, u64::MAX)).next() {
                return Some(Place::Indexed(number));
            }
        }
        let found = self.recent.iter().position(|&(envelope, _)| pattern.takes(envelope));
        let passed = found.unwrap_or(self.recent.len());
        if passed <= NEARBY {
            return found.map(Place::Recent);
        }
        for _ in 0..passed {
            let (envelope, message) = self.recent.pop_front()?;
            self.ever_indexed += 1;
            self.index.extend(self.shapes().map(|shape| (envelope.widened(shape), self.ever_indexed)));
            self.indexed.insert(self.ever_indexed, (envelope, message));
        }
        found.map(|_| Place::Recent(0))
    }

    fn remove(&mut self, place: Place) -> Option<T> {
        match place {
            Place::Recent(position) => self.recent.remove(position).map(|(_, message)| message),
            Place::Indexed(number) => {
                let (envelope, message) = self.indexed.remove(&number)?;
                self.shapes().for_each(|shape| _ = self.index.remove(&(envelope.widened(shape), number)));
                if self.indexed.is_empty() {
                    self.shapes = [false; SHAPES];
                }
                Some(message)
            }
        }
    }
}
