//! Context ids, which members work out alone and so need no round of agreement.

use super::mix;

/// The name of one space of messages.
///
/// From the lowest bit: the lane (3 bits), whether derived contexts spread over the lanes (1), the kind of
/// traffic (2), and a hash of the context's ancestry (58). With 20,000 contexts alive in a process, the chance that
/// two share a hash is under one in a billion.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Context(u64);

const LANE: u64 = Context::LANES as u64 - 1;
const SPREAD: u64 = 1 << 3;
const TRAFFIC_SHIFT: u32 = 4;
const TRAFFIC: u64 = 3 << TRAFFIC_SHIFT;
const HASH: u64 = !(LANE | SPREAD | TRAFFIC);

impl Context {
    /// The number of independent lanes.
    pub const LANES: usize = 8;

    /// A context with no parent, equal wherever `key` is.
    pub fn from_key(key: &[u8]) -> Self {
        Self::root(key.iter().fold(key.len() as u64, |state, &byte| mix(state, byte.into())), true)
    }

    /// Unless `spread` is set, all its descendants keep to one lane, which is cheaper for a single thread.
    pub(crate) fn root(seed: u64, spread: bool) -> Self {
        Self(mix(seed, 0) & HASH | if spread { SPREAD } else { 0 })
    }

    /// The `sequence`th context made from this one. `salt` tells apart those that one call makes, such as colours.
    #[inline]
    #[must_use]
    pub fn derive(self, sequence: u64, salt: u64) -> Self {
        let step = if self.0 & SPREAD == 0 { 0 } else { sequence % LANE + 1 };
        Self(mix(mix(self.0, sequence), salt) & HASH | self.0 & SPREAD | self.0.wrapping_add(step) & LANE)
    }

    /// The `sequence`th context that `owner` makes up alone, on the same lane.
    pub(crate) fn private(self, owner: u64, sequence: u64) -> Self {
        Self(mix(mix(self.0, owner), sequence) & HASH | self.0 & !HASH)
    }

    /// A context of the same ancestry, on the lane of `other`.
    #[must_use]
    pub fn on_lane_of(self, other: Self) -> Self {
        Self(self.0 & !LANE | other.0 & LANE)
    }

    /// The sibling that carries the messages of collectives.
    #[inline]
    #[must_use]
    pub fn collective(self) -> Self {
        self.sibling(1)
    }

    /// The sibling on which partitioned requests find each other.
    #[inline]
    #[must_use]
    pub fn partitioned(self) -> Self {
        self.sibling(2)
    }

    /// A sibling for a communicator's other internal messages.
    #[inline]
    #[must_use]
    pub fn internal(self) -> Self {
        self.sibling(3)
    }

    /// The sibling that carries the user's own messages.
    #[inline]
    #[must_use]
    pub fn point_to_point(self) -> Self {
        self.sibling(0)
    }

    #[inline]
    fn sibling(self, traffic: u64) -> Self {
        Self(self.0 & !TRAFFIC | traffic << TRAFFIC_SHIFT)
    }

    /// The lane that carries this context and its siblings.
    #[inline]
    pub fn lane(self) -> usize {
        (self.0 & LANE) as usize
    }

    /// The id as a number to send to another process.
    #[inline]
    pub fn to_bits(self) -> u64 {
        self.0
    }

    /// The inverse of [`Context::to_bits`].
    #[inline]
    pub fn from_bits(bits: u64) -> Self {
        Self(bits)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::HashSet;

    #[test]
    fn a_family_of_contexts_has_no_twins() {
        let root = Context::from_key(b"root");
        let mut seen = HashSet::new();
        for child in (0..200).map(|sequence| root.derive(sequence, 0)) {
            for (sequence, salt) in (0..20).flat_map(|sequence| (0..20).map(move |salt| (sequence, salt))) {
                let context = child.derive(sequence, salt);
                assert!(seen.insert(context) && seen.insert(context.collective()));
            }
        }
    }

    #[test]
    fn only_spreading_contexts_leave_their_lane() {
        let lanes = |root: Context| (0..7).map(|sequence| root.derive(sequence, 0).lane()).collect::<Vec<_>>();
        assert_eq!(lanes(Context::root(1, true)), [1, 2, 3, 4, 5, 6, 7]);
        assert_eq!(lanes(Context::root(1, false)), [0; 7]);
    }
}
