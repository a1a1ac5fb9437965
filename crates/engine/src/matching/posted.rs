//! Receives that wait for a message.

use super::{Key, NEARBY, SHAPES};
use rustc_hash::FxHashMap;
use std::collections::VecDeque;
use std::collections::hash_map::Entry;

/// A receive, after its place in the order of posting.
type Numbered = (u64, u32);

/// The indexed receives with one pattern, oldest first. Most patterns have one, which needs no allocation.
struct Bucket {
    first: Numbered,
    rest: VecDeque<Numbered>,
}

/// Every indexed receive is older than every recent one.
#[derive(Default)]
pub(crate) struct Posted {
    recent: VecDeque<(Key, u32)>,
    indexed: FxHashMap<Key, Bucket>,
    /// The indexed patterns of each shape, so that wildcards cost only while they are posted.
    patterns: [usize; SHAPES],
    ever_indexed: u64,
}

impl Posted {
    #[inline(always)]
    pub(crate) fn is_empty(&self) -> bool {
        self.recent.is_empty() && self.indexed.is_empty()
    }

    pub(crate) fn len(&self) -> usize {
        self.recent.len() + self.indexed.values().map(|bucket| 1 + bucket.rest.len()).sum::<usize>()
    }

    #[inline(always)]
    pub(crate) fn push(&mut self, pattern: Key, receive: u32) {
        self.recent.push_back((pattern, receive));
    }

    /// Removes the oldest receive that takes `envelope`.
    #[inline(always)]
    pub(crate) fn take(&mut self, envelope: Key) -> Option<u32> {
        if self.indexed.is_empty() && self.recent.front()?.0.takes(envelope) {
            return self.recent.pop_front().map(|(_, receive)| receive);
        }
        self.search(envelope)
    }

    /// The receive that [`Posted::take`] would give.
    pub(crate) fn peek(&self, envelope: Key) -> Option<u32> {
        let buckets = (0..SHAPES).filter_map(|shape| self.indexed.get(&envelope.widened(shape)));
        let recent = || self.recent.iter().find(|(pattern, _)| pattern.takes(envelope)).map(|&(_, receive)| receive);
        buckets.map(|bucket| bucket.first).min().map(|(_, receive)| receive).or_else(recent)
    }

    #[inline(never)]
    fn search(&mut self, envelope: Key) -> Option<u32> {
        let mut patterns = (0..SHAPES).filter(|&shape| self.patterns[shape] > 0).map(|shape| envelope.widened(shape));
        let oldest = match self.patterns {
            [_, 0, 0, 0] => patterns.next(),
            _ => patterns.min_by_key(|pattern| self.indexed.get(pattern).map_or(u64::MAX, |bucket| bucket.first.0)),
        };
        if let Some(receive) = oldest.and_then(|pattern| self.pop_indexed(pattern)) {
            return Some(receive);
        }
        let found = self.recent.iter().position(|(pattern, _)| pattern.takes(envelope));
        let receive = found.and_then(|position| self.recent.remove(position));
        let passed = found.unwrap_or(self.recent.len());
        if passed > NEARBY {
            self.index(passed);
        }
        receive.map(|(_, receive)| receive)
    }

    fn index(&mut self, count: usize) {
        for (pattern, receive) in self.recent.drain(..count) {
            self.ever_indexed += 1;
            let numbered = (self.ever_indexed, receive);
            match self.indexed.entry(pattern) {
                Entry::Occupied(mut bucket) => bucket.get_mut().rest.push_back(numbered),
                Entry::Vacant(place) => {
                    place.insert(Bucket { first: numbered, rest: VecDeque::new() });
                    self.patterns[pattern.shape()] += 1;
                }
            }
        }
    }

    fn pop_indexed(&mut self, pattern: Key) -> Option<u32> {
        let Bucket { first, mut rest } = self.indexed.remove(&pattern)?;
        match rest.pop_front() {
            Some(first) => _ = self.indexed.insert(pattern, Bucket { first, rest }),
            None => self.patterns[pattern.shape()] -= 1,
        }
        Some(first.1)
    }

    /// Removes a receive that was pushed with `pattern`. False if it is not here.
    pub(crate) fn withdraw(&mut self, pattern: Key, receive: u32) -> bool {
        self.index(self.recent.len());
        let Some(bucket) = self.indexed.get_mut(&pattern) else { return false };
        if bucket.first.1 == receive {
            return self.pop_indexed(pattern).is_some();
        }
        let position = bucket.rest.iter().rposition(|&(_, other)| other == receive);
        position.and_then(|position| bucket.rest.remove(position)).is_some()
    }
}
