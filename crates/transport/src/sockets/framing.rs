//! Frames as bytes: a word with the kind, a flag and the length, the header's words, the details, and the payload.
//! All numbers are little-endian.

use crate::Header;

/// The longest payload of a frame on a socket.
pub const LONGEST_PAYLOAD: usize = 1 << 20;
/// The bytes before the payload.
pub(crate) const PREFIX: usize = 7 * 8;
/// The flag, beside the kind.
const HASTE: u8 = 1 << 7;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Prefix {
    pub header: Header,
    pub details: [u64; 4],
    pub length: usize,
    /// Whether further frames may be waiting for this one to be acknowledged.
    pub wants_haste: bool,
}

impl Prefix {
    pub(crate) fn encode(&self) -> [u8; PREFIX] {
        let ([first, second], [third, fourth, fifth, sixth]) = (self.header.words, self.details);
        let kind = self.header.kind | if self.wants_haste { HASTE } else { 0 };
        let words = [u64::from(kind) | (self.length as u64) << 8, first, second, third, fourth, fifth, sixth];
        words.map(u64::to_le_bytes).as_flattened().try_into().expect("seven words make a prefix")
    }

    /// None if no frame starts so.
    pub(crate) fn decode(bytes: &[u8; PREFIX]) -> Option<Self> {
        let word = |index: usize| u64::from_le_bytes(bytes.as_chunks().0[index]);
        let (kind, wants_haste, length) = (bytes[0] & !HASTE, bytes[0] & HASTE != 0, (word(0) >> 8) as usize);
        let prefix = Self {
            header: Header { kind, words: [1, 2].map(word) },
            details: [3, 4, 5, 6].map(word),
            length,
            wants_haste,
        };
        ((1..64).contains(&kind) && length <= LONGEST_PAYLOAD).then_some(prefix)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn any_bytes_are_refused_or_are_a_bounded_frame(bytes: [u8; PREFIX], zeros in 0..8_usize) {
            let mut bytes = bytes;
            bytes[8 - zeros..8].fill(0);
            if let Some(prefix) = Prefix::decode(&bytes) {
                prop_assert!(prefix.length <= LONGEST_PAYLOAD);
                prop_assert_eq!(prefix.encode(), bytes);
            }
        }
    }
}
